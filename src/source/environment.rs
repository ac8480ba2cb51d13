use super::{EnvUse, Name, Rank, Span, Text};
use std::collections::BTreeMap;
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Variable {
    /// May be unresolved, as a Secret is.
    pub value: Text,
    /// The name and value, and nothing else of a line that may hold secrets.
    pub at: Span,
    pub rank: Rank,
}

impl Variable {
    pub fn named(name: &Text, value: Text, rank: Rank) -> (Name, Variable) {
        let at = name.span().through(value.span()).written().unwrap_or(value.span());
        (name.as_str().into(), Variable { value, at, rank })
    }

    pub fn usage(&self, name: &Name) -> EnvUse {
        EnvUse { name: name.clone(), set_at: self.at.written(), rank: self.rank }
    }
}

/// The variables of one source.
pub type Layer = BTreeMap<Name, Variable>;

/// The variables that a process sees.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Environment {
    /// Weakest first.
    layers: Vec<Arc<Layer>>,
}

impl Environment {
    /// Adds a source that beats the earlier ones of its rank.
    pub fn with(mut self, layer: impl Into<Arc<Layer>>) -> Environment {
        self.layers.extend(Some(layer.into()).filter(|layer| !layer.is_empty()));
        self
    }

    pub fn under(mut self, stronger: &Environment) -> Environment {
        self.layers.extend(stronger.layers.iter().cloned());
        self
    }

    pub fn get(&self, name: &str) -> Option<&Variable> {
        self.layers.iter().rev().filter_map(|layer| layer.get(name)).min_by_key(|variable| variable.rank)
    }

    pub fn value(&self, name: &str) -> Option<&str> {
        self.get(name)?.value.known()
    }

    /// What all of `environments` agree on.
    pub fn shared(environments: &[&Environment]) -> Environment {
        let Some(first) = environments.first() else { return Environment::default() };
        let names = first.layers.iter().flat_map(|layer| layer.keys());
        let agreed = names.filter_map(|name| {
            let variable = first.get(name)?;
            let same = |other: &&Environment| {
                other.get(name).is_some_and(|other| other.value.as_str() == variable.value.as_str())
            };
            environments.iter().all(same).then(|| (name.clone(), variable.clone()))
        });
        Environment::default().with(agreed.collect::<Layer>())
    }
}
