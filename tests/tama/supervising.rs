//! The operator reviews, commits, fixes, discards and shares for sessions.

use serde_json::json;

use crate::support::{World, numbered, quoted};

fn world() -> World {
    World::with(&[
        ("a.txt", &numbered(9)),
        ("b.txt", &numbered(9)),
        ("notes.md", "# Notes\n"),
    ])
}

#[test]
fn an_id_that_names_no_session_is_an_error() {
    let world = world();
    let _a = world.session("a");
    for verb in [
        "diff",
        "stage",
        "restore",
        "restore --list",
        "discard",
        "fmt",
        "commit -m M",
        "session adopt --path a.txt",
    ] {
        world
            .sh(&format!("tama {verb} --session nobody"))
            .exits(1)
            .says("no session nobody");
    }
    world
        .sh("tama try --session nobody -- true")
        .exits(1)
        .says("no session nobody");
}

#[test]
fn plain_diff_shows_the_operator_every_session_and_marks_mixed_files() {
    let world = world();
    let (a, b) = (world.session("a"), world.session("b"));
    a.edit("a.txt", "line 1\n", "A's\n").succeeds();
    b.edit("b.txt", "line 2\n", "B's\nand more\n").succeeds();
    world.write("b.txt", world.read("b.txt").replace("line 9", "mine"));

    let all = world.sh("tama diff");
    let (first, second) = all.succeeds().stdout.split_once("# session b").unwrap();
    assert!(
        first.starts_with("# session a") && first.contains("+A's") && !first.contains("B's"),
        "{first}"
    );
    assert!(
        second.contains("# b.txt: mixed authors; not shown here: an unowned change")
            && !second.contains("mine"),
        "{second}"
    );
    world
        .sh("tama diff | git apply --cached --check")
        .succeeds();
    world
        .sh("tama diff --stat")
        .says("  a.txt  +1 -1\n")
        .says("  b.txt  +2 -1  mixed authors");
    world.sh("tama diff b.txt").says("+B's").omits("session a");
    a.sh("tama diff").says("+A's").omits("B's");

    // A file whose authors cannot be told apart is shown whole.
    world.write(
        "a.txt",
        world.read("a.txt").replace("A's", "A's, corrected"),
    );
    world
        .sh("tama diff")
        .says("# a.txt: mixed authors that cannot be told apart")
        .says("+A's, corrected");
    let file = &world.sh("tama diff --session a --json").json()["files"][0];
    assert_eq!(
        (&file["separated"], &file["other_authors"]),
        (&json!(false), &json!([null]))
    );
}

#[test]
#[ignore = "needs script(1) for a terminal"]
fn on_a_terminal_the_diff_is_coloured_and_goes_through_gits_pager() {
    let world = world();
    world
        .session("a")
        .edit("a.txt", "line 1\n", "A's\n")
        .succeeds();
    world.git("config core.pager 'sed s/^/paged:/'");
    let in_terminal = if cfg!(target_os = "macos") {
        "script -q /dev/null tama diff"
    } else {
        "script -qec 'tama diff' /dev/null"
    };
    world
        .sh(&format!("TERM=xterm {in_terminal}"))
        .succeeds()
        .says("paged:\u{1b}[32m+A's");
    world
        .sh(&format!("NO_COLOR=1 TERM=xterm {in_terminal}"))
        .says("paged:+A's");
}

#[test]
fn the_operator_fixes_formats_and_commits_for_a_session_running_or_not() {
    for has_ended in [false, true] {
        let world = World::with(&[("lib.rs", "fn one() {}\n"), ("other.txt", "other\n")]);
        let (a, b) = (world.session("a"), world.session("b"));
        a.write("lib.rs", "fn one() {}\nfn tow( ){}\n").succeeds();
        b.write("other.txt", "B's\n").succeeds();
        if has_ended {
            a.end("exit");
        }
        world.write("lib.rs", "fn one() {}\nfn two( ){}\n");
        world
            .sh("tama session adopt --session a --path lib.rs")
            .succeeds();
        world
            .sh("tama fmt --session a")
            .succeeds()
            .says("formatted lib.rs");
        world
            .sh("tama commit --session a -m Two")
            .succeeds()
            .says("a earned a point");
        assert_eq!(world.committed("lib.rs"), "fn one() {}\nfn two() {}\n");
        assert_eq!(world.status(), " M other.txt\n");
        assert_eq!(
            world.sh("tama reviews list --json").json()[0]["session"],
            "a"
        );
        if !has_ended {
            a.read("lib.rs")
                .says("the operator committed this session's edits");
        }
    }
}

#[test]
fn a_session_cannot_act_for_another() {
    let world = world();
    let (a, b) = (world.session("a"), world.session("b"));
    a.edit("a.txt", "line 1", "A's").succeeds();
    world.write("notes.md", "mine\n");
    for verb in [
        "commit -m M",
        "fmt",
        "discard",
        "session adopt --path notes.md",
    ] {
        b.sh(&format!("tama {verb} --session a"))
            .is_refused("only the operator");
    }
    b.sh("tama share a.txt").is_refused("only the operator");
    assert_eq!(world.status(), " M a.txt\n M notes.md\n");
    a.sh("tama commit --session a -m Own").succeeds();
}

#[test]
fn discard_removes_only_that_sessions_lines_frees_its_files_and_can_be_undone() {
    let world = world();
    let (a, b) = (world.session("a"), world.session("b"));
    a.edit("a.txt", "line 2\n", "A's\n").succeeds();
    a.write("new/deep/file.txt", "new\n").succeeds();
    a.sh("rm notes.md && tama stage").succeeds();
    b.edit("b.txt", "line 1", "B's").succeeds();
    world.write("a.txt", world.read("a.txt").replace("line 3", "mine"));
    let with_both = world.read("a.txt");

    let discard = world.sh("tama discard --session a");
    discard
        .succeeds()
        .says("a.txt, new/deep/file.txt, notes.md");
    assert_eq!(world.read("a.txt"), numbered(9).replace("line 3", "mine"));
    assert_eq!(world.status(), " M a.txt\n M b.txt\n");
    assert!(!world.repo.join("new").exists());
    assert_eq!(world.held_by("a"), [""; 0]);
    world.sh("tama status").omits("Wiped");
    a.read("a.txt")
        .says("the operator discarded")
        .omits("tama restore");

    world.sh(&discard.offered("tama restore")).succeeds();
    assert_eq!(world.read("a.txt"), with_both);
    a.sh("tama commit -m Back").succeeds();
    assert_eq!(
        world.last_commit(),
        ["a.txt", "new/deep/file.txt", "notes.md"]
    );
    assert_eq!(
        world.committed("a.txt"),
        numbered(9).replace("line 2", "A's")
    );
}

#[test]
fn discard_keeps_another_sessions_lines_and_puts_back_those_that_it_had_changed() {
    let world = World::with(&[
        ("log.md", &numbered(4)),
        (".gitattributes", "log.md tama-shared\n"),
    ]);
    let (a, b) = (world.session("a"), world.session("b"));
    b.edit("log.md", "line 2\n", "line 2\nB's\n").succeeds();
    let with_b = world.read("log.md");
    a.edit("log.md", "B's\nline 3\n", "A's over B's\n")
        .succeeds();
    a.edit("log.md", "line 1\n", "A's\nline 1\n").succeeds();
    a.sh("tama discard log.md").succeeds();
    assert_eq!(world.read("log.md"), with_b);
    b.sh("tama commit -m B").succeeds();
    assert_eq!(
        (world.committed("log.md"), world.status()),
        (with_b, String::new())
    );
    a.sh("tama commit -m A").is_refused("no uncommitted edits");
}

#[test]
fn discard_by_path_leaves_the_rest_and_a_wrong_path_changes_nothing() {
    let world = world();
    let a = world.session("a");
    a.edit("a.txt", "line 1", "A's").succeeds();
    a.edit("b.txt", "line 1", "A's").succeeds();
    a.sh("tama discard a.txt notes.md")
        .is_refused("no uncommitted edits of notes.md");
    assert_eq!(world.status(), " M a.txt\n M b.txt\n");
    a.sh("tama discard a.txt && tama commit -m Rest").succeeds();
    assert_eq!(
        (world.last_commit(), world.status()),
        (vec!["b.txt".to_owned()], String::new())
    );
}

#[test]
fn discard_dismisses_wiped_edits_and_the_refusal_names_it() {
    let world = world();
    let a = world.session("a");
    a.edit("a.txt", "line 1", "A's").succeeds();
    a.edit("b.txt", "line 1", "A's").succeeds();
    world.git("checkout a.txt");
    let dismissal = a.sh(&a.sh("tama commit -m Both").offered("tama discard"));
    dismissal.succeeds().says("dismissed");
    a.sh("tama commit -m One").succeeds();
    assert_eq!(world.last_commit(), ["b.txt"]);
    a.sh(&dismissal.offered("tama restore")).succeeds();
    assert!(world.read("a.txt").starts_with("A's"));
}

#[test]
fn share_frees_a_held_file_whatever_its_name_and_each_session_commits_its_own_lines() {
    for name in ["plain.txt", "odd [1] *\"é\".txt"] {
        let world = World::with(&[(name, &numbered(9)), ("odd 1 \"é\".txt", "other\n")]);
        let (a, b) = (world.session("a"), world.session("b"));
        a.edit(name, "line 1", "A's").succeeds();
        b.edit(name, "line 9", "B's")
            .is_refused("leased to session a");
        let shared = world.sh(&format!("tama share {}", quoted(name)));
        shared.succeeds();
        assert_eq!(
            world.git("ls-files -z ':(attr:tama-shared)'"),
            format!("{name}\0")
        );
        b.edit(name, "line 9", "B's").succeeds().says("has shared");
        b.sh("tama commit -m B").succeeds();
        assert_eq!(world.committed(name), numbered(9).replace("line 9", "B's"));

        world.sh(&shared.offered("tama share --off")).succeeds();
        b.edit(name, "line 8", "B's")
            .is_refused("leased to session a");
        a.sh("tama commit -m A").succeeds();
        assert_eq!(world.status(), "");
    }
}

#[test]
fn status_suggests_sharing_a_file_that_sessions_keep_contending_for() {
    let world = world();
    let (a, b) = (world.session("a"), world.session("b"));
    for round in 1..=3 {
        world.sh("tama status").omits("tama share");
        a.write("notes.md", format!("round {round}\n")).succeeds();
        b.write("notes.md", "B's\n").is_refused("edit-lease");
        b.write("notes.md", "B's\n").is_refused("edit-lease");
        a.sh("tama commit -m Round").succeeds();
    }
    world
        .sh(&world.sh("tama status").offered("tama share"))
        .succeeds();
    world.sh("tama status").omits("tama share");
}

#[test]
fn requests_do_what_the_verbs_do_in_the_repository_that_they_name() {
    let world = world();
    let (a, _b) = (world.session("a"), world.session("b"));
    let request = |operation: &str, mut body: serde_json::Value| {
        body["repository"] = json!(world.repo);
        let outcome = world.sh(&format!(
            "cd / && echo {} | tama request {operation}",
            quoted(body.to_string())
        ));
        outcome.succeeds().json()["json"].clone()
    };
    a.edit("a.txt", "line 1", "A's").succeeds();
    world.write("b.txt", "fix\n");
    assert_eq!(
        request("checkout/diff", json!({}))[0]["files"][0]["added"],
        1
    );
    request("session/adopt", json!({"session": "a", "paths": ["b.txt"]}));
    request("session/fmt", json!({"session": "a"}));
    request("session/discard", json!({"session": "a"}));
    assert_eq!(world.status(), "");
    request("session/restore", json!({"session": "a"}));
    a.end("exit");
    assert_eq!(
        request("session/handover-all", json!({"from": "a", "to": "b"}))
            .as_array()
            .map(Vec::len),
        Some(2)
    );
    assert_eq!(
        request("checkout/share", json!({"path": "notes.md"}))["shared"],
        true
    );
    request("session/commit", json!({"session": "b", "message": "Both"}));
    assert_eq!(world.last_commit(), ["a.txt", "b.txt"]);
}

#[test]
fn the_operator_dismisses_a_loss_and_can_still_undo_it() {
    let world = world();
    world.script(world.dir.join("wipe"), "eval \"git check$(echo out) -q .\"");
    world.write("notes.md", "mine\n");
    world
        .session("a")
        .sh(&format!(
            "env -i PATH=\"$PATH\" sh < {}",
            quoted(world.dir.join("wipe"))
        ))
        .succeeds();
    let dismissal = world.sh(&world.sh("tama status").offered("tama discard --loss"));
    world.sh("tama status").omits("notes.md");
    world.sh(&dismissal.offered("tama restore")).succeeds();
    assert_eq!(world.read("notes.md"), "mine\n");
}
