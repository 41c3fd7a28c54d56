//! Keeps one session's commits on a branch of their own, for a pull request.
//!
//! Every commit is made on the checkout's branch, the *shared* one. [`track`] assigns the new ones to
//! their sessions' branches, and [`update`] replays those that are waiting:
//!
//! ```text
//!   origin/main---A1---B1---A2   main, checked out
//!             |\--A1---A2'       session A's branch
//!              \--B1'            session B's branch
//! ```
//!
//! Both work from what the refs hold now, so they also finish the work of a killed process, and follow
//! a rebase that tama did not see. Neither touches HEAD, the index or a working file.

mod landed;
pub mod merge;
pub mod needs;
mod review_commits;
mod track;
mod update;

use std::time::Duration;

pub use self::landed::Landed;
pub use self::review_commits::ReviewCommits;
pub use self::update::BranchUpdate;
use crate::error::Result;
use crate::git::Checkout;
use crate::messages::branch as messages;
use crate::model::{Commit, Oid, SessionId};
use crate::process::PidVisibility;
use crate::state::{BranchRegister, Session, SessionBranch};
use crate::store::FileLock;

/// Shorter than any agent's hook timeout.
const LOCK_TIMEOUT: Duration = Duration::from_secs(20);

/// The sessions' branches, as seen from one checkout.
pub struct Branches<'a> {
    checkout: &'a Checkout,
    /// The full name of the checkout's branch; empty if HEAD is detached.
    pub shared: String,
    pub register: BranchRegister,
    stored: BranchRegister,
    lock: Option<FileLock>,
}

/// Brings the branches of `session` up to date, and returns what to tell it. `made` are commits that it
/// has just made. They stand whatever happens here, so a failure is only reported.
pub fn catch_up(checkout: &Checkout, session: &SessionId, made: &[Oid]) -> Vec<String> {
    if !BranchRegister::path(checkout).exists() {
        return Vec::new();
    }
    Branches::lock(checkout)
        .and_then(|mut branches| branches.catch_up(session, made))
        .unwrap_or_else(|error| vec![messages::not_updated(&error)])
}

impl<'a> Branches<'a> {
    /// Up to date with HEAD, for a caller that saves nothing.
    pub fn read(checkout: &'a Checkout) -> Result<Self> {
        Self::open(checkout, None)
    }

    /// Like [`Self::read`], and keeps others from changing the branches until this is dropped.
    pub fn lock(checkout: &'a Checkout) -> Result<Self> {
        let file = BranchRegister::path(checkout).with_extension("queue");
        Self::open(checkout, Some(FileLock::acquire(&file, LOCK_TIMEOUT)?))
    }

    fn open(checkout: &'a Checkout, lock: Option<FileLock>) -> Result<Self> {
        let stored = BranchRegister::read(checkout)?;
        let mut branches = Self {
            checkout,
            shared: checkout.branch()?.unwrap_or_default(),
            register: stored.clone(),
            stored,
            lock,
        };
        branches.follow_refs()?;
        branches.track()?;
        Ok(branches)
    }

    /// Takes account of a move that a killed process did not make, and of moves and deletions by hand.
    fn follow_refs(&mut self) -> Result<()> {
        let mut kept = Vec::new();
        for mut branch in std::mem::take(&mut self.register.branches) {
            match self.checkout.ref_target(&branch.full_name())? {
                // A forge's client deletes a merged branch. `tama sync` has yet to drop its commits.
                None if branch.present().next().is_some() => branch.current = false,
                None => continue,
                Some(tip) if tip == branch.history.tip => {}
                Some(tip) => match branch.previous.take() {
                    Some(previous) if previous.tip == tip => {
                        branch.history = previous;
                        let commits = &branch.commits;
                        branch
                            .history
                            .replays
                            .retain(|replay| commits.iter().any(|commit| commit.key == replay.key));
                    }
                    _ => branch.history.tip = tip,
                },
            }
            kept.push(branch);
        }
        self.register.branches = kept;
        Ok(())
    }

    pub fn save(&mut self) -> Result<()> {
        assert!(self.lock.is_some(), "only the lock's holder saves");
        if self.register != self.stored {
            self.register.write(self.checkout)?;
            self.stored = self.register.clone();
        }
        Ok(())
    }

    /// The indexes of the branches whose commits are made in this checkout.
    pub fn here(&self) -> Vec<usize> {
        let branches = &self.register.branches;
        (0..branches.len())
            .filter(|index| branches[*index].shared == self.shared)
            .collect()
    }

    /// The session that works on `branch` now: after `/clear`, not the one that named it.
    pub fn owner(&self, branch: &SessionBranch) -> Result<SessionId> {
        Session::latest_successor(self.checkout, &branch.session)
    }

    pub fn of_session(&self, session: &SessionId) -> Result<Vec<usize>> {
        let mut own = Vec::new();
        for index in self.here() {
            if self.owner(&self.register.branches[index])? == *session {
                own.push(index);
            }
        }
        Ok(own)
    }

    /// The branch that gets the session's next commit.
    pub fn current_of(&self, session: &SessionId) -> Result<Option<usize>> {
        let own = self.of_session(session)?;
        Ok(own
            .into_iter()
            .rfind(|index| self.register.branches[*index].current))
    }

    /// The full name of the shared branch's upstream, and its commit.
    pub fn upstream(&self) -> Result<Option<(String, Oid)>> {
        let Some(name) = self.checkout.full_ref_name("@{upstream}")? else {
            return Ok(None);
        };
        Ok(self.checkout.ref_target(&name)?.map(|tip| (name, tip)))
    }

    pub fn is_deleted(&self, branch: &SessionBranch) -> Result<bool> {
        Ok(self.checkout.ref_target(&branch.full_name())?.is_none())
    }

    /// Runs `change` on a branch, replays its waiting commits, and moves its ref. Returns what to
    /// tell its session.
    pub fn update(
        &mut self,
        index: usize,
        change: impl FnOnce(&mut BranchUpdate<'_>) -> Result<()>,
    ) -> Result<Vec<String>> {
        let old = self.register.branches[index].clone();
        let mut update = BranchUpdate::new(self, old.clone());
        update.follow_remote()?;
        change(&mut update)?;
        update.replay_waiting()?;
        let (mut branch, notes) = update.finish()?;
        let (name, tip) = (branch.full_name(), branch.history.tip);
        if tip == old.history.tip || self.is_deleted(&old)? {
            self.register.branches[index] = branch;
            return Ok(notes);
        }
        if let Some(worktree) = self.checkout.worktree_on(&name)? {
            return Ok(vec![messages::checked_out(&branch.name, &worktree)]);
        }
        branch.previous = Some(old.history.clone());
        self.register.branches[index] = branch;
        self.save()?;
        self.checkout
            .move_ref(&name, Some(old.history.tip), tip, "tama branch")?;
        Ok(notes)
    }

    fn catch_up(&mut self, session: &SessionId, made: &[Oid]) -> Result<Vec<String>> {
        let checkout = self.checkout;
        let mut notes = Vec::new();
        for id in made {
            if self.register.holder_of(*id).is_some() {
                continue;
            }
            let Some(commit) = checkout.commit_if_kept(*id)? else {
                continue;
            };
            if self.current_of(session)?.is_none() {
                notes.extend(self.offer_coauthors_branch(&commit)?);
            } else if let Some(head) = checkout.head()?
                && checkout.is_ancestor(commit.id, head)?
            {
                // Someone else looked at the shared branch before this commit's maker was on record.
                self.assign(vec![commit])?;
            }
        }
        for index in self.of_session(session)? {
            notes.extend(self.update(index, |_| Ok(()))?);
        }
        self.save()?;
        Ok(notes)
    }

    /// A session without a branch that commits an ended session's edits may be continuing its task.
    fn offer_coauthors_branch(&self, commit: &Commit) -> Result<Option<String>> {
        for branch in self
            .register
            .branches
            .iter()
            .filter(|branch| branch.current)
        {
            let owner = self.owner(branch)?;
            if commit.message.lines().any(|line| line == owner.trailer())
                && !Session::read(self.checkout, &owner)?
                    .is_some_and(|owner| owner.is_running(PidVisibility::Host))
            {
                return Ok(Some(messages::coauthor_has_branch(&branch.name, &owner)));
            }
        }
        Ok(None)
    }
}
