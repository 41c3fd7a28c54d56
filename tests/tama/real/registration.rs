//! Where the agents load tama's hooks from, and programs that load them unasked.

use serde_json::json;

use crate::support::{Agent, World};

with_each!(registered_for_the_user_it_is_protected_in_a_subdirectory_only_with_tama: claude, codex, omp, gemini, opencode, copilot, pi);
with_each!(registered_twice_each_call_counts_once: claude, codex, omp, gemini, opencode, copilot, pi);
with_each!(is_told_that_it_is_unprotected_and_works: copilot, old_claude);

with_each!(after_its_own_make_clean_it_is_still_protected: claude, codex, omp, gemini, opencode, copilot, pi);

/// Turns the checkout's entries for Claude Code into those that version 0.1.0 wrote.
const WITHOUT_BASH: &str = "sed -i '/\"bash\":/d' .claude/settings.local.json";
const FILES: &[(&str, &str)] = &[("src/a.txt", "one\n"), ("src/b.txt", "one\n")];

fn registered_for_the_user_it_is_protected_in_a_subdirectory_only_with_tama(name: &'static str) {
    let world = World::unprotected(FILES);
    world
        .sh(&format!("tama install --user --agent {name}"))
        .succeeds();
    let agent = Agent::launch_in(&world, &world.repo.join("src"), name);
    agent.edit("b.txt", "one", "two").succeeds().omits("tama:");
    agent.sh("git commit -qam Two").succeeds().omits("tama:");
    assert!(!world.repo.join(".git/tama").exists());
    agent.quit();

    world
        .sh(&format!("tama install --agent {name} && git clean -qxdf"))
        .succeeds();
    let other = world.session("other");
    other.write("src/a.txt", "other's\n").succeeds();
    let agent = Agent::launch_in(&world, &world.repo.join("src"), name);
    agent
        .edit("a.txt", "other's", "mine")
        .is_refused("leased to session other");
    agent.edit("b.txt", "two", "three").succeeds();
    agent.sh("tama commit -m Three").succeeds();
    assert_eq!(world.last_commit(), ["src/b.txt"]);
    world.sh("tama doctor --user").succeeds();
}

fn registered_twice_each_call_counts_once(name: &'static str) {
    let world = World::for_agents(FILES);
    world
        .sh(&format!(
            "tama install --user --agent {name} && git config tama.log debug"
        ))
        .succeeds();
    world.sh(WITHOUT_BASH).succeeds();
    let agent = world.agent(name);
    agent.write("new.txt", "new\n").succeeds();
    let log = world.read(".git/tama/debug.log");
    let openings = log
        .lines()
        .filter(|line| line.contains("opens with") && line.contains("new.txt"));
    assert_eq!((openings.count(), agent.openings_read()), (1, 1), "{log}");
    assert_eq!(world.held_by(&agent.id), ["new.txt"]);
}

fn after_its_own_make_clean_it_is_still_protected(name: &'static str) {
    let world = World::for_agents(FILES);
    world.script("../make", "git clean -qxdf");
    let (other, agent) = (world.session("other"), world.agent(name));
    other.write("src/a.txt", "other's\n").succeeds();
    agent.sh("../make clean").succeeds().says("are put back");
    // Claude Code reloads its settings within three seconds of a change.
    agent.sh("sleep 4").succeeds();
    agent
        .edit("src/a.txt", "other's", "mine")
        .is_refused("leased to session other");
}

fn is_told_that_it_is_unprotected_and_works(name: &'static str) {
    for change in ["true", WITHOUT_BASH] {
        let world = World::with(FILES);
        world.sh(change).succeeds();
        let agent = Agent::launch(&world, name, &[]);
        agent
            .edit("src/a.txt", "one", "two")
            .succeeds()
            .says("tama does not protect this session")
            .says(if name == "copilot" {
                "tama install --agent copilot"
            } else {
                "this version"
            });
        agent.write("new.txt", "new\n").succeeds();
        agent.sh("git add -A && git commit -qm Two").succeeds();
        assert_eq!(world.last_commit(), ["new.txt", "src/a.txt"]);
        agent.quit();
    }
}

#[test]
#[ignore = "needs the agents"]
fn claude_code_runs_one_hook_for_a_read_and_two_for_an_edit() {
    let world = World::for_agents(FILES);
    let agent = world.agent("claude");
    world.git("config tama.log debug");
    agent.play(&json!({"read": "src/a.txt"})).succeeds();
    agent
        .play(&json!({"edit": "src/a.txt", "old": "one", "new": "two"}))
        .succeeds();
    let log = world.read(".git/tama/debug.log");
    let events: Vec<&str> = log
        .split_whitespace()
        .filter(|word| word.contains("Tool"))
        .collect();
    assert_eq!(events, ["PreToolUse", "PreToolUse", "PostToolUse"]);
}
