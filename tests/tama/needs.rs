//! Changes that come apart by their lines, and do not build apart.

use crate::branch::commits;
use crate::pull_requests::SQUASH;
use crate::support::World;

const WORDS: &str = "export const first = (text) => text[0];\n";
const WITH_COUNT: &str =
    "export const first = (text) => text[0];\nexport function countWords() {}\n";
const USER: &str = "import { countWords } from './words.js';\ncountWords();\n";

fn world() -> World {
    World::with(&[
        ("words.js", WORDS),
        ("CHANGES.md", "# Changes\n"),
        (".gitattributes", "CHANGES.md tama-shared\n"),
    ])
    .with_remote()
}

#[test]
fn a_commit_waits_off_its_branch_for_the_one_that_defines_what_it_uses() {
    let world = world();
    let (a, b) = (world.session("a"), world.session("b"));
    a.sh("tama branch lower").succeeds();
    b.sh("tama branch upper").succeeds();
    let _ = commits(&a, "Count", "words.js", WITH_COUNT);
    world
        .sh("echo '// Typed' >> words.js && git commit -qam Typed")
        .succeeds();
    commits(&b, "Alone", "other.js", "first('a');\n").says("branch upper is now at");
    let told = commits(&b, "Use", "use.js", USER);
    told.says("in use.js it builds on")
        .says("(Count) of session a");
    assert_eq!(world.on_branch("upper"), ["Alone"]);

    b.sh(&told.offered("tama branch upper --base")).succeeds();
    assert_eq!(world.on_branch("upper"), ["Count", "Alone", "Use"]);
}

#[test]
fn a_branch_is_not_dropped_from_under_a_commit_that_uses_it() {
    let world = world();
    let (a, b) = (world.session("a"), world.session("b"));
    a.sh("tama branch idea").succeeds();
    let _ = commits(&a, "Count", "words.js", WITH_COUNT);
    let _ = commits(&b, "Use", "use.js", USER);
    let refusal = world.sh("tama branch --drop idea");
    refusal.is_refused("(Use) of session b builds on those commits in use.js");
    world
        .sh(&refusal.offered("tama branch idea-later"))
        .succeeds();
    assert_eq!(world.subjects("HEAD"), ["Begin"]);
    world
        .sh("tama branch --restore idea && tama branch --restore idea-later")
        .succeeds();
    assert_eq!(world.read("use.js"), USER);
}

#[test]
fn entries_of_a_shared_changelog_are_proposed_merged_and_dropped_in_any_order() {
    let world = world();
    let names = ["one", "two", "three", "four"];
    let sessions = names.map(|name| world.session(name));
    for (session, name) in sessions.iter().zip(names) {
        session
            .edit("CHANGES.md", "Changes\n", &format!("Changes\n- {name}\n"))
            .succeeds();
        session
            .sh(&format!(
                "tama branch {name} && tama commit -m {name} && git push -q origin {name}"
            ))
            .succeeds();
        assert_eq!(
            world.git(&format!("show {name}:CHANGES.md")),
            format!("# Changes\n- {name}\n")
        );
    }
    world.sh("tama branch --drop two").succeeds();
    assert_eq!(
        world.read("CHANGES.md"),
        "# Changes\n- four\n- three\n- one\n"
    );
    for name in ["three", "one", "four"] {
        world.git(&format!("push -q origin {name}"));
        world.forge_merges(name, SQUASH);
        world
            .sh("tama sync")
            .succeeds()
            .says(&format!("branch {name} is merged"));
    }
    assert_eq!(world.on_branch("HEAD"), [""; 0]);
    let merged = world.read("CHANGES.md");
    let mut entries: Vec<&str> = merged.lines().collect();
    entries.sort();
    assert_eq!(entries, ["# Changes", "- four", "- one", "- three"]);
}

#[test]
fn a_second_dependency_is_refused_however_the_package_is_chosen() {
    let files = [
        "package.json",
        "pnpm-lock.yaml",
        "package-lock.json",
        "Cargo.toml",
        "Cargo.lock",
    ];
    let world = World::with(&files.map(|file| (file, "{}\n")));
    let (a, b) = (world.session("a"), world.session("b"));
    for file in files {
        a.write(file, "{ }\n").succeeds();
    }
    for (command, file) in [
        ("pnpm add -w left-pad", "package.json"),
        ("pnpm -F web add left-pad", "pnpm-lock.yaml"),
        ("npm install -w web left-pad", "package-lock.json"),
        ("cargo add -p cli itoa", "Cargo.lock"),
    ] {
        b.begin_shell(command)
            .admission
            .is_refused(&format!("{file} is leased to session a"));
    }
}
