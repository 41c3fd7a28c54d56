//! What `hooks/extension.js` sends from inside the agent.

use camino::Utf8PathBuf;
use serde::Deserialize;
use serde_json::Value;

use crate::agents::edit_hint::edit_hint;
use crate::agents::event::{
    Call, CallOutcome, Ending, EventKind, HookEvent, StoppedSubagents, Work,
};
use crate::agents::overwrites::overwrites;
use crate::agents::payload::{command_in, is_listed};
use crate::error::Result;
use crate::model::{Agent, SessionId, Task, TurnState};

#[derive(Deserialize)]
pub struct ExtensionPayload {
    pub event: ExtensionEvent,
    pub ctx: ExtensionContext,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ExtensionEvent {
    #[serde(rename = "type")]
    pub name: String,
    #[serde(default)]
    pub tool_name: String,
    tool_call_id: Option<String>,
    pub reason: Option<String>,
    #[serde(default)]
    prompt: String,
    #[serde(default)]
    will_continue: bool,
    #[serde(default)]
    pub input: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ExtensionContext {
    project: Option<Utf8PathBuf>,
    pub cwd: Option<Utf8PathBuf>,
    pub session_id: String,
    pub session_file: Option<Utf8PathBuf>,
}

impl ExtensionEvent {
    pub fn before(&self, work: Result<Work>) -> EventKind {
        EventKind::Before(Call {
            key: self.key(),
            id: self.tool_call_id.clone(),
            hint: edit_hint(&work, &self.input),
            overwrites: overwrites(&work, &self.input),
            work,
            command: command_in(&self.input),
            follows_edits: false,
        })
    }

    pub fn after(&self, outcome: CallOutcome) -> EventKind {
        EventKind::After(vec![Ending::new(self.key(), outcome)])
    }

    /// The kind of an event that means the same for both agents.
    pub fn common_kind(&self) -> EventKind {
        match self.name.as_str() {
            "tool_result" => self.after(CallOutcome::Ran),
            // A call that ran was already ended by its `tool_result`, so this one was refused or denied.
            "tool_execution_end" => self.after(CallOutcome::WroteNothing),
            "agent_end" => EventKind::TurnOver(CallOutcome::Ran),
            "session_shutdown" => EventKind::End,
            "file_changed" => EventKind::FileChanged,
            _ => EventKind::Other,
        }
    }

    fn key(&self) -> String {
        self.tool_call_id.clone().unwrap_or_default()
    }

    fn turn(&self, kind: &EventKind) -> Option<TurnState> {
        match (self.name.as_str(), kind) {
            ("before_agent_start", _) => Some(TurnState::Working),
            ("agent_end", _) if self.will_continue => None,
            ("agent_end", _) | (_, EventKind::Start(_)) => Some(TurnState::Waiting),
            _ => None,
        }
    }
}

impl ExtensionPayload {
    /// The event as the main agent's.
    pub fn into_event(self, agent: Agent, kind: EventKind) -> HookEvent {
        let Self { event, ctx } = self;
        HookEvent {
            agent,
            model_sees_reply: matches!(kind, EventKind::Start(_) | EventKind::Before(_))
                || event.name == "tool_result",
            operator_sees_reply: is_listed("agent_end file_changed", &event.name),
            turn: event.turn(&kind),
            prompt: Task::new(&event.prompt),
            title: None,
            name: event.name,
            subagent: None,
            subagent_name: None,
            stopped_subagents: StoppedSubagents::None,
            session: SessionId::new(ctx.session_id),
            project: ctx.project,
            cwd: ctx.cwd,
            transcript: ctx.session_file,
            lock_file: None,
            jobs: None,
            kind,
        }
    }
}
