//! Adds a change to the file's journal, and tells those whose lines it touched.

use log::debug;

use super::RecordUpdate;
use super::long_journals::NewStep;
use crate::attribution::author::Attribution;
use crate::attribution::{cuts, lost_edits, unconfirmed};
use crate::error::Result;
use crate::identifiers;
use crate::lines;
use crate::model::{
    Author, Notice, NoticeKind, OpenCall, SessionId, ShellEffect, Step, StepKind, WriteEvidence,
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
        self.note_generator(&step.by);
        if self.is_foreign_formatting(&step)? {
            step.form = StepKind::Formatting;
        }
        if self.head_moved || !self.record_rename(&step)? {
            self.add_step(step, &suspects)?;
        }
        if self.head_moved {
            lines::follow_head(&mut self.journal, versions, self.head)?;
        }
        Ok(())
    }

    /// Remembers how to write the file again, in case it turns out to be generated from several authors' edits.
    fn note_generator(&mut self, author: &Author) {
        let is_generator = |call: &&OpenCall| {
            let is_formatter = call
                .evidence
                .for_path(&self.path)
                .is_some_and(WriteEvidence::is_formatter);
            author.session() == Some(&call.session)
                && !is_formatter
                && !call.writes_directly(&self.path)
        };
        let calls: Vec<_> = self.state.calls().iter().filter(is_generator).collect();
        if let [call] = calls[..]
            && let Some(watch) = &call.shell
        {
            self.journal.generator = watch.plain_command.clone();
        }
    }

    /// Whether `step` is a formatter's work in a file with someone else's edits. tama need not know how to run
    /// that formatter: it is enough that one is running, and that nothing but the layout has changed.
    fn is_foreign_formatting(&self, step: &Step) -> Result<bool> {
        let has_other_authors = self
            .journal
            .sessions()
            .any(|session| Some(session) != step.by.session());
        let formats = |call: &OpenCall| {
            call.evidence
                .for_path(&self.path)
                .is_some_and(WriteEvidence::is_formatter)
        };
        if !has_other_authors
            || step.form != StepKind::Unchecked
            || !self.state.calls().iter().any(formats)
        {
            return Ok(false);
        }
        let (Some(before), Some(after)) = (self.journal.current(), &step.after) else {
            return Ok(false);
        };
        let versions = self.state.versions(&self.path);
        Ok(
            match (versions.content(before)?, versions.content(after)?) {
                (Some(before), Some(after)) => identifiers::differ_only_in_layout(&before, &after),
                _ => false,
            },
        )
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
    pub(super) fn calls_of(&self, author: &Author) -> impl Iterator<Item = &OpenCall> {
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
        let is_formatting = step.form == StepKind::Formatting;
        let steps_before = self.journal.steps.len();
        self.journal.push(step);
        let undid_earlier_steps = self.journal.steps.len() < steps_before;
        if !undid_earlier_steps {
            unconfirmed::mark(&mut self.record, &self.journal, suspects);
        }
        if others.is_empty() || undid_earlier_steps || is_formatting {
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
