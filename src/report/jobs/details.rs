//! `--job`: where each value comes from, and the timeline of an attempt.

use super::{RouteRow, Row, Sheet};
use crate::model::{Effective, Giver, Run, Setup};
use crate::report::printable;
use crate::report::timeline::Timeline;
use crate::source::{Name, Sourced};

impl Sheet<'_> {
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
}

impl Row<'_> {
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
            crate::report::table(
                ["SETTING", "VALUE", "FROM"],
                values.into_iter().map(|(name, value, origin)| [name.to_string(), value, origin]),
            ),
            crate::report::table(["TIMELINE", "", "", ""], events),
        ];
        format!(
            "\nIn {}\n\n{}  After an exception it is {}.\n",
            printable(&setup.title()),
            textwrap::indent(&tables.join("\n"), "  "),
            timeline.retries
        )
    }
}
