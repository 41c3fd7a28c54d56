//! The work on a journal that may need its weave, which is slow for a long history or a large file.
//! Others do not wait for it: it is done without the lock.

use log::debug;

use crate::attribution::lost_edits;
use crate::error::Result;
use crate::lines::{self, LineHistory};

use crate::model::{Author, Journal, Notice, NoticeKind, RepoPath, SessionId};
use crate::state::{FileRecord, Overlay};
use crate::store;

/// Weaving versions of this size in all takes about as long as giving up the lock and taking it again.
const MAX_BYTES_UNDER_LOCK: u64 = 128 << 10;

/// A step that was just added to a journal in which other sessions have edits.
pub(super) struct NewStep {
    /// It ends with the step.
    pub journal: Journal,
    pub author: Author,
    pub others: Vec<SessionId>,
    /// Formatting takes no lines. If this was more than that, the next commit finds out.
    pub may_be_formatting: bool,
}

impl NewStep {
    /// Tells the other sessions what the step did to them: now, or if that is slow, when `state` is saved.
    pub fn tell_others(self, state: &mut Overlay<'_>, path: &RepoPath) -> Result<()> {
        if !is_slow_to_weave(state, path, &self.journal) {
            return self.notify(state, path, false);
        }
        let path = path.clone();
        state.defer(move |state| self.notify(state, &path, true));
        Ok(())
    }

    fn notify(mut self, state: &mut Overlay<'_>, path: &RepoPath, is_slow: bool) -> Result<()> {
        let versions = state.versions(path);
        let mut find =
            || lines::overwritten_by_last_step(&mut self.journal, versions, &self.others);
        let overwritten = match (self.may_be_formatting, is_slow) {
            (true, _) => Default::default(),
            (false, true) => state.without_lock(find)?,
            (false, false) => find()?,
        };
        state.update_journal(path, |journal| {
            journal.inserted_lines = self.journal.inserted_lines;
            Ok(())
        })?;
        for other in &self.others {
            if overwritten.contains(other) {
                state.notify(other, Notice::File(NoticeKind::Overwritten, path.clone()))?;
                if let Some(writer) = self.author.session() {
                    let kind = NoticeKind::Overwrote(other.clone());
                    state.notify(writer, Notice::File(kind, path.clone()))?;
                }
            } else if self.author == Author::Unowned
                && !state.checkout().attributes_of(path)?.shared
            {
                state.notify(other, Notice::File(NoticeKind::Changed, path.clone()))?;
            }
        }
        Ok(())
    }
}

/// Shortens the journal of `path`, if it is long, when `state` is saved.
pub(super) fn compact_later(state: &mut Overlay<'_>, path: &RepoPath) {
    let path = path.clone();
    state.defer(move |state| compact(state, &path));
}

fn compact(state: &mut Overlay<'_>, path: &RepoPath) -> Result<()> {
    let record = state.file(path)?;
    let Some(long) = record.journal.as_ref() else {
        return Ok(());
    };
    if !long.is_due_for_compaction() {
        return Ok(());
    }
    let undecided: Vec<_> = record.unconfirmed.iter().map(|mark| mark.after).collect();
    let (versions, mut short) = (state.versions(path), long.clone());
    state.without_lock(|| {
        // As on a full disk. The long journal serves as well.
        if let Err(error) = lines::compact(&mut short, versions, &undecided) {
            debug!("{path}: cannot compact its journal: {error}");
        }
        Ok(())
    })?;
    state.update_journal(path, |journal| {
        journal.replace_start(long, short);
        Ok(())
    })
}

/// If HEAD has moved under a long journal, works out without the lock which steps it has taken.
/// Observing the file then finds the weaves made.
pub(super) fn follow_head_ahead(state: &mut Overlay<'_>, path: &RepoPath) -> Result<()> {
    let record = state.file(path)?;
    let Some(journal) = &record.journal else {
        return Ok(());
    };
    let head = state.head_entry(path)?;
    let is_taken_whole = journal.has_one_author() && journal.last() == head;
    if journal.head == head || is_taken_whole || !is_slow_to_weave(state, path, journal) {
        return Ok(());
    }
    let (mut record, mut journal) = (FileRecord::clone(&record), journal.clone());
    let versions = state.versions(path);
    state.without_lock(|| {
        lost_edits::follow_head(versions, &mut record, &mut journal, head)?;
        lines::rebase(&mut journal, versions)
    })
}

/// To be called before the edits of `path` are separated under the lock. If that is slow, it is done now
/// without the lock, and the results are at hand later. As after [`super::make_way`], the state may have
/// changed when this returns.
pub fn separate_ahead(state: &mut Overlay<'_>, path: &RepoPath) -> Result<()> {
    match &state.file(path)?.journal {
        Some(journal) => weave_ahead(state, path, journal),
        None => Ok(()),
    }
}

/// Like [`separate_ahead`], for a `journal` that need not be the recorded one.
pub fn weave_ahead(state: &mut Overlay<'_>, path: &RepoPath, journal: &Journal) -> Result<()> {
    if journal.has_one_author() || !is_slow_to_weave(state, path, journal) {
        return Ok(());
    }
    let versions = state.versions(path);
    state.without_lock(|| LineHistory::new(versions, journal, journal.head)?.prepare())
}

fn is_slow_to_weave(state: &Overlay<'_>, path: &RepoPath, journal: &Journal) -> bool {
    let size = || store::stamp(&state.checkout().file(path)).map_or(0, |stamp| stamp.size());
    state.locked_at().is_some() && size() * (journal.steps.len() as u64 + 1) > MAX_BYTES_UNDER_LOCK
}
