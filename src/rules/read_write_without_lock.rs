use super::{Findings, Rule};
use crate::laravel::MiddlewareKind;
use crate::model::{App, Setup};

pub static RULE: Rule = rule!("read-write-without-lock", Advice, check);

fn check(_: &App, setup: &Setup, found: &mut Findings) {
    for run in setup.run_per_route() {
        let may_lock = run.settings().middleware.iter().any(|middleware| {
            matches!(
                middleware.kind,
                MiddlewareKind::Overlap { .. } | MiddlewareKind::OwnLock | MiddlewareKind::Unknown
            )
        });
        if let Some(at) = run.profile().and_then(|profile| profile.handler.unguarded_update).filter(|_| !may_lock) {
            let message =
                "a value is saved from its own old value with no lock: two runs of {jobs} at once can lose an update";
            found.add(
                RULE.at(at, "read, then written")
                    .says(message, "Use increment(), or lockForUpdate() in a transaction.")
                    .on(&run),
            );
        }
    }
}
