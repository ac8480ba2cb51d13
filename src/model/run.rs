//! A job in the hands of one worker, and the values that then apply.

use super::{Route, Taker, Worker, WorkerKind};
use crate::laravel::{Dispatch, Job, Profile, Settings};
use crate::source::{Seconds, Setting, Sourced, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Giver {
    Job,
    /// A flag or a supervisor's key.
    Worker,
    /// What the worker uses when nothing says otherwise.
    Default,
}

#[derive(Clone, Copy, Debug)]
pub struct Effective<'a, T> {
    pub source: &'a Sourced<T>,
    pub giver: Giver,
    /// The setting, or the worker that lacks it. Built-in for an assumed worker.
    pub at: Span,
}

impl<'a, T> Effective<'a, T> {
    pub fn of_worker(worker: &Worker, setting: &'a Setting<T>) -> Option<Effective<'a, T>> {
        let source = setting.known()?;
        let (giver, at) = source.at.written().map_or((Giver::Default, worker.at), |at| (Giver::Worker, at));
        Some(Effective { source, giver, at })
    }
}

impl<T: Copy> Effective<'_, T> {
    pub fn value(&self) -> T {
        self.source.value
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Run<'a> {
    pub job: &'a Job,
    pub dispatch: &'a Dispatch,
    pub route: &'a Route,
    pub taker: &'a Taker,
    /// It got here through a connection that stands in for the written default.
    pub on_stand_in: bool,
}

impl<'a> Run<'a> {
    pub fn settings(&self) -> &'a Settings {
        &self.dispatch.settings
    }

    pub fn profile(&self) -> Option<&'a Profile> {
        self.job.profile.as_deref()
    }

    pub fn worker(&self) -> &'a Worker {
        &self.taker.worker
    }

    /// The class, or the dispatch of a closure.
    pub fn at(&self) -> Span {
        self.profile().map_or(self.dispatch.at, |profile| profile.at)
    }

    fn effective<T>(&self, own: &'a Setting<T>, inherited: &'a Setting<T>) -> Option<Effective<'a, T>> {
        match own {
            Setting::Unset => Effective::of_worker(self.worker(), inherited),
            _ => own.known().map(|source| Effective {
                source,
                giver: Giver::Job,
                at: source.at.written().unwrap_or(self.at()),
            }),
        }
    }

    /// What the job asks for, or else the worker. 0 is unlimited.
    pub fn declared_timeout(&self) -> Option<Effective<'a, Seconds>> {
        // Which of several timeouts goes with which of several destinations cannot be told.
        let is_ambiguous = self.settings().timeout_varies && self.settings().destinations.len() > 1;
        self.effective(&self.settings().timeout, &self.worker().timeout).filter(|_| !is_ambiguous)
    }

    /// How long it may really run: `queue:listen` kills its child at its own timeout, whatever the job asks.
    pub fn timeout(&self) -> Option<Effective<'a, Seconds>> {
        let declared = self.declared_timeout();
        if !matches!(self.worker().kind, WorkerKind::Listen) {
            return declared;
        }
        Effective::of_worker(self.worker(), &self.worker().timeout)
    }

    /// `None` also when `retryUntil` replaces the count. 0 is unlimited.
    pub fn tries(&self) -> Option<Effective<'a, u64>> {
        self.declared_tries().filter(|_| self.settings().retry_until.is_unset())
    }

    pub fn declared_tries(&self) -> Option<Effective<'a, u64>> {
        self.effective(&self.settings().tries, &self.worker().tries)
    }

    pub fn backoff(&self) -> Option<Effective<'a, Vec<Seconds>>> {
        self.effective(&self.settings().backoff, &self.worker().backoff)
    }

    /// Whether it is certain that a retry comes with no delay.
    pub fn lacks_backoff(&self) -> bool {
        match self.backoff() {
            Some(backoff) => backoff.source.value.iter().all(|delay| *delay == Seconds::ZERO),
            None => self.settings().backoff.is_unset() && self.worker().backoff.is_unset(),
        }
    }

    /// The wait before each retry after an exception, with how many times in a row it applies.
    pub fn retry_delays(&self) -> Option<Vec<(Seconds, u64)>> {
        let limits = [self.tries()?.value(), self.settings().max_exceptions.value().copied().unwrap_or(0)];
        let retries = limits.into_iter().filter(|limit| *limit > 0).min()? - 1;
        let delays = if self.lacks_backoff() { &[Seconds::ZERO][..] } else { &self.backoff()?.source.value };
        let times = |index: usize| if index + 1 == delays.len() { retries - index as u64 } else { 1 };
        Some(
            delays
                .iter()
                .enumerate()
                .take_while(|(index, _)| (*index as u64) < retries)
                .map(|(index, delay)| (*delay, times(index)))
                .collect(),
        )
    }
}
