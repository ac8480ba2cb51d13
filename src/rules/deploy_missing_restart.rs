use super::{Findings, Rule, Severity, restarts};
use crate::model::{App, Setup};
use crate::ops::Action;

pub static RULE: Rule = rule!("deploy-missing-restart", Error, check);

fn check(app: &App, setup: &Setup, found: &mut Findings) {
    for rollout in restarts::rollouts(app, setup) {
        let restarts: Vec<_> = rollout.steps.iter().filter(|step| app.restarts_workers(step)).collect();
        let spares_horizon =
            restarts::runs_horizon(setup) && restarts.iter().all(|step| step.action == Action::QueueRestart);
        let command = restarts::command(setup);
        let finding = match restarts.last() {
            None => {
                let last = rollout.changes().rfind(|step| step.at.file == rollout.deploy.at.file);
                let doing = if rollout.fetches { "replaces the code" } else { "installs and migrates" };
                let message = format!(
                    "{} {doing} but never restarts the workers, so they keep running the old code",
                    rollout.deploy.name
                );
                let (at, label) = last.map_or((rollout.deploy.at, "restarts nothing"), |step| {
                    (step.at, "nothing restarts the workers after this")
                });
                RULE.at(at, label)
                    .says(message, format!("Run php artisan {command} as the last step."))
                    .capped(Severity::Warning, !rollout.fetches)
            }
            Some(restart) if spares_horizon && rollout.steps.iter().all(|step| step.action != Action::Unseen) => {
                let message = "queue:restart leaves Horizon's master process running, with the old configuration and release folder";
                let finding = RULE
                    .at(restart.at, "restarts only Horizon's workers")
                    .says(message, "Run php artisan horizon:terminate as the last step.");
                finding.capped(Severity::Warning, true)
            }
            Some(_) => continue,
        };
        found.add(restarts::with_fix(finding, rollout, setup));
    }
}
