//! Where each dispatch goes, and who takes it from there.

use super::{View, Worker, WorkerKind};
use crate::laravel::{Connection, Destination, Dispatch, Driver, Job, RetryAfter, Survey, Version, Via};
use crate::source::{Name, Setting};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// One queue on one connection.
#[derive(Debug)]
pub struct Lane {
    /// `None` if it is unknown or undefined.
    pub connection: Option<Arc<Connection>>,
    pub queue: Option<Name>,
    /// Empty only when the driver needs no worker.
    pub takers: Vec<Taker>,
    /// Every worker is known, and none reads it.
    pub is_unread: bool,
}

#[derive(Debug)]
pub struct Taker {
    pub worker: Arc<Worker>,
    /// The connection whose `retry_after` decides when a job that this worker holds is handed out again.
    pub governor: Option<Arc<Connection>>,
}

impl Taker {
    pub fn retry_after(&self) -> &RetryAfter {
        self.governor.as_ref().map_or(&RetryAfter::Unknown, |connection| &connection.retry_after)
    }
}

impl Lane {
    /// How many processes read it.
    pub fn processes(&self) -> Option<u64> {
        self.takers.iter().try_fold(0u64, |total, taker| Some(total.saturating_add(taker.worker.processes?)))
    }
}

/// One place to which one dispatch may send its job.
#[derive(Debug)]
pub struct Route {
    /// Indexes into the survey.
    pub(super) job: usize,
    pub(super) dispatch: usize,
    /// With the defaults filled in.
    pub connection: Setting<Name>,
    pub queue: Setting<Name>,
    pub names_connection: bool,
    pub names_queue: bool,
    pub lane: Arc<Lane>,
}

pub(super) struct Router<'a> {
    pub view: &'a Arc<View>,
    pub workers: &'a [Arc<Worker>],
    /// Workers may run besides these.
    pub partial: bool,
    pub version: Version,
}

impl Router<'_> {
    pub fn routes(&self, survey: &Survey) -> Vec<Route> {
        let mut readers: FxHashMap<&Name, Vec<&Arc<Worker>>> = FxHashMap::default();
        self.workers
            .iter()
            .for_each(|worker| worker.queues.iter().for_each(|queue| readers.entry(queue).or_default().push(worker)));
        let mut lanes: FxHashMap<(Option<Name>, Option<Name>), Arc<Lane>> = FxHashMap::default();
        let mut routes = Vec::new();
        for (job_index, job) in survey.jobs.iter().enumerate() {
            for (index, dispatch) in job.dispatches.iter().enumerate() {
                for destination in &dispatch.settings.destinations {
                    let named = by_class_route(survey, job, dispatch, destination);
                    let (names_connection, names_queue) = (!named.connection.is_unset(), !named.queue.is_unset());
                    let Destination { connection, queue } = self.with_defaults(survey, named);
                    let lane = lanes.entry((connection.value().cloned(), queue.value().cloned())).or_insert_with_key(
                        |(connection, queue)| {
                            let connection = connection.as_ref().and_then(|name| self.view.connections.get(name));
                            Arc::new(self.lane(
                                connection,
                                queue.as_ref(),
                                queue.as_ref().and_then(|queue| readers.get(queue)).map_or(&[], Vec::as_slice),
                            ))
                        },
                    );
                    routes.push(Route {
                        job: job_index,
                        dispatch: index,
                        connection,
                        queue,
                        names_connection,
                        names_queue,
                        lane: lane.clone(),
                    });
                }
            }
        }
        routes
    }

    fn with_defaults(&self, survey: &Survey, named: Destination) -> Destination {
        let connection = named.connection.or(self.view.connections.default.clone());
        let defined = connection.value().and_then(|name| self.view.connections.get(name));
        let queue = named.queue.or(defined.map_or(Setting::Unknown, |connection| connection.default_queue.clone()));
        match survey.forwards.iter().rfind(|forward| queue.value() == Some(&forward.from)) {
            Some(forward) => Destination {
                connection: forward.connection.clone().or(connection),
                queue: forward.queue.clone().or(queue),
            },
            None => Destination { connection, queue },
        }
    }

    /// `naming` are the workers that list the queue, on whatever connection.
    fn lane(&self, connection: Option<&Arc<Connection>>, queue: Option<&Name>, naming: &[&Arc<Worker>]) -> Lane {
        let lane =
            |takers, is_unread| Lane { connection: connection.cloned(), queue: queue.cloned(), takers, is_unread };
        if connection.is_some_and(|connection| !connection.needs_worker()) {
            return lane(Vec::new(), false);
        }
        let shares_store = |worker: &Worker| {
            worker.connection.as_ref().zip(connection).map(|(own, pushed)| {
                own.may_share_store(pushed) || [own, pushed].iter().any(|either| either.driver == Driver::Unknown)
            })
        };
        let mut certain: Vec<&Arc<Worker>> =
            naming.iter().copied().filter(|worker| shares_store(worker) == Some(true)).collect();
        certain.dedup_by(|a, b| Arc::ptr_eq(a, b));
        if !certain.is_empty() {
            let shortest = certain
                .iter()
                .filter_map(|worker| worker.connection.as_ref())
                .min_by_key(|polling| polling.retry_after.known().map_or(u64::MAX, |seconds| seconds.value.0));
            let taker = |worker: &&Arc<Worker>| Taker {
                worker: Arc::clone(worker),
                governor: governor(connection, worker.connection.as_ref(), shortest),
            };
            return lane(certain.iter().map(taker).collect(), false);
        }
        let may_read = |worker: &&Arc<Worker>| {
            shares_store(worker) != Some(false)
                && queue.is_none_or(|queue| worker.has_unknown_queues || worker.queues.contains(queue))
        };
        let possible: Vec<&Arc<Worker>> = self.workers.iter().filter(may_read).collect();
        if possible.is_empty() && (self.partial || self.workers.is_empty()) {
            return lane(
                vec![Taker {
                    worker: Arc::new(Worker::assumed(self.version, self.view)),
                    governor: connection.cloned(),
                }],
                false,
            );
        }
        let limit = |worker: &Worker| {
            worker.connection.as_ref().and_then(|own| own.retry_after.known()).map(|seconds| seconds.value)
        };
        let agreed = possible
            .first()
            .filter(|first| possible.iter().all(|other| limit(other) == limit(first)))
            .and_then(|first| first.connection.as_ref());
        let worker = match possible[..] {
            [only] if matches!(only.kind, WorkerKind::Vapor) => only.clone(),
            _ => Arc::new(Worker::consensus(&possible, self.view)),
        };
        let governor = governor(connection, agreed, agreed).filter(|_| !possible.is_empty());
        lane(vec![Taker { worker, governor }], possible.is_empty() && connection.is_some() && queue.is_some())
    }
}

/// On redis the reserving worker stamps the deadline, on a database every poller applies its own, and beanstalkd
/// takes it from the dispatcher.
fn governor(
    pushing: Option<&Arc<Connection>>,
    reserving: Option<&Arc<Connection>>,
    shortest: Option<&Arc<Connection>>,
) -> Option<Arc<Connection>> {
    match pushing?.driver {
        Driver::Database => shortest,
        Driver::Beanstalkd => pushing,
        _ => reserving,
    }
    .cloned()
}

/// `Queue::route` fills in what the job leaves open.
fn by_class_route(survey: &Survey, job: &Job, dispatch: &Dispatch, own: &Destination) -> Destination {
    let profile = job
        .profile
        .as_ref()
        .filter(|_| !survey.routes.is_empty() && !matches!(dispatch.via, Via::Batch | Via::BatchLink | Via::Push));
    let mut names = profile.into_iter().flat_map(|profile| std::iter::once(&profile.class).chain(&profile.supertypes));
    let routed = names.find_map(|name| survey.routes.iter().rfind(|route| route.from == *name));
    match routed {
        Some(route) => Destination {
            connection: own.connection.clone().or(route.connection.clone()),
            queue: own.queue.clone().or(route.queue.clone()),
        },
        None => own.clone(),
    }
}
