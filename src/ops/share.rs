//! `tama share`: lets every session edit a file at once, each committing its own lines.

use serde::Serialize;

use crate::attribution;
use crate::context::CommandContext;
use crate::env::Env;
use crate::error::{Error, Result};
use crate::messages;
use crate::model::{Notice, RepoPath, SessionId};
use crate::state::Overlay;

#[derive(Debug, Serialize)]
pub struct Shared {
    pub path: RepoPath,
    pub shared: bool,
    /// The sessions whose leases this ended.
    pub released: Vec<SessionId>,
}

/// Sets or unsets `tama-shared` on a file or a folder, for this repository only.
pub fn run(env: &Env, path: &str, shared: bool) -> Result<Shared> {
    let context = CommandContext::here(env)?;
    let path = context.resolve_path(path)?;
    if !context.caller.is_operator() {
        return Err(Error::forbidden(format!(
            "only the operator decides which files are shared. Ask them to run: {}",
            messages::commands::share(&path)
        )));
    }
    let mut state = context.begin()?;
    if context.checkout.file(&path).symlink_metadata().is_err()
        && state.stored_lease(&path)?.is_none()
    {
        return Err(Error::refused(format!(
            "there is no file {path} in this checkout"
        )));
    }
    context
        .checkout
        .set_local_attribute(&path, "tama-shared", shared)?;
    let released = if shared {
        release_leases(&mut state, &path)?
    } else {
        lease_again(&mut state, &path)?
    };
    state.save()?;
    Ok(Shared {
        path,
        shared,
        released,
    })
}

fn release_leases(state: &mut Overlay<'_>, shared: &RepoPath) -> Result<Vec<SessionId>> {
    let held: Vec<(RepoPath, SessionId)> = state
        .stored_leases_within(shared)?
        .into_iter()
        .map(|(path, lease)| (path.clone(), lease.session.clone()))
        .collect();
    let mut holders = Vec::new();
    for (path, holder) in held {
        let askers = state
            .requests()
            .iter()
            .filter(|request| request.path == path)
            .map(|request| request.by.clone());
        for session in askers.chain([holder.clone()]).collect::<Vec<_>>() {
            state.notify(&session, Notice::Text(messages::operator::shared(shared)))?;
        }
        state.set_lease(&path, None)?;
        if !holders.contains(&holder) {
            holders.push(holder);
        }
    }
    Ok(holders)
}

/// Nobody is released: a file with one session's edits becomes that session's.
fn lease_again(state: &mut Overlay<'_>, unshared: &RepoPath) -> Result<Vec<SessionId>> {
    for path in state.unleased_paths()? {
        if path.is_within(unshared) {
            attribution::observe(state, &path)?;
            attribution::lease_to_sole_author(state, &path)?;
        }
    }
    Ok(Vec::new())
}
