//! Finds the working files that were written or removed since a given time.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::ffi::OsStrExt;

use gix::index::entry::Mode as IndexMode;
use gix::worktree::stack::state::ignore;
use jiff::Timestamp;
use rustix::io::Errno;
use serde::{Deserialize, Serialize};

use super::ctime_walk::{self, FolderScan, FolderToScan};
use super::{Checkout, Pathspecs, Untracked};
use crate::error::{Context, Result};
use crate::model::{Oid, RepoPath};

/// A digest of a folder's path and inode. It changes when another folder takes that path.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct FolderId(u64);

impl FolderId {
    fn new(path: &RepoPath, inode: u64) -> Self {
        // If another build of tama hashes differently, every file is merely looked at once more.
        let mut hasher = DefaultHasher::new();
        (path, inode).hash(&mut hasher);
        Self(hasher.finish())
    }
}

#[derive(Default)]
pub struct WalkedChanges {
    /// The files that were written or removed.
    pub files: BTreeSet<RepoPath>,
    /// Every folder that was walked.
    pub folders: BTreeSet<FolderId>,
    /// The submodules and other checkouts that the walk met and did not enter.
    pub nested: Vec<(RepoPath, Checkout)>,
}

impl Checkout {
    /// The files inside the folders `under` that were written since `since`, and the files of `tree`
    /// that were removed. Ignored files, nested repositories and names that are not UTF-8 are left
    /// out. A file that was rewritten with the same contents is included.
    pub fn files_changed_since(
        &self,
        since: Timestamp,
        under: &[RepoPath],
        tree: Oid,
    ) -> Result<BTreeSet<RepoPath>> {
        let mut changed = self.walk_changes(since, under, tree, None)?.files;
        changed.retain(RepoPath::is_utf8);
        Ok(changed)
    }

    /// Like [`Self::files_changed_since`], with all that the walk finds.
    ///
    /// The files of a moved folder keep their change times. So given the `known_folders` of an earlier
    /// walk, it counts every file of any other folder as changed.
    pub fn walk_changes(
        &self,
        since: Timestamp,
        under: &[RepoPath],
        tree: Oid,
        known_folders: Option<&BTreeSet<FolderId>>,
    ) -> Result<WalkedChanges> {
        let mut ignored = IgnoredPaths::new(self, tree)?;
        let mut found = WalkedChanges::default();
        let to_scan = |folder: &RepoPath, since| FolderToScan {
            path: OsStr::from_bytes(&folder.to_bytes()).into(),
            since,
        };
        let start = under.iter().map(|folder| to_scan(folder, Some(since)));
        ctime_walk::walk(self.root.as_std_path(), start.collect(), |scanned, scan| {
            let folder = RepoPath::from_any_bytes(scanned.path.as_os_str().as_bytes());
            let scan = match scan {
                Ok(scan) => scan,
                Err(Errno::ACCESS) => return Ok(Vec::new()),
                // A folder that is gone has lost all of its names.
                Err(_) => FolderScan {
                    all_names: Some(BTreeSet::new()),
                    ..FolderScan::default()
                },
            };
            if scan.has_dot_git
                && !folder.as_str().is_empty()
                && let Ok(Some(nested)) = Self::rooted_at(&self.file(&folder))
            {
                found.nested.push((folder, nested));
                return Ok(Vec::new());
            }
            let id = FolderId::new(&folder, scan.inode);
            if scanned.since.is_some() && known_folders.is_some_and(|known| !known.contains(&id)) {
                return Ok(vec![to_scan(&folder, None)]);
            }
            found.folders.insert(id);
            for written in ignored.filter(&folder, &scan.changed_files, IndexMode::FILE)? {
                found.files.insert(self.name_of(&written)?);
            }
            if let Some(on_disk) = &scan.all_names {
                let in_tree = self.other_spelling_in(tree, &folder)?;
                let in_tree = in_tree.as_ref().unwrap_or(&folder);
                found
                    .files
                    .extend(self.removed_files(tree, in_tree, on_disk, &scan.subfolders)?);
            }
            let subfolders = ignored.filter(&folder, &scan.subfolders, IndexMode::DIR)?;
            Ok(subfolders
                .iter()
                .map(|folder| to_scan(folder, scanned.since))
                .collect())
        })?;
        Ok(found)
    }

    /// Whether `tree` has a file or a folder at `path`.
    pub fn tree_has(&self, tree: Oid, path: &RepoPath) -> Result<bool> {
        Ok(self.object_at(tree, path)?.is_some())
    }

    /// The files that `tree` has in `folder`, at any depth, below a name that is not `on_disk`, or that
    /// has changed between being a file and being one of the `subfolders`.
    fn removed_files(
        &self,
        tree: Oid,
        folder: &RepoPath,
        on_disk: &BTreeSet<OsString>,
        subfolders: &BTreeSet<OsString>,
    ) -> Result<Vec<RepoPath>> {
        let folder_id = match self.object_at(tree, folder)? {
            Some((mode, id)) if mode.is_tree() => id,
            _ => return Ok(Vec::new()),
        };
        let mut removed = Vec::new();
        for entry in self.tree_entries(folder_id)? {
            let name = OsStr::from_bytes(&entry.filename);
            let was_folder = entry.mode.is_tree() || entry.mode.is_commit();
            if on_disk.contains(name) && subfolders.contains(name) == was_folder {
                continue;
            }
            let path = folder.join(&RepoPath::from_any_bytes(&entry.filename));
            if entry.mode.is_tree() {
                let nothing = BTreeSet::new();
                removed.extend(self.removed_files(tree, &path, &nothing, &nothing)?);
            } else {
                removed.push(path);
            }
        }
        // The disk may only spell a name differently.
        if self.name_rules()?.is_some() {
            removed.retain(|path| self.stamp(path).is_none() || self.file(path).is_dir());
        }
        // Files outside a sparse checkout are missing too, and only Git knows which those are.
        if !removed.is_empty() && self.config_bool("core.sparseCheckout")? == Some(true) {
            let within = Pathspecs {
                directory: &self.root,
                patterns: &[folder.pathspec()],
            };
            let dirty = self.scan(within, Untracked::None)?;
            removed.retain(|path| dirty.iter().any(|dirty| dirty.path == *path));
        }
        Ok(removed)
    }
}

/// The paths that an ignore rule matches and that are not tracked in `tree`.
struct IgnoredPaths<'a> {
    checkout: &'a Checkout,
    tree: Oid,
    rules: gix::AttributeStack<'a>,
}

impl<'a> IgnoredPaths<'a> {
    fn new(checkout: &'a Checkout, tree: Oid) -> Result<Self> {
        let repository = checkout.repository()?;
        let empty_index = gix::index::State::new(repository.object_hash());
        let source = ignore::Source::WorktreeThenIdMappingIfNotSkipped;
        let rules = repository
            .excludes(&empty_index, None, source)
            .cannot("read the ignore rules of", &checkout.root)?;
        Ok(Self {
            checkout,
            tree,
            rules,
        })
    }

    /// The paths of `names` in `folder`, without those that are ignored.
    fn filter(
        &mut self,
        folder: &RepoPath,
        names: &BTreeSet<OsString>,
        mode: IndexMode,
    ) -> Result<Vec<RepoPath>> {
        let mut kept = Vec::new();
        for name in names {
            let path = folder.join(&RepoPath::from_any_bytes(name.as_bytes()));
            let matches_a_rule = self
                .rules
                .at_entry(gix::bstr::BStr::new(&path.to_bytes()), Some(mode))
                .cannot("read the ignore rules of", &path)?
                .is_excluded();
            if !matches_a_rule || self.checkout.tree_has(self.tree, &path)? {
                kept.push(path);
            }
        }
        Ok(kept)
    }
}
