//! Finds the open calls that never ran.
//!
//! After tama admits a call, another hook or a permission rule may still refuse it. No event reports
//! that, and the open call would claim the next change of its files. Only the transcript tells.

use crate::agents::transcript::{self, CallProgress};
use crate::git::Checkout;
use crate::model::{CallPhase, OpenCall};
use crate::state::Session;
use crate::store;

/// A call whose transcript cannot be read counts as having run.
pub fn was_refused(checkout: &Checkout, call: &OpenCall) -> bool {
    if call.phase != CallPhase::Running {
        return false;
    }
    let Ok(Some(session)) = Session::read(checkout, &call.session) else {
        return false;
    };
    session
        .transcript_of(call)
        .is_some_and(|(agent, file, id)| {
            transcript::progress(agent, file, id, call.opened)
                .is_ok_and(|progress| progress == CallProgress::Refused)
        })
}

/// Whether a file that the call names has changed since it began. Until then nobody needs to know if it
/// was refused, which spares each hook the transcripts of all the sessions that are in a call.
pub(super) fn has_change_to_claim(checkout: &Checkout, call: &OpenCall) -> bool {
    // A bulk edit may name thousands, and this runs in other sessions' hooks.
    const MAX_FILES: usize = 20;
    call.evidence.files.keys().take(MAX_FILES).any(|path| {
        store::stamp(&checkout.file(path)).is_some_and(|stamp| stamp.changed() >= call.opened)
    })
}
