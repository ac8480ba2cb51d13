use super::{Findings, Literal, Rule, Site};
use crate::laravel::Feature;
use crate::model::{App, Setup};
use crate::source::Seconds;

pub static RULE: Rule = rule!("worker-not-recycled", Advice, check);

fn check(app: &App, setup: &Setup, found: &mut Findings) {
    for worker in setup
        .workers
        .iter()
        .filter(|worker| !worker.recycles && worker.is_long_lived() && app.version.has(Feature::Backoff))
    {
        let is_supervised = worker.supervisor().is_some();
        let comes_back =
            is_supervised || worker.restarter().is_some_and(|keeper| keeper.restarts.value() == Some(&true));
        let help = if is_supervised {
            "Set 'maxTime' => 3600, or 'maxJobs'."
        } else {
            "Add --max-time=3600 or --max-jobs, once something restarts the worker when it exits."
        };
        let message = format!("{} is never recycled, so leaked memory and stale state build up", worker.name());
        let site = match worker.supervisor().and_then(|supervisor| supervisor.max_time.known()) {
            Some(zero) => Site::value(zero),
            None => Site::option(worker, "max-time", "maxTime"),
        };
        // The workers of one file share a name, and are told apart by what runs them.
        let runner = worker.keepers().last().filter(|keeper| !is_supervised && !keeper.name.is_empty());
        let subject = runner.map_or(worker.name(), |keeper| &keeper.name);
        let finding =
            RULE.at(worker.at, "no job limit and no time limit").says(message, help).about(subject).by(worker);
        found.add(finding.fixed_by(site.filter(|_| comes_back), Literal::Number(Seconds::HOUR.0)));
    }
}
