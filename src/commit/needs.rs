//! Stops a commit that would not build without someone else's uncommitted changes, or whose generated
//! files would not match its sources.

use super::generated;
use super::left_out::LeftOut;
use crate::context::CommandContext;
use crate::error::Result;
use crate::identifiers::{self, Language, Need, TextChange};
use crate::messages::commands::CommitCommandLine;
use crate::messages::needs as messages;
use crate::model::{Author, Oid, RepoPath, SessionId};
use crate::state::Snapshot;

/// Checks the commit of `tree` on top of the tree `base`. `retry` makes the same commit again.
pub fn check(
    context: &CommandContext<'_>,
    session: &SessionId,
    [base, tree]: [Oid; 2],
    retry: &CommitCommandLine,
) -> Result<()> {
    let checkout = &context.checkout;
    let state = context.snapshot()?;
    let left_out = LeftOut::read(&state, session, tree)?;
    if left_out.changes.is_empty() {
        return Ok(());
    }
    let taken = TextChange::read(checkout, &checkout.changes(base, tree)?, |_| true)?;
    if taken
        .iter()
        .any(|change| Language::of(&change.path).is_some())
        && let Some(need) = identifiers::find_need(checkout, base, &taken, &left_out.changes)?
    {
        return refuse(context, session, &need, retry);
    }
    generated::check(&state, session, &taken, &left_out, retry)
}

fn refuse(
    context: &CommandContext<'_>,
    session: &SessionId,
    need: &Need,
    retry: &CommitCommandLine,
) -> Result<()> {
    let mut state = context.preview()?;
    let author = LeftOut::author_of(&mut state, session, &need.needed, |change| {
        need.is_met_by(change)
    })?;
    let owner = state.summary_of_author(&author)?;
    let held = file_held_by(&state, &author, &need.needed)?;
    let cause = messages::Cause {
        user: &need.user,
        name: &need.name,
        needed: &need.needed,
        is_removal: need.kind == identifiers::NeedKind::LastUse,
    };
    Err(messages::would_not_build(
        &cause,
        owner.as_ref(),
        held.as_ref(),
        retry,
    ))
}

/// A file that comes free when `author` commits, so that it can be waited for; `preferred` if that does.
fn file_held_by(
    state: &Snapshot<'_>,
    author: &Author,
    preferred: &RepoPath,
) -> Result<Option<RepoPath>> {
    let Some(session) = author.session() else {
        return Ok(None);
    };
    for path in [preferred.clone()]
        .into_iter()
        .chain(state.paths_of(session)?)
    {
        if state
            .stored_lease(&path)?
            .is_some_and(|lease| lease.session == *session)
        {
            return Ok(Some(path));
        }
    }
    Ok(None)
}
