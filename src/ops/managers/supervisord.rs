use crate::ops::format::ini::{self, Dialect, Section};
use crate::ops::repo::mentions_worker;
use crate::ops::roles::Role;
use crate::ops::shell::{Shell, words};
use crate::ops::{Keeper, Manager};
use crate::source::{FileId, Problem, Seconds, Setting, Text, path};

/// The `supervisord` command.
pub fn start(shell: &mut Shell, args: &[Text]) {
    if shell.scope.container.is_none() {
        return;
    }
    // No other option or value names an INI file.
    let is_config = |file: &FileId| shell.repo.has_role(*file, Role::Ini);
    let value = |arg: &Text| arg.part(arg.rsplit('=').next().unwrap_or(arg));
    match args.iter().filter_map(|arg| shell.resolve(&value(arg))).find(is_config) {
        Some(file) => super::start_claimed(shell, file),
        None => super::start_copied(shell, Role::Ini),
    }
}

pub fn run(shell: &mut Shell, text: &Text, is_whole_file: bool) {
    let (sections, problem) = ini::parse(text, Dialect::Supervisord);
    problem
        .filter(|_| is_whole_file && mentions_worker(text))
        .into_iter()
        .for_each(|problem| shell.repo.report(problem));
    shell.child(|shell| {
        sections
            .iter()
            .filter(|section| section.name.as_str() == "supervisord")
            .for_each(|section| set_environment(shell, section));
        let group_of = |program: &str| {
            let lists = |section: &&Section| {
                section.get("programs").is_some_and(|listed| listed.split(',').any(|name| name.trim() == program))
            };
            sections.iter().filter(lists).find_map(|section| section.name.strip_prefix("group:"))
        };
        for section in &sections {
            if let Some(name) = section.name.strip_prefix("program:").map(str::trim) {
                shell.child(|shell| {
                    program(shell, section, &group_of(name).map_or(name.to_string(), |group| format!("{group}:{name}")))
                });
            }
            let patterns = section.get("files").filter(|_| section.name.as_str() == "include");
            patterns
                .into_iter()
                .flat_map(|patterns| patterns.split_whitespace())
                .for_each(|pattern| include(shell, pattern, section.header.file));
        }
    });
}

fn include(shell: &mut Shell, pattern: &str, from: FileId) {
    let repo = shell.repo;
    let mut files: Vec<FileId> = match &shell.scope.container {
        Some(container) => {
            let pattern = format!("*{}", pattern.trim_start_matches("%(here)s").trim_start_matches(['.', '/']));
            let included = container.files.iter().filter(|(target, _)| path::matches_wildcard(&pattern, target));
            included.map(|(_, file)| *file).collect()
        }
        // On a host, the repository's folders are laid out like the last part of the pattern.
        None => {
            let folder = path::join(repo.folder(from), path::file_name(path::folder(pattern)));
            let is_included = |file: &FileId| {
                *file != from
                    && repo.folder(*file) == folder
                    && path::matches_wildcard(path::file_name(pattern), path::file_name(repo.path(*file)))
                    && path::file_name(repo.path(from)).starts_with("supervisord.")
            };
            repo.unclaimed(&[Role::Ini]).into_iter().filter(is_included).collect()
        }
    };
    files.sort_unstable();
    files.dedup();
    files.into_iter().for_each(|file| super::start_claimed(shell, file));
}

/// `%(ENV_NAME)s`, `%(process_num)02d`
fn expand(shell: &Shell, text: &Text) -> Text {
    let mut pieces = text.split("%(");
    let mut expanded = text.part(pieces.next().unwrap_or_default());
    for piece in pieces {
        let (name, format) = piece.split_once(')').unwrap_or(("", piece));
        expanded.push(&name.strip_prefix("ENV_").and_then(|name| shell.lookup(name)).unwrap_or_else(Text::unknown));
        expanded.push(&text.part(format.split_once(['s', 'd']).map_or(format, |(_, rest)| rest)));
    }
    expanded
}

fn set_environment(shell: &mut Shell, section: &Section) {
    let Some(list) = section.get("environment").map(|list| expand(shell, list)) else { return };
    let mut quote = None;
    let ends_pair = |c: char| {
        quote = if quote == Some(c) { None } else { quote.or(Some(c).filter(|c| matches!(c, '"' | '\''))) };
        c == ',' && quote.is_none()
    };
    for (name, value) in list.split(ends_pair).filter_map(|pair| pair.split_once('=')) {
        // Where a comma is missing, the next pair must not become part of this value.
        let value = value.trim_start();
        let value = match value.chars().next() {
            Some(quote @ ('"' | '\'')) => value[1..].split_once(quote).map(|(inside, _)| inside),
            _ => value.split(char::is_whitespace).next(),
        };
        shell.scope.export(&list.part(name.trim()), value.map_or_else(Text::unknown, |value| list.part(value)));
    }
}

fn boolean(text: &str) -> Option<bool> {
    match text.to_ascii_lowercase().as_str() {
        "true" | "yes" | "on" | "1" => Some(true),
        "false" | "no" | "off" | "0" => Some(false),
        _ => None,
    }
}

fn program(shell: &mut Shell, section: &Section, name: &str) {
    let processes = section.get("numprocs").map_or(Some(1), |count| expand(shell, count).parse().ok());
    let Some(command) = section.get("command").filter(|_| processes != Some(0)) else { return };
    // By default, and with `unexpected`, only a status outside `exitcodes` brings a restart.
    let restarts_clean_exit =
        section.get("exitcodes").is_some_and(|codes| codes.split(',').all(|code| code.trim() != "0"));
    let policy = |text: &str| boolean(text).or(text.eq_ignore_ascii_case("unexpected").then_some(restarts_clean_exit));
    let restarts: Setting<bool> = section.setting_or("autorestart", restarts_clean_exit, policy);
    let grace = section.setting_or("stopwaitsecs", Seconds(10), |text| text.parse().ok().map(Seconds));
    let keeper = Keeper {
        restarts,
        grace,
        processes,
        last_line: Some(section.last_line),
        ..Keeper::new(Manager::Supervisord, name, section.header)
    };
    // No shell runs it, but one that writes the config may have filled in variables.
    let words = words::split(&expand(shell, command), &|_| None);
    if matches!(&words[..], [only] if only.contains(' ') && mentions_worker(only)) {
        shell
            .repo
            .report(Problem::new(command.span(), "its command is quoted as one word, which supervisord cannot run"));
    }
    set_environment(shell, section);
    shell.change_folder(section.get("directory"));
    shell.kept_by(keeper, |shell| shell.exec(&words));
}
