//! Proves which of a branch's commits the upstream has, by merge, squash or rebase.
//!
//! Messages and ids prove nothing, since a forge rewrites both. The branch has landed up to commit `Ck`
//! if some upstream commit already holds each of the changes `C(k-1)..Ck`, `C(k-2)..Ck`, and so on down
//! to the start. "Holds" means that merging the change in alters nothing.
//!
//! The whole change alone is not enough. Say C1 adds `a` and `b`, and is squashed. A later C2 removes
//! `b`. The upstream holds `start..C2`, which only adds `a`, but it does not hold `C1..C2`.

use super::{Branches, merge, track};
use crate::error::Result;
use crate::git::Checkout;
use crate::model::{Change, Commit, Oid};
use crate::state::{AssignedCommit, Replay, SessionBranch};

#[derive(Default)]
pub struct Landed {
    pub commits: Vec<AssignedCommit>,
    /// Each commit of which only an earlier version has landed, and that version's replay.
    pub amended_since: Vec<(Oid, Replay)>,
    /// Whether all that was pushed has landed.
    pub is_merged: bool,
}

impl Landed {
    pub fn has_part_of(&self, commit: &AssignedCommit) -> bool {
        self.commits.contains(commit) || self.amended_since.iter().any(|(id, _)| *id == commit.id)
    }

    pub fn is_empty(&self) -> bool {
        self.commits.is_empty() && self.amended_since.is_empty()
    }
}

impl Branches<'_> {
    /// As of the last fetch.
    pub fn is_merged(&self, branch: &SessionBranch) -> Result<bool> {
        match self.upstream()? {
            Some((_, tip)) if !branch.merged => Ok(self.landed(branch, tip)?.is_merged),
            _ => Ok(branch.merged),
        }
    }

    /// What has landed of `branch` in the commit `upstream`.
    pub fn landed(&self, branch: &SessionBranch, upstream: Oid) -> Result<Landed> {
        let checkout = self.checkout;
        let history = &branch.history;
        if history.replays.is_empty() {
            return Ok(Landed::default());
        }
        let Some(last) = last_landed(checkout, branch, upstream)? else {
            return Ok(Landed::default());
        };
        let inside = checkout.commits_only_in(last, &[history.start])?;
        let beyond = checkout.commits_only_in(history.tip, &[last])?;
        let has_landed = |replay: &Replay| -> Result<bool> {
            let Some(copy) = checkout.commit_if_kept(replay.after)? else {
                return Ok(false);
            };
            // If the remote branch was rebased, it has the copy under another id.
            let has_copy =
                |commits: &[Commit]| commits.iter().any(|other| other.is_version_of(&copy));
            Ok(inside.iter().any(|other| other.id == copy.id)
                || (has_copy(&inside) && !has_copy(&beyond)))
        };
        let mut landed = Landed::default();
        for commit in &branch.commits {
            for replay in history
                .replays
                .iter()
                .rev()
                .filter(|replay| replay.key == commit.key)
            {
                if !has_landed(replay)? {
                    continue;
                }
                if replay.source == commit.id {
                    landed.commits.push(commit.clone());
                } else {
                    landed.amended_since.push((commit.id, *replay));
                }
                break;
            }
        }
        let has_all_pushed = match checkout.remote_branch(&branch.name)? {
            Some((_, remote)) => checkout.is_ancestor(remote, last)?,
            None => true,
        };
        landed.is_merged = has_all_pushed && !landed.is_empty();
        Ok(landed)
    }

    /// Splits each commit of `head` that was amended after it landed in two, the part that landed and the
    /// rest. Returns the new head, and its commits that have landed.
    pub fn split_at_landed(
        &self,
        head: Oid,
        upstream: Oid,
        all: &[&Landed],
    ) -> Result<(Oid, Vec<Oid>)> {
        let checkout = self.checkout;
        let mut landed: Vec<Oid> = all
            .iter()
            .flat_map(|one| &one.commits)
            .map(|commit| commit.id)
            .collect();
        let amended: Vec<_> = all.iter().flat_map(|one| &one.amended_since).collect();
        if amended.is_empty() {
            return Ok((head, landed));
        }
        let local = checkout.commits_only_in(head, &[upstream])?;
        if local.is_empty() || local.iter().any(|commit| commit.parents.len() != 1) {
            return Ok((head, landed));
        }
        let mut tip = local[0].parents[0];
        for commit in &local {
            if let Some((_, replay)) = amended.iter().find(|(id, _)| *id == commit.id)
                && let Some(tree) = track::amended_from(checkout, replay.source, commit)?
            {
                tip = checkout.copy_commit(commit, tree, tip)?;
                landed.push(tip);
            }
            tip = checkout.copy_commit(commit, commit.tree, tip)?;
            if let Some(id) = landed.iter_mut().find(|id| **id == commit.id) {
                *id = tip;
            }
        }
        Ok((tip, landed))
    }
}

/// The newest commit of `branch` up to which it has landed.
fn last_landed(checkout: &Checkout, branch: &SessionBranch, upstream: Oid) -> Result<Option<Oid>> {
    let tip = branch.history.tip;
    let Some(common) = checkout.merge_base(tip, upstream)? else {
        return Ok(None);
    };
    let chain = first_parents(&checkout.commits_only_in(tip, &[upstream])?, tip);
    // Later upstream commits may have changed the same lines again, so each one is asked.
    let mut known = vec![tip];
    if let Some(searched) = branch.searched
        && checkout.commit_if_kept(searched)?.is_some()
    {
        known.push(searched);
    }
    let candidates = first_parents(&checkout.commits_only_in(upstream, &known)?, upstream);
    for count in (1..=chain.len()).rev() {
        let commit = &chain[count - 1];
        let paths = Change::paths(&checkout.changes_of(commit)?);
        let mut trees = vec![checkout.tree_of(Some(upstream))?];
        for candidate in &candidates {
            if checkout
                .changes_of(candidate)?
                .iter()
                .any(|change| paths.contains(&change.path))
            {
                trees.push(candidate.tree);
            }
        }
        for tree in trees {
            if holds(checkout, tree, &chain[..count], upstream)? {
                return Ok(Some(commit.id));
            }
        }
    }
    Ok(Some(common))
}

/// Whether `tree` holds the change to the last of `chain` from each point before it.
fn holds(checkout: &Checkout, tree: Oid, chain: &[Commit], upstream: Oid) -> Result<bool> {
    let last = chain[chain.len() - 1].tree;
    if checkout.parent_tree(&chain[0])? == last {
        // Commits that add up to nothing are held by every tree.
        return Ok(false);
    }
    for commit in chain.iter().rev() {
        // Against an upstream commit that was merged in, the change is the branch's whole change.
        let merged_in = match commit.parents[..] {
            [_, other] if checkout.is_ancestor(other, upstream)? => Some(other),
            _ => None,
        };
        let from = checkout.tree_of(merged_in.or(commit.parents.first().copied()))?;
        if merge::merge_trees(checkout, from, tree, last)?.clean() != Some(tree) {
            return Ok(false);
        }
        if merged_in.is_some() {
            break;
        }
    }
    Ok(true)
}

/// Those of `commits` that are reached from `tip` by first parents, oldest first.
fn first_parents(commits: &[Commit], tip: Oid) -> Vec<Commit> {
    let mut chain = Vec::new();
    let mut next = Some(tip);
    for commit in commits.iter().rev() {
        if Some(commit.id) == next {
            next = commit.parents.first().copied();
            chain.push(commit.clone());
        }
    }
    chain.reverse();
    chain
}
