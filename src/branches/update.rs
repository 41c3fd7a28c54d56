//! Works out a session's branch anew, in memory and in Git's object store. No ref moves here.
//!
//! A commit that may be pushed is never rewritten, so that a push needs no force.

use std::collections::BTreeSet;

use super::{Branches, merge, needs, track};
use crate::error::Result;
use crate::git::Checkout;
use crate::messages::branch::{self as messages, RelatedCommit};
use crate::model::{Change, Commit, Oid, RepoPath};
use crate::state::{AssignedCommit, BranchHistory, Presence, Replay, SessionBranch, reviews};

pub struct BranchUpdate<'a> {
    all: &'a Branches<'a>,
    checkout: &'a Checkout,
    pub branch: SessionBranch,
    tip_before: Oid,
    notes: Vec<String>,
}

#[derive(Default)]
struct LowerBranches {
    /// For each that was squashed or rebased into the upstream, its last commit that the upper one has.
    landed: Vec<Oid>,
    any_open: bool,
}

/// A commit that cannot be copied to the branch as it is.
struct Stuck {
    commit: Commit,
    /// The files in which it conflicts, or uses a name that the branch lacks.
    paths: Vec<RepoPath>,
    /// The earlier commit that it builds on, where a name shows which.
    needs: Option<Commit>,
}

impl<'a> BranchUpdate<'a> {
    pub(super) fn new(all: &'a Branches<'a>, branch: SessionBranch) -> Self {
        Self {
            all,
            checkout: all.checkout,
            tip_before: branch.history.tip,
            branch,
            notes: Vec::new(),
        }
    }

    /// Takes in what others have pushed to the branch, and puts the unpushed commits on top.
    pub(super) fn follow_remote(&mut self) -> Result<()> {
        let checkout = self.checkout;
        let history = &mut self.branch.history;
        let Some((remote_ref, remote)) = checkout.remote_branch(&self.branch.name)? else {
            return Ok(());
        };
        let is_known = history.followed.replace(remote) == Some(remote) || remote == history.tip;
        if is_known || checkout.is_ancestor(remote, history.tip)? {
            return Ok(());
        }
        // The fork point also covers a remote branch that was rebased.
        let fork = checkout.fork_point(&remote_ref, history.tip)?;
        let pushed = checkout.last_published(history.tip, fork, remote)?;
        let first_unpushed = (history.first_of_top_run()..history.replays.len())
            .find(|index| Some(history.replays[*index].before) == pushed);
        if pushed == Some(history.tip) {
            history.tip = remote;
        } else if let Some(index) = first_unpushed {
            history.rewind(index);
            history.tip = remote;
        } else if !self.merge(remote, &remote_ref)? {
            self.branch.history.followed = None;
            self.notes
                .push(messages::cannot_merge(&self.branch.name, &remote_ref));
        }
        Ok(())
    }

    /// Builds the branch on `base`, whose commit is `onto`: by cutting it again if none of it is
    /// pushed, and otherwise by a merge.
    pub fn set_base(&mut self, base: &str, onto: Oid) -> Result<()> {
        if self.move_onto(base, onto)? {
            self.branch.base = base.to_owned();
        } else {
            self.notes
                .push(messages::cannot_merge(&self.branch.name, base));
        }
        Ok(())
    }

    /// If the branch conflicts with its base `upstream`, gives it the checkout's resolution.
    pub fn resolve_against(&mut self, upstream: &str, onto: Oid) -> Result<()> {
        if self.branch.base == upstream
            && !self
                .checkout
                .merge_commits(self.branch.history.tip, onto)?
                .is_clean
        {
            self.move_onto(upstream, onto)?;
        }
        Ok(())
    }

    fn move_onto(&mut self, base: &str, onto: Oid) -> Result<bool> {
        if !self.can_be_cut_again(base)? {
            return self.merge(onto, base);
        }
        if onto != self.branch.history.start {
            self.branch.history = BranchHistory::at(onto);
        }
        Ok(true)
    }

    /// Whether everything on the branch is unpushed, and can be replayed from the checkout.
    fn can_be_cut_again(&self, new_base: &str) -> Result<bool> {
        let SessionBranch { history, base, .. } = &self.branch;
        let bottom = history
            .replays
            .first()
            .map_or(history.tip, |first| first.before);
        let is_open = |name| {
            self.all
                .register
                .by_ref(name)
                .is_some_and(|other| !other.merged)
        };
        let needs_both_bases = base != new_base && is_open(base) && is_open(new_base);
        if needs_both_bases
            || bottom != history.start
            || self.branch.present().count() < self.branch.commits.len()
            || self.first_unpushed()? > 0
        {
            return Ok(false);
        }
        // A branch that existed before tama took it over has commits under its start.
        match self.checkout.resolve(base)? {
            Some(base_tip) if !is_open(base) => self.checkout.is_ancestor(history.start, base_tip),
            _ => Ok(true),
        }
    }

    /// Merges `other` into the branch. Returns `false` on a conflict that the checkout has not resolved.
    fn merge(&mut self, other: Oid, name: &str) -> Result<bool> {
        let checkout = self.checkout;
        let tip = self.branch.history.tip;
        if checkout.is_ancestor(other, tip)? {
            return Ok(true);
        }
        let lower = self.lower_branches(other)?;
        let merged = merge::merge_commits(checkout, tip, other, &lower.landed)?;
        let mut tree = merged.tree;
        if !merged.is_clean {
            // The checkout's resolution has only this branch's own changes.
            let Some(resolved) = self.tree_from_checkout(other)?.filter(|_| !lower.any_open) else {
                return Ok(false);
            };
            tree = checkout.tree_with_paths_of(tree, resolved, &merged.conflicts)?;
        }
        let message = messages::merge_subject(name, &self.branch.name);
        self.branch.history.tip = checkout.write_merge(tree, [tip, other], &message)?;
        Ok(true)
    }

    /// The other sessions' branches whose commits this one has, and `other` lacks.
    fn lower_branches(&self, other: Oid) -> Result<LowerBranches> {
        let mut lower = LowerBranches::default();
        if self.all.register.by_ref(&self.branch.base).is_none() {
            return Ok(lower);
        }
        for branch in &self.all.register.branches {
            if branch.name != self.branch.name
                && branch.base != self.branch.full_name()
                && let Some(shared) = self
                    .checkout
                    .merge_base(self.branch.history.tip, branch.history.tip)?
                && !self.checkout.is_ancestor(shared, other)?
            {
                if branch.merged {
                    lower.landed.push(shared);
                } else {
                    lower.any_open = true;
                }
            }
        }
        Ok(lower)
    }

    /// The branch's changes, as the checkout has them, applied to `onto`. `None` if they conflict, or
    /// if the branch has changes that the checkout lacks.
    fn tree_from_checkout(&self, onto: Oid) -> Result<Option<Oid>> {
        let checkout = self.checkout;
        if !self.all.foreign_commits(&self.branch, onto)?.is_empty() {
            return Ok(None);
        }
        let mut tree = checkout.tree_of(Some(onto))?;
        for commit in &self.branch.commits {
            let Some(replay) = self.branch.history.last_replay(commit) else {
                continue;
            };
            match merge::pick(checkout, &checkout.commit(replay.source)?, tree)?.clean() {
                Some(picked) => tree = picked,
                None => return Ok(None),
            }
        }
        Ok(Some(tree))
    }

    /// The index of the first replay from which on the branch may be rewritten.
    fn first_unpushed(&self) -> Result<usize> {
        let history = &self.branch.history;
        for index in (history.first_of_top_run()..history.replays.len()).rev() {
            let Replay { before, after, .. } = history.replays[index];
            if before != after
                && (self.checkout.may_be_pushed(&self.branch.name, after)?
                    || self.is_stacked_on(after)?)
            {
                return Ok(index + 1);
            }
        }
        Ok(history.first_of_top_run())
    }

    fn is_stacked_on(&self, commit: Oid) -> Result<bool> {
        for other in &self.all.register.branches {
            if other.base == self.branch.full_name()
                && self.checkout.is_ancestor(commit, other.history.tip)?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub(super) fn replay_waiting(&mut self) -> Result<()> {
        if self.branch.waiting().next().is_none() {
            return Ok(());
        }
        self.rewind_replaced()?;
        let Some(stuck) = self.replay_until_stuck()? else {
            return Ok(());
        };
        // The commit may build on something newer than the branch's start.
        let (as_it_was, notes) = (self.branch.clone(), self.notes.len());
        if let Some(onto) = self.newer_base(stuck.commit.id)?
            && self.move_onto(&as_it_was.base, onto)?
            && self.replay_until_stuck()?.is_none()
        {
            return Ok(());
        }
        self.branch = as_it_was;
        self.notes.truncate(notes);
        self.explain(stuck)
    }

    /// Takes the old versions of amended and redone commits off the branch, unless they are pushed.
    fn rewind_replaced(&mut self) -> Result<()> {
        let mut replaced = Vec::new();
        for commit in &self.branch.commits {
            let is_replaced = match commit.presence {
                Presence::Present => !self.branch.history.is_up_to_date(commit),
                Presence::Removed | Presence::Reported => self.is_redone(commit)?,
                Presence::Dropped => false,
            };
            if is_replaced && self.branch.history.last_replay(commit).is_some() {
                replaced.push(commit.key);
            }
        }
        if replaced.is_empty() {
            return Ok(());
        }
        let replays = &self.branch.history.replays;
        // A commit that the checkout no longer has could not be replayed again.
        let is_only_here = |replay: &Replay| {
            !replaced.contains(&replay.key)
                && !self.branch.present().any(|commit| commit.key == replay.key)
        };
        let floor = replays
            .iter()
            .rposition(is_only_here)
            .map_or(0, |index| index + 1);
        let first = (self.first_unpushed()?.max(floor)..replays.len())
            .find(|index| replaced.contains(&replays[*index].key));
        if let Some(index) = first {
            self.branch.history.rewind(index);
        }
        Ok(())
    }

    /// Whether the waiting commits change every file of a removed one, as after `git reset HEAD~`.
    fn is_redone(&self, removed: &AssignedCommit) -> Result<bool> {
        let Some(removed) = self.checkout.commit_if_kept(removed.id)? else {
            return Ok(false);
        };
        let mut paths = BTreeSet::new();
        for commit in self.branch.waiting() {
            paths.extend(self.paths_of(&self.checkout.commit(commit.id)?)?);
        }
        Ok(self
            .paths_of(&removed)?
            .iter()
            .all(|path| paths.contains(path)))
    }

    fn paths_of(&self, commit: &Commit) -> Result<Vec<RepoPath>> {
        Ok(Change::paths(&self.checkout.changes_of(commit)?))
    }

    fn replay_until_stuck(&mut self) -> Result<Option<Stuck>> {
        let checkout = self.checkout;
        let waiting: Vec<AssignedCommit> = self.branch.waiting().cloned().collect();
        for (index, assigned) in waiting.iter().enumerate() {
            let commit = checkout.commit(assigned.id)?;
            let before = self.branch.history.tip;
            let tip_tree = checkout.tree_of(Some(before))?;
            let earlier = self.branch.history.last_replay(assigned).copied();
            let base = match earlier {
                Some(earlier) => {
                    track::amended_from(checkout, earlier.source, &commit)?.unwrap_or(commit.tree)
                }
                None => self.parent_with_removed_commits(&commit)?,
            };
            let merged = merge::merge_trees(checkout, base, tip_tree, commit.tree)?;
            let mut tree = merged.tree;
            if !merged.is_clean {
                let Some(resolved) =
                    self.merge_with_later(base, tip_tree, &commit, &waiting[index + 1..])?
                else {
                    return Ok(Some(Stuck {
                        commit,
                        paths: merged.conflicts,
                        needs: None,
                    }));
                };
                tree = checkout.tree_with_paths_of(tree, resolved, &merged.conflicts)?;
            }
            if let Some(stuck) = self.lacks_definition(&commit, tip_tree, tree)? {
                return Ok(Some(stuck));
            }
            let is_meant_empty =
                earlier.is_none() && commit.tree == checkout.parent_tree(&commit)?;
            let mut after = before;
            if tree != tip_tree || is_meant_empty {
                after = checkout.copy_commit(&commit, tree, before)?;
            }
            if earlier.is_some() {
                self.notes.push(messages::amend_of_pushed(
                    &self.branch.name,
                    after != before,
                ));
            }
            self.branch.history.tip = after;
            self.branch.history.replays.push(Replay {
                key: assigned.key,
                source: commit.id,
                before,
                after,
            });
        }
        Ok(None)
    }

    /// Whether `commit`, whose copy would turn the tree `before` into `after`, would not build there.
    fn lacks_definition(&self, commit: &Commit, before: Oid, after: Oid) -> Result<Option<Stuck>> {
        let checkout = self.checkout;
        let Some(need) = needs::find_need(checkout, before, after, commit.tree)? else {
            return Ok(None);
        };
        let missing = checkout.commits_only_in(commit.id, &[self.branch.history.tip])?;
        let needed = needs::newest_with_change(checkout, missing, |change| need.is_met_by(change))?;
        Ok(needed.map(|needed| Stuck {
            commit: commit.clone(),
            paths: vec![need.user.clone()],
            needs: Some(needed),
        }))
    }

    /// A `later` commit may settle a conflict, as by agreeing with a reviewer. This is the first clean
    /// merge of `commit` together with some of them.
    fn merge_with_later(
        &self,
        base: Oid,
        tip_tree: Oid,
        commit: &Commit,
        later: &[AssignedCommit],
    ) -> Result<Option<Oid>> {
        let checkout = self.checkout;
        let mut together = commit.tree;
        for next in later {
            let Some(tree) = checkout.pick(&checkout.commit(next.id)?, together)?.clean() else {
                break;
            };
            together = tree;
            if let Some(merged) = checkout.merge_trees(base, tip_tree, together)?.clean() {
                return Ok(Some(merged));
            }
        }
        Ok(None)
    }

    /// The tree that `commit`'s change is measured from. Where it changes a file anew that a removed
    /// commit had changed, the branch still has that version, so the change is measured from that.
    fn parent_with_removed_commits(&self, commit: &Commit) -> Result<Oid> {
        let checkout = self.checkout;
        let mut base = checkout.parent_tree(commit)?;
        for assigned in &self.branch.commits {
            if assigned.presence != Presence::Present
                && let Some(replay) = self.branch.history.last_replay(assigned)
                && let Some(removed) = checkout.commit_if_kept(replay.source)?
            {
                let paths = self.paths_of(commit)?;
                for Change {
                    path,
                    before,
                    after,
                } in checkout.changes_of(&removed)?
                {
                    if paths.contains(&path) && checkout.entry(base, &path)? == before {
                        base = checkout.tree_with(base, &[(path, after)])?;
                    }
                }
            }
        }
        Ok(base)
    }

    /// A commit of the base that the branch lacks. Of the upstream, it is the one under `commit`.
    fn newer_base(&self, commit: Oid) -> Result<Option<Oid>> {
        let checkout = self.checkout;
        let newer = match self.all.upstream()? {
            Some((name, tip)) if name == self.branch.base => checkout.merge_base(commit, tip)?,
            _ => checkout.resolve(&self.branch.base)?,
        };
        match newer {
            Some(newer) if !checkout.is_ancestor(newer, self.branch.history.tip)? => {
                Ok(Some(newer))
            }
            _ => Ok(None),
        }
    }

    fn explain(&mut self, stuck: Stuck) -> Result<()> {
        let earlier = match stuck.needs {
            Some(earlier) => Some(earlier),
            None => self.last_change_of(&stuck.paths, &stuck.commit)?,
        };
        let mut needed = None;
        if let Some(commit) = earlier {
            let holder = self.all.register.holder_of(commit.id);
            needed = Some(RelatedCommit {
                session: reviews::owners_of(self.checkout, std::slice::from_ref(&commit))?
                    .remove(0),
                branch: holder.map(|holder| holder.name.clone()),
                commit,
            });
        }
        self.notes.push(messages::cannot_replay(
            &self.branch.name,
            &stuck.commit,
            &stuck.paths,
            needed.as_ref(),
        ));
        Ok(())
    }

    /// The newest commit before `commit` that changed one of `paths`, and that the branch lacks.
    fn last_change_of(&self, paths: &[RepoPath], commit: &Commit) -> Result<Option<Commit>> {
        let mut known = vec![self.branch.history.tip];
        known.extend(self.all.upstream()?.map(|(_, tip)| tip));
        for earlier in self
            .checkout
            .commits_only_in(commit.id, &known)?
            .into_iter()
            .rev()
        {
            let is_here = self
                .all
                .register
                .holder_of(earlier.id)
                .is_some_and(|holder| {
                    holder.name == self.branch.name || holder.full_name() == self.branch.base
                });
            if !is_here
                && self
                    .paths_of(&earlier)?
                    .iter()
                    .any(|path| paths.contains(path))
            {
                return Ok(Some(earlier));
            }
        }
        Ok(None)
    }

    /// The branch's new record, and what to tell its session.
    pub(super) fn finish(mut self) -> Result<(SessionBranch, Vec<String>)> {
        let SessionBranch {
            name,
            commits,
            history,
            ..
        } = &mut self.branch;
        commits.retain(|commit| {
            matches!(commit.presence, Presence::Present | Presence::Dropped)
                || history.last_replay(commit).is_some()
        });
        for commit in commits {
            if commit.presence == Presence::Removed {
                commit.presence = Presence::Reported;
                self.notes.push(messages::removed_but_kept(name, commit.id));
            }
        }
        if history.tip != self.tip_before {
            self.notes.insert(0, messages::moved(name, history.tip));
        }
        Ok((self.branch, self.notes))
    }
}
