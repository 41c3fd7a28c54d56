//! Removes the stored versions that nothing needs, once they are too old or take too much space.
//!
//! Others go on storing versions meanwhile. Each is in the store a moment before any record refers to
//! it, so a copy that was written or reused lately, and has not been logged since, is spared.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::os::unix::fs::MetadataExt;

use camino::{Utf8Path, Utf8PathBuf};
use jiff::{SignedDuration, Timestamp};

use crate::error::{Absent, Context, Result};
use crate::git::Checkout;
use crate::model::Loss;
use crate::state::history::{self, SavedVersion};
use crate::state::{Backup, Copies, FileRecord, lock, losses};
use crate::store::log::{self, LogContents};
use crate::store::{self, document};

/// A record refers to a copy well within this time of its being written.
const TIME_TO_RECORD: SignedDuration = SignedDuration::from_mins(5);

/// A name in the version store. The names of one pack have the same inode, size and time.
struct StoredCopy {
    path: Utf8PathBuf,
    inode: u64,
    disk_size: u64,
    modified: Option<Timestamp>,
}

/// The unneeded versions that stay take at most `room` bytes. Returns the size of all that is left.
pub(super) fn prune(checkout: &Checkout, room: u64) -> Result<u64> {
    let copies = stored_copies(checkout)?;
    let log = LogContents::<SavedVersion>::read(&history::location(checkout))?;
    // A transaction logs a version before it saves the journal, so one that is under way has to end.
    drop(lock(checkout)?);
    let needed = needed_versions(checkout)?;
    let cutoff = history::retention_cutoff(checkout)?;
    let logged: Vec<&SavedVersion> = log.entries().collect();
    let kept = newest_that_fit(&logged, &copies, &needed, cutoff, room);
    let unrecorded = perhaps_unrecorded(&logged, &copies);

    let mut left = HashMap::new();
    for (sha256, copy) in &copies {
        let sha256 = sha256.as_str();
        let stays = needed.contains(sha256) || kept.contains(sha256) || unrecorded.contains(sha256);
        if stays || !remove_unless_reused(copy)? {
            left.insert(copy.inode, copy.disk_size);
        }
    }
    let is_listed = |saved: &SavedVersion| {
        let sha256 = sha256_of(saved);
        needed.contains(sha256) || (kept.contains(sha256) && saved.at > cutoff)
    };
    log.retain(|_, saved| is_listed(saved), || lock(checkout))?;
    Ok(left.values().sum())
}

fn modified_time(status: &fs::Metadata) -> Option<Timestamp> {
    Timestamp::new(status.mtime(), status.mtime_nsec() as i32).ok()
}

fn sha256_of(saved: &SavedVersion) -> &str {
    saved.after.sha256.as_deref().unwrap_or_default()
}

/// By SHA-256. What a killed writer left is among them, under its temporary name.
fn stored_copies(checkout: &Checkout) -> Result<HashMap<String, StoredCopy>> {
    let mut copies = HashMap::new();
    for path in store::files_in(&Copies(checkout).folder())? {
        if let Some(status) = path.metadata().or_absent().cannot("read", &path)? {
            let sha256 = Copies::sha256_in_name(&path).to_owned();
            let copy = StoredCopy {
                inode: status.ino(),
                disk_size: status.len().max(status.blocks() * 512),
                modified: modified_time(&status),
                path,
            };
            copies.insert(sha256, copy);
        }
    }
    Ok(copies)
}

/// The SHA-256 of every version that backups, journals and losses refer to, in any worktree. A version
/// passes between them in that order, so it cannot slip by while they are read.
fn needed_versions(checkout: &Checkout) -> Result<HashSet<String>> {
    let mut needed = Backup::prune(checkout)?;
    for location in document::paths_in(&FileRecord::folder(checkout))? {
        if let Some(record) = document::read::<FileRecord>(&location)? {
            let versions = record.journals().flat_map(|journal| journal.versions());
            needed.extend(versions.filter_map(|version| version.sha256.clone()));
        }
    }
    for loss in log::read::<Loss>(&losses::location(checkout))? {
        needed.extend(loss.versions().filter_map(|version| version.sha256.clone()));
    }
    Ok(needed)
}

/// The `logged` versions since `cutoff`, from the newest back, until they fill `room`. A pack counts
/// once, and not at all if it has to stay anyway.
fn newest_that_fit<'l>(
    logged: &[&'l SavedVersion],
    copies: &HashMap<String, StoredCopy>,
    needed: &HashSet<String>,
    cutoff: Timestamp,
    mut room: u64,
) -> HashSet<&'l str> {
    let needed_copies = needed.iter().filter_map(|sha256| copies.get(sha256));
    let mut counted: HashSet<u64> = needed_copies.map(|copy| copy.inode).collect();
    let mut kept = HashSet::new();
    for saved in logged.iter().rev().take_while(|saved| saved.at > cutoff) {
        if let Some(copy) = copies.get(sha256_of(saved))
            && counted.insert(copy.inode)
        {
            let Some(rest) = room.checked_sub(copy.disk_size) else {
                break;
            };
            room = rest;
        }
        kept.insert(sha256_of(saved));
    }
    kept
}

/// The copies that some process may be about to refer to.
fn perhaps_unrecorded<'c>(
    logged: &[&SavedVersion],
    copies: &'c HashMap<String, StoredCopy>,
) -> HashSet<&'c str> {
    let mut last_logged: HashMap<u64, Timestamp> = HashMap::new();
    for saved in logged {
        if let Some(copy) = copies.get(sha256_of(saved)) {
            last_logged.insert(copy.inode, saved.at);
        }
    }
    let logged: HashSet<&str> = logged.iter().map(|saved| sha256_of(saved)).collect();
    let lately = Timestamp::now() - TIME_TO_RECORD;
    let mut unrecorded = HashSet::new();
    for (sha256, copy) in copies {
        let is_logged_since =
            logged.contains(sha256.as_str()) && Some(last_logged[&copy.inode]) >= copy.modified;
        if copy.modified > Some(lately) && !is_logged_since {
            unrecorded.insert(sha256.as_str());
        }
    }
    unrecorded
}

/// Whoever reuses a copy first changes its time. Once it has been moved aside that fails, and they store
/// the version again. So its time is looked at once more in between.
fn remove_unless_reused(copy: &StoredCopy) -> Result<bool> {
    let is_reused = |path: &Utf8Path| {
        path.metadata()
            .is_ok_and(|status| modified_time(&status) != copy.modified)
    };
    if is_reused(&copy.path) {
        return Ok(false);
    }
    let aside = copy.path.with_file_name(".being-removed");
    let remove = || {
        fs::rename(&copy.path, &aside)?;
        if is_reused(&aside) {
            fs::rename(&aside, &copy.path)?;
            return Ok(false);
        }
        fs::remove_file(&aside)?;
        Ok(true)
    };
    let removed = store::writing(&copy.path, remove().or_absent())?;
    Ok(removed.unwrap_or(true))
}
