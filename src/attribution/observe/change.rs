//! Adds a change to the file's journal, and tells those whose lines it touched.

use log::debug;

use super::RecordUpdate;
use super::long_journals::NewStep;
use crate::attribution::author::Attribution;
use crate::attribution::{cuts, lost_edits, unconfirmed};
use crate::error::Result;
use crate::lines;
use crate::model::{
    Author, Notice, NoticeKind, OpenCall, SessionId, ShellEffect, Step, WriteEvidence,
};

impl RecordUpdate<'_, '_> {
    /// A session's change may also paste unowned lines that it has cut, or cut some.
    pub(super) fn record_own_change(
        &mut self,
        session: &SessionId,
        attribution: Attribution,
        was_unmodified: bool,
    ) -> Result<()> {
        if let Some(text) = self
            .working
            .file
            .as_ref()
            .and_then(|file| file.bytes.as_deref())
        {
            let versions = self.state.versions(&self.path);
            cuts::resume_if_pasted(versions, &mut self.record, &mut self.journal, session, text)?;
        }
        let before = self.journal.clone();
        self.record_change(attribution, was_unmodified)?;
        let left_no_step = before.steps.starts_with(&self.journal.steps);
        if left_no_step
            && !self.head_moved
            && before.authors().contains(&Author::Unowned)
            && let Some(entry) = self.working.entry
        {
            let versions = self.state.versions(&self.path);
            cuts::record(versions, &mut self.record, before, session, entry)?;
        }
        Ok(())
    }

    /// A change is a revert to HEAD, the return of lost edits, or a new edit.
    pub(super) fn record_change(
        &mut self,
        attribution: Attribution,
        was_unmodified: bool,
    ) -> Result<()> {
        let author = &attribution.author;
        if attribution.is_presumed_undo
            && self.working.entry == self.head
            && !self.head_moved
            && let Some(session) = author.session()
        {
            self.state
                .notify(session, Notice::File(NoticeKind::Undone, self.path.clone()))?;
        }
        if self.working.entry == self.head {
            debug!("{}: reverted to HEAD by {author}", self.path);
            return lost_edits::record_wipe(
                self.state,
                &mut self.record,
                &self.journal,
                author,
                self.head_moved,
            );
        }
        // Popping a stash brings back the edits of whoever made them. Any other write is the writer's own.
        let pops_stash = self
            .calls_of(author)
            .any(|call| call.has_effect(ShellEffect::Unstashes));
        let only_from = if pops_stash { None } else { author.session() };
        if was_unmodified
            && let Some(journal) = lost_edits::take_returned(
                &mut self.record,
                self.working.entry,
                self.head,
                only_from,
            )
        {
            debug!("{}: lost edits are back", self.path);
            self.state.set_lease(&self.path, None)?;
            self.journal = journal;
            return Ok(());
        }
        let may_be_lost_edits = was_unmodified && only_from.is_none();
        self.record_edit(attribution, may_be_lost_edits)
    }

    fn record_edit(
        &mut self,
        Attribution {
            author,
            worker,
            kind,
            suspects,
            ..
        }: Attribution,
        may_be_lost_edits: bool,
    ) -> Result<()> {
        let after = match &self.working.file {
            Some(_) if self.working.kept.is_some() => self.working.kept.take(),
            Some(file) => Some(self.state.version_of(&self.path, file)?),
            None => None,
        };
        self.forget_superseded_loss(&author);
        let mut step = Step::new(author, after, kind);
        step.worker = worker;
        if let Some(call) = self.calls_of(&step.by).find(|call| !call.hint.is_empty()) {
            step.hint = call.hint.clone();
        }
        let path = self.path.clone();
        let versions = self.state.versions(&path);
        if may_be_lost_edits
            && let Some(lost) =
                lost_edits::take_rebased(versions, &mut self.record, self.working.entry, self.head)?
        {
            step.via = lost.journal.coauthors_of(&lost.session).cloned().collect();
            step.by = Author::Session(lost.session);
            self.state.set_lease(&path, None)?;
        }
        debug!("{path}: changed by {} ({kind:?})", step.by);
        self.add_step(step, &suspects)?;
        if self.head_moved {
            lines::follow_head(&mut self.journal, versions, self.head)?;
        }
        Ok(())
    }

    /// A session that edits a file again has given up what it lost there, unless it made the call
    /// before it could know of the loss.
    fn forget_superseded_loss(&mut self, author: &Author) {
        let Some(session) = author.session() else {
            return;
        };
        let Some(lost) = self.record.lost_by(session) else {
            return;
        };
        let could_not_know =
            !lost.discarded && self.calls_of(author).any(|call| call.opened <= lost.at);
        if !could_not_know {
            self.record.lost.retain(|lost| lost.session != *session);
        }
    }

    /// The open calls of `author` that may write the file.
    fn calls_of(&self, author: &Author) -> impl Iterator<Item = &OpenCall> {
        self.state
            .calls()
            .iter()
            .filter(|call| author.session() == Some(&call.session) && call.may_write(&self.path))
    }

    fn add_step(&mut self, step: Step, suspects: &[OpenCall]) -> Result<()> {
        let author = step.by.clone();
        if let Some(after) = &step.after
            && after.sha256.is_some()
        {
            self.state
                .add_to_history(&self.path, author.clone(), after.clone());
        }
        // A suspect hears of the change when its call ends.
        let others: Vec<SessionId> = self
            .journal
            .sessions()
            .filter(|id| Some(*id) != author.session())
            .filter(|id| !suspects.iter().any(|call| call.session == **id))
            .cloned()
            .collect();
        let steps_before = self.journal.steps.len();
        self.journal.push(step);
        let undid_earlier_steps = self.journal.steps.len() < steps_before;
        if !undid_earlier_steps {
            unconfirmed::mark(&mut self.record, &self.journal, suspects);
        }
        if others.is_empty() || undid_earlier_steps {
            return Ok(());
        }
        let runs_formatter = |call: &OpenCall| {
            let evidence = call.evidence.for_path(&self.path);
            evidence.is_some_and(WriteEvidence::is_formatter)
        };
        self.new_step = Some(NewStep {
            journal: self.journal.clone(),
            may_be_formatting: author == Author::Unowned
                && self.state.calls().iter().any(runs_formatter),
            author,
            others,
        });
        Ok(())
    }
}
