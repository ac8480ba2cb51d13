use super::{Findings, Rule};
use crate::laravel::Driver;
use crate::model::{App, Setup};
use crate::source::Seconds;

pub static RULE: Rule = rule!("block-for-forever", Warning, check);

fn check(_: &App, setup: &Setup, found: &mut Findings) {
    for connection in setup.used_connections().into_iter().filter(|connection| connection.driver == Driver::Redis) {
        if let Some(zero) = connection.block_for.known().filter(|wait| wait.value == Seconds::ZERO) {
            let message = format!(
                "block_for is 0 on {}, so an idle worker waits for ever and misses stop signals, delayed jobs and its other queues",
                connection.name
            );
            let finding = RULE.at(zero.at, "blocks until a job arrives").says(message, "Set it to 5, or to null.");
            found.add(finding.about(connection.name.clone()).with_source(zero, ""));
        }
    }
}
