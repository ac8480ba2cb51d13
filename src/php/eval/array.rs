use super::{Data, Value};
use crate::source::{Name, Setting, Span};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use std::sync::Arc;

/// The most values that an array may hold, nested ones included. Sharing makes doubling free; walking it is not.
const MAX_WEIGHT: usize = 100_000;
const MAX_DEPTH: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Key {
    Int(i64),
    Str(Name),
}

impl Key {
    pub fn of(value: &Value) -> Option<Key> {
        match &value.data {
            Data::Int(number) => Some(Key::Int(*number)),
            Data::Bool(truth) => Some(Key::Int(i64::from(*truth))),
            Data::Str(text) => Some(Key::named(text)),
            _ => None,
        }
    }

    pub fn named(text: &str) -> Key {
        text.parse()
            .ok()
            .filter(|number: &i64| number.to_string() == text)
            .map_or_else(|| Key::Str(text.into()), Key::Int)
    }

    pub fn value(&self) -> Value {
        match self {
            Key::Int(number) => Data::Int(*number).into(),
            Key::Str(text) => Data::Str(text.clone()).into(),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub value: Value,
    /// The whole `key => value`.
    pub span: Span,
    pub key_span: Span,
    /// Present on some paths only, or any number of times.
    pub maybe: bool,
}

impl Entry {
    pub fn new(value: Value, span: Span) -> Entry {
        Entry { value, span, key_span: span, maybe: false }
    }

    pub fn optional(&self) -> Entry {
        Entry { maybe: true, ..self.clone() }
    }
}

impl From<Value> for Entry {
    fn from(value: Value) -> Entry {
        let span = value.origin.literal.unwrap_or(Span::BUILTIN);
        Entry::new(value, span)
    }
}

impl PartialEq for Entry {
    fn eq(&self, other: &Entry) -> bool {
        self.maybe == other.maybe && self.value == other.value
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Array {
    entries: IndexMap<Key, Entry, FxBuildHasher>,
    /// It may hold more than is listed.
    pub open: bool,
    next_index: i64,
    weight: usize,
    depth: usize,
}

impl Array {
    pub fn unknown() -> Array {
        Array { open: true, ..Array::default() }
    }

    pub fn list(entries: impl IntoIterator<Item = impl Into<Entry>>) -> Array {
        let mut array = Array::default();
        entries.into_iter().for_each(|entry| array.push(entry.into()));
        array
    }

    pub fn with_open(self, open: bool) -> Array {
        Array { open, ..self }
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn is_exact(&self) -> bool {
        !self.open && self.entries.values().all(|entry| !entry.maybe)
    }

    pub fn is_list(&self) -> bool {
        self.entries.keys().all(|key| matches!(key, Key::Int(_)))
    }

    pub(super) fn has_handles(&self) -> bool {
        let is_handle = |value: &Value| {
            matches!(value.data, Data::Object(_) | Data::Closure(_)) || value.as_array().is_some_and(Array::has_handles)
        };
        self.values().flat_map(Value::options).any(is_handle)
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (&Key, &Entry)> {
        self.entries.iter()
    }

    pub fn entries(&self) -> impl DoubleEndedIterator<Item = &Entry> {
        self.entries.values()
    }

    pub fn values(&self) -> impl DoubleEndedIterator<Item = &Value> {
        self.entries().map(|entry| &entry.value)
    }

    pub fn entry(&self, key: &Key) -> Option<&Entry> {
        self.entries.get(key)
    }

    pub fn named(&self, key: &str) -> Option<&Entry> {
        self.entry(&Key::named(key))
    }

    pub fn lookup(&self, key: &Key) -> Value {
        match self.entry(key) {
            Some(entry) if entry.maybe && matches!(key, Key::Int(_)) => Value::UNKNOWN,
            Some(entry) if entry.maybe => {
                Value::one_of([entry.value.clone(), if self.open { Value::UNKNOWN } else { Value::NULL }])
            }
            Some(entry) => entry.value.clone(),
            None if self.open => Value::UNKNOWN,
            None => Value::NULL,
        }
    }

    pub fn get(&self, key: &str) -> Value {
        self.lookup(&Key::named(key))
    }

    pub fn setting<T>(&self, key: &str, read: impl Fn(&Value) -> Option<T>) -> Setting<T> {
        self.get(key).setting(self.named(key).map_or(Span::BUILTIN, |entry| entry.span), read)
    }

    pub fn insert(&mut self, key: Key, entry: Entry) {
        if let Key::Int(index) = key {
            self.next_index = self.next_index.max(index.saturating_add(1));
        }
        let inner = |entry: &Entry| {
            entry.value.options().iter().find_map(Value::as_array).map_or((0, 0), |array| (array.weight, array.depth))
        };
        let (weight, depth) = inner(&entry);
        self.weight += weight + 1;
        self.depth = self.depth.max(depth + 1);
        if let Some(old) = self.entries.insert(key, entry) {
            self.weight -= inner(&old).0 + 1;
        }
    }

    pub fn push(&mut self, entry: Entry) {
        self.insert(Key::Int(self.next_index), entry);
    }

    pub fn remove(&mut self, key: &Key) {
        self.entries.shift_remove(key);
    }

    /// Adds `other` as `array_merge` and a spread do.
    pub fn merge(&mut self, other: &Value) {
        let Some(other) = other.as_array().filter(|_| self.weight <= MAX_WEIGHT) else {
            // Any named entry may have been replaced.
            for (_, entry) in self.entries.iter_mut().filter(|(key, _)| matches!(key, Key::Str(_))) {
                entry.value = Value::UNKNOWN;
            }
            self.open = true;
            return;
        };
        self.open |= other.open;
        for (key, entry) in other.iter() {
            match (key, self.entry(key)) {
                (Key::Int(_), _) => self.push(entry.clone()),
                (_, Some(old)) if entry.maybe => {
                    let value = Value::one_of([old.value.clone(), entry.value.clone()]);
                    self.insert(key.clone(), Entry { value, maybe: old.maybe, ..entry.clone() });
                }
                _ => self.insert(key.clone(), entry.clone()),
            }
        }
    }

    /// `array_replace_recursive`
    pub fn replaced_recursively(&self, other: &Array) -> Array {
        let mut result = self.clone();
        result.open |= other.open;
        for (key, entry) in other.iter() {
            let mut entry = entry.clone();
            if let (Some(old), Some(new)) =
                (self.entry(key).and_then(|old| old.value.as_array()), entry.value.as_array())
            {
                entry.value.data = Value::from(old.replaced_recursively(new)).data;
            }
            result.insert(key.clone(), entry);
        }
        result
    }

    /// One array that stands for this one or `other`.
    pub(super) fn either(&self, other: &Array) -> Array {
        let mut result = Array { open: self.open || other.open, ..Array::default() };
        let mut left_over = Vec::new();
        for (key, entry) in self.iter() {
            let merged = match (key, other.entry(key)) {
                (_, Some(twin)) if twin.value == entry.value => {
                    Entry { maybe: entry.maybe || twin.maybe, ..entry.clone() }
                }
                (Key::Str(_), Some(twin)) => Entry {
                    value: Value::one_of([entry.value.clone(), twin.value.clone()]),
                    maybe: entry.maybe || twin.maybe,
                    ..entry.clone()
                },
                (_, twin) => {
                    left_over.extend(twin);
                    entry.optional()
                }
            };
            result.insert(key.clone(), merged);
        }
        other
            .iter()
            .filter(|(key, _)| self.entry(key).is_none())
            .for_each(|(key, entry)| result.insert(key.clone(), entry.optional()));
        left_over.into_iter().for_each(|entry| result.push(entry.optional()));
        result
    }

    /// Any number of lists, each with some of the entries.
    pub fn chunked(&self) -> Array {
        Array::list([Entry::from(Value::from(self.loosened())).optional()]).with_open(true)
    }

    /// The same entries after code that may have dropped, added or reordered any.
    pub fn loosened(&self) -> Array {
        let mut result = self.clone();
        result.entries.values_mut().for_each(|entry| entry.maybe = true);
        Array { open: true, ..result }
    }
}

impl From<Array> for Value {
    fn from(array: Array) -> Value {
        if array.weight > MAX_WEIGHT || array.depth > MAX_DEPTH {
            Value::UNKNOWN
        } else {
            Data::Array(Arc::new(array)).into()
        }
    }
}
