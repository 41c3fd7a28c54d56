//! Commits, trees and blobs, read in process.

use std::collections::BTreeMap;
use std::fs;

use gix::objs::tree::{Entry as TreeEntry, EntryKind};
use jiff::Timestamp;

use super::Checkout;
use crate::error::{Context, Error, Result};
use crate::model::{Change, Commit, Entry, Oid, RepoPath};

impl Checkout {
    /// Whether refs are stored in a reftable, which gix cannot read.
    pub(super) fn has_reftable(&self) -> bool {
        self.common_dir.join("reftable").is_dir()
    }

    /// The commit that HEAD names now; `None` on an unborn branch.
    pub fn head(&self) -> Result<Option<Oid>> {
        if self.has_reftable() {
            return self.resolve("HEAD");
        }
        if let Some(commit) = self.loose_branch_tip() {
            return Ok(Some(commit));
        }
        let head = self
            .repository()?
            .head()
            .cannot("read HEAD in", &self.git_dir)?;
        Ok(head.id().map(|id| Oid(id.detach())))
    }

    /// HEAD in the usual case, a branch with a file of its own, read without opening the repository.
    fn loose_branch_tip(&self) -> Option<Oid> {
        let head = fs::read_to_string(self.git_dir.join("HEAD")).ok()?;
        let branch = head.trim_end().strip_prefix("ref: refs/heads/")?;
        let tip = fs::read_to_string(self.common_dir.join("refs/heads").join(branch)).ok()?;
        tip.trim_end().parse().ok()
    }

    /// The full name of the branch that is checked out; `None` when HEAD is detached.
    pub fn branch(&self) -> Result<Option<String>> {
        if self.has_reftable() {
            return self
                .git(["symbolic-ref", "--quiet", "HEAD"])
                .text_if_found();
        }
        let name = self
            .repository()?
            .head_name()
            .cannot("read HEAD in", &self.git_dir)?;
        Ok(name.map(|name| name.as_bstr().to_string()))
    }

    /// The commit that `revision` names, if Git knows one.
    pub fn resolve(&self, revision: &str) -> Result<Option<Oid>> {
        let commit = format!("{revision}^{{commit}}");
        let found = self
            .git([
                "rev-parse",
                "--quiet",
                "--verify",
                "--end-of-options",
                &commit,
            ])
            .text_if_found()?;
        found.map(|id| id.parse()).transpose()
    }

    pub fn commit(&self, id: Oid) -> Result<Commit> {
        if id.0.kind() != self.repository()?.object_hash() {
            return Err(Error::failed(format!(
                "{id} is no object id of this repository"
            )));
        }
        let object = self
            .repository()?
            .find_commit(id.0)
            .cannot("read the commit", id)?;
        let commit = object.decode().cannot("read the commit", id)?;
        let time_of = |signature: Result<gix::actor::SignatureRef<'_>, _>| {
            Timestamp::from_second(signature.cannot("read the commit", id)?.seconds())
                .cannot("read the date of", id)
        };
        Ok(Commit {
            id,
            tree: Oid(commit.tree()),
            parents: commit.parents().map(Oid).collect(),
            author: commit.author.to_string(),
            authored: time_of(commit.author())?,
            committed: time_of(commit.committer())?,
            message: commit.message.to_string(),
        })
    }

    /// Name, address and date, as the commit spells them.
    pub fn committer_of(&self, id: Oid) -> Result<String> {
        let object = self
            .repository()?
            .find_commit(id.0)
            .cannot("read the commit", id)?;
        Ok(object
            .decode()
            .cannot("read the commit", id)?
            .committer
            .to_string())
    }

    /// The tree of `commit`, or the empty tree for `None`.
    pub fn tree_of(&self, commit: Option<Oid>) -> Result<Oid> {
        let repository = self.repository()?;
        let Some(id) = commit else {
            return Ok(Oid(gix::ObjectId::empty_tree(repository.object_hash())));
        };
        let tree = repository
            .find_commit(id.0)
            .cannot("read the commit", id)?
            .tree_id();
        Ok(Oid(tree.cannot("read the commit", id)?.detach()))
    }

    pub fn head_tree(&self) -> Result<Oid> {
        self.tree_of(self.head()?)
    }

    /// The file that `tree` holds at `path`. Like [`Self::file`], it finds no path that is not UTF-8.
    pub fn entry(&self, tree: Oid, path: &RepoPath) -> Result<Option<Entry>> {
        Ok(self
            .entry_of_any_name(tree, path)?
            .filter(|_| path.is_utf8()))
    }

    /// Like [`Self::entry`], and also finds a path that is not UTF-8.
    pub fn entry_of_any_name(&self, tree: Oid, path: &RepoPath) -> Result<Option<Entry>> {
        Ok(self
            .object_at(tree, path)?
            .and_then(|(mode, id)| Entry::new(mode.kind(), id)))
    }

    /// The file or the folder that `tree` holds at `path`.
    pub(super) fn object_at(
        &self,
        tree: Oid,
        path: &RepoPath,
    ) -> Result<Option<(gix::objs::tree::EntryMode, gix::ObjectId)>> {
        if path.as_str().is_empty() {
            return Ok(Some((EntryKind::Tree.into(), tree.0)));
        }
        let mut root = self
            .repository()?
            .find_tree(tree.0)
            .cannot("read the tree", tree)?;
        let found = root
            .peel_to_entry(path.to_bytes().split(|byte| *byte == b'/'))
            .cannot("read the tree", tree)?;
        Ok(found.map(|entry| (entry.mode(), entry.object_id())))
    }

    pub fn blob(&self, id: Oid) -> Result<Vec<u8>> {
        match self.repository()?.find_blob(id.0) {
            Ok(mut blob) => Ok(blob.take_data()),
            // In a partial clone, only Git itself can fetch a missing blob.
            Err(_) => self.git(["cat-file", "blob", &id.to_string()]).bytes(),
        }
    }

    /// The blob's size in bytes; `None` if the repository does not have it.
    pub fn blob_size(&self, id: Oid) -> Result<Option<u64>> {
        Ok(self
            .repository()?
            .try_find_header(id.0)
            .cannot("read the blob", id)?
            .map(|header| header.size()))
    }

    /// The id of a blob with these `bytes`. Nothing is written.
    pub fn hash_blob(&self, bytes: &[u8]) -> Result<Oid> {
        self.hash_blob_like(bytes, None)
    }

    /// Like [`Self::hash_blob`]. Any `other` id tells the hash function, without opening the repository.
    pub(super) fn hash_blob_like(&self, bytes: &[u8], other: Option<Oid>) -> Result<Oid> {
        let hash = match other {
            Some(other) => other.0.kind(),
            None => self.repository()?.object_hash(),
        };
        gix::objs::compute_hash(hash, gix::objs::Kind::Blob, bytes)
            .map(Oid)
            .cannot("hash", "a file")
    }

    pub fn write_blob(&self, bytes: &[u8]) -> Result<Oid> {
        let id = self
            .repository()?
            .write_blob(bytes)
            .cannot("write a blob to", &self.common_dir)?;
        Ok(Oid(id.detach()))
    }

    /// The entries directly in the tree `id`.
    pub(super) fn tree_entries(&self, id: gix::ObjectId) -> Result<Vec<TreeEntry>> {
        let object = self
            .repository()?
            .find_tree(id)
            .cannot("read the tree", id)?;
        let tree = object.decode().cannot("read the tree", id)?;
        Ok(tree.into_owned().entries)
    }

    /// Every file at which the trees differ, in path order. Equal subtrees are never opened.
    pub fn changes(&self, before: Oid, after: Oid) -> Result<Vec<Change>> {
        let mut changes = Vec::new();
        let mut folders = vec![(Vec::new(), Some(before.0), Some(after.0))];
        while let Some((prefix, old_tree, new_tree)) = folders.pop() {
            for (name, (old, new)) in self.entries_by_name(old_tree, new_tree)? {
                if old == new {
                    continue;
                }
                let path = [&prefix[..], &name].concat();
                // A name can be a file on one side and a folder on the other, so check both.
                if as_file(old) != as_file(new) {
                    changes.push(Change {
                        path: RepoPath::from_bytes(&path)?,
                        before: as_file(old),
                        after: as_file(new),
                    });
                }
                if as_folder(old) != as_folder(new) {
                    folders.push(([&path[..], b"/"].concat(), as_folder(old), as_folder(new)));
                }
            }
        }
        changes.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(changes)
    }

    /// Each name in either tree, with what the old and the new tree have under it.
    fn entries_by_name(
        &self,
        old_tree: Option<gix::ObjectId>,
        new_tree: Option<gix::ObjectId>,
    ) -> Result<BTreeMap<Vec<u8>, (DiffSide, DiffSide)>> {
        let mut names: BTreeMap<Vec<u8>, (DiffSide, DiffSide)> = BTreeMap::new();
        if let Some(tree) = old_tree {
            for entry in self.tree_entries(tree)? {
                let (old, _) = names.entry(entry.filename.into()).or_default();
                *old = Some((entry.mode.kind(), entry.oid));
            }
        }
        if let Some(tree) = new_tree {
            for entry in self.tree_entries(tree)? {
                let (_, new) = names.entry(entry.filename.into()).or_default();
                *new = Some((entry.mode.kind(), entry.oid));
            }
        }
        Ok(names)
    }

    /// What `commit` changed against its first parent.
    pub fn changes_of(&self, commit: &Commit) -> Result<Vec<Change>> {
        self.changes(self.tree_of(commit.parents.first().copied())?, commit.tree)
    }
}

/// What one tree of a diff has under a name.
type DiffSide = Option<(EntryKind, gix::ObjectId)>;

fn as_file(side: DiffSide) -> Option<Entry> {
    let (kind, id) = side?;
    Entry::new(kind, id)
}

fn as_folder(side: DiffSide) -> Option<gix::ObjectId> {
    match side {
        Some((EntryKind::Tree, id)) => Some(id),
        _ => None,
    }
}
