//! Reuses what was worked out under one environment in any other that gives it the same inputs.

use super::Config;
use crate::php::eval::Value;
use crate::source::Name;
use std::sync::{Arc, Mutex};

/// Something that evaluated code learnt from the configuration.
pub(super) enum Read {
    Config(Name, Option<Value>),
    Env(Name, Value),
}

impl Read {
    pub fn config(config: &Config, key: &str) -> Read {
        Read::Config(key.into(), config.entry(key).map(|entry| entry.value))
    }

    pub fn env(config: &Config, name: &Name) -> Read {
        Read::Env(name.clone(), config.env(name, Value::UNKNOWN))
    }

    fn holds(&self, config: &Config) -> bool {
        let is_same = |a: &Value, b: &Value| a == b && a.origin == b.origin;
        match self {
            Read::Config(key, Some(old)) => config.entry(key).is_some_and(|new| is_same(old, &new.value)),
            Read::Config(key, None) => config.entry(key).is_none(),
            Read::Env(name, old) => is_same(old, &config.env(name, Value::UNKNOWN)),
        }
    }
}

pub(super) struct Memo<T>(Mutex<Option<(Arc<T>, Vec<Read>)>>);

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Memo(Mutex::new(None))
    }
}

fn all_hold(reads: &[Read], config: &Config) -> bool {
    reads.iter().all(|read| read.holds(config))
}

impl<T> Memo<T> {
    pub fn holds(&self, config: &Config) -> bool {
        self.0.lock().unwrap().as_ref().is_some_and(|(_, reads)| all_hold(reads, config))
    }

    pub fn get(&self, config: &Config, work_out: impl FnOnce() -> (T, Vec<Read>)) -> Arc<T> {
        let mut last = self.0.lock().unwrap();
        let kept = last.take().filter(|(_, reads)| all_hold(reads, config));
        let (value, reads) = kept.unwrap_or_else(|| {
            let (value, reads) = work_out();
            (Arc::new(value), reads)
        });
        last.insert((value, reads)).0.clone()
    }
}
