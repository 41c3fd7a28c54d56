//! Each agent's writing tools, beyond its plain write and edit.

use serde_json::{Value, json};

use super::holder;
use crate::support::{Agent, Outcome, World};

const FILES: [(&str, &str); 4] = [
    ("moved.txt", "m\n"),
    ("removed.txt", "r\n"),
    ("changed.txt", "c\n"),
    ("held.txt", "h\n"),
];
const CHANGES: &str = "*** Add File: added.txt\n+a\n*** Delete File: removed.txt\n*** Update File: changed.txt\n@@\n-c\n+C";
const HELD: &str = "held.txt is leased to session other";

fn patch(body: &str) -> String {
    format!("*** Begin Patch\n{body}\n*** End Patch")
}

#[track_caller]
fn holds_and_commits(world: &World, agent: &Agent, paths: &[&str]) {
    for path in paths {
        assert_eq!(holder(world, path).as_ref(), Some(&agent.id), "{path}");
    }
    agent.sh("tama commit -m Own").succeeds();
    assert_eq!(world.last_commit(), paths);
    assert_eq!(world.status(), " M held.txt\n");
}

/// A world in which another session's edit of `held.txt` is uncommitted.
fn beside_another(files: &[(&str, &str)], story: impl FnOnce(&World)) {
    let world = World::for_agents(&[&FILES, files].concat());
    let other = world.session("other");
    other.write("held.txt", "other's\n").succeeds();
    story(&world);
    assert_eq!(world.read("held.txt"), "other's\n");
}

/// A patch takes all of its leases or none, and a rename edits both paths.
fn patches(name: &'static str, arguments: &[&str], apply: fn(&Agent, String) -> Outcome) {
    beside_another(&[], |world| {
        let agent = world.agent_with(name, arguments);
        let moving = |to: &str| {
            patch(&format!(
                "{CHANGES}\n*** Update File: moved.txt\n*** Move to: {to}\n@@\n-m\n+M"
            ))
        };
        apply(&agent, moving("held.txt")).is_refused(HELD);
        assert_eq!(
            (holder(world, "changed.txt"), world.status()),
            (None, " M held.txt\n".into())
        );
        apply(
            &agent,
            patch("*** Update File: changed.txt\n@@\n-not in the file\n+never"),
        )
        .omits("BLOCKED");
        world.sh("tama session wait --path changed.txt").succeeds();
        apply(&agent, moving("sub/new name.txt")).succeeds();
        holds_and_commits(
            world,
            &agent,
            &[
                "added.txt",
                "changed.txt",
                "moved.txt",
                "removed.txt",
                "sub/new name.txt",
            ],
        );
    });
}

#[test]
#[ignore = "needs the agents"]
fn codexs_patch() {
    patches("codex", &[], |codex, text| {
        codex.tool(
            "exec",
            format!("text(await tools.apply_patch({}))", json!(text)).into(),
        )
    });
}

#[test]
#[ignore = "needs the agents"]
fn codexs_patch_through_its_shell() {
    patches("codex", &[], |codex, text| {
        codex.play(&json!({"shell": format!("apply_patch <<'EOF'\n{text}\nEOF")}))
    });
}

#[test]
#[ignore = "needs the agents"]
fn codexs_direct_calls_without_code_mode() {
    beside_another(&[], |world| {
        let codex = Agent::launch(world, "codex", &["--model=gpt-5.5"]);
        let (apply, other) = (
            |body| codex.tool("apply_patch", patch(body).into()),
            world.session("third"),
        );
        apply("*** Delete File: held.txt").is_refused(HELD);
        apply("*** Update File: moved.txt\n@@\n-not in the file\n+never").omits("BLOCKED");
        other.write("moved.txt", "third's\n").succeeds();
        apply(CHANGES).succeeds();
        let commit = json!({"cmd": "tama commit -m Own", "sandbox_permissions": "require_escalated", "justification": "?"});
        codex.tool("exec_command", commit).says("earned a point");
        assert_eq!(
            world.last_commit(),
            ["added.txt", "changed.txt", "removed.txt"]
        );
    });
}

#[test]
#[ignore = "needs the agents"]
fn copilots_patch() {
    patches("copilot", &["--model=gpt-5.4"], |copilot, text| {
        copilot.tool("apply_patch", json!({"input": text}))
    });
}

#[test]
#[ignore = "needs the agents"]
fn opencodes_patch() {
    patches(
        "opencode",
        &["--model=anthropic/gpt-scripted"],
        |opencode, text| opencode.tool("apply_patch", json!({"patchText": text})),
    );
}

fn omp_in_mode(world: &World, mode: &str) -> Agent {
    world.write(
        world.home.join(".omp/agent/config.yml"),
        format!("edit:\n  mode: {mode}\n"),
    );
    world.agent("omp")
}

fn omp_tool(omp: &Agent, tool: &str, mut input: Value) -> Outcome {
    input["i"] = "Working".into();
    omp.tool(tool, input)
}

#[test]
#[ignore = "needs the agents"]
fn omps_other_edit_modes() {
    beside_another(&[], |world| {
        let omp = omp_in_mode(world, "replace");
        let replace = |path, old| {
            omp_tool(
                &omp,
                "edit",
                json!({"path": path, "old_string": old, "new_string": "c\nd"}),
            )
        };
        replace("held.txt", "other's").is_refused(HELD);
        replace("changed.txt", "c").succeeds();
        holds_and_commits(world, &omp, &["changed.txt"]);

        let omp = omp_in_mode(world, "patch");
        let edits = |to| json!([{"op": "update", "rename": to, "diff": "@@\n-m\n+M"}]);
        omp_tool(
            &omp,
            "edit",
            json!({"path": "moved.txt", "edits": edits("held.txt")}),
        )
        .is_refused(HELD);
        omp_tool(
            &omp,
            "edit",
            json!({"path": "moved.txt", "edits": edits("renamed.txt")}),
        )
        .succeeds();
        holds_and_commits(world, &omp, &["moved.txt", "renamed.txt"]);

        let omp = omp_in_mode(world, "apply_patch");
        omp_tool(
            &omp,
            "edit",
            json!({"input": patch("*** Delete File: held.txt")}),
        )
        .is_refused(HELD);
        omp_tool(&omp, "edit", json!({"input": patch(CHANGES)})).succeeds();
        holds_and_commits(world, &omp, &["added.txt", "changed.txt", "removed.txt"]);
    });
}

#[test]
#[ignore = "needs the agents"]
fn omps_hashlines_ast_edit_and_eval() {
    beside_another(
        &[("k.ts", "foo(1);\n"), ("sub/l.ts", "foo(2);\n")],
        |world| {
            let omp = world.agent("omp");
            let [moved, removed] = ["moved.txt", "removed.txt"]
                .map(|path| omp.read(path).offered(&format!("[{path}#")));
            let moving = |to| json!({"input": format!("{moved}\nPUT 1.=1:\n+M\nMV \"{to}\"\n{removed}\nREM")});
            omp_tool(&omp, "edit", moving("held.txt")).is_refused(HELD);
            omp_tool(&omp, "edit", moving("sub/m 2.txt")).succeeds();
            holds_and_commits(world, &omp, &["moved.txt", "removed.txt", "sub/m 2.txt"]);

            let device = |name, content: &str| {
                omp_tool(&omp, "write", json!({"path": name, "content": content}))
            };
            let rewrite =
                json!({"ops": [{"pat": "foo($A)", "out": "bar($A)"}], "paths": ["."]}).to_string();
            let third = world.session("third");
            third.write("k.ts", "foo(3);\n").succeeds();
            device("xd://ast_edit", &rewrite).succeeds();
            device("xd://resolve", "apply").is_refused("k.ts is leased to session third");
            third.sh("tama commit -m Third").succeeds();
            device("xd://resolve", "apply").succeeds();
            holds_and_commits(world, &omp, &["k.ts", "sub/l.ts"]);

            let eval = |language, code| {
                omp_tool(&omp, "eval", json!({"language": language, "code": code}))
            };
            eval("js", "await tool.write({path: 'held.txt', content: 'x'})").says(HELD);
            eval(
                "js",
                "await write('js.txt', 'x'); await tool.write({path: 'tool.txt', content: 'y'})",
            )
            .succeeds();
            eval(
                "py",
                "open('py.txt', 'w').write('z'); import gc; gc.collect()",
            )
            .succeeds();
            holds_and_commits(world, &omp, &["js.txt", "py.txt", "tool.txt"]);
        },
    );
}

#[test]
#[ignore = "needs the agents"]
fn claudes_notebook_edit_and_several_calls_in_one_reply() {
    let cell = json!({"cell_type": "markdown", "id": "one", "metadata": {}, "source": ["old"]});
    let notebook =
        json!({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 5}).to_string();
    beside_another(&[("n.ipynb", &notebook)], |world| {
        let (third, claude) = (world.session("third"), world.agent("claude"));
        let edit = || {
            claude.read("n.ipynb").succeeds();
            let path = world.repo.join("n.ipynb");
            claude.tool(
                "NotebookEdit",
                json!({"notebook_path": path, "cell_id": "one", "new_source": "new"}),
            )
        };
        third.edit("n.ipynb", "old", "third's").succeeds();
        edit().is_refused("n.ipynb is leased to session third");
        third.sh("tama commit -m Third").succeeds();
        edit().succeeds();

        claude.begin(
            &["x.txt", "held.txt", "y.txt"]
                .map(|path| json!({"write": path, "content": "new\n"}))
                .into(),
        );
        assert_eq!([(); 3].map(|()| claude.answer().status), [0, 1, 0]);
        holds_and_commits(world, &claude, &["n.ipynb", "x.txt", "y.txt"]);
    });
}

/// Each agent sends a command's output in a field of its own.
fn a_file_that_a_program_reports_is_the_sessions(name: &'static str) {
    beside_another(&[], |world| {
        world.script(
            "../migrate",
            r#"name=$(echo 1 | tr 1 2).sql; echo x > "$name"; echo "Created $name""#,
        );
        let agent = world.agent(name);
        agent.sh("../migrate").succeeds().omits("adopt");
        holds_and_commits(world, &agent, &["2.sql"]);
    });
}
with_each!(a_file_that_a_program_reports_is_the_sessions: claude, codex, omp, gemini, opencode, copilot, pi);
