//! Read-only access to a checkout's recorded state.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::rc::Rc;

use super::running_sessions;
use super::{Activity, Backup, FileRecord, FileVersions, LeaseRegister, Session};
use crate::error::Result;
use crate::git::Checkout;
use crate::model::{
    Author, Entry, FileRequest, FileStamp, Handover, Lease, Oid, OpenCall, OpenCommit, RepoPath,
    ReturnedEdit, SessionId, SessionLabel, SessionSummary, TurnState, UserHooksRun,
};
use crate::process::PidVisibility;
use crate::store;
use crate::store::document;

/// A checkout's recorded state. Each document is read on first use and then kept, so asking twice
/// gives the same answer. It takes no lock, and so works where `.git` is read-only.
pub struct Snapshot<'a> {
    checkout: &'a Checkout,
    visibility: PidVisibility,
    head_commit: OnceCell<Option<Oid>>,
    head_tree: OnceCell<Oid>,
    register_stamp: Option<FileStamp>,
    pub(super) register: LeaseRegister,
    pub(super) activity: Activity,
    pub(super) sessions: RefCell<BTreeMap<SessionId, Rc<Session>>>,
    pub(super) files: RefCell<BTreeMap<RepoPath, Rc<FileRecord>>>,
    backups: RefCell<BTreeMap<String, Option<Rc<Backup>>>>,
    labels: RefCell<BTreeMap<SessionId, SessionLabel>>,
}

#[derive(Debug, Clone, Copy)]
pub struct Head {
    /// `None` on an unborn branch.
    pub commit: Option<Oid>,
    pub tree: Oid,
}

impl<'a> Snapshot<'a> {
    pub fn read(checkout: &'a Checkout, visibility: PidVisibility) -> Result<Self> {
        Ok(Self {
            checkout,
            visibility,
            head_commit: OnceCell::new(),
            head_tree: OnceCell::new(),
            activity: Activity::read(checkout)?,
            register_stamp: store::stamp(&LeaseRegister::path(checkout)),
            register: LeaseRegister::read(checkout)?,
            sessions: RefCell::default(),
            files: RefCell::default(),
            backups: RefCell::default(),
            labels: RefCell::default(),
        })
    }

    pub fn checkout(&self) -> &'a Checkout {
        self.checkout
    }

    pub fn visibility(&self) -> PidVisibility {
        self.visibility
    }

    /// Whether the leases or handovers on disk have changed since they were read.
    pub fn is_outdated(&self) -> Result<bool> {
        Ok(store::stamp(&LeaseRegister::path(self.checkout)) != self.register_stamp)
    }

    /// `None` on an unborn branch.
    pub fn head_commit(&self) -> Result<Option<Oid>> {
        if let Some(commit) = self.head_commit.get() {
            return Ok(*commit);
        }
        let commit = self.checkout.head()?;
        Ok(*self.head_commit.get_or_init(|| commit))
    }

    pub fn head(&self) -> Result<Head> {
        let commit = self.head_commit()?;
        let tree = match self.head_tree.get() {
            Some(tree) => *tree,
            None => self.checkout.tree_of(commit)?,
        };
        self.head_tree.get_or_init(|| tree);
        Ok(Head { commit, tree })
    }

    pub(super) fn read_head_again(&mut self) {
        self.head_commit.take();
        self.head_tree.take();
    }

    /// If the file's record has been read, it may have the answer without the repository.
    pub fn head_entry(&self, path: &RepoPath) -> Result<Option<Entry>> {
        let record = self.files.borrow().get(path).cloned();
        if let Some((commit, entry)) = record.and_then(|record| record.last_head)
            && self.head_commit()? == Some(commit)
        {
            return Ok(entry);
        }
        self.checkout.entry(self.head()?.tree, path)
    }

    pub fn calls(&self) -> &[OpenCall] {
        &self.activity.calls
    }

    /// The uncommitted files as they were just before `call`; `None` if it names all that it writes.
    pub fn backup_before(&self, call: &OpenCall) -> Option<Rc<Backup>> {
        let name = call.shell.as_ref()?.backup.clone()?;
        let mut backups = self.backups.borrow_mut();
        let read = || Backup::before(self.checkout, call).map(Rc::new);
        backups.entry(name).or_insert_with(read).clone()
    }

    pub fn returned_edits(&self) -> &[ReturnedEdit] {
        &self.activity.returned_edits
    }

    pub fn commits(&self) -> &[OpenCommit] {
        &self.activity.commits
    }

    /// Whether a commit that ran the user's pre-commit hooks began after `time`.
    pub fn user_hooks_ran_since(&self, time: jiff::Timestamp) -> bool {
        let in_progress = self
            .commits()
            .iter()
            .filter(|commit| commit.user_hooks.is_some());
        let newest = in_progress.map(|commit| commit.started).max();
        newest.max(self.activity.user_hooks_started) > Some(time)
    }

    /// The commits in progress that run the user's pre-commit hooks, which may stash files.
    pub fn commits_with_user_hooks(&self) -> impl Iterator<Item = (&OpenCommit, &UserHooksRun)> {
        self.commits()
            .iter()
            .filter_map(|commit| Some((commit, commit.user_hooks.as_ref()?)))
            .filter(|(commit, _)| super::commit_may_be_running(commit, self.visibility))
    }

    /// The requests as stored. Some may be out of date; see `leases::live_requests`.
    pub fn requests(&self) -> &[FileRequest] {
        &self.activity.requests
    }

    /// The leases as stored. Some may have ended; see `leases::live_leases`.
    pub fn stored_leases(&self) -> Result<BTreeMap<&RepoPath, &Lease>> {
        self.stored_leases_within(&RepoPath::default())
    }

    pub fn stored_leases_within(&self, folder: &RepoPath) -> Result<BTreeMap<&RepoPath, &Lease>> {
        let LeaseRegister { leases, pages, .. } = &self.register;
        pages.within(self.checkout, leases, folder)
    }

    pub fn stored_lease(&self, path: &RepoPath) -> Result<Option<&Lease>> {
        let LeaseRegister { leases, pages, .. } = &self.register;
        pages.get(self.checkout, leases, path)
    }

    /// Every handover in this worktree, oldest first.
    pub fn handovers(&self) -> Result<Vec<Handover>> {
        self.register.all_handovers(self.checkout)
    }

    pub fn versions<'p>(&self, path: &'p RepoPath) -> FileVersions<'p>
    where
        'a: 'p,
    {
        FileVersions {
            checkout: self.checkout,
            path,
        }
    }

    /// The record of `path`, which is empty if nothing is recorded.
    pub fn file(&self, path: &RepoPath) -> Result<Rc<FileRecord>> {
        if let Some(record) = self.files.borrow().get(path) {
            return Ok(record.clone());
        }
        let record = Rc::new(FileRecord::read(self.checkout, path)?);
        self.files.borrow_mut().insert(path.clone(), record.clone());
        Ok(record)
    }

    /// Every path of this worktree that has a record or a lease.
    pub fn recorded_paths(&self) -> Result<BTreeSet<RepoPath>> {
        let mut paths = self.unleased_paths()?;
        paths.extend(self.stored_leases()?.into_keys().cloned());
        Ok(paths)
    }

    /// At most `count` modified files that may have edits of others than `session`, at a cost that does not
    /// grow with their number. They are the running sessions' files, and those that were modified when a
    /// program last ran. Where either are hundreds, they are left out.
    pub fn some_modified_paths(&self, session: &SessionId, count: usize) -> Result<Vec<RepoPath>> {
        let mut paths = BTreeSet::new();
        for id in running_sessions(self.checkout, self.visibility)? {
            if id != *session {
                paths.extend(self.session(&id)?.paths_if_few(self.checkout));
            }
        }
        if let Some(own) = Backup::latest_if_small(self.checkout)
            .as_ref()
            .and_then(Backup::own)
        {
            paths.extend(own.files.keys().filter(|path| path.is_utf8()).cloned());
        }
        Ok(paths.into_iter().take(count).collect())
    }

    /// The paths that have a record and no lease. The records of leased files are not read.
    pub fn unleased_paths(&self) -> Result<BTreeSet<RepoPath>> {
        let leases = self.stored_leases()?;
        let leased: HashSet<_> = leases
            .keys()
            .map(|path| FileRecord::location(self.checkout, path).into_string())
            .collect();
        let mut files = self.files.borrow_mut();
        for location in document::paths_in(&FileRecord::folder(self.checkout))? {
            if !leased.contains(location.as_str())
                && let Some(record) = document::read::<FileRecord>(&location)?
                && record.worktree == self.checkout.worktree
            {
                files
                    .entry(record.path.clone())
                    .or_insert_with(|| Rc::new(record));
            }
        }
        let unleased = files
            .iter()
            .filter(|(path, record)| !record.is_empty() && !leases.contains_key(path));
        Ok(unleased.map(|(path, _)| path.clone()).collect())
    }

    /// The record of session `id`. An unknown session has a blank record, and is not running.
    pub fn session(&self, id: &SessionId) -> Result<Rc<Session>> {
        if let Some(session) = self.sessions.borrow().get(id) {
            return Ok(session.clone());
        }
        let session =
            Rc::new(Session::read(self.checkout, id)?.unwrap_or_else(|| Session::new(id.clone())));
        self.sessions
            .borrow_mut()
            .insert(id.clone(), session.clone());
        Ok(session)
    }

    pub fn is_running(&self, id: &SessionId) -> Result<bool> {
        Ok(self.session(id)?.is_running(self.visibility))
    }

    pub fn summary(&self, id: &SessionId) -> Result<SessionSummary> {
        let session = self.session(id)?;
        Ok(SessionSummary {
            id: id.clone(),
            label: self.label(id)?,
            agent: session.agent,
            running: self.is_running(id)?,
            idle_seconds: Session::idle_seconds(self.checkout, id),
            turn: self.turn(id)?,
            terminal: session.terminal.clone(),
            started: session.started,
        })
    }

    /// Its short id names no other session that runs or holds a lease.
    pub fn label(&self, id: &SessionId) -> Result<SessionLabel> {
        if let Some(label) = self.labels.borrow().get(id) {
            return Ok(label.clone());
        }
        let label = SessionLabel {
            short_id: id.short_among(&self.current_sessions()?),
            task: self.session(id)?.current_task(),
        };
        self.labels.borrow_mut().insert(id.clone(), label.clone());
        Ok(label)
    }

    /// `None` if the session has ended. It works for as long as one of its sub-agents does.
    pub fn turn(&self, id: &SessionId) -> Result<Option<TurnState>> {
        Ok(if !self.is_running(id)? {
            None
        } else if self.running_subagents(id)?.is_empty() {
            Some(Session::turn(self.checkout, id))
        } else {
            Some(TurnState::Working)
        })
    }

    /// The sessions that run or hold a lease.
    fn current_sessions(&self) -> Result<BTreeSet<SessionId>> {
        let mut ids = running_sessions(self.checkout, self.visibility)?;
        ids.extend(
            self.stored_leases()?
                .values()
                .map(|lease| lease.session.clone()),
        );
        Ok(ids)
    }

    /// `None` for an unowned change.
    pub fn summary_of_author(&self, author: &Author) -> Result<Option<SessionSummary>> {
        author.session().map(|id| self.summary(id)).transpose()
    }

    /// The session that `typed` names, by its id or a unique prefix. Sessions that are running or
    /// hold a lease are tried first.
    pub fn resolve_session(&self, typed: &str) -> Result<SessionId> {
        let exact = SessionId::new(typed);
        if Session::path(self.checkout, &exact).exists() {
            return Ok(exact);
        }
        let mut known = self.current_sessions()?;
        if !known.iter().any(|id| id.is_named_by(typed)) {
            let all: Vec<Session> = document::read_folder(&Session::folder(self.checkout))?;
            known.extend(all.into_iter().map(|session| session.id));
        }
        SessionId::complete(typed, known)
    }

    /// The paths at which session `id` has uncommitted or lost edits.
    pub fn paths_of(&self, id: &SessionId) -> Result<Vec<RepoPath>> {
        self.session(id)?.paths_in(self.checkout)
    }
}
