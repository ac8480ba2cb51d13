use super::{View, Worker};
use crate::laravel::{Connection, Driver};
use crate::source::{Name, Sourced};
use std::sync::Arc;

/// A connection that is assumed in place of the written default.
#[derive(Clone, Debug)]
pub struct StandIn {
    pub connection: Name,
    pub written: Sourced<Name>,
    /// Why the written one is doubted. `None` when a worker simply outranks it, which leaves nothing to assume.
    pub reason: Option<&'static str>,
}

impl StandIn {
    /// The variable that chooses the default connection.
    pub fn variable(&self) -> &str {
        self.written.origin.env.as_ref().map_or("QUEUE_CONNECTION", |env| &env.name)
    }
}

/// The connections to judge jobs on, when the written default cannot be the one that production uses.
pub(super) fn stand_ins(view: &View, workers: &[Arc<Worker>]) -> Vec<StandIn> {
    let (Some(written), Some(default)) = (view.connections.default.known(), view.default_connection()) else {
        return Vec::new();
    };
    let is_weak = !written.rank().is_evidence();
    let stand_in =
        |connection: &Name, reason| StandIn { connection: connection.clone(), written: written.clone(), reason };
    let elsewhere = || {
        workers.iter().filter_map(|worker| Some((worker, worker.connection.as_ref().filter(|own| own.needs_worker())?)))
    };
    let fit = |(worker, own): &(&Arc<Worker>, &Arc<Connection>)| {
        let reads_default = own.default_queue.value().is_some_and(|queue| worker.queues.contains(queue));
        (reads_default, ["redis", "database", "sqs", "beanstalkd"].contains(&own.name.as_str()))
    };
    let named = elsewhere().rev().max_by_key(fit);
    if default.driver != Driver::Sync {
        // Horizon reads only redis, so an app that has no other worker has changed the skeleton's default.
        let only_horizon =
            is_weak && default.driver == Driver::Database && workers.iter().all(|worker| worker.supervisor().is_some());
        return named
            .filter(|(_, own)| only_horizon && own.driver == Driver::Redis)
            .map(|(_, own)| stand_in(&own.name, Some("only Horizon runs workers")))
            .into_iter()
            .collect();
    }
    let reason = if is_weak { "only by an example or a default" } else { "workers run all the same" };
    match named.filter(|named| fit(named).1 || elsewhere().count() == workers.len()) {
        Some((_, own)) => vec![stand_in(&own.name, Some(reason).filter(|_| !is_weak))],
        None if is_weak || !workers.is_empty() => {
            let usual = ["database", "redis"].into_iter().filter_map(|name| view.connections.get(name));
            usual.map(|connection| stand_in(&connection.name, Some(reason))).collect()
        }
        None => Vec::new(),
    }
}
