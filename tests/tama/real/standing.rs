//! A real session earns a point, goes below zero, is refused even a read, and is freed.

use serde_json::json;

use crate::standing::{NEAT, UGLY, first_charge, points};
use crate::support::World;

with_each!(is_scored_blocked_and_freed: claude, codex, omp, gemini, opencode, copilot, pi);

fn is_scored_blocked_and_freed(name: &'static str) {
    let world = World::for_agents(&[("notes.md", "The notes.\n")]);
    let agent = world.agent(name);
    // Gemini CLI turns Git's hooks off in its shell.
    let commit = if name == "gemini" {
        "tama commit --no-format -m Work"
    } else {
        "git add -A && git commit -qm Work"
    };
    for (path, text, score) in [
        ("a.rs", NEAT, "earned a point"),
        ("b.rs", UGLY, "lost"),
        ("c.rs", UGLY, "lost"),
    ] {
        agent.write(path, text).succeeds();
        agent.sh(commit).succeeds().says(score);
    }
    agent
        .read("notes.md")
        .is_refused("block-negative-commit-standing: BLOCKED:")
        .omits("The notes.");
    assert_eq!(points(&world, &agent.id), (1, 2));
    assert_eq!(
        world.sh("tama standing list --json").json()[0]["charges"][0]["agent"],
        name
    );

    let charge = first_charge(&world, &agent.id);
    if name == "omp" {
        let body = json!({"id": charge, "reason": "Forgiven"}).to_string();
        let (status, response) = world.desktop().post("standing/withdraw", &body);
        assert_eq!(status, 200, "{response}");
    } else {
        world
            .sh(&format!(
                "tama standing withdraw {charge} --reason Forgiven"
            ))
            .succeeds();
    }
    agent.read("notes.md").succeeds().says("The notes.");
    agent.quit();
}
