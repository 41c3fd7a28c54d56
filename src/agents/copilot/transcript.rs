//! Copilot CLI's transcripts. A session has one, which holds its sub-agents' records too. Records
//! reach the file in bursts, often seconds late, so the newest call in it may not be the one that runs.

use std::collections::HashMap;

use camino::{Utf8Path, Utf8PathBuf};
use jiff::Timestamp;
use serde::Deserialize;
use serde::de::Error as _;
use serde_json::{Value, from_slice};

use super::copilot_home;
use super::hook::shell_outcome;
use crate::agents::event::CallOutcome;
use crate::agents::history::{
    CallCollector, CommitCall, History, HistoryReader, Provenance, contains, mentions_commit,
    record_type,
};
use crate::agents::titles::both_ends;
use crate::agents::transcript::Item;
use crate::env::Env;
use crate::model::{Agent, SessionId, Task};
use crate::store;

const MAIN_AGENT: &str = "main";

pub const HISTORY: History = History {
    agent: Agent::Copilot,
    folder: sessions_folder,
    reader: |_| Ok(Box::new(CopilotReader::default())),
};

fn sessions_folder(env: &Env) -> Option<Utf8PathBuf> {
    Some(copilot_home(env)?.join("session-state"))
}

pub fn path(env: &Env, session: &str) -> Option<Utf8PathBuf> {
    // An id such as `../x` must not lead out of the folder.
    if Utf8Path::new(session).file_name() != Some(session) {
        return None;
    }
    Some(sessions_folder(env)?.join(session).join("events.jsonl"))
}

/// The `name` in the YAML file beside the transcript.
pub fn title(_: &SessionId, transcript: &Utf8Path) -> Option<Task> {
    let text = both_ends(&transcript.with_file_name("workspace.yaml"))?;
    let text = String::from_utf8_lossy(&text);
    let name = text.lines().find_map(|line| line.strip_prefix("name: "))?;
    match name.chars().next()? {
        '"' => Task::new(&serde_json::from_str::<String>(name).ok()?),
        '\'' => Task::new(&name[1..].strip_suffix('\'')?.replace("''", "'")),
        // A name of several lines is the first prompt, which tama has anyway.
        '|' | '>' => None,
        _ => Task::new(name),
    }
}

/// tama's id for a call, made of what both its hooks and its record have. Two sub-agents may make the same
/// call at once.
pub fn call_id(subagent: Option<&str>, input: &Value) -> String {
    let mut input = input.clone();
    input.sort_all_objects();
    let digest = store::file_name(&input.to_string());
    format!("{}-{digest}", subagent.unwrap_or(MAIN_AGENT))
}

/// Whether the data of a `permission.completed` record lets the call run.
pub fn is_approval(data: &Value) -> bool {
    let kind = data["result"]["kind"].as_str();
    kind.is_some_and(|kind| kind.starts_with("approved"))
}

/// A "turn" is one reply of the model with its calls.
pub fn items(record: &Value) -> Vec<Item<'_>> {
    if record["type"] != "assistant.turn_end" {
        return Vec::new();
    }
    let id_prefix = record["agentId"].as_str().unwrap_or(MAIN_AGENT);
    vec![Item::RoundEnd { id_prefix }]
}

#[derive(Default)]
struct CopilotReader {
    session: Option<SessionStart>,
    /// By shell id, the commit calls that went into the background.
    jobs: HashMap<String, String>,
}

#[derive(Deserialize)]
struct CopilotRecord<T> {
    timestamp: Timestamp,
    data: T,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SessionStart {
    session_id: SessionId,
    start_time: Timestamp,
    #[serde(default)]
    context: WorkingFolder,
}

#[derive(Default, Deserialize)]
struct WorkingFolder {
    cwd: Option<Utf8PathBuf>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ToolEvent {
    tool_call_id: String,
    #[serde(default)]
    tool_name: String,
    #[serde(default)]
    arguments: Value,
    #[serde(default)]
    result: Value,
}

impl HistoryReader for CopilotReader {
    fn read_record(
        &mut self,
        line: &[u8],
        calls: &mut CallCollector<'_>,
    ) -> serde_json::Result<()> {
        match &*record_type(line)? {
            "session.start" if self.session.is_none() => {
                self.session = Some(from_slice::<CopilotRecord<_>>(line)?.data);
            }
            "session.context_changed" => {
                if let Some(session) = &mut self.session {
                    session.context = from_slice::<CopilotRecord<_>>(line)?.data;
                }
            }
            "tool.execution_start" if contains(line, "commit") => {
                self.add_call(from_slice(line)?, calls)?
            }
            "tool.execution_complete" if calls.has_open_call_in(line) => {
                self.read_result(from_slice(line)?, calls)
            }
            "permission.completed" if calls.has_open_call_in(line) => {
                let CopilotRecord::<Value> { timestamp, data } = from_slice(line)?;
                if let Some(call) = data["toolCallId"]
                    .as_str()
                    .and_then(|id| calls.find_open(id))
                {
                    call.admitted = Some(timestamp);
                    // The call has no result if the user cancels it at the prompt.
                    if !is_approval(&data) {
                        let id = call.id.clone();
                        calls.take_open(&id);
                    }
                }
            }
            "system.notification" if !self.jobs.is_empty() => {
                let CopilotRecord::<Value> { timestamp, data } = from_slice(line)?;
                if let Some(call) = data["kind"]["shellId"]
                    .as_str()
                    .and_then(|id| self.jobs.remove(id))
                {
                    calls.end(&call, timestamp);
                }
            }
            _ => {}
        }
        Ok(())
    }
}

impl CopilotReader {
    fn add_call(
        &self,
        record: CopilotRecord<ToolEvent>,
        calls: &mut CallCollector<'_>,
    ) -> serde_json::Result<()> {
        let command = record.data.arguments["command"]
            .as_str()
            .unwrap_or_default();
        if record.data.tool_name != "bash" || !mentions_commit(command) {
            return Ok(());
        }
        let Some(session) = &self.session else {
            return Err(serde_json::Error::custom(
                "no session.start record comes before this commit call",
            ));
        };
        // A fork repeats the calls of the original.
        if record.timestamp < session.start_time {
            return Ok(());
        }
        calls.add(CommitCall {
            id: record.data.tool_call_id,
            agent: Agent::Copilot,
            session: session.session_id.clone(),
            provenance: Provenance::Own,
            command: command.to_owned(),
            directory: session.context.cwd.clone(),
            made: record.timestamp,
            admitted: None,
            ended: None,
        });
        Ok(())
    }

    fn read_result(&mut self, record: CopilotRecord<ToolEvent>, calls: &mut CallCollector<'_>) {
        let ToolEvent {
            tool_call_id,
            result,
            ..
        } = record.data;
        match shell_outcome(result["content"].as_str().unwrap_or_default()) {
            CallOutcome::Job(shell) => drop(self.jobs.insert(shell, tool_call_id)),
            _ => calls.end(&tool_call_id, record.timestamp),
        }
    }
}
