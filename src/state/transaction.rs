//! Changes a checkout's recorded state under the repository's lock.

use std::ops::{Deref, DerefMut};
use std::rc::Rc;
use std::time::{Duration, Instant};

use jiff::Timestamp;

use super::{Activity, Backup, FileRecord, LeaseRegister, Overlay, Snapshot};
use super::{commit_may_be_running, history, losses, pruning, reviews};
use crate::error::Result;
use crate::git::Checkout;
use crate::model::FileStamp;
use crate::process::PidVisibility;
use crate::store::{self, Durability, RegisterLock};
use crate::store::{document, log};

/// A loop over many files holds the lock for about this long at a time.
const TIME_SLICE: Duration = Duration::from_millis(2);
/// A loop over fewer files than this never gives the lock up.
const MIN_FILES_PER_SLICE: usize = 8;
/// The kernel wakes those who wait for a lock, but does not keep it free for them.
const TIME_TO_WAKE: Duration = Duration::from_micros(100);

/// Takes the lock under which all of a repository's state changes.
pub fn lock(checkout: &Checkout) -> Result<RegisterLock> {
    RegisterLock::acquire(&LeaseRegister::stem(checkout))
}

pub(super) struct HeldLock {
    _lock: RegisterLock,
    /// By the clock that stamps files.
    pub taken_at: Timestamp,
    slice_ends: Instant,
    files_in_slice: usize,
}

impl HeldLock {
    fn take(checkout: &Checkout) -> Result<Self> {
        let lock = lock(checkout)?;
        // The lock file was created just now, so its change time is the file system's present.
        let lock_file = LeaseRegister::stem(checkout).with_extension("lock");
        Ok(Self {
            _lock: lock,
            taken_at: store::stamp(&lock_file).map_or_else(Timestamp::now, FileStamp::changed),
            slice_ends: Instant::now() + TIME_SLICE,
            files_in_slice: 0,
        })
    }
}

/// An [`Overlay`] that holds the lock and can be saved. Dropping it discards the unsaved changes.
pub struct Transaction<'a> {
    overlay: Overlay<'a>,
}

impl<'a> Deref for Transaction<'a> {
    type Target = Overlay<'a>;

    fn deref(&self) -> &Overlay<'a> {
        &self.overlay
    }
}

impl<'a> DerefMut for Transaction<'a> {
    fn deref_mut(&mut self) -> &mut Overlay<'a> {
        &mut self.overlay
    }
}

impl<'a> Transaction<'a> {
    pub fn begin(checkout: &'a Checkout, visibility: PidVisibility) -> Result<Self> {
        let lock = HeldLock::take(checkout)?;
        let overlay = Overlay::new(Snapshot::read(checkout, visibility)?, Some(lock))?;
        Ok(Self { overlay })
    }

    /// Writes the changes and releases the lock.
    pub fn save(mut self) -> Result<()> {
        self.run_deferred()?;
        // A killed `tama commit` stays on record until the shared index has been repaired.
        let visibility = self.visibility();
        self.remove_commits(|commit| {
            commit.private.is_none() && !commit_may_be_running(commit, visibility)
        });
        self.save_and_continue()?;
        self.finish_pending_handovers()?;
        self.save_and_continue()?;
        self.lock = None;
        // The changes are saved, so a failure to prune is not this transaction's.
        if self.has_stored_versions
            && let Err(error) = pruning::prune_versions_if_grown(self.checkout())
        {
            ::log::debug!("cannot prune: {error}");
        }
        Ok(())
    }

    /// Writes the changes so far and keeps the lock.
    pub fn save_and_continue(&mut self) -> Result<()> {
        self.write_changes()
    }
}

/// Outside a transaction there is no lock to give up, and these save nothing.
impl Overlay<'_> {
    /// To be called before each file of a loop that may be long. Every few milliseconds it saves the
    /// changes so far, and lets those who wait have the lock.
    pub fn let_others_in(&mut self) -> Result<()> {
        let Some(lock) = &mut self.lock else {
            return Ok(());
        };
        lock.files_in_slice += 1;
        if lock.files_in_slice <= MIN_FILES_PER_SLICE || Instant::now() < lock.slice_ends {
            return Ok(());
        }
        self.without_lock(|| {
            std::thread::sleep(TIME_TO_WAKE);
            Ok(())
        })
    }

    /// Saves the changes so far, does `work` without the lock, and then reads the state again.
    pub fn without_lock<T>(&mut self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        if self.lock.is_none() {
            return work();
        }
        self.write_changes()?;
        self.lock = None;
        let result = work();
        let checkout = self.checkout();
        let lock = HeldLock::take(checkout)?;
        self.snapshot = Snapshot::read(checkout, self.visibility())?;
        self.lock = Some(lock);
        self.finish_pending_handovers()?;
        result
    }

    /// The order leaves valid state if the process is killed part-way. Open calls come last, so a
    /// call whose end was only partly saved is still open, and is simply read again.
    fn write_changes(&mut self) -> Result<()> {
        assert!(
            self.lock.is_some(),
            "the lock was given up, and could not be taken again"
        );
        let checkout = self.checkout();
        log::append(
            &history::location(checkout),
            &self.unsaved.versions,
            Durability::Written,
        )?;
        log::append(
            &losses::location(checkout),
            &self.unsaved.losses,
            Durability::Written,
        )?;
        for id in self.changed_sessions() {
            let sessions = self.snapshot.sessions.get_mut();
            let session = sessions
                .get_mut(&id)
                .expect("a changed session has been read");
            Rc::make_mut(session).write(checkout)?;
        }
        for path in self.changed_files() {
            let record = self.file(&path)?;
            let location = FileRecord::location(checkout, &record.path);
            if record.is_empty() {
                store::remove(&location)?;
            } else {
                document::write(&location, &*record, Durability::Written)?;
            }
        }
        if let Some(durability) = self.unsaved.register {
            self.snapshot.register.write(checkout, durability)?;
        }
        log::append(
            &reviews::location(checkout),
            &self.unsaved.reviews,
            Durability::Written,
        )?;
        if let Some(before) = &self.unsaved.activity_before {
            let new_requests = self
                .requests()
                .iter()
                .filter(|request| !before.requests.contains(request));
            super::contention::record(checkout, new_requests)?;
        }
        if self.has_changed_activity() {
            log::write_latest(&Activity::path(checkout), &self.activity)?;
        }
        for name in &self.unsaved.released_backups {
            Backup::release(checkout, name);
        }
        self.unsaved = Default::default();
        Ok(())
    }
}
