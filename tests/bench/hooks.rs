//! The hooks that run around every tool call.

use std::path::Path;
use std::time::Instant;

use crate::payloads::{self, Tool};
use crate::stage::{SESSION, Stage, file, source};
use crate::timing::{Goal, medians, report, report_memory, run};

const READING: &str = "cd src && grep -rn 'fn sum' . | head -20 && git log --oneline -5";

pub fn edits_and_reads(tama: &Path) {
    let (small, large) = (Stage::installed(tama, 100), Stage::installed(tama, 50_000));
    let peer = |words: [&str; 3], session: &str, tool: &Tool<'_>| {
        let payload = &payloads::of("claude", session, &small.repo, "call", tool)[0];
        run(
            small
                .command(words[0])
                .args(words[1..].iter().filter(|word| !word.is_empty())),
            &payload.to_string(),
        )
    };
    let (claim, net) = (
        ["agent-file-claim", "hook", ""],
        ["cc-safety-net", "hook", "--coding-cli"],
    );
    let [floor, at_100, at_50k, claiming, reading, guarding, netting] = medians(
        99,
        [
            &mut |_| small.floor(),
            &mut |round| small.pre_write("claude", SESSION, round),
            &mut |round| large.pre_write("claude", SESSION, round * 499),
            &mut |round| peer(claim, SESSION, &Tool::Write(&file(round))).saying(""),
            &mut |round| small.call("claude", SESSION, round, &Tool::Read, || {})[0],
            &mut |round| small.call("claude", SESSION, round, &Tool::Shell(READING), || {})[0],
            &mut |_| peer(net, SESSION, &Tool::Shell(READING)).saying(""),
        ],
    );
    assert!(
        peer(claim, "other", &Tool::Write(&file(7)))
            .output
            .contains("held by session")
    );
    assert!(
        peer(net, SESSION, &Tool::Shell("git reset --hard"))
            .output
            .contains("deny")
    );
    small.write(file(0), "the operator's");
    let stash = &payloads::of(
        "claude",
        SESSION,
        &small.repo,
        "call",
        &Tool::Shell("git stash"),
    )[0];
    small.hook("claude", stash).saying("shell-guard: BLOCKED");

    report(
        "pre-write taking a lease, 100 files",
        at_100,
        "/bin/true",
        floor,
        Goal::AtMost(4.0),
    );
    report(
        "pre-write taking a lease, 50,000 files",
        at_50k,
        "/bin/true",
        floor,
        Goal::AtMost(4.0),
    );
    report(
        "pre-write taking a lease, 100 files",
        at_100,
        "agent-file-claim",
        claiming,
        Goal::Faster(15.0),
    );
    report(
        "pre-write taking a lease, 50,000 files",
        at_50k,
        "at 100 files",
        at_100,
        Goal::AtMost(1.3),
    );
    report(
        "before a reading tool",
        reading,
        "/bin/true",
        floor,
        Goal::AtMost(2.5),
    );
    report(
        "before a shell command that only reads",
        guarding,
        "/bin/true",
        floor,
        Goal::AtMost(3.0),
    );
    report(
        "before a shell command that only reads",
        guarding,
        "cc-safety-net",
        netting,
        Goal::Faster(20.0),
    );
}

pub fn every_agent(tama: &Path) {
    for agent in [
        "claude", "codex", "omp", "gemini", "opencode", "copilot", "pi",
    ] {
        let stage = Stage::installed(tama, 500);
        let [floor, read, edit, first_edit] = medians(
            49,
            [
                &mut |_| stage.floor(),
                &mut |round| {
                    stage
                        .call(agent, agent, round, &Tool::Read, || {})
                        .iter()
                        .sum()
                },
                &mut |round| {
                    let ms = stage.edit(agent, agent, 0, round).iter().sum();
                    assert_eq!(stage.holder(&file(0)).as_deref(), Some(agent));
                    ms
                },
                &mut |round| {
                    let number = 1 + round;
                    let ms = stage.edit(agent, "other", number, round).iter().sum();
                    assert_eq!(stage.holder(&file(number)).as_deref(), Some("other"));
                    ms
                },
            ],
        );
        for (work, ms, limit) in [
            ("a read", read, 3.0),
            ("an edit", edit, 4.0),
            ("a file's first edit", first_edit, 4.0),
        ] {
            let goal = if agent == "claude" {
                Goal::AtMost(limit)
            } else {
                Goal::None
            };
            report(
                &format!("{agent}: all hooks of {work}"),
                ms,
                "/bin/true",
                floor,
                goal,
            );
        }
    }
}

pub fn shell_calls(tama: &Path) {
    let stage = Stage::installed(tama, 50_000);
    let named = format!("sed -i s/left/l/ {}", file(0));
    let calls = [
        ("sed -i on a file", named.as_str(), true),
        ("cargo test", "cargo test", false),
        ("cargo fmt", "cargo fmt", true),
        ("cargo fmt && cargo test", "cargo fmt && cargo test", true),
        (
            "git stash && cargo test && git stash pop",
            "git stash && cargo test && git stash pop",
            false,
        ),
        ("git pull", "git pull", false),
    ];
    for (index, (title, command, writes)) in calls.into_iter().enumerate() {
        let work = |round| {
            if writes {
                stage.write(file(index), &source(1_000_000 + round));
            }
        };
        let mut hooks = |round| {
            stage
                .call("claude", SESSION, round, &Tool::Shell(command), || {
                    work(round)
                })
                .iter()
                .sum()
        };
        let [status, ms] = medians(15, [&mut |_| stage.git_status(), &mut hooks]);
        assert_eq!(stage.holder(&file(index)).is_some(), writes);
        report(
            &format!("{title}, 50,000 files"),
            ms,
            "git status",
            status,
            Goal::AtMost(1.5),
        );
    }
}

pub fn large_files(tama: &Path) {
    let stage = Stage::installed(tama, 100);
    for megabytes in [1, 50, 500] {
        let path = format!("data-{megabytes}");
        let [before, after] =
            &payloads::of("claude", SESSION, &stage.repo, &path, &Tool::Write(&path))[..]
        else {
            panic!()
        };
        stage.hook("claude", before).admitting();
        stage.sh(&format!("head -c {megabytes}000000 /dev/urandom > {path}"));
        let peak = stage.memory(
            &stage.hook_command("claude", "PostToolUse"),
            &after.to_string(),
        );
        stage.time("tama restore --list").saying(&path);
        report_memory(&format!("after a write of {megabytes} MB"), peak, 30.0);
    }
}

pub fn crowd(tama: &Path) {
    let stage = Stage::installed(tama, 100);
    let edits = |session: usize, round: usize| {
        (0..5).for_each(|edit| {
            drop(stage.edit("claude", &format!("s{session}"), session, round * 5 + edit))
        });
        assert_eq!(stage.holder(&file(session)), Some(format!("s{session}")));
    };
    let timed = |work: &dyn Fn()| {
        let started = Instant::now();
        work();
        started.elapsed().as_secs_f64() * 1000.0
    };
    let mut in_turn = |round| timed(&|| (0..32).for_each(|session| edits(session, 2 * round)));
    let together = |round| {
        std::thread::scope(|scope| {
            (0..32).for_each(|session| drop(scope.spawn(move || edits(session, 2 * round + 1))))
        })
    };
    let [in_turn, at_once] = medians(7, [&mut in_turn, &mut |round| timed(&|| together(round))]);
    report(
        "32 sessions make 5 edits each, at once",
        at_once,
        "one after another",
        in_turn,
        Goal::AtMost(1.0),
    );
}
