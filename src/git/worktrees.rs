//! Lists a checkout's worktrees and submodules.

use camino::{Utf8Path, Utf8PathBuf};

use super::{Checkout, resolve_links};
use crate::error::Result;

impl Checkout {
    /// Every worktree of the repository that exists on disk, the main one first.
    pub fn worktrees(&self) -> Result<Vec<Checkout>> {
        let mut worktrees = vec![Self::find(&self.root)?];
        if !self.common_dir.join("worktrees").exists() {
            return Ok(worktrees);
        }
        for root in self.listed_worktree_roots()? {
            if let Some(worktree) = Self::rooted_at(&root)?
                && worktree.common_dir == self.common_dir
                && !worktrees.iter().any(|known| known.is_root(&worktree.root))
            {
                worktrees.push(worktree);
            }
        }
        worktrees.sort_by(|a, b| a.worktree.cmp(&b.worktree));
        Ok(worktrees)
    }

    /// The folders that Git has on record as worktrees. Some may be gone.
    fn listed_worktree_roots(&self) -> Result<Vec<Utf8PathBuf>> {
        let listing = self.git(["worktree", "list", "--porcelain"]).text()?;
        let mut roots: Vec<Utf8PathBuf> = listing
            .lines()
            .filter_map(|line| line.strip_prefix("worktree "))
            .map(Utf8PathBuf::from)
            .collect();
        // For a submodule's main worktree, Git lists the Git folder instead of the root.
        let config = self.common_dir.join("config");
        let core_worktree = self.git(["config", "--file", config.as_str(), "core.worktree"]);
        if let Some(main_root) = core_worktree.text_if_found()? {
            roots.push(self.common_dir.join(main_root));
        }
        Ok(roots)
    }

    /// The submodules that are checked out here, including nested ones.
    pub fn submodules(&self) -> Result<Vec<Checkout>> {
        let mut submodules = Vec::new();
        for path in self.declared_submodule_paths()? {
            if let Some(submodule) = Self::rooted_at(&self.root.join(path))?
                && submodule.root != self.root
                && submodule.root.starts_with(&self.root)
            {
                let nested = submodule.submodules()?;
                submodules.push(submodule);
                submodules.extend(nested);
            }
        }
        Ok(submodules)
    }

    fn declared_submodule_paths(&self) -> Result<Vec<String>> {
        if !self.root.join(".gitmodules").is_file() {
            return Ok(Vec::new());
        }
        let keys = r"^submodule\..*\.path$";
        let command = self.git([
            "config",
            "--file",
            ".gitmodules",
            "-z",
            "--get-regexp",
            keys,
        ]);
        let settings = command.text_if_found()?.unwrap_or_default();
        Ok(settings
            .split('\0')
            .filter_map(|setting| setting.split_once('\n'))
            .map(|(_key, path)| path.to_owned())
            .collect())
    }

    /// The checkout whose root is exactly `root`.
    pub fn rooted_at(root: &Utf8Path) -> Result<Option<Checkout>> {
        let root = resolve_links(root)?;
        Ok(Self::containing_resolved(&root)?.filter(|checkout| checkout.root == root))
    }
}
