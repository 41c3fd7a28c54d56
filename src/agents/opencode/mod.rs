//! OpenCode.

mod hook;
mod registration;

use super::description::{AgentDescription, ShellVariables};
use super::payload;

pub const DESCRIPTION: AgentDescription = AgentDescription {
    product: "OpenCode",
    registration: registration::REGISTRATION,
    parse_event: hook::parse_event,
    tool_output: "/output",
    is_other_host: |_, _| false,
    format_reply: payload::plugin_reply,
    format_failure: None,
    before_call_event: None,
    shell_variables: ShellVariables {
        marker: "OPENCODE",
        session_id: Some("TAMA_SESSION"),
        subagent_id: Some("TAMA_SUBAGENT"),
        rank: 40,
        only_if_registered: false,
    },
    names_only_parent: false,
    typed_command: |_, _| None,
    title: |_, _| None,
    transcript_items: |_| Vec::new(),
    ends_unnamed_calls: None,
    result_ends_command: true,
    find_permission: None,
    history: None,
};
