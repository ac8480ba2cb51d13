use super::{Findings, Rule};
use crate::model::{App, Giver, Setup, WorkerKind};
use crate::source::Seconds;

pub static RULE: Rule = rule!("timeout-not-enforced", Warning, check);

fn check(_: &App, setup: &Setup, found: &mut Findings) {
    for worker in setup.workers.iter().filter(|worker| !matches!(worker.kind, WorkerKind::Listen)) {
        if let Some(at) = worker.once {
            let message =
                "queue:work --once enforces no timeout, so a job that hangs holds the worker and is handed out again";
            found.add(
                RULE.at(at, "no timeout applies")
                    .says(message, "Use --max-jobs=1 or --stop-when-empty instead.")
                    .about("once")
                    .by(worker),
            );
        }
        if let Some((launch, image)) =
            worker.launch.as_ref().and_then(|launch| Some((launch, launch.container.as_ref()?.lacks_pcntl?)))
        {
            let message =
                "the image has no pcntl extension, so no timeout is enforced and a stop signal kills the running job";
            let finding = RULE
                .at(launch.at, "needs pcntl")
                .says(message, "Add RUN docker-php-ext-install pcntl to the Dockerfile.");
            found.add(finding.about("pcntl").by(worker).with(image, "the official image comes without it"));
        }
    }
    for run in setup.runs().filter(|run| matches!(run.worker().kind, WorkerKind::Listen)) {
        let (Some(asked), Some(limit)) =
            (run.declared_timeout().filter(|asked| asked.giver == Giver::Job), run.timeout())
        else {
            continue;
        };
        if limit.value() != Seconds::ZERO && (asked.value() == Seconds::ZERO || asked.value() > limit.value()) {
            let message = format!(
                "queue:listen kills every job after {}, so {{jobs}} will not get the longer timeout asked for",
                limit.value()
            );
            let finding = RULE
                .at(limit.at, format!("kills after {}", limit.value()))
                .says(message, format!("Use queue:work, or pass --timeout={}.", asked.value().0));
            found.add(
                finding
                    .about("listen")
                    .on(&run)
                    .by(run.worker())
                    .with(asked.at, "asks for longer")
                    .weighing(asked.value().0),
            );
        }
    }
}
