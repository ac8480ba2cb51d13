use super::{Findings, Rule};
use crate::model::{App, Setup};

pub static RULE: Rule = rule!("queue-wait-unmonitored", Advice, check);

fn check(app: &App, setup: &Setup, found: &mut Findings) {
    for horizon in &setup.horizon {
        if !app.hooks.alerts_on_waits {
            let help =
                "Call Horizon::routeMailNotificationsTo() or its Slack or SMS sibling, or listen for LongWaitDetected.";
            found.add(
                RULE.at(horizon.waits_at, "a long wait only fires an event")
                    .says("Horizon's long-wait alert reaches nobody, so a stalled queue goes unnoticed", help),
            );
        }
        let is_served = |key: &str| {
            key.split_once(':').is_some_and(|(_, queues)| {
                setup
                    .workers
                    .iter()
                    .any(|worker| queues.split(',').all(|queue| worker.queues.iter().any(|own| own == queue)))
            })
        };
        for wait in horizon.disabled_waits.iter().filter(|wait| is_served(&wait.value)) {
            let message = format!("waits on {} are never reported", wait.value);
            found.add(
                RULE.at(wait.at, "0 turns the alert off")
                    .says(message, "Set the longest wait that is acceptable, in seconds.")
                    .about(wait.value.clone()),
            );
        }
    }
    if let Some(at) = app.hooks.depth_monitor.filter(|_| setup.horizon.is_empty()) {
        let message = "only the depth of the queues is watched, so a short queue that has stopped goes unnoticed";
        found.add(RULE.at(at, "counts jobs").says(message, "Also alert on how long the oldest job has waited."));
    }
}
