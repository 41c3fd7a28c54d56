//! Uses a call's backup to tell its writes from the changes that were there before.
//!
//! A backup writes no journals, since most of its files never change. So when a file without one is
//! observed during a call, what it held before the call becomes an unowned first step.

use std::collections::BTreeSet;

use crate::error::Result;
use crate::git::Checkout;
use crate::model::{Author, Entry, Journal, Mode, OpenCall, RepoPath, Step, StepKind, Version};
use crate::state::{Backup, FileCopy, Snapshot};

/// Corrects the list of files that a call with scopes may have `touched`. `git status` also lists the
/// files that it left alone, and nothing but the backup lists an untracked file that it removed.
pub fn correct_touched(
    checkout: &Checkout,
    call: &OpenCall,
    backup: &Backup,
    touched: &mut BTreeSet<RepoPath>,
) {
    let Some(before) = backup.own() else {
        return;
    };
    let has_lost_skipped_folder = before
        .skipped
        .keys()
        .any(|folder| !checkout.file(folder).exists());
    touched.retain(|path| {
        let stamp = checkout.stamp(path);
        let is_old = stamp.is_some_and(|stamp| stamp.changed() < backup.taken);
        match before.files.get(path) {
            Some(file) => file.stamp != stamp || (stamp.is_some() && !is_old),
            // An old file that is not listed was past the limits, or has come with a moved folder.
            None => !is_old || !(has_lost_skipped_folder || before.has_skipped(path)),
        }
    });
    for (path, file) in &before.files {
        if file.stamp.is_some() && call.may_write(path) && checkout.stamp(path).is_none() {
            touched.insert(path.clone());
        }
    }
}

/// What the file held before `call`, if it was untracked and tama had no record of it.
pub fn unowned_new_file(state: &Snapshot<'_>, call: &OpenCall, path: &RepoPath) -> Option<Entry> {
    let backup = state.backup_before(call)?;
    let file = backup
        .own()?
        .files
        .get(path)
        .filter(|file| file.head.is_none())?;
    Some(file.copy.version()?.entry)
}

/// `None` if the file was unmodified before the `ending` call, or else before the oldest open one.
pub fn journal_from_backup(
    state: &Snapshot<'_>,
    path: &RepoPath,
    ending: Option<&OpenCall>,
) -> Result<Option<Journal>> {
    let calls = state.calls();
    // A file that a call names was observed when that call began.
    if calls
        .iter()
        .any(|call| call.evidence.files.contains_key(path))
    {
        return Ok(None);
    }
    let Some(backup) = ending
        .into_iter()
        .chain(calls)
        .find_map(|call| state.backup_before(call))
    else {
        return Ok(None);
    };
    let Some(own) = backup.own() else {
        return Ok(None);
    };
    let head = state.head_entry(path)?;
    let before = match own.files.get(path) {
        Some(file) if file.head != head => return Ok(None),
        Some(file) => match &file.copy {
            FileCopy::Whole(version) => Some(version.clone()),
            FileCopy::NothingToCopy if file.stamp.is_none() => None,
            FileCopy::NothingToCopy => return Ok(None),
            FileCopy::TooLarge | FileCopy::Failed(_) => Some(unknown_contents(state, &backup)?),
        },
        None if own.has_skipped(path) => Some(unknown_contents(state, &backup)?),
        None => return Ok(None),
    };
    let mut journal = Journal::at(head);
    journal.push(Step::new(Author::Unowned, before, StepKind::Unchecked));
    Ok(Some(journal))
}

/// The id of no real blob stands for contents that were never read, so no commit can separate them.
fn unknown_contents(state: &Snapshot<'_>, backup: &Backup) -> Result<Version> {
    let stand_in = format!("not copied at {}", backup.taken);
    Ok(Version::from(Entry {
        mode: Mode::File,
        blob: state.checkout().hash_blob(stand_in.as_bytes())?,
    }))
}
