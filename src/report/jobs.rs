//! `queuelint jobs`: every queued class with the values that it runs under.

use super::timeline::Timeline;
use super::value::Shown;
use super::{Place, Subject, printable};
use crate::laravel::{Job, Kind, Profile, Settings};
use crate::model::{Effective, Giver, Route, Run, Setup};
use crate::php::short_name;
use crate::project::Failure;
use crate::source::{Name, Sourced};
use indexmap::IndexSet;
use serde::Serialize;
use std::collections::BTreeMap;

#[derive(Serialize)]
pub struct Sheet<'a> {
    version: u32,
    pub(super) jobs: Vec<Row<'a>>,
    assumptions: IndexSet<String>,
}

#[derive(Serialize)]
pub(super) struct Row<'a> {
    pub class: &'a Name,
    pub kind: Kind,
    #[serde(flatten)]
    pub place: Place,
    declared: Declared,
    /// Empty when it only ever runs inline.
    routes: IndexSet<RouteRow<'a>>,
    #[serde(skip)]
    subject: &'a Subject<'a>,
    #[serde(skip)]
    pub runs: Vec<(&'a Setup, Run<'a>)>,
}

#[derive(Serialize)]
struct Declared {
    timeout: Shown,
    tries: Shown,
    backoff: Shown,
    retry_until: Shown,
    max_exceptions: Shown,
}

#[derive(PartialEq, Eq, Hash, Serialize)]
struct RouteRow<'a> {
    deployment: &'a Name,
    connection: Shown,
    queue: Shown,
    timeout: Shown,
    tries: Shown,
    backoff: Shown,
    retry_after: Shown,
}

impl Declared {
    /// What every dispatch puts in the payload, or failing that what the class says. What differs between
    /// deployments is unknown.
    fn of(jobs: &[(&Job, &Profile)]) -> Declared {
        let agreed = |values: &mut dyn Iterator<Item = Shown>| {
            values.reduce(|a, b| if a == b { a } else { Shown::Unknown }).unwrap_or(Shown::Unknown)
        };
        let value = |read: fn(&Settings) -> Shown| {
            let of_job = |(job, profile): &(&Job, &Profile)| match agreed(
                &mut job.dispatches.iter().map(|dispatch| read(&dispatch.settings)),
            ) {
                sent if sent != Shown::Unknown && !job.has_unseen_dispatches => sent,
                _ => read(&profile.settings),
            };
            agreed(&mut jobs.iter().map(of_job))
        };
        Declared {
            timeout: value(
                |settings| if settings.timeout_varies { Shown::Unknown } else { Shown::of(&settings.timeout) },
            ),
            tries: value(|settings| Shown::of(&settings.tries)),
            backoff: value(|settings| Shown::of(&settings.backoff)),
            retry_until: value(|settings| Shown::of(&settings.retry_until)),
            max_exceptions: value(|settings| Shown::of(&settings.max_exceptions)),
        }
    }
}

impl<'a> RouteRow<'a> {
    /// There is no run on a connection that needs no worker.
    fn of(setup: &'a Setup, route: &Route, run: Option<&Run>) -> RouteRow<'a> {
        let given = |read: fn(&Run) -> Shown| run.map_or(Shown::Unset, read);
        RouteRow {
            deployment: &setup.name,
            connection: Shown::known(route.connection.value()),
            queue: Shown::known(route.queue.value()),
            timeout: given(|run| Shown::known(run.timeout().map(|timeout| &timeout.source.value))),
            tries: given(|run| Shown::known(run.declared_tries().map(|tries| &tries.source.value))),
            backoff: given(|run| {
                if run.lacks_backoff() {
                    Shown::Numbers(vec![0])
                } else {
                    Shown::known(run.backoff().map(|backoff| &backoff.source.value))
                }
            }),
            retry_after: given(|run| run.taker.retry_after().into()),
        }
    }
}

impl<'a> Row<'a> {
    fn all(subject: &'a Subject<'a>) -> impl Iterator<Item = Row<'a>> {
        type Sightings<'a> = (Vec<(&'a Job, &'a Profile)>, Vec<(&'a Setup, &'a [Route])>);
        let mut classes: BTreeMap<&Name, Sightings> = BTreeMap::new();
        let profile_of = |job: &'a Job| job.profile.as_deref();
        for setup in &subject.app.setups {
            setup
                .survey
                .jobs
                .iter()
                .filter_map(|job| Some((job, profile_of(job)?)))
                .for_each(|(job, profile)| classes.entry(&profile.class).or_default().0.push((job, profile)));
            for (profile, routes) in setup.routed().filter_map(|(job, routes)| Some((profile_of(job)?, routes))) {
                classes.entry(&profile.class).or_default().1.push((setup, routes));
            }
        }
        classes.into_iter().map(move |(class, (profiles, routed))| {
            let (mut routes, mut runs) = (IndexSet::new(), Vec::new());
            for (setup, route) in
                routed.into_iter().flat_map(|(setup, routes)| routes.iter().map(move |route| (setup, route)))
            {
                routes.extend(route.lane.takers.is_empty().then(|| RouteRow::of(setup, route, None)));
                runs.extend(
                    setup
                        .runs_on(route)
                        .filter(|run| routes.insert(RouteRow::of(setup, route, Some(run))))
                        .map(|run| (setup, run)),
                );
            }
            Row {
                class,
                kind: profiles[0].1.kind,
                place: subject.place(profiles[0].1.at),
                declared: Declared::of(&profiles),
                routes,
                subject,
                runs,
            }
        })
    }

    /// Connection, queue, timeout, tries, backoff and `retry_after`, each with its alternatives.
    pub fn cells(&self) -> [String; 6] {
        let cell = |read: for<'r> fn(&'r RouteRow) -> &'r Shown| {
            self.routes
                .iter()
                .map(|route| read(route).to_string())
                .collect::<IndexSet<_>>()
                .into_iter()
                .collect::<Vec<_>>()
                .join(" | ")
        };
        match self.routes.is_empty() {
            true => ["(inline)", "-", "-", "-", "-", "-"].map(String::from),
            false => [
                cell(|route| &route.connection),
                cell(|route| &route.queue),
                cell(|route| &route.timeout),
                cell(|route| &route.tries),
                cell(|route| &route.backoff),
                cell(|route| &route.retry_after),
            ],
        }
    }

    fn origin<T>(&self, source: &Sourced<T>) -> String {
        let written =
            source.at.written().map_or("Laravel's default".to_string(), |at| self.subject.place(at).to_string());
        match source.origin.env.as_deref() {
            Some(env) => env.set_at.map_or(format!("{written}, with {} not set", env.name), |at| {
                format!("{written}, from {} at {}", env.name, self.subject.place(at))
            }),
            None => written,
        }
    }

    fn effective_origin<T>(&self, effective: Option<Effective<T>>) -> String {
        match effective {
            Some(effective) if effective.giver != Giver::Default => self.origin(effective.source),
            Some(effective) => effective.at.written().map_or("the default of an assumed worker".to_string(), |at| {
                format!("the default of the worker at {}", self.subject.place(at))
            }),
            None => String::new(),
        }
    }

    fn detail(&self, setup: &Setup, run: &Run) -> String {
        let shown = RouteRow::of(setup, run.route, Some(run));
        let named = |setting: Option<&Sourced<Name>>| setting.map(|name| self.origin(name)).unwrap_or_default();
        let worker = match run.worker().at.written() {
            _ if run.route.lane.is_unread => ["none".to_string(), "no worker reads this queue".to_string()],
            Some(at) => [run.worker().name().to_string(), self.subject.place(at).to_string()],
            None => [run.worker().name().to_string(), "assumed".to_string()],
        };
        let values = [
            (
                "connection",
                shown.connection.to_string(),
                match () {
                    _ if run.on_stand_in => "assumed".to_string(),
                    _ if setup.default_follows_worker && !run.route.names_connection => {
                        "the one that the workers read".to_string()
                    }
                    _ => named(run.route.connection.known()),
                },
            ),
            ("queue", shown.queue.to_string(), named(run.route.queue.known())),
            ("worker", worker[0].clone(), worker[1].clone()),
            ("timeout", shown.timeout.to_string(), self.effective_origin(run.timeout())),
            ("tries", shown.tries.to_string(), self.effective_origin(run.declared_tries())),
            ("backoff", shown.backoff.to_string(), self.effective_origin(run.backoff())),
            (
                "retry_after",
                shown.retry_after.to_string(),
                run.taker.retry_after().known().map(|seconds| self.origin(seconds)).unwrap_or_default(),
            ),
        ];
        let timeline = Timeline::of(run);
        let events = timeline.events.iter().map(|event| {
            let bar = "━".repeat((timeline.share(event) * 30.0) as usize)
                + if timeline.share(event) < 1.0 { "┫" } else { "▶" };
            [
                event.name.to_string(),
                event.when(),
                bar,
                format!("{}{}", if event.is_fault { "! " } else { "" }, event.effect),
            ]
        });
        let tables = [
            super::table(
                ["SETTING", "VALUE", "FROM"],
                values.into_iter().map(|(name, value, origin)| [name.to_string(), value, origin]),
            ),
            super::table(["TIMELINE", "", "", ""], events),
        ];
        format!(
            "\nIn {}\n\n{}  After an exception it is {}.\n",
            printable(&setup.title()),
            textwrap::indent(&tables.join("\n"), "  "),
            timeline.retries
        )
    }
}

impl<'a> Sheet<'a> {
    pub(super) fn all(subjects: &'a [Subject<'a>]) -> Sheet<'a> {
        Sheet {
            version: 1,
            jobs: subjects.iter().flat_map(Row::all).collect(),
            assumptions: subjects.iter().flat_map(|subject| subject.app.assumptions()).collect(),
        }
    }

    /// `wanted` is a class's name, with as much of its namespace as the user likes.
    pub fn new(subjects: &'a [Subject<'a>], wanted: Option<&str>) -> Result<Sheet<'a>, Failure> {
        let mut sheet = Sheet::all(subjects);
        let Some(wanted) = wanted else { return Ok(sheet) };
        let ending =
            format!("\\{}", wanted.trim_end_matches(".php").replace('/', "\\").trim_start_matches('\\')).to_lowercase();
        let nearest = sheet
            .jobs
            .iter()
            .map(|row| short_name(row.class))
            .min_by_key(|name| strsim::levenshtein(name, short_name(wanted)));
        let help = nearest.map_or("The app has no queued classes.".to_string(), |name| format!("Did you mean {name}?"));
        sheet.jobs.retain(|row| format!("\\{}", row.class).to_lowercase().ends_with(&ending));
        if sheet.jobs.is_empty() {
            Err(Failure::new(format!("no queued class is named {wanted}"), help))
        } else {
            Ok(sheet)
        }
    }

    pub fn json(&self) -> String {
        super::json(self)
    }

    pub fn table(&self) -> String {
        let row = |row: &Row| {
            let [connection, queue, timeout, tries, backoff, retry_after] = row.cells();
            [
                row.class.to_string(),
                row.kind.name().to_string(),
                connection,
                queue,
                timeout,
                tries,
                backoff,
                retry_after,
            ]
        };
        let table = super::table(
            ["CLASS", "KIND", "CONNECTION", "QUEUE", "TIMEOUT", "TRIES", "BACKOFF", "RETRY_AFTER"],
            self.jobs.iter().map(row),
        );
        format!(
            "{table}\n{}. Times are seconds; ? is unknown; a timeout or tries of 0 is unlimited.\n{}",
            super::count(self.jobs.len(), "queued class", "queued classes"),
            self.assumed()
        )
    }

    pub fn details(&self) -> String {
        let describe = |row: &Row| {
            let runs: String = row.runs.iter().map(|(setup, run)| row.detail(setup, run)).collect();
            format!(
                "{} ({}, {})\n{}\n",
                printable(row.class),
                row.kind.name(),
                row.place,
                if runs.is_empty() { "\nIt only runs inline, so no queue setting applies.\n" } else { &runs }
            )
        };
        self.jobs.iter().map(describe).collect::<String>() + &self.assumed()
    }

    fn assumed(&self) -> String {
        self.assumptions.iter().map(|assumption| format!("Assumed: {}\n", printable(assumption))).collect()
    }
}
