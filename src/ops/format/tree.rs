//! YAML and TOML as one tree of located strings.

use crate::source::{Problem, Setting, Span, Text};
use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess};
use serde_saphyr::{DuplicateKeyPolicy, NonFiniteFloatPolicy, Spanned};
use std::fmt;
use toml::de::{DeTable, DeValue};

#[derive(Clone, Debug, Default)]
pub enum Node {
    #[default]
    Null,
    Scalar(Text),
    List(Vec<Node>),
    Map(Vec<(Text, Node)>),
}

impl Node {
    /// Every document, with anchors and merge keys resolved.
    pub fn yaml(text: &Text) -> Result<Vec<Node>, Problem> {
        let mut options = serde_saphyr::Options::default();
        options.strict_booleans = true;
        options.duplicate_keys = DuplicateKeyPolicy::LastWins;
        options.non_finite_float_policy = NonFiniteFloatPolicy::AsString;
        options.with_snippet = false;
        // One shared block, used by every service, is what anchors are for.
        options.budget = serde_saphyr::budget! { enforce_alias_anchor_ratio: false, max_documents: 100_000 };
        match serde_saphyr::from_multiple_with_options::<Spanned<Yaml>>(text, options) {
            Ok(documents) => Ok(documents.into_iter().map(|document| Yaml::located(document, text)).collect()),
            Err(error) => {
                let line = error
                    .location()
                    .and_then(|location| text.lines().nth((location.line() as usize).saturating_sub(1)));
                let at = line.and_then(|line| text.part(line).span().written()).unwrap_or(text.span());
                Err(Problem::new(at, "it is not valid YAML, or it nests or repeats past the limit"))
            }
        }
    }

    pub fn toml(text: &Text) -> Result<Node, Problem> {
        fn table(entries: &DeTable, text: &Text) -> Node {
            let entry = |(key, item): (&toml::Spanned<toml::de::DeString>, _)| {
                (Text::aligned(key.get_ref(), &text.slice(key.span())), value(item, text))
            };
            Node::Map(entries.iter().map(entry).collect())
        }
        fn value(item: &toml::Spanned<DeValue>, text: &Text) -> Node {
            match item.get_ref() {
                DeValue::Table(entries) => table(entries, text),
                DeValue::Array(items) => Node::List(items.iter().map(|item| value(item, text)).collect()),
                DeValue::String(string) => Node::Scalar(Text::aligned(string, &text.slice(item.span()))),
                _ => Node::Scalar(text.slice(item.span())),
            }
        }
        let invalid = |error: toml::de::Error| {
            Problem::new(text.span_of(error.span().unwrap_or_default()), "it is not valid TOML")
        };
        DeTable::parse(text).map(|root| table(root.get_ref(), text)).map_err(invalid)
    }

    pub fn entry(&self, key: &str) -> Option<&(Text, Node)> {
        self.entries().iter().rev().find(|(own, _)| own.as_str() == key)
    }

    /// The node at a dotted path.
    pub fn get(&self, path: &str) -> &Node {
        path.split('.').try_fold(self, |node, key| Some(&node.entry(key)?.1)).unwrap_or(&Node::Null)
    }

    /// The first of these paths that is there.
    pub fn any(&self, paths: &[&str]) -> &Node {
        paths.iter().map(|path| self.get(path)).find(|node| node.exists()).unwrap_or(&Node::Null)
    }

    pub fn exists(&self) -> bool {
        !matches!(self, Node::Null)
    }

    pub fn entries(&self) -> &[(Text, Node)] {
        if let Node::Map(entries) = self { entries } else { &[] }
    }

    /// A list's items; anything else is a list of one.
    pub fn items(&self) -> &[Node] {
        match self {
            Node::Null => &[],
            Node::List(items) => items,
            _ => std::slice::from_ref(self),
        }
    }

    pub fn text(&self) -> Option<&Text> {
        if let Node::Scalar(text) = self { Some(text) } else { None }
    }

    pub fn texts(&self) -> impl Iterator<Item = &Text> {
        self.items().iter().filter_map(Node::text)
    }

    /// A scalar's string; empty for anything else.
    pub fn str(&self) -> &str {
        self.text().map_or("", Text::as_str)
    }

    /// Where it starts.
    pub fn span(&self) -> Span {
        match self {
            Node::Null => None,
            Node::Scalar(text) => Some(text.span()),
            Node::List(items) => items.first().map(Node::span),
            Node::Map(entries) => entries.first().map(|(key, _)| key.span()),
        }
        .unwrap_or(Span::BUILTIN)
    }

    pub fn setting<T>(&self, key: &str, read: impl Fn(&str) -> Option<T>) -> Setting<T> {
        match self.entry(key) {
            Some((key, Node::Scalar(value))) => Setting::of_text(key.span().through(value.span()), value, read),
            _ => Setting::Unset,
        }
    }

    pub fn change_scalars(&mut self, change: &impl Fn(&Text) -> Text) {
        match self {
            Node::Null => {}
            Node::Scalar(text) => *text = change(text),
            Node::List(items) => items.iter_mut().for_each(|item| item.change_scalars(change)),
            Node::Map(entries) => entries.iter_mut().for_each(|(_, value)| value.change_scalars(change)),
        }
    }

    /// Applies one `add`, `replace` or `remove` of a JSON patch.
    pub fn patch(&mut self, operation: &Node) {
        let Some(path) = operation.get("path").text() else { return };
        let (parents, last) = path.rsplit_once('/').unwrap_or_default();
        let parent = parents.split('/').skip(1).try_fold(self, |node, key| match node {
            Node::Map(entries) => entries.iter_mut().find(|(own, _)| own.as_str() == key).map(|(_, value)| value),
            Node::List(items) => items.get_mut(key.parse::<usize>().ok()?),
            _ => None,
        });
        let value = Some(operation.get("value").clone()).filter(Node::exists);
        match (parent, operation.get("op").str()) {
            (Some(Node::Map(entries)), "add" | "replace" | "remove") => {
                entries.retain(|(own, _)| own.as_str() != last);
                entries.extend(value.map(|value| (path.part(last), value)));
            }
            (Some(Node::List(items)), verb @ ("add" | "replace" | "remove")) => {
                let at = last.parse().unwrap_or(usize::MAX).min(items.len());
                items.splice(at..items.len().min(at + usize::from(verb != "add")), value);
            }
            _ => {}
        }
    }

    /// Lays `other` over this. Maps merge by key and lists of named maps by name; the lists under the keys in
    /// `appended` grow, and anything else is replaced.
    pub fn overlay(&mut self, other: &Node, appended: &[&str]) {
        match (self, other) {
            (Node::Map(entries), Node::Map(others)) => {
                for (key, value) in others {
                    match entries.iter_mut().find(|(own, _)| own.as_str() == key.as_str()) {
                        Some((_, own)) if appended.contains(&key.as_str()) => {
                            *own = Node::List([own.items(), value.items()].concat())
                        }
                        Some((own_key, own)) => {
                            if value.text().is_some() {
                                *own_key = key.clone();
                            }
                            own.overlay(value, appended);
                        }
                        None => entries.push((key.clone(), value.clone())),
                    }
                }
            }
            (Node::List(items), Node::List(others))
                if others.first().is_some_and(|first| first.get("name").exists()) =>
            {
                for other in others {
                    match items.iter_mut().find(|item| item.get("name").str() == other.get("name").str()) {
                        Some(item) => item.overlay(other, appended),
                        None => items.push(other.clone()),
                    }
                }
            }
            (Node::Map(_), Node::Null) => {}
            (own, _) => *own = other.clone(),
        }
    }
}

enum Yaml {
    Null,
    Scalar(String),
    List(Vec<Spanned<Yaml>>),
    Map(Vec<(Spanned<Yaml>, Spanned<Yaml>)>),
}

impl Yaml {
    fn located(yaml: Spanned<Yaml>, text: &Text) -> Node {
        match yaml.value {
            Yaml::Null => Node::Null,
            Yaml::Scalar(value) => {
                let span = yaml.defined.span();
                let start = text.floor_char_boundary(span.byte_offset().unwrap_or(0) as usize);
                let end = text.floor_char_boundary(start + span.byte_len().unwrap_or(0) as usize);
                Node::Scalar(Text::aligned(&value, &text.slice(start..end)))
            }
            Yaml::List(items) => Node::List(items.into_iter().map(|item| Yaml::located(item, text)).collect()),
            Yaml::Map(entries) => {
                let entry = |(key, value)| match Yaml::located(key, text) {
                    Node::Scalar(key) => Some((key, Yaml::located(value, text))),
                    _ => None,
                };
                Node::Map(entries.into_iter().filter_map(entry).collect())
            }
        }
    }
}

impl<'de> Deserialize<'de> for Yaml {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Yaml, D::Error> {
        deserializer.deserialize_any(Visitor)
    }
}

struct Visitor;

macro_rules! visit_scalars {
    ($($method:ident: $type:ty),*) => {
        $(fn $method<E: de::Error>(self, value: $type) -> Result<Yaml, E> { Ok(Yaml::Scalar(value.to_string())) })*
    };
}

impl<'de> de::Visitor<'de> for Visitor {
    type Value = Yaml;

    visit_scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_i128: i128, visit_u128: u128, visit_f64: f64, visit_str: &str);

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_unit<E: de::Error>(self) -> Result<Yaml, E> {
        Ok(Yaml::Null)
    }

    fn visit_none<E: de::Error>(self) -> Result<Yaml, E> {
        Ok(Yaml::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Yaml, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose()).collect::<Result<_, _>>().map(Yaml::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Yaml, A::Error> {
        std::iter::from_fn(|| entries.next_entry().transpose()).collect::<Result<_, _>>().map(Yaml::Map)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::Sources;

    #[test]
    fn scalars_point_at_their_text_through_anchors_tags_and_blocks() {
        let source = "x: &a {t: \"é90\"}\ns:\n  <<: *a\n  t2: !reset 5\n  run: |\n    one\n    two words\n";
        let sources = Sources::in_memory(&[("a.yml", source)]);
        let root = Node::yaml(&Text::of_file(source, sources.find("a.yml").unwrap())).unwrap().remove(0);
        assert_eq!(sources.slice(root.get("s.t").span()), "é90");
        assert_eq!(root.get("s.t2").str(), "5");
        let run = root.get("s.run").text().unwrap();
        assert_eq!(sources.slice(run.part(run.lines().nth(1).unwrap()).span()), "two words");
    }
}
