//! The overlap locks that jobs take.

use super::Literal;
use crate::laravel::{Middleware, MiddlewareKind};
use crate::model::{App, Effective, Giver, Run, Setup};
use crate::source::{Seconds, Setting};

pub fn overlap_locks(setup: &Setup) -> impl Iterator<Item = (Run<'_>, &Middleware, &Setting<Seconds>)> {
    setup.runs().flat_map(|run| {
        run.settings().middleware.iter().filter_map(move |middleware| match &middleware.kind {
            MiddlewareKind::Overlap { expiry } => Some((run, middleware, expiry)),
            _ => None,
        })
    })
}

/// An expiry that outlasts the job. There is none if the job's limit says nothing of how long it really takes, for a
/// stranded lock would then block it for hours or days.
pub fn safe_expiry(app: &App, run: &Run) -> Literal {
    let is_telling = |timeout: &Effective<Seconds>| {
        timeout.value() != Seconds::ZERO
            && timeout.value() <= if timeout.giver == Giver::Job { Seconds::DAY } else { Seconds::HOUR }
    };
    let timeout = run.timeout().filter(is_telling).map(|timeout| timeout.value());
    timeout.map_or(Literal::Unknown, |timeout| Literal::Number((timeout + app.margin.max(Seconds(30))).0))
}
