use super::{Findings, Rule};
use crate::model::{App, Giver, Setup};

pub static RULE: Rule = rule!("unbounded-retries", Warning, check);

fn check(_: &App, setup: &Setup, found: &mut Findings) {
    for run in setup.runs().filter(|run| run.settings().max_exceptions.is_unset()) {
        let Some(tries) = run.tries().filter(|tries| tries.value() == 0) else { continue };
        let label = if tries.giver == Giver::Default {
            "sets no tries, which here means unlimited"
        } else {
            "0 means unlimited"
        };
        let help = match tries.giver {
            Giver::Job => "Give it a number of tries, or a deadline with retryUntil().",
            _ if run.worker().supervisor().is_some() => "Set 'tries' => 3 on the supervisor.",
            _ => "Pass --tries=3 to the worker.",
        };
        let finding =
            RULE.at(tries.at, label).says("nothing limits the attempts: {jobs} can fail and be retried for ever", help);
        found.add(finding.on(&run).by(run.worker()).with_source(tries.source, label));
    }
}
