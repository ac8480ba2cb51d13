//! How long a job may run, and when it is handed out again.

use crate::host::{Clock, Host};
use crate::proof::{App, JOB, Proof, REDIS, Remedy};

const DATABASE: (&str, &str) =
    ("database", "'driver' => 'database', 'table' => 'jobs', 'queue' => 'default', 'retry_after' => 90");

/// The job runs this long in the first worker, and then the second looks for work.
fn running_for(seconds: u64) -> impl Fn(&mut Host) {
    move |host| {
        host.send("a");
        host.until_busy();
        host.pass(seconds);
        host.until_idle(1);
        host.open_gate();
        host.until_all_idle();
    }
}

/// A job with a spare attempt that takes all but a second of its timeout, on a `retry_after` of 90.
fn runs_twice() -> Proof<'static> {
    Proof {
        app: App {
            workers: &["", ""],
            members: &["public $timeout = 120;", "public $tries = 2;", "public $backoff = 10;"],
            ..App::default()
        },
        rule: "timeout-exceeds-retry-after",
        predicts: "can run twice at once",
        remedy: Remedy::Fix,
        clock: Clock::Held,
        experiment: &|host| running_for(119)(host),
        before: "start a, +119s, start a, finish a, finish a",
        after: "start a, +119s, finish a",
    }
}

fn runs_twice_on<'a>(connections: &'a [(&'a str, &'a str)]) -> Proof<'a> {
    let proof = runs_twice();
    Proof { app: App { connections, ..proof.app }, ..proof }
}

#[test]
#[ignore = "needs PHP, Laravel and redis"]
fn a_timeout_above_retry_after_runs_the_job_twice() {
    for connection in [REDIS, DATABASE] {
        runs_twice_on(&[connection]).holds();
    }
}

/// Shows that holding the clock is not what causes the second run.
#[test]
#[ignore = "needs PHP, Laravel and redis"]
fn it_runs_twice_on_the_real_clock_too() {
    Proof {
        clock: Clock::Real,
        experiment: &running_for(3),
        before: "start a, start a, finish a, finish a",
        after: "start a, finish a",
        ..runs_twice_on(&[("redis", "'driver' => 'redis', 'queue' => 'default', 'retry_after' => 2")])
    }
    .holds();
}

#[test]
#[ignore = "needs PHP, Laravel and redis"]
fn with_one_try_it_is_marked_failed_while_it_runs() {
    for connection in [REDIS, DATABASE] {
        let connections = [connection];
        let proof = runs_twice_on(&connections);
        Proof {
            app: App { members: &["public $timeout = 120;", "public $tries = 1;"], ..proof.app },
            predicts: "can be marked failed while still running",
            before: "start a, +119s, failed a, finish a",
            ..proof
        }
        .holds();
    }
}

#[test]
#[ignore = "needs PHP, Laravel and redis"]
fn an_absent_retry_after_is_sixty_seconds() {
    for (name, keys) in [REDIS, DATABASE] {
        let connections = [(name, keys.trim_end_matches(", 'retry_after' => 90"))];
        Proof {
            predicts: "retry_after of 60 s: Work can run twice",
            experiment: &|host| {
                host.send("a");
                host.until_busy();
                for seconds in [59, 1] {
                    host.pass(seconds);
                    host.until_idle(1);
                }
                host.open_gate();
                host.until_all_idle();
            },
            before: "start a, +59s, +1s, start a, finish a, finish a",
            after: "start a, +59s, +1s, finish a",
            ..runs_twice_on(&connections)
        }
        .holds();
    }
}

/// The job is sent on `long`, whose `retry_after` would be enough. On redis the worker that reserves it sets the
/// deadline; on a database, each worker that polls applies its own.
#[test]
#[ignore = "needs PHP, Laravel and redis"]
fn the_workers_connection_decides_and_not_the_jobs() {
    for (short, workers) in [(REDIS, ["redis", "long"]), (DATABASE, ["long", "database"])] {
        let long = short.1.replace("90", "600");
        let connections = [short, ("long", &long)];
        let proof = runs_twice_on(&connections);
        Proof { app: App { workers: &workers, routing: "->onConnection('long')", ..proof.app }, ..proof }.holds();
    }
}

#[test]
#[ignore = "needs PHP, Laravel and redis"]
fn a_protected_timeout_leaves_the_job_to_the_workers() {
    Proof {
        app: App { workers: &["--timeout=3"], members: &["protected $timeout = 80;"], ..App::default() },
        rule: "ignored-setting",
        predicts: "is ignored: it is not public",
        remedy: Remedy::Edit { help: "Make it public", path: JOB, from: "protected", to: "public" },
        clock: Clock::Real,
        experiment: &|host| {
            host.send("a");
            host.until_busy();
            host.pass(4);
            host.open_gate();
            host.until_all_idle();
        },
        before: "start a, failed a, killed",
        after: "start a, finish a",
    }
    .holds();
}
