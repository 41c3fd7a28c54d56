//! GitHub Copilot CLI.

mod hook;
mod permission;
mod registration;
mod transcript;

use camino::Utf8PathBuf;

use super::description::{AgentDescription, ShellVariables};
use super::registration::folder_from;
use crate::env::Env;
pub use hook::message_for_operator;

pub const DESCRIPTION: AgentDescription = AgentDescription {
    product: "Copilot CLI",
    registration: registration::REGISTRATION,
    parse_event: hook::parse_event,
    tool_output: "/tool_result/text_result_for_llm",
    is_other_host: |env, _| !runs_this_hook(env),
    format_reply: hook::format_reply,
    format_failure: Some(hook::refusal),
    before_call_event: Some("PreToolUse"),
    shell_variables: ShellVariables {
        marker: "COPILOT_CLI",
        session_id: Some("COPILOT_AGENT_SESSION_ID"),
        // A sub-agent's shell has an id that no hook is told.
        subagent_id: None,
        rank: 35,
        // Claude Code's hooks then tell it that its edits count as the operator's.
        only_if_registered: true,
    },
    names_only_parent: true,
    typed_command: |_, _| None,
    title: transcript::title,
    transcript_items: transcript::items,
    ends_unnamed_calls: Some("assistant.turn_end"),
    result_ends_command: true,
    find_permission: Some(permission::find),
    history: Some(transcript::HISTORY),
};

/// Copilot CLI sets this variable for its hooks, and not for the programs that its shell starts.
pub fn runs_this_hook(env: &Env) -> bool {
    env.var("COPILOT_PROJECT_DIR").is_some()
}

/// The folder of Copilot CLI's user-level settings and transcripts.
fn copilot_home(env: &Env) -> Option<Utf8PathBuf> {
    folder_from(env, "COPILOT_HOME", ".copilot")
}
