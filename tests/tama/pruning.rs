//! Old versions and log entries are removed, and nothing that is still needed.

use std::fs;

use camino::Utf8PathBuf;
use fastrand::Rng;
use serde_json::{Value, json};
use tama::store::Durability;
use tama::store::log::{self, LogContents};

use crate::support::{World, numbered};

/// 100 KB that have nothing in common with any other.
fn unlike(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    (0..100 << 10).map(|_| rng.alphabetic()).collect()
}

fn listed_versions(world: &World) -> Vec<String> {
    let listed = world.sh("tama restore --list --json").json();
    let version = |saved: &Value| saved["version"].as_str().unwrap().to_owned();
    listed.as_array().unwrap().iter().map(version).collect()
}

#[test]
fn unneeded_versions_stay_within_the_size_though_nobody_commits() {
    let world = World::with(&[("a.txt", "old\n")]);
    world.git("config tama.keepSize 800k");
    let a = world.session("a");
    for draft in 0..20 {
        a.write("a.txt", unlike(draft)).succeeds();
        // Only the newest draft that the session gave up is still needed.
        a.write("a.txt", "old\n").succeeds();
        let kilobytes = world.kilobytes_kept();
        assert!(kilobytes < 800 + 120, "{kilobytes} KB after {draft}");
    }
    let versions = listed_versions(&world);
    assert!((5..10).contains(&versions.len()), "{versions:?}");
    for (version, draft) in versions.iter().zip((0..20).rev()) {
        let restore = format!("tama restore --version {version} a.txt");
        world.git("config tama.keepSize 100m");
        world.sh(&restore).succeeds();
        assert!(world.read("a.txt") == unlike(draft));
    }
}

#[test]
fn a_commit_that_ends_the_need_for_many_versions_prunes_them() {
    let world = World::with(&[("a.txt", "old\n")]);
    world.git("config tama.keepSize 400k");
    world.git("commit -q --allow-empty -m 'The daily run'");
    let a = world.session("a");
    for draft in 0..10 {
        a.write("a.txt", unlike(draft)).succeeds();
    }
    assert_eq!(listed_versions(&world).len(), 10);
    world.git("commit -qam Draft");
    assert!(world.kilobytes_kept() <= 400);
}

#[test]
fn a_needed_delta_outlives_the_version_that_it_is_based_on() {
    let world = World::with(&[("a.txt", &numbered(50))]);
    let a = world.session("a");
    for line in 1..4 {
        a.edit("a.txt", &format!("line {line}\n"), "committed\n")
            .succeeds();
    }
    world.git("commit -qam Three");
    a.write("a.txt", world.read("a.txt") + "first\n").succeeds();
    world.git("commit -qam Four");
    a.write("a.txt", world.read("a.txt") + "uncommitted\n")
        .succeeds();
    let edited = world.read("a.txt");
    world.git("config tama.keepDays 0");
    world
        .sh("rm .git/tama/tidied && git commit -q --allow-empty -m Prune")
        .succeeds();
    assert!(listed_versions(&world).len() <= 2);

    world.git("checkout a.txt");
    a.sh("tama restore").succeeds();
    assert_eq!(world.read("a.txt"), edited);
}

#[test]
fn old_entries_leave_the_logs_and_the_newest_thousand_reviews_stay() {
    let world = World::with(&[("a.txt", "old\n")]);
    let a = world.session("a");
    a.write("a.txt", "A's\n").succeeds();
    a.sh("tama commit -m A").succeeds();
    let recent = world.read(".git/tama/reviews.jsonl");
    let mut old: Value = serde_json::from_str(&recent).unwrap();
    old["at"] = "2020-01-01T00:00:00Z".into();
    let reviews = format!("{old}\n").repeat(1500) + &recent;
    world.write(".git/tama/reviews.jsonl", reviews);
    let handover = json!({
        "version": 1, "number": 1, "worktree": "", "path": "a.txt", "from": "x", "to": "y",
        "content_sha256": "00", "by": "x", "at": old["at"], "pending": false,
    });
    world.write(
        ".git/tama/handovers.jsonl",
        format!("{handover}\n").repeat(1500),
    );
    world
        .sh("rm .git/tama/tidied && git commit -q --allow-empty -m Prune")
        .succeeds();
    for log in ["reviews", "handovers"] {
        let lines = world.read(format!(".git/tama/{log}.jsonl"));
        assert_eq!(lines.lines().count(), 1000, "{log}");
    }
    assert!(world.read(".git/tama/reviews.jsonl").contains(&recent));
}

#[test]
fn what_is_appended_to_a_log_while_it_is_pruned_stays() {
    let folder = tempfile::tempdir().unwrap();
    let path = Utf8PathBuf::try_from(folder.path().join("log")).unwrap();
    let append = |n: u64| log::append(&path, &[json!({"n": n})], Durability::Written).unwrap();
    let numbers = || -> Vec<u64> {
        let entries: Vec<Value> = log::read(&path).unwrap();
        entries.iter().map(|e| e["n"].as_u64().unwrap()).collect()
    };
    (0..4).for_each(append);
    let contents = LogContents::<Value>::read(&path).unwrap();
    append(4);
    let lock = || {
        append(5);
        Ok(())
    };
    contents.retain(|newer, _| newer < 2, lock).unwrap();
    assert_eq!(numbers(), [2, 3, 4, 5]);

    // A log that was replaced meanwhile is left alone.
    contents.retain(|_, _| false, || Ok(())).unwrap();
    assert_eq!(numbers(), [2, 3, 4, 5]);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}
