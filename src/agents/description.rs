//! What tama needs to know about an agent.

use camino::Utf8Path;
use jiff::Timestamp;
use serde_json::Value;

use super::event::{HookEvent, HookReply};
use super::history::History;
use super::registration::Registration;
use super::transcript::{Item, Permission};
use crate::env::Env;
use crate::error::Result;
use crate::messages;
use crate::model::{Agent, SessionId, Task};

/// One agent's formats and conventions. Each is a constant, so a hook spends no time building it.
pub struct AgentDescription {
    /// What its makers call it.
    pub product: &'static str,
    /// How `tama install` makes the agent run tama's hooks.
    pub registration: Registration,
    /// Reads the JSON that the agent's hook sends.
    pub parse_event: fn(&Env, &Value) -> serde_json::Result<HookEvent>,
    /// The JSON pointer to what a tool printed, in the payload that ends its call.
    pub tool_output: &'static str,
    /// Whether another program runs the hook and has sent this payload, because it reads the agent's settings.
    pub is_other_host: fn(&Env, &[u8]) -> bool,
    /// Builds the JSON that the agent expects back.
    pub format_reply: fn(&HookEvent, &HookReply) -> Value,
    /// Builds a refusal from its reason alone, for an agent that drops what a failing hook prints.
    pub format_failure: Option<fn(&str) -> Value>,
    /// The `hook_event_name` that announces a tool call, if the agent's payloads have that field.
    pub before_call_event: Option<&'static str>,
    pub shell_variables: ShellVariables,
    /// Whether a sub-agent's events name only the agent that started it, which may be a sub-agent too.
    pub names_only_parent: bool,
    /// Finds the command that the person has typed at a session's prompt, given its transcript, while it runs.
    pub typed_command: fn(&SessionId, &Utf8Path) -> Option<TypedCommand>,
    /// Finds a session's title in the agent's files, given its transcript.
    pub title: fn(&SessionId, &Utf8Path) -> Option<Task>,
    /// Lists the tool calls and results in one record of a running session's transcript.
    pub transcript_items: fn(&Value) -> Vec<Item<'_>>,
    /// Text that a record contains if it may end calls without naming them.
    pub ends_unnamed_calls: Option<&'static str>,
    /// Whether a shell command has stopped writing once the transcript has a result for its call's id.
    pub result_ends_command: bool,
    /// Finds out whether a call was allowed to run, if the transcript has it under an id that no hook is told.
    pub find_permission: Option<FindPermission>,
    /// How to find past commits in the agent's transcripts, if tama can.
    pub history: Option<History>,
}

/// Takes the transcript, tama's id for the call and the time at which it was made.
type FindPermission = fn(&Utf8Path, &str, Timestamp) -> Result<Permission>;

/// The environment variables by which a shell shows that the agent started it.
pub struct ShellVariables {
    /// A variable that is set in every shell of the agent's.
    pub marker: &'static str,
    /// The variable that holds the session's id, if there is one.
    pub session_id: Option<&'static str>,
    /// The variable that holds the sub-agent's id, or the session's in the main agent's shell.
    pub subagent_id: Option<&'static str>,
    /// If a shell has several agents' variables, it is taken to belong to the one with the lowest rank.
    pub rank: u8,
    /// Whether such a shell counts as the operator's in a checkout where the agent is not registered.
    pub only_if_registered: bool,
}

/// For each agent, a variable that is set in its shells.
pub fn marker_variables() -> impl Iterator<Item = &'static str> {
    Agent::ALL
        .into_iter()
        .map(|agent| agent.description().shell_variables.marker)
}

/// A shell command that the person typed at the agent's prompt.
pub struct TypedCommand {
    pub text: String,
    pub time: Timestamp,
}

impl Agent {
    pub fn product(self) -> &'static str {
        self.description().product
    }

    pub fn is_operator_unless_registered(self) -> bool {
        self.description().shell_variables.only_if_registered
    }

    pub fn result_ends_command(self) -> bool {
        self.description().result_ends_command
    }

    /// What to tell a session of this agent whose hooks have recorded nothing.
    pub fn unprotected_notice(self) -> String {
        messages::notices::unprotected(self, self.registration().loads_only_in_root)
    }

    pub fn typed_command(self, session: &SessionId, transcript: &Utf8Path) -> Option<TypedCommand> {
        (self.description().typed_command)(session, transcript)
    }

    pub fn title(self, session: &SessionId, transcript: &Utf8Path) -> Option<Task> {
        (self.description().title)(session, transcript)
    }

    /// The id of the agent or sub-agent whose shell has the variables `env`, if they tell.
    pub fn subagent_in(self, env: &Env) -> Option<&str> {
        env.var(self.description().shell_variables.subagent_id?)
    }
}

/// The agents whose variables are set in `env`, by rank, each with the session that its variables name.
pub fn shown_in(env: &Env) -> Vec<(Agent, Option<SessionId>)> {
    let mut found = Vec::new();
    for agent in Agent::ALL {
        let variables = &agent.description().shell_variables;
        let session = variables.session_id.and_then(|name| env.var(name));
        if session.is_some() || env.var(variables.marker).is_some() {
            found.push((agent, session.map(SessionId::new)));
        }
    }
    found.sort_by_key(|(agent, _)| agent.description().shell_variables.rank);
    found
}
