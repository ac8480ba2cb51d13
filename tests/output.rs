//! What each command and format prints.

mod support;

use serde_json::{Value, json};
use support::{Checkout, Ran, list};

fn on_demo(command: &str) -> String {
    let mut run = std::process::Command::new(support::binary());
    run.current_dir(env!("CARGO_MANIFEST_DIR")).args(command.split(' ')).arg("fixtures/shop").env("NO_COLOR", "1");
    Ran::from(run.output().unwrap()).stdout
}

#[test]
fn the_demo_app_reads_as_it_did() {
    let commands = [
        ("pretty", "check"),
        ("concise", "check --format concise --advice"),
        ("json", "check --format json --select timeout-exceeds-retry-after"),
        ("github", "check --format github"),
        ("gitlab", "check --format gitlab --select queue-without-worker"),
        ("diff", "check --diff"),
        ("jobs", "jobs"),
        ("job", "jobs --job ExportOrders"),
        ("map", "map"),
        ("mermaid", "map --format mermaid"),
    ];
    for (name, command) in commands {
        insta::assert_snapshot!(name, on_demo(command), command);
    }
}

#[test]
fn the_readme_shows_real_output() {
    let shown = include_str!("../README.md").split("```text\n").nth(1).unwrap().split("```").next().unwrap();
    assert!(on_demo("check").starts_with(shown));
}

#[test]
fn sarif_has_related_locations_help_and_fingerprints() {
    let log: Value = serde_json::from_str(&on_demo("check --format sarif")).unwrap();
    let (run, result) = (&log["runs"][0], &log["runs"][0]["results"][0]);
    let rule = &run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize];
    assert_eq!((&rule["id"], &result["level"]), (&result["ruleId"], &json!("error")));
    assert!(rule["help"]["markdown"].as_str().unwrap().contains("## Remedy"));
    let files: Vec<_> = list(&result["relatedLocations"])
        .iter()
        .map(|place| &place["physicalLocation"]["artifactLocation"]["uri"])
        .collect();
    assert_eq!(files, ["fixtures/shop/config/queue.php", "fixtures/shop/.env.production"]);
}

#[test]
fn fingerprints_survive_moved_lines_and_differ_within_a_file() {
    let fingerprints = |gap: &str| {
        let job = format!(
            "{gap}class A implements ShouldQueue {{ public $tries = 2; }}\nclass B implements ShouldQueue {{ public $tries = 2; }}"
        );
        let issues: Value =
            serde_json::from_str(&Checkout::with(&[("app/Jobs/A.php", &job)]).run(&["--format=gitlab"]).stdout)
                .unwrap();
        list(&issues).iter().map(|issue| issue["fingerprint"].clone()).collect::<Vec<_>>()
    };
    let before = fingerprints("");
    assert!(before.len() == 2 && before[0] != before[1]);
    assert_eq!(before, fingerprints("\n\n"));
}

#[test]
fn machine_formats_are_valid_when_empty() {
    let checkout = Checkout::with(&[]);
    let parsed = |format| serde_json::from_str::<Value>(&checkout.run(&["--format", format]).stdout).unwrap();
    assert_eq!(
        [&parsed("gitlab"), &parsed("sarif")["runs"][0]["results"], &parsed("json")["findings"]],
        [&json!([]); 3]
    );
    assert_eq!(checkout.run(&["--format=github"]).stdout, "");
}

#[test]
fn source_text_stays_text() {
    let queue = "\\e[2J<script>x</script>\\\"]-->a\\n::error::##[error]";
    let job = format!(
        "class A implements ShouldQueue {{ use Queueable; function __construct() {{ $this->onQueue(\"{queue}\"); /* \x1b[2J */ }} }}"
    );
    let checkout = Checkout::with(&[("app/Jobs/A.php", &job), ("Procfile", "worker: php artisan queue:work")]);
    for command in [
        "check",
        "check --format concise",
        "check --format github",
        "check --format html",
        "jobs",
        "jobs --job A",
        "map",
        "map --format mermaid",
    ] {
        let printed = checkout.run(&command.split(' ').collect::<Vec<_>>()).stdout;
        assert!(
            printed.contains("2J") && !printed.contains(['\x1b', '\r']) && !printed.contains("\n::error::"),
            "{command}: {printed}"
        );
    }
    assert_eq!(checkout.run(&["--format=html"]).stdout.matches("<script>").count(), 1);
    assert!(!checkout.run(&["--format=github"]).stdout.contains("##["));
    assert!(!checkout.run(&["map", "--format=mermaid"]).stdout.contains("]-->a"));
}

#[test]
fn the_html_page_is_whole_and_fetches_nothing() {
    let page = on_demo("check --format html");
    for part in [
        "This setup can duplicate, lose or strand jobs.",
        "<svg",
        "nobody reads it",
        "class=\"timeline\"",
        "id=\"job-table\"",
    ] {
        assert!(page.contains(part), "{part}");
    }
    assert!(!["http://", "https://", " src=", "url(", "never-shown"].iter().any(|text| page.contains(text)));
}
