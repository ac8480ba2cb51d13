use super::{Findings, Rule};
use crate::laravel::Kind;
use crate::model::{App, Setup};

pub static RULE: Rule = rule!("missing-failed-handler", Advice, check);

fn check(app: &App, setup: &Setup, found: &mut Findings) {
    for run in setup.run_per_job().filter(|_| !app.hooks.handles_failures) {
        let Some(profile) = run.profile().filter(|profile| matches!(profile.kind, Kind::Job | Kind::Listener)) else {
            continue;
        };
        if !profile.handles_failure && !profile.partly_hidden {
            let (at, label) =
                profile.empty_failure_handler.map_or((profile.at, "no failed() method"), |at| (at, "does nothing"));
            let help =
                "Add a failed() method that reports or undoes the work, or handle every failure with Queue::failing().";
            found.add(RULE.at(at, label).says("{jobs} can fail for good with nothing to react to it", help).on(&run));
        }
    }
}
