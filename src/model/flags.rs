//! A worker's command line, as Symfony Console reads it.

use crate::source::{Name, Setting, Span, Text, UNKNOWN, UNSET};

const TAKE_A_VALUE: &[&str] = &[
    "name",
    "queue",
    "delay",
    "backoff",
    "max-jobs",
    "max-time",
    "memory",
    "sleep",
    "rest",
    "timeout",
    "tries",
    "stop-when-empty-for",
    "env",
    "environment",
];

#[derive(Default)]
pub(super) struct Flags {
    /// Each name, without dashes, with its place and value.
    given: Vec<(String, Span, Option<Text>)>,
    argument: Option<Text>,
    /// A word could not be resolved, and may hold any flags.
    open: bool,
}

impl Flags {
    pub fn parse(words: &[Text]) -> Flags {
        let mut flags = Flags::default();
        let mut words = words.iter().filter(|word| !word.is_empty()).peekable();
        while let Some(word) = words.next() {
            let (name, value) =
                word.split_once('=').map_or((word.as_str(), None), |(name, value)| (name, Some(word.part(value))));
            match name.strip_prefix("--") {
                _ if name.starts_with([UNKNOWN, UNSET])
                    || (name.starts_with('-') && name.contains([UNKNOWN, UNSET])) =>
                {
                    flags.open = true
                }
                Some(bare) => {
                    let value = value.or_else(|| {
                        words.next_if(|next| TAKE_A_VALUE.contains(&bare) && !next.starts_with('-')).cloned()
                    });
                    let at = word.part(name).span();
                    flags.given.push((
                        bare.to_string(),
                        value.as_ref().map_or(at, |value| at.through(value.span())),
                        value,
                    ));
                }
                None if word.starts_with('-') => {}
                None => _ = flags.argument.get_or_insert_with(|| word.clone()),
            }
        }
        flags
    }

    pub fn has(&self, name: &str) -> Option<Span> {
        self.given.iter().find(|(own, ..)| own == name).map(|(_, at, _)| *at)
    }

    /// The value as written, which may have unknown parts.
    pub fn text(&self, name: &str) -> Option<(Span, &Text)> {
        let (_, at, value) = self.given.iter().rfind(|(own, ..)| own == name)?;
        Some((*at, value.as_ref().filter(|value| !value.is_empty())?))
    }

    pub fn setting<T>(&self, name: &str, read: impl Fn(&str) -> Option<T>) -> Setting<T> {
        self.text(name).map_or_else(|| self.absent(), |(at, value)| Setting::of_text(at, value, read))
    }

    pub fn connection(&self) -> Setting<Name> {
        self.argument
            .as_ref()
            .map_or_else(|| self.absent(), |name| Setting::of_text(name.span(), name, |name| Some(name.into())))
    }

    pub fn absent<T>(&self) -> Setting<T> {
        if self.open { Setting::Unknown } else { Setting::Unset }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Flags {
        Flags::parse(&line.split(' ').map(Text::plain).collect::<Vec<_>>())
    }

    #[test]
    fn a_value_follows_an_equals_sign_or_a_space_and_the_last_one_wins() {
        let flags = parse("--timeout 5 -vv --force redis --tries=2 --timeout=7");
        assert_eq!(flags.setting("timeout", |text| text.parse().ok()).value(), Some(&7));
        assert_eq!(flags.connection().value().unwrap(), "redis");
        assert!(flags.setting("backoff", |_| Some(())).is_unset());
    }

    #[test]
    fn an_unresolved_word_may_hold_any_flag() {
        let flags = parse(&format!("--tries=2 {UNKNOWN}"));
        assert_eq!(flags.setting("tries", |text| text.parse().ok()).value(), Some(&2));
        assert_eq!(flags.setting("timeout", |_| Some(())), Setting::Unknown);
        assert!(parse(&format!("--queue={UNKNOWN}")).connection().is_unset());
    }
}
