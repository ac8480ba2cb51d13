use super::{Findings, Rule};
use crate::laravel::{Driver, Feature, Via};
use crate::model::{App, Setup};

pub static RULE: Rule = rule!("dispatch-before-commit", Warning, check);

fn check(app: &App, setup: &Setup, found: &mut Findings) {
    for run in
        setup.run_per_route().filter(|run| !matches!(run.dispatch.via, Via::ChainLink | Via::BatchLink | Via::Unseen))
    {
        let (Some(transaction), Some(connection)) = (run.dispatch.transaction, &run.route.lane.connection) else {
            continue;
        };
        let after_commit = run.settings().after_commit.clone().or(connection.after_commit.clone());
        // A job in a table of the same database is itself part of the transaction.
        let is_elsewhere =
            connection.storage.value().zip(setup.web.database.as_ref()).is_some_and(|(jobs, data)| jobs != data);
        if after_commit.value() != Some(&false)
            || connection.driver == Driver::Unknown
            || (connection.driver == Driver::Database && !is_elsewhere)
        {
            continue;
        }
        let help = match app.version.has(Feature::AfterCommit) {
            true => format!(
                "Call ->afterCommit() on the dispatch, or set 'after_commit' => true on the {} connection.",
                connection.name
            ),
            false => "Dispatch it after the transaction.".to_string(),
        };
        let message = "a dispatch inside a transaction: {jobs} can start before the data is committed, and will run even after a rollback";
        found.add(
            RULE.at(run.dispatch.at, "sent at once")
                .says(message, help)
                .about(run.dispatch.caller.clone())
                .on(&run)
                .with(transaction, "the transaction starts here"),
        );
    }
}
