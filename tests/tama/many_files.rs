//! Sessions that hold more files than the register and their own records keep in place.

use std::collections::BTreeSet;

use crate::support::{Session, World};

const FILES: usize = 450;

fn path(number: usize) -> String {
    format!("d{}/f{number:03}.txt", number / 150)
}

fn all_paths() -> Vec<String> {
    (0..FILES).map(path).collect()
}

fn world() -> World {
    let paths = all_paths();
    let files: Vec<_> = paths.iter().map(|path| (&path[..], "old\n")).collect();
    World::with(&files)
}

fn edit_all(session: &Session<'_>) {
    session
        .sh("find . -name 'f*.txt' | xargs sed -i.bak s/old/new/ && find . -name '*.bak' -delete")
        .succeeds();
}

fn pages(world: &World) -> usize {
    world.sh("ls .git/tama/pages").stdout.lines().count()
}

#[test]
fn every_one_of_hundreds_of_files_is_held_until_it_is_committed() {
    let world = world();
    let (first, second) = (world.session("first"), world.session("second"));
    edit_all(&first);
    assert_eq!(world.held_by("first"), all_paths());
    let register = || world.read(".git/tama-edit-leases.json");
    assert!(register().len() < 40_000 && register().starts_with(r#"{"version":2,"#));
    for number in [0, 127, 128, 200, 201, FILES - 1] {
        second.write(&path(number), "mine\n").is_refused("first");
    }
    second.sh("rm -r d1").is_refused("d1/f150.txt is leased");

    first.sh("tama commit -m Middle d1").succeeds();
    assert_eq!(world.last_commit(), all_paths()[150..300]);
    second.write(&path(200), "mine\n").succeeds();
    second.write(&path(300), "mine\n").is_refused("first");
    first.sh("tama commit -m Rest").succeeds();
    assert_eq!(world.last_commit().len(), 300);
    assert!(world.held_by("first").is_empty());
    assert!(register().starts_with(r#"{"version":1,"#));
}

#[test]
fn leases_follow_random_edits_commits_and_handovers_of_hundreds_of_files() {
    let world = world();
    let sessions = [world.session("first"), world.session("second")];
    let names = ["first", "second"];
    let mut holders: Vec<Option<usize>> = vec![None; FILES];
    let mut random = fastrand::Rng::with_seed(17);
    for round in 0..10 {
        let (who, action) = (random.usize(..2), [0, 0, 1, 0, 2][round % 5]);
        let mut pick = |holder: Option<usize>| -> BTreeSet<usize> {
            let numbers = (0..FILES).filter(|number| holders[*number] == holder);
            numbers.filter(|_| random.u8(..3) > 0).collect()
        };
        let (numbers, command, holder) = match action {
            0 => (pick(None), format!("echo {round} | tee -a"), Some(who)),
            1 => (pick(Some(who)), "tama commit -m Some".to_owned(), None),
            _ => {
                let own = (0..FILES).filter(|number| holders[*number] == Some(who));
                let (from, to) = (names[who], names[1 - who]);
                let command = format!("tama session handover --all --from {from} --to {to} #");
                (own.collect(), command, Some(1 - who))
            }
        };
        if numbers.is_empty() {
            continue;
        }
        let paths: Vec<String> = numbers.iter().copied().map(path).collect();
        sessions[who]
            .sh(&format!("{command} {}", paths.join(" ")))
            .succeeds();
        for number in numbers {
            holders[number] = holder;
        }
        for (index, name) in names.into_iter().enumerate() {
            let expected = (0..FILES).filter(|number| holders[*number] == Some(index));
            let expected: Vec<String> = expected.map(path).collect();
            assert_eq!(world.held_by(name), expected, "round {round}");
        }
    }
    assert!(pages(&world) > 0);
}

#[test]
fn a_wipe_of_hundreds_of_files_is_noticed_at_the_next_call() {
    let world = world();
    let session = world.session("first");
    edit_all(&session);
    world.git("reset -q --hard");
    session.read(&path(0)).says("wiped").says("and 440 more");
    session.sh("tama restore").succeeds();
    assert_eq!(world.held_by("first"), all_paths());
}

#[test]
fn a_wipe_of_one_in_hundreds_of_files_is_noticed_when_a_turn_begins() {
    let world = world();
    let session = world.session("first");
    edit_all(&session);
    world.git(&format!("checkout -- {}", path(7)));
    session
        .event("UserPromptSubmit", &serde_json::json!({"prompt": "Go on"}))
        .says(&format!(
            "wiped this session's uncommitted edits of {}",
            path(7)
        ));
}

#[test]
fn a_lost_page_refuses_edits_until_it_is_repaired() {
    let world = world();
    let (first, second) = (world.session("first"), world.session("second"));
    edit_all(&first);
    world.sh("rm .git/tama/pages/*").succeeds();
    second
        .write(&path(0), "mine\n")
        .is_refused("tama doctor --repair");
    world.sh("tama doctor --repair").succeeds();
    second
        .write(&path(0), "mine\n")
        .is_refused("which runs now");
    assert_eq!(world.held_by("first"), all_paths());
    first.sh("tama commit -m All").succeeds();
    assert_eq!(world.last_commit(), all_paths());
}

#[test]
fn pruning_removes_only_the_pages_that_were_replaced() {
    let world = world();
    let (first, second) = (world.session("first"), world.session("second"));
    edit_all(&first);
    let before = pages(&world);
    world
        .sh("touch -t 202001010000 .git/tama/pages/*")
        .succeeds();
    second.write("own.txt", "own\n").succeeds();
    second.sh("tama commit -m Own").succeeds();
    assert!((1..before).contains(&pages(&world)));
    first.sh("tama commit -m All").succeeds();
    assert_eq!(world.last_commit(), all_paths());
}

#[test]
fn a_refused_adoption_of_hundreds_of_files_takes_none_of_them() {
    let world = world();
    let session = world.session("first");
    for path in &all_paths()[..300] {
        world.write(path, "the operator's\n");
    }
    session
        .sh("tama session adopt --path d0 d1 d2")
        .is_refused("d2 holds no unowned change");
    assert!(world.held_by("first").is_empty());
}

#[test]
fn hundreds_of_removed_files_are_adopted_by_name() {
    let world = world();
    let session = world.session("first");
    world.sh("rm -r d0 d1").succeeds();
    let named = &all_paths()[..150];
    session
        .sh(&format!("tama session adopt --path {}", named.join(" ")))
        .succeeds();
    assert_eq!(world.held_by("first"), named);
}

#[test]
fn a_log_that_grows_through_shell_calls_takes_the_room_of_two_copies() {
    let world = World::with(&[("a.txt", "a\n")]);
    let session = world.session("first");
    session.sh("seq 700000 > server.log").succeeds();
    for _ in 0..3 {
        world.sh("seq 100 >> server.log").succeeds();
        let call = session.begin_shell("./test");
        world.sh("seq 100 >> server.log").succeeds();
        session.finish(&call).succeeds();
    }
    let kilobytes = |path: &str| -> f64 {
        let usage = world.sh(&format!("du -sk {path}")).stdout;
        usage.split_whitespace().next().unwrap().parse().unwrap()
    };
    assert!(kilobytes(".git/tama/versions") < 2.1 * kilobytes("server.log"));
}

#[test]
fn a_large_file_that_is_edited_in_the_middle_and_added_to_is_restored_whole() {
    for lines in [250_000, 800_000] {
        let world = World::with(&[("a.txt", "a\n")]);
        let session = world.session("first");
        world.script("../wipe", "git clean -qfd");
        world.sh(&format!("seq {lines} > notes.csv")).succeeds();
        session.sh("env ../missing || true").succeeds();
        world.sh("printf EDITED | dd of=notes.csv bs=1 seek=9000 conv=notrunc && echo row >> notes.csv").succeeds();
        let edited = world.read("notes.csv");
        let note = session.sh("../wipe");
        session.sh(&note.offered("tama restore")).succeeds();
        assert!(world.read("notes.csv") == edited, "{lines} lines");
    }
}

#[test]
fn a_growing_log_is_not_copied_by_reads_and_is_committed_whole() {
    let world = World::with(&[("a.txt", "a\n")]);
    let session = world.session("first");
    let call = session.begin_shell("./serve > server.log");
    world.sh("seq 1000000 > server.log").succeeds();
    session.finish(&call).succeeds();
    let call = session.begin_shell("./serve >> server.log");
    let copies = world.sh("ls -l .git/tama/versions").stdout;
    for _ in 0..3 {
        world.sh("seq 10 >> server.log").succeeds();
        assert_eq!(session.read("a.txt").text(), "");
    }
    assert_eq!(world.sh("ls -l .git/tama/versions").stdout, copies);
    session.finish(&call).succeeds();
    session.sh("tama commit -m Log").succeeds();
    assert_eq!(world.status(), "");
}

/// The guard asks Git only about the files that the backup found, where that leaves nothing out.
#[test]
fn a_stash_is_refused_for_every_kind_of_change_since_the_last_backup() {
    for change in [
        "echo new > d/a.txt",
        "chmod +x d/a.txt",
        "rm -r d",
        "mv d e",
        "rm -r d && touch d",
        "rm d/a.txt && mkdir d/a.txt && touch d/a.txt/inner",
        "git rm -q --cached d/a.txt",
        "echo new > d/a.txt && git add d && echo old > d/a.txt",
        "git config tama.keepFiles 0 && echo new > d/a.txt",
    ] {
        let world = World::with(&[("d/a.txt", "old\n")]);
        let session = world.session("first");
        session.sh("git stash").succeeds();
        world.sh(change).succeeds();
        session.sh("git stash").is_refused("d/a.txt");
    }
}

#[test]
fn others_edit_while_a_large_file_is_hashed() {
    let world = World::with(&[(".gitattributes", "*.bin filter=slow\n")]);
    // The filter ends only once the other session's edit has got through.
    world.script(
        "../slow",
        "touch ../filtering; until [ -e ../edited ]; do sleep 0.01; done; cat",
    );
    world.git("config filter.slow.clean ../slow");
    let (first, second) = (world.session("first"), world.session("second"));
    let call = first.begin_write("data.bin");
    world.write("data.bin", vec![b'x'; 5 << 20]);
    std::thread::scope(|scope| {
        scope.spawn(move || first.finish(&call).succeeds().omits("cannot").text());
        world
            .sh("until [ -e ../filtering ]; do sleep 0.01; done")
            .succeeds();
        let edit = second.write("b.txt", "b\n");
        world.write("../edited", "");
        edit.succeeds();
    });
    assert_eq!(world.held_by("first"), ["data.bin"]);
}
