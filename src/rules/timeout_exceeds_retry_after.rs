use super::{Findings, Rule, Severity, timing};
use crate::model::{App, Setup};
use crate::source::Seconds;

pub static RULE: Rule = rule!("timeout-exceeds-retry-after", Error, check);

fn check(app: &App, setup: &Setup, found: &mut Findings) {
    for race in timing::races(app, setup) {
        let (timeout, limit, name) = (race.timeout.value(), race.retry_after.value, race.limit_name());
        let (message, help) = match timeout {
            Seconds::ZERO => (
                format!("a timeout of 0 is unlimited, but {name} is {limit}: {}", consequence(setup, &race)),
                format!("Set the timeout that the work really needs, and keep {name} above it."),
            ),
            _ if timeout < limit => continue,
            _ => (
                format!("a timeout of {timeout} is not below the {name} of {limit}: {}", consequence(setup, &race)),
                race.remedy(),
            ),
        };
        let finding = RULE.at(race.at(), race.label()).says(message, help);
        found.add(race.explain(finding).capped(Severity::Warning, timeout == Seconds::ZERO && limit > Seconds::DAY));
    }
}

/// Redelivery needs a second process, and runs the job again only if an attempt is left.
fn consequence(setup: &Setup, race: &timing::Race) -> String {
    let tries = race.run.map_or(race.worker.tries.value().copied(), |run| run.tries().map(|tries| tries.value()));
    let has_rival = || {
        setup.workers.iter().any(|other| {
            !std::ptr::eq(&**other, race.worker) && other.queues.iter().any(|queue| race.worker.queues.contains(queue))
        })
    };
    let processes =
        race.run.map_or_else(|| race.worker.processes.filter(|_| !has_rival()), |run| run.route.lane.processes());
    let outcome = match tries {
        Some(1) if race.worker.is_assumed() && race.run.is_some_and(|run| run.settings().tries.is_unset()) => {
            "can run twice, or with one try be marked failed while still running"
        }
        Some(1) => "can be marked failed while still running",
        _ => "can run twice at once",
    };
    format!("{{jobs}} {outcome}{}", if processes == Some(1) { " as soon as a second worker runs" } else { "" })
}
