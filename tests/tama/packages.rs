//! Hooks outlast the folder that tama was installed from. `.ci/packaging` does the same with the real
//! package managers.

use std::fs;
use std::path::PathBuf;

use serde_json::json;

use crate::support::{TAMA, World, quoted};

const FILES: &[(&str, &str)] = &[("a.txt", "one\n")];
const VERSION: &str = env!("CARGO_PKG_VERSION");
/// Git and the system's programs, without the tama under test.
const WITHOUT_TAMA: &str = "PATH=${PATH#*:}";

/// Puts tama into `folder`, which is relative to the world's, and returns that folder.
fn unpack(world: &World, folder: &str) -> PathBuf {
    let folder = world.dir.join(folder);
    fs::create_dir_all(&folder).unwrap();
    world
        .sh(&format!("cp {} {}", quoted(TAMA), quoted(&folder)))
        .succeeds();
    folder
}

fn copy(world: &World) -> PathBuf {
    world.home.join(".local/share/tama/bin/tama")
}

#[test]
fn hooks_outlast_a_cache_and_the_user_is_told_how_to_reach_tama() {
    let versioned = format!("store/tama@{VERSION}/bin");
    for folder in [
        "store/tagged/env/bin",
        "store/node_modules/.bin",
        &versioned,
    ] {
        let world = World::unprotected(FILES);
        world.write("../store/tagged/CACHEDIR.TAG", "");
        let bin = quoted(unpack(&world, folder));
        let install = format!("{WITHOUT_TAMA}; PATH={bin}:$PATH; tama install --agent claude");
        let installed = world.sh(&install);
        let (_, export) = installed.succeeds().stdout.split_once("profile: ").unwrap();
        fs::remove_dir_all(world.dir.join("store")).unwrap();

        let found = world.sh(&format!(
            "{WITHOUT_TAMA}; {export}\ntama doctor >&2 && command -v tama"
        ));
        assert_eq!(PathBuf::from(found.succeeds().stdout.trim()), copy(&world));
        let (a, b) = (world.session("a"), world.session("b"));
        a.write("a.txt", "two\n").succeeds();
        b.sh("git commit -am Swept").is_refused("commit-review");
    }
}

#[test]
fn a_link_to_a_versioned_folder_or_a_plain_folder_needs_no_copy() {
    let world = World::unprotected(FILES);
    let cellar = unpack(&world, &format!("Cellar/tama/{VERSION}/bin"));
    let link = unpack(&world, "brew").join("tama");
    fs::remove_file(&link).unwrap();
    std::os::unix::fs::symlink(cellar.join("tama"), &link).unwrap();
    let path = format!("{}:${{PWD%/*}}/brew:$PATH", quoted(&cellar));
    let linked = world.sh(&format!("PATH={path} tama install --json"));
    assert_eq!(linked.succeeds().json()["binary"], json!(link));

    let plain = unpack(&world, "opt").join("tama");
    let direct = world.sh("../opt/tama install --json");
    assert_eq!(direct.succeeds().json()["binary"], json!(plain));
    assert!(!copy(&world).exists());
}

#[test]
fn any_command_of_a_newer_tama_upgrades_the_copy_and_an_older_one_leaves_it() {
    let world = World::unprotected(FILES);
    unpack(&world, "node_modules");
    world
        .sh("../node_modules/tama install --user --agent claude")
        .succeeds();
    let copy = copy(&world);
    for (version, is_replaced) in [("10.0.0", false), (VERSION, false), ("0.0.9", true)] {
        world.write(&copy, "the old program");
        world.write(copy.with_file_name(".version"), version);
        world.sh("tama standing list").succeeds();
        let is_current = fs::read(&copy).unwrap() == fs::read(TAMA).unwrap();
        assert_eq!(is_current, is_replaced, "{version}");
    }
    world.sh("tama doctor --user").succeeds();
}

#[test]
fn a_session_without_tama_on_its_path_is_given_the_full_path() {
    let world = World::with(FILES);
    let session = world.session("a");
    session.start("resume").omits("not on PATH");
    session.spawn(WITHOUT_TAMA, b"").succeeds();
    let started = session.start("resume");
    let (_, rest) = started.stderr.split_once("in its place: ").unwrap();
    let tama = rest.lines().next().unwrap();
    session.write("a.txt", "two\n").succeeds();
    session.sh(&format!("{tama} commit -m Two")).succeeds();
    assert_eq!(world.committed("a.txt"), "two\n");
}
