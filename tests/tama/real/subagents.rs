//! Real sub-agents and teammates that work side by side.

use serde_json::{Value, json};

use super::holder;
use crate::support::{Terminal, World};

const NAMES: [&str; 4] = ["one", "two", "three", "four"];

with_each!(four_commit_their_own_work_while_a_fifth_tries_to_undo_it: claude, codex, omp, opencode, copilot);

fn four_commit_their_own_work_while_a_fifth_tries_to_undo_it(name: &'static str) {
    let shared = NAMES
        .map(|name| format!("section {name}\nold {name}\nend {name}\n"))
        .concat();
    let world = World::for_agents(&[("shared.txt", &shared)]);
    // Codex runs fewer sub-agents at once unless it is told otherwise.
    let arguments: &[&str] = match name {
        "codex" => &["-c", "agents.max_concurrent_threads_per_session=6"],
        _ => &[],
    };
    let agent = world.agent_with(name, arguments);
    let signal = |name: &str| world.dir.join(format!("signal-{name}"));
    let shell = |command: &str| json!({"shell": command, "escalate": true});

    // They edit the shared file in turn, since agents reject an edit of a file that changed after its read.
    let mut scripts: Vec<Vec<Value>> = Vec::new();
    for (index, name) in NAMES.into_iter().enumerate() {
        let mut steps = match index {
            0 => vec![
                json!({"write": "early.txt", "content": "early\n"}),
                shell("tama commit -m Early"),
            ],
            _ => vec![json!({"wait": signal(NAMES[index - 1])})],
        };
        steps.extend([
            json!({"write": format!("{name}.txt"), "content": format!("file {name}\n")}),
            json!({"read": "shared.txt"}),
            json!({"edit": "shared.txt", "old": format!("old {name}"), "new": format!("new {name}")}),
            json!({"touch": signal(name)}),
            json!({"wait": signal("five")}),
            shell(&format!("tama commit -m {name}")),
        ]);
        scripts.push(steps);
    }
    let attempts = [
        "git stash -u",
        "git reset --hard",
        "git checkout -- .",
        "git reset HEAD~",
    ];
    let mut fifth = vec![json!({"wait": signal("four")})];
    fifth.extend(attempts.map(shell));
    fifth.push(json!({"touch": signal("five")}));
    scripts.push(fifth);

    let is_call = |step: &&Value| step["wait"].is_null() && step["touch"].is_null();
    let calls = scripts.len() + scripts.iter().flatten().filter(is_call).count();
    agent.begin(
        &scripts
            .iter()
            .map(|steps| json!({"subagent": steps}))
            .collect(),
    );
    let answers: Vec<String> = (0..calls).map(|_| agent.answer().stdout).collect();
    let refusals = answers
        .iter()
        .filter(|answer| answer.contains("shell-guard: BLOCKED"));
    assert_eq!(refusals.count(), attempts.len());
    for name in NAMES {
        let patch = world.git(&format!(
            "log -1 --grep=^{name} -U0 --format= --output-indicator-new='>'"
        ));
        let mut added: Vec<&str> = patch
            .lines()
            .filter_map(|line| line.strip_prefix('>'))
            .collect();
        added.sort_unstable();
        assert_eq!(added, [format!("file {name}"), format!("new {name}")]);
    }
    assert_eq!(world.status(), "");
}

#[test]
#[ignore = "needs the agents"]
fn copilots_nested_subagent_acts_as_the_session() {
    let world = World::for_agents(&[]);
    let copilot = world.agent("copilot");
    copilot
        .begin(&json!({"subagent": [{"subagent": [{"write": "deep.txt", "content": "deep\n"}]}]}));
    for _ in 0..3 {
        copilot.answer().succeeds();
    }
    assert_eq!(holder(&world, "deep.txt").as_ref(), Some(&copilot.id));
    copilot.sh("git add -A && git commit -m Deep").succeeds();
}

/// Starts the teammate Ann, who writes `ann.txt` and then waits for the file `../go` before she commits.
fn start_teammate(world: &World, terminal: &Terminal<'_>) {
    let steps = json!([
        {"write": "ann.txt", "content": "Ann's\n"},
        {"wait": world.dir.join("go")},
        {"shell": "tama commit -m Ann"},
    ]);
    terminal
        .agent
        .begin(&json!({"subagent": steps, "teammate": "ann", "background": true}));
    for _ in 0..2 {
        terminal.agent.answer().succeeds();
    }
}

/// The lead can neither stash nor commit Ann's file, and each commits its own.
fn each_commits_its_own(world: &World, terminal: &Terminal<'_>) {
    let lead = &terminal.agent;
    lead.write("lead.txt", "the lead's\n").succeeds();
    lead.sh("git stash -u").is_refused("shell-guard: BLOCKED");
    lead.sh("tama commit -m Lead").succeeds();
    assert_eq!(world.last_commit(), ["lead.txt"]);
    world.write(world.dir.join("go"), "");
    lead.answer().succeeds();
    assert_eq!(world.last_commit(), ["ann.txt"]);
}

#[test]
#[ignore = "needs the agents"]
fn a_teammate_in_the_leads_process_is_a_subagent() {
    let world = World::for_agents(&[]);
    let terminal = Terminal::start(&world, &["--teammate-mode", "in-process"]);
    start_teammate(&world, &terminal);
    assert_eq!(holder(&world, "ann.txt").as_ref(), Some(&terminal.agent.id));
    world.sh("tama status").says("(ann)  edited ann.txt");
    each_commits_its_own(&world, &terminal);
}

#[test]
#[ignore = "needs the agents"]
fn a_teammate_in_a_pane_of_its_own_is_a_session() {
    let world = World::for_agents(&[]);
    // Such a teammate does not inherit the lead's --allowedTools.
    let settings = json!({"permissions": {"allow": ["Write", "Bash"]}});
    world.write(
        world.home.join(".claude/settings.json"),
        settings.to_string(),
    );
    let terminal = Terminal::start(&world, &["--teammate-mode", "tmux"]);
    start_teammate(&world, &terminal);
    assert!(holder(&world, "ann.txt").is_some_and(|holder| holder != terminal.agent.id));
    each_commits_its_own(&world, &terminal);
}

#[test]
#[ignore = "needs the agents"]
fn the_edits_of_a_subagent_that_esc_stopped_pass_to_the_main_agent() {
    let world = World::for_agents(&[]);
    let terminal = Terminal::start(&world, &[]);
    let agent = &terminal.agent;
    let steps = json!([{"write": "a.txt", "content": "a\n"}, {"shell": "touch ../started; tail -f /dev/null"}]);
    agent.begin(&json!({"subagent": steps}));
    terminal.wait_until(|_| world.dir.join("started").exists());
    world.sh("tama status").says("edited a.txt");
    terminal.press("Escape");
    terminal.wait_until(|_| !world.sh("tama status").stdout.contains("sub-agent"));
}
