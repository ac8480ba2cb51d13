use super::{Findings, Rule, timing};
use crate::model::{App, Setup};
use crate::source::Seconds;

pub static RULE: Rule = rule!("timeout-margin", Warning, check);

fn check(app: &App, setup: &Setup, found: &mut Findings) {
    for race in timing::races(app, setup) {
        let (timeout, limit) = (race.timeout.value(), race.retry_after.value);
        if timeout != Seconds::ZERO && timeout < limit {
            let message = format!(
                "a timeout of {timeout} is only {} below the {} of {limit}: {{jobs}} can be handed out again before being stopped",
                Seconds(limit.0 - timeout.0),
                race.limit_name()
            );
            found.add(race.explain(RULE.at(race.at(), race.label()).says(message, race.remedy())));
        }
    }
}
