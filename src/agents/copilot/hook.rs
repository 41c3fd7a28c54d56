//! Copilot CLI's hook payloads and replies. The names of its events and tools are Claude Code's, but
//! not their fields. No payload has a call's id, and no event follows a call that was refused.

use camino::Utf8PathBuf;
use serde::Deserialize;
use serde_json::{Value, json};

use super::transcript;
use crate::agents::edit_hint::edit_hint;
use crate::agents::event::{
    Call, CallOutcome, Ending, EventKind, HookEvent, HookReply, Start, StoppedSubagents, Work,
    edits,
};
use crate::agents::overwrites::overwrites;
use crate::agents::payload::{command_in, is_listed, required_text, shell_work};
use crate::agents::unknown_tool;
use crate::env::Env;
use crate::error::Result;
use crate::model::{Agent, SessionId, Task, TurnState};
use crate::shell::apply_patch;

/// The agent's own tools that write no working file. A sub-agent's calls have hooks of their own.
const NON_WRITING_TOOLS: &str = "Read Glob Grep WebFetch WebSearch Agent AskUserQuestion TodoWrite \
    read_bash stop_bash list_bash read_agent write_agent list_agents skill sql session_store_sql \
    fetch_copilot_cli_documentation report_intent store_memory exit_plan_mode task_complete";

#[derive(Deserialize)]
struct CopilotPayload {
    #[serde(default = "subagent_start")]
    hook_event_name: String,
    #[serde(alias = "sessionId")]
    session_id: String,
    cwd: Option<Utf8PathBuf>,
    agent_id: Option<String>,
    agent_type: Option<String>,
    /// The session, or the sub-agent, that started this sub-agent.
    parent_agent_id: Option<String>,
    source: Option<String>,
    #[serde(default)]
    prompt: String,
    /// A notification's text.
    #[serde(default)]
    message: String,
    #[serde(default)]
    tool_name: String,
    #[serde(default)]
    tool_input: Value,
    #[serde(default)]
    tool_result: Value,
}

/// The one event that does not name itself.
fn subagent_start() -> String {
    "SubagentStart".to_owned()
}

pub fn parse_event(env: &Env, json: &Value) -> serde_json::Result<HookEvent> {
    let payload = CopilotPayload::deserialize(json)?;
    let name = payload.hook_event_name.as_str();
    if name == "SubagentStart" && payload.agent_id.is_none() {
        return Err(serde::de::Error::missing_field("hook_event_name"));
    }
    let kind = event_kind(env, &payload);
    let is_main = payload.agent_id.is_none();
    // The end of a background command also arrives as a prompt.
    let is_typed_prompt =
        name == "UserPromptSubmit" && !payload.prompt.starts_with("<system_notification>");
    // A sub-agent that fails or is interrupted sends no `Stop`.
    let may_follow_failure =
        is_typed_prompt || (name == "PostToolUseFailure" && payload.tool_name == "Agent");
    let session = payload.parent_agent_id.unwrap_or(payload.session_id);
    Ok(HookEvent {
        agent: Agent::Copilot,
        // A note in the reply to a notification would start the model again.
        model_sees_reply: is_listed(
            "SessionStart SubagentStart PreToolUse PostToolUse PostToolUseFailure",
            name,
        ),
        operator_sees_reply: name == "Stop",
        turn: match name {
            "UserPromptSubmit" => Some(TurnState::Working),
            "Stop" => Some(TurnState::Waiting),
            _ => None,
        },
        prompt: Task::new(&payload.prompt).filter(|_| is_typed_prompt),
        title: None,
        stopped_subagents: if is_main && may_follow_failure {
            StoppedSubagents::All
        } else {
            StoppedSubagents::None
        },
        transcript: transcript::path(env, &session).filter(|file| file.exists()),
        session: SessionId::new(session),
        name: payload.hook_event_name,
        subagent: payload.agent_id,
        subagent_name: payload.agent_type,
        project: env.var("COPILOT_PROJECT_DIR").map(Into::into),
        cwd: payload.cwd,
        lock_file: None,
        jobs: None,
        kind,
    })
}

fn event_kind(env: &Env, payload: &CopilotPayload) -> EventKind {
    let is_main = payload.agent_id.is_none();
    let after = |outcome| EventKind::After(vec![Ending::new(call_key(payload), outcome)]);
    match payload.hook_event_name.as_str() {
        // `/clear` has ended the previous session by now, while `/new` leaves it running.
        "SessionStart" if payload.source.as_deref() == Some("new") => {
            EventKind::Start(Start::ContinuingEnded)
        }
        "SessionStart" | "SubagentStart" => EventKind::Start(Start::Fresh),
        "PreToolUse" => {
            let work = work(env, payload);
            EventKind::Before(Call {
                key: call_key(payload),
                // The transcript is written too late to name the call.
                id: Some(call_key(payload)),
                hint: edit_hint(&work, &payload.tool_input),
                overwrites: overwrites(&work, &payload.tool_input),
                command: command_in(&payload.tool_input),
                work,
                follows_edits: false,
            })
        }
        "PostToolUse" if is_listed("read_bash stop_bash", &payload.tool_name) => {
            EventKind::After(polled_job(payload))
        }
        "PostToolUse" if payload.tool_name == "Bash" => after(shell_outcome(result_text(payload))),
        // A patch that fails may have written some of its files.
        "PostToolUseFailure" if payload.tool_input["path"].is_string() && is_edit_tool(payload) => {
            after(CallOutcome::WroteNothing)
        }
        "PostToolUse" | "PostToolUseFailure" => after(CallOutcome::Ran),
        "Notification" => {
            let job = shell_id(&payload.message).map(|id| Ending::new(id, CallOutcome::Ran));
            EventKind::After(job.into_iter().collect())
        }
        // No event ends a turn that the user interrupts, so the start of the next one does.
        "UserPromptSubmit" if is_main => EventKind::TurnOver(CallOutcome::Ran),
        "Stop" => EventKind::TurnOver(CallOutcome::Ran),
        "SessionEnd" if is_main => EventKind::End,
        _ => EventKind::Other,
    }
}

fn call_key(payload: &CopilotPayload) -> String {
    transcript::call_id(payload.agent_id.as_deref(), &payload.tool_input)
}

fn is_edit_tool(payload: &CopilotPayload) -> bool {
    is_listed("Write Edit", &payload.tool_name)
}

fn work(env: &Env, payload: &CopilotPayload) -> Result<Work> {
    let input = &payload.tool_input;
    let cwd = payload.cwd.as_deref();
    if is_edit_tool(payload) {
        // For GPT models the tool is `apply_patch`, whose whole input is the patch.
        return match input.as_str().or(input["input"].as_str()) {
            Some(patch) => edits(apply_patch::targets(patch), cwd),
            None if input["command"] == "view" => Ok(Work::Reads),
            None => edits([required_text(input, "path")?], cwd),
        };
    }
    match payload.tool_name.as_str() {
        "Bash" => shell_work(env, required_text(input, "command")?, None, cwd),
        tool if is_listed(NON_WRITING_TOOLS, tool) => Ok(Work::Reads),
        tool => unknown_tool::work(env, tool, input, cwd),
    }
}

fn result_text(payload: &CopilotPayload) -> &str {
    payload.tool_result["text_result_for_llm"]
        .as_str()
        .unwrap_or_default()
}

/// A shell's result ends with its state: `<shellId: 3 completed with exit code 0>`,
/// `<command started in background with shellId: 3>`, `<command with shellId: 3 is still running after …>`.
pub fn shell_outcome(result: &str) -> CallOutcome {
    let state = shell_state(result);
    match shell_id(state) {
        _ if state.starts_with("command started in detached") => CallOutcome::Detached,
        Some(id) if state.starts_with("command ") => CallOutcome::Job(id.to_owned()),
        _ => CallOutcome::Ran,
    }
}

fn shell_state(result: &str) -> &str {
    result.rsplit_once('<').map_or("", |(_, state)| state)
}

/// The id after the last `shellId: ` in `text`.
fn shell_id(text: &str) -> Option<&str> {
    let (_, rest) = text.rsplit_once("shellId: ")?;
    rest.split([' ', '>', ')']).next()
}

/// The end of the background command that a call has stopped, or has read to its end.
fn polled_job(payload: &CopilotPayload) -> Vec<Ending> {
    let has_ended = payload.tool_name == "stop_bash"
        || shell_state(result_text(payload)).contains(" completed ");
    match payload.tool_input["shellId"].as_str() {
        Some(id) if has_ended => vec![Ending::new(id, CallOutcome::Ran)],
        _ => Vec::new(),
    }
}

pub fn format_reply(event: &HookEvent, reply: &HookReply) -> Value {
    if let Some(message) = &reply.for_operator {
        return message_for_operator(message);
    }
    match (&reply.refusal, reply.note()) {
        (Some(reason), Some(note)) => refusal(&format!("{reason}\n{note}")),
        (Some(reason), None) => refusal(reason),
        // The model reads the inner note before a call, and the outer one after every other event.
        (None, note) => json!({
            "additionalContext": note,
            "hookSpecificOutput": {"hookEventName": event.name, "additionalContext": note},
        }),
    }
}

pub fn refusal(reason: &str) -> Value {
    json!({"permissionDecision": "deny", "permissionDecisionReason": reason})
}

/// A line of a hook's output that the terminal UI shows.
pub fn message_for_operator(message: &str) -> Value {
    json!({"type": "progress", "message": message})
}
