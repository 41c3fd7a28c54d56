//! Scores the commits that were not scored when they were made, because Git's hooks were off or tama
//! was killed.
//!
//! A commit is noted in its session's record before HEAD moves to it, and struck off once it is
//! scored. Whatever is left is scored at the session's next commit or verb. An agent's hook never
//! does it, since formatters would then run outside the agent's sandbox.

use super::in_progress;
use crate::context::CommandContext;
use crate::error::Result;
use crate::git::Checkout;
use crate::model::{Oid, SessionId};
use crate::standing::{self, Formatters};
use crate::state::{Activity, Caller, Session};

/// How far back HEAD's reflog is searched for a commit that is no longer on the branch.
const REFLOG_ENTRIES: usize = 1000;

/// `session`'s commits in this worktree that have yet to be scored, oldest first.
pub fn list(checkout: &Checkout, session: &SessionId) -> Result<Vec<Oid>> {
    let Some(session) = Session::read(checkout, session)? else {
        return Ok(Vec::new());
    };
    Ok(session
        .unscored
        .into_iter()
        .filter(|(worktree, _)| *worktree == checkout.worktree)
        .map(|(_, commit)| commit)
        .collect())
}

pub fn remove(context: &CommandContext<'_>, session: &SessionId, commit: Oid) -> Result<()> {
    let mut state = context.lock_state()?;
    state.update_session(session, |session| {
        session.unscored.retain(|(_, unscored)| *unscored != commit)
    })?;
    state.save()
}

/// Scores all of the caller's unscored commits but `except`, and prints each score.
pub fn score_all(
    context: &CommandContext<'_>,
    except: Option<Oid>,
    print: &dyn Fn(&str),
) -> Result<()> {
    let CommandContext {
        env,
        checkout,
        caller,
    } = context;
    let Caller::Session {
        id: session, agent, ..
    } = caller
    else {
        return Ok(());
    };
    for id in list(checkout, session)? {
        if Some(id) == except {
            continue;
        }
        if standing::is_off(checkout) {
            remove(context, session, id)?;
            continue;
        }
        if was_made(checkout, id)? {
            let commit = checkout.commit(id)?;
            let score =
                Formatters::of(env, checkout, commit.tree).score(session, *agent, &commit)?;
            if !score.is_repeat() {
                print(&format!("{}: {score}", commit.title()));
            }
        } else if in_progress::other_commits(&Activity::read(checkout)?.commits)
            .next()
            .is_some()
        {
            // HEAD may be about to move to it.
            continue;
        }
        remove(context, session, id)?;
    }
    Ok(())
}

/// Whether HEAD ever moved to `commit`. Git can still fail, or be killed, after the review.
fn was_made(checkout: &Checkout, commit: Oid) -> Result<bool> {
    if checkout
        .recently_committed(REFLOG_ENTRIES)?
        .contains(&commit)
    {
        return Ok(true);
    }
    match (checkout.resolve(&commit.to_string())?, checkout.head()?) {
        (Some(commit), Some(head)) => checkout.is_ancestor(commit, head),
        _ => Ok(false),
    }
}
