//! The queue manager and its connections, which push a job without asking it where to go.

use super::Php;
use super::bus::as_jobs;
use super::sites::{self, QueueRoute, Via, objects_in};
use crate::laravel::settings::Placement;
use crate::php::eval::{Args, Data, Entry, Invocation, Key, ObjectId, Slot, Value};
use crate::source::{Name, Span};

const CONNECTION: &str = "QueueConnection";
/// A connection that only remembers the queue that it is asked to push on.
const PROBE: &str = "QueueProbe";

/// Whether the container gives the manager, or its default connection, for this name.
pub(super) fn is_service(name: &str) -> bool {
    matches!(
        name,
        "queue"
            | r"Illuminate\Queue\QueueManager"
            | r"Illuminate\Contracts\Queue\Factory"
            | r"Illuminate\Contracts\Queue\Queue"
    )
}

pub(super) fn is_connection(class: &str) -> bool {
    matches!(class, CONNECTION | PROBE)
}

pub(super) fn on_connection(php: &mut Php, id: ObjectId, call: &Invocation) -> Option<Value> {
    if php.object(id).class == PROBE {
        php.set_property(id, "queue", call.args.value(Positions::of(call)?.queue, "queue"), call.own_span());
        return Some(Value::UNKNOWN);
    }
    let connection = php.property(id, "connection");
    push(php, connection, call)
}

/// The queue on which a job's own `queue()` method pushes it.
pub(in crate::laravel) fn own_push(php: &mut Php, job: ObjectId) -> Slot {
    let probe = php.allocate(&PROBE.into(), None, Span::BUILTIN);
    php.set_property(probe, "queue", Value::UNKNOWN, Span::BUILTIN);
    php.call_method(job, "queue", &Args::of([probe, job].map(|object| Data::Object(object).into())));
    php.property(probe, "queue")
}

/// Where a push takes each argument.
struct Positions {
    job: usize,
    queue: usize,
    delay: Option<usize>,
}

impl Positions {
    fn of(call: &Invocation) -> Option<Positions> {
        let (job, queue, delay) = match call.name {
            "push" | "bulk" => (0, 2, None),
            "pushon" => (1, 0, None),
            "later" => (1, 3, Some(0)),
            "lateron" => (2, 0, Some(1)),
            _ => return None,
        };
        Some(Positions { job, queue, delay })
    }
}

pub(super) fn manager(php: &mut Php, call: &Invocation) -> Option<Value> {
    let (first, at) = (call.args.first(), call.span);
    let route = |from: Name, connection: &Value, queue: &Value| QueueRoute {
        from,
        connection: connection.setting(at, Value::name),
        queue: queue.setting(at, Value::name),
    };
    let connection = call.args.value(2, "connection");
    let listed = |single: &str| -> Vec<QueueRoute> {
        let Some(map) = first.as_array() else {
            return Vec::from_iter(first.name().map(|from| route(from, &connection, &call.args.value(1, single))));
        };
        let entry = |(key, entry): (&Key, &Entry)| match entry.value.as_array() {
            Some(pair) => route(key.value().text(), &pair.get("0"), &pair.get("1")),
            None => route(key.value().text(), &connection, &entry.value),
        };
        map.iter().map(entry).collect()
    };
    match call.name {
        "route" => php.host.sites.record.routes.extend(listed("queue")),
        "forward" => php.host.sites.record.forwards.extend(listed("to")),
        "connection" => {
            let queue = php.allocate(&CONNECTION.into(), None, at);
            php.set_property(queue, "connection", first, at);
            return Some(Data::Object(queue).into());
        }
        _ => return push(php, Slot::builtin(Value::NULL), call),
    }
    Some(Value::NULL)
}

fn push(php: &mut Php, connection: Slot, call: &Invocation) -> Option<Value> {
    let Positions { job, queue, delay } = Positions::of(call)?;
    let jobs = as_jobs(php, &call.args.value(job, if call.name == "bulk" { "jobs" } else { "job" }), call.span);
    for job in objects_in(&jobs) {
        php.set_property(job, "delay", delay.map_or(Value::NULL, |delay| call.args.value(delay, "delay")), call.span);
    }
    sites::note(
        php,
        &jobs,
        Via::Push,
        call.span,
        &Placement::Force([connection, Slot { value: call.args.value(queue, "queue"), at: call.span }]),
    );
    Some(Value::UNKNOWN)
}
