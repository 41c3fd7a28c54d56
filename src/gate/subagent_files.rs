//! Keeps one of a session's agents from removing or overwriting what a running sub-agent has written.
//!
//! They share the session's leases, so that they can edit one file together.

use crate::agents::event::Overwrite;
use crate::attribution::Share;
use crate::error::Result;
use crate::git::resolve_folders;
use crate::identifiers::{self, TextChange};
use crate::lines::Separation;
use crate::messages::subagents;
use crate::model::{RepoPath, SessionId, Worker};
use crate::state::Overlay;

/// Refuses if `caller`'s `overwrites` would drop a line of another sub-agent of `session`.
pub fn check(
    state: &mut Overlay<'_>,
    session: &SessionId,
    caller: &Worker,
    overwrites: &[Overwrite],
) -> Result<()> {
    if overwrites.is_empty() || state.session(session)?.subagents.is_empty() {
        return Ok(());
    }
    let edited = state.paths_of(session)?;
    for Overwrite { path, text } in overwrites {
        let Ok(real) = resolve_folders(path) else {
            continue;
        };
        let Some(target) = state.checkout().relative_path(&real)? else {
            continue;
        };
        for path in edited.iter().filter(|path| path.is_within(&target)) {
            for id in state.running_subagents(session)?.into_keys() {
                let other = Worker::Subagent(id);
                if other != *caller
                    && let Some(share) = Share::of(state, session, other.clone())?
                    && loses_lines(state, &share, path, text)?
                {
                    return Err(subagents::would_overwrite(path, &other));
                }
            }
        }
    }
    Ok(())
}

/// Whether `share` has added a line to `path` that is not in `text`.
fn loses_lines(
    state: &mut Overlay<'_>,
    share: &Share,
    path: &RepoPath,
    text: &str,
) -> Result<bool> {
    if !share.editors_of(state, path)?.contains(&share.owner) {
        return Ok(false);
    }
    let after = match share.separate(state, path)? {
        Separation::Edited(content) => content.text(state.versions(path))?,
        // Its lines are mixed with others', so all that the file has gained must stay.
        _ => Some(identifiers::working_text(state.checkout(), path, None)?.into_bytes()),
    };
    let Some(after) = after else {
        return Ok(true);
    };
    let change = TextChange {
        path: path.clone(),
        before: identifiers::text_of(state.checkout(), state.head_entry(path)?)?,
        after: String::from_utf8_lossy(&after).into_owned(),
    };
    let mut added = change.added_lines();
    Ok(added.any(|line| !text.contains(line.trim())))
}
