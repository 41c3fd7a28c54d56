//! Renames that change only the case or Unicode form of a name, where the file system ignores those.

use std::collections::BTreeSet;

use super::Checkout;
use super::names::NameRules;
use crate::error::Result;
use crate::model::{Oid, RepoPath};
use crate::store;

impl Checkout {
    /// If the disk now has the file or folder `new` in that spelling, stages its rename as `git mv`
    /// would have. Git itself takes no notice of `mv README.md readme.md`.
    pub fn stage_case_rename(&self, new: &RepoPath) -> Result<()> {
        let Some(rules) = self.name_rules()? else {
            return Ok(());
        };
        let on_disk = self.spelling_on_disk(rules, new)?;
        let is_renamed = on_disk.as_path().file_name() == new.as_path().file_name()
            && store::stamp(&self.file(new)).is_some();
        if is_renamed {
            self.respell_in_index(rules, new)?;
        }
        Ok(())
    }

    /// Makes `path` the name of the file that tama has just written there, on disk and in the index.
    pub fn name_written_file(&self, path: &RepoPath) -> Result<()> {
        self.forget_listings();
        let Some(rules) = self.name_rules()? else {
            return Ok(());
        };
        if !self.is_other_spelling(path)? {
            return Ok(());
        }
        self.respell_in_index(rules, path)?;
        let on_disk = self.spelling_on_disk(rules, path)?;
        for (old, new) in on_disk
            .as_path()
            .ancestors()
            .zip(path.as_path().ancestors())
        {
            let Some(name) = new
                .file_name()
                .filter(|name| Some(*name) != old.file_name())
            else {
                continue;
            };
            // A folder keeps its spelling for the other files in it, if the index can overrule that.
            let old = RepoPath::new(old.as_str());
            if !self.index_has(rules, &old)? || self.tree_has(self.head_tree()?, &old)? {
                let old = self.file(&old);
                store::writing(&old, std::fs::rename(&old, old.with_file_name(name)))?;
            }
        }
        self.forget_listings();
        Ok(())
    }

    /// A file that `tree` has at or below `path`, and that is not among the `removed`.
    pub fn file_left_in(
        &self,
        tree: Oid,
        path: &RepoPath,
        removed: &BTreeSet<&RepoPath>,
    ) -> Result<Option<RepoPath>> {
        let Some((mode, id)) = self.object_at(tree, path)? else {
            return Ok(None);
        };
        let mut to_visit = vec![(path.clone(), mode, id)];
        while let Some((path, mode, id)) = to_visit.pop() {
            if mode.is_tree() {
                for entry in self.tree_entries(id)? {
                    let inner = path.join(&RepoPath::from_any_bytes(&entry.filename));
                    to_visit.push((inner, entry.mode, entry.oid));
                }
            } else if !removed.contains(&path) {
                return Ok(Some(path));
            }
        }
        Ok(None)
    }

    /// Moves the index's entries at or below any other spelling of `new` to `new`.
    fn respell_in_index(&self, rules: NameRules, new: &RepoPath) -> Result<()> {
        let key = rules.key(new.as_str());
        let mut renames = Vec::new();
        for old in self.paths_in_index()? {
            let mut beginnings = old.as_path().ancestors();
            if !old.is_within(new)
                && let Some(beginning) = beginnings.find(|path| rules.key(path.as_str()) == key)
            {
                let rest = &old.as_str()[beginning.as_str().len()..];
                let renamed = RepoPath::new(format!("{}{rest}", new.as_str()));
                renames.push((old, renamed));
            }
        }
        self.rename_in_index(&renames)
    }
}
