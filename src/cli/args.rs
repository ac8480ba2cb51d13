use crate::project::{FailOn, Request};
use crate::rules::Rule;
use clap::{Args, Parser, Subcommand, ValueEnum};
use std::path::PathBuf;

/// Finds the Laravel queue settings that lose, duplicate and strand jobs.
#[derive(Parser)]
#[command(name = "queuelint", version, args_conflicts_with_subcommands = true)]
#[command(after_help = "Exit status: 0 passed, 1 findings at or above --fail-on, 2 could not check.")]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub check: Check,
}

#[derive(Subcommand)]
pub enum Command {
    /// Check each Laravel app at or under PATH (the default command)
    Check(Check),
    /// List every queued class with its effective settings
    Jobs {
        #[command(flatten)]
        target: Target,
        /// Show where each value of this class comes from, and its timeline
        #[arg(long, value_name = "NAME")]
        job: Option<String>,
        #[arg(long, value_enum, default_value_t, ignore_case = true)]
        format: JobsFormat,
    },
    /// Show each deployment's connections, queues and workers
    Map {
        #[command(flatten)]
        target: Target,
        #[arg(long, value_enum, default_value_t, ignore_case = true)]
        format: MapFormat,
    },
    /// List the rules
    Rules,
    /// Print one rule's page
    Explain {
        #[arg(value_parser = rule)]
        rule: &'static Rule,
    },
    /// Accept the current findings by writing queuelint-baseline.json
    Baseline(Target),
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct Check {
    /// Folders to check, or files whose findings to report
    #[arg(value_name = "PATH", default_value = ".")]
    pub paths: Vec<PathBuf>,
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    pub format: Format,
    /// Write the report to a file
    #[arg(long, short, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// The lowest severity that fails the run [default: warning]
    #[arg(long, value_enum, value_name = "LEVEL", ignore_case = true)]
    pub fail_on: Option<FailOn>,
    /// Report only these rules
    #[arg(long, value_name = "RULE", value_delimiter = ',', value_parser = rule)]
    pub select: Vec<&'static Rule>,
    /// Do not report these rules
    #[arg(long, value_name = "RULE", value_delimiter = ',', value_parser = rule)]
    pub ignore: Vec<&'static Rule>,
    /// Show advice in full
    #[arg(long)]
    pub advice: bool,
    /// Make the safe fixes, and report what remains
    #[arg(long)]
    pub fix: bool,
    /// Show what --fix would change
    #[arg(long, conflicts_with = "fix")]
    pub diff: bool,
    /// Report what the baseline holds too
    #[arg(long)]
    pub no_baseline: bool,
    /// When to use colour
    #[arg(long, value_enum, value_name = "WHEN", default_value_t, ignore_case = true)]
    pub color: clap::ColorChoice,
    #[command(flatten)]
    pub production: Production,
}

#[derive(Args)]
pub struct Target {
    /// An app, or a folder of apps
    #[arg(default_value = ".")]
    pub path: PathBuf,
    #[command(flatten)]
    pub production: Production,
}

#[derive(Args)]
#[command(next_help_heading = "What the repository does not say")]
pub struct Production {
    /// Use this file instead of queuelint.toml
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// A variable of production
    #[arg(long, value_name = "KEY=VALUE")]
    env: Vec<String>,
    /// An env file of production
    #[arg(long, value_name = "FILE")]
    env_file: Vec<PathBuf>,
    /// A worker that runs outside the repository
    #[arg(long, value_name = "COMMAND")]
    worker: Vec<String>,
    /// A script that deploys the app
    #[arg(long, value_name = "FILE")]
    deploy_script: Vec<PathBuf>,
}

impl Production {
    pub fn request(&self, paths: &[PathBuf], working_directory: PathBuf) -> Request {
        Request {
            working_directory,
            paths: paths.to_vec(),
            config: self.config.clone(),
            env: self.env.clone(),
            env_files: self.env_file.clone(),
            workers: self.worker.clone(),
            deploy_scripts: self.deploy_script.clone(),
            ..Request::default()
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[default]
    Pretty,
    Concise,
    Json,
    Sarif,
    Github,
    Gitlab,
    Html,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum JobsFormat {
    #[default]
    #[value(alias = "text")]
    Table,
    Json,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum MapFormat {
    #[default]
    Text,
    Json,
    Mermaid,
}

fn rule(id: &str) -> Result<&'static Rule, String> {
    Rule::named(id.trim()).map_err(|nearest| format!("no such rule; did you mean {}?", nearest.id))
}
