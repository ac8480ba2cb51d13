//! Each app in `tests/cases` gets the verdict written above it, however its files are saved, and its fixes hold.

mod support;

use serde_json::Value;
use std::collections::BTreeSet;
use support::case::{Case, for_all};
use support::{Checkout, list, plain};

const EVERY_OUTPUT: &[&str] = &[
    "check --advice",
    "check --advice --format concise",
    "check --advice --format json",
    "check --advice --format sarif",
    "check --advice --format github",
    "check --advice --format gitlab",
    "check --advice --format html",
    "check --diff",
    "jobs",
    "jobs --format json",
    "map",
    "map --format json",
    "map --format mermaid",
];

type Save = fn(&str, &str) -> String;
const AS_TYPED: Save = |_, text| text.to_string();
const ON_WINDOWS: Save = |_, text| format!("\u{feff}{}", text.replace('\n', "\r\n"));

#[test]
fn every_case_gets_its_verdict() {
    for_all(|case| faults(case, &case.checkout(AS_TYPED)));
}

#[test]
fn line_ends_and_a_byte_order_mark_change_no_verdict() {
    for_all(|case| faults(case, &case.checkout(ON_WINDOWS)));
}

#[test]
fn fixes_add_no_finding_and_a_second_run_changes_nothing() {
    for_all(|case| {
        let checkout = case.checkout(ON_WINDOWS);
        let texts = || case.files.keys().map(|path| checkout.read(path)).collect::<Vec<_>>();
        let found = || {
            checkout
                .findings()
                .iter()
                .map(|finding| format!("{} in {}", finding["rule"], finding["file"]))
                .collect::<BTreeSet<_>>()
        };
        let (original, before) = (texts(), found());
        checkout.run(&["check", "--fix"]);
        let once = texts();
        if once == original {
            return Vec::new();
        }
        let mut faults: Vec<String> = found().difference(&before).map(|new| format!("--fix brought {new}")).collect();
        checkout.run(&["check", "--fix"]);
        faults.extend((texts() != once).then(|| "a second --fix changed files".to_string()));
        let keeps_form =
            |text: &String| text.starts_with('\u{feff}') && text.matches('\n').count() == text.matches("\r\n").count();
        faults.extend((!once.iter().all(keeps_form)).then(|| "--fix changed line ends or dropped a BOM".to_string()));
        faults
    });
}

fn faults(case: &Case, checkout: &Checkout) -> Vec<String> {
    let findings = checkout.findings();
    let describe = |finding: &Value| {
        format!(
            "{} {} {}:{}",
            plain(&finding["severity"]),
            plain(&finding["rule"]),
            plain(&finding["file"]),
            finding["line"]
        )
    };
    let is_listed = |finding: &&Value| {
        case.lines.iter().any(|(word, rest)| finding["severity"] == **word && is_named(finding, rest))
    };
    let unlisted =
        findings.iter().filter(|finding| finding["severity"] != "advice").filter(|finding| !is_listed(finding));
    let mut faults: Vec<String> = unlisted.map(|finding| format!("unexpected {}", describe(finding))).collect();
    for (word, rest) in &case.lines {
        let fault = match word.as_str() {
            "laravel" | "folder" | "without" | "option" => None,
            "error" | "warning" | "advice" => {
                (!findings.iter().any(|finding| finding["severity"] == **word && is_named(finding, rest)))
                    .then(|| "missing".to_string())
            }
            "no" => findings.iter().find(|finding| is_named(finding, rest)).map(describe),
            "job" => job_fault(checkout, rest),
            "workers" => workers_fault(checkout, rest),
            "says" => (!checkout.run(&["check", "--advice"]).stdout.contains(rest)).then(|| "not printed".to_string()),
            "hides" => EVERY_OUTPUT
                .iter()
                .find(|command| shows(checkout, command, rest))
                .map(|command| format!("shown by {command}")),
            "fixed" => fix_fault(case, rest),
            _ => Some("unknown directive".to_string()),
        };
        faults.extend(fault.map(|fault| format!("`{word} {rest}`: {fault}")));
    }
    faults
}

fn short_name(class: &Value) -> String {
    plain(class).rsplit('\\').next().unwrap().to_string()
}

/// `wanted` is a rule, and perhaps a class, a file or `file:line`.
fn is_named(finding: &Value, wanted: &str) -> bool {
    let (rule, subject) = wanted.split_once(' ').unwrap_or((wanted, ""));
    let places = [String::new(), plain(&finding["file"]), format!("{}:{}", plain(&finding["file"]), finding["line"])];
    finding["rule"] == rule && list(&finding["jobs"]).iter().map(short_name).chain(places).any(|own| own == subject)
}

/// The distinct values of `key` in `rows`, sorted and joined by `|`.
fn across<'a>(rows: impl Iterator<Item = &'a Value>, key: &str) -> String {
    rows.map(|row| plain(&row[key])).collect::<BTreeSet<_>>().into_iter().collect::<Vec<_>>().join("|")
}

fn first_mismatch(facts: &str, actual: impl Fn(&str) -> String) -> Option<String> {
    let mut facts = facts.split(' ').filter_map(|fact| fact.split_once('='));
    facts.find(|(key, value)| actual(key) != *value).map(|(key, _)| format!("{key} is {}", actual(key)))
}

fn job_fault(checkout: &Checkout, line: &str) -> Option<String> {
    let (name, facts) = line.split_once(' ').unwrap_or((line, ""));
    let sheet = checkout.json("jobs");
    let Some(job) = list(&sheet["jobs"]).iter().find(|job| short_name(&job["class"]) == name) else {
        return (facts != "absent").then(|| "not listed".to_string());
    };
    let actual = |key: &str| match key.strip_prefix("declared.") {
        Some(key) => plain(&job["declared"][key]),
        None if key == "kind" => plain(&job[key]),
        None => across(list(&job["routes"]).iter(), key),
    };
    if facts == "absent" { Some("listed".to_string()) } else { first_mismatch(facts, actual) }
}

fn workers_fault(checkout: &Checkout, facts: &str) -> Option<String> {
    let map = checkout.json("map");
    let workers = || list(&map["deployments"]).iter().flat_map(|deployment| list(&deployment["workers"]));
    first_mismatch(facts, |key| if key == "count" { workers().count().to_string() } else { across(workers(), key) })
}

fn shows(checkout: &Checkout, command: &str, secret: &str) -> bool {
    let ran = checkout.run(&command.split(' ').collect::<Vec<_>>());
    (ran.stdout + &ran.stderr).contains(secret)
}

/// `line` is a path, and text that it holds after `--fix`, with `\n` and `\t` spelled out.
fn fix_fault(case: &Case, line: &str) -> Option<String> {
    let (path, wanted) = line.split_once(' ').unwrap();
    let checkout = case.checkout(AS_TYPED);
    checkout.run(&["check", "--fix"]);
    let text = checkout.read(path);
    (!text.contains(&wanted.replace("\\n", "\n").replace("\\t", "\t"))).then(|| format!("the file is now\n{text}"))
}
