//! What to say when a file's authors cannot be told apart because a stored version is gone.

use super::commands;
use crate::model::RepoPath;

pub fn cause(sha256: &str) -> String {
    format!(
        "tama's copy of its version {sha256:.12} is missing or damaged, or was too large to keep, so tama cannot tell \
         whose lines are whose. The working file is unharmed"
    )
}

/// `adopt` takes all of the unowned changes, so it is not offered as the first step.
pub fn refusal(path: &RepoPath, sha256: &str) -> String {
    format!(
        "{}. Ask the operator to commit it, or parts of it. Or read its changes with: git diff HEAD -- {}\n    \
         Only if all of the unowned ones belong in this session's commit, run: {}",
        cause(sha256),
        path.word(),
        commands::adopt(&[path])
    )
}
