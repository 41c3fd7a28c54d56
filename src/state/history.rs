//! The log of every saved version, for `tama restore --list`, and the pruning of old versions.

use std::collections::HashSet;
use std::os::unix::fs::MetadataExt;

use camino::Utf8PathBuf;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::{Backup, Copies, FileRecord, FileVersions, losses};
use crate::error::Result;
use crate::git::Checkout;
use crate::model::{Author, Loss, RepoPath, Version, WorktreeId};
use crate::store;
use crate::store::{document, log};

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

/// Removes the versions that no journal, backup or loss needs, if they are too old or do not fit in `tama.keepSize`.
/// The caller holds the lock.
pub fn prune(checkout: &Checkout) -> Result<()> {
    let mut kept = needed_by_journals(checkout)?;
    kept.extend(Backup::prune(checkout)?);
    let cutoff = retention_cutoff(checkout)?;
    losses::update(checkout, |losses| {
        losses.retain(|loss| loss.at > cutoff);
        let versions = losses.iter().flat_map(Loss::versions);
        kept.extend(versions.filter_map(|version| version.sha256.clone()));
    })?;
    let mut space_left = size_limit(checkout)?;
    let mut history: Vec<SavedVersion> = log::read(&location(checkout))?;
    for saved in history.iter().rev().take_while(|saved| saved.at > cutoff) {
        if let Some(sha256) = &saved.after.sha256
            && !kept.contains(sha256)
        {
            space_left -= FileVersions::stored_size(checkout, sha256).unwrap_or(0) as i64;
            if space_left < 0 {
                break;
            }
            kept.insert(sha256.clone());
        }
    }
    history.retain(|saved| {
        saved
            .after
            .sha256
            .as_ref()
            .is_some_and(|sha256| kept.contains(sha256))
    });
    log::rewrite(&location(checkout), &history)?;
    for file in store::files_in(&Copies(checkout).folder())? {
        if !kept.contains(Copies::sha256_in_name(&file)) {
            store::remove(&file)?;
        }
    }
    Ok(())
}

/// The SHA-256 of every version that uncommitted or lost edits refer to, in any worktree.
fn needed_by_journals(checkout: &Checkout) -> Result<HashSet<String>> {
    let mut needed = HashSet::new();
    for record in document::read_folder::<FileRecord>(&FileRecord::folder(checkout))? {
        let lost = record.lost.iter().map(|lost| &lost.journal);
        let cut = record.cut.as_ref().map(|cut| &cut.journal);
        for journal in lost.chain(&record.journal).chain(cut) {
            needed.extend(
                journal
                    .versions()
                    .filter_map(|version| version.sha256.clone()),
            );
        }
    }
    Ok(needed)
}
