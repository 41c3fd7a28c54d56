//! Codex.

mod history;
mod hook;
mod registration;

use camino::{Utf8Path, Utf8PathBuf};

use super::description::{AgentDescription, ShellVariables};
use super::payload;
use super::registration::folder_from;
use super::titles::{both_ends, newest};
use crate::env::Env;
use crate::model::{SessionId, Task};

pub const DESCRIPTION: AgentDescription = AgentDescription {
    product: "Codex",
    registration: registration::REGISTRATION,
    parse_event: hook::parse_event,
    tool_output: "/tool_response",
    is_other_host: |_, _| false,
    format_reply: payload::permission_reply,
    format_failure: None,
    before_call_event: Some("PreToolUse"),
    shell_variables: ShellVariables {
        marker: "CODEX_SESSION_ID",
        session_id: Some("CODEX_SESSION_ID"),
        subagent_id: Some("CODEX_THREAD_ID"),
        rank: 20,
        only_if_registered: false,
    },
    names_only_parent: false,
    typed_command: |_, _| None,
    title,
    transcript_items: hook::transcript_items,
    ends_unnamed_calls: Some("Script "),
    // A long command returns, and goes on.
    result_ends_command: false,
    find_permission: None,
    history: Some(history::HISTORY),
};

/// The folder of Codex's user-level settings and transcripts.
fn codex_home(env: &Env) -> Option<Utf8PathBuf> {
    folder_from(env, "CODEX_HOME", ".codex")
}

fn title(session: &SessionId, transcript: &Utf8Path) -> Option<Task> {
    // A transcript is at `sessions/YEAR/MONTH/DAY/FILE`.
    let index = transcript.ancestors().nth(5)?.join("session_index.jsonl");
    newest(&both_ends(&index)?, session.as_str(), "thread_name")
}
