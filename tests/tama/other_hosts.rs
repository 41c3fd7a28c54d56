//! Programs that read Claude Code's settings, but leave out `args` or send other payloads.

use serde_json::{Value, json};

use crate::support::{Outcome, Session, TAMA, World, quoted};

const A: &[(&str, &str)] = &[("a.txt", "one\n")];
const WARNING: &str = "tama does not protect this session";

/// Each program's start of a session, and an edit of `a.txt`.
fn payloads(world: &World) -> [[Value; 2]; 3] {
    let (cwd, time) = (&world.repo, "2026-01-02T11:50:55.719Z");
    let copilot = [
        json!({"hook_event_name": "SessionStart", "session_id": "s", "timestamp": time, "cwd": cwd, "source": "new"}),
        json!({"hook_event_name": "PreToolUse", "session_id": "s", "timestamp": time, "cwd": cwd,
            "tool_name": "Edit", "tool_input": {"path": "a.txt"}}),
    ];
    let vs_code = [
        json!({"hookEventName": "SessionStart", "sessionId": "s", "timestamp": time, "cwd": cwd}),
        json!({"hookEventName": "PreToolUse", "sessionId": "s", "timestamp": time, "cwd": cwd, "tool_name": "editFiles"}),
    ];
    let cursor = [
        json!({"hook_event_name": "sessionStart", "conversation_id": "s", "cursor_version": "2.4.0", "workspace_roots": [cwd]}),
        json!({"hook_event_name": "preToolUse", "conversation_id": "s", "cursor_version": "2.4.0", "tool_name": "Write"}),
    ];
    [copilot, vs_code, cursor]
}

fn send(world: &World, command: &str, payload: &Value) -> Outcome {
    let command = format!("sh -c {}", quoted(command));
    Session::new(world, "host", &world.repo).spawn(&command, payload.to_string().as_bytes())
}

#[test]
fn with_or_without_args_they_are_told_once_and_never_refused() {
    let world = World::with(A);
    let first = world.session("first");
    first.write("a.txt", "two\n").succeeds();
    for command in ["tama", "tama hook claude"] {
        for [start, edit] in payloads(&world) {
            let reply = send(&world, command, &start).succeeds().json();
            assert!(
                reply["additionalContext"]
                    .as_str()
                    .unwrap()
                    .contains(WARNING)
            );
            assert_eq!(send(&world, command, &edit).succeeds().text(), "");
        }
    }
    for unknown in [json!({"event": 1}), json!({"cwd": 1})] {
        assert_eq!(send(&world, "tama", &unknown).succeeds().text(), "");
    }
    let old_claude = first.payload("SessionStart", &json!({}));
    send(&world, "tama", &old_claude).succeeds().says(WARNING);
}

#[test]
fn in_a_checkout_without_tama_they_are_told_nothing() {
    let world = World::unprotected(A);
    for [start, _] in payloads(&world) {
        assert_eq!(send(&world, "tama", &start).succeeds().text(), "");
    }
}

#[test]
fn claude_code_stays_protected_if_it_gains_a_field_of_theirs() {
    let world = World::with(A);
    let (first, second) = (world.session("first"), world.session("second"));
    first.write("a.txt", "two\n").succeeds();
    let fields =
        json!({"timestamp": 1, "tool_name": "Write", "tool_input": {"file_path": "a.txt"}});
    let payload = second.payload("PreToolUse", &fields).to_string();
    let hook = format!("CLAUDE_CODE_SESSION_ID=second {} hook claude", quoted(TAMA));
    second
        .spawn(&hook, payload.as_bytes())
        .says("leased to session first");
}

#[test]
fn copilots_command_passes_with_an_odd_path_and_without_the_binary() {
    let world = World::unprotected(A);
    let binary = world.install_copy("--agent claude");
    let settings: Value = serde_json::from_str(&world.read(".claude/settings.local.json")).unwrap();
    let command = |event: &str| {
        settings["hooks"][event][0]["hooks"][0]["bash"]
            .as_str()
            .unwrap()
    };
    let [[start, edit], ..] = payloads(&world);
    send(&world, command("SessionStart"), &start)
        .succeeds()
        .says(WARNING);
    std::fs::remove_file(binary).unwrap();
    send(&world, command("SessionStart"), &start).succeeds();
    send(&world, command("PreToolUse"), &edit).succeeds();
}

#[test]
fn typed_without_arguments_tama_still_prints_its_usage() {
    let world = World::empty();
    for command in ["tama", "echo text | tama", "mkfifo open && tama <>open"] {
        world.sh(command).exits(2).says("Usage:");
    }
}

#[test]
fn the_doctor_reports_a_claude_code_that_ignores_args() {
    let world = World::with(A);
    let doctor = |version: &str| {
        world.script("../bin/claude", &format!("echo '{version} (Claude Code)'"));
        world.sh("PATH=~/../bin:$PATH tama doctor")
    };
    doctor("2.1.138")
        .exits(1)
        .says("2.1.138, which is too old")
        .says("2.1.139 or later");
    doctor("2.0.999").exits(1);
    doctor("2.1.139").succeeds();
    doctor("2.1.1000").succeeds();
}
