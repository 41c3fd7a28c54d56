//! File names on a disk that ignores case and Unicode form. Outside macOS, `tests/caseless` makes one.

use std::process::Command;

use serde_json::json;

use crate::support::{Outcome, Session, World, project, quoted};

const FILES: &[(&str, &str)] = &[
    ("README.md", "one\ntwo\nthree\n"),
    ("src/lib.txt", "lib\n"),
    ("src/Main.txt", "main\n"),
];
const HELD: &str = "edit-lease: BLOCKED";

/// Declares tests that get a world on such a disk.
macro_rules! caseless_tests {
    ($(fn $name:ident($world:ident) $body:block)+) => {$(
        #[test]
        #[cfg_attr(not(target_os = "macos"), ignore = "needs FUSE")]
        fn $name() {
            if temporary_files_ignore_case() {
                let $world = &World::with(FILES);
                $body
            } else {
                run_again_on_caseless_disk(stringify!($name));
            }
        }
    )+};
}

fn temporary_files_ignore_case() -> bool {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a"), "").unwrap();
    folder.path().join("A").exists()
}

fn run_again_on_caseless_disk(test: &str) {
    let mut command = Command::new("unshare");
    command.arg("-rm").arg(project().join("tests/caseless"));
    command.arg(std::env::current_exe().unwrap());
    command.args([
        "--include-ignored",
        "--exact",
        &format!("mac_names::{test}"),
    ]);
    Outcome::from(command.output().unwrap())
        .succeeds()
        .says("1 passed");
}

/// HEAD has exactly these `files`, and nothing is left uncommitted or leased.
#[track_caller]
fn has_committed(world: &World, files: &str) {
    let listed = world.git("-c core.quotePath=false ls-tree -r --name-only HEAD");
    assert_eq!(listed.trim().replace('\n', " "), files);
    assert_eq!(world.status(), "");
    let leases = world.sh("tama session leases --json").succeeds().json();
    assert_eq!(leases["leases"], json!({}));
}

const UNCHANGED: &str = "README.md src/Main.txt src/lib.txt";
const FILE_RENAMED: &str = "readme.md src/Main.txt src/lib.txt";
const FOLDER_RENAMED: &str = "README.md Src/Main.txt Src/lib.txt";
/// GNU's `mv` refuses a rename that only changes case, which a Mac's makes.
const MAC_MV: &str = "#!/usr/bin/perl\nrename $ARGV[0], $ARGV[1] or die $!;\n";

/// The path of an `mv` that acts as a Mac's does.
fn mac_mv(world: &World) -> String {
    if cfg!(target_os = "macos") {
        return "mv".to_owned();
    }
    let program = world.home.join("bin/mv");
    world.script(&program, "");
    world.write(&program, MAC_MV);
    quoted(program)
}

/// Makes each rename in calls of its own, and commits it in each way.
fn commits_each(world: &World, renames: &[&[&str]], expected: &str) {
    let begin = world.git("rev-parse HEAD");
    let session = world.session("first");
    for calls in renames {
        for commit in [
            "tama commit -m Rename",
            "git add -A && git commit -m Rename",
        ] {
            for call in *calls {
                session
                    .sh(call)
                    .succeeds()
                    .omits("unconfirmed")
                    .omits("tama restore");
            }
            session.sh(commit).succeeds();
            has_committed(world, expected);
            world.git(&format!("reset --hard {begin}"));
        }
    }
}

/// The session holds an edited `README.md`, renamed to `readme.md`.
fn rename_and_edit(world: &World) -> Session<'_> {
    let session = world.session("first");
    session.sh("git mv README.md readme.md").succeeds();
    session.edit("readme.md", "one", "ONE").succeeds();
    session
}

caseless_tests! {
    fn a_file_renamed_by_git_is_committed_under_one_name(world) {
        let in_two_steps = ["git mv README.md x", "git mv x readme.md"];
        commits_each(world, &[&["git mv README.md readme.md"], &in_two_steps], FILE_RENAMED);
    }

    fn a_file_renamed_by_mv_is_committed_under_one_name(world) {
        let at_once = format!("{} README.md readme.md", mac_mv(world));
        commits_each(world, &[&[&at_once], &["mv README.md x", "mv x readme.md"]], FILE_RENAMED);
    }

    fn a_folder_renamed_by_git_is_committed_under_one_name(world) {
        commits_each(world, &[&["git mv src x && git mv x Src"]], FOLDER_RENAMED);
    }

    fn a_folder_renamed_by_mv_is_committed_under_one_name(world) {
        let at_once = format!("{} src Src", mac_mv(world));
        commits_each(world, &[&[&at_once], &["mv src x && mv x Src"]], FOLDER_RENAMED);
    }

    fn one_call_renames_and_commits(world) {
        let session = world.session("first");
        let mv = mac_mv(world);
        session.sh(&format!("{mv} README.md readme.md && tama commit -m Lower")).succeeds();
        has_committed(world, FILE_RENAMED);
        // Git gives up on a commit that looks empty before it reads what its hooks have staged.
        session.edit("src/lib.txt", "lib", "LIB").succeeds();
        session.sh(&format!("{mv} readme.md README.md && git add -A && git commit -m Upper")).succeeds();
        has_committed(world, UNCHANGED);
    }

    fn a_renamed_folder_takes_its_edited_and_new_files_along(world) {
        let session = world.session("first");
        session.edit("src/lib.txt", "lib", "LIB").succeeds();
        session.write("src/new.txt", "new\n").succeeds();
        session.sh("mv src x && mv x Src").succeeds().omits("tama restore");
        session.sh("tama commit -m Rename src").succeeds();
        has_committed(world, "README.md Src/Main.txt Src/lib.txt Src/new.txt");
        assert_eq!(world.committed("Src/lib.txt"), "LIB\n");
    }

    fn a_rename_does_not_take_the_operators_changes(world) {
        world.write("README.md", "one\ntwo\nthree\nthe operator's\n");
        world.write("src/draft.txt", "the operator's\n");
        let session = world.session("first");
        session.sh("git mv README.md readme.md").succeeds().omits("tama restore");
        session.sh("mv src x && mv x Src").succeeds().omits("tama restore");
        session.sh("tama commit -m Folder Src").succeeds();
        assert_eq!(world.git("ls-tree --name-only HEAD:Src"), "Main.txt\nlib.txt\n");
        session.sh("tama commit -m File").is_refused("README.md");
        assert_eq!(world.committed("README.md"), "one\ntwo\nthree\n");
    }

    fn a_stashed_rename_comes_back_as_the_sessions(world) {
        let session = rename_and_edit(world);
        session.sh("git stash").succeeds();
        session.sh("git stash pop").succeeds();
        // A pop stages the new name, and not the removal of the old one.
        let refusal = session.sh("git commit -m Rename");
        session.sh(&refusal.is_refused("one file twice").offered("tama commit")).succeeds();
        has_committed(world, FILE_RENAMED);
        assert_eq!(world.committed("readme.md"), "ONE\ntwo\nthree\n");
    }

    fn either_name_of_a_rename_commits_all_of_it(world) {
        let session = rename_and_edit(world);
        session.sh("tama commit -m Lower readme.md").succeeds();
        has_committed(world, FILE_RENAMED);
        session.sh("git mv readme.md README.md").succeeds();
        session.sh("tama commit -m Upper readme.md").succeeds();
        has_committed(world, UNCHANGED);
        assert_eq!(world.committed("README.md"), "ONE\ntwo\nthree\n");
    }

    fn half_of_a_rename_is_not_committed(world) {
        let first = rename_and_edit(world);
        let second = world.session("second");
        first.sh("tama session handover --path readme.md --from first --to second").succeeds();
        second.sh("tama commit -m Half").is_refused("would hold one file twice");
        first.sh("tama session handover --path README.md --from first --to second").succeeds();
        second.sh("tama commit -m Whole").succeeds();
        has_committed(world, FILE_RENAMED);
    }

    fn every_spelling_meets_the_lease(world) {
        let (first, second) = (world.session("first"), world.session("second"));
        first.edit("README.md", "one", "ONE").succeeds();
        first.edit("SRC/main.TXT", "main", "MAIN").succeeds();
        assert_eq!(world.held_by("first"), ["README.md", "src/Main.txt"]);

        second.write("Readme.md", "mine\n").is_refused("README.md is leased");
        for command in [
            "sed -i s/two/TWO/ readme.md",
            "sed -i '' s/two/TWO/ readme.md",
            "echo more >> ReadMe.MD",
            "cd SRC && rm main.txt",
            "rm -r SRC",
            "git mv readme.md x",
        ] {
            second.sh(command).is_refused(HELD);
        }
        let shouted_root = world.dir.join("REPO");
        second.write(shouted_root.join("readme.md").to_str().unwrap(), "").is_refused(HELD);
        second.sh("ln -s repo ../link").succeeds();
        second.sh("echo > ../LINK/readme.md").is_refused(HELD);
        first.sh(&format!("tama commit -m Shout {}/readme.md SRC", quoted(shouted_root))).succeeds();
        has_committed(world, UNCHANGED);
    }

    fn a_session_may_work_in_the_root_under_another_spelling(world) {
        let session = Session::new(world, "first", &world.dir.join("REPO"));
        session.start("startup").succeeds();
        let both_ways = format!("echo a >> readme.md; echo b >> {}/src/lib.txt", quoted(&world.repo));
        session.sh(&both_ways).succeeds();
        assert_eq!(world.held_by("first"), ["README.md", "src/lib.txt"]);
        session.sh("git commit -am Append").succeeds();
        has_committed(world, UNCHANGED);
    }

    fn a_write_under_another_spelling_renames_nothing(world) {
        let session = world.session("first");
        session.sh("sed -i.old s/one/ONE/ readme.md && rm readme.md.old").succeeds();
        session.sh("echo new > x && mv x src/LIB.txt").succeeds();
        session.write("Src/n.txt", "n\n").succeeds();
        session.sh("tama commit -m Edit").succeeds();
        has_committed(world, "README.md src/Main.txt src/lib.txt src/n.txt");
        assert_eq!(world.last_commit(), ["README.md", "src/lib.txt", "src/n.txt"]);
    }

    fn gits_spelling_wins_over_the_disks(world) {
        world.sh("mv src x && mv x SRC && mv README.md x && mv x readme.md").succeeds();
        world.script("tidy", "rm SRC/lib.txt");
        world.sh("git add tidy && git commit -m Tidy").succeeds();
        let session = world.session("first");
        session.edit("readme.md", "one", "ONE").succeeds();
        session.write("SRC/n.txt", "n\n").succeeds();
        session.sh("./tidy").succeeds();
        session.sh("mkdir ../more && touch ../more/m.txt && cp -R ../more src/more").succeeds();
        session.edit("src/Main.txt", "main", "MAIN").succeeds();
        session.sh("tama discard src/Main.txt").succeeds();
        world.sh("tama status").says("src/n.txt").omits("SRC").omits("readme");
        session.sh("tama commit -m Edit").succeeds();
        has_committed(world, "README.md src/Main.txt src/more/m.txt src/n.txt tidy");
    }

    fn unicode_forms_are_one_name(world) {
        let (composed, decomposed) = ("caf\u{e9}.md", "cafe\u{301}.md");
        let (first, second) = (world.session("first"), world.session("second"));
        first.write(composed, "one\n").succeeds();
        second.write(decomposed, "two\n").is_refused(HELD);
        first.sh("tama commit -m Add").succeeds();
        second.sh(&format!("echo two >> {decomposed}")).succeeds();
        assert_eq!(world.held_by("second"), [composed]);
        second.sh(&format!("tama commit -m Edit {decomposed}")).succeeds();
        has_committed(world, &format!("README.md {composed} src/Main.txt src/lib.txt"));
    }

    fn two_sessions_cannot_both_create_one_name(world) {
        let (first, second) = (world.session("first"), world.session("second"));
        let call = first.begin_write("Docs/Notes.md");
        second.write("docs/notes.md", "second\n").is_refused("Docs/Notes.md is leased");

        // The first write settles the spelling of the folder.
        second.write("docs/other.md", "second\n").succeeds();
        world.write("Docs/Notes.md", "first\n");
        first.finish(&call).succeeds();
        first.sh("tama commit -m Notes").succeeds();
        second.sh("tama commit -m Other").succeeds();
        has_committed(world, "README.md docs/Notes.md docs/other.md src/Main.txt src/lib.txt");
    }

    fn the_guard_keeps_a_file_under_any_spelling(world) {
        let first = rename_and_edit(world);
        first.edit("src/lib.txt", "lib", "LIB").succeeds();
        let second = world.session("second");
        for command in [
            "git restore readme.md",
            "git checkout HEAD -- README.md",
            "git restore ':(icase)SRC'",
            "git stash",
        ] {
            second.sh(command).is_refused("BLOCKED");
        }
        // Git itself knows no such path.
        second.sh("git restore SRC/lib.txt").is_refused("did not match");
        first.sh("tama commit -m Both").succeeds();
        has_committed(world, FILE_RENAMED);
        assert_eq!(world.committed("src/lib.txt"), "LIB\n");
    }

    fn a_rename_is_discarded_and_restored(world) {
        let session = rename_and_edit(world);
        session.sh("mv src x && mv x Src").succeeds();
        let discarded = session.sh("tama discard");
        discarded.succeeds();
        has_committed(world, UNCHANGED);
        assert_eq!(world.sh("ls").stdout, "README.md\nsrc\n");

        session.sh(&discarded.offered("tama restore")).succeeds();
        assert_eq!(world.sh("ls").stdout, "Src\nreadme.md\n");
        session.sh("tama commit -m Rename").succeeds();
        has_committed(world, "Src/Main.txt Src/lib.txt readme.md");
        assert_eq!(world.committed("readme.md"), "ONE\ntwo\nthree\n");
    }

    fn a_rename_that_the_operator_undoes_is_restored(world) {
        let session = rename_and_edit(world);
        world.git("reset --hard");
        let refusal = session.sh("tama commit -m Rename");
        session.sh(&refusal.is_refused("wiped").offered("tama restore")).succeeds();
        assert_eq!(world.sh("ls").stdout, "readme.md\nsrc\n");
        session.sh("tama commit -m Rename").succeeds();
        has_committed(world, FILE_RENAMED);
        assert_eq!(world.committed("readme.md"), "ONE\ntwo\nthree\n");
    }

    fn unstaging_a_rename_keeps_the_edits(world) {
        let session = rename_and_edit(world);
        world.git("reset");
        session.sh("git mv README.md readme.md").succeeds().says("has been unstaged");
        session.sh("git reset").succeeds();
        session.sh("git commit -am Edit").succeeds().says("1 file changed");
        has_committed(world, UNCHANGED);
        assert_eq!(world.committed("README.md"), "ONE\ntwo\nthree\n");
    }

    fn the_operators_changes_are_adopted_under_any_spelling(world) {
        world.sh("git mv README.md readme.md && echo more >> src/lib.txt").succeeds();
        let session = world.session("first");
        session.sh("tama session adopt --path ReadMe.md --path SRC").succeeds();
        session.sh("tama commit -m Adopt").succeeds();
        has_committed(world, FILE_RENAMED);
    }

    fn a_held_file_stays_held_when_the_operator_renames_it(world) {
        let (first, second) = (world.session("first"), world.session("second"));
        let begin = world.git("rev-parse HEAD");
        for (rename, old, new, files) in [
            ("git mv README.md readme.md", "README.md", "readme.md", FILE_RENAMED),
            ("git mv src x && git mv x Src", "src/lib.txt", "Src/lib.txt", FOLDER_RENAMED),
        ] {
            for looks_in_between in [true, false] {
                let edited = world.read(old) + "first\n";
                first.write(old, &edited).succeeds();
                world.sh(rename).succeeds();
                if looks_in_between {
                    world.sh("tama status").succeeds().omits("wiped");
                    second.sh(&format!("echo b >> {new}")).is_refused(&format!("{new} is leased"));
                    second.sh(&format!("git restore {new}")).is_refused("BLOCKED");
                    first.sh("tama commit -m Early").is_refused(new).omits("tama restore");
                }
                world.sh("git commit -m Rename").succeeds().omits("work in progress");
                second.write(new, "").is_refused(HELD);
                first.sh("tama commit -m Edit").succeeds().omits("tama restore");
                has_committed(world, files);
                assert_eq!(world.committed(new), edited);
                world.git(&format!("reset --hard {begin}"));
            }
        }
    }

    fn the_operator_may_rename_a_file_while_its_holder_runs_a_program(world) {
        let session = world.session("first");
        session.edit("README.md", "one", "ONE").succeeds();
        let call = session.begin_shell("./server");
        world.git("mv README.md readme.md");
        session.finish(&call).succeeds().omits("tama restore");
        assert_eq!(world.held_by("first"), ["readme.md"]);
        world.git("commit -m Rename");
        session.sh("tama commit -m Edit").succeeds();
        has_committed(world, FILE_RENAMED);
        assert_eq!(world.committed("readme.md"), "ONE\ntwo\nthree\n");
    }

    fn edits_follow_a_rename_that_the_operator_takes_back(world) {
        let (first, second) = (world.session("first"), world.session("second"));
        for undo in ["git mv readme.md README.md", "git reset"] {
            let edited = world.read("README.md") + "first\n";
            first.write("README.md", &edited).succeeds();
            world.git("mv README.md readme.md");
            second.write("readme.md", "").is_refused("readme.md is leased");
            world.sh(undo).succeeds();
            second.write("readme.md", "").is_refused("README.md is leased");
            first.sh("tama commit -m Edit").succeeds();
            has_committed(world, UNCHANGED);
            assert_eq!(world.committed("README.md"), edited);
        }
    }

    fn edits_under_the_operators_new_name_are_discarded_restored_and_committed(world) {
        let session = world.session("first");
        session.edit("README.md", "one", "ONE").succeeds();
        world.git("mv README.md readme.md");
        let discarded = session.sh("tama discard README.md");
        discarded.succeeds();
        assert_eq!(world.read("readme.md"), "one\ntwo\nthree\n");
        assert_eq!(world.status().trim(), "R  README.md -> readme.md");
        session.sh(&discarded.offered("tama restore")).succeeds();
        let refusal = session.sh("tama commit -m Early readme.md");
        session.sh(&refusal.is_refused("readme.md").offered("tama session adopt")).succeeds();
        session.sh("tama commit -m Both").succeeds();
        has_committed(world, FILE_RENAMED);
        assert_eq!(world.committed("readme.md"), "ONE\ntwo\nthree\n");
    }

    fn a_folder_is_not_committed_in_two_spellings(world) {
        let (first, second) = (world.session("first"), world.session("second"));
        first.sh("git mv src x && git mv x Src").succeeds();
        second.write("src/deep/new.txt", "new\n").succeeds();
        second.sh("tama commit -m New").is_refused("one folder twice, as src and Src");
        second.sh("git add Src/deep && git commit -m New Src/deep").is_refused("BLOCKED");
        first.sh("tama commit -m Half Src/lib.txt").is_refused("the removal of src/Main.txt");
        first.sh("tama commit -m Rename").succeeds();
        second.sh("tama commit -m New").succeeds();
        has_committed(world, "README.md Src/Main.txt Src/deep/new.txt Src/lib.txt");
    }

    fn a_name_that_is_removed_and_made_again_is_spelled_as_by_git(world) {
        let begin = world.git("rev-parse HEAD");
        let session = world.session("first");
        for steps in [
            ["rm README.md", "mkdir readme.md", "echo a > readme.md/a.md"],
            ["rm -r src", "mkdir SRC", "echo n > SRC/New.txt"],
            ["git rm -rq src", "mkdir SRC", "echo n > SRC/New.txt"],
            ["rm -r src", "mkdir SRC && echo n > SRC/New.txt", "echo again > SRC/lib.txt"],
            ["rm -r src", "true", "echo file > SRC"],
            ["rm README.md", "true", "echo again > readme.md"],
        ] {
            let at_once = steps.join(" && ");
            let plain = world.dir.join("plain");
            let plain = quoted(&plain);
            let by_git = world.sh(&format!(
                "rm -rf {plain} && git clone -q . {plain} && cd {plain} && {at_once} && git add -A && git ls-files"
            ));
            let expected = by_git.succeeds().stdout.trim().replace('\n', " ");
            for calls in [&[at_once.as_str()][..], &steps] {
                println!("{calls:?}");
                for call in calls {
                    session.sh(call).succeeds();
                }
                session.sh("tama commit -m Again").succeeds();
                has_committed(world, &expected);
                world.sh(&format!("rm -r * && git reset --hard {begin}")).succeeds();
            }
        }
    }

    fn try_shows_the_new_names(world) {
        let session = world.session("first");
        let listing = "tama try -- sh -c 'ls . src; cat readme.md'";
        session.sh(listing).succeeds().says("README.md\nsrc\n");
        session.sh("git mv README.md readme.md && mv src x && mv x Src").succeeds();
        session.sh(listing).succeeds().says("Src\nreadme.md\n").says("lib.txt").says("three");
    }

    fn a_folder_that_git_has_in_two_spellings_keeps_both(world) {
        let blob = world.git("rev-parse HEAD:src/lib.txt");
        world.git(&format!("update-index --add --cacheinfo 100644,{},Src/odd.txt", blob.trim()));
        world.sh("git commit -m Odd && git checkout -- Src/odd.txt").succeeds();
        let session = world.session("first");
        session.edit("src/odd.txt", "lib", "odd").succeeds();
        for _ in 0..2 {
            session.sh("tama try -- sh -c 'touch src/x; cat src/odd.txt src/lib.txt'").succeeds().says("odd\nlib\n");
        }
        session.sh("tama commit -m Edit").succeeds();
        has_committed(world, "README.md Src/odd.txt src/Main.txt src/lib.txt");
    }

    fn sync_brings_a_rename_unless_the_file_is_being_edited(world) {
        world.sh("git clone -q . ../upstream && git remote add origin ../upstream").succeeds();
        world.sh("git fetch -q && git branch -u origin/main").succeeds();
        let renames = "git mv README.md readme.md && git mv src x && git mv x Src";
        world.sh(&format!("cd ../upstream && {renames} && git commit -m Rename")).succeeds();
        let session = world.session("first");
        session.write("src/new.txt", "new\n").succeeds();
        session.edit("README.md", "one", "ONE").succeeds();
        session.sh("tama sync").is_refused("README.md");
        assert_eq!(world.read("README.md"), "ONE\ntwo\nthree\n");

        session.sh("tama commit -m Edit README.md && tama sync").succeeds();
        world.session("second").write("src/new.txt", "").is_refused("Src/new.txt is leased");
        session.sh("tama commit -m New").succeeds();
        has_committed(world, "Src/Main.txt Src/lib.txt Src/new.txt readme.md");
        assert_eq!(world.committed("readme.md"), "ONE\ntwo\nthree\n");
    }
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "needs a case-sensitive disk")]
fn a_case_sensitive_disk_keeps_spellings_apart_whatever_the_setting() {
    for setting in ["false", "true"] {
        let world = World::with(FILES);
        world.git(&format!("config core.ignoreCase {setting}"));
        let (first, second) = (world.session("first"), world.session("second"));
        first.edit("README.md", "one", "ONE").succeeds();
        second.write("readme.md", "other\n").succeeds();
        second.write("Src/n.txt", "n\n").succeeds();
        second.sh("tama commit -m Add").succeeds();
        assert_eq!(world.last_commit(), ["Src/n.txt", "readme.md"]);
        assert_eq!(world.held_by("first"), ["README.md"]);
    }
}
