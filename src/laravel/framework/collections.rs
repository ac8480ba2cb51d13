//! Collections, held as plain arrays, and `Arr`.

use super::Php;
use crate::laravel::names::is_facade;
use crate::php::ast::Target;
use crate::php::eval::{Array, Data, Entry, Invocation, Receiver, Value, implode};

pub(super) fn call(php: &mut Php, call: &Invocation) -> Option<Value> {
    let first = call.args.first();
    let wrap = |value: &Value| match &value.data {
        Data::Null => Array::default().into(),
        Data::Array(_) | Data::Unknown | Data::Instance(_) => value.clone(),
        _ => Array::list([value.clone()]).into(),
    };
    match (&call.receiver, call.name) {
        (Receiver::Function, "collect") => Some(first.map(wrap)),
        (Receiver::New(class) | Receiver::Static(class), "" | "make" | "wrap")
            if class == r"Illuminate\Support\Collection" =>
        {
            Some(first.map(wrap))
        }
        (Receiver::Static(class), "wrap") if is_facade(class, "Arr") => Some(first.map(wrap)),
        (Receiver::Static(class), "random") if is_facade(class, "Arr") => Some(first.index(&Value::UNKNOWN)),
        (Receiver::Method(base), "map") if base.as_object().is_none() && matches!(first.data, Data::Closure(_)) => {
            Some(php.map_array(base, &first, true))
        }
        (Receiver::Method(base), _) => method(php, base, base.as_array()?, call),
        _ => None,
    }
}

fn method(php: &mut Php, base: &Value, array: &Array, call: &Invocation) -> Option<Value> {
    let first = call.args.first();
    Some(match call.name {
        "all" | "toarray" | "collect" | "unique" | "sort" => base.clone(),
        "values" => Array::list(array.entries().cloned()).with_open(array.open).into(),
        "keys" => Array::list(array.iter().map(|(key, entry)| Entry { value: key.value(), ..entry.clone() }))
            .with_open(array.open)
            .into(),
        "filter" => php.filter_array(base, call.args.get(0, "callback")),
        "reject" | "take" | "slice" | "shuffle" | "reverse" => array.loosened().into(),
        "random" => base.index(&Value::UNKNOWN),
        "implode" | "join" if call.args.positional.len() == 1 => implode(&first.name()?, base),
        "each" => {
            php.map_array(base, &first, true);
            base.clone()
        }
        "merge" | "concat" => merged([base, &first]),
        "flatten" | "collapse" => flattened(array),
        "mapwithkeys" | "flatmap" => flattened(php.map_array(base, &first, true).as_array()?),
        "push" | "add" => {
            let Target::Method(target) = &call.syntax.target else { return None };
            let longer = merged([base, &Array::list(call.args.all().cloned()).into()]);
            php.write_back(target, longer.clone());
            longer
        }
        _ => return None,
    })
}

fn merged<'a>(parts: impl IntoIterator<Item = &'a Value>) -> Value {
    let mut array = Array::default();
    parts.into_iter().for_each(|part| array.merge(part));
    array.into()
}

fn flattened(array: &Array) -> Value {
    let mut flat = Array::default().with_open(array.open);
    for entry in array.entries() {
        match entry.value.as_array() {
            Some(inner) if entry.maybe => flat.merge(&inner.loosened().into()),
            None if !entry.value.is_unknown() => flat.push(entry.clone()),
            _ => flat.merge(&entry.value),
        }
    }
    flat.into()
}
