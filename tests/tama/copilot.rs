//! What is particular to Copilot CLI: its hook file, its replies, and the events that it leaves out.

use serde_json::{Value, json};

use crate::support::{Outcome, Session, World, quoted};

const A: &[(&str, &str)] = &[("a.txt", "one\n")];

pub fn send(host: &Session<'_>, event: &str, mut payload: Value) -> Outcome {
    payload["hook_event_name"] = event.into();
    payload["cwd"] = json!(host.cwd);
    if payload["session_id"].is_null() {
        payload["session_id"] = json!(host.id);
    }
    host.hook("copilot", &payload)
}

fn edit() -> Value {
    json!({"tool_name": "Edit", "tool_input": {"path": "a.txt"}})
}

fn edit_a(world: &World, host: &Session<'_>) {
    send(host, "PreToolUse", edit()).succeeds();
    world.write("a.txt", "two\n");
    send(host, "PostToolUse", edit()).succeeds();
}

/// Runs the command that `tama install` registered for `event`, with these variables.
fn run_registered(world: &World, variables: &str, event: &str, payload: &Value) -> Outcome {
    let hooks: Value = serde_json::from_str(&world.read(".github/hooks/tama.json")).unwrap();
    let command = quoted(hooks["hooks"][event][0]["bash"].as_str().unwrap());
    Session::new(world, "host", &world.repo).spawn(
        &format!("{variables} bash -c {command}"),
        payload.to_string().as_bytes(),
    )
}

#[test]
fn an_unreadable_payload_or_a_missing_binary_refuses_with_status_0_so_that_the_reason_is_read() {
    let world = World::unprotected(A);
    let binary = world.install_copy("--agent copilot");
    let reason = || {
        let payload = json!({"hook_event_name": "PreToolUse", "session_id": 7});
        let reply = run_registered(&world, "COPILOT_PROJECT_DIR=.", "PreToolUse", &payload)
            .succeeds()
            .json();
        assert_eq!(reply["permissionDecision"], "deny");
        reply["permissionDecisionReason"].to_string()
    };
    assert!(reason().contains("cannot read copilot's hook payload"));
    std::fs::remove_file(binary).unwrap();
    assert!(reason().contains("tama is missing"));
}

#[test]
fn vs_code_runs_the_same_file_and_is_told_but_never_refused() {
    let world = World::unprotected(A);
    let binary = world.install_copy("--agent copilot");
    let other = world.session("other");
    other.write("a.txt", "other's\n").succeeds();
    let start = json!({"hookEventName": "SessionStart", "sessionId": "s", "cwd": world.repo});
    let call = json!({"hook_event_name": "PreToolUse", "session_id": "s", "cwd": world.repo,
        "tool_name": "create_file", "tool_input": {"filePath": "a.txt"}});
    // It has this variable if Copilot CLI's shell started it.
    let run = |event, payload| run_registered(&world, "COPILOT_CLI=1", event, payload);
    run("SessionStart", &start)
        .succeeds()
        .says("does not support this program");
    assert_eq!(run("PreToolUse", &call).succeeds().text(), "");
    std::fs::remove_file(binary).unwrap();
    assert_eq!(run("PreToolUse", &call).succeeds().text(), "");
}

#[test]
fn until_it_is_registered_it_works_as_the_operator_and_claudes_entries_say_how_to_register_it() {
    let world = World::with(A);
    let other = world.session("other");
    let start = json!({"hook_event_name": "SessionStart", "session_id": "s", "timestamp": "now", "cwd": world.repo});
    let claudes_entry = || {
        Session::new(&world, "host", &world.repo)
            .spawn("COPILOT_PROJECT_DIR=. tama", start.to_string().as_bytes())
    };
    claudes_entry()
        .succeeds()
        .says("\"progress\"")
        .says("tama install --agent copilot");
    other.write("a.txt", "two\n").succeeds();
    world.sh("COPILOT_CLI=1 git commit -am Two").succeeds();

    world.sh("tama install --agent copilot").succeeds();
    assert_eq!(claudes_entry().succeeds().text(), "");
    // Its hooks are not loaded, as in a folder that it does not trust.
    other.write("a.txt", "three\n").succeeds();
    world
        .sh("COPILOT_CLI=1 git commit -am Three")
        .is_refused("tama doctor");
}

#[test]
fn the_doctor_says_when_the_folder_is_not_trusted_or_hooks_are_off() {
    let world = World::unprotected(A);
    world
        .sh("tama install --agent copilot")
        .succeeds()
        .says("until you trust this folder");
    world
        .sh("tama doctor")
        .exits(1)
        .says("until you trust this folder");
    world.sh("COPILOT_ALLOW_ALL=true tama doctor").succeeds();
    let config = format!("// A comment.\n{}", json!({"trustedFolders": [world.repo]}));
    world.write(world.home.join(".copilot/config.json"), config);
    world.sh("tama doctor").succeeds();
    world.write(
        world.home.join(".copilot/settings.json"),
        r#"{"disableAllHooks": true}"#,
    );
    world
        .sh("tama doctor")
        .exits(1)
        .says("sets disableAllHooks");
}

#[test]
fn a_denied_edit_ends_with_its_round_in_the_transcript_and_a_later_save_is_the_operators() {
    let world = World::with(A);
    let (copilot, other) = (
        Session::new(&world, "first", &world.repo),
        world.session("other"),
    );
    let transcript = world.home.join(".copilot/session-state/first/events.jsonl");
    let round_ends = |time: &str, subagent: Option<&str>| {
        let record = json!({"type": "assistant.turn_end", "timestamp": time, "agentId": subagent});
        world.write(&transcript, format!("{record}\n"));
    };
    round_ends("2000-01-01T00:00:00Z", None);
    send(&copilot, "PreToolUse", edit()).succeeds();
    other
        .write("a.txt", "x")
        .is_refused("leased to session first");
    round_ends("2999-01-01T00:00:00Z", Some("sub-agent"));
    other
        .write("a.txt", "x")
        .is_refused("leased to session first");

    round_ends(&jiff::Timestamp::now().to_string(), None);
    // The clock of file times is coarse.
    std::thread::sleep(std::time::Duration::from_millis(20));
    world.write("a.txt", "the operator's\n");
    send(
        &copilot,
        "UserPromptSubmit",
        json!({"prompt": "I did it myself"}),
    )
    .succeeds();
    assert_eq!(
        world.sh("tama status --json").json()["unowned"],
        json!(["a.txt"])
    );
}

#[test]
fn clear_hands_the_edits_over_and_new_leaves_them_with_the_session_that_still_runs() {
    let world = World::with(A);
    let mut host = Session::new(&world, "first", &world.repo);
    edit_a(&world, &host);
    host.id = "beside".into();
    send(&host, "SessionStart", json!({"source": "new"})).succeeds();
    send(&host, "PreToolUse", edit()).says("leased to session first, which runs now");

    send(
        &host,
        "SessionEnd",
        json!({"session_id": "first", "reason": "user_exit"}),
    )
    .succeeds();
    host.id = "next".into();
    send(&host, "SessionStart", json!({"source": "new"})).succeeds();
    assert_eq!(world.held_by("next"), ["a.txt"]);
}

#[test]
fn a_nested_subagent_acts_as_its_own_session_among_several_in_one_process() {
    let world = World::with(A);
    let mut host = Session::new(&world, "first", &world.repo);
    send(&host, "SessionStart", json!({})).succeeds();
    let start = json!({"sessionId": "first", "agent_id": "child", "parent_agent_id": "first", "cwd": world.repo});
    host.hook("copilot", &start).says("this is session first");
    host.id = "beside".into();
    send(&host, "SessionStart", json!({"source": "new"})).succeeds();

    let mut call = edit();
    call["session_id"] = "grandchild".into();
    call["agent_id"] = "grandchild".into();
    call["parent_agent_id"] = "child".into();
    send(&host, "PreToolUse", call).succeeds();
    assert_eq!(world.held_by("first"), ["a.txt"]);
}

#[test]
fn a_background_command_is_watched_across_turns_until_any_sign_of_its_end() {
    let result = |text: &str| json!({"text_result_for_llm": text});
    let poll = |tool: &str, text: &str| json!({"tool_name": tool, "tool_input": {"shellId": "7"}, "tool_result": result(text)});
    for (event, payload, is_over) in [
        (
            "PostToolUse",
            poll(
                "read_bash",
                "<command with shellId: 7 is still running after 5 seconds.>",
            ),
            false,
        ),
        (
            "Notification",
            json!({"message": "Shell command \"x\" (shellId: 70) has completed successfully."}),
            false,
        ),
        (
            "Notification",
            json!({"message": "Shell command \"x\" (shellId: 7) has completed successfully."}),
            true,
        ),
        (
            "PostToolUse",
            poll("read_bash", "<b>\n<shellId: 7 completed with exit code 0>"),
            true,
        ),
        (
            "PostToolUse",
            poll("stop_bash", "<command with id: 7 stopped>"),
            true,
        ),
    ] {
        let world = World::with(A);
        let host = Session::new(&world, "first", &world.repo);
        let mut call =
            json!({"tool_name": "Bash", "tool_input": {"command": "sleep 9; echo two > a.txt"}});
        send(&host, "PreToolUse", call.clone()).succeeds();
        call["tool_result"] = result("<command started in background with shellId: 7>");
        send(&host, "PostToolUse", call).succeeds();
        send(&host, "Stop", json!({})).succeeds();
        send(&host, event, payload.clone()).succeeds();
        world.write("a.txt", "two\n");
        let unowned = world.sh("tama status --json").json()["unowned"].clone();
        assert_eq!(unowned == json!(["a.txt"]), is_over, "{payload}");
    }
}

#[test]
fn the_sessions_name_is_its_task() {
    let world = World::with(A);
    let folder = world.home.join(".copilot/session-state/first");
    world.write(folder.join("events.jsonl"), "");
    let host = Session::new(&world, "first", &world.repo);
    edit_a(&world, &host);
    for (yaml, name) in [
        ("Fix it", "Fix it"),
        ("'Fix: it''s off'", "Fix: it's off"),
        (r#""Say \"a\"""#, "Say \"a\""),
    ] {
        world.write(
            folder.join("workspace.yaml"),
            format!("client_name: cli\nname: {yaml}\n"),
        );
        assert_eq!(
            world.sh("tama status --json").json()["sessions"][0]["task"],
            name
        );
    }
}
