//! Asking for a held file, waiting for it, and what `tama status` shows meanwhile.

use serde_json::json;

use crate::support::World;

fn world() -> World {
    World::with(&[("lib.rs", ""), ("Cargo.toml", ""), ("c.txt", "")])
}

#[test]
fn the_holder_hears_of_a_request_once_with_both_ways_out() {
    let world = world();
    let (a, b) = (world.session("a"), world.session("b"));
    a.write("c.txt", "A's\n").succeeds();
    b.write("c.txt", "x")
        .is_refused("tama session wait --path c.txt");
    let heard = a.read("c.txt");
    heard
        .says("session b asks for c.txt")
        .says("commit all of it with: tama commit -m MESSAGE\n");
    b.write("c.txt", "x").is_refused("edit-lease");
    assert_eq!(a.read("c.txt").text(), "");
    a.sh(&heard.offered("tama session handover")).succeeds();
    b.edit("c.txt", "A's", "A's and B's")
        .succeeds()
        .says("are now this session's");
    world.sh("tama status").omits("wanted by");
}

#[test]
fn an_idle_holder_is_shown_to_the_asker_and_the_operator_with_the_next_step() {
    let world = world();
    let (a, b) = (world.session("a"), world.session("b"));
    a.write("c.txt", "A's\n").succeeds();
    world.write("notes.txt", "the operator's\n");
    world
        .sh("touch -t 200001010000 .git/tama/sessions/*.pulse")
        .succeeds();
    b.write("c.txt", "x")
        .is_refused("session a (claude, running, idle for ")
        .says(" days)");
    let screen = world.sh("tama status");
    screen
        .says(&format!("{} on main", world.repo.display()))
        .says("a  claude  working, last event ")
        .says(" days ago  standing 0");
    screen
        .says("wanted by b")
        .says("Next: have it commit, or have it run: tama session handover --all --from a --to b");
    drop(a);
    let status = b.sh("tama status --json").json();
    let holder = &status["sessions"][1];
    assert_eq!(
        json!([
            holder["session"],
            holder["running"],
            holder["files"][0]["waiting"]
        ]),
        json!(["a", false, ["b"]])
    );
    assert_eq!(
        json!([status["caller"], status["unowned"], status["wiped"]]),
        json!(["b", ["notes.txt"], []])
    );
}

#[test]
fn wait_returns_when_the_file_is_free_or_the_callers_and_fails_at_its_timeout() {
    let world = world();
    let (a, mut b) = (world.session("a"), world.session("b"));
    b.sh("tama session wait --path c.txt")
        .succeeds()
        .says("c.txt is free");
    for (way_out, answer) in [
        ("tama commit -m Done", "is free"),
        (
            "tama session handover --path c.txt --from a --to b",
            "is this session's",
        ),
    ] {
        a.write("c.txt", way_out).succeeds();
        b.sh("tama session wait --path c.txt --timeout 0")
            .exits(1)
            .says("still leased to session a");
        a.read("c.txt").says("session b asks for c.txt");
        b = std::thread::scope(|scope| {
            let waiting = scope.spawn(move || (b.sh("tama session wait --path c.txt"), b));
            a.sh(way_out).succeeds();
            let (outcome, b) = waiting.join().unwrap();
            outcome.succeeds().says(answer);
            b
        });
    }
}

#[test]
fn a_deadlock_is_told_to_both_sides_with_who_should_yield() {
    let world = world();
    let (a, b) = (world.session("a"), world.session("b"));
    a.write("lib.rs", "// A's\n").succeeds();
    b.write("Cargo.toml", "# B's\n").succeeds();
    a.write("Cargo.toml", "x")
        .is_refused("edit-lease")
        .omits("deadlock");
    let cycle =
        "deadlock: a waits for b's Cargo.toml, and b waits for a's lib.rs. Session b should yield";
    b.write("lib.rs", "x").is_refused(cycle);
    a.read("c.txt").says(cycle);
    world.sh("tama status").says(cycle);
    let told = b.sh("tama session wait --path lib.rs");
    b.sh(&told.is_refused(cycle).offered("tama session handover"))
        .succeeds();
    a.write("Cargo.toml", "# Both\n").succeeds();
    world.sh("tama status").omits("deadlock");
}

#[test]
fn asking_for_a_second_file_does_not_change_who_should_yield() {
    let world = world();
    let (a, b) = (world.session("a"), world.session("b"));
    a.write("lib.rs", "// A's\n").succeeds();
    b.write("Cargo.toml", "# B's\n").succeeds();
    b.write("c.txt", "B's\n").succeeds();
    a.write("Cargo.toml", "x").is_refused("edit-lease");
    b.write("lib.rs", "x").is_refused("Session b should yield");
    a.write("c.txt", "x")
        .is_refused("Session b should yield")
        .omits("Session a should yield");
    world
        .sh("tama status")
        .says("Session b should yield")
        .omits("Session a should yield");
}

#[test]
fn a_longer_cycle_is_found_too() {
    let world = world();
    let files = ["lib.rs", "Cargo.toml", "c.txt"];
    let sessions = ["a", "b", "c"].map(|id| world.session(id));
    sessions
        .iter()
        .zip(files)
        .for_each(|(session, file)| _ = session.write(file, "x").succeeds());
    sessions[0].write(files[1], "y").omits("deadlock");
    sessions[1].write(files[2], "y").omits("deadlock");
    sessions[2]
        .write(files[0], "y")
        .says("Session c should yield")
        .says("--all --from c --to b");
}
