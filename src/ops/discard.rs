//! `tama discard`: removes one session's uncommitted lines, and nobody else's.

use serde::Serialize;

use super::restore::loss;
use crate::attribution::{self, Share};
use crate::commit;
use crate::context::CommandContext;
use crate::env::Env;
use crate::error::{Error, Result};
use crate::git::Checkout;
use crate::lines::{self, FileContent, LineHistory};
use crate::messages::{self, commands, operator};
use crate::model::{Author, Entry, Journal, Notice, RepoPath, SessionId, Worker};
use crate::state::{Overlay, Transaction};
use crate::text::listed;

#[derive(Debug, Serialize)]
pub struct Discarded {
    pub session: SessionId,
    /// The files from which the session's edits were removed.
    pub paths: Vec<RepoPath>,
    /// The files whose wiped edits no longer wait to be restored.
    pub dismissed: Vec<RepoPath>,
    /// The command that brings all of it back.
    pub undo: String,
}

pub fn run(env: &Env, session: Option<&str>, paths: &[String]) -> Result<Discarded> {
    let context = CommandContext::here(env)?;
    let session = context.acting_session(session)?;
    let within = context.resolve_paths(paths)?;
    let worker = context.caller.id().map(|_| context.worker()).transpose()?;
    let state = context.begin()?;
    let mut candidates = state.paths_of(&session)?;
    candidates.retain(|path| path.is_meant_by(&within));
    let mut state = commit::identify_formatter_steps(&context, state, &candidates)?;

    // Every file is planned before any is written, so that a refusal changes nothing.
    let mut plans = Vec::new();
    let mut dismissed = Vec::new();
    for path in candidates {
        if let Some(plan) = DiscardPlan::for_file(&mut state, &path, &session)? {
            plans.push(plan);
        } else if state.file(&path)?.has_wiped_edits_of(&session) {
            dismissed.push(path);
        }
    }
    let paths: Vec<RepoPath> = plans.iter().map(|plan| plan.path.clone()).collect();
    let all: Vec<&RepoPath> = paths.iter().chain(&dismissed).collect();
    require_something(&context.checkout, &session, &within, &all)?;
    if let Some(worker) = worker {
        require_own_share(&mut state, &session, worker, &paths)?;
    }
    let undo = commands::restore_all_for(&session, &all, &context.checkout);

    let unstaged = index_without_edits(&mut state, &session, &paths)?;
    // Removals go first, because a file that comes back may need the name.
    plans.sort_by_key(|plan| !matches!(plan.rewrite, Some((FileContent::Removed, _))));
    for plan in plans {
        plan.apply(&mut state, &session)?;
    }
    // Where case is ignored, the index gives the files their names, so it changes last.
    context.checkout.stage(&unstaged)?;
    for path in &dismissed {
        state.update_file(path, |record| record.dismiss_wipe(&session))?;
    }
    if context.caller.id() != Some(&session) {
        state.notify(&session, Notice::Text(operator::discarded(&all)))?;
    }
    state.save()?;
    Ok(Discarded {
        session,
        paths,
        dismissed,
        undo,
    })
}

#[derive(Debug, Serialize)]
pub struct DismissedLoss {
    pub loss: String,
    pub undo: String,
}

/// Takes what a call cost others off the list in `tama status`. It can still be restored.
pub fn dismiss_loss(env: &Env, id: &str) -> Result<DismissedLoss> {
    let context = CommandContext::here(env)?;
    if !context.caller.is_operator() {
        return Err(Error::forbidden("only the operator can dismiss a loss"));
    }
    let found = loss::find(&context.checkout, id)?;
    loss::update_stored(&context.checkout, &found, |stored| stored.dismissed = true)?;
    Ok(DismissedLoss {
        undo: messages::losses::undo_command(&found),
        loss: found.id,
    })
}

fn require_something(
    checkout: &Checkout,
    session: &SessionId,
    within: &[RepoPath],
    found: &[&RepoPath],
) -> Result<()> {
    let unmatched = within.iter().find(|named| {
        !found
            .iter()
            .any(|path| checkout.is_within_any_spelling(path, named))
    });
    let what = match unmatched {
        Some(named) if !named.as_str().is_empty() => format!(" of {named}"),
        _ if found.is_empty() => String::new(),
        _ => return Ok(()),
    };
    Err(Error::refused(format!(
        "session {session} has no uncommitted edits{what}. See whose the changes are with: tama status"
    )))
}

/// While sub-agents run, none of a session's agents may discard another's edits.
fn require_own_share(
    state: &mut Overlay<'_>,
    session: &SessionId,
    worker: Worker,
    paths: &[RepoPath],
) -> Result<()> {
    let Some(share) = Share::of(state, session, worker)? else {
        return Ok(());
    };
    for path in paths {
        let others = share.others_in(state, path)?;
        if !others.is_empty() {
            return Err(Error::refused(format!(
                "nothing was discarded: {path} holds edits of {}. Name only this agent's own files",
                listed(others, 5)
            )));
        }
    }
    Ok(())
}

/// The entries that take the session's own versions out of the index, where the next commit would find them.
fn index_without_edits(
    state: &mut Overlay<'_>,
    session: &SessionId,
    paths: &[RepoPath],
) -> Result<Vec<(RepoPath, Option<Entry>)>> {
    let checkout = state.checkout();
    let mut entries = Vec::new();
    for change in checkout.staged(&checkout.shared_index(), state.head()?.tree)? {
        if paths.binary_search(&change.path).is_ok() {
            let is_whole_file = attribution::observe(state, &change.path)?.working == change.after;
            if is_whole_file || attribution::has_made(state, &change.path, session, change.after)? {
                entries.push((change.path, change.before));
            }
        }
    }
    Ok(entries)
}

struct DiscardPlan {
    path: RepoPath,
    /// The working file without the session's edits, and its journal with them. `None` if the session
    /// has changed only the index.
    rewrite: Option<(FileContent, Journal)>,
}

impl DiscardPlan {
    /// `None` if the session has no edits in the file.
    fn for_file(
        state: &mut Overlay<'_>,
        path: &RepoPath,
        session: &SessionId,
    ) -> Result<Option<Self>> {
        let head = attribution::observe(state, path)?.head;
        let record = state.file(path)?;
        let mut plan = Self {
            path: path.clone(),
            rewrite: None,
        };
        let Some(journal) = record
            .journal
            .as_ref()
            .filter(|journal| journal.has_edits_of(session))
        else {
            let has_staged_change =
                matches!(&record.index_only, Some((author, _)) if author == session);
            return Ok(has_staged_change.then_some(plan));
        };
        let Some(content) = LineHistory::new(state.versions(path), journal, head)?
            .without(&Author::from(session))?
        else {
            return Err(Error::refused(format!(
                "nothing was discarded: session {session}'s edits of {path} cannot be taken out without changing someone \
                 else's. Name the other files, or choose a version with: tama restore --list -- {}",
                path.word()
            )));
        };
        attribution::require_replaceable(state, path)?;
        plan.rewrite = Some((content, journal.clone()));
        Ok(Some(plan))
    }

    fn apply(self, state: &mut Transaction<'_>, session: &SessionId) -> Result<()> {
        let path = &self.path;
        state.update_file(path, |record| {
            record.index_only.take_if(|(author, _)| author == session)
        })?;
        let Some((content, journal)) = self.rewrite else {
            return Ok(());
        };
        attribution::write_file(state, path, &content, &Author::from(session))?;
        let versions = state.versions(path);
        state.update_journal(path, |journal| lines::close_idle(journal, versions))?;
        state.update_file(path, |record| record.set_lost(session, &journal, true))?;
        // This ends the lease, and leases the file to the one other session in it, if there is one.
        attribution::observe(state, path)?;
        attribution::lease_to_sole_author(state, path)?;
        if content == FileContent::Removed {
            remove_empty_folders_above(state.checkout(), path);
        }
        Ok(())
    }
}

/// As Git does when it removes a folder's last file.
fn remove_empty_folders_above(checkout: &Checkout, path: &RepoPath) {
    for folder in path
        .as_path()
        .ancestors()
        .skip(1)
        .filter(|folder| *folder != "")
    {
        if std::fs::remove_dir(checkout.root.join(folder)).is_err() {
            break;
        }
    }
}
