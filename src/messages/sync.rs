//! What `tama sync` says when commits or uncommitted edits conflict with the upstream.

use super::commands::{self, PathLists};
use crate::error::Error;
use crate::model::{Commit, RepoPath, SessionId, SessionSummary};
use crate::text::{listed, printable, shell_word};

pub const SYNC: &str = "tama sync";

pub fn edits_conflict(source: &str) -> String {
    format!("{} conflicts with uncommitted edits", printable(source))
}

pub fn edits_in_the_way(cause: &str, tasks: &[String], command: &str) -> Error {
    Error::refused(format!(
        "nothing was changed: {cause}:\n  {}\nOnce they are committed, run: {command}",
        tasks.join("\n  ")
    ))
}

/// Who must do what about the edits of `owner`, who is `None` for an unowned change.
pub fn task(
    owner: Option<&SessionSummary>,
    caller: Option<&SessionId>,
    paths: &[&RepoPath],
) -> String {
    let task = match owner {
        None => "the operator must commit or discard an unowned change".to_owned(),
        Some(owner) if Some(&owner.id) == caller => {
            "commit this session's edits with: tama commit -m MESSAGE".to_owned()
        }
        Some(owner) if owner.running => format!("{owner} has been asked to commit its edits"),
        Some(owner) if caller.is_none() => {
            format!(
                "commit the edits of {owner} with: tama commit --session {} -m MESSAGE",
                owner.id.word()
            )
        }
        Some(owner) => format!(
            "take over the edits of {owner} and commit them with: {} && tama commit -m MESSAGE",
            commands::adopt_from(&owner.id)
        ),
    };
    format!("{}: {task}", listed(paths, 10))
}

pub fn asked_to_commit(cause: &str, paths: &[&RepoPath], command: &str) -> String {
    // Any session may sync, but not drop another's branch.
    let then = if command == SYNC { " && tama sync" } else { "" };
    format!(
        "`{command}` is held up: {cause}, this session's in {}. As soon as they can be committed, run: \
         tama commit -m MESSAGE{then}",
        listed(paths, 10)
    )
}

pub fn merged_into_edits(source: &str, paths: &[&RepoPath]) -> String {
    format!(
        "changes from {} were merged into {}. This session's edits are still there; read before editing again",
        printable(source),
        listed(paths, 10)
    )
}

pub fn commit_conflicts(commit: &Commit, maker: &str, paths: &[RepoPath]) -> String {
    format!(
        "{} of {maker} conflicts with the upstream in {}",
        commit.title(),
        listed(paths, 10)
    )
}

/// The options keep `merge.ff` and `merge.autoStash` from getting in the way.
pub fn resolve_by_merging(
    conflict: &str,
    conflicted: &[RepoPath],
    lists: &dyn PathLists,
) -> String {
    let add = if conflicted.is_empty() {
        String::new()
    } else {
        format!(
            "git add {} && ",
            commands::git_operands(&Vec::from_iter(conflicted), lists)
        )
    };
    format!(
        "{conflict}. Resolve that once, and later syncs keep the resolution.\n  \
         Start with: git merge --no-ff --no-commit --no-autostash '@{{upstream}}'\n  \
         Edit the conflicted files, and finish with: {add}git commit --no-edit && tama sync"
    )
}

pub fn asked_to_resolve(conflict: &str) -> String {
    format!(
        "`tama sync` is held up for everyone: {conflict}. For the steps that resolve it, run: tama sync"
    )
}

pub fn or_drop(branch: &str) -> String {
    format!(
        "\nOnly if branch {} has been merged with changes, or given up, run this instead: tama branch --drop {} && tama sync",
        printable(branch),
        shell_word(branch)
    )
}
