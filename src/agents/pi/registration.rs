//! Where pi looks for extensions, and whether the user has trusted the folder.

use super::pi_home;
use crate::agents::pi_family::EXTENSION_MODULE;
use crate::agents::registration::{
    ASK_MODULE, InstalledLink, PluginLink, Registration, RequiredUserAction, SettingsSyntax,
    UserRegistration,
};
use crate::env::Env;
use crate::error::Result;

pub const REGISTRATION: Registration = Registration {
    home_folder: ".pi",
    user: UserRegistration {
        folder: pi_home,
        settings: None,
        link: Some(PluginLink {
            path: "extensions/tama.js",
            target: "pi.js",
        }),
        sends_events_twice: false,
    },
    oldest_version: None,
    plugin_files: &[
        ("pi.js", include_str!("../../../hooks/pi.js")),
        EXTENSION_MODULE,
        ASK_MODULE,
    ],
    settings: None,
    link: Some(PluginLink {
        path: ".pi/extensions/tama.js",
        target: "pi.js",
    }),
    check_link_is_loaded: Some(check_trust),
    linked_worktree_folder: None,
    loads_only_in_root: true,
};

/// pi loads a folder's extensions only if it is trusted. The decision for the nearest folder counts.
fn check_trust(env: &Env, link: &InstalledLink) -> Result<Option<RequiredUserAction>> {
    let Some(home) = pi_home(env).filter(|_| !link.is_in_home) else {
        return Ok(None);
    };
    let decisions = SettingsSyntax::Json.read(&home.join("trust.json"))?;
    let mut folders = link.worktree_root.ancestors();
    let is_trusted = match folders.find_map(|folder| decisions[folder.as_str()].as_bool()) {
        Some(decision) => decision,
        None => {
            let settings = SettingsSyntax::JsonWithComments.read(&home.join("settings.json"))?;
            settings["defaultProjectTrust"] == "always"
        }
    };
    Ok((!is_trusted).then(|| RequiredUserAction {
        cause: "pi runs unprotected until you trust this folder".into(),
        remedy: "Start pi here and choose Trust, or run: tama install --user --agent pi".into(),
    }))
}
