use super::{Run, run_alone};
use crate::ops::Action;
use crate::ops::format::Node;
use crate::ops::repo::Repo;
use crate::ops::shell::{Shell, holds_data};
use crate::source::{FileId, Span, Text, path};

pub(super) fn playbook<'r>(repo: &'r Repo<'r>, file: FileId) -> Option<Run> {
    let text = repo.glance(file);
    if !text.contains("hosts:") || !(text.contains("tasks:") || text.contains("roles:")) {
        return None;
    }
    let plays = repo.yaml(file);
    Some(run_alone(repo, repo.path(file).to_string(), Span::start_of(file), |shell| {
        shell.scope.remote = true;
        shell.enter(repo.path(file).to_string(), |shell| {
            for play in plays.items() {
                let mut run = Play { file, handlers: play.get("handlers").items().to_vec(), notified: Vec::new() };
                for section in [&["pre_tasks"][..], &["roles", "tasks"], &["post_tasks"]] {
                    section
                        .iter()
                        .filter(|key| **key == "roles")
                        .flat_map(|key| play.get(key).items())
                        .for_each(|role| run.role(shell, role));
                    run.tasks(shell, play.get(section[section.len() - 1]), file);
                    run.flush(shell);
                }
            }
        });
    }))
}

struct Play {
    file: FileId,
    handlers: Vec<Node>,
    notified: Vec<String>,
}

fn without_templates(text: &Text, item: Option<&Text>) -> Text {
    let value = |name: &str| item.filter(|_| name.trim() == "item").cloned().unwrap_or_else(Text::unknown);
    let text = text.substitute("{%", "%}", |_| Text::default()).substitute("{{", "}}", value);
    text.substitute("{{", "}}", |_| Text::unknown())
}

impl Play {
    fn role(&mut self, shell: &mut Shell, role: &Node) {
        let (repo, name) = (shell.repo, role.text().or(role.any(&["role", "name"]).text()).map_or("", Text::as_str));
        let folder = repo.folder(self.file);
        let places = [format!("{folder}/roles"), format!("{folder}/../roles"), folder.to_string()];
        let find = |part: &str| {
            places
                .iter()
                .flat_map(|place| {
                    ["yml", "yaml"].map(|extension| path::join(place, &format!("{name}/{part}/main.{extension}")))
                })
                .find_map(|path| repo.sources.find(&path))
        };
        self.handlers.extend(find("handlers").iter().flat_map(|file| repo.yaml(*file).items().to_vec()));
        self.include(shell, find("tasks"), role.span());
    }

    fn include(&mut self, shell: &mut Shell, file: Option<FileId>, at: Span) {
        match file {
            Some(file) => {
                shell.enter(shell.repo.path(file).to_string(), |shell| self.tasks(shell, &shell.repo.yaml(file), file))
            }
            None => shell.step(Action::Unseen, at),
        }
    }

    /// Handlers run in the order they are defined.
    fn flush(&mut self, shell: &mut Shell) {
        let notified = std::mem::take(&mut self.notified);
        let is_due = |handler: &&Node| {
            ["name", "listen"]
                .iter()
                .flat_map(|key| handler.get(key).texts())
                .any(|name| notified.iter().any(|wanted| wanted == name.as_str()))
        };
        let due = Node::List(self.handlers.iter().filter(is_due).cloned().collect());
        shell.enter("handlers".to_string(), |shell| self.tasks(shell, &due, self.file));
    }

    fn tasks(&mut self, shell: &mut Shell, tasks: &Node, file: FileId) {
        for task in tasks.items() {
            self.notified.extend(task.get("notify").texts().map(|name| name.to_string()));
            let looped: Vec<&Text> = task.any(&["loop", "with_items"]).texts().collect();
            for (module, options) in task.entries() {
                for item in looped.iter().copied().map(Some).chain(looped.is_empty().then_some(None)) {
                    let mut options = options.clone();
                    options.change_scalars(&|text| without_templates(text, item));
                    shell.child(|shell| {
                        shell.scope.on_runner = task.get("delegate_to").str() == "localhost";
                        self.module(shell, module, &options, file);
                    });
                }
            }
        }
    }

    fn module(&mut self, shell: &mut Shell, module: &Text, options: &Node, file: FileId) {
        // Options may also be written as `name=value` words.
        let option = |name: &str| {
            options
                .get(name)
                .text()
                .map(Text::as_str)
                .or_else(|| {
                    options.str().split_whitespace().find_map(|word| word.strip_prefix(name)?.strip_prefix('='))
                })
                .unwrap_or("")
        };
        let (at, first) = (module.span(), options.text().or(options.any(&["cmd", "file"]).text()));
        match module.rsplit('.').next().unwrap_or_default() {
            "block" | "always" => self.tasks(shell, options, file),
            "include_tasks" | "import_tasks" | "include" | "import_playbook" => {
                let included =
                    first.and_then(|name| shell.repo.sources.find(&path::join(shell.repo.folder(file), name)));
                self.include(shell, included, at);
            }
            "include_role" | "import_role" => self.role(shell, options),
            "meta" if options.str() == "flush_handlers" => self.flush(shell),
            "command" | "shell" | "raw" | "script" => match first {
                Some(command) => shell.script(command),
                None => shell.exec(&options.get("argv").texts().cloned().collect::<Vec<_>>()),
            },
            "git" | "synchronize" => shell.step(Action::Fetch, at),
            "unarchive" if !option("src").contains("://") && !holds_data(option("dest")) => {
                shell.step(Action::Fetch, at)
            }
            "composer" => shell.step(Action::Install, at),
            "file"
                if option("state") == "link"
                    && [option("dest"), option("path")].iter().any(|link| link.ends_with("current")) =>
            {
                shell.step(Action::Switch, at)
            }
            "deploy_helper" if option("state") == "finalize" => shell.step(Action::Switch, at),
            "supervisorctl" | "service" | "systemd" | "systemd_service" => {
                let restart = Action::RestartService(option("name").into());
                let was_stopped = shell.trace.steps.iter().any(|step| step.action == restart);
                match option("state") {
                    "restarted" | "reloaded" | "signalled" | "stopped" => shell.step(restart, at),
                    "started" if was_stopped => shell.step(restart, at),
                    _ => {}
                }
            }
            "docker_compose" | "docker_compose_v2" | "docker_container" | "docker_stack" | "k8s" | "reboot" => {
                shell.step(Action::ReplaceContainers, at)
            }
            _ => {}
        }
    }
}
