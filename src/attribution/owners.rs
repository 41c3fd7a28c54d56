//! Questions about whose edits a file holds. Each observes the file first.

use std::collections::BTreeSet;

use super::observe;
use crate::error::Result;
use crate::lines::{LineHistory, Separation};
use crate::model::{Author, Entry, RepoPath, SessionId};
use crate::state::Overlay;

/// Runs `query` on the file's line history; `None` if the file is unmodified.
fn with_line_history<T>(
    state: &mut Overlay<'_>,
    path: &RepoPath,
    query: impl FnOnce(&LineHistory<'_>) -> Result<T>,
) -> Result<Option<T>> {
    let head = observe(state, path)?.head;
    let record = state.file(path)?;
    let Some(journal) = &record.journal else {
        return Ok(None);
    };
    query(&LineHistory::new(state.versions(path), journal, head)?).map(Some)
}

/// The file with only `session`'s edits applied to HEAD.
pub fn separate(
    state: &mut Overlay<'_>,
    path: &RepoPath,
    session: &SessionId,
) -> Result<Separation> {
    let separation = with_line_history(state, path, |history| {
        history.outcome(&Author::from(session))
    })?;
    if let Some(Separation::Overwritten(_) | Separation::Interleaved(_)) = separation
        && let Some(journal) = &state.file(path)?.journal
        && let Some(step) = journal.step_put_first_for(session)
    {
        return Ok(Separation::Edited(step.after.clone().into()));
    }
    Ok(separation.unwrap_or(Separation::Unchanged))
}

/// The authors whose edits make a difference to the working file.
pub fn line_owners(state: &mut Overlay<'_>, path: &RepoPath) -> Result<BTreeSet<Author>> {
    Ok(with_line_history(state, path, |history| history.owners())?.unwrap_or_default())
}

/// Whether `entry` is the result of `session`'s edits alone, now or after an earlier edit.
pub fn has_made(
    state: &mut Overlay<'_>,
    path: &RepoPath,
    session: &SessionId,
    entry: Option<Entry>,
) -> Result<bool> {
    let author = Author::from(session);
    if with_line_history(state, path, |history| history.has_made(&author, entry))? == Some(true) {
        return Ok(true);
    }
    let record = state.file(path)?;
    if record.index_only == Some((session.clone(), entry)) {
        return Ok(true);
    }
    let head = state.head_entry(path)?;
    match record.lost_by(session) {
        Some(lost) if lost.journal.head == head => {
            LineHistory::new(state.versions(path), &lost.journal, head)?.has_made(&author, entry)
        }
        _ => Ok(false),
    }
}

/// The authors of a path that `git status` lists. A file that tama knows nothing about is not read.
pub fn owners_of_dirty(state: &mut Overlay<'_>, path: &RepoPath) -> Result<BTreeSet<Author>> {
    let may_be_written = state.calls().iter().any(|call| call.may_write(path));
    if !path.is_utf8() || (!may_be_written && state.file(path)?.is_empty()) {
        return Ok(BTreeSet::from([Author::Unowned]));
    }
    let mut owners = line_owners(state, path)?;
    let record = state.file(path)?;
    if let Some((session, _)) = &record.index_only {
        owners.insert(Author::from(session));
    }
    // Only the index has the change: a session staged it, and then the file was reverted.
    if owners.is_empty() {
        owners.extend(record.lost.iter().map(|lost| Author::from(&lost.session)));
    }
    Ok(owners)
}
