//! GitHub annotations and GitLab Code Quality, and what they share with SARIF.

use super::{Item, Report};
use crate::report::{Place, printable};
use crate::rules::Severity;
use crate::source::path;
use rustc_hash::FxHashMap;
use serde::Serialize;

#[derive(Serialize)]
struct Issue {
    description: String,
    check_name: &'static str,
    fingerprint: String,
    severity: &'static str,
    location: Location,
}

#[derive(Serialize)]
struct Location {
    path: String,
    lines: Lines,
}

#[derive(Serialize)]
struct Lines {
    begin: usize,
}

impl Report<'_> {
    /// A CI system needs a real file, which a command-line option is not.
    pub(super) fn place_on_disk(&self, item: &Item) -> Place {
        let subject = &self.subjects[item.subject];
        let mut places = std::iter::once(item.finding.at)
            .chain(item.finding.related.iter().map(|label| label.at))
            .chain(item.finding.jobs.values().copied());
        let manifest =
            || Place { file: subject.relative(&path::join(&subject.app.folder, "composer.json")), line: 1, column: 1 };
        places.find(|at| subject.is_on_disk(at.file)).map_or_else(manifest, |at| subject.place(at))
    }

    /// The findings to show, each with an id that survives moved lines and changed numbers.
    pub(super) fn fingerprinted(&self) -> impl Iterator<Item = (&Item<'_>, String)> {
        let mut seen: FxHashMap<u128, u32> = FxHashMap::default();
        self.shown().iter().map(move |item| {
            let (finding, subject) = (item.finding, &self.subjects[item.subject]);
            let parts = [finding.rule.id, &subject.app.folder, subject.sources.path(finding.at.file), &finding.subject];
            // FNV-1a, because the value must be the same in every release.
            let bytes = parts.into_iter().flat_map(|part| part.bytes().chain([0]));
            let hash = bytes.fold(0x6c62272e07bb014262b821756295c58d_u128, |hash, byte| {
                (hash ^ u128::from(byte)).wrapping_mul(0x1000000000000000000013b)
            });
            (item, format!("{hash:032x}:{}", seen.entry(hash).and_modify(|count| *count += 1).or_insert(1)))
        })
    }

    pub fn github(&self) -> String {
        let data = |text: &str| printable(text).replace('%', "%25").replace("##[", "## [");
        let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
        let annotation = |item: &Item| {
            let (finding, place) = (item.finding, self.place_on_disk(item));
            let level = if finding.severity == Severity::Advice { "notice" } else { finding.severity.name() };
            let related = finding
                .related
                .iter()
                .map(|label| format!("{} {}", self.subjects[item.subject].place(label.at), label.text));
            let lines: Vec<String> = [finding.message().into_owned()]
                .into_iter()
                .chain(related)
                .chain([finding.help().into_owned()])
                .map(|line| data(&line))
                .collect();
            format!(
                "::{level} file={},line={},col={},title=queuelint {}::{}\n",
                property(&place.file),
                place.line,
                place.column,
                finding.rule.id,
                lines.join("%0A")
            )
        };
        let assumed = self.assumptions.iter().map(|assumption| format!("Assumed: {}\n", data(assumption)));
        self.shown().iter().map(annotation).chain(assumed).collect()
    }

    pub fn gitlab(&self) -> String {
        let issue = |(item, fingerprint): (&Item, String)| {
            let place = self.place_on_disk(item);
            Issue {
                description: printable(&format!("{}. {}", item.finding.message(), item.finding.help())).into_owned(),
                check_name: item.finding.rule.id,
                fingerprint,
                severity: match item.finding.severity {
                    Severity::Error => "critical",
                    Severity::Warning => "major",
                    Severity::Advice => "info",
                },
                location: Location { path: place.file, lines: Lines { begin: place.line } },
            }
        };
        crate::report::json(&self.fingerprinted().map(issue).collect::<Vec<_>>())
    }
}
