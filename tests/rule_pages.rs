//! The pages in `rules/` are true: each bad example is reported, and is not once the good files replace its own.

mod support;

use queuelint::rules::RULES;
use support::{Checkout, Files, completed, skeleton};

/// The files under a heading: each a path in backticks, then a fenced block.
fn example(page: &str, heading: &str) -> Files {
    let section = page.split("\n## ").find_map(|section| section.strip_prefix(heading)).unwrap();
    let parts: Vec<&str> = section.split("```").collect();
    let file = |pair: &[&str; 2]| {
        let path = pair[0].trim().trim_matches('`');
        (path.to_string(), completed(path, pair[1].split_once('\n').unwrap().1))
    };
    parts.as_chunks().0.iter().map(file).collect()
}

#[test]
fn each_page_shows_its_rule_on_both_sides() {
    for rule in RULES {
        let mut files = skeleton("^12.0");
        let mut reports = |heading| {
            files.extend(example(rule.page, heading));
            Checkout::new(&files).findings().iter().any(|finding| finding["rule"] == rule.id)
        };
        assert!(reports("Bad"), "{}: the bad example is not reported", rule.id);
        assert!(!reports("Good"), "{}: the good example is reported", rule.id);
    }
}

#[test]
fn pages_and_rules_agree() {
    let pages = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/rules")).unwrap();
    assert_eq!(pages.count(), RULES.len());
    for rule in RULES {
        assert!(rule.page.starts_with(&format!("# {}\n\n", rule.id)) && rule.summary().ends_with('.'), "{}", rule.id);
        assert!(rule.page.contains("\n## Why it matters\n") && rule.page.contains("\n## Remedy\n"), "{}", rule.id);
    }
}
