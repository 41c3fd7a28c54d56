//! Allows for what a call's earlier Git commands will have done to the index when a later one runs.

use super::Guard;
use crate::error::Result;
use crate::git::{Dirty, DirtyState, Untracked};
use crate::shell::GitOp;

impl Guard<'_> {
    /// What the call's `git add` commands will stage, limited to `pathspecs` if there are any.
    pub(super) fn added_earlier_in_the_call(&self, pathspecs: &[String]) -> Result<Vec<Dirty>> {
        let mut added = Vec::new();
        for earlier in self.earlier {
            if let GitOp::Add {
                pathspecs,
                untracked,
            } = &earlier.op
            {
                let untracked = Untracked::all_if(*untracked);
                added.extend(self.scan_in(&earlier.directory, pathspecs, untracked)?);
            }
        }
        if !added.is_empty() && !pathspecs.is_empty() {
            let matching = self.scan(pathspecs, Untracked::All)?;
            added.retain(|dirty| matching.contains(dirty));
        }
        Ok(added)
    }

    /// Like `scan`, with the untracked files that will be tracked by then. A file may be listed twice.
    pub(super) fn scan_after_adds(
        &self,
        pathspecs: &[String],
        untracked: Untracked,
    ) -> Result<Vec<Dirty>> {
        let mut dirty = self.scan(pathspecs, untracked)?;
        dirty.extend(self.added_earlier_in_the_call(pathspecs)?);

        Ok(dirty)
    }

    /// Those of the `dirty` files that are untracked, or may be by then.
    pub(super) fn untracked_after_unstaging(&self, dirty: Vec<Dirty>) -> Result<Vec<Dirty>> {
        let unstages = self
            .earlier
            .iter()
            .any(|earlier| matches!(earlier.op, GitOp::Unstage | GitOp::Restage { .. }));
        let head = self.checkout.head_tree()?;
        let mut untracked = Vec::new();
        for file in dirty {
            if file.state == DirtyState::Untracked
                || (unstages && self.checkout.entry(head, &file.path)?.is_none())
            {
                untracked.push(file);
            }
        }
        Ok(untracked)
    }
}
