//! What a session is told without being refused.

use std::collections::BTreeMap;

use super::commands::{self, PathLists};
use crate::error::Error;
use crate::model::{Agent, Commit, Notice, NoticeKind, Oid, RepoPath, SessionId};
use crate::text::listed;

/// The first thing that a session hears from tama.
pub fn opening_note(session: &SessionId, is_scored: bool) -> String {
    let committing = if is_scored {
        "formats and commits your own edits and no others. A commit with a file out of its formatter's form costs a \
         point, even a file that was already unformatted at HEAD, and below zero every tool call is refused; so before \
         a plain `git commit`, run `tama fmt`"
    } else {
        "commits your own edits and no others"
    };
    format!(
        "this checkout is shared with other agent sessions and a person, and this is session {session}. Files that you \
         edit are leased to you; leave everyone else's uncommitted changes as they are (tama status shows them). Commit \
         with `tama commit -m MESSAGE`, which {committing}. To test without others' edits use `tama try -- COMMAND`, \
         never a stash, and to pull use `tama sync`. For a pull request, do not switch branches: `tama branch NAME` \
         copies your commits to NAME."
    )
}

pub fn unformatted_at_head(paths: &[&RepoPath]) -> String {
    format!(
        "HEAD already has {} out of the formatter's form, so a plain `git commit` of this edit costs a point and can \
         block this session. There is no need to reformat by hand: tama puts that in a separate commit when you commit \
         with: tama commit -m MESSAGE",
        listed(paths, 10)
    )
}

pub const RENAME_UNSTAGED: &str = "this session's rename, which changed only case, has been unstaged. On this disk Git \
     then sees no rename, so the edits are under the old name again. To rename after all, repeat it with `git mv`.";

pub fn rename_not_staged(old: &RepoPath, new: &RepoPath, error: &Error) -> String {
    format!(
        "Git does not see that {old} is now {new}, and tama could not stage that: {error}\nStage it with: (cd \"$(git rev-parse --show-toplevel)\" && git mv -- {} renaming.tmp && git mv -- renaming.tmp {})",
        old.word(),
        new.word()
    )
}

pub fn unprotected(agent: Agent, loads_only_in_root: bool) -> String {
    let remedy = if loads_only_in_root {
        format!(
            "The likely cause is that it was started in a subdirectory. The operator restarts it in the checkout's \
             root, or anywhere after running: tama install --user --agent {agent}\nThey find other causes"
        )
    } else {
        "The operator finds out why".to_owned()
    };
    format!(
        "this {agent} session is unprotected: its hooks are not loaded, so none of its edits are recorded. {remedy} \
         with: tama doctor"
    )
}

/// `kept` are the files whose edits stay `from`'s.
pub fn handed_over(paths: &[&RepoPath], from: &SessionId, kept: &[RepoPath]) -> String {
    let mut text = format!(
        "session {from}'s edits of {} are now this session's to edit and to commit",
        listed(paths, 10),
        from = from.short()
    );
    if !kept.is_empty() {
        text += &format!(
            ". They may not build without its edits of {}, which it keeps; check with: tama try -- COMMAND",
            listed(kept, 5)
        );
    }
    text
}

/// Follows a commit of only some of a session's files.
pub fn left_behind(paths: &[RepoPath]) -> String {
    format!(
        "this session's edits of {} stay uncommitted. If the commit needs them, add them with: tama commit --amend",
        listed(paths, 10)
    )
}

/// `replaced` has each path with the blob that was staged there.
pub fn staged_versions_replaced(replaced: &[(RepoPath, Oid)]) -> String {
    let versions = replaced
        .iter()
        .map(|(path, blob)| format!("{path} (git show {})", blob.short()));
    format!(
        "the commit's lines conflict with a version that was staged, so the index now has the \
         committed one. If that was not this session's, tell the operator where it is: {}",
        listed(versions, 10)
    )
}

pub fn commit_skipped_review(commit: &Commit, findings: &[String]) -> String {
    let findings = if findings.is_empty() {
        String::new()
    } else {
        format!(", and {}", listed(findings, 10))
    };
    format!(
        "{} got past Git's hooks, so it was not reviewed{findings}. The next commit or tama command scores it. Commit with: tama commit -m MESSAGE",
        commit.title()
    )
}

/// The messages for a session's queued notices, with one message for all files of each kind.
pub fn render(notices: &[Notice], lists: &dyn PathLists) -> Vec<String> {
    let mut messages = Vec::new();
    let mut paths_by_kind: BTreeMap<&NoticeKind, Vec<&RepoPath>> = BTreeMap::new();
    for notice in notices {
        match notice {
            Notice::Text(text) => messages.push(text.clone()),
            Notice::File(kind, path) => paths_by_kind.entry(kind).or_default().push(path),
        }
    }
    for (kind, paths) in paths_by_kind {
        messages.push(about_files(kind, &paths, lists));
    }
    messages
}

fn about_files(kind: &NoticeKind, paths: &[&RepoPath], lists: &dyn PathLists) -> String {
    let files = listed(paths, 10);
    match kind {
        NoticeKind::Wiped => format!(
            "someone else wiped this session's uncommitted edits of {files}. If they are still wanted, bring them back \
             with: tama restore"
        ),
        NoticeKind::Stashed => format!(
            "someone else stashed this session's uncommitted edits of {files}. {}",
            super::restore::wait_for_pop(&commands::restore_all(paths, lists))
        ),
        NoticeKind::Autostashed => super::stopped_operation::edits_autostashed(paths),
        NoticeKind::Overwrote(other) => format!(
            "this session's edit of {files} changed or dropped uncommitted lines of session {}, which has been told. \
             Put them back with: {}",
            other.short(),
            commands::restore_all_for(other, paths, lists)
        ),
        NoticeKind::OverwriteUndone(owner) => super::restore::overwrite_undone(paths, owner),
        NoticeKind::Overwritten => format!(
            "someone else changed or removed uncommitted lines of this session's in {files}. Read before editing again. \
             If that was a correction, make it part of this session's commit with: {}\nIf it was a mistake, bring the \
             lines back with: {}",
            commands::adopt_all(paths, lists),
            commands::restore_all(paths, lists)
        ),
        NoticeKind::Changed => format!(
            "{files} changed outside this session's recorded edits. Read before editing again; tama commit will leave \
             that change out. If this session made it, take it with: {}",
            commands::adopt_all(paths, lists)
        ),
        NoticeKind::Undone => format!(
            "this session's edits of {files} were undone while its command ran. If the command was not meant to do \
             that, bring them back with: {}",
            commands::restore_all(paths, lists)
        ),
        NoticeKind::Unowned => format!(
            "{files} changed during this call with no evidence of the writer, so no commit takes that change. If this \
             session made it, take it with: {}",
            commands::adopt_all(paths, lists)
        ),
    }
}

/// `command` would also commit the files that the refused commit `left_out`. It `held` the others.
pub fn takes_more(
    command: &str,
    held: &[RepoPath],
    left_out: &[RepoPath],
    lists: &dyn PathLists,
) -> String {
    let more = format!(
        "That also takes this session's edits of {}, which the refused commit left out.",
        listed(left_out, 5)
    );
    if held.is_empty() {
        return format!(
            "{more} For a commit with no changes, add --only --allow-empty to `git commit`"
        );
    }
    // The session may be in any folder, and these paths start at the top.
    format!(
        "{more} To leave them out, run this in the checkout's top folder: {command} {}",
        commands::operands(&Vec::from_iter(held), lists)
    )
}
