//! Real agents that work through the reference filesystem server.

use serde_json::{Value, json};

use crate::support::{Agent, World, agents_folder};

with_each!(the_filesystem_server_is_like_the_agents_own_tools: claude, codex, omp, gemini, opencode, copilot, pi);

fn the_filesystem_server_is_like_the_agents_own_tools(name: &'static str) {
    let world = World::for_agents(&[("a.txt", "a\n"), ("b.txt", "b\n"), ("held.txt", "held\n")]);
    let other = world.session("other");
    other.write("held.txt", "other's\n").succeeds();
    let (agent, prefix) = start_with_server(&world, name);
    let call = |tool: &str, input: Value| match name {
        "codex" => agent.tool(
            "exec",
            format!("text(await tools.{prefix}{tool}({input}));").into(),
        ),
        "omp" => {
            let path = format!("xd://{prefix}{tool}");
            agent.tool(
                "write",
                json!({"i": "Calling", "path": path, "content": input.to_string()}),
            )
        }
        _ => agent.tool(&format!("{prefix}{tool}"), input),
    };

    call("read_text_file", json!({"path": "held.txt"}))
        .succeeds()
        .says("other's");
    call(
        "write_file",
        json!({"path": "held.txt", "content": "lost\n"}),
    )
    .says("leased to session other");
    call(
        "move_file",
        json!({"source": "held.txt", "destination": "x"}),
    )
    .says("leased to session other");
    assert_eq!(world.read("held.txt"), "other's\n");

    call(
        "write_file",
        json!({"path": world.repo.join("new.txt"), "content": "new\n"}),
    )
    .succeeds();
    call(
        "edit_file",
        json!({"path": "a.txt", "edits": [{"oldText": "a", "newText": "A"}]}),
    )
    .succeeds();
    call(
        "move_file",
        json!({"source": "b.txt", "destination": "c.txt"}),
    )
    .succeeds();
    other.write("a.txt", "x").is_refused("edit-lease: BLOCKED");
    agent.sh("tama commit -m Edit").succeeds();
    assert_eq!(world.last_commit(), ["a.txt", "b.txt", "c.txt", "new.txt"]);
}

/// Returns the agent, and what it puts before the names of the server's tools.
fn start_with_server(world: &World, name: &'static str) -> (Agent, &'static str) {
    let program = agents_folder().join("node_modules/.bin/mcp-server-filesystem");
    let servers =
        json!({"mcpServers": {"fs": {"command": program, "args": [world.repo]}}}).to_string();
    match name {
        "claude" => {
            let arguments = ["mcp__fs", "--mcp-config", &servers];
            (world.agent_with(name, &arguments), "mcp__fs__")
        }
        "codex" => {
            let server = format!(
                "mcp_servers.fs={{command={program:?},args=[{:?}],required=true}}",
                world.repo
            );
            (world.agent_with(name, &["-c", &server]), "mcp__fs__")
        }
        "omp" => {
            world.write(world.home.join(".omp/agent/mcp.json"), servers);
            (world.agent(name), "mcp__fs_")
        }
        "copilot" => (
            world.agent_with(name, &["--additional-mcp-config", &servers]),
            "fs-",
        ),
        "pi" => {
            let server = json!({"command": program, "args": [world.repo], "exposure": "direct"});
            world.write(
                world.home.join(".pi/agent/mcp.json"),
                json!({"mcpServers": {"fs": server}}).to_string(),
            );
            (world.agent(name), "mcp__fs__")
        }
        "gemini" => {
            world.write(world.home.join(".gemini/settings.json"), servers);
            (world.agent(name), "mcp_fs_")
        }
        _ => {
            let settings =
                json!({"mcp": {"fs": {"type": "local", "command": [program, world.repo]}}});
            world.write(
                world.home.join(".config/opencode/opencode.json"),
                settings.to_string(),
            );
            (world.agent(name), "fs_")
        }
    }
}
