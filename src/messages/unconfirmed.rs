//! Changes made while a session's program ran, with no sign of who made them.

use std::collections::BTreeSet;

use super::commands::{self, PathLists};
use crate::model::{RepoPath, Unconfirmed};
use crate::text::{listed, printable};

const MAX_LISTED: usize = 10;
const ADOPT: &str = "tama session adopt --unconfirmed";

pub fn after_call(paths: &[&RepoPath], lists: &dyn PathLists) -> String {
    format!(
        "{} changed while this call ran, and tama cannot tell whether the call or the operator did it. If the call \
         did, confirm that with: {}",
        listed(paths, MAX_LISTED),
        commands::adopt_all(paths, lists)
    )
}

pub fn too_many_files(limit: usize) -> String {
    format!(
        "more than {limit} files changed while this call ran, and the rest count as unowned. Ignore their folder, or \
         name it to `tama session adopt --path`. They are listed by: tama status"
    )
}

/// Lists `changes`, and gives both ways on. `commit` is the command that then makes the commit, if known.
pub fn ways_on(changes: &[(RepoPath, Unconfirmed)], commit: Option<&str>) -> String {
    let paths: BTreeSet<&RepoPath> = changes.iter().map(|(path, _)| path).collect();
    let ran = what_ran(changes.iter().flat_map(|(_, change)| &change.programs));
    let mut text = format!(
        "{} changed while this session ran {ran}, and tama cannot tell whether that or the operator did it.\n",
        listed(&paths, MAX_LISTED)
    );
    text += &match commit {
        Some(commit) => format!(
            "If this session's command did, commit with them: {ADOPT} && {commit}\nIf not, commit without them: {commit}"
        ),
        None => format!(
            "Repeat the commit to go on without them. If this session's command did it, include them, after: {ADOPT}"
        ),
    };
    if paths.len() > 1 {
        text += "\nTo take only some, name them to `tama session adopt --path`. `tama status` lists them all.";
    }
    text
}

/// Refuses a commit that would leave `changes` out.
pub fn would_be_left_out(changes: &[(RepoPath, Unconfirmed)], commit: Option<&str>) -> String {
    format!(
        "commit-review: BLOCKED: this commit would leave out unconfirmed changes. {}",
        ways_on(changes, commit)
    )
}

pub fn what_ran<'a>(programs: impl IntoIterator<Item = &'a String>) -> String {
    let quoted: BTreeSet<String> = programs
        .into_iter()
        .map(|program| format!("`{}`", printable(program)))
        .collect();
    if quoted.is_empty() {
        return "a tool".to_owned();
    }
    listed(quoted, 3)
}
