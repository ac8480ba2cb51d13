//! What an Artisan command line means.

use super::Shell;
use crate::ops::{Action, Launch, Program};
use crate::source::{Span, Text};

/// The deploy step that a built-in command is.
pub fn action_of(command: &str) -> Action {
    match command {
        "queue:restart" => Action::QueueRestart,
        "horizon:terminate" => Action::HorizonTerminate,
        "reload" => Action::Reload,
        "migrate" => Action::Migrate,
        "config:cache" | "optimize" => Action::CacheConfig,
        "cache:clear" | "optimize:clear" => Action::ClearCache,
        "down" => Action::Maintenance,
        "key:generate" => Action::GenerateKey,
        "migrate:fresh" | "migrate:refresh" | "test" | "dusk" => Action::Development,
        _ => Action::OtherArtisan,
    }
}

impl Shell<'_> {
    /// `words` are those after `artisan`.
    pub fn artisan(&mut self, words: &[Text]) {
        if self.scope.in_other_app {
            return;
        }
        let Some(position) = words.iter().position(|word| !word.starts_with('-')) else { return };
        let (command, args) = (&words[position], [&words[..position], &words[position + 1..]].concat());
        let Some(name) = command.known() else { return self.step(Action::Unseen, self.line) };
        let at = command.span().written().unwrap_or(self.line);
        if let Some(program) = Program::named(name) {
            let (env, keepers, container) =
                (self.scope.child_env(), self.scope.keepers.clone(), self.scope.container.clone());
            let is_real = !self.scope.on_runner && !args.iter().any(|arg| matches!(arg.as_str(), "--help" | "-h"));
            // A helper may reach the one command by several branches, of which only one is taken.
            let is_same = |earlier: &Launch| {
                earlier.at == at
                    && earlier.args == args
                    && earlier.keepers.iter().map(|keeper| keeper.at).eq(keepers.iter().map(|keeper| keeper.at))
            };
            let is_real = is_real && !(self.is_in_branch() && self.trace.launches.iter().rev().take(16).any(is_same));
            let line = self.line.written().unwrap_or(at).point();
            return self.trace.launches.extend((is_real && at.written().is_some()).then_some(Launch {
                program,
                at,
                line,
                args,
                env,
                keepers,
                container,
            }));
        }
        self.trace.serves |= matches!(name, "serve" | "octane:start" | "octane:frankenphp");
        if name == "queue:monitor" {
            self.repo.depth_monitor.set(Some(at));
        }
        let spares_default_store =
            args.iter().any(|arg| !arg.starts_with('-') || arg.starts_with("--except") || arg.starts_with("--tags"));
        let first = self.trace.steps.len();
        match action_of(name) {
            Action::ClearCache if spares_default_store => self.step(Action::OtherArtisan, at),
            Action::Migrate if args.iter().any(|arg| arg.as_str() == "--pretend") => {
                self.step(Action::OtherArtisan, at)
            }
            _ if name == "tinker" && args.iter().any(|code| code.contains("Artisan::")) => {
                self.step(Action::Unseen, at)
            }
            action => self.step(action, at),
        }
        if let Some(step) = self.trace.steps.get_mut(first) {
            step.for_production |= args.iter().any(|arg| arg.as_str() == "--force");
            step.artisan = Some(Span { end: at.start, ..self.line })
                .filter(|prefix| prefix.file == at.file && prefix.start < prefix.end);
        }
        if let Some(steps) = self.repo.commands.get(name) {
            self.enter(format!("artisan {name}"), |shell| {
                steps.iter().for_each(|(action, at)| shell.step(action.clone(), *at))
            });
        }
    }
}
