//! Runs every rule on every deployment, and reports each fault once.

use super::{Finding, RULES, Rule, Severity};
use crate::model::{App, Setup};
use crate::source::{Name, Span};
use indexmap::IndexMap;
use indexmap::map::Entry;
use rayon::prelude::*;
use rustc_hash::FxBuildHasher;

/// Where a rule puts what it finds.
pub struct Findings<'a> {
    setup: Option<&'a Setup>,
    merged: IndexMap<(Span, Name), Finding, FxBuildHasher>,
}

impl Findings<'_> {
    pub fn add(&mut self, mut finding: Finding) {
        if let Some(setup) = self.setup {
            finding.deployments.push(setup.name.clone());
            finding.assumes_connection =
                setup.stand_in.as_ref().filter(|_| finding.on_stand_in).map(|stand_in| stand_in.variable().into());
        }
        let assumes = finding.assumes_worker || finding.assumes_connection.is_some();
        let finding = finding.capped(Severity::Warning, assumes);
        match self.merged.entry((finding.at, finding.subject.clone())) {
            _ if finding.at.written().is_none() => {}
            Entry::Occupied(mut earlier) => earlier.get_mut().absorb(finding),
            Entry::Vacant(place) => _ = place.insert(finding),
        }
    }

    /// Keeps what also holds under another stand-in connection.
    fn intersected(mut self, mut other: Findings) -> Self {
        self.merged.retain(|key, finding| {
            let Some(twin) = other.merged.swap_remove(key) else { return false };
            let had_jobs = !finding.jobs.is_empty();
            finding.widen(twin);
            !had_jobs || !finding.jobs.is_empty()
        });
        self
    }
}

/// The findings of every rule at its default level, by rule and then in the order found.
pub fn check(app: &App) -> Vec<Finding> {
    RULES.par_iter().with_min_len(4).flat_map_iter(|rule| check_rule(app, rule)).collect()
}

fn check_rule(app: &App, rule: &Rule) -> impl Iterator<Item = Finding> + use<> {
    let mut all = Findings { setup: None, merged: IndexMap::default() };
    for setups in app.deployments() {
        let each = setups.iter().map(|setup| {
            let mut found = Findings { setup: Some(setup), merged: IndexMap::default() };
            (rule.check)(app, setup, &mut found);
            found
        });
        match each.reduce(Findings::intersected) {
            Some(found) if all.merged.is_empty() => all.merged = found.merged,
            found => {
                found.into_iter().flat_map(|found| found.merged.into_values()).for_each(|finding| all.add(finding))
            }
        }
    }
    all.merged.into_values()
}
