//! A tool call that may be writing files.

use std::collections::{BTreeMap, BTreeSet};

use camino::Utf8PathBuf;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    BranchWatch, CommandWords, EditHint, Entry, Evidence, Oid, ProcessId, RepoPath, SessionId,
    Version, Worker, WriteEvidence,
};

/// A tool call that may write, from its before-hook until tama learns that it has ended.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct OpenCall {
    pub session: SessionId,
    /// The agent's process.
    pub host: ProcessId,
    /// Matches the call with the event that ends it: the agent's id for it, or a digest of its input.
    pub key: String,
    /// The call's id in the transcript.
    pub id: Option<String>,
    /// The sub-agent that made the call, if one did.
    #[serde(rename = "thread")]
    pub subagent: Option<String>,
    /// That sub-agent's transcript.
    pub transcript: Option<Utf8PathBuf>,
    /// Taken from the file system's clock, so that it can be compared with files' change times.
    pub opened: Timestamp,
    /// The call made no change at or after this time, by its transcript. While the call waits for the user's
    /// permission, this is when it was opened.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wrote_before: Option<Timestamp>,
    pub phase: CallPhase,
    pub evidence: Evidence,
    #[serde(default, skip_serializing_if = "EditHint::is_empty")]
    pub hint: EditHint,
    /// `None` for an edit tool, which writes only the files that it names.
    pub shell: Option<ShellWatch>,
}

impl OpenCall {
    /// Whether both values describe one call, perhaps at different times.
    pub fn is_same_call(&self, other: &OpenCall) -> bool {
        self.session == other.session && self.key == other.key && self.opened == other.opened
    }

    pub fn worker(&self) -> Worker {
        Worker::from(self.subagent.as_deref())
    }

    /// The session that is the author of what the call writes to `path`.
    pub fn writes_for(&self, path: &RepoPath) -> &SessionId {
        self.shell
            .as_ref()
            .and_then(|watch| watch.on_behalf_of.get(path))
            .unwrap_or(&self.session)
    }

    pub fn may_write(&self, path: &RepoPath) -> bool {
        self.evidence.for_path(path).is_some()
    }

    pub fn writes_directly(&self, path: &RepoPath) -> bool {
        self.evidence.for_path(path) == Some(WriteEvidence::DirectWrite)
    }

    /// Whether the call may do anything at all, so that the uncommitted files were copied first.
    pub fn has_backup(&self) -> bool {
        self.shell
            .as_ref()
            .is_some_and(|watch| watch.backup.is_some())
    }

    /// Once the call has returned, only the parts that it started in the background can still write.
    pub fn keep_only_background_evidence(&mut self) {
        if let Some(background) = self
            .shell
            .as_mut()
            .and_then(|watch| watch.background.take())
        {
            self.evidence = background;
        }
        self.phase = CallPhase::Detached;
    }

    pub fn has_effect(&self, effect: ShellEffect) -> bool {
        self.shell
            .as_ref()
            .is_some_and(|watch| watch.effects.contains(&effect))
    }
}

/// An edit tool's call that has ended, while the user's after-edit hooks may still rewrite its files.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ReturnedEdit {
    pub call: OpenCall,
    pub returned: Timestamp,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CallPhase {
    Running,
    /// The call has returned, and its command continues as the agent's background job with this id.
    Job(String),
    /// The call has returned, and part of it continues, as with `&`. It is watched until the turn ends.
    Detached,
    /// The call ended while a commit's hooks had its files stashed. They are read once they are back.
    Unread,
}

/// What to check when a shell call ends, besides the files that it names.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ShellWatch {
    /// HEAD when the call was last checked.
    pub head: Option<Oid>,
    #[serde(rename = "habits")]
    pub effects: BTreeSet<ShellEffect>,
    /// The call's command. Only a session with running sub-agents needs it.
    #[serde(default, skip_serializing_if = "CommandWords::is_empty")]
    pub words: CommandWords,
    /// The one program that the call runs, if it is given as a few plain words that can be run again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub plain_command: Option<String>,
    pub incoming: Vec<Incoming>,
    /// The paths at which the call changes the index but not the working files.
    pub restaging: Vec<Incoming>,
    /// What was already staged when such a call began, and so is not its work.
    pub staged: BTreeMap<RepoPath, Option<Entry>>,
    /// Names the backup of the uncommitted files that was taken before the call.
    #[serde(default)]
    pub backup: Option<String>,
    /// `None` if the call began on an unborn branch.
    #[serde(default)]
    pub branch: Option<BranchWatch>,
    /// What the call wrote while a commit's hooks had the files stashed. The hooks may roll it back.
    #[serde(default)]
    pub written_while_stashed: BTreeMap<RepoPath, Version>,
    /// The new spellings of the files and folders whose names the call may change only in case.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub case_renames: BTreeSet<RepoPath>,
    /// The unknown programs that the call runs, for messages.
    #[serde(default)]
    pub programs: Vec<String>,
    /// The paths that the call gives to `git add` or `git commit`.
    #[serde(default)]
    pub named_to_git: Vec<RepoPath>,
    /// The lock files that the call only brings up to date with another session's manifest.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub on_behalf_of: BTreeMap<RepoPath, SessionId>,
    /// What the parts that the command starts with `&` may write.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub background: Option<Evidence>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ShellEffect {
    /// Runs a program that may write anywhere.
    #[serde(rename = "opaque")]
    RunsUnknownProgram,
    /// Asks a test runner to rewrite the results that its tests expect.
    UpdatesSnapshots,
    Commits,
    Resets,
    Unstashes,
    Detaches,
}

/// Changes that a Git command applies to the working files from other commits.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Incoming {
    /// What this revision changed since its merge base with HEAD.
    Merge(String),
    /// What each of these commits, or ranges of commits, changed.
    Picks(Vec<String>),
    /// What an unfinished merge, rebase, cherry-pick or revert was applying.
    Stopped,
    /// What a revision holds at these pathspecs, which are relative to this folder.
    Paths(RepoPath, Vec<String>),
}
