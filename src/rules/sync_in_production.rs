use super::{Findings, Rule};
use crate::model::{App, Setup};

pub static RULE: Rule = rule!("sync-in-production", Advice, check);

fn check(_: &App, setup: &Setup, found: &mut Findings) {
    if let Some(default) = setup.sync_evidence.as_ref().filter(|_| !setup.routes.is_empty()) {
        let message = format!(
            "production uses the {} connection, so queued work runs inside the request, with no retry, delay or timeout",
            default.value
        );
        found.add(
            RULE.at(default.decided_at(), "runs jobs inline").says(message, "Use database or redis, and run a worker."),
        );
    }
}
