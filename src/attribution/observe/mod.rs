//! Brings a file's record up to date with the working file and with HEAD.
//!
//! Every change is found here, by whichever hook or verb looks first.

mod change;
mod facts;
mod finish;
mod in_bulk;
mod long_journals;
mod new_names;
mod renamed_identifiers;

use jiff::Timestamp;
use log::debug;

use super::{backup, holder, lost_edits, stashed};
use crate::error::Result;
use crate::git::WorkingFile;
use crate::lines;
use crate::model::{Author, Entry, FileStamp, Journal, OpenCall, RepoPath, SessionId, Version};
use crate::state::{FileRecord, Overlay};
pub use in_bulk::{make_way, observe_each};
pub use long_journals::{separate_ahead, weave_ahead};
pub use new_names::follow_new_names;

/// A file as [`observe`] found it.
#[derive(Debug, Clone, Copy)]
pub struct Observation {
    pub head: Option<Entry>,
    pub working: Option<Entry>,
    /// A commit's hooks have stashed the file's edits for the moment, so nothing was recorded.
    pub stashed: bool,
}

impl Observation {
    pub fn matches_head(self) -> bool {
        self.working == self.head && !self.stashed
    }
}

/// What the observer knows about who wrote the file.
#[derive(Debug, Clone, Copy)]
pub(super) enum Writer<'a> {
    Unknown,
    /// The file is being read because this call is ending.
    EndingCall(&'a OpenCall),
    /// tama wrote the file itself, on behalf of this author.
    Known(&'a Author),
}

pub fn observe(state: &mut Overlay<'_>, path: &RepoPath) -> Result<Observation> {
    observe_with(state, path, Writer::Unknown)
}

pub(super) fn observe_with(
    state: &mut Overlay<'_>,
    path: &RepoPath,
    writer: Writer<'_>,
) -> Result<Observation> {
    if !matches!(writer, Writer::Known(_)) {
        new_names::follow(state, path, writer)?;
    }
    let mut record = FileRecord::clone(&*state.file(path)?);
    let head = state.head_entry(path)?;
    let working = read_working_state(state, &record, head)?;
    if record.is_empty() && working.entry != head {
        let ending_call = match writer {
            Writer::EndingCall(call) => Some(call),
            _ => None,
        };
        record.journal = backup::journal_from_backup(state, path, ending_call)?;
    }
    let stashed = stashed::is_stashed(state, &record, working.entry);
    let observation = Observation {
        head,
        working: working.entry,
        stashed,
    };
    if stashed {
        debug!("{path}: a commit's hooks have it stashed, so nothing is recorded");
    } else {
        RecordUpdate::new(state, record, head, working).run(writer)?;
    }
    Ok(observation)
}

/// Observes the `modified` files of `session`, which were written since tama last read them. Others may
/// take the lock in between.
pub fn observe_modified(
    state: &mut Overlay<'_>,
    session: &SessionId,
    modified: &[RepoPath],
) -> Result<()> {
    observe_modified_with(state, session, modified, Writer::Unknown).map(drop)
}

/// Returns whether any of the files is stashed, and so has yet to be read.
pub(super) fn observe_modified_with(
    state: &mut Overlay<'_>,
    session: &SessionId,
    modified: &[RepoPath],
    writer: Writer<'_>,
) -> Result<bool> {
    let mut any_stashed = false;
    for path in modified {
        make_way(state, path)?;
        if observe_with(state, path, writer)?.stashed {
            any_stashed = true;
        } else {
            state.drop_stale_path(session, path)?;
        }
    }
    Ok(any_stashed)
}

/// The working file now.
struct WorkingState {
    stamp: Option<FileStamp>,
    /// `None` if there is no file, or Git ignores it.
    entry: Option<Entry>,
    /// Present if the file had to be read.
    file: Option<WorkingFile>,
    /// Present if the file has already been copied.
    kept: Option<Version>,
    /// The file system's time at some point before the file was read; `None` outside a transaction.
    read_at: Option<Timestamp>,
    is_ignored: bool,
}

/// Reads the working file, unless its stamp shows that the record is up to date.
fn read_working_state(
    state: &mut Overlay<'_>,
    record: &FileRecord,
    head: Option<Entry>,
) -> Result<WorkingState> {
    let path = &record.path;
    let checkout = state.checkout();
    let stamp = checkout.stamp(path);
    let recorded = record.journal.as_ref().map_or(head, Journal::last);
    let unchanged = WorkingState {
        stamp,
        entry: recorded,
        file: None,
        kept: None,
        read_at: state.locked_at(),
        is_ignored: false,
    };
    if let Some(read) = state.take_read_ahead(path)
        && (read.head, read.recorded) == (head, recorded)
        && stamp.is_some_and(|stamp| stamp == read.stamp || stamp.is_log_grown_from(read.stamp))
    {
        return Ok(WorkingState {
            stamp: Some(read.stamp),
            entry: read.file.as_ref().map(|file| file.entry),
            file: read.file,
            kept: read.kept,
            read_at: read.read_at,
            is_ignored: false,
        });
    }
    if let Some(stamp) = stamp {
        if let Some(look) = state.last_look(path, stamp, recorded) {
            return Ok(WorkingState {
                stamp: Some(look.stamp),
                read_at: look.read_at,
                ..unchanged
            });
        }
        if head.is_none() && checkout.attributes_of(path)?.ignored {
            return Ok(WorkingState {
                entry: None,
                is_ignored: true,
                ..unchanged
            });
        }
        if record
            .journal
            .as_ref()
            .is_some_and(|journal| journal.seen == Some(stamp))
        {
            return Ok(unchanged);
        }
    }
    let file = checkout.working_file_like(path, head, recorded)?;
    Ok(WorkingState {
        entry: file.as_ref().map(|file| file.entry),
        file,
        ..unchanged
    })
}

/// One file's record while it is being updated.
struct RecordUpdate<'s, 'a> {
    state: &'s mut Overlay<'a>,
    path: RepoPath,
    /// Its journal is held apart, in `journal`, until the end.
    record: FileRecord,
    journal: Journal,
    head: Option<Entry>,
    /// HEAD's version of the file changed since the last look.
    head_moved: bool,
    working: WorkingState,
    /// The step that was added, if other sessions are to hear of it.
    new_step: Option<long_journals::NewStep>,
}

impl<'s, 'a> RecordUpdate<'s, 'a> {
    fn new(
        state: &'s mut Overlay<'a>,
        mut record: FileRecord,
        head: Option<Entry>,
        working: WorkingState,
    ) -> Self {
        let journal = match record.journal.take() {
            Some(journal) if !working.is_ignored => journal,
            _ => Journal::at(head),
        };
        Self {
            state,
            path: record.path.clone(),
            record,
            head_moved: journal.head != head,
            journal,
            head,
            working,
            new_step: None,
        }
    }

    fn run(mut self, writer: Writer<'_>) -> Result<()> {
        if self.head_moved {
            let versions = self.state.versions(&self.path);
            lost_edits::follow_head(versions, &mut self.record, &mut self.journal, self.head)?;
        }
        holder::update_lease(self.state, &self.path, &self.journal)?;
        let was_unmodified = self.journal.last() == self.head;
        if self.working.entry != self.journal.last() {
            self.record.last_head = self.state.head_commit()?.map(|commit| (commit, self.head));
            let attribution = self.attribute(writer)?;
            match attribution.author.session().cloned() {
                Some(session) => self.record_own_change(&session, attribution, was_unmodified)?,
                None => self.record_change(attribution, was_unmodified)?,
            }
        }
        if self.head_moved && self.working.entry != self.head {
            lines::rebase(&mut self.journal, self.state.versions(&self.path))?;
        }
        self.store(was_unmodified)
    }
}
