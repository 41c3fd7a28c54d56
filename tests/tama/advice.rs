//! Commands that tama prints, run exactly as printed. Each must leave HEAD and the working files right.

use crate::support::{Session, World, numbered};

const LIB: &str = "mod a;\n";
const LIB_WITH_X: &str = "mod a;\nmod x;\n";

/// `a` has made a change in two files, of which neither builds without the other.
fn two_file_change(world: &World) -> Session<'_> {
    let a = world.session("a");
    a.write("x.txt", "the module\n").succeeds();
    a.write("lib.txt", LIB_WITH_X).succeeds();
    a
}

fn library() -> World {
    World::with(&[("lib.txt", LIB), ("other.txt", "other\n")])
}

#[track_caller]
fn has_the_whole_change(world: &World) {
    assert!(world.committed("lib.txt").starts_with(LIB_WITH_X));
    assert_eq!(world.committed("x.txt"), "the module\n");
    assert_eq!(world.status(), "");
}

#[test]
fn half_a_change_the_holder_is_told_to_commit_all_of_it() {
    let world = library();
    let (a, b) = (two_file_change(&world), world.session("b"));
    b.edit("lib.txt", "mod a;", "mod b;")
        .is_refused("leased to session a");
    a.sh(&a.read("lib.txt").offered("tama commit")).succeeds();
    has_the_whole_change(&world);
}

#[test]
fn half_a_change_the_holder_is_told_to_hand_all_of_it_over() {
    let world = library();
    let (a, b) = (two_file_change(&world), world.session("b"));
    let refusal = b.write("lib.txt", "mod b;\n");
    let command = a.read("lib.txt").offered("tama session handover");
    refusal
        .is_refused("it has also edited x.txt")
        .says(&command);

    b.sh(&command).is_refused("only it hands its edits over");
    a.sh(&command).succeeds();
    b.edit("lib.txt", "mod x;\n", "mod x;\nmod b;\n")
        .succeeds()
        .says("lib.txt, x.txt are now this session's");
    b.sh("tama commit -m Both")
        .succeeds()
        .says("co-author: session a");
    has_the_whole_change(&world);
}

#[test]
fn a_handover_of_one_file_tells_both_sides_what_stays_and_offers_the_rest() {
    let world = library();
    let (a, b) = (two_file_change(&world), world.session("b"));
    let handover = a.sh(&b.write("lib.txt", "").offered("tama session handover"));
    handover.succeeds().says("keeps its edits of x.txt");
    b.read("lib.txt")
        .says("may not build without its edits of x.txt");
    a.sh(&handover.offered("tama session handover --all"))
        .succeeds();
    b.sh("tama commit -m Both").succeeds();
    has_the_whole_change(&world);
}

#[test]
fn a_commit_by_path_lists_what_stays_behind_and_how_to_add_it() {
    for commit in [
        "tama commit -m Half lib.txt",
        "git commit -m Half lib.txt",
        "git commit -am Half",
    ] {
        let world = library();
        let a = two_file_change(&world);
        let half = a.sh(commit);
        half.succeeds().says("edits of x.txt stay uncommitted");
        a.sh(&half.offered("tama commit --amend"))
            .succeeds()
            .omits("stay uncommitted");
        has_the_whole_change(&world);
        assert_eq!(world.git("log --format=%s"), "Half\nBegin\n");
    }
}

#[test]
fn next_morning_all_of_an_ended_sessions_work_is_offered_at_the_start_and_in_each_refusal() {
    let world = library();
    two_file_change(&world).end("exit");
    let b = Session::new(&world, "b", &world.repo);
    let start = b.start("startup");
    start.says("session a (claude, ended) left uncommitted edits in lib.txt, x.txt");
    let command = start.offered("tama session adopt");
    b.write("lib.txt", "").is_refused(&command);
    b.sh("tama session wait --path lib.txt --timeout 0")
        .is_refused(&command);
    b.sh("git stash -u").is_refused(&command);

    b.sh(&command).succeeds();
    b.sh("tama commit -m Finish").succeeds();
    has_the_whole_change(&world);
    Session::new(&world, "c", &world.repo)
        .start("startup")
        .omits("left uncommitted");
}

#[test]
fn work_that_the_operator_has_committed_or_a_resumed_session_has_back_is_not_offered() {
    let world = library();
    two_file_change(&world).end("exit");
    let resumed = Session::new(&world, "a", &world.repo);
    resumed.start("resume").omits("left uncommitted");
    resumed.end("exit");
    world.git("add -A && git -c core.hooksPath=/dev/null commit -qm Mine");
    Session::new(&world, "b", &world.repo)
        .start("startup")
        .omits("left uncommitted");
}

#[test]
fn the_next_step_in_status_passes_the_whole_change() {
    let world = library();
    let (a, b) = (two_file_change(&world), world.session("b"));
    b.write("lib.txt", "").is_refused("leased to session a");
    a.end("exit");
    world
        .sh(&world.sh("tama status").offered("tama session handover"))
        .succeeds();
    b.sh("tama commit -m Finish").succeeds();
    has_the_whole_change(&world);
}

#[test]
fn the_session_that_yields_in_a_deadlock_passes_its_whole_change() {
    let world = library();
    let (a, b) = (two_file_change(&world), world.session("b"));
    b.write("other.txt", "b's\n").succeeds();
    b.write("lib.txt", "").is_refused("leased to session a");
    let deadlock = a.write("other.txt", "").offered("deadlock:");
    a.sh(deadlock.split("or with: ").nth(1).unwrap()).succeeds();
    b.sh("tama commit -m All").succeeds();
    has_the_whole_change(&world);
}

#[test]
fn the_operator_fixes_a_word_and_the_first_remedy_keeps_the_fix() {
    for hears_before_committing in [true, false] {
        let world = World::with(&[("a.txt", &numbered(3))]);
        let a = world.session("a");
        a.edit("a.txt", "line 2\n", "line 2\nteh new line\n")
            .succeeds();
        let fixed = world.read("a.txt").replace("teh", "the");
        world.write("a.txt", &fixed);
        let message = if hears_before_committing {
            a.read("a.txt")
        } else {
            a.unhooked("tama commit -m New")
        };
        let first_remedy = message
            .text()
            .split(": tama ")
            .nth(1)
            .unwrap()
            .lines()
            .next()
            .unwrap()
            .to_owned();
        a.sh(&format!("tama {first_remedy} && tama commit -m New"))
            .succeeds();
        assert_eq!(
            (world.committed("a.txt"), world.status()),
            (fixed, String::new())
        );
    }
}

#[test]
fn the_second_remedy_undoes_an_overwrite_in_however_many_files() {
    for count in [1, 12] {
        let world = library();
        let a = world.session("a");
        let each = |command: &str| format!("for n in $(seq {count}); do {command}; done");
        for n in 1..=count {
            a.write(&format!("new {n}.txt"), "mine\n").succeeds();
        }
        world.sh(&each("echo theirs > \"new $n.txt\"")).succeeds();
        a.sh(&a.read("lib.txt").offered("tama restore")).succeeds();
        a.sh("tama commit -m Mine").succeeds();
        assert_eq!(
            world.sh(&each("git show \"HEAD:new $n.txt\"")).stdout,
            "mine\n".repeat(count)
        );
        assert_eq!(world.status(), "");
    }
}

#[test]
fn a_swept_commit_is_made_again_with_its_message_and_only_its_own_files() {
    let world = library();
    let (a, b) = (two_file_change(&world), world.session("b"));
    b.write("other.txt", "b's\n").succeeds();
    let refusal = a.sh("git add -A && git commit -m \"Don't \\$expand this\"");
    a.sh(&refusal.offered("tama commit -m")).succeeds();
    assert_eq!(world.git("log -1 --format=%s"), "Don't $expand this\n");
    assert_eq!(world.last_commit(), ["lib.txt", "x.txt"]);
    assert_eq!(world.read("other.txt"), "b's\n");
}

#[test]
fn a_remedy_works_in_the_same_call_as_the_retry() {
    let world = World::with(&[("sub/a.txt", "one\n"), ("sub/b.txt", "one\n")]);
    let b = world.session("b");
    world.write("sub/a.txt", "unowned\n");
    world.write("sub/b.txt", "unowned\n");
    let adopt = b.sh("git restore sub/a.txt").offered("tama session adopt");
    b.sh(&format!("{adopt} && git restore sub"))
        .is_refused("sub/b.txt");
    b.sh(&format!("git restore sub/a.txt && {adopt}"))
        .is_refused("sub/a.txt");
    b.sh(&format!("cd sub && {adopt} && git restore a.txt"))
        .succeeds();
    assert_eq!(world.status(), " M sub/b.txt\n");
}

#[test]
fn taking_over_an_ended_sessions_work_and_editing_it_is_one_call() {
    for remedy in ["tama session adopt", "tama session handover"] {
        let world = library();
        let (a, b) = (two_file_change(&world), world.session("b"));
        let retry = "echo 'mod b;' >> lib.txt";
        b.sh(&format!("tama session adopt --from a; {retry}"))
            .is_refused("runs now");
        a.end("exit");
        let remedy = b.sh(retry).offered(remedy);
        b.sh(&format!("{remedy} && {retry} && tama commit -m More"))
            .succeeds();
        assert_eq!(world.committed("lib.txt"), format!("{LIB_WITH_X}mod b;\n"));
    }
}

#[test]
fn a_wait_lets_the_retry_through_only_if_its_failure_would_stop_it() {
    let world = library();
    let (a, b) = (two_file_change(&world), world.session("b"));
    let retry = "echo 'mod b;' >> lib.txt";
    let wait = b.sh(retry).offered("tama session wait");
    for joint in [";", "||", "\n"] {
        b.sh(&format!("{wait} {joint} {retry}"))
            .is_refused("edit-lease: BLOCKED");
    }
    b.sh(&format!("{wait} --timeout 0 && {retry}"))
        .is_refused("still leased to session a");
    assert_eq!(world.read("lib.txt"), LIB_WITH_X);

    let command = format!("{wait} && {retry}");
    let call = b.begin_shell(&command);
    call.admission.succeeds();
    a.sh("tama commit -m First").succeeds();
    b.unhooked(&command).succeeds();
    b.finish(&call).succeeds();
    assert_eq!(world.held_by("b"), ["lib.txt"]);
    b.sh("tama commit -m Second").succeeds();
    assert_eq!(world.committed("lib.txt"), format!("{LIB_WITH_X}mod b;\n"));
}

#[test]
fn a_refused_commit_of_some_files_is_offered_a_commit_of_only_those() {
    let world = library();
    let a = two_file_change(&world);
    world.sh("echo mine >> other.txt").succeeds();
    let refusal = a.sh("git commit -m Part lib.txt other.txt");
    refusal.is_refused("also takes this session's edits of x.txt");
    a.sh(&refusal.offered("tama commit -m Part --")).succeeds();
    assert_eq!(world.last_commit(), ["lib.txt"]);

    world.git("add other.txt");
    a.sh("git commit --allow-empty -m Empty")
        .is_refused("--only");
    a.sh("git commit --only --allow-empty -m Empty").succeeds();
    assert_eq!(world.last_commit(), [""; 0]);
}

#[test]
fn a_bystander_is_told_to_wait_for_another_sessions_merge() {
    let world = library();
    world
        .sh(
            "git switch -qc side && echo side > lib.txt && git commit -qam Side && git switch -q - \
             && echo main > lib.txt && git commit -qam Main",
        )
        .succeeds();
    let (a, b) = (world.session("a"), world.session("b"));
    b.write("other.txt", "B's\n").succeeds();
    a.sh("git merge side; echo both > lib.txt && git add lib.txt")
        .succeeds();
    let refusal = b.sh("git commit -am Mine");
    refusal.is_refused("Wait until it has finished");
    assert!(!refusal.text().contains("--continue"));
    a.sh("git commit --no-edit").succeeds();
    b.sh("git commit -am Mine").succeeds();
    assert_eq!(world.last_commit(), ["other.txt"]);
}

#[test]
fn the_operator_is_not_warned_of_edits_made_after_the_file_was_staged() {
    let world = library();
    world
        .sh("echo staged >> lib.txt && git add lib.txt")
        .succeeds();
    world
        .session("a")
        .edit("lib.txt", "mod a;", "mod b;")
        .succeeds();
    let commit = world.sh("git commit -m Mine");
    assert!(!commit.succeeds().text().contains("work in progress"));
}

#[test]
fn a_session_is_not_advised_to_do_what_has_been_done() {
    let world = World::with(&[("a.txt", &numbered(3))]);
    let a = world.session("a");
    a.edit("a.txt", "line 2\n", "A's\n").succeeds();
    world
        .sh("git reset -q --hard && tama restore --session a")
        .succeeds();
    a.read("a.txt").omits("tama restore");
    world.write("a.txt", world.read("a.txt").replace("A's", "Fixed"));
    world
        .sh("tama session adopt --session a --path a.txt")
        .succeeds();
    a.read("a.txt").omits("tama restore").omits("adopt --path");
}
