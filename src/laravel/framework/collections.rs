//! Collections, held as plain arrays, and `Arr`.

use super::Php;
use crate::laravel::names::is_facade;
use crate::php::ast::Target;
use crate::php::eval::{Args, Array, Data, Entry, Host, Invocation, Receiver, Value, implode};

const COLLECTION: &str = r"Illuminate\Support\Collection";
const MAX_TIMES: u64 = 1000;

pub(super) fn call(php: &mut Php, call: &Invocation) -> Option<Value> {
    let first = call.args.first();
    let wrap = |value: &Value| match &value.data {
        Data::Null => Array::default().into(),
        Data::Array(_) | Data::Unknown | Data::Instance(_) => value.clone(),
        _ => Array::list([value.clone()]).into(),
    };
    match (&call.receiver, call.name) {
        (Receiver::Function, "collect") => Some(first.map(wrap)),
        (Receiver::New(class) | Receiver::Static(class), "" | "make" | "wrap") if class == COLLECTION => {
            Some(first.map(wrap))
        }
        (Receiver::Static(class), "get") if is_facade(class, "Arr") => Some(dotted(call.args)),
        (Receiver::Function, "data_get") => Some(dotted(call.args)),
        (Receiver::Static(class), "flatten" | "collapse") if is_facade(class, "Arr") => {
            Some(flattened(first.as_array()?))
        }
        (Receiver::Static(class), "times") if class == COLLECTION => times(php, call.args),
        (Receiver::Static(class), "wrap") if is_facade(class, "Arr") => Some(first.map(wrap)),
        (Receiver::Static(class), "random") if is_facade(class, "Arr") => Some(first.index(&Value::UNKNOWN)),
        (Receiver::Method(base), "map") if base.as_object().is_none() && matches!(first.data, Data::Closure(_)) => {
            Some(php.map_array(base, &first, true))
        }
        (Receiver::Method(base), "flatmap") if base.as_object().is_none() && matches!(first.data, Data::Closure(_)) => {
            Some(flattened(php.map_array(base, &first, true).as_array()?))
        }
        (Receiver::Method(_), "mapinto") => {
            let class = php.code.lineage(first.as_str().filter(|class| php.host.tracks(class))?)?;
            let element = Value::from(Data::Object(php.construct(&class, &Args::unknown(), call.span)));
            Some(Array::list([Entry::from(element).optional()]).with_open(true).into())
        }
        (Receiver::Method(base), _) => method(php, base, base.as_array()?, call),
        _ => None,
    }
}

/// `Arr::get($array, $key, $default)`
fn dotted(args: &Args) -> Value {
    let Some(path) = args.value(1, "key").name().filter(|path| !path.contains('*')) else { return Value::UNKNOWN };
    let found = path.split('.').fold(args.first(), |inner, key| inner.index(&Value::string(key)));
    found.or_else(|| args.value(2, "default"))
}

fn times(php: &mut Php, args: &Args) -> Option<Value> {
    let count = args.first().count().filter(|count| *count <= MAX_TIMES);
    let numbers = count.map_or(Value::UNKNOWN, |count| {
        Array::list((1..=count as i64).map(|number| Value::from(Data::Int(number)))).into()
    });
    Some(php.map_array(&numbers, args.get(1, "callback")?, false))
}

fn method(php: &mut Php, base: &Value, array: &Array, call: &Invocation) -> Option<Value> {
    let first = call.args.first();
    Some(match call.name {
        "all" | "toarray" | "collect" | "unique" | "sort" | "lazy" | "tobase" => base.clone(),
        "times" => times(php, call.args)?,
        "chunk" => array.chunked().into(),
        "pluck" if call.args.positional.len() == 1 => {
            let field = |entry: &Entry| match (&entry.value.data, first.text().as_str()) {
                (Data::Case(case), "value") => case.backing.clone().unwrap_or_default(),
                _ => entry.value.index(&first),
            };
            Array::list(array.entries().map(|entry| Entry { value: field(entry), ..entry.clone() }))
                .with_open(array.open)
                .into()
        }
        "values" => Array::list(array.entries().cloned()).with_open(array.open).into(),
        "keys" => Array::list(array.iter().map(|(key, entry)| Entry { value: key.value(), ..entry.clone() }))
            .with_open(array.open)
            .into(),
        "filter" => php.filter_array(base, call.args.get(0, "callback")),
        "reject" | "take" | "slice" | "shuffle" | "reverse" | "skip" | "sortby" | "where" => array.loosened().into(),
        "random" => base.index(&Value::UNKNOWN),
        "implode" | "join" if call.args.positional.len() == 1 => implode(&first.name()?, base),
        "each" => {
            php.map_array(base, &first, true);
            base.clone()
        }
        "merge" | "concat" => merged([base, &first]),
        "flatten" | "collapse" => flattened(array),
        "mapwithkeys" => flattened(php.map_array(base, &first, true).as_array()?),
        "push" | "add" | "prepend" => {
            let Target::Method(target) = &call.syntax.target else { return None };
            let longer = match call.name {
                "prepend" => merged([&Array::list([first]).into(), base]),
                _ => merged([base, &Array::list(call.args.all().cloned()).into()]),
            };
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
