use super::{Run, run_alone};
use crate::ops::Action;
use crate::ops::repo::Repo;
use crate::ops::shell::Shell;
use crate::source::{FileId, Text, path};
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

struct Target {
    name: Text,
    prerequisites: Vec<String>,
    commands: Vec<Text>,
}

struct Makefile {
    file: FileId,
    targets: IndexMap<String, Target>,
}

fn parse(repo: &Repo, file: FileId) -> Makefile {
    let text = repo.text(file).without_returns();
    let mut variables: FxHashMap<&str, Text> = FxHashMap::from_iter([("MAKE", Text::plain("make"))]);
    let (mut targets, mut current, mut escaped) = (IndexMap::<String, Target>::new(), None, false);
    for line in text.split(|c| std::mem::replace(&mut escaped, c == '\\').then_some(false).unwrap_or(c == '\n')) {
        let expand = |part: &str, variables: &FxHashMap<&str, Text>| {
            let value = |name: &str| {
                variables.get(name).filter(|value| value.len() < 4096).cloned().unwrap_or_else(Text::unknown)
            };
            let pieces: Vec<Text> = part
                .split("$$")
                .map(|piece| text.part(piece).substitute("$(", ")", value).substitute("${", "}", value))
                .collect();
            Text::join(&pieces, "$")
        };
        if line.starts_with('\t') {
            let command = expand(line.trim().trim_start_matches(['@', '-', '+']), &variables);
            current
                .and_then(|at| targets.get_index_mut(at))
                .into_iter()
                .for_each(|(_, target)| target.commands.push(command.clone()));
            continue;
        }
        let line = line.split('#').next().unwrap_or(line);
        match (line.split_once('='), line.split_once(':')) {
            (Some((name, value)), _) if !name.trim_end_matches(':').contains(':') => {
                let value = expand(value.trim(), &variables);
                variables.insert(name.trim_end_matches([':', '?', '+']).trim().trim_start_matches("export "), value);
            }
            (_, Some((name, prerequisites))) if !name.starts_with('.') => {
                let entry = targets.entry(name.trim().to_string());
                current = Some(entry.index());
                let target = entry.or_insert_with(|| Target {
                    name: text.part(name.trim()),
                    prerequisites: Vec::new(),
                    commands: Vec::new(),
                });
                target.prerequisites.extend(expand(prerequisites, &variables).split_whitespace().map(str::to_string));
            }
            _ => {}
        }
    }
    Makefile { file, targets }
}

impl Makefile {
    fn label(&self, repo: &Repo, target: &str) -> String {
        format!("{} {target}", repo.path(self.file))
    }

    fn make(&self, shell: &mut Shell, name: &str) {
        let Some(target) = self.targets.get(name) else { return };
        shell.enter(self.label(shell.repo, name), |shell| {
            target.prerequisites.iter().for_each(|other| self.make(shell, other));
            target.commands.iter().for_each(|command| shell.child(|shell| shell.script(command)));
        });
    }
}

pub(super) fn targets<'r>(repo: &'r Repo<'r>, file: FileId) -> Vec<Run> {
    let makefile = parse(repo, file);
    makefile
        .targets
        .iter()
        .map(|(name, target)| {
            run_alone(repo, makefile.label(repo, name), target.name.span(), |shell| makefile.make(shell, name))
        })
        .collect()
}

/// The `make` command.
pub fn run(shell: &mut Shell, args: &[Text]) {
    let Some(file) = shell.resolve(&Text::plain(&format!("./{}", path::join(shell.repo.app, "Makefile")))) else {
        return shell.step(Action::Unseen, args.first().map_or(crate::source::Span::BUILTIN, Text::span));
    };
    let makefile = parse(shell.repo, file);
    let mut names: Vec<&str> =
        args.iter().filter(|arg| !arg.starts_with('-') && !arg.contains('=')).map(Text::as_str).collect();
    names.extend(makefile.targets.keys().next().filter(|_| names.is_empty()).map(String::as_str));
    names.into_iter().for_each(|name| makefile.make(shell, name));
}
