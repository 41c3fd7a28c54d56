//! `tama branch --drop` takes a branch's commits out of the checkout, and `--restore` puts them back.
//! The Git branch itself stays as it is.

use serde::Serialize;

use crate::branches::{Branches, merge, needs};
use crate::commit::queue;
use crate::context::CommandContext;
use crate::env::Env;
use crate::error::{Error, Result};
use crate::git::Rebase;
use crate::messages::branch as messages;
use crate::model::{Commit, Oid, RepoPath};
use crate::ops::sync;
use crate::ops::sync::move_checkout::{CheckoutMove, MovedFiles};
use crate::state::{Presence, reviews};
use crate::text::{printable, shell_word};

#[derive(Debug, Serialize)]
pub struct CommitsMoved {
    pub name: String,
    /// The commits that left the checkout, or came back to it.
    pub commits: Vec<Oid>,
    #[serde(flatten)]
    pub files: MovedFiles,
}

pub fn drop(env: &Env, name: &str) -> Result<CommitsMoved> {
    let context = CommandContext::here(env)?;
    let _turn = queue::wait_for_turn(&context)?;
    Target::open(&context, name)?.drop()
}

pub fn restore(env: &Env, name: &str) -> Result<CommitsMoved> {
    let context = CommandContext::here(env)?;
    let _turn = queue::wait_for_turn(&context)?;
    Target::open(&context, name)?.restore()
}

struct Target<'a> {
    context: &'a CommandContext<'a>,
    branches: Branches<'a>,
    index: usize,
    name: &'a str,
    head: Oid,
    /// The checkout's unpublished commits, oldest first.
    local: Vec<Commit>,
}

impl<'a> Target<'a> {
    fn open(context: &'a CommandContext<'a>, name: &'a str) -> Result<Self> {
        let checkout = &context.checkout;
        let branches = Branches::lock(checkout)?;
        let index = super::find(&branches, name)?;
        let branch = &branches.register.branches[index];
        let owner = branches.owner(branch)?;
        if context.caller.id().is_some_and(|caller| *caller != owner) {
            return Err(Error::forbidden(format!(
                "{} is the branch of session {owner}. Only that session or the operator can do this",
                printable(name)
            )));
        }
        let head = checkout
            .head()?
            .ok_or_else(|| Error::refused("the checkout has no commit"))?;
        let published = branches
            .upstream()?
            .map_or(branch.history.start, |(_, tip)| tip);
        let local = checkout.commits_only_in(head, &[published])?;
        Ok(Self {
            context,
            branches,
            index,
            name,
            head,
            local,
        })
    }

    fn drop(mut self) -> Result<CommitsMoved> {
        let checkout = &self.context.checkout;
        let branch = self.branches.register.branches[self.index].clone();
        let Some(first) = self.local.iter().position(|commit| branch.holds(commit.id)) else {
            return Err(Error::refused(format!(
                "the checkout has no unpublished commit of {}",
                printable(self.name)
            )));
        };
        if self.local[first..]
            .iter()
            .any(|commit| commit.parents.len() != 1)
        {
            return Err(Error::refused(format!(
                "nothing was changed: a merge lies on top of those commits. Flatten it first with: tama sync && {}",
                self.command("--drop")
            )));
        }
        let dropped: Vec<Oid> = self
            .local
            .iter()
            .map(|commit| commit.id)
            .filter(|id| branch.holds(*id))
            .collect();
        let onto = self.local[first].parents[0];
        let rebase = Rebase {
            onto,
            upstream: onto,
            head: self.head,
            dropped: &dropped,
        };
        let new_head = match sync::rebase(checkout, &rebase)? {
            Ok(tip) => tip,
            Err(conflict) => {
                return Err(self.refuse_drop(checkout.commit(conflict.commit)?, &conflict.paths)?);
            }
        };
        self.require_no_later_use(onto, new_head, &dropped)?;

        // What `--restore` needs is stored first, in case tama is killed.
        let keeper = format!("refs/tama/dropped/{}", branch.commits[0].key);
        checkout.move_ref(
            &keeper,
            checkout.ref_target(&keeper)?,
            self.head,
            "tama branch --drop",
        )?;
        let record = &mut self.branches.register.branches[self.index];
        record.current = false;
        for commit in record
            .commits
            .iter_mut()
            .filter(|commit| dropped.contains(&commit.id))
        {
            commit.presence = Presence::Dropped;
        }
        self.branches.save()?;
        let moved = self.move_checkout(new_head, "--drop", dropped);
        if moved.is_err() && checkout.head()? != Some(new_head) {
            self.branches.register.branches[self.index] = branch;
            self.branches.save()?;
        }
        moved
    }

    fn restore(mut self) -> Result<CommitsMoved> {
        let checkout = &self.context.checkout;
        let mut branch = self.branches.register.branches[self.index].clone();
        if !branch.is_dropped() {
            return Err(Error::refused(format!(
                "{} has not been dropped",
                printable(self.name)
            )));
        }
        let mut new_head = self.head;
        let mut restored = Vec::new();
        for assigned in branch
            .commits
            .iter_mut()
            .filter(|commit| commit.presence == Presence::Dropped)
        {
            assigned.presence = Presence::Present;
            // A killed `--drop` may not have got as far as taking it out.
            if self.local.iter().any(|commit| commit.id == assigned.id) {
                continue;
            }
            let commit = checkout.commit(assigned.id)?;
            let picked = merge::pick(checkout, &commit, checkout.tree_of(Some(new_head))?)?;
            if !picked.is_clean {
                let maker = reviews::maker_of(checkout, &commit)?;
                return Err(messages::cannot_restore(
                    &commit,
                    maker.as_ref(),
                    &picked.conflicts,
                ));
            }
            new_head = checkout.copy_commit(&commit, picked.tree, new_head)?;
            restored.push(new_head);
        }
        // Tracking recognises the copies as the dropped commits.
        let moved = self.move_checkout(new_head, "--restore", restored)?;
        let has_current = self
            .branches
            .current_of(&self.branches.owner(&branch)?)?
            .is_some();
        let record = &mut self.branches.register.branches[self.index];
        record.current |= !has_current;
        for commit in record
            .commits
            .iter_mut()
            .filter(|commit| commit.presence == Presence::Dropped)
        {
            commit.presence = Presence::Present;
        }
        self.branches.save()?;
        Ok(moved)
    }

    fn command(&self, option: &str) -> String {
        format!("tama branch {option} {}", shell_word(self.name))
    }

    fn move_checkout(&mut self, to: Oid, option: &str, commits: Vec<Oid>) -> Result<CommitsMoved> {
        let command = self.command(option);
        let source = format!("`{command}`");
        let files = CheckoutMove {
            context: self.context,
            from: self.head,
            to,
            source: &source,
            command: &command,
        }
        .run()?;
        self.branches.track()?;
        self.branches.save()?;
        Ok(CommitsMoved {
            name: self.name.to_owned(),
            commits,
            files,
        })
    }

    /// Refuses if a commit that stays, between `onto` and `new_head`, uses a name from the `dropped` ones.
    fn require_no_later_use(&self, onto: Oid, new_head: Oid, dropped: &[Oid]) -> Result<()> {
        let checkout = &self.context.checkout;
        let [before, after, whole] =
            [onto, new_head, self.head].map(|id| checkout.tree_of(Some(id)));
        let Some(need) = needs::find_need(checkout, before?, after?, whole?)? else {
            return Ok(());
        };
        let mut kept = self.local.clone();
        kept.retain(|commit| !dropped.contains(&commit.id));
        match needs::newest_with_change(checkout, kept, |change| need.comes_from(change))? {
            Some(user) => Err(self.refuse_drop(user, &[need.user])?),
            None => Ok(()),
        }
    }

    /// The `later` commit builds on the branch's commits in `paths`.
    fn refuse_drop(&self, later: Commit, paths: &[RepoPath]) -> Result<Error> {
        let holder = self.branches.register.holder_of(later.id);
        let later = messages::RelatedCommit {
            session: reviews::owners_of(&self.context.checkout, std::slice::from_ref(&later))?
                .remove(0),
            branch: holder.map(|holder| holder.name.clone()),
            commit: later,
        };
        Ok(messages::cannot_drop(
            self.name,
            &later,
            paths,
            self.context.caller.id(),
        ))
    }
}
