//! Finds out who holds a file now. A lease ends when someone looks and finds that it should.

use std::collections::BTreeMap;

use log::debug;

use super::rules::{FileFacts, HolderFacts, has_ended};
use crate::agents::transcript;
use crate::attribution::{self, Observation};
use crate::error::{Error, Result};
use crate::lines;
use crate::messages;
use crate::model::{CallPhase, Lease, OpenCall, RepoPath, SessionId};
use crate::state::{Overlay, Snapshot};

/// The lease on `path`, after ending it if it is over. If `asker` is the holder, its process and its
/// transcript are not checked.
pub fn current_lease(
    state: &mut Overlay<'_>,
    path: &RepoPath,
    asker: Option<&SessionId>,
) -> Result<Option<Lease>> {
    let observation = attribution::observe(state, path)?;
    current_lease_given(state, path, observation, asker)
}

/// Like [`current_lease`], for a file that has just been observed.
pub fn current_lease_given(
    state: &mut Overlay<'_>,
    path: &RepoPath,
    observation: Observation,
    asker: Option<&SessionId>,
) -> Result<Option<Lease>> {
    let Some(lease) = state.stored_lease(path)?.cloned() else {
        return Ok(None);
    };
    let asker_is_holder = asker == Some(&lease.session);
    if observation.matches_head() {
        let ended = !asker_is_holder && !state.is_running(&lease.session)?;
        let call_finished =
            !ended && calls_have_finished(state, path, &lease.session, !asker_is_holder)?;
        let holder = HolderFacts {
            ended,
            call_finished,
        };
        let file = FileFacts {
            matches_head: true,
            head_blob: observation.head.map(|head| head.blob),
        };
        if has_ended(&lease, file, holder) {
            debug!(
                "{path}: the lease of {} has ended: {holder:?}",
                lease.session
            );
            state.set_lease(path, None)?;
        }
    } else if !asker_is_holder && !observation.stashed {
        end_if_edits_cancel_out(state, path)?;
    }
    Ok(state.stored_lease(path)?.cloned())
}

/// Every lease in this worktree that has not ended.
pub fn live_leases(state: &mut Overlay<'_>) -> Result<BTreeMap<RepoPath, Lease>> {
    let paths: Vec<RepoPath> = state.stored_leases()?.into_keys().cloned().collect();
    let mut live = BTreeMap::new();
    for path in paths {
        if let Some(lease) = current_lease(state, &path, None)? {
            live.insert(path, lease);
        }
    }
    Ok(live)
}

/// Refuses if a session other than `asker` holds the file.
pub fn require_available(
    state: &mut Overlay<'_>,
    path: &RepoPath,
    asker: &SessionId,
) -> Result<()> {
    match current_lease(state, path, Some(asker))? {
        Some(lease) if lease.session != *asker => Err(refusal(state, path, &lease, asker)?),
        _ => Ok(()),
    }
}

pub fn refusal(
    state: &Snapshot<'_>,
    path: &RepoPath,
    lease: &Lease,
    asker: &SessionId,
) -> Result<Error> {
    let mut other_files = super::edited_paths(state, &lease.session)?;
    other_files.retain(|other| other != path);
    let holder = state.summary(&lease.session)?;
    Ok(messages::edit_lease::held_by_another(
        path,
        lease,
        &holder,
        &other_files,
        asker,
    ))
}

/// A holder may have undone its edits in a file that someone else's change keeps modified.
fn end_if_edits_cancel_out(state: &mut Overlay<'_>, path: &RepoPath) -> Result<()> {
    let has_several_authors = state
        .file(path)?
        .journal
        .as_ref()
        .is_some_and(|journal| journal.authors().len() > 1);
    if has_several_authors {
        let versions = state.versions(path);
        state.update_journal(path, |journal| lines::close_idle(journal, versions))?;
        attribution::observe(state, path)?;
    }
    Ok(())
}

/// Whether all of the holder's calls on the file have their result. Usually an event has closed them.
/// If none came, as when another hook refused the call, the holder's transcript has the result.
fn calls_have_finished(
    state: &mut Overlay<'_>,
    path: &RepoPath,
    holder: &SessionId,
    may_read_transcript: bool,
) -> Result<bool> {
    let is_on_file =
        |call: &&OpenCall| call.session == *holder && call.evidence.files.contains_key(path);
    let calls: Vec<OpenCall> = state.calls().iter().filter(is_on_file).cloned().collect();
    for call in calls {
        if !may_read_transcript || !has_result_in_transcript(state, &call)? {
            return Ok(false);
        }
        state.update_calls(
            |open| open.session == call.session && open.key == call.key,
            |open| {
                open.evidence.files.remove(path);
            },
        );
    }
    Ok(true)
}

fn has_result_in_transcript(state: &Snapshot<'_>, call: &OpenCall) -> Result<bool> {
    // A background job has a result long before it stops writing.
    if call.phase != CallPhase::Running {
        return Ok(false);
    }
    let session = state.session(&call.session)?;
    match session.transcript_of(call) {
        Some((agent, file, id)) => transcript::has_result(agent, file, id, call.opened),
        None => Ok(false),
    }
}
