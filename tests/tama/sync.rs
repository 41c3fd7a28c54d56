//! `tama sync`, with `git pull --rebase` as the oracle.

use crate::support::{Outcome, Session, World, numbered};

fn world() -> World {
    World::with(&[
        ("a.txt", "a\n"),
        ("sub/b.txt", "b\n"),
        ("long.txt", &numbered(9)),
    ])
    .with_remote()
}

/// Shell that replaces a line of long.txt.
fn replace(old: &str, new: &str) -> String {
    format!("sed -i.bak 's/^{old}$/{new}/' long.txt && rm long.txt.bak")
}

/// Syncs, and checks the commits and the working files against Git's own pull in a copy.
#[track_caller]
fn syncs_as_git_pulls(world: &World, session: &Session) -> Outcome {
    world
        .sh("rm -rf ../copy && cp -a . ../copy && cd ../copy && git -c core.hooksPath=/dev/null pull -q --rebase --autostash")
        .succeeds();
    let outcome = session.sh("tama sync");
    outcome.succeeds();
    let state =
        "git log --format='%T %an %ad %s %N'; git diff HEAD; git ls-files -o --exclude-standard";
    assert_eq!(
        world.sh(state).stdout,
        world.sh(&format!("cd ../copy; {state}")).stdout
    );
    outcome
}

/// Runs the two commands that a conflict's refusal gives, with `resolve` between them.
#[track_caller]
fn resolves_as_told(session: &Session, resolve: impl FnOnce()) {
    let refusal = session.sh("tama sync");
    refusal.is_refused("conflicts with the upstream in");
    session.sh(&refusal.offered("git merge")).says("CONFLICT");
    resolve();
    session.sh(&refusal.offered("git add")).succeeds();
}

#[test]
fn it_rebases_under_everyones_uncommitted_edits_and_keeps_who_made_what() {
    let world = world();
    world.upstream_commits("Upstream", &replace("line 1", "upstream"));
    let (a, b) = (world.session("a"), world.session("b"));
    a.edit("long.txt", "line 9", "A's").succeeds();
    a.write("new/file.txt", "A's\n").succeeds();
    a.sh("tama commit -m Local").succeeds();
    b.write("sub/b.txt", "staged\n").succeeds();
    b.sh("git add sub").succeeds();
    b.write("sub/b.txt", "B's\n").succeeds();
    world.write("a.txt", "the operator's\n");
    let untouched = || {
        world.sh("perl -MTime::HiRes=stat -le 'print join q( ), $_, (stat)[1, 9] for @ARGV' a.txt sub/* new/*; git status -s; git stash list; git worktree list | wc -l").stdout
    };
    let before = untouched();
    b.sh("tama sync")
        .succeeds()
        .says("with its 1 commit on top")
        .omits("got past");
    assert_eq!(
        (untouched(), world.git("log --format=%s")),
        (before, "Local\nUpstream\nBegin\n".into())
    );
    assert_eq!(
        world.read("long.txt"),
        numbered(9)
            .replace("line 1", "upstream")
            .replace("line 9", "A's")
    );
    b.sh("tama commit --amend")
        .is_refused("(Local) of session a");
    a.sh("tama commit --amend -m Reworded && tama sync && git push -q")
        .succeeds()
        .says("already has all");
    b.sh("tama commit -m Own").succeeds();
    assert_eq!(world.last_commit(), ["sub/b.txt"]);
}

#[test]
fn without_an_upstream_or_a_commit_it_says_how_to_get_one() {
    World::with(&[])
        .sh("tama sync")
        .is_refused("main has no upstream");
    let world = world();
    let a = world.session("a");
    for (damage, remedy) in [
        ("git branch --unset-upstream", "git branch"),
        ("git rm -qr . && git update-ref -d HEAD", "git pull"),
    ] {
        world.sh(damage).succeeds();
        a.sh(&a.sh("tama sync").offered(remedy)).succeeds();
        a.sh("tama sync").succeeds().says("already has all");
    }
    world
        .sh("git config branch.main.merge refs/heads/gone; tama sync")
        .is_refused("is not on the remote");
}

#[test]
fn a_commit_that_the_upstream_removed_stays_removed() {
    for rewrite in [
        "git reset -q --hard HEAD~",
        "git reset -q --hard HEAD~; echo next > next.txt; git add .; git commit -qm Next",
        "echo redacted > secret.txt; git commit -qa --amend -m Redacted",
    ] {
        for before_sync in [
            "true",
            "git fetch -q",
            "git config core.logAllRefUpdates false; rm -r .git/logs",
        ] {
            for has_own_commit in [false, true] {
                let world = world();
                let a = world.session("a");
                world.upstream_commits("Secret", "echo secret > secret.txt");
                a.sh("tama sync").succeeds();
                if has_own_commit {
                    a.sh("echo own > a.txt && tama commit -m Own").succeeds();
                }
                let before = world.git("rev-parse HEAD");
                let _ = world.elsewhere(&format!("{rewrite}; git push -qf"));
                world.sh(before_sync).succeeds();
                syncs_as_git_pulls(&world, &a).says("has removed them");
                assert!(!world.subjects("HEAD").contains(&"Secret".to_owned()));
                assert_eq!(world.git("rev-parse refs/tama/replaced"), before);
            }
        }
    }
}

#[test]
fn picked_empty_and_merged_commits_fare_as_in_a_pull() {
    for local in [
        "echo same > a.txt && git commit -qam Picked",
        "git commit -q --allow-empty -m Empty",
        "git switch -qc side && touch side && git add side && git commit -qm Side && git switch -q main && git merge -q --no-ff side",
        "touch own && git add own && git commit -qm Own && git pull -q --no-rebase",
        "git config notes.rewriteRef refs/notes/commits && git mv long.txt moved.txt && git commit -qm Moved && git notes add -m Note",
    ] {
        let world = world();
        world.upstream_commits("Same", "echo same > a.txt");
        world.upstream_commits(
            "Later",
            &format!("echo later > a.txt; {}", replace("line 1", "upstream")),
        );
        world.sh(local).succeeds();
        let _ = syncs_as_git_pulls(&world, &world.session("a"));
    }
}

#[test]
fn upstream_changes_merge_into_uncommitted_edits_and_each_line_keeps_its_author() {
    let world = world();
    let (a, b) = (world.session("a"), world.session("b"));
    b.edit("long.txt", "line 9", "B's").succeeds();
    b.sh("git add long.txt").succeeds();
    world.sh(&replace("line 5", "typed")).succeeds();
    b.edit("long.txt", "line 7", "B's too").succeeds();
    let mut expected = numbered(9);
    for (old, new) in [("line 1", "upstream"), ("line 3", "again")] {
        world.upstream_commits("Upstream", &replace(old, new));
        syncs_as_git_pulls(&world, &a).says("merged with uncommitted edits: long.txt");
        b.read("a.txt")
            .says("were merged into long.txt")
            .omits("adopt");
        expected = expected.replace(old, new);
    }
    assert_eq!(
        world.git("show :long.txt"),
        expected.replace("line 9", "B's")
    );
    assert_eq!(world.held_by("b"), ["long.txt"]);
    b.sh("tama commit -m Own").succeeds();
    expected = expected
        .replace("line 9", "B's")
        .replace("line 7", "B's too");
    assert_eq!(world.committed("long.txt"), expected);
    assert_eq!(world.read("long.txt"), expected.replace("line 5", "typed"));
}

#[test]
fn a_merged_file_can_be_committed_with_plain_git() {
    let world = world();
    world
        .sh("git config core.autocrlf true && rm long.txt && git checkout long.txt")
        .succeeds();
    let a = world.session("a");
    a.edit("long.txt", "line 9", "A's").succeeds();
    world.upstream_commits(
        "Upstream",
        &format!("{}; chmod +x long.txt", replace("line 1", "upstream")),
    );
    let _ = syncs_as_git_pulls(&world, &a);
    assert!(world.read("long.txt").starts_with("upstream\r\n"));
    a.edit("long.txt", "upstream", "A's too").succeeds();
    a.sh("git commit -qam Own").succeeds();
    assert_eq!(
        (world.status(), world.held_by("a")),
        (String::new(), vec![])
    );
}

#[test]
fn an_edit_that_the_upstream_made_too_is_no_longer_an_edit() {
    let world = world();
    let a = world.session("a");
    a.edit("long.txt", "line 9", "same").succeeds();
    world.upstream_commits(
        "Upstream",
        &format!(
            "{}; {}",
            replace("line 9", "same"),
            replace("line 1", "more")
        ),
    );
    syncs_as_git_pulls(&world, &a).omits("tama restore");
    assert_eq!(
        (world.status(), world.held_by("a")),
        (String::new(), vec![])
    );
}

#[test]
fn on_a_conflict_with_uncommitted_edits_their_session_is_asked() {
    let world = world();
    let (a, b) = (world.session("a"), world.session("b"));
    b.edit("long.txt", "line 1", "B's").succeeds();
    world.write("new.txt", "the operator's\n");
    world.upstream_commits(
        "Upstream",
        &format!(
            "{}; echo upstream | tee new.txt a.txt",
            replace("line 1", "upstream")
        ),
    );
    let state = || {
        world
            .sh("git rev-parse HEAD; git status -s; git diff")
            .stdout
    };
    let before = state();
    a.sh("tama sync")
        .is_refused("long.txt: session b (claude")
        .says("new.txt: the operator must");
    assert_eq!(state(), before);

    let request = b.read("a.txt").offered("tama commit");
    b.sh(&request)
        .is_refused("new.txt: the operator must")
        .omits("git merge");
    world.sh("rm new.txt").succeeds();
    let resolved = numbered(9).replace("line 1", "both");
    resolves_as_told(&b, || {
        drop(b.write("long.txt", &resolved).succeeds().clone())
    });
    assert_eq!(
        (world.committed("long.txt"), world.status()),
        (resolved, String::new())
    );
    assert_eq!(world.subjects("origin/main.."), ["MESSAGE"]);
}

#[test]
fn an_ended_sessions_conflicting_edits_are_offered_to_the_caller() {
    for is_operator in [false, true] {
        let world = world();
        let (a, b) = (world.session("a"), world.session("b"));
        b.write("a.txt", "B's\n").succeeds();
        drop(b);
        world.upstream_commits("Upstream", "git rm -q a.txt");
        if is_operator {
            world
                .sh(&world.sh("tama sync").offered("tama commit"))
                .succeeds();
        } else {
            a.sh(&a.sh("tama sync").offered("tama session adopt"))
                .succeeds();
        }
        resolves_as_told(&a, || {});
        assert_eq!(
            (world.committed("a.txt"), world.status()),
            ("B's\n".into(), String::new())
        );
    }
}

#[test]
fn a_resolved_conflict_stays_resolved_and_each_commit_keeps_its_own_lines() {
    let world = world();
    let (a, b) = (world.session("a"), world.session("b"));
    world.sh("git config merge.ff only").succeeds();
    a.edit("long.txt", "line 1", "A's").succeeds();
    a.sh("tama commit -m First").succeeds();
    b.edit("long.txt", "line 9", "B's").succeeds();
    b.sh("tama commit -m Second").succeeds();
    b.write("sub/b.txt", "unfinished\n").succeeds();
    world.upstream_commits("Upstream", &replace("line 1", "upstream"));
    b.sh("tama sync").is_refused("(First) of session a");
    a.read("a.txt").says("held up for everyone");
    let resolved = numbered(9)
        .replace("line 1", "both")
        .replace("line 9", "B's");
    resolves_as_told(&a, || {
        drop(a.write("long.txt", &resolved).succeeds().clone())
    });
    for round in ["line 4", "line 6"] {
        world.upstream_commits("More", &replace(round, "more"));
        b.sh("tama sync").succeeds();
    }
    assert_eq!(world.subjects("origin/main.."), ["First", "Second"]);
    let expected = resolved.replace("line 4", "more").replace("line 6", "more");
    assert_eq!(world.committed("long.txt"), expected);
    assert_eq!(
        world.git("show HEAD~:long.txt"),
        expected.replace("B's", "line 9")
    );
    assert_eq!(world.status(), " M sub/b.txt\n");
}

#[test]
fn what_else_a_merge_changed_is_kept_and_a_removed_commit_is_not() {
    let world = world();
    world.upstream_commits("Secret", "echo secret > secret.txt");
    world
        .sh("tama sync && echo own > a.txt && git commit -qam Own")
        .succeeds();
    let _ = world.elsewhere(
        "git reset -q --hard HEAD~; echo theirs > a.txt; git commit -qam Theirs; git push -qf",
    );
    world
        .sh(&world.sh("tama sync").offered("git merge"))
        .says("CONFLICT");
    world
        .sh("echo both > a.txt; echo adapted > sub/b.txt; git commit -qam Merge; touch later; git add later; git commit -qm Later")
        .succeeds();
    world.upstream_commits("More", "touch more");
    world.sh("tama sync").succeeds();
    assert_eq!(
        world.subjects("HEAD"),
        ["Begin", "Theirs", "More", "Own", "Merge", "Later"]
    );
    assert_eq!(
        world.sh("cat a.txt sub/b.txt secret.txt").stdout,
        "both\nadapted\n"
    );
}

#[test]
fn commits_that_conflict_only_one_by_one_get_through_by_the_same_advice() {
    let world = world();
    let a = world.session("a");
    a.sh("echo tried > a.txt && touch kept && tama commit -m Try")
        .succeeds();
    a.sh("echo a > a.txt && tama commit -m Undo").succeeds();
    world.upstream_commits("Upstream", "echo upstream > a.txt");
    let refusal = a.sh("tama sync");
    a.sh(&refusal.offered("git merge")).succeeds();
    a.sh(&refusal.offered("git commit")).succeeds();
    assert_eq!(world.git("diff --name-only origin/main HEAD"), "kept\n");
    assert_eq!(world.git("rev-list --merges HEAD") + &world.status(), "");
}

#[test]
fn incoming_files_may_be_left_out_of_the_checkout_or_have_new_times() {
    for setup in [
        "git sparse-checkout set elsewhere",
        "git sparse-checkout set --sparse-index elsewhere",
        "git update-index --skip-worktree sub/b.txt",
    ] {
        let world = world();
        world.upstream_commits("Theirs", "echo more >> sub/b.txt && echo more >> a.txt");
        world
            .sh(&format!("{setup} && touch -t 200001010000 a.txt"))
            .succeeds();
        world.session("a").sh("tama sync").succeeds();
        assert_eq!(world.committed("sub/b.txt"), "b\nmore\n", "{setup}");
        assert_eq!(
            (world.read("a.txt"), world.status()),
            ("a\nmore\n".into(), String::new())
        );
    }
}
