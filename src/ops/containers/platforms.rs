//! Hosting platforms. Each restarts its processes and gives each its own file system.

use super::image::Images;
use super::{Service, deployment, says_development, through_shell};
use crate::ops::format::Node;
use crate::ops::repo::Repo;
use crate::ops::roles::{PRODUCTION_WORDS, Role, names_development};
use crate::ops::{Container, Deployment, Keeper, Manager, Vapor};
use crate::source::{Environment, FileId, Layer, Rank, Seconds, Setting, Sourced, Text, Variable, path};

pub fn deployments(images: &Images) -> Vec<Deployment> {
    let repo = images.repo;
    let read = |file: FileId| {
        let (path, role) = (repo.path(file), repo.role(file)?.0);
        let name = path::file_name(path);
        let services = match role {
            Role::Procfile => procfile(repo, &repo.text(file), &heroku_variables(repo, file)),
            Role::Toml if path::has_word(name, &["fly"]) => {
                fly(images, file, &Node::toml(&repo.text(file)).map_err(|problem| repo.report(problem)).ok()?)
            }
            Role::Yaml if name.starts_with("vapor.") => return vapor(path, &repo.yaml(file)),
            Role::Yaml if name.starts_with("render.") => render(images, &repo.yaml(file)),
            Role::Yaml if path::has_word(repo.folder(file), &["do"]) || repo.glance(file).contains("run_command:") => {
                digital_ocean(images, &repo.yaml(file))
            }
            _ => return None,
        };
        repo.claim(file);
        if says_development(&services) {
            repo.set_aside.borrow_mut().push((file, "its APP_ENV is not production"));
            return None;
        }
        deployment(repo, path, services)
    };
    repo.unclaimed(&[Role::Procfile, Role::Toml, Role::Yaml]).into_iter().filter_map(read).collect()
}

fn service(
    manager: Manager,
    name: &Text,
    command: Option<&Text>,
    grace: Setting<Seconds>,
    default_grace: Option<u64>,
) -> Service {
    let at = name.span();
    let grace =
        grace.or(default_grace.map_or(Setting::Unknown, |seconds| Setting::Known(Sourced::new(Seconds(seconds), at))));
    let keeper = Keeper { grace, processes: None, ..Keeper::new(manager, name, at) };
    Service {
        command: command.filter(|command| !command.is_empty()).map(through_shell),
        ..Service::new(Container::new(name, at), Some(keeper))
    }
}

/// The `env` of the `app.json` beside a Procfile. A variable with no value is asked for at deploy time.
fn heroku_variables(repo: &Repo, procfile: FileId) -> Layer {
    let manifest = repo
        .sources
        .find(&path::join(repo.folder(procfile), "app.json"))
        .map(|file| repo.yaml(file))
        .unwrap_or_default();
    let variable = |(name, node): &(Text, Node)| {
        Variable::named(
            name,
            node.text().or(node.get("value").text()).cloned().unwrap_or_else(Text::unknown),
            Rank::Deployment,
        )
    };
    manifest.get("env").entries().iter().map(variable).collect()
}

/// A Procfile does not say which platform reads it, so the stop grace is unknown.
fn procfile(repo: &Repo, text: &Text, env: &Layer) -> Vec<Service> {
    let lines = text.lines().filter(|line| !line.trim_start().starts_with('#')).filter_map(|line| line.split_once(':'));
    let process = |(name, command): (&str, &str)| {
        service(
            Manager::Platform("the platform", ""),
            &text.part(name.trim()),
            Some(&text.part(command.trim())),
            Setting::Unset,
            None,
        )
    };
    let (release, processes): (Vec<_>, Vec<_>) = lines.partition(|(name, _)| name.trim() == "release");
    release.into_iter().for_each(|(_, command)| repo.claim_scripts(&text.part(command)));
    processes.into_iter().map(process).map(|service| Service { env: vec![env.clone()], ..service }).collect()
}

fn fly(images: &Images, file: FileId, root: &Node) -> Vec<Service> {
    let env: Layer = root
        .get("env")
        .entries()
        .iter()
        .filter_map(|(name, value)| Some(Variable::named(name, value.text()?.clone(), Rank::Deployment)))
        .collect();
    let image = images.at(&path::join(
        images.repo.folder(file),
        root.get("build.dockerfile").text().map_or("Dockerfile", Text::as_str),
    ));
    root.get("deploy.release_command").texts().for_each(|command| images.repo.claim_scripts(command));
    let only = [(root.entry("app").map_or(Text::of_file("app", file), |(key, _)| key.clone()), Node::Null)];
    let processes = Some(root.get("processes").entries()).filter(|listed| !listed.is_empty()).unwrap_or(&only);
    let process = |(name, command): &(Text, Node)| {
        let service = service(
            Manager::Platform("Fly.io", "kill_timeout"),
            name,
            command.text(),
            root.setting("kill_timeout", Seconds::parse),
            Some(5),
        );
        Service { env: vec![env.clone()], image: image.clone(), ..service }
    };
    processes.iter().map(process).collect()
}

/// A list of `key` and `value`; one that is secret or comes from elsewhere is unknown.
fn variables(list: &Node) -> Layer {
    let variable = |item: &Node| {
        let value =
            item.get("value").text().filter(|value| item.get("type").str() != "SECRET" && !value.contains("${"));
        Some(Variable::named(item.get("key").text()?, value.cloned().unwrap_or_else(Text::unknown), Rank::Deployment))
    };
    list.items().iter().filter(|item| item.get("scope").str() != "BUILD_TIME").filter_map(variable).collect()
}

fn render(images: &Images, root: &Node) -> Vec<Service> {
    const GRACE: &str = "maxShutdownDelaySeconds";
    let read = |node: &Node| {
        let preparations = ["buildCommand", "preDeployCommand"].into_iter().flat_map(|key| node.get(key).texts());
        preparations.for_each(|command| images.repo.claim_scripts(command));
        let grace =
            if node.get("type").str() == "cron" { Setting::Unknown } else { node.setting(GRACE, Seconds::parse) };
        let mut service = service(
            Manager::Platform("Render", GRACE),
            node.get("name").text()?,
            node.any(&["startCommand", "dockerCommand"]).text(),
            grace,
            Some(30),
        );
        for name in node.get("envVars").items().iter().filter_map(|item| item.get("fromGroup").text()) {
            match root.get("envVarGroups").items().iter().find(|group| group.get("name").str() == name.as_str()) {
                Some(group) => service.env.push(variables(group.get("envVars"))),
                None => service.hidden_env.push(format!("the environment group {}", name.as_str())),
            }
        }
        service.env.push(variables(node.get("envVars")));
        if node.any(&["runtime", "env"]).str() == "docker" {
            service.image = images.at(&path::join(
                node.get("rootDir").str(),
                node.get("dockerfilePath").text().map_or("Dockerfile", Text::as_str),
            ));
        }
        Some(service)
    };
    let environments = root.get("projects").items().iter().flat_map(|project| project.get("environments").items());
    let production = environments.filter(|environment| !names_development(environment.get("name").str()));
    let holders = [root, root.get("ungrouped")].into_iter().chain(production);
    holders.flat_map(|holder| holder.get("services").items()).filter_map(read).collect()
}

fn digital_ocean(images: &Images, root: &Node) -> Vec<Service> {
    let spec = Some(root.get("spec")).filter(|spec| spec.exists()).unwrap_or(root);
    let chores = spec.get("jobs").items().iter().flat_map(|job| job.get("run_command").texts());
    chores.for_each(|command| images.repo.claim_scripts(command));
    let read = |node: &Node| {
        node.get("build_command").texts().for_each(|command| images.repo.claim_scripts(command));
        let grace = node.get("termination").setting("grace_period_seconds", Seconds::parse);
        let manager = Manager::Platform("App Platform", "termination.grace_period_seconds");
        let service = service(manager, node.get("name").text()?, node.get("run_command").text(), grace, Some(120));
        let image = node.get("dockerfile_path").text().and_then(|dockerfile| images.at(&path::join("", dockerfile)));
        Some(Service { env: vec![variables(spec.get("envs")), variables(node.get("envs"))], image, ..service })
    };
    ["services", "workers"].iter().flat_map(|key| spec.get(key).items()).filter_map(read).collect()
}

fn vapor(name: &str, root: &Node) -> Option<Deployment> {
    let (key, production) = root
        .get("environments")
        .entries()
        .iter()
        .filter(|(name, _)| path::has_word(name, PRODUCTION_WORDS))
        .min_by_key(|(name, _)| name.len())?;
    if production.get("queues").str() == "false" {
        return None;
    }
    let visibility =
        production.setting("queue-timeout", Seconds::parse).or(Setting::Known(Sourced::new(Seconds(60), key.span())));
    let cache = if production.get("cache").exists() { "redis" } else { "dynamodb" };
    // Vapor sets these for the function.
    let injected =
        [("QUEUE_CONNECTION", "sqs"), ("QUEUE_DRIVER", "sqs"), ("CACHE_STORE", cache), ("CACHE_DRIVER", cache)];
    let env: Layer = injected
        .into_iter()
        .map(|(name, value)| Variable::named(&Text::plain(name), Text::plain(value), Rank::Deployment))
        .collect();
    Some(Deployment {
        name: name.to_string(),
        web: Some(Environment::default().with(env)),
        vapor: Some(Vapor { at: key.span(), visibility }),
        ..Deployment::default()
    })
}
