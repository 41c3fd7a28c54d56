//! Works out what a session should do after the review has refused its commit.

use std::collections::BTreeSet;

use jiff::SignedDuration;

use super::findings::{Exemptions, is_admitted};
use crate::attribution;
use crate::error::Result;
use crate::git::Checkout;
use crate::messages::commands::CommitCommandLine;
use crate::messages::commit_review::Retry;
use crate::messages::{notices, stopped_operation};
use crate::model::{Author, Change, Commit, Incoming, RepoPath, SessionId};
use crate::state::Overlay;

/// Git takes the author's date before the user's hooks run, and the committer's after.
const TIME_TO_COMMIT: SignedDuration = SignedDuration::from_mins(10);

pub fn how_to_retry(checkout: &Checkout, commit: Option<&Commit>) -> Result<Retry> {
    if let Some(operation) = checkout.operation_in_progress()? {
        return Ok(Retry::Continue(operation));
    }
    Ok(Retry::TamaCommit(match commit {
        Some(commit) => command_line_for(checkout, commit)?,
        None => CommitCommandLine::default(),
    }))
}

/// The `tama commit` that gives the message, the author and the date of the refused `commit`.
fn command_line_for(checkout: &Checkout, commit: &Commit) -> Result<CommitCommandLine> {
    let amended = checkout
        .head()?
        .filter(|head| commit.parents.first() != Some(head));
    // Without options, an amend keeps the old author and date, and a new commit has the committer's.
    let (usual_author, usual_date) = match amended {
        Some(amended) => {
            let amended = checkout.commit(amended)?;
            (amended.author, amended.authored)
        }
        None => (checkout.committer_of(commit.id)?, commit.committed),
    };
    let (author, date) = name_and_date(&commit.author);
    let has_own_date = commit.authored.duration_since(usual_date).abs() > TIME_TO_COMMIT;
    Ok(CommitCommandLine {
        amend: amended.is_some(),
        message: Some(commit.message.clone()),
        author: (author != name_and_date(&usual_author).0).then(|| author.to_owned()),
        date: has_own_date.then(|| format!("@{date}")),
        ..CommitCommandLine::default()
    })
}

/// Splits `Ada <ada@example.com> 1700000000 +0100` after the address.
fn name_and_date(signature: &str) -> (&str, &str) {
    let (name, date) = signature.split_at(signature.rfind('>').map_or(0, |at| at + 1));
    (name, date.trim())
}

pub fn after_refusal(
    state: &mut Overlay<'_>,
    session: &SessionId,
    retry: &Retry,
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
