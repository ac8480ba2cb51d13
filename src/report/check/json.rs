use super::{Item, Report};
use crate::project::Key;
use crate::report::Place;
use crate::rules::Severity;
use crate::source::Name;
use indexmap::IndexSet;
use serde::Serialize;
use std::borrow::Cow;

#[derive(Serialize)]
struct Document<'a> {
    version: u32,
    findings: Vec<Finding<'a>>,
    assumptions: &'a IndexSet<String>,
    baselined: usize,
    stale_baseline: &'a [Key],
}

#[derive(Serialize)]
struct Finding<'a> {
    rule: &'static str,
    severity: Severity,
    message: Cow<'a, str>,
    help: Cow<'a, str>,
    #[serde(flatten)]
    place: Place,
    label: &'a str,
    jobs: Vec<&'a Name>,
    deployments: &'a [Name],
    related: Vec<Related<'a>>,
    fixable: bool,
}

#[derive(Serialize)]
struct Related<'a> {
    #[serde(flatten)]
    place: Place,
    label: &'a str,
}

impl Report<'_> {
    pub fn json(&self) -> String {
        let findings = self.items.iter().map(|item| self.json_finding(item)).collect();
        crate::report::json(&Document {
            version: 1,
            findings,
            assumptions: &self.assumptions,
            baselined: self.baselined,
            stale_baseline: &self.stale,
        })
    }

    fn json_finding<'a>(&self, item: &Item<'a>) -> Finding<'a> {
        let (finding, subject) = (item.finding, &self.subjects[item.subject]);
        Finding {
            rule: finding.rule.id,
            severity: finding.severity,
            message: finding.message(),
            help: finding.help(),
            place: self.place(item),
            label: &finding.label,
            jobs: finding.jobs.keys().collect(),
            deployments: &finding.deployments,
            related: finding
                .related
                .iter()
                .map(|label| Related { place: subject.place(label.at), label: &label.text })
                .collect(),
            fixable: self.is_fixable(item),
        }
    }
}
