//! The agent-independent form of a hook's payload, and of tama's reply.

use camino::{Utf8Path, Utf8PathBuf};

use crate::error::{Error, Result};
use crate::model::{Agent, EditHint, SessionId, Task, TurnState};
use crate::shell::Plan;
use crate::text::printable;

#[derive(Debug, Clone)]
pub struct HookEvent {
    pub agent: Agent,
    /// The agent's own name for the event, which its reply may have to repeat.
    pub name: String,
    /// For a sub-agent, this is the top-level session that it works for. If the payload does not tell,
    /// it is the sub-agent that started it.
    pub session: SessionId,
    /// The sub-agent that sent the event, if one did.
    pub subagent: Option<String>,
    /// What the agent calls that sub-agent.
    pub subagent_name: Option<String>,
    /// The sub-agents that the main agent's event shows to have stopped, perhaps without one of their own.
    pub stopped_subagents: StoppedSubagents,
    /// The folder in which the agent was started.
    pub project: Option<Utf8PathBuf>,
    /// The folder in which it works now.
    pub cwd: Option<Utf8PathBuf>,
    pub transcript: Option<Utf8PathBuf>,
    /// A file that the agent keeps locked for as long as the session lives.
    pub lock_file: Option<Utf8PathBuf>,
    /// The ids of the sender's background jobs that still run, if the event lists them.
    pub jobs: Option<Vec<String>>,
    /// Whether a note in the reply reaches the model.
    pub model_sees_reply: bool,
    /// Whether the agent can show a message in the reply to the person at its terminal.
    pub operator_sees_reply: bool,
    /// What the sender does from now on, if the event starts or ends a turn.
    pub turn: Option<TurnState>,
    /// The start of the prompt that was just submitted.
    pub prompt: Option<Task>,
    /// The agent's new title for the session, if it reports one.
    pub title: Option<Task>,
    pub kind: EventKind,
}

#[derive(Debug, Clone)]
#[allow(clippy::large_enum_variant, reason = "a process handles one event")]
pub enum EventKind {
    /// A session or a sub-agent starts.
    Start(Start),
    /// A tool call is about to run.
    Before(Call),
    /// These tool calls or background jobs have ended.
    After(Vec<Ending>),
    /// The sender's turn is over. All its open calls, except background jobs, end with this outcome.
    TurnOver(CallOutcome),
    /// The session ends.
    End,
    /// A file that the agent watches has changed; see [`HookReply::watch`]. The session itself did nothing.
    FileChanged,
    Other,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum StoppedSubagents {
    None,
    One(String),
    /// Any that goes on after all is recorded again at its next call.
    All,
}

/// How a new session relates to the previous one of the same agent process.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Start {
    /// Other sessions of the process keep running.
    Fresh,
    /// It replaces the previous session, which keeps its edits, as after `/resume`.
    Replacing,
    /// It replaces the previous session and takes over its edits, as after `/clear`.
    Continuing,
    /// Other sessions of the process keep running. If one has just ended, it takes over that one's edits.
    ContinuingEnded,
}

#[derive(Debug, Clone)]
pub struct Call {
    /// Pairs the call with its [`Ending`].
    pub key: String,
    /// The agent's id for the call, where the payload has one.
    pub id: Option<String>,
    /// The shell command, if the call has one.
    pub command: Option<String>,
    /// An error if the payload does not say which files the call writes.
    pub work: Result<Work>,
    pub hint: EditHint,
    pub overwrites: Vec<Overwrite>,
    /// Whether this call proves that the sender's earlier edits have ended. That is so for an agent
    /// that runs edits one at a time and sends no event when one fails.
    pub follows_edits: bool,
}

/// A file or folder that a call removes or writes anew, whatever it holds.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Overwrite {
    pub path: Utf8PathBuf,
    /// What it will hold, as far as the call shows that.
    pub text: String,
}

/// What a tool call does to files.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Work {
    Reads,
    /// Writes these files and no others. The paths are absolute.
    Edits(Vec<Utf8PathBuf>),
    Shell(Plan),
}

impl Work {
    pub fn only_reads(&self) -> bool {
        matches!(self, Self::Reads) || matches!(self, Self::Shell(plan) if plan.actions.is_empty())
    }
}

/// The end of a tool call or of a background job.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Ending {
    pub key: String,
    pub outcome: CallOutcome,
    /// What the call printed; empty if the agent does not say.
    pub output: String,
}

impl Ending {
    pub fn new(key: impl Into<String>, outcome: CallOutcome) -> Self {
        Self {
            key: key.into(),
            outcome,
            output: String::new(),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum CallOutcome {
    /// It ran, or may have.
    Ran,
    /// It was refused, denied or failed before it wrote, so any change in that time is someone else's.
    WroteNothing,
    /// It returned, and keeps running as the background job with this id.
    Job(String),
    /// It returned and keeps running, and no event will report its end.
    Detached,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct HookReply {
    pub refusal: Option<String>,
    pub notes: Vec<String>,
    /// A message for the person at the agent's terminal.
    pub for_operator: Option<String>,
    /// Files for the agent to watch, if it can. That is how tama reaches one that is idle at its prompt.
    pub watch: Vec<Utf8PathBuf>,
}

impl HookReply {
    pub(super) fn note(&self) -> Option<String> {
        if self.notes.is_empty() {
            return None;
        }
        Some(self.notes.join("\n"))
    }
}

/// Makes a tool call's `path` absolute, given the session's working directory.
pub(super) fn target(path: &str, cwd: Option<&Utf8Path>) -> Result<Utf8PathBuf> {
    if path.is_empty() {
        return Err(Error::failed("the call's path is empty"));
    }
    if path.starts_with('/') {
        return Ok(path.into());
    }
    match cwd {
        Some(cwd) if cwd.is_absolute() => Ok(cwd.join(path)),
        _ => Err(Error::failed(format!(
            "the path {} is relative and the call names no working directory",
            printable(path)
        ))),
    }
}

/// A call that writes `paths`. It is an error if there are none.
pub(super) fn edits<P: AsRef<str>>(
    paths: impl IntoIterator<Item = P>,
    cwd: Option<&Utf8Path>,
) -> Result<Work> {
    let targets = paths
        .into_iter()
        .map(|path| target(path.as_ref(), cwd))
        .collect::<Result<Vec<_>>>()?;
    if targets.is_empty() {
        Err(Error::failed("the call names no file"))
    } else {
        Ok(Work::Edits(targets))
    }
}
