//! `tama sync`: rebases the branch onto its upstream while others have uncommitted edits.
//!
//! Git rebases in a scratch worktree, where nothing is modified. The checkout then moves to the result.

pub mod move_checkout;
mod resolved_merges;
mod session_branches;

use serde::Serialize;

use self::move_checkout::{CheckoutMove, MovedFiles};
use self::resolved_merges::ResolvedMerge;
use self::session_branches::BranchSync;
use crate::branches::merge;
use crate::commit::queue;
use crate::context::CommandContext;
use crate::env::Env;
use crate::error::{Error, Result};
use crate::git::{Checkout, Conflict, Rebase};
use crate::messages::branch::short_ref;
use crate::messages::sync as messages;
use crate::model::{Change, Notice, Oid, RepoPath};
use crate::state::{Activity, reviews};
use crate::text::{printable, shell_word};

#[derive(Debug, Serialize)]
pub struct Synced {
    pub branch: String,
    pub upstream: String,
    pub before: Oid,
    pub after: Oid,
    /// How many of the branch's own commits were rebased.
    pub rebased: usize,
    /// The commits that the upstream once had and has removed, and that are now gone here too.
    pub removed: Vec<Oid>,
    /// The commits of sessions' branches that were dropped because their changes are upstream.
    pub landed: Vec<Oid>,
    /// About the sessions' branches.
    pub messages: Vec<String>,
    #[serde(flatten)]
    pub files: MovedFiles,
}

pub fn run(env: &Env) -> Result<Synced> {
    let context = CommandContext::here(env)?;
    let checkout = &context.checkout;
    let branch = branch_with_upstream(checkout)?;
    let upstream_ref = format!("{branch}@{{upstream}}");
    // As in `git pull`, this comes before the fetch, for a repository that keeps no reflogs.
    let fork_point = match (checkout.head()?, checkout.resolve(&upstream_ref)?) {
        (Some(head), Some(_)) => checkout.fork_point(&upstream_ref, head)?,
        _ => None,
    };
    checkout.fetch()?;
    let _turn = queue::wait_for_turn(&context)?;

    let Some(onto) = checkout.resolve(&upstream_ref)? else {
        return Err(Error::refused(format!(
            "the upstream of {} is not on the remote, so there is nothing to sync with",
            printable(&branch)
        )));
    };
    let Some(before) = checkout.resolve(&format!("refs/heads/{branch}"))? else {
        return Err(Error::refused(format!(
            "{} has no commit yet. Start it with: git pull",
            printable(&branch)
        )));
    };
    let upstream = checkout.upstream_of(&branch)?;
    let pull = Pull {
        context: &context,
        upstream_ref: &upstream_ref,
        head: before,
        base: checkout
            .last_published(before, fork_point, onto)?
            .unwrap_or(onto),
        onto,
    };
    let mut branches = BranchSync::begin(&context, onto)?;
    let (head, landed) = branches.split_at_landed(before)?;
    let rebased = match pull.rebase(head, &landed)? {
        Ok(tip) => tip,
        Err(conflict) => return Err(pull.refuse(&conflict, branches.holder_of(conflict.commit))?),
    };
    let after = branches.with_review_commits(rebased)?;
    let mut files = MovedFiles::default();
    if after != before {
        let checkout_move = CheckoutMove {
            context: &context,
            from: before,
            to: after,
            source: &upstream,
            command: messages::SYNC,
        };
        files = checkout_move.run()?;
    }
    let removed = checkout.commits_only_in(pull.base, &[onto])?;
    Ok(Synced {
        branch,
        upstream,
        before,
        after,
        rebased: checkout.commits_only_in(after, &[onto])?.len(),
        removed: removed.iter().map(|commit| commit.id).collect(),
        landed,
        messages: branches.finish()?,
        files,
    })
}

/// The short name of the current branch.
fn branch_with_upstream(checkout: &Checkout) -> Result<String> {
    let Some(name) = checkout.branch()? else {
        return Err(Error::refused(
            "HEAD is on no branch, so there is no upstream to follow",
        ));
    };
    let branch = name.trim_start_matches("refs/heads/");
    if checkout
        .config_string(&format!("branch.{branch}.merge"))?
        .is_none()
    {
        let remedy = match checkout.remote_branch(branch)? {
            Some((name, _)) => format!(
                ". Name one with: git branch --set-upstream-to {}",
                shell_word(short_ref(&name))
            ),
            None => ", and no remote has a branch of that name".to_owned(),
        };
        return Err(Error::refused(format!(
            "{} has no upstream{remedy}",
            printable(branch)
        )));
    }
    Ok(branch.to_owned())
}

/// Rebases in a scratch worktree, and goes on past conflicts between neighbouring lines of shared
/// files. The caller holds the commit queue.
pub fn rebase(checkout: &Checkout, rebase: &Rebase<'_>) -> Result<Result<Oid, Conflict>> {
    let scratch = Activity::path(checkout).with_extension("sync");
    let mut rest = *rebase;
    loop {
        let conflict = match checkout.rebase_in_scratch_worktree(&scratch, &rest)? {
            Ok(tip) => return Ok(Ok(tip)),
            Err(conflict) => conflict,
        };
        let commit = checkout.commit(conflict.commit)?;
        let tip_tree = checkout.tree_of(Some(conflict.onto))?;
        let later = checkout.commits_only_in(rest.head, &[commit.id])?;
        let picked = merge::pick(checkout, &commit, tip_tree)?;
        // Past a merge, the commits that are still to come are not simply those after this one.
        if !picked.is_clean || later.iter().any(|commit| commit.parents.len() != 1) {
            return Ok(Err(conflict));
        }
        rest.upstream = commit.id;
        rest.onto = conflict.onto;
        if picked.tree != tip_tree {
            rest.onto = checkout.copy_commit(&commit, picked.tree, conflict.onto)?;
            checkout.copy_notes(&[(commit.id, rest.onto)])?;
        }
        if later.is_empty() {
            return Ok(Ok(rest.onto));
        }
    }
}

/// The commits from `base` to `head` are the branch's own, and go on top of `onto`.
struct Pull<'a> {
    context: &'a CommandContext<'a>,
    upstream_ref: &'a str,
    head: Oid,
    base: Oid,
    onto: Oid,
}

impl Pull<'_> {
    /// The branch's new tip: `head`, which has the content of its old one, rebased without the `dropped` commits.
    fn rebase(&self, head: Oid, dropped: &[Oid]) -> Result<Result<Oid, Conflict>> {
        let checkout = &self.context.checkout;
        let own = checkout.commits_only_in(head, &[self.base, self.onto])?;
        if own.is_empty() {
            return Ok(Ok(self.onto));
        }
        let Some(merge) = ResolvedMerge::among(checkout, &own)? else {
            let is_linear = own.iter().all(|commit| commit.parents.len() == 1);
            if self.base == self.onto && is_linear && dropped.is_empty() {
                return Ok(Ok(head));
            }
            return self.rebase_from(self.base, head, dropped);
        };
        // Even a clean merge may stand for commits that conflict one by one.
        if !merge.was_edited()
            && let Ok(tip) = self.rebase_from(self.base, head, dropped)?
        {
            return Ok(Ok(tip));
        }
        let flattened = match merge.flatten(checkout, head, self.upstream_ref, self.onto)? {
            Ok(flattened) => flattened,
            Err(conflict) => return Ok(Err(conflict)),
        };
        let dropped: Vec<Oid> = flattened
            .copies
            .iter()
            .filter(|(original, _)| dropped.contains(original))
            .map(|(_, copy)| *copy)
            .collect();
        self.rebase_from(flattened.base, flattened.tip, &dropped)
    }

    fn rebase_from(&self, base: Oid, head: Oid, dropped: &[Oid]) -> Result<Result<Oid, Conflict>> {
        let checkout = &self.context.checkout;
        // Given the new upstream, Git also leaves out the commits whose patches are already there.
        let upstream = if checkout.is_ancestor(base, self.onto)? {
            self.onto
        } else {
            base
        };
        let onto = self.onto;
        rebase(
            checkout,
            &Rebase {
                onto,
                upstream,
                head,
                dropped,
            },
        )
    }

    /// Asks the commit's maker to resolve the conflict, and returns the refusal for the caller.
    /// `branch` is the session's branch that has the commit.
    fn refuse(&self, conflict: &Conflict, branch: Option<&str>) -> Result<Error> {
        let checkout = &self.context.checkout;
        let commit = checkout.commit(conflict.commit)?;
        let maker = reviews::owners_of(checkout, std::slice::from_ref(&commit))?.remove(0);
        let merged = checkout.merge_commits(self.head, self.onto)?;
        let in_the_way = self.edits_that_stop_a_merge(merged.tree)?;
        let mut state = self.context.begin()?;
        let name = match &maker {
            Some(session) => state.summary(session)?.to_string(),
            None => "the operator".to_owned(),
        };
        let cause = messages::commit_conflicts(&commit, &name, &conflict.paths);

        if !in_the_way.is_empty() {
            let cause = format!("{cause}, and uncommitted edits stop the merge that resolves that");
            return move_checkout::ask_authors(
                self.context,
                state,
                &in_the_way,
                &cause,
                messages::SYNC,
            );
        }
        if let Some(maker) = &maker
            && Some(maker) != self.context.caller.id()
        {
            state.notify(maker, Notice::Text(messages::asked_to_resolve(&cause)))?;
        }
        state.save()?;
        let mut advice = messages::resolve_by_merging(&cause, &merged.conflicts, checkout);
        if let Some(branch) = branch
            && self
                .context
                .caller
                .id()
                .is_none_or(|caller| Some(caller) == maker.as_ref())
        {
            advice += &messages::or_drop(branch);
        }
        Ok(Error::refused(format!("nothing was changed: {advice}")))
    }

    /// `git merge` refuses to start if anything is staged, or if it would write a modified file.
    fn edits_that_stop_a_merge(&self, merged_tree: Oid) -> Result<Vec<RepoPath>> {
        let checkout = &self.context.checkout;
        let tree = checkout.tree_of(Some(self.head))?;
        let staged = move_checkout::staged_entries(checkout, tree)?;
        let incoming = checkout.changes(tree, merged_tree)?;
        move_checkout::require_no_conflicts(checkout)?;
        let mut paths = checkout.dirty_paths_within(&Change::paths(&incoming))?;
        paths.extend(staged.into_keys());
        Ok(paths.into_iter().collect())
    }
}
