//! Small apps on disk, and the real binary run on them.
#![allow(dead_code, reason = "each test crate uses its own part")]

pub mod case;

use serde_json::Value;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

/// Texts by path.
pub type Files = BTreeMap<String, String>;

const QUEUE_CONFIG: &str = "return [
    'default' => env('QUEUE_CONNECTION', 'redis'),
    'connections' => [
        'sync' => ['driver' => 'sync'],
        'database' => ['driver' => 'database', 'table' => 'jobs', 'retry_after' => 90],
        'redis' => ['driver' => 'redis', 'queue' => 'default', 'retry_after' => (int) env('RETRY_AFTER', 90)],
        'long' => ['driver' => 'redis', 'queue' => 'long', 'retry_after' => 4000],
        'sqs' => ['driver' => 'sqs', 'queue' => 'default'],
    ],
];
";

const IMPORTS: &[(&str, &[&str])] = &[
    ("Bus", &["Batchable"]),
    ("Contracts\\Broadcasting", &["ShouldBroadcast", "ShouldBroadcastNow"]),
    ("Contracts\\Queue", &["ShouldQueue", "ShouldQueueAfterCommit", "ShouldBeUnique", "ShouldBeUniqueUntilProcessing"]),
    ("Database\\Eloquent", &["Model"]),
    ("Foundation\\Bus", &["Dispatchable"]),
    ("Foundation\\Queue", &["Queueable"]),
    ("Mail", &["Mailable"]),
    ("Notifications", &["Notification"]),
    ("Queue", &["InteractsWithQueue", "SerializesModels"]),
    ("Queue\\Middleware", &["RateLimited", "SkipIfBatchCancelled", "ThrottlesExceptions", "WithoutOverlapping"]),
    ("Support", &["ServiceProvider"]),
    ("Support\\Facades", &["Artisan", "Bus", "Cache", "DB", "Http", "Mail", "Queue", "Schedule"]),
];

/// A Laravel app of this version with nothing but its queue config.
pub fn skeleton(version: &str) -> Files {
    let manifest = format!(r#"{{"require": {{"laravel/framework": "{version}"}}}}"#);
    files(&[("artisan", "<?php\n"), ("composer.json", &manifest), ("config/queue.php", QUEUE_CONFIG)])
}

pub fn files(pairs: &[(&str, &str)]) -> Files {
    pairs.iter().map(|(path, text)| (path.to_string(), completed(path, text))).collect()
}

/// PHP that lacks an opening tag gets one, with its namespace and framework imports, all on its first line.
pub fn completed(path: &str, text: &str) -> String {
    if !path.ends_with(".php") || path.ends_with(".blade.php") || text.starts_with("<?php") {
        return text.to_string();
    }
    let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
    let inside = format!("/{folder}/").split_once("/app/").map(|(_, inside)| inside.replace('/', "\\"));
    let namespace = inside
        .map_or(String::new(), |inside| format!("namespace {}; ", format!("App\\{inside}").trim_end_matches('\\')));
    let words: Vec<&str> = text.split(|c: char| !c.is_alphanumeric() && c != '\\').collect();
    let used = IMPORTS.iter().flat_map(|(space, names)| {
        names.iter().filter(|name| words.contains(name)).map(move |name| format!("use Illuminate\\{space}\\{name}; "))
    });
    let imports: String = used.filter(|_| !text.starts_with("namespace ")).collect();
    format!("<?php {namespace}{imports}{text}")
}

pub fn binary() -> PathBuf {
    std::env::var_os("QUEUELINT").map_or_else(|| env!("CARGO_BIN_EXE_queuelint").into(), PathBuf::from)
}

/// A repository in a temporary folder.
pub struct Checkout {
    folder: tempfile::TempDir,
    /// Given to every command.
    pub options: Vec<String>,
}

impl Checkout {
    pub fn new(files: &Files) -> Checkout {
        let checkout = Checkout { folder: tempfile::tempdir().unwrap(), options: Vec::new() };
        std::fs::create_dir(checkout.path().join(".git")).unwrap();
        files.iter().for_each(|(path, text)| checkout.write(path, text));
        checkout
    }

    /// The skeleton of the newest Laravel 12, with these files.
    pub fn with(pairs: &[(&str, &str)]) -> Checkout {
        Checkout::new(&skeleton("^12.0").into_iter().chain(files(pairs)).collect())
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        let path = self.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        std::fs::read_to_string(self.path().join(path)).unwrap()
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(binary());
        command
            .current_dir(self.path())
            .args(args)
            .args(&self.options)
            .env_remove("CLICOLOR_FORCE")
            .env_remove("NO_COLOR");
        command
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        self.command(args).output().unwrap().into()
    }

    pub fn json(&self, command: &str) -> Value {
        let ran = self.run(&[command, "--format", "json"]);
        serde_json::from_str(&ran.stdout)
            .unwrap_or_else(|_| panic!("{command} exited with {}: {}", ran.status, ran.stderr))
    }

    pub fn findings(&self) -> Vec<Value> {
        list(&self.json("check")["findings"]).to_vec()
    }

    /// The rules of the errors and warnings.
    pub fn faults(&self) -> Vec<String> {
        self.findings()
            .iter()
            .filter(|finding| finding["severity"] != "advice")
            .map(|finding| plain(&finding["rule"]))
            .collect()
    }
}

pub struct Ran {
    /// -1 for a signal.
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Ran {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ran { status: output.status.code().unwrap_or(-1), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A value without quotes or brackets: `redis`, `30,120`, `null`.
pub fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(plain).collect::<Vec<_>>().join(","),
        other => other.to_string(),
    }
}
