//! Resolves symlinks in paths that may not exist yet.

use std::path::Path;

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};

use crate::env::utf8;
use crate::error::{Absent, Context, Error, Result};
use crate::text::printable;

/// The kernel's own limit on the symlinks in one path.
const MAX_SYMLINKS: usize = 40;

/// The file that a write to the absolute `path` would change. Unlike `canonicalize`, this works when
/// the file, its folders or a symlink's target do not exist yet.
pub fn resolve_links(path: &Utf8Path) -> Result<Utf8PathBuf> {
    let mut current = Utf8Path::new("/").join(path);
    for _ in 0..MAX_SYMLINKS {
        let existing = std::fs::canonicalize(&current)
            .or_absent()
            .cannot("resolve", printable(path.as_str()))?;
        if let Some(real) = existing {
            return utf8(real);
        }
        match expand_first_symlink(&current)? {
            SymlinkExpansion::Expanded(expanded) => current = expanded,
            SymlinkExpansion::NoSymlink(real) => return Ok(real),
        }
    }
    Err(Error::failed(format!(
        "cannot resolve {}: too many levels of symbolic links",
        printable(path.as_str())
    )))
}

enum SymlinkExpansion {
    /// The path with its first symlink replaced by that link's target.
    Expanded(Utf8PathBuf),
    /// The path without `.` and `..`.
    NoSymlink(Utf8PathBuf),
}

fn expand_first_symlink(path: &Utf8Path) -> Result<SymlinkExpansion> {
    let mut real = Utf8PathBuf::from("/");
    let mut components = path.components();
    while let Some(component) = components.next() {
        match component {
            Utf8Component::ParentDir => {
                real.pop();
            }
            Utf8Component::Normal(name) => {
                if let Ok(target) = real.join(name).read_link() {
                    real.push(utf8(target)?);
                    real.extend(components);
                    return Ok(SymlinkExpansion::Expanded(real.components().collect()));
                }
                real.push(name);
            }
            _ => {}
        }
    }
    Ok(SymlinkExpansion::NoSymlink(real))
}

/// Like [`resolve_links`], but does not follow a symlink in the last component.
pub fn resolve_folders(path: &Utf8Path) -> Result<Utf8PathBuf> {
    match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) => Ok(resolve_links(folder)?.join(name)),
        _ => resolve_links(path),
    }
}

/// Whether a folder above the absolute `path` is a symlink. Comparing with the resolved path would not
/// do: on macOS, resolving also corrects the case.
pub fn is_behind_symlink(path: impl AsRef<Path>) -> bool {
    path.as_ref().ancestors().skip(1).any(Path::is_symlink)
}
