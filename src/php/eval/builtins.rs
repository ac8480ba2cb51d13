//! The pure functions of PHP that configuration and job settings use.

use super::operators::{binary, cast, compare, number};
use super::{Args, Array, Data, Entry, Host, Interpreter, Invocation, Key, Value};
use crate::php::ast::{Cast, Op};
use crate::source::{Span, UNKNOWN, path};
use std::cmp::Ordering;

const MAX_RANGE: i64 = 10_000;

impl<'c, H: Host<'c>> Interpreter<'c, H> {
    pub(super) fn builtin(&mut self, call: &Invocation) -> Option<Value> {
        let args = call.args;
        let first = args.first();
        self.burn(args.all().filter_map(Value::as_array).map(Array::len).sum());
        let value = match call.name {
            "array_map" if args.positional.len() == 2 => self.map_array(&args.positional[1], &first, false),
            "array_filter" => self.filter_array(&first, args.get(1, "callback")),
            "call_user_func" => self.call_value(&first, &args.skip(1)),
            "compact" => self.compact(args)?,
            "preg_match" | "preg_match_all" => {
                self.write_back(&call.syntax.args.get(2)?.value, Value::UNKNOWN);
                Value::UNKNOWN
            }
            "get_class" => Value::string(&self.object(first.as_object()?).class),
            "array_push" | "array_unshift" | "array_pop" | "array_shift" | "array_splice" | "shuffle" | "sort"
            | "usort" | "array_walk" => {
                let mut array = first.as_array().cloned().unwrap_or_else(Array::unknown);
                if matches!(call.name, "array_push" | "array_unshift") {
                    args.skip(1).all().for_each(|value| array.push(value.clone().into()));
                }
                self.write_back(
                    call.syntax.first_arg()?,
                    if call.name == "array_push" { array } else { array.loosened() }.into(),
                );
                Value::UNKNOWN
            }
            name if self.fuel > 0 => {
                let value = numeric(name, args).or_else(|| textual(name, args)).or_else(|| on_arrays(name, args))?;
                self.burn(value.as_array().map_or(0, Array::len));
                value
            }
            _ => return None,
        };
        Some(args.all().fold(value, Value::derived_from))
    }

    fn compact(&self, names: &Args) -> Option<Value> {
        let mut array = Array::default();
        for name in names.all() {
            let value = self.variable(name.as_str()?).cloned().unwrap_or_default();
            array.insert(Key::of(name)?, value.into());
        }
        Some(array.into())
    }

    /// Applies `callback` to each element; of an unknown array, to one unknown element.
    pub fn map_array(&mut self, subject: &Value, callback: &Value, with_keys: bool) -> Value {
        let apply = |php: &mut Self, key: Value, value: Value| match callback.as_str() {
            Some(name) => {
                let args = Args::of([value]);
                numeric(name, &args).or_else(|| textual(name, &args)).unwrap_or_default()
            }
            None => php.call_value(callback, &Args::of([value].into_iter().chain(with_keys.then_some(key)))),
        };
        let listed = subject.as_array().filter(|_| self.fuel > 0);
        let mut result = Array::default();
        for (key, entry) in listed.into_iter().flat_map(Array::iter) {
            result.insert(key.clone(), Entry { value: apply(self, key.value(), entry.value.clone()), ..entry.clone() });
        }
        if listed.is_none_or(|array| array.open) {
            result.open = true;
            result.push(Entry::from(self.perhaps(|php| apply(php, Value::UNKNOWN, Value::UNKNOWN))).optional());
        }
        result.into()
    }

    pub fn filter_array(&mut self, subject: &Value, callback: Option<&Value>) -> Value {
        let Some(array) = subject.as_array() else { return Value::UNKNOWN };
        let mut result = Array::default().with_open(array.open);
        for (key, entry) in array.iter() {
            let verdict = callback.map_or_else(
                || entry.value.clone(),
                |callback| self.call_value(callback, &Args::of([entry.value.clone(), key.value()])),
            );
            match verdict.truth() {
                Some(true) => result.insert(key.clone(), entry.clone()),
                None => result.insert(key.clone(), entry.optional()),
                Some(false) => {}
            }
        }
        result.into()
    }
}

fn numeric(name: &str, args: &Args) -> Option<Value> {
    let first = args.first();
    let unary =
        |change: fn(f64) -> f64| first.map(|value| value.number().map_or(Data::Unknown, |x| number(change(x))).into());
    let is =
        |test: fn(&Value) -> bool| Value::from_bool(first.agreed(|value| (!value.is_unknown()).then(|| test(value))));
    Some(match name {
        "intval" => first.map(|value| cast(Cast::Int, value)),
        "floatval" => first.map(|value| cast(Cast::Float, value)),
        "boolval" => first.map(|value| cast(Cast::Bool, value)),
        "abs" => unary(f64::abs),
        "ceil" => unary(f64::ceil),
        "floor" => unary(f64::floor),
        "round" if args.positional.len() == 1 => unary(f64::round),
        "intdiv" => binary(&first, Op::Div, &args.value(1, "num2"), Span::BUILTIN).map(|value| cast(Cast::Int, value)),
        "pow" => binary(&first, Op::Pow, &args.value(1, "exponent"), Span::BUILTIN),
        "time" => Data::Moment(0).into(),
        "is_null" => is(Value::is_null),
        "is_array" => is(|value| value.as_array().is_some()),
        "is_string" => is(|value| matches!(value.data, Data::Str(_) | Data::Partial(_))),
        "is_int" => is(|value| matches!(value.data, Data::Int(_))),
        "is_numeric" => is(|value| value.number().is_some()),
        "min" | "max" => {
            let wanted = if name == "min" { Ordering::Less } else { Ordering::Greater };
            let listed =
                first.as_array().filter(|array| array.is_exact()).map(|array| array.values().cloned().collect());
            let values: Vec<Value> = listed.or_else(|| (args.positional.len() > 1).then(|| args.positional.clone()))?;
            let pick = |best: &Value, next: &Value| {
                compare(next, best)
                    .map_or(Value::UNKNOWN, |order| if order == wanted { next.clone() } else { best.clone() })
            };
            values.into_iter().reduce(|best, next| best.map(|best| next.map(|next| pick(best, next))))?
        }
        "filter_var" if !first.is_unknown() && args.positional.len() == 2 => {
            match args.value(1, "filter").as_str()?.as_str() {
                "FILTER_VALIDATE_INT" => first.number().map(|_| cast(Cast::Int, &first))?,
                "FILTER_VALIDATE_BOOL" | "FILTER_VALIDATE_BOOLEAN" if !first.text().contains(UNKNOWN) => {
                    Data::Bool(matches!(first.text().to_lowercase().trim(), "1" | "true" | "on" | "yes")).into()
                }
                _ => return None,
            }
        }
        _ => return None,
    })
}

fn textual(name: &str, args: &Args) -> Option<Value> {
    let first = args.first();
    let change = |change: fn(&str) -> String| first.map(|value| Value::string(&change(&value.text())));
    let known = |position| args.positional.get(position).and_then(Value::name);
    Some(match name {
        "strval" => change(str::to_string),
        "trim" if args.positional.len() == 1 => change(|text| text.trim().to_string()),
        "trim" | "ltrim" | "rtrim" => {
            let (text, cut) = (known(0)?, if args.positional.len() == 1 { " \t\r\n".into() } else { known(1)? });
            let is_cut = |c| cut.contains(c);
            let text = if name == "rtrim" { &text } else { text.trim_start_matches(is_cut) };
            Value::string(if name == "ltrim" { text } else { text.trim_end_matches(is_cut) })
        }
        "strtolower" | "mb_strtolower" => change(str::to_lowercase),
        "strtoupper" | "mb_strtoupper" => change(str::to_uppercase),
        "dirname" if args.positional.len() == 1 => Value::string(path::folder(&known(0)?)),
        "strlen" => Data::Int(known(0)?.len() as i64).into(),
        "str_contains" => Data::Bool(known(0)?.contains(&*known(1)?)).into(),
        "str_starts_with" => Data::Bool(known(0)?.starts_with(&*known(1)?)).into(),
        "str_ends_with" => Data::Bool(known(0)?.ends_with(&*known(1)?)).into(),
        "str_replace" => {
            Value::string(&known(2)?.replacen(&*known(0).filter(|from| !from.is_empty())?, &known(1)?, 64))
        }
        "explode" if args.positional.len() == 2 => {
            let (separator, subject) = (known(0).filter(|separator| !separator.is_empty())?, &args.positional[1]);
            Array::list(subject.as_str()?.split(&*separator).map(Value::string)).into()
        }
        "implode" | "join" => implode(&known(0)?, &args.value(1, "array")),
        "sprintf" => {
            let (format, mut values) = (known(0)?, args.positional.iter().skip(1));
            let mut parts = format.split('%');
            let mut text = parts.next()?.to_string();
            for part in parts {
                let rest = part.strip_prefix(['s', 'd'])?;
                text += &(values.next()?.text().to_string() + rest);
            }
            Value::string(&text)
        }
        _ => return None,
    })
}

pub fn implode(separator: &str, list: &Value) -> Value {
    match list.as_array().filter(|array| array.is_exact() && array.len() * separator.len() < 1 << 16) {
        Some(array) => Value::string(&array.values().take(1000).map(Value::text).collect::<Vec<_>>().join(separator)),
        None => Value::UNKNOWN,
    }
}

fn on_arrays(name: &str, args: &Args) -> Option<Value> {
    let first = args.first();
    let exact = |position| args.positional.get(position).and_then(Value::as_array).filter(|array| array.is_exact());
    let list_of = |array: &Array, entry: &dyn Fn(&Key, &Entry) -> Entry| {
        Array::list(array.iter().map(|(key, old)| entry(key, old))).with_open(array.open).into()
    };
    Some(match name {
        "array_merge" => {
            let mut merged = Array::default();
            args.all().chain(args.get(args.positional.len(), "")).for_each(|array| merged.merge(array));
            merged.into()
        }
        "array_replace_recursive" => args
            .skip(1)
            .all()
            .try_fold(first.as_array()?.clone(), |merged, next| Some(merged.replaced_recursively(next.as_array()?)))?
            .into(),
        "array_replace" => {
            let mut merged = first.as_array()?.clone();
            for position in 1..args.positional.len() {
                exact(position)?.iter().for_each(|(key, entry)| merged.insert(key.clone(), entry.clone()));
            }
            merged.into()
        }
        "array_values" => list_of(first.as_array()?, &|_, entry| entry.clone()),
        "array_keys" => list_of(first.as_array()?, &|key, entry| Entry { value: key.value(), ..entry.clone() }),
        "array_column" => {
            let column = args.value(1, "column_key");
            let cell = |row: &Value| match (&row.data, column.as_str()) {
                (Data::Case(case), Some(name)) if name == "value" => case.backing.clone().unwrap_or_default(),
                _ => row.index(&column),
            };
            list_of(exact(0).filter(|_| args.positional.len() == 2)?, &|_, entry| Entry {
                value: cell(&entry.value),
                ..entry.clone()
            })
        }
        "array_unique" => {
            let mut seen = rustc_hash::FxHashSet::default();
            Array::list(
                exact(0)?.entries().filter(|entry| entry.value.name().is_none_or(|name| seen.insert(name))).cloned(),
            )
            .into()
        }
        "array_diff" | "array_intersect" if args.positional.len() == 2 => {
            let others: rustc_hash::FxHashSet<_> = exact(1)?.values().map(Value::name).collect::<Option<_>>()?;
            let mut kept = Array::default();
            for (key, entry) in exact(0)?.iter() {
                if others.contains(&entry.value.name()?) == (name == "array_intersect") {
                    kept.insert(key.clone(), entry.clone());
                }
            }
            kept.into()
        }
        "array_combine" => {
            let mut combined = Array::default();
            for (key, entry) in exact(0)?.values().zip(exact(1)?.entries()) {
                combined.insert(Key::of(key)?, entry.clone());
            }
            combined.into()
        }
        "array_reverse" => Array::list(exact(0).filter(|list| list.is_list())?.entries().rev().cloned()).into(),
        "array_slice" => first.as_array()?.loosened().into(),
        "array_chunk" => first.as_array()?.chunked().into(),
        "iterator_to_array" => first,
        "array_fill_keys" => {
            let mut filled = Array::default();
            for entry in exact(0)?.entries() {
                filled.insert(Key::of(&entry.value)?, Entry { value: args.value(1, "value"), ..entry.clone() });
            }
            filled.into()
        }
        "array_fill" => Array::list(
            (0..args.value(1, "count").count().filter(|count| *count <= MAX_RANGE as u64)?)
                .map(|_| args.value(2, "value")),
        )
        .into(),
        "range" => {
            let whole = |position: usize, default| {
                args.positional
                    .get(position)
                    .map_or(default, |value| value.count().map(|number| number.min(1 << 40) as i64))
            };
            let (from, to, step) = (whole(0, None)?, whole(1, None)?, whole(2, Some(1)).filter(|step| *step > 0)?);
            let numbers =
                (from <= to && (to - from) / step <= MAX_RANGE).then(|| (from..=to).step_by(step as usize))?;
            Array::list(numbers.map(|number| Value::from(Data::Int(number)))).into()
        }
        "count" => Data::Int(exact(0)?.len() as i64).into(),
        "array_sum" => number(exact(0)?.values().map(Value::number).sum::<Option<f64>>()?).into(),
        "array_key_exists" => Data::Bool(exact(1)?.entry(&Key::of(&first)?).is_some()).into(),
        "in_array" => {
            let answers: Vec<_> =
                exact(1)?.values().map(|value| binary(&first, Op::Equal, value, Span::BUILTIN).truth()).collect();
            Value::from_bool(if answers.contains(&Some(true)) {
                Some(true)
            } else {
                (!answers.contains(&None)).then_some(false)
            })
        }
        _ => return None,
    })
}
