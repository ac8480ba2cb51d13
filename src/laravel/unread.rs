//! Members that look like queue settings but that Laravel does not read.

use super::framework::Php;
use super::settings::{Reader, is_visible};
use super::{Feature, Kind, Settings, Version, backoff_list, names};
use crate::php::Lineage;
use crate::php::ast::{Expr, ExprKind};
use crate::php::eval::{Args, ObjectId, Value};
use crate::source::{Name, Setting, Span};
use std::sync::Arc;

#[derive(Clone, Debug)]
pub struct Unread {
    /// As written: `$timeout`, `timeout()` or `#[Timeout]`.
    pub member: Name,
    pub at: Span,
    pub reason: UnreadReason,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum UnreadReason {
    NotPublic,
    Static,
    /// Laravel calls the method without checking that it is public.
    Uncallable,
    /// This kind and version has no such setting; it may have it in the given form.
    NoSuchSetting(Option<&'static str>),
    /// `retry_after` belongs to a connection.
    ConnectionSetting,
    /// Listeners are queued without being constructed.
    SetInConstructor,
    /// The given member has another value, and wins.
    Shadowed(Name),
    /// The job fails at its first exception, so it never waits to retry.
    OneException(Span),
    /// A deadline replaces the count of attempts.
    Deadline(Span),
}

const PUBLIC_SETTINGS: &[&str] =
    &["timeout", "tries", "backoff", "maxExceptions", "failOnTimeout", "uniqueFor", "queue", "connection"];

pub(super) fn find(
    php: &mut Php,
    lineage: &Arc<Lineage>,
    kind: Kind,
    object: ObjectId,
    settings: &Settings,
) -> Vec<Unread> {
    let version = php.host.config.version;
    let mut found = defeated(lineage, settings);
    for member in lineage.properties() {
        let property = member.item;
        let name = property.name.as_str();
        let is_setting = PUBLIC_SETTINGS.contains(&name) && kind != Kind::Action;
        let reason = match unread_property(name, kind, version) {
            Some(reason) => reason,
            None if is_setting && property.is_static => UnreadReason::Static,
            None if is_setting && !is_visible(property, kind) => UnreadReason::NotPublic,
            None => continue,
        };
        // A mailable's public properties are also its view's data.
        let is_data = property.class_type.is_some()
            || property.promoted
            || (kind == Kind::Mailable && property.default.is_none());
        let in_effect = lineage.property(name).is_some_and(|winner| std::ptr::eq(winner.item, property));
        let mut is_echo = || {
            property
                .default
                .as_ref()
                .is_some_and(|default| agrees(name, &php.evaluate(default, Some(member.scope), None), settings))
        };
        if in_effect && !is_data && !reads_property(lineage, name) && !is_echo() {
            found.push(Unread { member: format!("${name}").into(), at: property.span, reason });
        }
    }
    for method in lineage.methods().map(|member| member.item) {
        let calls_it = |expr: &Expr| {
            expr.as_call().is_some_and(|call| {
                call.name == method.name && call.args.len() <= method.params.len() && call.is_on_own_class()
            })
        };
        if let Some((written, instead)) = unread_method(&method.name, kind, version)
            && method.params.is_empty()
            && !lineage.methods().any(|other| other.item.any(calls_it))
            && !php
                .call_method(object, &method.name, &Args::default())
                .is_some_and(|value| agrees(&method.name, &value, settings))
        {
            found.push(Unread {
                member: written.into(),
                at: method.name_span,
                reason: UnreadReason::NoSuchSetting(instead),
            });
        }
    }
    for attribute in lineage.sources().flat_map(|class| &class.attributes).filter(|_| !version.has(Feature::Attributes))
    {
        if let Some(name) = attribute
            .name
            .strip_prefix(names::ATTRIBUTES)
            .filter(|name| !matches!(*name, "WithoutRelations" | "DeleteWhenMissingModels"))
            && !attribute
                .args
                .first()
                .is_some_and(|arg| agrees(name, &php.evaluate(&arg.value, Some(&lineage.class), None), settings))
        {
            found.push(Unread {
                member: format!("#[{name}]").into(),
                at: attribute.span,
                reason: UnreadReason::NoSuchSetting(Some("a public property")),
            });
        }
    }
    if kind == Kind::Listener {
        found.extend(set_in_constructor(php, lineage, object));
    }
    found.extend(shadowed(php, kind, object));
    found.extend(uncallable(php, lineage, kind, object));
    found
}

/// Whether the setting that `name` imitates has this value anyway.
fn agrees(name: &str, value: &Value, settings: &Settings) -> bool {
    fn same<T: PartialEq>(setting: &Setting<T>, value: Option<T>) -> bool {
        value.is_some() && setting.value() == value.as_ref()
    }
    match name.to_ascii_lowercase().as_str() {
        "timeout" => same(&settings.timeout, value.seconds()),
        "tries" => same(&settings.tries, value.count()),
        "maxexceptions" => same(&settings.max_exceptions, value.count()),
        "uniquefor" => same(&settings.unique_for, value.seconds()),
        "backoff" | "retryafter" => same(&settings.backoff, backoff_list(value)),
        "queue" | "viaqueue" => settings.destinations.iter().all(|own| same(&own.queue, value.name())),
        "connection" | "viaconnection" => settings.destinations.iter().all(|own| same(&own.connection, value.name())),
        _ => false,
    }
}

fn uncallable(php: &mut Php, lineage: &Lineage, kind: Kind, object: ObjectId) -> Vec<Unread> {
    if kind == Kind::Action || lineage.method("__call").is_some() {
        return Vec::new();
    }
    let version = php.host.config.version;
    let (is_listener, is_notification) = (kind == Kind::Listener, kind == Kind::Notification);
    let called = [
        ("tries", version.has(Feature::TriesMethod(kind))),
        ("backoff", version.has(Feature::Backoff) && version.has(Feature::BackoffMethod(kind))),
        ("retryUntil", version.has(Feature::RetryUntil(kind))),
        // A mailable calls its own.
        ("middleware", kind != Kind::Mailable && version.has(Feature::Middleware(kind))),
        ("viaQueue", is_listener && version.has(Feature::ViaQueue(kind))),
        ("viaConnection", is_listener && version.has(Feature::ViaConnection(kind))),
        ("viaQueues", is_notification && version.has(Feature::ViaQueue(kind))),
        ("viaConnections", is_notification && version.has(Feature::ViaConnection(kind))),
        ("broadcastQueue", kind == Kind::Broadcast),
    ];
    let hidden = |(name, is_called): (&str, bool)| {
        let method = is_called.then(|| lineage.method(&name.to_ascii_lowercase()))??.item;
        // Laravel stops at a property that wins over the method.
        let property_wins = !is_listener
            && (name == "retryUntil"
                || (matches!(name, "tries" | "backoff") && !version.has(Feature::MethodBeatsProperty)));
        let mut is_spared = || property_wins && !Reader::new(php, object, kind).property(name).value.is_null();
        (!method.public && !is_spared()).then(|| Unread {
            member: format!("{name}()").into(),
            at: method.name_span,
            reason: UnreadReason::Uncallable,
        })
    };
    called.into_iter().filter_map(hidden).collect()
}

/// Settings that another one leaves nothing to do.
fn defeated(lineage: &Lineage, settings: &Settings) -> Vec<Unread> {
    let backoff = settings.backoff.known().filter(|backoff| backoff.value.iter().any(|delay| delay.0 > 0));
    let one_exception = settings.max_exceptions.known().filter(|limit| limit.value == 1);
    let tries = settings.tries.known().filter(|tries| tries.value > 1);
    let pairs = [
        backoff
            .zip(one_exception)
            .map(|(backoff, limit)| ("backoff", backoff.at, UnreadReason::OneException(limit.at))),
        tries.zip(settings.deadline_at).map(|(tries, deadline)| ("tries", tries.at, UnreadReason::Deadline(deadline))),
    ];
    let is_called = |name: &str| {
        lineage.methods().any(|method| {
            method.item.any(|expr| expr.as_call().is_some_and(|call| call.name == name && call.is_on_own_class()))
        })
    };
    let unused = pairs.into_iter().flatten().filter(|(name, ..)| !reads_property(lineage, name) && !is_called(name));
    unused.map(|(name, at, reason)| Unread { member: name.into(), at, reason }).collect()
}

fn unread_property(name: &str, kind: Kind, version: Version) -> Option<UnreadReason> {
    let modern = version.has(Feature::Backoff);
    let instead = match name {
        "retry_after" => return Some(UnreadReason::ConnectionSetting),
        "timeout" if kind == Kind::Action => Some("$jobTimeout"),
        "tries" if kind == Kind::Action => Some("$jobTries"),
        "backoff" if kind == Kind::Action => Some("$jobBackoff"),
        "retryAfter" if modern => Some("$backoff"),
        "timeoutAt" if modern => Some("retryUntil()"),
        "retryUntil" if kind == Kind::Listener => Some("retryUntil()"),
        "backoff" if !modern => version.has(Feature::RetryAfterProperty).then_some("$retryAfter"),
        "backoff" if !version.has(Feature::BackoffProperty(kind)) => None,
        "maxExceptions" if !version.has(Feature::MaxExceptions(kind)) => None,
        "failOnTimeout" if !version.has(Feature::FailOnTimeout(kind)) => None,
        _ => return None,
    };
    Some(UnreadReason::NoSuchSetting(instead))
}

/// The method as people spell it, and what to use instead.
fn unread_method(name: &str, kind: Kind, version: Version) -> Option<(&'static str, Option<&'static str>)> {
    Some(match name {
        _ if kind == Kind::Action => return None,
        "timeout" => ("timeout()", Some("public $timeout")),
        "maxexceptions" => ("maxExceptions()", Some("public $maxExceptions")),
        "tries" if !version.has(Feature::TriesMethod(kind)) => ("tries()", Some("public $tries")),
        "retryafter" if version.has(Feature::Backoff) => ("retryAfter()", Some("backoff()")),
        "backoff" if !version.has(Feature::Backoff) => {
            ("backoff()", version.has(Feature::RetryAfterProperty).then_some("retryAfter()"))
        }
        "backoff" if !version.has(Feature::BackoffMethod(kind)) => {
            ("backoff()", version.has(Feature::BackoffProperty(kind)).then_some("public $backoff"))
        }
        "retryuntil" if !version.has(Feature::RetryUntil(kind)) => ("retryUntil()", None),
        "middleware" if !version.has(Feature::Middleware(kind)) => ("middleware()", None),
        "viaqueue" if kind != Kind::Listener || !version.has(Feature::ViaQueue(kind)) => {
            ("viaQueue()", Some("onQueue()").filter(|_| kind != Kind::Listener))
        }
        "viaconnection" if kind != Kind::Listener || !version.has(Feature::ViaConnection(kind)) => {
            ("viaConnection()", Some("onConnection()").filter(|_| kind != Kind::Listener))
        }
        _ => return None,
    })
}

/// Whether the class reads the property for purposes of its own.
fn reads_property(lineage: &Lineage, name: &str) -> bool {
    let names_it = |expr: &Expr| {
        expr.as_own_property().is_some_and(|own| own == name)
            || matches!(&expr.kind, ExprKind::StaticProp(_, own) if own == name)
    };
    let mut reads = 0;
    for method in lineage.methods() {
        method.item.each(|expr| match &expr.kind {
            ExprKind::Assign(target, None, _) if names_it(target) => reads -= 1,
            _ => reads += i64::from(names_it(expr)),
        });
    }
    reads > 0
}

fn set_in_constructor(php: &mut Php, lineage: &Arc<Lineage>, unconstructed: ObjectId) -> Vec<Unread> {
    let Some(constructor) = lineage.method("__construct") else { return Vec::new() };
    if !constructor.item.any(|expr| matches!(expr.kind, ExprKind::Assign(..) | ExprKind::Call(_))) {
        return Vec::new();
    }
    let constructed = php.construct(lineage, &Args::unknown(), Span::BUILTIN);
    let lost = |name: &&str| {
        let (before, after) = (php.property(unconstructed, name), php.property(constructed, name));
        let is_dependency = matches!(after.value.data, crate::php::eval::Data::Instance(_));
        (after.value != before.value && !is_dependency && !reads_property(lineage, name)).then(|| Unread {
            member: format!("${name}").into(),
            at: after.at,
            reason: UnreadReason::SetInConstructor,
        })
    };
    PUBLIC_SETTINGS.iter().chain(&["delay"]).filter_map(lost).filter(|unread| unread.at.written().is_some()).collect()
}

fn shadowed(php: &mut Php, kind: Kind, object: ObjectId) -> Vec<Unread> {
    let version = php.host.config.version;
    let method_wins = kind == Kind::Listener || version.has(Feature::MethodBeatsProperty);
    let lineage = php.object(object).lineage.clone();
    let mut reader = Reader::new(php, object, kind);
    let both = |(name, feature): (&str, Feature)| {
        let lineage = lineage.as_ref().filter(|_| version.has(feature) && version.has(Feature::Backoff))?;
        let (property, method) = (reader.property(name), reader.method(name)?);
        // A subclass that overrides its parent's choice means to.
        let (declared, defined) = (lineage.property(name)?.scope, lineage.method(name)?.scope);
        let winner_is_nearer = !Arc::ptr_eq(declared, defined)
            && Arc::ptr_eq(if method_wins { defined } else { declared }, &lineage.class);
        if backoff_list(&property.value)? == backoff_list(&method.value)?
            || winner_is_nearer
            || reads_property(lineage, name)
        {
            return None;
        }
        let (property, method) = ((format!("${name}"), property.at), (format!("{name}()"), method.at));
        let (loser, winner) = if method_wins { (property, method) } else { (method, property) };
        Some(Unread { member: loser.0.into(), at: loser.1, reason: UnreadReason::Shadowed(winner.0.into()) })
    };
    [("tries", Feature::TriesMethod(kind)), ("backoff", Feature::BackoffMethod(kind))]
        .into_iter()
        .filter_map(both)
        .collect()
}
