//! Changes made while a session's program ran, with no second sign that the program made them.
//!
//! Such a change is an unowned step of its file's journal, with an [`Unconfirmed`] mark for each
//! session that may have made it. A later sign confirms it: the step becomes that session's, and all
//! of its marks go.

use log::debug;

use super::{lease_to_sole_author, make_way, observe};
use crate::error::Result;
use crate::git::TreeFiles;
use crate::model::{
    Author, Journal, OpenCall, RepoPath, SessionId, Step, StepKind, Unconfirmed, UnconfirmedStage,
};
use crate::state::{FileRecord, Overlay, Snapshot};

/// Marks the newest step of `journal` as perhaps the work of each of `suspects`.
pub(super) fn mark(record: &mut FileRecord, journal: &Journal, suspects: &[OpenCall]) {
    for call in suspects {
        let programs = call.shell.as_ref().map(|watch| watch.programs.clone());
        record.unconfirmed.push(Unconfirmed {
            session: call.session.clone(),
            call: call.key.clone(),
            programs: programs.unwrap_or_default(),
            after: journal.last(),
            stage: UnconfirmedStage::New,
        });
    }
}

/// Drops the marks of steps that have been committed, undone or given an author.
pub(super) fn drop_settled(record: &mut FileRecord, journal: &Journal) {
    record.unconfirmed.retain(|change| {
        journal.steps.iter().any(|step| {
            let may_become_unowned =
                step.form == StepKind::PresumedFormatting && step.entry() == change.after;
            is_step_of(change, step) || may_become_unowned
        })
    });
}

fn is_step_of(change: &Unconfirmed, step: &Step) -> bool {
    step.by == Author::Unowned
        && step.is_open()
        && step.form != StepKind::Formatting
        && step.entry() == change.after
}

/// The file's unconfirmed changes, for all sessions.
pub fn changes_in(record: &FileRecord) -> impl Iterator<Item = &Unconfirmed> {
    record.unconfirmed.iter().filter(|change| {
        record
            .journal
            .as_ref()
            .is_some_and(|journal| journal.steps.iter().any(|step| is_step_of(change, step)))
    })
}

/// Whether the file has an unconfirmed change that `session` has neither taken nor committed without.
pub fn is_pending_in(record: &FileRecord, session: &SessionId) -> bool {
    changes_in(record).any(|change| change.session == *session && change.is_pending())
}

/// The sessions that have a pending unconfirmed change in `journal`, and no edits.
pub(super) fn undecided_sessions(record: &FileRecord, journal: &Journal) -> Vec<SessionId> {
    let mut sessions = Vec::new();
    for change in &record.unconfirmed {
        if change.is_pending()
            && journal.steps.iter().any(|step| is_step_of(change, step))
            && !journal.has_edits_of(&change.session)
        {
            sessions.push(change.session.clone());
        }
    }
    sessions
}

/// The unconfirmed changes that `session` has neither taken nor committed without.
pub fn pending(
    state: &mut Overlay<'_>,
    session: &SessionId,
) -> Result<Vec<(RepoPath, Unconfirmed)>> {
    let mut pending = Vec::new();
    for path in state.paths_of(session)? {
        state.let_others_in()?;
        if state.file(&path)?.unconfirmed.is_empty() {
            continue;
        }
        make_way(state, &path)?;
        observe(state, &path)?;
        for change in changes_in(&*state.file(&path)?) {
            if change.session == *session && change.is_pending() {
                pending.push((path.clone(), change.clone()));
            }
        }
    }
    Ok(pending)
}

/// Makes the file's unconfirmed changes that are `chosen` their sessions'. Returns whether there were any.
pub fn confirm(
    state: &mut Overlay<'_>,
    path: &RepoPath,
    chosen: impl Fn(&Unconfirmed) -> bool,
) -> Result<bool> {
    let record = state.file(path)?;
    let changes: Vec<&Unconfirmed> = changes_in(&record)
        .filter(|change| chosen(change))
        .collect();
    if changes.is_empty() {
        return Ok(false);
    }
    state.update_journal(path, |journal| {
        for change in changes {
            if let Some(step) = journal
                .steps
                .iter_mut()
                .rfind(|step| is_step_of(change, step))
            {
                debug!("{path}: confirmed as the change of {}", change.session);
                step.by = Author::from(&change.session);
            }
        }
        Ok(())
    })?;
    lease_to_sole_author(state, path)?;
    observe(state, path)?;
    Ok(true)
}

/// `session` has given the paths `named` to a command that stages, commits or discards them.
///
/// That says nothing about a file with its own edits, which it would name anyway. A folder stands for
/// its files only if it is new, as `git status` then shows nothing but the folder.
pub fn confirm_named(
    state: &mut Overlay<'_>,
    session: &SessionId,
    named: &[RepoPath],
) -> Result<()> {
    for name in named {
        for path in files_meant_by(state, session, name)? {
            state.let_others_in()?;
            let record = state.file(&path)?;
            if !record.unconfirmed.is_empty() && !record.has_edits_of(session) {
                confirm(state, &path, |change| change.session == *session)?;
            }
        }
    }
    Ok(())
}

fn files_meant_by(
    state: &Snapshot<'_>,
    session: &SessionId,
    name: &RepoPath,
) -> Result<Vec<RepoPath>> {
    let checkout = state.checkout();
    if !checkout.file(name).is_dir() {
        return Ok(vec![name.clone()]);
    }
    if name.as_str().is_empty()
        || TreeFiles::new(checkout, state.head()?.tree).has_folder(name.as_path())?
    {
        return Ok(Vec::new());
    }
    let mut paths = state.paths_of(session)?;
    paths.retain(|path| path.is_within(name));
    Ok(paths)
}
