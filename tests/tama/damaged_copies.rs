//! A stored copy that has been damaged is never restored, and is mended where possible.

use crate::support::{World, numbered};

const DAMAGES: [&str; 2] = [
    "for copy in .git/tama/versions/*; do : > $copy; done",
    "for copy in .git/tama/versions/*; do printf X | dd of=$copy conv=notrunc status=none; done",
];

fn world() -> World {
    World::with(&[("a.txt", &numbered(9))])
}

#[test]
fn a_damaged_copy_is_not_restored() {
    for damage in DAMAGES {
        let world = world();
        let a = world.session("a");
        a.write("a.txt", "A's\n").succeeds();
        world
            .sh(&format!("git checkout -q a.txt; {damage}"))
            .succeeds();
        a.sh("tama restore").is_refused("damaged");
        assert_eq!(world.read("a.txt"), numbered(9));
        world.sh("tama doctor").is_refused("is damaged");
        world.sh("tama doctor --repair").succeeds().says("removed");
    }
}

#[test]
fn a_damaged_copy_is_mended_from_the_working_file() {
    for (damage, mend) in DAMAGES
        .into_iter()
        .zip(["tama doctor --repair", "tama diff --session a"])
    {
        let world = world();
        let a = world.session("a");
        a.write("a.txt", "A's\n").succeeds();
        world.sh(&format!("{damage}; {mend}")).succeeds();
        world.git("checkout -q a.txt");
        a.sh("tama restore").succeeds();
        assert_eq!(world.read("a.txt"), "A's\n");
    }
}

#[test]
fn after_a_repair_status_commit_and_adopt_agree() {
    for damaged in [
        ".git/tama/files/*",
        ".git/tama/sessions/*.json",
        ".git/tama-edit-leases.json*",
        ".git/tama/versions/*",
        ".git/tama/files/* .git/tama/history.jsonl",
    ] {
        let world = world();
        let a = world.session("a");
        a.edit("a.txt", "line 1\n", "first\n").succeeds();
        a.edit("a.txt", "line 8\n", "second\n").succeeds();
        let edited = world.read("a.txt");
        world
            .sh(&format!(
                "for file in {damaged}; do echo junk > $file; done"
            ))
            .succeeds();
        world.sh("tama doctor --repair").succeeds();

        let status = a.sh("tama status --json").json();
        let is_unowned = !status["unowned"].as_array().unwrap().is_empty();
        assert_eq!(
            is_unowned,
            damaged.contains("history"),
            "{damaged}: {status}"
        );
        assert_eq!(world.held_by("a").is_empty(), is_unowned, "{damaged}");
        if is_unowned {
            a.sh("tama commit -m A").exits(1);
            a.sh("tama session adopt --path a.txt").succeeds();
        }
        a.sh("tama commit -m A").succeeds();
        assert_eq!(world.committed("a.txt"), edited, "{damaged}");
    }
}

#[test]
fn a_missing_copy_is_named_and_nobody_is_blamed() {
    for damage in ["rm .git/tama/versions/*", DAMAGES[0]] {
        let world = world();
        let a = world.session("a");
        a.edit("a.txt", "line 1\n", "first\n").succeeds();
        world.write("a.txt", world.read("a.txt").replace("line 5", "operator's"));
        a.edit("a.txt", "line 8\n", "second\n").succeeds();
        world.sh(damage).succeeds();
        a.edit("a.txt", "line 3\n", "third\n")
            .succeeds()
            .omits("tama restore");

        let edited = world.read("a.txt");
        a.sh("tama commit -m A")
            .is_refused("is missing or damaged")
            .omits("someone else has");
        a.sh("tama restore a.txt")
            .is_refused("is missing or damaged");
        assert_eq!(world.read("a.txt"), edited);
        world.sh("tama doctor").is_refused("a.txt: tama's copy");

        world.git("commit -qam Whole");
        world.sh("tama doctor --repair").succeeds();
    }
}
