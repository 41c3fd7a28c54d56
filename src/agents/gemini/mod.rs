//! Gemini CLI.

mod hook;
mod registration;

use super::description::{AgentDescription, ShellVariables};

pub const DESCRIPTION: AgentDescription = AgentDescription {
    product: "Gemini CLI",
    registration: registration::REGISTRATION,
    parse_event: hook::parse_event,
    tool_output: "/tool_response",
    is_other_host: |_, _| false,
    format_reply: hook::format_reply,
    format_failure: None,
    before_call_event: Some("BeforeTool"),
    shell_variables: ShellVariables {
        marker: "GEMINI_CLI",
        session_id: None,
        subagent_id: None,
        rank: 30,
        only_if_registered: false,
    },
    names_only_parent: false,
    typed_command: |_, _| None,
    title: |_, _| None,
    transcript_items: hook::transcript_items,
    ends_unnamed_calls: None,
    // Commands that run side by side may be given the same id.
    result_ends_command: false,
    find_permission: None,
    history: None,
};
