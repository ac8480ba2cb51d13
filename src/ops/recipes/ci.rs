//! GitHub Actions and GitLab CI. Only what a job does to another host counts, unless its runner is that host.

use super::{Run, run_alone};
use crate::ops::Action;
use crate::ops::format::Node;
use crate::ops::repo::Repo;
use crate::ops::roles::names_development;
use crate::ops::shell::{Shell, Trace};
use crate::source::{FileId, Text, path};

/// Whether a pipeline may reach a host, by its words.
pub fn may_deploy(text: &str) -> bool {
    ["ssh", "SSH", "rsync", "self-hosted", "git pull"].iter().any(|word| text.contains(word))
}

pub(super) fn pipelines<'r>(repo: &'r Repo<'r>, file: FileId) -> Vec<Run> {
    let mut root = repo.yaml(file);
    root.change_scalars(&|text| text.substitute("${{", "}}", |_| Text::unknown()));
    let on_github = root.get("jobs").exists();
    let mut jobs: Vec<&(Text, Node)> = if on_github { root.get("jobs").entries() } else { root.entries() }
        .iter()
        .filter(|(name, _)| !name.starts_with('.'))
        .collect();
    let stage = |job: &Node| root.get("stages").texts().position(|stage| stage.as_str() == job.get("stage").str());
    let position = |job: &Node| if on_github { Some(depth(root.get("jobs"), job, 0)) } else { stage(job) };
    jobs.sort_by_key(|(_, job)| position(job));
    let mut runs: Vec<Run> = Vec::new();
    for (name, job) in jobs
        .into_iter()
        .filter(|(name, job)| !names_development(name) && !names_development(job.get("environment").str()))
    {
        let run = run_alone(repo, format!("{} {}", repo.path(file), name.as_str()), name.span(), |shell| {
            shell.enter(String::new(), |shell| if on_github { github(shell, job) } else { gitlab(shell, &root, job) });
        });
        // A job that brings no code of its own continues the deploy before it.
        let brings_code =
            |trace: &Trace| trace.steps.iter().any(|step| matches!(step.action, Action::Fetch | Action::Clone));
        match runs.last_mut().filter(|last| brings_code(&last.trace) && !brings_code(&run.trace)) {
            Some(last) => {
                last.trace.steps.extend(run.trace.steps);
                last.trace.called.extend(run.trace.called);
            }
            None => runs.push(run),
        }
    }
    runs
}

/// How many jobs must run before this one.
fn depth(jobs: &Node, job: &Node, reached: usize) -> usize {
    let earlier = job.get("needs").texts().last().and_then(|name| jobs.entry(name)).filter(|_| reached < 32);
    earlier.map_or(reached, |(_, earlier)| depth(jobs, earlier, reached + 1))
}

fn github(shell: &mut Shell, job: &Node) {
    let is_host = job.get("runs-on").texts().any(|label| label.as_str() == "self-hosted");
    for step in job.get("steps").items() {
        let (uses, with) = (step.get("uses"), step.get("with"));
        let script = |shell: &mut Shell, keys: &[&str]| {
            with.entries()
                .iter()
                .filter(|(key, _)| keys.iter().any(|wanted| key.eq_ignore_ascii_case(wanted)))
                .filter_map(|(_, script)| script.text())
                .for_each(|script| shell.script(script))
        };
        shell.child(|shell| {
            shell.scope.on_runner = !is_host && !uses.exists();
            shell.scope.remote = uses.exists();
            if let Some(run) = step.get("run").text() {
                shell.script(run);
            } else if path::has_word(uses.str(), &["ssh", "rsync", "scp", "sftp", "ftp"]) {
                script(shell, &["script_before"]);
                if path::has_word(uses.str(), &["rsync", "scp", "sftp", "ftp", "deploy"]) {
                    shell.step(Action::Fetch, uses.span());
                }
                script(shell, &["script", "command", "run", "script_after"]);
                with.get("script_path")
                    .text()
                    .into_iter()
                    .for_each(|file| shell.exec(&[Text::plain("sh"), file.clone()]));
            } else if path::has_word(uses.str(), &["deploy", "deployphp", "forge", "envoyer"])
                || uses.str().starts_with("./")
            {
                shell.step(Action::Unseen, uses.span());
            }
        });
    }
}

fn gitlab(shell: &mut Shell, root: &Node, job: &Node) {
    let templates = job.get("extends").texts().filter_map(|name| root.entry(name)).map(|(_, template)| template);
    let layers: Vec<&Node> = [root, root.get("default")].into_iter().chain(templates).chain([job]).collect();
    for (name, value) in layers.iter().flat_map(|layer| layer.get("variables").entries()) {
        value.text().into_iter().for_each(|value| shell.scope.set(name, value.clone()));
    }
    let commands = ["before_script", "script", "after_script"]
        .iter()
        .filter_map(|key| layers.iter().rev().map(|layer| layer.get(key)).find(|list| list.exists()));
    let commands: Vec<&Text> = commands.flat_map(Node::items).flat_map(Node::texts).collect();
    // A runner that pulls into a checkout is on the host itself.
    shell.scope.on_runner = !commands.iter().any(|command| command.starts_with("git pull"));
    commands.into_iter().for_each(|command| shell.script(command));
}
