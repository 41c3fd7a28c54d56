//! Records a session's start, its replacement by another, and its end.

use camino::Utf8Path;

use super::Gate;
use crate::agents::event::{EventKind, Start, StoppedSubagents};
use crate::attribution::{CallDisposition, CallUpdates};
use crate::debug_log;
use crate::error::Result;
use crate::git::Checkout;
use crate::leases::{self, HandedBy};
use crate::messages;
use crate::model::{Lease, Notice, RepoPath, SessionId, Subagent, TurnState};
use crate::process::{self, PidVisibility};
use crate::standing;
use crate::state::{self, Host, Overlay, Session, Transaction};
use crate::text::now;

/// A starting session hears of at most this many ended ones; `tama status` has them all.
const MAX_OFFERS: usize = 3;

impl Gate<'_> {
    /// Registers the session in the checkouts where its agent started and where it works now.
    pub(super) fn register_in_working_folders(&mut self) -> Result<()> {
        let mut folders: Vec<&Utf8Path> = Vec::new();
        for folder in [&self.event.project, &self.event.cwd].into_iter().flatten() {
            if folder.is_absolute() && !folders.contains(&folder.as_path()) {
                folders.push(folder);
            }
        }
        if folders.is_empty()
            && let Ok(cwd) = self.env.cwd()
        {
            folders.push(cwd);
        }
        for folder in folders {
            self.register_if_protected(folder)?;
        }
        Ok(())
    }

    /// The end of a call must reach every checkout that the session has written in.
    pub(super) fn register_in_visited_checkouts(&mut self) -> Result<()> {
        let Some(first) = self.checkouts.first() else {
            return Ok(());
        };
        let Some(session) = Session::read(first, &self.session)? else {
            return Ok(());
        };
        for root in &session.checkouts {
            if !self.is_registered_in(root) {
                self.register_if_protected(root)?;
            }
        }
        Ok(())
    }

    fn register_if_protected(&mut self, folder: &Utf8Path) -> Result<()> {
        match Checkout::containing(folder)? {
            Some(checkout) if checkout.is_protected() => self.register_session(&checkout),
            _ => Ok(()),
        }
    }

    fn is_registered_in(&self, root: &Utf8Path) -> bool {
        self.checkouts.iter().any(|checkout| checkout.is_root(root))
    }

    /// Makes the session known in `checkout`. If its record is up to date, nothing is locked or written.
    pub(super) fn register_session(&mut self, checkout: &Checkout) -> Result<()> {
        if self.is_registered_in(&checkout.root) {
            return Ok(());
        }
        debug_log::start(self.env, checkout);
        self.checkouts.push(checkout.clone());
        let mut known = self.follow_successor(checkout)?;
        if known.is_none() && self.event.may_name_parent_subagent() {
            known = self.follow_parent_subagent(checkout)?;
        }
        let start = match self.event.kind {
            EventKind::End | EventKind::FileChanged => return Ok(()),
            EventKind::Start(start) => Some(start),
            _ => None,
        };
        if start.is_some() || !known.is_some_and(|known| self.is_up_to_date(&known, checkout)) {
            self.write_session(checkout, start)?;
            self.tell_other_checkouts(checkout)?;
        }
        // This comes last, because the first session's record creates the folder.
        Session::touch_heartbeat(checkout, &self.session, self.turn());
        Ok(())
    }

    /// Events arrive where the session works, and are passed on to the checkouts listed there.
    fn tell_other_checkouts(&self, checkout: &Checkout) -> Result<()> {
        for other in self
            .checkouts
            .iter()
            .filter(|other| !other.is_root(&checkout.root))
        {
            let mut state = Transaction::begin(other, PidVisibility::Host)?;
            state.update_session(&self.session, |session| {
                session.checkouts.insert(checkout.root.clone())
            })?;
            state.save()?;
        }
        Ok(())
    }

    /// Returns the session's record. Background work that outlives `/clear` still reports under the
    /// old id, so this switches to the session that replaced it.
    fn follow_successor(&mut self, checkout: &Checkout) -> Result<Option<Session>> {
        let known = Session::read(checkout, &self.session)?;
        let was_replaced = known
            .as_ref()
            .is_some_and(|known| known.successor.is_some());
        if was_replaced
            && !matches!(self.event.kind, EventKind::Start(_) | EventKind::End)
            && let Some(successor) = Session::read(
                checkout,
                &Session::latest_successor(checkout, &self.session)?,
            )?
            && successor.hosts.contains(&self.host)
        {
            self.session = successor.id.clone();
            return Ok(Some(successor));
        }
        Ok(known)
    }

    /// A sub-agent's sub-agent may name only its parent. This switches to the session that has that parent,
    /// and returns its record.
    fn follow_parent_subagent(&mut self, checkout: &Checkout) -> Result<Option<Session>> {
        let Some(host) = Host::read(checkout, self.host)? else {
            return Ok(None);
        };
        let mut sessions = host.running_sessions(checkout, PidVisibility::Host)?;
        let has_parent = |session: &Session| session.subagents.contains_key(self.session.as_str());
        let session = match sessions.iter().position(has_parent) {
            Some(index) => Some(sessions.swap_remove(index)),
            // The parent has stopped first.
            None => sessions.pop(),
        };
        if let Some(session) = &session {
            self.session = session.id.clone();
        }
        Ok(session)
    }

    /// What the main agent does from now on, if this event tells. A turn may begin without a prompt.
    fn turn(&self) -> Option<TurnState> {
        match self.event.kind {
            _ if self.event.subagent.is_some() => None,
            EventKind::Before(_) => Some(TurnState::Working),
            _ => self.event.turn,
        }
    }

    fn is_up_to_date(&self, known: &Session, checkout: &Checkout) -> bool {
        let mut updated = known.clone();
        self.fill_in(&mut updated, checkout);
        updated == *known
    }

    fn write_session(&self, checkout: &Checkout, start: Option<Start>) -> Result<()> {
        let mut state = Transaction::begin(checkout, PidVisibility::Host)?;
        match start {
            Some(start @ (Start::Replacing | Start::Continuing)) => {
                self.replace_previous_session(&mut state, start)?
            }
            Some(Start::ContinuingEnded) => self.continue_ended_session(&mut state)?,
            Some(Start::Fresh) | None => {}
        }
        if start.is_some() || state.session(&self.session)?.agent.is_none() {
            state.notify(
                &self.session,
                Notice::Text(messages::notices::opening_note(
                    &self.session,
                    !standing::is_off(checkout),
                )),
            )?;
        }
        state.update_session(&self.session, |session| self.fill_in(session, checkout))?;
        Host::add_session(&state, self.host, &self.session)?;
        // Until it has a host, this session would itself count as an ended holder of what it inherited.
        if start.is_some() && self.event.subagent.is_none() {
            self.offer_left_work(&mut state)?;
        }
        state.save()
    }

    /// Tells a starting session about the uncommitted edits of sessions that have ended.
    fn offer_left_work(&self, state: &mut Overlay<'_>) -> Result<()> {
        for holder in leases::ended_holders(state, MAX_OFFERS)? {
            if holder != self.session {
                let paths = leases::edited_paths(state, &holder)?;
                let offer = messages::edit_lease::left_by_ended_session(
                    &state.summary(&holder)?,
                    &paths,
                    &self.session,
                );
                state.notify(&self.session, Notice::Text(offer))?;
            }
        }
        Ok(())
    }

    /// Copies what the event says about the session into its record.
    fn fill_in(&self, session: &mut Session, checkout: &Checkout) {
        let event = self.event;
        session.agent = Some(event.agent);
        session.successor = None;
        session.checkouts.insert(checkout.root.clone());
        if !session.hosts.contains(&self.host) {
            session
                .hosts
                .retain(|host| PidVisibility::Host.may_be_running(*host));
            session.hosts.push(self.host);
            session.terminal = self.terminal();
            session.started.get_or_insert_with(now);
            session.lock_file = event
                .lock_file
                .clone()
                .filter(|file| state::is_locked(file));
        }
        if event.subagent.is_none() && event.transcript.is_some() && session.id == event.session {
            session.transcript.clone_from(&event.transcript);
        }
        if event.subagent.is_none() {
            session.task = event
                .title
                .clone()
                .or(session.task.take())
                .or(event.prompt.clone());
        }
        self.update_subagents(session);
    }

    /// A daemon has no terminal, and its `TMUX_PANE` is that of whichever session started it.
    fn terminal(&self) -> Option<String> {
        let device = process::terminal(self.host)?;
        Some(match self.env.var("TMUX_PANE") {
            Some(pane) => format!("tmux {pane}"),
            None => device,
        })
    }

    /// A sub-agent runs from its start or its first call until the end of its turn.
    fn update_subagents(&self, session: &mut Session) {
        let event = self.event;
        session
            .subagents
            .retain(|id, subagent| match &event.stopped_subagents {
                StoppedSubagents::One(stopped) if stopped == id => false,
                StoppedSubagents::All if subagent.host == self.host => false,
                _ => session.hosts.contains(&subagent.host),
            });
        match (&event.subagent, &event.kind) {
            (Some(id), EventKind::Start(_) | EventKind::Before(_)) => {
                let subagent = Subagent {
                    host: self.host,
                    name: event.subagent_name.clone(),
                    transcript: event.transcript.clone(),
                };
                session.subagents.insert(id.clone(), subagent);
            }
            (Some(id), EventKind::TurnOver(_)) => {
                session.subagents.remove(id);
            }
            _ => {}
        }
    }

    /// Ends the session that this process ran until now.
    fn replace_previous_session(&self, state: &mut Transaction<'_>, start: Start) -> Result<()> {
        let previous =
            Host::read(state.checkout(), self.host)?.and_then(|mut host| host.sessions.pop());
        let Some(previous) = previous.filter(|previous| *previous != self.session) else {
            return Ok(());
        };
        self.remove_host(state, &previous)?;
        if start == Start::Continuing && !state.is_running(&previous)? {
            self.inherit_work(state, &previous)?;
        }
        Ok(())
    }

    /// A host's list loses its ended sessions whenever one starts, so any that it has ended since then.
    fn continue_ended_session(&self, state: &mut Transaction<'_>) -> Result<()> {
        let Some(host) = Host::read(state.checkout(), self.host)? else {
            return Ok(());
        };
        for previous in host.sessions.iter().rev() {
            if *previous != self.session && !state.is_running(previous)? {
                return self.inherit_work(state, previous);
            }
        }
        Ok(())
    }

    /// Takes over the edits, leases and open calls of the session that this one continues.
    fn inherit_work(&self, state: &mut Transaction<'_>, previous: &SessionId) -> Result<()> {
        leases::hand_everything_over(state, previous, &self.session, HandedBy::Replacement)?;
        let not_yet_written: Vec<(RepoPath, Lease)> = state
            .stored_leases()?
            .into_iter()
            .filter(|(_, lease)| lease.session == *previous)
            .map(|(path, lease)| (path.clone(), lease.clone()))
            .collect();
        for (path, lease) in not_yet_written {
            state.set_lease(
                &path,
                Some(Lease {
                    session: self.session.clone(),
                    ..lease
                }),
            )?;
        }
        state.update_calls(
            |call| call.session == *previous,
            |call| call.session = self.session.clone(),
        );
        state.update_session(previous, |previous| {
            previous.successor = Some(self.session.clone())
        })?;
        let previous = state.session(previous)?;
        state.update_session(&self.session, |session| {
            session.checkouts.extend(previous.checkouts.clone());
            session.subagents.extend(previous.subagents.clone());
        })
    }

    pub(super) fn end_session(&self) -> Result<()> {
        for checkout in &self.checkouts {
            let own_calls = CallUpdates::find(checkout, PidVisibility::Host, |call| {
                (call.session == self.session && call.host == self.host)
                    .then_some(CallDisposition::Close)
            })?;
            let mut state = own_calls.begin(checkout, PidVisibility::Host)?;
            self.remove_host(&mut state, &self.session)?;
            state.save()?;
        }
        Ok(())
    }

    fn remove_host(&self, state: &mut Transaction<'_>, session: &SessionId) -> Result<()> {
        state.update_session(session, |session| {
            session.hosts.retain(|host| *host != self.host)
        })
    }
}
