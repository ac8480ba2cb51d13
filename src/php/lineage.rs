use super::Codebase;
use super::ast::{Class, ClassKind, Constant, Function, Property};
use crate::source::Name;
use std::sync::Arc;

/// More than any real class has; keeps a generated chain of parents from costing the square of its length.
const MAX_ANCESTORS: usize = 200;

/// A class with everything it inherits.
#[derive(Debug)]
pub struct Lineage {
    pub class: Arc<Class>,
    /// In the order that PHP looks for a member: the class, its traits, its parent, and so on.
    ancestors: Vec<Ancestor>,
    /// Every class, interface and trait, including those whose source is elsewhere.
    names: Vec<Name>,
    /// The parent class whose source is not in the repository.
    pub external_parent: Option<Name>,
    /// The traits whose source is not in the repository.
    pub external_traits: Vec<Name>,
    /// Part of it is in a broken file.
    pub incomplete: bool,
}

#[derive(Debug)]
struct Ancestor {
    source: Arc<Class>,
    /// What `self` means there: for a trait, the class that uses it.
    scope: Arc<Class>,
}

pub struct Member<'a, T> {
    pub item: &'a T,
    pub scope: &'a Arc<Class>,
}

impl Lineage {
    pub fn of(class: &Arc<Class>, code: &Codebase) -> Lineage {
        let mut lineage = Lineage {
            class: class.clone(),
            ancestors: Vec::new(),
            names: vec![class.name.clone()],
            external_parent: None,
            external_traits: Vec::new(),
            incomplete: false,
        };
        lineage.add(class, class, code);
        lineage
    }

    fn add(&mut self, class: &Arc<Class>, scope: &Arc<Class>, code: &Codebase) {
        self.incomplete |= class.incomplete || self.ancestors.len() == MAX_ANCESTORS;
        if self.ancestors.len() == MAX_ANCESTORS {
            return;
        }
        self.ancestors.push(Ancestor { source: class.clone(), scope: scope.clone() });
        for name in class.traits.iter().chain(&class.parent).chain(&class.interfaces) {
            if self.is(name) {
                continue;
            }
            self.names.push(name.clone());
            match code.class(name) {
                Some(found) => self.add(found, if found.kind == ClassKind::Trait { scope } else { found }, code),
                None if class.parent.as_ref() == Some(name) => self.external_parent = Some(name.clone()),
                None if class.traits.contains(name) => self.external_traits.push(name.clone()),
                None => {}
            }
        }
    }

    /// Whether the class is, extends, implements or uses `name`.
    pub fn is(&self, name: &str) -> bool {
        self.names.iter().any(|own| own.eq_ignore_ascii_case(name))
    }

    pub fn is_any(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.is(name))
    }

    pub fn names(&self) -> &[Name] {
        &self.names
    }

    /// The class, its traits, its parents and its interfaces, as far as the repository has them.
    pub fn sources(&self) -> impl Iterator<Item = &Arc<Class>> {
        self.ancestors.iter().map(|ancestor| &ancestor.source)
    }

    fn members<'a, T: 'a>(&'a self, of: impl Fn(&'a Class) -> &'a [T]) -> impl Iterator<Item = Member<'a, T>> {
        self.ancestors
            .iter()
            .flat_map(move |ancestor| of(&ancestor.source).iter().map(|item| Member { item, scope: &ancestor.scope }))
    }

    pub fn methods(&self) -> impl Iterator<Item = Member<'_, Arc<Function>>> {
        self.members(|class| &class.methods).filter(|method| !method.item.is_abstract)
    }

    pub fn properties(&self) -> impl Iterator<Item = Member<'_, Property>> {
        self.members(|class| &class.properties)
    }

    /// `name` is in lower case.
    pub fn method(&self, name: &str) -> Option<Member<'_, Arc<Function>>> {
        self.ancestors.iter().find_map(|ancestor| {
            let own = |class: &'_ Class, name: &str| {
                class.methods.iter().position(|method| method.name == name && !method.is_abstract)
            };
            let aliased = || {
                let alias = ancestor.source.trait_aliases.iter().find(|alias| alias.name == name)?;
                let is_origin = |class: &&Arc<Class>| {
                    class.kind == ClassKind::Trait && alias.from.as_ref().is_none_or(|from| *from == class.name)
                };
                self.sources().filter(is_origin).find_map(|class| Some(&class.methods[own(class, &alias.method)?]))
            };
            let item = own(&ancestor.source, name).map(|at| &ancestor.source.methods[at]).or_else(aliased)?;
            Some(Member { item, scope: &ancestor.scope })
        })
    }

    /// The name that a trait gives to the method which the class knows as `name`.
    pub fn unaliased<'a>(&'a self, name: &'a str) -> &'a str {
        let mut aliases = self.sources().flat_map(|class| &class.trait_aliases);
        aliases.find(|alias| alias.name == name).map_or(name, |alias| &alias.method)
    }

    pub fn property(&self, name: &str) -> Option<Member<'_, Property>> {
        self.properties().find(|property| property.item.name == name)
    }

    /// The parent that keeps this property private. To all other code the name is free.
    pub fn private_owner(&self, name: &str) -> Option<&Arc<Class>> {
        self.property(name)
            .filter(|found| found.item.private && found.scope.name != self.class.name)
            .map(|found| found.scope)
    }

    pub fn constant(&self, name: &str) -> Option<Member<'_, Constant>> {
        self.members(|class| &class.constants).find(|constant| constant.item.name == name)
    }
}
