//! Refuses a Git command that would take someone else's stash. All worktrees share one list of stashes.

use std::collections::BTreeMap;

use super::Guard;
use crate::error::Result;
use crate::git::Checkout;
use crate::messages::shell_guard::{self, Harm, OthersFiles};
use crate::model::{Author, Commit, RepoPath};
use crate::process::PidVisibility;
use crate::shell::GitOp;
use crate::state::Snapshot;

const NEWEST: &str = "stash@{0}";

impl Guard<'_> {
    /// In the worktree where a stash was made, applying it returns the edits to their authors. Anywhere
    /// else they would lose their authors.
    pub(super) fn check_unstash(&self, stash: &str) -> Result<()> {
        let mut elsewhere = self.checkout.worktrees()?;
        elsewhere.retain(|worktree| !self.checkout.is_root(&worktree.root));
        if elsewhere.is_empty() {
            return Ok(());
        }
        let Some(stash) = self.find_stash(stash)? else {
            return Ok(());
        };
        let mut authors = self.stashed_edits(&stash, &elsewhere)?;
        if authors.is_empty() && was_made_in_one_of(&stash, &elsewhere)? {
            let paths = self.checkout.paths_in_stash(&stash.id.to_string())?;
            authors.insert(Author::Unowned, paths.into_iter().collect());
        }
        self.require_own_stash(Harm::Unstash, authors)
    }

    /// `None` stands for every stash.
    pub(super) fn check_drop_stash(&self, stash: Option<&str>) -> Result<()> {
        let names = match stash {
            Some(name) => vec![name.to_owned()],
            None => self
                .checkout
                .stashes()?
                .iter()
                .map(ToString::to_string)
                .collect(),
        };
        let worktrees = self.checkout.worktrees()?;
        for name in names {
            if let Some(stash) = self.find_stash(&name)? {
                self.require_own_stash(Harm::DropStash, self.stashed_edits(&stash, &worktrees)?)?;
            }
        }
        Ok(())
    }

    /// `None` also if the call stashes first, since the newest stash is then its own.
    fn find_stash(&self, name: &str) -> Result<Option<Commit>> {
        let stashes_first = self
            .earlier
            .iter()
            .any(|earlier| matches!(earlier.op, GitOp::Stash { .. }));
        if name == NEWEST && stashes_first {
            return Ok(None);
        }
        match self.checkout.resolve(name)? {
            Some(id) => self.checkout.commit(id).map(Some),
            None => Ok(None),
        }
    }

    /// The files in `stash` that are exactly as a session left them in one of `worktrees`, by session.
    fn stashed_edits(
        &self,
        stash: &Commit,
        worktrees: &[Checkout],
    ) -> Result<BTreeMap<Author, Vec<RepoPath>>> {
        let paths = self.checkout.paths_in_stash(&stash.id.to_string())?;
        let mut authors: BTreeMap<Author, Vec<RepoPath>> = BTreeMap::new();
        for worktree in worktrees {
            let state = Snapshot::read(worktree, PidVisibility::Host)?;
            for path in &paths {
                let stashed = self.checkout.entry_in_stash(stash, path)?;
                for lost in &state.file(path)?.lost {
                    if lost.journal.last() == stashed {
                        authors
                            .entry(Author::from(&lost.session))
                            .or_default()
                            .push(path.clone());
                    }
                }
            }
        }
        Ok(authors)
    }

    fn require_own_stash(
        &self,
        harm: Harm,
        authors: BTreeMap<Author, Vec<RepoPath>>,
    ) -> Result<()> {
        let state = Snapshot::read(self.checkout, PidVisibility::Host)?;
        let mut others = Vec::new();
        for (author, paths) in &authors {
            if author.session() != Some(self.session) {
                others.push(OthersFiles {
                    owner: state.summary_of_author(author)?,
                    paths: paths.iter().collect(),
                    are_unconfirmed: false,
                });
            }
        }
        if others.is_empty() {
            return Ok(());
        }
        Err(shell_guard::takes_others_work(harm, &others, self.checkout))
    }
}

/// Git starts a stash's message with its branch, and a branch is checked out in one worktree at most.
fn was_made_in_one_of(stash: &Commit, worktrees: &[Checkout]) -> Result<bool> {
    let message = stash
        .message
        .trim_start_matches("WIP on ")
        .trim_start_matches("On ");
    let Some((branch, _)) = message.split_once(':') else {
        return Ok(false);
    };
    for worktree in worktrees {
        if worktree.branch()? == Some(format!("refs/heads/{branch}")) {
            return Ok(true);
        }
    }
    Ok(false)
}
