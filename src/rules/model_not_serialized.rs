use super::{Findings, Rule};
use crate::model::{App, Setup};

pub static RULE: Rule = rule!("model-not-serialized", Advice, check);

fn check(_: &App, setup: &Setup, found: &mut Findings) {
    for run in setup.run_per_job() {
        if let Some((model, at)) = run.profile().and_then(|profile| profile.unserialized_model.as_ref()) {
            let message =
                format!("the whole {model} goes into the payload of {{jobs}}, and is stale by the time it is used");
            found.add(
                RULE.at(*at, "copied with every attribute")
                    .says(message, "Use the SerializesModels trait, or pass the id.")
                    .on(&run),
            );
        }
    }
}
