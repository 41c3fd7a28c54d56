//! `tama hook`: what the agents and Git call. It skips clap, whose set-up would be a tenth of a hook's time.

use std::io::{self, IsTerminal, Read};
use std::process::ExitCode;
use std::sync::mpsc;
use std::time::Duration;

use camino::Utf8Path;

use super::console;
use crate::agents::{OtherHostEvent, PAYLOAD_LIMIT};
use crate::env::Env;
use crate::error::{Context, Error, ErrorKind, Result};
use crate::install;
use crate::model::Agent;
use crate::ops;
use crate::ops::git_hook::GitHook;

/// Every agent takes this status as a refusal, and most take standard error as its reason.
const AGENT_REFUSAL: u8 = 2;

/// A program writes its hook's payload at once, so this is long even on a busy machine.
const PAYLOAD_TIMEOUT: Duration = Duration::from_secs(3);

pub fn run(env: &Env, arguments: &[&str]) -> Result<ExitCode> {
    if let ["git", rest @ ..] = arguments {
        return run_git_hook(env, rest);
    }
    match Agent::ALL
        .into_iter()
        .find(|agent| arguments == [agent.name()])
    {
        Some(agent) => run_agent_hook(env, agent),
        None => Err(unknown_hook()),
    }
}

/// Runs `tama` without arguments as a hook, since some programs leave out a hook's `args`. Returns
/// `None` if there is no payload, so that someone has typed the command.
pub fn run_without_arguments(env: &Env) -> Option<Result<ExitCode>> {
    if io::stdin().is_terminal() {
        return None;
    }
    // A script's standard input may stay open for ever.
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let mut payload = Vec::new();
        sender.send(read_payload(&mut payload).map(|()| payload))
    });
    let payload = receiver.recv_timeout(PAYLOAD_TIMEOUT).ok()?.ok()?;
    if !payload.trim_ascii_start().starts_with(b"{") {
        return None;
    }
    Some(match OtherHostEvent::parse(&payload) {
        Some(event) => answer_other_host(env, &event),
        None => Ok(ExitCode::SUCCESS),
    })
}

fn answer_other_host(env: &Env, event: &OtherHostEvent) -> Result<ExitCode> {
    if let Some(output) = ops::other_host::run(env, event) {
        console::raw(output.as_bytes())?;
    }
    Ok(ExitCode::SUCCESS)
}

fn read_payload(payload: &mut Vec<u8>) -> Result<()> {
    let mut stdin = io::stdin().lock().take(PAYLOAD_LIMIT + 1);
    stdin
        .read_to_end(payload)
        .cannot("read", "the hook's payload")?;
    Ok(())
}

fn unknown_hook() -> Error {
    Error::usage("only the hooks that tama install writes call tama hook")
}

fn run_git_hook(env: &Env, arguments: &[&str]) -> Result<ExitCode> {
    let hook = match *arguments {
        ["pre-commit"] => GitHook::PreCommit,
        ["prepare-commit-msg", file] => GitHook::PrepareMessage(Utf8Path::new(file)),
        ["reference-transaction", state, new] => match (state, new.parse()) {
            ("prepared", Ok(new)) => GitHook::Prepared(new),
            ("committed", Ok(new)) => GitHook::Committed(new),
            // A symbolic ref, or a state that a later Git has added.
            _ => return Ok(ExitCode::SUCCESS),
        },
        ["prefetch-format"] => {
            ops::git_hook::prefetch_format(env, &|result| console::raw(result.as_bytes()))?;
            return Ok(ExitCode::SUCCESS);
        }
        _ => return Err(unknown_hook()),
    };
    super::heal_and_report(env);
    match ops::git_hook::run(env, hook, console::note) {
        Ok(()) => return Ok(ExitCode::SUCCESS),
        Err(error) if error.kind == ErrorKind::Refused => console::err(error),
        Err(error) => console::err(format_args!("commit-review: BLOCKED: {error}")),
    }
    Ok(ExitCode::FAILURE)
}

fn run_agent_hook(env: &Env, agent: Agent) -> Result<ExitCode> {
    let mut payload = Vec::new();
    let read = read_payload(&mut payload);
    if let Some(event) = OtherHostEvent::parse_unless_from(agent, env, &payload) {
        return answer_other_host(env, &event);
    }
    let event = match read.and_then(|_| agent.event(env, &payload)) {
        Ok(event) => event,
        Err(error) => return answer_unreadable(agent, &payload, &error),
    };
    if install::is_duplicate_event(env, agent, &payload) {
        return Ok(ExitCode::SUCCESS);
    }
    let reply = ops::agent_hook::run(env, &event);
    if reply.refusal.is_none() && !event.model_sees_reply && !reply.notes.is_empty() {
        // The model does not see the reply to this event. A failing hook's output is shown to the user.
        reply.notes.iter().for_each(console::err);
        return Ok(ExitCode::FAILURE);
    }
    if let Some(output) = event.reply(&reply) {
        console::raw(output.as_bytes())?;
    }
    Ok(ExitCode::SUCCESS)
}

fn answer_unreadable(agent: Agent, payload: &[u8], error: &Error) -> Result<ExitCode> {
    let reason = format!("tama: {error}");
    if Agent::precedes_no_call(payload) {
        console::err(reason);
        return Ok(ExitCode::FAILURE);
    }
    if let Some(output) = agent.refusal_of_unreadable(&reason) {
        console::raw(output.as_bytes())?;
        return Ok(ExitCode::SUCCESS);
    }
    console::err(reason);
    Ok(ExitCode::from(AGENT_REFUSAL))
}
