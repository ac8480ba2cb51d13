//! What the scheduler queues, and the queue commands that it runs.

use super::Php;
use super::sites::{self, Via};
use crate::laravel::settings::Placement;
use crate::php::eval::{Args, Array, Data, Invocation, Key, Receiver, Slot, Value};
use crate::source::{Span, Text};

pub(super) fn job(php: &mut Php, call: &Invocation) -> Option<()> {
    let mut job = call.args.first();
    if let Some(lineage) = job.as_str().and_then(|class| php.code.lineage(class)) {
        job = Data::Object(php.construct(&lineage, &Args::default(), call.span)).into();
    }
    job.as_object()?;
    let at = call.own_span();
    // An app's own scheduler may mean anything by the other arguments.
    let is_own = matches!(&call.receiver, Receiver::Static(class) if php.code.lineage(class).is_some());
    let given = [(2, "connection"), (1, "queue")].map(|(position, name)| Slot {
        value: if is_own { Value::UNKNOWN } else { call.args.value(position, name) },
        at,
    });
    sites::note(php, &job, Via::Dispatch, at, &Placement::Prefer(given));
    Some(())
}

pub(super) fn command(php: &mut Php, call: &Invocation) -> Option<()> {
    let sources = php.code.sources;
    let locate = |text: &str, span: Option<Span>| {
        span.and_then(Span::written)
            .map_or(Text::plain(text), |span| Text::aligned(text, &Text::at(sources.slice(span), span)))
    };
    let command = call.args.first();
    let line = locate(&command.text(), command.origin.literal.or(call.syntax.first_arg().map(|first| first.span)));
    let mut words: Vec<Text> = line
        .split_whitespace()
        .skip_while(|word| !word.starts_with("queue:"))
        .map(|word| line.part(word.trim_matches(['"', '\''])))
        .collect();
    words.first()?;
    let parameters = call.args.value(1, "parameters");
    for (key, entry) in parameters.as_array().into_iter().flat_map(Array::iter) {
        let value = locate(&entry.value.name().unwrap_or_else(|| entry.value.text()), entry.value.origin.literal);
        words.push(match key {
            Key::Int(_) => value,
            Key::Str(flag) => Text::join([&locate(flag, Some(entry.key_span)), &value], "="),
        });
    }
    if !parameters.is_null() && parameters.as_array().is_none_or(|array| array.open) {
        words.push(Text::unknown());
    }
    php.host.sites.record.scheduled.push(words);
    Some(())
}
