//! The user's own hook runs prettier after each edit, and finishes long after tama's.

use serde_json::json;

use crate::support::{World, agents_folder};

with_each!(prettier_after_an_edit_is_the_sessions_and_a_later_save_is_not: claude, codex, omp, gemini, opencode, copilot, pi);

fn prettier_after_an_edit_is_the_sessions_and_a_later_save_is_not(name: &'static str) {
    let before = "const a = 1;\n\nconst b = 2;\n";
    let world = World::for_agents(&[("a.js", before)]);
    register_prettier(&world, name);
    let agent = world.agent(name);

    agent
        .edit("a.js", "const a = 1;", "const   a='one'")
        .succeeds()
        .omits("someone else");
    agent
        .sh("git commit -am One")
        .succeeds()
        .omits("someone else");
    assert_eq!(
        world.committed("a.js"),
        "const a = \"one\";\n\nconst b = 2;\n"
    );

    agent.edit("a.js", "\"one\"", "\"two\"").succeeds();
    world.write("a.js", world.read("a.js").replace("b = 2", "b = 3"));
    agent.sh("tama commit -m Two").succeeds();
    assert_eq!(
        world.committed("a.js"),
        "const a = \"two\";\n\nconst b = 2;\n"
    );
}

/// Adds the hook where the agent's documentation says, so that it runs with or after tama's.
fn register_prettier(world: &World, name: &str) {
    let prettier = agents_folder().join("node_modules/.bin/prettier");
    let command = format!("{} --write a.js >/dev/null", prettier.display());
    let add_hook = |settings: &str, event: &str, tools: &str| {
        let path = world.repo.join(settings);
        let mut settings: serde_json::Value = serde_json::from_str(&world.read(&path)).unwrap();
        let group = json!({"matcher": tools, "hooks": [{"type": "command", "command": command}]});
        settings["hooks"][event].as_array_mut().unwrap().push(group);
        world.write(path, settings.to_string());
    };
    let run = format!(
        "import {{ exec }} from 'node:child_process';\n\
         const format = () => new Promise((done) => exec({}, () => done()));\n",
        json!(command)
    );
    let extension = "export default (pi) => pi.on('tool_result', async ({ toolName }) => \
                           { if (toolName === 'edit') await format(); });";
    match name {
        "claude" => add_hook(".claude/settings.local.json", "PostToolUse", "Edit|Write"),
        "codex" => add_hook(".codex/hooks.json", "PostToolUse", "Edit|Write"),
        "gemini" => add_hook(".gemini/settings.json", "AfterTool", "replace|write_file"),
        "copilot" => {
            let hook = json!({"type": "command", "matcher": "Edit", "bash": command});
            world.write(
                ".github/hooks/z-format.json",
                json!({"version": 1, "hooks": {"PostToolUse": [hook]}}).to_string(),
            );
        }
        "pi" => world.write(".pi/extensions/z-format.js", run + extension),
        "omp" => {
            let package = json!({"name": "zformat", "omp": {"extensions": ["./index.js"]}});
            let plugins =
                json!({"plugins": {"tama": {"enabled": true}, "zformat": {"enabled": true}}});
            world.write(
                ".omp/plugins/node_modules/zformat/index.js",
                run + extension,
            );
            world.write(
                ".omp/plugins/node_modules/zformat/package.json",
                package.to_string(),
            );
            world.write(".omp/plugins/omp-plugins.lock.json", plugins.to_string());
        }
        _ => {
            let handler = "export const Format = async () => ({ 'tool.execute.after': async ({ tool }) => \
                           { if (tool === 'edit') await format(); } });";
            // Plugins load in no documented order, so one of these comes after tama's.
            for plugin in ["a-format", "z-format"] {
                world.write(
                    format!(".opencode/plugins/{plugin}.js"),
                    format!("{run}{handler}"),
                );
            }
        }
    }
}
