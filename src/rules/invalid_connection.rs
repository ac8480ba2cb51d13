use super::{Finding, Findings, Rule, Severity};
use crate::laravel::Driver;
use crate::model::{App, Setup, View};
use crate::source::{Name, Sourced};

pub static RULE: Rule = rule!("invalid-connection", Error, check);

fn check(app: &App, setup: &Setup, found: &mut Findings) {
    for run in setup.run_per_route().filter(|run| run.route.names_connection) {
        let named =
            run.route.connection.known().and_then(|name| undefined(app, &setup.web, name, "dispatching {jobs} throws"));
        named.into_iter().for_each(|finding| found.add(finding.on(&run)));
    }
    for worker in &setup.workers {
        let Some(name) = worker.connection_name.known() else { continue };
        undefined(app, &worker.view, name, "the worker cannot start")
            .into_iter()
            .for_each(|finding| found.add(finding.by(worker)));
        let is_not_redis = worker
            .connection
            .as_ref()
            .is_some_and(|connection| !matches!(connection.driver, Driver::Redis | Driver::Custom | Driver::Unknown));
        if worker.supervisor().is_some() && is_not_redis && name.rank().is_evidence() {
            let message =
                format!("Horizon works only with redis, but {} is given the {} connection", worker.name(), name.value);
            found.add(
                RULE.at(name.at, "not redis")
                    .says(message, "Use a redis connection, or run queue:work for this one.")
                    .with_source(name, "")
                    .about("horizon"),
            );
        }
    }
    for view in setup.views() {
        let Some(default) = view.connections.default.known() else { continue };
        undefined(app, view, default, "every dispatch on the default connection throws")
            .into_iter()
            .for_each(|finding| found.add(finding));
        if view.default_connection().is_some_and(|connection| connection.driver == Driver::Null)
            && default.rank().is_evidence()
        {
            let message = "the default connection uses the null driver, which discards every job";
            found.add(
                RULE.at(default.decided_at(), "discards jobs")
                    .says(message, "Use a connection that a worker reads, or sync.")
                    .about("null"),
            );
        }
    }
    for connection in setup.used_connections().into_iter().filter(|connection| connection.driver != Driver::Custom) {
        if let Some(at) = connection.queue_list {
            let message = format!(
                "the queue of the {} connection is a list, but it must be the one name that jobs go to by default",
                connection.name
            );
            found.add(
                RULE.at(at, "a list")
                    .says(message, "Give one name here, and the list to the worker: --queue=high,default.")
                    .about(connection.name.clone()),
            );
        }
    }
}

fn undefined(app: &App, view: &View, name: &Sourced<Name>, consequence: &str) -> Option<Finding> {
    // Laravel Cloud adds its own connection at run time.
    let may_exist = !view.connections.complete || app.hooks.defines_connections || name.value == "cloud";
    if may_exist || view.connections.get(&name.value).is_some() {
        return None;
    }
    let defined: Vec<&str> = view
        .connections
        .iter()
        .filter(|connection| connection.driver != Driver::Null)
        .map(|connection| connection.name.as_str())
        .collect::<std::collections::BTreeSet<_>>()
        .into_iter()
        .collect();
    let package = app.packages.that_may_register(&name.value);
    let unless = package.map_or(String::new(), |package| format!(", unless {package} registers it"));
    let message = format!("the queue connection {} is not defined{unless}: {consequence}", name.value);
    let finding = RULE
        .at(name.decided_at(), "undefined")
        .says(message, format!("Define it in config/queue.php, or use one of {}.", defined.join(", ")));
    Some(
        finding
            .with(name.at, "used here")
            .about(name.value.clone())
            .capped(Severity::Warning, package.is_some() || name.rank() == crate::source::Rank::Example),
    )
}
