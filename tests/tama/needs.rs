//! Changes that come apart by their lines, and do not build apart.

use crate::branch::commits;
use crate::pull_requests::SQUASH;
use crate::support::World;

const WORDS: &str = "export const first = (text) => text[0];\n";
const WITH_COUNT: &str =
    "export const first = (text) => text[0];\nexport function countWords() {}\n";
const USER: &str = "import { countWords } from './words.js';\ncountWords();\n";

fn world() -> World {
    World::with(&[
        ("words.js", WORDS),
        ("CHANGES.md", "# Changes\n"),
        (".gitattributes", "CHANGES.md tama-shared\n"),
    ])
    .with_remote()
}

#[test]
fn a_commit_waits_off_its_branch_for_the_one_that_defines_what_it_uses() {
    let world = world();
    let (a, b) = (world.session("a"), world.session("b"));
    a.sh("tama branch lower").succeeds();
    b.sh("tama branch upper").succeeds();
    let _ = commits(&a, "Count", "words.js", WITH_COUNT);
    world
        .sh("echo '// Typed' >> words.js && git commit -qam Typed")
        .succeeds();
    commits(&b, "Alone", "other.js", "first('a');\n").says("branch upper is now at");
    let told = commits(&b, "Use", "use.js", USER);
    told.says("in use.js it builds on")
        .says("(Count) of session a");
    assert_eq!(world.on_branch("upper"), ["Alone"]);

    b.sh(&told.offered("tama branch upper --base")).succeeds();
    assert_eq!(world.on_branch("upper"), ["Count", "Alone", "Use"]);
}

#[test]
fn a_branch_is_not_dropped_from_under_a_commit_that_uses_it() {
    let world = world();
    let (a, b) = (world.session("a"), world.session("b"));
    a.sh("tama branch idea").succeeds();
    let _ = commits(&a, "Count", "words.js", WITH_COUNT);
    let _ = commits(&b, "Use", "use.js", USER);
    let refusal = world.sh("tama branch --drop idea");
    refusal.is_refused("(Use) of session b builds on those commits in use.js");
    world
        .sh(&refusal.offered("tama branch idea-later"))
        .succeeds();
    assert_eq!(world.subjects("HEAD"), ["Begin"]);
    world
        .sh("tama branch --restore idea && tama branch --restore idea-later")
        .succeeds();
    assert_eq!(world.read("use.js"), USER);
}

#[test]
fn entries_of_a_shared_changelog_are_proposed_merged_and_dropped_in_any_order() {
    let world = world();
    let names = ["one", "two", "three", "four"];
    let sessions = names.map(|name| world.session(name));
    for (session, name) in sessions.iter().zip(names) {
        session
            .edit("CHANGES.md", "Changes\n", &format!("Changes\n- {name}\n"))
            .succeeds();
        session
            .sh(&format!(
                "tama branch {name} && tama commit -m {name} && git push -q origin {name}"
            ))
            .succeeds();
        assert_eq!(
            world.git(&format!("show {name}:CHANGES.md")),
            format!("# Changes\n- {name}\n")
        );
    }
    world.sh("tama branch --drop two").succeeds();
    assert_eq!(
        world.read("CHANGES.md"),
        "# Changes\n- four\n- three\n- one\n"
    );
    for name in ["three", "one", "four"] {
        world.git(&format!("push -q origin {name}"));
        world.forge_merges(name, SQUASH);
        world
            .sh("tama sync")
            .succeeds()
            .says(&format!("branch {name} is merged"));
    }
    assert_eq!(world.on_branch("HEAD"), [""; 0]);
    let merged = world.read("CHANGES.md");
    let mut entries: Vec<&str> = merged.lines().collect();
    entries.sort();
    assert_eq!(entries, ["# Changes", "- four", "- one", "- three"]);
}

#[test]
fn a_second_dependency_is_refused_however_the_package_is_chosen() {
    let files = [
        "package.json",
        "pnpm-lock.yaml",
        "package-lock.json",
        "Cargo.toml",
        "Cargo.lock",
    ];
    let world = World::with(&files.map(|file| (file, "{}\n")));
    let (a, b) = (world.session("a"), world.session("b"));
    for file in files {
        a.write(file, "{ }\n").succeeds();
    }
    for (command, file) in [
        ("pnpm add -w left-pad", "package.json"),
        ("pnpm -F web add left-pad", "pnpm-lock.yaml"),
        ("npm install -w web left-pad", "package-lock.json"),
        ("cargo add -p cli itoa", "Cargo.lock"),
    ] {
        b.begin_shell(command)
            .admission
            .is_refused(&format!("{file} is leased to session a"));
    }
}

#[test]
fn a_commit_that_uses_another_sessions_uncommitted_function_waits_for_its_commit() {
    for commit in ["tama commit -m Use", "git add use.js && git commit -m Use"] {
        let world = world();
        let (a, b) = (world.session("a"), world.session("b"));
        a.write("words.js", WITH_COUNT).succeeds();
        b.write("use.js", USER).succeeds();
        let refusal = b.sh(commit);
        refusal
            .is_refused("would not build without uncommitted edits of session a")
            .says("use.js uses countWords");
        a.sh("tama commit -m Count").succeeds();
        b.sh(&refusal.offered("tama session wait")).succeeds();
        assert_eq!(world.on_branch("HEAD"), ["Count", "Use"]);
    }
}

#[test]
fn the_operators_uncommitted_function_is_needed_too_unless_the_session_says_otherwise() {
    let world = world();
    let b = world.session("b");
    world.write("words.js", WITH_COUNT);
    b.write("use.js", USER).succeeds();
    b.sh("./test || true").succeeds();
    let refusal = b.sh("tama commit -m Use use.js");
    refusal.is_refused("uncommitted edits of the operator");
    b.sh(&refusal.offered("tama commit --independent"))
        .succeeds();
    assert_eq!(world.status(), " M words.js\n");
}

#[test]
fn a_function_is_not_removed_while_its_last_caller_is_gone_only_in_the_working_tree() {
    let world = World::with(&[("words.js", WITH_COUNT), ("use.js", USER)]);
    let (a, b) = (world.session("a"), world.session("b"));
    a.write("use.js", "// Nothing to count.\n").succeeds();
    b.write("words.js", WORDS).succeeds();
    b.sh("tama commit -m Unused")
        .is_refused("words.js removes countWords, which use.js uses");
    a.sh("tama commit -m Simpler").succeeds();
    b.sh("tama commit -m Unused").succeeds();
}

#[test]
fn a_name_that_the_project_already_has_stops_no_commit() {
    let world = World::with(&[
        ("words.js", WORDS),
        ("old.js", "globalThis.countWords = 1;\n"),
    ]);
    let (a, b) = (world.session("a"), world.session("b"));
    a.write("words.js", WITH_COUNT).succeeds();
    b.write("use.js", "countWords();\n").succeeds();
    b.sh("tama commit -m Use").succeeds();
}

#[test]
fn a_rename_is_committed_whole_and_the_uncommitted_lines_that_it_reached_stay_their_authors() {
    let world = World::with(&[("words.js", WITH_COUNT), ("use.js", USER)]);
    let (a, b) = (world.session("a"), world.session("b"));
    a.write("new.js", "export default countWords(1);\n")
        .succeeds();
    a.edit(
        "use.js",
        "countWords();",
        "countWords('changed');\ncountWords('added');",
    )
    .succeeds();
    b.sh("grep -rl countWords --include=*.js . | xargs perl -pi -e 's/countWords/tally/g'")
        .succeeds()
        .omits("restore");
    a.read("new.js")
        .says("renamed countWords to tally")
        .omits("restore");
    a.sh("tama commit -m Early")
        .is_refused("uncommitted rename by session b")
        .omits("restore");
    a.sh("tama commit -m Early new.js")
        .is_refused("new.js uses tally");

    b.sh("tama commit -m Rename").succeeds();
    assert_eq!(
        world.committed("use.js"),
        USER.replace("countWords", "tally")
    );
    assert_eq!(world.status(), " M use.js\n?? new.js\n");
    a.sh("tama commit -m Later").succeeds();
    assert_eq!(world.status(), "");
    world.sh("git grep countWords").exits(1);
}

#[test]
fn a_formatter_that_tama_does_not_run_takes_no_lines_from_the_files_holder() {
    let world = world();
    world.script(
        "../bin/prettier",
        "perl -pi -e 's/ +/ /g; s/\\x27/\"/g' *.js",
    );
    let (a, b) = (world.session("a"), world.session("b"));
    a.write("use.js", "const  text =  'a';\n").succeeds();
    b.sh("../bin/prettier --write .").succeeds();
    a.sh("tama commit -m Use").succeeds().omits("adopt");
    assert_eq!(
        (world.committed("use.js"), world.status()),
        ("const text = \"a\";\n".into(), String::new())
    );
}

#[test]
fn a_branch_on_two_others_has_the_changelog_entries_of_both() {
    let world = world();
    let sessions = ["a", "b", "c"].map(|name| world.session(name));
    let files = [
        ("words.js", WITH_COUNT),
        ("b.js", "export const last = 1;\n"),
        ("use.js", "countWords(last);\n"),
    ];
    for (session, (name, (path, text))) in
        sessions.iter().zip(["a", "b", "c"].into_iter().zip(files))
    {
        session
            .edit("CHANGES.md", "Changes\n", &format!("Changes\n- {name}\n"))
            .succeeds();
        session.sh(&format!("tama branch {name}")).succeeds();
        let _ = commits(session, name, path, text);
    }
    sessions[2]
        .sh("tama branch c --base a && tama branch c --base b")
        .succeeds();
    let changes = world.git("show c:CHANGES.md");
    assert!(
        ["- a", "- b", "- c"]
            .iter()
            .all(|entry| changes.matches(entry).count() == 1),
        "{changes}"
    );
    assert_eq!(world.git("diff --name-only c HEAD -- '*.js'"), "");
}

#[test]
fn a_squashed_lower_branch_is_not_merged_into_the_upper_one_a_second_time() {
    let world = World::with(&[("list.txt", &crate::support::numbered(9))]).with_remote();
    let (a, b) = (world.session("a"), world.session("b"));
    a.edit("list.txt", "line 1\n", "line 1\nA's\n").succeeds();
    a.sh("tama branch lower && tama commit -m Lower && git push -q origin lower")
        .succeeds();
    let _ = commits(&b, "Upper", "upper.txt", "B's\n");
    b.sh("tama branch upper --base lower && git push -q origin upper")
        .succeeds();
    world.forge_merges("lower", SQUASH);
    world.upstream_commits(
        "Moved",
        "grep -v \"A's\" list.txt > new; echo \"A's\" >> new; mv new list.txt",
    );
    b.sh("tama sync").succeeds();
    assert_eq!(world.proposed("upper"), "upper.txt");
}

#[test]
fn two_sessions_that_need_each_other_are_led_to_one_commit() {
    let world = world();
    let (a, b) = (world.session("a"), world.session("b"));
    a.write(
        "even.js",
        "export const isEven = (n) => !n || isOdd(n - 1);\n",
    )
    .succeeds();
    b.write(
        "odd.js",
        "export const isOdd = (n) => !!n && isEven(n - 1);\n",
    )
    .succeeds();
    let wait = a.sh("tama commit -m Even").offered("tama session wait");
    a.sh(&wait.replace("--path", "--timeout 0 --path"))
        .is_refused("still leased");
    let deadlock = b.sh(&b
        .sh("tama commit -m Odd")
        .offered("tama session wait --path even"));
    b.sh(&deadlock
        .is_refused("deadlock")
        .offered("tama session handover --all"))
        .succeeds();
    a.sh(&wait).succeeds();
    assert_eq!(world.status(), "");
}

#[test]
fn the_operators_commit_that_holds_up_a_drop_can_be_taken_out_as_printed() {
    let world = world();
    let a = world.session("a");
    a.sh("tama branch idea").succeeds();
    let _ = commits(&a, "Count", "words.js", WITH_COUNT);
    world.write("use.js", USER);
    world.git("add use.js");
    world.git("commit -qm Use");
    let refusal = world.sh("tama branch --drop idea");
    world
        .sh(&refusal
            .is_refused("(Use) of the operator")
            .offered("git rebase"))
        .succeeds();
    assert_eq!(world.subjects("HEAD"), ["Begin"]);
}
