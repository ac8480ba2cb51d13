//! The lifetime of an overlap lock.

use crate::host::Clock;
use crate::proof::{App, Proof, Remedy};

#[test]
#[ignore = "needs PHP, Laravel and redis"]
fn a_timeout_strands_a_lock_that_has_no_expiry() {
    for cache in ["redis", "file"] {
        Proof {
            app: App {
                cache,
                members: &[
                    "public $timeout = 3;",
                    "public $tries = 2;",
                    "public $backoff = 10;",
                    "public function middleware() { return [new WithoutOverlapping('account')]; }",
                ],
                ..App::default()
            },
            rule: "overlap-lock-never-expires",
            predicts: &format!("held for ever on the {cache} cache"),
            remedy: Remedy::Fix,
            clock: Clock::Held,
            experiment: &|host| {
                host.send("a");
                host.until_all_idle();
                host.pass(90);
                host.until_all_idle();
                host.pass(365 * 24 * 3600);
                host.send("b");
                host.until_all_idle();
            },
            before: "start a, killed, +90s, failed a, +31536000s, failed b",
            after: "start a, killed, +90s, start a, finish a, +31536000s, start b, finish b",
        }
        .holds();
    }
}

#[test]
#[ignore = "needs PHP, Laravel and redis"]
fn a_lock_that_expires_early_lets_two_runs_overlap() {
    Proof {
        app: App {
            workers: &["", ""],
            members: &[
                "public $timeout = 80;",
                "public $tries = 2;",
                "public $backoff = 10;",
                "public function middleware() { return [(new WithoutOverlapping)->releaseAfter(5)->expireAfter(20)]; }",
            ],
            ..App::default()
        },
        rule: "overlap-lock-expires-early",
        predicts: "a second run can start beside the first",
        remedy: Remedy::Fix,
        clock: Clock::Held,
        experiment: &|host| {
            host.send("a");
            host.until_busy();
            host.pass(79);
            host.send("b");
            host.until_idle(1);
            host.open_gate();
            host.until_all_idle();
            host.pass(5);
            host.until_all_idle();
        },
        before: "start a, +79s, start b, finish b, finish a, +5s",
        after: "start a, +79s, finish a, +5s, start b, finish b",
    }
    .holds();
}
