//! Decides which open calls an event ends.

use super::Gate;
use crate::agents::event::{Call, CallOutcome, Ending, EventKind};
use crate::attribution::{self, CallDisposition, ReturnedEdits};
use crate::error::Result;
use crate::git::Checkout;
use crate::model::{CallPhase, OpenCall, ShellEffect};
use crate::process::PidVisibility;
use crate::state::Transaction;

impl Gate<'_> {
    pub(super) fn finish_calls(
        &self,
        decide: impl Fn(&OpenCall) -> Option<CallDisposition>,
    ) -> Result<()> {
        for checkout in &self.checkouts {
            attribution::finish_calls(checkout, &decide)?;
        }
        Ok(())
    }

    /// An agent sends its next event only when all the hooks of its last edit have finished.
    pub(super) fn close_returned_edits(&self) -> Result<()> {
        let just_ended = match &self.event.kind {
            EventKind::After(endings) => endings.last().map(|ending| ending.key.as_str()),
            _ => None,
        };
        for checkout in &self.checkouts {
            let returned = ReturnedEdits::find(checkout, |call| self.has_same_sender(call))?;
            if !returned.is_empty() {
                let mut state = Transaction::begin(checkout, PidVisibility::Host)?;
                returned.close(&mut state, just_ended)?;
                state.save()?;
            }
        }
        Ok(())
    }

    /// Whether `call` came from the same agent or sub-agent as this event.
    pub(super) fn has_same_sender(&self, call: &OpenCall) -> bool {
        call.session == self.session
            && call.subagent == self.event.subagent
            && call.host == self.host
    }

    /// Some agents send no event for a failed edit, but never start a call while an edit is running.
    /// Nor is there an event for a call that something else refused.
    pub(super) fn ended_by_next_call(
        &self,
        checkout: &Checkout,
        next: &Call,
        open: &OpenCall,
    ) -> Option<CallDisposition> {
        if !self.has_same_sender(open) {
            None
        } else if next.follows_edits && open.shell.is_none() {
            Some(CallDisposition::Close)
        } else {
            attribution::was_refused(checkout, open).then_some(CallDisposition::Discard)
        }
    }

    pub(super) fn finish_calls_with_results(&self, endings: &[Ending]) -> Result<()> {
        for checkout in &self.checkouts {
            attribution::finish_calls_with_output(
                checkout,
                |call| self.ended_by_result(call, endings),
                |call| {
                    let ending = endings
                        .iter()
                        .find(|ending| ending.key == call.key && call.session == self.session)?;
                    Some(ending.output.as_str())
                },
            )?;
        }
        Ok(())
    }

    fn ended_by_result(&self, call: &OpenCall, endings: &[Ending]) -> Option<CallDisposition> {
        let key = match &call.phase {
            CallPhase::Running => &call.key,
            CallPhase::Job(job) => job,
            CallPhase::Detached | CallPhase::Unread => return None,
        };
        let Some(ending) = endings
            .iter()
            .find(|ending| ending.key == *key && call.session == self.session)
        else {
            return self.ended_with_its_job(call);
        };
        Some(match &ending.outcome {
            CallOutcome::WroteNothing => CallDisposition::Discard,
            CallOutcome::Job(job) => CallDisposition::KeepOpen(CallPhase::Job(job.clone())),
            CallOutcome::Ran if !call.has_effect(ShellEffect::Detaches) => CallDisposition::Return,
            CallOutcome::Ran => CallDisposition::KeepBackground,
            CallOutcome::Detached => CallDisposition::KeepOpen(CallPhase::Detached),
        })
    }

    /// The end of a turn ends every call that is not a background job.
    pub(super) fn ended_by_turn(
        &self,
        call: &OpenCall,
        outcome: &CallOutcome,
    ) -> Option<CallDisposition> {
        if !self.has_same_sender(call) {
            return None;
        }
        match call.phase {
            CallPhase::Running if *outcome == CallOutcome::WroteNothing => {
                Some(CallDisposition::Discard)
            }
            CallPhase::Running | CallPhase::Detached => Some(CallDisposition::Close),
            CallPhase::Job(_) | CallPhase::Unread => self.ended_with_its_job(call),
        }
    }

    /// Some events list the background jobs that still run, so any other job has ended.
    fn ended_with_its_job(&self, call: &OpenCall) -> Option<CallDisposition> {
        let CallPhase::Job(job) = &call.phase else {
            return None;
        };
        let running = self.event.jobs.as_ref()?;
        (self.has_same_sender(call) && !running.contains(job)).then_some(CallDisposition::Close)
    }
}
