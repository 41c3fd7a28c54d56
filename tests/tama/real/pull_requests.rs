//! Three agents of different kinds, in one checkout, each with a pull request.

use crate::pull_requests::{REBASE, SQUASH};
use crate::support::{Agent, World};

/// Each agent adds a function to the Python package `package`, and then a test. `check` runs the
/// project's tests.
fn three_pull_requests(world: &World, names: [&'static str; 3], package: &str, check: &str) {
    let [squashed, rebased, open] = names;
    let agents = names.map(|name| world.agent(name));
    let module = |agent: &Agent| format!("{package}/by_{}.py", agent.name);
    let test = |agent: &Agent| format!("tests/test_by_{}.py", agent.name);
    for agent in &agents {
        let name = agent.name;
        agent
            .write(
                &module(agent),
                &format!("def name():\n    return '{name}'\n"),
            )
            .succeeds();
        agent
            .sh(&format!(
                "tama commit -m 'Add {name}' && tama branch {name}"
            ))
            .succeeds();
    }
    for agent in &agents {
        let name = agent.name;
        let text = format!(
            "import unittest\n\nfrom {package}.by_{name} import name\n\n\nclass Name(unittest.TestCase):\n    \
             def test_name(self):\n        self.assertEqual(name(), '{name}')\n"
        );
        agent.write(&test(agent), &text).succeeds();
        agent
            .sh(&format!(
                "git add {} && git commit -m 'Test {name}'",
                test(agent)
            ))
            .succeeds();
    }
    for agent in &agents {
        let name = agent.name;
        agent
            .sh(&format!("tama try --branch {name} -- {check}"))
            .succeeds()
            .says("OK");
        agent
            .sh(&agent
                .sh("git push")
                .is_refused("shell-guard")
                .offered("git push -u"))
            .succeeds();
        let pushed = format!("origin/{name}");
        assert_eq!(
            world.on_branch(&pushed),
            [format!("Add {name}"), format!("Test {name}")]
        );
        assert_eq!(
            world.proposed(&pushed),
            format!("{} {}", module(agent), test(agent))
        );
        agent
            .edit(&module(agent), "def name", "# unfinished\ndef name")
            .succeeds();
    }
    world.write("notes.txt", "the operator's\n");
    let uncommitted = || {
        world
            .sh("git status -s; git diff; cat notes.txt; tama session leases")
            .stdout
    };
    let before = uncommitted();

    world.forge_merges(squashed, SQUASH);
    world.forge_merges(rebased, REBASE);
    agents[1]
        .sh("tama sync")
        .succeeds()
        .says(&format!("branch {rebased} is merged"));
    assert_eq!(
        world.on_branch("HEAD"),
        [format!("Add {open}"), format!("Test {open}")]
    );
    assert_eq!(uncommitted(), before);
    world
        .sh("tama branch")
        .says(&format!("{squashed}  merged"))
        .says(&format!("{open}  pushed"));
    world.sh(check).succeeds();
    agents.into_iter().for_each(Agent::quit);
}

#[test]
#[ignore = "needs the agents"]
fn two_of_three_are_merged_and_only_the_thirds_commits_stay_local() {
    let files = [
        ("sums/__init__.py", ""),
        ("tests/__init__.py", ""),
        (".gitignore", "__pycache__\n"),
    ];
    for names in [["claude", "codex", "omp"], ["pi", "copilot", "claude"]] {
        let world = World::for_agents(&files).with_remote();
        three_pull_requests(&world, names, "sums", "python3 -m unittest");
    }
}
