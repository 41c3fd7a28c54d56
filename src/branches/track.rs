//! Follows the shared branch: assigns its new commits, and recognises amended and rebased ones.

use std::collections::BTreeMap;

use super::Branches;
use crate::error::Result;
use crate::git::Checkout;
use crate::model::{Change, Commit, Oid};
use crate::state::{AssignedCommit, Presence, SessionBranch, reviews};

/// Past this many new commits, Git lists them faster than they are read one by one.
const MAX_WALK: usize = 64;

/// How the shared branch has changed. Both lists are oldest first.
struct Difference {
    removed: Vec<Commit>,
    added: Vec<Commit>,
}

impl Branches<'_> {
    /// Takes account of every change to the shared branch since the last look.
    pub fn track(&mut self) -> Result<()> {
        let Some(head) = self.checkout.head()?.filter(|_| !self.here().is_empty()) else {
            return Ok(());
        };
        let seen = self.register.seen.insert(self.shared.clone(), head);
        let Some(seen) = seen.filter(|seen| *seen != head) else {
            return Ok(());
        };
        let Difference {
            mut removed,
            mut added,
        } = self.difference(seen, head)?;
        let just_removed = removed.len();
        removed.extend(self.removed_earlier()?);
        let successors = self.take_successors(&removed, just_removed, &mut added)?;
        for index in self.here() {
            let branch = &mut self.register.branches[index];
            for commit in &mut branch.commits {
                if let Some(successor) = successors.get(&commit.id) {
                    commit.id = *successor;
                    commit.presence = Presence::Present;
                } else if commit.presence == Presence::Present
                    && removed.iter().any(|old| old.id == commit.id)
                {
                    commit.presence = Presence::Removed;
                }
            }
            accept_rebases(self.checkout, branch)?;
        }
        self.assign(added)
    }

    fn difference(&self, seen: Oid, head: Oid) -> Result<Difference> {
        let checkout = self.checkout;
        // A long time may have passed, and `git gc` with it.
        let last = checkout.commit_if_kept(seen)?;
        let mut added = Vec::new();
        let mut next = head;
        while let Some(last) = &last
            && added.len() < MAX_WALK
        {
            let commit = checkout.commit(next)?;
            let [parent] = commit.parents[..] else {
                break;
            };
            added.insert(0, commit);
            if parent == seen {
                return Ok(Difference {
                    removed: Vec::new(),
                    added,
                });
            }
            if next == head && last.parents == [parent] {
                return Ok(Difference {
                    removed: vec![last.clone()],
                    added,
                });
            }
            next = parent;
        }
        let mut known = Vec::from_iter(self.upstream()?.map(|(_, tip)| tip));
        let mut removed = Vec::new();
        if last.is_some() {
            known.push(seen);
            removed = checkout.commits_only_in(seen, &[head])?;
        }
        Ok(Difference {
            removed,
            added: checkout.commits_only_in(head, &known)?,
        })
    }

    /// These may come back, as after `git reset ORIG_HEAD`. One that Git has pruned cannot.
    fn removed_earlier(&self) -> Result<Vec<Commit>> {
        let mut commits = Vec::new();
        for index in self.here() {
            for commit in &self.register.branches[index].commits {
                if commit.presence != Presence::Present {
                    commits.extend(self.checkout.commit_if_kept(commit.id)?);
                }
            }
        }
        Ok(commits)
    }

    /// Finds the new version of each `removed` commit, and takes it out of `added`. A rebase keeps a
    /// commit's author, author date and message. An amend keeps the first two, and the session.
    fn take_successors(
        &self,
        removed: &[Commit],
        just_removed: usize,
        added: &mut Vec<Commit>,
    ) -> Result<BTreeMap<Oid, Oid>> {
        let checkout = self.checkout;
        let paths = |commit| {
            checkout
                .changes_of(commit)
                .map(|changes| Change::paths(&changes))
        };
        let mut successors = BTreeMap::new();
        for likeness in [Likeness::Files, Likeness::Message, Likeness::Session] {
            for (position, old) in removed.iter().enumerate() {
                if successors.contains_key(&old.id) {
                    continue;
                }
                let mut found = None;
                for (index, new) in added.iter().enumerate() {
                    if new.author != old.author {
                        continue;
                    }
                    let is_alike = match likeness {
                        Likeness::Files => {
                            new.is_version_of(old)
                                && paths(old)? == Change::paths(&checkout.changes_of(new)?)
                        }
                        _ if position >= just_removed => false,
                        Likeness::Message => new.is_version_of(old),
                        Likeness::Session => {
                            let owners = reviews::owners_of(checkout, &[old.clone(), new.clone()])?;
                            // The operator may amend anyone's commit.
                            owners[0] == owners[1] || owners[1].is_none()
                        }
                    };
                    if is_alike {
                        found = Some(index);
                        break;
                    }
                }
                if let Some(index) = found {
                    successors.insert(old.id, added.remove(index).id);
                }
            }
        }
        Ok(successors)
    }

    /// Gives each commit to the current branch of the session that made it.
    pub(super) fn assign(&mut self, mut commits: Vec<Commit>) -> Result<()> {
        commits.retain(|commit| {
            commit.parents.len() < 2 && self.register.holder_of(commit.id).is_none()
        });
        for (commit, owner) in commits
            .iter()
            .zip(reviews::owners_of(self.checkout, &commits)?)
        {
            if let Some(owner) = owner
                && let Some(index) = self.current_of(&owner)?
            {
                self.register.branches[index]
                    .commits
                    .push(AssignedCommit::new(commit.id));
            }
        }
        Ok(())
    }
}

/// What two commits with one author and author date also have in common, surest first. A script can
/// make several commits in one second.
#[derive(Clone, Copy)]
enum Likeness {
    Files,
    Message,
    Session,
}

/// A commit that was only rebased has nothing new for the branch.
fn accept_rebases(checkout: &Checkout, branch: &mut SessionBranch) -> Result<()> {
    for commit in &branch.commits {
        let mut replays = branch.history.replays.iter_mut();
        if let Some(replay) = replays.rfind(|replay| replay.key == commit.key)
            && replay.source != commit.id
            && commit.presence == Presence::Present
            && amended_from(checkout, replay.source, &checkout.commit(commit.id)?)?.is_none()
        {
            replay.source = commit.id;
        }
    }
    Ok(())
}

/// The tree that `new` would have if it were commit `old` rebased; `None` unless it was amended too.
/// A rebase that conflicted counts as no amend, since its resolution is about the upstream's lines.
pub fn amended_from(checkout: &Checkout, old: Oid, new: &Commit) -> Result<Option<Oid>> {
    let Some(old) = checkout.commit_if_kept(old)? else {
        return Ok(None);
    };
    let rebased = super::merge::pick(checkout, &old, checkout.parent_tree(new)?)?.clean();
    Ok(rebased.filter(|tree| *tree != new.tree || old.message != new.message))
}
