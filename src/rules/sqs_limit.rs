use super::{Findings, Rule};
use crate::laravel::Driver;
use crate::model::{App, Setup};
use crate::source::Seconds;

pub static RULE: Rule = rule!("sqs-limit", Error, check);

/// The longest delay that SQS accepts, and the longest run that Lambda allows.
pub const LIMIT: Seconds = Seconds(900);

fn check(_: &App, setup: &Setup, found: &mut Findings) {
    for run in setup
        .run_per_route()
        .filter(|run| run.route.lane.connection.as_ref().is_some_and(|connection| connection.driver == Driver::Sqs))
    {
        if let Some(delay) = run.settings().delay.known().filter(|delay| delay.value > LIMIT) {
            let message = format!(
                "SQS delays a job by at most {LIMIT}, so dispatching {{jobs}} with a delay of {} throws",
                delay.value
            );
            let finding = RULE
                .at(delay.at, "over the limit")
                .says(message, "Use the scheduler or another connection for long delays.");
            found.add(finding.about("delay").on(&run).with_source(delay, ""));
        }
        if let Some((timeout, vapor)) =
            run.settings().timeout.known().filter(|timeout| timeout.value > LIMIT).zip(setup.vapor.as_ref())
        {
            let message = format!("Vapor stops a job after at most {LIMIT}, but {{jobs}} may need {}", timeout.value);
            let finding = RULE
                .at(timeout.at, "over the limit")
                .says(message, "Split the work into a chain or batch of shorter jobs.");
            found.add(finding.about("timeout").on(&run).with(vapor.at, "runs on Lambda"));
        }
    }
}
