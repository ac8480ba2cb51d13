use super::{Findings, Rule};
use crate::model::{App, Setup};

pub static RULE: Rule = rule!("unique-without-id", Warning, check);

fn check(_: &App, setup: &Setup, found: &mut Findings) {
    for run in setup.run_per_job() {
        if run.profile().is_some_and(|profile| {
            profile.unique && profile.takes_arguments && !profile.has_unique_id && !profile.partly_hidden
        }) {
            let message = "{jobs} is unique but has no uniqueId: while one is queued, dispatches with other arguments are dropped";
            found.add(
                RULE.at(run.at(), "one lock for all arguments")
                    .says(message, "Add a uniqueId() that returns what tells the jobs apart.")
                    .on(&run),
            );
        }
    }
}
