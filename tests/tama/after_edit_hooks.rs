//! The user's own after-edit hooks, which finish later than tama's.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::json;

use crate::support::{Call, Session, World};

const FILE: &str = "one\ntwo\nthree\n";
const FORMATTED: &str = "ONE;\ntwo\nthree\n";
const SAVED: &str = "ONE;\ntwo\nthe operator's\n";

/// An edit of `a.js`, which a hook rewrites after tama's own hook has run.
fn edit_and_format(world: &World, session: &Session<'_>) -> Call {
    let call = session.begin_write("a.js");
    world.write("a.js", "ONE\ntwo\nthree\n");
    session.finish(&call).succeeds();
    world.write("a.js", FORMATTED);
    call
}

/// The transcript's line for the call's result, as given to the model now.
fn result_record(call: &Call) -> String {
    let result = json!({"type": "tool_result", "tool_use_id": call.id});
    let record = json!({"timestamp": Timestamp::now(), "message": {"content": [result]}});
    format!("{record}\n")
}

/// Records the call's result, and lets the clock that stamps files catch up.
fn record_result(world: &World, session: &Session<'_>, call: &Call) {
    world.write(session.transcript(), result_record(call));
    std::thread::sleep(Duration::from_millis(30));
}

#[test]
fn a_hooks_formatting_is_the_sessions_and_a_save_after_the_batch_is_not() {
    let world = World::with(&[("a.js", FILE)]);
    let session = world.session("first");
    let call = edit_and_format(&world, &session);
    let batch = json!({"tool_calls": [{"tool_use_id": call.id}]});
    session
        .event("PostToolBatch", &batch)
        .succeeds()
        .omits("a.js");
    world.write("a.js", SAVED);
    session.sh("tama commit -m Edit").succeeds();
    assert_eq!(world.committed("a.js"), FORMATTED);
}

#[test]
fn a_change_before_the_result_in_the_transcript_is_the_sessions() {
    let world = World::with(&[("a.js", FILE)]);
    let session = world.session("first");
    let call = edit_and_format(&world, &session);
    record_result(&world, &session, &call);
    session.sh("git commit -am Edit").succeeds().omits("a.js:");
    assert_eq!(world.committed("a.js"), FORMATTED);
}

#[test]
fn a_save_after_the_result_in_the_transcript_is_the_operators() {
    let world = World::with(&[("a.js", FILE)]);
    let session = world.session("first");
    let call = session.begin_write("a.js");
    world.write("a.js", FORMATTED);
    session.finish(&call).succeeds();
    record_result(&world, &session, &call);
    world.write("a.js", SAVED);
    session.sh("tama commit -m Edit").succeeds();
    assert_eq!(world.committed("a.js"), FORMATTED);
}

#[test]
fn another_session_that_looks_while_the_hook_runs_does_not_disown_its_change() {
    let world = World::with(&[("a.js", FILE)]);
    let (first, second) = (world.session("first"), world.session("second"));
    world.write(first.transcript(), "{}\n");
    edit_and_format(&world, &first);
    second
        .write("a.js", "x")
        .is_refused("leased to session first");
    first.sh("git commit -am Edit").succeeds();
    assert_eq!(world.committed("a.js"), FORMATTED);
}

#[test]
fn a_save_during_the_next_call_of_a_batch_is_the_operators() {
    let world = World::with(&[("a.js", FILE)]);
    let session = world.session("first");
    // The result has not reached the transcript.
    world.write(session.transcript(), "{}\n");
    edit_and_format(&world, &session);
    let tests = session.begin_shell("sleep 60");
    world.write("a.js", SAVED);
    session.finish(&tests).succeeds();

    session.sh("tama commit -m Edit").succeeds();
    assert_eq!(world.committed("a.js"), FORMATTED);
}

#[test]
fn a_save_is_the_operators_even_if_the_result_before_it_reaches_the_transcript_late() {
    let world = World::with(&[("a.js", FILE)]);
    let session = world.session("first");
    world.write(session.transcript(), "{}\n");
    let call = session.begin_write("a.js");
    world.write("a.js", FORMATTED);
    session.finish(&call).succeeds();
    let (transcript, record) = (session.transcript(), result_record(&call));
    std::thread::sleep(Duration::from_millis(30));
    world.write("a.js", SAVED);
    let agent = std::thread::spawn(move || {
        std::thread::sleep(Duration::from_millis(60));
        std::fs::write(transcript, record).unwrap();
    });
    session.sh("tama commit -m Edit").succeeds();
    agent.join().unwrap();
    assert_eq!(world.committed("a.js"), FORMATTED);
}

#[test]
fn a_workflows_sub_agent_has_its_hooks_formatting() {
    let world = World::with(&[("a.js", FILE)]);
    let session = world.session("first");
    let transcript = session
        .transcript()
        .with_extension("")
        .join("subagents/workflows/run-1/agent-helper.jsonl");
    world.write(&transcript, "{}\n");
    session.as_subagent("helper", |session| {
        let call = edit_and_format(&world, session);
        world.write(&transcript, result_record(&call));
        session.sh("tama commit -m Edit").succeeds();
    });
    assert_eq!(world.committed("a.js"), FORMATTED);
}
