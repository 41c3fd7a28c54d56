//! Lets a call run a printed remedy and then retry what was refused.
//!
//! In `tama session adopt --path a.txt && git restore a.txt`, the file is still unowned when the call is
//! checked. The claim says that it will be the session's by the time Git runs.

use std::collections::BTreeSet;

use camino::Utf8Path;

use crate::error::Result;
use crate::git::{Checkout, resolve_folders};
use crate::model::{Author, Oid, RepoPath, SessionId};
use crate::shell::Claim;
use crate::state::{Snapshot, path_lists};

/// The claims of one call.
#[derive(Debug, Default)]
pub struct Claims {
    /// Each with the folder that its command runs in.
    typed: Vec<(RepoPath, Claim)>,
    /// The unowned files that it adopts by naming one of tama's lists.
    listed: BTreeSet<RepoPath>,
}

impl Claims {
    pub fn add(&mut self, checkout: &Checkout, folder: RepoPath, claim: Claim) {
        if let Claim::Unowned(typed) = &claim
            && let Ok(Some(paths)) = path_lists::read(checkout, typed)
        {
            self.listed.extend(paths);
        } else {
            self.typed.push((folder, claim));
        }
    }

    /// Whether the call adopts `commit`, by the id that a refusal prints.
    pub fn cover_commit(&self, commit: Oid) -> bool {
        let id = commit.to_string();
        self.typed
            .iter()
            .any(|(_, claim)| matches!(claim, Claim::Commit(typed) if id.starts_with(typed)))
    }

    /// Whether `owner`'s changes of `path` will be out of `session`'s way.
    pub fn cover(
        &self,
        state: &Snapshot<'_>,
        session: &SessionId,
        owner: &Author,
        path: &RepoPath,
    ) -> Result<bool> {
        if *owner == Author::Unowned && self.listed.contains(path) {
            return Ok(true);
        }
        for (folder, claim) in &self.typed {
            let names_path = |typed: &str| names(state.checkout(), folder, typed, path);
            let covers = match (claim, owner) {
                (Claim::Unowned(typed), Author::Unowned)
                | (Claim::OnceFree(typed), Author::Session(_)) => names_path(typed),
                (Claim::EditsOf { from, to, path }, Author::Session(owner)) => {
                    owner.as_str().starts_with(from)
                        && to
                            .as_ref()
                            .is_none_or(|to| session.as_str().starts_with(to))
                        && path.as_deref().is_none_or(names_path)
                        && !state.is_running(owner)?
                }
                _ => false,
            };
            if covers {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// Whether `typed` means `path` or a folder above it. A verb reads a path from its working folder, or
/// else from the root.
fn names(checkout: &Checkout, folder: &RepoPath, typed: &str, path: &RepoPath) -> bool {
    let resolve = |base: &Utf8Path| {
        let real = resolve_folders(&base.join(typed)).ok()?;
        checkout.relative_path(&real).ok()?
    };
    let near = resolve(&checkout.file(folder));
    let exists = |near: &RepoPath| checkout.file(near).symlink_metadata().is_ok();
    match near {
        Some(near) if path.is_within(&near) => true,
        Some(near) if exists(&near) => false,
        _ => resolve(&checkout.root).is_some_and(|named| path.is_within(&named)),
    }
}
