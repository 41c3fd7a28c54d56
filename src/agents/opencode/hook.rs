//! What `hooks/opencode.js` sends from inside OpenCode.

use camino::Utf8PathBuf;
use serde::Deserialize;
use serde_json::Value;

use crate::agents::edit_hint::edit_hint;
use crate::agents::event::{
    Call, CallOutcome, Ending, EventKind, HookEvent, Start, StoppedSubagents, Work, edits,
};
use crate::agents::overwrites::overwrites;
use crate::agents::payload::{command_in, is_listed, required_text, shell_work};
use crate::agents::unknown_tool;
use crate::env::Env;
use crate::error::Result;
use crate::model::{Agent, SessionId, Task, TurnState};
use crate::shell::apply_patch;

/// The agent's own tools that write no working file. A sub-agent's calls have hooks of their own.
const NON_WRITING_TOOLS: &str = "read glob grep list lsp webfetch websearch codesearch skill task todowrite todoread \
    question plan_enter plan_exit invalid";

#[derive(Deserialize)]
struct OpencodePayload {
    hook: String,
    directory: Option<Utf8PathBuf>,
    #[serde(rename = "sessionID")]
    session_id: String,
    /// The top-level session. It differs from `session_id` in a sub-agent.
    #[serde(rename = "rootID")]
    root_id: String,
    #[serde(rename = "callID", default)]
    call_id: String,
    #[serde(default)]
    tool: String,
    #[serde(default)]
    args: Value,
    #[serde(default)]
    prompt: String,
    #[serde(default)]
    title: String,
}

pub fn parse_event(env: &Env, json: &Value) -> serde_json::Result<HookEvent> {
    let payload = OpencodePayload::deserialize(json)?;
    let key = payload.call_id.clone();
    let kind = match payload.hook.as_str() {
        "start" => EventKind::Start(Start::Fresh),
        "before" => {
            let work = work(env, &payload);
            EventKind::Before(Call {
                id: Some(key.clone()),
                key,
                command: command_in(&payload.args),
                hint: edit_hint(&work, &payload.args),
                overwrites: overwrites(&work, &payload.args),
                work,
                follows_edits: false,
            })
        }
        // A patch that fails may have written some of its files.
        "after" | "failed" => EventKind::After(vec![Ending::new(key, CallOutcome::Ran)]),
        "idle" => EventKind::TurnOver(CallOutcome::Ran),
        "file_changed" => EventKind::FileChanged,
        _ => EventKind::Other,
    };
    let turn = match payload.hook.as_str() {
        "prompt" => Some(TurnState::Working),
        "idle" => Some(TurnState::Waiting),
        _ => None,
    };
    // Until a model has named it, a session is called `New session - TIME`.
    let title = Task::new(&payload.title).filter(|_| !payload.title.starts_with("New session - "));
    let is_subagent = payload.session_id != payload.root_id;
    Ok(HookEvent {
        agent: Agent::Opencode,
        model_sees_reply: matches!(payload.hook.as_str(), "start" | "before" | "after"),
        operator_sees_reply: is_listed("idle file_changed", &payload.hook),
        turn,
        prompt: Task::new(&payload.prompt),
        title,
        name: payload.hook,
        subagent: is_subagent.then_some(payload.session_id),
        session: SessionId::new(payload.root_id),
        subagent_name: None,
        stopped_subagents: StoppedSubagents::None,
        project: None,
        cwd: payload.directory,
        transcript: None,
        lock_file: None,
        jobs: None,
        kind,
    })
}

fn work(env: &Env, payload: &OpencodePayload) -> Result<Work> {
    let args = &payload.args;
    let cwd = payload.directory.as_deref();
    match payload.tool.as_str() {
        "write" | "edit" => edits([required_text(args, "filePath")?], cwd),
        "apply_patch" => edits(apply_patch::targets(required_text(args, "patchText")?), cwd),
        "bash" => shell_work(
            env,
            required_text(args, "command")?,
            args["workdir"].as_str(),
            cwd,
        ),
        tool if is_listed(NON_WRITING_TOOLS, tool) => Ok(Work::Reads),
        tool => unknown_tool::work(env, tool, args, cwd),
    }
}
