//! PHP's operators and casts on single values.

use super::{Array, Data, Value};
use crate::php::ast::{Cast, Op};
use crate::source::{Origin, Span};
use std::cmp::Ordering;

/// `span` is the whole expression.
pub(super) fn binary(left: &Value, op: Op, right: &Value, span: Span) -> Value {
    left.map(|left| {
        right.map(|right| {
            let data = apply(left, op, right).unwrap_or_default();
            // Only arithmetic on numbers written in place, such as `2 * 60`, can be replaced by another number.
            let inside = |value: &Value| {
                value.origin.env.is_none() && value.origin.literal.is_some_and(|literal| span.contains(literal))
            };
            let origin = if inside(left) && inside(right) { Origin::literal(span) } else { Origin::default() };
            Value { data, origin }.derived_from(left).derived_from(right)
        })
    })
}

fn apply(left: &Value, op: Op, right: &Value) -> Option<Data> {
    Some(match (op, &left.data, &right.data) {
        (Op::Concat, ..) => Value::string(&format!("{}{}", left.text(), right.text())).data,
        (Op::Identical, ..) => Data::Bool(is_definite(left)? && is_definite(right)? && left == right),
        (Op::Equal, ..) => Data::Bool(compare(left, right)? == Ordering::Equal),
        (Op::Less, ..) => Data::Bool(compare(left, right)? == Ordering::Less),
        (Op::Greater, ..) => Data::Bool(compare(left, right)? == Ordering::Greater),
        (Op::Add, Data::Array(first), Data::Array(second)) => {
            let mut union = (**first).clone().with_open(first.open || second.open);
            second
                .iter()
                .filter(|(key, _)| first.entry(key).is_none())
                .for_each(|(key, entry)| union.insert(key.clone(), entry.clone()));
            Value::from(union).data
        }
        (Op::Add, Data::Moment(time), _) => Data::Moment(time.checked_add(right.number()? as i64)?),
        _ => {
            let (a, b) = (arithmetic_operand(left)?, arithmetic_operand(right)?);
            number(match op {
                Op::Add => a + b,
                Op::Sub => a - b,
                Op::Mul => a * b,
                Op::Div => a / b,
                Op::Mod => a.trunc() % b.trunc(),
                Op::Pow => a.powf(b),
                Op::ShiftLeft => a.trunc() * b.trunc().exp2(),
                Op::BitOr => (a as i64 | b as i64) as f64,
                _ => return None,
            })
        }
    })
}

/// `None` unless the value can be compared for identity.
fn is_definite(value: &Value) -> Option<bool> {
    match &value.data {
        Data::Unknown | Data::Instance(_) | Data::Partial(_) | Data::OneOf(_) => None,
        Data::Array(array) => {
            array.is_exact().then(|| array.values().try_for_each(|value| is_definite(value).map(drop)))?.map(|()| true)
        }
        _ => Some(true),
    }
}

fn arithmetic_operand(value: &Value) -> Option<f64> {
    match value.data {
        Data::Null | Data::Bool(false) => Some(0.0),
        Data::Bool(true) => Some(1.0),
        _ => value.number(),
    }
}

pub(super) fn number(number: f64) -> Data {
    match number {
        _ if !number.is_finite() => Data::Unknown,
        _ if number.fract() == 0.0 && number.abs() < i64::MAX as f64 => Data::Int(number as i64),
        _ => Data::Float(number),
    }
}

/// PHP 8's loose comparison.
pub(super) fn compare(left: &Value, right: &Value) -> Option<Ordering> {
    match (&left.data, &right.data) {
        (Data::Null, Data::Str(_)) | (Data::Str(_), Data::Null) => Some(left.text().cmp(&right.text())),
        (Data::Bool(_) | Data::Null, _) | (_, Data::Bool(_) | Data::Null) => Some(left.truth()?.cmp(&right.truth()?)),
        (Data::Case(a), Data::Case(b)) => Some((&a.class, &a.name).cmp(&(&b.class, &b.name))),
        _ => match (left.number(), right.number()) {
            (Some(a), Some(b)) => a.partial_cmp(&b),
            _ if matches!(left.data, Data::Case(_)) || matches!(right.data, Data::Case(_)) => None,
            _ => Some(left.name()?.cmp(&right.name()?)),
        },
    }
}

pub(super) fn cast(kind: Cast, value: &Value) -> Value {
    let leading_number = || match &value.data {
        Data::Str(text) if value.number().is_none() => {
            let text = text.trim_start();
            let digits =
                text.char_indices().take_while(|(at, c)| c.is_ascii_digit() || (*at == 0 && *c == '-')).count();
            Some(text[..digits].parse().unwrap_or(0.0))
        }
        _ => arithmetic_operand(value),
    };
    let data = match (kind, &value.data) {
        (Cast::Int, Data::Moment(_)) | (Cast::Array, Data::Array(_)) => value.data.clone(),
        (Cast::Int, _) => leading_number().map_or(Data::Unknown, |number| Data::Int(number as i64)),
        (Cast::Float, _) => leading_number().map_or(Data::Unknown, Data::Float),
        (Cast::Str, _) => Value::string(&value.text()).data,
        (Cast::Bool, _) => Value::from_bool(value.truth()).data,
        (Cast::Not, _) => return Value::from_bool(value.truth().map(|truth| !truth)).derived_from(value),
        (Cast::Array, Data::Null) => Value::from(Array::default()).data,
        (Cast::Array, Data::Unknown | Data::Instance(_) | Data::Object(_)) => Data::Unknown,
        (Cast::Array, _) => Value::from(Array::list([value.clone()])).data,
    };
    Value { data, origin: value.origin.clone() }
}
