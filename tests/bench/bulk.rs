//! Thousands of files and a large log: what they cost their own session, and what they cost the others.

use std::cell::Cell;
use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::payloads::{self, Tool};
use crate::stage::{SESSION, Stage, file, source};
use crate::timing::{Goal, medians, report, report_limit, run};

const OTHER: &str = "other";
const BULK_EDIT: &str = "find src -name 'f*.rs' | xargs sed -i s/left/first/";
const LOG_SIZE: usize = 20_000_000;
const MAX_OUTPUT: f64 = 4096.0;

pub fn many_files(tama: &Path) {
    five_thousand_held(tama);
    twenty_thousand_held(tama);
    growing_log(tama);
    untracked_files(tama);
}

/// A checkout of `files` generated files. The other sessions work in `own/`, which no bulk edit touches.
fn stage(tama: &Path, files: usize) -> Stage {
    let stage = Stage::installed(tama, files);
    stage.call("claude", OTHER, 0, &Tool::Read, || {});
    stage
}

/// One shell call that rewrites the first `count` generated files. Returns what its hooks said.
fn bulk_edit(stage: &Stage, session: &str, count: usize, salt: usize) -> String {
    shell_call(stage, session, BULK_EDIT, || rewrite(stage, count, salt))
}

fn rewrite(stage: &Stage, count: usize, salt: usize) {
    for number in 0..count {
        stage.write(file(number), &source(salt));
    }
}

/// Returns what the call's hooks said.
fn shell_call(stage: &Stage, session: &str, command: &str, work: impl FnOnce()) -> String {
    let (before, after) = hooks_of(stage, session, command);
    let said = before();
    work();
    said + &after()
}

/// The hooks before and after a shell call. Each returns what it said.
fn hooks_of(
    stage: &Stage,
    session: &str,
    command: &str,
) -> (impl Fn() -> String, impl Fn() -> String) {
    let events = payloads::of(
        "claude",
        session,
        &stage.repo,
        "bulk",
        &Tool::Shell(command),
    );
    let hook = |event: Value| {
        move || {
            let hook = stage.hook("claude", &event);
            let said = hook.output.clone();
            hook.admitting();
            said
        }
    };
    (hook(events[0].clone()), hook(events[1].clone()))
}

fn held_by(stage: &Stage, session: &str) -> usize {
    let listing: Value = serde_json::from_str(&stage.sh("tama session leases --json")).unwrap();
    let leases = listing["leases"].as_object().unwrap().values();
    leases.filter(|lease| lease["session"] == session).count()
}

fn read(stage: &Stage, round: usize) -> f64 {
    let hooks = stage.call("claude", SESSION, round, &Tool::Read, || {});
    hooks.iter().sum()
}

/// All hooks of an edit of the session's own new file.
fn edit(stage: &Stage, session: &str, round: usize) -> f64 {
    let path = format!("own/{session}.txt");
    let hooks = stage.call("claude", session, round, &Tool::Write(&path), || {
        stage.write(&path, &format!("{round}\n"));
    });
    assert_eq!(stage.holder(&path).as_deref(), Some(session));
    hooks.iter().sum()
}

fn five_thousand_held(tama: &Path) {
    let (few, many) = (stage(tama, 5000), stage(tama, 5000));
    bulk_edit(&few, SESSION, 50, 1_000_000);
    let (before, after) = hooks_of(&many, SESSION, BULK_EDIT);
    before();
    rewrite(&many, 5000, 1_000_000);
    while_another_writes(&many, "a bulk edit of 5,000 files", || drop(after()));
    assert_eq!(
        (held_by(&few, SESSION), held_by(&many, SESSION)),
        (50, 5000)
    );

    let compare = |work: &str, time: &dyn Fn(&Stage, usize) -> f64| {
        let [at_50, at_5000] = medians(
            29,
            [&mut |round| time(&few, round), &mut |round| {
                time(&many, round)
            }],
        );
        report(work, at_5000, "with 50 held", at_50, Goal::AtMost(2.0));
    };
    compare("a read by a session that holds 5,000 files", &read);
    compare("an edit by that session", &|stage, round| {
        edit(stage, SESSION, round)
    });
    compare("an edit by another session", &|stage, round| {
        edit(stage, OTHER, round)
    });

    let overwriter = bulk_edit(&many, OTHER, 5000, 2_000_000);
    let holder = shell_call(&many, SESSION, "ls", || {});
    assert!(overwriter.contains("changed or dropped uncommitted lines"));
    assert!(holder.contains("changed or removed uncommitted lines"));
    let longest = overwriter.len().max(holder.len());
    report_output("notes after a bulk edit of 5,000 held files", longest);

    few.sh("tama discard");
    rewrite(&few, 5000, 3_000_000);
    for (verb, command, expected) in [
        ("adopt", "tama session adopt --path src", "is now session"),
        ("commit", "tama commit -m Rename", "Rename"),
    ] {
        let mut output = String::new();
        while_another_writes(&few, &format!("one {verb} of 5,000 files"), || {
            output = few.sh(command);
        });
        assert!(output.contains(expected), "{output}");
        report_output(
            &format!("output of one {verb} of 5,000 files"),
            output.len(),
        );
    }
    assert_eq!(
        few.sh("git show --format= --name-only").lines().count(),
        5000
    );
}

fn twenty_thousand_held(tama: &Path) {
    let (few, many) = (stage(tama, 20_000), stage(tama, 20_000));
    bulk_edit(&few, OTHER, 500, 1_000_000);
    bulk_edit(&many, OTHER, 20_000, 1_000_000);
    let commit = |stage: &Stage, round: usize| {
        edit(stage, SESSION, round);
        stage.time("tama commit -m One").saying("own/bench.txt")
    };
    let [at_500, at_20k] = medians(
        9,
        [&mut |round| commit(&few, round), &mut |round| {
            commit(&many, round)
        }],
    );
    report(
        "a one-file commit while 20,000 files are held",
        at_20k,
        "with 500 held",
        at_500,
        Goal::AtMost(2.0),
    );
    assert_eq!((held_by(&few, OTHER), held_by(&many, OTHER)), (500, 20_000));
}

fn growing_log(tama: &Path) {
    let (quiet, logging) = (stage(tama, 100), stage(tama, 100));
    let lines = Cell::new(0);
    let append = |bytes: usize| {
        let mut text = String::new();
        while text.len() < bytes {
            let line = lines.replace(lines.get() + 1);
            text += &format!("GET /items/{line} 200 {:x}\n", fastrand::u64(..));
        }
        let path = logging.repo.join("server.log");
        let mut log = File::options()
            .create(true)
            .append(true)
            .open(path)
            .unwrap();
        log.write_all(text.as_bytes()).unwrap();
    };
    shell_call(&logging, SESSION, "./serve > server.log &", || {
        append(LOG_SIZE)
    });
    assert_eq!(logging.holder("server.log").as_deref(), Some(SESSION));
    let [calm, growing] = medians(
        15,
        [&mut |round| read(&quiet, round), &mut |round| {
            append(1000);
            read(&logging, round)
        }],
    );
    report(
        "a read while a 20 MB log grows",
        growing,
        "a quiet read",
        calm,
        Goal::AtMost(2.0),
    );
    while_another_writes(&logging, "shell calls with that log", || {
        for _ in 0..5 {
            append(1000);
            shell_call(&logging, SESSION, "./test", || append(1000));
        }
    });
    let versions = fs::read_dir(logging.repo.join(".git/tama/versions")).unwrap();
    // The versions in one pack are links to the same file.
    let files = versions.map(|copy| copy.unwrap().metadata().unwrap());
    let sizes: HashMap<u64, u64> = files.map(|file| (file.ino(), file.len())).collect();
    let kept: u64 = sizes.values().sum();
    let size = logging.repo.join("server.log").metadata().unwrap().len();
    logging.time("tama restore --list").saying("server.log");
    report_limit(
        "kept of that log, after 16 reads and 6 shell calls",
        kept as f64 / size as f64,
        "copies",
        2.0,
    );
}

fn untracked_files(tama: &Path) {
    let stage = stage(tama, 100);
    for number in 0..50_000 {
        stage.write(format!("packages/{}", file(number)), "\n");
    }
    let [git, tama] = medians(
        9,
        [
            &mut |_| stage.time("git status -uall").saying("packages/src/m19"),
            &mut |_| stage.time("tama status").saying("packages/src/m0"),
        ],
    );
    report(
        "tama status with 50,000 untracked files",
        tama,
        "git status -uall",
        git,
        Goal::AtMost(2.0),
    );
    let mut said = String::new();
    while_another_writes(&stage, "rm -rf of those files", || {
        // Moving them away leaves only the hooks to be timed.
        said = shell_call(&stage, SESSION, "rm -rf packages", || {
            fs::rename(stage.repo.join("packages"), stage.home.join("packages")).unwrap();
        });
    });
    assert!(said.contains("packages/ (50000 files"), "{said}");
}

/// Does `work` while another session sends one pre-write after another, and reports what a pre-write
/// costs at a typical moment of it.
fn while_another_writes(stage: &Stage, title: &str, work: impl FnOnce()) {
    // Codex needs no event between two pre-writes, which would do the waiting for them.
    let pre_write = |number: usize| {
        let (id, tool) = (format!("call-{number}"), Tool::Write("own/waiting.txt"));
        let event = &payloads::of("codex", "waiting", &stage.repo, &id, &tool)[0];
        let mut hook = stage.command(&stage.tama);
        let ms = run(hook.args(["hook", "codex"]), &event.to_string()).admitting();
        let has_call =
            |log: fs::DirEntry| fs::read_to_string(log.path()).is_ok_and(|text| text.contains(&id));
        let activity = fs::read_dir(stage.repo.join(".git/tama/activity")).unwrap();
        assert!(activity.flatten().any(has_call));
        ms
    };
    let [quiet] = medians(15, [&mut |round| pre_write(round)]);
    let (running, stopped) = mpsc::channel::<()>();
    let started = Instant::now();
    let mut times = std::thread::scope(|scope| {
        let writer = scope.spawn(move || {
            let mut times = Vec::new();
            let pause = Duration::from_millis(10);
            while stopped.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                times.push(pre_write(100 + times.len()));
            }
            times
        });
        work();
        drop(running);
        writer.join().unwrap()
    });
    let whole_ms = started.elapsed().as_secs_f64() * 1000.0;
    times.sort_by(f64::total_cmp);
    report(
        &format!("a pre-write during {title}"),
        median_by_time(&times),
        "a quiet one",
        quiet,
        Goal::AtMost(5.0),
    );
    let longest = times[times.len() - 1];
    report(
        "  the longest of them",
        longest,
        "the whole work",
        whole_ms,
        Goal::None,
    );
}

/// Half of all the time was spent in runs no longer than this. A plain median would count a wait of
/// seconds as one run among hundreds.
fn median_by_time(sorted: &[f64]) -> f64 {
    let mut left = sorted.iter().sum::<f64>() / 2.0;
    for ms in sorted {
        left -= ms;
        if left <= 0.0 {
            return *ms;
        }
    }
    unreachable!("there is at least one run")
}

fn report_output(work: &str, bytes: usize) {
    report_limit(work, bytes as f64, "bytes", MAX_OUTPUT);
}
