//! The only module that sees the PHP parser. It turns the parser's tree into [`super::ast`].

mod declarations;
mod expressions;
mod statements;

use super::ast::{Class, Function, PhpFile};
use crate::source::{FileId, Name, Problem, Span};
use php_ast::resolve::{NameContext, NameResolver, ResolvedName};
use php_rs_parser::{ParseOptions, bumpalo::Bump, diagnostics::ParseError};
use std::cell::RefCell;
use std::sync::Arc;

/// Bounds every later recursion over the tree.
const MAX_NESTING: usize = 1000;

thread_local! {
    static ARENA: RefCell<Bump> = RefCell::new(Bump::new());
}

pub fn parse(file: FileId, text: &str) -> PhpFile {
    ARENA.with_borrow_mut(|arena| {
        arena.reset();
        let parsed = php_rs_parser::parse_arena_with(arena, text, &ParseOptions::default().source_map(false));
        let mut lower = Lower { file, names: NameResolver::new(), depth: 0, out: PhpFile::default() };
        lower.out.problem = parsed.errors.iter().find(|error| error.leaves_ast_incomplete()).map(|error| match error {
            ParseError::NestingTooDeep { .. } => too_deep(lower.span(error.span())),
            _ => Problem::new(lower.span(error.span()), "it has a PHP syntax error"),
        });
        let body = lower.block(&parsed.program.stmts);
        let mut out = lower.out;
        if out.problem.is_some() {
            return PhpFile {
                classes: out.classes.iter().map(outline).collect(),
                problem: out.problem,
                ..PhpFile::default()
            };
        }
        out.main = Arc::new(Function { body, span: Span::new(file, 0..text.len()), ..Function::default() });
        out
    })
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

struct Lower {
    file: FileId,
    names: NameResolver,
    depth: usize,
    out: PhpFile,
}

impl Lower {
    fn span(&self, span: php_ast::Span) -> Span {
        Span { file: self.file, start: span.start, end: span.end }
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
