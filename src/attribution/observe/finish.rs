//! Stores a file's updated record.

use jiff::Timestamp;

use super::{RecordUpdate, long_journals};
use crate::attribution::{holder, unconfirmed};
use crate::error::Result;
use crate::model::{FileStamp, Journal};
use crate::state::Look;

impl RecordUpdate<'_, '_> {
    /// Puts the updated record into the state, and brings the lease and the stamps in line with it.
    pub(super) fn store(self, was_unmodified: bool) -> Result<()> {
        let Self {
            state,
            path,
            mut record,
            mut journal,
            head,
            working,
            new_step,
            ..
        } = self;
        let is_modified = working.entry != head;
        // A process may have been killed after it saved this call's edit and before it saved the lease.
        let sessions_before = state.file(&path)?.sessions();
        let may_lack_lease = state
            .calls()
            .iter()
            .any(|call| sessions_before.contains(&call.session) && call.may_write(&path));

        if is_modified {
            journal.seen = working
                .stamp
                .filter(|stamp| is_worth_keeping(*stamp, working.read_at));
        } else {
            journal = Journal::at(head);
        }
        holder::update_lease(state, &path, &journal)?;
        unconfirmed::drop_settled(&mut record, &journal);
        if state.locked_at().is_some() && journal.is_due_for_compaction() {
            long_journals::compact_later(state, &path);
        }
        record.journal = is_modified.then_some(journal);
        record.index_only.take_if(|(_, entry)| *entry == head);
        state.update_file(&path, |stored| *stored = record)?;
        if let Some(step) = new_step {
            step.tell_others(state, &path)?;
        }
        if is_modified && (was_unmodified || may_lack_lease) {
            holder::lease_to_sole_author(state, &path)?;
        }
        let look = working.stamp.map(|stamp| Look {
            stamp,
            entry: working.entry,
            read_at: working.read_at,
        });
        state.set_last_look(&path, look.filter(|_| !working.is_ignored));
        state.mark_seen(&path, working.stamp)
    }
}

/// A stamp from the clock tick of the read proves nothing: another write in that tick would not change it.
/// And reading a small file again is cheaper than rewriting its record with a new stamp.
fn is_worth_keeping(stamp: FileStamp, read_at: Option<Timestamp>) -> bool {
    stamp.is_large() && read_at.is_some_and(|read_at| stamp.changed() < read_at)
}
