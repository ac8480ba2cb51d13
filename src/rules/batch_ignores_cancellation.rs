use super::{Findings, Rule};
use crate::laravel::{MiddlewareKind, Via};
use crate::model::{App, Setup};

pub static RULE: Rule = rule!("batch-ignores-cancellation", Advice, check);

fn check(_: &App, setup: &Setup, found: &mut Findings) {
    for run in setup.run_per_route().filter(|run| matches!(run.dispatch.via, Via::Batch | Via::BatchLink)) {
        let may_skip = run.settings().middleware.iter().any(|middleware| {
            matches!(middleware.kind, MiddlewareKind::SkipIfBatchCancelled | MiddlewareKind::Unknown)
        });
        if !may_skip
            && run.profile().is_some_and(|profile| {
                profile.batchable && !profile.handler.checks_cancellation && !profile.partly_hidden
            })
        {
            let finding = RULE.at(run.at(), "never checks").says(
                "{jobs} will still run after its batch is cancelled",
                "Return early when $this->batch()?->cancelled().",
            );
            found.add(finding.on(&run).with(run.dispatch.at, "batched here"));
        }
    }
}
