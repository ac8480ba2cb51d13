use super::{Run, run_alone};
use crate::ops::Action;
use crate::ops::repo::Repo;
use crate::ops::shell::Shell;
use crate::source::{FileId, Text};

struct Task {
    name: Text,
    is_story: bool,
    is_local: bool,
    lines: Vec<Text>,
}

/// Each story, and each task as well, since one may be run alone.
pub(super) fn stories<'r>(repo: &'r Repo<'r>, file: FileId) -> Vec<Run> {
    let text = repo.text(file).substitute("{{--", "--}}", |_| Text::default());
    let (mut tasks, mut open) = (Vec::<Task>::new(), false);
    let mut in_options = false;
    for line in text.lines() {
        // A task's options may run over several lines.
        if in_options {
            in_options = !line.trim_end().ends_with(')');
            continue;
        }
        let directive = line
            .trim()
            .strip_prefix('@')
            .map(|rest| rest.split_once('(').map_or((rest, ""), |(name, args)| (name.trim(), args)));
        match directive {
            Some((kind @ ("task" | "story" | "macro"), args)) => {
                let inline = args.strip_suffix("@endtask").and_then(|rest| Some(rest.split_once(')')?.1));
                let mut strings = args.split(['\'', '"']).skip(1).step_by(2);
                let name = text.part(strings.next().unwrap_or(args));
                tasks.push(Task {
                    name,
                    is_story: kind != "task",
                    is_local: strings.any(|option| matches!(option, "local" | "localhost")),
                    lines: inline.map(|line| text.part(line)).into_iter().collect(),
                });
                (open, in_options) = (inline.is_none(), !args.contains(')'));
            }
            Some((name, _)) => open &= !matches!(name, "endtask" | "endstory" | "endmacro"),
            // A line that is one expression prints a message.
            None if line.trim().starts_with("{{") && line.trim().ends_with("}}") && line.matches("{{").count() == 1 => {
            }
            None => tasks.last_mut().filter(|_| open).into_iter().for_each(|task| task.lines.push(text.part(line))),
        }
    }
    // With no other server, the machine that runs Envoy is the host.
    if tasks.iter().all(|task| task.is_local || task.is_story) {
        tasks.iter_mut().for_each(|task| task.is_local = false);
    }
    // Of a variable's value little is known, but enough to spot the link to the live release.
    let placeholder = |expression: &str| {
        let is_set_to_current = |line: &str| {
            line.split_once('=').is_some_and(|(name, value)| {
                name.trim() == expression.trim() && value.split(['/', '"', '\'']).any(|part| part == "current")
            })
        };
        let is_current = expression.to_ascii_lowercase().contains("current") || text.lines().any(is_set_to_current);
        Text::join([&Text::unknown(), &Text::plain(if is_current { "/current" } else { "" })], "")
    };
    for line in tasks.iter_mut().flat_map(|task| &mut task.lines) {
        *line = line.substitute("{{", "}}", placeholder).substitute("{!!", "!!}", placeholder);
    }
    let label = |name: &str| format!("{} {name}", repo.path(file));
    let alone = |task: &Task| {
        run_alone(repo, label(&task.name), task.name.span(), |shell| {
            run(shell, &tasks, &task.name, &label);
            shell
                .trace
                .steps
                .extend(text.contains("@import").then(|| crate::ops::Step::at(Action::Unseen, task.name.span())));
        })
    };
    tasks.iter().map(alone).collect()
}

fn run(shell: &mut Shell, tasks: &[Task], name: &str, label: &dyn Fn(&str) -> String) {
    let Some(task) = tasks.iter().find(|task| task.name.as_str() == name) else { return };
    shell.enter(label(name), |shell| match task.is_story {
        true => task.lines.iter().for_each(|line| run(shell, tasks, line.trim(), label)),
        false => shell.child(|shell| {
            (shell.scope.on_runner, shell.scope.remote) = (task.is_local, !task.is_local);
            shell.script(&Text::join(&task.lines, "\n").substitute("{{", "}}", |_| Text::unknown()));
        }),
    });
}
