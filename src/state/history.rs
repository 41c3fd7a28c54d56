//! The log of every saved version, for `tama restore --list`, and the settings for how much is kept.

use std::os::unix::fs::MetadataExt;

use camino::Utf8PathBuf;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::git::Checkout;
use crate::model::{Author, RepoPath, Version, WorktreeId};
use crate::store::log;

const DEFAULT_KEEP_DAYS: i64 = 30;
const DEFAULT_KEEP_SIZE: i64 = 512 << 20;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SavedVersion {
    pub worktree: WorktreeId,
    pub path: RepoPath,
    pub by: Author,
    pub after: Version,
    pub at: Timestamp,
    /// The file's permission bits, if not everyone could read it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub private_mode: Option<u32>,
}

impl SavedVersion {
    pub(super) fn new(checkout: &Checkout, path: &RepoPath, by: Author, after: Version) -> Self {
        let status = checkout.file_of_any_name(path).symlink_metadata();
        let mode = status.ok().map(|status| status.mode() & 0o777);
        Self {
            worktree: checkout.worktree.clone(),
            path: path.clone(),
            by,
            after,
            at: Timestamp::now(),
            private_mode: mode.filter(|mode| mode & 0o004 == 0),
        }
    }
}

pub(super) fn location(checkout: &Checkout) -> Utf8PathBuf {
    checkout.state_dir().join("history.jsonl")
}

/// The saved versions in this worktree, newest first.
pub fn newest_first(checkout: &Checkout) -> Result<Vec<SavedVersion>> {
    let mut all: Vec<SavedVersion> = log::read(&location(checkout))?;
    all.retain(|saved| saved.worktree == checkout.worktree);
    all.reverse();
    Ok(all)
}

/// Whether a session's version of `path` has been saved since `time`. Older entries are not read.
pub fn was_saved_since(checkout: &Checkout, path: &RepoPath, time: Timestamp) -> Result<bool> {
    for saved in log::newest_first::<SavedVersion>(&location(checkout))? {
        let saved = saved?;
        if saved.at < time {
            break;
        }
        if saved.path == *path && saved.worktree == checkout.worktree && saved.by != Author::Unowned
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Anything older than this is forgotten, unless an uncommitted edit needs it.
pub fn retention_cutoff(checkout: &Checkout) -> Result<Timestamp> {
    let days = checkout
        .config_int("tama.keepDays")?
        .unwrap_or(DEFAULT_KEEP_DAYS)
        .clamp(0, 36_500);
    Ok(Timestamp::now() - SignedDuration::from_hours(days * 24))
}

pub fn size_limit(checkout: &Checkout) -> Result<i64> {
    Ok(checkout
        .config_int("tama.keepSize")?
        .unwrap_or(DEFAULT_KEEP_SIZE))
}
