//! Installs tama's hooks in a checkout, removes them, and checks that they run.
//!
//! Installing brings a repository to the wanted state from whatever state it is in, so it also
//! serves as the repair. It never writes a tracked file or anything outside the repository, except
//! in [`user`] and for the copy of tama that [`binary`] may keep.

mod agent_hooks;
mod binary;
mod doctor;
mod duplicate_events;
mod exclude;
mod files;
mod finding;
mod git_hooks;
mod heal;
mod programs;
mod record;
mod repository;
mod uninstall;
pub mod user;
mod watched;

use camino::Utf8PathBuf;
use serde::Serialize;

pub use agent_hooks::has_link;
use agent_hooks::{needs_setup_in_new_worktrees, registered_agents};
pub use binary::{full_path_note, upgrade_copy};
pub use doctor::{Diagnosis, diagnose, repair};
pub use duplicate_events::is_duplicate_event;
pub use finding::Finding;
pub use git_hooks::{
    GitHookSetup, ScriptLocation, git_hook_problem, has_user_commit_hooks, has_user_message_hooks,
};
pub use heal::{heal, heal_here, protection_gaps};
use record::InstallRecord;
use repository::{LOCK_TIMEOUT, LockedRepository};
pub use uninstall::{Removal, uninstall};

use crate::env::Env;
use crate::error::Result;
use crate::git::Checkout;
use crate::model::Agent;
use crate::standing;
use crate::state::try_folders;

/// What `tama install` reports.
#[derive(Debug, Serialize)]
pub struct Installation {
    pub repository: Utf8PathBuf,
    pub binary: Utf8PathBuf,
    pub git: GitHookSetup,
    /// Every agent that is registered now, by this run or an earlier one.
    pub agents: Vec<Agent>,
    pub submodules: Vec<Utf8PathBuf>,
    /// What the user still has to approve or switch on.
    pub pending: Vec<Finding>,
    /// What could not be installed.
    pub problems: Vec<Finding>,
    pub notes: Vec<String>,
}

/// Installs tama in the checkout, its worktrees and its submodules. If `agents` is empty, registers
/// every agent found on the machine.
pub fn install(env: &Env, checkout: &Checkout, agents: &[Agent]) -> Result<Installation> {
    let mut installation = if agents.is_empty() {
        install_with_submodules(env, checkout, &programs::agents_on_machine(env))?
    } else {
        install_with_submodules(env, checkout, agents)?
    };
    for worktree in checkout.worktrees()? {
        try_folders::tidy(env, &worktree);
    }
    installation.notes.extend(standing::survey_head(
        env,
        checkout,
        standing::SurveyDepth::Install,
    ));
    Ok(installation)
}

/// Registers the repository's agents in a worktree that `git worktree add` has just created.
pub fn worktree_added(env: &Env, checkout: &Checkout) -> Result<Vec<Finding>> {
    if InstallRecord::read(checkout)?.is_none() {
        return Ok(Vec::new());
    }
    let mut repository = LockedRepository::open_for_worktree(env, checkout, LOCK_TIMEOUT)?;
    let installers = repository.installers(&registered_agents(checkout));
    for installer in &installers {
        installer.install(&mut repository.record)?;
    }
    repository.watch_files();
    repository.save_record()?;
    Ok(installers.iter().flat_map(|one| one.findings()).collect())
}

/// Registers `new_agents` in addition to those that are registered already.
fn install_with_submodules(
    env: &Env,
    checkout: &Checkout,
    new_agents: &[Agent],
) -> Result<Installation> {
    let mut installation = install_in_repository(env, checkout, new_agents)?;
    for submodule in checkout.submodules()? {
        let inner = install_in_repository(env, &submodule, &installation.agents)?;
        installation.problems.extend(inner.problems);
        installation.notes.extend(inner.notes);
        installation.submodules.push(submodule.root);
    }
    let too_old = programs::too_old_agents(env, &installation.agents);
    installation.pending.extend(too_old);
    let advice = advice(env, checkout, &installation);
    installation.notes.extend(advice);
    Ok(installation)
}

fn install_in_repository(
    env: &Env,
    checkout: &Checkout,
    new_agents: &[Agent],
) -> Result<Installation> {
    let mut repository = LockedRepository::open(env, checkout)?;
    let main = repository.main_worktree().clone();
    let registered = registered_agents(&main);
    let agents: Vec<Agent> = Agent::ALL
        .into_iter()
        .filter(|agent| new_agents.contains(agent) || registered.contains(agent))
        .collect();
    let gits = programs::gits_on_path(env, &main)?;
    let follows_worktrees = agents.iter().copied().any(needs_setup_in_new_worktrees);
    repository.record.binary = binary::path_for_hooks(env)?;
    repository.record.git_hooks = GitHookSetup::choose(&main, &gits, follows_worktrees)?;

    let installers = repository.installers(&agents);
    let mut notes = Vec::new();
    // Even after a failure, hide and record what was written so far, so that it can be uninstalled.
    let written = repository.write_hooks(&installers, &mut notes);
    let hidden = repository.hide_from_git_status(&installers);
    repository.watch_files();
    let saved = repository.save_record();
    written?;
    saved?;
    notes.extend(hidden?);

    let mut problems = git_hooks::findings(&main.worktrees()?, &gits, &repository.record)?;
    let mut pending = Vec::new();
    for installer in &installers {
        problems.extend(installer.findings());
        pending.extend(installer.required_user_actions());
    }
    Ok(Installation {
        repository: main.root,
        binary: repository.record.binary,
        git: repository.record.git_hooks,
        agents,
        submodules: Vec::new(),
        pending,
        problems,
        notes,
    })
}

/// What the user should know about a finished installation.
fn advice(env: &Env, checkout: &Checkout, installation: &Installation) -> Vec<String> {
    let Installation { agents, binary, .. } = installation;
    let mut notes = Vec::new();
    let in_home = user::registered_agents(env);
    for agent in agents {
        if agent.registration().loads_only_in_root && !in_home.contains(agent) {
            notes.push(format!(
                "Start {} in the checkout's root and trust the folder: anywhere else it loads no hooks, unless you run: tama install --user --agent {agent}",
                agent.product()
            ));
        }
    }
    if agents.is_empty() {
        notes.push(
            "No agent was found on this machine. Name one with: tama install --agent claude".into(),
        );
    }
    notes.extend(binary::not_on_path_note(env, binary));
    if binary.starts_with(&checkout.root) {
        notes.push(format!(
            "The hooks call {binary}, which a move or a clean of the checkout takes away"
        ));
    }
    notes
}
