//! What spends a job's attempts.

use crate::host::Clock;
use crate::proof::{App, JOB, Proof, Remedy};

#[test]
#[ignore = "needs PHP, Laravel and redis"]
fn retries_with_no_backoff_are_spent_before_the_service_is_back() {
    Proof {
        app: App {
            members: &["public $tries = 3;"],
            handler: "\\App\\Probe::downAtFirst($this->id);",
            ..App::default()
        },
        rule: "tries-without-backoff",
        predicts: "will retry at once",
        remedy: Remedy::Fix,
        clock: Clock::Held,
        experiment: &|host| {
            host.send("a");
            host.until_all_idle();
            host.open_gate();
            for seconds in [29, 1] {
                host.pass(seconds);
                host.until_all_idle();
            }
        },
        before: "start a, start a, start a, failed a, +29s, +1s",
        after: "start a, +29s, +1s, start a, finish a",
    }
    .holds();
}

#[test]
#[ignore = "needs PHP, Laravel and redis"]
fn a_release_spends_the_only_attempt() {
    Proof {
        app: App {
            workers: &["", ""],
            members: &[
                "public $tries = 1;",
                "public $backoff = 10;",
                "public function middleware() { return [(new WithoutOverlapping)->releaseAfter(10)->expireAfter(90)]; }",
            ],
            ..App::default()
        },
        rule: "release-without-attempts",
        predicts: "will be marked failed instead of running later",
        remedy: Remedy::Edit { help: "Give it more tries", path: JOB, from: "$tries = 1", to: "$tries = 2" },
        clock: Clock::Held,
        experiment: &|host| {
            host.send("a");
            host.until_busy();
            host.send("b");
            host.until_idle(1);
            host.open_gate();
            host.until_all_idle();
            host.pass(10);
            host.until_all_idle();
        },
        before: "start a, finish a, +10s, failed b",
        after: "start a, finish a, +10s, start b, finish b",
    }
    .holds();
}
