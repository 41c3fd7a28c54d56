//! Works out what a session should do after the review has refused its commit.

use std::collections::BTreeSet;

use super::findings::{Exemptions, is_admitted};
use crate::attribution;
use crate::error::Result;
use crate::git::Checkout;
use crate::messages::commit_review::Retry;
use crate::messages::{notices, stopped_operation};
use crate::model::{Author, Change, Commit, Incoming, RepoPath, SessionId};
use crate::state::Overlay;

pub fn how_to_retry<'c>(checkout: &Checkout, commit: Option<&'c Commit>) -> Result<Retry<'c>> {
    if let Some(operation) = checkout.operation_in_progress()? {
        return Ok(Retry::Continue(operation));
    }
    let head = checkout.head()?;
    Ok(Retry::TamaCommit {
        amend: commit.is_some_and(|commit| commit.parents.first() != head.as_ref()),
        message: commit.map(|commit| commit.message.as_str()),
    })
}

pub fn after_refusal(
    state: &mut Overlay<'_>,
    session: &SessionId,
    retry: &Retry<'_>,
    changes: &[Change],
    exemptions: &Exemptions,
) -> Result<String> {
    if let Some(command) = retry.tama_commit() {
        let (held, left_out) = own_files(state, session, changes)?;
        let mut remedy = retry.remedy(&[], state.checkout());
        if !left_out.is_empty() {
            remedy += "\n";
            remedy += &notices::takes_more(&command, &held, &left_out, state.checkout());
        }
        return Ok(remedy);
    }
    // These have nothing to do with the merge, rebase or the like that is in progress.
    let mut swept = Vec::new();
    let checkout = state.checkout();
    let of_operation = state.without_lock(|| checkout.paths_changed_by(&Incoming::Stopped))?;
    let mut resolvers = Vec::new();
    for change in changes {
        attribution::make_way(state, &change.path)?;
        if of_operation.contains(&change.path) {
            let owners = attribution::owners_of_dirty(state, &change.path)?;
            resolvers.extend(owners.iter().filter_map(Author::session).cloned());
        } else if !is_admitted(state, session, change, exemptions)? {
            swept.push(change);
        }
    }
    match resolvers.first() {
        Some(other) if !resolvers.contains(session) => {
            Ok(stopped_operation::is_anothers(&state.summary(other)?))
        }
        _ => Ok(retry.remedy(&swept, checkout)),
    }
}

/// The files with `session`'s edits that are among `changes`, and those that are not.
pub(super) fn own_files(
    state: &mut Overlay<'_>,
    session: &SessionId,
    changes: &[Change],
) -> Result<(Vec<RepoPath>, Vec<RepoPath>)> {
    let mut own = Vec::new();
    for path in state.paths_of(session)? {
        state.let_others_in()?;
        if state.file(&path)?.has_edits_of(session) {
            own.push(path);
        }
    }
    let paths = BTreeSet::from_iter(Change::paths(changes));
    Ok(own.into_iter().partition(|path| paths.contains(path)))
}
