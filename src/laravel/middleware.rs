use super::framework::Php;
use crate::php::eval::{Data, Invocation, ObjectId, Value};
use crate::php::short_name;
use crate::source::{Name, Seconds, Setting, Span};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Middleware {
    pub kind: MiddlewareKind,
    pub name: Name,
    /// The `new` that makes it.
    pub at: Span,
    /// It can put the job back on the queue, which spends an attempt.
    pub releases: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum MiddlewareKind {
    Overlap { expiry: Setting<Seconds> },
    Throttle { has_backoff: bool },
    SkipIfBatchCancelled,
    Other,
    Unknown,
}

pub(super) fn is_builtin(class: &str) -> bool {
    class.starts_with(r"Illuminate\Queue\Middleware\") || class == r"Spatie\RateLimitedMiddleware\RateLimited"
}

pub(super) fn construct(php: &mut Php, class: &Name, call: &Invocation) -> Value {
    let object = php.allocate(class, None, call.span);
    let mut releases = true;
    if short_name(class) == "WithoutOverlapping" {
        releases = call.args.get(1, "releaseAfter").is_none_or(|delay| !delay.is_null());
        if let Some(expiry) = call.args.get(2, "expiresAfter") {
            php.set_property(object, "expiresAfter", expiry.clone(), call.span);
        }
    }
    php.set_property(object, "releases", Data::Bool(releases).into(), call.span);
    Data::Object(object).into()
}

/// Every method of the framework's middleware is fluent.
pub(super) fn configure(php: &mut Php, object: ObjectId, call: &Invocation) -> Value {
    let argument = call.args.first();
    let change = match call.name {
        "expireafter" => Some(("expiresAfter", argument)),
        "backoff" => Some(("backoff", argument)),
        "releaseafter" => Some(("releases", Data::Bool(!argument.is_null()).into())),
        "dontrelease" => Some(("releases", Data::Bool(false).into())),
        _ => None,
    };
    if let Some((property, value)) = change {
        php.set_property(object, property, value, call.own_span());
    }
    Data::Object(object).into()
}

/// The middleware in a value that `middleware()` returns or `through()` takes.
pub(super) fn read(php: &mut Php, list: &Value) -> Vec<Middleware> {
    let unknown =
        || Middleware { kind: MiddlewareKind::Unknown, name: Name::default(), at: Span::BUILTIN, releases: false };
    let mut found = Vec::new();
    for option in list.options() {
        match &option.data {
            Data::Null => {}
            Data::Array(items) => {
                found.extend(items.values().flat_map(|item| read(php, item)).chain(items.open.then(unknown)))
            }
            Data::Object(object) => found.push(describe(php, *object)),
            _ => found.push(unknown()),
        }
    }
    found
}

fn describe(php: &mut Php, object: ObjectId) -> Middleware {
    let (class, at) = (php.object(object).class.clone(), php.object(object).span);
    let name = Name::from(short_name(&class));
    if let Some(lineage) = &php.object(object).lineage {
        let releases = lineage.method("handle").is_some_and(|handle| {
            let job = handle.item.params.first().map(|param| &param.name);
            handle.item.any(|expr| {
                expr.as_call()
                    .is_some_and(|call| call.name == "release" && job.is_some_and(|job| call.is_on_variable(job)))
            })
        });
        let kind = if lineage.external_parent.is_some() { MiddlewareKind::Unknown } else { MiddlewareKind::Other };
        return Middleware { kind, name, at, releases };
    }
    let kind = match name.as_str() {
        "WithoutOverlapping" => {
            let expiry = php.property(object, "expiresAfter");
            MiddlewareKind::Overlap { expiry: expiry.value.setting(expiry.at, Value::duration) }
        }
        "ThrottlesExceptions" | "ThrottlesExceptionsWithRedis" => {
            MiddlewareKind::Throttle { has_backoff: php.property(object, "backoff").value.truth() != Some(false) }
        }
        "SkipIfBatchCancelled" => MiddlewareKind::SkipIfBatchCancelled,
        _ => MiddlewareKind::Other,
    };
    let can_release =
        ["WithoutOverlapping", "RateLimited", "ThrottlesExceptions"].iter().any(|known| name.starts_with(known));
    Middleware { kind, releases: can_release && php.property(object, "releases").value.truth() == Some(true), name, at }
}
