//! GitHub Actions and GitLab CI. Only what a job does to another host counts, unless its runner is that host.

use super::{Run, run_alone};
use crate::ops::Action;
use crate::ops::format::Node;
use crate::ops::repo::Repo;
use crate::ops::roles::{names_development, names_development_task};
use crate::ops::shell::{Shell, Trace, holds_data};
use crate::source::{FileId, Text, path};
use rustc_hash::FxHashMap;

/// The longest chain of `needs` or `extends` that is followed.
const MAX_CHAIN: usize = 16;

/// Whether a pipeline may reach a host, by its words.
pub fn may_deploy(text: &str) -> bool {
    // GitLab does not say which of its runners are the hosts themselves.
    ["ssh", "SSH", "rsync", "self-hosted"].iter().any(|word| text.contains(word))
        || (text.contains("git pull") && !text.contains("runs-on"))
}

pub(super) fn pipelines<'r>(repo: &'r Repo<'r>, file: FileId) -> Vec<Run> {
    let mut root = repo.yaml(file);
    let expression = |inside: &str| match inside.trim().strip_prefix("env.") {
        Some(name) if !name.contains(' ') => Text::plain(&format!("${{{name}}}")),
        _ if inside.trim() == "failure()" => Text::plain("failure()"),
        _ => Text::unknown(),
    };
    root.change_scalars(&|text| text.substitute("${{", "}}", expression));
    let on_github = root.get("jobs").exists();
    let mut jobs: Vec<&(Text, Node)> = if on_github { root.get("jobs").entries() } else { root.entries() }
        .iter()
        .filter(|(name, _)| !name.starts_with('.'))
        .collect();
    let stages: Vec<&str> = match root.get("stages") {
        Node::Null => vec!["build", "test", "deploy"],
        listed => listed.texts().map(Text::as_str).collect(),
    };
    let depths = depths(root.get("jobs"));
    jobs.sort_by_key(|(name, job)| match on_github {
        true => depths.get(name.as_str()).copied(),
        false => stages.iter().position(|stage| *stage == inherited(&root, job, "stage").str()),
    });
    let is_for_development = |name: &str, job: &Node| {
        names_development_task(name) || names_development(job.any(&["environment.name", "environment"]).str())
    };
    let mut runs: Vec<Run> = Vec::new();
    for (name, job) in jobs.into_iter().filter(|(name, job)| !is_for_development(name, job)) {
        let run = run_alone(repo, format!("{} {}", repo.path(file), name.as_str()), name.span(), |shell| {
            shell.enter(
                String::new(),
                |shell| if on_github { github(shell, &root, job) } else { gitlab(shell, &root, job) },
            );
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

/// How many jobs must run, one after another, before each.
fn depths(jobs: &Node) -> FxHashMap<&str, usize> {
    let mut depths = FxHashMap::default();
    for (name, job) in (0..MAX_CHAIN).flat_map(|_| jobs.entries()) {
        let deepest = job.get("needs").texts().filter_map(|earlier| depths.get(earlier.as_str())).max();
        depths.insert(name.as_str(), deepest.map_or(0, |depth| depth + 1));
    }
    depths
}

fn set_variables(shell: &mut Shell, variables: &Node) {
    for (name, value) in variables.entries() {
        value.text().into_iter().for_each(|value| shell.scope.set(name, value.clone()));
    }
}

fn github(shell: &mut Shell, root: &Node, job: &Node) {
    let is_host = job.get("runs-on").texts().any(|label| label.as_str() == "self-hosted");
    let is_followed = |step: &&Node| {
        let language = [step.get("shell"), job.get("defaults.run.shell")].into_iter().find_map(Node::text);
        !step.get("if").str().starts_with("failure()")
            && language.is_none_or(|language| path::has_word(language, &["sh", "bash"]))
    };
    for step in job.get("steps").items().iter().filter(is_followed) {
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
            [root, job, step].into_iter().for_each(|holder| set_variables(shell, holder.get("env")));
            if let Some(run) = step.get("run").text() {
                shell.script(run);
            } else if path::has_word(uses.str(), &["ssh", "rsync", "scp", "sftp", "ftp"]) {
                script(shell, &["script_before"]);
                let target = with.any(&["target", "TARGET", "remote_path", "server-dir"]).str();
                let is_for_data = holds_data(target);
                if path::has_word(uses.str(), &["rsync", "scp", "sftp", "ftp", "deploy"]) && !is_for_data {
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

/// A GitLab job and the templates that it extends, strongest first.
fn lineage<'a>(root: &'a Node, job: &'a Node) -> Vec<&'a Node> {
    let (mut found, mut pending) = (Vec::new(), vec![job]);
    while let Some(layer) = pending.pop().filter(|_| found.len() < MAX_CHAIN) {
        found.push(layer);
        pending.extend(layer.get("extends").texts().filter_map(|name| Some(&root.entry(name)?.1)));
    }
    found.extend([root.get("default"), root]);
    found
}

fn inherited<'a>(root: &'a Node, job: &'a Node, key: &str) -> &'a Node {
    lineage(root, job).into_iter().map(|layer| layer.get(key)).find(|node| node.exists()).unwrap_or(&Node::Null)
}

/// The commands of a script, with nested lists and `!reference [job, key]` flattened.
fn commands<'a>(root: &'a Node, script: &'a Node, depth: usize) -> Vec<&'a Text> {
    let referred = match script.items() {
        [job, key] => root.entry(job.str()).and_then(|(_, job)| job.entry(key.str())),
        _ => None,
    };
    match (script, referred) {
        _ if depth > 4 => Vec::new(),
        (_, Some((_, referred))) => commands(root, referred, depth + 1),
        (Node::List(items), _) => items.iter().flat_map(|item| commands(root, item, depth + 1)).collect(),
        _ => script.text().into_iter().collect(),
    }
}

fn gitlab(shell: &mut Shell, root: &Node, job: &Node) {
    lineage(root, job).into_iter().rev().for_each(|layer| set_variables(shell, layer.get("variables")));
    let scripts = ["before_script", "script", "after_script"].map(|key| inherited(root, job, key));
    let commands: Vec<&Text> = scripts.into_iter().flat_map(|script| commands(root, script, 0)).collect();
    // A runner that pulls into a checkout is on the host itself.
    let pulls = |command: &&Text| {
        !path::has_word(command, &["ssh"])
            && command.split(['\n', '&', ';']).any(|part| part.trim_start().starts_with("git pull"))
    };
    shell.scope.on_runner = !commands.iter().any(pulls);
    commands.into_iter().for_each(|command| shell.script(command));
}
