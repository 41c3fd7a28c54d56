//! Calls that tama admits and the agent then refuses, which no event reports.

use serde_json::json;

use crate::support::World;

fn world_with_refusals() -> World {
    let world = World::for_agents(&[("a.txt", "one\n"), ("b.txt", "one\n")]);
    let refusing = json!({"matcher": "Write", "hooks": [{"type": "command", "command": "exit 2"}]});
    let settings =
        json!({"permissions": {"deny": ["Bash(make:*)"]}, "hooks": {"PreToolUse": [refusing]}});
    world.write(".claude/settings.json", settings.to_string());
    world
        .sh("git add -f .claude/settings.json && git commit -m Settings")
        .succeeds();
    world
}

/// Lets the agent write its transcript, as it does while a real model thinks.
fn think() {
    std::thread::sleep(std::time::Duration::from_millis(400));
}

#[test]
#[ignore = "needs the agents"]
fn a_save_after_a_write_that_another_hook_refused_is_the_operators() {
    let world = world_with_refusals();
    let (first, second) = (world.agent("claude"), world.agent("claude"));
    for path in ["a.txt", "b.txt"] {
        first
            .write(path, "the session's\n")
            .is_refused("hook error");
        world.write(path, "the operator's\n");
        think();
        // Another session is the first to look at one file, and the refused session at the other.
        if path == "a.txt" {
            second.sh("echo more >> a.txt").succeeds();
        }
        first
            .sh(&format!("echo note > {path}.note && tama commit -m Note"))
            .succeeds();
        assert_eq!(world.committed(path), "one\n");
    }
}

#[test]
#[ignore = "needs the agents"]
fn a_save_after_a_command_that_a_rule_denied_stops_no_commit() {
    let world = world_with_refusals();
    let agent = world.agent("claude");
    agent.edit("a.txt", "one", "two").succeeds();
    agent.sh("make generated").is_refused("denied");
    world.write("b.txt", "the operator's\n");
    think();
    agent
        .sh("tama commit -m Two")
        .succeeds()
        .omits("unconfirmed");
    assert_eq!(world.committed("a.txt"), "two\n");
    assert_eq!(world.committed("b.txt"), "one\n");
}

#[test]
#[ignore = "needs the agents"]
fn a_save_after_a_call_that_a_rule_of_copilots_denied_is_the_operators() {
    let world = World::for_agents(&[("a.txt", "one\n"), ("b.txt", "one\n"), ("c.txt", "one\n")]);
    let rules = ["--deny-tool=write(b.txt)", "--deny-tool=shell(rm)"];
    let agent = world.agent_with("copilot", &rules);
    agent.edit("a.txt", "one", "two").succeeds();
    agent.edit("b.txt", "one", "two").says("denied");
    agent.sh("rm c.txt").says("denied");
    world.write("b.txt", "the operator's\n");
    world.write("c.txt", "the operator's\n");
    think();
    agent.sh("tama commit -m Two").succeeds();
    assert_eq!(world.last_commit(), ["a.txt"]);
}
