//! Keeps a file's edits with their authors when Git changes how its name is spelled.
//!
//! Where case is ignored, that happens to a file that nobody has touched. The new file `src/n.txt`
//! is `Src/n.txt` once a pull has renamed its folder. And after `git mv README.md readme.md`, a mere
//! `git reset` makes the file `README.md` again.

use log::debug;

use super::{Writer, observe_with};
use crate::error::Result;
use crate::messages::notices;
use crate::model::{Author, Notice, RepoPath};
use crate::state::Overlay;

/// Follows every leased file that HEAD lacks to the name that it has now.
pub fn follow_new_names(state: &mut Overlay<'_>) -> Result<()> {
    if state.checkout().name_rules()?.is_none() {
        return Ok(());
    }
    let mut new_files = Vec::new();
    for (path, lease) in state.stored_leases()? {
        if lease.head_blob.is_none() {
            new_files.push(path.clone());
        }
    }
    for path in &new_files {
        follow(state, path)?;
    }
    Ok(())
}

/// Acts if `path` is the old or the restored name of such a file.
pub(super) fn follow(state: &mut Overlay<'_>, path: &RepoPath) -> Result<()> {
    let checkout = state.checkout();
    let Some(rules) = checkout.name_rules()? else {
        return Ok(());
    };
    let last = match &state.file(path)?.journal {
        Some(journal) => journal.last(),
        None => return Ok(()),
    };
    let name = checkout.name_of(path)?;
    let on_disk = || checkout.spelling_on_disk(rules, path);
    let old = if last.is_some() {
        path.clone()
    } else {
        on_disk()?
    };
    if old == name || state.head_entry(&old)?.is_some() || checkout.stamp(&name).is_none() {
        return Ok(());
    }
    match state.head_entry(&name)? {
        None => move_record(state, &old, &name),
        Some(_) if old == on_disk()? => take_back_rename(state, &old, &name),
        Some(_) => Ok(()),
    }
}

fn move_record(state: &mut Overlay<'_>, old: &RepoPath, new: &RepoPath) -> Result<()> {
    if state.file(old)?.journal.is_none() || state.file(new)?.journal.is_some() {
        return Ok(());
    }
    debug!("{old} is now {new}");
    let (journal, unconfirmed) = state.update_file(old, |record| {
        (
            record.journal.take(),
            std::mem::take(&mut record.unconfirmed),
        )
    })?;
    state.update_file(new, |record| {
        record.journal = journal;
        record.unconfirmed = unconfirmed;
    })?;
    let lease = state.stored_lease(old)?.cloned();
    state.set_lease(old, None)?;
    state.set_lease(new, lease)
}

/// The file that one session renamed from `name` to `renamed` is as that session left it, and has its
/// old name. Its contents become the session's edit under that name.
fn take_back_rename(state: &mut Overlay<'_>, renamed: &RepoPath, name: &RepoPath) -> Result<()> {
    let checkout = state.checkout();
    let (Some(added), Some(removed)) = (
        state.file(renamed)?.journal.clone(),
        state.file(name)?.journal.clone(),
    ) else {
        return Ok(());
    };
    let authors = Vec::from_iter(added.authors());
    let [Author::Session(session)] = authors[..] else {
        return Ok(());
    };
    let working = checkout.working_file(name, removed.head)?;
    let is_untouched = working.map(|file| file.entry) == added.last();
    if !is_untouched || removed.last().is_some() || !removed.has_edits_of(session) {
        return Ok(());
    }
    for path in [name, renamed] {
        observe_with(state, path, Writer::Known(&Author::from(session)))?;
    }
    state.notify(session, Notice::Text(notices::RENAME_UNSTAGED.to_owned()))
}
