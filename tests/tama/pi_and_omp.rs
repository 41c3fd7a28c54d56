//! What is particular to pi, and OMP's services.

use serde_json::{Value, json};

use crate::support::{Outcome, Session, World};

const A: &[(&str, &str)] = &[("a.txt", "one\n")];

fn pi(host: &Session<'_>, event: Value) -> Outcome {
    let ctx = json!({"cwd": host.cwd, "sessionId": host.id, "sessionFile": host.transcript()});
    host.hook("pi", &json!({"event": event, "ctx": ctx}))
}

fn call(kind: &str, tool: &str, path: &str) -> Value {
    json!({"type": kind, "toolName": tool, "toolCallId": "call", "input": {"path": path}})
}

#[test]
fn pis_edits_go_to_a_new_or_forked_session_and_stay_after_a_reload_or_a_resume() {
    for (reason, next, holder, runs) in [
        ("new", "next", "next", true),
        ("fork", "next", "next", true),
        ("reload", "first", "first", true),
        ("resume", "next", "first", false),
    ] {
        let world = World::with(A);
        let mut host = Session::new(&world, "first", &world.repo);
        pi(&host, call("tool_call", "edit", "a.txt")).succeeds();
        world.write("a.txt", "two\n");
        pi(&host, call("tool_result", "edit", "a.txt")).succeeds();
        pi(&host, json!({"type": "session_shutdown", "reason": reason})).succeeds();
        host.id = next.into();
        pi(&host, json!({"type": "session_start", "reason": reason})).succeeds();
        let state = if runs { "runs now" } else { "has ended" };
        world
            .session("other")
            .write("a.txt", "x")
            .is_refused(&format!("session {holder}, which {state}"));
    }
}

#[test]
fn pis_paths_are_resolved_as_its_tools_resolve_them() {
    let world = World::with(&[("p q.txt", ""), ("it’s.txt", "")]);
    let (first, host) = (
        world.session("first"),
        Session::new(&world, "host", &world.repo),
    );
    first.write("p q.txt", "first's\n").succeeds();
    let url = format!("file://{}/p%20q.txt", world.repo.display());
    for path in [&url, "~/../repo/p q.txt"] {
        pi(&host, call("tool_call", "write", path)).says("is leased to session first");
    }
    pi(&host, call("tool_call", "write", "@p q.txt")).omits("BLOCKED");
    // pi would edit the file with the curly apostrophe.
    pi(&host, call("tool_call", "edit", "it's.txt")).says("it's.txt does not exist");
    pi(
        &host,
        call("tool_call", "edit", "written-in-this-reply.txt"),
    )
    .omits("BLOCKED");
}

#[test]
fn an_agent_that_needs_the_root_is_told_so_when_its_hooks_are_not_loaded() {
    let world = World::with(A);
    for (marker, agent) in [("PI_CODING_AGENT", "pi"), ("GEMINI_CLI", "gemini")] {
        world
            .sh(&format!("{marker}=1 tama commit -m x"))
            .says("started in a subdirectory")
            .says(&format!("tama install --user --agent {agent}\n"));
    }
    world
        .sh("CLAUDECODE=1 tama commit -m x")
        .says("is unprotected")
        .omits("subdirectory");
}

#[test]
fn the_doctor_says_when_pi_does_not_trust_the_folder() {
    let world = World::unprotected(A);
    world
        .sh("tama install --agent pi")
        .succeeds()
        .says("Start pi in the checkout's root");
    let write = |file: &str, json: Value| {
        world.write(world.home.join(".pi/agent").join(file), json.to_string())
    };
    world
        .sh("tama doctor")
        .exits(1)
        .says("pi runs unprotected until you trust this folder");
    write("settings.json", json!({"defaultProjectTrust": "always"}));
    world.sh("tama doctor").succeeds();
    write(
        "trust.json",
        json!({"/": true, world.repo.to_str().unwrap(): false}),
    );
    let diagnosis = world.sh("tama doctor");
    world
        .sh(&diagnosis.exits(1).offered("tama install --user"))
        .succeeds();
    world.sh("tama doctor").succeeds();
}

#[test]
fn pis_session_name_is_its_task() {
    let world = World::with(A);
    let host = Session::new(&world, "first", &world.repo);
    pi(
        &host,
        json!({"type": "before_agent_start", "prompt": "Hello"}),
    )
    .succeeds();
    world.write(
        host.transcript(),
        "{\"type\":\"session_info\",\"name\":\"Named\"}\n",
    );
    assert_eq!(
        world.sh("tama status --json").json()["sessions"][0]["task"],
        "Named"
    );
}

#[test]
fn an_omp_service_is_watched_across_turns_for_as_long_as_its_process_runs() {
    for (state, running, is_watched) in [
        ("ready", json!([{"id": "service-7"}]), true),
        ("ready", json!([]), false),
        ("exited", json!([{"id": "service-7"}]), false),
    ] {
        let world = World::with(A);
        let host = Session::new(&world, "first", &world.repo);
        let input = json!({"command": "sleep 9; echo two > a.txt", "name": "web"});
        let details = json!({"service": {"name": "web", "state": state, "pid": 7}});
        for kind in ["tool_call", "tool_result", "agent_end"] {
            let event = json!({"type": kind, "toolName": "bash", "toolCallId": "call", "input": input, "details": details});
            let ctx = json!({"cwd": host.cwd, "sessionId": host.id, "jobs": {"running": running}});
            host.hook("omp", &json!({"event": event, "ctx": ctx}))
                .succeeds();
        }
        world.write("a.txt", "two\n");
        let unowned = world.sh("tama status --json").json()["unowned"].clone();
        assert_eq!(unowned == json!([]), is_watched, "{state} {running}");
    }
}
