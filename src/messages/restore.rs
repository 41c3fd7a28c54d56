//! What a session is told about edits that others have put aside or put back.

use super::commands;
use crate::model::{RepoPath, SessionId};
use crate::text::listed;

pub fn overwrite_undone(paths: &[&RepoPath], owner: &SessionId) -> String {
    format!(
        "the lines of session {} that this session had changed in {} are back, in place of this session's \
         version of them. Its other edits stay. Read before editing again",
        owner.short(),
        listed(paths, 10)
    )
}

/// `restore` is the command that brings the stashed edits back.
pub fn wait_for_pop(restore: &str) -> String {
    format!(
        "They come back when the stash is popped, and making them again would make that fail. Only if the operator \
         will not pop it, bring them back with: {restore}"
    )
}

pub fn edits_stashed(path: &RepoPath) -> String {
    format!(
        "this session's edits are stashed. {}",
        wait_for_pop(&commands::restore(path))
    )
}
