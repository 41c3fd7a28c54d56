//! `--user`: registers tama in the agents' settings in the user's home, where no `git clean` reaches.
//!
//! This protects no repository by itself. The hooks let everything pass in a checkout in which
//! `tama install` has not been run.

use camino::Utf8PathBuf;
use serde::Serialize;

use super::agent_hooks::{UserInstaller, agents_with_hook_files};
use super::doctor::{Diagnosis, binary_problem};
use super::record::{InstallPath, InstallRecord};
use super::repository::LOCK_TIMEOUT;
use super::uninstall::require_operator;
use super::{Finding, binary, files, programs};
use crate::agents::registration::folder_from;
use crate::env::Env;
use crate::error::{Error, Result};
use crate::git::resolve_links;
use crate::model::Agent;
use crate::store::FileLock;

/// What `tama install --user` reports.
#[derive(Debug, Serialize)]
pub struct UserInstallation {
    pub binary: Utf8PathBuf,
    /// Every agent that is registered now, by this run or an earlier one.
    pub agents: Vec<Agent>,
    /// What the user still has to approve or switch on.
    pub pending: Vec<Finding>,
    /// What could not be installed.
    pub problems: Vec<Finding>,
    pub notes: Vec<String>,
}

/// What `tama uninstall --user` reports.
#[derive(Debug, Serialize)]
pub struct UserRemoval {
    /// The agents that were registered and no longer are.
    pub agents: Vec<Agent>,
    /// What could not be removed.
    pub problems: Vec<Finding>,
}

/// The counterpart of `.git/tama/hooks`. It holds the install record, and each agent's hook files.
pub(super) fn installed_dir(env: &Env) -> Result<Utf8PathBuf> {
    match folder_from(env, "XDG_DATA_HOME", ".local/share") {
        Some(data) => resolve_links(&env.absolute(data)?.join("tama/hooks")),
        None => Err(Error::failed(
            "cannot find your home folder: HOME is not set",
        )),
    }
}

/// The agents that are registered in the user's home, if there is one.
pub(super) fn registered_agents(env: &Env) -> Vec<Agent> {
    installed_dir(env).map_or_else(|_| Vec::new(), |folder| agents_with_hook_files(&folder))
}

/// The [`installed_dir`] with its record.
struct UserFolder<'a> {
    env: &'a Env,
    path: Utf8PathBuf,
    record: InstallRecord,
}

impl<'a> UserFolder<'a> {
    fn read(env: &'a Env) -> Result<Self> {
        let path = installed_dir(env)?;
        let record = InstallRecord::read_or_default(&InstallRecord::path_in(&path))?;
        Ok(Self { env, path, record })
    }

    fn lock(&self) -> Result<FileLock> {
        FileLock::acquire(&self.path.join("install.queue"), LOCK_TIMEOUT)
    }

    /// Locks the folder, and reads the record again under the lock.
    fn open(env: &'a Env) -> Result<(Self, FileLock)> {
        let unlocked = Self::read(env)?;
        let mut created = InstallRecord::default();
        created.will_create(&InstallPath::outside_repository(&unlocked.path));
        let lock = unlocked.lock()?;
        let mut folder = Self::read(env)?;
        folder.record.add_created_paths_of(created);
        Ok((folder, lock))
    }

    fn agents(&self) -> Vec<Agent> {
        agents_with_hook_files(&self.path)
    }

    fn installer(&self, agent: Agent) -> Result<UserInstaller<'a>> {
        UserInstaller::new(self.env, agent, &self.path, &self.record.binary)
    }

    fn save_record(&self) -> Result<()> {
        self.record.save(&InstallRecord::path_in(&self.path))
    }
}

/// If `agents` is empty, registers every agent found on the machine.
pub fn install(env: &Env, agents: &[Agent]) -> Result<UserInstallation> {
    if !agents.is_empty() {
        return register(env, agents);
    }
    let found = programs::agents_on_machine(env);
    if found.is_empty() {
        return Err(Error::refused(
            "no agent was found on this machine. Name one with: tama install --user --agent claude",
        ));
    }
    register(env, &found)
}

/// Registers `new_agents`, and brings those that are registered already up to date.
fn register(env: &Env, new_agents: &[Agent]) -> Result<UserInstallation> {
    let (mut folder, _lock) = UserFolder::open(env)?;
    folder.record.binary = binary::path_for_hooks(env)?;
    let registered = folder.agents();
    let mut agents = Agent::ALL.to_vec();
    agents.retain(|agent| new_agents.contains(agent) || registered.contains(agent));
    let (mut pending, mut problems) = (Vec::new(), Vec::new());
    for &agent in &agents {
        let installer = folder.installer(agent)?;
        match installer.install(&mut folder.record) {
            Ok(()) => problems.extend(installer.findings()),
            Err(error) => problems.push(Finding::new(
                agent.name(),
                error,
                "Correct that, then run: tama install --user",
            )),
        }
        pending.extend(installer.required_user_action());
    }
    folder.save_record()?;
    let path_note = binary::not_on_path_note(env, &folder.record.binary);
    Ok(UserInstallation {
        notes: path_note.into_iter().collect(),
        binary: folder.record.binary,
        agents,
        pending,
        problems,
    })
}

/// If `agents` is empty, unregisters every agent.
pub fn uninstall(env: &Env, agents: &[Agent]) -> Result<UserRemoval> {
    require_operator(env, None, "--user", agents)?;
    let (mut folder, _lock) = UserFolder::open(env)?;
    let registered = folder.agents();
    let mut removal = UserRemoval {
        agents: Vec::new(),
        problems: Vec::new(),
    };
    for agent in Agent::ALL {
        if !agents.is_empty() && !agents.contains(&agent) {
            continue;
        }
        match folder.installer(agent)?.uninstall(&mut folder.record) {
            Ok(()) if registered.contains(&agent) => removal.agents.push(agent),
            Ok(()) => {}
            Err(error) => removal.problems.push(Finding::new(
                agent.name(),
                error,
                "Take tama's entries out by hand",
            )),
        }
    }
    if folder.agents().is_empty() {
        files::remove_folder(&folder.path)?;
        folder
            .record
            .remove_created_folders(&InstallPath::outside_repository(&folder.path));
    } else {
        folder.save_record()?;
    }
    Ok(removal)
}

/// With `repair`, registers the agents again first. It never registers an agent that was not.
pub fn diagnose(env: &Env, repair: bool) -> Result<Diagnosis> {
    let agents = UserFolder::read(env)?.agents();
    let mut diagnosis = Diagnosis {
        repository: None,
        checked: agents.iter().map(|agent| agent.name()).collect(),
        findings: findings(env)?,
        repaired: Vec::new(),
        notes: Vec::new(),
    };
    if agents.is_empty() {
        let problem = "tama is not registered in your home folder";
        diagnosis
            .findings
            .push(Finding::new("user", problem, "Run: tama install --user"));
        return Ok(diagnosis);
    }
    diagnosis.checked.push("binary");
    if repair {
        register(env, &[])?;
        let remaining = findings(env)?;
        diagnosis.repaired = std::mem::replace(&mut diagnosis.findings, remaining);
        diagnosis
            .repaired
            .retain(|finding| !diagnosis.findings.contains(finding));
    }
    diagnosis
        .findings
        .extend(programs::too_old_agents(env, &agents));
    for agent in agents {
        diagnosis.findings.extend(
            UserFolder::read(env)?
                .installer(agent)?
                .required_user_action(),
        );
    }
    Ok(diagnosis)
}

/// What is wrong with the registrations in the user's home. A fault there affects every checkout.
pub(super) fn findings(env: &Env) -> Result<Vec<Finding>> {
    if env.home().is_none() {
        return Ok(Vec::new());
    }
    let folder = UserFolder::read(env)?;
    let agents = folder.agents();
    let mut findings = Vec::new();
    if !agents.is_empty()
        && let Some(problem) = binary_problem(&folder.record.binary)
    {
        findings.push(Finding::new(
            "binary",
            problem,
            "Run: tama doctor --user --repair",
        ));
    }
    for agent in agents {
        findings.extend(folder.installer(agent)?.findings());
    }
    Ok(findings)
}
