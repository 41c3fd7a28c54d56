//! `tama branch`: a branch that holds one session's commits. `pull_requests` follows it upstream.

use crate::support::{Session, World, numbered};

pub fn world() -> World {
    World::with(&[
        ("a.txt", "a\n"),
        ("b.txt", "b\n"),
        ("long.txt", &numbered(9)),
    ])
    .with_remote()
}

/// The session writes a file and commits it.
#[track_caller]
pub fn commits(
    session: &Session,
    subject: &str,
    path: &str,
    text: &str,
) -> crate::support::Outcome {
    session.write(path, text).succeeds();
    session
        .sh(&format!("tama commit -m '{subject}'"))
        .succeeds()
        .clone()
}

impl World {
    /// The subjects of the commits that `branch` has and the upstream lacks.
    #[track_caller]
    pub fn on_branch(&self, branch: &str) -> Vec<String> {
        self.subjects(&format!("origin/main..{branch}"))
    }

    /// The paths that a pull request from `branch` would change, on one line.
    #[track_caller]
    pub fn proposed(&self, branch: &str) -> String {
        let paths = self.git(&format!("diff --name-only origin/main...{branch}"));
        paths.trim().replace('\n', " ")
    }
}

#[test]
fn a_branch_gets_its_sessions_earlier_and_later_commits_and_nobody_elses() {
    let world = world();
    let (a, b) = (world.session("a"), world.session("b"));
    world
        .sh("touch typed && git add typed && git commit -qm Typed")
        .succeeds();
    let _ = commits(&a, "Earlier", "a.txt", "1\n");
    let _ = commits(&b, "Other", "b.txt", "B's\n");
    b.write("b.txt", "unfinished\n").succeeds();
    let checkout = || {
        world
            .sh("git rev-parse HEAD; git symbolic-ref HEAD; ls -li --full-time . .git/index")
            .stdout
    };
    let before = checkout();
    let started = a.sh("tama branch fix").succeeds().clone();
    assert_eq!(checkout(), before);

    commits(&a, "Later", "new/file.txt", "2\n")
        .says("branch fix is now at")
        .says("(standing 2)");
    a.sh("git mv a.txt moved.txt && git commit -m Plain --author 'Zoë <z@example.invalid>' --date 2020-02-02T02:02:02+0530")
        .succeeds()
        .says("branch fix is now at")
        .says("(standing 3)");
    b.sh("tama commit -m Other").succeeds().omits("branch");
    assert_eq!(world.on_branch("fix"), ["Earlier", "Later", "Plain"]);
    assert_eq!(world.proposed("fix"), "a.txt moved.txt new/file.txt");
    assert_eq!(
        world.git("log -1 --format='%an %ai %B' fix"),
        world.git("log -1 --format='%an %ai %B' HEAD~")
    );

    world
        .sh("tama branch")
        .says("fix  not pushed, 3 commits on origin/main  current for session a");
    a.sh(&started.offered("git push")).succeeds();
    world.sh("tama branch").says("fix  pushed");
    let _ = commits(&a, "More", "more.txt", "3\n");
    assert_eq!(
        world.sh("tama branch --json").json()["branches"][0]["status"],
        "ahead"
    );
    world.sh("git fsck --strict").succeeds();
}

#[test]
fn copies_keep_the_signature_and_the_encoding() {
    let world = world();
    let (a, b) = (world.session("a"), world.session("b"));
    let _ = commits(&b, "Other", "b.txt", "B's\n");
    a.sh("tama branch fix").succeeds();
    world.write("../message", b"Caf\xe9\n");
    world
        .sh("git config i18n.commitEncoding ISO-8859-1")
        .succeeds();
    a.sh("echo 1 > a.txt && git commit -qaF ../message")
        .succeeds();
    world
        .sh("ssh-keygen -qt ed25519 -N '' -f ../key && echo \"* $(cat ../key.pub)\" > ../signers && git config gpg.format ssh && \
             git config user.signingKey \"$PWD/../key\" && git config gpg.ssh.allowedSignersFile \"$PWD/../signers\"")
        .succeeds();
    a.sh("echo 2 > a.txt && git commit -S -qaF ../message")
        .succeeds();
    assert_eq!(
        world.git("log --encoding=UTF-8 --format='%G? %s' origin/main..fix"),
        "G Café\nN Café\n"
    );
}

#[test]
fn naming_another_branch_starts_the_next_task_and_an_old_name_returns_to_it() {
    let world = world();
    let a = world.session("a");
    a.sh("tama branch one").succeeds();
    let _ = commits(&a, "One", "a.txt", "1\n");
    a.sh("tama branch two && echo 1b > a.txt && tama commit --amend")
        .succeeds();
    let _ = commits(&a, "Two", "b.txt", "2\n");
    a.sh("tama branch one").succeeds();
    let _ = commits(&a, "One more", "c.txt", "3\n");
    assert_eq!(world.on_branch("one"), ["One", "One more"]);
    assert_eq!(world.on_branch("two"), ["Two"]);
    assert_eq!(world.git("show one:a.txt"), "1b\n");
}

#[test]
fn an_amend_rewrites_an_unpushed_tip_and_appends_to_a_pushed_one() {
    for amend in ["tama commit --amend", "git commit -qa --amend"] {
        let world = world();
        let (a, b) = (world.session("a"), world.session("b"));
        let _ = commits(&b, "Other", "b.txt", "B's\n");
        a.sh("tama branch fix").succeeds();
        let _ = commits(&a, "Draft", "a.txt", "1\n");
        a.sh(&format!("echo 2 > a.txt && {amend} -m Fix"))
            .succeeds();
        assert_eq!(world.on_branch("fix"), ["Fix"]);
        a.sh("git push -qu origin fix").succeeds();
        a.sh(&format!("{amend} -m Reworded"))
            .succeeds()
            .says("keeps its old message");
        for text in ["3", "4"] {
            a.sh(&format!("echo {text} > a.txt && {amend} -m Amended"))
                .succeeds();
        }
        assert_eq!(world.on_branch("fix"), ["Fix", "Amended"]);
        assert_eq!(world.git("show fix:a.txt"), "4\n");
        a.sh("git push -q origin fix").succeeds();
    }
}

#[test]
fn a_single_branch_clone_never_needs_a_forced_push() {
    let world = world();
    world.sh("git remote set-branches origin main").succeeds();
    let a = world.session("a");
    let _ = commits(&a, "Fix", "a.txt", "1\n");
    a.sh("tama branch fix && git push -qu origin fix")
        .succeeds();
    a.sh("echo 2 > a.txt && tama commit --amend && git push -q origin fix")
        .succeeds();
    assert_eq!(world.git("-C ../origin show fix:a.txt"), "2\n");
}

#[test]
fn commits_that_are_reset_and_made_again_replace_the_old_ones() {
    for (push, expected) in [
        ("true", &["Both"][..]),
        ("git push -qu origin fix", &["One", "Two", "Both"]),
    ] {
        let world = world();
        let a = world.session("a");
        a.sh("tama branch fix").succeeds();
        a.sh(
            "echo 1 > new.txt && git add new.txt && git commit -qm One --date 2020-01-01T00:00:00",
        )
        .succeeds();
        a.sh("echo 2 | tee new.txt a.txt && git commit -qam Two --date 2020-01-02T00:00:00")
            .succeeds();
        a.sh(push).succeeds();
        a.sh("git reset -q --soft HEAD~2").succeeds();
        let _ = commits(&a, "Both", "new.txt", "3\n");
        assert_eq!(world.on_branch("fix"), expected);
        assert_eq!(world.git("diff fix HEAD"), "");
    }
}

#[test]
fn resetting_the_checkout_to_the_upstream_takes_nothing_off_a_branch() {
    let world = world();
    let a = world.session("a");
    a.sh("tama branch fix && echo 1 > a.txt && git commit -qam Kept --date 2020-01-01T00:00:00")
        .succeeds();
    world.sh("git reset -q --hard origin/main").succeeds();
    commits(&a, "Next", "b.txt", "2\n").says("no longer in the checkout");
    a.sh("tama commit --amend -m Reworded")
        .succeeds()
        .omits("no longer");
    assert_eq!(world.on_branch("fix"), ["Kept", "Reworded"]);
}

#[test]
fn a_rebase_by_hand_and_an_amend_after_it_keep_the_branch_right() {
    let world = world();
    let a = world.session("a");
    a.sh("tama branch fix").succeeds();
    let _ = commits(&a, "One", "a.txt", "1\n");
    let _ = commits(&a, "Two", "c.txt", "2\n");
    world.upstream_commits("Upstream", "echo up > b.txt");
    world.sh("git pull -q --rebase").succeeds();
    a.sh("echo 3 > c.txt && tama commit --amend -m Amended")
        .succeeds();
    assert_eq!(world.on_branch("fix"), ["One", "Amended"]);
    assert_eq!(
        (world.proposed("fix"), world.git("show fix:c.txt")),
        ("a.txt c.txt".into(), "3\n".into())
    );
}

#[test]
fn reverts_squashes_and_commits_without_hooks_reach_the_branch() {
    let world = world();
    let (a, b) = (world.session("a"), world.session("b"));
    a.sh("tama branch fix").succeeds();
    let _ = commits(&a, "One", "a.txt", "1\n");
    let _ = commits(&a, "Two", "a.txt", "2\n");
    a.sh("GIT_SEQUENCE_EDITOR='sed -i.bak 2s/pick/fixup/' git rebase -qi HEAD~2")
        .succeeds();
    a.sh("git push -qu origin fix").succeeds();
    assert_eq!(world.on_branch("origin/fix"), ["One"]);
    assert_eq!(world.git("diff origin/fix HEAD"), "");

    let _ = commits(&b, "Other", "b.txt", "B's\n");
    a.write("a.txt", "3\n").succeeds();
    let unhooked = "git -c core.hooksPath=/dev/null commit -qam Unhooked";
    a.sh(&format!("{unhooked} && git push origin fix"))
        .is_refused("only after the push");
    a.sh(unhooked).succeeds().says("branch fix is now at");
    a.sh("git revert --no-edit HEAD").succeeds();
    assert_eq!(
        world.on_branch("fix"),
        ["One", "Unhooked", "Revert \"Unhooked\""]
    );
}

#[test]
fn a_commit_that_needs_another_sessions_says_which_and_can_be_stacked_on_it() {
    let world = world();
    let (a, b) = (world.session("a"), world.session("b"));
    a.sh("tama branch lower").succeeds();
    b.sh("tama branch upper").succeeds();
    let _ = commits(&b, "Alone", "b.txt", "B's\n");
    let _ = commits(&a, "Lower", "a.txt", "A's\n");
    let told = commits(&b, "Upper", "a.txt", "A's and B's\n");
    told.says("(Lower) of session a");
    assert_eq!(world.committed("a.txt"), "A's and B's\n");
    let _ = commits(&b, "After", "c.txt", "B's\n");
    world.sh("tama branch").says("2 waiting");

    b.sh(&told.offered("tama branch upper --base")).succeeds();
    assert_eq!(world.subjects("lower..upper"), ["Alone", "Upper", "After"]);
    // The upper branch follows the lower one when it needs to.
    let _ = commits(&a, "Lower again", "d.txt", "A's\n");
    let _ = commits(&b, "Upper again", "d.txt", "B's\n");
    assert_eq!(world.subjects("lower..upper").len(), 4);
    assert_eq!(world.git("diff upper HEAD"), "");
    a.sh("tama branch lower --base upper")
        .is_refused("cannot be its base");
}

#[test]
fn a_commit_that_needs_one_on_no_branch_follows_once_that_is_upstream() {
    let world = world();
    world
        .sh("echo typed > a.txt && git commit -qam Typed")
        .succeeds();
    let a = world.session("a");
    a.sh("tama branch fix").succeeds();
    let _ = commits(&a, "First", "b.txt", "A's\n");
    a.sh("git push -qu origin fix").succeeds();
    let told = commits(&a, "Second", "a.txt", "A's\n");
    told.says("(Typed) of the operator");
    world.sh("git push -q origin HEAD~2:main").succeeds();
    a.sh(&told.offered("tama sync")).succeeds();
    a.sh("git push -q origin fix").succeeds();
    assert_eq!(
        world.on_branch("fix"),
        ["First", "Merge origin/main into fix", "Second"]
    );
    assert_eq!(world.git("diff fix HEAD"), "");
}

#[test]
fn the_branch_stays_with_its_task_through_clear_resume_and_handovers() {
    let world = world();
    let (mut a, b) = (world.session("a"), world.session("b"));
    a.sh("tama branch fix").succeeds();
    a.end("clear");
    a.id = "cleared".into();
    a.start("clear").succeeds();
    let _ = commits(&a, "Cleared", "a.txt", "1\n");
    drop(a);
    let a = Session::new(&world, "cleared", &world.repo);
    a.start("resume").succeeds();
    b.write("b.txt", "B's\n").succeeds();
    b.sh("tama session handover --path b.txt --from b --to cleared")
        .succeeds();
    let _ = commits(&a, "Resumed", "a.txt", "2\n");
    assert_eq!(world.proposed("fix"), "a.txt b.txt");

    b.sh("tama branch fix")
        .is_refused("is the branch of session cleared");
    a.write("a.txt", "3\n").succeeds();
    drop(a);
    let told = b.sh("tama session adopt --from cleared && tama commit -m Adopted");
    assert_eq!(world.on_branch("fix"), ["Cleared", "Resumed"]);
    b.sh(&told.succeeds().offered("tama branch")).succeeds();
    assert_eq!(world.on_branch("fix"), ["Cleared", "Resumed", "Adopted"]);
}

#[test]
fn only_the_operator_names_a_branch_for_another_session() {
    let world = world();
    let (a, b) = (world.session("a"), world.session("b"));
    let _ = commits(&a, "Fix", "a.txt", "1\n");
    b.sh("tama branch fix --session a")
        .is_refused("only the operator");
    world.sh("tama branch fix").is_refused("--session");
    world.sh("tama branch fix --session a").succeeds();
    let _ = commits(&a, "More", "a.txt", "2\n");
    assert_eq!(world.on_branch("fix"), ["Fix", "More"]);
    b.sh("tama branch --drop fix")
        .is_refused("Only that session or the operator");
}

#[test]
fn names_and_bases_are_checked() {
    let world = world();
    let a = world.session("a");
    world.sh("git switch -qc old && touch old && git add old && git commit -qm Old && git switch -q main").succeeds();
    world
        .sh("touch typed && git add typed && git commit -qm Typed")
        .succeeds();
    a.sh("tama branch 'a b'")
        .exits(2)
        .says("not a valid branch name");
    a.sh("tama branch main").is_refused("is checked out");
    a.sh("tama branch fix --base nothing")
        .exits(2)
        .says("names no commit");
    a.sh("tama branch old/below").is_refused("refs/heads/old");
    a.sh("tama branch --drop old")
        .is_refused("no session's branch");
    let _ = commits(&a, "Own", "a.txt", "1\n");
    a.sh(&a
        .sh("tama branch old")
        .is_refused("exists already")
        .offered("tama branch"))
        .succeeds();
    assert_eq!(world.on_branch("old"), ["Old", "Own"]);
    a.sh("tama branch next --base main").succeeds();
    assert_eq!(world.on_branch("next"), [""; 0]);

    let world = World::with(&[]);
    let a = world.session("a");
    a.sh(&a
        .sh("tama branch fix")
        .is_refused("no upstream")
        .offered("tama branch"))
        .succeeds();
    let _ = commits(&a, "Own", "a.txt", "1\n");
    assert_eq!(world.subjects("fix"), ["Begin", "Own"]);
}

#[test]
fn a_deleted_branchs_commits_go_to_the_next_and_a_checked_out_one_waits() {
    let world = world();
    let a = world.session("a");
    let _ = commits(&a, "Fix", "a.txt", "1\n");
    a.sh("tama branch typo && git branch -qD typo && tama branch fix")
        .succeeds();
    world.sh("tama branch").omits("typo");
    world.sh("git worktree add -q ../other fix").succeeds();
    commits(&a, "More", "a.txt", "2\n").says("is checked out in");
    assert_eq!(world.on_branch("fix"), ["Fix"]);
    world
        .sh("git worktree remove --force ../other && tama sync")
        .succeeds();
    assert_eq!(world.on_branch("fix"), ["Fix", "More"]);
}

#[test]
fn try_shows_whether_the_branch_builds_alone() {
    let world = world();
    let (a, b) = (world.session("a"), world.session("b"));
    let _ = commits(&b, "Helper", "helper.txt", "B's\n");
    a.sh("tama branch fix").succeeds();
    let _ = commits(&a, "Fix", "a.txt", "A's\n");
    a.write("a.txt", "unfinished\n").succeeds();
    assert_eq!(
        a.sh("tama try --branch fix -- cat a.txt helper.txt")
            .exits(1)
            .stdout,
        "A's\n"
    );
    world
        .sh("tama try --branch nothing -- true")
        .is_refused("no branch nothing");
}

#[test]
fn a_refused_new_branch_offers_this_verb() {
    for switch in ["git switch -c fix", "git checkout -b fix"] {
        let world = world();
        let (a, b) = (world.session("a"), world.session("b"));
        b.write("b.txt", "B's\n").succeeds();
        let refusal = a.sh(switch);
        a.sh(&refusal
            .is_refused("shell-guard: BLOCKED")
            .offered("tama branch"))
            .succeeds();
        let _ = commits(&a, "Fix", "a.txt", "1\n");
        assert_eq!(world.on_branch("fix"), ["Fix"]);
    }
}

#[test]
fn a_push_of_the_shared_branch_is_refused_while_it_has_a_pull_requests_commits() {
    let world = world();
    let (a, b) = (world.session("a"), world.session("b"));
    let _ = commits(&b, "Before", "b.txt", "1\n");
    a.sh("tama branch fix && echo 1 > a.txt").succeeds();
    a.sh("tama commit -m Fix && git push")
        .is_refused("meant for branch fix");
    a.sh("tama commit -m Fix").succeeds();
    let _ = commits(&b, "After", "c.txt", "2\n");
    for push in [
        "",
        "origin main",
        "-u origin HEAD:other",
        "--all",
        "-f origin +HEAD~:main",
        "-o ci.skip origin",
    ] {
        b.sh(&format!("git push {push}"))
            .is_refused("meant for branch fix of session a");
    }
    b.sh("git push -n && git push --tags && git push -q origin HEAD~2:main")
        .succeeds();
    a.sh(&a.sh("git push").offered("git push -u")).succeeds();
    b.sh(&b.sh("git push").offered("tama branch")).succeeds();
    assert_eq!(world.on_branch("origin/fix"), ["Fix"]);
    assert_eq!(world.on_branch("origin/NAME"), ["After"]);
    world.sh("git push -q").succeeds();
    b.sh("git push -q").succeeds();
}

#[test]
fn dropping_takes_a_branchs_commits_out_of_the_checkout_and_can_be_undone() {
    let world = world();
    let (a, b) = (world.session("a"), world.session("b"));
    a.sh("tama branch idea").succeeds();
    b.sh("tama branch fix").succeeds();
    let _ = commits(
        &a,
        "Idea",
        "long.txt",
        &numbered(9).replace("line 1", "A's"),
    );
    let _ = commits(&b, "Fix", "b.txt", "B's\n");
    let _ = commits(&a, "More", "new.txt", "A's\n");
    b.edit("long.txt", "line 9", "B's").succeeds();
    let (tree, file, tips) = (
        world.git("rev-parse HEAD:"),
        world.read("long.txt"),
        world.git("rev-parse idea fix"),
    );

    let dropped = a.sh("tama branch --drop idea").succeeds().clone();
    assert_eq!(world.on_branch("HEAD"), ["Fix"]);
    assert_eq!(world.read("long.txt"), numbered(9).replace("line 9", "B's"));
    world.sh("tama branch").says("idea  dropped");
    world
        .sh("git reflog expire --expire=now --all && git gc -q --prune=now")
        .succeeds();

    a.sh(&dropped.offered("tama branch --restore")).succeeds();
    assert_eq!(
        (world.git("rev-parse HEAD:"), world.read("long.txt")),
        (tree, file)
    );
    assert_eq!(world.git("rev-parse idea fix"), tips);
    b.sh("tama commit -m Last").succeeds();
    assert_eq!(
        world.git("show fix:long.txt"),
        numbered(9).replace("line 9", "B's")
    );

    let _ = commits(&b, "Built on it", "new.txt", "B's\n");
    let refusal = world.sh("tama branch --drop idea");
    refusal.is_refused("(Built on it) of session b builds on");
    world.sh("tama branch").says("idea  not pushed, 2 commits");
    world.sh(&refusal.offered("tama branch --drop")).succeeds();
    assert_eq!(world.on_branch("HEAD"), [""; 0]);
    assert_eq!(world.git("show fix:b.txt"), "B's\n");
}

#[test]
fn what_holds_up_a_drop_comes_with_commands_that_work() {
    let world = world();
    let (a, b) = (world.session("a"), world.session("b"));
    a.sh("tama branch idea").succeeds();
    let _ = commits(&a, "Idea", "a.txt", "A's\n");
    b.write("a.txt", "B's\n").succeeds();
    a.sh("tama branch --drop idea")
        .is_refused("a.txt: session b");
    b.sh(&b.read("b.txt").offered("tama commit")).succeeds();

    world.upstream_commits("Upstream", "touch up");
    world
        .sh("git reset -q --hard HEAD~ && git pull -q --no-rebase")
        .succeeds();
    a.sh(&a.sh("tama branch --drop idea").offered("tama sync"))
        .succeeds();
    assert_eq!(world.subjects("HEAD"), ["Begin", "Upstream"]);
}
