//! lorisleiva/laravel-actions, which queues an action inside a `JobDecorator`.

use super::Php;
use crate::php::Lineage;
use crate::php::eval::{Args, Data, ObjectId, Slot};
use crate::source::Span;
use std::sync::Arc;

pub(super) const DECORATOR: &str = "JobDecorator";

/// Each job setting, the action's property for it, and the method that beats that property.
const SETTINGS: [(&str, &str, &str); 9] = [
    ("timeout", "jobTimeout", ""),
    ("tries", "jobTries", ""),
    ("maxExceptions", "jobMaxExceptions", ""),
    ("queue", "jobQueue", ""),
    ("connection", "jobConnection", ""),
    ("backoff", "jobBackoff", "getjobbackoff"),
    ("retryUntil", "jobRetryUntil", "getjobretryuntil"),
    ("uniqueFor", "jobUniqueFor", "getjobuniquefor"),
    ("middleware", "", "getjobmiddleware"),
];

/// The job that runs the action.
pub(in crate::laravel) fn decorate(php: &mut Php, lineage: &Arc<Lineage>, span: Span) -> ObjectId {
    let action = php.construct(lineage, &Args::unknown(), Span::BUILTIN);
    let job = php.allocate(&DECORATOR.into(), None, span);
    php.set_property(job, "action", Data::Object(action).into(), span);
    for (setting, property, method) in SETTINGS {
        let slot = match lineage.method(method) {
            Some(found) => Slot {
                at: found.item.name_span,
                value: php.call_method(action, method, &Args::unknown()).unwrap_or_default(),
            },
            None => php.property(action, property),
        };
        php.set_property(job, setting, slot.value, slot.at);
    }
    php.call_method(action, "configurejob", &Args::of([Data::Object(job).into()]));
    job
}
