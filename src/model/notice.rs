//! What a session is told at its next hook. `messages::notices` has the wording.

use serde::{Deserialize, Serialize};

use super::{RepoPath, SessionId};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Notice {
    /// Notices of one kind are shown as one message, since one reset can wipe a thousand files.
    File(NoticeKind, RepoPath),
    Text(String),
}

/// In the order in which they are shown.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NoticeKind {
    /// Someone else reverted the file to HEAD.
    Wiped,
    /// Someone else reverted the file to HEAD, and the newest stash has the session's edits.
    Stashed,
    /// A rebase or a merge has stashed the session's edits until it ends.
    Autostashed,
    /// Someone else changed or removed lines that the session added.
    Overwritten,
    /// Someone else changed other lines of the session's file.
    Changed,
    /// The file changed during the session's shell call, with no evidence of who wrote it.
    Unowned,
    /// The session's edits were undone while its own program ran.
    Undone,
    /// The session changed or removed uncommitted lines of this other session.
    Overwrote(SessionId),
    /// Those lines are back.
    OverwriteUndone(SessionId),
}
