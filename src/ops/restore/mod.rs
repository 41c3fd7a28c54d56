//! `tama restore`: brings recorded work back into the checkout.

pub(super) mod loss;
mod plan;

use jiff::Timestamp;
use serde::Serialize;

use crate::attribution::{self, PrivateModes};
use crate::commit;
use crate::context::CommandContext;
use crate::env::Env;
use crate::error::{Error, Result};
use crate::git::Checkout;
use crate::leases;
use crate::lines::{FileContent, UndoingWrite};

use crate::model::{Author, Notice, NoticeKind, RepoPath, SessionId};
use crate::state::history::{self, SavedVersion};
use crate::state::{Caller, FileVersions, Transaction};
use crate::text::printable;
pub use loss::{LossSummary, recent_losses};
use plan::{RestorePlan, WholeFile, Writes};

#[derive(Debug, Serialize)]
pub struct ListedVersion {
    pub path: RepoPath,
    /// The SHA-256 of its bytes.
    pub version: String,
    /// `None` for an unowned change.
    pub session: Option<SessionId>,
    pub at: Timestamp,
    /// `None` if the file was too large to keep.
    pub size: Option<u64>,
}

#[derive(Debug, Serialize)]
pub struct Restored {
    pub path: RepoPath,
    /// The version that the file held until now, unless Git has it or there was no file.
    pub replaced: Option<String>,
    /// Someone else has changed the same part since. A text file now has both changes; any other file
    /// has the restored one.
    pub overlapped: bool,
    pub how: RestoredAs,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RestoredAs {
    Written,
    /// Only the index was changed.
    Staged,
    /// The commit that took the file's edits was undone.
    Uncommitted,
}

impl Restored {
    fn written(path: RepoPath, replaced: Option<String>, overlapped: bool) -> Self {
        Self {
            path,
            replaced,
            overlapped,
            how: RestoredAs::Written,
        }
    }

    fn untouched(path: &RepoPath, how: RestoredAs) -> Self {
        Self {
            how,
            ..Self::written(path.clone(), None, false)
        }
    }
}

/// What to bring back.
#[derive(Debug, Clone, Copy)]
pub enum RestoreTarget<'a> {
    /// The lost edits of this session, or of the caller.
    LostEdits(Option<&'a str>),
    /// One version, by a prefix of its SHA-256.
    Version(&'a str),
    /// What one call cost others.
    Loss(&'a str),
}

/// The versions of `paths`, whoever wrote them, or else those of a session's files. Newest first.
pub fn list(env: &Env, session: Option<&str>, paths: &[String]) -> Result<Vec<ListedVersion>> {
    let context = CommandContext::here(env)?;
    let is_for_one_session =
        session.is_some() || (paths.is_empty() && context.caller.id().is_some());
    let only = if is_for_one_session {
        Some(context.resolve_session(session)?)
    } else {
        None
    };
    let mut listed = Vec::new();
    for SavedVersion {
        path,
        by,
        after,
        at,
        ..
    } in saved_versions(&context.checkout, &context.resolve_paths(paths)?)?
    {
        let session = by.session().cloned();
        if let Some(version) = after.sha256
            && (only.is_none() || only == session)
        {
            let size = FileVersions::stored_size(&context.checkout, &version);
            listed.push(ListedVersion {
                path,
                version,
                session,
                at: Timestamp::from_second(at.as_second()).unwrap_or(at),
                size,
            });
        }
    }
    Ok(listed)
}

fn saved_versions(checkout: &Checkout, within: &[RepoPath]) -> Result<Vec<SavedVersion>> {
    let mut saved = history::newest_first(checkout)?;
    saved.retain(|saved| saved.path.is_meant_by(within));
    Ok(saved)
}

/// Restores the `target`, or that part of it which lies at `paths`.
pub fn run(env: &Env, target: RestoreTarget<'_>, paths: &[String]) -> Result<Vec<Restored>> {
    let context = CommandContext::here(env)?;
    let within = context.resolve_paths(paths)?;
    match target {
        RestoreTarget::Version(version) => Ok(vec![restore_version(&context, &within, version)?]),
        RestoreTarget::Loss(id) => {
            let mut found = loss::find(&context.checkout, id)?;
            loss::narrow(&mut found, &within);
            attribution::drop_returned_files(&context.checkout, &mut found)?;
            if found.is_empty() {
                return Err(Error::refused("nothing of that loss is missing there"));
            }
            loss::undo(&context, &found)
        }
        RestoreTarget::LostEdits(None) if context.caller.id().is_none() => {
            match loss::newest(&context.checkout, &within, |_| true)? {
                Some(found) => loss::undo(&context, &found),
                None => Err(Error::refused(
                    "no session's call has destroyed anything there. For a session's own edits, name it with --session; \
                     tama status lists them. List earlier versions with: tama restore --list",
                )),
            }
        }
        RestoreTarget::LostEdits(session) => {
            restore_for_session(&context, &context.resolve_session(session)?, &within)
        }
    }
}

/// A session's own lost edits, or if there are none, the last thing that its calls cost others.
fn restore_for_session(
    context: &CommandContext<'_>,
    session: &SessionId,
    within: &[RepoPath],
) -> Result<Vec<Restored>> {
    let restored = restore_lost_edits(context, session, within)?;
    if !restored.is_empty() {
        return Ok(restored);
    }
    match loss::newest(&context.checkout, within, |loss| loss.by == *session)? {
        Some(found) => loss::undo(context, &found),
        None => Err(Error::refused(format!(
            "session {session} has no lost edits there. List earlier versions with: tama restore --list"
        ))),
    }
}

fn restore_lost_edits(
    context: &CommandContext<'_>,
    session: &SessionId,
    within: &[RepoPath],
) -> Result<Vec<Restored>> {
    let state = context.begin()?;
    let mut paths = state.paths_of(session)?;
    // Both names of a rename that changed only case come back together.
    let is_spelling_of =
        |path: &RepoPath, named| context.checkout.is_same_name(path, named).unwrap_or(false);
    paths.retain(|path| {
        path.is_meant_by(within) || within.iter().any(|named| is_spelling_of(path, named))
    });
    let mut state = commit::identify_formatter_steps(context, state, &paths)?;
    let mut plans = Vec::new();
    for path in paths {
        if let Some(plan) = RestorePlan::for_file(&mut state, path, session)? {
            plans.push(plan);
        }
    }
    // Edits that the session discarded itself come back only if they are named, or are all there is.
    if within.is_empty() && plans.iter().any(|plan| !plan.was_discarded) {
        plans.retain(|plan| !plan.was_discarded);
    }
    if plans.is_empty() {
        return Ok(Vec::new());
    }
    let modes = PrivateModes::read(&context.checkout)?;
    for plan in &plans {
        leases::require_available(&mut state, &plan.path, session)?;
    }
    // Removals go first, because a file that comes back may need the name.
    plans.sort_by_key(|plan| !plan.removes_file());
    let mut restored = Vec::new();
    for plan in plans {
        restored.push(apply(&mut state, &modes, &context.caller, session, plan)?);
    }
    state.save()?;
    Ok(restored)
}

fn apply(
    state: &mut Transaction<'_>,
    modes: &PrivateModes,
    caller: &Caller,
    session: &SessionId,
    RestorePlan { path, writes, .. }: RestorePlan,
) -> Result<Restored> {
    let restored = match writes {
        Writes::Whole(file) => write_whole(state, modes, &path, file)?,
        Writes::Undoing(writes) => undo_overwrites(state, modes, &path, session, &writes)?,
    };
    if caller.id() == Some(session) {
        state.withdraw_notices(
            session,
            &path,
            &[NoticeKind::Changed, NoticeKind::Overwritten],
        )?;
    }
    state.withdraw_notices(
        session,
        &path,
        &[NoticeKind::Wiped, NoticeKind::Stashed, NoticeKind::Undone],
    )?;
    state.update_file(&path, |record| {
        record.lost.retain(|lost| lost.session != *session);
    })?;
    Ok(restored)
}

fn write_whole(
    state: &mut Transaction<'_>,
    modes: &PrivateModes,
    path: &RepoPath,
    file: WholeFile,
) -> Result<Restored> {
    let replaced = modes.write_file(state, path, &file.content, &file.author)?;
    state.update_file(path, |record| {
        if let Some(journal) = &mut record.journal
            && let Some(step) = journal.steps.last_mut()
            && step.via.is_empty()
        {
            step.via = file.coauthors;
        }
    })?;
    Ok(Restored::written(path.clone(), replaced, file.overlapped))
}

fn undo_overwrites(
    state: &mut Transaction<'_>,
    modes: &PrivateModes,
    path: &RepoPath,
    owner: &SessionId,
    writes: &[UndoingWrite],
) -> Result<Restored> {
    let mut first_replaced = None;
    for write in writes {
        let replaced = modes.write_file(state, path, &write.content, &write.by)?;
        first_replaced.get_or_insert(replaced);
        state.update_file(path, |record| {
            if let Some(journal) = &mut record.journal {
                journal.inherit_worker();
            }
        })?;
        if let Some(overwriter) = write.by.session()
            && overwriter != owner
            && write.removes_lines
        {
            let kind = NoticeKind::OverwriteUndone(owner.clone());
            state.notify(overwriter, Notice::File(kind, path.clone()))?;
        }
    }
    let overlapped = writes.iter().any(|write| write.keeps_both);
    Ok(Restored::written(
        path.clone(),
        first_replaced.flatten(),
        overlapped,
    ))
}

fn restore_version(
    context: &CommandContext<'_>,
    within: &[RepoPath],
    typed: &str,
) -> Result<Restored> {
    let SavedVersion {
        path, by, after, ..
    } = find_version(&context.checkout, within, typed)?;
    let mut state = context.begin()?;
    if let Some(session) = context.caller.id() {
        leases::require_available(&mut state, &path, session)?;
    }
    // A whole earlier version may hold anyone's lines and undo later commits. So it counts as a
    // session's edit only if that session asks for it.
    let author = if by.session() == context.caller.id() {
        by
    } else {
        Author::Unowned
    };
    let replaced = PrivateModes::read(&context.checkout)?.write_file(
        &mut state,
        &path,
        &FileContent::Recorded(after),
        &author,
    )?;
    state.save()?;
    Ok(Restored::written(path, replaced, false))
}

fn find_version(checkout: &Checkout, within: &[RepoPath], typed: &str) -> Result<SavedVersion> {
    let mut matching = saved_versions(checkout, within)?;
    matching.retain(|saved| {
        saved
            .after
            .sha256
            .as_ref()
            .is_some_and(|sha256| sha256.starts_with(typed))
    });
    let Some(newest) = matching.first() else {
        return Err(Error::refused(format!(
            "{:?} names no recorded version. List them with: tama restore --list",
            printable(typed)
        )));
    };
    if matching
        .iter()
        .any(|other| other.path != newest.path || other.after.sha256 != newest.after.sha256)
    {
        return Err(Error::refused(format!(
            "{:?} names several versions or files. Give more of it, and the path",
            printable(typed)
        )));
    }
    Ok(newest.clone())
}
