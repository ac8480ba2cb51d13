//! Env files, read as phpdotenv reads them.

use crate::source::{Layer, Problem, Rank, Text, Variable};

const UNCLOSED: &str = "a quote is never closed";

/// The variables, and the lines about queues that phpdotenv would refuse.
pub fn parse(text: &Text, rank: Rank) -> (Layer, Vec<Problem>) {
    let (mut layer, mut problems) = (Layer::new(), Vec::new());
    let mut rest = text.as_str();
    while !rest.is_empty() {
        rest = rest.trim_start();
        let (line, after_line) = rest.split_at(rest.find(['\n', '\r']).unwrap_or(rest.len()));
        let start = std::mem::replace(&mut rest, after_line);
        if line.starts_with('#') || line.is_empty() {
            continue;
        }
        let written_name = line.split('=').next().unwrap_or(line);
        let name =
            written_name.strip_prefix("export").filter(|name| name.starts_with([' ', '\t'])).unwrap_or(written_name);
        let name = name.trim().trim_matches(['"', '\'']);
        let is_name = !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '.'));
        let upper = written_name.to_ascii_uppercase();
        let is_about_queues = ["QUEUE", "HORIZON", "RETRY_AFTER", "CACHE_"].iter().any(|word| upper.contains(word));
        let read = match line.contains('=') {
            _ if !is_name => Err("this line is not NAME=value"),
            true if is_placeholder(&line[written_name.len() + 1..]) => {
                layer.extend([Variable::named(&text.part(name), Text::unknown(), rank)]);
                continue;
            }
            // Compose and systemd, which read a deployment's files, take a value with spaces as it is.
            true => value(start[written_name.len() + 1..].trim_start_matches([' ', '\t']), rank == Rank::Deployment),
            false => {
                layer.remove(name);
                continue;
            }
        };
        // Such a value has swallowed the lines below it, with their secrets.
        let runs_on = |(value, ..): &(&str, bool, &str)| is_about_queues && value.contains('\n');
        let value = match read.and_then(|read| if runs_on(&read) { Err(UNCLOSED) } else { Ok(read) }) {
            Ok((value, expands, after)) => {
                rest = &after[after.find(['\n', '\r']).unwrap_or(after.len())..];
                if expands { expand(&text.part(value), &layer) } else { text.part(value) }
            }
            Err(reason) => {
                if is_about_queues {
                    problems.push(Problem::new(text.part(line).span(), reason));
                }
                Text::unknown()
            }
        };
        layer.extend(is_name.then(|| Variable::named(&text.part(name), value, rank)));
    }
    (layer, problems)
}

/// Whether a pipeline or a person is meant to fill in this value.
fn is_placeholder(written: &str) -> bool {
    let value = written.trim_start_matches([' ', '"', '\'']);
    ["{{", "${{", "#{", "<", "%", "__"].iter().any(|opener| value.starts_with(opener))
        || value.strip_prefix('$').is_some_and(|name| name.starts_with(char::is_uppercase))
}

/// The value at the start of `text`, whether it takes `${NAME}`, and what follows it.
fn value(text: &str, takes_spaces: bool) -> Result<(&str, bool, &str), &'static str> {
    let line = &text[..text.find(['\n', '\r']).unwrap_or(text.len())];
    let (end, expands) = match text.as_bytes().first() {
        Some(b'\'') => (line[1..].find('\''), false),
        Some(b'"') => {
            let mut escaped = false;
            let closes = |c| {
                let closes = c == '"' && !escaped;
                escaped = c == '\\' && !escaped;
                closes
            };
            (text[1..].find(closes), true)
        }
        _ => {
            let bare = line.split('#').next().unwrap_or(line).trim_end();
            let is_own = |word: &str| takes_spaces && (word.starts_with('-') || !word.contains('='));
            return if !bare.split_whitespace().skip(1).all(is_own) {
                Err("a value with spaces needs quotes")
            } else {
                Ok((bare, true, &text[bare.len()..]))
            };
        }
    };
    let end = end.ok_or(UNCLOSED)? + 1;
    Ok((&text[1..end], expands, &text[end + 1..]))
}

fn expand(value: &Text, earlier: &Layer) -> Text {
    const MAX_BYTES: usize = 4096;
    let known = |name: &str| {
        earlier.get(name).map(|variable| &variable.value).filter(|text| text.len() + value.len() < MAX_BYTES)
    };
    value.substitute("${", "}", |name| known(name).cloned().unwrap_or_else(Text::unknown))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> (Vec<String>, usize) {
        let (layer, problems) = parse(&Text::plain(text), Rank::Production);
        (
            layer.iter().map(|(name, variable)| format!("{name}={}", variable.value.known().unwrap_or("?"))).collect(),
            problems.len(),
        )
    }

    #[test]
    fn reads_what_people_type() {
        let text =
            "# note\r\nexport A = \"1\" # why\r\nB='${A} #'\nC=${A}0#x\nD=\"two\nE=lines\"\nA=2\nF=\nG=\"a\\\"b\"";
        assert_eq!(read(text).0, ["A=2", "B=${A} #", "C=10", "D=two\nE=lines", "F=", "G=a\\\"b"]);
    }

    #[test]
    fn a_broken_line_is_unknown_and_reported_only_if_it_is_about_queues() {
        assert_eq!(
            read("APP_NAME=My Shop\nQUEUE_CONNECTION='redis\n"),
            (vec!["APP_NAME=?".into(), "QUEUE_CONNECTION=?".into()], 1)
        );
        assert_eq!(read("QUEUE_CONNECTION: redis"), (vec![], 1));
    }
}
