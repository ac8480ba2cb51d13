//! What a job's `handle()` does, as far as its own class shows.

use super::framework::Php;
use super::names::is_facade;
use crate::php::ast::{Call, ClassRef, Expr, ExprKind, Function, Op, Part, Stmt, Target};
use crate::php::eval::{ObjectId, Value};
use crate::php::{Lineage, Member};
use crate::source::{Seconds, Sourced, Span};
use std::sync::Arc;

#[derive(Clone, Debug, Default)]
pub struct Handler {
    /// The first `$this->release()`.
    pub release: Option<Span>,
    /// It catches exceptions and releases itself with a delay, which is a backoff by hand.
    pub retries_by_hand: bool,
    pub waits: Vec<(Wait, Sourced<Seconds>)>,
    /// A Guzzle client, when nothing gives its requests a timeout.
    pub unlimited_client: Option<Span>,
    /// A saved attribute that is computed from its own old value, when no lock is taken.
    pub unguarded_update: Option<Span>,
    pub checks_cancellation: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wait {
    Sleep,
    Http,
}

impl Handler {
    pub(super) fn read(php: &mut Php, lineage: &Lineage, this: ObjectId) -> Handler {
        let mut handler = Handler::default();
        let (mut catches, mut delays, mut locks, mut sets_timeout) = (false, false, false, false);
        for method in reachable(lineage) {
            let mut evaluate = |expr: &Expr| php.evaluate(expr, Some(method.scope), Some(this));
            catches |= has_catch(&method.item.body);
            sets_timeout |= method.item.any(|expr| {
                expr.as_str().is_some_and(|text| text == "timeout")
                    || matches!(&expr.kind, ExprKind::ClassConst(_, name) if name == "TIMEOUT")
            });
            handler.unguarded_update = handler.unguarded_update.or_else(|| self_update(method.item));
            method.item.each_call(|call, span| {
                let mut wait = |kind, seconds: Value, at: Span| {
                    handler.waits.extend(seconds.setting(at, Value::seconds).known().map(|known| (kind, known.clone())))
                };
                let own_span = call.name_span.to(span);
                match (&call.target, call.name.as_str(), call.first_arg()) {
                    (Target::Function, "sleep", Some(seconds)) => wait(Wait::Sleep, evaluate(seconds), span),
                    (_, "timeout", Some(seconds)) if starts_at_http(call) => {
                        wait(Wait::Http, evaluate(seconds), own_span)
                    }
                    (Target::New(ClassRef::Named(class)), _, options) if class == r"GuzzleHttp\Client" => {
                        let options = options.map_or(Value::NULL, &mut evaluate);
                        match options.as_array().and_then(|options| options.named("timeout")) {
                            Some(timeout) => wait(Wait::Http, timeout.value.clone(), timeout.span),
                            None if !options.is_unknown() => {
                                handler.unlimited_client = Some(Span { end: call.name_span.end, ..span })
                            }
                            None => {}
                        }
                    }
                    (_, "release", delay)
                        if (call.is_on_this() && lineage.method("release").is_none())
                            || call.is_on_own_property("job") =>
                    {
                        handler.release.get_or_insert(span);
                        delays |= delay.is_some_and(|delay| evaluate(delay).count() != Some(0));
                    }
                    (_, "lock" | "lockforupdate" | "sharedlock" | "funnel" | "withoutoverlapping", _) => locks = true,
                    (_, "cancelled" | "canceled" | "batching", _) => handler.checks_cancellation = true,
                    _ => {}
                }
            });
        }
        Handler {
            retries_by_hand: catches && delays,
            unguarded_update: handler.unguarded_update.filter(|_| !locks),
            unlimited_client: handler.unlimited_client.filter(|_| !sets_timeout),
            ..handler
        }
    }
}

/// The handler and the methods of the class that it calls.
fn reachable(lineage: &Lineage) -> Vec<Member<'_, Arc<Function>>> {
    let mut names: Vec<&str> = vec!["handle", "__invoke", "asjob"];
    let mut methods = Vec::new();
    let mut next = 0;
    while let Some(name) = names.get(next).copied().filter(|_| next < 500) {
        next += 1;
        let calls_parent = |method: &Member<Arc<Function>>| {
            method.item.any(|expr| {
                expr.as_call()
                    .is_some_and(|call| call.name == name && matches!(call.target, Target::Static(ClassRef::Parent)))
            })
        };
        for method in lineage.methods().filter(|method| method.item.name == name) {
            method.item.each_call(|call, _| {
                if call.is_on_own_class() && !names.contains(&call.name.as_str()) {
                    names.push(&call.name);
                }
            });
            let continues = calls_parent(&method);
            methods.push(method);
            if !continues {
                break;
            }
        }
    }
    methods
}

fn has_catch(block: &[Stmt]) -> bool {
    block.iter().any(|stmt| {
        let mut found = matches!(stmt, Stmt::Try { catches, .. } if !catches.is_empty());
        stmt.parts(&mut |part| {
            found = found
                || match part {
                    Part::Block(inner) => has_catch(inner),
                    Part::Expr(expr) => {
                        let mut inside = false;
                        expr.walk(&mut |part| match &part.kind {
                            ExprKind::Closure(closure) => {
                                inside = inside || has_catch(&closure.body);
                                false
                            }
                            _ => true,
                        });
                        inside
                    }
                }
        });
        found
    })
}

fn starts_at_http(call: &Call) -> bool {
    match &call.target {
        Target::Method(base) => base.as_call().is_some_and(starts_at_http),
        _ => call.class().is_some_and(|class| is_facade(class, "Http")),
    }
}

/// Whether two expressions name the same variable or property.
fn same_place(a: &Expr, b: &Expr) -> bool {
    match (&a.kind, &b.kind) {
        (ExprKind::Var(a), ExprKind::Var(b)) => a == b,
        (ExprKind::Prop(a, first), ExprKind::Prop(b, second)) => first == second && same_place(a, b),
        _ => false,
    }
}

fn self_update(function: &Function) -> Option<Span> {
    let builds_on = |value: &Expr, model: &Expr, attribute: &str| {
        let is_old_value = |part: &Expr| matches!(&part.kind, ExprKind::Prop(base, name) if name == attribute && same_place(base, model));
        value.any(|part| matches!(&part.kind, ExprKind::Binary(left, Op::Add | Op::Sub | Op::Mul | Op::Div | Op::Concat, right) if left.any(is_old_value) || right.any(is_old_value)))
    };
    let is_saved = |model: &Expr| {
        function.any(|expr| {
            expr.as_call().is_some_and(|call| {
                call.name.starts_with("save") && matches!(&call.target, Target::Method(base) if same_place(base, model))
            })
        })
    };
    let mut found = None;
    function.each(|expr| match &expr.kind {
        _ if found.is_some() => {}
        ExprKind::Assign(target, op, value) => {
            if let ExprKind::Prop(model, attribute) = &target.kind
                && (op.is_some_and(|op| op != Op::Coalesce) || builds_on(value, model, attribute))
                && !model.is_this()
                && is_saved(model)
            {
                found = Some(expr.span);
            }
        }
        ExprKind::Call(call) if matches!(&*call.name, "update" | "updatequietly" | "fill" | "forcefill") => {
            if let (Target::Method(model), Some(ExprKind::Array(items))) =
                (&call.target, call.first_arg().map(|first| &first.kind))
            {
                found = items
                    .iter()
                    .find(|item| {
                        item.key.as_ref().and_then(Expr::as_str).is_some_and(|key| builds_on(&item.value, model, key))
                    })
                    .map(|item| item.span);
            }
        }
        _ => {}
    });
    found
}
