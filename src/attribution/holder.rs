//! Keeps a file's lease in line with whose edits the file holds.

use log::debug;

use crate::error::Result;
use crate::model::{Author, Journal, Lease, RepoPath};
use crate::state::Overlay;
use crate::text::now;

/// Notes that the holder's edits have been seen, or ends the lease once they are gone: a later change
/// to the file is not the holder's.
pub fn update_lease(state: &mut Overlay<'_>, path: &RepoPath, journal: &Journal) -> Result<()> {
    let Some(lease) = state.stored_lease(path)? else {
        return Ok(());
    };
    if journal.has_edits_of(&lease.session) {
        let written = Lease {
            written: true,
            ..lease.clone()
        };
        state.set_lease(path, Some(written))?;
    } else if lease.written {
        debug!("{path}: the lease of {} ends with its edits", lease.session);
        state.set_lease(path, None)?;
    }
    Ok(())
}

/// Leases a file that nobody holds, if all of its changes are one session's.
pub fn lease_to_sole_author(state: &mut Overlay<'_>, path: &RepoPath) -> Result<()> {
    let record = state.file(path)?;
    let Some(journal) = &record.journal else {
        return Ok(());
    };
    let authors = Vec::from_iter(journal.authors());
    if let [Author::Session(session)] = authors[..]
        && state.stored_lease(path)?.is_none()
        && !state.checkout().attributes_of(path)?.shared
    {
        debug!("{path}: leased to {session}, its only author");
        let lease = Lease {
            session: session.clone(),
            since: now(),
            head_blob: journal.head.map(|head| head.blob),
            written: true,
            call: None,
        };
        state.set_lease(path, Some(lease))?;
    }
    Ok(())
}
