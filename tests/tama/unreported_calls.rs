//! Calls that are denied or interrupted with no event to say so. Only the transcript tells.

use std::fs;
use std::thread::sleep;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::copilot::send;
use crate::support::{Session, World};

const FILES: &[(&str, &str)] = &[("a.txt", "one\n"), ("b.txt", "one\n")];
const SED: &str = "sed -i s/one/two/ a.txt b.txt";

/// A time that is clearly between the file changes before and after it, whose clock is coarse.
fn now() -> String {
    sleep(Duration::from_millis(20));
    let time = Timestamp::now();
    sleep(Duration::from_millis(20));
    time.to_string()
}

struct Copilot<'a> {
    world: &'a World,
    host: Session<'a>,
}

impl<'a> Copilot<'a> {
    fn new(world: &'a World) -> Self {
        let host = Session::new(world, "first", &world.repo);
        Self { world, host }
    }

    fn record(&self, kind: &str, data: Value) {
        let file = self
            .world
            .home
            .join(".copilot/session-state/first/events.jsonl");
        let earlier = fs::read_to_string(&file).unwrap_or_default();
        let record = json!({"type": kind, "data": data, "timestamp": now()});
        self.world.write(&file, format!("{earlier}{record}\n"));
    }

    fn hook(&self, event: &str, command: &str) {
        let call = json!({"tool_name": "Bash", "tool_input": {"command": command}});
        send(&self.host, event, call).succeeds();
    }

    fn begin(&self, id: &str, command: &str) {
        let data = json!({"toolCallId": id, "arguments": {"command": command}});
        self.record("tool.execution_start", data);
        self.hook("PreToolUse", command);
    }

    fn ask(&self, id: &str) {
        self.record(
            "permission.requested",
            json!({"permissionRequest": {"toolCallId": id}}),
        );
    }

    fn answer(&self, id: &str, kind: &str) {
        self.record(
            "permission.completed",
            json!({"toolCallId": id, "result": {"kind": kind}}),
        );
    }

    fn next_prompt(&self) {
        send(&self.host, "UserPromptSubmit", json!({"prompt": "Go on"})).succeeds();
    }
}

fn unowned(world: &World) -> Value {
    world.sh("tama status --json").json()["unowned"].clone()
}

#[test]
fn a_call_denied_at_its_prompt_claims_no_save_from_before_or_after_the_answer() {
    for answer in ["cancelled", "denied-interactively-by-user"] {
        let world = World::with(FILES);
        let copilot = Copilot::new(&world);
        copilot.begin("t1", SED);
        copilot.ask("t1");
        world.write("a.txt", "the operator's\n");
        copilot.answer("t1", answer);
        copilot.record("assistant.turn_end", json!({}));
        world.write("b.txt", "the operator's\n");
        copilot.next_prompt();
        assert_eq!(unowned(&world), json!(["a.txt", "b.txt"]), "{answer}");
    }
}

#[test]
fn a_removal_that_a_rule_denied_does_not_claim_the_operators() {
    let world = World::with(FILES);
    let copilot = Copilot::new(&world);
    copilot.begin("t1", "rm a.txt");
    let denial = json!({"toolCallId": "t1", "error": {"code": "denied"}});
    copilot.record("tool.execution_complete", denial);
    fs::remove_file(world.repo.join("a.txt")).unwrap();
    assert_eq!(unowned(&world), json!(["a.txt"]));
}

#[test]
fn a_waiting_call_claims_nothing_until_it_is_approved() {
    let world = World::with(FILES);
    let copilot = Copilot::new(&world);
    copilot.begin("t1", SED);
    copilot.ask("t1");
    world.write("a.txt", "the operator's\n");
    // Another session's hook has to decide whose the save is before there is an answer.
    world
        .session("other")
        .sh("touch a.txt")
        .is_refused("leased");
    assert_eq!(unowned(&world), json!(["a.txt"]));

    copilot.answer("t1", "approved");
    world.write("b.txt", "two\n");
    assert_eq!(unowned(&world), json!(["a.txt"]));
    copilot.hook("PostToolUse", SED);
    assert_eq!(unowned(&world), json!(["a.txt"]));
    assert_eq!(world.held_by("first"), ["b.txt"]);
}

#[test]
fn a_denial_does_not_reach_a_second_try_that_is_not_in_the_transcript_yet() {
    let world = World::with(FILES);
    let copilot = Copilot::new(&world);
    copilot.begin("t1", SED);
    copilot.answer("t1", "cancelled");
    copilot.hook("PreToolUse", SED);
    world.write("a.txt", "two\n");
    copilot.next_prompt();
    assert_eq!(world.held_by("first"), ["a.txt"]);
    assert_eq!(unowned(&world), json!([]));
}

#[test]
fn an_interrupted_command_of_copilots_claims_only_what_changed_before_its_round_ended() {
    let world = World::with(FILES);
    let copilot = Copilot::new(&world);
    copilot.begin("t1", SED);
    world.write("a.txt", "two\n");
    copilot.record("assistant.turn_end", json!({}));
    world.write("b.txt", "the operator's\n");
    copilot.next_prompt();
    assert_eq!(world.held_by("first"), ["a.txt"]);
    assert_eq!(unowned(&world), json!(["b.txt"]));
}

#[test]
fn an_interrupted_command_of_claudes_claims_only_what_changed_before_its_result() {
    let world = World::with(FILES);
    let session = world.session("first");
    let call = session.begin_shell(SED);
    world.write("a.txt", "two\n");
    let result = json!({"type": "tool_result", "tool_use_id": call.id});
    let record = json!({"type": "user", "timestamp": now(), "message": {"content": [result]}});
    world.write(session.transcript(), format!("{record}\n"));
    world.write("b.txt", "the operator's\n");
    session.sh("tama commit -m Two").succeeds();
    assert_eq!(world.last_commit(), ["a.txt"]);
}
