//! As much of Go's templates as Helm charts use for plain values. Anything else renders as unknown.

use super::Node;
use crate::source::{Text, UNKNOWN};
use rustc_hash::FxHashMap;

const MAX_STEPS: usize = 100_000;
const MAX_DEPTH: usize = 40;

enum Piece {
    Literal(Text),
    Output(Text),
    /// `if`, `with`, `range` or `define`: each opening action with the pieces under it.
    Block(Vec<(Text, Vec<Piece>)>),
}

/// `None` is a value that cannot be resolved.
type Value = Option<Node>;

pub struct Templates {
    root: Node,
    defined: FxHashMap<String, std::rc::Rc<Vec<Piece>>>,
    variables: FxHashMap<String, Value>,
    steps: usize,
    depth: usize,
}

impl Templates {
    pub fn new(values: Node) -> Templates {
        let root = Node::Map(vec![(Text::plain("Values"), values)]);
        Templates { root, defined: FxHashMap::default(), variables: FxHashMap::default(), steps: 0, depth: 0 }
    }

    /// Renders a file, and keeps what it defines for later ones.
    pub fn render(&mut self, template: &Text) -> Text {
        let mut pieces = parse(&mut tokens(template).into_iter(), 0).0;
        for piece in &mut pieces {
            if let Piece::Block(arms) = piece
                && let Some(name) =
                    arms[0].0.strip_prefix("define").map(|name| name.trim().trim_matches('"').to_string())
            {
                self.defined.insert(name, std::mem::take(&mut arms[0].1).into());
            }
        }
        let (mut text, dot) = (Text::default(), Some(self.root.clone()));
        self.steps = 0;
        self.run(&pieces, &dot, &mut text);
        // An unresolved include that stands for whole lines would break the YAML around it.
        let is_placeholder =
            |line: &&str| line.contains(UNKNOWN) && line.chars().all(|c| c == UNKNOWN || c.is_whitespace());
        let lines: Vec<Text> =
            text.split_inclusive('\n').filter(|line| !is_placeholder(line)).map(|line| text.part(line)).collect();
        Text::join(&lines, "")
    }

    fn run(&mut self, pieces: &[Piece], dot: &Value, out: &mut Text) {
        for piece in pieces {
            self.steps += 1 + out.len() / (1 << 20);
            match piece {
                _ if self.steps > MAX_STEPS => return,
                Piece::Literal(text) => out.push(text),
                Piece::Output(action) => match action
                    .split_once(":=")
                    .or_else(|| action.split_once(" = "))
                    .filter(|(name, _)| name.starts_with('$'))
                {
                    Some((name, value)) => {
                        let value = self.pipeline(&action.part(value), dot);
                        self.variables.insert(name.trim().to_string(), value);
                    }
                    None => out.push(&print(&self.pipeline(action, dot))),
                },
                Piece::Block(arms) => self.block(arms, dot, out),
            }
        }
    }

    fn block(&mut self, arms: &[(Text, Vec<Piece>)], dot: &Value, out: &mut Text) {
        for (action, body) in arms {
            let opening = action.trim_start_matches("else").trim();
            let Some((keyword, subject)) = opening.split_once(char::is_whitespace) else {
                return self.run(body, dot, out);
            };
            let (names, subject) = subject.split_once(":=").unwrap_or(("", subject));
            let value = self.pipeline(&action.part(subject), dot);
            match (keyword, &value) {
                (_, Some(node)) if !is_true(node) => continue,
                ("if", _) => self.run(body, dot, out),
                ("with", _) => self.run(body, &value, out),
                ("range", Some(node)) => {
                    let items = node.items().iter().filter(|_| node.entries().is_empty()).map(|item| (None, item));
                    for (key, item) in
                        node.entries().iter().map(|(key, item)| (Some(Node::Scalar(key.clone())), item)).chain(items)
                    {
                        self.variables.extend(
                            names.rsplit(',').map(|name| name.trim().to_string()).zip([Some(item.clone()), key]),
                        );
                        self.run(body, &Some(item.clone()), out);
                    }
                }
                _ => {}
            }
            return;
        }
    }

    fn pipeline(&mut self, action: &Text, dot: &Value) -> Value {
        self.depth += 1;
        let mut piped: Option<Value> = None;
        let all = terms(action);
        for stage in all.split(|term| *term == "|").filter(|stage| !stage.is_empty()) {
            if self.depth > MAX_DEPTH {
                break;
            }
            let mut args: Vec<Value> = stage[1..].iter().map(|term| self.term(&action.part(term), dot)).collect();
            args.extend(piped);
            piped =
                Some(if args.is_empty() { self.term(&action.part(stage[0]), dot) } else { self.call(stage[0], &args) });
        }
        self.depth -= 1;
        piped.flatten()
    }

    fn term(&mut self, term: &Text, dot: &Value) -> Value {
        let (head, path) = term.split_once('.').unwrap_or((term, ""));
        let base = match term.as_bytes().first()? {
            b'(' => return self.pipeline(&term.part(term[1..].strip_suffix(')')?), dot),
            b'"' => return Some(Node::Scalar(term.part(term.trim_matches('"')))),
            b'0'..=b'9' | b't' | b'f' => return Some(Node::Scalar(term.clone())),
            b'.' => dot.as_ref()?,
            _ if head == "$" => &self.root,
            _ => self.variables.get(head)?.as_ref()?,
        };
        let is_builtin =
            ["Release", "Chart", "Capabilities", "Files", "Template"].iter().any(|name| path.starts_with(name));
        (!is_builtin).then(|| if path.is_empty() { base.clone() } else { base.get(path).clone() })
    }

    fn call(&mut self, function: &str, args: &[Value]) -> Value {
        let truth = |value: bool| Some(Node::Scalar(Text::plain(if value { "true" } else { "false" })));
        let last = args.last()?;
        match (function, args) {
            ("default", [fallback, Some(value)]) => if is_true(value) { last } else { fallback }.clone(),
            ("tpl", [value, _]) => value.clone().filter(|value| !value.str().contains("{{")),
            ("int" | "int64" | "toString" | "trim" | "required" | "trunc" | "trimSuffix", _) => last.clone(),
            ("quote" | "squote", _) => Some(Node::Scalar(quoted(&print(last)))),
            ("toYaml" | "toJson", [Some(value)]) => Some(Node::Scalar(yaml(value, function == "toYaml"))),
            ("nindent" | "indent", [Some(width), _]) => {
                let (text, margin) = (print(last), " ".repeat(width.str().parse::<u8>().ok()?.into()));
                let lines: Vec<Text> =
                    text.split('\n').map(|line| Text::join([&Text::plain(&margin), &text.part(line)], "")).collect();
                Some(Node::Scalar(Text::join(
                    [&Text::plain(if function == "nindent" { "\n" } else { "" }), &Text::join(&lines, "\n")],
                    "",
                )))
            }
            ("join", [Some(separator), Some(list)]) => Some(Node::Scalar(Text::join(list.texts(), separator.str()))),
            ("printf", [Some(Node::Scalar(format)), values @ ..]) => {
                let mut pieces = format.split('%');
                let mut text = format.part(pieces.next()?);
                for (piece, value) in pieces.zip(values) {
                    text.push(&print(value));
                    text.push(&format.part(piece.strip_prefix(['s', 'd', 'v'])?));
                }
                Some(Node::Scalar(text))
            }
            ("not" | "empty", [Some(value)]) => truth(!is_true(value)),
            ("eq" | "ne", [Some(a), Some(b)]) => truth((a.str() == b.str()) == (function == "eq")),
            ("and", _) => args.iter().find(|arg| arg.as_ref().is_some_and(|arg| !is_true(arg))).unwrap_or(last).clone(),
            ("or", _) => args.iter().find(|arg| arg.as_ref().is_none_or(is_true)).unwrap_or(last).clone(),
            ("include" | "template", [Some(name), dot]) => {
                let (body, mut text) = (self.defined.get(name.str())?.clone(), Text::default());
                self.run(&body, dot, &mut text);
                Some(Node::Scalar(text))
            }
            _ => None,
        }
    }
}

fn is_true(node: &Node) -> bool {
    match node {
        Node::Scalar(text) => !matches!(text.as_str(), "" | "false" | "0"),
        Node::Map(entries) => !entries.is_empty(),
        _ => !node.items().is_empty(),
    }
}

fn print(value: &Value) -> Text {
    match value {
        Some(Node::Scalar(text)) => text.clone(),
        Some(Node::Null) => Text::default(),
        _ => Text::unknown(),
    }
}

fn quoted(text: &Text) -> Text {
    let pieces: Vec<Text> = text.split('\'').map(|piece| text.part(piece)).collect();
    Text::join([&Text::default(), &Text::join(&pieces, "''"), &Text::default()], "'")
}

/// Flow style, except that the top level takes a line per item, so that a template can add to it.
fn yaml(node: &Node, block: bool) -> Text {
    let (items, open, close): (Vec<Text>, _, _) = match node {
        Node::Null => return Text::plain("null"),
        Node::Scalar(text) => return quoted(&text.part(text.lines().next().unwrap_or(""))),
        Node::List(items) => (
            items
                .iter()
                .map(|item| Text::join([&Text::plain(if block { "- " } else { "" }), &yaml(item, false)], ""))
                .collect(),
            "[",
            "]",
        ),
        Node::Map(entries) => (
            entries.iter().map(|(key, value)| Text::join([&quoted(key), &yaml(value, false)], ": ")).collect(),
            "{",
            "}",
        ),
    };
    if block {
        Text::join(&items, "\n")
    } else {
        Text::join([&Text::plain(open), &Text::join(&items, ", "), &Text::plain(close)], "")
    }
}

/// An action's words; a string or a bracketed group is one.
fn terms(action: &str) -> Vec<&str> {
    let (mut terms, mut start, mut depth, mut in_string) = (Vec::new(), 0, 0, false);
    for (at, c) in action.char_indices() {
        in_string ^= c == '"';
        depth += if in_string { 0 } else { i32::from(c == '(') - i32::from(c == ')') };
        if depth == 0 && !in_string && (c.is_ascii_whitespace() || c == '|') {
            terms.extend([&action[start..at], action[at..=at].trim()]);
            start = at + 1;
        }
    }
    terms.into_iter().chain([&action[start..]]).filter(|term| !term.is_empty()).collect()
}

fn tokens(template: &Text) -> Vec<Piece> {
    let (mut pieces, mut rest) = (Vec::new(), template.as_str());
    while let Some((before, after)) = rest.split_once("{{")
        && let Some((action, after)) = after.split_once("}}")
    {
        pieces.push(Piece::Literal(template.part(if action.starts_with('-') { before.trim_end() } else { before })));
        rest = if action.ends_with('-') { after.trim_start() } else { after };
        let action = action.trim_matches('-').trim();
        pieces.extend((!action.starts_with("/*")).then(|| Piece::Output(template.part(action))));
    }
    pieces.push(Piece::Literal(template.part(rest)));
    pieces
}

/// The pieces up to the next `else` or `end`, and that `else`.
fn parse(tokens: &mut impl Iterator<Item = Piece>, depth: usize) -> (Vec<Piece>, Option<Text>) {
    let mut pieces = Vec::new();
    while let Some(token) = tokens.next() {
        let Piece::Output(action) = token else {
            pieces.push(token);
            continue;
        };
        match action.split_whitespace().next().unwrap_or("") {
            "end" => break,
            "else" => return (pieces, Some(action)),
            "if" | "with" | "range" | "define" if depth < MAX_DEPTH => {
                let (mut arms, mut opening) = (Vec::new(), Some(action));
                while let Some(action) = opening {
                    let body;
                    (body, opening) = parse(tokens, depth + 1);
                    arms.push((action, body));
                }
                pieces.push(Piece::Block(arms));
            }
            _ => pieces.push(Piece::Output(action)),
        }
    }
    (pieces, None)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn renders_lookups_defaults_conditions_ranges_and_includes() {
        let values = Node::yaml(&Text::plain("on: false\nenv: {A: 1}\nargs: [x, y]")).unwrap().remove(0);
        let template = r#"{{ define "t" }}{{ .Values.t | default 60 }}{{ end }}t: {{ include "t" . }}
{{- if .Values.on }}
on: 1
{{- else }}
{{- range $k, $v := .Values.env }}
{{ $k }}: {{ $v | quote }}
{{- end }}
{{- end }}
{{ include "elsewhere" . }}
args: {{- toYaml .Values.args | nindent 2 }}"#;
        assert_eq!(
            Templates::new(values).render(&Text::plain(template)).as_str(),
            "t: 60\nA: '1'\nargs:\n  - 'x'\n  - 'y'"
        );
    }
}
