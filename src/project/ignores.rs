//! `queuelint-ignore` comments.

use crate::php::{Codebase, Needle};
use crate::rules::{Finding, unused_suppression};
use crate::source::{FileId, Name, Span};
use rustc_hash::FxHashMap;
use std::ops::RangeInclusive;

const MARKER: &str = "queuelint-ignore";
pub const NEEDLES: &[Needle] = &[Needle::Anywhere(MARKER)];

const OPENERS: &[&str] = &["//", "#", ";", "/*", "{{--"];

/// One rule that one comment names.
struct Ignore {
    rule: String,
    at: Span,
    lines: RangeInclusive<usize>,
    /// The class that the comment stands above, and its whole declaration.
    class: Option<(Name, Span)>,
    used: bool,
}

/// Drops the findings that comments in `files` silence, and adds one for each comment that silences nothing.
pub fn apply(code: &Codebase, mut files: Vec<FileId>, findings: &mut Vec<Finding>) {
    files.sort_unstable();
    files.dedup();
    let mut by_file: FxHashMap<FileId, Vec<Ignore>> =
        files.iter().map(|file| (*file, read(code, *file))).filter(|(_, ignores)| !ignores.is_empty()).collect();
    if by_file.is_empty() {
        return;
    }
    findings.retain_mut(|finding| {
        let mut silences = |file: FileId, covers: &dyn Fn(&Ignore) -> bool| {
            let matching = by_file
                .get_mut(&file)
                .into_iter()
                .flatten()
                .filter(|ignore| ignore.rule.eq_ignore_ascii_case(finding.rule.id) && covers(ignore));
            matching.map(|ignore| ignore.used = true).count() > 0
        };
        let lines = || [finding.at].into_iter().chain(finding.command).map(|at| code.sources.line_number(at));
        let in_place = silences(finding.at.file, &|ignore| {
            lines().any(|line| ignore.lines.contains(&line))
                || ignore.class.as_ref().is_some_and(|(_, body)| body.contains(finding.at))
        });
        let had_jobs = !finding.jobs.is_empty();
        finding.jobs.retain(|job, at| {
            !silences(at.file, &|ignore| ignore.class.as_ref().is_some_and(|(class, _)| class == job))
        });
        !in_place && (!had_jobs || !finding.jobs.is_empty())
    });
    for ignores in files.iter().filter_map(|file| by_file.get(file)) {
        let excused: Vec<_> = ignores.iter().filter(|ignore| ignore.rule == unused_suppression::RULE.id).collect();
        let is_excused = |ignore: &Ignore| excused.iter().any(|excuse| excuse.lines.contains(ignore.lines.start()));
        findings.extend(
            ignores
                .iter()
                .filter(|ignore| !ignore.used && !is_excused(ignore))
                .map(|ignore| unused_suppression::finding(ignore.at, &ignore.rule)),
        );
    }
}

fn read(code: &Codebase, file: FileId) -> Vec<Ignore> {
    let (sources, text) = (code.sources, code.sources.text(file));
    let mut ignores = Vec::new();
    let mut read_up_to = 0;
    for start in memchr::memmem::find_iter(text.as_bytes(), MARKER) {
        let marker = Span::new(file, start..start + MARKER.len());
        let line = sources.line_of(marker);
        let Some(stands_alone) = opens_comment(&text[line.start as usize..start]).filter(|_| start >= read_up_to)
        else {
            continue;
        };
        read_up_to = line.end as usize;
        let first = sources.line_number(marker);
        // The comment reaches over the comments and attributes that follow it, to the first line of code.
        let below = text[line.end as usize..].lines().skip(1).take(200).map(str::trim_start);
        let comments = below
            .take_while(|next| next.starts_with('*') || OPENERS.iter().any(|opener| next.starts_with(opener)))
            .count();
        let lines = first..=if stands_alone { first + comments + 1 } else { first };
        let classes = sources
            .path(file)
            .ends_with(".php")
            .then(|| code.digests().binary_search_by_key(&file, |(own, _)| *own).ok())
            .flatten()
            .map(|_| &code.glance(file).classes);
        let class = classes
            .into_iter()
            .flatten()
            .find(|class| [class.span, class.name_span].iter().any(|at| lines.contains(&sources.line_number(*at))));
        let class = class.map(|class| (class.name.clone(), class.span));
        let list = &text[marker.end as usize..line.end as usize];
        let named = rule_names(list)
            .map(|name| (name, marker.end as usize + (name.as_ptr() as usize - list.as_ptr() as usize)));
        let mut named: Vec<_> = named.map(|(name, start)| (name, Span::new(file, start..start + name.len()))).collect();
        named.extend(named.is_empty().then_some(("", marker)));
        ignores.extend(named.into_iter().map(|(rule, at)| Ignore {
            rule: rule.to_string(),
            at,
            lines: lines.clone(),
            class: class.clone(),
            used: false,
        }));
    }
    ignores
}

/// If `before` ends by opening a comment, whether that is alone on its line.
fn opens_comment(before: &str) -> Option<bool> {
    let code = before.trim_end_matches([' ', '\t', '*', '/', '#', ';', '{', '-', '@']);
    let gap = &before[code.len()..];
    let is_comment = OPENERS.iter().any(|opener| gap.contains(opener)) || (code.is_empty() && gap.contains('*'));
    let is_quoted = code.ends_with(['"', '\'']) && !gap.starts_with([' ', '\t', ';']);
    (is_comment && !is_quoted).then_some(
        code.is_empty() && !gap.trim_start().starts_with('{')
            || gap.trim_start().starts_with("{{")
            || code.trim() == "<?php",
    )
}

/// The names in `: RULE[, RULE] [-- reason]`.
fn rule_names(list: &str) -> impl Iterator<Item = &str> {
    let list = list.trim_start().trim_start_matches(':');
    let end = list
        .find(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '-' | '_' | ',' | ' ' | '\t'))
        .unwrap_or(list.len());
    let names = list[..end].split("--").next().unwrap_or_default().split(" - ").next().unwrap_or_default();
    // Words after a name are a reason, unless they look like rules themselves.
    let words = names.split(',').flat_map(|part| {
        part.split_whitespace()
            .enumerate()
            .take_while(|(index, word)| *index == 0 || crate::rules::Rule::named(word).is_ok())
    });
    words.map(|(_, word)| word).take(100)
}
