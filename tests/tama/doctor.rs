//! `tama doctor`: each finding names a remedy that works.

use serde_json::json;

use crate::support::{EVERY_AGENT, World};

const A: &[(&str, &str)] = &[("a.txt", "one\n")];
const REGISTER: &str = ".git/tama-edit-leases.json";

#[test]
fn a_sound_checkout_has_no_findings_and_a_repair_changes_nothing() {
    let world = World::with(A);
    let before = world.snapshot();
    world
        .sh("tama doctor")
        .succeeds()
        .says("git: ok")
        .says("claude: ok");
    assert_eq!(
        world.sh("tama doctor --repair --json").succeeds().json()["findings"],
        json!([])
    );
    world.is_as(&before);
}

#[test]
fn a_checkout_without_tama_is_told_how_to_install_and_left_alone() {
    let world = World::unprotected(A);
    let before = world.snapshot();
    let remedy = world
        .sh("tama doctor --repair")
        .exits(1)
        .offered("tama install");
    world.is_as(&before);
    world.sh(&remedy).succeeds();
}

#[test]
fn locked_out_by_a_truncated_register_the_operator_repairs_it_and_no_lease_is_lost() {
    let world = World::with(A);
    let (first, second) = (world.session("first"), world.session("second"));
    first.write("a.txt", "two\n").succeeds();
    let torn = world.read(REGISTER)[..20].to_owned();
    world.write(REGISTER, &torn);

    let remedy = second
        .write("b.txt", "new\n")
        .is_refused("tama-edit-leases.json")
        .offered("tama doctor");
    world.sh("tama doctor").exits(1).says(REGISTER);
    world.sh(&remedy).succeeds().says("last good state");
    assert_eq!(world.read(".git/tama/damaged/tama-edit-leases.json"), torn);
    second.write("b.txt", "new\n").succeeds();
    second
        .write("a.txt", "three\n")
        .is_refused("leased to session first");
}

#[test]
fn with_every_state_file_damaged_a_repair_still_gets_sessions_working() {
    let world = World::with(A);
    let first = world.session("first");
    first.write("a.txt", "two\n").succeeds();
    first.sh("tama commit -m Two").succeeds();
    first.write("a.txt", "three\n").succeeds();
    world.sh("find .git/tama* ~ -type f -name '*.json*' | while read -r f; do echo '{\"ver' > \"$f\"; done").succeeds();
    world.sh("tama doctor").exits(1);
    world
        .sh("tama doctor --repair")
        .succeeds()
        .says("starts empty");
    first.write("b.txt", "new\n").succeeds();
    first.sh("tama commit -m New").succeeds();
    assert_eq!(world.read("a.txt"), "three\n");
}

#[test]
fn a_newer_tamas_register_is_never_repaired_over() {
    let world = World::with(A);
    world.write(REGISTER, "{\"version\":99}");
    world
        .sh("tama doctor --repair")
        .exits(1)
        .says("format version 99")
        .says("Upgrade tama");
    assert_eq!(world.read(REGISTER), "{\"version\":99}");
}

#[test]
fn what_git_clean_removed_is_found_and_put_back() {
    let world = World::unprotected(A);
    world
        .sh(&format!(
            "tama install {EVERY_AGENT} && tama uninstall --agent codex --agent copilot --agent pi"
        ))
        .succeeds();
    let installed = world.snapshot();
    world.git("clean -qfdx");
    world
        .sh("tama doctor")
        .exits(1)
        .says("settings.local.json lacks")
        .says("tama.js does not lead");
    world
        .sh("tama doctor --repair")
        .succeeds()
        .says("repaired:");
    world.is_as(&installed);
}

#[test]
fn a_hook_that_git_skips_is_found() {
    let world = World::with(A);
    let skip = if world.git_declares_hooks() {
        "git config --unset includeIf.gitdir:/.path"
    } else {
        "chmod -x .git/hooks/ref*"
    };
    world.sh(skip).succeeds();
    world
        .sh("tama doctor")
        .exits(1)
        .says("no longer runs tama's")
        .says("reference-transaction");
    world.sh("tama doctor --repair").succeeds();
}

#[test]
fn a_setting_that_outranks_tamas_is_named() {
    let world = World::with(A);
    let outrank = match world.git_declares_hooks() {
        true => "git config hook.tama-pre-commit.enabled false",
        false => {
            "git config extensions.worktreeConfig true && git config --worktree core.hooksPath mine"
        }
    };
    world.sh(outrank).succeeds();
    let remedy = world
        .sh("tama doctor --repair")
        .exits(1)
        .offered("git config");
    world
        .sh(&format!("{remedy} && tama doctor --repair"))
        .succeeds();
}

#[test]
fn a_submodule_checked_out_later_is_found_unprotected() {
    let world = World::with(A);
    world.sh("git clone -q . ../library && git -c protocol.file.allow=always submodule -q add ../library").succeeds();
    world.sh("tama doctor").exits(1).says("repo/library");
    world
        .sh("tama doctor --repair && tama doctor --repository library")
        .succeeds();
}

#[test]
fn hooks_switched_off_in_claude_code_are_found() {
    let world = World::with(A);
    world.write(
        world.home.join(".claude/settings.json"),
        r#"{"disableAllHooks": true}"#,
    );
    world
        .sh("tama doctor")
        .exits(1)
        .says("home/.claude/settings.json sets disableAllHooks");
}

#[test]
fn a_formatter_that_exists_but_does_not_work_is_a_finding() {
    let declared =
        r#"[{"extension": "txt", "argv": ["cat"]}, {"extension": "md", "argv": ["false"]}]"#;
    let world = World::with(&[
        (".tama/formatters.json", declared),
        ("a.txt", "a\n"),
        ("b.md", "b\n"),
        ("c.rs", "fn c() {}\n"),
    ]);
    world
        .sh("tama doctor")
        .exits(1)
        .says("false failed on b.md")
        .omits("a.txt")
        .omits("rustfmt");
    world
        .sh("RUSTFMT=/no/rustfmt tama doctor")
        .exits(1)
        .says("rustfmt");
}
