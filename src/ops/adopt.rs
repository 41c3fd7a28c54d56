//! `tama session adopt`: makes unowned changes, or an ended session's edits, the caller's.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::attribution;
use crate::attribution::unconfirmed;
use crate::context::CommandContext;
use crate::env::Env;
use crate::error::{Error, Result};
use crate::git::Checkout;
use crate::leases::{self, HandedBy};
use crate::messages;
use crate::model::{Author, Handover, Notice, NoticeKind, RepoPath, SessionId, Worker};
use crate::state::{Overlay, Review, ReviewVerdict, Transaction};

#[derive(Debug, Serialize)]
pub struct Adoption {
    pub session: SessionId,
    /// The files whose unowned changes are now the session's.
    pub adopted: Vec<RepoPath>,
    pub handovers: Vec<Handover>,
}

pub fn run(
    env: &Env,
    session: Option<&str>,
    paths: &[String],
    from: Option<&str>,
    all_unconfirmed: bool,
) -> Result<Adoption> {
    let context = CommandContext::here(env)?;
    let session = &context.acting_session(session)?;
    let named = context.resolve_paths(paths)?;
    let files = with_changed_files_in_folders(&context.checkout, &named)?;

    let wanted = WantedChanges {
        session,
        worker: context.worker()?,
        files,
        named,
        all_unconfirmed,
    };
    // Many files are saved a few at a time, so a refusal has to come before the first of them.
    if from.is_none() {
        wanted.take(&mut context.preview()?)?;
    }
    let mut state = context.begin()?;
    let handovers = match from {
        Some(from) => take_ended_sessions_edits(&mut state, from, session)?,
        None => Vec::new(),
    };
    let adopted = wanted.take(&mut state)?;
    for path in &adopted {
        let answered = [
            NoticeKind::Overwritten,
            NoticeKind::Changed,
            NoticeKind::Unowned,
        ];
        state.withdraw_notices(session, path, &answered)?;
    }
    if !adopted.is_empty() {
        if context.caller.is_operator() {
            state.notify(
                session,
                Notice::Text(messages::operator::gave_changes(&adopted)),
            )?;
        }
        state.add_review(Review::new(
            &context.caller,
            ReviewVerdict::Adopted,
            &adopted,
        ));
    }
    state.save()?;
    Ok(Adoption {
        session: session.clone(),
        adopted,
        handovers,
    })
}

struct WantedChanges<'a> {
    session: &'a SessionId,
    worker: Worker,
    /// The `named` paths, and the changed files in those that are folders.
    files: BTreeSet<RepoPath>,
    named: Vec<RepoPath>,
    all_unconfirmed: bool,
}

impl WantedChanges<'_> {
    /// Returns the files whose changes are now the session's.
    fn take(&self, state: &mut Overlay<'_>) -> Result<Vec<RepoPath>> {
        let session = self.session;
        let mut adopted = Vec::new();
        if self.all_unconfirmed {
            for (path, _) in unconfirmed::pending(state, session)? {
                attribution::make_way(state, &path)?;
                if take_unconfirmed_change(state, &path, session)? {
                    adopted.push(path);
                }
            }
        }
        for path in &self.files {
            attribution::make_way(state, path)?;
            let is_named = self.named.contains(path);
            if take_unconfirmed_change(state, path, session)?
                || take_unowned_change(state, path, session, &self.worker, is_named)?
            {
                adopted.push(path.clone());
            }
        }
        for path in &self.named {
            if !adopted.iter().any(|file| file.is_within(path)) {
                return Err(Error::refused(format!("{path} holds no unowned change")));
            }
        }
        Ok(adopted)
    }
}

fn with_changed_files_in_folders(
    checkout: &Checkout,
    named: &[RepoPath],
) -> Result<BTreeSet<RepoPath>> {
    let mut folders = named.to_vec();
    folders.retain(|path| !checkout.file(path).is_file());
    let mut files = checkout.dirty_paths_within(&folders)?;
    files.extend(named.iter().cloned());
    Ok(files)
}

fn take_ended_sessions_edits(
    state: &mut Transaction<'_>,
    from: &str,
    session: &SessionId,
) -> Result<Vec<Handover>> {
    let from = state.resolve_session(from)?;
    if state.is_running(&from)? {
        return Err(Error::forbidden(format!(
            "session {from} runs now, and while it does only it hands its edits over"
        )));
    }
    let handovers =
        leases::hand_everything_over(state, &from, session, HandedBy::Caller(session.as_str()))?;
    if handovers.is_empty() && !state.has_changes() {
        return Err(Error::refused(format!(
            "session {from} has no uncommitted edits in this checkout"
        )));
    }
    Ok(handovers)
}

/// Takes only what changed while the session's programs ran, and not the file's other unowned changes.
fn take_unconfirmed_change(
    state: &mut Overlay<'_>,
    path: &RepoPath,
    session: &SessionId,
) -> Result<bool> {
    unconfirmed::confirm(state, path, |change| {
        change.session == *session && change.is_pending()
    })
}

/// Returns whether there was anything to take. A wipe of the session's edits is an unowned change too,
/// and so are lines that it has cut.
///
/// A file that another session holds is refused if it `is_named`, and skipped if it is only in a named folder.
fn take_unowned_change(
    state: &mut Overlay<'_>,
    path: &RepoPath,
    session: &SessionId,
    worker: &Worker,
    is_named: bool,
) -> Result<bool> {
    let lease = leases::current_lease(state, path, Some(session))?;
    let record = state.file(path)?;
    let has_cut = record
        .cut
        .as_ref()
        .is_some_and(|cut| cut.session == *session);
    let has_accepted = record.has_wiped_edits_of(session) || has_cut;
    state.update_file(path, |record| {
        record.dismiss_wipe(session);
        record.cut.take_if(|cut| cut.session == *session);
    })?;
    if let Some(lease) = lease
        && lease.session != *session
    {
        if is_named && !has_accepted {
            return Err(leases::refusal(state, path, &lease, session)?);
        }
        return Ok(has_accepted);
    }
    let has_unowned_change = state
        .file(path)?
        .journal
        .as_ref()
        .is_some_and(|journal| journal.authors().contains(&Author::Unowned));
    if !has_unowned_change {
        return Ok(has_accepted);
    }
    state.update_journal(path, |journal| {
        for step in journal
            .steps
            .iter_mut()
            .filter(|step| step.by == Author::Unowned)
        {
            step.worker = worker.clone();
        }
        journal.pass(&Author::Unowned, session);
        Ok(())
    })?;
    attribution::lease_to_sole_author(state, path)?;
    attribution::observe(state, path)?;
    Ok(true)
}
