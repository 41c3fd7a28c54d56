//! A real session earns a point, goes below zero, is refused even a read, and is freed.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::standing::{NEAT, UGLY, first_charge, points};
use crate::support::{TAMA, World, project};

const GIT: &str = "git add -A && git commit -qm Work";
const VERB: &str = "tama commit --no-format -m Work";

fn is_scored_blocked_and_freed(agent: &str, commit: &str) {
    let world = World::unprotected(&[("notes.md", "The notes.\n")]);
    world.sh(&format!("tama install --agent {agent}")).succeeds();

    let mut rig = Command::new(project().join("tests/rig/drive"));
    rig.args([agent, "-"]).arg("--home").arg(&world.home).arg("--cwd").arg(&world.repo);
    rig.arg("--path").arg(Path::new(TAMA).parent().unwrap());
    // The rig clears the environment, and the scratch home has no toolchain.
    rig.arg("--env").arg(world.sh("printf RUSTFMT=%s \"$(rustup which rustfmt || command -v rustfmt)\"").stdout);
    let mut rig = rig.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut steps, mut answers) = (rig.stdin.take().unwrap(), BufReader::new(rig.stdout.take().unwrap()).lines());
    let mut expect = |step: Value, words: &str| {
        writeln!(steps, "{step}").unwrap();
        let answer: Value = serde_json::from_str(&answers.next().unwrap().unwrap()).unwrap();
        assert!(answer["result"].to_string().contains(words), "expected {words:?} in {answer:#}");
    };

    for (path, text, score) in [("a.rs", NEAT, "earned a point"), ("b.rs", UGLY, "lost"), ("c.rs", UGLY, "lost")] {
        expect(json!({"write": path, "content": text}), "");
        expect(json!({"shell": commit}), score);
    }
    expect(json!({"read": "notes.md"}), "block-negative-commit-standing: BLOCKED:");

    let all = world.sh("tama standing list --json").json();
    let session = all[0]["session"].as_str().unwrap();
    assert_eq!((points(&world, session), &all[0]["charges"][0]["agent"]), ((1, 2), &json!(agent)));
    world.sh(&format!("tama standing withdraw {} --reason Forgiven", first_charge(&world, session))).succeeds();
    expect(json!({"read": "notes.md"}), "The notes.");

    drop(steps);
    assert!(rig.wait().unwrap().success());
}

#[test]
#[ignore = "needs Claude Code, from tests/rig/install"]
fn claude() {
    is_scored_blocked_and_freed("claude", GIT);
}

#[test]
#[ignore = "needs Codex, from tests/rig/install"]
fn codex() {
    is_scored_blocked_and_freed("codex", GIT);
}

#[test]
#[ignore = "needs OMP, from tests/rig/install"]
fn omp() {
    is_scored_blocked_and_freed("omp", GIT);
}

#[test]
#[ignore = "needs Gemini CLI, from tests/rig/install"]
fn gemini() {
    // Gemini CLI turns Git's hooks off in its shell.
    is_scored_blocked_and_freed("gemini", VERB);
}

#[test]
#[ignore = "needs OpenCode, from tests/rig/install"]
fn opencode() {
    is_scored_blocked_and_freed("opencode", GIT);
}
