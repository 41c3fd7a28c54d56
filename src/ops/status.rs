//! `tama status`: who holds what in a checkout.

use std::collections::{BTreeMap, BTreeSet};

use camino::{Utf8Path, Utf8PathBuf};
use jiff::Timestamp;
use serde::Serialize;

use super::restore::LossSummary;
use crate::attribution::{self, Share};
use crate::context::CommandContext;
use crate::env::Env;
use crate::error::Result;
use crate::git::{Checkout, Dirty, Untracked};
use crate::install;
use crate::leases::{self, Deadlock};
use crate::lines::Separation;
use crate::model::{
    Agent, Author, RepoPath, SessionId, SessionLabel, SessionSummary, TurnState, Uncopied, Worker,
};
use crate::standing;
use crate::state::{self, Backup, Overlay, Snapshot};

#[derive(Debug, Serialize)]
pub struct Status {
    pub repository: Utf8PathBuf,
    pub branch: Option<String>,
    /// Whether tama is installed here.
    pub protected: bool,
    /// Why Git or a registered agent does not run tama all the same, each with its remedy.
    pub gaps: Vec<String>,
    /// The session that asks, if one does.
    pub caller: Option<SessionId>,
    /// The running sessions, and then the ended ones that have left edits.
    pub sessions: Vec<SessionStatus>,
    pub unowned: Vec<RepoPath>,
    /// Those of the unowned changes that a session's program may have made.
    pub unconfirmed: Vec<UnconfirmedFile>,
    pub wiped: Vec<Wiped>,
    /// What sessions' calls have cost others in the last days, newest first.
    pub losses: Vec<LossSummary>,
    /// The uncommitted work that the last backup left out.
    pub uncopied: Vec<Uncopied>,
    #[serde(rename = "cycles")]
    pub deadlocks: Vec<Deadlock>,
    /// The files that sessions keep asking each other for, and that are not shared.
    pub contended: Vec<RepoPath>,
}

#[derive(Debug, Serialize)]
pub struct SessionStatus {
    pub session: SessionId,
    #[serde(flatten)]
    pub label: SessionLabel,
    pub agent: Option<Agent>,
    pub terminal: Option<String>,
    pub started: Option<Timestamp>,
    pub running: bool,
    /// `None` once it has ended.
    #[serde(rename = "activity")]
    pub turn: Option<TurnState>,
    pub idle_seconds: Option<i64>,
    /// `None` while the standing register cannot be read.
    pub standing: Option<i64>,
    pub files: Vec<FileStatus>,
    pub subagents: Vec<SubagentStatus>,
}

/// A running sub-agent.
#[derive(Debug, Serialize)]
pub struct SubagentStatus {
    pub id: String,
    pub name: Option<String>,
    /// Those of the session's files that it has edited.
    pub files: Vec<RepoPath>,
}

#[derive(Debug, Serialize)]
pub struct FileStatus {
    pub path: RepoPath,
    /// When the session's lease began; `None` if it has edits but no lease, as in a shared file.
    pub since: Option<Timestamp>,
    pub waiting: Vec<SessionId>,
}

#[derive(Debug, Serialize, PartialEq)]
pub struct UnconfirmedFile {
    pub path: RepoPath,
    pub session: SessionId,
    pub programs: Vec<String>,
}

/// Work that `tama restore` can bring back.
#[derive(Debug, Serialize)]
pub struct Wiped {
    pub session: SessionId,
    pub path: RepoPath,
}

pub fn run(env: &Env, repository: Option<&Utf8Path>) -> Result<Status> {
    let context = CommandContext::for_report(env, repository)?;
    let checkout = &context.checkout;
    let dirty = checkout.scan(checkout.everything(), Untracked::All)?;
    let mut state = context.preview()?;

    let mut files_by_owner = files_by_owner(&mut state, dirty)?;
    let unowned = files_by_owner.remove(&Author::Unowned).unwrap_or_default();
    let wiped = wiped_work(&mut state)?;
    for Wiped { session, .. } in &wiped {
        files_by_owner.entry(Author::from(session)).or_default();
    }
    let deadlocks = leases::deadlocks(&leases::live_requests(&mut state)?);
    let mut sessions = Vec::new();
    for (owner, paths) in files_by_owner {
        if let Author::Session(id) = owner {
            sessions.push(session_status(env, &mut state, id, paths)?);
        }
    }
    sessions.sort_by_key(|session| !session.running);
    Ok(Status {
        repository: checkout.root.clone(),
        branch: checkout
            .branch()?
            .map(|name| name.trim_start_matches("refs/heads/").to_owned()),
        protected: checkout.is_protected(),
        gaps: install::protection_gaps(env, checkout)
            .unwrap_or_else(|error| vec![error.to_string()]),
        caller: context.caller.id().cloned(),
        sessions,
        unconfirmed: unconfirmed_files(&state, &unowned)?,
        unowned: unowned.into_iter().collect(),
        wiped,
        losses: super::restore::recent_losses(checkout)?,
        uncopied: Backup::latest(checkout)
            .map(|backup| backup.uncopied())
            .unwrap_or_default(),
        deadlocks,
        contended: contended_files(checkout)?,
    })
}

/// The files that each author has edited or holds. A running session is listed even with none.
fn files_by_owner(
    state: &mut Overlay<'_>,
    dirty: Vec<Dirty>,
) -> Result<BTreeMap<Author, BTreeSet<RepoPath>>> {
    let checkout = state.checkout();
    let mut files: BTreeMap<Author, BTreeSet<RepoPath>> = BTreeMap::new();
    for id in state::running_sessions(checkout, state.visibility())? {
        if state.session(&id)?.checkouts.contains(&checkout.root) {
            files.entry(Author::Session(id)).or_default();
        }
    }
    // One listing of the records is cheaper than asking for each of thousands of untracked files.
    let recorded = state.recorded_paths()?;
    let mut unknown = Vec::new();
    for Dirty { path, .. } in dirty {
        if !recorded.contains(&path) && !state.calls().iter().any(|call| call.may_write(&path)) {
            unknown.push(path);
            continue;
        }
        for owner in attribution::owners_of_dirty(state, &path)? {
            files.entry(owner).or_default().insert(path.clone());
        }
    }
    files
        .entry(Author::Unowned)
        .or_default()
        .append(&mut BTreeSet::from_iter(unknown));
    for (path, lease) in leases::live_leases(state)? {
        files
            .entry(Author::Session(lease.session))
            .or_default()
            .insert(path);
    }
    Ok(files)
}

fn session_status(
    env: &Env,
    state: &mut Overlay<'_>,
    id: SessionId,
    paths: BTreeSet<RepoPath>,
) -> Result<SessionStatus> {
    let SessionSummary {
        agent,
        running,
        idle_seconds,
        label,
        turn,
        terminal,
        started,
        ..
    } = state.summary(&id)?;
    let standing = match standing::scored(env, &id) {
        Ok(Some(scored)) => Some(scored.standing),
        Ok(None) => Some(0),
        Err(_) => None,
    };
    let files = paths
        .into_iter()
        .map(|path| file_status(state, &id, path))
        .collect::<Result<_>>()?;
    Ok(SessionStatus {
        subagents: subagent_statuses(state, &id)?,
        session: id,
        label,
        terminal,
        started,
        turn,
        agent,
        running,
        idle_seconds,
        standing,
        files,
    })
}

fn subagent_statuses(state: &mut Overlay<'_>, session: &SessionId) -> Result<Vec<SubagentStatus>> {
    let mut statuses = Vec::new();
    for (id, subagent) in state.running_subagents(session)? {
        if let Some(share) = Share::of(state, session, Worker::Subagent(id.clone()))? {
            statuses.push(SubagentStatus {
                id,
                name: subagent.name,
                files: share.paths(state)?,
            });
        }
    }
    Ok(statuses)
}

fn file_status(state: &Snapshot<'_>, session: &SessionId, path: RepoPath) -> Result<FileStatus> {
    let requests = state
        .requests()
        .iter()
        .filter(|request| request.path == path && request.holder == *session);
    Ok(FileStatus {
        waiting: requests.map(|request| request.by.clone()).collect(),
        since: state
            .stored_lease(&path)?
            .filter(|lease| lease.session == *session)
            .map(|lease| lease.since),
        path,
    })
}

fn unconfirmed_files(
    state: &Snapshot<'_>,
    unowned: &BTreeSet<RepoPath>,
) -> Result<Vec<UnconfirmedFile>> {
    let mut files = Vec::new();
    for path in state.recorded_paths()?.intersection(unowned) {
        let record = state.file(path)?;
        let mut programs_by_session: BTreeMap<&SessionId, BTreeSet<&String>> = BTreeMap::new();
        for change in
            attribution::unconfirmed::changes_in(&record).filter(|change| change.is_pending())
        {
            programs_by_session
                .entry(&change.session)
                .or_default()
                .extend(&change.programs);
        }
        for (session, programs) in programs_by_session {
            files.push(UnconfirmedFile {
                path: path.clone(),
                session: session.clone(),
                programs: programs.into_iter().cloned().collect(),
            });
        }
    }
    Ok(files)
}

fn wiped_work(state: &mut Overlay<'_>) -> Result<Vec<Wiped>> {
    let mut wiped = Vec::new();
    for path in state.recorded_paths()? {
        attribution::observe(state, &path)?;
        for session in state.file(&path)?.sessions() {
            if state.file(&path)?.has_wiped_edits_of(&session)
                || matches!(
                    attribution::separate(state, &path, &session)?,
                    Separation::Overwritten(_)
                )
            {
                wiped.push(Wiped {
                    session,
                    path: path.clone(),
                });
            }
        }
    }
    Ok(wiped)
}

fn contended_files(checkout: &Checkout) -> Result<Vec<RepoPath>> {
    let mut files = Vec::new();
    for path in state::contention::contended_files(checkout)?.into_keys() {
        if checkout.file(&path).is_file() && !checkout.attributes_of(&path)?.shared {
            files.push(path);
        }
    }
    Ok(files)
}
