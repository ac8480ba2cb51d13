//! An app running: its redis, its workers, its clock and the journal of what happened.

use crate::process::{Process, Redis};
use crate::support::{Checkout, Ran};
use std::fs::File;
use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;
use std::time::{Duration, Instant};

const PATIENCE: Duration = Duration::from_secs(60);
const JOURNAL: &str = "storage/journal";
const WORKER_LOG: &str = "storage/workers.log";

#[derive(Clone, Copy)]
pub enum Clock {
    /// Laravel's time moves only in `Host::pass`, so a slow machine cannot change an outcome. Timeouts stay real.
    Held,
    Real,
}

pub struct Host<'a> {
    pub app: &'a Checkout,
    clock: Clock,
    /// In the order of `queuelint.toml`. Each starts when it is first waited for.
    workers: Vec<Worker>,
    redis: Redis,
}

struct Worker {
    command: String,
    process: Option<Process>,
}

impl<'a> Host<'a> {
    /// Starts with empty queues and caches, whatever ran in the folder before.
    pub fn start(app: &'a Checkout, clock: Clock) -> Host<'a> {
        let storage = app.path().join("storage");
        if storage.exists() {
            std::fs::remove_dir_all(&storage).unwrap();
        }
        [JOURNAL, WORKER_LOG, "storage/database.sqlite"].iter().for_each(|path| app.write(path, ""));
        if matches!(clock, Clock::Held) {
            app.write("storage/clock", "1700000000");
        }
        let host = Host { app, clock, workers: declared_workers(app), redis: Redis::start(&storage) };
        host.run("php artisan tables");
        host
    }

    /// Runs a command in the app's folder to its successful end, and returns its output.
    pub fn run(&self, line: &str) -> String {
        let ran = Ran::from(self.command(line).output().unwrap());
        assert_eq!(ran.status, 0, "{line}:\n{}{}", ran.stdout, ran.stderr);
        ran.stdout
    }

    pub fn send(&self, id: &str) {
        self.run(&format!("php artisan send {id}"));
    }

    pub fn pass(&self, seconds: u64) {
        match self.clock {
            Clock::Held => {
                self.note(&format!("+{seconds}s"));
                self.run(&format!("php artisan pass {seconds}"));
            }
            // Not in the journal, where its place would depend on the machine's speed.
            Clock::Real => std::thread::sleep(Duration::from_secs(seconds)),
        }
    }

    /// Lets the slow run end, or brings the failing service back.
    pub fn open_gate(&self) {
        self.app.write("storage/gate", "");
    }

    /// Waits until the first worker has started a job.
    pub fn until_busy(&mut self) {
        self.wait(0, "start a job", |host, _| host.events().iter().any(|event| event.starts_with("start ")));
    }

    /// Waits until this worker has looked for a job and found none, so that what has not happened is not just late.
    pub fn until_idle(&mut self, worker: usize) {
        let seen = self.app.read(JOURNAL).len();
        self.wait(worker, "go idle", |host, pid| {
            let idle = format!("idle {pid}");
            // The first of these polls may have begun before this call.
            host.app.read(JOURNAL)[seen..].lines().filter(|line| *line == idle).count() >= 2
        });
    }

    pub fn until_all_idle(&mut self) {
        (0..self.workers.len()).for_each(|worker| self.until_idle(worker));
    }

    pub fn events(&self) -> Vec<String> {
        self.app.read(JOURNAL).lines().filter(|line| !line.starts_with("idle ")).map(String::from).collect()
    }

    pub fn worker_log(&self) -> String {
        self.app.read(WORKER_LOG)
    }

    fn wait(&mut self, worker: usize, goal: &str, is_reached: impl Fn(&Host, u32) -> bool) {
        let deadline = Instant::now() + PATIENCE;
        loop {
            let pid = self.keep_running(worker);
            if is_reached(self, pid) {
                return;
            }
            assert!(
                Instant::now() < deadline,
                "worker {worker} did not {goal} after {:?}:\n{}",
                self.events(),
                self.worker_log()
            );
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    /// Acts as the process manager, and returns the worker's process id.
    fn keep_running(&mut self, worker: usize) -> u32 {
        if let Some(Process(child)) = &mut self.workers[worker].process {
            let Some(status) = child.try_wait().unwrap() else { return child.id() };
            match (status.code(), status.signal()) {
                (Some(0), _) => self.note("restart"),
                (_, Some(9)) => self.note("killed"),
                _ => panic!("worker {worker} ended with {status}:\n{}", self.worker_log()),
            }
        }
        let mut command = self.command(&self.workers[worker].command);
        command.stdout(self.appending(WORKER_LOG)).stderr(self.appending(WORKER_LOG));
        self.workers[worker].process.insert(Process::spawn(&mut command)).0.id()
    }

    /// The caller's environment is left out, as it would outrank the app's `.env`.
    fn command(&self, line: &str) -> Command {
        let mut words = line.split_whitespace();
        let mut command = Command::new(words.next().unwrap());
        command.args(words).current_dir(self.app.path()).env_clear();
        command.env("PATH", std::env::var_os("PATH").unwrap()).env("REDIS_PORT", self.redis.port.to_string());
        command
    }

    fn note(&self, event: &str) {
        self.appending(JOURNAL).write_all(format!("{event}\n").as_bytes()).unwrap();
    }

    fn appending(&self, path: &str) -> File {
        File::options().append(true).open(self.app.path().join(path)).unwrap()
    }
}

/// Read from the file that queuelint reads, so that the two cannot differ.
fn declared_workers(app: &Checkout) -> Vec<Worker> {
    let settings: toml::Table = app.read("queuelint.toml").parse().unwrap();
    let worker = |entry: &toml::Value| Worker { command: entry["command"].as_str().unwrap().into(), process: None };
    settings.get("workers").into_iter().flat_map(|workers| workers.as_array().unwrap()).map(worker).collect()
}
