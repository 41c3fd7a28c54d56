//! Programs that run a hook which tama registered for another one.
//!
//! VS Code, Cursor and Copilot CLI read Claude Code's settings, and VS Code reads Copilot CLI's too.
//! They leave out the hook's `args`, as Claude Code before 2.1.139 does, or send payloads of their own.
//! Such a hook protects nothing and must refuse nothing. Copilot CLI is protected by its own hooks.

use camino::Utf8PathBuf;
use serde::Deserialize;

use serde_json::json;

use super::copilot;
use crate::env::Env;
use crate::model::Agent;

/// The little that tama reads from such a program's payload.
#[derive(Deserialize)]
pub struct OtherHostEvent {
    #[serde(alias = "hookEventName")]
    hook_event_name: Option<String>,

    cwd: Option<Utf8PathBuf>,
    /// Cursor sends this, and in most events no `cwd`.
    #[serde(default)]
    workspace_roots: Vec<Utf8PathBuf>,
}

impl OtherHostEvent {
    /// `None` if `payload` is not a JSON object of that kind.
    pub fn parse(payload: &[u8]) -> Option<Self> {
        serde_json::from_slice(payload).ok()
    }

    /// Like [`Self::parse`], but also `None` if `agent` itself may have sent the payload to its hook.
    pub fn parse_unless_from(agent: Agent, env: &Env, payload: &[u8]) -> Option<Self> {
        if (agent.description().is_other_host)(env, payload) {
            Self::parse(payload)
        } else {
            None
        }
    }

    /// The program that runs this hook, if tama can protect it through hooks of its own.
    pub fn supported_agent(env: &Env) -> Option<Agent> {
        copilot::runs_this_hook(env).then_some(Agent::Copilot)
    }

    pub fn starts_session(&self) -> bool {
        matches!(
            self.hook_event_name.as_deref(),
            Some("SessionStart" | "sessionStart")
        )
    }

    /// The folder in which the session works.
    pub fn folder(&self) -> Option<&Utf8PathBuf> {
        self.cwd.as_ref().or(self.workspace_roots.first())
    }

    /// A reply to a session's start that shows `note` to the model and to the user. Each program reads
    /// the fields that it knows.
    pub fn reply_with_note(env: &Env, note: &str) -> String {
        let reply = json!({
            "systemMessage": note,
            "additionalContext": note,
            "additional_context": note,
            "hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": note},
        });
        if copilot::runs_this_hook(env) {
            return format!("{}\n{reply}", copilot::message_for_operator(note));
        }
        reply.to_string()
    }
}
