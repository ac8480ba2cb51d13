//! The findings of `queuelint check`, in order, for each format to render.

mod ci;
mod json;
mod sarif;
mod snippet;
mod terminal;

pub use terminal::Style;

use super::{Place, Subject, count};
use crate::project::{Audit, Key, Project};
use crate::rules::{Finding, Severity};
use indexmap::IndexSet;
use std::cmp::Reverse;
use std::path::Path;

pub struct Report<'a> {
    pub(super) subjects: Vec<Subject<'a>>,
    /// Errors first; then by rule, and by place.
    pub(super) items: Vec<Item<'a>>,
    pub(super) assumptions: IndexSet<String>,
    pub(super) baselined: usize,
    stale: Vec<Key>,
    shows_advice: bool,
    /// Whether to say that `--fix` can help.
    offers_fix: bool,
}

pub(super) struct Item<'a> {
    pub finding: &'a Finding,
    /// An index into the report's subjects.
    pub subject: usize,
}

impl Item<'_> {
    pub fn same_rule(&self, other: &Self) -> bool {
        (self.finding.severity, self.finding.rule.id) == (other.finding.severity, other.finding.rule.id)
    }
}

impl<'a> Report<'a> {
    pub fn new(
        checked: &'a [(Project, Vec<Audit>)],
        working_directory: &'a Path,
        shows_advice: bool,
        offers_fix: bool,
    ) -> Report<'a> {
        let audits = || checked.iter().flat_map(|(project, audits)| audits.iter().map(move |audit| (project, audit)));
        let subjects: Vec<Subject> =
            audits().map(|(project, audit)| Subject::new(&project.sources, &audit.app, working_directory)).collect();
        let mut items: Vec<Item> = audits()
            .enumerate()
            .flat_map(|(subject, (_, audit))| audit.findings.iter().map(move |finding| Item { finding, subject }))
            .collect();
        if subjects.len() > 1 {
            // Apps that share an ops file find the same faults in it.
            let mut seen = rustc_hash::FxHashSet::default();
            items.retain(|Item { finding, subject }| {
                seen.insert((subjects[*subject].sources.root(), finding.rule.id, finding.at, finding.message()))
            });
        }
        items.sort_by_cached_key(|Item { finding, subject }| {
            (
                Reverse(finding.severity),
                finding.rule.rank(),
                *subject,
                subjects[*subject].sources.path(finding.at.file),
                finding.at.start,
                &finding.subject,
            )
        });
        let in_app = |subject: &Subject, text: String| {
            if subjects.len() > 1 { format!("{}: {text}", subject.folder()) } else { text }
        };
        Report {
            assumptions: subjects
                .iter()
                .flat_map(|subject| subject.app.assumptions().into_iter().map(|text| in_app(subject, text)))
                .collect(),
            baselined: audits().map(|(_, audit)| audit.baselined.len()).sum(),
            stale: checked.iter().flat_map(|(project, audits)| project.stale_entries(audits)).collect(),
            subjects,
            items,
            shows_advice,
            offers_fix,
        }
    }

    /// The findings that are given in full.
    fn shown(&self) -> &[Item<'a>] {
        &self.items[..self.items.partition_point(|item| self.shows_advice || item.finding.severity > Severity::Advice)]
    }

    pub(super) fn place(&self, item: &Item) -> Place {
        self.subjects[item.subject].place(item.finding.at)
    }

    pub(super) fn excerpts(&self, item: &Item) -> Vec<super::excerpt::Excerpt> {
        let related = item.finding.related.iter().map(|label| (label.at, &*label.text));
        self.subjects[item.subject].excerpts(std::iter::once((item.finding.at, &*item.finding.label)).chain(related))
    }

    fn is_fixable(&self, item: &Item) -> bool {
        crate::fix::is_fixable(self.subjects[item.subject].sources, item.finding)
    }

    pub(super) fn count_of(&self, severity: Severity) -> usize {
        self.items.iter().filter(|item| item.finding.severity == severity).count()
    }

    pub fn totals(&self) -> String {
        let [errors, warnings, advice] = Severity::ALL.map(|severity| self.count_of(severity));
        format!("{}, {}, {advice} advice.", count(errors, "error", "errors"), count(warnings, "warning", "warnings"))
    }

    /// What was checked, a sentence for each app.
    pub(super) fn scope(&self) -> Vec<String> {
        let describe = |subject: &Subject| {
            let app = subject.app;
            let classes = app
                .setups
                .iter()
                .map(|setup| setup.survey.jobs.iter().filter(|job| job.profile.is_some()).count())
                .max()
                .unwrap_or(0);
            let workers: IndexSet<_> =
                app.setups.iter().flat_map(|setup| &setup.workers).map(|worker| worker.at).collect();
            let deploys: IndexSet<_> = app.rollouts.iter().map(|rollout| &rollout.deploy.name).collect();
            let folder = Some(subject.folder())
                .filter(|folder| folder != ".")
                .map_or(String::new(), |folder| format!(" in {folder}"));
            let unread = if app.problems.is_empty() {
                String::new()
            } else {
                format!(" {} could not be read.", count(app.problems.len(), "file", "files"))
            };
            format!(
                "Checked Laravel {}{folder}: {}, {}, {}, {}.{unread}",
                app.version,
                count(classes, "queued class", "queued classes"),
                count(workers.len(), "worker", "workers"),
                count(app.deployments().count(), "deployment", "deployments"),
                count(deploys.len(), "deploy script", "deploy scripts")
            )
        };
        self.subjects.iter().map(describe).collect()
    }
}
