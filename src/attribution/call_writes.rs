//! Records the files that a call wrote, given its effects.

use std::collections::{BTreeSet, HashSet};

use super::Observation;
use super::call_effects::CallEffects;
use super::observe::{Writer, make_way, observe_modified_with, observe_with};
use super::{backup, has_made, lease_to_sole_author, signs, unconfirmed};
use crate::error::Result;
use crate::messages;
use crate::model::{
    Author, Change, Entry, Journal, Notice, NoticeKind, OpenCall, RepoPath, ShellEffect, Step,
    StepKind, UnconfirmedStage, Version, WriteEvidence,
};
use crate::state::{Overlay, Snapshot};

/// A program that changes more files than this has most likely filled a folder that should be ignored.
const MAX_UNNAMED_FILES: usize = 2000;

/// Returns whether a commit's hooks have any of the call's files stashed, so that it must be read again.
pub fn record(state: &mut Overlay<'_>, call: &OpenCall, effects: &CallEffects) -> Result<bool> {
    if let Some(notice) = &effects.unstaged_rename {
        state.notify(&call.session, Notice::Text(notice.clone()))?;
    }
    for change in &effects.uncommitted_by_reset {
        make_way(state, &change.path)?;
        record_reset(state, call, change)?;
    }
    let (touched, others): (Vec<&RepoPath>, _) = effects
        .touched
        .iter()
        .partition(|path| call.may_write(path));
    let with_evidence: BTreeSet<&RepoPath> = call.evidence.files.keys().chain(touched).collect();
    keep_moved_files_unowned(state, call, &with_evidence)?;

    let writer = Writer::EndingCall(call);
    let mut any_stashed = false;
    for path in with_evidence {
        make_way(state, path)?;
        any_stashed |= observe_with(state, path, writer)?.stashed;
    }
    any_stashed |= observe_modified_with(state, &call.session, &effects.modified, writer)?;
    for change in &effects.index_only {
        make_way(state, &change.path)?;
        record_index_only_change(state, call, change)?;
    }
    record_unnamed_files(state, call, &others, &effects.output)?;
    if let Some(watch) = &call.shell {
        unconfirmed::confirm_named(state, &call.session, &watch.named_to_git)?;
    }
    Ok(any_stashed)
}

/// Records the files that changed while the call's program ran, and for which it has no evidence.
fn record_unnamed_files(
    state: &mut Overlay<'_>,
    call: &OpenCall,
    paths: &[&RepoPath],
    output: &str,
) -> Result<()> {
    if !call.has_effect(ShellEffect::RunsUnknownProgram) {
        return Ok(());
    }
    let mut modified = 0;
    for path in paths {
        make_way(state, path)?;
        let file = observe_with(state, path, Writer::EndingCall(call))?;
        if is_created_by(state, call, path)? && signs::reports_creating(output, path) {
            unconfirmed::confirm(state, path, |change| change.is_from(call))?;
        }
        modified += usize::from(!file.matches_head());
        if modified > MAX_UNNAMED_FILES {
            let notice = messages::unconfirmed::too_many_files(MAX_UNNAMED_FILES);
            return state.notify(&call.session, Notice::Text(notice));
        }
    }
    Ok(())
}

/// Whether the step that created the file is an unconfirmed change of `call`.
fn is_created_by(state: &Snapshot<'_>, call: &OpenCall, path: &RepoPath) -> Result<bool> {
    let record = state.file(path)?;
    let Some(journal) = record
        .journal
        .as_ref()
        .filter(|journal| journal.base.is_none())
    else {
        return Ok(false);
    };
    let created = journal.steps.first().and_then(Step::entry);
    Ok(unconfirmed::changes_in(&record)
        .any(|change| change.is_from(call) && change.after == created))
}

/// Tells the session of a call that has ended which changes it left unconfirmed.
pub fn report_unconfirmed(state: &mut Overlay<'_>, call: &OpenCall) -> Result<()> {
    // This reads all of the session's records, which a plain write should not have to.
    if !call.has_effect(ShellEffect::RunsUnknownProgram) {
        return Ok(());
    }
    let mut paths = BTreeSet::new();
    for (path, change) in unconfirmed::pending(state, &call.session)? {
        if change.is_from(call) && change.stage == UnconfirmedStage::New {
            paths.insert(path);
        }
    }
    if paths.is_empty() {
        return Ok(());
    }
    let notice = messages::unconfirmed::after_call(&Vec::from_iter(&paths), state.checkout());
    state.notify(&call.session, Notice::Text(notice))
}

/// The session reset HEAD over its own commits, so what they changed is its uncommitted edit again.
fn record_reset(state: &mut Overlay<'_>, call: &OpenCall, change: &Change) -> Result<()> {
    let path = &change.path;
    let committed = change.before;
    let mut journal = Journal::at(state.head_entry(path)?);
    journal.steps.push(Step {
        worker: call.worker(),
        ..Step::new(
            Author::from(&call.session),
            committed.map(Version::from),
            StepKind::Edit,
        )
    });
    state.update_file(path, |record| {
        if let Some(existing) = record.journal.take() {
            if existing.base.as_ref().map(|base| base.entry) == committed {
                // These edits were made on top of the commit.
                journal.steps.extend(existing.steps);
            } else if existing.sessions().next().is_some() {
                // tama never saw the commit, so the journal still has the edits that went into it.
                journal = existing;
            }
        }
        record.journal = Some(journal);
    })?;
    state.set_last_look(path, None);
    lease_to_sole_author(state, path)?;
    observe_with(state, path, Writer::EndingCall(call))?;
    Ok(())
}

fn record_index_only_change(
    state: &mut Overlay<'_>,
    call: &OpenCall,
    change: &Change,
) -> Result<()> {
    let Observation { head, working, .. } =
        observe_with(state, &change.path, Writer::EndingCall(call))?;
    if change.after == working {
        return Ok(());
    }
    // `git add --chmod` also stages the working file's bytes, which may be someone else's edit.
    let blob = |entry: Option<Entry>| entry.map(|entry| entry.blob);
    let stages_working_edits = blob(change.after) == blob(working) && blob(working) != blob(head);
    if stages_working_edits && !has_made(state, &change.path, &call.session, working)? {
        return Ok(());
    }
    state.update_file(&change.path, |record| {
        record.index_only = Some((call.session.clone(), change.after))
    })
}

/// An unowned new file stays unowned when the call only moves the folder around it.
fn keep_moved_files_unowned(
    state: &mut Overlay<'_>,
    call: &OpenCall,
    paths: &BTreeSet<&RepoPath>,
) -> Result<()> {
    let checkout = state.checkout();
    let mut present = Vec::new();
    let mut vanished = HashSet::new();
    for path in paths {
        state.let_others_in()?;
        if call.evidence.for_path(path) != Some(WriteEvidence::KnownTool) {
            continue;
        }
        if checkout.stamp(path).is_some() {
            present.push(*path);
        } else if let Some(journal) = &state.file(path)?.journal {
            if journal.head.is_none() && journal.sessions().next().is_none() {
                vanished.insert((path.as_path().file_name(), journal.last()));
            }
        } else if let Some(entry) = backup::unowned_new_file(state, call, path) {
            vanished.insert((path.as_path().file_name(), Some(entry)));
        }
    }
    if vanished.is_empty() {
        return Ok(());
    }
    let names: HashSet<_> = vanished.iter().map(|(name, _)| *name).collect();
    present.retain(|path| names.contains(&path.as_path().file_name()));
    for path in present {
        make_way(state, path)?;
        let working = checkout.working_file(path, None)?.map(|file| file.entry);
        if vanished.contains(&(path.as_path().file_name(), working)) {
            observe_with(state, path, Writer::Known(&Author::Unowned))?;
            state.notify(
                &call.session,
                Notice::File(NoticeKind::Unowned, path.clone()),
            )?;
        }
    }
    Ok(())
}
