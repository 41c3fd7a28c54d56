//! `commit-review: BLOCKED`, and the reasons why a file cannot enter a session's commit.

use std::collections::BTreeSet;

use super::commands::{CommitCommandLine, PathLists};
use super::{commands, stopped_operation};
use crate::error::Error;
use crate::model::{Author, Change, RepoPath, SessionId, SessionSummary};
use crate::text::{listed, shell_word, shortened};

/// tama's Git hook refuses a `tama commit` with this, and `tama commit` then tries again.
pub const OVERTAKEN: &str = "commit-review: BLOCKED: another commit came first";

pub const UNCONFIRMED: &str = "an unconfirmed change";

pub const USE_OWN_TERMINAL: &str = "If you are a person and typed this at the agent's prompt: tama cannot tell that \
    from the agent's own commands. Run it in your own terminal.";

/// `headline`, then as many findings as fit, each on its own line, then `remedy`.
pub fn with_findings(headline: &str, findings: &[String], remedy: &str) -> Error {
    let lines = findings.iter().map(|finding| format!("  {finding}"));
    let mut text = format!("{headline}:\n");
    for line in shortened(lines, "tama status") {
        text += &format!("{line}\n");
    }
    text += remedy;
    Error::refused(text.trim_end())
}

/// How a session gets past a refused commit.
pub enum Retry {
    /// Git has to finish a merge, a rebase or the like, so the index must be put right.
    Continue(&'static str),
    TamaCommit(CommitCommandLine),
}

impl Retry {
    /// The command that commits the session's own edits in place of the refused commit, if one can.
    pub fn tama_commit(&self) -> Option<String> {
        match self {
            Retry::TamaCommit(command) => Some(command.to_string()),
            Retry::Continue(_) => None,
        }
    }

    /// `swept` are the refused files that the operation in progress does not change, if there is one.
    pub fn remedy(&self, swept: &[&Change], lists: &dyn PathLists) -> String {
        match self {
            Retry::TamaCommit(command) => {
                format!("Commit this session's own edits, and no others, with: {command}")
            }
            Retry::Continue(operation) => {
                stopped_operation::conclude_without(operation, swept, lists)
            }
        }
    }
}

pub fn holds_others_edits(session: &SessionId, findings: &[String], remedy: &str) -> Error {
    let headline =
        format!("commit-review: BLOCKED: this commit holds edits that are not session {session}'s");
    with_findings(&headline, findings, remedy)
}

pub fn unrecorded_agent(unprotected_notice: &str, findings: &[String]) -> Error {
    with_findings(
        "commit-review: BLOCKED: this commit holds other sessions' edits",
        findings,
        &format!("Unstage them. Also, {unprotected_notice}"),
    )
}

pub fn amends_others_commit(cause: &str) -> Error {
    Error::refused(format!(
        "commit-review: BLOCKED: {cause}. Make a new commit with: tama commit -m MESSAGE"
    ))
}

pub fn whose_edits(owner: Option<&SessionSummary>) -> String {
    match owner {
        Some(session) => format!("edits of {session}"),
        None => "a change that no recorded session made, perhaps the operator's".to_owned(),
    }
}

/// It comes after the usual remedy, since a model runs the first command that it reads.
pub fn or_adopt(unowned: &[&RepoPath], lists: &dyn PathLists) -> String {
    format!(
        "If that unowned change is this session's after all, or it was asked to take it, first run: {}",
        commands::adopt_all(unowned, lists)
    )
}

pub fn unknown_staged_version(path: &RepoPath) -> String {
    format!(
        "the staged version is one that no recorded edit made. Unstage it with: git restore --staged -- {}",
        shell_word(&path.pathspec())
    )
}

pub fn lines_overwritten(path: &RepoPath, by: &BTreeSet<Author>) -> String {
    let restore = commands::restore(path);
    if by.contains(&Author::Unowned) {
        format!(
            "someone else has since changed or removed lines of this session's. To keep the file as it is now, and commit \
             that, run: {}\n    Or undo that change with: {restore}",
            commands::adopt(&[path])
        )
    } else {
        format!(
            "{} has since changed or removed lines of this session's. Bring them back with: {restore}",
            listed(by, 5)
        )
    }
}

/// `owner` wrote uncommitted lines that the committing session then changed.
pub fn changed_others_lines(path: &RepoPath, owner: Option<&SessionSummary>) -> String {
    match owner {
        Some(owner) => format!(
            "this session changed uncommitted lines of {owner}. Put them back with: {}",
            commands::restore_for(&owner.id, path)
        ),
        None => format!(
            "this session changed uncommitted lines that no recorded session wrote, perhaps the operator's. If it was \
             asked to commit those too, run: {}",
            commands::adopt(&[path])
        ),
    }
}

/// The committing session's lines make sense only together with uncommitted lines of `owner`.
pub fn lines_interleaved(path: &RepoPath, owner: Option<&SessionSummary>) -> String {
    match owner {
        Some(owner) => format!(
            "this session's edits lie within uncommitted edits of {owner}, or cannot be told from them. Ask that \
             session to commit first. If it cannot, ask the operator to commit the file"
        ),
        None => format!(
            "this session's edits lie within uncommitted edits that no recorded session made, perhaps the operator's, \
             or cannot be told from them. Ask the operator to commit those first. If this session was asked to commit \
             them too, run: {}",
            commands::adopt(&[path])
        ),
    }
}

/// `cause` is why the edits of `source` cannot be separated.
pub fn lines_moved_from(source: &RepoPath, cause: &str) -> String {
    format!("it has lines that were moved from {source}, where {cause}")
}

pub fn separated_file_does_not_parse(path: &RepoPath) -> String {
    format!(
        "the formatter accepts the working file, but not HEAD with this session's edits alone. They need someone \
         else's uncommitted edits: wait until those are committed, and see whose they are with: tama status\n    \
         If this session was asked to commit the operator's edits too, run: {}",
        commands::adopt(&[path])
    )
}

pub fn half_of_rename(old: &RepoPath) -> String {
    format!(
        "the commit would hold one file twice, since it leaves out the removal of {old}. See whose that is with: tama status"
    )
}

pub fn half_of_folder_rename(old: &RepoPath, new: &RepoPath, left: &RepoPath) -> String {
    format!(
        "the commit would hold one folder twice, as {old} and {new}, since it leaves out the removal of {left}. \
         The whole rename must be committed with this file, or before it. See whose that is with: tama status"
    )
}

pub fn edits_wiped(path: &RepoPath) -> String {
    format!(
        "something has wiped this session's edits. Bring them back with: {}\n    Or do without them with: {}",
        commands::restore(path),
        commands::discard(path)
    )
}

/// A reason that keeps a file out of a commit, and that one command settles for any number of files.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum CommonProblem {
    Wiped,
    Stashed,
    OverwrittenByUnowned,
    OverwrittenBySession,
    /// The session's edits change unowned lines, or lie within them.
    NeedsUnowned,
    Overwrote(SessionId),
}

/// Says once what each of `paths` has in common, with the commands for all of them.
pub fn common_problem(
    problem: &CommonProblem,
    paths: &[&RepoPath],
    lists: &dyn PathLists,
) -> String {
    let restore = || commands::restore_all(paths, lists);
    let adopt = || commands::adopt_all(paths, lists);
    let text = match problem {
        CommonProblem::Wiped => format!(
            "something has wiped this session's edits. Bring them back with: {}\n    Or do without them with: tama discard {}",
            restore(),
            commands::operands(paths, lists)
        ),
        CommonProblem::Stashed => format!(
            "this session's edits are stashed. {}",
            super::restore::wait_for_pop(&restore())
        ),
        CommonProblem::OverwrittenByUnowned => format!(
            "someone else has since changed or removed lines of this session's. To keep the files as they are now, and \
             commit that, run: {}\n    Or undo those changes with: {}",
            adopt(),
            restore()
        ),
        CommonProblem::OverwrittenBySession => format!(
            "another session has since changed or removed lines of this session's. Bring them back with: {}",
            restore()
        ),
        CommonProblem::NeedsUnowned => format!(
            "this session's edits change, or lie within, uncommitted lines that no recorded session wrote, perhaps the \
             operator's. Ask the operator to commit those first. If this session was asked to commit them too, run: {}",
            adopt()
        ),
        CommonProblem::Overwrote(owner) => format!(
            "this session changed uncommitted lines of session {}. Put them back with: {}",
            owner.short(),
            commands::restore_all_for(owner, paths, lists)
        ),
    };
    format!("  {}: {text}\n", listed(paths, 3))
}
