//! What the programs in a command line do to the app.

use super::Shell;
use super::syntax::Input;
use super::words::assignment;
use crate::ops::roles::Role;
use crate::ops::{Action, Program, managers, recipes};
use crate::source::path::{file_name, has_word};
use crate::source::{FileId, Text};

/// These only look at their arguments, or print them.
const INERT: &[&str] = &[
    "echo", "printf", "grep", "pgrep", "ps", "cat", "sed", "awk", "chmod", "chown", "ls", "rm", "mkdir", "touch", "cd",
    "tee", "alias", "which", "curl", "logger", "read", "crontab",
];
/// These run the rest of their line.
const WRAPPERS: &[&str] = &[
    "exec",
    "sudo",
    "doas",
    "su",
    "runuser",
    "gosu",
    "su-exec",
    "env",
    "nohup",
    "setsid",
    "time",
    "timeout",
    "nice",
    "ionice",
    "flock",
    "stdbuf",
    "chpst",
    "setpriv",
    "s6-setuidgid",
    "with-contenv",
    "tini",
    "dumb-init",
    "sshpass",
    "xargs",
    "docker-php-entrypoint",
];
const TOOLS: &[&str] = &[
    "artisan",
    "composer",
    "sh",
    "bash",
    "ash",
    "dash",
    "zsh",
    "git",
    "ssh",
    "rsync",
    "scp",
    "ln",
    "mv",
    "cp",
    "make",
    "docker",
    "docker-compose",
    "podman",
    "kubectl",
    "helm",
    "supervisord",
    "supervisorctl",
    "systemctl",
    "service",
    "rc-service",
    "sv",
    "s6-svc",
    "monit",
    "pm2",
    "kill",
    "tar",
    "unzip",
    "pkill",
    "killall",
    "reboot",
    "shutdown",
    "cron",
    "crond",
    "supercronic",
];
/// The options of `ssh` that take a value.
const SSH_OPTIONS: &str = "BbcDEeFIiJLlmOoPpRSWw";

pub(super) fn is_php(program: &str) -> bool {
    program.strip_prefix("php").is_some_and(|version| {
        version.trim_end_matches("-cli").bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')
    }) || matches!(program, "frankenphp" | "@php")
}

pub(super) fn operands(args: &[Text]) -> impl DoubleEndedIterator<Item = &Text> {
    args.iter().filter(|arg| !arg.starts_with('-'))
}

pub(super) fn has(args: &[Text], wanted: &[&str]) -> bool {
    args.iter().any(|arg| wanted.contains(&arg.as_str()))
}

/// The command string of `sh -c`, `su -lc` and their like, and the words after it.
fn command_string(args: &[Text]) -> Option<(&Text, &[Text])> {
    let is_flag = |arg: &Text| {
        arg.as_str() == "--command" || (arg.starts_with('-') && !arg.starts_with("--") && arg.contains('c'))
    };
    args[args.iter().position(is_flag)? + 1..].split_first()
}

impl Shell<'_> {
    /// Runs a command that is already split into words.
    pub fn exec(&mut self, words: &[Text]) {
        self.line = words.iter().find_map(|word| word.span().written()).unwrap_or(self.line).point();
        self.written.clear();
        self.child(|shell| shell.program(words, None));
    }

    pub(super) fn program(&mut self, words: &[Text], input: Option<&Input>) {
        let Some((first, args)) = words.split_first() else { return };
        let program = file_name(first).trim_start_matches('@').trim_end_matches(".phar");
        let subcommand = operands(args).next();
        let at = subcommand.map_or(first.span(), |subcommand| first.span().through(subcommand.span()));
        let is = |wanted: &[&str]| subcommand.is_some_and(|subcommand| wanted.contains(&subcommand.as_str()));
        match program {
            "npm" | "yarn" | "pnpm" if has(args, &["dev", "watch"]) => self.step(Action::Development, first.span()),
            "curl" | "forge" | "npm" | "yarn" => self.unknown_tool(args),
            _ if INERT.contains(&program) => {}
            _ if program.starts_with("php-fpm") || program == "apache2-foreground" => self.trace.serves = true,
            _ if WRAPPERS.contains(&program) => self.wrapped(first, args, input),
            "artisan" => {
                self.change_folder(Some(first));
                self.artisan(args)
            }
            _ if is_php(program) => self.php(args),
            "sh" | "bash" | "ash" | "dash" | "zsh" => self.subshell(args, input),
            "composer" | "composer2" => recipes::composer::run(self, first, args),
            "make" => recipes::make::run(self, args),
            "ssh" => self.ssh(args, input),
            "git" => self.git(first, args),
            "svn" | "hg" if is(&["up", "update", "pull"]) => self.step(Action::Fetch, at),
            "rsync" | "scp" => self.copy(first, args),
            "tar" | "zip" | "unzip" => self.archive(first, args),
            "ln" | "mv" if self.moves_live_link(args) => self.step(Action::Switch, first.span()),
            "cp" | "mv" if operands(args).next_back().is_some_and(|target| file_name(target) == ".env") => {
                // An example that is copied only for want of a real file says nothing about production.
                let is_fallback = self.is_in_branch() && subcommand.is_some_and(|source| source.ends_with(".example"));
                self.trace.dotenv = subcommand.filter(|_| !is_fallback).cloned().or(self.trace.dotenv.take())
            }
            "cp" => self.copy(first, args),
            "docker" | "docker-compose" | "podman" | "podman-compose" | "kubectl" => self.containers(first, args),
            "helm" | "fly" | "flyctl" | "vapor" | "kamal" if is(&["upgrade", "install", "deploy"]) => {
                self.step(Action::ReplaceContainers, at)
            }
            "dep" | "deployer" | "envoy" | "ansible-playbook" => self.step(Action::Unseen, first.span()),
            "supervisorctl" | "systemctl" | "service" | "rc-service" | "sv" | "pm2" | "monit" => {
                self.services(first, args)
            }
            "s6-svc" => self.restart_named(operands(args).collect(), first.span()),
            _ if first.starts_with("/etc/init.d/") => self.restart_named(vec![first], first.span()),
            "kill" | "pkill" | "killall" => self.kill(first, args),
            "sail" | "phpunit" | "pest" | "paratest" => self.step(Action::Development, first.span()),
            "reboot" | "shutdown" | "RESTART_QUEUES" => self.step(Action::RestartAll, first.span()),
            "CREATE_RELEASE" => self.step(Action::Clone, first.span()),
            "ACTIVATE_RELEASE" => self.step(Action::Switch, first.span()),
            "supervisord" => {
                self.trace.serves = true;
                managers::supervisord::start(self, args)
            }
            "cron" | "crond" | "supercronic" => managers::start_copied(self, Role::Crontab),
            "init" | "s6-svscan" | "runsvdir" | "my_init" => managers::start_copied(self, Role::Service),
            _ => self.other(words),
        }
    }

    fn other(&mut self, words: &[Text]) {
        let (first, args) = (&words[0], &words[1..]);
        let artisan = words.iter().position(|word| file_name(word) == "artisan");
        let looks_like_artisan = |word: &Text| {
            word.starts_with("queue:")
                || word.starts_with("horizon")
                || !matches!(super::action_of(word), Action::OtherArtisan | Action::Development)
        };
        match (self.resolve(first), artisan) {
            (Some(file), _) => self.call(file, args),
            (None, Some(position)) => self.artisan(&words[position + 1..]),
            // The entrypoint of an image that cannot be seen supplies `php artisan`.
            _ if first.contains(':') && Program::named(first).is_some() && self.scope.container.is_some() => {
                self.artisan(words)
            }
            _ if first.contains("vendor/bin/") || first.contains("node_modules/") => {}
            _ if first.known().is_none() && args.first().is_some_and(looks_like_artisan) => self.artisan(args),
            _ if first.known().is_none() && has(args, &["--no-dev"]) => recipes::composer::run(self, first, args),
            _ if first.known().is_none() || first.ends_with(".sh") || first.starts_with("./") => {
                self.step(Action::Unseen, self.line)
            }
            _ => self.unknown_tool(&words[..words.len().min(3)]),
        }
    }

    fn call(&mut self, file: FileId, args: &[Text]) {
        if self.repo.role(file).is_some_and(|(role, _)| !matches!(role, Role::Script | Role::Service | Role::Crontab))
            || !is_shell(self.repo.glance(file))
        {
            return self.step(Action::Unseen, self.line);
        }
        self.scope.args = Some(args.to_vec());
        let (launches, steps) = (self.trace.launches.len(), self.trace.steps.len());
        self.run_file(file);
        // A wrapper that could not be followed, such as one that waits for a port, ends by running its arguments.
        let is_lost = self.trace.launches.len() == launches
            && self.trace.steps.iter().skip(steps).any(|step| step.action == Action::Unseen);
        if let Some(artisan) = args.iter().position(|arg| file_name(arg) == "artisan").filter(|_| is_lost) {
            self.artisan(&args[artisan + 1..]);
        }
    }

    pub fn is_program(&self, word: &Text) -> bool {
        let name = file_name(word);
        [TOOLS, WRAPPERS, INERT].iter().any(|names| names.contains(&name))
            || is_php(name)
            || word.ends_with(".sh")
            || word.starts_with("/etc/init.d/")
            || self.resolve(word).is_some()
    }

    fn wrapped(&mut self, wrapper: &Text, args: &[Text], input: Option<&Input>) {
        let is_option_value =
            |position: usize| position > 0 && matches!(args[position - 1].as_str(), "-s" | "--shell" | "-u");
        let start = (0..args.len()).find(|position| {
            !is_option_value(*position)
                && assignment(&args[*position]).is_none()
                && !args[*position].contains(' ')
                && self.is_program(&args[*position])
        });
        let (own, rest) = args.split_at(start.unwrap_or(args.len()));
        own.iter().filter_map(assignment).for_each(|(name, value)| self.scope.export(&name, value));
        match command_string(own).filter(|_| start.is_none()) {
            Some((command, _)) => self.inline(command),
            None if rest.is_empty() && matches!(input, Some(Input::Document(_))) => self.subshell(&[], input),
            None if rest.is_empty() && !args.is_empty() => self.other(args),
            // Outside a process manager nothing waits for it, with or without `&`.
            None if wrapper.as_str() == "nohup" && self.scope.keepers.is_empty() && self.scope.container.is_none() => {
                self.in_background(wrapper.span(), |shell| shell.program(rest, input))
            }
            None => self.enter(format!("{} {}", wrapper.as_str(), self.line.start), |shell| shell.program(rest, input)),
        }
    }

    fn inline(&mut self, command: &Text) {
        self.enter(command.as_str().to_string(), |shell| shell.script(command));
    }

    fn php(&mut self, args: &[Text]) {
        let is_script = |(position, arg): &(usize, &Text)| {
            !arg.starts_with('-')
                && arg.as_str() != "php-cli"
                && (*position == 0 || !matches!(args[position - 1].as_str(), "-d" | "-c" | "-r"))
        };
        let artisan = args.iter().position(|arg| file_name(arg) == "artisan");
        match artisan.or_else(|| args.iter().enumerate().find(is_script).map(|(position, _)| position)) {
            Some(script) if is_php(file_name(&args[script])) || args[script].ends_with(".php") => {
                self.unknown_tool(args)
            }
            Some(script) => self.program(&args[script..], None),
            None => {}
        }
    }

    fn subshell(&mut self, args: &[Text], input: Option<&Input>) {
        let script = (0..args.len())
            .find(|at| !args[*at].starts_with('-') && args[*at].as_str() != "pipefail")
            .filter(|_| !has(args, &["-s"]));
        let run_file = |shell: &mut Self, path: &Text, args: &[Text]| match shell
            .resolve(&Text::join([&Text::plain("."), path], "/"))
            .filter(|_| !path.starts_with('/'))
            .or_else(|| shell.resolve(path))
        {
            Some(file) => shell.call(file, args),
            None => shell.step(Action::Unseen, shell.line),
        };
        match (command_string(&args[..script.map_or(0, |script| script + 1)]), script, input) {
            (Some(_), Some(position), _) => {
                self.scope.args = Some(args.get(position + 2..).unwrap_or_default().to_vec());
                self.inline(&args[position]);
            }
            (_, Some(position), _) => run_file(self, &args[position], &args[position + 1..]),
            (_, None, Some(Input::Document(body))) => self.inline(body),
            (_, None, Some(Input::File(path))) => run_file(self, &self.value(path), &[]),
            (_, None, None) => {}
        }
    }

    fn ssh(&mut self, args: &[Text], input: Option<&Input>) {
        let takes_value = |flag: &Text| flag.len() == 2 && flag.starts_with('-') && SSH_OPTIONS.contains(&flag[1..]);
        let mut positions =
            (0..args.len()).filter(|at| !args[*at].starts_with('-') && (*at == 0 || !takes_value(&args[at - 1])));
        let Some(host) = positions.next() else { return };
        // An unresolved word before the host is a set of options.
        let next = positions.clone().next().filter(|next| {
            args[host].known().is_none()
                && !args[*next].contains(' ')
                && (args[*next].contains('@') || args[*next].known().is_none())
        });
        let command = &args[positions.nth(usize::from(next.is_some())).unwrap_or(args.len())..];
        (self.scope.remote, self.scope.on_runner) = (true, false);
        let is_shell = |word: &str| matches!(file_name(word), "sh" | "bash" | "zsh" | "su");
        if input.is_some() && (command.is_empty() || command.iter().flat_map(|words| words.split(' ')).any(is_shell)) {
            return self.subshell(&[], input);
        }
        self.inline(&Text::join(command, " "));
    }
}

/// Whether a script's first line leaves it to a shell.
pub fn is_shell(text: &str) -> bool {
    let first = text.lines().next().unwrap_or("");
    let opening = text.lines().find(|line| !line.is_empty() && !line.starts_with(['#', ';'])).unwrap_or("");
    let is_other_format =
        ["<?", "[program:", "[supervisord]", "[group:", "[Unit]"].iter().any(|mark| opening.starts_with(mark));
    let is_other_language =
        first.starts_with("#!") && has_word(first, &["php", "node", "python", "python3", "ruby", "perl"]);
    !is_other_format && !is_other_language
}
