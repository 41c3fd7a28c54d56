//! Writes state to disk so that a process killed at any instant leaves the old state or the new.
//!
//! Writers hold a [`RegisterLock`]; readers need no lock, because a [`document`] is replaced
//! atomically and a [`log`] is only appended to.

pub mod delta;
pub mod document;
pub mod hashing;
mod lock;
pub mod log;
pub mod pack;
pub mod waiting;

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::Path;

use camino::{Utf8Path, Utf8PathBuf};
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use crate::error::{Absent, Context, Error, Result};
use crate::model::FileStamp;
use crate::text::hex;

pub use lock::{FileLock, RegisterLock};

/// The version of every stored format, unless a document uses something newer.
pub const FORMAT_VERSION: u32 = 1;
/// The version of a document that has moved entries to pages. A tama that knew nothing of those would
/// lose them, so it has to refuse the document.
pub const PAGED_FORMAT_VERSION: u32 = 2;
const NEWEST_FORMAT_VERSION: u32 = PAGED_FORMAT_VERSION;

const SANDBOX_REMEDY: &str = "If a sandbox keeps it read-only, run the same command again with approval to leave the sandbox";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Durability {
    /// Not flushed. Survives a killed process, but a power failure may bring back the old state.
    Written,
    /// Flushed with `fsync`. Survives a power failure.
    Synced,
}

/// The stamp of `file`, without following a final symlink. `None` if nothing is there.
pub fn stamp(file: &Utf8Path) -> Option<FileStamp> {
    Some(stamp_of(&file.symlink_metadata().ok()?))
}

pub fn stamp_of(status: &fs::Metadata) -> FileStamp {
    let changed = status
        .ctime()
        .saturating_mul(1_000_000_000)
        .saturating_add(status.ctime_nsec());
    FileStamp::new(changed, status.len(), status.ino())
}

/// A safe file name for any text `key`: the first 32 hex digits of its SHA-256.
pub fn file_name(key: &str) -> String {
    hex(&Sha256::digest(key)[..16])
}

/// Replaces `path` atomically, by writing `<path>.new` and renaming it. The caller must hold a lock,
/// since every writer uses that same temporary name.
pub fn replace(path: &Utf8Path, bytes: &[u8], durability: Durability) -> Result<()> {
    let temporary = Utf8PathBuf::from(format!("{path}.new"));
    let write = || {
        let mut file =
            open_creating_folders(&temporary, File::options().write(true).truncate(true))?;
        file.write_all(bytes)?;
        if durability == Durability::Synced {
            file.sync_all()?;
        }
        fs::rename(&temporary, path)?;
        sync_folder_of(path, durability)
    };
    let written = write();
    if written.is_err() {
        // On a full disk, a half-written file would hold on to the last free space.
        let _ = fs::remove_file(&temporary);
    }
    writing(path, written)
}

/// A new private file in `folder`, for a writer that holds no lock. It is removed unless it is persisted.
/// The folder is private too, since it may hold copies of private files.
pub fn temp_file_in(folder: &Utf8Path) -> io::Result<NamedTempFile> {
    if let Some(parent) = folder.parent() {
        fs::create_dir_all(parent)?;
    }
    fs::DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(folder)?;
    NamedTempFile::new_in(folder)
}

/// Uses `create` to make a temporary file next to `path`, for the caller to rename over it. This is
/// for the user's own files, where the `<path>.new` of [`replace`] could already be taken.
///
/// The name depends only on `path`, so a later attempt removes what a killed one left. The caller must
/// hold a lock.
pub fn temp_file_beside<T>(
    path: impl AsRef<Path>,
    create: impl Fn(&Path) -> io::Result<T>,
) -> io::Result<NamedTempFile<T>> {
    let path = path.as_ref();
    let folder = path.parent().unwrap_or(path);
    let name = format!(".tama-{}", file_name(&path.to_string_lossy()));
    fs::create_dir_all(folder)?;
    fs::remove_file(folder.join(&name)).or_absent()?;
    tempfile::Builder::new()
        .prefix(&name)
        .rand_bytes(0)
        .make_in(folder, create)
}

/// Removes the file at `path`, if there is one.
pub fn remove(path: &Utf8Path) -> Result<()> {
    writing(path, fs::remove_file(path).or_absent()).map(drop)
}

/// The paths in `folder`; empty if it does not exist.
pub fn files_in(folder: &Utf8Path) -> Result<Vec<Utf8PathBuf>> {
    let Some(entries) = folder.read_dir_utf8().or_absent().cannot("read", folder)? else {
        return Ok(Vec::new());
    };
    let mut paths = Vec::new();
    for entry in entries {
        paths.push(entry.cannot("read", folder)?.into_path());
    }
    Ok(paths)
}

/// Turns the `result` of a write to `path` into an error that names the path. If the path is read-only,
/// the error also suggests the usual cause, an agent's sandbox.
pub fn writing<T>(path: &Utf8Path, result: io::Result<T>) -> Result<T> {
    use io::ErrorKind::{PermissionDenied, ReadOnlyFilesystem};
    match &result {
        Err(error) if matches!(error.kind(), PermissionDenied | ReadOnlyFilesystem) => result
            .cannot("write", path)
            .map_err(|error| error.with_remedy(SANDBOX_REMEDY)),
        _ => result.cannot("write", path),
    }
}

/// Opens `path`, creating the file and its folders as needed.
fn open_creating_folders(path: &Utf8Path, options: &mut fs::OpenOptions) -> io::Result<File> {
    match (options.create(true).open(path), path.parent()) {
        (Err(error), Some(folder)) if error.kind() == io::ErrorKind::NotFound => {
            fs::create_dir_all(folder)?;
            options.open(path)
        }
        (opened, _) => opened,
    }
}

/// A new or renamed file survives a power failure only once its folder has been flushed too.
fn sync_folder_of(path: &Utf8Path, durability: Durability) -> io::Result<()> {
    match (durability, path.parent()) {
        (Durability::Synced, Some(folder)) => File::open(folder)?.sync_all(),
        _ => Ok(()),
    }
}

fn newer_format_error(path: &Utf8Path, version: u32) -> Error {
    Error::failed(format!(
        "cannot read {path}: it has format version {version}, and this tama knows none above {NEWEST_FORMAT_VERSION}. Upgrade tama"
    ))
}
