//! Passes uncommitted edits from one session to another. Who may do that is decided by the callers.

use log::debug;
use sha2::{Digest, Sha256};

use crate::attribution;
use crate::error::Result;
use crate::model::{Author, Handover, Lease, RepoPath, SessionId, Version};
use crate::state::{Snapshot, Transaction};
use crate::text::{hex, now};

#[derive(Debug, Clone, Copy)]
pub enum HandedBy<'a> {
    /// Whoever ran the verb, by the name that the record gives them.
    Caller(&'a str),
    /// The agent replaced the session, as on `/clear`. Both are one line of work, so the old session
    /// is not named as a co-author.
    Replacement,
}

/// Passes `from`'s edits of a file, and its lease, to `to`. The file must just have been observed.
pub fn hand_over(
    state: &mut Transaction<'_>,
    path: &RepoPath,
    from: &SessionId,
    to: &SessionId,
    by: HandedBy<'_>,
) -> Result<Handover> {
    debug!("{path}: handed from {from} to {to}");
    let handover = Handover {
        path: path.clone(),
        from: from.clone(),
        to: to.clone(),
        content_sha256: content_sha256(state, path)?,
        by: match by {
            HandedBy::Caller(name) => name.to_owned(),
            HandedBy::Replacement => from.as_str().to_owned(),
        },
        at: now(),
    };
    if let Some(lease) = state.stored_lease(path)?
        && lease.session == *from
    {
        let lease = Lease {
            session: to.clone(),
            since: handover.at,
            written: true,
            call: None,
            head_blob: lease.head_blob,
        };
        state.set_lease(path, Some(lease))?;
    }
    state.add_handover(handover.clone(), matches!(by, HandedBy::Replacement));
    Ok(handover)
}

/// The SHA-256 of the working file's bytes. A removed file counts as empty.
fn content_sha256(state: &Snapshot<'_>, path: &RepoPath) -> Result<String> {
    if let Some(Version {
        sha256: Some(recorded),
        ..
    }) = state.file(path)?.current_version()
    {
        return Ok(recorded.clone());
    }
    if let Some(file) = state.checkout().working_file(path, None)?
        && let Some(sha256) = state.versions(path).name(&file)?.sha256
    {
        return Ok(sha256);
    }
    Ok(hex(&Sha256::digest([])))
}

/// Passes everything that `from` has in this worktree to `to`, including lost edits and staged changes.
pub fn hand_everything_over(
    state: &mut Transaction<'_>,
    from: &SessionId,
    to: &SessionId,
    by: HandedBy<'_>,
) -> Result<Vec<Handover>> {
    let mut handovers = Vec::new();
    for path in state.paths_of(from)? {
        attribution::observe(state, &path)?;
        state.update_file(&path, |record| {
            for lost in record.lost.iter_mut().filter(|lost| lost.session == *from) {
                lost.journal.pass(&Author::from(from), to);

                lost.session = to.clone();
            }
            if let Some(cut) = record.cut.as_mut().filter(|cut| cut.session == *from) {
                cut.journal.pass(&Author::from(from), to);
                cut.session = to.clone();
            }
            if matches!(by, HandedBy::Replacement) {
                record.forget_coauthor(from);
            }
            for change in &mut record.unconfirmed {
                if change.session == *from {
                    change.session = to.clone();
                }
            }
            if let Some((session, _)) = &mut record.index_only
                && session == from
            {
                *session = to.clone();
            }
        })?;
        if state.file(&path)?.has_edits_of(from) {
            handovers.push(hand_over(state, &path, from, to, by)?);
        } else {
            state.drop_stale_path(from, &path)?;
        }
    }
    Ok(handovers)
}
