//! OMP.

mod hook;
mod registration;
pub mod tools;

use camino::Utf8Path;

use super::description::{AgentDescription, ShellVariables};
use super::history::History;
use super::titles::{both_ends, newest};
use super::{payload, pi_family};
use crate::model::{Agent, SessionId, Task};

pub const DESCRIPTION: AgentDescription = AgentDescription {
    product: "OMP",
    registration: registration::REGISTRATION,
    parse_event: hook::parse_event,
    tool_output: "/event/content",
    is_other_host: |_, _| false,
    format_reply: payload::plugin_reply,
    format_failure: None,
    before_call_event: None,
    shell_variables: ShellVariables {
        marker: "OMPCODE",
        session_id: None,
        subagent_id: None,
        rank: 10,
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

pub const HISTORY: History = History {
    agent: Agent::Omp,
    folder: |env| match env.var("TAMA_OMP_SESSION_ROOT") {
        Some(root) => Some(root.into()),
        None => Some(env.home()?.join(".omp/agent/sessions")),
    },
    reader: |path| pi_family::history::reader(Agent::Omp, path),
};

fn title(_: &SessionId, transcript: &Utf8Path) -> Option<Task> {
    let text = both_ends(transcript)?;
    let first_line = text.split(|&byte| byte == b'\n').next()?;
    newest(first_line, "\"title\"", "title")
}
