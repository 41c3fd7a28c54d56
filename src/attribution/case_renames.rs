//! Follows a call's files to their new names, where the file system ignores case.
//!
//! Before `git mv README.md readme.md`, both words name `README.md`. Only afterwards is there a
//! `readme.md`, for which the call then gets the same evidence.

use crate::error::Result;
use crate::git::Checkout;
use crate::messages::notices;
use crate::model::{Evidence, FileScope, OpenCall, SessionId};
use crate::state::Activity;

/// Stages the renames that a plain `mv` has made so far. If that fails once the call has ended, returns
/// what to tell its session.
pub fn stage(checkout: &Checkout, call: &OpenCall, has_ended: bool) -> Option<String> {
    for new in &call.shell.as_ref()?.case_renames {
        // A Git that the call runs may be holding the lock, and waiting for this hook.
        if !has_ended && checkout.shared_index().with_extension("lock").exists() {
            return None;
        }
        if let Err(error) = checkout.stage_case_rename(new) {
            let old = checkout.name_of(new).ok()?;
            return has_ended.then(|| notices::rename_not_staged(&old, new, &error));
        }
    }
    None
}

/// For a `git commit` in the same call as the `mv`. Git reads the index again after its first hook.
pub fn stage_renames_so_far(checkout: &Checkout, session: &SessionId) -> Result<()> {
    if checkout.name_rules()?.is_some() {
        for call in Activity::read(checkout)?.calls {
            if call.session == *session {
                stage(checkout, &call, false);
            }
        }
    }
    Ok(())
}

/// The call's evidence for those of its paths that have another name by now, under that name.
pub fn evidence_under_new_names(checkout: &Checkout, call: &OpenCall) -> Result<Evidence> {
    let mut renamed = Evidence::default();
    if checkout.name_rules()?.is_none() {
        return Ok(renamed);
    }
    for (path, evidence) in &call.evidence.files {
        let name = checkout.name_of(path)?;
        if name != *path {
            renamed.add(name, *evidence);
        }
    }
    for scope in &call.evidence.scopes {
        let under = checkout.name_of(&scope.under)?;
        if under != scope.under {
            renamed.scopes.push(FileScope {
                under,
                ..scope.clone()
            });
        }
    }
    Ok(renamed)
}
