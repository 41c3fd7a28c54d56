//! Where Copilot CLI looks for hooks, and whether it would run them.

use camino::Utf8Path;

use super::copilot_home;
use crate::agents::payload::elements;
use crate::agents::registration::{
    InstalledLink, PluginLink, Registration, RequiredUserAction, SettingsSyntax, UserRegistration,
};
use crate::env::Env;
use crate::error::Result;

/// Copilot CLI loads every file in its folders of hooks, so tama has one of its own.
pub const REGISTRATION: Registration = Registration {
    home_folder: ".copilot",
    user: UserRegistration {
        folder: copilot_home,
        settings: None,
        link: Some(PluginLink {
            path: "hooks/tama.json",
            target: "copilot.json",
        }),
        sends_events_twice: true,
    },
    oldest_version: None,
    plugin_files: &[(
        "copilot.json",
        include_str!("../../../install/copilot.json"),
    )],
    settings: None,
    link: Some(PluginLink {
        path: ".github/hooks/tama.json",
        target: "copilot.json",
    }),
    check_link_is_loaded: Some(required_user_action),
    linked_worktree_folder: None,
    loads_only_in_root: false,
};

fn required_user_action(env: &Env, link: &InstalledLink) -> Result<Option<RequiredUserAction>> {
    let Some(home) = copilot_home(env) else {
        return Ok(None);
    };
    if let Some(action) = check_hooks_enabled(&home, link.worktree_root)? {
        return Ok(Some(action));
    }
    if link.is_in_home || is_trusted(env, &home, link.worktree_root)? {
        return Ok(None);
    }
    Ok(Some(RequiredUserAction {
        cause: "Copilot CLI runs unprotected until you trust this folder".into(),
        remedy: "Start copilot here and choose to remember the folder, or run: tama install --user --agent copilot".into(),
    }))
}

/// The most local file that sets `disableAllHooks` decides.
fn check_hooks_enabled(home: &Utf8Path, root: &Utf8Path) -> Result<Option<RequiredUserAction>> {
    for file in [
        root.join(".github/copilot/settings.local.json"),
        root.join(".github/copilot/settings.json"),
        home.join("settings.json"),
    ] {
        match SettingsSyntax::JsonWithComments.read(&file)?["disableAllHooks"].as_bool() {
            Some(true) => {
                return Ok(Some(RequiredUserAction {
                    cause: format!("{file} sets disableAllHooks, so Copilot CLI runs no hook"),
                    remedy: "Remove that setting".into(),
                }));
            }
            Some(false) => break,
            None => {}
        }
    }
    Ok(None)
}

fn is_trusted(env: &Env, home: &Utf8Path, root: &Utf8Path) -> Result<bool> {
    if env.var("COPILOT_ALLOW_ALL") == Some("true") {
        return Ok(true);
    }
    let config = SettingsSyntax::JsonWithComments.read(&home.join("config.json"))?;
    let mut folders = elements(&config["trustedFolders"]).iter();
    Ok(folders.any(|folder| {
        folder
            .as_str()
            .is_some_and(|folder| root.starts_with(folder))
    }))
}
