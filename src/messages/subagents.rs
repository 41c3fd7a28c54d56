//! What a session's agents are told about each other's work.

use std::collections::BTreeSet;

use crate::error::Error;
use crate::model::{Commit, RepoPath, Worker};
use crate::text::listed;

pub fn edits_of(others: &BTreeSet<Worker>) -> String {
    format!("edits of {} of this session", listed(others, 5))
}

pub fn inseparable(others: &BTreeSet<Worker>) -> String {
    format!(
        "these edits and those of {} of this session touch the same lines. Leave the commit to the main agent, \
         once the sub-agents have stopped",
        listed(others, 5)
    )
}

pub fn would_overwrite(path: &RepoPath, other: &Worker) -> Error {
    Error::refused(format!(
        "edit-lease: BLOCKED: this call would remove or overwrite uncommitted lines in {path} of {other} of this \
         session, which is still running. Read the file, and change only the lines that this task needs"
    ))
}

pub fn left_to_others(paths: &[RepoPath]) -> String {
    format!(
        "other agents of this session have edits in {}, which stay uncommitted",
        listed(paths, 10)
    )
}

pub fn nothing_to_commit(paths: &[RepoPath]) -> Error {
    Error::refused(format!("nothing is committed: {}", left_to_others(paths)))
}

pub fn cannot_tell_caller(callers: &BTreeSet<Worker>) -> Error {
    Error::refused(format!(
        "commit-review: BLOCKED: {} of this session run the same command now, so tama cannot tell whose edits to \
         commit. Name every file that you edited, with a message of your own: tama commit -m MESSAGE -- PATH...",
        listed(callers, 5)
    ))
}

pub fn amends_commit(commit: &Commit, owner: &Worker) -> String {
    format!(
        "amending would replace {} of {owner} of this session",
        commit.title()
    )
}
