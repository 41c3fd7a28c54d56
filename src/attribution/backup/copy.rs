//! Copies one checkout's files into the version store, unless the previous backup has them.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use crate::error::Result;
use crate::git::{Checkout, WorkingFile};
use crate::model::{Entry, FileStamp, Mode, Oid, RepoPath, Version};
use crate::state::{
    CheckoutBackup, FileBackup, FileCopy, FileRecord, FileVersions, Limits, is_skipped,
};
use crate::store;

pub struct Copier<'a> {
    /// The checkout whose store takes the copies.
    pub outer: &'a Checkout,
    /// Where `checkout` lies in `outer`.
    pub folder: &'a RepoPath,
    pub checkout: &'a Checkout,
    pub limits: Limits,
    pub previous: Option<&'a CheckoutBackup>,
    pub previous_taken: Timestamp,
    pub last_call_ended: Option<Timestamp>,
}

impl Copier<'_> {
    /// Backs up those of `paths` that differ from `tree`. If they are too large together, the largest
    /// are left out.
    pub fn copy_files(
        &self,
        tree: Oid,
        paths: &BTreeSet<RepoPath>,
    ) -> Result<BTreeMap<RepoPath, FileBackup>> {
        let mut stamped = Vec::new();
        for path in paths {
            let status = self.checkout.file_of_any_name(path).symlink_metadata();
            stamped.push((path, status.ok().as_ref().map(store::stamp_of)));
        }
        stamped.sort_by_key(|(_, stamp)| stamp.map(FileStamp::size));
        let mut space_left = self.limits.total_size;
        let mut files = BTreeMap::new();
        for (path, stamp) in stamped {
            let size = stamp.map_or(0, FileStamp::size);
            let fits = size <= self.limits.file_size.min(space_left);
            if let Some(file) = self.copy_file(tree, path, stamp, fits)? {
                if file.copy.version().is_some() {
                    space_left = space_left.saturating_sub(size);
                }
                files.insert(path.clone(), file);
            }
        }
        Ok(files)
    }

    /// `None` if the file is as `tree` has it.
    fn copy_file(
        &self,
        tree: Oid,
        path: &RepoPath,
        stamp: Option<FileStamp>,
        fits: bool,
    ) -> Result<Option<FileBackup>> {
        let known = self.previous.and_then(|previous| previous.files.get(path));
        let head = match (known, self.previous) {
            (Some(known), Some(previous)) if previous.tree == tree => known.head,
            _ => self.checkout.entry_of_any_name(tree, path)?,
        };
        let known = known.filter(|known| known.head == head);
        // A second write in the clock tick of the previous backup would not have changed the stamp.
        let is_older = stamp.is_none_or(|stamp| stamp.changed() < self.previous_taken);
        let unchanged = known.filter(|known| known.stamp == stamp);
        if let Some(known) = unchanged
            && is_older
            && known
                .copy
                .version()
                .is_some_and(|version| self.is_stored(version))
        {
            return Ok(Some(known.clone()));
        }
        let copy = match stamp {
            None => head.map(|_| FileCopy::NothingToCopy),
            Some(_) if !fits => Some(FileCopy::TooLarge),
            Some(_) => self
                .read_and_copy(path, head, known.and_then(|known| known.copy.version()))
                .unwrap_or_else(|error| Some(FileCopy::Failed(error.to_string()))),
        };
        let written_during_call = match (unchanged, stamp, self.last_call_ended) {
            (Some(known), _, _) => known.written_during_call,
            (None, Some(stamp), Some(ended)) => {
                // A write in the clock tick in which the call ended may be the operator's.
                (self.previous_taken..ended).contains(&stamp.changed())
            }
            _ => false,
        };
        Ok(copy.map(|copy| FileBackup {
            stamp,
            head,
            copy,
            written_during_call,
        }))
    }

    fn is_stored(&self, version: &Version) -> bool {
        let is_stored = |sha256| FileVersions::stored_size(self.outer, sha256).is_some();
        version.sha256.as_deref().is_some_and(is_stored)
    }

    /// `None` if the file is as HEAD has it.
    fn read_and_copy(
        &self,
        path: &RepoPath,
        head: Option<Entry>,
        previous: Option<&Version>,
    ) -> Result<Option<FileCopy>> {
        let file = self.checkout.working_file_of_any_name(path, head, head)?;
        if file.as_ref().map(|file| file.entry) == head {
            return Ok(None);
        }
        let Some(file) = file.filter(|file| file.entry.mode != Mode::Submodule) else {
            return Ok(Some(FileCopy::NothingToCopy));
        };
        // A file that is new to the backups may have a recorded version, which its copy can build on.
        let outer_path = self.folder.join(path);
        let record = FileRecord::read(self.outer, &outer_path).ok();
        let previous = previous.or(record.as_ref().and_then(FileRecord::current_version));
        let version = self.versions(&outer_path).keep_after(&file, previous)?;
        Ok(Some(FileCopy::Whole(version)))
    }

    /// Copies the `staged` versions that no working file holds. Git keeps no reference to one that
    /// leaves the index.
    pub fn copy_staged_only(
        &self,
        staged: &BTreeMap<RepoPath, Entry>,
        files: &BTreeMap<RepoPath, FileBackup>,
        skipped: &BTreeMap<RepoPath, usize>,
    ) -> Result<BTreeMap<RepoPath, Version>> {
        let mut copies = BTreeMap::new();
        for (path, entry) in staged {
            let working = files.get(path).and_then(|file| file.copy.version());
            if working.is_some_and(|working| working.entry.blob == entry.blob)
                || entry.mode == Mode::Submodule
                || is_skipped(skipped, path)
            {
                continue;
            }
            let known = self
                .previous
                .and_then(|previous| previous.staged_only.get(path));
            let version = match known {
                Some(known) if known.entry == *entry && self.is_stored(known) => {
                    Some(known.clone())
                }
                _ => self.copy_blob(path, *entry)?,
            };
            if let Some(version) = version {
                copies.insert(path.clone(), version);
            }
        }
        Ok(copies)
    }

    fn copy_blob(&self, path: &RepoPath, entry: Entry) -> Result<Option<Version>> {
        let size = self.checkout.blob_size(entry.blob)?;
        if size.is_none_or(|size| size > self.limits.file_size) {
            return Ok(None);
        }
        let mut bytes = self.checkout.blob(entry.blob)?;
        if entry.mode != Mode::Link {
            bytes = self.checkout.smudged(path, &bytes)?;
        }
        let file = WorkingFile {
            entry,
            bytes: Some(bytes),
        };
        self.versions(&self.folder.join(path)).keep(&file).map(Some)
    }

    fn versions<'p>(&'p self, outer_path: &'p RepoPath) -> FileVersions<'p> {
        FileVersions {
            checkout: self.outer,
            path: outer_path,
        }
    }
}
