//! Changes to a checkout's recorded state, held in memory.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::rc::Rc;

use jiff::Timestamp;

use super::history::SavedVersion;
use super::transaction::HeldLock;
use super::{Activity, FileRecord, LeaseRegister, Review, Session, Snapshot};
use crate::error::{Error, Result};
use crate::git::{Checkout, WorkingFile};
use crate::model::{
    Author, Commit, Entry, FileRequest, FileStamp, Handover, Journal, Lease, Loss, Notice,
    NoticeKind, Oid, OpenCall, OpenCommit, ProcessId, RepoPath, ReturnedEdit, SessionId, Version,
};
use crate::process::PidVisibility;
use crate::store::{self, Durability};

/// A session that never gets its notices keeps no more texts than this; `tama status` has the rest. Those
/// about files are all kept, since the command that is offered for them must be complete.
const MAX_TEXT_NOTICES: usize = 100;

/// A [`Snapshot`] with changes on top, which its getters show. Only a [`Transaction`] can save them.
pub struct Overlay<'a> {
    pub(super) snapshot: Snapshot<'a>,
    pub(super) unsaved: Unsaved,
    /// `None` outside a transaction.
    pub(super) lock: Option<HeldLock>,
    /// Each file as it was when its record was brought up to date here.
    looks: BTreeMap<RepoPath, Look>,
    read_ahead: BTreeMap<RepoPath, ReadAhead>,
    copy_failures: Vec<Error>,
    deferred: Vec<Deferred>,
    /// Whether a version has been logged, so that the store may have grown.
    pub(super) has_stored_versions: bool,
}

type Deferred = Box<dyn FnOnce(&mut Overlay<'_>) -> Result<()>>;

/// What a working file was when it was read.
#[derive(Debug, Clone, Copy)]
pub struct Look {
    pub stamp: FileStamp,
    pub entry: Option<Entry>,
    /// The file system's time at some point before it was read; `None` outside a transaction.
    pub read_at: Option<Timestamp>,
}

/// A large file that was read without the lock, and has yet to be observed.
pub struct ReadAhead {
    /// What HEAD and the file's record held then. If either has changed, this may be out of date.
    pub head: Option<Entry>,
    pub recorded: Option<Entry>,
    pub stamp: FileStamp,
    pub read_at: Option<Timestamp>,
    pub file: Option<WorkingFile>,
    /// Its copy, if it has changed.
    pub kept: Option<Version>,
}

/// What has to be written. A record is kept as it was before its first change, so that one which
/// ends up the same is not written.
#[derive(Default)]
pub(super) struct Unsaved {
    pub sessions_before: BTreeMap<SessionId, Rc<Session>>,
    pub files_before: BTreeMap<RepoPath, Rc<FileRecord>>,
    pub activity_before: Option<Activity>,
    pub register: Option<Durability>,
    pub versions: Vec<SavedVersion>,
    pub reviews: Vec<Review>,
    pub losses: Vec<Loss>,
    /// The names of the backups of calls that have ended.
    pub released_backups: Vec<String>,
}

impl<'a> Deref for Overlay<'a> {
    type Target = Snapshot<'a>;

    fn deref(&self) -> &Snapshot<'a> {
        &self.snapshot
    }
}

impl<'a> Overlay<'a> {
    /// The state as it is stored now, for changes that are not to be saved.
    pub fn read(checkout: &'a Checkout, visibility: PidVisibility) -> Result<Self> {
        Self::new(Snapshot::read(checkout, visibility)?, None)
    }

    pub(super) fn new(snapshot: Snapshot<'a>, lock: Option<HeldLock>) -> Result<Self> {
        let mut overlay = Self {
            snapshot,
            unsaved: Unsaved::default(),
            lock,
            looks: BTreeMap::new(),
            read_ahead: BTreeMap::new(),
            copy_failures: Vec::new(),
            deferred: Vec::new(),
            has_stored_versions: false,
        };
        overlay.finish_pending_handovers()?;
        Ok(overlay)
    }

    /// The time by the clock that stamps files, which may lag behind the system's clock; `None` outside a
    /// transaction.
    pub fn locked_at(&self) -> Option<Timestamp> {
        self.lock.as_ref().map(|lock| lock.taken_at)
    }

    /// Leaves `work` until the transaction is saved. No decision is under way then, so it may give up the lock.
    pub fn defer(&mut self, work: impl FnOnce(&mut Overlay<'_>) -> Result<()> + 'static) {
        self.deferred.push(Box::new(work));
    }

    /// Does the deferred work now. The state may have changed when this returns.
    pub fn run_deferred(&mut self) -> Result<()> {
        for work in std::mem::take(&mut self.deferred) {
            work(self)?;
        }
        Ok(())
    }

    /// Reads HEAD again when it is next needed, for a caller that has moved it.
    pub fn forget_head(&mut self) {
        self.snapshot.read_head_again();
    }

    pub fn has_changes(&self) -> bool {
        self.unsaved.register.is_some()
            || self.has_changed_activity()
            || !self.changed_files().is_empty()
            || !self.changed_sessions().is_empty()
    }

    pub(super) fn has_changed_activity(&self) -> bool {
        self.unsaved
            .activity_before
            .as_ref()
            .is_some_and(|before| *before != self.activity)
    }

    pub(super) fn changed_files(&self) -> Vec<RepoPath> {
        changed(&self.unsaved.files_before, &self.files.borrow())
    }

    pub(super) fn changed_sessions(&self) -> Vec<SessionId> {
        changed(&self.unsaved.sessions_before, &self.sessions.borrow())
    }

    /// Sets or ends the lease on `path`, and drops the requests that were made of an earlier holder.
    pub fn set_lease(&mut self, path: &RepoPath, lease: Option<Lease>) -> Result<()> {
        if self.stored_lease(path)? == lease.as_ref() {
            return Ok(());
        }
        let holder = lease.as_ref().map(|lease| &lease.session);
        self.remove_requests(|request| request.path == *path && Some(&request.holder) != holder);
        self.unsaved.register.get_or_insert(Durability::Written);
        let checkout = self.checkout();
        let LeaseRegister { leases, pages, .. } = &mut self.snapshot.register;
        let Some(lease) = lease else {
            return pages.remove(checkout, leases, path);
        };
        let recent = leases.entry(checkout.worktree.clone()).or_default();
        recent.insert(path.clone(), lease);
        Ok(())
    }

    /// Records a handover. The recorded edits change author once the register has been saved.
    pub fn add_handover(&mut self, handover: Handover, is_replacement: bool) {
        let worktree = self.checkout().worktree.clone();
        self.snapshot
            .register
            .add_handover(worktree, handover, is_replacement);
        self.unsaved.register = Some(Durability::Synced);
    }

    /// Moves the recorded edits of each handover that the register has and the journals may still lack.
    pub(super) fn finish_pending_handovers(&mut self) -> Result<()> {
        let checkout = self.checkout();
        for stored in self
            .snapshot
            .register
            .take_pending_handovers(&checkout.worktree)
        {
            let Handover { path, from, to, .. } = stored.handover;
            self.update_journal(&path, |journal| {
                journal.pass(&Author::from(&from), &to);
                Ok(())
            })?;
            if stored.is_replacement {
                self.update_file(&path, |record| record.forget_coauthor(&from))?;
            }
            self.mark_seen(&path, store::stamp(&checkout.file(&path)))?;
            self.drop_stale_path(&from, &path)?;
            self.unsaved.register = Some(Durability::Synced);
        }
        Ok(())
    }

    /// Changes the record of `path`, and keeps each session's list of files in step with it.
    pub fn update_file<T>(
        &mut self,
        path: &RepoPath,
        update: impl FnOnce(&mut FileRecord) -> T,
    ) -> Result<T> {
        let before = self.file(path)?;
        let sessions_before = before.sessions();
        self.unsaved
            .files_before
            .entry(path.clone())
            .or_insert(before);
        let record = self
            .snapshot
            .files
            .get_mut()
            .get_mut(path)
            .expect("the record was read above");
        let result = update(Rc::make_mut(record));
        let sessions_after = record.sessions();

        let checkout = self.checkout();
        for id in sessions_before.difference(&sessions_after) {
            self.update_session(id, |session| session.remove_path(checkout, path))??;
        }
        for id in sessions_after.difference(&sessions_before) {
            self.update_session(id, |session| session.set_last_seen(checkout, path, None))??;
        }
        Ok(result)
    }

    /// Changes the journal of `path`, if it has one.
    pub fn update_journal(
        &mut self,
        path: &RepoPath,
        update: impl FnOnce(&mut Journal) -> Result<()>,
    ) -> Result<()> {
        self.update_file(path, |record| {
            record.journal.as_mut().map_or(Ok(()), update)
        })?
    }

    /// Notes the stamp that `path` has now for every session with edits in it. While the stamp stays
    /// the same, their hooks need not read the file.
    pub fn mark_seen(&mut self, path: &RepoPath, stamp: Option<FileStamp>) -> Result<()> {
        let checkout = self.checkout();
        for id in self.file(path)?.sessions() {
            self.update_session(&id, |session| session.set_last_seen(checkout, path, stamp))??;
        }
        Ok(())
    }

    /// Takes `path` off the session's list if it has no edits there, as a killed process can leave it.
    pub fn drop_stale_path(&mut self, id: &SessionId, path: &RepoPath) -> Result<()> {
        if self.file(path)?.sessions().contains(id) {
            return Ok(());
        }
        let checkout = self.checkout();
        self.update_session(id, |session| session.remove_path(checkout, path))?
    }

    /// The look at `path` that found what is `recorded`, if the file need not be read again now that it
    /// has `stamp`.
    pub fn last_look(
        &self,
        path: &RepoPath,
        stamp: FileStamp,
        recorded: Option<Entry>,
    ) -> Option<Look> {
        let look = *self.looks.get(path)?;
        // A second write in the clock tick of the look would not have changed the stamp.
        let is_conclusive =
            look.read_at == self.locked_at() || Some(stamp.changed()) < look.read_at;
        // A log would have to be read again and again.
        let is_current =
            (look.stamp == stamp && is_conclusive) || stamp.is_log_grown_from(look.stamp);
        (is_current && look.entry == recorded).then_some(look)
    }

    pub fn set_last_look(&mut self, path: &RepoPath, look: Option<Look>) {
        match look {
            Some(look) => self.looks.insert(path.clone(), look),
            None => self.looks.remove(path),
        };
    }

    pub fn add_read_ahead(&mut self, path: &RepoPath, read: ReadAhead) {
        self.read_ahead.insert(path.clone(), read);
    }

    pub fn take_read_ahead(&mut self, path: &RepoPath) -> Option<ReadAhead> {
        self.read_ahead.remove(path)
    }

    /// The version that `file` is. In a transaction its bytes are also copied into the version store;
    /// if that fails, the cause is left for [`Self::take_copy_failures`].
    pub fn version_of(&mut self, path: &RepoPath, file: &WorkingFile) -> Result<Version> {
        if self.lock.is_some() {
            let record = self.file(path)?;
            match self
                .versions(path)
                .keep_after(file, record.current_version())
            {
                Ok(version) => return Ok(version),
                Err(error) => self.copy_failures.push(error),
            }
        }
        self.versions(path).name(file)
    }

    pub fn take_copy_failures(&mut self) -> Vec<Error> {
        std::mem::take(&mut self.copy_failures)
    }

    /// Adds a version of the working file to the list that `tama restore --list` shows.
    pub fn add_to_history(&mut self, path: &RepoPath, by: Author, after: Version) {
        let saved = SavedVersion::new(self.checkout(), path, by, after);
        self.unsaved.versions.push(saved);
        self.has_stored_versions = true;
    }

    pub fn add_review(&mut self, review: Review) {
        if let Some(commit) = review.commit {
            self.note_branch_move(review.session.as_ref(), commit);
        }
        self.unsaved.reviews.push(review);
    }

    /// Notes that `mover`, or the operator, moves a branch to `commit`, so that no other session's open
    /// call is blamed for it.
    pub fn note_branch_move(&mut self, mover: Option<&SessionId>, commit: Oid) {
        self.update_calls(
            |call| Some(&call.session) != mover,
            |call| {
                if let Some(branch) = call.shell.as_mut().and_then(|watch| watch.branch.as_mut()) {
                    branch.moved_by_others.insert(commit);
                }
            },
        );
    }

    pub fn add_loss(&mut self, loss: Loss) {
        self.unsaved.losses.push(loss);
    }

    pub fn update_session<T>(
        &mut self,
        id: &SessionId,
        update: impl FnOnce(&mut Session) -> T,
    ) -> Result<T> {
        let before = self.session(id)?;
        self.unsaved
            .sessions_before
            .entry(id.clone())
            .or_insert(before);
        let session = self
            .snapshot
            .sessions
            .get_mut()
            .get_mut(id)
            .expect("the session was read above");
        Ok(update(Rc::make_mut(session)))
    }

    /// Queues `notice` for the session's next hook.
    pub fn notify(&mut self, id: &SessionId, notice: Notice) -> Result<()> {
        self.update_session(id, |session| {
            let is_text = |notice: &&Notice| matches!(notice, Notice::Text(_));
            let is_full = is_text(&&notice)
                && session.notices.iter().filter(is_text).count() >= MAX_TEXT_NOTICES;
            if !is_full && !session.notices.contains(&notice) {
                session.notices.push(notice);
            }
        })
    }

    /// Takes back the notices of these `kinds` about `path` that the session has yet to hear.
    pub fn withdraw_notices(
        &mut self,
        id: &SessionId,
        path: &RepoPath,
        kinds: &[NoticeKind],
    ) -> Result<()> {
        self.update_session(id, |session| {
            session.notices.retain(|notice| {
                !matches!(notice, Notice::File(kind, about) if about == path && kinds.contains(kind))
            });
        })
    }

    fn activity_mut(&mut self) -> &mut Activity {
        self.unsaved
            .activity_before
            .get_or_insert_with(|| self.snapshot.activity.clone());
        &mut self.snapshot.activity
    }

    pub fn add_call(&mut self, call: OpenCall) {
        self.activity_mut().calls.push(call);
    }

    /// Applies `update` to each open call that `is_selected`.
    pub fn update_calls(
        &mut self,
        is_selected: impl Fn(&OpenCall) -> bool,
        mut update: impl FnMut(&mut OpenCall),
    ) {
        for call in &mut self.activity_mut().calls {
            if is_selected(call) {
                update(call);
            }
        }
    }

    pub fn remove_call(&mut self, call: &OpenCall) {
        if let Some(name) = call.shell.as_ref().and_then(|watch| watch.backup.clone()) {
            self.unsaved.released_backups.push(name);
        }
        let calls = &mut self.activity_mut().calls;
        if let Some(index) = calls.iter().position(|open| open.is_same_call(call)) {
            calls.remove(index);
        }
    }

    pub fn add_returned_edit(&mut self, call: OpenCall) {
        let returned = Timestamp::now();
        self.activity_mut()
            .returned_edits
            .push(ReturnedEdit { call, returned });
    }

    pub fn remove_returned_edits(&mut self, is_removed: impl Fn(&ReturnedEdit) -> bool) {
        self.activity_mut()
            .returned_edits
            .retain(|edit| !is_removed(edit));
    }

    /// Notes that `commit` is to be scored, so that it is even if this process is killed.
    pub fn add_unscored(&mut self, session: &SessionId, commit: &Commit) -> Result<()> {
        let unscored = (self.checkout().worktree.clone(), commit.id);
        self.update_session(session, |session| {
            if !session.unscored.contains(&unscored) {
                session.unscored.push(unscored);
            }
        })
    }

    /// Changes the commit that `process` is making, and first adds it if it is not yet recorded.
    pub fn update_commit(&mut self, process: ProcessId, update: impl FnOnce(&mut OpenCommit)) {
        let sandboxed = self.visibility() == PidVisibility::Sandboxed;
        let commits = &mut self.activity_mut().commits;
        if let Some(commit) = commits.iter_mut().find(|commit| commit.process == process) {
            return update(commit);
        }
        let mut commit = OpenCommit {
            process,
            sandboxed,
            started: Timestamp::now(),
            user_hooks: None,
            private: None,
        };
        update(&mut commit);
        commits.push(commit);
    }

    pub fn remove_commits(&mut self, is_removed: impl Fn(&OpenCommit) -> bool) {
        let activity = self.activity_mut();
        for removed in activity.commits.extract_if(.., |commit| is_removed(commit)) {
            if removed.user_hooks.is_some() {
                activity.user_hooks_started =
                    activity.user_hooks_started.max(Some(removed.started));
            }
        }
    }

    pub fn add_request(&mut self, request: FileRequest) {
        self.activity_mut().requests.push(request);
    }

    pub fn remove_requests(&mut self, is_removed: impl Fn(&FileRequest) -> bool) {
        self.activity_mut()
            .requests
            .retain(|request| !is_removed(request));
    }
}

/// The keys whose values differ between `before` and `now`.
fn changed<K: Ord + Clone, V: PartialEq>(
    before: &BTreeMap<K, Rc<V>>,
    now: &BTreeMap<K, Rc<V>>,
) -> Vec<K> {
    before
        .iter()
        .filter(|(key, value)| now[key] != **value)
        .map(|(key, _)| key.clone())
        .collect()
}
