//! Keeps the stored state from growing for ever. It reads without the checkout's lock, and takes that
//! only for a moment at a time, so no hook waits for it.
//!
//! Old entries go once a day, at a commit. The versions that nothing needs are also kept within
//! `tama.keepSize`. Pruning leaves three quarters of that, and runs again when either of the other two
//! eighths may be full: one holds new versions, and one those that were needed until a commit.

mod versions;

use std::fs::File;

use camino::{Utf8Path, Utf8PathBuf};
use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;

use super::{Activity, Copies, LeaseRegister, Session, contention, history, lock, losses, reviews};
use crate::error::Result;
use crate::git::Checkout;
use crate::process::PidVisibility;
use crate::store::log::LogContents;
use crate::store::{self, Durability};

const INTERVAL: SignedDuration = SignedDuration::from_hours(24);
/// This many reviews and handovers stay whatever their age. Reviews tell whose an unpushed commit is.
const ENTRIES_ALWAYS_KEPT: usize = 1000;

/// The part of a log's entry that pruning reads.
#[derive(Deserialize)]
struct Dated {
    at: Timestamp,
}

/// Whether the daily run is due. If so, it counts as done from now on.
pub fn begin_daily_run(checkout: &Checkout) -> Result<bool> {
    let marker = checkout.state_dir().join("tidied");
    if let Ok(modified) = marker.metadata().and_then(|status| status.modified())
        && let Ok(last_run) = Timestamp::try_from(modified)
        && Timestamp::now().duration_since(last_run) < INTERVAL
    {
        return Ok(false);
    }
    let _lock = lock(checkout)?;
    store::replace(&marker, b"", Durability::Written)?;
    Ok(true)
}

/// Forgets the sessions, log entries and versions that are older than `tama.keepDays`.
pub fn prune_all(checkout: &Checkout, visibility: PidVisibility) -> Result<()> {
    let Some(_turn) = take_turn(checkout)? else {
        return Ok(());
    };
    let cutoff = history::retention_cutoff(checkout)?;
    Session::forget_older_than(checkout, cutoff, visibility)?;
    for (log, always_kept) in [
        (losses::location(checkout), 0),
        (reviews::location(checkout), ENTRIES_ALWAYS_KEPT),
        (
            LeaseRegister::older_handovers_path(checkout),
            ENTRIES_ALWAYS_KEPT,
        ),
    ] {
        LogContents::<Dated>::read(&log)?.retain(
            |newer, entry| newer < always_kept || entry.at > cutoff,
            || lock(checkout),
        )?;
    }
    contention::prune(checkout)?;
    super::pages::prune(checkout)?;
    super::path_lists::prune(checkout, cutoff)?;
    remove_idle_files(checkout, cutoff)?;
    prune_versions(checkout)
}

/// To be called after a commit, which may have ended the need for many versions.
pub fn prune_versions_if_full(checkout: &Checkout) -> Result<()> {
    if full_marker(checkout).exists()
        && let Some(_turn) = take_turn(checkout)?
    {
        prune_versions(checkout)?;
    }
    Ok(())
}

/// To be called after versions were stored, and without the lock.
pub(super) fn prune_versions_if_grown(checkout: &Checkout) -> Result<()> {
    if Copies(checkout).growth() > eighths(checkout, 1)?
        && let Some(_turn) = take_turn(checkout)?
    {
        prune_versions(checkout)?;
    }
    Ok(())
}

fn prune_versions(checkout: &Checkout) -> Result<()> {
    Copies(checkout).reset_growth()?;
    let left = versions::prune(checkout, eighths(checkout, 6)?)?;
    if left > eighths(checkout, 7)? {
        store::replace(&full_marker(checkout), b"", Durability::Written)
    } else {
        store::remove(&full_marker(checkout))
    }
}

fn eighths(checkout: &Checkout, count: u64) -> Result<u64> {
    Ok(history::size_limit(checkout)?.max(0) as u64 / 8 * count)
}

/// Exists while the needed versions would not fit in `tama.keepSize` beside the others.
fn full_marker(checkout: &Checkout) -> Utf8PathBuf {
    checkout.state_dir().join("versions.full")
}

/// `None` while another process prunes.
fn take_turn(checkout: &Checkout) -> Result<Option<File>> {
    let path = checkout.state_dir().join("pruning.lock");
    let file = store::writing(&path, File::create(&path))?;
    Ok(file.try_lock().is_ok().then_some(file))
}

/// Removes the debug logs, and the activity of removed worktrees, if nothing was added since `cutoff`.
fn remove_idle_files(checkout: &Checkout, cutoff: Timestamp) -> Result<()> {
    let in_use: Vec<Utf8PathBuf> = checkout.worktrees()?.iter().map(Activity::path).collect();
    let mut files = store::files_in(&Activity::folder(checkout))?;
    files.retain(|file| file.extension() == Some("jsonl") && !in_use.contains(file));
    files.extend(["debug.log", "debug.log.1"].map(|name| checkout.state_dir().join(name)));
    let is_idle =
        |file: &Utf8Path| store::stamp(file).is_some_and(|stamp| stamp.changed() < cutoff);
    for file in files.iter().filter(|file| is_idle(file)) {
        store::remove(file)?;
    }
    Ok(())
}
