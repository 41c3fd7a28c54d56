//! Agents' settings files, as people save them.

use std::os::unix::fs::PermissionsExt;

use crate::support::{EVERY_AGENT, World, quoted};

const CLAUDE: &str = ".claude/settings.local.json";
const GEMINI: &str = ".gemini/settings.json";

fn is_subsequence(short: &str, long: &str) -> bool {
    let mut rest = long.chars();
    short
        .chars()
        .filter(|c| !c.is_whitespace())
        .all(|c| rest.any(|other| other == c))
}

#[test]
fn settings_keep_their_content_and_get_their_bytes_back() {
    let theirs =
        r#"{"type": "command", "command": "/home/tamara/bin/lint", "args": ["hook", "claude"]}"#;
    for (file, text) in [
        (
            CLAUDE,
            format!(
                "{{\n\t\"zeta\": 1.50,\n\t\"hooks\": {{\"Stop\": [{{\"hooks\": [{theirs}]}}]}}\n}}"
            ),
        ),
        (
            CLAUDE,
            "\u{feff}{\r\n    \"env\": { \"A\": \"\\u00e9\" }\r\n}\r\n".into(),
        ),
        (CLAUDE, r#"{"hooks":{"PreToolUse":[]},"a":1}"#.into()),
        (CLAUDE, String::new()),
        (
            GEMINI,
            "// mine\n{\n  \"theme\": \"dark\" // for the night\n  /* more */\n}\n".into(),
        ),
        (
            ".omp/plugins/omp-plugins.lock.json",
            r#"{"plugins": {"mine": {"enabled": false}}}"#.into(),
        ),
    ] {
        let world = World::unprotected(&[]);
        world.write(file, &text);
        world.sh(&format!("chmod 600 {file}")).succeeds();
        let before = world.snapshot();
        world.sh(&format!("tama install {EVERY_AGENT}")).succeeds();
        let edited = world.read(file);
        assert!(
            edited.len() > text.len() && is_subsequence(&text, &edited),
            "{edited}"
        );
        assert!(
            !text.contains('\r') || !edited.replace("\r\n", "").contains('\n'),
            "{edited:?}"
        );
        assert_eq!(
            world
                .repo
                .join(file)
                .metadata()
                .unwrap()
                .permissions()
                .mode()
                & 0o777,
            0o600
        );
        world.sh("tama uninstall").succeeds();
        world.is_as(&before);
    }
}

#[test]
fn what_was_saved_after_the_install_outlives_the_uninstall() {
    let world = World::with(&[]);
    let mut settings = world.sh(&format!("cat {CLAUDE}")).json();
    settings["permissions"] = serde_json::json!({"allow": ["Bash(ls)"]});
    settings["hooks"]["Stop"][0]["hooks"]
        .as_array_mut()
        .unwrap()
        .push(serde_json::json!({"command": "say"}));
    world.write(CLAUDE, settings.to_string());
    world
        .sh("echo mine >> .git/info/exclude && tama install --agent claude && tama uninstall")
        .succeeds();
    let left = r#"{"hooks":{"Stop":[{"hooks":[{"command":"say"}]}]},"permissions":{"allow":["Bash(ls)"]}}"#;
    assert_eq!(world.read(CLAUDE), left);
    assert!(world.read(".git/info/exclude").ends_with("~\nmine\n"));
}

#[test]
fn a_file_that_the_agent_could_not_parse_is_named_and_left_alone() {
    let broken: [&[u8]; 6] = [
        b"{\"a\": ",
        b"{} // note",
        b"[]",
        b"{\"hooks\": []}",
        b"{\"hooks\": {}, \"hooks\": {}}",
        b"\xff\xfe{\0}\0",
    ];
    for bytes in broken {
        let world = World::unprotected(&[]);
        world.write(CLAUDE, bytes);
        world
            .sh("tama install --agent claude --agent gemini")
            .exits(1)
            .says("claude is not protected")
            .says(CLAUDE);
        assert!(world.read(GEMINI).contains("hook gemini"));
        world.sh("tama doctor --repair").exits(1).says(CLAUDE);
        world.sh("tama uninstall").says("tama is removed");
        assert_eq!(std::fs::read(world.repo.join(CLAUDE)).unwrap(), bytes);
    }
}

#[test]
fn a_new_binary_replaces_the_old_entries_where_they_stand() {
    let world = World::unprotected(&[]);
    world.install_copy(EVERY_AGENT);
    let mut settings = world.sh("cat .codex/hooks.json").json();
    settings["hooks"]["Stop"]
        .as_array_mut()
        .unwrap()
        .push(serde_json::json!({"hooks": [{"command": "say"}]}));
    world.write(".codex/hooks.json", settings.to_string());
    world.sh("tama install --agent codex").succeeds();
    let stop = &world.sh("cat .codex/hooks.json").json()["hooks"]["Stop"];
    assert!(
        stop[0].to_string().contains(world.tama.to_str().unwrap())
            && stop[1]["hooks"][0]["command"] == "say",
        "{stop}"
    );
    assert_eq!(
        world
            .sh("grep -Rl 'bin/tama' .claude .codex .gemini .omp .opencode")
            .stdout,
        ""
    );
}

#[test]
fn codex_is_registered_in_its_other_file_when_the_first_is_tracked() {
    let world = World::unprotected(&[(".codex/hooks.json", "{}")]);
    world.write(
        ".codex/config.toml",
        "# mine\r\nmodel  =  'x'\r\n\r\n[[hooks.Stop]]\r\nhooks = [{ command = 'say' }]",
    );
    let before = world.snapshot();
    world.install_copy("--agent codex");
    world.sh("tama install --agent codex").succeeds();
    let edited = world.read(".codex/config.toml");
    assert!(
        edited.starts_with("# mine\r\nmodel  =  'x'\r\n")
            && edited.matches("hook codex").count() == 9,
        "{edited}"
    );
    assert_eq!(world.status(), "");
    world.sh("tama uninstall").succeeds();
    world.is_as(&before);
}

#[test]
fn tracked_settings_are_left_alone_and_the_users_own_file_can_stand_in() {
    let world = World::unprotected(&[(GEMINI, "{}")]);
    let remedy = world
        .sh("tama install --agent gemini")
        .exits(1)
        .says("Git tracks")
        .offered("tama install --user --agent");
    assert_eq!(world.status(), "");
    world
        .sh(&format!("{remedy} && tama doctor && tama uninstall --user"))
        .succeeds();
    world.write(
        world.home.join(GEMINI),
        world.read(".git/tama/hooks/gemini/entries.json"),
    );
    world.sh("tama doctor").succeeds();
}

#[test]
fn settings_behind_a_symlink_are_written_only_inside_the_checkout() {
    let world = World::unprotected(&[("agents/README", "")]);
    world.write(world.home.join("dotfiles/settings.json"), "{}");
    world.sh("ln -s agents .claude && ln -s ~/dotfiles .gemini && git add -A && git commit -qm Links").succeeds();
    let before = world.snapshot();
    world
        .sh("tama install --agent claude --agent gemini")
        .exits(1)
        .says("outside this checkout");
    assert!(
        world
            .read("agents/settings.local.json")
            .contains(world.tama.to_str().unwrap())
    );
    assert_eq!(world.status(), "");
    world.sh("tama uninstall").succeeds();
    world.is_as(&before);
}

#[test]
fn a_plugin_of_the_users_with_tamas_name_is_not_replaced() {
    let world = World::unprotected(&[]);
    world.write(".opencode/plugins/tama.js", "mine");
    world
        .sh("tama install --agent opencode")
        .exits(1)
        .says("tama.js is not tama's");
    world.sh("tama uninstall").succeeds();
    assert_eq!(world.read(".opencode/plugins/tama.js"), "mine");
}

#[test]
fn a_worktree_added_later_gets_what_each_agent_needs_there() {
    let world = World::unprotected(&[("a.txt", "one\n")]);
    world
        .sh(&format!(
            "tama install {EVERY_AGENT} && git worktree add -q ../linked"
        ))
        .succeeds();
    let linked = world.dir.join("linked");
    for path in [
        ".codex",
        GEMINI,
        ".omp/plugins/node_modules/tama/ask.js",
        ".opencode/plugins/tama.js",
    ] {
        assert!(linked.join(path).exists(), "{path}");
    }
    assert_eq!(world.git("-C ../linked status --porcelain"), "");
    world.sh("tama uninstall --repository ../linked").succeeds();
    assert_eq!(
        world.sh("ls -A ../linked .").stdout,
        ".:\n.git\na.txt\n\n../linked:\n.git\na.txt\n"
    );
}

#[test]
fn a_byte_order_mark_that_hides_the_hooks_from_the_agent_is_named() {
    let world = World::unprotected(&[]);
    world.write(GEMINI, "\u{feff}{}");
    world
        .sh("tama install --agent gemini")
        .says("settings.json starts with a byte order mark");
    world.sh("tama doctor").exits(1).says("byte order mark");
}

#[test]
#[ignore = "needs zsh and fish"]
fn in_each_shell_the_hook_command_leaves_no_process_between_the_agent_and_tama() {
    let world = World::unprotected(&[]);
    let binary = world.install_copy("--agent codex");
    let settings = world.sh("cat .codex/hooks.json").json();
    let command = quoted(
        settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
            .as_str()
            .unwrap(),
    );
    for shell in ["bash", "zsh", "fish"] {
        world.script(&binary, "echo $PPID $*");
        world
            .sh(&format!(
                "{shell} -c {command} > ../said; test \"$(cat ../said)\" = \"$$ hook codex\""
            ))
            .succeeds();
        std::fs::remove_file(&binary).unwrap();
        world
            .sh(&format!("{shell} -c {command}"))
            .exits(2)
            .says("is missing");
    }
}
