//! The calls that put something on a queue, or say where it goes.

use super::actions::{DECORATOR, decorate};
use super::sites::{self, BATCH, CHAIN, CLOSURE, QueueRoute, Via, objects_in};
use super::{Php, SETTINGS};
use crate::laravel::names::{self, is_facade};
use crate::laravel::settings::Placement;
use crate::php::Lineage;
use crate::php::ast::{Call, ExprKind, Target};
use crate::php::eval::{Args, Array, Data, Entry, Host, Invocation, Key, ObjectId, Receiver, Slot, Value};
use crate::source::{Name, Span, Text};

const QUEUE_CONNECTION: &str = "QueueConnection";

pub(super) fn wants_arguments(php: &Php, call: &Call) -> bool {
    let takes_job = call.first_arg().is_some_and(|first| first.as_str().is_none());
    match (call.class(), call.name.as_str()) {
        (Some(class), _) if is_facade(class, "Bus") || is_facade(class, "Queue") => true,
        (Some(class), _) if php.host.tracks(class) => {
            !call.args.is_empty() && php.code.lineage(class).is_some_and(|lineage| takes_settings(&lineage))
        }
        (
            _,
            "onqueue" | "onconnection" | "allonqueue" | "allonconnection" | "delay" | "through" | "chain" | "job"
            | "withchain",
        ) => true,
        (_, "queue" | "later" | "queueon" | "lateron" | "pushon" | "bulk") => true,
        (_, "command") => call
            .first_arg()
            .is_some_and(|first| first.any(|part| part.as_str().is_some_and(|text| text.contains("queue:")))),
        (_, name) => name.starts_with("dispatch") && takes_job && !matches!(call.target, Target::Static(_)),
    }
}

/// Whether a constructor argument may end up in a setting.
fn takes_settings(lineage: &Lineage) -> bool {
    let varies = |value: &crate::php::ast::Expr| value.any(|part| matches!(part.kind, ExprKind::Var(_)));
    lineage.methods().filter(|method| method.item.name == "__construct").any(|constructor| {
        constructor.item.params.iter().any(|param| param.promoted && SETTINGS.contains(&&*param.name))
            || constructor.item.any(|expr| match &expr.kind {
                ExprKind::Assign(target, _, value) => {
                    target.as_own_property().is_some_and(|name| SETTINGS.contains(&&**name)) && varies(value)
                }
                ExprKind::Call(call) => {
                    matches!(&*call.name, "onqueue" | "onconnection" | "delay") && call.first_arg().is_some_and(varies)
                }
                _ => false,
            })
    })
}

pub(super) fn call(php: &mut Php, call: &Invocation) -> Option<Value> {
    php.host.catalog?;
    match &call.receiver {
        Receiver::New(_) => None,
        Receiver::Function => send(php, call),
        Receiver::Static(class) if is_facade(class, "Bus") && call.name == "dispatch" => {
            Some(dispatch(php, &call.args.first(), Via::Bus, call.span))
        }
        Receiver::Static(class) if is_facade(class, "Bus") && matches!(call.name, "batch" | "chain") => {
            let jobs = if call.args.positional.len() > 1 {
                Array::list(call.args.positional.clone()).into()
            } else {
                call.args.first()
            };
            Some(group(php, if call.name == "batch" { BATCH } else { CHAIN }, &jobs, call))
        }
        Receiver::Static(class) if is_facade(class, "Queue") => queue_facade(php, call),
        Receiver::Static(class) if is_facade(class, "Artisan") && call.name == "queue" => {
            let command = Data::Object(php.allocate(&CLOSURE.into(), None, call.span)).into();
            Some(dispatch(php, &command, Via::Dispatch, call.span))
        }
        Receiver::Static(class) => {
            dispatchable(php, class, call).or_else(|| (!defines(php, class, call)).then(|| send(php, call)).flatten())
        }
        Receiver::Method(base) => match &base.data {
            Data::Object(object) => on_object(php, *object, call),
            Data::Instance(class) if defines(php, class, call) => None,
            Data::Array(_) => None,
            _ => send(php, call),
        },
    }
}

/// Whether the app has its own version of this method, which is then followed instead.
fn defines(php: &Php, class: &Name, call: &Invocation) -> bool {
    call.args.all().any(|value| !objects_in(value).is_empty())
        && php.code.lineage(class).is_some_and(|lineage| lineage.method(call.name).is_some())
}

fn object(id: ObjectId) -> Value {
    Data::Object(id).into()
}

fn in_transaction<T>(php: &mut Php, opened_at: Option<Span>, run: impl FnOnce(&mut Php) -> T) -> T {
    let outer = sites::open_transaction(php);
    sites::set_transaction(php, opened_at);
    let result = run(php);
    sites::set_transaction(php, outer);
    result
}

/// Surveys a closure that runs after the current transaction, if at all.
fn run_later(php: &mut Php, closure: &Value) {
    if let Data::Closure(_) = closure.data {
        in_transaction(php, None, |php| php.perhaps(|php| php.call_value(closure, &Args::unknown())));
    }
}

/// Turns closures into the jobs that wrap them.
fn as_jobs(php: &mut Php, value: &Value, at: Span) -> Value {
    value.map(|option| match &option.data {
        Data::Closure(_) => {
            run_later(php, option);
            object(php.allocate(&CLOSURE.into(), None, at))
        }
        Data::Array(items) => {
            Array::list(items.entries().map(|entry| Entry { value: as_jobs(php, &entry.value, at), ..entry.clone() }))
                .with_open(items.open)
                .into()
        }
        _ => option.clone(),
    })
}

/// The job itself stands for its `PendingDispatch`, whose methods only pass through to it.
fn dispatch(php: &mut Php, job: &Value, via: Via, at: Span) -> Value {
    let job = as_jobs(php, job, at);
    sites::note(php, &job, via, at, &Placement::Own);
    job
}

fn group(php: &mut Php, class: &str, jobs: &Value, call: &Invocation) -> Value {
    let jobs = as_jobs(php, jobs, call.span);
    let group = php.allocate(&class.into(), None, call.span);
    php.set_property(
        group,
        "jobs",
        if jobs.as_object().is_some() { Array::list([jobs]).into() } else { jobs },
        call.span,
    );
    dispatch(php, &object(group), Via::Dispatch, Span { end: call.syntax.name_span.end, ..call.span })
}

/// `Job::dispatch()` and the other static methods of `Dispatchable` and of actions.
fn dispatchable(php: &mut Php, class: &Name, call: &Invocation) -> Option<Value> {
    let (via, skipped) = match call.name {
        "dispatch" | "broadcast" | "withchain" | "makejob" | "makeuniquejob" => (Via::Dispatch, 0),
        "dispatchif" | "dispatchunless" => (Via::Dispatch, 1),
        "dispatchsync" | "dispatchnow" | "dispatchafterresponse" => (Via::Inline, 0),
        _ => return None,
    };
    // `parent::dispatch()` builds the class that was called.
    let forwarded = matches!(
        call.syntax.target,
        Target::Static(crate::php::ast::ClassRef::Own | crate::php::ast::ClassRef::Parent)
    );
    let named = php.code.lineage(class)?;
    if named.method(call.name).is_some() {
        return None;
    }
    let lineage =
        php.called_class().filter(|_| forwarded).and_then(|called| php.code.lineage(&called)).unwrap_or(named);
    let args = if call.name == "withchain" { Args::unknown() } else { call.args.skip(skipped) };
    let job = match () {
        _ if lineage.is_any(names::ACTION) => object(decorate(php, &lineage, call.span)),
        _ if php.host.tracks(&lineage.class.name) || lineage.is_any(names::DISPATCHABLE) => {
            object(php.construct(&lineage, &args, call.span))
        }
        _ => return None,
    };
    Some(match call.name {
        "makejob" | "makeuniquejob" => job,
        "withchain" => {
            let mut links = Array::list([job]);
            links.merge(&call.args.first());
            group(php, CHAIN, &links.into(), call)
        }
        _ => dispatch(php, &job, via, call.span),
    })
}

/// Calls that are known by their name and by the job among their arguments, whatever they are made on.
fn send(php: &mut Php, call: &Invocation) -> Option<Value> {
    let (first, at) = (call.args.first(), call.own_span());
    let is_closure = matches!(first.data, Data::Closure(_));
    let is_function = matches!(call.receiver, Receiver::Function);
    match call.name {
        "transaction" if is_closure => {
            let opening = Span { end: call.syntax.name_span.end, ..call.span };
            return Some(in_transaction(php, Some(opening), |php| php.call_value(&first, &Args::unknown())));
        }
        "aftercommit" | "defer" | "terminating" if is_closure => run_later(php, &first),
        "begintransaction" => sites::set_transaction(php, Some(call.span)),
        "commit" | "rollback" => sites::set_transaction(php, None),
        "command" | "exec" if !is_function => schedule_command(php, call)?,
        "job" if !is_function => schedule_job(php, call)?,
        "dispatch" if is_function && is_closure => {
            return Some(dispatch(php, &first, Via::Dispatch, call.syntax.name_span));
        }
        _ => {
            let job = call.args.all().filter(|value| !objects_in(value).is_empty()).last()?.clone();
            return send_job(php, &job, call, at);
        }
    }
    Some(Value::UNKNOWN)
}

fn send_job(php: &mut Php, job: &Value, call: &Invocation, at: Span) -> Option<Value> {
    let via = match call.name {
        "dispatch" | "dispatchtoqueue" | "dispatch_if" | "event" | "broadcast" | "notify" | "send" => Via::Dispatch,
        "dispatch_sync"
        | "dispatch_now"
        | "dispatchsync"
        | "dispatchnow"
        | "dispatchafterresponse"
        | "notifynow"
        | "sendnow"
        | "call" => Via::Inline,
        "queue" | "later" | "queueon" | "lateron" | "onqueue" => {
            let given =
                |position, name| call.args.get(position, name).filter(|value| objects_in(value).is_empty()).cloned();
            let (queue, delay) = match call.name {
                "queue" => (given(1, "queue"), None),
                "later" => (given(2, "queue"), given(0, "delay")),
                _ => (given(0, "queue"), given(1, "delay")),
            };
            for mailable in objects_in(job) {
                for (name, value) in
                    [("queue", &queue), ("delay", &delay), ("queuedByCall", &Some(Data::Bool(true).into()))]
                {
                    value.iter().for_each(|value| php.set_property(mailable, name, value.clone(), at));
                }
            }
            Via::Dispatch
        }
        // Jobs added to a running batch go wherever that batch does.
        "add" if matches!(&call.syntax.target, Target::Method(base) if names_batch(base)) => {
            let batch = group(php, BATCH, job, call).as_object()?;
            ["connection", "queue"].into_iter().for_each(|name| php.set_property(batch, name, Value::UNKNOWN, at));
            return Some(Value::UNKNOWN);
        }
        _ => return None,
    };
    Some(dispatch(php, job, via, at))
}

fn names_batch(base: &crate::php::ast::Expr) -> bool {
    match &base.kind {
        ExprKind::Var(name) => name == "batch",
        ExprKind::Call(call) => matches!(&*call.name, "batch" | "findbatch"),
        _ => false,
    }
}

fn on_object(php: &mut Php, id: ObjectId, call: &Invocation) -> Option<Value> {
    let (class, lineage) = (php.object(id).class.clone(), php.object(id).lineage.clone());
    let is_job = php.object(id).span != Span::BUILTIN && php.host.tracks(&class);
    if is_job && matches!(call.name, "handle" | "__invoke") {
        dispatch(php, &object(id), Via::Inline, call.span);
        return Some(Value::UNKNOWN);
    }
    if lineage.as_ref().is_some_and(|lineage| lineage.method(call.name).is_some()) {
        return None;
    }
    if class == QUEUE_CONNECTION {
        let connection = php.property(id, "connection");
        return push(php, connection, call);
    }
    let first = call.args.first();
    let changes: Vec<(&str, Value)> = match call.name {
        "onqueue" => vec![("queue", first)],
        "onconnection" => vec![("connection", first)],
        "allonqueue" => vec![("queue", first.clone()), ("chainQueue", first)],
        "allonconnection" => vec![("connection", first.clone()), ("chainConnection", first)],
        "delay" => vec![("delay", first)],
        "withoutdelay" => vec![("delay", Data::Int(0).into())],
        "aftercommit" | "beforecommit" => vec![("afterCommit", Data::Bool(call.name == "aftercommit").into())],
        "afterresponse" => vec![("afterResponse", first.or_else(|| Data::Bool(true).into()))],
        "through" => vec![("middleware", first)],
        "chain" => vec![("chained", as_jobs(php, &first, call.span))],
        "settimeout" if class == DECORATOR => vec![("timeout", first)],
        "settries" if class == DECORATOR => vec![("tries", first)],
        "setmaxexceptions" if class == DECORATOR => vec![("maxExceptions", first)],
        "add" | "append" if lineage.is_none() => {
            let (added, mut jobs) = (as_jobs(php, &first, call.span), Array::default());
            jobs.merge(&php.property(id, "jobs").value);
            jobs.merge(&if added.as_array().is_some() { added } else { Array::list([added]).into() });
            vec![("jobs", jobs.into())]
        }
        "when" | "unless" => {
            php.perhaps(|php| php.call_value(&call.args.value(1, "callback"), &Args::of([object(id), first])));
            Vec::new()
        }
        // The rest of a job's and a group's methods are fluent, and take callbacks for later.
        _ if lineage.is_none() || is_job => {
            call.args.all().for_each(|callback| run_later(php, callback));
            Vec::new()
        }
        _ => return send(php, call),
    };
    changes.into_iter().for_each(|(name, value)| php.set_property(id, name, value, call.own_span()));
    Some(object(id))
}

fn queue_facade(php: &mut Php, call: &Invocation) -> Option<Value> {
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
            let queue = php.allocate(&QUEUE_CONNECTION.into(), None, at);
            php.set_property(queue, "connection", first, at);
            return Some(object(queue));
        }
        _ => return push(php, Slot::builtin(Value::NULL), call),
    }
    Some(Value::NULL)
}

fn push(php: &mut Php, connection: Slot, call: &Invocation) -> Option<Value> {
    let (job, queue, delay) = match call.name {
        "push" | "bulk" => (0, 2, None),
        "pushon" => (1, 0, None),
        "later" => (1, 3, Some(0)),
        "lateron" => (2, 0, Some(1)),
        _ => return None,
    };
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

fn schedule_job(php: &mut Php, call: &Invocation) -> Option<()> {
    let mut job = call.args.first();
    if let Some(lineage) = job.as_str().and_then(|class| php.code.lineage(class)) {
        job = object(php.construct(&lineage, &Args::default(), call.span));
    }
    job.as_object()?;
    let at = call.own_span();
    // An app's own scheduler may mean anything by the other arguments.
    let is_own = matches!(&call.receiver, Receiver::Static(class) if php.code.lineage(class).is_some());
    let given = [(2, "connection"), (1, "queue")].map(|(position, name)| Slot {
        value: if is_own { Value::UNKNOWN } else { call.args.value(position, name) },
        at,
    });
    sites::note(php, &job, Via::Dispatch, at, &Placement::Prefer(given));
    Some(())
}

fn schedule_command(php: &mut Php, call: &Invocation) -> Option<()> {
    let sources = php.code.sources;
    let locate = |text: &str, span: Option<Span>| {
        span.and_then(Span::written)
            .map_or(Text::plain(text), |span| Text::aligned(text, &Text::at(sources.slice(span), span)))
    };
    let command = call.args.first();
    let line = locate(&command.text(), command.origin.literal.or(call.syntax.first_arg().map(|first| first.span)));
    let mut words: Vec<Text> = line
        .split_whitespace()
        .skip_while(|word| !word.starts_with("queue:"))
        .map(|word| line.part(word.trim_matches(['"', '\''])))
        .collect();
    words.first()?;
    let parameters = call.args.value(1, "parameters");
    for (key, entry) in parameters.as_array().into_iter().flat_map(Array::iter) {
        let value = locate(&entry.value.name().unwrap_or_else(|| entry.value.text()), entry.value.origin.literal);
        words.push(match key {
            Key::Int(_) => value,
            Key::Str(flag) => Text::join([&locate(flag, Some(entry.key_span)), &value], "="),
        });
    }
    if !parameters.is_null() && parameters.as_array().is_none_or(|array| array.open) {
        words.push(Text::unknown());
    }
    php.host.sites.record.scheduled.push(words);
    Some(())
}
