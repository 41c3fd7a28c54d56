//! `tama commit`, `stage`, `fmt` and `diff`.

use crate::support::{World, numbered};

const MANIFEST: (&str, &str) = (
    "Cargo.toml",
    "[package]\nname = \"sums\"\nversion = \"0.1.0\"\nedition = \"2021\"\n",
);

fn world() -> World {
    World::with(&[
        ("a.txt", "a\n"),
        ("b.txt", "b\n"),
        ("long.txt", &numbered(9)),
    ])
}

fn operator_edits(world: &World, path: &str, old: &str, new: &str) {
    assert!(world.read(path).contains(old));
    world.write(path, world.read(path).replacen(old, new, 1));
}

#[test]
fn what_another_has_staged_stays_staged_and_out_of_the_commit() {
    let world = world();
    let (a, b) = (world.session("a"), world.session("b"));
    a.write("a.txt", "A's\n").succeeds();
    a.sh("git add a.txt").succeeds();
    b.write("b.txt", "B's\n").succeeds();
    b.sh("tama commit -m Own").succeeds();
    assert_eq!(
        (world.last_commit(), world.status()),
        (vec!["b.txt".into()], "M  a.txt\n".into())
    );
    a.sh("git commit -m Own").succeeds();
    assert_eq!(world.last_commit(), ["a.txt"]);
}

#[test]
fn what_the_operator_staged_in_the_same_file_stays_staged_on_top() {
    let world = world();
    let a = world.session("a");
    operator_edits(&world, "long.txt", "line 2\n", "the operator's\n");
    world.git("add long.txt");
    a.edit("long.txt", "line 3\n", "A's\n").succeeds();
    a.sh("tama commit -m Own").succeeds();
    assert_eq!(
        world.committed("long.txt"),
        numbered(9).replace("line 3\n", "A's\n")
    );
    assert_eq!(
        (world.git("show :long.txt"), world.status()),
        (world.read("long.txt"), "M  long.txt\n".into())
    );
}

#[test]
fn what_the_operator_has_only_in_the_index_stays_there() {
    let stage = |line: &str| {
        format!(
            "perl -pi -e 's/^{line}$/staged/' long.txt && git add long.txt && git show HEAD:long.txt > long.txt"
        )
    };
    let committed = numbered(9).replace("line 8\n", "A's\n");
    let commit_after = |setup: &str| {
        let world = world();
        world.sh(setup).succeeds();
        let a = world.session("a");
        a.edit("long.txt", "line 8\n", "A's\n").succeeds();
        let told = a.sh("tama commit -m Own").succeeds().text();
        assert_eq!(world.committed("long.txt"), committed, "{setup}");
        drop(a);
        (world, told)
    };

    let (world, _) = commit_after(&stage("line 1"));
    assert_eq!(
        world.git("show :long.txt"),
        committed.replace("line 1\n", "staged\n")
    );
    let (world, _) = commit_after("git update-index --chmod=+x long.txt");
    assert!(world.git("ls-files -s long.txt").starts_with("100755"));
    assert_eq!(world.git("show :long.txt"), committed);
    let (world, _) = commit_after("git rm -q --cached long.txt");
    assert_eq!(world.git("ls-files long.txt"), "");

    let (world, told) = commit_after(&stage("line 8"));
    let blob = told
        .split("long.txt (git show ")
        .nth(1)
        .unwrap()
        .split(')')
        .next()
        .unwrap();
    assert_eq!(
        world.git(&format!("show {blob}")),
        numbered(9).replace("line 8\n", "staged\n")
    );
}

#[test]
fn a_version_that_the_session_staged_and_then_undid_does_not_stay_staged() {
    let world = world();
    let a = world.session("a");
    a.edit("long.txt", "line 1\n", "A's first try\n").succeeds();
    a.sh("git add long.txt").succeeds();
    a.write("long.txt", numbered(9).replace("line 8\n", "A's\n"))
        .succeeds();
    a.sh("tama commit -m Own").succeeds();
    assert_eq!(world.status(), "");
}

#[test]
fn the_old_contents_that_git_mv_staged_do_not_stay_staged() {
    for target in ["new.txt", "a.txt"] {
        let world = world();
        let a = world.session("a");
        a.edit("long.txt", "line 1\n", "A's\n").succeeds();
        a.sh(&format!("git mv -f long.txt {target}")).succeeds();
        a.sh("tama commit -m Move").succeeds().omits("staged");
        assert_eq!(world.status(), "", "{target}");
    }
}

#[test]
fn the_operators_conflict_stays_unresolved() {
    let world = world();
    operator_edits(&world, "long.txt", "line 1\n", "stashed\n");
    world.git("stash -q");
    operator_edits(&world, "long.txt", "line 1\n", "committed\n");
    world
        .sh("git commit -qam Other && ! git stash pop")
        .succeeds();
    let a = world.session("a");
    a.edit("long.txt", "line 8\n", "A's\n").succeeds();
    a.sh("tama commit -m Own").succeeds();
    assert_eq!(world.status(), "UU long.txt\n");
}

#[test]
fn every_kind_of_change_is_committed() {
    let world = World::with(&[
        ("gone", "x\n"),
        ("file", "x\n"),
        ("folder/inner", "x\n"),
        ("run", "x\n"),
    ]);
    let a = world.session("a");
    a.write("image", b"\x89PNG\0\x01").succeeds();
    a.write("empty", "").succeeds();
    a.write("large", "many bytes\n".repeat(500_000)).succeeds();
    a.sh("rm -r gone file folder; chmod +x run; ln -s run link")
        .succeeds();
    a.write("file/inner", "now a folder\n").succeeds();
    a.write("folder", "now a file\n").succeeds();
    a.sh("tama commit -m Everything").succeeds();
    assert_eq!(
        (world.status(), world.last_commit().len()),
        (String::new(), 10)
    );
    world.git("fsck --strict");
}

#[test]
fn named_paths_alone_are_committed_from_any_folder() {
    let world = world();
    let a = world.session("a");
    for path in ["a.txt", "sub/c.txt", "sub/d.txt"] {
        a.write(path, "A's\n").succeeds();
    }
    a.sh("tama commit -m Nothing b.txt")
        .is_refused("has no uncommitted edits of b.txt");
    a.sh("cd sub && tama commit -m One c.txt").succeeds();
    assert_eq!(world.last_commit(), ["sub/c.txt"]);
    a.sh("printf 'Rest\\n\\nBecause.\\n' | tama commit -F - .")
        .succeeds();
    assert_eq!(
        (world.status(), world.git("log -1 --format=%B")),
        (String::new(), "Rest\n\nBecause.\n\n".into())
    );
    a.sh("tama commit -m Again")
        .is_refused("has no uncommitted edits");
    world.sh("tama commit -m Operator").is_refused("git commit");
}

#[test]
fn an_amend_keeps_the_message_unless_given_one() {
    let world = world();
    let a = world.session("a");
    a.write("a.txt", "A's\n").succeeds();
    a.sh("tama commit -m First").succeeds();
    a.write("b.txt", "more\n").succeeds();
    a.sh("tama commit --amend").succeeds();
    assert_eq!(
        (world.git("log --format=%s"), world.last_commit().len()),
        ("First\nBegin\n".into(), 2)
    );
    a.sh("tama commit --amend -m Better").succeeds();
    assert_eq!(world.git("log --format=%s"), "Better\nBegin\n");
}

#[test]
fn the_users_hooks_and_signing_apply() {
    let world = World::unprotected(&[("a.txt", "a\n")]);
    world.script(
        ".git/hooks/commit-msg",
        "grep -q ^feat: \"$1\" || { echo use a conventional subject; exit 1; }",
    );
    world.script(
        "../sign",
        "cat >/dev/null; echo '\n[GNUPG:] SIG_CREATED ' >&2; echo signed by the stand-in",
    );
    world
        .sh("git config commit.gpgSign true && git config gpg.program \"$PWD/../sign\" && tama install --agent claude")
        .succeeds();
    let a = world.session("a");
    a.write("a.txt", "A's\n").succeeds();
    a.sh("tama commit -m Plain")
        .is_refused("use a conventional subject");
    assert_eq!(world.status(), " M a.txt\n");
    a.sh("tama commit -m 'feat: a'").succeeds();
    assert!(
        world
            .git("cat-file commit HEAD")
            .contains("gpgsig signed by the stand-in")
    );
}

#[test]
fn neighbouring_lines_separate_but_a_change_to_anothers_line_does_not() {
    let world = world();
    let a = world.session("a");
    a.edit("long.txt", "line 4\n", "A's\n").succeeds();
    operator_edits(
        &world,
        "long.txt",
        "line 3\nA's\nline 5\n",
        "above\nA's\nbelow\n",
    );
    a.sh("tama commit -m Four").succeeds();
    assert_eq!(
        world.committed("long.txt"),
        numbered(9).replace("line 4\n", "A's\n")
    );
    a.edit("long.txt", "below", "further below").succeeds();
    let refusal = a.sh("tama commit -m Five");
    refusal.is_refused("changed uncommitted lines that no recorded session wrote");
    a.sh(&refusal.offered("tama session adopt")).succeeds();
    a.sh("tama commit -m All").succeeds();
    assert_eq!(world.status(), "");
}

#[test]
fn a_line_that_someone_else_changed_is_not_brought_back_unasked() {
    let world = world();
    let a = world.session("a");
    a.edit("long.txt", "line 4\n", "A's\n").succeeds();
    operator_edits(&world, "long.txt", "A's\n", "corrected\n");
    a.sh("tama commit -m Four")
        .is_refused("tama restore -- long.txt")
        .says("tama session adopt --path long.txt");
    a.sh("tama session adopt --path long.txt && tama commit -m Four")
        .succeeds();
    assert_eq!(
        world.committed("long.txt"),
        numbered(9).replace("line 4\n", "corrected\n")
    );
}

#[test]
fn stage_puts_only_the_sessions_lines_in_the_index() {
    let world = world();
    let a = world.session("a");
    a.edit("long.txt", "line 8\n", "A's\n").succeeds();
    operator_edits(&world, "long.txt", "line 2\n", "the operator's\n");
    world
        .sh("tama stage --inspect --session a")
        .succeeds()
        .says("would stage long.txt");
    assert_eq!(world.status(), " M long.txt\n");
    a.sh("tama stage && git commit -m Eight").succeeds();
    assert_eq!(
        world.committed("long.txt"),
        numbered(9).replace("line 8\n", "A's\n")
    );
}

#[test]
fn diff_shows_one_sessions_edits_as_a_patch_that_git_applies() {
    let world = world();
    let (a, b) = (world.session("a"), world.session("b"));
    a.edit("long.txt", "line 9\n", "A's, unterminated")
        .succeeds();
    a.write("new é \"file\"", "new\n").succeeds();
    a.sh("rm a.txt").succeeds();
    operator_edits(&world, "long.txt", "line 1\n", "the operator's\n");
    b.write("b.txt", "B's\n").succeeds();
    world
        .sh("tama diff --session a")
        .succeeds()
        .omits("operator")
        .omits("B's");
    world
        .sh("tama diff --session a | git apply --cached")
        .succeeds();
    let tree = world.git("write-tree");
    a.sh("tama commit -m Own").succeeds();
    assert_eq!(world.git("rev-parse HEAD^{tree}"), tree);
}

#[test]
fn fmt_formats_the_callers_lines_and_files_and_no_others() {
    let world = World::with(&[
        MANIFEST,
        ("src/lib.rs", "mod other;\n\nfn one() {}\n\nfn two() {}\n"),
        ("src/other.rs", ""),
    ]);
    let (a, b) = (world.session("a"), world.session("b"));
    b.write("src/other.rs", "fn  b( ) {}\n").succeeds();
    a.edit("src/lib.rs", "fn one()", "fn  uno( )").succeeds();
    operator_edits(&world, "src/lib.rs", "fn two() {}", "fn  still typing(");
    a.sh("tama fmt").succeeds().says("formatted src/lib.rs");
    assert_eq!(
        world.read("src/lib.rs"),
        "mod other;\n\nfn uno() {}\n\nfn  still typing(\n"
    );
    assert_eq!(world.read("src/other.rs"), "fn  b( ) {}\n");
    a.sh("tama stage && git commit -m Uno")
        .says("a earned a point");
}

#[test]
fn old_drift_costs_nothing_through_tama_commit_and_a_point_only_when_asked() {
    let world = World::with(&[
        MANIFEST,
        ("src/lib.rs", "fn  old( ) {}\nfn one() {}\n"),
        ("src/main.rs", "fn  main( ) {}\n"),
    ]);
    let a = world.session("a");
    a.edit("src/lib.rs", "one", "uno").succeeds();
    a.sh("tama commit -m Uno")
        .succeeds()
        .says("src/lib.rs (formatted)")
        .says("a earned a point");
    assert_eq!(
        (world.committed("src/lib.rs"), world.status()),
        ("fn old() {}\nfn uno() {}\n".into(), String::new())
    );
    a.write("src/main.rs", "fn  main( ) {}\nfn b() {}\n")
        .succeeds();
    a.sh("tama commit --no-format -m B")
        .succeeds()
        .says("a lost a point: src/main.rs");
}

#[test]
fn a_save_during_a_call_that_runs_cargo_fmt_is_not_the_callers() {
    let world = World::with(&[
        MANIFEST,
        ("src/lib.rs", "mod other;\n"),
        ("src/other.rs", "fn  drifted( ) {}\n"),
    ]);
    let a = world.session("a");
    let call = a.begin_shell("cargo fmt && sleep 60");
    a.unhooked("cargo fmt").succeeds();
    world.write("src/lib.rs", "mod other;\nfn operators() {}\n");
    a.finish(&call).succeeds();
    a.sh("tama commit -m Format").succeeds();
    assert_eq!(
        (world.last_commit(), world.status()),
        (vec!["src/other.rs".into()], " M src/lib.rs\n".into())
    );
}

#[test]
fn a_line_that_the_formatter_moves_does_not_become_the_sessions() {
    let manifest = "[package]\nname = \"sums\"\nversion = \"0.1.0\"\nedition = \"2024\"\n";
    let source = "use b::B;\nuse c::C;\nuse d::D;\n\nfn one() {}\n";
    for (import, separates) in [("use a::A;\n", true), ("use a::{Z,A};\n", false)] {
        let world = World::with(&[
            ("Cargo.toml", manifest),
            ("src/lib.rs", source),
            (".gitignore", "Cargo.lock\n"),
        ]);
        let a = world.session("a");
        a.edit("src/lib.rs", "one", "two").succeeds();
        operator_edits(
            &world,
            "src/lib.rs",
            "use d::D;\n",
            &format!("use d::D;\n{import}"),
        );
        a.sh("cargo fmt").succeeds();
        let commit = a.sh("tama commit -m Two");
        assert!(
            !world.committed("src/lib.rs").contains("use a::"),
            "{import}"
        );
        assert_eq!(commit.status == 0, separates, "{}", commit.text());
    }
}

#[test]
fn a_line_that_someone_removed_and_the_session_wrote_again_is_committed_once() {
    let world = World::with(&[("f.txt", "one\ntwo\nthree\n")]);
    let a = world.session("a");
    world.write("f.txt", "one\nthree\n");
    a.write("f.txt", "one\ntwo\nthree\nfour\n").succeeds();
    a.sh("tama commit -m Four").succeeds();
    assert_eq!(world.committed("f.txt"), "one\ntwo\nthree\nfour\n");
}

#[test]
fn a_file_written_anew_after_someone_removed_it_is_not_joined_to_the_old_one() {
    let world = World::with(&[("f.txt", "old\n")]);
    let a = world.session("a");
    world.sh("rm f.txt").succeeds();
    a.write("f.txt", "new\n").succeeds();
    a.sh(&a
        .sh("tama commit -m New")
        .is_refused("f.txt")
        .offered("tama session adopt"))
        .succeeds();
    a.sh("tama commit -m New").succeeds();
    assert_eq!(world.committed("f.txt"), "new\n");
}

#[test]
fn a_line_added_to_an_unowned_new_file_is_not_committed_as_the_whole_file() {
    let world = world();
    let a = world.session("a");
    world.write("generated.txt", "one\ntwo\n");
    a.edit("generated.txt", "one\n", "one\nA's\n").succeeds();
    a.sh(&a
        .sh("tama commit -m New")
        .is_refused("generated.txt")
        .offered("tama session adopt"))
        .succeeds();
    a.sh("tama commit -m New").succeeds();
    assert_eq!(world.committed("generated.txt"), "one\nA's\ntwo\n");
}

#[test]
fn formatting_an_unowned_new_file_gives_the_session_no_part_in_it() {
    let world = World::with(&[
        MANIFEST,
        ("src/lib.rs", "fn one() {}\n"),
        (".gitignore", "Cargo.lock\n"),
    ]);
    let a = world.session("a");
    a.edit("src/lib.rs", "one", "two").succeeds();
    world.write(
        "src/main.rs",
        "use b::B;\nuse c::C;\nuse a::{Z,A};\n\nfn main() {}\n",
    );
    a.sh("cargo fmt && tama commit -m Two").succeeds();
    assert_eq!(world.last_commit(), ["src/lib.rs"]);
}

#[test]
fn a_commit_that_the_operator_undoes_under_a_sessions_edits_becomes_an_unowned_change() {
    let world = world();
    let a = world.session("a");
    operator_edits(&world, "long.txt", "line 2\n", "undone\n");
    world.git("commit -qam Undone");
    a.edit("long.txt", "line 8\n", "A's\n").succeeds();
    world.git("reset -q HEAD~");
    a.sh("git checkout long.txt")
        .is_refused("no recorded session made");
    a.edit("long.txt", "undone\n", "redone\n").succeeds();
    a.sh(&a
        .sh("tama commit -m Again")
        .is_refused("long.txt")
        .offered("tama session adopt"))
        .succeeds();
    a.sh("tama commit -m Again").succeeds();
    assert_eq!(
        world.committed("long.txt"),
        numbered(9)
            .replace("line 2\n", "redone\n")
            .replace("line 8\n", "A's\n")
    );
}

#[test]
fn a_pull_with_autostash_by_the_operator_leaves_the_sessions_edits_its_own() {
    let world = world();
    world
        .sh("git checkout -qb up && sed -i.bak 's/line 1/pulled/;/line 3/d' long.txt && rm *.bak")
        .succeeds();
    world
        .sh("git commit -qam Up && git checkout -q main")
        .succeeds();
    let a = world.session("a");
    a.edit("long.txt", "line 8\n", "A's\n").succeeds();
    world.git("merge -q --autostash up");
    a.edit("long.txt", "pulled\n", "changed\n").succeeds();
    a.sh("git commit -am Mine").succeeds();
}

#[test]
fn the_operators_untracked_file_that_a_formatter_rewrites_stays_unowned() {
    let world = World::with(&[MANIFEST, ("src/lib.rs", "fn  drifted( ) {}\n")]);
    let a = world.session("a");
    a.write("src/bin/own.rs", "fn  main( ) {}\n").succeeds();
    world.write("src/main.rs", "fn  main( ) {}\n");
    a.sh("cargo fmt -- --quiet").succeeds().omits("adopt");
    a.sh("tama commit --no-format -m Format")
        .succeeds()
        .says("earned a point");
    assert_eq!(
        (world.last_commit().join(" "), world.status()),
        (
            "src/bin/own.rs src/lib.rs".into(),
            "?? src/main.rs\n".into()
        )
    );
}

#[test]
fn a_file_that_a_hook_puts_out_of_form_after_the_early_look_still_costs_the_point() {
    let world = World::unprotected(&[MANIFEST, ("src/lib.rs", "")]);
    let looked =
        "for _ in $(seq 500); do [ -s .git/tama/activity/*.foreseen ] && break; sleep 0.02; done";
    world.script(
        ".git/hooks/pre-commit",
        &format!("{looked}; echo 'fn  late( ) {{}}' >> src/lib.rs; git add src"),
    );
    world.sh("tama install --agent claude").succeeds();
    let a = world.session("a");
    a.write("src/lib.rs", "fn one() {}\n").succeeds();
    a.sh("git commit -am One")
        .succeeds()
        .says("a lost a point: src/lib.rs");
}

#[test]
fn nothing_that_the_operator_has_put_in_the_index_reaches_the_commit() {
    let files = [
        ("a.txt", "a\n"),
        ("b.txt", "b\n"),
        ("c.txt", "c\n"),
        ("d/e.txt", "e\n"),
    ];
    let world = World::with(&files);
    let before = world.git("ls-tree -r HEAD");
    world
        .sh(r#"git rm -qr d && echo file > d && git add d &&
            echo new > new.txt && git add -N new.txt && git update-index --chmod=+x c.txt &&
            blob=$(git rev-parse :a.txt) && git config diff.ignoreSubmodules all &&
            printf "160000 $blob 0\tmodule\n100644 $blob 0\tcaf\351\n" | git update-index --index-info &&
            printf "0 $blob 0\tb.txt\n100644 $blob 2\tb.txt\n100644 $blob 3\tboth.txt\n" | git update-index --index-info"#)
        .succeeds();
    let session = world.session("first");
    session.write("z.txt", "z\n").succeeds();
    session.sh("tama commit -m Z").succeeds().omits("left out");
    let after = world.git("ls-tree -r HEAD");
    assert_eq!(
        after.strip_prefix(&before).map(|rest| rest.lines().count()),
        Some(1),
        "{after}"
    );
}
