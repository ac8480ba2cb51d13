//! Whether the code that is running is inside a database transaction.

use super::Php;
use crate::php::eval::{Data, ObjectId, Slot, Value};
use crate::source::Span;

/// Holds the depth of nesting as a property, so that branches merge it like any other state.
#[derive(Default)]
pub(super) struct Database {
    state: Option<ObjectId>,
    /// How many `transaction()` closures are running.
    closures: u64,
}

fn depth(php: &mut Php) -> Slot {
    php.host.sites.database.state.map_or(Slot::builtin(Value::NULL), |database| php.property(database, "depth"))
}

fn set_depth(php: &mut Php, depth: Slot) {
    let database = php.host.sites.database.state.unwrap_or_else(|| php.allocate_global(&"Database".into()));
    php.host.sites.database.state = Some(database);
    php.set_property(database, "depth", depth.value, depth.at);
}

fn nest(php: &mut Php, levels: i64, at: Span) {
    let value = depth(php).value.map(|depth| Data::Int((depth.count().unwrap_or(0) as i64 + levels).max(0)).into());
    set_depth(php, Slot { value, at });
}

/// Where the transaction starts, if one is open on every path.
pub(super) fn open(php: &mut Php) -> Option<Span> {
    let depth = depth(php);
    (depth.value.truth() == Some(true)).then_some(depth.at)
}

pub(super) fn begin(php: &mut Php, at: Span) {
    let outermost = open(php).unwrap_or(at);
    nest(php, 1, outermost);
}

/// Other things have a `commit()` too, so only the facade's is taken to end what a closure began.
pub(super) fn end(php: &mut Php, is_on_facade: bool) {
    let Slot { value, at } = depth(php);
    if is_on_facade || value.count().is_none_or(|depth| depth > php.host.sites.database.closures) {
        nest(php, -1, at);
    }
}

pub(super) fn inside<T>(php: &mut Php, at: Span, run: impl FnOnce(&mut Php) -> T) -> T {
    let outer = depth(php);
    begin(php, at);
    php.host.sites.database.closures += 1;
    let result = run(php);
    php.host.sites.database.closures -= 1;
    set_depth(php, outer);
    result
}

pub(super) fn outside<T>(php: &mut Php, run: impl FnOnce(&mut Php) -> T) -> T {
    let outer = depth(php);
    set_depth(php, Slot::builtin(Value::NULL));
    let result = run(php);
    set_depth(php, outer);
    result
}
