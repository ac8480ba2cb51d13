//! SARIF 2.1.0.

use super::{Item, Report};
use crate::report::{Place, printable};
use crate::rules::{RULES, Rule, Severity};
use serde_json::{Value, json};

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

impl Report<'_> {
    pub fn sarif(&self) -> String {
        let notes: Vec<Value> = self
            .assumptions
            .iter()
            .map(|assumption| json!({"level": "note", "message": message(assumption)}))
            .collect();
        let rules: Vec<Value> = RULES.iter().map(|rule| descriptor(rule)).collect();
        let mut run = json!({
            "tool": {"driver": {"name": "queuelint", "version": env!("CARGO_PKG_VERSION")}},
            "columnKind": "unicodeCodePoints",
            "invocations": [{"executionSuccessful": true, "toolConfigurationNotifications": notes}],
        });
        // Moved in, since `json!` would copy them.
        run["tool"]["driver"]["rules"] = rules.into();
        run["results"] = self.fingerprinted().map(|(item, fingerprint)| self.result(item, fingerprint)).collect();
        let mut log = json!({"$schema": SCHEMA, "version": "2.1.0"});
        log["runs"] = vec![run].into();
        crate::report::json(&log)
    }

    fn result(&self, item: &Item, fingerprint: String) -> Value {
        let (finding, subject) = (item.finding, &self.subjects[item.subject]);
        let related = finding.related.iter().filter(|label| subject.is_on_disk(label.at.file)).enumerate();
        let related = related.map(|(id, label)| json!({"id": id, "physicalLocation": location(&subject.place(label.at)), "message": message(&label.text)}));
        json!({
            "ruleId": finding.rule.id,
            "ruleIndex": finding.rule.rank(),
            "level": level(finding.severity),
            "message": message(&format!("{}. {}", finding.message(), finding.help())),
            "locations": [{"physicalLocation": location(&self.place_on_disk(item))}],
            "relatedLocations": related.collect::<Value>(),
            "partialFingerprints": {"queuelint/v1": fingerprint},
        })
    }
}

fn descriptor(rule: &Rule) -> Value {
    json!({
        "id": rule.id,
        "shortDescription": {"text": rule.summary()},
        "fullDescription": {"text": rule.summary()},
        "help": {"text": rule.page, "markdown": rule.page},
        "defaultConfiguration": {"level": level(rule.level)},
    })
}

fn level(severity: Severity) -> &'static str {
    if severity == Severity::Advice { "note" } else { severity.name() }
}

/// In a SARIF message, brackets start a link and braces a placeholder.
fn message(text: &str) -> Value {
    json!({"text": printable(text).replace('[', "\\[").replace(']', "\\]").replace('{', "{{").replace('}', "}}")})
}

fn location(place: &Place) -> Value {
    let encode = |byte: u8| {
        if byte.is_ascii_alphanumeric() || b"-._~/".contains(&byte) {
            char::from(byte).to_string()
        } else {
            format!("%{byte:02X}")
        }
    };
    json!({"artifactLocation": {"uri": place.file.bytes().map(encode).collect::<String>()}, "region": {"startLine": place.line, "startColumn": place.column}})
}
