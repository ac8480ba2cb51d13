use crate::ops::shell::{Shell, words};
use crate::ops::{Keeper, Manager};
use crate::source::{Setting, Sourced, Text};

pub fn run(shell: &mut Shell, text: &Text) {
    shell.child(|shell| {
        for line in text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#')) {
            if let Some((name, value)) = words::assignment(&text.part(line)) {
                shell.scope.export(&name, words::single(&value, &|_| None));
                continue;
            }
            let fields = if line.starts_with('@') { 1 } else { 5 };
            let mut command = (0..fields)
                .fold(line, |rest, _| rest.split_once(char::is_whitespace).map_or("", |(_, rest)| rest.trim_start()));
            // System crontabs name a user first.
            if let Some((first, rest)) = command.split_once(char::is_whitespace)
                && first.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'))
                && !matches!(first, "if" | "for" | "while" | "test" | "export" | "source")
                && !shell.is_program(&text.part(first))
            {
                command = rest;
            }
            let schedule = text.part(line[..line.len() - command.len()].trim_end());
            // Runs overlap if one outlasts the interval.
            let mut keeper = Keeper { processes: None, ..Keeper::new(Manager::Cron, "", schedule.span()) };
            if line.starts_with("@reboot") {
                keeper.restarts = Setting::Known(Sourced::new(false, schedule.span()));
            }
            shell.child(|shell| shell.kept_by(keeper, |shell| shell.script(&text.part(command))));
        }
    });
}
