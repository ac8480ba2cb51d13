use super::{Findings, Rule};
use crate::model::{App, Setup};
use crate::source::Seconds;

pub static RULE: Rule = rule!("retry-window-too-long", Advice, check);

fn check(_: &App, setup: &Setup, found: &mut Findings) {
    for run in setup.runs() {
        let (Some(backoff), Some(tries), Some(delays)) = (run.backoff(), run.tries(), run.retry_delays()) else {
            continue;
        };
        let window =
            delays.iter().fold(Seconds::ZERO, |total, (delay, times)| total + Seconds(delay.0.saturating_mul(*times)));
        if window > Seconds::HOUR {
            let message = format!(
                "the backoffs add up to {}: {{jobs}} can still run long after the work stopped mattering",
                window.roughly()
            );
            let finding = RULE
                .at(backoff.at, "the last delay repeats")
                .says(message, "Use fewer tries or shorter delays, or state the deadline with retryUntil().");
            found.add(
                finding
                    .on(&run)
                    .by(run.worker())
                    .with_effective(&run, &tries, format!("{} tries", tries.value()))
                    .weighing(window.0),
            );
        }
    }
}
