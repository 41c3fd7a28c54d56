//! pi.

mod hook;
mod registration;

use camino::{Utf8Path, Utf8PathBuf};

use super::description::{AgentDescription, ShellVariables};
use super::history::History;
use super::registration::folder_from;
use super::titles::{both_ends, newest};
use super::{payload, pi_family};
use crate::env::Env;
use crate::model::{Agent, SessionId, Task};

pub const DESCRIPTION: AgentDescription = AgentDescription {
    product: "pi",
    registration: registration::REGISTRATION,
    parse_event: hook::parse_event,
    tool_output: "/event/content",
    is_other_host: |_, _| false,
    format_reply: payload::plugin_reply,
    format_failure: None,
    before_call_event: None,
    shell_variables: ShellVariables {
        marker: "PI_CODING_AGENT",
        session_id: Some("PI_SESSION_ID"),
        subagent_id: None,
        rank: 45,
        only_if_registered: false,
    },
    names_only_parent: false,
    typed_command: |_, _| None,
    title,
    transcript_items: pi_family::transcript_items,
    ends_unnamed_calls: None,
    result_ends_command: true,
    find_permission: None,
    history: Some(HISTORY),
};

const HISTORY: History = History {
    agent: Agent::Pi,
    folder: |env| match env.var("PI_CODING_AGENT_SESSION_DIR") {
        Some(folder) => Some(folder.into()),
        None => Some(pi_home(env)?.join("sessions")),
    },
    reader: |path| pi_family::history::reader(Agent::Pi, path),
};

/// The folder of pi's user-level settings and transcripts.
fn pi_home(env: &Env) -> Option<Utf8PathBuf> {
    folder_from(env, "PI_CODING_AGENT_DIR", ".pi/agent")
}

/// A session has a name only if the user gave it one.
fn title(_: &SessionId, transcript: &Utf8Path) -> Option<Task> {
    newest(&both_ends(transcript)?, "\"session_info\"", "name")
}
