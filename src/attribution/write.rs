//! The only place where tama itself writes a working file.

use std::collections::HashMap;
use std::fs::{File, Permissions};
use std::io::{self, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use super::observe::{Writer, observe, observe_with};
use crate::error::{Absent, Error, Result};
use crate::git::{Checkout, is_behind_symlink};
use crate::lines::FileContent;
use crate::model::{Author, Mode, RepoPath};
use crate::state::history;
use crate::state::{FileVersions, Overlay, Transaction};
use crate::store;

/// Replaces the working file with `content`, and records that as an edit by `author`. What the file
/// held is saved first; returns that version's SHA-256, unless Git has it or there was no file.
pub fn write_file(
    state: &mut Transaction<'_>,
    path: &RepoPath,
    content: &FileContent,
    author: &Author,
) -> Result<Option<String>> {
    PrivateModes::default().write_file(state, path, content, author)
}

/// Like [`write_file`], for a caller that records the change itself.
pub fn write_file_unrecorded(
    state: &mut Transaction<'_>,
    path: &RepoPath,
    content: &FileContent,
) -> Result<Option<String>> {
    let replaced = save_current_version(state, path)?;
    write_content(state.versions(path), content, None)?;
    Ok(replaced)
}

/// The permissions of the files that were private when tama last copied them. Git recreates a file
/// for everyone to read, so the file itself no longer tells.
#[derive(Default)]
pub struct PrivateModes(HashMap<RepoPath, Option<u32>>);

impl PrivateModes {
    pub fn read(checkout: &Checkout) -> Result<Self> {
        let mut modes = HashMap::new();
        for saved in history::newest_first(checkout)? {
            let mode: &mut Option<u32> = modes.entry(saved.path).or_default();
            *mode = mode.or(saved.private_mode);
        }
        Ok(Self(modes))
    }

    /// Like [`write_file`], and a private file is private again. The file may also be one that has no
    /// journal: its name is not UTF-8, or it lies in a nested repository.
    pub fn write_file(
        &self,
        state: &mut Transaction<'_>,
        path: &RepoPath,
        content: &FileContent,
        author: &Author,
    ) -> Result<Option<String>> {
        let has_journal = can_have_journal(state.checkout(), path)?;
        let replaced = if has_journal {
            save_current_version(state, path)?
        } else {
            save_without_journal(state, path)?
        };
        let private_mode = self.0.get(path).copied().flatten();
        write_content(state.versions(path), content, private_mode)?;
        if has_journal {
            observe_with(state, path, Writer::Known(author))?;
        }
        Ok(replaced)
    }
}

fn can_have_journal(checkout: &Checkout, path: &RepoPath) -> Result<bool> {
    let file = checkout.file(path);
    let holder = Checkout::containing_resolved(file.parent().unwrap_or(&file))?;
    Ok(path.is_utf8() && holder.is_none_or(|holder| holder.root == checkout.root))
}

fn save_without_journal(state: &mut Transaction<'_>, path: &RepoPath) -> Result<Option<String>> {
    let checkout = state.checkout();
    let file = checkout.file(path);
    if is_behind_symlink(&file) {
        return Err(cannot_be_saved(path));
    }
    let Some(working) = checkout.working_file_of_any_name(path, None, None)? else {
        return Ok(None);
    };
    let version = state.versions(path).keep(&working)?;
    let sha256 = version.sha256.clone();
    if sha256
        .as_ref()
        .and_then(|sha256| FileVersions::stored_size(checkout, sha256))
        .is_none()
    {
        return Err(cannot_be_saved(path));
    }
    state.add_to_history(path, Author::Unowned, version);
    state.save_and_continue()?;
    Ok(sha256)
}

fn cannot_be_saved(path: &RepoPath) -> Error {
    Error::refused(format!(
        "what is now at {path} cannot be saved, so it is not replaced. Move it away first"
    ))
}

fn write_content(
    versions: FileVersions<'_>,
    content: &FileContent,
    private_mode: Option<u32>,
) -> Result<()> {
    let FileVersions { checkout, path } = versions;
    let file = checkout.file_of_any_name(path);
    let (mode, source): (Mode, Box<dyn Read>) = match content {
        FileContent::Removed if checkout.is_other_spelling(path)? => return Ok(()),
        FileContent::Removed => return store::remove(&checkout.file(path)),
        FileContent::Composed(entry, bytes) => (
            entry.mode,
            checked_out(versions, entry.mode, bytes.clone())?,
        ),
        FileContent::Recorded(version) => {
            let mode = version.entry.mode;
            match versions.source(version) {
                Some(source) => (mode, Box::new(source)),
                None => {
                    let bytes = versions
                        .content(version)?
                        .ok_or_else(|| versions.not_kept())?;
                    (mode, checked_out(versions, mode, bytes)?)
                }
            }
        }
    };
    if checkout.is_other_spelling(path)? && file.symlink_metadata().is_ok() {
        return Err(Error::refused(format!(
            "{path} is not written, since here that is the same file as {}. Move that away first",
            checkout.name_of(path)?
        )));
    }
    store::writing(
        &checkout.file(path),
        replace(&file, mode, private_mode, source),
    )?;
    checkout.name_written_file(path)
}

fn save_current_version(state: &mut Transaction<'_>, path: &RepoPath) -> Result<Option<String>> {
    let sha256 = require_replaceable(state, path)?;
    state.save_and_continue()?;
    Ok(sha256)
}

/// Refuses unless whatever is now at `path` could be restored afterwards. Returns its saved version.
pub fn require_replaceable(state: &mut Overlay<'_>, path: &RepoPath) -> Result<Option<String>> {
    let observation = observe(state, path)?;
    if observation.stashed {
        return Err(Error::refused(format!(
            "a commit's hooks have put the edits of {path} aside. Try again once it is done"
        )));
    }
    let file = state.checkout().file(path);
    let version = state.file(path)?.current_version().cloned();
    // Asking for the source checks the copy, and mends a damaged one from the working file.
    let has_source = version
        .as_ref()
        .is_some_and(|version| state.versions(path).source(version).is_some());
    let is_unreadable = file.is_file()
        && File::open(&file).is_err_and(|error| error.kind() == io::ErrorKind::PermissionDenied);
    let sha256 = version.and_then(|version| version.sha256);
    let is_saved = match &sha256 {
        Some(sha256) => {
            (has_source || file.is_symlink())
                && FileVersions::stored_size(state.checkout(), sha256).is_some()
        }
        None if is_unreadable => false,
        // Either Git has the file, or there is none. An ignored file or a folder would be lost.
        None => observation.working.is_some() || state.checkout().stamp(path).is_none(),
    };
    if !is_saved || is_behind_symlink(&file) {
        return Err(cannot_be_saved(path));
    }
    Ok(sha256)
}

/// A blob's bytes as Git would check them out.
fn checked_out(
    FileVersions { checkout, path }: FileVersions<'_>,
    mode: Mode,
    bytes: Vec<u8>,
) -> Result<Box<dyn Read>> {
    let bytes = match mode {
        Mode::Link => bytes,
        _ => checkout.smudged(path, &bytes)?,
    };
    Ok(Box::new(io::Cursor::new(bytes)))
}

/// Replaces `file` through a rename, keeping its read and write permissions, but giving others none
/// that `private_mode` lacks.
fn replace(
    file: &Path,
    mode: Mode,
    private_mode: Option<u32>,
    mut content: impl Read,
) -> io::Result<()> {
    if mode == Mode::Link {
        let target = io::read_to_string(content)?;
        store::temp_file_beside(file, |link| std::os::unix::fs::symlink(&target, link))?
            .persist(file)?;
        return Ok(());
    }
    let mut temporary = store::temp_file_beside(file, |temporary| File::create_new(temporary))?;
    let model = match file.symlink_metadata().or_absent()? {
        Some(old) if old.is_file() => old,
        _ => temporary.as_file().metadata()?,
    };
    let mut bits = model.permissions().mode() & 0o666;
    if let Some(private) = private_mode {
        bits &= private | 0o600;
    }
    if mode == Mode::Executable {
        // Whoever may read it may run it.
        bits |= (bits & 0o444) >> 2;
    }
    temporary
        .as_file()
        .set_permissions(Permissions::from_mode(bits))?;
    io::copy(&mut content, &mut temporary)?;
    temporary.persist(file)?;
    Ok(())
}
