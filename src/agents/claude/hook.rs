//! Claude Code's hook payloads.

use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;
use serde_json::Value;

use crate::agents::event::{
    CallOutcome, Ending, EventKind, HookEvent, HookReply, Start, StoppedSubagents, Work, edits,
};
use crate::agents::payload::{
    CommandHookPayload, elements, is_listed, permission_reply, required_text, shell_work,
};
use crate::agents::transcript::Item;
use crate::agents::unknown_tool;
use crate::env::Env;
use crate::error::Result;
use crate::model::Agent;
use crate::shell::{Action, Plan};
use crate::store;

/// The agent's own tools that write no working file. A sub-agent's calls have hooks of their own.
const NON_WRITING_TOOLS: &str = "Read Glob Grep LS LSP WebFetch WebSearch ToolSearch Skill Agent Task Workflow \
    ListAgents SendMessage TeamCreate TeamDelete TodoWrite TaskCreate TaskGet TaskUpdate TaskList \
    TaskOutput TaskStop BashOutput KillShell AskUserQuestion EnterPlanMode ExitPlanMode \
    EnterWorktree ExitWorktree CronCreate CronDelete CronList ScheduleWakeup RemoteTrigger \
    PushNotification ReadNotifications ReportFindings ProposeSkills ProposeGoal StructuredOutput \
    ListMcpResourcesTool ReadMcpResourceTool ReadMcpResourceDirTool RefreshMcpTools";

/// The fields that only Claude Code sends.
#[derive(Deserialize)]
struct ClaudeFields {
    reason: Option<String>,
    file_path: Option<Utf8PathBuf>,
    #[serde(default)]
    tool_response: Value,
    #[serde(default)]
    tool_calls: Vec<BatchedCall>,
    background_tasks: Option<Vec<BackgroundTask>>,
}

#[derive(Deserialize)]
struct BatchedCall {
    tool_use_id: String,
    #[serde(default)]
    tool_response: Value,
}

#[derive(Deserialize)]
struct BackgroundTask {
    id: String,
    #[serde(rename = "type", default)]
    kind: String,
}

pub fn parse_event(env: &Env, json: &Value) -> serde_json::Result<HookEvent> {
    let payload = CommandHookPayload::deserialize(json)?;
    let claude = ClaudeFields::deserialize(json)?;
    let kind = event_kind(env, &payload, &claude);
    // A note at the end of a turn would start the model again.
    let model_sees_reply = matches!(
        kind,
        EventKind::Start(_) | EventKind::Before(_) | EventKind::After(_)
    );
    let stopped_subagents = stopped_subagents(&payload, &claude);
    let is_notification = payload.prompt.starts_with("<task-notification>");
    let mut event = payload.into_event(Agent::Claude, kind, model_sees_reply);
    event.stopped_subagents = stopped_subagents;
    if is_notification {
        event.prompt = None;
    }
    // The event also reports the files that the user's own hooks watch.
    if let (EventKind::FileChanged, Some(file)) = (&event.kind, &claude.file_path) {
        event.operator_sees_reply = file.extension() == Some("requests");
    }
    event.project = env.var("CLAUDE_PROJECT_DIR").map(Into::into);
    if let (Some(subagent), Some(parents)) = (&event.subagent, &event.transcript) {
        event.transcript = Some(subagent_transcript(parents, subagent));
    }
    if let Some(tasks) = claude.background_tasks {
        event.jobs = Some(tasks.into_iter().map(|task| task.id).collect());
    }
    Ok(event)
}

/// A workflow's sub-agents have a folder for each run, which no event names.
fn subagent_transcript(parents: &Utf8Path, subagent: &str) -> Utf8PathBuf {
    let folder = parents.with_extension("").join("subagents");
    let name = format!("agent-{subagent}.jsonl");
    let runs = store::files_in(&folder.join("workflows")).unwrap_or_default();
    runs.iter()
        .map(|run| run.join(&name))
        .find(|file| file.exists())
        .unwrap_or_else(|| folder.join(name))
}

pub fn format_reply(event: &HookEvent, reply: &HookReply) -> Value {
    let mut output = permission_reply(event, reply);
    if !reply.watch.is_empty() {
        output["hookSpecificOutput"]["watchPaths"] = serde_json::json!(reply.watch);
    }
    output
}

fn event_kind(env: &Env, payload: &CommandHookPayload, claude: &ClaudeFields) -> EventKind {
    let reason = claude.reason.as_deref();
    match payload.hook_event_name.as_str() {
        "SessionStart" => EventKind::Start(match payload.source.as_deref() {
            Some("clear" | "fork") => Start::Continuing,
            Some("resume") => Start::Replacing,
            _ => Start::Fresh,
        }),
        // A sub-agent commits for its session, so it needs tama's instructions too.
        "SubagentStart" => EventKind::Start(Start::Fresh),
        "PreToolUse" => EventKind::Before(payload.call(work(env, payload))),
        "PostToolUse" => {
            let outcome = call_outcome(payload, &claude.tool_response);
            EventKind::After(vec![payload.ending(outcome)])
        }
        "PostToolUseFailure" if edit_path_field(&payload.tool_name).is_some() => {
            EventKind::After(vec![payload.ending(CallOutcome::WroteNothing)])
        }
        "PostToolUseFailure" => EventKind::After(vec![payload.ending(CallOutcome::Ran)]),
        "PostToolBatch" => EventKind::After(claude.tool_calls.iter().map(batch_ending).collect()),
        "UserPromptSubmit" => EventKind::After(finished_jobs(&payload.prompt)),
        "Interrupt" if reason == Some("permission_denied") => {
            EventKind::TurnOver(CallOutcome::WroteNothing)
        }
        "Interrupt" | "Stop" | "SubagentStop" => EventKind::TurnOver(CallOutcome::Ran),
        // Background work survives `/clear`, and passes to the session that starts next.
        "SessionEnd" if reason != Some("clear") => EventKind::End,
        "FileChanged" => EventKind::FileChanged,
        _ => EventKind::Other,
    }
}

/// A sub-agent that is interrupted or killed sends no `SubagentStop`.
fn stopped_subagents(payload: &CommandHookPayload, claude: &ClaudeFields) -> StoppedSubagents {
    let only_commands_run = |tasks: &Vec<BackgroundTask>| {
        tasks
            .iter()
            .all(|task| is_listed("shell monitor", &task.kind))
    };
    match (
        payload.hook_event_name.as_str(),
        payload.tool_input["task_id"].as_str(),
    ) {
        _ if payload.agent_id.is_some() => StoppedSubagents::None,
        ("Stop", _)
            if claude
                .background_tasks
                .as_ref()
                .is_some_and(only_commands_run) =>
        {
            StoppedSubagents::All
        }
        ("Interrupt", _) => StoppedSubagents::All,
        ("PostToolUse", Some(task)) if payload.tool_name == "TaskStop" => {
            StoppedSubagents::One(task.to_owned())
        }
        _ => StoppedSubagents::None,
    }
}

/// For an edit tool, the field of its input that names the file.
fn edit_path_field(tool: &str) -> Option<&'static str> {
    match tool {
        "Write" | "Edit" | "MultiEdit" => Some("file_path"),
        "NotebookEdit" => Some("notebook_path"),
        _ => None,
    }
}

fn work(env: &Env, payload: &CommandHookPayload) -> Result<Work> {
    let input = &payload.tool_input;
    let cwd = payload.cwd.as_deref();
    if let Some(field) = edit_path_field(&payload.tool_name) {
        return edits([required_text(input, field)?], cwd);
    }
    match payload.tool_name.as_str() {
        "Monitor" if input["command"].is_null() => Ok(Work::Reads),
        "Bash" | "Monitor" => shell_work(env, required_text(input, "command")?, None, cwd),
        // tama cannot read PowerShell, so the command counts as an unknown program.
        "PowerShell" => Ok(Work::Shell(Plan {
            actions: vec![Action::UnknownEffect],
            ..Plan::default()
        })),
        tool if is_listed(NON_WRITING_TOOLS, tool) => Ok(Work::Reads),
        tool => {
            let start = env.var("CLAUDE_PROJECT_DIR").map(Utf8Path::new);
            unknown_tool::work(env, tool, input, start.or(cwd))
        }
    }
}

fn call_outcome(payload: &CommandHookPayload, response: &Value) -> CallOutcome {
    let job_field = match payload.tool_name.as_str() {
        "Monitor" => "taskId",
        _ => "backgroundTaskId",
    };
    match response[job_field].as_str() {
        Some(job) => CallOutcome::Job(job.to_owned()),
        None => CallOutcome::Ran,
    }
}

/// `PostToolBatch` ends every call of a reply, refused ones too. The transcript tells the same without
/// a hook, so only users who run without a transcript register it.
fn batch_ending(call: &BatchedCall) -> Ending {
    let outcome = match call.tool_response.as_str() {
        Some(text) if text.starts_with("PreToolUse:") => CallOutcome::WroteNothing,
        _ => CallOutcome::Ran,
    };
    Ending::new(&call.tool_use_id, outcome)
}

fn finished_jobs(prompt: &str) -> Vec<Ending> {
    finished_tasks(prompt, "task-id")
        .into_iter()
        .map(|id| Ending::new(id, CallOutcome::Ran))
        .collect()
}

/// The text of the element `tag` in each notification in `text` that reports a background job's end.
/// Claude Code delivers these as prompts. A monitor's output arrives the same way, but has no `<status>`.
pub fn finished_tasks<'a>(text: &'a str, tag: &str) -> Vec<&'a str> {
    let mut values = Vec::new();
    for notification in text.split("<task-notification>").skip(1) {
        if notification.contains("<status>")
            && let Some((_, rest)) = notification.split_once(&format!("<{tag}>"))
            && let Some((value, _)) = rest.split_once(&format!("</{tag}>"))
        {
            values.push(value);
        }
    }
    values
}

pub fn transcript_items(record: &Value) -> Vec<Item<'_>> {
    let was_refused = record["permissionDecision"]["decision"] == "reject";
    let mut items = Vec::new();
    for item in elements(&record["message"]["content"])
        .iter()
        .filter_map(block_item)
    {
        if was_refused && let Item::Result { id, .. } = item {
            items.push(Item::Refusal { id });
        }
        items.push(item);
    }
    items
}

fn block_item(block: &Value) -> Option<Item<'_>> {
    match block["type"].as_str()? {
        "tool_use" => Some(Item::Call {
            id: block["id"].as_str()?,
            input: &block["input"],
        }),
        "tool_result" => Some(Item::Result {
            id: block["tool_use_id"].as_str()?,
            time: None,
        }),
        _ => None,
    }
}
