//! Counts what the user's own after-edit hooks do to a file, such as formatting it, as part of the edit.
//!
//! An agent starts those hooks together with tama's, or after it, so they may still be running when
//! tama closes the call. The call is therefore remembered as a *returned edit* until the agent's next
//! event. That can be hours away, so a change to its file counts only if it is known to have come
//! before the model got the call's result:
//!
//! - The file's change time is compared with the time of the result in the transcript.
//! - Some agents have an event that follows the hooks at once, and names the call.
//!
//! The transcript is read only if the file has changed again, so an edit without hooks never reads it.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use log::debug;

use super::observe::{Writer, make_way, observe_with};
use crate::agents::transcript;
use crate::error::Result;
use crate::git::Checkout;
use crate::model::{FileStamp, OpenCall, RepoPath, ReturnedEdit, SessionId};
use crate::process::PidVisibility;
use crate::state::{Activity, Overlay, Session, Snapshot};
use crate::store;

/// A transcript may never get a call's result. Its hooks are then taken to end this soon after it.
const MAX_HOOK_TIME: SignedDuration = SignedDuration::from_secs(60);

const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// The returned edit whose hooks made the change that has just been noticed at `path`, if any did.
pub(super) fn edit_that_changed<'s>(
    state: &'s Snapshot<'_>,
    path: &RepoPath,
    holder: Option<&SessionId>,
    ending_call: Option<&OpenCall>,
) -> Option<&'s OpenCall> {
    let edit = state
        .returned_edits()
        .iter()
        .rfind(|edit| edit.call.writes_directly(path))?;
    let call = &edit.call;

    let is_being_written = state.calls().iter().any(|open| open.writes_directly(path));
    if is_being_written || holder.is_some_and(|holder| *holder != call.session) {
        return None;
    }
    if ending_call.is_some_and(|ending| ending.is_same_call(call)) {
        return Some(call);
    }
    let changed = store::stamp(&state.checkout().file(path))?.changed();
    let hooks_ended = state
        .session(&call.session)
        .and_then(|session| hooks_ended_at(&session, edit, changed));
    debug!(
        "{path}: changed at {changed}; the hooks of {:?} ended at {hooks_ended:?}",
        call.key
    );
    (changed <= hooks_ended.ok()??).then_some(call)
}

/// `None` if there is no transcript to tell. It waits for a result that may be older than `changed`, and
/// is only not on disk yet.
fn hooks_ended_at(
    session: &Session,
    ReturnedEdit { call, returned }: &ReturnedEdit,
    changed: Timestamp,
) -> Result<Option<Timestamp>> {
    let Some((agent, file, id)) = session
        .transcript_of(call)
        .filter(|(_, file, _)| file.exists())
    else {
        return Ok(None);
    };
    let deadline = changed.min(Timestamp::now()) + transcript::MAX_DELAY;
    loop {
        let result = transcript::result_time(agent, file, id, call.opened)?;
        if result.is_some() || Timestamp::now() > deadline {
            return Ok(Some(result.unwrap_or(*returned + MAX_HOOK_TIME)));
        }
        std::thread::sleep(POLL_INTERVAL);
    }
}

/// Returned edits whose hooks have finished.
pub struct ReturnedEdits(Vec<ReturnedEdit>);

impl ReturnedEdits {
    /// Those that `is_over`, and those of agents that have exited. This may wait, and so takes no lock.
    pub fn find(checkout: &Checkout, is_over: impl Fn(&OpenCall) -> bool) -> Result<Self> {
        let mut edits = Activity::read(checkout)?.returned_edits;
        edits.retain(|edit| {
            is_over(&edit.call) || !PidVisibility::Host.may_be_running(edit.call.host)
        });
        for edit in &edits {
            wait_for_result(checkout, edit)?;
        }
        Ok(Self(edits))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Records what their hooks wrote, and forgets them. `just_ended` is the key of a call whose hooks
    /// are known to have run until now.
    pub fn close(self, state: &mut Overlay<'_>, just_ended: Option<&str>) -> Result<()> {
        for edit in &self.0 {
            let writer = if just_ended == Some(&edit.call.key) {
                Writer::EndingCall(&edit.call)
            } else {
                Writer::Unknown
            };
            for path in edit.call.evidence.direct_writes() {
                if state
                    .session(&edit.call.session)?
                    .has_modified(state.checkout(), path)?
                {
                    make_way(state, path)?;
                    observe_with(state, path, writer)?;
                }
            }
        }
        state.remove_returned_edits(|edit| self.0.contains(edit));
        Ok(())
    }
}

/// If a file has changed since `edit` returned, waits for the transcript now, and not under the lock.
fn wait_for_result(checkout: &Checkout, edit: &ReturnedEdit) -> Result<()> {
    let paths = edit.call.evidence.files.keys();
    let stamps = paths.filter_map(|path| store::stamp(&checkout.file(path)));
    if let Some(changed) = stamps.map(FileStamp::changed).max()
        && changed > edit.returned
        && let Some(session) = Session::read(checkout, &edit.call.session)?
    {
        // An unreadable transcript only leaves the change unowned.
        let _ = hooks_ended_at(&session, edit, changed);
    }
    Ok(())
}
