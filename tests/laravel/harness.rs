//! The app in `app/`, which both queuelint and Laravel can read.

use crate::support::{Checkout, Files, files};
use std::path::Path;

/// The harness, with these queue connections and further files. The first connection is the default.
pub fn checkout(connections: &[(&str, &str)], own: Files) -> Checkout {
    let entries: String = connections.iter().map(|(name, keys)| format!("        '{name}' => [{keys}],\n")).collect();
    let queue = format!(
        "return [
    'default' => '{}',
    'failed' => ['driver' => 'null'],
    'connections' => [\n{entries}    ],
];\n",
        connections[0].0
    );
    let mut all = files(&[("config/queue.php", &queue), ("routes/console.php", ""), ("bootstrap/cache/.keep", "")]);
    let root = Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/laravel/app"));
    for entry in ignore::WalkBuilder::new(root).standard_filters(false).build() {
        let path = entry.unwrap().into_path();
        if path.is_file() {
            all.insert(path.strip_prefix(root).unwrap().display().to_string(), std::fs::read_to_string(path).unwrap());
        }
    }
    all.extend(own);
    Checkout::new(&all)
}
