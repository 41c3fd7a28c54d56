//! What a shell call changes is its session's, given evidence, and otherwise nobody's.

use crate::support::{Session, World};

const FILES: &[(&str, &str)] = &[
    ("a.txt", "one\ntwo\nthree\n"),
    ("b.txt", "bee\n"),
    ("dir/c.txt", "sea\n"),
];
const CRATE: &[(&str, &str)] = &[
    (".gitignore", "/target\n"),
    (
        "Cargo.toml",
        "[package]\nname = \"demo\"\nversion = \"0.1.0\"\nedition = \"2021\"\n",
    ),
    ("src/lib.rs", "pub mod a;\npub mod b;\n"),
    ("src/a.rs", "pub fn a() {}\n"),
    ("src/b.rs", "pub fn b() {}\n"),
];

/// The session holds exactly `paths`, and a plain commit of everything takes them.
#[track_caller]
fn holds_and_commits(world: &World, session: &Session, paths: &[&str]) {
    assert_eq!(world.held_by(&session.id), paths);
    session.sh("git add -A && git commit -m Work").succeeds();
    assert_eq!(world.last_commit(), paths);
    assert_eq!(world.held_by(&session.id), [""; 0]);
}

/// A test for each command, which names the files that it should leave the session holding.
macro_rules! edits {
    ($($(#[$attribute:meta])* $name:ident: $command:expr => $paths:expr;)*) => {$(
        #[test]
        $(#[$attribute])*
        fn $name() {
            let world = World::with(FILES);
            world.sh("git switch -qc side && echo side >> b.txt && git commit -qam Side && git switch -q main").succeeds();
            world.sh("ln -s repo/a.txt ../link && git diff main side > ../side.patch").succeeds();
            let agent = world.session("agent");
            agent.sh($command).succeeds().omits("adopt");
            holds_and_commits(&world, &agent, &$paths);
        }
    )*};
}

edits! {
    a_redirection_is_an_edit: "echo new > new.txt; echo more >> a.txt" => ["a.txt", "new.txt"];
    a_here_document_is_an_edit: "mkdir -p x/y && cat > x/y/z.md <<'EOF'\nrm b.txt\nEOF" => ["x/y/z.md"];
    an_edit_in_place_is_an_edit: "cd dir && sed -i.bak s/sea/see/ c.txt && rm c.txt.bak" => ["dir/c.txt"];
    a_bulk_edit_is_an_edit: "grep -rl bee . --include='*.txt' | xargs sed -i.bak s/bee/be/; rm *.bak" => ["b.txt"];
    a_removal_is_an_edit: "rm -r a.txt dir" => ["a.txt", "dir/c.txt"];
    a_move_edits_both_names: "mv a.txt dir" => ["a.txt", "dir/a.txt"];
    moving_a_folder_edits_its_files: "mv dir lib" => ["dir/c.txt", "lib/c.txt"];
    a_copy_edits_only_its_destination: "cp -r dir copy && cp a.txt copy" => ["copy/a.txt", "copy/c.txt"];
    a_change_of_mode_is_an_edit: "chmod +x a.txt" => ["a.txt"];
    a_new_link_is_an_edit: "ln -s a.txt link" => ["link"];
    a_write_through_a_link_edits_its_target: "echo x >> ../link" => ["a.txt"];
    a_loop_edits_each_file: "for f in *.txt; do echo x >> $f; done" => ["a.txt", "b.txt"];
    a_failed_command_keeps_what_it_wrote: "! { echo x >> a.txt; rm b.txt/x; }" => ["a.txt"];
    a_program_edits_the_file_it_is_given: "printf 'echo x >> $1' > ../gen && sh ../gen a.txt" => ["a.txt"];
    an_inline_script_edits_the_file_it_names: r#"awk 'BEGIN { print "x" > "b.txt" }'"# => ["b.txt"];
    #[ignore = "needs python3"]
    a_python_here_document_edits_the_file_it_names: "python3 - <<'EOF'\nopen('a.txt', 'a').write('x')\nEOF" => ["a.txt"];
    git_mv_is_an_edit: "git mv a.txt z.txt" => ["a.txt", "z.txt"];
    git_rm_is_an_edit: "git rm -rq dir" => ["dir/c.txt"];
    git_apply_is_an_edit: "git apply ../side.patch" => ["b.txt"];
    a_checkout_from_another_commit_is_an_edit: "git checkout side -- b.txt" => ["b.txt"];
    an_uncommitted_pick_is_an_edit: "git cherry-pick -n side" => ["b.txt"];
    a_squash_merge_is_an_edit: "git merge --squash side" => ["b.txt"];
}

#[test]
fn a_popped_stash_is_the_sessions_again() {
    let world = World::with(FILES);
    let agent = world.session("agent");
    agent.sh("echo x >> a.txt; echo new > new.txt").succeeds();
    agent.sh("git stash -u").succeeds();
    agent.sh("git stash pop").succeeds();
    holds_and_commits(&world, &agent, &["a.txt", "new.txt"]);
}

#[test]
fn a_soft_reset_gives_a_session_its_commits_back_as_edits() {
    let world = World::with(FILES);
    let agent = world.session("agent");
    agent.sh("echo x >> a.txt && git commit -am One").succeeds();
    agent.sh("git rm -q b.txt && git commit -m Two").succeeds();
    agent.sh("git reset --soft HEAD~2").succeeds();
    holds_and_commits(&world, &agent, &["a.txt", "b.txt"]);
}

#[test]
fn a_formatter_and_a_package_manager_edit_their_own_files() {
    let world = World::with(CRATE);
    world
        .sh("echo 'pub fn  c( ){}' >> src/b.rs && git commit -qam Drift")
        .succeeds();
    let agent = world.session("agent");
    agent
        .sh("cargo fmt && cargo generate-lockfile --offline")
        .succeeds();
    holds_and_commits(&world, &agent, &["Cargo.lock", "src/b.rs"]);
}

#[test]
fn a_lock_file_belongs_to_the_manifests_editor_whoever_builds_first() {
    let world = World::with(CRATE);
    world
        .sh("cargo generate-lockfile --offline && git add -A && git commit -qm Lock")
        .succeeds();
    let (a, b) = (world.session("a"), world.session("b"));
    a.edit("Cargo.toml", "0.1.0", "0.2.0").succeeds();
    b.sh("echo '// b' >> src/b.rs; cargo tree --offline")
        .succeeds();
    b.sh("tama commit -m Comment").succeeds();
    assert_eq!(world.last_commit(), ["src/b.rs"]);
    holds_and_commits(&world, &a, &["Cargo.lock", "Cargo.toml"]);
}

#[test]
fn a_write_and_its_commit_fit_in_one_call() {
    let world = World::with(FILES);
    let agent = world.session("agent");
    agent.sh("echo x >> a.txt && git commit -am One && echo y > y.txt && tama commit -m Two && rm b.txt").succeeds();
    assert_eq!(world.last_commit(), ["y.txt"]);
    holds_and_commits(&world, &agent, &["b.txt"]);
}

#[test]
fn a_write_that_changes_nothing_leaves_no_lease() {
    let world = World::with(FILES);
    let (first, second) = (world.session("first"), world.session("second"));
    first.sh("touch a.txt; false && rm b.txt; true").succeeds();
    second.sh("echo x | tee -a a.txt b.txt").succeeds();
    holds_and_commits(&world, &second, &["a.txt", "b.txt"]);
}

#[test]
fn overlapping_calls_each_get_the_files_they_name() {
    let world = World::with(FILES);
    let (first, second) = (world.session("first"), world.session("second"));
    let slow = first.begin_shell("./build; echo x >> a.txt");
    first.unhooked("echo x >> a.txt").succeeds();
    second
        .sh("echo y >> b.txt; sh /dev/null")
        .succeeds()
        .omits("a.txt");
    second.edit("dir/c.txt", "sea", "see").succeeds();
    first.finish(&slow).succeeds().omits("adopt");

    assert_eq!(world.held_by("first"), ["a.txt"]);
    assert_eq!(world.held_by("second"), ["b.txt", "dir/c.txt"]);
}

#[test]
fn a_session_may_overlap_its_own_calls() {
    let world = World::with(FILES);
    let agent = world.session("agent");
    let slow = agent.begin_shell("./build && echo late >> a.txt");
    agent.edit("a.txt", "one", "1").succeeds();
    agent.unhooked("echo late >> a.txt").succeeds();
    agent.finish(&slow).succeeds().omits("adopt");
    holds_and_commits(&world, &agent, &["a.txt"]);
}

#[test]
fn a_file_is_held_from_before_the_command_writes_it() {
    let world = World::with(FILES);
    let (first, second) = (world.session("first"), world.session("second"));
    first
        .begin_shell("sleep 9; echo x >> a.txt")
        .admission
        .succeeds();
    second
        .edit("a.txt", "one", "1")
        .is_refused("leased to session first");
}

#[test]
fn a_background_write_that_lands_after_its_call_is_the_sessions() {
    let world = World::with(FILES);
    let agent = world.session("agent");
    agent
        .finish(&agent.begin_shell("(sleep 9; echo late >> a.txt) &"))
        .succeeds();
    agent.sh("ls").succeeds();
    agent.unhooked("echo late >> a.txt").succeeds();
    agent.sh("tama commit -m Late").succeeds();
    assert_eq!(world.last_commit(), ["a.txt"]);
}

#[test]
fn a_finished_background_write_does_not_claim_the_operators_later_save() {
    let world = World::with(FILES);
    let agent = world.session("agent");
    agent.sh("echo mine >> a.txt & wait").succeeds();
    agent.sh("tama commit -m Mine").succeeds();
    world.write("a.txt", "the operator's\n");
    agent.sh("git commit -am Sweep").is_refused("a.txt");
}

#[test]
fn a_call_that_never_reports_its_end_still_counts() {
    let world = World::with(FILES);
    let agent = world.session("agent");
    agent.begin_shell("echo x >> a.txt").admission.succeeds();
    agent.unhooked("echo x >> a.txt").succeeds();
    agent.sh("tama commit -m Work").succeeds();
    assert_eq!(world.last_commit(), ["a.txt"]);
}

#[test]
fn a_call_that_never_ran_claims_nothing_after_its_turn() {
    let world = World::with(FILES);
    let agent = world.session("agent");
    agent.begin_shell("echo x >> a.txt").admission.succeeds();
    agent.event("Stop", &serde_json::json!({})).succeeds();
    world.write("a.txt", "the operator's\n");
    agent.sh("git commit -am Sweep").is_refused("a.txt");
}

#[test]
fn what_the_operator_saves_during_a_command_is_not_the_sessions() {
    for command in [
        "cargo test b.txt",
        "echo x >> a.txt; make",
        "cargo fmt",
        "git add -A",
        "git merge main",
    ] {
        let world = World::with(&[FILES, CRATE].concat());
        let agent = world.session("agent");
        let call = agent.begin_shell(command);
        world.write("b.txt", "the operator's\n");
        agent.finish(&call).succeeds();

        assert_eq!(world.held_by("agent"), [""; 0], "{command}");
        agent.sh("git commit -am Sweep").is_refused("b.txt");
    }
}

#[test]
fn what_the_operator_saved_before_a_command_is_not_the_sessions() {
    let world = World::with(FILES);
    let agent = world.session("agent");
    world.write("a.txt", "ONE\ntwo\nthree\n");
    agent.sh("echo four >> a.txt").succeeds();
    agent.sh("git commit -am Sweep").is_refused("a.txt");
    agent.sh("tama commit -m Mine").succeeds();
    assert_eq!(world.committed("a.txt"), "one\ntwo\nthree\nfour\n");
}

#[test]
fn a_running_sessions_edits_cannot_be_adopted_but_an_ended_ones_can() {
    let world = World::with(FILES);
    let (first, second) = (world.session("first"), world.session("second"));
    first.sh("echo x >> a.txt").succeeds();
    second
        .sh("tama session adopt --path a.txt")
        .is_refused("first");
    second
        .sh("tama session adopt --from first")
        .is_refused("first");

    drop(first);
    second.sh("tama session adopt --from first").succeeds();
    second.sh("tama commit -m Inherited").succeeds();
    world.sh("git log -1").says("Co-authored-by").says("first");
}

#[test]
fn a_workspace_formatter_leaves_another_sessions_file_its_own() {
    let world = World::with(CRATE);
    let (first, second) = (world.session("first"), world.session("second"));
    first
        .write("src/a.rs", "pub fn a() {}\npub fn  more( ){}\n")
        .succeeds();
    second.sh("cargo fmt").succeeds();
    assert_eq!(world.held_by("second"), [""; 0]);

    first.edit("src/a.rs", "more() {}", "most() {}").succeeds();
    holds_and_commits(&world, &first, &["src/a.rs"]);
}

#[test]
fn a_session_whose_work_was_wiped_is_told_and_gets_it_back() {
    let world = World::with(FILES);
    let agent = world.session("agent");
    agent
        .sh("echo x >> a.txt; echo new > new.txt; chmod +x new.txt; rm b.txt")
        .succeeds();
    let before = world.status();
    world
        .sh("git reset -q --hard && git clean -qfd && git gc -q --prune=now")
        .succeeds();

    let told = agent.sh("ls");
    agent
        .sh(&told.says("a.txt").offered("tama restore"))
        .succeeds();
    assert_eq!(world.status(), before);
    world.sh("test -x new.txt").succeeds();
    holds_and_commits(&world, &agent, &["a.txt", "b.txt", "new.txt"]);
}

#[test]
fn a_pop_that_follows_an_empty_stash_does_not_claim_the_operators_stash() {
    let world = World::with(&[("a.txt", "a\n")]);
    let a = world.session("a");
    world
        .sh("echo \"the operator's\" >> a.txt && git stash")
        .succeeds();
    a.write("new.txt", "A's\n").succeeds();
    a.sh("git stash; git stash pop; tama commit -m Own")
        .succeeds();
    assert_eq!(world.last_commit(), ["new.txt"]);
}

#[test]
fn the_operators_new_file_in_a_moved_folder_stays_unowned() {
    let world = World::with(&[("old/a.txt", "a\n")]);
    let a = world.session("a");
    world.write("old/notes.txt", "the operator's\n");
    a.sh("git mv old new")
        .succeeds()
        .says("tama session adopt --path new/notes.txt");
    a.sh("tama commit -m Move").succeeds();
    assert_eq!(world.last_commit(), ["new/a.txt", "old/a.txt"]);
}

#[test]
fn a_foreground_write_beside_a_background_job_does_not_claim_the_operators_later_save() {
    let world = World::with(FILES);
    let agent = world.session("agent");
    let call = agent.begin_shell("echo mine >> a.txt; (sleep 9; echo late > late.txt) &");
    agent.unhooked("echo mine >> a.txt").succeeds();
    agent.finish(&call).succeeds();
    agent.sh("tama commit -m Mine").succeeds();
    assert_eq!(world.last_commit(), ["a.txt"]);
    world.write("a.txt", "the operator's\n");
    agent.unhooked("echo late > late.txt").succeeds();
    agent.sh("tama commit -m Late").succeeds();
    assert_eq!(world.last_commit(), ["late.txt"]);
}
