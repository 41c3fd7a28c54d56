//! What status says of each real agent's session, and what its terminal shows of a request.

use serde_json::{Value, json};

use crate::support::{Terminal, World};

fn world() -> World {
    World::for_agents(&[("a.txt", "one\n")])
}

fn first_session(world: &World) -> Value {
    world.sh("tama status --json").succeeds().json()["sessions"][0].clone()
}

with_each!(status_has_the_short_id_and_the_task: claude, codex, omp, gemini, opencode, copilot, pi);
fn status_has_the_short_id_and_the_task(name: &'static str) {
    let world = world();
    let agent = world.agent(name);
    agent.edit("a.txt", "one", "ONE").succeeds();
    let session = first_session(&world);
    // The scripted model answers a request for a title with `Done.`
    let task = session["task"].as_str().unwrap_or_default();
    assert!(
        task.starts_with("RUN-SCRIPT-") || task.starts_with("Done"),
        "{session}"
    );
    assert_eq!(session["activity"], "working");
    assert!(session["started"].is_string(), "{session}");
    let short = session["short_id"].as_str().unwrap();
    assert_eq!(short.len(), 8);
    world
        .sh(&format!("tama diff --session {short}"))
        .says("+ONE");

    agent.quit();
    // The rig can only end a turn together with the session, so this reads what the turn left.
    world.sh("cat .git/tama/sessions/*.pulse").says("waiting");
}

with_each!(an_idle_terminal_shows_a_request: claude, omp, opencode, pi);
fn an_idle_terminal_shows_a_request(name: &'static str) {
    let world = world();
    let terminal = Terminal::start_agent(&world, name, &[]);
    terminal.agent.edit("a.txt", "one", "ONE").succeeds();
    terminal.agent.begin(&json!({"end_turn": true}));
    terminal.wait_until(|_| first_session(&world)["activity"] == "waiting");
    assert_eq!(first_session(&world)["terminal"], "tmux %0");

    let asker = world.session("second");
    terminal.shows_after("waits for a.txt", || {
        asker
            .sh("tama session wait --path a.txt")
            .is_refused("at its prompt");
    });
}

#[test]
#[ignore = "needs the agents"]
fn a_name_given_in_claude_code_is_the_task() {
    let world = world();
    let terminal = Terminal::start(&world, &[]);
    terminal.end_turn();
    terminal.enter("/rename Shouting");
    terminal.wait_until(|_| first_session(&world)["task"] == "Shouting");
}
