//! What a session is told about its branch.

use crate::error::Error;
use crate::model::{Commit, Oid, RepoPath, SessionId};
use crate::text::{listed, printable, shell_word};

/// A commit that is not on the branch, and that one of the branch's builds on, or the reverse.
pub struct RelatedCommit {
    pub commit: Commit,
    /// `None` for the operator.
    pub session: Option<SessionId>,
    pub branch: Option<String>,
}

/// A ref's name as people type it.
pub fn short_ref(name: &str) -> &str {
    ["refs/heads/", "refs/remotes/"]
        .iter()
        .find_map(|prefix| name.strip_prefix(prefix))
        .unwrap_or(name)
}

pub fn moved(name: &str, tip: Oid) -> String {
    format!("branch {} is now at {}", printable(name), tip.short())
}

pub fn not_updated(error: &Error) -> String {
    format!(
        "the session's branch is not up to date: {error}. The next commit, push or sync tries again"
    )
}

pub fn checked_out(name: &str, worktree: &str) -> String {
    format!(
        "branch {} is checked out in {}, so its new commits wait until it no longer is",
        printable(name),
        printable(worktree)
    )
}

pub fn coauthor_has_branch(name: &str, session: &SessionId) -> String {
    format!(
        "this commit is on no session's branch, and has edits of session {session}. To continue that \
         session's branch, run: tama branch {}",
        shell_word(name),
        session = session.short()
    )
}

pub fn amend_of_pushed(name: &str, has_changes: bool) -> String {
    let outcome = if has_changes {
        "the amendment is a commit of its own there"
    } else {
        "it keeps its old message there"
    };
    format!(
        "the amended commit can no longer be rewritten on branch {}, so {outcome}",
        printable(name)
    )
}

pub fn removed_but_kept(name: &str, commit: Oid) -> String {
    format!(
        "commit {} is no longer in the checkout. Branch {} keeps its changes, except in files that are committed again",
        commit.short(),
        printable(name)
    )
}

pub fn merge_subject(base: &str, name: &str) -> String {
    format!("Merge {} into {name}", short_ref(base))
}

pub fn cannot_merge(name: &str, other: &str) -> String {
    format!(
        "branch {} conflicts with {}, so it was not merged in. The operator can merge it in a worktree",
        printable(name),
        printable(short_ref(other))
    )
}

pub fn cannot_replay(
    name: &str,
    commit: &Commit,
    paths: &[RepoPath],
    needed: Option<&RelatedCommit>,
) -> String {
    let cause = format!(
        "{} is in the checkout, but not yet on branch {}, and later commits wait for it: in {} it",
        commit.title(),
        printable(name),
        listed(paths, 10)
    );
    let Some(needed) = needed else {
        return format!(
            "{cause} conflicts with changes that the checkout lacks. Bring them in with: tama sync"
        );
    };
    let maker = maker(needed.session.as_ref());
    let remedy = match &needed.branch {
        Some(other) => format!(
            "Stack this branch on that commit's with: tama branch {} --base {}",
            shell_word(name),
            shell_word(other)
        ),
        None => {
            "That commit is on no session's branch. Once it is upstream, run: tama sync".to_owned()
        }
    };
    format!(
        "{cause} builds on {} of {maker}. {remedy}",
        needed.commit.title()
    )
}

fn maker(session: Option<&SessionId>) -> String {
    match session {
        Some(session) => format!("session {}", session.short()),
        None => "the operator".to_owned(),
    }
}

/// The `later` commit builds on those of the branch `name` in `paths`.
pub fn cannot_drop(
    name: &str,
    later: &RelatedCommit,
    paths: &[RepoPath],
    caller: Option<&SessionId>,
) -> Error {
    let drop = |name: &str| format!("tama branch --drop {}", shell_word(name));
    let remedy = match (&later.session, &later.branch) {
        (None, None) => format!(
            "The operator can take it out in a clean checkout, with: git rebase --onto {0}~ {0} && {1}",
            later.commit.id.short(),
            drop(name)
        ),
        (session, branch) => {
            let other = branch.clone().unwrap_or_else(|| format!("{name}-later"));
            let mut command = format!("{} && {}", drop(&other), drop(name));
            if let (Some(session), None) = (session, branch) {
                command = format!(
                    "tama branch {} --session {} && {command}",
                    shell_word(&other),
                    session.word()
                );
            }
            let who = if caller.is_none() || caller == session.as_ref() {
                "Take"
            } else {
                "The operator can take"
            };
            format!(
                "{who} that task out as well, so that its session can make the change anew. Branch {} keeps its \
                 commits: {command}",
                printable(&other)
            )
        }
    };
    Error::refused(format!(
        "nothing was changed: {} of {} builds on those commits in {}\n{remedy}",
        later.commit.title(),
        maker(later.session.as_ref()),
        listed(paths, 10)
    ))
}

pub fn cannot_restore(commit: &Commit, session: Option<&SessionId>, paths: &[RepoPath]) -> Error {
    Error::refused(format!(
        "nothing was changed: {} of {} conflicts with later commits in {}",
        commit.title(),
        maker(session),
        listed(paths, 10)
    ))
}

pub fn review_commit_conflicts(name: &str, commit: &Commit, paths: &[RepoPath]) -> String {
    format!(
        "{} was pushed to branch {}, and conflicts with the checkout in {}. Make those lines agree with it and commit. \
         See it with: git show {}",
        commit.title(),
        printable(name),
        listed(paths, 10),
        commit.id.short()
    )
}

pub fn review_commits_copied(name: &str, count: usize) -> String {
    let commits = if count == 1 {
        "1 commit".to_owned()
    } else {
        format!("{count} commits")
    };
    format!(
        "the checkout now has {commits} that others pushed to branch {}; read before editing again",
        printable(name)
    )
}

pub fn merged(name: &str, has_later_commits: bool) -> String {
    let later = if has_later_commits {
        "The commits made since, and later ones,"
    } else {
        "Later commits"
    };
    format!(
        "branch {} is merged. {later} go to the next branch that the session names with: tama branch NAME",
        printable(name)
    )
}

pub fn push_command(remote: &str, name: &str) -> String {
    format!("git push -u {} {}", shell_word(remote), shell_word(name))
}
