//! Records edits that leave a file uncommitted, and recognises them when they come back.

use crate::error::Result;
use crate::git::Checkout;
use crate::lines::{self, LineHistory, Separation};

use crate::model::{Author, Entry, Journal, Notice, NoticeKind, RepoPath, SessionId, ShellEffect};
use crate::state::{FileRecord, FileVersions, LostEdits, Overlay};

/// Updates the journal for a new HEAD. Edits that a commit has overwritten count as discarded: they
/// can be restored, but hold nobody up.
pub fn follow_head(
    versions: FileVersions<'_>,
    record: &mut FileRecord,
    journal: &mut Journal,
    head: Option<Entry>,
) -> Result<()> {
    let before = journal.clone();
    lines::follow_head(journal, versions, head)?;
    for session in before
        .sessions()
        .filter(|session| !journal.has_edits_of(session))
    {
        let history = LineHistory::new(versions, &before, before.head)?;
        if let Separation::Overwritten(_) = history.outcome(&Author::from(session))? {
            record.set_lost(session, &before, true);
        }
    }
    Ok(())
}

/// The session whose latest edits are undone if the file becomes `working`: it was `working` before,
/// and nobody else has changed it since.
pub fn undone_by(journal: &Journal, working: Option<Entry>) -> Option<&SessionId> {
    let author = &journal.steps.last()?.by;
    for (index, step) in journal.steps.iter().enumerate().rev() {
        if step.by != *author || !step.is_open() {
            break;
        }
        if journal.before(index).map(|version| version.entry) == working {
            return author.session();
        }
    }
    None
}

/// `by` reverted the file to HEAD, so every session with edits in `journal` has lost them.
pub fn record_wipe(
    state: &mut Overlay<'_>,
    record: &mut FileRecord,
    journal: &Journal,
    by: &Author,
    head_moved: bool,
) -> Result<()> {
    if journal.sessions().next().is_none() {
        return Ok(());
    }
    let path = record.path.clone();
    for owner in LineHistory::new(state.versions(&path), journal, journal.head)?.owners()? {
        let Some(session) = owner.session() else {
            continue;
        };
        if owner != *by {
            record.set_lost(session, journal, false);
            let notice = if state.checkout().has_autostash()? {
                Notice::File(NoticeKind::Autostashed, path.clone())
            } else if *by == Author::Unowned && is_running_program(state, session) {
                // Its own program may have done it, so nobody else is blamed.
                Notice::File(NoticeKind::Undone, path.clone())
            } else if is_in_newest_stash(state.checkout(), &path, journal)? {
                Notice::File(NoticeKind::Stashed, path.clone())
            } else {
                Notice::File(NoticeKind::Wiped, path.clone())
            };
            state.notify(session, notice)?;
        } else if !head_moved {
            // Had HEAD moved, the session would have changed its file and committed it in one call.
            record.set_lost(session, journal, true);
        }
    }
    Ok(())
}

/// Whether the newest stash changes the file into exactly what `journal` ends with.
pub fn is_in_newest_stash(checkout: &Checkout, path: &RepoPath, journal: &Journal) -> Result<bool> {
    let Some(stash) = checkout.ref_target("refs/stash")? else {
        return Ok(false);
    };
    let stash = checkout.commit(stash)?;
    let before = checkout.entry(checkout.tree_of(stash.parents.first().copied())?, path)?;
    let stashed = checkout.entry_in_stash(&stash, path)?;
    Ok(stashed == journal.last() && stashed != before)
}

fn is_running_program(state: &Overlay<'_>, session: &SessionId) -> bool {
    let mut calls = state.calls().iter();
    calls.any(|call| call.session == *session && call.has_effect(ShellEffect::RunsUnknownProgram))
}

/// A session that opens a call has not yet heard of the wipes that are still queued for it. They are
/// dated now, so that the call's writes do not count as giving those edits up.
pub fn date_untold_wipes(state: &mut Overlay<'_>, session: &SessionId) -> Result<()> {
    for notice in &state.session(session)?.notices {
        if let Notice::File(NoticeKind::Wiped | NoticeKind::Stashed | NoticeKind::Undone, path) =
            notice
        {
            state.update_file(path, |record| {
                for lost in record
                    .lost
                    .iter_mut()
                    .filter(|lost| lost.session == *session)
                {
                    lost.at = jiff::Timestamp::now();
                }
            })?;
        }
    }
    Ok(())
}

/// If the working file is exactly some lost edits again, as after `git stash pop`, removes them from
/// the record and returns their journal. `only_from` limits the search to one session's edits.
pub fn take_returned(
    record: &mut FileRecord,
    working: Option<Entry>,
    head: Option<Entry>,
    only_from: Option<&SessionId>,
) -> Option<Journal> {
    let is_back = |lost: &LostEdits| {
        lost.journal.last() == working && lost.journal.head == head && can_return_as(lost, working)
    };
    let returned = record
        .lost
        .iter()
        .find(|lost| is_back(lost) && only_from.is_none_or(|session| lost.session == *session))?;
    let journal = returned.journal.clone();
    record.lost.retain(|lost| !is_back(lost));
    Some(journal)
}

/// Like [`take_returned`], for edits that are back on top of another HEAD, as after stash, pull and pop.
pub fn take_rebased(
    versions: FileVersions<'_>,
    record: &mut FileRecord,
    working: Option<Entry>,
    head: Option<Entry>,
) -> Result<Option<LostEdits>> {
    for (index, lost) in record.lost.iter().enumerate() {
        if can_return_as(lost, working) {
            let rebased = LineHistory::new(versions, &lost.journal, head)?
                .as_written(&Author::from(&lost.session))?;
            if rebased.entry() == working {
                return Ok(Some(record.lost.remove(index)));
            }
        }
    }
    Ok(None)
}

/// All removals of a file look alike, so a later one is not taken for a removal that was discarded.
fn can_return_as(lost: &LostEdits, working: Option<Entry>) -> bool {
    working.is_some() || !lost.discarded
}
