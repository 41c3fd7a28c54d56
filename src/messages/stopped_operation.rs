//! What a session is told while a merge, a rebase, a bisect or the like is in progress.

use super::commands::{self, PathLists};
use crate::error::Error;
use crate::model::{Change, RepoPath, SessionSummary};
use crate::text::listed;

pub fn bisect_in_progress() -> Error {
    Error::refused(
        "commit-review: BLOCKED: a bisect is under way in this checkout, so a commit would be on no branch. Wait \
         until it has ended, and commit then. Only if this session began it, end it with: git bisect reset",
    )
}

pub fn others_rebase_in_progress() -> Error {
    Error::refused(
        "commit-review: BLOCKED: a rebase is under way in this checkout, and this session is not known to have begun \
         it. Wait until it has ended, and commit then. Only if this session began it, or was asked to finish it, \
         stage the resolution and run: git rebase --continue",
    )
}

/// `resolver` has the edits in the files on which the operation stopped.
pub fn is_anothers(resolver: &SessionSummary) -> String {
    let advice = if resolver.running {
        "Wait until it has finished, and commit then".to_owned()
    } else {
        format!(
            "If the operator wants this session to finish it, first run: {}",
            commands::adopt_from(&resolver.id)
        )
    };
    format!("Git has stopped in a merge or the like that belongs to {resolver}. {advice}")
}

pub fn edits_autostashed(paths: &[&RepoPath]) -> String {
    format!(
        "a rebase or a merge has stashed this session's edits of {}, and Git brings them back when it ends. Wait \
         until then, and do not make them again",
        listed(paths, 10)
    )
}

/// How to conclude `operation` without the files that were `swept` into the index.
pub fn conclude_without(operation: &str, swept: &[&Change], lists: &dyn PathLists) -> String {
    let mut conclude = format!("git {operation} --continue");
    if swept.is_empty() {
        return format!("Put those files right and stage them, then run: {conclude}");
    }
    let tracked: Vec<_> = swept
        .iter()
        .filter(|change| change.before.is_some())
        .map(|change| &change.path)
        .collect();
    // Only a rebase refuses to continue beside unstaged changes. Git still does not overwrite them.
    if operation == "rebase" && !tracked.is_empty() {
        // `git update-index` takes no pathspecs, and the session may be in any folder.
        let update_index = "git -C \"$(git rev-parse --show-toplevel)\" update-index";
        let paths = match commands::list_file(&tracked, lists) {
            Some(file) => format!("-z --stdin < {file}"),
            None => commands::operands(&tracked, lists),
        };
        conclude = format!(
            "{update_index} --assume-unchanged {paths} && {conclude}; {update_index} --no-assume-unchanged {paths}"
        );
    }
    let paths: Vec<_> = swept.iter().map(|change| &change.path).collect();
    format!(
        "Go on without them with: git restore --staged {} && {conclude}",
        commands::git_operands(&paths, lists)
    )
}
