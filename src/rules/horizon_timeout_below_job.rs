use super::{Findings, Rule};
use crate::model::{App, Effective, Giver, Setup};
use crate::source::Seconds;

pub static RULE: Rule = rule!("horizon-timeout-below-job", Warning, check);

fn check(_: &App, setup: &Setup, found: &mut Findings) {
    for run in setup.runs().filter(|run| run.worker().supervisor().is_some_and(|supervisor| supervisor.scales)) {
        let worker = run.worker();
        let (Some(own), Some(limit)) =
            (run.timeout().filter(|own| own.giver == Giver::Job), Effective::of_worker(worker, &worker.timeout))
        else {
            continue;
        };
        let (needs, help, weight) = match own.value() {
            Seconds::ZERO => (
                "without a time limit".to_string(),
                "Give the job a timeout, or the supervisor a fixed number of processes.".to_string(),
                0,
            ),
            own if own > limit.value() => (
                format!("for up to {own}"),
                format!(
                    "Raise the supervisor's timeout to {} and keep retry_after above it, or give slow jobs a supervisor with 'balance' => 'simple'.",
                    own.0
                ),
                own.0,
            ),
            _ => continue,
        };
        let message = format!(
            "{} kills a busy worker {} after scaling down, but {{jobs}} may run {needs}",
            worker.name(),
            limit.value()
        );
        let finding = RULE
            .at(limit.at, format!("waits {}", limit.value()))
            .says(message, help)
            .about(worker.name())
            .weighing(weight);
        found.add(finding.on(&run).with_source(limit.source, "").with(own.at, format!("may run {needs}")));
    }
}
