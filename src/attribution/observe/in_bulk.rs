//! Keeps the lock short for everyone else while many files, or large ones, are looked at.

use super::{Writer, long_journals, observe_with};
use crate::error::Result;
use crate::git::WorkingFile;
use crate::model::{Journal, RepoPath};
use crate::state::{Overlay, ReadAhead};
use crate::store;

/// Observes each of `paths`. Others may take the lock in between; see [`make_way`].
pub fn observe_each<'p>(
    state: &mut Overlay<'_>,
    paths: impl IntoIterator<Item = &'p RepoPath>,
) -> Result<()> {
    for path in paths {
        make_way(state, path)?;
        observe_with(state, path, Writer::Unknown)?;
    }
    Ok(())
}

/// To be called before each file of a loop that observes files. If the file is large, it is hashed and
/// copied now, without the lock. And every few milliseconds others get the lock.
///
/// Either way the changes so far are saved, and the state may have changed when this returns. So a
/// decision that must hold for several files at once is made after such a loop, not in it.
pub fn make_way(state: &mut Overlay<'_>, path: &RepoPath) -> Result<()> {
    if state.locked_at().is_none() {
        return Ok(());
    }
    state.let_others_in()?;
    long_journals::follow_head_ahead(state, path)?;
    read_ahead_if_large(state, path)
}

fn read_ahead_if_large(state: &mut Overlay<'_>, path: &RepoPath) -> Result<()> {
    let checkout = state.checkout();
    let stamp = store::stamp(&checkout.file(path));
    let Some(stamp) = stamp.filter(|stamp| stamp.is_large()) else {
        return Ok(());
    };
    let (head, record) = (state.head_entry(path)?, state.file(path)?);
    let recorded = record.journal.as_ref().map_or(head, Journal::last);
    let seen = record.journal.as_ref().and_then(|journal| journal.seen);
    if seen == Some(stamp)
        || state.last_look(path, stamp, recorded).is_some()
        || (head.is_none() && checkout.attributes_of(path)?.ignored)
    {
        return Ok(());
    }
    let (versions, read_at) = (state.versions(path), state.locked_at());
    let (file, kept) = state.without_lock(|| {
        let file = checkout.working_file_like(path, head, recorded)?;
        let Some(file) = file else {
            return Ok((None, None));
        };
        if Some(file.entry) == recorded {
            let unchanged = WorkingFile {
                bytes: None,
                ..file
            };
            return Ok((Some(unchanged), None));
        }
        // If the copy fails, observing tries again and reports it.
        let keep = || versions.keep_after(&file, record.current_version()).ok();
        let kept = (Some(file.entry) != head).then(keep);
        Ok((Some(file), kept.flatten()))
    })?;
    let read = ReadAhead {
        head,
        recorded,
        stamp,
        read_at,
        file,
        kept,
    };
    state.add_read_ahead(path, read);
    Ok(())
}
