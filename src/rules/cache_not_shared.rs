use super::{Findings, Rule, Severity};
use crate::laravel::MiddlewareKind;
use crate::model::{App, Run, Setup};
use crate::ops::{Action, Launch, Manager};
use crate::source::Span;

pub static RULE: Rule = rule!("cache-not-shared", Error, check);

fn check(app: &App, setup: &Setup, found: &mut Findings) {
    let is_replicated = |launch: &Launch| {
        launch.keepers.first().is_some_and(|outermost| {
            matches!(outermost.manager, Manager::Compose | Manager::Kubernetes) && outermost.processes > Some(1)
        })
    };
    let unshared_files = setup.workers.iter().filter_map(|worker| worker.launch.as_deref()).any(|launch| {
        launch.container.as_ref().is_some_and(|container| !container.may_share_cache)
            && (setup.containers.len() > 1 || is_replicated(launch))
    });
    let is_unshared = |driver: &str| matches!(driver, "array" | "null") || (driver == "file" && unshared_files);
    for cache in
        setup.views().into_iter().filter_map(|view| view.cache.as_ref()).filter(|cache| is_unshared(&cache.driver))
    {
        let restart = app
            .deploys
            .iter()
            .flat_map(|deploy| &deploy.steps)
            .find(|step| matches!(step.action, Action::QueueRestart | Action::Reload))
            .filter(|_| setup.run_per_route().next().is_some());
        let locks = setup.run_per_route().filter_map(|run| {
            Some((
                Some(run),
                lock(&run)?,
                "takes a lock",
                "the locks of {jobs} are neither seen nor freed by other processes",
            ))
        });
        for (run, at, label, consequence) in locks.chain(
            restart.map(|step| (None, step.at, "signals through the cache", "queue:restart never reaches the workers")),
        ) {
            let scope = if cache.driver == "file" { "each container has its own" } else { "no two processes share it" };
            let message = format!("the cache driver is {}, and {scope}: {consequence}", cache.driver);
            let place = cache.name.decided_at().written().map_or((at, label), |place| (place, "the default cache"));
            let finding = RULE
                .at(place.0, place.1)
                .says(message, "Use the redis or database cache store.")
                .with(at, label)
                .weighing(u64::from(run.is_some()));
            let finding = run
                .iter()
                .fold(finding, |finding, run| finding.on(run))
                .resting_on_stand_in(run.is_none() && setup.workers.is_empty());
            found.add(finding.capped(Severity::Warning, !cache.name.rank().is_evidence()));
        }
    }
}

/// Where the job takes a lock in the default store.
fn lock(run: &Run) -> Option<Span> {
    let overlap =
        run.settings().middleware.iter().find(|middleware| matches!(middleware.kind, MiddlewareKind::Overlap { .. }));
    overlap
        .map(|middleware| middleware.at)
        .or(run.profile().filter(|profile| profile.unique && !profile.chooses_lock_store).map(|profile| profile.at))
}
