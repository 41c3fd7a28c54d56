//! Each agent's payloads, as captured from it, through `tama hook`.

use std::fs::File;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Outcome, Session, TAMA, World, project, quoted};

/// Those that read why a hook failed. Copilot CLI does not.
const AGENTS: [&str; 6] = ["claude", "codex", "omp", "gemini", "opencode", "pi"];
const LEASED: &str = "edit-lease: BLOCKED: a.txt is leased to session first, which";

/// `agent`'s captured payloads, moved into `world`, each with its name and the files that it leases.
fn captured(world: &World, agent: &str) -> Vec<Value> {
    let lines = world.read(project().join(format!("tests/fixtures/payloads/{agent}.jsonl")));
    let lines = lines.replace("/home/dev/src/sums", world.repo.to_str().unwrap());
    let lines = lines.replace("/home/dev", world.home.to_str().unwrap());
    lines
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

fn leases(world: &World) -> Value {
    world.sh("tama session leases --json").succeeds().json()
}

fn world() -> World {
    World::with(&[("a.txt", "a\n")])
}

fn each_payload_leases_exactly_its_files(agent: &str) {
    let present = [
        "a.txt",
        "m.txt",
        "r.txt",
        "x.txt",
        "deep.txt",
        "sub/kept.txt",
    ];
    let world = World::with(&present.map(|path| (path, "text\n")));
    for case in captured(&world, agent) {
        let host = Session::new(&world, "host", &world.repo);
        let payload = &case["payload"];
        // Gemini CLI's payloads name no call, and its transcript does.
        if payload["hook_event_name"] == "BeforeTool" {
            let call = json!({"id": "call", "status": "scheduled", "args": payload["tool_input"]});
            world.write(
                payload["transcript_path"].as_str().unwrap(),
                format!("{}\n", json!({"toolCalls": [call]})),
            );
        }
        host.hook(agent, payload)
            .succeeds()
            .omits("BLOCKED")
            .omits("cannot");
        let held: Value = leases(&world)["leases"]
            .as_object()
            .unwrap()
            .keys()
            .cloned()
            .collect();
        assert_eq!(held, case["leases"], "{}", case["name"]);
        if held != json!([]) {
            let rival = world.session("rival");
            rival
                .write(held[0].as_str().unwrap(), "x")
                .is_refused("edit-lease: BLOCKED");
        }
    }
}

macro_rules! captured_from {
    ($($agent:ident),+) => {
        mod each_payload_leases_exactly_its_files {$(
            #[test]
            fn $agent() {
                super::each_payload_leases_exactly_its_files(stringify!($agent));
            }
        )+}
    };
}

captured_from!(claude, codex, omp, gemini, opencode, copilot, pi);

#[test]
fn a_refusal_has_the_shape_that_its_agent_reads() {
    let world = world();
    let first = world.session("first");
    first.write("a.txt", "first's\n").succeeds();
    for (agent, name, reason) in [
        (
            "codex",
            "pre-apply-patch-multi",
            "/hookSpecificOutput/permissionDecisionReason",
        ),
        ("omp", "tool_call-edit", "/refusal"),
        ("gemini", "before-replace", "/reason"),
        ("opencode", "before-edit", "/refusal"),
        ("copilot", "PreToolUse-Edit", "/permissionDecisionReason"),
        ("pi", "tool_call-edit", "/refusal"),
    ] {
        let case = captured(&world, agent)
            .into_iter()
            .find(|case| case["name"] == name)
            .unwrap();
        let reply = Session::new(&world, agent, &world.repo)
            .hook(agent, &case["payload"])
            .succeeds()
            .json();
        assert!(
            reply
                .pointer(reason)
                .unwrap()
                .as_str()
                .unwrap()
                .starts_with(LEASED),
            "{reply}"
        );
    }
}

#[test]
fn a_truncated_mistyped_or_oversized_payload_refuses_with_its_cause_and_changes_nothing() {
    let world = world();
    let host = Session::new(&world, "host", &world.repo);
    let before = world.snapshot();
    for agent in AGENTS {
        let hook = format!("{} hook {agent}", quoted(TAMA));
        let mistyped =
            br#"{"hook_event_name": "PreToolUse", "session_id": 7, "event": [], "hook": 7}"#;
        for payload in [
            &b""[..],
            b"{\"session_id\": \"fir",
            b"[]",
            b"\xff\xfe",
            mistyped,
        ] {
            host.spawn(&hook, payload)
                .exits(2)
                .says(&format!("cannot read {agent}'s hook payload"))
                .omits("panicked");
        }
    }
    world
        .sh("tama hook claude < /dev/zero")
        .exits(2)
        .says("claude's hook payload is larger than 64 MiB");
    world.is_as(&before);
}

#[test]
fn an_unreadable_payload_before_no_call_is_told_and_refuses_nothing() {
    let world = world();
    let host = Session::new(&world, "host", &world.repo);
    for event in ["Stop", "UserPromptSubmit", "PostToolUse"] {
        host.event(event, &json!({"cwd": 7}))
            .exits(1)
            .says("cannot read claude's hook payload");
    }
}

#[test]
fn a_write_whose_file_cannot_be_told_is_refused() {
    let world = world();
    let host = Session::new(&world, "host", &world.repo);
    host.begin("Write", json!({"file_path": 7}))
        .admission
        .is_refused("no text at \"file_path\"");
    codex(&host, "PreToolUse", patch("no header"))
        .says("\"deny\"")
        .says("the call names no file");
    let elsewhere = json!({"type": "tool_call", "toolName": "edit", "input": {"input": "[deep.txt#1490]\nREM"}});
    omp(&host, &host.transcript(), elsewhere)
        .says("BLOCKED")
        .says("deep.txt does not exist");
    let searching =
        json!({"tool_name": "replace", "tool_input": {"file_path": "deep.txt", "old_string": "x"}});
    host.hook("gemini", &host.payload("BeforeTool", &searching))
        .says("\"deny\"")
        .says("deep.txt does not exist");
}

#[test]
fn geminis_paths_are_decoded_as_its_tools_decode_them() {
    let world = World::with(&[("p q.txt", "")]);
    let (first, host) = (
        world.session("first"),
        Session::new(&world, "host", &world.repo),
    );
    first.write("p q.txt", "first's\n").succeeds();
    for path in ["p%20q.txt", "@p q.txt"] {
        let call = json!({"tool_name": "write_file", "tool_input": {"file_path": path}});
        host.hook("gemini", &host.payload("BeforeTool", &call))
            .says("is leased to session first");
    }
}

fn omp(host: &Session<'_>, transcript: &Path, event: Value) -> Outcome {
    host.hook(
        "omp",
        &json!({"event": event, "ctx": {"cwd": host.cwd, "sessionId": host.id, "sessionFile": transcript}}),
    )
}

fn omp_write(kind: &str) -> Value {
    json!({"type": kind, "toolName": "write", "toolCallId": "call", "input": {"path": "a.txt"}})
}

/// `edit` sends a whole edit of `a.txt` from a session, and `replace` starts the next in its process.
fn carries_on(edit: impl Fn(&Session<'_>, &dyn Fn()), replace: impl Fn(&mut Session<'_>)) {
    let world = world();
    let mut host = Session::new(&world, "first", &world.repo);
    edit(&host, &|| world.write("a.txt", "first's\n"));
    replace(&mut host);
    let handover = &leases(&world)["handovers"][0];
    assert_eq!(
        json!([handover["path"], handover["from"], handover["to"]]),
        json!(["a.txt", "first", "next"])
    );
    host.spawn("tama commit -m On", b"").succeeds();
    assert_eq!(world.committed("a.txt"), "first's\n");
}

#[test]
fn after_clear_the_next_session_of_claude_or_gemini_has_the_edits() {
    for (agent, tool, [before, after]) in [
        ("claude", "Write", ["PreToolUse", "PostToolUse"]),
        ("gemini", "write_file", ["BeforeTool", "AfterTool"]),
    ] {
        let send = |host: &Session<'_>, event, fields| {
            _ = host.hook(agent, &host.payload(event, &fields)).succeeds()
        };
        let call = json!({"tool_name": tool, "tool_input": {"file_path": "a.txt"}});
        carries_on(
            |host, write| {
                send(host, before, call.clone());
                write();
                send(host, after, call.clone());
            },
            |host| {
                send(host, "SessionEnd", json!({"reason": "clear"}));
                host.id = "next".into();
                send(host, "SessionStart", json!({"source": "clear"}));
            },
        );
    }
}

#[test]
fn after_clear_the_next_session_holds_the_leases() {
    let world = world();
    let mut session = world.session("first");
    session.write("a.txt", "first's\n").succeeds();
    session.end("clear");
    session.id = "next".into();
    session.start("clear").succeeds();
    assert_eq!(world.held_by("next"), ["a.txt"]);
}

#[test]
fn after_new_omps_next_session_has_the_edits() {
    carries_on(
        |host, write| {
            omp(host, &host.transcript(), omp_write("tool_call")).succeeds();
            write();
            omp(host, &host.transcript(), omp_write("tool_result")).succeeds();
        },
        |host| {
            host.id = "next".into();
            omp(
                host,
                &host.transcript(),
                json!({"type": "session_switch", "reason": "new"}),
            )
            .says("session next");
        },
    );
}

#[test]
fn a_session_that_omp_moved_is_read_in_its_new_transcript() {
    let world = world();
    let (first, second) = (
        Session::new(&world, "first", &world.repo),
        world.session("second"),
    );
    let moved = world.home.join("moved.jsonl");
    omp(&first, &first.transcript(), omp_write("tool_call")).succeeds();
    omp(
        &first,
        &moved,
        json!({"type": "tool_call", "toolName": "read"}),
    )
    .succeeds();
    second.write("a.txt", "x").is_refused(LEASED);
    world.write(
        &moved,
        format!(
            "{}\n",
            json!({"message": {"role": "toolResult", "toolCallId": "call"}})
        ),
    );
    second.write("a.txt", "x").succeeds();
}

#[test]
fn a_sub_agent_hears_the_opening_note_of_its_root_session() {
    let world = world();
    let mut host = world.session("root");
    host.event("SubagentStart", &json!({"agent_id": "child"}))
        .says("this is session root");
    world.write(
        world.home.join("root.jsonl"),
        "{\"type\":\"title\"}\n{\"type\":\"session\",\"id\":\"root\"}\n",
    );
    host.id = "child".into();
    omp(
        &host,
        &world.home.join("root/Child.jsonl"),
        json!({"type": "session_start"}),
    )
    .says("this is session root");
}

#[test]
fn a_change_while_omp_asked_for_an_approval_that_was_denied_is_not_the_sessions() {
    let world = world();
    let first = Session::new(&world, "first", &world.repo);
    omp(&first, &first.transcript(), omp_write("tool_call")).succeeds();
    world.write("a.txt", "the operator's\n");
    omp(&first, &first.transcript(), omp_write("tool_execution_end")).succeeds();
    assert_eq!(
        world.sh("tama status --json").json()["unowned"],
        json!(["a.txt"])
    );
}

fn codex(host: &Session<'_>, event: &str, fields: Value) -> Outcome {
    host.hook("codex", &host.payload(event, &fields))
}

fn patch(header: &str) -> Value {
    let command = format!("*** Begin Patch\n{header}\n*** End Patch");
    json!({"tool_name": "apply_patch", "tool_use_id": "exec-1", "tool_input": {"command": command}})
}

#[test]
fn codexs_failed_patch_ends_with_its_script_its_record_or_the_threads_next_call() {
    let record = |time: &str, payload: Value| {
        format!("{}\n", json!({"timestamp": time, "payload": payload}))
    };
    let script = |time, text: &str| {
        record(
            time,
            json!({"type": "custom_tool_call_output", "call_id": "outer", "output": [{"text": text}]}),
        )
    };
    let (past, future) = ("2000-01-01T00:00:00Z", "2999-01-01T00:00:00Z");
    let item = |id: &str| {
        record(
            future,
            json!({"type": "item_completed", "item": {"id": id}}),
        )
    };
    let world = world();
    let (first, second) = (
        Session::new(&world, "first", &world.repo),
        world.session("second"),
    );
    let is_free_after = |transcript: &str| {
        world.write(first.transcript(), "");
        codex(&first, "PreToolUse", patch("*** Update File: a.txt")).omits("BLOCKED");
        world.write(first.transcript(), transcript);
        let call = second.begin_write("a.txt");
        second.finish(&call).succeeds();
        call.admission.status == 0
    };
    assert!(is_free_after(&script(future, "Script failed")));
    assert!(is_free_after(&item("exec-1")));
    assert!(!is_free_after(&item("exec-10")));
    assert!(!is_free_after(&script(past, "Script completed")));
    assert!(!is_free_after(&script(
        future,
        "Script running with cell ID 1"
    )));
    assert!(!is_free_after(script(future, "Script failed").trim_end()));
    codex(
        &first,
        "PreToolUse",
        json!({"tool_name": "Bash", "tool_input": {"command": "ls"}}),
    )
    .succeeds();
    second.write("a.txt", "x").succeeds();
}

#[test]
fn under_codexs_daemon_a_session_runs_while_its_thread_is_locked_and_clear_passes_nothing_on() {
    let world = world();
    let probe = world.home.join(".codex/thread-writer-locks/first.lock");
    world.write(&probe, "");
    let lock = File::open(probe).unwrap();
    lock.lock().unwrap();
    let mut daemon = Session::new(&world, "first", &world.repo);
    codex(&daemon, "PreToolUse", patch("*** Update File: a.txt")).succeeds();
    world.write("a.txt", "first's\n");
    codex(&daemon, "PostToolUse", patch("*** Update File: a.txt")).succeeds();

    daemon.id = "next".into();
    codex(&daemon, "SessionStart", json!({"source": "clear"})).says("this is session next");
    codex(&daemon, "PreToolUse", patch("*** Update File: a.txt"))
        .says(&format!("{LEASED} runs now"));
    daemon
        .spawn("CODEX_SESSION_ID=next tama commit -m Taken a.txt", b"")
        .is_refused("a.txt");
    lock.unlock().unwrap();
    codex(&daemon, "PreToolUse", patch("*** Update File: a.txt"))
        .says(&format!("{LEASED} has ended"));
    daemon
        .spawn("CODEX_SESSION_ID=next tama session adopt --from first", b"")
        .succeeds();
    daemon
        .spawn("CODEX_SESSION_ID=next tama commit -m On", b"")
        .succeeds();
    assert_eq!(world.committed("a.txt"), "first's\n");
}
