//! Handles one event from an agent's hook.
//!
//! Before a tool call the rules run in this order: the block on negative standing, the guard on Git
//! commands, and the edit lease. Every other event ends calls, or starts or ends a session.

mod call_end;
mod case_renames;
mod claims;
mod copy_first;
mod guard;
mod intent;
mod lock_files;
mod pre_write;
mod session_events;
mod shell_intent;
mod show_requests;
mod subagent_files;
mod unformatted;

use log::debug;

use crate::agents::event::{Call, EventKind, HookEvent, HookReply, Start, Work};
use crate::attribution::{self, CallDisposition};
use crate::branches;
use crate::commit::unscored;
use crate::debug_log;
use crate::env::Env;
use crate::error::{Error, ErrorKind, Result};
use crate::git::Checkout;
use crate::leases;
use crate::messages;
use crate::model::{ProcessId, RepoPath, SessionId, Worker};
use crate::process::PidVisibility;
use crate::standing;
use crate::state::{Overlay, Session, Transaction};
use intent::Intents;

/// One event, with the protected checkouts that its session works in.
pub struct Gate<'a> {
    env: &'a Env,
    event: &'a HookEvent,
    /// The agent's process. A hook is its direct child.
    host: ProcessId,
    /// The event's session, or the one that replaced it.
    session: SessionId,
    checkouts: Vec<Checkout>,
    /// What the session is told, besides a refusal.
    notes: Vec<String>,
}

impl<'a> Gate<'a> {
    pub fn new(env: &'a Env, event: &'a HookEvent, host: ProcessId) -> Self {
        Self {
            env,
            event,
            host,
            session: event.session.clone(),
            checkouts: Vec::new(),
            notes: Vec::new(),
        }
    }

    /// The protected checkouts that the event concerned.
    pub fn checkouts(&self) -> &[Checkout] {
        &self.checkouts
    }

    pub fn handle_event(&mut self) -> HookReply {
        let registered = self.register_in_working_folders();
        debug!(
            "{} {} of session {}",
            self.event.agent, self.event.name, self.session
        );
        let mut refusal = None;
        let mut failure = None;
        if let EventKind::Before(call) = &self.event.kind {
            if let Err(block) = self.check_standing() {
                refusal = Some(block.to_string());
            } else if call.work.as_ref().is_ok_and(Work::only_reads)
                && !self.is_subagents_verb(call)
            {
                // Reading harms nobody, so a failure is reported and the call goes ahead.
                failure = registered.and_then(|()| self.before_read(call)).err();
            } else if let Err(error) = registered.and_then(|()| self.before_write(call)) {
                refusal = Some(refusal_for(&error));
            }
        } else {
            failure = registered.and_then(|()| self.handle_other_event()).err();
        }
        if self.event.model_sees_reply
            && let Err(error) = self.drain_notices()
            && refusal.is_none()
        {
            failure.get_or_insert(error);
        }
        let for_operator = self.requests_for_operator().unwrap_or_else(|error| {
            failure.get_or_insert(error);
            None
        });
        if let Some(error) = failure {
            debug!("failed: {}", debug_log::first_line(&error.to_string()));
            self.note(error);
        }
        HookReply {
            refusal,
            notes: std::mem::take(&mut self.notes),
            for_operator,
            watch: self.files_to_watch(),
        }
    }

    fn note(&mut self, text: impl std::fmt::Display) {
        self.notes.push(format!("tama: {text}"));
    }

    /// Refuses every call of a session whose standing is below zero.
    fn check_standing(&self) -> Result<()> {
        for checkout in &self.checkouts {
            // If this fails, the register is unreadable, which is reported next, or only unwritable.
            let _ = standing::record_pending_scores(self.env, checkout);
        }
        let blocked = standing::blocked(self.env, &self.session);
        // The setting is read only now, because that opens the repository.
        if !matches!(blocked, Ok(None))
            && !self.checkouts.is_empty()
            && self.checkouts.iter().all(standing::is_off)
        {
            return Ok(());
        }
        let blocked = blocked.map_err(|cause| {
            Error::refused(format!("block-negative-commit-standing: BLOCKED: {cause}"))
        })?;
        let Some(standing) = blocked else {
            return Ok(());
        };
        let held: Vec<RepoPath> = self
            .checkouts
            .iter()
            .flat_map(|checkout| self.held_paths(checkout).unwrap_or_default())
            .collect();
        Err(Error::refused(standing.refusal(&held)))
    }

    fn held_paths(&self, checkout: &Checkout) -> Result<Vec<RepoPath>> {
        let mut leases = leases::live_leases(&mut Overlay::read(checkout, PidVisibility::Host)?)?;
        leases.retain(|_, lease| lease.session == self.session);
        Ok(leases.into_keys().collect())
    }

    /// A tama verb finds out which sub-agent runs it from the open calls, so it must be one of them.
    fn is_subagents_verb(&self, call: &Call) -> bool {
        let runs_tama = |command: &String| command.contains("tama ");
        self.event.subagent.is_some() && call.command.as_ref().is_some_and(runs_tama)
    }

    fn before_read(&self, call: &Call) -> Result<()> {
        self.close_returned_edits()?;
        for checkout in &self.checkouts {
            attribution::finish_calls(checkout, |open| {
                self.ended_by_next_call(checkout, call, open)
            })?;
        }
        Ok(())
    }

    fn before_write(&mut self, call: &Call) -> Result<()> {
        // An edit does this in `pre_write`, under the lock that it takes anyway.
        if !matches!(call.work, Ok(Work::Edits(_))) {
            self.close_returned_edits()?;
        }
        let mut intents = match call.work.clone()? {
            Work::Reads => Vec::new(),
            Work::Edits(files) => Intents::of_edits(&files)?.into_vec(),
            Work::Shell(plan) => shell_intent::from_plan(&plan, &self.checkouts)?.into_vec(),
        };
        if intents.is_empty() && self.is_subagents_verb(call) {
            intents = shell_intent::watch_only(&self.checkouts)?.into_vec();
        }
        for intent in &mut intents {
            let known = self.checkouts.len();
            self.register_session(&intent.checkout)?;
            // Standing may be off where the session works, and on where this call writes.
            if self.checkouts.len() > known {
                self.check_standing()?;
            }
            if intent.shell.is_some() {
                attribution::finish_calls(&intent.checkout, |open| {
                    self.ended_by_next_call(&intent.checkout, call, open)
                })?;
                let worker = Worker::from(self.event.subagent.as_deref());
                self.copy_first(intent);
                shell_intent::check_git_commands(intent, &self.session, &worker)
                    .inspect_err(|_| copy_first::release(intent))?;
                lock_files::find_owners(intent, &self.session)?;
                shell_intent::add_modified_files_in_scope(intent)?;
            }
        }
        let admitted = intents
            .iter()
            .try_for_each(|intent| self.pre_write(call, intent));
        if admitted.is_err() {
            intents.iter().for_each(copy_first::release);
        }
        // A call takes all of its leases or none, even across checkouts.
        if admitted.is_err() && intents.len() > 1 {
            self.finish_calls(|open| {
                (open.session == self.session && open.key == call.key)
                    .then_some(CallDisposition::Discard)
            })?;
        }
        admitted
    }

    fn handle_other_event(&mut self) -> Result<()> {
        self.register_in_visited_checkouts()?;
        self.close_returned_edits()?;
        let filed = self
            .checkouts
            .iter()
            .try_for_each(|checkout| standing::record_pending_scores(self.env, checkout));
        if let Err(error) = filed {
            self.note(error);
        }
        match &self.event.kind {
            // This closes the calls of agents that have crashed.
            EventKind::Start(Start::Fresh) => self.finish_calls(|_| None),
            EventKind::After(endings) => self.finish_calls_with_results(endings),
            EventKind::TurnOver(outcome) => {
                self.finish_calls(|call| self.ended_by_turn(call, outcome))
            }
            EventKind::End => self.end_session(),
            EventKind::Start(_)
            | EventKind::Before(_)
            | EventKind::FileChanged
            | EventKind::Other => Ok(()),
        }
    }

    /// Looks at the session's files that someone has written, and adds its queued notices to the reply.
    fn drain_notices(&mut self) -> Result<()> {
        for checkout in &self.checkouts {
            let Some(session) = Session::read(checkout, &self.session)? else {
                continue;
            };
            let is_between_turns = self.event.turn.is_some();
            let modified = session.paths_to_reread(checkout, is_between_turns)?;
            if session.notices.is_empty() && modified.is_empty() {
                continue;
            }
            let mut state = Transaction::begin(checkout, PidVisibility::Host)?;
            attribution::observe_modified(&mut state, &self.session, &modified)?;
            state.run_deferred()?;
            let notices = state.update_session(&self.session, |session| {
                std::mem::take(&mut session.notices)
            })?;
            state.save()?;
            let mut messages = messages::notices::render(&notices, checkout);
            // No Git hook has put these commits on the session's branch.
            let unhooked = unscored::list(checkout, &self.session)?;
            if !notices.is_empty() && !unhooked.is_empty() {
                messages.extend(branches::catch_up(checkout, &self.session, &unhooked));
            }
            for message in messages {
                self.notes.push(format!("tama: {message}"));
            }
        }
        Ok(())
    }
}

/// A rule's refusal is passed on as it is. Any other error means that the call could not be checked.
fn refusal_for(error: &Error) -> String {
    match error.kind {
        ErrorKind::Refused => error.to_string(),
        _ => messages::edit_lease::cannot_check(error),
    }
}
