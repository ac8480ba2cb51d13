//! The app's own Artisan commands that restart workers.

use super::{Run, run_alone};
use crate::ops::repo::Repo;
use crate::ops::shell::action_of;
use crate::ops::{Action, Site};
use crate::php::Needle;
use crate::php::ast::{Class, Expr, ExprKind, Function};
use crate::source::{Name, Span, path};
use rustc_hash::FxHashMap;

pub const NEEDLES: &[Needle] = &[
    Needle::Anywhere("queue:restart"),
    Needle::Anywhere("horizon:terminate"),
    Needle::Anywhere("call('reload'"),
    Needle::Anywhere("RestartCommand"),
];

/// Each command's steps, by its name.
pub fn commands(site: &Site) -> FxHashMap<Name, Vec<(Action, Span)>> {
    let mut found = FxHashMap::default();
    let name_in = |signature: &Expr| signature.as_str().and_then(|text| text.split_whitespace().next()).map(Name::from);
    for (file, _) in site.code.digests().iter().filter(|(_, digest)| digest.has(site.group)) {
        let file = site.code.glance(*file);
        for class in &file.classes {
            let declared = class
                .properties
                .iter()
                .filter(|property| matches!(&*property.name, "signature" | "name"))
                .filter_map(|property| property.default.as_ref());
            let name = declared
                .chain(class.attributes.iter().filter_map(|attribute| Some(&attribute.args.first()?.value)))
                .find_map(name_in);
            let handler = class.methods.iter().find(|method| matches!(&*method.name, "handle" | "__invoke" | "fire"));
            found.extend(name.zip(handler).map(|(name, handler)| (name, steps(handler, Some(class), &mut Vec::new()))));
        }
        file.main.each_call(|call, _| {
            if let ("command", [signature, body]) = (&*call.name, &*call.args)
                && let ExprKind::Closure(body) = &body.value.kind
            {
                found.extend(name_in(&signature.value).map(|name| (name, steps(body, None, &mut Vec::new()))));
            }
        });
    }
    found
}

fn steps<'a>(function: &'a Function, class: Option<&'a Class>, entered: &mut Vec<&'a Name>) -> Vec<(Action, Span)> {
    let mut found = Vec::new();
    entered.push(&function.name);
    function.each_call(|call, _| match (&*call.name, call.first_arg()) {
        ("call" | "callsilent" | "callsilently", Some(command)) => {
            let by_class = command
                .as_class_name()
                .is_some_and(|class| class.ends_with("RestartCommand"))
                .then_some(Action::QueueRestart);
            // A name that is worked out at run time may be any command's.
            let unresolved = command.as_class_name().is_none().then_some(Action::Unseen);
            let named = command.as_str().and_then(|line| line.split_whitespace().next()).map(action_of);
            found.extend(named.or(by_class).or(unresolved).map(|action| (action, command.span)));
        }
        ("run" | "exec" | "shell_exec" | "system" | "passthru", Some(line)) if !call.is_on_own_class() => {
            let after_artisan = line.as_str().into_iter().flat_map(|line| line.split("artisan ").skip(1));
            let commands = after_artisan.filter_map(|rest| rest.split_whitespace().next());
            found.extend(commands.map(|command| (action_of(command), line.span.point())));
        }
        _ if call.is_on_own_class() && !entered.contains(&&call.name) => {
            let method = class.into_iter().flat_map(|class| &class.methods).find(|method| method.name == call.name);
            found.extend(method.into_iter().flat_map(|method| steps(method, class, entered)));
        }
        _ => {}
    });
    found
}

/// The commands that are named for deploying, as deploys of their own.
pub(super) fn upgrades<'r>(repo: &'r Repo<'r>) -> Vec<Run> {
    let mut commands: Vec<_> = repo
        .commands
        .iter()
        .filter(|(name, steps)| !steps.is_empty() && path::has_word(name, &["deploy", "upgrade", "update", "release"]))
        .collect();
    commands.sort_by_key(|(name, _)| *name);
    let run = |(name, steps): (&Name, &Vec<(Action, Span)>)| {
        run_alone(repo, format!("artisan {name}"), steps[0].1, |shell| {
            steps.iter().for_each(|(action, at)| shell.step(action.clone(), *at))
        })
    };
    commands.into_iter().map(run).collect()
}
