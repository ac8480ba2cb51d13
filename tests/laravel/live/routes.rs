//! Whether a job reaches a worker.

use crate::host::Clock;
use crate::proof::{App, Proof, Remedy};

#[test]
#[ignore = "needs PHP, Laravel and redis"]
fn a_job_waits_on_a_queue_that_nobody_reads() {
    Proof {
        app: App { workers: &["--queue=default"], routing: "->onQueue('reports')", ..App::default() },
        rule: "queue-without-worker",
        predicts: "no worker reads the queue reports on redis",
        remedy: Remedy::Edit {
            help: "Add reports to a worker's queues",
            path: "queuelint.toml",
            from: "--queue=default",
            to: "--queue=default,reports",
        },
        clock: Clock::Held,
        experiment: &|host| {
            host.open_gate();
            host.send("a");
            host.pass(86400);
            host.until_all_idle();
        },
        before: "+86400s",
        after: "+86400s, start a, finish a",
    }
    .holds();
}
