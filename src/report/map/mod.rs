//! `queuelint map`: each deployment's connections, queues and workers.

mod mermaid;
mod text;

use super::value::Shown;
use super::{Place, Subject};
use crate::model::{Lane, Setup, Worker, WorkerKind};
use crate::ops::{self, Action, Deploy};
use crate::source::Name;
use indexmap::{IndexMap, IndexSet};
use serde::Serialize;
use std::sync::Arc;

#[derive(Serialize)]
pub struct Map {
    version: u32,
    pub(super) deployments: Vec<Deployment>,
    deploys: Vec<DeployRow>,
    pub(super) set_aside: Vec<SetAside>,
    assumptions: IndexSet<String>,
}

#[derive(Serialize)]
pub(super) struct Deployment {
    pub name: Name,
    #[serde(skip)]
    title: String,
    app: String,
    pub default_connection: Shown,
    /// The default stands in for one that production cannot be using.
    default_is_assumed: bool,
    cache: Shown,
    connections: Vec<ConnectionRow>,
    pub queues: Vec<Queue>,
    pub workers: Vec<WorkerRow>,
}

#[derive(PartialEq, Serialize)]
struct ConnectionRow {
    name: Name,
    driver: String,
    retry_after: Shown,
}

#[derive(Serialize)]
pub(super) struct Queue {
    pub connection: Shown,
    pub name: Shown,
    pub jobs: IndexSet<Name>,
    closures: usize,
    /// Indexes into the deployment's workers.
    pub workers: Vec<usize>,
    pub status: Status,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Status {
    Read,
    Unread,
    /// A worker reads it, and no job in sight goes there.
    Idle,
    /// Its driver needs no worker.
    Inline,
    Unknown,
}

#[derive(Serialize)]
pub(super) struct WorkerRow {
    pub name: String,
    #[serde(flatten)]
    pub place: Place,
    connection: Shown,
    queues: Vec<Shown>,
    pub timeout: Shown,
    pub tries: Shown,
    backoff: Shown,
    pub processes: Shown,
    /// Outermost first.
    managers: Vec<&'static str>,
    restarts: Option<bool>,
    stop_grace: Shown,
}

#[derive(Serialize)]
struct DeployRow {
    name: String,
    steps: Vec<&'static str>,
}

#[derive(Serialize)]
pub(super) struct SetAside {
    pub file: String,
    pub reason: &'static str,
}

impl Map {
    pub fn new(subjects: &[Subject]) -> Map {
        let mut map = Map {
            version: 1,
            deployments: Vec::new(),
            deploys: Vec::new(),
            set_aside: Vec::new(),
            assumptions: IndexSet::new(),
        };
        for subject in subjects {
            let app = subject.app;
            map.deployments.extend(app.setups.iter().map(|setup| Deployment::of(subject, setup)));
            let mut deploys: Vec<&Arc<Deploy>> = app.rollouts.iter().map(|rollout| &rollout.deploy).collect();
            deploys.dedup_by(|a, b| Arc::ptr_eq(a, b));
            map.deploys.extend(deploys.into_iter().map(|deploy| DeployRow::of(subject, deploy)));
            // A catalogue of other apps' templates can run to hundreds of files, nearly all with no worker.
            let telling = app.set_aside.iter().filter(|(file, _)| ops::mentions_worker(subject.sources.text(*file)));
            map.set_aside.extend(telling.map(|(file, reason)| SetAside { file: subject.name(*file), reason }));
            map.assumptions.extend(app.assumptions());
        }
        map.set_aside.dedup_by(|a, b| a.file == b.file);
        map
    }

    pub fn json(&self) -> String {
        super::json(self)
    }
}

impl Deployment {
    fn of(subject: &Subject, setup: &Setup) -> Deployment {
        let mut connections: Vec<_> = setup
            .used_connections()
            .iter()
            .map(|own| ConnectionRow {
                name: own.name.clone(),
                driver: format!("{:?}", own.driver).to_lowercase(),
                retry_after: if own.needs_worker() { (&own.retry_after).into() } else { Shown::Unset },
            })
            .collect();
        connections.sort_by(|a, b| (&a.name, &a.retry_after).cmp(&(&b.name, &b.retry_after)));
        connections.dedup();
        Deployment {
            name: setup.name.clone(),
            title: setup.title(),
            app: subject.folder(),
            default_connection: Shown::known(setup.default_connection()),
            default_is_assumed: setup.stand_in.is_some(),
            cache: Shown::known(setup.web.cache.as_ref().map(|cache| &cache.driver)),
            connections,
            queues: queues(setup),
            workers: setup.workers.iter().map(|worker| WorkerRow::of(subject, worker)).collect(),
        }
    }

    pub fn title(&self) -> String {
        if self.app == "." { self.title.clone() } else { format!("{} (app {})", self.title, self.app) }
    }
}

fn queues(setup: &Setup) -> Vec<Queue> {
    let numbers: rustc_hash::FxHashMap<_, _> =
        setup.workers.iter().enumerate().map(|(index, worker)| (Arc::as_ptr(worker), index)).collect();
    let mut queues: IndexMap<(Shown, Shown), Queue> = IndexMap::new();
    let blank = |(connection, name): &(Shown, Shown), workers, status| Queue {
        connection: connection.clone(),
        name: name.clone(),
        jobs: IndexSet::new(),
        closures: 0,
        workers,
        status,
    };
    let of_lane = |key: &(Shown, Shown), lane: &Lane| {
        let workers: Vec<usize> =
            lane.takers.iter().filter_map(|taker| numbers.get(&Arc::as_ptr(&taker.worker)).copied()).collect();
        let status = match () {
            _ if lane.takers.is_empty() => Status::Inline,
            _ if lane.is_unread => Status::Unread,
            _ if workers.is_empty() => Status::Unknown,
            _ => Status::Read,
        };
        blank(key, workers, status)
    };
    for (job, route) in setup.routed().flat_map(|(job, routes)| routes.iter().map(move |route| (job, route))) {
        let queue = queues
            .entry((Shown::known(route.connection.value()), Shown::known(route.queue.value())))
            .or_insert_with_key(|key| of_lane(key, &route.lane));
        queue.jobs.extend(job.profile.as_ref().map(|profile| profile.class.clone()));
        queue.closures += usize::from(job.profile.is_none());
    }
    let fed: rustc_hash::FxHashSet<(usize, Shown)> =
        queues.values().flat_map(|queue| queue.workers.iter().map(|worker| (*worker, queue.name.clone()))).collect();
    for (index, worker) in setup.workers.iter().enumerate() {
        for name in worker.queues.iter().map(Shown::from).filter(|name| !fed.contains(&(index, name.clone()))) {
            let key = (Shown::known(worker.connection.as_ref().map(|connection| &connection.name)), name);
            queues.entry(key).or_insert_with_key(|key| blank(key, Vec::new(), Status::Idle)).workers.push(index);
        }
    }
    queues.sort_keys();
    queues.into_values().collect()
}

impl Queue {
    pub fn load(&self) -> String {
        let closures = if self.closures > 0 {
            format!(", {}", super::count(self.closures, "closure", "closures"))
        } else {
            String::new()
        };
        super::count(self.jobs.len(), "class", "classes") + &closures
    }
}

impl WorkerRow {
    fn of(subject: &Subject, worker: &Worker) -> WorkerRow {
        let graces = worker.keepers().iter().filter_map(|keeper| keeper.grace.value());
        WorkerRow {
            name: if matches!(worker.kind, WorkerKind::Supervisor(_)) {
                format!("horizon {}", worker.name())
            } else {
                worker.name().to_string()
            },
            place: subject.place(worker.at),
            connection: Shown::known(worker.connection.as_ref().map(|connection| &connection.name)),
            queues: worker
                .queues
                .iter()
                .map(Shown::from)
                .chain(worker.has_unknown_queues.then_some(Shown::Unknown))
                .collect(),
            timeout: Shown::of(&worker.timeout),
            tries: Shown::of(&worker.tries),
            backoff: Shown::of(&worker.backoff),
            processes: Shown::known(worker.processes.as_ref()),
            managers: worker.keepers().iter().map(|keeper| keeper.manager.name()).collect(),
            restarts: worker.restarter().and_then(|keeper| keeper.restarts.value().copied()),
            stop_grace: Shown::known(graces.min()),
        }
    }
}

impl DeployRow {
    fn of(subject: &Subject, deploy: &Deploy) -> DeployRow {
        let name = |step: &ops::Step| match step.action {
            _ if subject.app.restarts_workers(step) => Some("restart"),
            Action::Fetch | Action::Clone => Some("new code"),
            Action::Switch => Some("release switch"),
            Action::Install => Some("composer install"),
            Action::Migrate => Some("migrate"),
            Action::CacheConfig => Some("config:cache"),
            Action::ClearCache => Some("cache:clear"),
            Action::Unseen => Some("something that cannot be followed"),
            _ => None,
        };
        let mut steps: Vec<_> = deploy.steps.iter().filter_map(name).collect();
        steps.dedup();
        DeployRow { name: deploy.name.clone(), steps }
    }
}
