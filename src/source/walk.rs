use super::{Sources, path};
use ignore::{WalkBuilder, WalkState};
use std::path::Path;
use std::sync::Mutex;

/// Never holds an app's own source or its production setup.
const SKIPPED_ANYWHERE: &[&str] =
    &[".git", "vendor", "node_modules", "tests", "__tests__", ".idea", ".vscode", ".terraform"];

/// Assets, translations, run-time data and patched dependencies, when they sit beside `artisan`.
const SKIPPED_IN_APP: &[&str] = &[
    "storage",
    "public",
    "lang",
    "overrides",
    "bootstrap/cache",
    "resources/lang",
    "resources/views",
    "resources/js",
    "resources/ts",
    "resources/css",
    "resources/sass",
    "resources/assets",
];

fn is_skipped(folder: &Path) -> bool {
    let beside_artisan =
        |name: &str| folder.ancestors().nth(name.split('/').count()).is_some_and(|app| app.join("artisan").exists());
    let name = folder.file_name().and_then(|name| name.to_str()).unwrap_or("");
    SKIPPED_ANYWHERE.contains(&name)
        || SKIPPED_IN_APP
            .iter()
            .any(|skipped| path::file_name(skipped) == name && folder.ends_with(skipped) && beside_artisan(skipped))
}

/// Lists the files under the absolute folder `root`. Links are not followed.
pub fn walk(root: &Path) -> Sources {
    let entries = Mutex::new(Vec::new());
    // Only the repository's own ignore files count, so that every machine sees the same tree.
    let mut builder = WalkBuilder::new(root);
    builder.standard_filters(false).git_ignore(root.join(".git").exists()).require_git(false);
    builder.threads(rayon::current_num_threads());
    builder.filter_entry(|entry| !(entry.file_type().is_some_and(|kind| kind.is_dir()) && is_skipped(entry.path())));
    builder.build_parallel().run(|| {
        Box::new(|entry| {
            let found = match &entry {
                Ok(entry) => entry.file_type().filter(|kind| !kind.is_dir()).map(|kind| (entry.path(), kind.is_file())),
                // A folder that cannot be listed may hold jobs; the trailing name makes it an unreadable PHP file.
                Err(ignore::Error::WithDepth { err, .. }) => return note_unlisted(root, err, &entries),
                Err(error) => return note_unlisted(root, error, &entries),
            };
            if let Some((path, regular)) = found {
                entries.lock().unwrap().push((relative(root, path), regular));
            }
            WalkState::Continue
        })
    });
    Sources::new(root.to_path_buf(), entries.into_inner().unwrap())
}

fn note_unlisted(root: &Path, error: &ignore::Error, entries: &Mutex<Vec<(String, bool)>>) -> WalkState {
    if let ignore::Error::WithPath { path, .. } = error
        && path.is_dir()
    {
        entries.lock().unwrap().push((path::join(&relative(root, path), "*.php"), true));
    }
    WalkState::Continue
}

fn relative(root: &Path, path: &Path) -> String {
    let whole = path.to_string_lossy();
    let rest = whole.get(root.as_os_str().len()..).unwrap_or("").trim_start_matches(std::path::MAIN_SEPARATOR);
    if cfg!(windows) { rest.replace('\\', "/") } else { rest.to_string() }
}
