use super::{Findings, Rule};
use crate::laravel::Kind;
use crate::model::{App, Giver, Run, Setup, Worker};
use crate::source::{Name, Seconds};

pub static RULE: Rule = rule!("slow-job-shares-queue", Advice, check);

const SLOW: Seconds = Seconds(300);

fn check(_: &App, setup: &Setup, found: &mut Findings) {
    let is_awaited = |run: &Run| {
        run.profile()
            .is_some_and(|profile| matches!(profile.kind, Kind::Mailable | Kind::Notification | Kind::Broadcast))
    };
    let mut awaited = rustc_hash::FxHashMap::default();
    for run in setup.runs().filter(is_awaited) {
        pool(&run).into_iter().for_each(|pool| _ = awaited.entry(pool).or_insert(run));
    }
    for run in setup.runs().filter(|run| !is_awaited(run)) {
        let Some(timeout) = run.timeout().filter(|timeout| timeout.giver == Giver::Job && timeout.value() >= SLOW)
        else {
            continue;
        };
        if let Some(other) = pool(&run).and_then(|pool| awaited.get(&pool)?.profile()) {
            let message = format!(
                "{{jobs}} can hold a worker for {} while {}, which someone is waiting for, queues behind",
                timeout.value().roughly(),
                other.short_name()
            );
            let finding =
                RULE.at(timeout.at, "a slow job").says(message, "Send slow jobs to a queue with workers of its own.");
            found.add(finding.on(&run).with(other.at, format!("this {} shares its workers", other.kind.name())));
        }
    }
}

/// The processes that take the job.
fn pool<'a>(run: &Run<'a>) -> Option<(*const Worker, Option<&'a Name>)> {
    let queue = run.route.lane.queue.as_ref()?;
    Some((run.worker(), run.worker().supervisor().is_some_and(|supervisor| supervisor.pool_per_queue).then_some(queue)))
}
