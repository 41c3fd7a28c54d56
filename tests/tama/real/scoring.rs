//! Commits that real agents made with no hooks installed are put to the right sessions.

use std::time::Duration;

use serde_json::{Value, json};

use crate::support::{Agent, World};

/// Git keeps whole seconds, so a call made within the same one would be a rival.
const PAUSE: Duration = Duration::from_millis(1100);

fn commit(name: &str) -> String {
    format!("echo {name} > {name} && git add {name} && git commit -qm {name}")
}

fn end(session: Agent) {
    session.quit();
    std::thread::sleep(PAUSE);
}

/// The first session commits by itself, through a sub-agent and from `background`. The operator
/// commits, and then a second session, with the arguments that `second` makes of the first's transcript.
fn commits_are_put_to_their_sessions(
    agent: &'static str,
    transcripts: &str,
    background: &Value,
    second: fn(&str) -> Vec<&str>,
) {
    let world = World::unprotected(&[]);
    // Every agent names a root session's transcript after its id, and starts it before any sub-agent's.
    let transcripts = || {
        world
            .sh(&format!("ls ~/{transcripts}"))
            .succeeds()
            .stdout
            .clone()
    };
    world.git("tag start");

    let first = Agent::launch(&world, agent, &[]);
    first.sh(&commit("own")).succeeds();
    first.play(background).succeeds();
    first
        .sh(&format!(
            "{}; sleep 2",
            super::until("git log --format=%s | grep -q background")
        ))
        .succeeds();
    if agent == "pi" {
        // It has no sub-agents.
        first.sh(&commit("subagent")).succeeds();
    } else {
        first.delegate(&[json!({"shell": commit("subagent")})]);
    }
    end(first);
    let first_files = transcripts();
    world.sh(&commit("operator")).succeeds();
    std::thread::sleep(PAUSE);
    let second = Agent::launch(&world, agent, &second(first_files.trim_end()));
    second.sh(&commit("second")).succeeds();
    end(second);

    let scored = world.sh(&format!(
        "tama standing score --repository . --range start.. --agent {agent} --json"
    ));
    let scored = scored.succeeds().json();
    let column = |field: &str| {
        scored
            .as_array()
            .unwrap()
            .iter()
            .map(|commit| commit[field].clone())
            .collect::<Value>()
    };
    let (first, second) = (
        scored[0]["session"].as_str().unwrap(),
        scored[4]["session"].as_str().unwrap(),
    );
    assert_eq!(
        column("subject"),
        json!(["own", "background", "subagent", "operator", "second"])
    );
    assert_eq!(
        column("session"),
        json!([first, first, first, null, second]),
        "{scored:#}"
    );
    assert_eq!(column("recorded"), json!([true, true, true, false, true]));
    assert!(
        first_files.lines().next().unwrap().contains(first),
        "{first} in {first_files}"
    );
    assert!(
        !first_files.contains(second) && transcripts().contains(second),
        "{second}"
    );
}

fn later() -> String {
    format!("sleep 2 && {}", commit("background"))
}

#[test]
#[ignore = "needs the agents"]
fn omp_with_a_sub_agent_a_background_job_and_a_fork() {
    let background =
        json!({"tool": "bash", "input": {"i": "Committing", "command": later(), "async": true}});
    commits_are_put_to_their_sessions(
        "omp",
        ".omp/agent/sessions/*/*.jsonl",
        &background,
        |first| vec!["--fork", first],
    );
}

#[test]
#[ignore = "needs the agents"]
fn claude_with_a_sub_agent_a_background_command_and_a_fork() {
    let background =
        json!({"tool": "Bash", "input": {"command": later(), "run_in_background": true}});
    commits_are_put_to_their_sessions("claude", ".claude/projects/*/*.jsonl", &background, |_| {
        vec!["--continue", "--fork-session"]
    });
}

#[test]
#[ignore = "needs the agents"]
fn codex_with_a_sub_agent_an_unpolled_command_and_a_second_session() {
    let command = json!({"cmd": later(), "yield_time_ms": 250, "sandbox_permissions": "require_escalated", "justification": "Commit?"});
    let background =
        json!({"tool": "exec", "input": format!("text(await tools.exec_command({command}))")});
    commits_are_put_to_their_sessions(
        "codex",
        ".codex/sessions/*/*/*/*.jsonl",
        &background,
        |_| Vec::new(),
    );
}

#[test]
#[ignore = "needs the agents"]
fn copilot_with_a_sub_agent_a_background_command_and_a_second_session() {
    let background = json!({"tool": "bash", "input": {"command": later(), "description": "Committing", "mode": "async"}});
    commits_are_put_to_their_sessions(
        "copilot",
        ".copilot/session-state/*/events.jsonl",
        &background,
        |_| Vec::new(),
    );
}

#[test]
#[ignore = "needs the agents"]
fn pi_with_a_fork() {
    // It has no background commands.
    let background = json!({"shell": commit("background")});
    commits_are_put_to_their_sessions("pi", ".pi/agent/sessions/*/*.jsonl", &background, |first| {
        vec!["--fork", first]
    });
}
