//! The files in `tests/cases`, whose format `docs/architecture.md` gives.

use super::{Checkout, Files, completed, skeleton};
use std::path::{Path, PathBuf};

pub struct Case {
    pub name: String,
    /// Each line's first word, and the rest.
    pub lines: Vec<(String, String)>,
    pub files: Files,
}

impl Case {
    /// Every case, or those of the file that `CASES` names.
    pub fn all() -> Vec<Case> {
        let listed = || {
            std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases"))
                .unwrap()
                .map(|entry| entry.unwrap().path())
                .collect()
        };
        let mut paths: Vec<PathBuf> = std::env::var_os("CASES").map_or_else(listed, |path| vec![path.into()]);
        paths.sort();
        paths.iter().flat_map(|path| Case::read(path)).collect()
    }

    fn read(path: &Path) -> Vec<Case> {
        let text = std::fs::read_to_string(path).unwrap();
        let case = |block: &str| {
            let mut parts = block.split("\n-- ");
            let mut head = parts.next().unwrap().lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
            let name = format!("{}: {}", path.file_stem().unwrap().display(), head.next().unwrap());
            let lines = head
                .map(|line| line.split_once(' ').unwrap_or((line, "")))
                .map(|(word, rest)| (word.to_string(), rest.to_string()));
            let mut case = Case { name, lines: lines.collect(), files: Files::new() };
            let folder = case.values("folder").next().map_or(String::new(), |folder| format!("{folder}/"));
            let mut files: Files = skeleton(case.values("laravel").next().unwrap_or("^12.0"))
                .into_iter()
                .map(|(path, text)| (folder.clone() + &path, text))
                .collect();
            files.retain(|path, _| case.values("without").all(|left_out| left_out != path));
            let own = parts.map(|part| part.split_once('\n').unwrap_or((part, "")));
            files.extend(own.map(|(path, text)| {
                (path.to_string(), completed(path, &format!("{}\n", text.trim_end_matches('\n'))))
            }));
            case.files = files;
            case
        };
        text.split("\n== ").skip(1).map(case).collect()
    }

    pub fn values<'a>(&'a self, word: &'a str) -> impl Iterator<Item = &'a str> {
        self.lines.iter().filter(move |(own, _)| own == word).map(|(_, rest)| rest.as_str())
    }

    /// `save` turns each text into what is written.
    pub fn checkout(&self, save: impl Fn(&str, &str) -> String) -> Checkout {
        let mut checkout =
            Checkout::new(&self.files.iter().map(|(path, text)| (path.clone(), save(path, text))).collect());
        checkout.options = self.values("option").map(|option| option.replacen(' ', "=", 1)).collect();
        checkout
    }
}

/// Runs `faults` on every case, and fails with all that it returns.
pub fn for_all(faults: impl Fn(&Case) -> Vec<String> + Sync) {
    use rayon::prelude::*;
    let cases = Case::all();
    assert!(!cases.is_empty());
    let failures: Vec<String> = cases
        .par_iter()
        .flat_map_iter(|case| faults(case).into_iter().map(|fault| format!("{}: {fault}", case.name)))
        .collect();
    assert!(failures.is_empty(), "{} faults in {} cases:\n{}", failures.len(), cases.len(), failures.join("\n"));
}
