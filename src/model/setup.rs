use super::{Route, Run, StandIn, View, Worker};
use crate::laravel::{Connection, Horizon, Job, Survey};
use crate::ops::{Container, Vapor};
use crate::source::{Name, Sourced};
use std::sync::Arc;

/// One deployment, under one default connection.
#[derive(Debug)]
pub struct Setup {
    /// Equal for the setups of one deployment.
    pub deployment: usize,
    pub name: Name,
    pub stand_in: Option<StandIn>,
    /// The default connection is the one that the workers name, and not a weakly written `sync`.
    pub default_follows_worker: bool,
    /// The configuration of the process that dispatches.
    pub web: Arc<View>,
    pub survey: Arc<Survey>,
    pub workers: Vec<Arc<Worker>>,
    /// In the order of the survey's jobs.
    pub routes: Vec<Route>,
    pub horizon: Vec<Horizon>,
    pub containers: Vec<Arc<Container>>,
    pub vapor: Option<Vapor>,
    pub hidden_env: Vec<String>,
    /// The default connection, where production evidence says that it runs jobs inline.
    pub sync_evidence: Option<Sourced<Name>>,
}

impl Setup {
    /// The deployment's name, and the connection if that is assumed.
    pub fn title(&self) -> String {
        self.stand_in
            .as_ref()
            .map_or(self.name.to_string(), |stand_in| format!("{}, if on {}", self.name, stand_in.connection))
    }

    pub fn default_connection(&self) -> Option<&Name> {
        self.web.connections.default.value()
    }

    /// Each job that is dispatched, with its routes.
    pub fn routed(&self) -> impl Iterator<Item = (&Job, &[Route])> {
        self.routes.chunk_by(|a, b| a.job == b.job).map(|routes| (&self.survey.jobs[routes[0].job], routes))
    }

    pub fn runs_on<'a>(&'a self, route: &'a Route) -> impl Iterator<Item = Run<'a>> {
        let job = &self.survey.jobs[route.job];
        let on_stand_in = self.stand_in.is_some() && route.connection.written_at().is_none();
        route.lane.takers.iter().map(move |taker| Run {
            job,
            dispatch: &job.dispatches[route.dispatch],
            route,
            taker,
            on_stand_in,
        })
    }

    /// Every way in which a worker may come to run a job.
    pub fn runs(&self) -> impl Iterator<Item = Run<'_>> {
        self.routes.iter().flat_map(|route| self.runs_on(route))
    }

    /// One run for each route, for what does not depend on the worker.
    pub fn run_per_route(&self) -> impl Iterator<Item = Run<'_>> {
        self.routes.iter().filter_map(|route| self.runs_on(route).next())
    }

    /// One run for each job, for what depends only on its class.
    pub fn run_per_job(&self) -> impl Iterator<Item = Run<'_>> {
        self.routed().filter_map(|(_, routes)| routes.iter().find_map(|route| self.runs_on(route).next()))
    }

    /// The connections that a job is sent on or a worker reads.
    pub fn used_connections(&self) -> Vec<&Arc<Connection>> {
        let pushed = self.routes.iter().filter_map(|route| route.lane.connection.as_ref());
        let mut seen = rustc_hash::FxHashSet::default();
        pushed
            .chain(self.workers.iter().filter_map(|worker| worker.connection.as_ref()))
            .filter(|connection| seen.insert(Arc::as_ptr(connection)))
            .collect()
    }

    /// The configuration of each process, once.
    pub fn views(&self) -> Vec<&Arc<View>> {
        let mut seen = rustc_hash::FxHashSet::default();
        std::iter::once(&self.web)
            .chain(self.workers.iter().map(|worker| &worker.view))
            .filter(|view| seen.insert(Arc::as_ptr(view)))
            .collect()
    }

    pub fn assumes_worker(&self) -> bool {
        self.run_per_route().any(|run| run.worker().is_assumed())
    }

    pub fn is_on_stand_in(&self, worker: &Worker) -> bool {
        self.stand_in.is_some() && worker.connection_name.written_at().is_none()
    }
}
