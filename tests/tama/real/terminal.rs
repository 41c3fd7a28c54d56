//! What a person does in an agent's terminal UI: `!command`, `/clear` and Esc.

use serde_json::json;

use super::holder;
use crate::standing::{UGLY, first_charge, points};
use crate::support::{Terminal, World};

fn world() -> World {
    World::for_agents(&[("a.txt", "one\ntwo\nthree\n"), ("notes.md", "notes\n")])
}

#[test]
#[ignore = "needs the agents"]
fn a_typed_commit_is_the_operators_and_the_same_from_the_model_is_not() {
    let world = world();
    let terminal = Terminal::start(&world, &[]);
    terminal.end_turn();
    world.write("notes.md", "the operator's\n");
    terminal.shows_after("1 file changed", || {
        terminal.enter("!git commit -am 'My notes'")
    });
    assert_eq!(world.committed("notes.md"), "the operator's\n");
    assert_eq!(points(&world, &terminal.agent.id), (0, 0));

    // Claude Code asks the model to go on after a typed command.
    world.write("notes.md", "the operator's again\n");
    let same = json!({"shell": "git commit -am 'My notes'"});
    terminal
        .agent
        .play(&same)
        .is_refused("commit-review: BLOCKED")
        .omits("own terminal");
}

#[test]
#[ignore = "needs the agents"]
fn a_typed_withdrawal_frees_the_session() {
    let world = world();
    let terminal = Terminal::start(&world, &[]);
    let agent = &terminal.agent;
    agent.write("a.rs", UGLY).succeeds();
    agent.sh("git add a.rs && git commit -qm Ugly").succeeds();
    agent
        .read("a.txt")
        .is_refused("block-negative-commit-standing");
    terminal.end_turn();

    let charge = first_charge(&world, &agent.id);
    terminal.enter(&format!(
        "!tama standing withdraw {charge} --reason Forgiven"
    ));
    agent.read("a.txt").succeeds();
}

#[test]
#[ignore = "needs the agents"]
fn after_clear_the_new_session_commits_the_old_ones_edits() {
    let world = world();
    let terminal = Terminal::start(&world, &[]);
    let agent = &terminal.agent;
    agent.edit("a.txt", "one", "ONE").succeeds();
    terminal.end_turn();
    terminal.enter("/clear");
    terminal.wait_until(|_| holder(&world, "a.txt").is_some_and(|holder| holder != agent.id));

    // The new session has no transcript yet.
    world.write("notes.md", "the operator's\n");
    terminal.shows_after("1 file changed", || {
        terminal.enter("!git commit -m Notes notes.md")
    });
    terminal.start_turn();
    agent.sh("git commit -am Edit").succeeds();
    assert_eq!(world.last_commit(), ["a.txt"]);
}

#[test]
#[ignore = "needs the agents"]
fn esc_ends_a_command_so_that_a_later_save_is_the_operators() {
    let world = world();
    let terminal = Terminal::start(&world, &[]);
    let agent = &terminal.agent;
    agent.begin_shell("sed -i s/one/ONE/ a.txt; tail -f /dev/null", true);
    terminal.wait_until(|_| world.read("a.txt").contains("ONE"));
    terminal.shows_after("Interrupted", || terminal.press("Escape"));
    terminal.start_turn();
    agent.answer().is_refused("");

    world.write("a.txt", "ONE\ntwo\nthe operator's\n");
    agent.sh("tama commit -m Edit").succeeds();
    assert_eq!(world.committed("a.txt"), "ONE\ntwo\nthree\n");
}

fn wait_for_prompt(world: &World, terminal: &Terminal<'_>) {
    terminal.wait_until(|_| {
        world.sh("tama status --json").json()["sessions"][0]["activity"] == "waiting"
    });
}

with_each!(the_next_session_in_its_terminal_commits_the_edits: copilot, pi);
fn the_next_session_in_its_terminal_commits_the_edits(name: &'static str) {
    let world = world();
    let terminal = Terminal::start_agent(&world, name, &[]);
    let agent = &terminal.agent;
    agent.edit("a.txt", "one", "ONE").succeeds();
    agent.begin(&json!({"end_turn": true}));
    wait_for_prompt(&world, &terminal);
    terminal.enter(if name == "pi" { "/new" } else { "/clear" });
    terminal.wait_until(|screen| {
        let status = world.sh("tama status --json").json();
        !screen.contains("RUN-SCRIPT")
            && (name == "pi" || status["sessions"][0]["running"] == false)
    });
    terminal.start_turn();
    agent.sh("git commit -am Edit").succeeds();
    assert_eq!(world.last_commit(), ["a.txt"]);
    world
        .sh("tama session leases")
        .says(&format!("handed from {}", agent.id));
}

#[test]
#[ignore = "needs the agents"]
fn copilot_shows_a_request_as_its_turn_ends() {
    let world = world();
    let terminal = Terminal::start_agent(&world, "copilot", &[]);
    terminal.agent.edit("a.txt", "one", "ONE").succeeds();
    let asker = world.session("second");
    asker.write("a.txt", "x").is_refused("edit-lease: BLOCKED");
    terminal.shows_after("waits for a.txt", || {
        terminal.agent.begin(&json!({"end_turn": true}))
    });
}

#[test]
#[ignore = "needs the agents"]
fn a_call_that_is_denied_at_copilots_prompt_claims_no_save_and_an_approved_one_commits() {
    let world = world();
    let config = json!({"trustedFolders": [world.repo]});
    world.write(world.home.join(".copilot/config.json"), config.to_string());
    let terminal = Terminal::start_with(&world, "copilot", &[], "COPILOT_ALLOW_ALL=false");
    let ask = |step| {
        terminal.agent.begin(&step);
        terminal.wait_until(|screen| screen.contains("Do you want"));
    };
    for step in [
        json!({"shell": "sed -i s/notes/NOTES/ notes.md"}),
        json!({"edit": "notes.md", "old": "notes", "new": "NOTES"}),
    ] {
        ask(step);
        world.write("notes.md", world.read("notes.md") + "the operator's\n");
        terminal.shows_after("cancelled by user", || terminal.press("Escape"));
        terminal.start_turn();
    }

    ask(json!({"shell": "sed -i s/one/ONE/ a.txt && tama commit -m Edit"}));
    terminal.press("1");
    terminal.wait_until(|_| world.committed("a.txt").contains("ONE"));
    assert_eq!(world.last_commit(), ["a.txt"]);
}
