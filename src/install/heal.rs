//! Puts back the registrations and Git hooks that have gone missing, as after `git clean -x`.
//!
//! This runs unasked, so it only adds what is absent. Where a file of the user's has taken the place
//! of tama's, it warns instead.

use std::time::Duration;

use super::agent_hooks::{AgentInstaller, registered_agents};
use super::finding::REPAIR;
use super::git_hooks::{self, git_hook_problem};
use super::record::InstallRecord;
use super::repository::LockedRepository;
use crate::env::{Env, is_executable};
use crate::error::Result;
use crate::git::Checkout;
use crate::text::{listed_in_full, printable};

/// Short, since a commit runs several hooks and each would wait.
const LOCK_TIMEOUT: Duration = Duration::from_secs(1);

/// Returns what to tell the caller: what was put back, and what is still unprotected. Unless a watched
/// file has changed since the last call, it returns nothing, and starts no process and writes no file.
pub fn heal(env: &Env, checkout: &Checkout) -> Vec<String> {
    // A session's start, `tama status` and the doctor report a record that cannot be read.
    if !needs_check(checkout).unwrap_or(false) {
        return Vec::new();
    }
    check_and_put_back(env, checkout).unwrap_or_else(|error| {
        vec![format!(
            "cannot check or put back tama's hooks: {error}. The operator runs: tama doctor --repair"
        )]
    })
}

/// [`heal`] for the checkout of the working directory, if there is one.
pub fn heal_here(env: &Env) -> Vec<String> {
    match env.cwd().and_then(Checkout::containing_resolved) {
        Ok(Some(checkout)) => heal(env, &checkout),
        _ => Vec::new(),
    }
}

/// Why Git or a registered agent does not run tama in `checkout`, each with its remedy.
pub fn protection_gaps(env: &Env, checkout: &Checkout) -> Result<Vec<String>> {
    let Some(record) = InstallRecord::read(checkout)? else {
        return Ok(Vec::new());
    };
    let mut gaps = Vec::new();
    if !is_executable(&record.binary) {
        gaps.push(format!(
            "{}, which the hooks call, is missing. {REPAIR}",
            record.binary
        ));
    }
    if let Some(problem) = git_hook_problem(checkout)? {
        gaps.push(problem);
    }
    let mut worktrees = checkout.worktrees()?;
    worktrees.retain(|other| other.worktree.is_main() || other.root == checkout.root);
    for agent in registered_agents(checkout) {
        let installer = AgentInstaller::new(env, agent, &worktrees, &record.binary);
        gaps.extend(installer.missing_parts().iter().map(ToString::to_string));
    }
    Ok(gaps.iter().map(|gap| printable(gap).into_owned()).collect())
}

fn needs_check(checkout: &Checkout) -> Result<bool> {
    let record = InstallRecord::read(checkout)?;
    Ok(record.is_some_and(|record| record.watched.have_changed(checkout)))
}

fn check_and_put_back(env: &Env, checkout: &Checkout) -> Result<Vec<String>> {
    let mut repository = LockedRepository::open_for_worktree(env, checkout, LOCK_TIMEOUT)?;
    // Another process may have healed or uninstalled while this one waited for the lock.
    if !needs_check(checkout)? {
        return Ok(Vec::new());
    }
    let mut notes = Vec::new();
    let restored = watch_and_put_back(&mut repository)?;
    if !restored.is_empty() {
        notes.push(format!(
            "tama's hooks for {} had gone missing in {}, and are put back. Restart any agent that started meanwhile",
            listed_in_full(&restored),
            printable(checkout.root.as_str())
        ));
        // This records the sizes of the new files.
        watch_and_put_back(&mut repository)?;
    }
    repository.save_record()?;
    // A `Checkout` reads Git's configuration once, and that may have just changed.
    notes.extend(protection_gaps(env, &Checkout::find(&checkout.root)?)?);
    Ok(notes)
}

/// Returns the programs whose hooks it put back. The sizes are taken first, so a file that is removed
/// during the check still counts as changed at the next one.
fn watch_and_put_back(repository: &mut LockedRepository) -> Result<Vec<&'static str>> {
    repository.watch_files();
    let mut restored = Vec::new();
    if git_hooks::put_back_missing(repository.main_worktree(), &repository.record)? {
        restored.push("Git");
    }
    let agents = registered_agents(repository.main_worktree());
    for (agent, installer) in agents.iter().zip(repository.installers(&agents)) {
        if installer.put_back_missing(&mut repository.record)? {
            restored.push(agent.name());
            repository.also_hide_from_git_status(&installer)?;
        }
    }
    Ok(restored)
}
