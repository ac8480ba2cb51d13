use super::{Findings, Literal, Rule, Site, locks};
use crate::model::{App, Setup};
use crate::source::Seconds;

pub static RULE: Rule = rule!("overlap-lock-expires-early", Warning, check);

fn check(app: &App, setup: &Setup, found: &mut Findings) {
    for (run, _, expiry) in locks::overlap_locks(setup) {
        let (Some(expiry), Some(timeout)) =
            (expiry.known().filter(|expiry| expiry.value != Seconds::ZERO), run.timeout())
        else {
            continue;
        };
        let limit = match timeout.value() {
            Seconds::ZERO => "without a time limit".to_string(),
            limit if limit >= expiry.value => format!("for {limit}"),
            _ => continue,
        };
        let value = locks::safe_expiry(app, &run);
        let help = match value {
            Literal::Number(seconds) => format!("Raise the expiry to {seconds}."),
            _ => format!("Give the job a timeout below {}.", expiry.value),
        };
        let message = format!(
            "the overlap lock expires after {}, but {{jobs}} may run {limit}: a second run can start beside the first",
            expiry.value
        );
        let finding = RULE
            .at(expiry.at, format!("expires after {}", expiry.value))
            .says(message, help)
            .on(&run)
            .weighing(timeout.value().0);
        // A literal that is the timeout's too would move both.
        let site = Site::value(expiry).filter(|_| expiry.origin.literal != timeout.source.origin.literal);
        found.add(finding.with_effective(&run, &timeout, format!("may run {limit}")).fixed_by(site, value));
    }
}
