//! Puts fixed text back on disk.

use crate::source::{FileId, Sources, path};
use std::io::Write;
use std::path::Path;
use std::{fs, io};

const BOM: &[u8] = "\u{feff}".as_bytes();

/// The file's byte order mark, or nothing, if the rest of it is exactly the text that was analysed.
fn prefix_on_disk(sources: &Sources, file: FileId) -> Option<&'static [u8]> {
    let bytes = fs::read(sources.disk_path(file)?).ok()?;
    let prefix = bytes.strip_suffix(sources.text(file).as_bytes())?;
    [BOM, &[]].into_iter().find(|known| *known == prefix)
}

/// A file of the repository. What the user declares, in `.env` or `queuelint.toml`, describes a server and stays.
pub(super) fn is_ours(sources: &Sources, file: FileId) -> bool {
    sources.find(sources.path(file)) == Some(file)
        && !matches!(path::file_name(sources.path(file)), ".env" | "queuelint.toml")
}

/// Whether its bytes can be written back unchanged.
pub(super) fn is_editable(sources: &Sources, file: FileId) -> bool {
    let is_writable = |path: std::path::PathBuf| {
        path.symlink_metadata().is_ok_and(|meta| meta.is_file() && !meta.permissions().readonly())
    };
    is_ours(sources, file)
        && sources.disk_path(file).is_some_and(is_writable)
        && prefix_on_disk(sources, file).is_some()
}

/// Writes the text that `file` has in `revised`, unless the file has changed since `original` read it.
pub fn save(original: &Sources, revised: &Sources, file: FileId) -> io::Result<()> {
    let changed = || io::Error::other("it changed while it was being checked");
    let (prefix, path) = prefix_on_disk(original, file).zip(original.disk_path(file)).ok_or_else(changed)?;
    replace_file(&path, &[prefix, revised.text(file).as_bytes()].concat())
}

/// Replaces a file in one step, keeping its mode and owner.
pub fn replace_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let Ok(old) = fs::metadata(path) else { return fs::write(path, bytes) };
    let mut new = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(Path::new(".")))?;
    new.write_all(bytes)?;
    new.as_file().set_permissions(old.permissions())?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only root may give a file away, and anyone else already owns what they can replace.
        _ = fchown(new.as_file(), Some(old.uid()), Some(old.gid()));
    }
    new.persist(path).map(drop).map_err(|failure| failure.error)
}
