//! Carbon and PHP's date classes, as distances from now.

use crate::laravel::names::is_facade;
use crate::php::eval::{Data, Invocation, Receiver, Value};
use crate::php::short_name;

/// The type of a date whose distance from now is not known.
const SOME_DATE: &str = r"Illuminate\Support\Carbon";

/// Whether the value is certainly a date.
pub(in crate::laravel) fn is_date_value(value: &Value) -> bool {
    let is_date = |option: &Value| match &option.data {
        Data::Instance(class) => class == SOME_DATE,
        data => matches!(data, Data::Moment(_)),
    };
    value.options().iter().all(is_date)
}

fn unit(name: &str) -> Option<f64> {
    Some(match name.trim_start_matches("real").trim_end_matches('s') {
        "second" | "sec" => 1.0,
        "minute" | "min" => 60.0,
        "hour" => 3600.0,
        "day" => 86_400.0,
        "week" => 604_800.0,
        "month" => 2_592_000.0,
        "year" => 31_536_000.0,
        _ => return None,
    })
}

/// `+1 hour 30 minutes`
fn relative(text: &str) -> Option<f64> {
    let words: Vec<&str> = text.split_whitespace().collect();
    words
        .chunks(2)
        .map(|pair| {
            if let [amount, name] = pair {
                Some(amount.parse::<f64>().ok()? * unit(name)?)
            } else {
                (pair == ["now"]).then_some(0.0)
            }
        })
        .sum()
}

/// `P1DT2H`
fn iso_period(text: &str) -> Option<f64> {
    let period = text.strip_prefix('P')?;
    let (days, time) = period.split_once('T').unwrap_or((period, ""));
    let parts = |text: &str, units: &[(char, f64)]| {
        let amount = |part: &str| {
            units.iter().find_map(|(letter, size)| Some(part.strip_suffix(*letter)?.parse::<f64>().ok()? * size))
        };
        text.split_inclusive(|c: char| c.is_ascii_alphabetic()).map(amount).sum::<Option<f64>>()
    };
    Some(parts(days, &[('D', 86_400.0), ('W', 604_800.0)])? + parts(time, &[('H', 3600.0), ('M', 60.0), ('S', 1.0)])?)
}

pub(super) fn call(call: &Invocation) -> Option<Value> {
    let gives_date = || match &call.receiver {
        Receiver::Function => call.name == "today",
        Receiver::Method(base) => {
            is_date_value(base)
                && ["add", "sub", "plus", "endof", "startof", "todatetime", "gettimestamp"]
                    .iter()
                    .any(|start| call.name.starts_with(start))
        }
        _ => false,
    };
    exact(call).or_else(|| gives_date().then(|| Data::Instance(SOME_DATE.into()).into()))
}

fn exact(call: &Invocation) -> Option<Value> {
    let first = call.args.first();
    let amount = |name: &str| Some(unit(name)? * if first.is_null() { 1.0 } else { first.number()? });
    let phrase = || if first.is_null() { Some(0.0) } else { relative(first.as_str()?) };
    let (moment, interval) =
        (|seconds: f64| Data::Moment(seconds as i64), |seconds: f64| Data::Interval(seconds as i64));
    let is_date = |class: &str| {
        matches!(short_name(class), "Carbon" | "CarbonImmutable" | "DateTime" | "DateTimeImmutable")
            || is_facade(class, "Date")
    };
    let is_interval = |class: &str| matches!(short_name(class), "CarbonInterval" | "DateInterval");
    let data = match (&call.receiver, call.name) {
        (Receiver::Function, "now") => moment(0.0),
        (Receiver::Function, "seconds" | "minutes" | "hours" | "days") => interval(amount(call.name)?),
        (Receiver::Static(class), "now") if is_date(class) => moment(0.0),
        (Receiver::Static(class), "parse") | (Receiver::New(class), _) if is_date(class) => moment(phrase()?),
        (Receiver::New(class), _) if is_interval(class) => interval(iso_period(first.as_str()?)?),
        (Receiver::Static(class), name) if is_interval(class) => {
            interval(amount(name).or_else(|| relative(first.as_str()?))?)
        }
        (Receiver::Method(Value { data: Data::Moment(offset), .. }), "diffinseconds") => match first.data {
            Data::Moment(later) if later >= *offset => Data::Int(later.checked_sub(*offset)?),
            _ => return None,
        },
        (Receiver::Method(Value { data: Data::Moment(offset), .. }), name) => {
            let given = || match first.data {
                Data::Interval(seconds) => Some(seconds as f64),
                _ => call.args.get(1, "unit").map_or_else(phrase, |name| amount(name.as_str()?)),
            };
            let named = || {
                ["seconds", "minutes", "hours", "days", "weeks"]
                    .iter()
                    .map(|name| {
                        call.args.get(usize::MAX, name).map_or(Some(0.0), |count| Some(count.number()? * unit(name)?))
                    })
                    .sum::<Option<f64>>()
            };
            let change = match name {
                "copy" | "clone" | "gettimestamp" | "todatetime" | "toimmutable" | "utc" => 0.0,
                "add" | "modify" => given()?,
                "sub" => -given()?,
                "plus" if call.args.positional.is_empty() => named()?,
                _ => name.strip_prefix("add").and_then(amount).or_else(|| Some(-amount(name.strip_prefix("sub")?)?))?,
            };
            moment(*offset as f64 + change)
        }
        (Receiver::Method(Value { data: Data::Interval(seconds), .. }), "total") if first.text() == "seconds" => {
            Data::Int(*seconds)
        }
        (Receiver::Method(Value { data: Data::Interval(seconds), .. }), name) => {
            interval(*seconds as f64 + if name == "cascade" { 0.0 } else { amount(name.strip_prefix("add")?)? })
        }
        _ => return None,
    };
    Some(Value::from(data).derived_from(&first))
}
