use super::{Findings, Literal, Rule, Site};
use crate::laravel::{Feature, Kind, MiddlewareKind};
use crate::model::{App, Giver, Run, Setup};
use crate::source::{Name, Seconds, Setting};

pub static RULE: Rule = rule!("tries-without-backoff", Warning, check);

fn check(app: &App, setup: &Setup, found: &mut Findings) {
    let profiles = setup.survey.jobs.iter().filter_map(|job| job.profile.as_ref());
    // A property in a parent could clash with, or hide, what a subclass declares.
    let parents_of_spaced: rustc_hash::FxHashSet<&Name> =
        profiles.filter(|profile| profile.declares_backoff).flat_map(|profile| &profile.supertypes).collect();
    let (flag, property) =
        if app.version.has(Feature::Backoff) { ("backoff", "backoff") } else { ("delay", "retryAfter") };
    for run in setup.runs().filter(|run| run.lacks_backoff() && !spaces_itself(run)) {
        let (at, giver, tries, attempts) = match (run.settings().deadline_at, run.declared_tries()) {
            (Some(at), _) => {
                let window = run.settings().retry_until.value().map(|window| format!("for {}", window.roughly()));
                (at, Giver::Job, 0, format!("retries {}", window.as_deref().unwrap_or("until a deadline")))
            }
            (None, Some(tries)) if tries.value() == 0 => (tries.at, tries.giver, 0, "unlimited tries".to_string()),
            (None, Some(tries)) if tries.value() > 1 => {
                (tries.at, tries.giver, tries.value(), format!("{} tries", tries.value()))
            }
            _ => continue,
        };
        // Long enough for a service to recover, and short enough that all retries fit in an hour.
        let delay = (Seconds::HOUR.0 / tries.saturating_sub(1).max(1)).clamp(1, 30);
        let class = run
            .profile()
            .filter(|profile| giver == Giver::Job && app.version.has(Feature::BackoffProperty(profile.kind)));
        let (help, site) = match (class, run.backoff()) {
            (_, Some(zero)) => {
                (format!("Raise the backoff to {delay}, or to a list of growing delays."), Site::value(zero.source))
            }
            (Some(profile), None) => {
                let name = if profile.kind == Kind::Action { "jobBackoff" } else { property };
                let is_free = !profile.declares_backoff && !parents_of_spaced.contains(&profile.class);
                let beside = run.settings().tries.written_at().filter(|tries| profile.body.contains(*tries));
                (
                    format!("Add public ${name} = {delay}; to the class."),
                    is_free.then_some(Site::Property { class: profile.at, beside, name }),
                )
            }
            (None, None) if run.worker().supervisor().is_some() => {
                (format!("Add '{flag}' => {delay} to the supervisor."), Site::option(run.worker(), flag, flag))
            }
            (None, None) => {
                (format!("Add --{flag}={delay} to the worker command."), Site::option(run.worker(), flag, flag))
            }
        };
        let message =
            format!("{attempts} with no backoff: {{jobs}} will retry at once, while whatever failed is still down");
        let finding = RULE
            .at(at, attempts)
            .says(message, help)
            .on(&run)
            .by(run.worker())
            .inheriting(run.worker(), run.settings().backoff.is_unset());
        let finding =
            run.backoff().into_iter().fold(finding, |finding, zero| finding.with_source(zero.source, "a backoff of 0"));
        found.add(finding.fixed_by(site, Literal::Number(delay)));
    }
}

/// Whether the job may delay its retries, or stop them, by other means.
fn spaces_itself(run: &Run) -> bool {
    let settings = run.settings();
    matches!(settings.max_exceptions, Setting::Unknown)
        || settings.max_exceptions.value() == Some(&1)
        || run.profile().is_some_and(|profile| profile.handler.retries_by_hand)
        || settings.middleware.iter().any(|middleware| {
            matches!(middleware.kind, MiddlewareKind::Throttle { has_backoff: true } | MiddlewareKind::Unknown)
        })
}
