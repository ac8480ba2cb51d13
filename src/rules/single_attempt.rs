use super::{Findings, Rule};
use crate::model::{App, Giver, Setup};

pub static RULE: Rule = rule!("single-attempt", Advice, check);

fn check(_: &App, setup: &Setup, found: &mut Findings) {
    for run in setup.runs().filter(|run| run.profile().is_some()) {
        let Some(tries) = run.tries().filter(|tries| tries.value() == 1) else { continue };
        let at = if tries.giver == Giver::Default { run.at() } else { tries.at };
        let finding = RULE.at(at, "one attempt").says(
            "{jobs} will fail for good at the first hiccup, with only one attempt",
            "If the work is safe to repeat, give it more tries and a backoff.",
        );
        found.add(finding.on(&run).by(run.worker()).inheriting(run.worker(), tries.giver == Giver::Default));
    }
}
