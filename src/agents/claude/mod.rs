//! Claude Code.

mod history;
mod hook;
mod other_hosts;
mod registration;
pub(super) mod shell;

use camino::Utf8Path;

use super::description::{AgentDescription, ShellVariables};
use super::titles::{both_ends, newest};
use crate::model::{SessionId, Task};

pub const DESCRIPTION: AgentDescription = AgentDescription {
    product: "Claude Code",
    registration: registration::REGISTRATION,
    parse_event: hook::parse_event,
    tool_output: "/tool_response",
    is_other_host: other_hosts::sent_payload,
    format_reply: hook::format_reply,
    format_failure: None,
    before_call_event: Some("PreToolUse"),
    shell_variables: ShellVariables {
        marker: "CLAUDECODE",
        session_id: Some("CLAUDE_CODE_SESSION_ID"),
        subagent_id: None,
        // Last, because OMP sets `CLAUDECODE` too.
        rank: 50,
        only_if_registered: false,
    },
    names_only_parent: false,
    typed_command: shell::typed_command,
    title,
    transcript_items: hook::transcript_items,
    ends_unnamed_calls: None,
    result_ends_command: true,
    find_permission: None,
    history: Some(history::HISTORY),
};

/// A name from `/rename` wins over a generated one.
fn title(_: &SessionId, transcript: &Utf8Path) -> Option<Task> {
    let text = both_ends(transcript)?;
    newest(&text, "\"custom-title\"", "customTitle")
        .or_else(|| newest(&text, "\"ai-title\"", "aiTitle"))
}
