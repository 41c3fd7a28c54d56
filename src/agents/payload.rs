//! Code for reading payloads and writing replies that several agents share.

use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;
use serde_json::{Value, json};

use super::edit_hint::edit_hint;
use super::event::{
    Call, CallOutcome, Ending, EventKind, HookEvent, HookReply, StoppedSubagents, Work, target,
};
use super::overwrites::overwrites;
use crate::env::Env;
use crate::error::{Error, Result};
use crate::model::{Agent, SessionId, Task, TurnState};
use crate::shell;
use crate::store;

/// The payload of a command hook. Claude Code, Codex and Gemini CLI agree on these fields.
#[derive(Debug, Deserialize)]
pub struct CommandHookPayload {
    pub hook_event_name: String,
    pub session_id: String,
    pub cwd: Option<Utf8PathBuf>,
    pub transcript_path: Option<Utf8PathBuf>,
    pub agent_id: Option<String>,
    pub agent_type: Option<String>,
    pub source: Option<String>,
    #[serde(default)]
    pub prompt: String,
    #[serde(default)]
    pub tool_name: String,
    #[serde(default)]
    pub tool_input: Value,
    pub tool_use_id: Option<String>,
}

impl CommandHookPayload {
    pub fn into_event(self, agent: Agent, kind: EventKind, model_sees_reply: bool) -> HookEvent {
        HookEvent {
            operator_sees_reply: is_listed("Stop AfterAgent", &self.hook_event_name),
            turn: self.turn(),
            prompt: Task::new(&self.prompt),
            title: None,
            agent,
            name: self.hook_event_name,
            session: SessionId::new(self.session_id),
            subagent: self.agent_id,
            subagent_name: self.agent_type,
            stopped_subagents: StoppedSubagents::None,
            project: None,
            cwd: self.cwd,
            transcript: self.transcript_path,
            lock_file: None,
            jobs: None,
            model_sees_reply,
            kind,
        }
    }

    fn turn(&self) -> Option<TurnState> {
        match self.hook_event_name.as_str() {
            // Compaction may happen in a turn or between two.
            "SessionStart" if self.source.as_deref() == Some("compact") => None,
            "UserPromptSubmit" | "BeforeAgent" => Some(TurnState::Working),
            "SessionStart" | "Stop" | "Interrupt" | "AfterAgent" => Some(TurnState::Waiting),
            _ => None,
        }
    }

    pub fn call(&self, work: Result<Work>) -> Call {
        Call {
            key: self.key(),
            id: self.tool_use_id.clone(),
            hint: edit_hint(&work, &self.tool_input),
            overwrites: overwrites(&work, &self.tool_input),
            command: command_in(&self.tool_input),
            work,
            follows_edits: false,
        }
    }

    pub fn ending(&self, outcome: CallOutcome) -> Ending {
        Ending::new(self.key(), outcome)
    }

    /// Pairs a call's start with its end. Without an id, a hash of the call's input does that.
    fn key(&self) -> String {
        match &self.tool_use_id {
            Some(id) => id.clone(),
            None => store::file_name(&format!("{}{}", self.tool_name, self.tool_input)),
        }
    }
}

/// The elements of a JSON array. Any other value has none.
pub fn elements(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The fields of a JSON object. Any other value has none.
pub fn fields(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

/// Whether `word` is one of the words of `list`, which are separated by white space.
pub fn is_listed(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}

pub fn command_in(input: &Value) -> Option<String> {
    input["command"].as_str().map(str::to_owned)
}

/// The string at `field` of a tool call's `input`, or an error that names the field.
pub fn required_text<'a>(input: &'a Value, field: &str) -> Result<&'a str> {
    input[field]
        .as_str()
        .ok_or_else(|| Error::failed(format!("the call's input has no text at {field:?}")))
}

/// What `command` would do if run in `directory`, which may be relative to `cwd`.
pub fn shell_work(
    env: &Env,
    command: &str,
    directory: Option<&str>,
    cwd: Option<&Utf8Path>,
) -> Result<Work> {
    let cwd = match cwd {
        Some(cwd) => cwd,
        None => env.cwd()?,
    };
    let directory = match directory {
        None | Some("") => target(".", Some(cwd))?,
        Some(directory) => target(directory, Some(cwd))?,
    };
    Ok(Work::Shell(shell::read(command, &directory, env.home())))
}

/// The reply that Claude Code and Codex read.
pub fn permission_reply(event: &HookEvent, reply: &HookReply) -> Value {
    if let Some(message) = &reply.for_operator {
        return json!({"systemMessage": message});
    }
    let mut output = json!({"hookEventName": event.name});
    if let Some(refusal) = &reply.refusal {
        output["permissionDecision"] = "deny".into();
        output["permissionDecisionReason"] = refusal.as_str().into();
    }
    if let Some(note) = reply.note() {
        output["additionalContext"] = note.into();
    }
    json!({"hookSpecificOutput": output})
}

/// The reply that tama's own JavaScript plugins read.
pub fn plugin_reply(_: &HookEvent, reply: &HookReply) -> Value {
    json!({"refusal": reply.refusal, "note": reply.note(), "forOperator": reply.for_operator, "watch": reply.watch})
}
