//! What an unknown program changes is its session's on a second sign, and otherwise stops one commit.

use serde_json::json;

use crate::support::{Session, World};

const FILES: &[(&str, &str)] = &[
    ("source.txt", "one\ntwo\nthree\n"),
    ("output.txt", "old\n"),
    ("stale.txt", "stale\n"),
    ("notes.txt", "notes\n"),
];

/// A checkout with the program `generate`, which runs `script` in a way that tama cannot read.
fn world_with(files: &[(&str, &str)], script: &str) -> World {
    let world = World::with(&[FILES, files].concat());
    world.write("../generate.txt", script);
    world.script("../generate", r#"tr a a <"$0.txt" | sh"#);
    world
}

/// A session that has edited the source and run a program that changes, creates and removes a file.
fn after_silent_generator(world: &World) -> Session<'_> {
    world.write(
        "../generate.txt",
        "echo new > output.txt; echo made > made.txt; rm stale.txt",
    );
    let agent = world.session("agent");
    agent.edit("source.txt", "one", "1").succeeds();
    agent
        .sh("../generate")
        .succeeds()
        .says("made.txt")
        .says("tama session adopt");
    agent
}

const WHOLE: [&str; 4] = ["made.txt", "output.txt", "source.txt", "stale.txt"];
const COMMITS: [&str; 3] = [
    "tama commit -m Work",
    "git add -A && git commit -m Work",
    "git commit -m Work source.txt",
];

#[test]
fn a_change_with_no_sign_stops_a_commit_and_one_command_commits_it_all() {
    for commit in COMMITS {
        let world = world_with(&[], "");
        let agent = after_silent_generator(&world);
        let stop = agent.sh(commit);
        stop.is_refused("made.txt, output.txt")
            .says("stale.txt")
            .says("`generate`");
        agent
            .sh(&stop.offered("tama session adopt --unconfirmed"))
            .succeeds();
        assert_eq!(world.last_commit(), WHOLE, "{commit}");
        assert_eq!(world.git("log -1 --format=%s"), "Work\n");
    }
}

#[test]
fn after_one_stop_a_commit_goes_on_without_the_change() {
    for commit in COMMITS {
        let world = world_with(&[], "");
        let agent = after_silent_generator(&world);
        let stop = agent.sh(commit);
        let without = stop.is_refused("made.txt").offered("without them: ");
        agent
            .sh(without.trim_start_matches("without them: "))
            .succeeds();
        assert_eq!(world.last_commit(), ["source.txt"], "{commit}");

        agent
            .sh("echo four >> source.txt && tama commit -m More")
            .succeeds();
        agent
            .sh("git add -A && git commit -m Sweep")
            .is_refused("made.txt");
    }
}

#[test]
fn a_program_and_a_commit_in_one_call_stop_too() {
    for commit in COMMITS {
        let world = world_with(&[], "echo new > output.txt");
        let agent = world.session("agent");
        agent.edit("source.txt", "one", "1").succeeds();
        agent
            .sh(&format!("../generate && {commit}"))
            .is_refused("output.txt changed while");
    }
}

#[test]
fn naming_a_file_to_git_or_to_tama_is_a_second_sign() {
    let all = WHOLE.join(" ");
    for commit in [
        format!("git add {all} && git commit -m Work"),
        format!("tama commit -m Work {all}"),
        format!("git add made.txt; git commit -m Work {all}"),
    ] {
        let world = world_with(&[], "");
        after_silent_generator(&world).sh(&commit).succeeds();
        assert_eq!(world.last_commit(), WHOLE, "{commit}");
    }
}

#[test]
fn naming_a_folder_is_a_sign_only_if_it_is_new() {
    let world = world_with(
        &[("old/a", "a\n")],
        "mkdir new; echo b > new/b; echo c > old/c",
    );
    let agent = world.session("agent");
    agent.sh("../generate && git add new old .").succeeds();
    assert_eq!(world.held_by("agent"), ["new/b"]);
}

#[test]
fn naming_its_own_file_does_not_claim_the_operators_save_in_it() {
    let world = world_with(&[], "");
    let agent = world.session("agent");
    agent.edit("source.txt", "one", "1").succeeds();
    let tests = agent.begin_shell("cargo test");
    world.write("source.txt", "1\ntwo\nTHREE\n");
    agent.finish(&tests).succeeds();

    agent
        .sh("git add source.txt && git commit -m Work")
        .is_refused("source.txt");
    agent.sh("git checkout source.txt").is_refused("source.txt");
    agent.sh("tama commit -m Work source.txt").succeeds();
    assert_eq!(world.committed("source.txt"), "1\ntwo\nthree\n");
}

#[test]
fn confirming_a_change_leaves_out_the_operators_earlier_lines() {
    let world = world_with(&[], "echo four >> source.txt");
    world.write("source.txt", "ONE\ntwo\nthree\n");
    let agent = world.session("agent");
    agent
        .sh("../generate; tama commit -m Work source.txt")
        .succeeds();
    assert_eq!(world.committed("source.txt"), "one\ntwo\nthree\nfour\n");
}

#[test]
fn what_the_operator_changed_before_the_program_stops_nothing() {
    let world = world_with(&[], "touch notes.txt");
    world
        .sh("echo more >> notes.txt; rm stale.txt; echo x > draft.txt")
        .succeeds();
    let agent = world.session("agent");
    agent
        .sh("echo x > new.txt; ../generate")
        .succeeds()
        .omits("adopt");
    agent.sh("tama commit -m Work").succeeds();
    assert_eq!(world.last_commit(), ["new.txt"]);
}

#[test]
fn a_generated_file_is_the_sessions_whether_created_changed_or_removed() {
    let files = [
        (".gitattributes", "output.txt linguist-generated=true\n"),
        ("gone.go", "// Code generated by x. DO NOT EDIT.\n"),
    ];
    let script = "echo new > output.txt; rm gone.go; mkdir __snapshots__; echo 1 > __snapshots__/a";
    for commit in &COMMITS[..2] {
        let world = world_with(&files, script);
        let agent = world.session("agent");
        agent.sh(&format!("../generate && {commit}")).succeeds();
        assert_eq!(
            world.last_commit(),
            ["__snapshots__/a", "gone.go", "output.txt"]
        );
    }
}

#[test]
fn a_new_file_that_the_output_reports_is_the_sessions() {
    let world = world_with(&[], "");
    let agent = world.session("agent");
    let call = agent.begin_shell("../generate; git status -s");
    world
        .sh("echo 1 > made.sql; echo 2 > draft.txt; echo 3 > notes.txt")
        .succeeds();
    let stdout = "Created made.sql\nWrote notes.txt\n?? draft.txt\n";
    let result =
        json!({"tool_name": "Bash", "tool_use_id": call.id, "tool_response": {"stdout": stdout}});
    agent
        .event("PostToolUse", &result)
        .says("draft.txt")
        .omits("made.sql");
    assert_eq!(world.held_by("agent"), ["made.sql"]);
}

#[test]
fn a_generated_file_is_unconfirmed_for_both_of_two_overlapping_programs() {
    let world = world_with(&[], "echo '# @generated' > made.py");
    let (first, second) = (world.session("first"), world.session("second"));
    second.edit("notes.txt", "notes", "more").succeeds();
    let tests = second.begin_shell("cargo test");
    first.sh("../generate").succeeds();
    second.finish(&tests).succeeds();
    world
        .sh("tama status")
        .says("made.py  while first ran `generate`")
        .says("made.py  while second ran `cargo test`");

    first.sh("tama commit -m Made made.py").succeeds();
    second.sh("tama commit -m Notes").succeeds();
    assert_eq!(world.last_commit(), ["notes.txt"]);
}

#[test]
fn a_programs_change_is_not_lost_behind_a_formatter() {
    let manifest = (
        "Cargo.toml",
        "[package]\nname = \"demo\"\nedition = \"2021\"\n",
    );
    let world = world_with(
        &[manifest, ("src/lib.rs", "pub fn a() {}\n")],
        "echo 'pub fn b() {}' >> src/lib.rs",
    );
    let agent = world.session("agent");
    agent
        .sh("echo x >> source.txt; ../generate; cargo fmt")
        .succeeds();
    agent
        .sh("tama commit -m Work")
        .is_refused("src/lib.rs changed while");
}

#[test]
fn a_server_in_the_background_stops_no_commit_while_it_runs() {
    let world = world_with(&[], "");
    let agent = world.session("agent");
    agent.finish(&agent.begin_shell("npm run dev &")).succeeds();
    world.write("notes.txt", "the operator's\n");
    agent
        .sh("echo x >> source.txt && tama commit -m Work")
        .succeeds();
    assert_eq!(world.last_commit(), ["source.txt"]);
}

#[test]
fn unconfirmed_changes_pass_to_the_session_that_continues_after_clear() {
    let world = world_with(&[], "");
    let mut agent = after_silent_generator(&world);
    agent.end("clear");
    agent.id = "next".to_owned();
    agent.start("clear").succeeds();
    agent.sh("tama commit -m Work").is_refused("made.txt");
}

#[test]
fn a_session_may_check_out_the_file_that_its_build_rewrote() {
    let world = world_with(&[], "echo churn > output.txt");
    let agent = world.session("agent");
    agent.sh("../generate").succeeds();
    agent.sh("git checkout .").is_refused("output.txt");
    agent.sh("git checkout output.txt").succeeds();
    agent
        .sh("echo x >> source.txt && git commit -am Work")
        .succeeds();
    assert_eq!(world.status(), "");
}

#[test]
fn a_session_may_undo_its_own_edit_by_any_means() {
    for undo in [
        "git diff source.txt | git apply -R",
        "git checkout-index -f source.txt",
        "../generate",
    ] {
        let world = world_with(&[], "git checkout source.txt");
        let agent = world.session("agent");
        agent.edit("source.txt", "one", "1").succeeds();
        agent.edit("notes.txt", "notes", "more").succeeds();
        agent.sh(undo).succeeds().omits("someone else");
        assert_eq!(world.held_by("agent"), ["notes.txt"], "{undo}");
        agent.sh("tama commit -m Work").succeeds();
    }
}

#[test]
fn adding_a_dependency_to_a_held_manifest_is_refused_before_it_runs() {
    let manifests = [
        ("package.json", "pnpm add y", "pnpm install"),
        ("package.json", "npm i -D y", "npm i --no-save y"),
        ("Cargo.toml", "cargo add y", "cargo add --dry-run y"),
        ("pyproject.toml", "uv remove y", "uv sync"),
        ("go.mod", "go get y", "go mod download"),
    ];
    for (manifest, changes, only_reads) in manifests {
        let world = World::with(&[(manifest, "\n")]);
        let (first, second) = (world.session("first"), world.session("second"));
        first.write(manifest, "x\n").succeeds();
        second
            .begin_shell(changes)
            .admission
            .is_refused("leased to session first");
        second.begin_shell(only_reads).admission.succeeds();
    }
}

const RENAME: &str =
    "grep -rl old_name . --include='*.ts' | xargs sed -i.bak s/old_name/new_name/; rm *.bak";
const CALLERS: &[(&str, &str)] = &[
    ("main.ts", "old_name()\n"),
    ("utils.ts", "function old_name() {}\n\nlet a\n\nlet b\n"),
];

#[test]
fn a_rename_across_a_held_file_commits_its_lines_there() {
    let world = World::with(CALLERS);
    let (first, second) = (world.session("first"), world.session("second"));
    first.edit("utils.ts", "let a", "let A").succeeds();
    world.write("utils.ts", "function old_name() {}\n\nlet A\n\nlet B\n");
    second.sh(RENAME).succeeds();
    second.sh("tama commit -m Rename").succeeds();
    assert_eq!(
        world.committed("utils.ts"),
        "function new_name() {}\n\nlet a\n\nlet b\n"
    );

    assert_eq!(world.held_by("first"), ["utils.ts"]);
    first.sh("tama commit -m Own").succeeds();
    assert_eq!(
        world.committed("utils.ts"),
        "function new_name() {}\n\nlet A\n\nlet b\n"
    );
}

#[test]
fn a_bulk_edit_that_rewrites_the_holders_own_lines_stops_and_names_the_holder() {
    let world = World::with(CALLERS);
    let (first, second) = (world.session("first"), world.session("second"));
    first
        .edit("utils.ts", "let a", "let a = old_name()")
        .succeeds();
    second
        .sh(&RENAME.replace("new_name", "names.fresh"))
        .succeeds()
        .says("session first");
    second
        .sh("tama commit -m Rename")
        .is_refused("utils.ts")
        .says("first");
}

#[test]
fn the_stop_for_many_files_is_short_and_its_command_takes_them_all() {
    for commit in COMMITS {
        let world = world_with(
            &[],
            "mkdir -p src/client; for n in $(seq 60); do echo $n > src/client/operation_$n.ts; done",
        );
        let agent = world.session("agent");
        agent.sh("echo x >> source.txt; ../generate").succeeds();
        let stop = agent.sh(commit);
        assert!(stop.text().len() < 2048, "{}", stop.text());
        agent
            .sh(&stop.offered("tama session adopt --unconfirmed"))
            .succeeds();
        assert_eq!(world.last_commit().len(), 61);
    }
}

#[test]
fn a_recipes_target_is_the_sessions_and_its_source_stays_the_operators() {
    let makefile = "output.txt: source.txt\n\tsort source.txt > $@\n\tcheck source.txt\n";
    let world = world_with(&[("Makefile", makefile)], "");
    let agent = world.session("agent");
    let build = agent.begin_shell("make");
    world
        .sh("echo four >> source.txt; sort source.txt > output.txt")
        .succeeds();
    agent
        .finish(&build)
        .succeeds()
        .says("source.txt changed while");
    assert_eq!(world.held_by("agent"), ["output.txt"]);
}

#[test]
fn an_undo_that_was_not_meant_is_reported_and_can_be_restored() {
    let world = world_with(&[], "");
    let agent = world.session("agent");
    agent.edit("source.txt", "one", "1").succeeds();
    let tests = agent.begin_shell("cargo test");
    world.sh("git reset -q --hard").succeeds();
    agent
        .sh(&agent
            .finish(&tests)
            .says("were undone")
            .offered("tama restore"))
        .succeeds();
    assert_eq!(world.read("source.txt"), "1\ntwo\nthree\n");
}

#[test]
fn another_sessions_formatter_is_not_reported_as_an_overwrite() {
    let world = World::with(&[("Cargo.toml", "[package]\n"), ("src/lib.rs", "")]);
    let (first, second) = (world.session("first"), world.session("second"));
    first.write("src/lib.rs", "fn  a( ){}\n").succeeds();
    let formatter = second.begin_shell("cargo fmt");
    world.write("src/lib.rs", "fn a() {}\n");
    second.finish(&formatter).succeeds();
    first
        .sh("echo x > other.txt")
        .omits("tama session adopt")
        .omits("tama restore");
}
