//! Records each commit while it is being made.
//!
//! Other commits wait for it, writes wait while its hooks may stash files, and if a `tama commit` is
//! killed, the next commit repairs the shared index from the record.

use std::collections::BTreeMap;
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use jiff::{SignedDuration, Timestamp};

use super::UserHooks;
use super::shared_index;
use crate::attribution;
use crate::context::CommandContext;
use crate::error::Result;
use crate::git::{Checkout, Dirty, DirtyState};
use crate::messages::notices;
use crate::model::{
    Commit, Entry, Notice, Oid, OpenCall, OpenCommit, PrivateCommit, ProcessId, RepoPath,
    UserHooksRun, WriteEvidence,
};
use crate::process::{self, PidVisibility};
use crate::state::{self, Activity, Overlay, Snapshot, Transaction};
use crate::store;
use crate::store::waiting::Wait;

/// A commit that takes longer than this is waiting for a person.
pub const MAX_WAIT_FOR_COMMIT: Duration = Duration::from_secs(100);
pub const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// An edit tool writes this soon after its before-hook, unless it waits for the user's approval.
const WRITE_TIME: SignedDuration = SignedDuration::from_secs(2);

/// The clock that stamps files lags behind the system's clock by no more than this.
const CLOCK_LAG: SignedDuration = SignedDuration::from_millis(20);

/// The index from which the `tama commit` that runs as `process` commits.
pub fn private_index(checkout: &Checkout, process: ProcessId) -> Utf8PathBuf {
    checkout.git_dir.join(format!("tama-index-{}", process.pid))
}

pub fn is_private_index(index: &Utf8Path) -> bool {
    index
        .file_name()
        .is_some_and(|name| name.starts_with("tama-index-"))
}

/// The record of the commit that `process` is making.
pub fn read(checkout: &Checkout, process: ProcessId) -> Result<Option<OpenCommit>> {
    let commits = Activity::read(checkout)?.commits;
    Ok(commits.into_iter().find(|commit| commit.process == process))
}

/// The running commits that this process is not part of.
pub fn other_commits(commits: &[OpenCommit]) -> impl Iterator<Item = &OpenCommit> {
    commits.iter().filter(|commit| {
        state::commit_may_be_running(commit, PidVisibility::Host)
            && !process::is_self_or_ancestor(commit.process)
    })
}

/// A commit that is about to run its pre-commit hooks.
pub struct StartingCommit<'a> {
    pub process: ProcessId,
    pub index: &'a Utf8Path,
    /// The paths that the review has admitted so far.
    pub admitted: &'a [RepoPath],
    pub user_hooks: UserHooks,
}

/// Records a plain `git commit`, before any of the user's hooks runs.
///
/// It first waits for the commits that it would collide with: two hooks that stash at once lose
/// files, and two commits would share one message file.
pub fn begin_plain(
    context: &CommandContext<'_>,
    commit: &StartingCommit<'_>,
    print: &dyn Fn(&str),
) -> Result<()> {
    let mut wait = Wait::up_to(MAX_WAIT_FOR_COMMIT);
    let mut waits_for_stash = false;
    loop {
        let mut state = context.lock_state()?;
        state.update_commit(commit.process, |_| {});
        let Some(other) = other_commits(state.commits()).find(|other| would_collide(other)) else {
            return prepare_for_user_hooks(context, state, commit);
        };
        let is_suspended = process::is_suspended(other.process);
        let other = describe(other);
        // The operator's wait is over sooner, unless going on could lose the stashed changes.
        let must_wait = commit.user_hooks.pre_commit
            && !is_suspended
            && wait.elapsed() < MAX_WAIT_FOR_COMMIT
            && (waits_for_stash || hooks_have_stashed(&mut state)?);
        if wait.is_over() && !must_wait {
            print(&format!("going on without waiting for {other}"));
            return prepare_for_user_hooks(context, state, commit);
        }
        state.save()?;
        if wait.is_over() && !waits_for_stash {
            print(
                "its hooks have stashed the unstaged changes, which yours could lose, so this commit waits for them",
            );
            waits_for_stash = true;
        }
        wait.sleep(&other);
    }
}

pub fn describe(other: &OpenCommit) -> String {
    format!(
        "process {}, which is making another commit",
        other.process.pid
    )
}

/// Whether the hooks of a commit in progress have stashed the unstaged changes.
pub fn hooks_have_stashed(state: &mut Overlay<'_>) -> Result<bool> {
    // Hooks stash all unstaged edits or none, so one such file per commit tells.
    let mut samples = Vec::new();
    for (commit, hooks) in state
        .commits_with_user_hooks()
        .filter(|(_, hooks)| hooks.running)
    {
        let stash_ref = store::stamp(&state.checkout().common_dir.join("refs/stash"));
        if stash_ref.is_some_and(|stamp| stamp.changed() >= commit.started - CLOCK_LAG) {
            return Ok(true);
        }
        let mut unstaged = hooks.unstaged.iter();
        if let Some((path, _)) = unstaged.find(|(path, staged)| staged.is_some() && path.is_utf8())
        {
            samples.push(path.clone());
        }
    }
    for path in samples {
        if attribution::observe(state, &path)?.stashed {
            return Ok(true);
        }
    }
    Ok(false)
}

fn would_collide(other: &OpenCommit) -> bool {
    other.user_hooks.as_ref().is_some_and(|hooks| hooks.running)
        || other
            .private
            .as_ref()
            .is_some_and(|private| private.made.is_none())
}

/// Records a `tama commit`, and writes `tree` to its private index. Returns `false` if a plain commit
/// has started meanwhile, and goes first.
pub fn begin_private(
    context: &CommandContext<'_>,
    commit: &StartingCommit<'_>,
    tree: Oid,
    private: PrivateCommit,
) -> Result<bool> {
    let mut state = context.lock_state()?;
    if other_commits(state.commits()).next().is_some() {
        return Ok(false);
    }
    state.update_commit(commit.process, |open| open.private = Some(private));
    state.save()?;
    context.checkout.write_index(commit.index, tree)?;
    prepare_for_user_hooks(context, context.lock_state()?, commit)?;
    Ok(true)
}

/// Stops new writes, waits for those already admitted, and then records what the hooks may stash.
fn prepare_for_user_hooks(
    context: &CommandContext<'_>,
    mut state: Transaction<'_>,
    commit: &StartingCommit<'_>,
) -> Result<()> {
    if !commit.user_hooks.pre_commit {
        return state.save();
    }
    let own_call = state
        .calls()
        .iter()
        .rfind(|call| Some(&call.session) == context.caller.id() && call.shell.is_some())
        .cloned();
    let is_own_call = |call: &OpenCall| own_call.as_ref().is_some_and(|own| own.is_same_call(call));
    // What the hooks do to the files being committed is part of the call that commits.
    state.update_calls(is_own_call, |call| {
        for path in commit.admitted {
            call.evidence.add(path.clone(), WriteEvidence::KnownTool);
        }
    });
    mark_hooks_running(state, commit, BTreeMap::new())?;

    while Activity::read(&context.checkout)?
        .calls
        .iter()
        .any(|call| !is_own_call(call) && is_about_to_write(call))
    {
        std::thread::sleep(POLL_INTERVAL);
    }
    let unstaged = unstaged_files(&context.checkout, commit.index)?;
    mark_hooks_running(context.lock_state()?, commit, unstaged)
}

fn mark_hooks_running(
    mut state: Transaction<'_>,
    commit: &StartingCommit<'_>,
    unstaged: BTreeMap<RepoPath, Option<Entry>>,
) -> Result<()> {
    state.update_commit(commit.process, |open| {
        open.started = Timestamp::now();
        open.user_hooks = Some(UserHooksRun {
            running: true,
            unstaged,
            admitted: commit.admitted.iter().cloned().collect(),
        });
    });
    state.save()
}

pub fn is_about_to_write(call: &OpenCall) -> bool {
    call.evidence.direct_writes().next().is_some()
        && Timestamp::now().duration_since(call.opened).abs() < WRITE_TIME
}

/// The working files that differ from `index`, each with its entry there.
fn unstaged_files(
    checkout: &Checkout,
    index: &Utf8Path,
) -> Result<BTreeMap<RepoPath, Option<Entry>>> {
    let mut unstaged = BTreeMap::new();
    for Dirty { path, state } in checkout.scan_with(index)? {
        match state {
            DirtyState::Unstaged(staged) => unstaged.insert(path, staged),
            DirtyState::Untracked => unstaged.insert(path, None),
            DirtyState::Staged | DirtyState::Conflicted => continue,
        };
    }
    Ok(unstaged)
}

/// Records that the pre-commit hooks of `process` have finished, or were skipped.
pub fn mark_hooks_finished(context: &CommandContext<'_>, process: ProcessId) -> Result<()> {
    let mut state = context.lock_state()?;
    state.update_commit(process, |open| {
        if let Some(hooks) = &mut open.user_hooks {
            hooks.running = false;
        }
    });
    state.save()
}

/// Moves the shared index to a `tama commit`'s finished `commit`. HEAD must be locked, so that no plain
/// commit sees the new HEAD with the old index and reverts it.
///
/// Returns `false`, and saves nothing, if a plain commit is in progress and goes first.
pub fn prepare_to_move_head(
    mut state: Transaction<'_>,
    process: ProcessId,
    private: PrivateCommit,
    commit: &Commit,
) -> Result<bool> {
    if other_commits(state.commits()).next().is_some() {
        return Ok(false);
    }
    let (checkout, visibility) = (state.checkout(), state.visibility());
    let session = private
        .planned
        .as_ref()
        .map(|planned| planned.session.clone());
    let old_tree = checkout.tree_of(private.built_on)?;
    state.update_commit(process, |open| {
        open.private = Some(PrivateCommit {
            made: Some(commit.id),
            ..private
        })
    });
    state.save()?;
    let replaced = shared_index::apply_tree_change(
        &Snapshot::read(checkout, visibility)?,
        old_tree,
        commit.tree,
    )?;
    if let Some(session) = session.filter(|_| !replaced.is_empty()) {
        let mut state = Transaction::begin(checkout, visibility)?;
        state.notify(
            &session,
            Notice::Text(notices::staged_versions_replaced(&replaced)),
        )?;
        state.save()?;
    }
    Ok(true)
}

/// Cleans up after each `tama commit` that was killed.
pub fn recover_killed(checkout: &Checkout, visibility: PidVisibility) -> Result<()> {
    for commit in Activity::read(checkout)?.commits {
        if commit.private.is_some() && !state::commit_may_be_running(&commit, visibility) {
            finish_private(checkout, visibility, commit.process)?;
        }
    }
    Ok(())
}

/// Forgets a `tama commit`, leaving the shared index in step with HEAD whether or not it succeeded.
pub fn finish_private(
    checkout: &Checkout,
    visibility: PidVisibility,
    process: ProcessId,
) -> Result<()> {
    let Some(private) = read(checkout, process)?.and_then(|commit| commit.private) else {
        return Ok(());
    };
    let head = checkout.head()?;
    let is_on_branch = match (private.made, head) {
        (Some(made), Some(head)) => made == head || checkout.is_ancestor(made, head)?,
        _ => false,
    };
    if !is_on_branch {
        let index_tree = checkout.tree_of(private.made.or(private.built_on))?;
        shared_index::apply_tree_change(
            &Snapshot::read(checkout, visibility)?,
            index_tree,
            checkout.tree_of(head)?,
        )?;
    }
    store::remove(&private_index(checkout, process))?;
    let mut state = Transaction::begin(checkout, visibility)?;
    state.remove_commits(|commit| commit.process == process);
    attribution::observe_each(&mut state, &private.paths)?;
    state.save()
}
