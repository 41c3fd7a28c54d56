//! A build rewrites the lock file because a manifest has changed, whoever runs it. So the change is the
//! work of the session that edited the manifest.

use std::collections::BTreeSet;

use super::intent::Intent;
use crate::error::Result;
use crate::model::{RepoPath, SessionId, WriteEvidence};
use crate::process::PidVisibility;
use crate::state::Snapshot;

/// Notes each lock file of the call whose modified manifests are all held by other sessions.
pub fn find_owners(intent: &mut Intent, session: &SessionId) -> Result<()> {
    if intent.synced_lock_files.is_empty() {
        return Ok(());
    }
    let state = Snapshot::read(&intent.checkout, PidVisibility::Host)?;
    let mut owners = Vec::new();
    for (lock_file, manifest) in &intent.synced_lock_files {
        let folder = lock_file.as_path().parent().unwrap_or("".into());
        let is_manifest = |path: &RepoPath| {
            path.as_path().file_name() == Some(manifest) && path.as_path().starts_with(folder)
        };
        let mut editors: BTreeSet<&SessionId> = state
            .stored_leases_within(&RepoPath::new(folder.as_str()))?
            .into_iter()
            .filter(|(path, _)| is_manifest(path))
            .map(|(_, lease)| &lease.session)
            .collect();
        let mut files = intent.evidence.files.keys();
        if files.any(|path| {
            is_manifest(path) && intent.evidence.for_path(path) == Some(WriteEvidence::DirectWrite)
        }) {
            editors.insert(session);
        }
        // With several editors any will do, since the first of them to commit divides the file.
        if let Some(&editor) = editors.first()
            && !editors.contains(session)
        {
            owners.push((lock_file.clone(), editor.clone()));
        }
    }
    intent.watch().on_behalf_of.extend(owners);
    Ok(())
}
