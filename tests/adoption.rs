//! Living with findings: `queuelint.toml`, the baseline, and what `--fix` does to files.

mod support;

use support::{Checkout, completed};

const REPORT: (&str, &str) =
    ("app/Jobs/Report.php", "class Report implements ShouldQueue { use Queueable; public $timeout = 200; }");
const BASELINE: &str = "queuelint-baseline.json";

fn add(checkout: &Checkout, path: &str, text: &str) {
    checkout.write(path, completed(path, text));
}

#[test]
fn a_mistake_in_the_settings_names_its_line_and_no_value() {
    let cases = [
        ("margin = 5\nfail_on = 'error'", "queuelint.toml:2:1: unknown key `fail_on`\n  help: Did you mean `fail-on`?"),
        ("[rules]\nsingle-attempts = 'off'", "Did you mean `single-attempt`?"),
        ("[rules]\nsingle-attempt = 'quiet'", ":2:18: expected off, advice, warning or error"),
        ("margin = -1", "whole number of seconds"),
        ("exclude = 'legacy'", "a list of globs"),
        ("deploy-scripts = ['nowhere.sh']", "a file in the repository"),
        ("[[workers]]\ncomand = 'php artisan queue:work'", "Did you mean `command`?"),
        ("[[workers]]\ncommand = 'TOKEN=s3cret php artisan serve'", "starts no worker"),
        ("[env]\nTOKEN = s3cret", ":2:9: this is not valid TOML"),
        ("margin = 1\nmargin = 2", ":2:1: this is not valid TOML"),
    ];
    for (settings, message) in cases {
        let ran = Checkout::with(&[("queuelint.toml", settings)]).run(&[]);
        assert!(
            ran.status == 2 && ran.stderr.contains(message) && !ran.stderr.contains("s3cret"),
            "{settings}: {}",
            ran.stderr
        );
    }
}

#[test]
fn settings_open_as_editors_save_them() {
    let settings = "[env]\r\nRETRY_AFTER = 300 # seconds\r\n";
    let utf16: Vec<u8> = format!("\u{feff}{settings}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [settings.as_bytes(), format!("\u{feff}{settings}").as_bytes(), &utf16] {
        let checkout = Checkout::with(&[REPORT]);
        checkout.write("queuelint.toml", bytes);
        assert_eq!(checkout.run(&[]).status, 0);
    }
}

/// Users have files like these, so they stay as they are and keep opening.
#[test]
fn stored_files_of_format_version_1_open_whole() {
    let checkout = Checkout::with(&[REPORT, ("ops/release", "git pull\nphp artisan migrate --force\n")]);
    checkout.write("queuelint.toml", include_str!("stored/v1/queuelint.toml"));
    assert_eq!(checkout.faults(), ["timeout-exceeds-retry-after", "deploy-missing-restart", "single-attempt"]);
    checkout.write(BASELINE, include_str!("stored/v1/queuelint-baseline.json"));
    let report = checkout.json("check");
    assert_eq!((&report["findings"], &report["stale_baseline"]), (&serde_json::json!([]), &serde_json::json!([])));
}

#[test]
fn a_baseline_survives_moved_lines_and_changed_numbers() {
    let checkout = Checkout::with(&[REPORT]);
    assert_eq!(checkout.run(&["baseline"]).status, 0);
    add(&checkout, REPORT.0, &format!("\n\n{}", REPORT.1.replace("200", "300")));
    assert_eq!(checkout.run(&["--fail-on=advice"]).status, 0);
    assert_eq!(checkout.run(&["--no-baseline"]).status, 1);
}

#[test]
fn a_new_job_under_an_old_finding_fails() {
    let checkout = Checkout::with(&[REPORT]);
    checkout.run(&["baseline"]);
    add(&checkout, "app/Jobs/Weekly.php", "class Weekly extends Report {}");
    let findings = checkout.findings();
    assert_eq!(
        (&findings[0]["file"], &findings[0]["jobs"]),
        (&REPORT.0.into(), &serde_json::json!(["App\\Jobs\\Weekly"]))
    );
    assert_eq!(checkout.run(&[]).status, 1);
}

#[test]
fn fixed_entries_are_pointed_out_and_fail_nothing() {
    let checkout = Checkout::with(&[REPORT]);
    checkout.run(&["baseline"]);
    add(&checkout, REPORT.0, &REPORT.1.replace("200", "20"));
    let ran = checkout.run(&[]);
    assert!(ran.status == 0 && ran.stdout.contains("1 baseline entry is fixed"), "{}", ran.stdout);
    checkout.run(&["baseline"]);
    assert!(!checkout.read(BASELINE).contains("timeout-exceeds-retry-after"));
}

#[test]
fn a_damaged_or_newer_baseline_is_refused() {
    let checkout = Checkout::with(&[REPORT]);
    let newer = r#"{"version": 2, "groups": []}"#;
    for (text, reason) in
        [("{\n<<<<<<< HEAD", "damaged at line 2"), ("", "not a valid baseline"), (newer, "format version 2")]
    {
        checkout.write(BASELINE, text);
        let ran = checkout.run(&[]);
        assert!(ran.status == 2 && ran.stderr.contains(reason), "{}", ran.stderr);
    }
    assert_eq!((checkout.run(&["baseline"]).status, checkout.read(BASELINE).as_str()), (2, newer));
}

#[test]
fn a_value_from_outside_the_repository_is_named_and_not_edited() {
    let dotenv = "APP_ENV=production\nRETRY_AFTER=100\n";
    let checkout = Checkout::with(&[REPORT, (".env", dotenv)]);
    let config = checkout.read("config/queue.php");
    let ran = checkout.run(&["--fix"]);
    assert!(ran.status == 1 && ran.stdout.contains("Set RETRY_AFTER=205"));
    assert_eq!((checkout.read(".env").as_str(), checkout.read("config/queue.php")), (dotenv, config));
}

#[test]
fn a_file_that_cannot_be_written_back_unchanged_is_left_alone() {
    let checkout = Checkout::with(&[REPORT]);
    let latin1 = [checkout.read("config/queue.php").as_bytes(), b"// d\xe9j\xe0\n"].concat();
    checkout.write("config/queue.php", &latin1);
    assert_eq!(checkout.run(&["--fix"]).status, 1);
    assert_eq!(std::fs::read(checkout.path().join("config/queue.php")).unwrap(), latin1);
}

#[test]
fn a_fix_that_would_bring_a_finding_is_left_out_and_the_others_are_made() {
    let worker = "[program:w]\ncommand=php artisan queue:work --tries=2 --max-jobs=9\n";
    let patient = "\n// queuelint-ignore: tries-without-backoff\nclass Poll implements ShouldQueue { use Queueable; public $tries = 9; }";
    let checkout = Checkout::with(&[
        ("deploy/w.conf", worker),
        ("app/Jobs/Poll.php", patient),
        ("app/Jobs/Ping.php", "class Ping implements ShouldQueue {}"),
    ]);
    checkout.run(&["--fix"]);
    assert_eq!(checkout.read("deploy/w.conf"), format!("{worker}autorestart=true\n"));
}

#[cfg(unix)]
#[test]
fn a_fixed_script_stays_executable() {
    use std::os::unix::fs::PermissionsExt;
    let checkout = Checkout::with(&[REPORT, ("deploy.sh", "git pull\nphp artisan migrate --force\n")]);
    let script = checkout.path().join("deploy.sh");
    std::fs::set_permissions(&script, std::fs::Permissions::from_mode(0o750)).unwrap();
    assert_eq!(checkout.run(&["--fix"]).status, 0);
    assert_eq!(script.metadata().unwrap().permissions().mode() & 0o777, 0o750);
}
