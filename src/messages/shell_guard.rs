//! `shell-guard: BLOCKED`: the refusals of Git commands that would harm someone else's work.

use std::collections::BTreeSet;
use std::fmt::Display;

use camino::Utf8Path;

use super::commands::PathLists;
use super::{branch, commands, commit_review, others_commits, subagents};
use crate::error::Error;
use crate::model::{Commit, RepoPath, SessionId, SessionSummary, Worker};
use crate::text::{listed, printable, shell_word};

/// A way in which a Git command takes uncommitted changes.
#[derive(Debug, Clone, Copy)]
pub enum Harm<'a> {
    /// Discards changes in the submodule or worktree at this path.
    DiscardIn(&'a Utf8Path),
    /// Applies a stash that was made in another worktree.
    Unstash,
    DropStash,
    Stash,
    Autostash,
    Discard,
    Clean,
    Abort,
    Commit,
    Continue,
}

/// Files with uncommitted changes of one session, or of nobody.
pub struct OthersFiles<'a> {
    pub owner: Option<SessionSummary>,
    pub paths: Vec<&'a RepoPath>,
    /// Nobody owns the changes, and the refused session's programs may have made them.
    pub are_unconfirmed: bool,
}

/// What the command would do, and what to do instead.
fn action_and_remedy(harm: Harm) -> (&'static str, String) {
    const USE_TRY: &str = "To run something without others' edits use `tama try -- COMMAND` (`--clean` for HEAD \
                           alone), and to pull use `tama sync`";
    const NAME_OWN_FILES: &str = "Name only this session's own files, which `tama status` lists";
    const NAME_OWN_STASH: &str = "Leave that stash to whoever made it. Name this session's own, which `git stash list` shows";
    let (action, remedy) = match harm {
        Harm::DiscardIn(root) => {
            let root = shell_word(root.as_str());
            let remedy = format!(
                "Leave that checkout as it is until the work is committed. See it with: tama status --repository {root}"
            );
            return (
                "in a submodule or worktree, this Git command would discard",
                remedy,
            );
        }
        Harm::Unstash => (
            "this stash is from another worktree, and holds",
            NAME_OWN_STASH,
        ),
        Harm::DropStash => (
            "this Git command would drop a stash that holds",
            NAME_OWN_STASH,
        ),
        Harm::Stash => ("git stash would take", USE_TRY),
        Harm::Autostash => ("--autostash would take", USE_TRY),
        Harm::Discard => ("this Git command would discard", NAME_OWN_FILES),
        Harm::Clean => ("git clean would delete", NAME_OWN_FILES),
        Harm::Abort => (
            "--abort would discard",
            "If this session began the operation, unstage those files with `git restore --staged`, and abort in a \
             further call. Otherwise leave it to whoever began it",
        ),
        Harm::Continue => (
            "--continue would commit",
            "Unstage those files if they are staged. Then, in a further call, stage only the resolved files, by name",
        ),
        Harm::Commit => (
            "git commit would carry",
            "Commit this session's own edits, and no others, with: tama commit -m MESSAGE",
        ),
    };
    (action, remedy.to_owned())
}

/// `others` has files, each with the session's other agents that have edits in it.
pub fn takes_other_agents_work(harm: Harm, others: &[(&RepoPath, BTreeSet<Worker>)]) -> Error {
    let (action, remedy) = action_and_remedy(harm);
    let remedy = match harm {
        Harm::Discard | Harm::Clean => {
            "Name only files that you alone have edited, and undo the rest by editing"
        }
        Harm::Stash | Harm::Autostash => {
            "To run something on HEAD alone, use `tama try --clean -- COMMAND`"
        }
        _ => &remedy,
    };
    let findings: Vec<String> = others
        .iter()
        .map(|(path, workers)| format!("{path}: {}", subagents::edits_of(workers)))
        .collect();
    let headline =
        format!("shell-guard: BLOCKED: {action} uncommitted work that is not this agent's");
    commit_review::with_findings(&headline, &findings, remedy)
}

pub fn takes_others_work(harm: Harm, others: &[OthersFiles<'_>], lists: &dyn PathLists) -> Error {
    let (action, remedy) = action_and_remedy(harm);
    let mut lines = vec![format!(
        "shell-guard: BLOCKED: {action} uncommitted work that is not this session's:"
    )];
    // Adopting works only on changes in this checkout's working files.
    let can_adopt = !matches!(harm, Harm::DiscardIn(_) | Harm::Unstash | Harm::DropStash);
    let mut other_ways = Vec::new();
    for OthersFiles {
        owner,
        paths,
        are_unconfirmed,
    } in others
    {
        if *are_unconfirmed && can_adopt {
            lines.push(format!(
                "  {}: {}, made while this session's command ran. If that command made it, run: {}",
                listed(paths, 10),
                commit_review::UNCONFIRMED,
                commands::adopt_all(paths, lists)
            ));
            continue;
        }
        if owner.is_none() && !can_adopt {
            lines.push(format!(
                "  {}: a change that no recorded session made",
                listed(paths, 10)
            ));
            continue;
        }
        lines.push(format!(
            "  {}: {}",
            listed(paths, 10),
            commit_review::whose_edits(owner.as_ref())
        ));
        if owner.is_none() {
            other_ways.push(commit_review::or_adopt(paths, lists));
        }
        if let Some(owner) = owner
            && !owner.running
            && can_adopt
        {
            other_ways.push(format!(
                "If the operator wants this session to take over the edits of session {}, run: {}",
                owner.label.short_id,
                commands::adopt_from(&owner.id)
            ));
        }
    }
    lines.push(remedy);
    lines.extend(other_ways);
    Error::refused(lines.join("\n"))
}

pub fn switches_branch(
    other: &impl Display,
    held: &BTreeSet<RepoPath>,
    new_branch: Option<&str>,
) -> Error {
    let remedy = match new_branch {
        Some(name) => format!(
            "Stay on this branch, and have this session's commits copied to the new one with: tama branch {}",
            shell_word(name)
        ),
        None => "Commit on this branch, or work on the other in a worktree of its own: git worktree add PATH BRANCH".to_owned(),
    };
    Error::refused(format!(
        "shell-guard: BLOCKED: changing branch would move {other}, which holds {}, to another branch too. {remedy}",
        listed(held, 10)
    ))
}

pub fn pushes_too_early(name: &str) -> Error {
    Error::refused(format!(
        "shell-guard: BLOCKED: with Git's hooks off, this commit would reach branch {} only after the push. In place of \
         git commit, use: tama commit -m MESSAGE",
        printable(name)
    ))
}

/// `own` is the pushing session's branch.
pub fn pushes_shared_branch(
    name: &str,
    owner: &SessionId,
    remote: &str,
    own: Option<&str>,
) -> Error {
    let remedy = match own {
        Some(own) => format!(
            "Push only this session's commits with: {}",
            branch::push_command(remote, own)
        ),
        None => format!(
            "Push only this session's commits, on a branch of their own, with: tama branch NAME && {}",
            branch::push_command(remote, "NAME")
        ),
    };
    Error::refused(format!(
        "shell-guard: BLOCKED: this push would publish commits that are meant for branch {} of session {owner}. {remedy}\n\
         If that branch has been merged, first drop its commits in a call of its own: tama sync",
        printable(name),
        owner = owner.short()
    ))
}

/// A way in which a Git command rewrites history.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Rewrite {
    Reset,
    Amend,
    Rebase,
}

/// `commits` are the operator's, as far as tama knows. There is at least one.
pub fn rewrites_unowned_commits(rewrite: Rewrite, commits: &[&Commit]) -> Error {
    let action = if rewrite == Rewrite::Amend {
        "git commit --amend would replace"
    } else {
        "git reset would drop"
    };
    let mut cause = format!("{action} {}", others_commits::describe(commits[0]));
    if commits.len() > 1 {
        cause += &format!(", and {} more like it", commits.len() - 1);
    }
    others_commits::refusal("shell-guard", &cause, commits)
}

pub fn rewrites_commit(rewrite: Rewrite, commit: &Commit, maker: &SessionId) -> Error {
    let (action, remedy) = match rewrite {
        Rewrite::Reset => ("git reset would drop", "Make a new commit instead"),
        Rewrite::Amend => (
            "git commit --amend would replace",
            "Make a new commit instead",
        ),
        Rewrite::Rebase => (
            "this rebase would rewrite",
            "To catch up with the upstream, run: tama sync",
        ),
    };
    Error::refused(format!(
        "shell-guard: BLOCKED: {action} {} of session {maker}. {remedy}",
        commit.title(),
        maker = maker.short()
    ))
}

pub fn rewrites_other_agents_commit(rewrite: Rewrite, commit: &Commit, owner: &Worker) -> Error {
    let action = match rewrite {
        Rewrite::Reset => "git reset would drop",
        Rewrite::Amend => "git commit --amend would replace",
        Rewrite::Rebase => "this rebase would rewrite",
    };
    Error::refused(format!(
        "shell-guard: BLOCKED: {action} {} of {owner} of this session. Make a new commit instead",
        commit.title()
    ))
}
