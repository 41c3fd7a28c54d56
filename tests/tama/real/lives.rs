//! Every way in which a call or a session goes on, or ends.

use serde_json::{Value, json};

use super::{holder, until};
use crate::support::{Agent, World, agents_folder, project, quoted};

with_each!(delegates_fails_ends_resumes_and_crashes: claude, codex, omp, gemini, opencode, copilot, pi);
with_each!(a_background_commands_write_is_its_sessions: claude, codex, omp, gemini, opencode, copilot, pi);

fn delegates_fails_ends_resumes_and_crashes(name: &'static str) {
    let world = World::for_agents(&[("a.txt", "a\n"), ("b.txt", "b\n")]);
    let (other, agent) = (world.session("other"), world.agent(name));
    let id = agent.id.clone();

    agent.edit("a.txt", "a", "parent's").succeeds();
    if name == "pi" {
        // It has no sub-agents.
        agent.write("new.txt", "parent's\n").succeeds();
    } else {
        agent.delegate(&[
            json!({"read": "a.txt"}),
            json!({"edit": "a.txt", "old": "parent's", "new": "sub-agent's"}),
            json!({"shell": "echo sub-agent > new.txt"}),
        ]);
        // Gemini CLI tells of no sub-agent's start.
        assert!(name == "gemini" || agent.sub_agent_was_briefed("echo sub-agent"));
    }
    agent.sh("tama commit -m Delegated").succeeds();
    assert_eq!(
        (world.last_commit(), world.status()),
        (vec!["a.txt".into(), "new.txt".into()], String::new())
    );

    // The first write fails after its hook has run, since its folder is a file.
    agent
        .write("b.txt/inner.txt", "never\n")
        .exits(1)
        .omits("BLOCKED");
    agent
        .edit("b.txt", "not in the file", "never")
        .exits(1)
        .omits("BLOCKED");
    // OpenCode tells of a failure without waiting for tama to hear it.
    other
        .sh("tama session wait --path b.txt/inner.txt && tama session wait --path b.txt")
        .succeeds();
    other.write("b.txt", "other's\n").succeeds();
    other.sh("tama commit -m Other").succeeds();

    agent.write("kept.txt", "before the end\n").succeeds();
    agent.quit();
    other
        .write("kept.txt", "x")
        .is_refused(&format!("session {id}, which has ended"));

    let resume: &[&str] = match name {
        "codex" => &["resume", "--last"],
        "gemini" => &["--resume=latest"],
        _ => &["--continue"],
    };
    let agent = world.agent_with(name, resume);
    assert_eq!(agent.id, id);
    other
        .write("kept.txt", "x")
        .is_refused(&format!("session {id}, which runs now"));
    agent
        .edit("kept.txt", "before the end", "resumed")
        .succeeds();

    drop(agent);
    let refusal = other.write("kept.txt", "x");
    world
        .sh(&refusal
            .is_refused("which has ended")
            .offered("tama session handover"))
        .succeeds();
    other.sh("tama commit -m Rescued").succeeds();
    assert_eq!(world.committed("kept.txt"), "resumed\n");
}

fn in_background(agent: &Agent, command: &str) -> Value {
    match agent.name {
        "claude" => json!({"shell": command, "background": true}),
        "codex" => {
            let call = json!({"cmd": command, "yield_time_ms": 250});
            json!({"tool": "exec", "input": format!("text(await tools.exec_command({call}))")})
        }
        "omp" => {
            json!({"tool": "bash", "input": {"i": "Running", "command": command, "async": true}})
        }
        "gemini" => {
            json!({"tool": "run_shell_command", "input": {"command": command, "is_background": true}})
        }
        "copilot" => {
            json!({"tool": "bash", "input": {"command": command, "description": "Running", "mode": "async"}})
        }
        _ => json!({"shell": format!("({command}) >/dev/null 2>&1 &")}),
    }
}

fn a_background_commands_write_is_its_sessions(name: &'static str) {
    let world = World::for_agents(&[("late.txt", "early\n")]);
    let (other, agent) = (world.session("other"), world.agent(name));
    agent
        .play(&in_background(
            &agent,
            &format!("{}; echo late > late.txt", until("[ -e ../go ]")),
        ))
        .succeeds();
    world.write("notes.txt", "the operator's\n");
    world.write("../go", "");
    agent.sh(&until("grep -q late late.txt")).succeeds();
    other
        .write("late.txt", "x")
        .is_refused("edit-lease: BLOCKED");
    assert_eq!(holder(&world, "late.txt").as_ref(), Some(&agent.id));
    agent.sh("tama commit -m Late").succeeds();
    assert_eq!(
        (world.committed("late.txt"), world.status()),
        ("late\n".into(), "?? notes.txt\n".into())
    );
}

#[test]
#[ignore = "needs the agents"]
fn a_call_that_the_users_own_hook_refuses_frees_its_lease() {
    let world = World::for_agents(&[("a.txt", "a\n")]);
    let veto = json!({"hooks": [{"type": "command", "command": "if grep -q vetoed; then echo Vetoed >&2; exit 2; fi"}]});
    world.write(
        world.home.join(".claude/settings.json"),
        json!({"hooks": {"PreToolUse": [veto]}}).to_string(),
    );
    world.write(
        world.home.join(".gemini/settings.json"),
        json!({"hooks": {"BeforeTool": [veto]}}).to_string(),
    );
    world.write(
        world.home.join(".codex/hooks.json"),
        json!({"hooks": {"PreToolUse": [veto]}}).to_string(),
    );
    for folder in [".omp", ".pi"] {
        world.write(
        world.home.join(folder).join("agent/extensions/veto.js"),
        "export default (pi) => pi.on('tool_call', ({ input }) => \
         JSON.stringify(input).includes('vetoed') ? { block: true, reason: 'Vetoed' } : undefined);",
    );
    }
    let other = world.session("other");
    for name in ["claude", "codex", "omp", "gemini", "pi"] {
        let agent = world.agent(name);
        agent.write("a.txt", "vetoed\n").is_refused("Vetoed");
        other.write("a.txt", name).succeeds();
        other.sh("tama commit -m Other").succeeds();
    }
}

#[test]
#[ignore = "needs the agents"]
fn in_codexs_sandbox_reading_verbs_work_and_writing_verbs_ask_for_approval() {
    let world = World::for_agents(&[("a.txt", "a\n"), ("b.txt", "b\n")]);
    let (other, codex) = (world.session("other"), world.agent("codex"));
    other.write("b.txt", "other's\n").succeeds();
    codex.sandboxed("echo Codex > a.txt").succeeds();
    codex.sandboxed("touch .git/probe").is_refused("Read-only");

    codex
        .sandboxed("tama status")
        .succeeds()
        .says(codex.short_id())
        .says("other  claude  working")
        .omits("ended");
    codex
        .sandboxed("tama diff")
        .succeeds()
        .says("+Codex")
        .omits("other's");
    codex
        .sandboxed("tama session leases")
        .succeeds()
        .says("b.txt  held by other");
    codex
        .sandboxed("tama session wait --path a.txt")
        .succeeds()
        .says("is this session's");
    codex
        .sandboxed("tama session wait --path b.txt --timeout 1")
        .is_refused("still leased to session other");
    codex
        .sandboxed("tama standing list && tama reviews list && tama restore --list")
        .succeeds();

    codex
        .sandboxed("tama try -- cat a.txt b.txt")
        .succeeds()
        .says("Codex\nb\n");
    codex
        .sandboxed("echo again >> a.txt && tama try -- cat a.txt")
        .succeeds()
        .says("Codex\nagain\n");

    let handover = format!(
        "tama session handover --path a.txt --from {} --to other",
        codex.id
    );
    for verb in ["tama commit -m Own", "tama stage", &handover] {
        codex.sandboxed(verb).is_refused("with approval");
    }
    codex.sh("tama commit -m Own").succeeds();
    assert_eq!(
        (world.last_commit(), world.status()),
        (vec!["a.txt".into()], " M b.txt\n".into())
    );
    codex.quit();

    world.write(
        ".codex/rules/tama.rules",
        "prefix_rule(pattern=[\"tama\", \"commit\"], decision=\"allow\")\n",
    );
    let allowed = world.agent("codex");
    allowed.write("a.txt", "unasked\n").succeeds();
    allowed
        .play(&json!({"shell": "tama commit -m Unasked", "escalate": false}))
        .succeeds();
    assert_eq!(world.committed("a.txt"), "unasked\n");
}

#[test]
#[ignore = "needs the agents"]
fn an_agent_started_from_anothers_shell_is_judged_as_itself() {
    let world = World::for_agents(&[]);
    let outer = world.agent("claude");
    outer.write("outer.txt", "outer\n").succeeds();
    let steps = json!([
        {"write": "outer.txt", "content": "inner\n"},
        {"write": "inner.txt", "content": "inner\n"},
        {"shell": "tama commit -m Inner"},
    ]);
    let (drive, agents) = (
        quoted(project().join("tests/rig/drive")),
        quoted(agents_folder()),
    );
    let place =
        "--home ~ --cwd . --path \"$PATH\" --env CLAUDE_CODE_SESSION_ID=$CLAUDE_CODE_SESSION_ID";
    let nested = outer.sh(&format!(
        "AGENTS_DIR={agents} {drive} omp {} {place}",
        quoted(steps.to_string())
    ));
    nested
        .succeeds()
        .says(&format!("outer.txt is leased to session {}", outer.id));
    assert_eq!(
        (world.last_commit(), world.status()),
        (vec!["inner.txt".into()], "?? outer.txt\n".into())
    );
}

#[test]
#[ignore = "needs the agents"]
fn omps_sub_agent_acts_as_a_session_that_keeps_no_transcript() {
    let world = World::for_agents(&[]);
    let omp = world.agent_with("omp", &["--no-session"]);
    omp.write("a.txt", "parent's\n").succeeds();
    omp.delegate(&[json!({"write": "a.txt", "content": "sub-agent's\n"})]);
    omp.sh("tama commit -m Delegated").succeeds();
    assert_eq!(world.committed("a.txt"), "sub-agent's\n");
}

#[test]
#[ignore = "needs the agents, bubblewrap and socat"]
fn in_claudes_sandbox_a_commit_is_reviewed_and_scored() {
    let world = World::for_agents(&[("a.txt", "a\n"), ("b.txt", "b\n")]);
    world.write(
        world.home.join(".claude/settings.json"),
        json!({"sandbox": {"enabled": true}}).to_string(),
    );
    let (other, claude) = (world.session("other"), world.agent("claude"));
    claude.sh("touch ~/probe").is_refused("Read-only");
    other.write("b.txt", "other's\n").succeeds();
    claude
        .sh("echo one > a.txt && git commit -am Swept")
        .is_refused("b.txt: edits of session other")
        .omits("ended");
    claude
        .sh("git commit -m Plain a.txt")
        .succeeds()
        .omits("no evidence");
    claude.write("a.rs", crate::standing::UGLY).succeeds();
    claude
        .sh("tama try -- cat a.rs b.txt && tama commit -m Own")
        .succeeds()
        .omits("other's")
        .omits("no evidence");
    assert_eq!(
        (world.last_commit(), world.status()),
        (vec!["a.rs".into()], " M b.txt\n".into())
    );
    assert_eq!(crate::standing::points(&world, &claude.id), (2, 0));
}
