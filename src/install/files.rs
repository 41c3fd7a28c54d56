//! File operations for installing, where the files may be the user's or another tool's.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;

use camino::{Utf8Path, Utf8PathBuf};

use crate::error::{Absent, Context, Result};
use crate::store::{temp_file_beside, writing};

/// Returns `None` if there is no such file.
pub fn read(path: &Utf8Path) -> Result<Option<String>> {
    fs::read_to_string(path).or_absent().cannot("read", path)
}

/// Unlike `exists`, this is true for a dangling symlink.
pub fn is_present(path: &Utf8Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// The last component of `path`.
pub fn name(path: &Utf8Path) -> &str {
    path.file_name().unwrap_or_default()
}

/// Replaces the file atomically. It keeps its permissions, because settings can hold secrets.
pub fn write(path: &Utf8Path, text: &str) -> Result<()> {
    let permissions = path.metadata().ok().map(|found| found.permissions());
    writing(path, replace(path, text.as_bytes(), permissions))
}

pub fn write_script(path: &Utf8Path, text: &str) -> Result<()> {
    write_program(path, text.as_bytes())
}

/// Replaces the file atomically, and makes it executable.
pub fn write_program(path: &Utf8Path, bytes: &[u8]) -> Result<()> {
    let permissions = Permissions::from_mode(0o755);
    writing(path, replace(path, bytes, Some(permissions)))
}

fn replace(path: &Utf8Path, bytes: &[u8], permissions: Option<Permissions>) -> io::Result<()> {
    let mut temporary = temp_file_beside(path, |temporary| fs::File::create_new(temporary))?;
    if let Some(permissions) = permissions {
        temporary.as_file().set_permissions(permissions)?;
    }
    temporary.write_all(bytes)?;
    // Close it before the rename: Linux refuses to run a program that is open for writing.
    Ok(temporary.into_temp_path().persist(path)?)
}

fn create_parent(path: &Utf8Path) -> io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))
}

pub fn rename(from: &Utf8Path, to: &Utf8Path) -> Result<()> {
    writing(to, create_parent(to))?;
    writing(to, fs::rename(from, to))
}

/// Saves a file that is about to be replaced. With a hard link, `from` is never missing meanwhile.
pub fn hard_link_or_rename(from: &Utf8Path, to: &Utf8Path) -> Result<()> {
    writing(to, create_parent(to))?;
    match fs::hard_link(from, to) {
        // Not every file system has hard links.
        Err(error) if error.kind() != io::ErrorKind::StorageFull => rename(from, to),
        linked => writing(to, linked),
    }
}

/// Creates a symlink at `path`, in place of any file that is there.
pub fn symlink(path: &Utf8Path, target: &Utf8Path) -> Result<()> {
    writing(path, create_parent(path))?;
    writing(path, fs::remove_file(path).or_absent())?;
    writing(path, std::os::unix::fs::symlink(target, path))
}

pub fn remove_folder(path: &Utf8Path) -> Result<()> {
    writing(path, fs::remove_dir_all(path).or_absent())?;
    Ok(())
}

pub fn remove_if_empty(folder: &Utf8Path) {
    // This fails for a folder that is not empty, as intended.
    let _ = fs::remove_dir(folder);
}

/// The first of `path`, `path.2`, `path.3` and so on that does not exist.
pub fn unused_name(path: &Utf8Path) -> Utf8PathBuf {
    let mut candidate = path.to_owned();
    let mut number = 1;
    while is_present(&candidate) {
        number += 1;
        candidate = format!("{path}.{number}").into();
    }
    candidate
}

/// The relative path from `folder` to `target`: `../c/d` from `/a/b` to `/a/c/d`. Neither may
/// contain symlinks.
pub fn relative(folder: &Utf8Path, target: &Utf8Path) -> Utf8PathBuf {
    let common = folder
        .iter()
        .zip(target)
        .take_while(|(one, other)| one == other)
        .count();
    let up = folder.iter().skip(common).map(|_| "..");
    let down = target.iter().skip(common);
    up.chain(down).collect()
}
