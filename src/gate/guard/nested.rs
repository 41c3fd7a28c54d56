//! Refuses a Git command that would discard someone else's work in a submodule or another worktree.

use super::Guard;
use crate::error::Result;
use crate::gate::claims::Claims;
use crate::git::{Checkout, DirtyState, Untracked, resolve_links};
use crate::messages::shell_guard::Harm;
use crate::shell::{NestedCheckouts, NestedFiles};

impl Guard<'_> {
    pub(super) fn check_nested(
        &self,
        checkouts: &NestedCheckouts,
        files: NestedFiles,
    ) -> Result<()> {
        let claims = Claims::default();
        for checkout in self.find_nested(checkouts)? {
            // Without tama there, even the session's own edits would look like someone else's.
            if !checkout.is_protected() {
                continue;
            }
            let inner = Guard {
                possibly_dirty: None,
                checkout: &checkout,
                directory: &checkout.root,
                earlier: &[],
                claims: &claims,
                named: Vec::new(),
                ..*self
            };
            let mut dirty = inner.scan(&[], Untracked::All)?;
            dirty.retain(|dirty| match files {
                NestedFiles::Tracked => dirty.state != DirtyState::Untracked,
                NestedFiles::Untracked => dirty.state == DirtyState::Untracked,
                NestedFiles::All => true,
            });
            inner.require_own(Harm::DiscardIn(&checkout.root), dirty)?;
        }
        Ok(())
    }

    fn find_nested(&self, checkouts: &NestedCheckouts) -> Result<Vec<Checkout>> {
        match checkouts {
            NestedCheckouts::Submodules { paths, recursive } => {
                self.find_submodules(paths, *recursive)
            }
            NestedCheckouts::SubmodulesIfConfigured => {
                match self.checkout.config_bool("submodule.recurse")? {
                    Some(true) => self.checkout.submodules(),
                    _ => Ok(Vec::new()),
                }
            }
            NestedCheckouts::Worktree(name) => {
                let Some(worktree) = self.find_worktree(name)? else {
                    return Ok(Vec::new());
                };
                let mut found = worktree.submodules()?;
                found.insert(0, worktree);
                Ok(found)
            }
        }
    }

    fn find_submodules(&self, paths: &[String], recursive: bool) -> Result<Vec<Checkout>> {
        let mut folders = Vec::new();
        for path in paths {
            folders.push(resolve_links(&self.directory.join(path))?);
        }
        let all = self.checkout.submodules()?;
        let mut found = Vec::new();
        for submodule in &all {
            let root = &submodule.root;
            let is_named =
                folders.is_empty() || folders.iter().any(|folder| root.starts_with(folder));
            let is_in_another = all
                .iter()
                .any(|outer| outer.root != *root && root.starts_with(&outer.root));
            if is_named && (recursive || !is_in_another) {
                found.push(submodule.clone());
            }
        }
        Ok(found)
    }

    /// As Git does, this takes `name` for the end of a worktree's path if only one ends so, and
    /// otherwise for a path.
    fn find_worktree(&self, name: &str) -> Result<Option<Checkout>> {
        let worktrees = self.checkout.worktrees()?;
        let by_suffix: Vec<_> = worktrees
            .iter()
            .filter(|worktree| worktree.root.ends_with(name))
            .collect();
        let root = match by_suffix[..] {
            [only] => only.root.clone(),
            _ => resolve_links(&self.directory.join(name))?,
        };
        Ok(worktrees
            .into_iter()
            .find(|worktree| worktree.is_root(&root)))
    }
}
