//! Gathers the facts about a change, from which its author is decided.

use log::debug;

use super::{RecordUpdate, Writer};
use crate::attribution::author::{Attribution, ChangeFacts, FileRole, author_of};
use crate::attribution::{after_edit_hooks, lost_edits, signs, unconfirmed, unreported_calls};
use crate::error::Result;
use crate::model::{Author, FileStamp, ShellEffect, StepKind};

impl RecordUpdate<'_, '_> {
    pub(super) fn attribute(&self, writer: Writer<'_>) -> Result<Attribution> {
        let ending_call = match writer {
            Writer::Known(author) => {
                return Ok(Attribution::new(author.clone(), StepKind::Edit));
            }
            Writer::EndingCall(call) => Some(call),
            Writer::Unknown => None,
        };
        let lease_holder = self
            .state
            .stored_lease(&self.path)?
            .map(|lease| &lease.session);
        if let Some(edit) =
            after_edit_hooks::edit_that_changed(self.state, &self.path, lease_holder, ending_call)
        {
            return Ok(Attribution {
                worker: edit.worker(),
                ..Attribution::new(Author::from(&edit.session), StepKind::Unchecked)
            });
        }
        let calls = unreported_calls::able_to_have_changed(self.state, &self.path);
        let facts = ChangeFacts {
            path: &self.path,
            is_new_file: self.journal.last().is_none()
                || (self.head.is_none() && self.journal.sessions().next().is_none()),
            existed: self.journal.last().is_some(),
            unconfirmed_for: &unconfirmed::undecided_sessions(&self.record, &self.journal),
            changed_at: self.working.stamp.map(FileStamp::changed),
            role: self.role()?,
            undoes: lost_edits::undone_by(&self.journal, self.working.entry),
            lease_holder,
            open_calls: &calls,
            ending_call,
        };
        for call in facts.open_calls {
            debug!(
                "{}: call {:?} of {} has evidence {:?}",
                self.path,
                call.key,
                call.session,
                call.evidence.for_path(&self.path)
            );
        }
        Ok(author_of(facts))
    }

    /// The role matters only while an unknown program runs, so an edit's hooks are spared reading it.
    fn role(&self) -> Result<FileRole> {
        let calls = self.state.calls();
        if !calls
            .iter()
            .any(|call| call.has_effect(ShellEffect::RunsUnknownProgram))
            || calls.iter().any(|call| call.writes_directly(&self.path))
        {
            return Ok(FileRole::Source);
        }
        if self.state.checkout().attributes_of(&self.path)?.generated {
            return Ok(FileRole::Generated);
        }
        let before = match self.journal.current() {
            Some(version) => self.state.versions(&self.path).content(version)?,
            None => None,
        };
        let after = self
            .working
            .file
            .as_ref()
            .and_then(|file| file.bytes.as_deref());
        let [before, after] = [before.as_deref(), after]
            .map(|bytes| String::from_utf8_lossy(bytes.unwrap_or_default()));
        Ok(signs::role_of(&self.path, &before, &after))
    }
}
