//! The symlink by which an agent finds tama's plugin.

use camino::Utf8Path;

use super::{AgentInstaller, ItemState, require_untracked, user_action_finding};
use crate::agents::registration::{InstalledLink, PluginLink};
use crate::env::Env;
use crate::error::Result;
use crate::git::{Checkout, resolve_links};
use crate::install::files;
use crate::install::finding::Finding;
use crate::install::record::{InstallPath, InstallRecord};
use crate::model::Agent;
use crate::store;

impl AgentInstaller<'_> {
    pub(super) fn link_state(&self, worktree: &Checkout, link: PluginLink) -> ItemState {
        const REMEDY: &str = "Move it away, then run: tama install";
        let path = worktree.root.join(link.path);
        let is_linked = leads_to(&path, &self.hooks_folder.join(link.target));
        if is_linked || (!files::is_present(&path) && has_user_link(self.env, self.agent)) {
            return ItemState::Installed;
        }
        if let Err(error) = writable_link_path(worktree, link) {
            return self.blocked(error, REMEDY);
        }
        if files::is_present(&path) && !is_tamas_link(self.agent, &path, link) {
            return self.blocked(format!("{path} is not tama's"), REMEDY);
        }
        ItemState::Missing(format!("{path} does not lead to tama's plugin"))
    }

    pub(super) fn add_link(
        &self,
        worktree: &Checkout,
        link: PluginLink,
        record: &mut InstallRecord,
    ) -> Result<()> {
        let path = writable_link_path(worktree, link)?;
        record.will_create(&path);
        let path = path.absolute();
        let folder = path.parent().unwrap_or(&path);
        let target = files::relative(folder, &self.hooks_folder.join(link.target));
        files::symlink(&path, &target)
    }

    /// What the user must approve or switch on before the agent loads the link in `worktree`.
    pub(super) fn link_user_action(&self, worktree: &Checkout) -> Option<Finding> {
        let check = self.agent.registration().check_link_is_loaded?;
        let installed = InstalledLink {
            worktree_root: &worktree.root,
            is_in_home: has_user_link(self.env, self.agent),
        };
        user_action_finding(self.agent, check(self.env, &installed))
    }

    pub(super) fn remove_link(
        &self,
        worktree: &Checkout,
        link: PluginLink,
        record: &InstallRecord,
    ) -> Result<()> {
        let Ok(path) = writable_link_path(worktree, link) else {
            return Ok(());
        };
        if is_tamas_link(self.agent, &path.absolute(), link) {
            store::remove(&path.absolute())?;
        }
        record.remove_created_folders(&path);
        Ok(())
    }
}

/// Resolves the symlinks in the link's folder, but not the link itself.
pub(super) fn writable_link_path(worktree: &Checkout, link: PluginLink) -> Result<InstallPath> {
    let (folder, name) = link
        .path
        .rsplit_once('/')
        .expect("links lie in the agent's folder");
    let real = resolve_links(&worktree.root.join(folder))?.join(name);
    require_untracked(worktree, &real)
}

/// Also true for a link that dangles because the worktree was moved.
pub(super) fn is_tamas_link(agent: Agent, path: &Utf8Path, link: PluginLink) -> bool {
    let suffix = Utf8Path::new("tama/hooks")
        .join(agent.name())
        .join(link.target);
    path.read_link()
        .is_ok_and(|target| target.ends_with(suffix))
}

pub(super) fn leads_to(link: &Utf8Path, target: &Utf8Path) -> bool {
    resolve_links(link).is_ok_and(|found| found == target)
}

/// Whether `agent` finds a link to tama's plugin when it starts in `checkout`.
pub fn has_link(env: &Env, agent: Agent, checkout: &Checkout) -> bool {
    let link = agent.registration().link;
    link.is_some_and(|link| checkout.root.join(link.path).exists()) || has_user_link(env, agent)
}

/// Whether `tama install --user` has linked the plugin, so that a worktree needs no link of its own.
fn has_user_link(env: &Env, agent: Agent) -> bool {
    let user = &agent.registration().user;
    let (Some(folder), Some(link)) = ((user.folder)(env), user.link) else {
        return false;
    };
    let path = folder.join(link.path);
    is_tamas_link(agent, &path, link) && path.exists()
}
