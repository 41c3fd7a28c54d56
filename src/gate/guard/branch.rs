//! The guard on commands that change the branch or rewrite its commits.

use std::collections::BTreeSet;

use super::Guard;
use crate::error::Result;
use crate::leases;
use crate::messages::shell_guard::{self, Rewrite};
use crate::model::{Oid, RepoPath, SessionId};
use crate::process::PidVisibility;
use crate::shell::{GitOp, Integration};
use crate::state::reviews;
use crate::state::{self, Overlay, Snapshot};

/// At most this many of a branch's commits are checked for who made them.
const MAX_COMMITS_CHECKED: usize = 1000;

impl Guard<'_> {
    /// A change of branch takes every other session along, so it is refused while one holds files.
    pub(super) fn check_switch(
        &self,
        target: Option<&str>,
        new_branch: Option<&str>,
    ) -> Result<()> {
        if let Some(target) = target
            && (target == "HEAD" || self.checkout.branch()? == Some(format!("refs/heads/{target}")))
        {
            return Ok(());
        }
        let mut state = self.preview()?;
        for other in state::running_sessions(self.checkout, PidVisibility::Host)? {
            if other == *self.session {
                continue;
            }
            let held = files_held_or_edited(&mut state, &other)?;
            if !held.is_empty() {
                return Err(shell_guard::switches_branch(
                    &state.summary(&other)?,
                    &held,
                    new_branch,
                ));
            }
        }
        self.check_switch_within_session(&mut state, new_branch)
    }

    pub(super) fn check_rebase(&self, how: Integration, revisions: &[String]) -> Result<()> {
        let upstream = match (how, revisions.first()) {
            (Integration::Rebase { .. }, Some(named)) => named,
            _ => "@{upstream}",
        };
        let changes_nothing =
            how == Integration::Rebase { always: false } && self.head_contains(upstream)?;
        if changes_nothing {
            return Ok(());
        }
        self.check_rewrite(Rewrite::Rebase, upstream)
    }

    fn head_contains(&self, revision: &str) -> Result<bool> {
        match (self.checkout.resolve(revision)?, self.checkout.head()?) {
            (Some(commit), Some(head)) => self.checkout.is_ancestor(commit, head),
            _ => Ok(false),
        }
    }

    /// Refuses if the commits between `base` and HEAD include someone else's. A rebase keeps their
    /// changes, so it harms only a session that still runs.
    pub(super) fn check_rewrite(&self, rewrite: Rewrite, base: &str) -> Result<()> {
        // There is no telling which commits are meant once an earlier command has moved HEAD.
        if self.earlier.iter().any(|earlier| moves_head(&earlier.op)) {
            return Ok(());
        }
        let (Some(base), Some(head)) = (self.checkout.resolve(base)?, self.checkout.head()?) else {
            return Ok(());
        };
        let commits = self
            .checkout
            .commits_between(Some(base), head, MAX_COMMITS_CHECKED)?;
        let state = Snapshot::read(self.checkout, PidVisibility::Host)?;
        let mut unowned = Vec::new();
        let mut own = Vec::new();
        for (commit, owner) in commits
            .iter()
            .zip(reviews::owners_of(self.checkout, &commits)?)
        {
            match owner {
                None if !self.claims.cover_commit(commit.id) => unowned.push(commit),
                Some(owner)
                    if owner != *self.session
                        && (rewrite != Rewrite::Rebase || state.is_running(&owner)?) =>
                {
                    return Err(shell_guard::rewrites_commit(rewrite, commit, &owner));
                }
                Some(owner) if owner == *self.session => own.push(commit.clone()),
                _ => {}
            }
        }
        self.check_rewrite_within_session(&state, rewrite, &own)?;
        match rewrite {
            Rewrite::Rebase => unowned.clear(),
            Rewrite::Amend => unowned.retain(|commit| commit.id == head),
            Rewrite::Reset if !unowned.is_empty() => {
                let lost = self.lost_by_reset(base, head)?;
                unowned.retain(|commit| lost.contains(&commit.id));
            }
            Rewrite::Reset => {}
        }
        if unowned.is_empty() {
            return Ok(());
        }
        Err(shell_guard::rewrites_unowned_commits(rewrite, &unowned))
    }

    /// The commits that resetting from `head` to `base` leaves on no branch. Undoing a pull loses none.
    fn lost_by_reset(&self, base: Oid, head: Oid) -> Result<Vec<Oid>> {
        let mut lost =
            self.checkout
                .commits_only_on_this_branch(base, head, MAX_COMMITS_CHECKED)?;
        if self.checkout.resolve("ORIG_HEAD")? == Some(base)
            && let Some(pulled) = self.checkout.resolve("FETCH_HEAD")?
        {
            let unpulled =
                self.checkout
                    .commits_between(Some(pulled), head, MAX_COMMITS_CHECKED)?;
            lost.retain(|id| unpulled.iter().any(|commit| commit.id == *id));
        }
        Ok(lost)
    }
}

fn moves_head(op: &GitOp) -> bool {
    matches!(
        op,
        GitOp::Commit { .. } | GitOp::Integrate { .. } | GitOp::Reset { .. } | GitOp::Switch { .. }
    )
}

fn files_held_or_edited(
    state: &mut Overlay<'_>,
    session: &SessionId,
) -> Result<BTreeSet<RepoPath>> {
    let mut candidates = BTreeSet::from_iter(state.paths_of(session)?);
    candidates.extend(
        state
            .stored_leases()?
            .into_iter()
            .filter(|(_, lease)| lease.session == *session)
            .map(|(path, _)| path.clone()),
    );
    let mut held = BTreeSet::new();
    for path in candidates {
        let is_holder = leases::current_lease(state, &path, None)?
            .is_some_and(|lease| lease.session == *session);
        if is_holder || state.file(&path)?.has_edits_of(session) {
            held.insert(path);
        }
    }
    Ok(held)
}
