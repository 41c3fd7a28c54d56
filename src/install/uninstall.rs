//! Removes tama, or only some agents' hooks, from a checkout.

use camino::Utf8PathBuf;
use serde::Serialize;

use super::agent_hooks::registered_agents;
use super::repository::LockedRepository;
use super::{Finding, GitHookSetup, files, git_hooks};
use crate::env::Env;
use crate::error::{Error, Result};
use crate::git::{Checkout, FormatterTree};
use crate::model::Agent;
use crate::state::Caller;
use crate::state::try_folders;
use crate::store;
use crate::text::{printable, shell_word};

/// What `tama uninstall` reports.
#[derive(Debug, Serialize)]
pub struct Removal {
    pub repository: Utf8PathBuf,
    pub was_installed: bool,
    /// The agents that were registered and no longer are.
    pub agents: Vec<Agent>,
    /// Whether the Git hooks stay, because only some agents were named.
    pub still_protected: bool,
    /// Folders that stay because they hold recorded, uncommitted edits.
    pub kept: Vec<Utf8PathBuf>,
    /// What could not be removed.
    pub problems: Vec<Finding>,
    pub notes: Vec<String>,
}

/// Unregisters `agents` in the checkout, its worktrees and its submodules. If `agents` is empty,
/// removes all of tama.
pub fn uninstall(env: &Env, checkout: &Checkout, agents: &[Agent]) -> Result<Removal> {
    let repository = format!("--repository {}", shell_word(checkout.root.as_str()));
    require_operator(env, Some(checkout), &repository, agents)?;
    let mut removed_agents = registered_agents(checkout);
    if !agents.is_empty() {
        removed_agents.retain(|agent| agents.contains(agent));
    }
    let mut removal = Removal {
        repository: checkout.root.clone(),
        was_installed: checkout.is_protected(),
        agents: removed_agents,
        still_protected: checkout.is_protected() && !agents.is_empty(),
        kept: Vec::new(),
        problems: Vec::new(),
        notes: Vec::new(),
    };
    for submodule in checkout.submodules()? {
        uninstall_in_repository(env, &submodule, agents, &mut removal)?;
    }
    uninstall_in_repository(env, checkout, agents, &mut removal)?;
    Ok(removal)
}

/// Fails if a session runs this command, be it one of `checkout` or of the working directory's checkout.
/// `scope` and `agents` are the command's arguments.
pub(super) fn require_operator(
    env: &Env,
    checkout: Option<&Checkout>,
    scope: &str,
    agents: &[Agent],
) -> Result<()> {
    let here = env.cwd().and_then(Checkout::containing).unwrap_or(None);
    // Without a checkout a session cannot be named, so that is tried last.
    let mut checkouts = [checkout, here.as_ref()];
    checkouts.sort_by_key(Option::is_none);
    for checkout in checkouts {
        // Damaged state must not keep the operator from uninstalling, so the environment decides then.
        let caller = Caller::identify(env, checkout).or_else(|_| Caller::identify(env, None))?;
        if !caller.is_operator() {
            let agents: String = agents
                .iter()
                .map(|agent| format!(" --agent {agent}"))
                .collect();
            return Err(Error::forbidden(format!(
                "only the operator can uninstall tama, and {} runs this. From their own terminal they run: tama uninstall {scope}{agents}",
                printable(&caller.name())
            )));
        }
    }
    Ok(())
}

fn uninstall_in_repository(
    env: &Env,
    checkout: &Checkout,
    agents: &[Agent],
    removal: &mut Removal,
) -> Result<()> {
    let mut repository = LockedRepository::open(env, checkout)?;
    let main = repository.main_worktree().clone();
    if agents.is_empty() {
        // Not only the registered agents: their entries outlive a `.git/tama` that was deleted by hand.
        unregister_agents(&mut repository, &Agent::ALL, removal)?;
        repository.record.git_hooks = GitHookSetup::default();
        git_hooks::apply(&main, &mut repository.record, &mut removal.notes)?;
        files::remove_folder(&main.installed_dir())?;
        for worktree in &repository.worktrees {
            remove_scratch_folder(worktree)?;
            FormatterTree::remove_parked(worktree)?;
        }
        try_folders::remove_all(env, &main)?;
    } else {
        unregister_agents(&mut repository, agents, removal)?;
        if main.is_protected() {
            repository.watch_files();
            return repository.save_record();
        }
    }
    remove_state_unless_in_use(&main, removal)
}

fn unregister_agents(
    repository: &mut LockedRepository,
    agents: &[Agent],
    removal: &mut Removal,
) -> Result<()> {
    for installer in repository.installers(agents) {
        let problems = installer.uninstall(&mut repository.record)?;
        removal.problems.extend(problems);
    }
    let remaining = repository.installers(&registered_agents(repository.main_worktree()));
    repository.hide_from_git_status(&remaining)?;
    Ok(())
}

/// Removes `.build/tama`, if it has the `.gitignore` that tama puts there.
fn remove_scratch_folder(worktree: &Checkout) -> Result<()> {
    let build = worktree.root.join(".build");
    if build.join("tama/.gitignore").is_file() {
        files::remove_folder(&build.join("tama"))?;
        files::remove_if_empty(&build);
    }
    Ok(())
}

/// Removes the leases and `.git/tama`, unless uncommitted edits are recorded there.
fn remove_state_unless_in_use(checkout: &Checkout, removal: &mut Removal) -> Result<()> {
    let state_dir = checkout.state_dir();
    if !store::files_in(&state_dir.join("files"))?.is_empty() {
        removal.kept.push(state_dir);
        return Ok(());
    }
    for path in store::files_in(&checkout.common_dir)? {
        if files::name(&path).starts_with("tama-edit-leases.") {
            store::remove(&path)?;
        }
    }
    files::remove_folder(&state_dir)
}
