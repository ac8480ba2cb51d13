use super::{Findings, Literal, Rule, Site, locks};
use crate::model::{App, Setup};
use crate::source::{Seconds, Setting};

pub static RULE: Rule = rule!("overlap-lock-never-expires", Error, check);

fn check(app: &App, setup: &Setup, found: &mut Findings) {
    for (run, lock, expiry) in locks::overlap_locks(setup) {
        let site = match expiry {
            Setting::Unset => Some(Site::Call { object: lock.at, method: "expireAfter" }),
            Setting::Known(zero) if zero.value == Seconds::ZERO => Site::value(zero),
            _ => continue,
        };
        let stuck = match run.worker().view.cache.as_ref().map(|cache| cache.driver.as_str()) {
            Some(driver @ ("database" | "dynamodb")) => format!("for 24 hours on the {driver} cache"),
            Some("memcached") => "until memcached evicts it".to_string(),
            Some(driver @ ("redis" | "file")) => format!("for ever on the {driver} cache"),
            _ => "until someone clears it".to_string(),
        };
        let fate = if lock.releases { "be put back until out of attempts" } else { "be dropped without a trace" };
        let value = locks::safe_expiry(app, &run);
        let help = match value {
            Literal::Number(seconds) if run.worker().is_assumed() && run.settings().timeout.is_unset() => {
                format!("Add ->expireAfter({seconds}), or more if your worker's timeout is above the default 60 s.")
            }
            Literal::Number(seconds) => format!("Add ->expireAfter({seconds}), which outlasts the job's timeout."),
            _ => "Give the job the timeout that its work needs, and add ->expireAfter() with more seconds than that."
                .to_string(),
        };
        let message = format!(
            "the overlap lock never expires: after one timeout or killed worker it is held {stuck}, and later runs of {{jobs}} will {fate}"
        );
        let finding = RULE
            .at(lock.at, "no expiry")
            .says(message, help)
            .weighing(run.timeout().map_or(0, |timeout| timeout.value().0));
        found.add(
            expiry
                .known()
                .into_iter()
                .fold(finding, |finding, zero| finding.with_source(zero, "0 means never"))
                .on(&run)
                .fixed_by(site, value),
        );
    }
}
