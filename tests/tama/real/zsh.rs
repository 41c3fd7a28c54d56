//! Real agents whose user has zsh as the login shell, as on a Mac.

use serde_json::json;

use super::holder;
use crate::standing::points;
use crate::support::{Terminal, World};

/// Aliases, functions and options of the kind that Claude Code and OMP copy into each command's shell.
const ZSHRC: &str = "setopt noclobber extendedglob autocd\n\
    alias gcam='git commit --all --message' grhh='git reset --hard'\n\
    autoload -Uz zmv\n\
    mkcd() { mkdir -p $1 && cd $1 }\n";

fn world() -> World {
    let files = ["a.txt", "notes.md", "src/b.txt", "src/deep/c.txt"];
    let world = World::for_agents(&files.map(|path| (path, "one\n")));
    world.write(world.home.join(".zshrc"), ZSHRC);
    world
}

with_each!(edits_are_leased_and_committed: claude, codex, omp, gemini, opencode, copilot, pi);
fn edits_are_leased_and_committed(name: &'static str) {
    let world = world();
    let agent = world.agent(name);
    let is_zsh = ["claude", "codex", "opencode", "pi"].contains(&name);
    let shell = agent.sh("echo \"shell=${ZSH_VERSION:+zsh}.\"");
    shell.says(if is_zsh { "shell=zsh." } else { "shell=." });

    let other = world.session("second");
    other.edit("src/deep/c.txt", "one", "theirs").succeeds();
    world.write("notes.md", "the operator's\n");
    agent
        .sh("sed -i s/one/two/ src/**/*.txt")
        .is_refused("src/deep/c.txt is leased");
    let edit = if is_zsh {
        "print two >! a.txt; for f in src/*.txt; do mv $f ${f:r}.md; done"
    } else {
        "echo two >| a.txt; mv src/b.txt src/b.md"
    };
    agent.sh(edit).succeeds().omits("unconfirmed");
    assert_eq!(holder(&world, "src/b.md").as_ref(), Some(&agent.id));

    agent
        .sh("git commit -am Everything")
        .is_refused("src/deep/c.txt");
    agent.sh("tama commit -m Mine").succeeds();
    assert_eq!(world.last_commit(), ["a.txt", "src/b.md", "src/b.txt"]);
}

#[test]
#[ignore = "needs the agents"]
fn what_an_alias_commits_is_reviewed_and_what_it_wipes_comes_back() {
    let world = world();
    let agent = world.agent("claude");
    world.write("notes.md", "the operator's\n");
    agent.sh("gcam Everything").is_refused("BLOCKED");
    let wiped = agent.sh("grhh");
    assert_eq!(world.read("notes.md"), "one\n");
    agent.sh(&wiped.offered("tama restore")).succeeds();
    assert_eq!(world.read("notes.md"), "the operator's\n");
}

with_each!(sub_agents_commit_their_own_edits: claude, opencode);
fn sub_agents_commit_their_own_edits(name: &'static str) {
    let world = world();
    let agent = world.agent(name);
    let signal = |name: &str| world.dir.join(name);
    let story = |own: &str, other: &str| {
        json!({"subagent": [
            {"write": own, "content": "new\n"},
            {"touch": signal(own)},
            {"wait": signal(other)},
            {"shell": format!("sleep 1; tama commit -m \"{own}'s work!\"")},
        ]})
    };
    agent.begin(&json!([story("left", "right"), story("right", "left")]));
    for _ in 0..6 {
        agent.answer().succeeds();
    }
    for own in ["left", "right"] {
        let committed = world.git(&format!("log --grep=^{own} --name-only --format="));
        assert_eq!(committed.trim(), own);
    }
}

#[test]
#[ignore = "needs the agents"]
fn a_typed_commit_is_the_operators() {
    let world = world();
    let terminal = Terminal::start(&world, &[]);
    terminal.end_turn();
    world.write("notes.md", "the operator's\n");
    terminal.shows_after("1 file changed", || {
        terminal.enter("!gcam \"It's zsh $ZSH_VERSION\"")
    });
    assert!(world.git("log -1 --format=%s").starts_with("It's zsh 5"));
    assert_eq!(points(&world, &terminal.agent.id), (0, 0));
}
