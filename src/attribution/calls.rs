//! Ends open calls, after recording what they wrote.

use log::debug;

use super::aftermath::Aftermath;
use super::call_effects::CallEffects;
use super::unreported_calls::check_transcript;
use super::{call_writes, stashed, unreviewed};
use crate::error::Result;
use crate::git::Checkout;
use crate::messages::backup;
use crate::model::{CallPhase, FileStamp, Notice, OpenCall, SessionId};
use crate::process::PidVisibility;
use crate::state::{Activity, Overlay, Snapshot, Transaction};
use crate::store;

/// What is to happen to an open call.
#[derive(Debug, Clone, PartialEq)]
pub enum CallDisposition {
    /// Record what it has written so far, and keep it open in this phase.
    KeepOpen(CallPhase),
    /// Record what it has written so far, and keep it open for what it started with `&`.
    KeepBackground,
    /// Record what it wrote, and close it.
    Close,
    /// Close it, and if it is an edit, wait for the user's after-edit hooks.
    Return,
    /// It wrote nothing, so close it without attributing anything to it.
    Discard,
    /// Only note that it has begun or ceased to wait for the user's permission.
    SetWroteBefore,
}

impl CallDisposition {
    fn ends_a_call_that_ran(&self) -> bool {
        matches!(self, Self::Close | Self::Return)
    }
}

/// Open calls that are to be updated, each with its effects.
///
/// Finding the effects may run Git and scan the checkout, so it happens before the lock is taken.
pub struct CallUpdates(Vec<(OpenCall, CallDisposition, CallEffects)>);

impl CallUpdates {
    /// The calls for which `decide` returns a disposition, and those that no event will ever end.
    pub fn find(
        checkout: &Checkout,
        visibility: PidVisibility,
        decide: impl Fn(&OpenCall) -> Option<CallDisposition>,
    ) -> Result<Self> {
        let mut updates = Vec::new();
        for call in Activity::read(checkout)?.calls {
            let planned = decide(&call).or_else(|| {
                (call.phase == CallPhase::Unread || !visibility.may_be_running(call.host))
                    .then_some(CallDisposition::Close)
            });
            let (Some(disposition), wrote_before) = check_transcript(checkout, &call, planned)
            else {
                continue;
            };
            let mut effects = match disposition {
                CallDisposition::Discard | CallDisposition::SetWroteBefore => {
                    CallEffects::default()
                }
                _ => CallEffects::find(checkout, &call, disposition.ends_a_call_that_ran())?,
            };
            effects.wrote_before = wrote_before;
            if disposition.ends_a_call_that_ran()
                && (call.shell.is_some() || names_long_file(checkout, &call))
            {
                let records = Snapshot::read(checkout, visibility)?;
                effects.aftermath = Some(Aftermath::find(&records, &call, &effects));
            }
            updates.push((call, disposition, effects));
        }
        Ok(Self(updates))
    }

    /// What `session`'s open calls have written so far. This lets one shell call write and commit.
    pub fn so_far(
        checkout: &Checkout,
        visibility: PidVisibility,
        session: Option<&SessionId>,
    ) -> Result<Self> {
        Self::find(checkout, visibility, |call| {
            (Some(&call.session) == session).then(|| CallDisposition::KeepOpen(call.phase.clone()))
        })
    }

    /// Begins a transaction in which these calls are updated.
    pub fn begin(self, checkout: &Checkout, visibility: PidVisibility) -> Result<Transaction<'_>> {
        let mut state = Transaction::begin(checkout, visibility)?;
        self.apply(&mut state)?;
        Ok(state)
    }

    /// The state as it would be with these calls updated. Nothing is written.
    pub fn preview(self, checkout: &Checkout, visibility: PidVisibility) -> Result<Overlay<'_>> {
        let mut state = Overlay::read(checkout, visibility)?;
        self.apply(&mut state)?;
        Ok(state)
    }

    fn apply(self, state: &mut Overlay<'_>) -> Result<()> {
        // One call may look at a file that another wrote, so all the evidence is added first.
        for (call, disposition, effects) in &self.0 {
            state.update_calls(
                |open| open.is_same_call(call) && open.phase == CallPhase::Running,
                |open| open.wrote_before = effects.wrote_before,
            );
            if !matches!(
                disposition,
                CallDisposition::Discard | CallDisposition::SetWroteBefore
            ) {
                state.update_calls(|open| open.is_same_call(call), |open| effects.add_to(open));
            }
        }
        for (call, disposition, effects) in self.0 {
            update_call(state, &call, disposition, &effects)?;
        }
        Ok(())
    }
}

/// Updates the calls for which `decide` returns a disposition, and saves. With none, it takes no lock.
pub fn finish_calls(
    checkout: &Checkout,
    decide: impl Fn(&OpenCall) -> Option<CallDisposition>,
) -> Result<()> {
    finish_calls_with_output(checkout, decide, |_| None)
}

/// Like [`finish_calls`], where `output_of` gives what a call printed.
pub fn finish_calls_with_output<'o>(
    checkout: &Checkout,
    decide: impl Fn(&OpenCall) -> Option<CallDisposition>,
    output_of: impl Fn(&OpenCall) -> Option<&'o str>,
) -> Result<()> {
    let mut updates = CallUpdates::find(checkout, PidVisibility::Host, decide)?;
    if updates.0.is_empty() {
        return Ok(());
    }
    for (call, _, effects) in &mut updates.0 {
        effects.output = output_of(call).unwrap_or_default().to_owned();
    }
    updates.begin(checkout, PidVisibility::Host)?.save()
}

/// Searching a file for lost lines takes about a millisecond at this size, too long to hold the lock.
fn names_long_file(checkout: &Checkout, call: &OpenCall) -> bool {
    const LONG_FILE_SIZE: u64 = 16 << 10;
    let is_long = |stamp: FileStamp| stamp.size() > LONG_FILE_SIZE;
    let mut paths = call.evidence.direct_writes();
    paths.any(|path| store::stamp(&checkout.file(path)).is_some_and(is_long))
}

fn update_call(
    state: &mut Overlay<'_>,
    call: &OpenCall,
    disposition: CallDisposition,
    effects: &CallEffects,
) -> Result<()> {
    let is_this_call = |open: &OpenCall| open.is_same_call(call);

    // Another hook may have closed the call before this one got the lock.
    let Some(call) = state
        .calls()
        .iter()
        .find(|open| is_this_call(open))
        .cloned()
    else {
        return Ok(());
    };
    // Or an event may have said that it goes on in the background, which its result does not end.
    let was_reported = effects.wrote_before.is_some() && call.phase != CallPhase::Running;
    if was_reported || disposition == CallDisposition::SetWroteBefore {
        return Ok(());
    }
    debug!("call {:?} of {}: {disposition:?}", call.key, call.session);

    let mut aftermath = effects.aftermath.clone();
    if disposition.ends_a_call_that_ran() {
        // An edit tool's call is looked at only now, which saves its hook reading the state twice.
        aftermath.get_or_insert_with(|| Aftermath::find(state, &call, effects));
        stashed::warn_of_unseen_rollback(state, &call)?;
    }
    let mut has_stashed_files = false;
    if disposition != CallDisposition::Discard {
        unreviewed::report(state, &call, &effects.unreviewed)?;
        has_stashed_files = call_writes::record(state, &call, effects)?;
        has_stashed_files |= stashed::copy_writes(state, &call, &effects.touched)?;
        let failures = state.take_copy_failures();
        if !failures.is_empty() {
            state.notify(&call.session, Notice::Text(backup::not_copied(failures)))?;
        }
    }
    // Or it may have closed it while this one let others in.
    if !state.calls().iter().any(is_this_call) {
        return Ok(());
    }
    if let Some(aftermath) = aftermath.filter(|_| !has_stashed_files) {
        aftermath.report(state)?;
    }

    if disposition.ends_a_call_that_ran() {
        call_writes::report_unconfirmed(state, &call)?;
    }
    match disposition {
        CallDisposition::SetWroteBefore => {}
        CallDisposition::KeepOpen(phase) => {
            state.update_calls(is_this_call, |open| open.phase = phase.clone())
        }
        CallDisposition::KeepBackground if has_stashed_files => {
            state.update_calls(is_this_call, |open| open.phase = CallPhase::Detached)
        }
        CallDisposition::KeepBackground => {
            state.update_calls(is_this_call, OpenCall::keep_only_background_evidence)
        }
        CallDisposition::Close | CallDisposition::Return if has_stashed_files => {
            state.update_calls(is_this_call, |open| open.phase = CallPhase::Unread)
        }
        CallDisposition::Close | CallDisposition::Return | CallDisposition::Discard => {
            state.remove_call(&call);

            release_unused_leases(state, &call)?;
            if disposition == CallDisposition::Return && call.shell.is_none() {
                state.add_returned_edit(call);
            }
        }
    }
    Ok(())
}

/// Ends the leases that a closed call took for files that it never wrote.
fn release_unused_leases(state: &mut Overlay<'_>, closed: &OpenCall) -> Result<()> {
    for path in closed.evidence.files.keys() {
        let is_unused = state
            .stored_lease(path)?
            .is_some_and(|lease| lease.session == closed.session && !lease.written);
        let is_still_needed = state
            .calls()
            .iter()
            .any(|call| call.session == closed.session && call.writes_directly(path));
        if is_unused && !is_still_needed {
            state.set_lease(path, None)?;
        }
    }
    Ok(())
}
