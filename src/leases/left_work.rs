//! Finds the uncommitted work of sessions that have ended, so that it is offered whole.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::current_lease;
use crate::error::Result;
use crate::model::{RepoPath, SessionId};
use crate::state::{Overlay, Snapshot};

/// The files in which `session` has uncommitted edits, as last recorded.
pub fn edited_paths(state: &Snapshot<'_>, session: &SessionId) -> Result<Vec<RepoPath>> {
    let mut edited = Vec::new();
    for path in state.paths_of(session)? {
        // A lease that has been written says so without the file's record being read.
        let is_leased = state
            .stored_lease(&path)?
            .is_some_and(|lease| lease.session == *session && lease.written);
        if is_leased || state.file(&path)?.has_edits_of(session) {
            edited.push(path);
        }
    }
    Ok(edited)
}

/// Up to `limit` ended sessions that still hold files, the one that took a lease last first.
pub fn ended_holders(state: &mut Overlay<'_>, limit: usize) -> Result<Vec<SessionId>> {
    let mut holders: BTreeMap<SessionId, (Timestamp, Vec<RepoPath>)> = BTreeMap::new();
    for (path, lease) in state.stored_leases()? {
        let (newest, paths) = holders.entry(lease.session.clone()).or_default();
        *newest = lease.since.max(*newest);
        paths.push(path.clone());
    }
    let mut holders = Vec::from_iter(holders);
    holders.sort_by_key(|(_, (newest, _))| std::cmp::Reverse(*newest));
    let mut ended = Vec::new();
    for (session, (_, paths)) in holders {
        if ended.len() < limit && !state.is_running(&session)? && holds_any(state, &paths)? {
            ended.push(session);
        }
    }
    Ok(ended)
}

fn holds_any(state: &mut Overlay<'_>, paths: &[RepoPath]) -> Result<bool> {
    for path in paths {
        if current_lease(state, path, None)?.is_some() {
            return Ok(true);
        }
    }
    Ok(false)
}
