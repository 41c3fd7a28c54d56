//! Stops a commit once for the changes that its session's programs may have made.

use super::remedy::own_files;
use super::{Committer, formatter_steps};
use crate::attribution::{self, unconfirmed};
use crate::context::CommandContext;
use crate::error::{Error, Result};
use crate::messages;
use crate::model::{CallPhase, Change, RepoPath, SessionId, Step, Unconfirmed, UnconfirmedStage};
use crate::state::{Overlay, Snapshot};

/// Checks `tama commit`, for which naming a file is a second sign. `retry` is the same command again.
pub fn check_tama_commit(
    context: &CommandContext<'_>,
    session: &SessionId,
    committer: &Committer,
    named: &[RepoPath],
    retry: Option<&str>,
) -> Result<()> {
    let state = context.begin()?;
    // What is presumed to be formatting may turn out to be a program's change.
    let paths = state.paths_of(session)?;
    let mut state = formatter_steps::identify_formatter_steps(context, state, &paths)?;
    unconfirmed::confirm_named(&mut state, session, named)?;
    let stop = stop_once(&mut state, session, committer, &[], retry)?;
    state.save()?;
    stop.map_or(Ok(()), Err)
}

/// The refusal of a plain `git commit` of `changes`, if any. `tama_commit` would commit all of the
/// session's edits in its place, and so is offered only if this commit has them all.
pub fn check_git_commit(
    state: &mut Overlay<'_>,
    session: &SessionId,
    committer: &Committer,
    changes: &[Change],
    tama_commit: Option<&str>,
) -> Result<Option<Error>> {
    let (_, left_out) = own_files(state, session, changes)?;
    stop_once(
        state,
        session,
        committer,
        changes,
        tama_commit.filter(|_| left_out.is_empty()),
    )
}

/// Refuses a commit that leaves out an unconfirmed change which has stopped no commit yet.
fn stop_once(
    state: &mut Overlay<'_>,
    session: &SessionId,
    committer: &Committer,
    changes: &[Change],
    retry: Option<&str>,
) -> Result<Option<Error>> {
    let mut left_out = Vec::new();
    for (path, change) in pending(state, session, committer)? {
        // The user's hooks may add files to a commit, which the review then admits.
        let working = attribution::observe(state, &path)?.working;
        let is_included = changes
            .iter()
            .any(|taken| taken.path == path && taken.after == working);
        if !is_included && !runs_in_background(state, &change) {
            left_out.push((path, change));
        }
    }
    if left_out
        .iter()
        .all(|(_, change)| change.stage != UnconfirmedStage::New)
    {
        set_stage(state, &left_out, UnconfirmedStage::LeftOut)?;
        return Ok(None);
    }
    set_stage(state, &left_out, UnconfirmedStage::Reported)?;
    let refusal = messages::unconfirmed::would_be_left_out(&left_out, retry);
    Ok(Some(Error::refused(refusal)))
}

/// The remedy for a refused commit, if the session has unconfirmed changes. It counts as their one stop.
pub fn remedy(
    state: &mut Overlay<'_>,
    session: &SessionId,
    committer: &Committer,
    whole_commit: &str,
) -> Result<Option<String>> {
    let mut pending = pending(state, session, committer)?;
    pending.retain(|(_, change)| !runs_in_background(state, change));
    if pending.is_empty() {
        return Ok(None);
    }
    set_stage(state, &pending, UnconfirmedStage::Reported)?;
    Ok(Some(messages::unconfirmed::ways_on(
        &pending,
        Some(whole_commit),
    )))
}

/// The session's unconfirmed changes, less those that are for another running sub-agent to settle.
fn pending(
    state: &mut Overlay<'_>,
    session: &SessionId,
    committer: &Committer,
) -> Result<Vec<(RepoPath, Unconfirmed)>> {
    let mut pending = Vec::new();
    for (path, change) in unconfirmed::pending(state, session)? {
        let record = state.file(&path)?;
        let is_anothers =
            |step: &Step| step.entry() == change.after && committer.is_anothers(&step.worker);
        if !record
            .journal
            .as_ref()
            .is_some_and(|journal| journal.steps.iter().any(is_anothers))
        {
            pending.push((path, change));
        }
    }
    Ok(pending)
}

/// A development server runs through every one of the operator's saves, and would stop every commit.
fn runs_in_background(state: &Snapshot<'_>, change: &Unconfirmed) -> bool {
    state.calls().iter().any(|call| {
        change.is_from(call) && matches!(call.phase, CallPhase::Job(_) | CallPhase::Detached)
    })
}

fn set_stage(
    state: &mut Overlay<'_>,
    changes: &[(RepoPath, Unconfirmed)],
    stage: UnconfirmedStage,
) -> Result<()> {
    for (path, change) in changes {
        state.let_others_in()?;
        state.update_file(path, |record| {
            for stored in record
                .unconfirmed
                .iter_mut()
                .filter(|stored| *stored == change)
            {
                stored.stage = stage;
            }
        })?;
    }
    Ok(())
}
