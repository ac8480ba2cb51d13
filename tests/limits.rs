//! Input that is too large, too deep or not a file. Each run ends in a short report, with the rest still checked.

mod support;

use support::{Checkout, completed};

const DEEP: usize = 100_000;

fn app() -> Checkout {
    Checkout::with(&[("app/Jobs/Report.php", "class Report implements ShouldQueue { public $timeout = 200; }")])
}

/// The rules that are reported besides the one for `Report`.
fn other_faults(checkout: &Checkout) -> Vec<String> {
    let ran = checkout.run(&[]);
    assert!(
        ran.status == 1 && ran.stdout.len() < 6000 && ran.stdout.contains("Report can"),
        "{}: {:.3000}{}",
        ran.status,
        ran.stdout,
        ran.stderr
    );
    checkout.faults().split_off(1)
}

fn with_file(path: &str, text: &str) -> Checkout {
    let checkout = app();
    checkout.write(path, completed(path, text));
    checkout
}

fn with_job(members: &str) -> Checkout {
    with_file("app/Jobs/Odd.php", &format!("class Odd implements ShouldQueue {{ {members} }}"))
}

#[test]
fn a_40_mb_job_is_reported_and_a_large_bystander_is_not() {
    let padding = "// padding\n".repeat(4_000_000);
    assert_eq!(other_faults(&with_job(&padding)), ["unreadable-file"]);
    assert_eq!(other_faults(&with_file("app/Data/Cities.php", &padding)), [""; 0]);
}

#[test]
fn deep_nesting_is_reported() {
    let values = [
        "[".repeat(DEEP) + &"]".repeat(DEEP),
        "(".repeat(DEEP) + "1" + &")".repeat(DEEP),
        "1+".repeat(DEEP) + "1",
        "'a'.".repeat(DEEP) + "'a'",
    ];
    for value in values {
        assert_eq!(other_faults(&with_job(&format!("public $timeout = {value};"))), ["unreadable-file"]);
    }
    let chain = format!("function handle() {{ $this{}; }}", "->a()".repeat(DEEP));
    assert_eq!(other_faults(&with_job(&chain)), ["unreadable-file"]);
}

#[test]
fn constants_that_double_sixty_times_are_unknown() {
    for double in ["self::C# . self::C#", "[self::C#, self::C#]", "[...self::C#, ...self::C#]"] {
        let constants: String =
            (0..60).map(|n| format!("const C{} = {};", n + 1, double.replace('#', &n.to_string()))).collect();
        let first = if double.starts_with('[') { "[1]" } else { "'1'" };
        let checkout = with_job(&format!(
            "const C0 = {first}; {constants} public $timeout = self::C60; public $backoff = self::C60;"
        ));
        assert_eq!(other_faults(&checkout), [""; 0]);
        assert_eq!(checkout.json("jobs")["jobs"][0]["declared"]["timeout"], "unknown");
    }
}

#[test]
fn a_finding_at_the_end_of_a_100_kb_line_is_shown_cropped() {
    let checkout = with_job(&format!("public $note = '{}'; public $tries = 3;", "é".repeat(50_000)));
    assert_eq!(other_faults(&checkout), ["tries-without-backoff"]);
    assert!(checkout.run(&[]).stdout.contains("éé'; public $tries = 3;"));
}

#[test]
fn a_yaml_alias_bomb_is_reported() {
    let levels: String = (0..30).map(|n| format!("x-{0}: &a{0} [{1}]\n", n + 1, format!("*a{n},").repeat(9))).collect();
    let compose =
        format!("x-0: &a0 [x]\n{levels}services:\n  worker: {{ image: shop, command: php artisan queue:work }}\n");
    assert_eq!(other_faults(&with_file("compose.yml", &compose)), ["unreadable-file"]);
}

#[test]
fn scripts_that_nest_or_multiply_end() {
    let nested = format!("php artisan migrate\n{}true{}\n", "( ".repeat(DEEP), " )".repeat(DEEP));
    assert_eq!(other_faults(&with_file("deploy.sh", &nested)), ["unreadable-file"]);
    let calls: String = (0..30).map(|n| format!("f{}() {{ f{n}; f{n}; }}\n", n + 1)).collect();
    let doubling = format!("x=x\n{}f0() {{ true; }}\n{calls}f30\nphp artisan migrate\n", "x=$x$x\n".repeat(60));
    assert_eq!(other_faults(&with_file("deploy.sh", &doubling)), [""; 0]);
}

#[cfg(unix)]
mod unix {
    use super::*;
    use std::os::unix::fs::{PermissionsExt, symlink};

    #[test]
    fn a_link_loop_is_not_followed() {
        let checkout = app();
        symlink("..", checkout.path().join("app/Jobs/up")).unwrap();
        assert_eq!(other_faults(&checkout), [""; 0]);
        symlink("Loop.php", checkout.path().join("app/Jobs/Loop.php")).unwrap();
        assert_eq!(other_faults(&checkout), ["unreadable-file"]);
    }

    #[test]
    fn a_link_out_of_the_tree_is_reported_and_not_read() {
        let (checkout, outside) = (app(), Checkout::with(&[("env", "RETRY_AFTER=900")]));
        symlink(outside.path().join("env"), checkout.path().join(".env.production")).unwrap();
        assert_eq!(other_faults(&checkout), ["unreadable-file"]);
    }

    #[test]
    fn a_pipe_is_reported_and_not_opened() {
        for path in ["app/Jobs/Pipe.php", ".env.production", "deploy.sh"] {
            let checkout = app();
            assert!(std::process::Command::new("mkfifo").arg(checkout.path().join(path)).status().unwrap().success());
            assert_eq!(other_faults(&checkout), ["unreadable-file"], "{path}");
        }
    }

    #[test]
    fn a_file_that_may_not_be_read_is_reported() {
        use std::os::unix::{fs::MetadataExt, process::CommandExt};
        let checkout = with_job("");
        let set_mode = |path: &str, mode| {
            std::fs::set_permissions(checkout.path().join(path), std::fs::Permissions::from_mode(mode)).unwrap()
        };
        set_mode("", 0o755);
        set_mode("app/Jobs/Odd.php", 0);
        // Root may read anything, so it runs a copy of the binary as nobody.
        std::fs::hard_link(support::binary(), checkout.path().join("linter"))
            .or_else(|_| std::fs::copy(support::binary(), checkout.path().join("linter")).map(drop))
            .unwrap();
        let mut command = std::process::Command::new(checkout.path().join("linter"));
        if checkout.path().metadata().unwrap().uid() == 0 {
            command.uid(65534);
        }
        let printed = support::Ran::from(command.current_dir(checkout.path()).output().unwrap()).stdout;
        assert!(printed.contains("permission denied") && printed.contains("Report can"), "{printed}");
    }
}
