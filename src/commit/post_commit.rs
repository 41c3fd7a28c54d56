//! What follows a plain commit: it is scored, and its edits are no longer uncommitted.

use super::{format_prefetch, in_progress, unscored};
use crate::attribution;
use crate::context::CommandContext;
use crate::error::Result;
use crate::git::Checkout;
use crate::model::{Change, Commit};
use crate::process::PidVisibility;
use crate::standing::{self, Formatters};
use crate::state::{Caller, FileRecord, Snapshot, Transaction};
use crate::state::{history, pruning, try_folders};

pub fn run(context: &CommandContext<'_>, commit: &Commit, print: &dyn Fn(&str)) -> Result<()> {
    score_and_update_records(context, commit, print)?;
    try_folders::tidy(context.env, &context.checkout);
    Ok(())
}

/// The records are updated while the formatters run, and neither depends on the other's success.
fn score_and_update_records(
    context: &CommandContext<'_>,
    commit: &Commit,
    print: &dyn Fn(&str),
) -> Result<()> {
    let CommandContext {
        env,
        checkout,
        caller,
    } = context;
    let Caller::Session { id, agent, .. } = caller else {
        update_records(checkout, caller, commit)?;
        // A verdict is only a hint, so the operator is not troubled with a failure.
        let _ = standing::recheck_unformatted(env, checkout, commit);
        return Ok(());
    };
    if standing::is_off(checkout) {
        unscored::score_all(context, None, print)?;
        return update_records(checkout, caller, commit);
    }
    if !unscored::list(checkout, id)?.contains(&commit.id) {
        return update_records(checkout, caller, commit);
    }
    std::thread::scope(|scope| {
        // An open repository cannot be shared with another thread, so that one opens its own.
        let updating = scope.spawn(|| match Checkout::of_git_hook(env)? {
            Some(checkout) => update_records(&checkout, caller, commit),
            None => Ok(()),
        });
        if let Err(error) = unscored::score_all(context, Some(commit.id), print) {
            print(&error.to_string());
        }
        let formatters = Formatters::of(env, checkout, commit.tree);
        let base = checkout.tree_of(commit.parents.first().copied())?;
        if format_prefetch::found_all_formatted(checkout, base, commit.tree).unwrap_or(false) {
            formatters.mark_formatted(Change::paths(&checkout.changes(base, commit.tree)?));
        }
        let score = formatters.score(id, *agent, commit)?;
        if !score.is_repeat() {
            print(&score.to_string());
        }
        unscored::remove(context, id, commit.id)?;
        updating
            .join()
            .expect("updating the records returns its errors")
    })
}

fn update_records(checkout: &Checkout, caller: &Caller, commit: &Commit) -> Result<()> {
    in_progress::recover_killed(checkout, caller.visibility())?;
    let mut paths = Change::paths(&checkout.changes_of(commit)?);
    paths.retain(|path| FileRecord::exists(checkout, path));
    let mut state = Transaction::begin(checkout, caller.visibility())?;
    attribution::observe_each(&mut state, &paths)?;
    state.update_calls(
        |call| Some(&call.session) == caller.id(),
        |call| {
            if let Some(watch) = &mut call.shell {
                watch.head = Some(commit.id);
            }
        },
    );
    state.save()?;
    prune_if_due(checkout, caller.visibility())
}

/// At most once a day, forgets old lost edits, versions, log entries and ended sessions. Commits do this
/// because an agent's hook must not get slower as history grows.
pub fn prune_if_due(checkout: &Checkout, visibility: PidVisibility) -> Result<()> {
    if !pruning::begin_daily_run(checkout)? {
        return pruning::prune_versions_if_full(checkout);
    }
    let cutoff = history::retention_cutoff(checkout)?;
    let paths = Snapshot::read(checkout, visibility)?.recorded_paths()?;
    let mut state = Transaction::begin(checkout, visibility)?;
    for path in &paths {
        attribution::make_way(&mut state, path)?;
        attribution::observe(&mut state, path)?;
        state.update_file(path, |record| {
            record.lost.retain(|lost| lost.at > cutoff);
            record.cut.take_if(|cut| cut.at <= cutoff);
        })?;
    }
    state.save()?;
    pruning::prune_all(checkout, visibility)
}
