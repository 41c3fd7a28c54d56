//! Tells when a working file is not to be trusted because a commit's hooks are at work on it, and
//! looks after the writes that those hooks may roll back.

use jiff::SignedDuration;

use std::collections::BTreeSet;

use crate::error::Result;
use crate::messages::losses;
use crate::model::{Author, Entry, FileStamp, Journal, Notice, OpenCall, RepoPath, ShellEffect};
use crate::state::{FileRecord, Overlay, Snapshot, history};
use crate::store;

/// Tools like pre-commit and lint-staged stash unstaged edits, rewrite files and roll them back. So
/// while they run, a change to a session's file is not recorded, unless a call is writing that file.
pub fn is_stashed(state: &Snapshot<'_>, record: &FileRecord, working: Option<Entry>) -> bool {
    let path = &record.path;
    state.commits_with_user_hooks().any(|(_, hooks)| {
        let shows_staged_version = hooks.unstaged.get(path) == Some(&working);
        if shows_staged_version {
            return true;
        }
        let differs_from_record = record
            .journal
            .as_ref()
            .is_some_and(|journal| journal.last() != working);
        let is_being_written = !hooks.admitted.contains(path)
            && state.calls().iter().any(|call| call.writes_directly(path));
        hooks.running && differs_from_record && record.has_session_edits() && !is_being_written
    })
}

/// Copies what `call` wrote to files that are stashed. No journal records those writes, and the hooks
/// may yet roll them back. Returns whether there are any.
pub fn copy_writes(
    state: &mut Overlay<'_>,
    call: &OpenCall,
    touched: &BTreeSet<RepoPath>,
) -> Result<bool> {
    if state.commits_with_user_hooks().next().is_none() {
        return Ok(false);
    }
    let mut any_stashed = false;
    for path in touched.iter().chain(call.evidence.files.keys()) {
        let record = state.file(path)?;
        if !call.may_write(path) && !record.has_edits_of(&call.session) {
            continue;
        }
        let Some(file) = state
            .checkout()
            .working_file(path, state.head_entry(path)?)?
        else {
            continue;
        };
        let is_hooks_work = state.commits_with_user_hooks().any(|(_, hooks)| {
            hooks.admitted.contains(path) || hooks.unstaged.get(path) == Some(&Some(file.entry))
        });
        let is_copied = call
            .shell
            .as_ref()
            .is_some_and(|watch| watch.written_while_stashed.contains_key(path));
        if is_hooks_work || !is_stashed(state, &record, Some(file.entry)) {
            continue;
        }
        any_stashed = true;
        if is_copied {
            continue;
        }
        let version = state.version_of(path, &file)?;
        state.add_to_history(path, Author::from(&call.session), version.clone());
        state.update_calls(
            |open| open.is_same_call(call),
            |open| {
                if let Some(watch) = &mut open.shell {
                    watch
                        .written_while_stashed
                        .insert(path.clone(), version.clone());
                }
            },
        );
    }
    Ok(any_stashed)
}

/// A call's start is by the clock that stamps files, which can be this far behind. So the version that
/// the previous call wrote may seem to have been saved after it.
const MAX_CLOCK_LAG: SignedDuration =
    SignedDuration::from_millis(FileStamp::MAX_TICK_MILLISECONDS as i64);

/// A write that lands and is rolled back between two of tama's hooks leaves only a new change time.
pub fn warn_of_unseen_rollback(state: &mut Overlay<'_>, call: &OpenCall) -> Result<()> {
    if !state.user_hooks_ran_since(call.opened) || call.has_effect(ShellEffect::Commits) {
        return Ok(());
    }
    let checkout = state.checkout();
    let mut unchanged = Vec::new();
    for path in call.evidence.direct_writes() {
        let head = state.head_entry(path)?;
        let record = state.file(path)?;
        let recorded = record.journal.as_ref().map_or(head, Journal::last);
        if store::stamp(&checkout.file(path)).is_some_and(|stamp| stamp.changed() >= call.opened)
            && checkout.working_file(path, head)?.map(|file| file.entry) == recorded
            && !is_stashed(state, &record, recorded)
            && !history::was_saved_since(checkout, path, call.opened + MAX_CLOCK_LAG)?
        {
            unchanged.push(path);
        }
    }
    if unchanged.is_empty() {
        return Ok(());
    }
    state.notify(
        &call.session,
        Notice::Text(losses::may_have_rolled_back(&unchanged)),
    )
}
