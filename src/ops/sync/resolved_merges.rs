//! Keeps what someone resolved in a merge, which `git rebase` would throw away.
//!
//! A rebase leaves merges out, and so meets their conflicts again. Here the commits under such a merge
//! are first replayed on the upstream commit that it merged, with the merge's answer to each conflict:
//!
//! ```text
//!   A---B---M---C    becomes            A'--B'--C'
//!  /       /                           /
//! o-------U                   o-------U
//! ```

use std::collections::BTreeSet;

use crate::error::Result;
use crate::git::{Checkout, Conflict};
use crate::model::{Change, Commit, Oid, RepoPath};

/// A history without merges, and with the content of the one that it was made from.
pub struct Flattened {
    /// The upstream commit that it starts from.
    pub base: Oid,
    pub tip: Oid,
    /// Each original commit, and its copy.
    pub copies: Vec<(Oid, Oid)>,
}

/// The newest of a branch's own merges.
pub struct ResolvedMerge {
    merge: Commit,
    /// Where it, or an earlier merge, differs from Git's automatic merge.
    paths: Vec<RepoPath>,
}

impl ResolvedMerge {
    /// `commits` are oldest first.
    pub fn among(checkout: &Checkout, commits: &[Commit]) -> Result<Option<Self>> {
        let mut newest = None;
        let mut paths = BTreeSet::new();
        for commit in commits {
            let [ours, theirs] = commit.parents[..] else {
                continue;
            };
            let automatic = checkout.merge_commits(ours, theirs)?;
            if automatic.clean() != Some(commit.tree) {
                paths.extend(Change::paths(
                    &checkout.changes(automatic.tree, commit.tree)?,
                ));
                paths.extend(automatic.conflicts);
            }
            newest = Some(commit.clone());
        }
        Ok(newest.map(|merge| Self {
            merge,
            paths: paths.into_iter().collect(),
        }))
    }

    pub fn was_edited(&self) -> bool {
        !self.paths.is_empty()
    }

    /// Flattens the history of `head`. `upstream` is the ref whose commit is `onto`.
    pub fn flatten(
        &self,
        checkout: &Checkout,
        head: Oid,
        upstream: &str,
        onto: Oid,
    ) -> Result<Result<Flattened, Conflict>> {
        let mut published = vec![onto];
        let mut base = None;
        for parent in &self.merge.parents {
            let fork = checkout.fork_point(upstream, *parent)?;
            let Some(fork) = checkout.last_published(*parent, fork, onto)? else {
                continue;
            };
            published.push(fork);
            base = match base {
                Some(newer) if checkout.is_ancestor(fork, newer)? => Some(newer),
                _ => Some(fork),
            };
        }
        let base = base.unwrap_or(onto);
        let mut flattened = Flattened {
            base,
            tip: base,
            copies: Vec::new(),
        };
        for commit in without_merges(checkout.commits_only_in(self.merge.id, &published)?) {
            let tree = self.pick_resolved(checkout, &commit, flattened.tree(checkout)?)?;
            flattened.add(checkout, &commit, tree)?;
        }
        // Whatever else was changed in the merge becomes a commit with the merge's message.
        let tree = flattened.tree(checkout)?;
        let resolved = checkout.tree_with_paths_of(tree, self.merge.tree, &self.paths)?;
        flattened.add(checkout, &self.merge, resolved)?;

        published.push(self.merge.id);
        for commit in without_merges(checkout.commits_only_in(head, &published)?) {
            let picked = checkout.pick(&commit, flattened.tree(checkout)?)?;
            if !picked.is_clean {
                return Ok(Err(Conflict {
                    commit: commit.id,
                    onto: flattened.tip,
                    paths: picked.conflicts,
                }));
            }
            flattened.add(checkout, &commit, picked.tree)?;
        }
        checkout.copy_notes(&flattened.copies)?;
        Ok(Ok(flattened))
    }

    /// Applies `commit` to the tree `onto`. A conflicted file is taken from the merge, less what the
    /// commits in between changed, so that those keep their own lines.
    fn pick_resolved(&self, checkout: &Checkout, commit: &Commit, onto: Oid) -> Result<Oid> {
        let picked = checkout.pick(commit, onto)?;
        if picked.is_clean {
            return Ok(picked.tree);
        }
        let mut side = self.merge.parents[0];
        if !checkout.is_ancestor(commit.id, side)? {
            side = self.merge.parents[1];
        }
        let undone =
            checkout.merge_trees(checkout.tree_of(Some(side))?, self.merge.tree, commit.tree)?;
        let resolved =
            checkout.tree_with_paths_of(undone.tree, self.merge.tree, &undone.conflicts)?;
        checkout.tree_with_paths_of(picked.tree, resolved, &picked.conflicts)
    }
}

impl Flattened {
    fn tree(&self, checkout: &Checkout) -> Result<Oid> {
        checkout.tree_of(Some(self.tip))
    }

    /// As in a rebase, a commit that has become empty is left out, and one that began empty is kept.
    fn add(&mut self, checkout: &Checkout, source: &Commit, tree: Oid) -> Result<()> {
        let began_empty =
            source.parents.len() < 2 && source.tree == checkout.parent_tree(source)?;
        if began_empty || tree != self.tree(checkout)? {
            self.tip = checkout.copy_commit(source, tree, self.tip)?;
            self.copies.push((source.id, self.tip));
        }
        Ok(())
    }
}

fn without_merges(mut commits: Vec<Commit>) -> Vec<Commit> {
    commits.retain(|commit| commit.parents.len() < 2);
    commits
}
