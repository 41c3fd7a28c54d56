//! What tama prints about many files is short, its commands still cover them all, and `--json` is whole.

use crate::support::{Outcome, Session, World};

const FILES: usize = 80;
const MAX_BYTES: usize = 4096;

/// Any list of them all is over twice the limit.
fn all_paths() -> Vec<String> {
    let name = "with a long name that needs quoting-".repeat(3);
    (0..FILES)
        .map(|number| format!("src/{name}{number:02}.txt"))
        .collect()
}

fn world() -> World {
    let paths = all_paths();
    let mut files: Vec<_> = paths.iter().map(|path| (&path[..], "old\n")).collect();
    files.push(("other.txt", "old\n"));
    World::with(&files)
}

fn replace_in_all(old: &str, new: &str) -> String {
    format!("find src -type f -exec perl -pi -e s/{old}/{new}/ {{}} +")
}

fn edit_all(session: &Session<'_>) {
    short(&session.sh(&replace_in_all("old", "new"))).succeeds();
}

#[track_caller]
fn short(outcome: &Outcome) -> &Outcome {
    let text = outcome.text();
    assert!(text.len() <= MAX_BYTES, "{} bytes: {text}", text.len());
    outcome
}

#[track_caller]
fn assert_all_hold(world: &World, text: &str) {
    for path in all_paths() {
        assert_eq!(world.read(&path), text, "{path}");
    }
}

#[test]
fn each_verb_reports_briefly_and_its_json_names_every_file() {
    // Each verb, what the session runs before it, and what it says.
    let verbs = [
        ("tama status", "true", "held"),
        ("tama stage", "true", "staged src/"),
        ("tama commit -m All", "true", "All"),
        ("tama discard", "true", "discarded"),
        ("tama restore", "tama discard", "restored src/"),
        (
            "tama session handover --all --from first --to second",
            "true",
            "pass to session second",
        ),
    ];
    for (verb, before, says) in verbs {
        for option in ["", "--json"] {
            let world = world();
            let (first, _second) = (world.session("first"), world.session("second"));
            edit_all(&first);
            first.sh(before).succeeds();
            let outcome = first.sh(&format!("{verb} {option}"));
            if option.is_empty() {
                short(&outcome).succeeds().says(says).says(" more");
            } else {
                for path in all_paths() {
                    outcome.succeeds().says(&path);
                }
            }
        }
    }
}

#[test]
fn formatting_many_files_is_reported_briefly() {
    let world = World::with(&[("a.txt", "a\n")]);
    let session = world.session("first");
    let name = "long_name_".repeat(12);
    let create = format!("for n in $(seq 40); do echo 'fn  f() {{}}' > {name}$n.rs; done");
    session.sh(&create).succeeds();
    session.sh("tama session adopt --path . || true").succeeds();
    short(&session.sh("tama fmt"))
        .succeeds()
        .says("more, which `--json` lists");
}

#[test]
fn a_refusals_command_adopts_every_unowned_file_and_no_other() {
    let world = world();
    let session = world.session("first");
    world.sh(&replace_in_all("old", "new")).succeeds();
    world.write("other.txt", "the operator's\n");
    let refusal = session.sh("git restore src");
    let adopt = short(&refusal).offered("tama session adopt");
    short(&session.sh(&format!("cd src && {adopt} && git restore ."))).succeeds();
    assert_eq!(world.status(), " M other.txt\n");
}

#[test]
fn a_bulk_edit_over_anothers_lines_is_told_once_to_each_and_undone_by_one_command() {
    for reader in ["holder", "writer"] {
        let world = world();
        let (holder, writer) = (world.session("holder"), world.session("writer"));
        edit_all(&holder);
        let to_writer = writer.sh("grep -rlZ new src | xargs -0 perl -pi -e s/new/newer/");
        short(&to_writer).succeeds().says("changed or dropped");
        let to_holder = holder.read("other.txt");
        short(&to_holder).says("changed or removed");
        let restored = match reader {
            "holder" => holder.sh(&to_holder.offered("tama restore")),
            _ => writer.sh(&to_writer.offered("tama restore")),
        };
        short(&restored).succeeds();
        short(&writer.read("other.txt"));
        assert_all_hold(&world, "new\n");
    }
}

#[test]
fn the_operators_corrections_of_many_files_are_kept_by_one_command() {
    let world = world();
    let session = world.session("first");
    edit_all(&session);
    world.sh(&replace_in_all("new", "newer")).succeeds();
    let note = session.read("other.txt");
    short(&session.sh("tama commit -m All")).is_refused("and 77 more");
    short(&session.sh("git commit -am All")).is_refused("tama status");
    short(&session.sh(&short(&note).offered("tama session adopt"))).succeeds();
    session.sh("tama commit -m All").succeeds();
    assert_eq!(world.status(), "");
}

#[test]
fn a_refused_commit_gives_one_command_for_all_files_with_the_same_problem() {
    let world = world();
    let session = world.session("first");
    edit_all(&session);
    world.sh(&replace_in_all("new", "newer")).succeeds();
    world.sh("git checkout -- src/*[0-3]?.txt").succeeds();
    let _ = session.read("other.txt");
    let refusal = session.sh("tama commit -m All");
    for command in ["tama restore", "tama session adopt"] {
        session.sh(&short(&refusal).offered(command)).succeeds();
    }
    session.sh("tama commit -m All").succeeds();
    assert_eq!(world.last_commit().len(), FILES);
    assert_eq!(world.status(), "");
}

#[test]
fn undoing_a_large_discard_leaves_an_earlier_one_discarded() {
    let world = world();
    let session = world.session("first");
    session.write("other.txt", "unwanted\n").succeeds();
    session.sh("tama discard").succeeds();
    edit_all(&session);
    let undo = short(&session.sh("tama discard")).offered("tama restore");
    session.sh(&undo).succeeds();
    assert_all_hold(&world, "new\n");
    assert_eq!(world.read("other.txt"), "old\n");
}

#[test]
fn a_merge_or_a_rebase_goes_on_without_many_swept_files() {
    for operation in ["merge", "rebase"] {
        let world = world();
        world
            .sh("git switch -qc side && echo side > other.txt && git commit -qam Side && git switch -q -")
            .succeeds();
        let session = world.session("first");
        session.write("other.txt", "main\n").succeeds();
        session.sh("tama commit -m Main").succeeds();
        session
            .sh(&format!("git {operation} side"))
            .says("CONFLICT");
        session.write("other.txt", "both\n").succeeds();
        world.sh(&replace_in_all("old", "new")).succeeds();
        let refusal = session.sh(&format!(
            "git add -A && GIT_EDITOR=true git {operation} --continue"
        ));
        let go_on = short(&refusal).offered("git restore --staged");
        session
            .sh(&format!("export GIT_EDITOR=true; cd src && {go_on}"))
            .succeeds();
        assert_eq!(world.committed("other.txt"), "both\n");
        assert_eq!(world.status().lines().count(), FILES);
    }
}

#[test]
fn a_list_that_is_gone_is_an_error_and_never_means_every_file() {
    let world = world();
    let session = world.session("first");
    edit_all(&session);
    let undo = session.sh("tama discard").offered("tama restore");
    world.sh("rm .git/tama/path-lists/*").succeeds();
    session
        .sh(&undo)
        .is_refused("cannot read the list of paths");
    assert_all_hold(&world, "old\n");
}
