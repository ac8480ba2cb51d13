use super::{Findings, Rule};
use crate::model::{App, Setup};

pub static RULE: Rule = rule!("horizon-queue-list-merged", Warning, check);

fn check(_: &App, setup: &Setup, found: &mut Findings) {
    for worker in &setup.workers {
        if let Some((own, defaults, tail)) =
            worker.supervisor().and_then(|supervisor| supervisor.inherited_queues.as_ref())
        {
            let message = format!(
                "Horizon merges queue lists by position, so {} reads {}",
                worker.name(),
                worker.queues.join(", ")
            );
            let finding = RULE
                .at(*own, "replaces only the first entries")
                .says(message, "Keep the list out of defaults, and give it in full in each environment.");
            found.add(finding.about(worker.name()).with(*defaults, format!("{} stays", tail.join(", "))));
        }
    }
}
