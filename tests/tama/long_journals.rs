//! Authors take turns in one file for long enough that its journal is compacted.

use serde_json::json;

use crate::support::{Session, World, numbered};

const TURNS: usize = 30;

/// Large enough that its weaves are made without the lock.
fn world() -> World {
    World::with(&[("f", &numbered(2000))])
}

fn journal_length(world: &World) -> usize {
    let records = world.sh("cat .git/tama/files/*.json").stdout;
    records.matches("\"by\"").count()
}

fn edit_line(session: &Session<'_>, number: usize) {
    let (old, new) = (format!("line {number}\n"), format!("own {number}\n"));
    session.edit("f", &old, &new).succeeds();
}

/// The session changes lines 100 and on, and the operator lines 1000 and on.
fn take_turns(world: &World, session: &Session<'_>) {
    for turn in 0..TURNS {
        edit_line(session, 100 + turn);
        let old = format!("line {}\n", 1000 + turn);
        world.write("f", world.read("f").replace(&old, "operator's\n"));
    }
}

/// The file with only these lines changed by [`edit_line`].
fn with_own(numbers: impl Iterator<Item = usize>) -> String {
    let mut text = numbered(2000);
    for number in numbers {
        text = text.replace(&format!("line {number}\n"), &format!("own {number}\n"));
    }
    text
}

#[test]
fn an_old_overwrite_still_stops_the_commit_and_can_be_undone() {
    let world = world();
    let a = world.session("a");
    edit_line(&a, 99);
    world.write("f", world.read("f").replace("own 99\n", "owned 99\n"));
    take_turns(&world, &a);
    assert!(journal_length(&world) <= 33);

    a.sh("tama commit -m A").exits(1);
    a.sh("tama restore").succeeds();
    a.sh("tama commit -m A").succeeds();
    assert_eq!(world.committed("f"), with_own(99..100 + TURNS));
    assert_eq!(world.read("f").matches("operator's").count(), TURNS);
}

#[test]
fn a_session_is_told_at_once_when_an_old_line_of_its_own_is_overwritten() {
    let world = world();
    let a = world.session("a");
    take_turns(&world, &a);
    a.read("f").omits("changed or removed");
    world.write("f", world.read("f").replace("own 100\n", "owned 100\n"));
    a.read("f").says("changed or removed");
}

#[test]
fn an_old_unconfirmed_change_still_stops_the_commit_once() {
    let world = world();
    let a = world.session("a");
    let call = a.begin_shell("make");
    world.write("f", with_own(99..100));
    a.finish(&call).succeeds();
    take_turns(&world, &a);
    assert!(journal_length(&world) <= 33);

    let stop = a.sh("tama commit -m A");
    a.sh(&stop.offered("tama session adopt --unconfirmed"))
        .succeeds();
    assert_eq!(world.committed("f"), with_own(99..100 + TURNS));
}

#[test]
fn sub_agents_that_take_turns_each_commit_their_own_lines() {
    let world = world();
    let a = world.session("a");
    for id in ["x", "y"] {
        let fields = json!({"agent_type": "general-purpose"});
        a.as_subagent(id, |a| a.event("SubagentStart", &fields))
            .succeeds();
    }
    for turn in 0..TURNS {
        a.as_subagent("x", |a| edit_line(a, 100 + turn));
        a.as_subagent("y", |a| edit_line(a, 100 + TURNS + turn));
    }
    assert!(journal_length(&world) <= 33);

    a.as_subagent("y", |a| a.sh("tama commit -m Y")).succeeds();
    assert_eq!(world.committed("f"), with_own(100 + TURNS..100 + 2 * TURNS));
    a.as_subagent("x", |a| a.sh("tama commit -m X")).succeeds();
    assert_eq!(world.status(), "");
}
