//! What `queuelint jobs` says of generated classes equals what Laravel stores when they are dispatched.

use crate::harness;
use crate::host::{Clock, Host};
use crate::specimen::{Kind, Specimen, shared_files};
use crate::support::{list, plain};
use serde_json::Value;

const SEEDS: std::ops::Range<u64> = 0..600;

/// Each has its own table, which shows where a job went, and its own default queue.
const CONNECTIONS: &[(&str, &str)] = &[
    ("database", "'driver' => 'database', 'table' => 'jobs', 'queue' => 'default'"),
    ("bulk", "'driver' => 'database', 'table' => 'bulk_jobs', 'queue' => 'imports'"),
    ("audit", "'driver' => 'database', 'table' => 'audit_jobs', 'queue' => 'trail'"),
    ("sync", "'driver' => 'sync'"),
];

/// Each setting's name in the report and in the payload.
const SETTINGS: [(&str, &str); 4] =
    [("timeout", "timeout"), ("tries", "maxTries"), ("backoff", "backoff"), ("max_exceptions", "maxExceptions")];

#[test]
#[ignore = "needs PHP, Laravel and redis"]
fn jobs_reports_the_payload_and_destination_that_laravel_produces() {
    let specimens: Vec<Specimen> = SEEDS.map(Specimen::draw).collect();
    let mut files = shared_files();
    files.insert("queuelint.toml".into(), String::new());
    files.extend(specimens.iter().flat_map(|specimen| specimen.files.clone()));
    let app = harness::checkout(CONNECTIONS, files);
    let outcomes: Value = serde_json::from_str(&Host::start(&app, Clock::Real).run("php artisan payloads")).unwrap();
    let (report, findings) = (app.json("jobs"), app.findings());

    let disagreement = |specimen: &Specimen| {
        let outcome = &outcomes[&specimen.name];
        let (laravel, queuelint) = match outcome.get("thrown") {
            Some(thrown) if is_warned_of(specimen, &plain(thrown), &findings) => return None,
            Some(thrown) => (format!("throws {thrown}"), "no ignored-setting".into()),
            None => (stored(specimen, outcome), reported(specimen, &report)),
        };
        let source: String = specimen.files.values().map(String::as_str).collect();
        (laravel != queuelint).then(|| format!("Laravel:   {laravel}\nqueuelint: {queuelint}\n{source}"))
    };
    let disagreements: Vec<String> = specimens.iter().filter_map(disagreement).collect();
    assert!(disagreements.is_empty(), "{} disagreements:\n\n{}", disagreements.len(), disagreements.join("\n"));

    // A harness that made every dispatch throw would compare nothing.
    for kind in Kind::ALL {
        let of_kind = || specimens.iter().filter(|specimen| specimen.kind == kind);
        let compared = of_kind().filter(|specimen| outcomes[&specimen.name].get("stored").is_some()).count();
        println!("{}: {compared} of {} were stored and compared", kind.form().name, of_kind().count());
        assert!(compared * 2 > of_kind().count());
    }
}

/// Whether `ignored-setting` reports the very member that Laravel's error names, as in `Class::$timeout`.
fn is_warned_of(specimen: &Specimen, thrown: &str, findings: &[Value]) -> bool {
    let Some(member) = thrown.split_once("::").and_then(|(_, rest)| rest.split(' ').next()) else { return false };
    let names_it = |finding: &Value| list(&finding["jobs"]).iter().any(|job| *job == specimen.class);
    let is_about_member = |finding: &Value| plain(&finding["message"]).starts_with(&format!("{member} of "));
    findings.iter().any(|finding| finding["rule"] == "ignored-setting" && names_it(finding) && is_about_member(finding))
}

fn stored(specimen: &Specimen, outcome: &Value) -> String {
    let [job] = list(&outcome["stored"]) else { panic!("{} stored {outcome}", specimen.name) };
    assert_eq!(job["displayName"], specimen.class);
    summary(specimen.kind.form().name, SETTINGS.map(|(_, key)| &job[key]), std::slice::from_ref(job))
}

fn reported(specimen: &Specimen, report: &Value) -> String {
    let Some(job) = list(&report["jobs"]).iter().find(|job| job["class"] == specimen.class) else {
        return "not listed".into();
    };
    summary(&plain(&job["kind"]), SETTINGS.map(|(key, _)| &job["declared"][key]), list(&job["routes"]))
}

/// An unknown value or a second route makes this differ from Laravel's.
fn summary(kind: &str, values: [&Value; 4], routes: &[Value]) -> String {
    let settings = SETTINGS.iter().zip(values).map(|((name, _), value)| format!(" {name}={}", plain(value)));
    let routes = routes.iter().map(|route| format!(" on {}:{}", plain(&route["connection"]), plain(&route["queue"])));
    settings.chain(routes).fold(kind.to_string(), |summary, part| summary + &part)
}
