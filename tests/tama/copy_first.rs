//! Whatever uncommitted work a session's call destroys comes back, whichever program did it.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::support::{Outcome, Session, TAMA, World, numbered, quoted};

const UNDO: &str = "tama restore --loss";

fn world() -> World {
    World::with(&[
        ("a.txt", &numbered(9)),
        ("src/b.txt", "b\n"),
        (".gitignore", "*.ignored\n"),
    ])
}

/// Runs `script` where tama cannot read it.
pub fn unseen(world: &World, session: &Session<'_>, script: &str) -> Outcome {
    world.script("../unseen", &format!("set -e\n{script}"));
    session.sh("\"$(dirname \"$PWD\")\"/unseen")
}

fn copies(world: &World) -> usize {
    fs::read_dir(world.repo.join(".git/tama/versions")).map_or(0, Iterator::count)
}

/// Runs the before-hook of a shell call under the program `wrapper`.
fn before_hook_under(wrapper: &str, session: &Session<'_>, command: &str) -> Outcome {
    let fields =
        json!({"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": command});
    let payload = session.payload("PreToolUse", &fields).to_string();
    session.spawn(
        &format!("{wrapper} {} hook claude", quoted(TAMA)),
        payload.as_bytes(),
    )
}

#[test]
fn the_operators_work_comes_back_whatever_wiped_it() {
    let cases = [
        ("", "a.txt", "git checkout -q -- ."),
        ("", "a.txt", "git read-tree --reset -u HEAD"),
        ("", "a.txt", "git stash -q; git stash drop -q"),
        ("", "a.txt", "seq 3 > a.txt"),
        ("", "notes/new.txt", "git clean -qfd"),
        ("", "notes/new.txt", "rm -r notes"),
        (
            "git update-index --assume-unchanged a.txt",
            "a.txt",
            "git show HEAD:a.txt > a.txt",
        ),
        (
            "git update-index --skip-worktree a.txt",
            "a.txt",
            "git show HEAD:a.txt > a.txt",
        ),
        (
            "echo > x.ignored; git add -f x.ignored",
            "x.ignored",
            "git reset -q --hard",
        ),
    ];
    // The first backup is listed by Git, and a later one is found by change times.
    for has_earlier_backup in [false, true] {
        for (setup, path, script) in cases {
            let world = world();
            let a = world.session("a");
            if has_earlier_backup {
                unseen(&world, &a, "true").succeeds();
            }
            world.sh(setup).succeeds();
            let work = "the operator's\nthree new\nlines of work\n";
            world.write(path, work);
            let told = unseen(&world, &a, script);
            told.succeeds().says(path).says(UNDO);
            world.sh("tama status").says(&told.offered(UNDO));
            world.sh("tama restore").succeeds().says(path);
            assert_eq!(world.read(path), work, "{script}");
            world.sh("tama status").omits(UNDO);
        }
    }
}

#[test]
fn an_alias_that_wipes_is_undone_by_the_command_that_its_session_is_given() {
    let world = world();
    world.git("config alias.tidy 'reset -q --hard'");
    let (a, b) = (world.session("a"), world.session("b"));
    b.write("src/b.txt", "B's\n").succeeds();
    world.write("a.txt", "the operator's\n");
    let told = a.sh("git tidy");
    told.says("src/b.txt (session b)").says("a.txt (unowned)");
    a.sh(&told.offered(UNDO)).succeeds();
    assert_eq!(world.read("a.txt"), "the operator's\n");
    b.sh("tama commit -m B").succeeds();
    assert_eq!(world.last_commit(), ["src/b.txt"]);
    assert_eq!(world.committed("src/b.txt"), "B's\n");
}

#[test]
fn a_version_that_was_only_staged_goes_back_into_the_index() {
    let world = world();
    let a = world.session("a");
    world
        .sh("echo staged > a.txt; git add a.txt; echo working > a.txt")
        .succeeds();
    let told = unseen(&world, &a, "git reset -q; git prune --expire=now");
    world.sh(&told.offered(UNDO)).succeeds();
    assert_eq!(
        [world.git("show :a.txt"), world.read("a.txt")],
        ["staged\n", "working\n"]
    );
}

#[test]
fn a_wiped_edit_is_merged_with_what_the_file_has_gained_since() {
    let world = world();
    let a = world.session("a");
    world.write("a.txt", numbered(9).replace("line 1\n", "first\n"));
    unseen(&world, &a, "git checkout -q .").says(UNDO);
    a.edit("a.txt", "line 8\n", "A's\n").succeeds();
    a.sh("tama commit -m A").succeeds();
    world.sh("tama restore a.txt").succeeds();
    assert_eq!(
        world.read("a.txt"),
        world.committed("a.txt").replace("line 1\n", "first\n")
    );
}

#[test]
fn files_that_keep_their_change_times_are_copied_too() {
    let setups = [
        "mv ../elsewhere notes; touch notes/other",
        "mv src ../old; mv ../elsewhere src; touch src/other",
        ": > .gitignore",
    ];
    for (setup, path) in setups
        .into_iter()
        .zip(["notes/b.txt", "src/b.txt", "old.ignored"])
    {
        let world = world();
        let a = world.session("a");
        world.write("../elsewhere/b.txt", "precious\n");
        world.write("old.ignored", "precious\n");
        unseen(&world, &a, "sleep 0.05").succeeds();
        unseen(&world, &a, "true").succeeds();
        world.sh(setup).succeeds();
        unseen(&world, &a, &format!("rm {path}")).says(UNDO);
        world.sh("tama restore").succeeds();
        assert_eq!(world.read(path), "precious\n");
    }
}

#[test]
fn a_file_that_a_command_names_is_listed_without_a_word_to_the_session() {
    let world = world();
    let a = world.session("a");
    world.write("notes.txt", "the operator's\n");
    a.sh("rm notes.txt").succeeds().omits(UNDO);
    world.sh("tama status").says("notes.txt").says(UNDO);
    world.sh("tama restore").succeeds();
    assert_eq!(world.read("notes.txt"), "the operator's\n");
}

#[test]
fn what_destroys_nothing_of_anyone_elses_raises_no_alarm() {
    let world = world();
    let a = world.session("a");
    world.write("notes.txt", "one two\nthree\nfour five\n");
    a.write("src/b.txt", "A's\n").succeeds();
    for script in [
        "git stash -qu; git stash pop -q",
        "git checkout -q src/b.txt",
        "tr ' ' '\\n' < notes.txt > x.ignored; cat x.ignored > notes.txt",
        "echo more >> notes.txt",
        "mv notes.txt moved.txt",
        "seq 1 9 > report",
        "seq 11 19 > report",
        "rm x.ignored",
    ] {
        unseen(&world, &a, script).succeeds().omits(UNDO);
        world.sh("tama status").omits(UNDO);
    }
}

#[test]
fn a_name_that_is_not_utf8_is_listed_guarded_and_restored() {
    let world = world();
    let odd = "$'caf\\351.txt'";
    // Some file systems refuse such a name.
    if world.sh(&format!("echo base > {odd}")).status != 0 {
        return;
    }
    world
        .sh(&format!(
            "git add -A; git commit -qm Odd; echo edited > {odd}"
        ))
        .succeeds();
    let a = world.session("a");
    world.sh("tama status").says("caf\\xe9.txt");
    a.sh("git reset --hard").is_refused("caf\\xe9.txt");
    let told = unseen(&world, &a, "git reset -q --hard");
    a.sh(&told.offered(UNDO)).succeeds();
    assert_eq!(world.sh(&format!("cat {odd}")).stdout, "edited\n");
    a.write("a.txt", "A's\n").succeeds();
    a.sh("tama commit -m A").succeeds();
    assert_eq!(world.last_commit(), ["a.txt"]);
}

#[test]
fn a_folder_past_the_count_is_named_and_crowds_nothing_out() {
    let world = world();
    world.git("config tama.keepFiles 10");
    let a = world.session("a");
    world
        .sh("mkdir junk; for n in $(seq 30); do echo $n > junk/$n; done")
        .succeeds();
    world.write("src/deep/new.txt", "precious\n");
    unseen(&world, &a, "true").says("junk/ (30 files, past tama.keepFiles)");
    assert_eq!(copies(&world), 1);
    world.sh("tama status").says("junk/ (30 files");
    unseen(&world, &a, "git clean -qfd").omits("keepFiles");
    world.sh("tama restore").succeeds();
    assert_eq!(world.read("src/deep/new.txt"), "precious\n");
}

#[test]
fn a_folder_past_the_count_is_moved_or_removed_without_a_record_of_each_file() {
    let world = world();
    world.git("config tama.keepFiles 10");
    let a = world.session("a");
    world
        .sh("mkdir junk; for n in $(seq 30); do echo $n > junk/$n; done; sleep 0.05")
        .succeeds();
    for command in ["mv junk moved", "rm -rf moved"] {
        a.sh(command).succeeds();
        assert!(!world.repo.join(".git/tama/files").exists(), "{command}");
    }
}

#[test]
fn a_file_past_the_size_is_named_once() {
    let world = world();
    world.git("config tama.keepFileSize 1k");
    let a = world.session("a");
    world.write("large.txt", numbered(500));
    unseen(&world, &a, "true").says("large.txt (past tama.keepFileSize");
    unseen(&world, &a, "true").omits("large.txt");
    assert_eq!(copies(&world), 0);
}

#[test]
fn a_growing_log_is_kept_whole_without_a_copy_for_every_call() {
    let world = world();
    let a = world.session("a");
    world.sh("seq 300000 > server.log").succeeds();
    for _ in 0..5 {
        unseen(&world, &a, "true").succeeds();
        world.sh("seq 1000 >> server.log").succeeds();
    }
    let log = world.read("server.log");
    unseen(&world, &a, "rm server.log").says(UNDO);
    let usage = world.sh("du -sk .git/tama/versions").stdout;
    let kilobytes: usize = usage.split_whitespace().next().unwrap().parse().unwrap();
    assert!(kilobytes * 1024 < log.len() * 21 / 10, "{usage}");
    world.sh("tama restore").succeeds();
    assert!(world.read("server.log") == log);
}

#[test]
fn a_command_that_only_reads_copies_nothing() {
    let world = world();
    let a = world.session("a");
    world.write("notes.txt", "the operator's\n");
    a.sh("grep -r line . | head -1; git log --oneline")
        .succeeds();
    assert_eq!(copies(&world), 0);
}

#[test]
fn a_copy_that_does_not_fit_warns_and_leaves_nothing_behind() {
    let world = world();
    let a = world.session("a");
    world.write("large.bin", vec![7; 3 << 20]);
    let small_disk = "sh -c 'trap \"\" XFSZ; ulimit -f 1000; exec \"$@\"' sh";
    for command in ["rm large.bin", "make clean"] {
        before_hook_under(small_disk, &a, command)
            .succeeds()
            .omits("deny")
            .says("cannot keep a copy of large.bin");
        assert_eq!(copies(&world), 0);
    }
}

#[test]
fn a_file_that_may_not_be_read_stops_nothing() {
    let world = world();
    // Root reads any file, unless it gives that right up.
    let unprivileged = match world.sh("id -u").stdout.trim() {
        "0" => "setpriv --bounding-set=-dac_override,-dac_read_search --inh-caps=-all",
        _ => "",
    };
    world
        .sh("echo secret > locked; chmod 000 locked")
        .succeeds();
    world.sh(&format!("{unprivileged} cat locked")).exits(1);
    let a = world.session("a");
    for command in [
        "chmod 600 locked",
        "rm locked",
        "find . -type f -exec sed -i s/a/b/ {} +",
    ] {
        before_hook_under(unprivileged, &a, command)
            .succeeds()
            .omits("deny");
    }
    world
        .sh(&format!("{unprivileged} tama status"))
        .succeeds()
        .says("locked");
}

#[test]
fn a_private_file_is_private_again() {
    let world = world();
    let a = world.session("a");
    world
        .sh("echo key > key; echo mine > a.txt; chmod 600 key a.txt src/b.txt")
        .succeeds();
    a.write("src/b.txt", "A's\n").succeeds();
    unseen(&world, &a, "rm key a.txt src/b.txt; git checkout -q .").succeeds();
    world.sh("tama restore").succeeds();
    a.sh("tama restore").succeeds();
    for path in ["key", "a.txt", "src/b.txt"] {
        let mode = fs::metadata(world.repo.join(path))
            .unwrap()
            .permissions()
            .mode();
        assert_eq!(mode & 0o777, 0o600, "{path}");
    }
}

#[test]
fn pruning_spares_the_copies_that_a_running_call_may_need() {
    let world = world();
    world.git("config tama.keepDays 0");
    let (a, b) = (world.session("a"), world.session("b"));
    world.write("notes.txt", "the operator's\n");
    let call = a.begin_shell("make");
    b.write("a.txt", "B's\n").succeeds();
    b.sh("tama commit -m B").succeeds();
    a.unhooked("rm notes.txt").succeeds();
    world.sh(&a.finish(&call).offered(UNDO)).succeeds();
    assert_eq!(world.read("notes.txt"), "the operator's\n");
}
