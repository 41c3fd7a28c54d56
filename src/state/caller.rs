//! Works out who runs this Git hook or `tama` command.

use super::subagents::{StartedCommand, calls_running_this};
use super::{Activity, Host, Session};
use crate::agents;
use crate::env::Env;
use crate::error::{Error, Result};
use crate::git::Checkout;
use crate::model::{Agent, SessionId};
use crate::process::{self, PidVisibility};
use crate::text::listed;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Caller {
    Session {
        id: SessionId,
        agent: Agent,
        visibility: PidVisibility,
    },
    /// An agent whose variables are in the environment, but whose hooks have recorded nothing here.
    Unrecorded(Agent),
    Operator,
}

impl Caller {
    /// The session of the nearest agent among this process's ancestors. If there is none, the
    /// agents' environment variables decide. What the person types at an agent's prompt is the operator's.
    pub fn identify(env: &Env, checkout: Option<&Checkout>) -> Result<Self> {
        let in_environment = agents::shown_in(env);
        if let Some(checkout) = checkout {
            let named: Vec<&SessionId> = in_environment
                .iter()
                .filter_map(|(_, id)| id.as_ref())
                .collect();
            for process in process::ancestors()? {
                if let Some(host) = Host::read(checkout, process)?
                    && let Some(session) = session_of_host(checkout, &host, &named)?
                {
                    if is_typed_by_operator(checkout, &session)? {
                        return Ok(Self::Operator);
                    }
                    return Ok(Self::from_session(session, PidVisibility::Host));
                }
            }
            if let Some(session) = session_from_environment(checkout, &named)? {
                let sees_host = session.hosts.is_empty()
                    || session.hosts.iter().any(|host| process::is_alive(*host));
                let visibility = if sees_host {
                    PidVisibility::Host
                } else {
                    PidVisibility::Sandboxed
                };
                return Ok(Self::from_session(session, visibility));
            }
        }
        for (agent, _) in in_environment {
            let is_registered =
                |checkout: &Checkout| checkout.installed_dir().join(agent.name()).is_dir();
            if !agent.is_operator_unless_registered() || checkout.is_none_or(is_registered) {
                return Ok(Self::Unrecorded(agent));
            }
        }
        Ok(Self::Operator)
    }

    fn from_session(session: Session, visibility: PidVisibility) -> Self {
        match session.agent {
            Some(agent) => Self::Session {
                id: session.id,
                agent,
                visibility,
            },
            None => Self::Operator,
        }
    }

    pub fn is_operator(&self) -> bool {
        *self == Self::Operator
    }

    pub fn id(&self) -> Option<&SessionId> {
        match self {
            Self::Session { id, .. } => Some(id),
            _ => None,
        }
    }

    pub fn visibility(&self) -> PidVisibility {
        match self {
            Self::Session { visibility, .. } => *visibility,
            _ => PidVisibility::Host,
        }
    }

    /// The caller's name in handovers and reviews.
    pub fn name(&self) -> String {
        match self {
            Self::Session { id, .. } => id.as_str().to_owned(),
            Self::Unrecorded(agent) => format!("an unrecorded {agent} session"),
            Self::Operator => "operator".to_owned(),
        }
    }

    /// The caller's session, for a verb that only a session can run. `operator_hint` says what the
    /// operator does instead.
    pub fn require_session(&self, operator_hint: &str) -> Result<(&SessionId, Agent)> {
        match self {
            Self::Session { id, agent, .. } => Ok((id, *agent)),
            Self::Unrecorded(agent) => Err(Error::forbidden(agent.unprotected_notice())),
            Self::Operator => Err(Error::forbidden(format!(
                "no agent session runs this command. {operator_hint}"
            ))),
        }
    }
}

/// Whether the agent has recorded that the person typed this very command at its prompt, as
/// `!git commit`. That no call is open proves nothing: the agent's hooks run without one too.
fn is_typed_by_operator(checkout: &Checkout, session: &Session) -> Result<bool> {
    let (Some(agent), Some(transcript)) = (session.agent, &session.transcript) else {
        return Ok(false);
    };
    let Some(typed) = agent.typed_command(&session.id, transcript) else {
        return Ok(false);
    };
    let is_this_command = matches!(
        StartedCommand::find(&session.hosts)?, StartedCommand::Whole(command) if command.trim() == typed.text.trim()
    );
    // The model may run the same command, and the transcript may be late with the end of the person's.
    let calls = Activity::read(checkout)?.calls;
    let model_has_gone_on = calls.iter().any(|call| {
        call.session == session.id && call.subagent.is_none() && call.opened > typed.time
    });
    Ok(is_this_command && !model_has_gone_on && calls_running_this(session, &calls)?.is_empty())
}

/// If one process runs several sessions, the environment decides, and then the open shell calls.
fn session_of_host(
    checkout: &Checkout,
    host: &Host,
    named: &[&SessionId],
) -> Result<Option<Session>> {
    let mut sessions = host.running_sessions(checkout, PidVisibility::Host)?;
    if sessions.len() <= 1 {
        return Ok(sessions.pop());
    }
    if let Some(index) = sessions
        .iter()
        .position(|session| named.contains(&&session.id))
    {
        return Ok(Some(sessions.swap_remove(index)));
    }
    let all = listed(sessions.iter().map(|session| &session.id), 5);
    let calls = Activity::read(checkout)?.calls;
    sessions.retain(|session| {
        calls
            .iter()
            .any(|call| call.session == session.id && call.shell.is_some())
    });
    if sessions.len() == 1 {
        return Ok(sessions.pop());
    }
    Err(Error::refused(format!(
        "cannot tell which session runs this command: process {} hosts {all}, and neither the environment nor an \
         open shell call singles one out",
        host.process.pid
    )))
}

/// For a command in a sandbox, or one that was detached from its agent. An agent started by another
/// agent inherits its variables, so the session whose process started last is the caller.
fn session_from_environment(checkout: &Checkout, named: &[&SessionId]) -> Result<Option<Session>> {
    let mut recorded = Vec::new();
    for id in named {
        let id = Session::latest_successor(checkout, id)?;
        if let Some(session) = Session::read(checkout, &id)?
            && session.agent.is_some()
        {
            recorded.push(session);
        }
    }
    Ok(recorded
        .into_iter()
        .max_by_key(|session| session.hosts.iter().map(|host| host.start).max()))
}
