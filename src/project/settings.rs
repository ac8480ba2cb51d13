//! `queuelint.toml`, and the command-line options that add to it.

use super::{Failure, Request, nearest};
use crate::ops::{self, Declared};
use crate::rules::{Rule, Severity};
use crate::source::{FileId, Name, Rank, Seconds, Sourced, Sources, Span, Text, Variable, path};
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::path::Path;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

const FILE_NAME: &str = "queuelint.toml";
const KEYS: &[&str] = &["fail-on", "margin", "exclude", "deploy-scripts", "env", "rules", "workers", "connections"];

/// The lowest severity that fails a run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum FailOn {
    Error,
    #[default]
    Warning,
    Advice,
    Never,
}

impl FailOn {
    pub fn includes(self, severity: Severity) -> bool {
        match self {
            FailOn::Error => severity >= Severity::Error,
            FailOn::Warning => severity >= Severity::Warning,
            FailOn::Advice => true,
            FailOn::Never => false,
        }
    }
}

#[derive(Default)]
pub struct Settings {
    pub file: Option<FileId>,
    pub fail_on: FailOn,
    pub margin: Seconds,
    /// `None` turns a rule off.
    pub levels: FxHashMap<&'static str, Option<Severity>>,
    pub declared: Declared,
    pub visibility: Vec<(Name, Sourced<Seconds>)>,
    exclude: GlobSet,
    /// The folder that `exclude` is relative to.
    folder: String,
}

impl Settings {
    pub fn read(sources: &Sources, app: &str, request: &Request) -> Result<Settings, Failure> {
        let named = request.config.as_ref().map(|typed| open(sources, request, typed)).transpose()?;
        let file = named.or_else(|| nearest(sources, app, FILE_NAME));
        let mut settings = Settings { file, margin: Seconds(5), ..Settings::default() };
        if let Some(file) = file {
            Reader { sources, file, request }.document(&mut settings)?;
        }
        settings.add_options(sources, request)?;
        Ok(settings)
    }

    pub fn excludes(&self, path: &str) -> bool {
        !self.exclude.is_empty() && path::under(path, &self.folder).is_some_and(|rest| self.exclude.is_match(rest))
    }

    fn add_options(&mut self, sources: &Sources, request: &Request) -> Result<(), Failure> {
        let located = |option: &str, index: usize, value: &str| {
            Text::of_file(value, sources.add_text(&format!("<{option} {}>", index + 1), value))
        };
        for typed in &request.env_files {
            self.declared.env_files.push(open(sources, request, typed)?);
        }
        for typed in &request.deploy_scripts {
            self.declared.deploy_scripts.push(open(sources, request, typed)?);
        }
        for (index, pair) in request.env.iter().enumerate() {
            let pair = located("--env", index, pair);
            let (name, value) = pair
                .split_once('=')
                .filter(|(name, _)| !name.trim().is_empty())
                .ok_or_else(|| Failure::new("--env needs KEY=VALUE", "For example: --env QUEUE_CONNECTION=redis"))?;
            self.declared.options.extend([Variable::named(
                &pair.part(name.trim()),
                pair.part(value.trim()),
                Rank::Declared,
            )]);
        }
        for (index, command) in request.workers.iter().enumerate() {
            let command = located("--worker", index, command);
            if !ops::starts_worker(sources, &command) {
                return Err(Failure::new("a --worker command starts no worker", WORKER_HELP));
            }
            self.declared.workers.push(command);
        }
        Ok(())
    }
}

const WORKER_HELP: &str =
    "Give a queue:work, queue:listen or horizon command, such as 'php artisan queue:work redis --timeout=80'.";

fn open(sources: &Sources, request: &Request, typed: &Path) -> Result<FileId, Failure> {
    let file = sources.open_named(&request.locate(typed)?);
    sources.read(file).map(|_| file).map_err(|problem| {
        Failure::new(format!("cannot read {}: {}", typed.display(), problem.reason), "Check the path.")
    })
}

type Item<'i> = Spanned<DeValue<'i>>;

/// Its errors name keys and never values, which may be secrets.
struct Reader<'a> {
    sources: &'a Sources,
    file: FileId,
    request: &'a Request,
}

impl Reader<'_> {
    fn fail(&self, at: Range<usize>, message: &str, help: impl Into<String>) -> Failure {
        let position = self.sources.position(Span::new(self.file, at));
        let name =
            path::relative(&self.request.working_directory, &self.sources.disk_path(self.file).unwrap_or_default());
        Failure::new(format!("{name}:{}:{}: {message}", position.line, position.column), help)
    }

    fn unknown_key(&self, key: &Spanned<impl AsRef<str>>, known: &[&str]) -> Failure {
        let name = key.get_ref().as_ref();
        let nearest = known.iter().min_by_key(|known| strsim::levenshtein(known, &name.to_lowercase())).unwrap_or(&"");
        self.fail(key.span(), &format!("unknown key `{name}`"), format!("Did you mean `{nearest}`?"))
    }

    fn expect<T>(&self, item: &Item, what: &str, value: Option<T>) -> Result<T, Failure> {
        value.ok_or_else(|| {
            self.fail(item.span(), &format!("expected {what}"), "docs/configuration.md describes each key.")
        })
    }

    fn table<'v, 'i>(&self, item: &'v Item<'i>) -> Result<&'v DeTable<'i>, Failure> {
        self.expect(item, "a table", item.get_ref().as_table())
    }

    fn list<'v, 'i>(&self, item: &'v Item<'i>, what: &str) -> Result<&'v [Item<'i>], Failure> {
        self.expect(item, what, item.get_ref().as_array().map(|list| &list[..]))
    }

    fn seconds(&self, item: &Item) -> Result<Seconds, Failure> {
        let number =
            item.get_ref().as_integer().and_then(|number| u64::from_str_radix(number.as_str(), number.radix()).ok());
        self.expect(item, "a whole number of seconds", number.map(Seconds))
    }

    /// A string, or the text of a number or boolean.
    fn text(&self, item: &Item) -> Result<Text, Failure> {
        let raw = Text::at(self.sources.slice(Span::new(self.file, item.span())), Span::new(self.file, item.span()));
        match item.get_ref() {
            DeValue::String(text) => Ok(Text::aligned(text, &raw)),
            DeValue::Integer(number) => Ok(Text::aligned(number.as_str(), &raw)),
            other => self.expect(item, "a string", other.as_bool().map(|_| raw)),
        }
    }

    /// The value of a table's one key.
    fn only<'v, 'i>(&self, item: &'v Item<'i>, name: &str) -> Result<&'v Item<'i>, Failure> {
        let table = self.table(item)?;
        match table.keys().find(|key| key.get_ref() != name) {
            Some(other) => Err(self.unknown_key(other, &[name])),
            None => self.expect(item, &format!("the key `{name}`"), table.values().next()),
        }
    }

    fn document(&self, settings: &mut Settings) -> Result<(), Failure> {
        let text =
            self.sources.read(self.file).map_err(|problem| self.fail(0..0, &problem.reason, "Check the file."))?;
        let invalid = |error: toml::de::Error| {
            self.fail(
                error.span().unwrap_or(0..0),
                &format!("this is not valid TOML: {}", error.message()),
                "Strings need quotes, and each key may be given once.",
            )
        };
        let folder = path::folder(self.sources.path(self.file));
        settings.folder = if folder.starts_with("..") { String::new() } else { folder.to_string() };
        for (key, item) in DeTable::parse(text).map_err(invalid)?.get_ref() {
            match &**key.get_ref() {
                "fail-on" => {
                    settings.fail_on = self.expect(
                        item,
                        "error, warning, advice or never",
                        clap::ValueEnum::from_str(&self.text(item)?, true).ok(),
                    )?
                }
                "margin" => settings.margin = self.seconds(item)?,
                "exclude" => settings.exclude = self.globs(item)?,
                "deploy-scripts" => {
                    for script in self.list(item, "a list of paths")? {
                        let file = self.sources.open(&path::join(&settings.folder, &self.text(script)?));
                        settings.declared.deploy_scripts.push(self.expect(
                            script,
                            "the path of a file in the repository",
                            file,
                        )?);
                    }
                }
                "env" => {
                    for (name, value) in self.table(item)? {
                        let (name, at) = (name.get_ref(), Span::new(self.file, name.span()));
                        settings.declared.env.insert(
                            name.as_ref().into(),
                            Variable {
                                value: self.text(value)?,
                                at: at.to(Span::new(self.file, value.span())),
                                rank: Rank::Declared,
                            },
                        );
                    }
                }
                "rules" => {
                    settings.levels =
                        self.table(item)?.iter().map(|(id, level)| self.level(id, level)).collect::<Result<_, _>>()?
                }
                "workers" => {
                    settings.declared.workers = self
                        .list(item, "[[workers]] tables")?
                        .iter()
                        .map(|worker| self.worker(worker))
                        .collect::<Result<_, _>>()?
                }
                "connections" => {
                    for (name, connection) in self.table(item)? {
                        let timeout = self.only(connection, "visibility-timeout")?;
                        settings.visibility.push((
                            name.get_ref().as_ref().into(),
                            Sourced::new(self.seconds(timeout)?, Span::new(self.file, timeout.span())),
                        ));
                    }
                }
                _ => return Err(self.unknown_key(key, KEYS)),
            }
        }
        Ok(())
    }

    fn globs(&self, item: &Item) -> Result<GlobSet, Failure> {
        let mut set = GlobSetBuilder::new();
        for pattern in self.list(item, "a list of globs")? {
            let text = self.text(pattern)?.replace('\\', "/");
            let glob = text.trim_start_matches("./").trim_matches('/');
            // A folder stands for everything in it, and a bare name is found at any depth, as in .gitignore.
            let anywhere = if text.trim_end_matches('/').contains('/') { "" } else { "**/" };
            for form in [format!("{anywhere}{glob}"), format!("{anywhere}{glob}/**")] {
                set.add(self.expect(
                    pattern,
                    "a valid glob",
                    GlobBuilder::new(&form).literal_separator(true).build().ok(),
                )?);
            }
        }
        self.expect(item, "valid globs", set.build().ok())
    }

    fn level(&self, id: &Spanned<impl AsRef<str>>, level: &Item) -> Result<(&'static str, Option<Severity>), Failure> {
        let name = id.get_ref().as_ref();
        let rule = Rule::named(name).map_err(|nearest| {
            self.fail(id.span(), &format!("unknown rule `{name}`"), format!("Did you mean `{}`?", nearest.id))
        })?;
        let text = self.text(level)?.to_ascii_lowercase();
        let severity = Severity::ALL.into_iter().find(|severity| severity.name() == text);
        self.expect(
            level,
            "off, advice, warning or error",
            (severity.is_some() || text == "off").then_some((rule.id, severity)),
        )
    }

    fn worker(&self, worker: &Item) -> Result<Text, Failure> {
        let item = self.only(worker, "command")?;
        Some(self.text(item)?)
            .filter(|command| ops::starts_worker(self.sources, command))
            .ok_or_else(|| self.fail(item.span(), "this command starts no worker", WORKER_HELP))
    }
}
