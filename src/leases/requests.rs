//! Requests for held files, and the deadlocks that they can form.

use std::collections::BTreeSet;
use std::fmt::{self, Display};

use serde::Serialize;

use crate::attribution;
use crate::error::Result;
use crate::messages::{commands, edit_lease};
use crate::model::{FileRequest, Notice, RepoPath, SessionId};
use crate::state::Overlay;
use crate::text::now;

/// Sessions that wait for each other's files in a cycle. The one that asked last should yield.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Deadlock {
    /// Each request's holder made the next request, and the last one's holder made the first.
    pub requests: Vec<FileRequest>,
    pub yields: SessionId,
    /// What the yielding session runs, unless it commits instead.
    pub command: String,
}

impl Display for Deadlock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&edit_lease::deadlock(
            &self.requests,
            &self.yields,
            &self.command,
        ))
    }
}

/// The requests whose askers still run and whose files are still held. The others are dropped.
pub fn live_requests(state: &mut Overlay<'_>) -> Result<Vec<FileRequest>> {
    let stored = state.requests().to_vec();
    for request in stored {
        attribution::observe(state, &request.path)?;
        let is_held = state
            .stored_lease(&request.path)?
            .is_some_and(|lease| lease.session == request.holder);
        if !is_held || !state.is_running(&request.by)? {
            state.remove_requests(|other| *other == request);
        }
    }
    Ok(state.requests().to_vec())
}

pub fn has_requested(requests: &[FileRequest], path: &RepoPath, asker: &SessionId) -> bool {
    requests
        .iter()
        .any(|request| request.path == *path && request.by == *asker)
}

fn waits_for(requests: &[FileRequest], asker: &SessionId, holder: &SessionId) -> bool {
    requests
        .iter()
        .any(|request| request.by == *asker && request.holder == *holder)
}

/// Records that `asker` wants `holder`'s file, and returns the deadlock that this is part of, if any.
/// The holder, and everyone in that deadlock, is told once.
pub fn request(
    state: &mut Overlay<'_>,
    path: &RepoPath,
    asker: &SessionId,
    holder: &SessionId,
) -> Result<Option<Deadlock>> {
    let is_new = !has_requested(&live_requests(state)?, path, asker);
    if is_new {
        state.add_request(FileRequest {
            path: path.clone(),
            by: asker.clone(),
            holder: holder.clone(),
            since: now(),
        });
        let notice = edit_lease::requested(path, holder, asker, &state.label(asker)?);
        state.notify(holder, Notice::Text(notice))?;
    }
    let deadlock = deadlocks(state.requests())
        .into_iter()
        .find(|deadlock| waits_for(&deadlock.requests, asker, holder));
    if is_new && let Some(deadlock) = &deadlock {
        for other in deadlock
            .requests
            .iter()
            .filter(|request| request.by != *asker)
        {
            state.notify(&other.by, Notice::Text(deadlock.to_string()))?;
        }
    }
    Ok(deadlock)
}

/// The deadlocks among `requests`, which must be in the order in which they were made.
pub fn deadlocks(requests: &[FileRequest]) -> Vec<Deadlock> {
    let mut found = Vec::new();
    for (index, newest) in requests.iter().enumerate() {
        let earlier = &requests[..index];
        // Asking one session for a second file closes no new cycle.
        if waits_for(earlier, &newest.by, &newest.holder) {
            continue;
        }
        if let Some(mut chain) =
            chain_of_requests(earlier, &newest.holder, &newest.by, &mut BTreeSet::new())
            && let Some(made_of_asker) = chain.last()
        {
            let command = commands::handover_all(&made_of_asker.holder, &made_of_asker.by);
            chain.push(newest.clone());
            found.push(Deadlock {
                requests: chain,
                yields: newest.by.clone(),
                command,
            });
        }
    }
    found
}

/// The requests through which `from` waits for `to`, directly or by way of other sessions.
fn chain_of_requests<'a>(
    requests: &'a [FileRequest],
    from: &'a SessionId,
    to: &SessionId,
    visited: &mut BTreeSet<&'a SessionId>,
) -> Option<Vec<FileRequest>> {
    if from == to {
        return Some(Vec::new());
    }
    if !visited.insert(from) {
        return None;
    }
    for request in requests.iter().filter(|request| request.by == *from) {
        if let Some(mut chain) = chain_of_requests(requests, &request.holder, to, visited) {
            chain.insert(0, request.clone());
            return Some(chain);
        }
    }
    None
}
