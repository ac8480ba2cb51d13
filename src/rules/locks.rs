//! The overlap locks that jobs take.

use super::Literal;
use crate::laravel::{Middleware, MiddlewareKind};
use crate::model::{App, Run, Setup};
use crate::source::{Seconds, Setting};

pub fn overlap_locks(setup: &Setup) -> impl Iterator<Item = (Run<'_>, &Middleware, &Setting<Seconds>)> {
    setup.runs().flat_map(|run| {
        run.settings().middleware.iter().filter_map(move |middleware| match &middleware.kind {
            MiddlewareKind::Overlap { expiry } => Some((run, middleware, expiry)),
            _ => None,
        })
    })
}

/// An expiry that outlasts the job, if the job has a known limit.
pub fn safe_expiry(app: &App, run: &Run) -> Literal {
    let timeout = run.timeout().map(|timeout| timeout.value()).filter(|timeout| *timeout != Seconds::ZERO);
    timeout.map_or(Literal::Unknown, |timeout| Literal::Number((timeout + app.margin.max(Seconds(30))).0))
}
