use super::{Findings, Rule, Severity};
use crate::laravel::Wait;
use crate::model::{App, Setup};
use crate::source::Seconds;

pub static RULE: Rule = rule!("call-outlasts-timeout", Warning, check);

fn check(_: &App, setup: &Setup, found: &mut Findings) {
    for run in setup.runs() {
        let Some(handler) = run.profile().map(|profile| &profile.handler) else { continue };
        if let Some(at) = handler.unlimited_client {
            let message =
                "a Guzzle client has no timeout by default: a silent server can hold {jobs} until the worker is killed";
            found.add(
                RULE.at(at, "no timeout")
                    .says(message, "Pass a 'timeout' option below the job's timeout.")
                    .about("client")
                    .on(&run)
                    .capped(Severity::Advice, true),
            );
        }
        let Some(timeout) = run.timeout().filter(|timeout| timeout.value() != Seconds::ZERO) else { continue };
        for (wait, length) in handler.waits.iter().filter(|(_, length)| length.value >= timeout.value()) {
            let (what, fate) = match wait {
                Wait::Sleep => ("a sleep", "will be killed in the middle of it"),
                Wait::Http => ("an HTTP timeout", "will be killed before a slow request can fail cleanly"),
            };
            let message = format!(
                "{what} of {} is not below the job's timeout of {}: {{jobs}} {fate}",
                length.value,
                timeout.value()
            );
            let finding = RULE
                .at(length.at, format!("waits up to {}", length.value))
                .says(message, format!("Shorten it, or raise the job's timeout above {}.", length.value));
            found.add(finding.on(&run).with_effective(&run, &timeout, format!("killed after {}", timeout.value())));
        }
    }
}
