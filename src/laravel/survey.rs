//! Finds every dispatch and joins it to its class, once per environment.

use super::framework::{Framework, Php, Record, finish};
use super::memo::Memo;
use super::names::is_facade;
use super::{Catalog, Config, Dispatch, Hooks, Kind, Profile, QueueRoute, Via};
use crate::php::ast::{Call, Class, ClassRef, Expr, Function, Target};
use crate::php::{Codebase, Digest, Lineage, Needle, Word};
use crate::source::{FileId, Name, Span, Text};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

/// A file with none of these, and no mention of a queued class or facade, cannot bear on queues.
/// `is_site` and [`Hooks`] must not look for anything else.
pub const NEEDLES: &[Needle] = &[
    Needle::FreeCall("dispatch"),
    Needle::Call("onQueue"),
    Needle::Call("onConnection"),
    Needle::Call("queue"),
    Needle::Call("later"),
    Needle::Call("failing"),
    Needle::Anywhere("$listen "),
    Needle::Anywhere("queue:"),
    Needle::Anywhere("queue.connections"),
    Needle::Anywhere("JobFailed"),
    Needle::Anywhere("LongWaitDetected"),
    Needle::Anywhere("NotificationsTo"),
];

/// A queued class, or one queued closure, with its dispatches.
#[derive(Debug)]
pub struct Job {
    /// `None` for a closure or an Artisan command.
    pub profile: Option<Arc<Profile>>,
    /// Empty when it only ever runs inline.
    pub dispatches: Vec<Dispatch>,
    /// It is also built in places from which its way to the queue cannot be followed.
    pub has_unseen_dispatches: bool,
}

#[derive(Debug, Default)]
pub struct Survey {
    /// Classes by name, then closures.
    pub jobs: Vec<Job>,
    /// Classes that lack `ShouldQueue`: the name, where it is declared, and where it is given a queue or a delay.
    pub never_queued: Vec<(Name, Span, Span)>,
    pub routes: Vec<QueueRoute>,
    pub forwards: Vec<QueueRoute>,
}

/// A function that may dispatch.
struct Caller<'a> {
    class: Option<&'a Arc<Class>>,
    function: &'a Arc<Function>,
    schedules: bool,
    record: Memo<Record>,
}

type Made = (Vec<Arc<Record>>, Arc<Survey>);
type Profiles = FxHashMap<(Name, Kind), Arc<Memo<Profile>>>;

pub struct Surveyor<'a> {
    code: &'a Codebase<'a>,
    catalog: Catalog,
    callers: Vec<Caller<'a>>,
    pub hooks: Hooks,
    profiles: Mutex<Profiles>,
    /// The latest survey, and what it was made of.
    last: Mutex<Option<Made>>,
}

impl<'a> Surveyor<'a> {
    /// `group` is where [`NEEDLES`] went in the scanner. `exhaustive` parses every file instead of picking.
    pub fn new(code: &'a Codebase<'a>, group: usize, exhaustive: bool) -> Surveyor<'a> {
        let catalog = Catalog::discover(code, exhaustive);
        let facades = [Word::of("Bus"), Word::of("Queue")];
        let own_files: FxHashSet<_> = catalog.classes.iter().map(|lineage| lineage.class.span.file).collect();
        let names_any = |words: &[Word]| words.iter().any(|word| catalog.may_hold(*word) || facades.contains(word));
        let may_matter = |digest: &Digest| digest.has(group) || names_any(&digest.mentions);
        let read = |(file, digest): &(FileId, &Digest)| {
            // A body says nothing of the imports above it, nor of what `self` is.
            let is_all_wanted = exhaustive || own_files.contains(file) || names_any(&digest.renamed);
            let file = (is_all_wanted || may_matter(digest)).then(|| code.file(*file))?;
            let (mut callers, mut hooks) = (Vec::new(), Hooks::declared(file));
            for (class, function) in file.bodies() {
                if is_all_wanted || code.digest_of(function).is_none_or(|digest| may_matter(&digest)) {
                    hooks.note_body(function);
                    callers.extend(may_dispatch(function, class, &catalog).then(|| Caller {
                        class,
                        function,
                        schedules: function.any(is_scheduled_command),
                        record: Memo::default(),
                    }));
                }
            }
            Some((callers, hooks))
        };
        let (callers, hooks): (Vec<Vec<Caller>>, Vec<Hooks>) =
            code.digests().par_iter().with_max_len(16).filter_map(read).unzip();
        let hooks = hooks.into_iter().fold(Hooks::default(), Hooks::merged);
        Surveyor {
            code,
            catalog,
            callers: callers.into_iter().flatten().collect(),
            hooks,
            profiles: Mutex::default(),
            last: Mutex::default(),
        }
    }

    pub fn survey(&self, config: &Config) -> Arc<Survey> {
        let records: Vec<Arc<Record>> =
            self.callers.par_iter().with_max_len(4).map(|caller| self.record(caller, config)).collect();
        let is_unchanged = |(earlier, _): &(Vec<Arc<Record>>, _)| {
            earlier.iter().zip(&records).all(|(a, b)| Arc::ptr_eq(a, b))
                && self.profiles.lock().unwrap().values().all(|profile| profile.holds(config))
        };
        let kept = self.last.lock().unwrap().take().filter(is_unchanged);
        let survey = kept.map_or_else(|| Arc::new(self.join(&records, config)), |(_, survey)| survey);
        *self.last.lock().unwrap() = Some((records, survey.clone()));
        survey
    }

    fn join(&self, records: &[Arc<Record>], config: &Config) -> Survey {
        let mut survey = Survey::default();
        let mut classes: BTreeMap<&Name, (&Arc<Lineage>, Vec<&Dispatch>)> =
            self.catalog.classes.iter().map(|lineage| (&lineage.class.name, (lineage, Vec::new()))).collect();
        let (mut closures, mut distinct) = (Vec::new(), FxHashSet::default());
        for record in records {
            for dispatch in &record.dispatches {
                let class = dispatch.class.as_ref().map(|(lineage, _)| lineage);
                match class {
                    _ if !distinct.insert((
                        class.map(|lineage| &lineage.class.name),
                        dispatch.at,
                        dispatch.via,
                        dispatch.transaction,
                        &dispatch.settings,
                    )) => {}
                    Some(lineage) => {
                        classes.entry(&lineage.class.name).or_insert((lineage, Vec::new())).1.push(dispatch)
                    }
                    None if dispatch.via == Via::Inline => {}
                    None => closures.push(Job {
                        profile: None,
                        dispatches: vec![dispatch.clone()],
                        has_unseen_dispatches: false,
                    }),
                }
            }
            survey.never_queued.extend(
                record
                    .never_queued
                    .iter()
                    .map(|(lineage, at)| (lineage.class.name.clone(), lineage.class.name_span, *at)),
            );
            survey.routes.extend_from_slice(&record.routes);
            survey.forwards.extend_from_slice(&record.forwards);
        }
        let classes: Vec<_> =
            classes.into_values().filter(|(lineage, _)| !self.code.is_excluded(lineage.class.span.file)).collect();
        survey.jobs = classes
            .par_iter()
            .with_max_len(4)
            .filter_map(|(lineage, dispatches)| self.job(lineage, dispatches, config))
            .collect();
        survey.jobs.extend(closures);
        survey
    }

    /// The words of each Artisan queue command that the scheduler runs.
    pub fn scheduled(&self, config: &Config) -> Vec<Vec<Text>> {
        let schedulers = self.callers.iter().filter(|caller| caller.schedules);
        schedulers.flat_map(|caller| self.record(caller, config).scheduled.clone()).collect()
    }

    fn record(&self, caller: &Caller, config: &Config) -> Arc<Record> {
        caller.record.get(config, || {
            let mut php = Php::new(self.code, Framework::new(config, &self.catalog));
            php.survey(caller.function, caller.class);
            let mut record = finish(&mut php);
            for dispatch in &mut record.dispatches {
                // A dispatch that several callers reach is still one.
                let holders = dispatch
                    .at
                    .written()
                    .filter(|at| !caller.function.span.contains(*at))
                    .into_iter()
                    .flat_map(|at| self.code.glance(at.file).bodies());
                let holder =
                    holders.map(|(_, function)| function).filter(|function| function.span.contains(dispatch.at)).last();
                dispatch.caller = holder.unwrap_or(caller.function).name.clone();
                // The mail channel sends the mailable that a notification returns at once.
                if dispatch.caller == "tomail"
                    && dispatch.via == Via::Unseen
                    && matches!(dispatch.class, Some((_, Kind::Mailable)))
                {
                    dispatch.via = Via::Inline;
                }
            }
            (record, php.host.reads)
        })
    }

    fn profile(&self, lineage: &Arc<Lineage>, kind: Kind, config: &Config) -> Arc<Profile> {
        let memo = self.profiles.lock().unwrap().entry((lineage.class.name.clone(), kind)).or_default().clone();
        memo.get(config, || {
            let mut php = Php::new(self.code, Framework::new(config, &self.catalog));
            (Profile::read(&mut php, lineage, kind), php.host.reads)
        })
    }

    fn job(&self, lineage: &Arc<Lineage>, sites: &[&Dispatch], config: &Config) -> Option<Job> {
        let with = |wanted: fn(Via) -> bool| sites.iter().copied().filter(move |site| wanted(site.via));
        let mut dispatches: Vec<Dispatch> = with(|via| !matches!(via, Via::Inline | Via::Unseen)).cloned().collect();
        if dispatches.is_empty() && !super::catalog::is_queued(lineage) {
            return None;
        }
        let name = &lineage.class.name;
        let listens = self.hooks.listeners.contains(name) || name.split('\\').any(|part| part == "Listeners");
        let kind = match Kind::when_sent(lineage) {
            Kind::Job | Kind::Action if listens && dispatches.is_empty() => Kind::Listener,
            kind => kind,
        };
        let profile = self.profile(lineage, kind, config);
        // A factory method, read by itself, builds a job that its callers were seen to dispatch.
        let followed: FxHashSet<Span> = with(|via| via != Via::Unseen).map(|site| site.built_at).collect();
        let unseen: Vec<&Dispatch> = with(|via| via == Via::Unseen)
            .filter(|site| kind != Kind::Listener && !followed.contains(&site.built_at))
            .collect();
        let has_unseen_dispatches = !unseen.is_empty() && (kind == Kind::Job || !dispatches.is_empty());
        if dispatches.is_empty() {
            dispatches.extend(unseen.into_iter().cloned());
        }
        if dispatches.is_empty() && (kind == Kind::Listener || with(|via| via == Via::Inline).next().is_none()) {
            let (at, settings) = (profile.at, profile.settings.clone());
            dispatches.push(Dispatch {
                class: None,
                via: Via::Undispatched,
                at,
                built_at: at,
                caller: Name::default(),
                transaction: None,
                settings,
            });
        }
        if profile.declines_queue {
            dispatches.clear();
        }
        Some(Job { profile: Some(profile), dispatches, has_unseen_dispatches })
    }
}

/// Whether the function holds a dispatch, or opens a transaction around a method of its class that does.
fn may_dispatch(function: &Function, class: Option<&Arc<Class>>, catalog: &Catalog) -> bool {
    let has_site = |function: &Function| function.any(|expr| is_site(expr, class, catalog));
    let calls_site = |call: &Call| {
        call.is_on_own_class()
            && class.iter().flat_map(|class| &class.methods).any(|own| own.name == call.name && has_site(own))
    };
    let mut opens_transaction = false;
    let holds_site = function.any(|expr| {
        opens_transaction |=
            expr.as_call().is_some_and(|call| matches!(&*call.name, "transaction" | "begintransaction"));
        is_site(expr, class, catalog)
    });
    holds_site || (opens_transaction && function.any(|expr| expr.as_call().is_some_and(calls_site)))
}

/// Whether a function that holds this expression is worth running.
fn is_site(expr: &Expr, class: Option<&Arc<Class>>, catalog: &Catalog) -> bool {
    let is_queued = |name: &Name| catalog.may_hold(Word::of(name));
    let Some(call) = expr.as_call() else { return expr.as_class_name().is_some_and(is_queued) };
    match (&call.target, call.name.as_str()) {
        _ if call
            .class()
            .is_some_and(|class| is_queued(class) || is_facade(class, "Bus") || is_facade(class, "Queue")) =>
        {
            true
        }
        (Target::New(ClassRef::Own | ClassRef::Static), _) => class.is_some_and(|class| is_queued(&class.name)),
        (Target::Function | Target::Static(_), name) if name.starts_with("dispatch") => true,
        (_, "onqueue" | "onconnection" | "queue" | "later") => !call.is_on_this(),
        _ => is_scheduled_command(expr),
    }
}

fn is_scheduled_command(expr: &Expr) -> bool {
    let command =
        expr.as_call().filter(|call| matches!(&*call.name, "command" | "exec")).and_then(|call| call.first_arg());
    command.is_some_and(|command| command.any(|part| part.as_str().is_some_and(|text| text.contains("queue:"))))
}
