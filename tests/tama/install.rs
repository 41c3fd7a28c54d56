//! `tama install` and `tama uninstall`, and the Git hooks that they write.

use std::fs;

use serde_json::json;

use crate::support::{EVERY_AGENT, TAMA, World, quoted};

const A: &[(&str, &str)] = &[("a.txt", "one\n")];

#[test]
fn installing_twice_changes_nothing_and_uninstalling_leaves_no_trace() {
    let world = World::unprotected(A);
    let before = world.snapshot();
    world
        .sh(&format!("tama install {EVERY_AGENT}"))
        .succeeds()
        .says("Codex runs unprotected until you trust");
    assert_eq!(world.status(), "");
    let installed = world.snapshot();
    world.sh(&format!("tama install {EVERY_AGENT}")).succeeds();
    world.is_as(&installed);
    world
        .sh("tama uninstall")
        .succeeds()
        .says("tama is removed");
    world.is_as(&before);
    world
        .sh("tama uninstall")
        .succeeds()
        .says("was not installed");
    world.is_as(&before);
}

#[test]
fn a_repository_without_hooks_or_info_folders_gets_them_only_for_the_time() {
    let world = World::empty();
    world.sh("git init -q --template=").succeeds();
    let before = world.snapshot();
    world
        .sh("tama install --agent codex && tama uninstall")
        .succeeds();
    world.is_as(&before);
}

#[test]
fn without_a_name_the_agents_on_the_machine_are_registered() {
    let world = World::unprotected(A);
    world.write(world.home.join(".gemini/settings.json"), "{}");
    world.script(world.dir.join("bin/omp"), "");
    let install = format!(
        "ln -s \"$(command -v git)\" ../bin/git && PATH=$PWD/../bin {} install --json",
        quoted(TAMA)
    );
    assert_eq!(
        world.sh(&install).succeeds().json()["agents"],
        json!(["omp", "gemini"])
    );
}

#[test]
fn one_agent_can_be_added_and_removed_alone() {
    let world = World::with(A);
    assert_eq!(
        world.sh("tama install --agent omp --json").json()["agents"],
        json!(["claude", "omp"])
    );
    world
        .sh("tama uninstall --agent claude")
        .succeeds()
        .says("the Git hooks stay");
    assert!(!world.repo.join(".claude").exists());
    assert!(
        world
            .repo
            .join(".omp/plugins/node_modules/tama/omp.js")
            .is_file()
    );
    assert_eq!(world.status(), "");
    world.sh("tama doctor").succeeds();
}

#[test]
fn a_folder_that_is_missing_or_in_no_checkout_is_named() {
    let world = World::unprotected(A);
    let before = world.snapshot();
    world
        .sh("tama install --repository tpyo")
        .exits(1)
        .says("cannot open tpyo");
    world
        .sh("tama install --repository ~")
        .exits(1)
        .says("home is in no Git checkout");
    world.sh("tama install --agent emacs").exits(2);
    world.is_as(&before);
}

#[test]
fn a_missing_binary_warns_the_operator_and_refuses_only_tool_calls() {
    let world = World::unprotected(A);
    world.script(".git/hooks/pre-commit", &world.noting("own"));
    fs::remove_file(world.install_copy(EVERY_AGENT)).unwrap();
    world
        .sh("echo two > a.txt && git commit -qam Two")
        .succeeds()
        .says("bin/tama is missing");
    assert_eq!(world.trail(), ["own"]);

    for (file, event, status) in [
        (".codex/hooks.json", "PreToolUse", 2),
        (".codex/hooks.json", "Stop", 1),
        (".gemini/settings.json", "BeforeTool", 2),
        (".gemini/settings.json", "AfterAgent", 1),
    ] {
        let settings = world.sh(&format!("cat {file}")).json();
        let command = settings["hooks"][event][0]["hooks"][0]["command"]
            .as_str()
            .unwrap();
        world.sh(command).exits(status).says("bin/tama is missing");
    }
    world.sh("tama doctor").exits(1).says("bin/tama");
    world.sh("tama doctor --repair").says("binary: ok");
    world
        .sh("git commit -q --allow-empty -m Three")
        .succeeds()
        .omits("missing");
}

#[test]
fn only_transactions_on_head_or_a_branch_reach_tama() {
    let world = World::unprotected(A);
    world.install_noting();
    let tags = |name: &str| format!("for n in $(seq 40); do echo create refs/{name}/$n HEAD; done");
    world
        .sh(&format!(
            "git tag v1 && {} | git update-ref --stdin",
            tags("tags")
        ))
        .succeeds();
    assert_eq!(world.trail(), [""; 0]);
    world
        .sh(&format!(
            "({}; echo create refs/heads/late HEAD) | git update-ref --stdin",
            tags("a")
        ))
        .succeeds();
    assert_eq!(world.trail(), ["tama reference-transaction"; 2]);
}

#[test]
fn the_users_reference_transaction_hook_reads_what_it_read_before() {
    let world = World::unprotected(A);
    world.script(
        ".git/hooks/reference-transaction",
        "echo \"$1\" >> ../seen; cat >> ../seen; test ! -e ../veto",
    );
    let seen = || {
        world
            .sh("git branch b && git branch -qD b && cat ../seen && rm ../seen")
            .succeeds()
            .stdout
            .clone()
    };
    let before = seen();
    world.sh("tama install --agent claude").succeeds();
    assert_eq!(seen(), before);
    world.sh("touch ../veto; git branch b").is_refused("hook");
}

#[test]
fn uninstalling_keeps_recorded_edits_until_they_are_committed() {
    let world = World::with(A);
    let first = world.session("first");
    first.write("a.txt", "two\n").succeeds();
    world
        .sh("tama uninstall")
        .succeeds()
        .says("records uncommitted edits");
    assert!(!world.repo.join(".git/tama/hooks").exists());
    world.sh("tama install --agent claude").succeeds();
    world
        .session("second")
        .write("a.txt", "three\n")
        .is_refused("leased to session first");
    first.sh("tama commit -m Two").succeeds();
    world.sh("tama uninstall").succeeds().omits("records");
    assert_eq!(world.sh("ls .git | grep tama").stdout, "");
}

#[test]
fn uninstalling_works_after_the_state_folder_was_deleted_by_hand() {
    let world = World::unprotected(A);
    world.script(".git/hooks/pre-commit", &world.noting("own"));
    let hook = world.read(".git/hooks/pre-commit");
    world
        .sh("tama install --agent claude && rm -r .git/tama && git commit -q --allow-empty -m Two")
        .succeeds();
    assert_eq!(world.trail(), ["own"]);
    world.sh("tama uninstall").succeeds();
    assert_eq!(world.read(".git/hooks/pre-commit"), hook);
    assert!(!world.read(".claude/settings.local.json").contains("tama"));
}
