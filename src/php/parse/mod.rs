//! The only module that sees the PHP parser. It turns the parser's tree into [`super::ast`].

mod body;
mod declarations;
mod expressions;
mod skim;
mod statements;

pub use body::Body;

use super::ast::{Class, Function, PhpFile};
use crate::source::{FileId, Name, Problem, Span};
use php_ast::resolve::{NameContext, NameResolver, ResolvedName};
use php_rs_parser::{ParseOptions, bumpalo::Bump, diagnostics::ParseError};
use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;

/// Bounds every later recursion over the tree.
const MAX_NESTING: usize = 1000;

thread_local! {
    static ARENA: RefCell<Bump> = RefCell::new(Bump::new());
}

pub fn parse(file: FileId, text: &str) -> PhpFile {
    parse_without(file, text, None).unwrap_or_default()
}

/// Like `parse`, but leaves function bodies until they are read.
pub fn parse_lazily(file: FileId, text: &Arc<str>) -> PhpFile {
    parse_without(file, text, Some(LeftOut { text, bodies: &skim::bodies(text) })).unwrap_or_else(|| parse(file, text))
}

/// `None` if what is left out turns out not to be the bodies of functions.
fn parse_without(file: FileId, text: &str, left_out: Option<LeftOut>) -> Option<PhpFile> {
    let bodies = left_out.map_or(&[][..], |left_out| left_out.bodies);
    let skeleton = (!bodies.is_empty()).then(|| skim::without(text, bodies));
    let mut lower = Lower { left_out, ..Lower::new(file, Arc::default(), 0) };
    let body = with_tree(skeleton.as_deref().unwrap_or(text), &mut lower, Lower::block);
    let Lower { mut out, left_out, .. } = lower;
    if out.problem.is_some() {
        let outline = || PhpFile {
            classes: out.classes.iter().map(outline).collect(),
            problem: out.problem,
            ..PhpFile::default()
        };
        return bodies.is_empty().then(outline);
    }
    out.main = Arc::new(Function { body: body.into(), span: Span::new(file, 0..text.len()), ..Function::default() });
    left_out.is_none_or(|left_out| left_out.bodies.is_empty()).then_some(out)
}

fn with_tree<'t, T>(code: &str, lower: &mut Lower<'t>, read: impl FnOnce(&mut Lower<'t>, &[php_ast::Stmt]) -> T) -> T {
    ARENA.with_borrow_mut(|arena| {
        arena.reset();
        let parsed = php_rs_parser::parse_arena_with(arena, code, &ParseOptions::default().source_map(false));
        lower.out.problem = parsed.errors.iter().find(|error| error.leaves_ast_incomplete()).map(|error| match error {
            ParseError::NestingTooDeep { .. } => too_deep(lower.span(error.span())),
            _ => syntax_error(lower.span(error.span())),
        });
        read(lower, &parsed.program.stmts)
    })
}

fn syntax_error(at: Span) -> Problem {
    Problem::new(at, "it has a PHP syntax error")
}

fn too_deep(at: Span) -> Problem {
    Problem::new(at, "it is over the nesting limit")
}

/// What is still safe to believe of a class in a broken file: enough to find its subclasses.
fn outline(class: &Arc<Class>) -> Arc<Class> {
    let (parent, interfaces, traits) = (class.parent.clone(), class.interfaces.clone(), class.traits.clone());
    Arc::new(Class {
        parent,
        interfaces,
        traits,
        incomplete: true,
        ..declarations::empty_class(class.name.clone(), class.kind, class.name_span, class.span)
    })
}

/// The bodies that were blanked out of `text` and are still to be met.
#[derive(Clone, Copy)]
struct LeftOut<'t> {
    text: &'t Arc<str>,
    bodies: &'t [Range<usize>],
}

struct Lower<'t> {
    file: FileId,
    /// Added to the parser's offsets, with wrapping, to give the file's.
    shift: u32,
    left_out: Option<LeftOut<'t>>,
    names: Arc<NameResolver>,
    depth: usize,
    out: PhpFile,
}

impl Lower<'_> {
    fn new(file: FileId, names: Arc<NameResolver>, shift: u32) -> Self {
        Lower { file, shift, left_out: None, names, depth: 0, out: PhpFile::default() }
    }

    fn span(&self, span: php_ast::Span) -> Span {
        Span { file: self.file, start: span.start.wrapping_add(self.shift), end: span.end.wrapping_add(self.shift) }
    }

    fn function_body(&mut self, block: &php_ast::Block) -> Body {
        let inside = block.span.start as usize + 1..(block.span.end as usize).saturating_sub(1);
        match self.left_out.as_mut().filter(|left_out| left_out.bodies.first() == Some(&inside)) {
            Some(left_out) => {
                left_out.bodies = &left_out.bodies[1..];
                Body::deferred(left_out.text.clone(), Span::new(self.file, inside), self.names.clone())
            }
            None => self.block(&block.stmts).into(),
        }
    }

    /// Runs `lower` one level deeper, unless that is too deep.
    fn nested<T>(&mut self, at: php_ast::Span, lower: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.depth >= MAX_NESTING {
            let problem = too_deep(self.span(at));
            self.out.problem.get_or_insert(problem);
            return None;
        }
        self.depth += 1;
        let lowered = lower(self);
        self.depth -= 1;
        Some(lowered)
    }

    fn class_name(&self, name: &php_ast::Name) -> Name {
        match self.names.resolve_name(name, NameContext::Class) {
            ResolvedName::Fqn(name) => name.into(),
            _ => Name::default(),
        }
    }

    fn declared_name(&self, name: &str) -> Name {
        match self.names.namespace() {
            Some(namespace) => smol_str::format_smolstr!("{namespace}\\{name}"),
            None => name.into(),
        }
    }
}

fn lower_case(name: &str) -> Name {
    smol_str::StrExt::to_ascii_lowercase_smolstr(name)
}

fn last_part<'a>(name: &'a php_ast::Name) -> &'a str {
    name.parts_slice().last().copied().unwrap_or("")
}
