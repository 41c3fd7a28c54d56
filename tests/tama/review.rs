//! The review of plain `git commit`, in all of its forms.

use serde_json::json;

use crate::support::{Session, World, numbered};

const BLOCKED: &str = "commit-review: BLOCKED";

fn world() -> World {
    World::with(&[
        ("a.txt", "a\n"),
        ("b.txt", "b\n"),
        ("long.txt", &numbered(40)),
    ])
}

#[test]
fn a_swept_commit_is_refused_with_the_file_its_owner_and_a_command_that_works() {
    let world = world();
    let (a, b) = (world.session("session-a"), world.session("session-b"));
    a.write("a.txt", "A's\n").succeeds();
    b.write("b.txt", "B's\n").succeeds();
    let refusal = b.sh("git add -A && git commit -m \"It's B's\"");
    refusal
        .is_refused(BLOCKED)
        .says("a.txt: edits of session session-a")
        .omits("b.txt:");
    b.sh(&refusal.offered("tama commit")).succeeds();
    assert_eq!(
        (world.last_commit(), world.git("log -1 --format=%s")),
        (vec!["b.txt".into()], "It's B's\n".into())
    );
}

#[test]
fn every_form_of_git_commit_is_reviewed() {
    let world = world();
    world.git("config alias.ci commit");
    let (a, b) = (world.session("a"), world.session("b"));
    b.write("b.txt", "first\n").succeeds();
    b.sh("git commit -m Own b.txt").succeeds();
    a.write("a.txt", "A's\n").succeeds();
    let head = world.git("rev-parse HEAD");
    for form in [
        "git commit -am x",
        "git commit -am x --no-verify",
        "git commit -m x -- a.txt",
        "git commit -m x --include a.txt",
        "git commit -a --amend --no-edit",
        "git commit -a --fixup HEAD",
        "git ci -anm x",
        "cd .. && git -C repo -c user.name=commit commit -am x",
        "cd .. && git --git-dir repo/.git --work-tree repo commit -am x",
        "git add a.txt && git commit -m x",
    ] {
        b.unhooked(form).is_refused("a.txt: edits of session a");
        assert_eq!(world.git("rev-parse HEAD"), head, "{form}");
    }
}

#[test]
fn a_session_commits_its_own_edits_in_every_form() {
    let world = world();
    let a = world.session("a");
    for (round, form) in [
        "git commit -am x",
        "git commit -m x a.txt",
        "git add a.txt && git commit -nm x",
        "git commit -a --amend -m y",
    ]
    .iter()
    .enumerate()
    {
        a.write("a.txt", format!("{round}\n")).succeeds();
        a.sh(form).succeeds().omits("got past");
        assert_eq!(
            (world.committed("a.txt"), world.status()),
            (format!("{round}\n"), String::new())
        );
    }
    a.sh("git commit --allow-empty -m Nothing").succeeds();
}

#[test]
fn a_version_staged_before_a_later_edit_is_admitted() {
    let world = world();
    let (a, b) = (world.session("a"), world.session("b"));
    a.write("a.txt", "earlier\n").succeeds();
    a.sh("git add a.txt").succeeds();
    a.write("a.txt", "later\n").succeeds();
    a.sh("git commit -m Earlier").succeeds();
    b.write("a.txt", "x").is_refused("leased to session a");
    a.sh("git commit -am Later").succeeds();
}

#[test]
fn a_write_that_skipped_the_hook_enters_no_commit() {
    let world = world();
    let (a, b) = (world.session("a"), world.session("b"));
    a.write("a.txt", "a\nA's\n").succeeds();
    b.unhooked("echo \"B's\" >> a.txt").succeeds();
    b.sh("git commit -am Mine")
        .is_refused("a.txt: edits of session a");
    a.sh("git commit -am Mine")
        .is_refused("no recorded session made");
}

#[test]
fn a_file_staged_by_another_while_the_hooks_run_is_caught() {
    let world = World::unprotected(&[("a.txt", "a\n"), ("b.txt", "b\n"), ("c.txt", "c\n")]);
    world.script(".git/hooks/pre-commit", "git add $(cat ../sneak)");
    world.sh("tama install --agent claude").succeeds();
    let (a, b) = (world.session("a"), world.session("b"));
    a.write("a.txt", "A's\n").succeeds();
    b.write("b.txt", "B's\n").succeeds();
    world.write("c.txt", "the operator's\n");
    for sneak in ["a.txt", "c.txt"] {
        world.write("../sneak", sneak);
        b.sh("git reset -q && git add b.txt && git commit -m Mine")
            .is_refused(&format!("{sneak}: "));
    }
}

#[test]
fn what_the_users_hook_does_to_own_or_clean_files_is_admitted() {
    let world = World::unprotected(&[("a.txt", "a\n"), ("count", "0\n")]);
    world.script(
        ".git/hooks/pre-commit",
        "echo footer >> a.txt; echo 1 >> count; git add a.txt count",
    );
    world.sh("tama install --agent claude").succeeds();
    let a = world.session("a");
    for commit in ["git commit -am One", "tama commit -m Two"] {
        a.write("a.txt", format!("{commit}\n")).succeeds();
        a.sh(commit).succeeds();
        assert_eq!(
            (world.committed("a.txt"), world.status()),
            (format!("{commit}\nfooter\n"), String::new())
        );
    }
    assert_eq!(world.committed("count"), "0\n1\n1\n");
}

#[test]
fn a_refusal_comes_before_the_users_hooks_run() {
    let world = World::unprotected(&[("a.txt", "a\n")]);
    world.script(".git/hooks/pre-commit", "echo the slow hook ran");
    world.sh("tama install --agent claude").succeeds();
    let (a, b) = (world.session("a"), world.session("b"));
    a.write("a.txt", "A's\n").succeeds();
    let refusal = b.sh("git commit -am Mine");
    refusal.is_refused(BLOCKED);
    // Git goes on to the next declared hook whatever the one before it answered.
    assert_eq!(
        refusal.text().contains("the slow hook ran"),
        world.git_declares_hooks()
    );
}

#[test]
fn amending_anothers_commit_is_refused() {
    let world = world();
    let (a, b) = (world.session("a"), world.session("b"));
    a.write("a.txt", "A's\n").succeeds();
    a.sh("tama commit -m Theirs").succeeds();
    b.write("b.txt", "B's\n").succeeds();
    b.sh("git commit -a --amend -m Mine")
        .is_refused("(Theirs) of session a");
    b.sh("tama commit --amend")
        .is_refused("(Theirs) of session a");
}

#[test]
fn the_operator_is_never_refused_but_is_told_what_a_commit_carries() {
    let world = world();
    let a = world.session("a");
    a.write("a.txt", "A's\n").succeeds();
    world
        .sh("git commit -am All")
        .succeeds()
        .says("a.txt: edits of session a")
        .omits("point");
    world.session("b").write("a.txt", "B's\n").succeeds();
    assert_eq!(a.read("a.txt").text(), "");
}

#[test]
fn an_agent_without_hooks_is_no_operator() {
    let world = world();
    let a = world.session("a");
    a.write("a.txt", "A's\n").succeeds();
    world
        .sh("CODEX_SESSION_ID=unknown git commit -am All")
        .is_refused("a.txt: edits of session a");
    world
        .sh("echo x > b.txt; OMPCODE=1 CLAUDECODE=1 git commit -m Own b.txt")
        .succeeds()
        .says("omp session is unprotected");
}

#[test]
fn a_nested_agent_is_judged_as_itself_whatever_variables_it_inherits() {
    let world = world();
    let outer = world.session("outer");
    outer.write("a.txt", "outer's\n").succeeds();
    let hook = |event: &str| {
        let fields = json!({"session_id": "inner", "tool_name": "Write", "tool_use_id": "t", "tool_input": {"file_path": "b.txt"}});
        format!(
            "tama hook claude >/dev/null <<'END'\n{}\nEND\n",
            outer.payload(event, &fields)
        )
    };
    let commits = "git commit -am All; git commit -m Own b.txt; true";
    world.script(
        "../inner",
        &format!(
            "{}echo inner > b.txt\n{}{commits}",
            hook("PreToolUse"),
            hook("PostToolUse")
        ),
    );
    outer
        .unhooked("../inner")
        .says("not session inner's")
        .says("inner earned a point");
    assert_eq!(world.last_commit(), ["b.txt"]);
}

#[test]
fn a_sub_agents_edit_is_its_sessions() {
    let world = world();
    let a = world.session("a");
    let call = json!({"agent_id": "helper", "tool_name": "Write", "tool_use_id": "t", "tool_input": {"file_path": "a.txt"}});
    a.event("PreToolUse", &call).succeeds();
    world.write("a.txt", "the helper's\n");
    a.event("PostToolUse", &call).succeeds();
    a.event("SubagentStop", &json!({"agent_id": "helper"}))
        .succeeds();
    world
        .session("b")
        .sh("git commit -am Taken")
        .is_refused("a.txt: edits of session a");
    a.sh("git commit -am Helped").succeeds();
}

#[test]
fn sessions_of_one_process_are_told_apart_by_the_environment_then_by_their_open_calls() {
    let world = world();
    let mut host = world.session("one");
    host.write("a.txt", "one's\n").succeeds();
    host.id = "two".into();
    host.start("startup").succeeds();
    host.unhooked("git commit -am All")
        .is_refused("not session two's");
    host.spawn("git commit -am All", b"")
        .is_refused("cannot tell which session runs this command");
    host.id = "one".into();
    let _open = host.begin_shell("git commit -am All");
    host.spawn("git commit -am All", b"").succeeds();
}

#[test]
fn after_clear_the_new_session_commits_with_a_handover_on_record() {
    let world = world();
    let mut session = world.session("old");
    session.write("a.txt", "before the clear\n").succeeds();
    let background = session.begin_write("b.txt");
    session.end("clear");
    session.id = "new".into();
    session.start("clear").succeeds();
    world.write("b.txt", "a sub-agent's\n");
    session.finish(&background).succeeds();
    world
        .sh("tama session leases")
        .says("a.txt  held by new")
        .says("a.txt  handed from old to new by old");
    session.sh("git commit -am Both").succeeds();
    assert!(!world.git("log -1 --format=%B").contains("Co-authored-by"));
}

#[test]
fn the_operators_line_in_a_held_file_stays_out_of_the_commit_and_in_the_file() {
    let world = world();
    let a = world.session("a");
    a.edit("long.txt", "line 30\n", "A's\n").succeeds();
    world.write(
        "long.txt",
        world
            .read("long.txt")
            .replace("line 2\n", "the operator's\n"),
    );
    a.sh("git commit -am All")
        .is_refused("long.txt: beside this session's edits")
        .says("tama session adopt --path long.txt");
    a.sh("tama commit -m Thirty").succeeds();
    assert_eq!(
        world.committed("long.txt"),
        numbered(40).replace("line 30\n", "A's\n")
    );
    assert_eq!(
        world.read("long.txt"),
        world
            .committed("long.txt")
            .replace("line 2\n", "the operator's\n")
    );
    assert_eq!(world.status(), " M long.txt\n");
}

#[test]
fn a_session_whose_after_hook_was_killed_still_commits() {
    let world = world();
    let a = world.session("a");
    let _never_finished = a.begin_write("a.txt");
    world.write("a.txt", "A's\n");
    a.sh("git commit -am Mine").succeeds();
}

#[test]
fn a_change_made_while_a_call_waited_and_was_denied_is_not_the_callers() {
    let world = world();
    let a = world.session("a");
    let _denied = a.begin_write("a.txt");
    world.write("a.txt", "the operator's\n");
    a.event("Interrupt", &json!({"reason": "permission_denied"}))
        .succeeds();
    a.sh("git commit -am Mine")
        .is_refused("no recorded session made");
}

#[test]
fn a_sessions_changes_to_the_index_alone_are_its_own() {
    let world = World::with(&[
        ("a.txt", "a\n"),
        ("secret.env", "key\n"),
        ("run", "echo\n"),
        (".gitignore", "*.log\n"),
    ]);
    let a = world.session("a");
    a.write("kept.log", "wanted\n").succeeds();
    a.sh("git add -f kept.log && git commit -m Keep").succeeds();
    a.sh("echo '*.env' >> .gitignore && git rm -q --cached secret.env")
        .succeeds();
    a.sh("tama commit -m Untrack").succeeds();
    assert_eq!(world.last_commit(), [".gitignore", "secret.env"]);
    assert_eq!(
        (world.read("secret.env"), world.status()),
        ("key\n".into(), String::new())
    );
    a.sh("git update-index --chmod=+x run && git commit -m Mode")
        .succeeds();
}

#[test]
fn a_path_that_is_not_utf8_is_named_and_stops_no_operator() {
    let world = world();
    let a = world.session("a");
    world.sh("echo x > $'caf\\xe9'").succeeds();
    a.write("a.txt", "A's\n").succeeds();
    a.sh("git add -A && git commit -m All")
        .is_refused("\"caf\\xe9\" is not UTF-8");
    a.sh("tama commit -m Own").succeeds();
    world.git("commit -qm Theirs");
}

#[test]
fn reviews_are_on_record_with_their_causes() {
    let world = world();
    let (a, b): (Session<'_>, _) = (world.session("a"), world.session("b"));
    a.write("a.txt", "A's\n").succeeds();
    b.sh("git commit -am Sweep").is_refused(BLOCKED);
    a.sh("tama commit -m Own").succeeds();
    let reviews = world.sh("tama reviews list --json").json();
    let told: Vec<_> = reviews
        .as_array()
        .unwrap()
        .iter()
        .map(|review| json!([review["verdict"], review["session"], review["subject"]]))
        .collect();
    assert_eq!(
        told,
        [
            json!(["admitted", "a", "Own"]),
            json!(["refused", "b", "Sweep"])
        ]
    );
    world
        .sh(&format!("tama reviews show {}", reviews[1]["id"]))
        .succeeds()
        .says("a.txt: edits of session a");
    world
        .sh("tama reviews show $(git rev-parse --short HEAD)")
        .succeeds()
        .says("admitted");
    world
        .sh("tama reviews show nothing")
        .is_refused("names no review");
}

#[test]
fn a_session_may_stage_some_of_its_hunks_and_none_of_anothers() {
    let world = world();
    let a = world.session("a");
    let first = numbered(40).replace("line 2\n", "first\n");
    a.write(
        "long.txt",
        first
            .replace("line 20\n", "")
            .replace("line 30\n", "second\n"),
    )
    .succeeds();
    world.write(
        "long.txt",
        world
            .read("long.txt")
            .replace("line 10\n", "")
            .replace("line 39\n", "the operator's\n"),
    );
    for answers in ["y y n n n", "y n n n y"] {
        a.sh(&format!(
            "printf '%s\\n' {answers} | git add -p && git commit -m Mixed"
        ))
        .is_refused(BLOCKED);
        world.git("reset -q");
    }
    a.sh("printf '%s\\n' y n n n n | git add -p && git commit -m First")
        .succeeds();
    assert_eq!(world.committed("long.txt"), first);
    a.sh("tama commit -m Rest").succeeds();
    assert_eq!(
        world.committed("long.txt"),
        first
            .replace("line 20\n", "")
            .replace("line 30\n", "second\n")
    );
}

#[test]
fn what_was_staged_before_a_command_on_the_index_is_not_its_work() {
    let world = world();
    let b = world.session("b");
    world
        .sh("echo staged > a.txt && git add a.txt && echo later > a.txt")
        .succeeds();
    b.sh("git rm --cached a.txt").is_refused("staged content");
    b.write("b.txt", "B's\n").succeeds();
    b.sh("tama commit -m Own").succeeds();
    assert_eq!(world.last_commit(), ["b.txt"]);
}

#[test]
fn the_command_that_unstages_a_stray_version_runs_from_any_folder() {
    let world = World::with(&[("a.txt", "a\n"), ("sub/b.txt", "b\n")]);
    let a = world.session("a");
    world
        .sh("echo stray > a.txt && git add a.txt && echo a > a.txt")
        .succeeds();
    let unstage = a
        .sh("cd sub && git commit -m Stray")
        .is_refused(BLOCKED)
        .offered("git restore");
    a.sh(&format!("cd sub && {unstage}")).succeeds();
    assert_eq!(world.status(), "");
}

#[test]
fn after_clear_the_new_session_may_redo_the_old_ones_commit() {
    let world = world();
    let mut session = world.session("old");
    session.write("a.txt", "before the clear\n").succeeds();
    session.sh("tama commit -m Draft").succeeds();
    session.end("clear");
    session.id = "new".into();
    session.start("clear").succeeds();
    world
        .session("other")
        .sh("git reset --soft HEAD~")
        .is_refused("would drop");
    session.sh("git reset --soft HEAD~").succeeds();
    session.sh("git commit -m Final").succeeds();
}

#[test]
fn a_session_may_make_its_new_file_executable_in_the_index() {
    let world = world();
    let a = world.session("a");
    a.write("run", "echo\n").succeeds();
    a.sh("git add --chmod=+x run && git commit -m Run")
        .succeeds();
    assert!(world.git("ls-tree HEAD run").starts_with("100755"));
}

#[test]
fn the_first_command_of_a_refusal_makes_the_same_commit_without_anyone_elses_lines() {
    let world = world();
    let a = world.session("a");
    a.edit("long.txt", "line 30\n", "A's\n").succeeds();
    world.write(
        "long.txt",
        world.read("long.txt").replace("line 2\n", "typed\n"),
    );
    let stash = a.sh("git stash");
    assert!(
        stash
            .is_refused("adopt")
            .offered("tama ")
            .starts_with("tama try")
    );

    let refusal = a.sh(
        "git commit -asm Thirty --author 'Zoë <z@example.invalid>' --date 2020-02-02T02:02:02+0530",
    );
    let text = refusal.is_refused("adopt").text();
    let start = text.find("tama ").unwrap();
    a.sh(&text[start..text.find("\nIf that unowned").unwrap()])
        .succeeds();
    assert!(!world.committed("long.txt").contains("typed"));
    let made = world.git("log -1 --format='%an %ai %B'");
    assert!(
        made.starts_with("Zoë 2020-02-02 02:02:02 +0530 Thirty\n\nSigned-off-by:"),
        "{made}"
    );
}
