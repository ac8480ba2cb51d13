use super::{Findings, Rule, Severity};
use crate::model::{App, Setup};
use crate::ops::Action;

pub static RULE: Rule = rule!("cache-clear-wipes-queue", Error, check);

fn check(app: &App, setup: &Setup, found: &mut Findings) {
    let Some((cache, address)) = setup.web.cache.as_ref().and_then(|cache| Some((cache, cache.redis.as_ref()?))) else {
        return;
    };
    let Some(connection) =
        setup.used_connections().into_iter().find(|connection| connection.redis.as_ref() == Some(address))
    else {
        return;
    };
    let clear = app
        .deploys
        .iter()
        .filter(|deploy| deploy.declared || deploy.for_production)
        .chain(app.rollouts.iter().map(|rollout| &rollout.deploy))
        .flat_map(|deploy| &deploy.steps)
        .find(|step| step.action == Action::ClearCache && step.at.written().is_some());
    let when = if clear.is_some() { "each deploy clears the cache and so" } else { "cache:clear" };
    let message = format!(
        "the cache and the {} queue share redis database {}: {when} deletes every waiting job",
        connection.name, address.database
    );
    let cache_at = (cache.database_at.written().unwrap_or(cache.name.decided_at()), "the cache is in this database");
    let (at, label) = clear.map_or(cache_at, |step| (step.at, "flushes the whole database"));
    let finding = RULE
        .at(at, label)
        .says(message, "Give the cache a redis connection with a database number of its own.")
        .with(cache_at.0, cache_at.1);
    let finding = finding
        .with(connection.storage.written_at().unwrap_or(connection.at), "the jobs are in the same one")
        .with(cache.name.decided_at(), "the default cache");
    found.add(finding.resting_on_stand_in(true).capped(Severity::Warning, clear.is_none()));
}
