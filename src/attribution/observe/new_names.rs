//! Keeps a file's edits with their authors when Git changes how its name is spelled.
//!
//! Where case is ignored, that happens to a file that nobody has touched. The new file `src/n.txt`
//! is `Src/n.txt` once a pull has renamed its folder. And after `git mv README.md readme.md`, a mere
//! `git reset` makes the file `README.md` again.
//!
//! The operator may also rename a file that a session has edited. Its record moves to the new name,
//! and the rename itself is nobody's:
//!
//! | | `Foo.ts` | `foo.ts` |
//! |---|---|---|
//! | Before | the session's edit | |
//! | After `git mv Foo.ts foo.ts` | an unowned removal | an unowned copy of HEAD's `Foo.ts`, then the session's edit |
//! | Once that is committed | | the session's edit |

use log::debug;

use super::{Writer, observe_with};
use crate::error::Result;
use crate::git::NameRules;
use crate::lines;
use crate::messages::notices;
use crate::model::{Author, Lease, Notice, RepoPath, WriteEvidence};
use crate::state::Overlay;

/// Follows every leased file to the name that it has now.
pub fn follow_new_names(state: &mut Overlay<'_>) -> Result<()> {
    let checkout = state.checkout();
    if checkout.name_rules()?.is_none() {
        return Ok(());
    }
    let mut renamed = Vec::new();
    for (path, lease) in state.stored_leases()? {
        if lease.head_blob.is_none() || checkout.is_other_spelling(path)? {
            renamed.push(path.clone());
        }
    }
    for path in &renamed {
        follow(state, path, Writer::Unknown)?;
    }
    Ok(())
}

/// Acts if `path` is the old or the new name of such a file.
pub(super) fn follow(state: &mut Overlay<'_>, path: &RepoPath, writer: Writer<'_>) -> Result<()> {
    let checkout = state.checkout();
    let Some(rules) = checkout.name_rules()? else {
        return Ok(());
    };
    let Some(old) = recorded_spelling(state, rules, path)? else {
        return Ok(());
    };
    let name = checkout.name_of(path)?;
    let is_file = |status: std::fs::Metadata| !status.is_dir();
    if old == name
        || state.file(&old)?.current_version().is_none()
        || !checkout.file_status(&name)?.is_some_and(is_file)
    {
        return Ok(());
    }
    let has_two_records = state.file(&name)?.journal.is_some();
    match (state.head_entry(&old)?, state.head_entry(&name)?) {
        (Some(_), Some(_)) => Ok(()),
        (None, None) if has_two_records => Ok(()),
        (None, None) => move_record(state, &old, &name),
        (None, Some(_)) if state.file(&name)?.has_session_edits() => {
            if old == checkout.spelling_on_disk(rules, path)? {
                take_back_rename(state, &old, &name)?;
            }
            Ok(())
        }
        _ if state.file(&old)?.has_session_edits()
            && !state.file(&name)?.has_session_edits()
            && !is_renamed_by_call(state, &old, writer) =>
        {
            move_record(state, &old, &name)?;
            observe_with(state, &old, Writer::Known(&Author::Unowned)).map(drop)
        }
        _ => Ok(()),
    }
}

/// The spelling of `path` whose record may hold the file's contents.
fn recorded_spelling(
    state: &Overlay<'_>,
    rules: NameRules,
    path: &RepoPath,
) -> Result<Option<RepoPath>> {
    let checkout = state.checkout();
    let record = state.file(path)?;
    if record.journal.is_none() {
        return checkout.other_spelling_in(state.head()?.tree, path);
    }
    if record.current_version().is_some() {
        return Ok(Some(path.clone()));
    }
    if checkout.stamp(path).is_none() {
        return Ok(None);
    }
    // The file was recorded as removed, and is back.
    for leased in state.stored_leases()?.into_keys() {
        if leased != path && checkout.is_same_name(leased, path)? {
            return Ok(Some(leased.clone()));
        }
    }
    checkout.spelling_on_disk(rules, path).map(Some)
}

/// A session's own rename is recorded like any other: as its removal of one file, and a new one.
fn is_renamed_by_call(state: &Overlay<'_>, old: &RepoPath, writer: Writer<'_>) -> bool {
    let mut calls = Vec::from_iter(state.calls());
    if let Writer::EndingCall(call) = writer {
        calls.push(call);
    }
    calls
        .iter()
        .any(|call| call.evidence.for_path(old) >= Some(WriteEvidence::KnownTool))
}

fn move_record(state: &mut Overlay<'_>, old: &RepoPath, new: &RepoPath) -> Result<()> {
    debug!("{old} is now {new}");
    let head = state.head_entry(new)?;
    let (mut journal, unconfirmed) = state.update_file(old, |record| {
        (
            record.journal.take(),
            std::mem::take(&mut record.unconfirmed),
        )
    })?;
    if let Some(journal) = &mut journal
        && journal.head.is_some()
        && head.is_none()
    {
        lines::start_as_new_file(journal);
    }
    state.update_file(new, |record| {
        record.journal = journal;
        record.unconfirmed = unconfirmed;
    })?;
    let lease = state.stored_lease(old)?.cloned().map(|lease| Lease {
        head_blob: head.map(|head| head.blob),
        ..lease
    });
    state.set_lease(old, None)?;
    state.set_lease(new, lease)
}

/// The file that one session renamed from `name` to `renamed` is as that session left it, and has its
/// old name. Its contents become the session's edit under that name.
fn take_back_rename(state: &mut Overlay<'_>, renamed: &RepoPath, name: &RepoPath) -> Result<()> {
    let checkout = state.checkout();
    let (Some(added), Some(removed)) = (
        state.file(renamed)?.journal.clone(),
        state.file(name)?.journal.clone(),
    ) else {
        return Ok(());
    };
    let authors = Vec::from_iter(added.authors());
    let [Author::Session(session)] = authors[..] else {
        return Ok(());
    };
    let working = checkout.working_file(name, removed.head)?;
    let is_untouched = working.map(|file| file.entry) == added.last();
    if !is_untouched || removed.last().is_some() || !removed.has_edits_of(session) {
        return Ok(());
    }
    for path in [name, renamed] {
        observe_with(state, path, Writer::Known(&Author::from(session)))?;
    }
    state.notify(session, Notice::Text(notices::RENAME_UNSTAGED.to_owned()))
}
