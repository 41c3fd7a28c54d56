//! Generated files and lock files, into which a tool writes several authors' changes at once.

use crate::support::{Session, World};

const LIST: &str = "grep -h '^pub fn' *.rs";
const MARKED: &str =
    "Introduction\n\n<!-- BEGIN GENERATED -->\npub fn old() {}\n<!-- END GENERATED -->\n";

/// `sh gen.sh` lists the functions in `API.md`, and `sh readme.sh` in a part of `README.md`.
fn world() -> World {
    World::with(&[
        ("old.rs", "pub fn old() {}\n"),
        ("API.md", "<!-- @generated -->\npub fn old() {}\n"),
        (
            "gen.sh",
            &format!("{{ echo '<!-- @generated -->'; {LIST}; }} > API.md\n"),
        ),
        ("README.md", MARKED),
        (
            "readme.sh",
            &format!(
                "text=$(sed /BEGIN/q README.md; {LIST}; echo '<!-- END GENERATED -->')\necho \"$text\" > README.md\n"
            ),
        ),
    ])
}

fn adds(session: &Session, name: &str) {
    session
        .write(&format!("{name}.rs"), format!("pub fn {name}() {{}}\n"))
        .succeeds();
}

/// The session's `command` is refused, and the first command that is offered commits.
#[track_caller]
fn commits_after_stop(session: &Session, command: &str, cause: &str) {
    let refusal = session.sh(command);
    let remedy = refusal.is_refused(cause).offered("tama try");
    session.sh(&remedy).succeeds();
}

#[test]
fn each_commit_has_the_output_of_its_own_sources_whoever_ran_the_generator_and_commits_first() {
    for order in [[0, 1, 2], [1, 0, 2], [2, 1, 0]] {
        let world = world();
        let names = ["apple", "berry", "cherry"];
        let sessions = names.map(|name| world.session(name));
        for (session, name) in sessions.iter().zip(names) {
            adds(session, name);
        }
        sessions[0].sh("sh gen.sh").succeeds();
        let whole = world.read("API.md");
        for index in &order[..2] {
            commits_after_stop(
                &sessions[*index],
                "tama commit -m Add",
                "API.md was generated from",
            );
            assert_eq!(world.read("API.md"), whole);
            world
                .sh("tama try --clean -- sh -c 'cp API.md old && sh gen.sh && cmp old API.md'")
                .succeeds();
        }
        sessions[order[2]]
            .sh("tama commit -m Last")
            .succeeds()
            .says("API.md");
        assert_eq!(world.status(), "");
    }
}

#[test]
fn a_plain_git_commit_stops_too_and_the_operators_lines_around_the_generated_part_stay_theirs() {
    let world = world();
    let (a, b) = (world.session("a"), world.session("b"));
    adds(&a, "apple");
    adds(&b, "berry");
    a.sh("sh readme.sh").succeeds();
    a.sh("git add apple.rs README.md").succeeds();
    world.write(
        "README.md",
        world.read("README.md").replace("Introduction", "Typed"),
    );
    commits_after_stop(&a, "git commit -m Apple", "berry is from berry.rs");
    assert_eq!(
        world.committed("README.md"),
        MARKED.replace("pub", "pub fn apple() {}\npub")
    );
    b.sh("tama commit -m Berry").succeeds();
    assert_eq!(
        world.committed("README.md"),
        world.read("README.md").replace("Typed", "Introduction")
    );
    assert_eq!(world.status(), " M README.md\n");
}

#[test]
fn output_that_shows_nobody_elses_change_commits_at_once() {
    let world = world();
    let (a, b) = (world.session("a"), world.session("b"));
    adds(&a, "apple");
    b.write("berry.rs", "fn berry() {}\n").succeeds();
    a.sh("sh gen.sh").succeeds();
    adds(&b, "later");
    a.sh("tama commit -m Apple").succeeds().says("API.md");
}

#[test]
fn nothing_is_kept_from_a_command_that_fails_or_writes_no_such_file() {
    let world = world();
    let a = world.session("a");
    a.sh("tama try --keep API.md -- sh -c 'echo half > API.md; exit 3'")
        .exits(3);
    a.sh("tama try --keep absent.md -- true")
        .is_refused("left no file absent.md");
    assert_eq!(world.status(), "");
    a.sh("tama try --keep API.md -- sh -c 'echo whole > API.md' && tama commit -m Whole")
        .succeeds();
    assert_eq!(
        (world.committed("API.md"), world.status()),
        ("whole\n".into(), String::new())
    );
}

#[test]
fn a_lock_file_is_divided_between_those_who_edited_its_manifests_and_the_builder_gets_none() {
    let package = |name: &str| {
        format!("[package]\nname = \"{name}\"\nversion = \"0.1.0\"\n\n[dependencies]\n")
    };
    for first in [0, 1] {
        let world = World::with(&[
            ("Cargo.toml", "[workspace]\nmembers = [\"one\", \"two\"]\n"),
            ("one/Cargo.toml", &package("one")),
            ("one/src/lib.rs", "//! One.\n"),
            ("two/Cargo.toml", &package("two")),
            ("two/src/lib.rs", "//! Two.\n"),
            (".gitignore", "target\n"),
        ]);
        world
            .sh("cargo generate-lockfile -q && git add -A && git commit -qm Lock")
            .succeeds();
        let editors = [world.session("a"), world.session("b")];
        for (session, (member, sibling)) in editors.iter().zip([("one", "left"), ("two", "right")])
        {
            world.write(format!("../{sibling}/Cargo.toml"), package(sibling));
            world.write(format!("../{sibling}/src/lib.rs"), "");
            let dependency = format!("{sibling} = {{ path = \"../../{sibling}\" }}\n");
            session
                .write(
                    &format!("{member}/Cargo.toml"),
                    package(member) + &dependency,
                )
                .succeeds();
        }
        let builder = world.session("c");
        builder
            .sh("cargo tree --workspace && echo note > note.txt")
            .succeeds();
        builder
            .sh("tama commit -m Note")
            .succeeds()
            .omits("Cargo.lock");

        let is_locked = "tama try --clean -- cargo tree --workspace --locked";
        commits_after_stop(
            &editors[first],
            "tama commit -m First",
            "Cargo.lock was generated from",
        );
        world.sh(is_locked).succeeds();
        editors[1 - first].sh("tama commit -m Second").succeeds();
        world.sh(is_locked).succeeds().says("left").says("right");
        assert_eq!(world.status(), "");
    }
}

#[test]
fn output_is_not_kept_under_an_older_working_file_whose_commit_would_remove_it() {
    let world = world();
    let (a, b) = (world.session("a"), world.session("b"));
    adds(&b, "berry");
    b.sh("sh gen.sh").succeeds();
    adds(&a, "apple");
    let keep = "tama try --keep API.md -- sh gen.sh && tama commit -m Apple";
    a.sh(keep).is_refused("lacks this session's apple");
    a.sh("sh gen.sh").succeeds();
    a.sh(keep).succeeds();
    b.sh("tama commit -m Berry").succeeds();
    assert_eq!(world.committed("API.md").matches("pub fn").count(), 3);
}
