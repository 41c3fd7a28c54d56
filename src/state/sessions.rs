//! The stored record of each session.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{File, TryLockError};
use std::io::Write;
use std::time::SystemTime;

use camino::{Utf8Path, Utf8PathBuf};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::pages::{Pages, Recent};
use crate::error::Result;
use crate::git::Checkout;
use crate::model::{
    Agent, FileStamp, Notice, Oid, OpenCall, ProcessId, RepoPath, SessionId, Subagent, Task,
    TurnState, WorktreeId,
};
use crate::process::PidVisibility;
use crate::store;
use crate::store::{Durability, document};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Session {
    pub id: SessionId,
    /// `None` for a session that was handed edits but has sent no event here.
    pub agent: Option<Agent>,
    /// The agent processes that run it and have not reported its end. A resumed session can have several.
    pub hosts: Vec<ProcessId>,
    /// A file that the agent keeps locked while the session is loaded. It is needed where one
    /// process outlives its sessions, as Codex's daemon does.
    #[serde(rename = "probe")]
    pub lock_file: Option<Utf8PathBuf>,
    pub transcript: Option<Utf8PathBuf>,
    /// The session that replaced this one in its process, as after `/clear`.
    pub successor: Option<SessionId>,
    /// The roots of the checkouts that it has worked in. Each must learn when a call ends.
    pub checkouts: BTreeSet<Utf8PathBuf>,
    /// The files with its uncommitted or lost edits, each with its stamp when it was last read.
    files: Recent<Option<FileStamp>>,
    /// The rest of those files, once there have been hundreds.
    #[serde(default, skip_serializing_if = "Pages::is_empty")]
    pub(super) pages: Pages<Option<FileStamp>>,
    pub notices: Vec<Notice>,
    /// By id. Some may have stopped unreported; see `running_subagents`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub subagents: BTreeMap<String, Subagent>,
    /// Its commits that have yet to be scored, oldest first, each with the worktree it was made in.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unscored: Vec<(WorktreeId, Oid)>,
    /// The start of its first prompt, or the last title that an event reported.
    pub task: Option<Task>,
    /// The tmux pane or terminal of its newest host.
    pub terminal: Option<String>,
    /// When it sent its first event here.
    pub started: Option<Timestamp>,
}

impl Session {
    pub fn new(id: SessionId) -> Self {
        Self {
            id,
            agent: None,
            hosts: Vec::new(),
            lock_file: None,
            transcript: None,
            successor: None,
            checkouts: BTreeSet::new(),
            files: BTreeMap::new(),
            pages: Pages::default(),
            notices: Vec::new(),
            subagents: BTreeMap::new(),
            unscored: Vec::new(),
            task: None,
            terminal: None,
            started: None,
        }
    }

    pub(super) fn folder(checkout: &Checkout) -> Utf8PathBuf {
        checkout.state_dir().join("sessions")
    }

    pub(super) fn path(checkout: &Checkout, id: &SessionId) -> Utf8PathBuf {
        Self::folder(checkout).join(format!("{}.json", store::file_name(id.as_str())))
    }

    pub fn read(checkout: &Checkout, id: &SessionId) -> Result<Option<Self>> {
        document::read(&Self::path(checkout, id))
    }

    /// The session that continues `id`'s work: `id` itself, unless it was replaced.
    pub fn latest_successor(checkout: &Checkout, id: &SessionId) -> Result<SessionId> {
        let mut latest = id.clone();
        let mut visited = BTreeSet::from([id.clone()]);
        while let Some(next) = Self::read(checkout, &latest)?.and_then(|session| session.successor)
        {
            if !visited.insert(next.clone()) {
                break;
            }
            latest = next;
        }
        Ok(latest)
    }

    pub fn is_running(&self, visibility: PidVisibility) -> bool {
        self.hosts
            .iter()
            .any(|host| visibility.may_be_running(*host))
            && self.lock_file.as_deref().is_none_or(is_locked)
    }

    /// Its title if the agent's files have one, and otherwise the task that was recorded.
    pub fn current_task(&self) -> Option<Task> {
        let title = match (self.agent, &self.transcript) {
            (Some(agent), Some(transcript)) => agent.title(&self.id, transcript),
            _ => None,
        };
        title.or_else(|| self.task.clone())
    }

    /// Where to look up one of its calls: the agent, the transcript and the call's id there.
    pub fn transcript_of<'a>(
        &'a self,
        call: &'a OpenCall,
    ) -> Option<(Agent, &'a Utf8Path, &'a str)> {
        let file = call.transcript.as_ref().or(self.transcript.as_ref())?;
        Some((self.agent?, file, call.id.as_deref()?))
    }

    /// The caller holds the lock.
    pub(super) fn write(&mut self, checkout: &Checkout) -> Result<()> {
        self.pages
            .write(checkout, &mut self.files, Durability::Written)?;
        let location = Self::path(checkout, &self.id);
        document::write_as(
            self.pages.format_version(),
            &location,
            self,
            Durability::Written,
        )
    }

    fn all_files(&self, checkout: &Checkout) -> Result<BTreeMap<&RepoPath, &Option<FileStamp>>> {
        self.pages
            .within(checkout, &self.files, &RepoPath::default())
    }

    /// The paths with its uncommitted or lost edits.
    pub fn paths_in(&self, checkout: &Checkout) -> Result<Vec<RepoPath>> {
        Ok(self.all_files(checkout)?.into_keys().cloned().collect())
    }

    /// Like [`Self::paths_in`], but none if there have been hundreds.
    pub(super) fn paths_if_few(&self, checkout: &Checkout) -> Vec<RepoPath> {
        match self.files.get(&checkout.worktree) {
            Some(files) if self.pages.is_empty() => files.keys().cloned().collect(),
            _ => Vec::new(),
        }
    }

    /// Whether `path` is one of its files, and someone has written it since tama last read it.
    pub fn has_modified(&self, checkout: &Checkout, path: &RepoPath) -> Result<bool> {
        let seen = self.pages.get(checkout, &self.files, path)?;
        Ok(seen.is_some_and(|seen| *seen != stamp_now(checkout, path, *seen)))
    }

    /// Those of its files that someone has written since tama last read them.
    pub fn modified_paths(&self, checkout: &Checkout) -> Result<Vec<RepoPath>> {
        let files = self.all_files(checkout)?;
        Ok(changed_files(checkout, files, |_, _| true))
    }

    /// Like [`Self::modified_paths`], at a cost that suits every hook.
    ///
    /// A large file that has only grown is taken for a log, and left out. And unless `is_thorough`, it
    /// looks at a session's thousands of files only if one in a sample of them has changed.
    pub fn paths_to_reread(&self, checkout: &Checkout, is_thorough: bool) -> Result<Vec<RepoPath>> {
        let is_no_log = |seen: Option<FileStamp>, now: Option<FileStamp>| {
            !seen
                .zip(now)
                .is_some_and(|(seen, now)| now.is_log_grown_from(seen))
        };
        if !is_thorough {
            let sample = self.pages.sample(checkout, &self.files)?;
            if changed_files(checkout, sample, is_no_log).is_empty() {
                return Ok(Vec::new());
            }
        }
        Ok(changed_files(
            checkout,
            self.all_files(checkout)?,
            is_no_log,
        ))
    }

    pub(super) fn set_last_seen(
        &mut self,
        checkout: &Checkout,
        path: &RepoPath,
        stamp: Option<FileStamp>,
    ) -> Result<()> {
        if self.pages.get(checkout, &self.files, path)? != Some(&stamp) {
            let files = self.files.entry(checkout.worktree.clone()).or_default();
            files.insert(path.clone(), stamp);
        }
        Ok(())
    }

    pub(super) fn remove_path(&mut self, checkout: &Checkout, path: &RepoPath) -> Result<()> {
        self.pages.remove(checkout, &mut self.files, path)
    }

    /// A file whose modification time is the session's last event. It is empty unless the session waits
    /// at its prompt. Writing it needs no lock.
    fn heartbeat_file(checkout: &Checkout, id: &SessionId) -> Utf8PathBuf {
        Self::path(checkout, id).with_extension("pulse")
    }

    /// Records an event, and the new `turn` if it changes that. No rule depends on either, so a failure
    /// here is ignored.
    pub fn touch_heartbeat(checkout: &Checkout, id: &SessionId, turn: Option<TurnState>) {
        let file = File::options()
            .write(true)
            .create(true)
            .truncate(turn == Some(TurnState::Working))
            .open(Self::heartbeat_file(checkout, id));
        let _ = file.and_then(|mut file| match turn {
            Some(TurnState::Waiting) => file.write_all(b"waiting\n"),
            _ => file.set_modified(SystemTime::now()),
        });
    }

    /// Whether the main agent is in a turn.
    pub(super) fn turn(checkout: &Checkout, id: &SessionId) -> TurnState {
        match Self::heartbeat_file(checkout, id).metadata() {
            Ok(file) if file.len() > 0 => TurnState::Waiting,
            _ => TurnState::Working,
        }
    }

    /// The file that the session's agent watches, to learn of requests while it is idle at its prompt.
    pub fn request_signal(checkout: &Checkout, id: &SessionId) -> Utf8PathBuf {
        Self::path(checkout, id).with_extension("requests")
    }

    /// Changes [`Self::request_signal`]. The request is stored elsewhere, so a failure here is ignored.
    pub fn signal_request(checkout: &Checkout, id: &SessionId) {
        let _ = std::fs::write(
            Self::request_signal(checkout, id),
            Timestamp::now().to_string(),
        );
    }

    pub fn idle_seconds(checkout: &Checkout, id: &SessionId) -> Option<i64> {
        let modified = Self::heartbeat_file(checkout, id)
            .metadata()
            .ok()?
            .modified()
            .ok()?;
        Some(
            Timestamp::now()
                .duration_since(Timestamp::try_from(modified).ok()?)
                .as_secs(),
        )
    }

    /// Deletes the records of ended sessions that have no edits and were last active before `cutoff`.
    /// It takes the lock for each of those alone.
    pub(super) fn forget_older_than(
        checkout: &Checkout,
        cutoff: Timestamp,
        visibility: PidVisibility,
    ) -> Result<()> {
        let is_old =
            |file: &Utf8Path| store::stamp(file).is_none_or(|stamp| stamp.changed() < cutoff);
        for file in document::paths_in(&Self::folder(checkout))? {
            let heartbeat = file.with_extension("pulse");
            let stamp = store::stamp(&file);
            if is_old(&file)
                && is_old(&heartbeat)
                && let Some(session) = document::read::<Session>(&file)?
                && session.files.is_empty()
                && session.pages.is_empty()
                && !session.is_running(visibility)
            {
                let _lock = super::lock(checkout)?;
                if store::stamp(&file) == stamp {
                    store::remove(&heartbeat)?;
                    store::remove(&Self::request_signal(checkout, &session.id))?;
                    store::remove(&file)?;
                }
            }
        }
        Ok(())
    }
}

/// Those of `files` whose stamp is no longer the one seen, if the change from that to the new one `counts`.
fn changed_files(
    checkout: &Checkout,
    files: BTreeMap<&RepoPath, &Option<FileStamp>>,
    counts: impl Fn(Option<FileStamp>, Option<FileStamp>) -> bool,
) -> Vec<RepoPath> {
    let mut changed = Vec::new();
    for (path, seen) in files {
        let now = stamp_now(checkout, path, *seen);
        if now != *seen && counts(*seen, now) {
            changed.push(path.clone());
        }
    }
    changed
}

/// Checking a name's spelling opens the repository, so that is done only where a file seems to be back.
fn stamp_now(checkout: &Checkout, path: &RepoPath, seen: Option<FileStamp>) -> Option<FileStamp> {
    match seen {
        Some(_) => store::stamp(&checkout.file(path)),
        None => checkout.stamp(path),
    }
}

/// Whether another process holds an exclusive lock on `file`.
pub fn is_locked(file: &Utf8Path) -> bool {
    File::open(file)
        .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}
