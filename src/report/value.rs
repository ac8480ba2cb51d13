use crate::source::{Name, Seconds, Setting};
use serde::{Serialize, Serializer};
use std::fmt;

/// A setting as tables and JSON give it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Shown {
    Unset,
    Number(u64),
    Numbers(Vec<u64>),
    Name(Name),
    Unknown,
}

impl Shown {
    pub fn of<T>(setting: &Setting<T>) -> Shown
    where
        for<'a> &'a T: Into<Shown>,
    {
        if setting.is_unset() { Shown::Unset } else { Shown::known(setting.value()) }
    }

    pub fn known(value: Option<impl Into<Shown>>) -> Shown {
        value.map_or(Shown::Unknown, Into::into)
    }
}

impl From<&u64> for Shown {
    fn from(number: &u64) -> Shown {
        Shown::Number(*number)
    }
}

impl From<&Seconds> for Shown {
    fn from(seconds: &Seconds) -> Shown {
        Shown::Number(seconds.0)
    }
}

impl From<&Vec<Seconds>> for Shown {
    fn from(delays: &Vec<Seconds>) -> Shown {
        Shown::Numbers(delays.iter().map(|delay| delay.0).collect())
    }
}

impl From<&Name> for Shown {
    fn from(name: &Name) -> Shown {
        Shown::Name(name.clone())
    }
}

impl From<&crate::laravel::RetryAfter> for Shown {
    fn from(retry_after: &crate::laravel::RetryAfter) -> Shown {
        if *retry_after == crate::laravel::RetryAfter::Never {
            Shown::Unset
        } else {
            Shown::known(retry_after.known().map(|seconds| &seconds.value))
        }
    }
}

impl Serialize for Shown {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Shown::Unset => serializer.serialize_none(),
            Shown::Number(number) => number.serialize(serializer),
            Shown::Numbers(numbers) => numbers.serialize(serializer),
            Shown::Name(name) => name.serialize(serializer),
            Shown::Unknown => "unknown".serialize(serializer),
        }
    }
}

impl fmt::Display for Shown {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Shown::Unset => f.write_str("-"),
            Shown::Number(number) => write!(f, "{number}"),
            Shown::Numbers(numbers) => f.write_str(&numbers.iter().map(u64::to_string).collect::<Vec<_>>().join(",")),
            Shown::Name(name) => f.write_str(&super::printable(name)),
            Shown::Unknown => f.write_str("?"),
        }
    }
}
