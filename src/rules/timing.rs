//! Each timeout beside the `retry_after` that it has to stay under.

use super::{Finding, Literal, Site};
use crate::laravel::{Connection, Driver};
use crate::model::{App, Effective, Giver, Run, Setup, Worker};
use crate::source::{Rank, Seconds, Sourced, Span};
use rustc_hash::FxHashMap;

pub struct Race<'a> {
    /// `None` for a worker's own timeout, which also binds the jobs of packages.
    pub run: Option<Run<'a>>,
    pub worker: &'a Worker,
    pub timeout: Effective<'a, Seconds>,
    pub connection: &'a Connection,
    pub retry_after: &'a Sourced<Seconds>,
    /// The value that clears every timeout under this `retry_after`.
    pub enough: Seconds,
    on_stand_in: bool,
}

/// The pairs in which the timeout is unlimited or closer than the margin.
pub fn races<'a>(app: &App, setup: &'a Setup) -> Vec<Race<'a>> {
    let margin = app.margin.max(Seconds(1));
    let race =
        |run, worker, timeout: Option<Effective<'a, Seconds>>, connection: Option<&'a Connection>, on_stand_in| {
            let (timeout, retry_after) = (timeout?, connection?.retry_after.known()?);
            let is_close = timeout.value() == Seconds::ZERO || timeout.value() + margin > retry_after.value;
            is_close.then_some(Race {
                run,
                worker,
                timeout,
                connection: connection?,
                retry_after,
                enough: Seconds::ZERO,
                on_stand_in,
            })
        };
    let of_jobs = setup
        .runs()
        .filter_map(|run| race(Some(run), run.worker(), run.timeout(), run.taker.governor.as_deref(), run.on_stand_in));
    let of_workers = setup.workers.iter().filter_map(|worker| {
        race(
            None,
            worker,
            Effective::of_worker(worker, &worker.timeout),
            worker.connection.as_deref(),
            setup.is_on_stand_in(worker),
        )
    });
    let mut races: Vec<Race> = of_jobs.chain(of_workers).collect();
    let mut longest: FxHashMap<&str, Seconds> = FxHashMap::default();
    for race in &races {
        let known = longest.entry(&race.connection.name).or_default();
        *known = race.timeout.value().max(*known);
    }
    races.iter_mut().for_each(|race| race.enough = longest[race.connection.name.as_str()] + margin);
    races
}

impl Race<'_> {
    /// What the setting is called on this driver.
    pub fn limit_name(&self) -> &'static str {
        if matches!(self.connection.driver, Driver::Sqs | Driver::Custom) {
            "visibility timeout"
        } else {
            "retry_after"
        }
    }

    /// The timeout; or, when that is an assumed worker's, the `retry_after` or the job.
    pub fn at(&self) -> Span {
        let candidates =
            [self.timeout.at, self.retry_after.decided_at()].into_iter().chain(self.run.map(|run| run.at()));
        candidates.filter_map(Span::written).next().unwrap_or(Span::BUILTIN)
    }

    pub fn label(&self) -> String {
        match (self.timeout.value(), self.timeout.giver) {
            _ if self.timeout.at.written().is_none() => self.limit_label(),
            (Seconds::ZERO, _) => "no time limit".to_string(),
            (timeout, Giver::Default) => format!("lets a job run for {timeout} by default"),
            (timeout, _) => format!("may run for {timeout}"),
        }
    }

    fn limit_label(&self) -> String {
        let why = if self.connection.lacks_retry_after { ", as it has no retry_after" } else { "" };
        format!("{} hands a job out again after {}{why}", self.connection.name, self.retry_after.value)
    }

    pub fn remedy(&self) -> String {
        let (name, enough) = (&self.connection.name, self.enough.0);
        let raise = match &self.retry_after.origin.env {
            _ if self.limit_name() != "retry_after" => format!("Raise the visibility timeout of {name} to {enough}"),
            Some(env)
                if self.retry_after.origin.literal.is_none()
                    && env.set_at.is_none()
                    && self.retry_after.at.written().is_some() =>
            {
                format!("Raise retry_after to {enough} on the connection '{name}'")
            }
            Some(env) if env.rank == Rank::Example => {
                format!("Set {}={enough} in production and in the example", env.name)
            }
            Some(env) if self.retry_after.origin.literal.is_some() || self.retry_after.at.written().is_none() => {
                format!("Set {}={enough}", env.name)
            }
            _ => format!("Set retry_after to {enough} on the connection '{name}'"),
        };
        format!("{raise}, which is above the longest timeout that it applies to.")
    }

    /// Adds the chain from the job to the `retry_after`, and the fix.
    pub fn explain(&self, finding: Finding) -> Finding {
        let finding = self.run.iter().fold(finding, Finding::on).resting_on_stand_in(self.on_stand_in).by(self.worker);
        let finding = finding
            .inheriting(self.worker, self.timeout.giver == Giver::Default)
            .with_source(self.timeout.source, "the timeout");
        let pushed = self.run.and_then(|run| run.route.lane.connection.as_ref());
        let mut finding =
            finding.with_source(self.retry_after, self.limit_label()).weighing(u64::MAX - self.retry_after.value.0);
        if pushed.is_some_and(|pushed| pushed.name != self.connection.name) {
            finding = finding
                .with(self.worker.queues_at, format!("this worker takes the job through {}", self.connection.name));
        }
        if self.timeout.giver != Giver::Job && self.worker.at.file != self.at().file {
            finding = finding.with(self.worker.at, "the worker");
        }
        let route = self
            .run
            .iter()
            .flat_map(|run| [&run.route.connection, &run.route.queue])
            .filter_map(|choice| choice.known());
        finding = finding.touching(route.map(Sourced::decided_at).chain([self.worker.at]));
        let absent = self.connection.block.map(|block| Site::Entry { block, key: "retry_after" });
        // The only visibility timeout that a fix can reach is Vapor's, which has a ceiling.
        let is_accepted = self.connection.driver != Driver::Sqs || self.enough <= super::sqs_limit::LIMIT;
        let site = if self.connection.lacks_retry_after { absent } else { Site::value(self.retry_after) };
        finding.fixed_by(
            site.filter(|_| self.timeout.value() != Seconds::ZERO && is_accepted),
            Literal::Number(self.enough.0),
        )
    }
}
