//! The specification's pre-write-edit: leases a call's files to its session, or refuses the call.

use std::time::{Duration, Instant};

use jiff::{SignedDuration, Timestamp};
use log::debug;

use super::intent::Intent;
use super::unformatted::warn_of_unformatted;
use super::{Gate, case_renames, subagent_files};
use crate::agents::event::Call;
use crate::agents::transcript;
use crate::attribution::{self, CallUpdates, Observation, ReturnedEdits};
use crate::commit::in_progress;
use crate::error::Result;
use crate::leases;
use crate::messages::{backup, edit_lease};
use crate::model::{Author, CallPhase, CommandWords, Lease, OpenCall, RepoPath, Worker};
use crate::process::PidVisibility;
use crate::shell;
use crate::state::{Overlay, Session, Snapshot, Transaction};
use crate::store;
use crate::text::now;

/// How long a write waits for a commit's hooks or for another session's write.
const MAX_WAIT: Duration = Duration::from_secs(8);
/// A commit's hooks may take this long to start and to stash files.
const HOOK_STARTUP_TIME: SignedDuration = SignedDuration::from_secs(5);
/// Another session's call on a file without a lease gets this long to write, so that each change
/// has one author.
const WRITE_TIME: SignedDuration = SignedDuration::from_secs(2);
const POLL_INTERVAL: Duration = Duration::from_millis(15);

/// A file that the call writes directly, as it is before the call.
struct Target {
    path: RepoPath,
    before: Observation,
}

impl Gate<'_> {
    pub(super) fn pre_write(&mut self, call: &Call, intent: &Intent) -> Result<()> {
        let checkout = &intent.checkout;
        let asked = Instant::now();
        let unnamed = self.find_unnamed_files(intent)?;
        loop {
            let ended = CallUpdates::find(checkout, PidVisibility::Host, |open| {
                self.ended_by_next_call(checkout, call, open)
            })?;
            let returned = ReturnedEdits::find(checkout, |edit| self.has_same_sender(edit))?;
            let mut state = ended.begin(checkout, PidVisibility::Host)?;
            returned.close(&mut state, None)?;
            case_renames::find_renamed_targets(&mut state, intent)?;
            attribution::observe_modified(&mut state, &self.session, &unnamed)?;
            let targets = observe_named_files(&mut state, intent)?;
            let held = self.find_held_by_another(&mut state, &targets, intent)?;
            if let Some((path, lease)) = &held
                && (asked.elapsed() > transcript::MAX_DELAY.unsigned_abs()
                    || !may_have_ended_unrecorded(&state, path, lease)?)
            {
                return self.refuse(state, path, lease);
            }
            let caller = Worker::from(self.event.subagent.as_deref());
            subagent_files::check(&mut state, &self.session, &caller, &call.overwrites)?;
            let at_risk = target_at_risk_of_rollback(&mut state, &targets)?;
            if held.is_some()
                || (asked.elapsed() < MAX_WAIT
                    && (at_risk.is_some() || self.should_wait(&state, &targets)))
            {
                state.save()?;
                std::thread::sleep(POLL_INTERVAL);
                continue;
            }
            if let Some(path) = at_risk {
                return Err(edit_lease::stashed_by_hooks(path));
            }
            let at_head = targets
                .iter()
                .map(|target| (&target.path, target.before.head));
            warn_of_unformatted(&mut state, &self.session, at_head)?;
            self.open_call(&mut state, call, intent, &targets)?;
            attribution::date_untold_wipes(&mut state, &self.session)?;
            let failures = state.take_copy_failures();
            if !failures.is_empty() {
                self.note(backup::not_copied(failures));
            }
            return state.save();
        }
    }

    /// The recorded files that the call may write without naming them. A file that another session holds
    /// is among the evidence if a change to it can become this call's.
    fn find_unnamed_files(&self, intent: &Intent) -> Result<Vec<RepoPath>> {
        if !intent.writes_unnamed_files {
            return Ok(Vec::new());
        }
        let state = Snapshot::read(&intent.checkout, PidVisibility::Host)?;
        let mut paths = state
            .session(&self.session)?
            .modified_paths(&intent.checkout)?;
        paths.extend(state.unleased_paths()?);
        Ok(paths)
    }

    fn find_held_by_another(
        &self,
        state: &mut Overlay<'_>,
        targets: &[Target],
        intent: &Intent,
    ) -> Result<Option<(RepoPath, Lease)>> {
        for Target { path, before } in targets {
            if let Some(lease) =
                leases::current_lease_given(state, path, *before, Some(&self.session))?
                && self.is_in_the_way(state, intent, path, &lease)?
            {
                return Ok(Some((path.clone(), lease)));
            }
        }
        let mut also_written = case_renames::spellings_about_to_be_written(state, intent)?;
        for folder in &intent.removed_folders {
            for (path, lease) in state.stored_leases_within(folder)? {
                if lease.session != self.session {
                    also_written.push(path.clone());
                }
            }
        }
        for path in also_written {
            if let Some(lease) = leases::current_lease(state, &path, Some(&self.session))?
                && self.is_in_the_way(state, intent, &path, &lease)?
            {
                return Ok(Some((path, lease)));
            }
        }
        Ok(None)
    }

    fn is_in_the_way(
        &self,
        state: &Snapshot<'_>,
        intent: &Intent,
        path: &RepoPath,
        lease: &Lease,
    ) -> Result<bool> {
        let holder = Author::from(&lease.session);
        Ok(lease.session != self.session
            && !intent.claims.cover(state, &self.session, &holder, path)?)
    }

    /// Refuses the call, and records it as a request for the file.
    fn refuse(&mut self, mut state: Transaction<'_>, path: &RepoPath, lease: &Lease) -> Result<()> {
        let refusal = leases::refusal(&state, path, lease, &self.session)?;
        match leases::request(&mut state, path, &self.session, &lease.session)? {
            Some(deadlock) => self.note(deadlock),
            None => self.note(edit_lease::next_step(path, &state.summary(&lease.session)?)),
        }
        let checkout = state.checkout();
        state.save()?;
        Session::signal_request(checkout, &lease.session);
        Err(refusal)
    }

    /// Whether a commit's hooks may be about to stash, or another session or sub-agent is writing one of the files.
    fn should_wait(&self, state: &Snapshot<'_>, targets: &[Target]) -> bool {
        if targets.is_empty() {
            return false;
        }
        let age = |since: Timestamp| Timestamp::now().duration_since(since);
        let hooks_are_starting = state
            .commits_with_user_hooks()
            .any(|(commit, hooks)| hooks.running && age(commit.started) < HOOK_STARTUP_TIME);
        hooks_are_starting
            || state.calls().iter().any(|call| {
                (call.session != self.session || call.subagent != self.event.subagent)
                    && age(call.opened) < WRITE_TIME
                    && targets
                        .iter()
                        .any(|target| call.writes_directly(&target.path))
            })
    }

    fn open_call(
        &self,
        state: &mut Overlay<'_>,
        call: &Call,
        intent: &Intent,
        targets: &[Target],
    ) -> Result<()> {
        debug!(
            "call {:?} opens with {:?}, effects {:?}",
            call.key,
            intent.evidence,
            intent.shell.as_ref().map(|watch| &watch.effects)
        );
        let id = self.id_in_transcript(call, intent, targets)?;
        for target in targets {
            self.take_lease(state, target, id.clone())?;
        }
        let subagent = self.event.subagent.clone();
        let mut shell = intent.shell.clone();
        if let (Some(watch), Some(command)) = (&mut shell, &call.command) {
            watch.plain_command = shell::plain_command(command, &watch.programs);
        }
        if let (Some(watch), Some(command)) = (&mut shell, &call.command)
            && !state.session(&self.session)?.subagents.is_empty()
        {
            watch.words = CommandWords::of(command);
        }
        state.add_call(OpenCall {
            session: self.session.clone(),
            host: self.host,
            key: call.key.clone(),
            id,
            transcript: self.event.transcript.clone().filter(|_| subagent.is_some()),
            subagent,
            opened: state.locked_at().unwrap_or_else(Timestamp::now),
            wrote_before: None,
            phase: CallPhase::Running,
            evidence: intent.evidence.clone(),
            hint: call.hint.clone(),
            shell,
        });
        Ok(())
    }

    /// If the payload gives the call no id, the newest call in the transcript does.
    fn id_in_transcript(
        &self,
        call: &Call,
        intent: &Intent,
        targets: &[Target],
    ) -> Result<Option<String>> {
        let event = self.event;
        if call.id.is_none()
            && let Some(transcript) = &event.transcript
            && let Some(target) = targets.first()
        {
            let edited_file = intent
                .shell
                .is_none()
                .then(|| intent.checkout.file(&target.path));
            return transcript::newest_call(
                event.agent,
                transcript,
                event.cwd.as_deref(),
                edited_file.as_deref(),
            );
        }
        Ok(call.id.clone())
    }

    /// Only an unmodified file gets a new lease, and not if it is shared or ignored.
    fn take_lease(
        &self,
        state: &mut Overlay<'_>,
        Target { path, before }: &Target,
        call: Option<String>,
    ) -> Result<()> {
        if let Some(lease) = state.stored_lease(path)?.cloned() {
            // Another session's lease is one that the call claims before it writes. And once the holder's
            // edits have been seen, no rule needs its call, so the register is not rewritten for each.
            if lease.session == self.session && !lease.written {
                state.set_lease(path, Some(Lease { call, ..lease }))?;
            }
        } else if before.matches_head() {
            let attributes = state.checkout().attributes_of(path)?;
            let is_ignored = attributes.ignored && before.head.is_none();
            if !attributes.shared && !is_ignored {
                debug!("{path}: leased to {}", self.session);
                let head_blob = before.head.map(|head| head.blob);
                state.set_lease(
                    path,
                    Some(Lease {
                        session: self.session.clone(),
                        since: now(),
                        head_blob,
                        written: false,
                        call,
                    }),
                )?;
            }
        }
        Ok(())
    }
}

/// Records what the call's files hold now, so that none of it is taken for the call's work.
fn observe_named_files(state: &mut Overlay<'_>, intent: &Intent) -> Result<Vec<Target>> {
    // The targets must be seen and leased under one hold of the lock, so what is slow is done first.
    attribution::observe_each(state, intent.evidence.files.keys())?;
    let mut targets = Vec::new();
    for path in intent.evidence.direct_writes() {
        targets.push(Target {
            path: path.clone(),
            before: attribution::observe(state, path)?,
        });
    }
    Ok(targets)
}

/// Whether the holder has written nothing yet, and its agent is in the middle of writing the transcript,
/// which may then show that the call was refused.
fn may_have_ended_unrecorded(state: &Snapshot<'_>, path: &RepoPath, lease: &Lease) -> Result<bool> {
    if lease.written {
        return Ok(false);
    }
    let holder = state.session(&lease.session)?;
    for call in state.calls() {
        if call.writes_directly(path)
            && let Some((_, file, _)) = holder.transcript_of(call)
            && let Some(stamp) = store::stamp(file)
            && Timestamp::now().duration_since(stamp.changed()) < WRITE_TIME
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// A target that a commit's hooks could overwrite. Hooks that have stashed anything, in a patch or in
/// a Git stash, roll back every tracked file if they fail.
fn target_at_risk_of_rollback<'t>(
    state: &mut Overlay<'_>,
    targets: &'t [Target],
) -> Result<Option<&'t RepoPath>> {
    if targets.is_empty() {
        return Ok(None);
    }
    let hooks_have_stashed = in_progress::hooks_have_stashed(state)?;
    let at_risk = targets
        .iter()
        .find(|target| hooks_have_stashed || target.before.stashed);
    Ok(at_risk.map(|target| &target.path))
}
