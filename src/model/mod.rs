//! Joins the app's PHP to its ops files: for each deployment, where each job goes and under which limits it runs.

mod assemble;
mod deploy;
mod flags;
mod route;
mod run;
mod setup;
mod stand_in;
mod view;
mod worker;

pub use assemble::Inputs;
pub use deploy::Rollout;
pub use route::{Lane, Route, Taker};
pub use run::{Effective, Giver, Run};
pub use setup::Setup;
pub use stand_in::StandIn;
pub use view::{RenamedVariable, View};
pub use worker::{Worker, WorkerKind};

use crate::laravel::{Hooks, Packages, Version};
use crate::ops::Deploy;
use crate::source::{FileId, Name, Problem, Seconds};
use std::sync::Arc;

/// Everything that is known about one Laravel app.
#[derive(Debug)]
pub struct App {
    pub folder: String,
    pub version: Version,
    pub packages: Packages,
    pub hooks: Hooks,
    /// Never empty. Those of one deployment are adjacent.
    pub setups: Vec<Setup>,
    pub deploys: Vec<Arc<Deploy>>,
    pub rollouts: Vec<Rollout>,
    /// How far below `retry_after` a timeout should stay.
    pub margin: Seconds,
    /// Ops files of production.
    pub ops_files: Vec<FileId>,
    /// Ops files that are no part of production, with the reason.
    pub set_aside: Vec<(FileId, &'static str)>,
    pub problems: Vec<Problem>,
    /// Connections for which the user declared a visibility timeout that nothing can use.
    pub unused_visibility: Vec<Name>,
}

impl App {
    /// Each deployment's setups: one, or one for each connection that stands in for `sync`.
    pub fn deployments(&self) -> impl Iterator<Item = &[Setup]> {
        self.setups.chunk_by(|a, b| a.deployment == b.deployment)
    }

    /// What was assumed, each with the way to replace it.
    pub fn assumptions(&self) -> Vec<String> {
        let mut assumptions = indexmap::IndexSet::new();
        if self.packages.laravel().is_none() {
            assumptions.insert(format!("composer.json names no Laravel version, so {} is assumed.", self.version));
        }
        assumptions.extend(self.unused_visibility.iter().map(|name| format!("{name} is not an SQS connection, so its visibility-timeout in queuelint.toml is not used. Check the name.")));
        for setups in self.deployments() {
            if let Some(stand_in) = &setups[0].stand_in {
                let names: Vec<&str> =
                    setups.iter().filter_map(|setup| Some(setup.stand_in.as_ref()?.connection.as_str())).collect();
                assumptions.insert(format!(
                    "The default connection is {}, but {}, so jobs are judged on {}. Declare the real one with --env {}=NAME.",
                    stand_in.written.value,
                    stand_in.reason.unwrap_or_default(),
                    names.join(" and "),
                    stand_in.variable()
                ));
            }
            if setups.iter().any(Setup::assumes_worker) {
                let subject = if setups[0].workers.is_empty() {
                    "No worker was found"
                } else {
                    "Some queues have no worker in sight"
                };
                assumptions.insert(format!("{subject}, so queue:work with its defaults is assumed. Declare yours with --worker 'php artisan queue:work …'."));
            }
            for source in &setups[0].hidden_env {
                assumptions.insert(format!("{} takes variables from {source}, which cannot be seen; it is assumed to hold no queue setting. Declare any with --env or --env-file.", setups[0].name));
            }
        }
        assumptions.into_iter().collect()
    }
}
