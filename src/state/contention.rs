//! The log of refused writes, from which `tama status` finds the files that sessions keep contending for.

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::git::Checkout;
use crate::model::{FileRequest, RepoPath};
use crate::store::Durability;
use crate::store::log::{self, LogContents};

/// Only this many of the newest requests, and none older than `MAX_AGE`, count.
const REQUESTS_KEPT: usize = 200;
const MAX_AGE: SignedDuration = SignedDuration::from_hours(7 * 24);
const MIN_REQUESTS: usize = 3;

#[derive(Serialize, Deserialize)]
pub(super) struct LoggedRequest {
    path: RepoPath,
    at: Timestamp,
}

pub(super) fn location(checkout: &Checkout) -> Utf8PathBuf {
    checkout.state_dir().join("requests.jsonl")
}

fn newest(checkout: &Checkout) -> Result<Vec<LoggedRequest>> {
    log::newest_first(&location(checkout))?
        .take(REQUESTS_KEPT)
        .collect()
}

/// The caller holds the lock.
pub(super) fn record<'r>(
    checkout: &Checkout,
    requests: impl Iterator<Item = &'r FileRequest>,
) -> Result<()> {
    let logged: Vec<_> = requests
        .map(|request| LoggedRequest {
            path: request.path.clone(),
            at: request.since,
        })
        .collect();
    log::append(&location(checkout), &logged, Durability::Written)
}

/// Forgets the requests that no longer count.
pub(super) fn prune(checkout: &Checkout) -> Result<()> {
    LogContents::<LoggedRequest>::read(&location(checkout))?
        .retain(|newer, _| newer < REQUESTS_KEPT, || super::lock(checkout))
}

/// The files that were requested at least three times lately, with how often.
pub fn contended_files(checkout: &Checkout) -> Result<BTreeMap<RepoPath, usize>> {
    let mut counts = BTreeMap::new();
    for LoggedRequest { path, at } in newest(checkout)? {
        if Timestamp::now().duration_since(at) < MAX_AGE {
            *counts.entry(path).or_default() += 1;
        }
    }
    counts.retain(|_, count| *count >= MIN_REQUESTS);
    Ok(counts)
}
