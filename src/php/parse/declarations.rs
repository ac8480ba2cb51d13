use super::{Lower, last_part, lower_case};
use crate::php::ast::*;
use crate::source::{Name, Span};
use php_ast as php;
use std::sync::Arc;

pub(super) fn empty_class(name: Name, kind: ClassKind, name_span: Span, span: Span) -> Class {
    Class {
        name,
        kind,
        parent: None,
        interfaces: Vec::new(),
        traits: Vec::new(),
        trait_aliases: Vec::new(),
        attributes: Vec::new(),
        properties: Vec::new(),
        methods: Vec::new(),
        constants: Vec::new(),
        name_span,
        span,
        incomplete: false,
    }
}

fn is_public(modifiers: &php::Modifiers) -> bool {
    matches!(modifiers.visibility, None | Some(php::Visibility::Public))
}

fn is_private(modifiers: &php::Modifiers) -> bool {
    matches!(modifiers.visibility, Some(php::Visibility::Private))
}

impl Lower<'_> {
    /// Records the statement if it declares a class, interface, trait or enum.
    pub(super) fn class_like(&mut self, stmt: &php::Stmt) {
        let start = |lower: &mut Self,
                     name: &php::Ident,
                     kind,
                     interfaces: &[php::Name],
                     attributes: &[php::Attribute]| Class {
            interfaces: interfaces.iter().map(|name| lower.class_name(name)).collect(),
            attributes: attributes.iter().map(|attribute| lower.attribute(attribute)).collect(),
            ..empty_class(lower.declared_name(name.or_error()), kind, lower.span(name.span), lower.span(stmt.span))
        };
        let (mut class, members): (Class, &[php::ClassMember]) = match &stmt.kind {
            php::StmtKind::Class(decl) => {
                let Some(name) = &decl.name else { return };
                let kind = if decl.modifiers.is_abstract { ClassKind::Abstract } else { ClassKind::Concrete };
                let parent = decl.extends.as_ref().map(|name| self.class_name(name));
                (Class { parent, ..start(self, name, kind, &decl.implements, &decl.attributes) }, &decl.body.members)
            }
            php::StmtKind::Interface(decl) => {
                (start(self, &decl.name, ClassKind::Interface, &decl.extends, &decl.attributes), &decl.body.members)
            }
            php::StmtKind::Trait(decl) => {
                (start(self, &decl.name, ClassKind::Trait, &[], &decl.attributes), &decl.body.members)
            }
            php::StmtKind::Enum(decl) => {
                let mut class = start(self, &decl.name, ClassKind::Enum, &decl.implements, &decl.attributes);
                decl.body.members.iter().for_each(|member| self.enum_member(&mut class, member));
                (class, &[])
            }
            _ => return,
        };
        for member in members {
            match &member.kind {
                php::ClassMemberKind::Property(decl) => class.properties.push(self.property(decl, member.span)),
                php::ClassMemberKind::Method(decl) => self.method(&mut class, decl, member.span),
                php::ClassMemberKind::ClassConst(decl) => {
                    class.constants.push(self.constant(&decl.name, false, Some(&decl.value)))
                }
                php::ClassMemberKind::TraitUse(decl) => self.trait_use(&mut class, decl),
                _ => {}
            }
        }
        self.out.classes.push(Arc::new(class));
    }

    fn enum_member(&mut self, class: &mut Class, member: &php::EnumMember) {
        match &member.kind {
            php::EnumMemberKind::Case(case) => {
                class.constants.push(self.constant(&case.name, true, case.value.as_ref()))
            }
            php::EnumMemberKind::ClassConst(decl) => {
                class.constants.push(self.constant(&decl.name, false, Some(&decl.value)))
            }
            php::EnumMemberKind::Method(decl) => self.method(class, decl, member.span),
            php::EnumMemberKind::TraitUse(decl) => self.trait_use(class, decl),
            _ => {}
        }
    }

    fn attribute(&mut self, attribute: &php::Attribute) -> Attribute {
        Attribute {
            name: self.class_name(&attribute.name),
            args: self.args(&attribute.args),
            span: self.span(attribute.span),
        }
    }

    fn constant(&mut self, name: &php::Ident, is_case: bool, value: Option<&php::Expr>) -> Constant {
        Constant { name: name.or_error().into(), is_case, value: value.map(|value| self.expr(value)) }
    }

    fn property(&mut self, decl: &php::PropertyDecl, span: php::Span) -> Property {
        let span = self.span(span);
        let getter = decl.hooks.iter().find(|hook| hook.kind == php::PropertyHookKind::Get);
        let default = match getter.map(|hook| &hook.body) {
            Some(php::PropertyHookBody::Expression(value)) => Some(self.expr(value)),
            Some(_) => Some(Expr { kind: ExprKind::Other(Box::default()), span }),
            None => decl.default.as_ref().map(|value| self.expr(value)),
        };
        Property {
            name: decl.name.or_error().into(),
            public: is_public(&decl.modifiers),
            private: is_private(&decl.modifiers),
            is_static: decl.modifiers.is_static,
            promoted: false,
            class_type: self.class_type(decl.type_hint.as_ref()),
            default,
            span,
        }
    }

    fn class_type(&self, hint: Option<&php::TypeHint>) -> Option<Name> {
        match &hint?.kind {
            php::TypeHintKind::Named(name) => Some(self.class_name(name)),
            php::TypeHintKind::Nullable(inner) => self.class_type(Some(inner)),
            php::TypeHintKind::Union(hints) => hints.iter().find_map(|hint| self.class_type(Some(hint))),
            _ => None,
        }
    }

    fn trait_use(&mut self, class: &mut Class, decl: &php::TraitUseDecl) {
        class.traits.extend(decl.traits.iter().map(|name| self.class_name(name)));
        for adaptation in decl.adaptations.iter() {
            let (from, method, name) = match &adaptation.kind {
                php::TraitAdaptationKind::Precedence { trait_name, method, .. } => (Some(trait_name), method, method),
                php::TraitAdaptationKind::Alias { trait_name, method, new_name: Some(name), .. } => {
                    (trait_name.as_ref(), method, name)
                }
                _ => continue,
            };
            let from = from.map(|name| self.class_name(name));
            class.trait_aliases.push(TraitAlias {
                name: lower_case(last_part(name)),
                from,
                method: lower_case(last_part(method)),
            });
        }
    }

    fn method(&mut self, class: &mut Class, decl: &php::MethodDecl, span: php::Span) {
        let function = Function {
            public: is_public(&decl.modifiers),
            is_abstract: decl.body.is_none(),
            ..self.function(&decl.name, &decl.params, decl.body, span)
        };
        for (param, source) in function.params.iter().zip(decl.params.iter()).filter(|(param, _)| param.promoted) {
            class.properties.push(Property {
                name: param.name.clone(),
                public: is_public(&source.modifiers),
                private: is_private(&source.modifiers),
                is_static: false,
                promoted: true,
                class_type: param.class_type.clone(),
                default: None,
                span: param.span,
            });
        }
        class.methods.push(Arc::new(function));
    }

    pub(super) fn function(
        &mut self,
        name: &php::Ident,
        params: &[php::Param],
        body: Option<&php::Block>,
        span: php::Span,
    ) -> Function {
        Function {
            name: lower_case(name.or_error()),
            name_span: self.span(name.span),
            body: body.map(|body| self.function_body(body)).unwrap_or_default(),
            ..self.signature(params, span)
        }
    }

    pub(super) fn signature(&mut self, params: &[php::Param], span: php::Span) -> Function {
        let param = |param: &php::Param| Param {
            name: param.name.or_error().into(),
            class_type: self.class_type(param.type_hint.as_ref()),
            default: param.default.as_ref().map(|value| self.expr(value)),
            variadic: param.variadic,
            promoted: !param.modifiers.is_empty(),
            span: self.span(param.span),
        };
        Function { params: params.iter().map(param).collect(), span: self.span(span), ..Function::default() }
    }
}
