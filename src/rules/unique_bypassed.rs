use super::{Findings, Rule};
use crate::laravel::Via;
use crate::model::{App, Setup};

pub static RULE: Rule = rule!("unique-bypassed", Warning, check);

fn check(_: &App, setup: &Setup, found: &mut Findings) {
    for run in setup.run_per_route().filter(|run| run.profile().is_some_and(|profile| profile.unique)) {
        let way = match run.dispatch.via {
            Via::Batch => "a batch",
            Via::ChainHead => "the first link of a chain",
            Via::Push => "a direct push",
            Via::Bus => "Bus::dispatch",
            _ => continue,
        };
        let message = format!("{way} takes no unique lock: {{jobs}} can be queued twice");
        let finding = RULE
            .at(run.dispatch.at, "skips the lock")
            .says(message, "Send it with dispatch(), or guard the work with WithoutOverlapping.");
        found.add(finding.about(run.dispatch.caller.clone()).on(&run).with(run.at(), "declared unique"));
    }
}
