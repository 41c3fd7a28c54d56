//! `tama restore`, the notices that lead to it, and the pruning of versions.

use crate::support::{World, numbered};

fn world() -> World {
    World::with(&[("a.txt", "a\n"), ("long.txt", &numbered(9))])
}

#[test]
fn work_wiped_from_outside_is_told_once_and_comes_back() {
    let world = world();
    let (a, b) = (world.session("a"), world.session("b"));
    a.write("a.txt", "A's\r\nno newline").succeeds();
    a.sh("mkdir -p new && printf '\\0binary' > new/run && chmod +x new/run && rm long.txt")
        .succeeds();
    let status = world.status();
    world
        .sh("git reset -q --hard && git clean -qfd && git gc -q --prune=now")
        .succeeds();
    a.read("a.txt")
        .says("wiped this session's uncommitted edits of a.txt, long.txt, new/run")
        .says("tama restore");
    assert_eq!(a.read("a.txt").text(), "");
    a.sh("tama commit -m Mine")
        .is_refused("has wiped this session's edits");
    world
        .sh("tama status")
        .says("tama restore --session a -- new/run");
    a.sh("tama restore").succeeds();
    assert_eq!(
        (world.read("a.txt"), world.read("new/run"), world.status()),
        ("A's\r\nno newline".into(), "\0binary".into(), status)
    );
    b.write("a.txt", "x").is_refused("leased to session a");
    a.sh("test -x new/run && tama commit -m Mine").succeeds();
    assert_eq!(world.status(), "");
}

#[test]
fn what_a_restore_replaces_is_saved_and_comes_back_in_turn() {
    let world = world();
    let a = world.session("a");
    a.write("a.txt", "A's\n").succeeds();
    world.write("a.txt", "the operator's\n");
    a.read("a.txt")
        .says("changed or removed uncommitted lines of this session's in a.txt");
    let restored = a.sh("tama restore a.txt");
    assert_eq!(world.read("a.txt"), "A's\n");
    world
        .sh(&restored.offered("tama restore --version"))
        .succeeds();
    assert_eq!(world.read("a.txt"), "the operator's\n");
}

#[test]
fn earlier_versions_are_listed_and_restored() {
    let world = world();
    let a = world.session("a");
    for text in ["first\n", "second\n", "third\n"] {
        a.write("a.txt", text).succeeds();
    }
    let versions = a.sh("tama restore --list --json").json();
    assert_eq!(
        versions
            .as_array()
            .unwrap()
            .iter()
            .map(|kept| kept["size"].as_u64().unwrap())
            .collect::<Vec<_>>(),
        [6, 7, 6]
    );
    a.sh(&format!(
        "tama restore --version {:.9}",
        versions[2]["version"].as_str().unwrap()
    ))
    .succeeds();
    a.sh("git commit -am First").succeeds();
    assert_eq!(world.committed("a.txt"), "first\n");
    a.sh("tama restore").is_refused("has no lost edits");
}

#[test]
fn a_restore_waits_for_the_files_new_holder_and_reverts_nothing_it_committed() {
    let world = world();
    let (a, b) = (world.session("a"), world.session("b"));
    a.edit("long.txt", "line 4\n", "A's\n").succeeds();
    world.git("checkout long.txt");
    b.edit("long.txt", "line 5\n", "B's\n").succeeds();
    a.sh("tama restore").is_refused("leased to session b");
    b.sh("tama commit -m Five").succeeds();
    a.sh("tama restore && tama commit -m Four").succeeds();
    assert_eq!(
        world.committed("long.txt"),
        numbered(9).replace("line 4\nline 5\n", "A's\nB's\n")
    );
}

#[test]
fn a_wipe_that_was_wanted_is_accepted_by_adopting_it() {
    let world = world();
    let a = world.session("a");
    a.write("a.txt", "unwanted\n").succeeds();
    a.write("new.txt", "wanted\n").succeeds();
    world.git("checkout a.txt");
    a.sh("tama commit -m Rest").is_refused("wiped");
    a.sh("tama session adopt --path a.txt").succeeds();
    a.sh("tama commit -m Rest").succeeds();
    assert_eq!(world.last_commit(), ["new.txt"]);
}

#[test]
fn a_sessions_own_reset_raises_no_alarm_and_can_be_undone() {
    let world = world();
    let a = world.session("a");
    a.write("a.txt", "A's\n").succeeds();
    a.sh("git reset --hard").succeeds().omits("wiped");
    a.sh("tama restore").succeeds();
    assert_eq!(world.read("a.txt"), "A's\n");
}

#[test]
fn edits_that_the_operator_stashed_and_popped_are_still_the_sessions() {
    let world = world();
    let (a, b) = (world.session("a"), world.session("b"));
    a.write("a.txt", "A's\n").succeeds();
    a.write("new.txt", "new\n").succeeds();
    world.git("stash -qu");
    a.read("a.txt")
        .says("stashed this session's uncommitted edits")
        .says("a.txt")
        .says("new.txt")
        .omits("wiped");
    a.sh("tama commit -m Mine")
        .is_refused("come back when the stash is popped");
    world.git("stash pop -q");
    b.write("a.txt", "x").is_refused("leased to session a");
    a.sh("git add new.txt && git commit -am Mine").succeeds();
    assert_eq!([world.committed("a.txt"), world.status()], ["A's\n", ""]);
}

#[test]
fn a_reset_to_another_commit_is_a_wipe_and_no_commit() {
    let world = world();
    world
        .sh("echo second > a.txt && git commit -qam Second")
        .succeeds();
    let a = world.session("a");
    a.write("a.txt", "second\nA's\n").succeeds();
    world.git("reset -q --hard HEAD~");
    a.read("a.txt").says("wiped");
    a.sh("tama restore").succeeds();
    assert!(world.read("a.txt").contains("A's\n"));
}

#[test]
fn pruning_goes_by_age_and_size_and_spares_what_uncommitted_edits_need() {
    for setting in ["tama.keepDays 0", "tama.keepSize 1"] {
        let world = world();
        world.git(&format!("config {setting}"));
        let (a, b) = (world.session("a"), world.session("b"));
        a.write("a.txt", "uncommitted\n").succeeds();
        b.write("b.txt", "draft\n").succeeds();
        b.write("b.txt", "committed\n").succeeds();
        b.sh("tama commit -m B").succeeds();
        assert_eq!(world.sh("cat .git/tama/versions/*").stdout, "uncommitted\n");
        world.git("checkout a.txt");
        a.sh("tama restore").succeeds();
    }
}

#[test]
fn a_file_past_the_size_is_hashed_and_committed_but_not_kept() {
    let world = world();
    world.git("config tama.keepFileSize 1k");
    let a = world.session("a");
    a.write("a.txt", numbered(500)).succeeds();
    a.sh("tama restore --list").says("not kept");
    a.sh("tama commit -m Large").succeeds();
    assert_eq!(world.committed("a.txt"), numbered(500));
    a.write("a.txt", numbered(600)).succeeds();
    world.git("checkout a.txt");
    a.sh("tama restore").is_refused("was not kept");
}

#[test]
fn restoring_an_overwritten_line_leaves_every_other_change_of_the_file() {
    let world = world();
    let a = world.session("a");
    a.edit("long.txt", "line 2\n", "A's\n").succeeds();
    let theirs = numbered(9).replace("line 8\n", "the operator's\n");
    world.write("long.txt", theirs.replace("line 2\n", "over A's\n"));
    a.sh("tama restore && tama commit -m Two").succeeds();
    assert_eq!(world.read("long.txt"), theirs.replace("line 2\n", "A's\n"));
    assert_eq!(
        world.committed("long.txt"),
        numbered(9).replace("line 2\n", "A's\n")
    );
}

#[test]
fn a_restore_reverts_no_commit_that_was_made_around_the_sessions_lines() {
    let world = world();
    let a = world.session("a");
    a.edit("long.txt", "line 1\n", "A's\n").succeeds();
    world.write(
        "long.txt",
        world
            .read("long.txt")
            .replace("line 9\n", "the operator's\n"),
    );
    world
        .sh("printf '%s\\n' n y | git add -p && git commit -m Nine")
        .succeeds();
    world.write(
        "long.txt",
        world.read("long.txt").replace("A's\n", "over it\n"),
    );
    a.sh("tama restore && tama commit -m One").succeeds();
    let both = numbered(9)
        .replace("line 1\n", "A's\n")
        .replace("line 9\n", "the operator's\n");
    assert_eq!(
        (world.committed("long.txt"), world.read("long.txt")),
        (both.clone(), both)
    );
}

#[test]
fn an_overwritten_line_comes_back_after_the_session_has_edited_on() {
    let world = world();
    let a = world.session("a");
    a.edit("long.txt", "line 2\n", "first\n").succeeds();
    world.write("long.txt", numbered(9).replace("line 2\n", "over it\n"));
    a.edit("long.txt", "line 8\n", "second\n").succeeds();
    a.sh("tama restore && tama commit -m Both").succeeds();
    assert_eq!(
        world.committed("long.txt"),
        numbered(9)
            .replace("line 2\n", "first\n")
            .replace("line 8\n", "second\n")
    );
    assert_eq!(world.status(), "");
}

#[test]
fn edits_that_another_session_pops_from_the_stash_are_still_their_authors() {
    let world = world();
    let (a, b) = (world.session("a"), world.session("b"));
    a.write("a.txt", "A's\n").succeeds();
    a.sh("git stash").succeeds();
    b.sh("git stash pop").succeeds();
    b.sh("git commit -am Mine")
        .is_refused("a.txt: edits of session a");
    assert_eq!(world.held_by("a"), ["a.txt"]);
    a.sh("tama commit -m Mine").succeeds();
}

#[test]
fn the_operators_stash_stays_unowned_when_a_session_pops_it() {
    for pop in [
        "git stash pop",
        "git stash apply 0",
        "git stash pop && sh -c true",
    ] {
        let world = world();
        let a = world.session("a");
        world
            .sh("echo mine >> long.txt && echo new > new.txt && git stash -qu")
            .succeeds();
        a.sh(pop).succeeds();
        a.write("a.txt", "A's\n").succeeds();
        a.sh("tama commit -m Own").succeeds();
        assert_eq!(world.last_commit(), ["a.txt"], "{pop}");
    }
}

#[test]
fn a_sessions_stash_is_its_own_after_it_has_committed_another_edit_of_the_file() {
    let world = world();
    let a = world.session("a");
    a.edit("long.txt", "line 2\n", "stashed\n").succeeds();
    a.sh("git stash").succeeds();
    a.edit("long.txt", "line 8\n", "urgent\n").succeeds();
    a.sh("tama commit -m Urgent").succeeds();
    a.sh("git stash pop 0").succeeds();
    a.sh("tama commit -m Rest").succeeds();
    assert!(world.committed("long.txt").contains("stashed"));
}

#[test]
fn a_write_made_before_the_session_heard_of_a_wipe_does_not_give_the_wiped_edits_up() {
    let world = world();
    let a = world.session("a");
    a.edit("long.txt", "line 2\n", "earlier\n").succeeds();
    world.git("checkout long.txt");
    let told = a.sh("echo later >> long.txt");
    a.sh(&told.says("wiped").offered("tama restore")).succeeds();
    a.sh("tama commit -m Both").succeeds();
    assert_eq!(
        world.committed("long.txt"),
        numbered(9).replace("line 2\n", "earlier\n") + "later\n"
    );
}

#[test]
fn edits_that_were_stashed_and_popped_onto_a_newer_commit_are_still_the_sessions() {
    let world = world();
    let a = world.session("a");
    a.edit("long.txt", "line 2\n", "A's\n").succeeds();
    world.git("stash -q");
    a.read("a.txt").says("stashed");
    world
        .sh("echo pulled >> long.txt && git commit -qam Pulled && git stash pop")
        .succeeds();
    a.sh("tama commit -m Mine").succeeds();
    assert_eq!(
        world.committed("long.txt"),
        numbered(9).replace("line 2\n", "A's\n") + "pulled\n"
    );
}

#[test]
fn a_removal_that_the_session_took_back_does_not_claim_the_operators() {
    let world = world();
    let a = world.session("a");
    a.sh("rm long.txt").succeeds();
    a.sh("git checkout long.txt").succeeds();
    world.sh("rm long.txt").succeeds();
    a.write("a.txt", "A's\n").succeeds();
    a.sh("tama commit -m Own").succeeds();
    assert_eq!(world.last_commit(), ["a.txt"]);
}

#[test]
fn lines_that_the_operator_wrote_over_and_committed_come_back_only_when_asked_for() {
    let world = world();
    let a = world.session("a");
    a.edit("long.txt", "line 2\n", "A's\n").succeeds();
    world.write("long.txt", numbered(9) + "the operator's\n");
    world.git("commit -qam Over");
    let told = a.write("a.txt", "other work\n");
    a.sh("tama commit -m Other").succeeds();
    a.sh(&told.offered("tama restore")).succeeds();
    a.sh("tama commit -m Back").succeeds();
    assert_eq!(
        world.committed("long.txt"),
        numbered(9).replace("line 2\n", "A's\n") + "the operator's\n"
    );
}

#[test]
fn a_removed_shared_file_comes_back_whole() {
    let world = World::with(&[
        ("log.md", "one\ntwo\n"),
        (".gitattributes", "log.md tama-shared\n"),
    ]);
    let (a, b) = (world.session("a"), world.session("b"));
    a.edit("log.md", "one\n", "one\nA's\n").succeeds();
    b.edit("log.md", "two\n", "two\nB's\n").succeeds();
    world.sh("rm log.md").succeeds();
    a.sh("tama restore").succeeds();
    b.sh("tama restore").succeeds();
    assert_eq!(world.read("log.md"), "one\nA's\ntwo\nB's\n");
    b.sh("tama commit -m B").succeeds();
    assert_eq!(world.committed("log.md"), "one\ntwo\nB's\n");
    a.sh("tama commit -m A").succeeds();
    assert_eq!(world.status(), "");
}

#[test]
fn a_restore_keeps_a_mode_that_was_committed_since() {
    let world = world();
    let a = world.session("a");
    a.edit("long.txt", "line 2\n", "A's\n").succeeds();
    world.git("checkout long.txt");
    a.read("a.txt").says("wiped");
    world
        .sh("chmod +x long.txt && git commit -qam Executable")
        .succeeds();
    a.sh("tama restore && tama commit -m Two").succeeds();
    assert!(world.git("ls-tree HEAD long.txt").starts_with("100755"));
}

#[test]
fn a_session_is_not_told_of_its_own_restore_as_of_a_strangers_change() {
    let world = world();
    let a = world.session("a");
    a.edit("long.txt", "line 2\n", "A's\n").succeeds();
    world.write("long.txt", numbered(9) + "the operator's\n");
    a.sh("tama restore").succeeds().omits("changed outside");
}

#[test]
fn a_restore_that_replaces_a_later_commit_whole_says_so() {
    let world = world();
    let a = world.session("a");
    a.write("a.txt", b"\0A's").succeeds();
    world
        .sh("git checkout -q a.txt && echo later > a.txt && git commit -qam Later")
        .succeeds();
    a.sh("tama restore")
        .succeeds()
        .says("someone else has changed the same part of it since");
}

const CODE: &str = "def want(text):\n    return text\n\n\nfirst = want(1)\n";
const ADDED: &str = "\n\ndef hi(a):\n    return want(a)\n";

#[test]
fn lines_that_a_bulk_edit_changed_come_back_in_its_place_and_both_sessions_commit() {
    // The last edit changes committed lines and A's in one hunk.
    for (added, edit) in [
        (ADDED, "s/want/to/"),
        (
            ADDED,
            "s/want/to/; s/^    return to(a)/    return (\\\n        a\\\n    )/",
        ),
        ("second = want(2)\nthird = want(3)\n", "s/want/to/"),
    ] {
        for (restorer, first) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            let world = World::with(&[("code.py", CODE)]);
            let sessions = ["a", "b"].map(|id| world.session(id));
            let [a, b] = &sessions;
            a.write("code.py", [CODE, added].concat()).succeeds();
            b.sh(&format!(
                "git grep -l want | xargs sed -i.bak '{edit}'; rm *.bak"
            ))
            .succeeds();
            sessions[restorer]
                .sh("tama restore --session a -- code.py")
                .succeeds()
                .omits("check it")
                .omits("--loss");
            let renamed = CODE.replace("want", "to");
            let both = [&renamed, added].concat();
            assert_eq!(world.read("code.py"), both);

            sessions[first].sh("tama commit -m First").succeeds();
            assert_eq!(
                world.committed("code.py"),
                [[CODE, added].concat(), renamed][first]
            );
            sessions[1 - first].sh("tama commit -m Second").succeeds();
            assert_eq!(
                [
                    world.committed("code.py"),
                    world.read("code.py"),
                    world.status()
                ],
                [&both, &both, ""]
            );
        }
    }
}

#[test]
fn a_line_that_two_sessions_changed_in_turn_comes_back_and_all_three_commit() {
    let world = World::with(&[("code.py", CODE)]);
    let [a, b, c] = ["a", "b", "c"].map(|id| world.session(id));
    a.write("code.py", [CODE, ADDED].concat()).succeeds();
    b.sh("git grep -l want | xargs sed -i.bak 's/want/to/'; rm *.bak")
        .succeeds();
    c.sh("git grep -l return | xargs sed -i.bak 's/return/yield/'; rm *.bak")
        .succeeds();
    a.sh("tama restore").succeeds();
    b.read("code.py")
        .says("are back, in place of this session's version");
    let others = CODE.replace("want", "to").replace("return", "yield");
    let all = [&others, ADDED].concat();
    assert_eq!(world.read("code.py"), all);
    b.sh("tama commit -m B").succeeds();
    assert_eq!(world.committed("code.py"), CODE.replace("want", "to"));
    c.sh("tama commit -m C").succeeds();
    assert_eq!(world.committed("code.py"), others);
    a.sh("tama commit -m A").succeeds();
    assert_eq!([world.committed("code.py"), world.status()], [&all, ""]);
}

#[test]
fn in_a_shared_file_a_correction_gives_way_and_an_unrelated_line_stays() {
    for (written, kept) in [
        ("- A entry.\n", ""),
        ("- A entry.\n- Something new.\n", "- Something new.\n"),
        ("- Something new.\n", "- Something new.\n"),
    ] {
        let world = World::with(&[
            ("log.md", "- Old.\n"),
            (".gitattributes", "log.md tama-shared\n"),
        ]);
        let (a, b) = (world.session("a"), world.session("b"));
        a.write("log.md", "- Old.\n- A entyr.\n").succeeds();
        b.edit("log.md", "- A entyr.\n", written).succeeds();
        let restored = a.sh("tama restore -- log.md");
        assert_eq!(
            restored.succeeds().text().contains("check it"),
            written == kept
        );
        a.sh("tama commit -m A").succeeds();
        assert_eq!(world.committed("log.md"), "- Old.\n- A entyr.\n");
        if !kept.is_empty() {
            b.sh("tama commit -m B").succeeds();
        }
        let both = format!("- Old.\n- A entyr.\n{kept}");
        assert_eq!(
            [
                world.committed("log.md"),
                world.read("log.md"),
                world.status()
            ],
            [&both, &both, ""]
        );
    }
}

#[test]
fn a_dropped_line_is_its_authors_whoever_puts_it_back_and_whoever_commits_first() {
    for put_back in [
        "tama restore --session a",
        "sed -i.bak '1a\\\n- a\n' log.md && rm log.md.bak",
    ] {
        for (restorer, first) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            let world = World::with(&[
                ("log.md", "- old\n"),
                (".gitattributes", "log.md tama-shared\n"),
            ]);
            let sessions = ["a", "b"].map(|id| world.session(id));
            let own = ["- old\n- a\n", "- old\n- b\n"];
            sessions[0].write("log.md", own[0]).succeeds();
            sessions[1].write("log.md", own[1]).succeeds();
            sessions[restorer].sh(put_back).succeeds();
            sessions[first].sh("tama commit -m First").succeeds();
            assert_eq!(world.committed("log.md"), own[first]);
            sessions[1 - first].sh("tama commit -m Second").succeeds();
            assert_eq!(
                [world.committed("log.md"), world.status()],
                ["- old\n- a\n- b\n", ""]
            );
        }
    }
}

#[test]
fn a_discarded_change_to_the_operators_new_file_comes_back_in_its_place() {
    let world = World::with(&[("a.txt", "a\n")]);
    world.write("draft.txt", "one\ntwo\n");
    let session = world.session("first");
    session.edit("draft.txt", "one", "ONE").succeeds();
    let discarded = session.sh("tama discard");
    assert_eq!(world.read("draft.txt"), "one\ntwo\n");
    session.sh(&discarded.offered("tama restore")).succeeds();
    assert_eq!(world.read("draft.txt"), "ONE\ntwo\n");
}
