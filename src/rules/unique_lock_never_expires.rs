use super::{Findings, Rule};
use crate::model::{App, Setup};
use crate::source::Seconds;

pub static RULE: Rule = rule!("unique-lock-never-expires", Advice, check);

fn check(_: &App, setup: &Setup, found: &mut Findings) {
    for run in setup.run_per_route().filter(|run| run.profile().is_some_and(|profile| profile.unique)) {
        let unique_for = &run.settings().unique_for;
        if unique_for.is_unset() || unique_for.value() == Some(&Seconds::ZERO) {
            let message =
                "the unique lock has no expiry: if a queued job is ever lost, {jobs} cannot be dispatched again";
            let finding = RULE.at(unique_for.written_at().unwrap_or(run.at()), "no uniqueFor");
            found.add(finding.says(message, "Set public $uniqueFor to more than the longest wait and run.").on(&run));
        }
    }
}
