use super::{Findings, Rule};
use crate::model::{App, Setup};

pub static RULE: Rule = rule!("release-without-attempts", Error, check);

fn check(_: &App, setup: &Setup, found: &mut Findings) {
    for run in setup.runs() {
        let Some(tries) = run.tries().filter(|tries| tries.value() == 1) else { continue };
        let middleware = run
            .settings()
            .middleware
            .iter()
            .filter(|middleware| middleware.releases)
            .map(|middleware| (middleware.at, middleware.name.as_str()));
        for (at, releaser) in
            middleware.chain(run.profile().and_then(|profile| profile.handler.release).map(|at| (at, "release()")))
        {
            let message = format!(
                "{releaser} puts the job back, which spends its only attempt: {{jobs}} will be marked failed instead of running later"
            );
            let alternative = if releaser == "WithoutOverlapping" {
                ", or call dontRelease() if a blocked run may be dropped"
            } else {
                ""
            };
            let finding = RULE
                .at(at, "releases the job")
                .says(message, format!("Give it more tries or a retryUntil(){alternative}."))
                .about(releaser);
            found.add(finding.on(&run).with_effective(&run, &tries, "one attempt"));
        }
    }
}
