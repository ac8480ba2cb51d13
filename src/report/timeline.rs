//! What happens to one attempt as time passes.

use crate::laravel::MiddlewareKind;
use crate::model::Run;
use crate::source::{Seconds, Setting};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Timeline {
    /// In order of time.
    pub events: Vec<Event>,
    /// What follows an exception.
    pub retries: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Event {
    /// From the start of the attempt; `None` is never.
    pub at: Option<Seconds>,
    pub name: &'static str,
    pub effect: &'static str,
    pub is_fault: bool,
}

impl Timeline {
    pub fn of(run: &Run) -> Timeline {
        let timeout = run.timeout().map(|timeout| Some(timeout.value()).filter(|limit| *limit != Seconds::ZERO));
        let is_running_at = |moment: Seconds| timeout.is_some_and(|limit| limit.is_none_or(|limit| limit >= moment));
        let event = |at, name, is_fault, [fault, normal]: [&'static str; 2]| Event {
            at,
            name,
            effect: if is_fault { fault } else { normal },
            is_fault,
        };
        let mut events = Vec::new();
        if let Some(retry_after) = run.taker.retry_after().known() {
            let effects = ["handed out again while it may still be running", "handed out again if its worker has died"];
            events.push(event(Some(retry_after.value), "retry_after", is_running_at(retry_after.value), effects));
        }
        for middleware in &run.settings().middleware {
            let MiddlewareKind::Overlap { expiry } = &middleware.kind else { continue };
            events.push(match expiry.value().copied().filter(|expiry| *expiry != Seconds::ZERO) {
                _ if *expiry == Setting::Unknown => continue,
                Some(at) => event(
                    Some(at),
                    "lock expiry",
                    is_running_at(at),
                    ["the lock is gone while it may still be running", "a stranded lock is freed"],
                ),
                None => event(None, "lock expiry", true, ["a killed worker strands the lock", ""]),
            });
        }
        let on_timeout = if run.settings().fail_on_timeout {
            "the worker is killed, and the job fails for good"
        } else {
            "the worker is killed"
        };
        events.extend(timeout.map(|limit| {
            event(limit, "timeout", false, ["", if limit.is_some() { on_timeout } else { "nothing stops it" }])
        }));
        events.sort_by_key(|event| event.at.map_or(u64::MAX, |at| at.0));
        Timeline { events, retries: retries(run) }
    }

    /// How far along the scale an event is. 1 is off its end.
    pub fn share(&self, event: &Event) -> f64 {
        // A far-off retry_after would squeeze the events that matter into a dot, so it runs off the scale.
        let timeout = self.events.iter().find(|event| event.name == "timeout").and_then(|event| event.at);
        let moments = self
            .events
            .iter()
            .filter_map(|event| event.at)
            .filter(|at| timeout.is_none_or(|timeout| at.0 / 10 < timeout.0));
        let longest = moments.max().map_or(1.0, |at| at.0.max(1) as f64);
        event.at.map_or(1.0, |at| (0.8 * at.0 as f64 / longest).min(1.0))
    }
}

impl Event {
    pub fn when(&self) -> String {
        self.at.map_or("never".to_string(), |at| at.to_string())
    }
}

fn retries(run: &Run) -> String {
    let wait = |(delay, times): &(Seconds, u64)| {
        let when = if *delay == Seconds::ZERO { "at once".to_string() } else { format!("after {delay}") };
        if *times == 1 { when } else { format!("{when} ({times} times)") }
    };
    match (run.settings().retry_until.value(), run.retry_delays()) {
        (Some(deadline), _) => format!("retried until {} after dispatch", deadline.roughly()),
        (_, Some(delays)) if delays.is_empty() => "not retried: it fails for good".to_string(),
        (_, Some(delays)) => {
            format!("retried {}; then it fails for good", delays.iter().map(wait).collect::<Vec<_>>().join(", "))
        }
        _ if run.tries().is_some_and(|tries| tries.value() == 0) => "retried without limit".to_string(),
        _ => "retried an unknown number of times".to_string(),
    }
}
