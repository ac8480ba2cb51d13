//! `test` and `case`, where the words decide them.

use crate::source::path::matches_wildcard;
use crate::source::{Text, UNKNOWN, UNSET};

/// The word, with a variable that nothing sets as empty.
pub fn settled(word: &Text) -> Option<String> {
    (!word.contains(UNKNOWN)).then(|| word.replace(UNSET, ""))
}

/// The outcome of `[ … ]`, given the words between the brackets.
pub fn test(words: &[Text]) -> Option<bool> {
    let words: Vec<String> = words.iter().map(settled).collect::<Option<_>>()?;
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    let (negated, words) = words.strip_prefix(&["!"]).map_or((false, &words[..]), |rest| (true, rest));
    let holds = match words {
        [word] | ["-n", word] => !word.is_empty(),
        ["-z", word] => word.is_empty(),
        [left, "=" | "==" | "-eq", right] => matches_wildcard(right, left),
        [left, "!=" | "-ne", right] => !matches_wildcard(right, left),
        [left, "-gt", right] | [right, "-lt", left] => left.parse::<i64>().ok()? > right.parse().ok()?,
        [left, "-ge", right] | [right, "-le", left] => left.parse::<i64>().ok()? >= right.parse().ok()?,
        _ => return None,
    };
    Some(holds != negated)
}

pub fn matches(subject: Option<&str>, pattern: &Text) -> Option<bool> {
    match pattern.known()? {
        "*" => Some(true),
        pattern if pattern.contains(['[', '?', '(']) => None,
        pattern => Some(matches_wildcard(pattern, subject?)),
    }
}
