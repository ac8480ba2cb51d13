//! A fix as a rule states it: which value to put where. Turning that into text is the fixer's job.

use crate::model::{Worker, WorkerKind};
use crate::ops::{Keeper, Manager};
use crate::source::{FileId, Setting, Sourced, Span};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub site: Site,
    pub value: Literal,
}

/// Of several values for one site, the greatest is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Literal {
    Number(u64),
    /// Seconds, written with their unit.
    Duration(u64),
    Word(&'static str),
    /// No value is known to be safe, so the site is left alone.
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Site {
    /// A value that is replaced.
    Value(Span),
    /// The value of a constant or variable, which is replaced only if nothing else uses that.
    NamedValue(Span),
    /// A new entry of the PHP array at `block`.
    Entry { block: Span, key: &'static str },
    /// A new public property of the class named at `class`, after the property `beside` if there is one.
    Property { class: Span, beside: Option<Span>, name: &'static str },
    /// A call that is chained to the `new` at `object`.
    Call { object: Span, method: &'static str },
    /// A new flag of the command made of these words.
    Flag { words: Vec<Span>, name: &'static str },
    /// A new `key=value` after the line that ends at `after`.
    IniKey { after: Span, key: &'static str },
    /// A new `key: value` in the mapping under `parent`.
    YamlKey { parent: Span, key: &'static str },
    /// A new Artisan command after `statement`, spelled like the one that starts with `artisan`.
    Command { statement: Span, artisan: Option<Span> },
    /// A new Deployer hook at the end of the recipe.
    Hook(Span),
}

impl Site {
    pub fn file(&self) -> FileId {
        match self {
            Site::Flag { words, .. } => words[0].file,
            Site::Value(at) | Site::NamedValue(at) | Site::Hook(at) => at.file,
            Site::Entry { block: at, .. } | Site::Property { class: at, .. } | Site::Call { object: at, .. } => at.file,
            Site::IniKey { after: at, .. } | Site::YamlKey { parent: at, .. } | Site::Command { statement: at, .. } => {
                at.file
            }
        }
    }

    /// The literal behind a value.
    pub(super) fn value<T>(source: &Sourced<T>) -> Option<Site> {
        let literal = source.origin.literal?;
        Some(if source.decided_at().contains(literal) { Site::Value(literal) } else { Site::NamedValue(literal) })
    }

    /// Where a worker's option is added: `flag` on a command, or `key` on a Horizon supervisor.
    pub(super) fn option(worker: &Worker, flag: &'static str, key: &'static str) -> Option<Site> {
        match &worker.kind {
            WorkerKind::Supervisor(supervisor) => supervisor.block.map(|block| Site::Entry { block, key }),
            WorkerKind::Work | WorkerKind::Listen => {
                let launch = worker.launch.as_ref()?;
                let words =
                    std::iter::once(launch.at).chain(launch.args.iter().map_while(|arg| arg.verbatim())).collect();
                Some(Site::Flag { words, name: flag })
            }
            _ => None,
        }
    }

    /// Where a process manager's `key` is, or is added.
    pub(super) fn keeper_key<T>(keeper: &Keeper, setting: &Setting<T>, key: &'static str) -> Option<Site> {
        let setting = setting.known()?;
        // An anchor is written above those who merge it, and other services have it too.
        let is_inherited =
            keeper.manager == Manager::Compose && setting.at.file == keeper.at.file && setting.at < keeper.at;
        match keeper.manager {
            _ if setting.at != keeper.at && !is_inherited => Site::value(setting),
            Manager::Supervisord | Manager::Systemd => keeper.last_line.map(|after| Site::IniKey { after, key }),
            Manager::Compose | Manager::Kubernetes => Some(Site::YamlKey { parent: keeper.at, key }),
            _ => None,
        }
    }
}
