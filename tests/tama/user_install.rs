//! `tama install --user`, with its uninstall and its doctor.

use serde_json::json;

use crate::support::{EVERY_AGENT, Session, World};

const A: &[(&str, &str)] = &[("a.txt", "one\n")];

#[test]
fn it_registers_every_agent_and_uninstalling_restores_the_home_folder() {
    let world = World::unprotected(A);
    world.write(
        world.home.join("dotfiles/claude.json"),
        "{\n\t\"model\": \"own\"\n}",
    );
    world
        .sh("mkdir ~/.claude && ln -s ../dotfiles/claude.json ~/.claude/settings.json")
        .succeeds();
    let before = world.snapshot();

    let install = format!("cd / && tama install --user {EVERY_AGENT}");
    world
        .sh(&install)
        .succeeds()
        .says("Codex runs unprotected until you trust tama's hooks");
    let installed = world.snapshot();
    world.sh(&install).succeeds();
    world.is_as(&installed);
    for file in [
        "dotfiles/claude.json",
        ".codex/hooks.json",
        ".gemini/settings.json",
        ".omp/plugins/node_modules/tama/ask.js",
    ] {
        assert!(
            world
                .read(world.home.join(file))
                .contains(world.tama.to_str().unwrap()),
            "{file}"
        );
    }
    assert!(world.home.join(".config/opencode/plugins/tama.js").exists());

    world
        .sh("tama uninstall --user --agent codex")
        .succeeds()
        .says("unregistered codex");
    world
        .sh("cd / && tama doctor --user")
        .succeeds()
        .says("omp: ok")
        .omits("codex");
    world.sh("tama uninstall --user").succeeds();
    world.is_as(&before);
    world
        .sh("tama uninstall --user")
        .succeeds()
        .says("no such agent");
    world
        .sh("tama doctor --user --repair")
        .exits(1)
        .says("tama install --user");
    world.is_as(&before);
}

#[test]
fn it_follows_the_variables_that_move_an_agents_settings() {
    let world = World::unprotected(A);
    let variables = "CLAUDE_CONFIG_DIR=~/c CODEX_HOME=~/x GEMINI_CLI_HOME=~/g XDG_CONFIG_HOME=~/o PI_CONFIG_DIR=p";
    world
        .sh(&format!("{variables} tama install --user {EVERY_AGENT}"))
        .succeeds();
    for file in [
        "c/settings.json",
        "x/hooks.json",
        "g/.gemini/settings.json",
        "o/opencode/plugins/tama.js",
        "p/plugins/omp-plugins.lock.json",
    ] {
        assert!(world.home.join(file).exists(), "{file}");
    }
}

#[test]
fn a_checkout_then_needs_no_files_of_its_own_until_the_users_go() {
    let world = World::unprotected(A);
    world
        .sh(&format!(
            "tama install --user {EVERY_AGENT} && tama install {EVERY_AGENT}"
        ))
        .succeeds();
    assert_eq!(world.git("status --porcelain --ignored"), "");
    let session = world.session("first");
    session.sh("git clean -xdf").succeeds().omits("tama:");
    world.sh("tama status").omits("not protected");

    world.sh("tama uninstall --user").succeeds();
    session.read("a.txt").says("are put back");
    assert!(world.repo.join(".opencode/plugins/tama.js").exists());
}

#[test]
fn the_doctor_finds_and_repairs_a_lost_registration_and_leaves_a_broken_file() {
    let world = World::with(A);
    world
        .sh("tama install --user --agent omp --agent gemini && rm -r ~/.omp")
        .succeeds();
    let remedy = world
        .sh("tama doctor")
        .exits(1)
        .says("home/.omp")
        .offered("tama doctor --user");
    world.sh(&remedy).succeeds().says("repaired:");
    let settings = world.home.join(".gemini/settings.json");
    world.write(&settings, "{ half typed");
    world.sh(&remedy).exits(1).says("It is left as it is");
    assert_eq!(world.read(settings), "{ half typed");
}

#[test]
fn in_a_checkout_without_tama_even_a_call_that_tama_cannot_read_passes() {
    let world = World::unprotected(A);
    world.sh("tama install --user --agent claude").succeeds();
    let before = world.snapshot();
    let session = Session::new(&world, "first", &world.repo);
    assert_eq!(session.start("startup").succeeds().text(), "");
    assert_eq!(
        session
            .begin("Write", json!({}))
            .admission
            .succeeds()
            .text(),
        ""
    );
    assert_eq!(
        session
            .sh("git reset -q --hard && git clean -xdf")
            .succeeds()
            .text(),
        ""
    );
    world.is_as(&before);

    world.sh("tama install --agent claude").succeeds();
    session
        .begin("Write", json!({}))
        .admission
        .is_refused("file_path");
}

#[test]
fn of_codexs_two_hooks_one_answers_and_a_single_one_answers_every_event() {
    let world = World::for_agents(A);
    world.sh("tama install --user --agent codex").succeeds();
    let first = world.session("first");
    first.write("a.txt", "two\n").succeeds();
    let codex = Session::new(&world, "second", &world.repo);
    let send = |call: &str| {
        let fields = json!({"tool_name": "Bash", "tool_use_id": call, "tool_input": {"command": "rm a.txt"}});
        codex.hook("codex", &codex.payload("PreToolUse", &fields))
    };
    send("one").says("leased to session first");
    send("two").says("leased to session first");
    assert_eq!(send("two").succeeds().text(), "");
    send("three").says("leased to session first");
}

#[test]
fn an_agent_registered_in_the_home_folder_may_start_anywhere() {
    let world = World::unprotected(A);
    world.sh("tama install --user --agent pi").succeeds();
    world
        .sh("tama install --agent pi --agent gemini")
        .succeeds()
        .says("Start Gemini CLI in the checkout's root")
        .omits("Start pi");
}

#[test]
fn a_session_that_tries_to_uninstall_is_named() {
    let world = World::with(A);
    world
        .session("first")
        .sh("CLAUDECODE=1 tama uninstall --user")
        .is_refused("and first runs this");
}
