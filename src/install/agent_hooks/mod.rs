//! Installs, checks and removes one agent's hooks, as its [`Registration`] describes them.
//!
//! The hook files go into `.git/tama/hooks/<agent>/`. What makes the agent load them goes into the
//! worktrees: see [`WorktreeItem`].
//!
//! [`Registration`]: crate::agents::registration::Registration

mod link;
mod missing;
mod settings;
mod settings_file;
mod user;

use camino::{Utf8Path, Utf8PathBuf};
use serde_json::Value;

use super::files;
use super::finding::{Finding, REPAIR};
use super::record::{InstallPath, InstallRecord};
use crate::agents::registration::{
    HookSettings, InstalledSettings, PluginLink, RequiredUserAction,
};
use crate::env::Env;
use crate::error::{Error, Result};
use crate::git::Checkout;
use crate::model::Agent;
use crate::store;
pub use link::has_link;
use link::{is_tamas_link, writable_link_path};
pub use user::UserInstaller;

const LACKS_ENTRIES: &str = "lacks tama's entries, or holds outdated ones";

/// The agents whose hook files are in the checkout.
pub fn registered_agents(checkout: &Checkout) -> Vec<Agent> {
    agents_with_hook_files(&checkout.installed_dir())
}

pub fn agents_with_hook_files(installed_dir: &Utf8Path) -> Vec<Agent> {
    Agent::ALL
        .into_iter()
        .filter(|agent| installed_dir.join(agent.name()).is_dir())
        .collect()
}

/// Whether `agent` loads its hooks in a linked worktree only if tama writes something there.
pub fn needs_setup_in_new_worktrees(agent: Agent) -> bool {
    !items_for(agent, true).is_empty()
}

/// Something that an agent needs in a worktree in order to load tama's hooks.
#[derive(Clone, Copy)]
enum WorktreeItem {
    /// tama's entries in one of the agent's settings files.
    Settings(&'static HookSettings),
    Link(PluginLink),
    /// A folder that only has to exist.
    Folder(&'static str),
}

/// `can_use_main` is true for a linked worktree of a repository that has a main worktree.
fn items_for(agent: Agent, can_use_main: bool) -> Vec<WorktreeItem> {
    let registration = agent.registration();
    let mut items = Vec::new();
    if let Some(settings) = &registration.settings
        && (settings.in_every_worktree || !can_use_main)
    {
        items.push(WorktreeItem::Settings(settings));
    }
    if let Some(link) = registration.link {
        items.push(WorktreeItem::Link(link));
    }
    if let Some(folder) = registration.linked_worktree_folder
        && can_use_main
    {
        items.push(WorktreeItem::Folder(folder));
    }
    items
}

enum ItemState {
    Installed,
    /// Installing would fix the problem that the text describes.
    Missing(String),
    /// tama must not write there, so the user has to act.
    Blocked(Finding),
}

pub struct AgentInstaller<'a> {
    env: &'a Env,
    agent: Agent,
    /// The main worktree comes first, if the repository has one.
    worktrees: Vec<Checkout>,
    binary: Utf8PathBuf,
    /// `.git/tama/hooks/<agent>`.
    hooks_folder: Utf8PathBuf,
    /// What goes into the agent's settings file.
    entries: Value,
}

impl<'a> AgentInstaller<'a> {
    pub fn new(env: &'a Env, agent: Agent, worktrees: &[Checkout], binary: &Utf8Path) -> Self {
        Self {
            env,
            agent,
            worktrees: worktrees.to_vec(),
            binary: binary.to_owned(),
            hooks_folder: worktrees[0].installed_dir().join(agent.name()),
            entries: agent.settings_entries(binary),
        }
    }

    /// Skips an item that is blocked. [`Self::findings`] reports it.
    pub fn install(&self, record: &mut InstallRecord) -> Result<()> {
        write_hook_files(self.agent, &self.hooks_folder, &self.binary)?;
        for (worktree, item) in self.items() {
            if matches!(self.state(worktree, item), ItemState::Missing(_)) {
                self.add(worktree, item, record)?;
            }
        }
        Ok(())
    }

    fn add(
        &self,
        worktree: &Checkout,
        item: WorktreeItem,
        record: &mut InstallRecord,
    ) -> Result<()> {
        match item {
            WorktreeItem::Settings(settings) => self.add_entries(worktree, settings, record),
            WorktreeItem::Link(link) => self.add_link(worktree, link, record),
            WorktreeItem::Folder(folder) => add_folder(worktree, folder, record),
        }
    }

    /// Returns a finding for each settings file from which the entries could not be removed.
    pub fn uninstall(&self, record: &mut InstallRecord) -> Result<Vec<Finding>> {
        let mut findings = Vec::new();
        for (worktree, item) in self.items() {
            match item {
                WorktreeItem::Settings(settings) => {
                    for file in settings.candidates {
                        if let Err(error) = self.remove_entries(worktree, *file, record) {
                            findings.push(self.finding(error, "Take tama's entries out by hand"));
                        }
                    }
                }
                WorktreeItem::Link(link) => self.remove_link(worktree, link, record)?,
                WorktreeItem::Folder(folder) => {
                    record.remove_created_folders(&InstallPath::in_worktree(worktree, folder));
                }
            }
        }
        files::remove_folder(&self.hooks_folder)?;
        Ok(findings)
    }

    /// The installed files that `git status` would list, each relative to its worktree.
    pub fn worktree_files(&self) -> Vec<(&Checkout, Utf8PathBuf)> {
        let mut found = Vec::new();
        for (worktree, item) in self.items() {
            if let Some(path) = self.installed_file(worktree, item) {
                found.push((worktree, path.relative));
            }
        }
        found
    }

    /// Whatever is missing or out of date.
    pub fn findings(&self) -> Vec<Finding> {
        let mut findings =
            outdated_hook_files(self.agent, &self.hooks_folder, &self.binary, REPAIR);
        for (worktree, item) in self.items() {
            match self.state(worktree, item) {
                ItemState::Installed => {}
                ItemState::Missing(problem) => findings.push(self.finding(problem, REPAIR)),
                ItemState::Blocked(finding) => findings.push(finding),
            }
        }
        findings
    }

    /// What the user must approve or switch on before the agent runs the installed hooks.
    pub fn required_user_actions(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        for (worktree, item) in self.items() {
            let WorktreeItem::Settings(settings) = item else {
                continue;
            };
            let Some(installed) = self.installed_settings(worktree, settings) else {
                continue;
            };
            findings.extend(required_user_action(self.env, self.agent, &installed));
        }
        // A linked worktree may be some other agent's, so that nobody would trust it for this one.
        findings.extend(self.link_user_action(&self.worktrees[0]));
        findings
    }

    fn items(&self) -> Vec<(&Checkout, WorktreeItem)> {
        let has_main = self.worktrees[0].worktree.is_main();
        let mut items = Vec::new();
        for worktree in &self.worktrees {
            for item in items_for(self.agent, has_main && !worktree.worktree.is_main()) {
                items.push((worktree, item));
            }
        }
        items
    }

    fn state(&self, worktree: &Checkout, item: WorktreeItem) -> ItemState {
        match item {
            WorktreeItem::Settings(settings) => self.settings_state(worktree, settings),
            WorktreeItem::Link(link) => self.link_state(worktree, link),
            WorktreeItem::Folder(folder) => folder_state(&worktree.root.join(folder)),
        }
    }

    fn installed_file(&self, worktree: &Checkout, item: WorktreeItem) -> Option<InstallPath> {
        match item {
            WorktreeItem::Settings(settings) => {
                let mut candidates = settings.candidates.iter();
                let file = candidates.find(|file| self.entries_in(worktree, **file).exist())?;
                self.writable_settings_path(worktree, *file).ok()
            }
            WorktreeItem::Link(link) => writable_link_path(worktree, link)
                .ok()
                .filter(|path| is_tamas_link(self.agent, &path.absolute(), link)),
            WorktreeItem::Folder(_) => None,
        }
    }

    fn finding(&self, problem: impl std::fmt::Display, remedy: &str) -> Finding {
        Finding::new(self.agent.name(), problem, remedy)
    }

    fn blocked(&self, cause: impl std::fmt::Display, remedy: &str) -> ItemState {
        let problem = format!("{} is not protected: {cause}", self.agent);
        ItemState::Blocked(self.finding(problem, remedy))
    }
}

fn write_hook_files(agent: Agent, folder: &Utf8Path, binary: &Utf8Path) -> Result<()> {
    for (name, text) in agent.hook_files(binary) {
        files::write(&folder.join(name), &text)?;
    }
    Ok(())
}

fn outdated_hook_files(
    agent: Agent,
    folder: &Utf8Path,
    binary: &Utf8Path,
    remedy: &str,
) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (name, expected) in agent.hook_files(binary) {
        let path = folder.join(name);
        if !files::read(&path).is_ok_and(|found| found == Some(expected)) {
            let problem = format!("{path} is missing or out of date");
            findings.push(Finding::new(agent.name(), problem, remedy));
        }
    }
    findings
}

fn required_user_action(env: &Env, agent: Agent, installed: &InstalledSettings) -> Option<Finding> {
    let settings = agent.registration().settings.as_ref()?;
    user_action_finding(agent, (settings.required_user_action)(env, installed))
}

fn user_action_finding(
    agent: Agent,
    checked: Result<Option<RequiredUserAction>>,
) -> Option<Finding> {
    match checked {
        Ok(None) => None,
        Ok(Some(action)) => Some(Finding::new(agent.name(), action.cause, action.remedy)),
        Err(error) => Some(Finding::new(agent.name(), error, "Correct that file")),
    }
}

fn folder_state(folder: &Utf8Path) -> ItemState {
    if files::is_present(folder) {
        ItemState::Installed
    } else {
        ItemState::Missing(format!("without {folder}, that worktree loads no hooks"))
    }
}

fn add_folder(worktree: &Checkout, folder: &str, record: &mut InstallRecord) -> Result<()> {
    let folder = InstallPath::in_worktree(worktree, folder);
    record.will_create(&folder);
    store::writing(&folder.absolute(), std::fs::create_dir(folder.absolute()))
}

/// Fails unless `real` is an untracked path of `worktree` itself, and not of a nested repository.
fn require_untracked(worktree: &Checkout, real: &Utf8Path) -> Result<InstallPath> {
    let innermost = Checkout::containing_resolved(real.parent().unwrap_or(real))?;
    let is_inside = innermost.is_some_and(|innermost| innermost.root == worktree.root);
    let relative = match real.strip_prefix(&worktree.root) {
        Ok(relative) if is_inside => relative,
        _ => {
            return Err(Error::refused(format!(
                "its settings lead to {real}, outside this checkout"
            )));
        }
    };
    if worktree.index_lists(relative)? {
        return Err(Error::refused(format!(
            "Git tracks {real}, and tama changes no tracked file"
        )));
    }
    Ok(InstallPath::in_worktree(worktree, relative))
}
