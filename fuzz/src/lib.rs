//! Puts the fuzzer's text into a small app, and takes that through the analysis and the reports.

use queuelint::project::{Project, Request};
use queuelint::report::check::{Report, Style};
use queuelint::source::Sources;
use std::sync::LazyLock;

const APP: &[(&str, &str)] = &[
    ("artisan", ""),
    ("composer.json", r#"{"require": {"laravel/framework": "^12.0"}}"#),
    ("app/Jobs/Ping.php", r"<?php class Ping implements Illuminate\Contracts\Queue\ShouldQueue { public $timeout = 99; }"),
];

static POOL: LazyLock<rayon::ThreadPool> =
    LazyLock::new(|| rayon::ThreadPoolBuilder::new().num_threads(1).stack_size(queuelint::cli::STACK_BYTES).build().unwrap());

pub fn check(paths: &[&str], text: &str) {
    let files: Vec<(&str, &str)> = APP.iter().copied().chain(paths.iter().map(|path| (*path, text))).collect();
    POOL.install(|| {
        let project = Project::new(Sources::in_memory(&files), vec![String::new()], &Request::default()).unwrap().unwrap();
        let (root, audits) = (project.sources.root().to_path_buf(), project.audits());
        let checked = [(project, audits)];
        let printed = Report::new(&checked, &root, true, true).pretty(Style::default());
        assert!(!printed.contains(|c: char| c.is_control() && c != '\n'), "a control character reached the terminal");
    });
}
