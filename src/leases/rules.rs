//! When a lease ends, and what a session reads while it has not.

use super::Lease;
use crate::git::{Oid, RepoPath};
use crate::sessions::SessionId;

#[derive(Debug, Clone, Copy)]
pub struct FileFacts {
    pub matches_head: bool,
    pub head_blob: Option<Oid>,
}

#[derive(Debug, Clone, Copy)]
pub struct HolderFacts {
    pub ended: bool,
    pub call_finished: bool,
}

/// A file that still reads as HEAD ends its lease only once the holder's write can no longer land.
pub fn has_ended(lease: &Lease, file: FileFacts, holder: HolderFacts) -> bool {
    file.matches_head
        && (lease.written
            || file.head_blob != lease.head_blob
            || holder.ended
            || holder.call_finished
            || lease.call.is_none())
}

/// A lease never outlives the edits it was for: a later change to the file is not the holder's.
pub fn is_outlived(lease: &Lease, holder_has_edits: bool) -> bool {
    lease.written && !holder_has_edits
}

pub fn refusal(path: &RepoPath, lease: &Lease, holder_runs: bool, asker: &SessionId) -> String {
    let Lease { session: holder, since, .. } = lease;
    let (state, way_out) = if holder_runs {
        ("runs now", "Ask that session to commit them, or to hand its edits over to this session")
    } else {
        ("has ended", "A supervisor hands its edits over to this session")
    };
    format!(
        "edit-lease: BLOCKED: {path} is leased to session {holder}, which {state} and has held it since {since}; its \
         uncommitted edits and this session's would enter nobody's commit. {way_out}: {}",
        handover_command(path, holder, asker)
    )
}

pub(super) fn handover_command(path: &RepoPath, from: &SessionId, to: &SessionId) -> String {
    format!("tama session handover --path {} --from {} --to {}", path.word(), from.word(), to.word())
}
