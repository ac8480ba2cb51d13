//! Whether workers run the new code after the app's own deploy script has run.

use crate::host::{Clock, Host};
use crate::proof::{App, Proof, Remedy};
use crate::support::{Checkout, completed};

const RELEASE: &str = "app/Release.php";
const UPDATE: &str = "#!/bin/sh\nset -e\ngit fetch origin\ngit reset --hard origin/main\nphp artisan config:clear\n";

fn release(name: &str) -> String {
    completed(RELEASE, &format!("class Release {{ const NAME = '{name}'; }}"))
}

/// One job runs on the old release, the new one is deployed, and another job runs.
fn deploy_between_two_jobs(host: &mut Host) {
    let origin = Checkout::new(&[(RELEASE.to_string(), release("new"))].into());
    let origin_path = origin.path().display();
    for command in ["init -b main", "add .", "-c user.name=Test -c user.email=test@example.test commit -m Release"] {
        host.run(&format!("git -C {origin_path} {command}"));
    }
    std::fs::remove_dir_all(host.app.path().join(".git")).unwrap();
    host.run("git init");
    host.run(&format!("git remote add origin {origin_path}"));
    host.app.write(RELEASE, release("old"));

    host.send("a");
    host.until_all_idle();
    host.run("sh deploy.sh");
    assert_eq!(host.app.read(RELEASE), release("new"));
    host.until_all_idle();
    host.send("b");
    host.until_all_idle();
}

fn stale_code<'a>(files: &'a [(&'a str, &'a str)]) -> Proof<'a> {
    Proof {
        app: App { handler: "\\App\\Probe::note($this->id.' on '.\\App\\Release::NAME);", files, ..App::default() },
        rule: "deploy-missing-restart",
        predicts: "keep running the old code",
        remedy: Remedy::Fix,
        clock: Clock::Held,
        experiment: &deploy_between_two_jobs,
        before: "a on old, b on old",
        after: "a on old, restart, b on new",
    }
}

#[test]
#[ignore = "needs PHP, Laravel and redis"]
fn without_a_restart_workers_keep_the_old_code() {
    stale_code(&[("deploy.sh", UPDATE)]).holds();
}

#[test]
#[ignore = "needs PHP, Laravel and redis"]
fn a_restart_through_an_array_cache_reaches_no_worker() {
    let script = format!("{UPDATE}php artisan queue:restart\n");
    let files = [("deploy.sh", &*script)];
    let proof = stale_code(&files);
    Proof {
        app: App { cache: "array", ..proof.app },
        rule: "cache-not-shared",
        predicts: "queue:restart never reaches the workers",
        remedy: Remedy::Edit { help: "Use the redis or database cache", path: ".env", from: "array", to: "redis" },
        ..proof
    }
    .holds();
}
