//! Stands in for the commit review when a `git commit` will run with Git's hooks off.

use super::Guard;
use crate::attribution;
use crate::error::Result;
use crate::git::{Dirty, DirtyState, Untracked};
use crate::messages::shell_guard::Harm;

impl Guard<'_> {
    /// Works out from the command line which files the commit would take, and refuses if any of them
    /// holds someone else's edits.
    pub(super) fn check_unhooked_commit(&self, all: bool, pathspecs: &[String]) -> Result<()> {
        self.require_own(Harm::Commit, self.files_to_be_committed(all, pathspecs)?)?;
        Ok(())
    }

    pub(super) fn check_unhooked_continue(&self) -> Result<()> {
        self.require_own(Harm::Continue, self.files_to_be_committed(false, &[])?)?;
        Ok(())
    }

    fn files_to_be_committed(&self, all: bool, pathspecs: &[String]) -> Result<Vec<Dirty>> {
        let mut taken = self.added_earlier_in_the_call(pathspecs)?;
        if all || !pathspecs.is_empty() {
            taken.extend(self.scan(pathspecs, Untracked::None)?);
        }
        if pathspecs.is_empty() {
            taken.extend(self.staged_by_others()?);
        }

        Ok(taken)
    }

    fn staged_by_others(&self) -> Result<Vec<Dirty>> {
        let mut state = self.preview()?;
        let mut staged = Vec::new();
        for change in self
            .checkout
            .staged(&self.checkout.shared_index(), state.head()?.tree)?
        {
            if !attribution::has_made(&mut state, &change.path, self.session, change.after)? {
                staged.push(Dirty {
                    path: change.path,
                    state: DirtyState::Staged,
                });
            }
        }
        Ok(staged)
    }
}
