//! Makes the copies, journals, leases and sessions' lists of files agree again after damage.

use super::{lease_to_sole_author, observe};
use crate::error::Result;
use crate::git::Checkout;
use crate::model::{Author, Journal, RepoPath, Step, StepKind};
use crate::process::PidVisibility;
use crate::state::{Copies, FileVersions, Overlay, Transaction, history};
use crate::store;

/// Returns a note for each copy or record that could not be put right.
pub fn reconcile_records(checkout: &Checkout) -> Result<Vec<String>> {
    let mut notes = Vec::new();
    let worktrees = checkout.worktrees()?;
    let damaged = Copies(checkout).damaged()?;
    for copy in &damaged {
        if !mend_copy(&worktrees, Copies::sha256_in_name(copy))? {
            store::remove(copy)?;
            notes.push(format!(
                "{copy} was damaged and no working file holds that version, so it is removed"
            ));
        }
    }
    for worktree in &worktrees {
        let mut state = Transaction::begin(worktree, PidVisibility::Host)?;
        for path in state.recorded_paths()? {
            notes.extend(reconcile_file(&mut state, &path)?);
        }
        state.save()?;
    }
    Ok(notes)
}

/// Whether a working file still had the version, and so has replaced the damaged copy.
fn mend_copy(worktrees: &[Checkout], sha256: &str) -> Result<bool> {
    for checkout in worktrees {
        for saved in history::newest_first(checkout)? {
            let versions = FileVersions {
                checkout,
                path: &saved.path,
            };
            if saved.after.sha256.as_deref() == Some(sha256)
                && versions.source(&saved.after).is_some()
            {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

fn reconcile_file(state: &mut Overlay<'_>, path: &RepoPath) -> Result<Option<String>> {
    let had_journal = state.file(path)?.journal.is_some();
    let holder = state
        .stored_lease(path)?
        .filter(|lease| lease.written)
        .map(|lease| lease.session.clone());
    let mut note = None;
    if let Some(holder) = holder.filter(|_| !had_journal) {
        note = rebuild_journal(state, path, Author::from(&holder))?;
    }
    observe(state, path)?;
    // A session's own record may have been emptied, and with it the list of its files.
    state.mark_seen(path, None)?;
    if state.stored_lease(path)?.is_none() {
        lease_to_sole_author(state, path)?;
    }
    Ok(note)
}

/// A lease has outlived its file's journal. The history of versions still says who wrote each one.
fn rebuild_journal(
    state: &mut Overlay<'_>,
    path: &RepoPath,
    holder: Author,
) -> Result<Option<String>> {
    let Some(lease) = state.stored_lease(path)?.cloned() else {
        return Ok(None);
    };
    let head = state.head_entry(path)?;
    let mut journal = Journal::at(head);
    if lease.head_blob == head.map(|head| head.blob) {
        for saved in history::newest_first(state.checkout())?.into_iter().rev() {
            if saved.path == *path
                && saved.at >= lease.since
                && Some(saved.after.entry) != journal.last()
            {
                journal.push(Step::new(saved.by, Some(saved.after), StepKind::Unchecked));
            }
        }
    }
    if journal.authors().contains(&holder) {
        state.update_file(path, |record| record.journal = Some(journal))?;
        return Ok(None);
    }
    state.set_lease(path, None)?;
    if observe(state, path)?.matches_head() {
        return Ok(None);
    }
    Ok(Some(format!(
        "Who edited {path} is no longer known, so its changes are unowned. A session takes them with: tama session adopt --path {}",
        path.word()
    )))
}
