//! Keeps a call whose end no event has reported from claiming other people's changes.
//!
//! After tama admits a call, the user, another hook or a permission rule may still refuse it, or the user
//! may interrupt it. Some agents report none of that, and the open call would claim the next change of
//! its files. Only the transcript tells:
//!
//! | The transcript shows the call as | It claims |
//! |---|---|
//! | Refused | Nothing |
//! | Waiting for permission | Nothing so far |
//! | Over | What changed before then |
//!
//! A call whose transcript cannot be read counts as running.

use std::borrow::Cow;

use jiff::Timestamp;

use super::CallDisposition;
use crate::agents::transcript::{self, CallProgress};
use crate::git::Checkout;
use crate::model::{CallPhase, FileStamp, OpenCall, RepoPath, ShellEffect};
use crate::state::{Session, Snapshot};
use crate::store;

enum CallState {
    MayBeRunning,
    AwaitsPermission,
    Refused,
    Over(Timestamp),
}

pub fn was_refused(checkout: &Checkout, call: &OpenCall) -> bool {
    matches!(
        state_in_transcript(checkout, call),
        Some(CallState::Refused)
    )
}

/// Corrects what is `planned` for a call by its transcript. Also returns its [`OpenCall::wrote_before`].
pub(super) fn check_transcript(
    checkout: &Checkout,
    call: &OpenCall,
    planned: Option<CallDisposition>,
) -> (Option<CallDisposition>, Option<Timestamp>) {
    use CallDisposition::{Close, Discard, KeepOpen, SetWroteBefore};
    let should_check = match planned {
        Some(Close | KeepOpen(CallPhase::Running)) => true,
        Some(_) => false,
        None => call.wrote_before.is_some() || may_have_change_to_claim(checkout, call),
    };
    if !should_check {
        return (planned, None);
    }
    let wrote_before = match state_in_transcript(checkout, call) {
        Some(CallState::Refused) => return (Some(Discard), None),
        Some(CallState::Over(time)) => return (Some(Close), Some(time)),
        Some(CallState::AwaitsPermission) => Some(call.opened),
        Some(CallState::MayBeRunning) | None => None,
    };
    if planned.is_none() && wrote_before != call.wrote_before {
        return (Some(SetWroteBefore), wrote_before);
    }
    (planned, wrote_before)
}

/// The open calls, without those that were not running when `path` last changed.
pub(super) fn able_to_have_changed<'s>(
    state: &'s Snapshot<'_>,
    path: &RepoPath,
) -> Cow<'s, [OpenCall]> {
    let mut calls = Cow::Borrowed(state.calls());
    if calls.iter().any(|call| call.wrote_before.is_some())
        && let Some(changed) = changed_at(state.checkout(), path)
    {
        calls
            .to_mut()
            .retain(|call| call.wrote_before.is_none_or(|end| changed < end));
    }
    calls
}

/// `None` if there is no transcript to tell.
fn state_in_transcript(checkout: &Checkout, call: &OpenCall) -> Option<CallState> {
    if call.phase != CallPhase::Running {
        return None;
    }
    let session = Session::read(checkout, &call.session).ok()??;
    let (agent, file, id) = session.transcript_of(call)?;
    let may_outlive_result = call.has_effect(ShellEffect::Detaches)
        || (call.shell.is_some() && !agent.result_ends_command());
    Some(
        match transcript::progress(agent, file, id, call.opened).ok()? {
            CallProgress::Refused => CallState::Refused,
            CallProgress::AwaitsPermission => CallState::AwaitsPermission,
            CallProgress::Over if !may_outlive_result => {
                let time = transcript::result_time(agent, file, id, call.opened).ok()??;
                // An older result is another call's.
                CallState::Over(Some(time).filter(|time| *time > call.opened)?)
            }
            CallProgress::Over | CallProgress::NoResult => CallState::MayBeRunning,
        },
    )
}

/// Until a file that the call names has changed, nobody needs to know what became of it. That spares each
/// hook the transcripts of all the sessions that are in a call.
fn may_have_change_to_claim(checkout: &Checkout, call: &OpenCall) -> bool {
    // A bulk edit may name thousands, and this runs in other sessions' hooks.
    const MAX_FILES: usize = 20;
    let files = &call.evidence.files;
    !call.evidence.scopes.is_empty()
        || files.len() > MAX_FILES
        || files
            .keys()
            .any(|path| changed_at(checkout, path).is_some_and(|time| time >= call.opened))
}

/// A removed file has no change time, so that of its nearest folder is used.
pub(super) fn changed_at(checkout: &Checkout, path: &RepoPath) -> Option<Timestamp> {
    let stamp = checkout.file(path).ancestors().find_map(store::stamp);
    stamp.map(FileStamp::changed)
}
