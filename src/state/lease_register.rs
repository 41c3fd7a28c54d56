//! `tama-edit-leases.json`: who holds which file, and the newest handovers.

use std::collections::HashSet;

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

use super::pages::{Pages, Recent};
use crate::error::Result;
use crate::git::Checkout;
use crate::model::{Handover, Lease, WorktreeId};
use crate::store::Durability;
use crate::store::{document, log};

/// Older handovers move to a log that no hook reads, so the register stays small.
const HANDOVERS_KEPT: usize = 16;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct LeaseRegister {
    pub(super) leases: Recent<Lease>,
    /// The older leases, once there have been hundreds.
    #[serde(default, skip_serializing_if = "Pages::is_empty")]
    pub(super) pages: Pages<Lease>,
    handovers: Vec<StoredHandover>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct StoredHandover {
    number: u64,
    worktree: WorktreeId,
    #[serde(flatten)]
    pub handover: Handover,
    /// The receiver replaced the giver, as on `/clear`.
    #[serde(default)]
    pub is_replacement: bool,
    /// The file's journal may still name the old session. The register is written first, so if the
    /// process is killed in between, the next one to read it finishes the handover.
    pending: bool,
}

impl LeaseRegister {
    /// The path of the register and of its lock, without an extension.
    pub(super) fn stem(checkout: &Checkout) -> Utf8PathBuf {
        checkout.common_dir.join("tama-edit-leases")
    }

    pub fn path(checkout: &Checkout) -> Utf8PathBuf {
        Self::stem(checkout).with_extension("json")
    }

    pub(super) fn older_handovers_path(checkout: &Checkout) -> Utf8PathBuf {
        checkout.state_dir().join("handovers.jsonl")
    }

    pub(super) fn read(checkout: &Checkout) -> Result<Self> {
        Ok(document::read(&Self::path(checkout))?.unwrap_or_default())
    }

    pub(super) fn write(&mut self, checkout: &Checkout, durability: Durability) -> Result<()> {
        let surplus = self.handovers.len().saturating_sub(HANDOVERS_KEPT);
        let moved = self.handovers[..surplus]
            .iter()
            .take_while(|stored| !stored.pending)
            .count();
        log::append(
            &Self::older_handovers_path(checkout),
            &self.handovers[..moved],
            Durability::Synced,
        )?;
        self.handovers.drain(..moved);
        self.pages.write(checkout, &mut self.leases, durability)?;
        document::write_with_spare(
            self.pages.format_version(),
            &Self::path(checkout),
            self,
            durability,
        )
    }

    pub(super) fn add_handover(
        &mut self,
        worktree: WorktreeId,
        handover: Handover,
        is_replacement: bool,
    ) {
        let number = self.handovers.last().map_or(1, |last| last.number + 1);
        self.handovers.push(StoredHandover {
            number,
            worktree,
            handover,
            is_replacement,
            pending: true,
        });
    }

    /// Returns the pending handovers of `worktree`, and marks them as finished.
    pub(super) fn take_pending_handovers(&mut self, worktree: &WorktreeId) -> Vec<StoredHandover> {
        let mut pending = Vec::new();
        for stored in &mut self.handovers {
            if stored.pending && stored.worktree == *worktree {
                stored.pending = false;
                pending.push(stored.clone());
            }
        }
        pending
    }

    pub(super) fn all_handovers(&self, checkout: &Checkout) -> Result<Vec<Handover>> {
        let mut all: Vec<StoredHandover> = log::read(&Self::older_handovers_path(checkout))?;
        all.extend(self.handovers.iter().cloned());
        // A process killed while it moved a handover to the log leaves it in both places.
        let mut seen = HashSet::new();
        all.retain(|stored| {
            stored.worktree == checkout.worktree && seen.insert((stored.number, stored.handover.at))
        });
        Ok(all.into_iter().map(|stored| stored.handover).collect())
    }
}
