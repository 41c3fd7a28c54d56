//! The list of a checkout's uncommitted files at one moment. Their bytes are in the version store.
//!
//! Each worktree has a latest backup, from which the next one is made. Each open call that may write
//! files it does not name has its own. Both are only ever replaced whole, and need no lock.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs::{self, File};

use camino::Utf8PathBuf;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::{Activity, FileVersions, history};
use crate::error::Result;
use crate::git::{Checkout, FolderId};
use crate::model::{
    Entry, FileStamp, LinkedWorktree, Oid, OpenCall, RepoPath, Uncopied, UncopiedCause, Version,
};
use crate::store::{self, document, log};

const DEFAULT_KEEP_FILES: i64 = 5000;
/// A call is open well within this time of its backup being taken.
const TIME_TO_OPEN_CALL: SignedDuration = SignedDuration::from_mins(5);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Backup {
    /// The file system's time just before the files were looked at.
    pub taken: Timestamp,
    /// When Git last listed the files. Backups since have looked only at what changed.
    pub listed: Timestamp,
    pub limits: Limits,
    /// The checkout itself at the empty path, and each submodule or other repository inside it.
    pub checkouts: BTreeMap<RepoPath, CheckoutBackup>,
    /// They have backups of their own, and are listed so that the removal of one is noticed.
    pub other_worktrees: Vec<LinkedWorktree>,
}

/// What one checkout's backup may hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    pub files: usize,
    pub file_size: u64,
    pub total_size: u64,
}

/// Its paths are relative to that checkout's own root.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CheckoutBackup {
    pub git_dir: Utf8PathBuf,
    /// HEAD's tree.
    pub tree: Oid,
    pub index: Option<FileStamp>,
    /// Of `.git/info/exclude`.
    pub excludes: Option<FileStamp>,
    pub folders: BTreeSet<FolderId>,
    /// The working files that differ from HEAD.
    pub files: BTreeMap<RepoPath, FileBackup>,
    /// The index's entries that differ from HEAD.
    pub staged: BTreeMap<RepoPath, Entry>,
    /// The index differs from HEAD in nothing, not even by a removal or a conflict.
    #[serde(default)]
    pub is_index_clean: bool,
    /// The copies of those that the working file does not hold.
    pub staged_only: BTreeMap<RepoPath, Version>,
    /// The folders that did not fit in the limits, each with its number of uncommitted files.
    pub skipped: BTreeMap<RepoPath, usize>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FileBackup {
    /// `None` if the file was removed.
    pub stamp: Option<FileStamp>,
    pub head: Option<Entry>,
    pub copy: FileCopy,
    /// It was written while a session's program ran, as a build's output is.
    pub written_during_call: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FileCopy {
    Whole(Version),

    /// The file was removed, or is a submodule.
    NothingToCopy,
    TooLarge,
    /// With the cause.
    Failed(String),
}

impl FileCopy {
    pub fn version(&self) -> Option<&Version> {
        match self {
            Self::Whole(version) => Some(version),
            Self::NothingToCopy | Self::TooLarge | Self::Failed(_) => None,
        }
    }
}

impl CheckoutBackup {
    /// Whether `path` lies in a folder that was left out, so that what it held is not known.
    pub fn has_skipped(&self, path: &RepoPath) -> bool {
        is_skipped(&self.skipped, path)
    }
}

/// The files that lie directly in the root are skipped under the empty path, which covers no others.
pub fn is_skipped(skipped: &BTreeMap<RepoPath, usize>, path: &RepoPath) -> bool {
    skipped.keys().any(|folder| match folder.as_str() {
        "" => !path.as_str().contains('/'),
        _ => path.is_within(folder),
    })
}

impl Limits {
    pub fn of(checkout: &Checkout) -> Result<Self> {
        let files = checkout.config_int("tama.keepFiles")?;
        Ok(Self {
            files: files.unwrap_or(DEFAULT_KEEP_FILES).max(0) as usize,
            file_size: FileVersions::size_limit(checkout)?,
            total_size: history::size_limit(checkout)?.max(0) as u64,
        })
    }
}

impl Backup {
    fn folder(checkout: &Checkout) -> Utf8PathBuf {
        checkout.state_dir().join("backups")
    }

    fn latest_location(checkout: &Checkout) -> Utf8PathBuf {
        let name = store::file_name(checkout.worktree.as_str());
        Self::folder(checkout).join(format!("latest-{name}.json"))
    }

    fn call_location(checkout: &Checkout, name: &str) -> Utf8PathBuf {
        Self::folder(checkout).join(format!("call-{}.json", store::file_name(name)))
    }

    /// `None` also if it is damaged, since a new one can be made without it.
    pub fn latest(checkout: &Checkout) -> Option<Self> {
        document::read(&Self::latest_location(checkout)).ok()?
    }

    /// Like [`Self::latest`], but `None` if it lists hundreds of files.
    pub(super) fn latest_if_small(checkout: &Checkout) -> Option<Self> {
        let stamp = store::stamp(&Self::latest_location(checkout))?;
        (stamp.size() < 64 << 10).then(|| Self::latest(checkout))?
    }

    /// The uncommitted files as they were just before `call`; `None` if it names all that it writes.
    pub fn before(checkout: &Checkout, call: &OpenCall) -> Option<Self> {
        let name = call.shell.as_ref()?.backup.as_ref()?;
        document::read(&Self::call_location(checkout, name)).ok()?
    }

    /// The checkout's own files, without those of nested repositories.
    pub fn own(&self) -> Option<&CheckoutBackup> {
        self.checkouts.get(&RepoPath::default())
    }

    /// Every path of the checkout itself that `git status` could list; `None` if the backup cannot tell.
    pub fn possibly_dirty(&self) -> Option<Vec<RepoPath>> {
        let own = self
            .own()
            .filter(|own| own.is_index_clean && own.skipped.is_empty())?;
        let nested = self
            .checkouts
            .keys()
            .filter(|folder| !folder.as_str().is_empty());
        Some(own.files.keys().chain(nested).cloned().collect())
    }

    /// The time by the clock that stamps files, which may lag behind the system's clock.
    pub fn file_system_time(checkout: &Checkout) -> Result<Timestamp> {
        let folder = Self::folder(checkout);
        let status = store::temp_file_in(&folder).and_then(|file| file.as_file().metadata());
        Ok(store::stamp_of(&store::writing(&folder, status)?).changed())
    }

    /// Stores this as the latest backup, and for a call. Returns the name that the call is to keep.
    pub fn save(&self, checkout: &Checkout) -> Result<String> {
        let name = format!("{} {}", self.taken, std::process::id());
        document::write_unlocked(&Self::latest_location(checkout), self)?;
        document::write_unlocked(&Self::call_location(checkout, &name), self)?;
        Ok(name)
    }

    /// Removes the backup of a call that has ended or was refused, and notes the time.
    pub fn release(checkout: &Checkout, name: &str) {
        // Pruning removes whatever this fails to.
        let _ = fs::remove_file(Self::call_location(checkout, name));
        let marker = Self::latest_location(checkout).with_extension("released");
        let _ = File::create(marker);
    }

    /// When a call with a backup last ended in this worktree.
    pub fn last_released(checkout: &Checkout) -> Option<Timestamp> {
        let marker = Self::latest_location(checkout).with_extension("released");
        store::stamp(&marker).map(FileStamp::changed)
    }

    /// What is uncommitted and has no copy.
    pub fn uncopied(&self) -> Vec<Uncopied> {
        let mut uncopied = Vec::new();
        for (folder, backup) in &self.checkouts {
            for (path, files) in &backup.skipped {
                uncopied.push(Uncopied {
                    path: folder.join(path),
                    cause: UncopiedCause::TooManyFiles(*files),
                });
            }
            for (path, file) in &backup.files {
                let cause = match &file.copy {
                    FileCopy::TooLarge => UncopiedCause::TooLarge,
                    FileCopy::Failed(cause) => UncopiedCause::Failed(cause.clone()),
                    _ => continue,
                };
                let path = folder.join(path);
                uncopied.push(Uncopied { path, cause });
            }
        }
        uncopied
    }

    /// Every copy, with its path from the outermost checkout's root.
    pub fn versions(&self) -> Vec<(RepoPath, &Version)> {
        let mut versions = Vec::new();
        for (folder, backup) in &self.checkouts {
            for (path, version) in &backup.staged_only {
                versions.push((folder.join(path), version));
            }
            for (path, file) in &backup.files {
                if let Some(version) = file.copy.version() {
                    versions.push((folder.join(path), version));
                }
            }
        }
        versions
    }

    /// Removes the backups that killed hooks left, and returns the SHA-256 of every copy in the others.
    pub(super) fn prune(checkout: &Checkout) -> Result<HashSet<String>> {
        let of_open_calls = Self::locations_of_open_calls(checkout)?;
        let recently = Timestamp::now() - TIME_TO_OPEN_CALL;
        let mut needed = HashSet::new();
        for location in store::files_in(&Self::folder(checkout))? {
            let is_in_use = location
                .file_name()
                .is_some_and(|name| name.starts_with("latest-"))
                || of_open_calls.contains(&location)
                || store::stamp(&location).is_some_and(|stamp| stamp.changed() > recently);
            if !is_in_use {
                store::remove(&location)?;
            } else if let Ok(Some(backup)) = document::read::<Self>(&location) {
                for (_, version) in backup.versions() {
                    needed.extend(version.sha256.clone());
                }
            }
        }
        Ok(needed)
    }

    fn locations_of_open_calls(checkout: &Checkout) -> Result<HashSet<Utf8PathBuf>> {
        let mut locations = HashSet::new();
        for path in store::files_in(&Activity::folder(checkout))? {
            let Some(activity) = log::newest_first::<Activity>(&path)?.next().transpose()? else {
                continue;
            };
            for call in activity.calls {
                if let Some(name) = call.shell.and_then(|watch| watch.backup) {
                    locations.insert(Self::call_location(checkout, &name));
                }
            }
        }
        Ok(locations)
    }
}
