//! Where Claude Code looks for hooks.

use crate::agents::registration::{
    HookSettings, InstalledSettings, Registration, RequiredUserAction, SettingsFile,
    SettingsSyntax, UserRegistration, folder_from,
};
use crate::env::Env;
use crate::error::Result;

const SHARED_SETTINGS: SettingsFile = SettingsFile {
    path: ".claude/settings.json",
    syntax: SettingsSyntax::Json,
};
/// The only file that Claude Code also loads in subdirectories and linked worktrees.
const LOCAL_SETTINGS: SettingsFile = SettingsFile {
    path: ".claude/settings.local.json",
    syntax: SettingsSyntax::Json,
};

pub const REGISTRATION: Registration = Registration {
    home_folder: ".claude",
    user: UserRegistration {
        folder: |env| folder_from(env, "CLAUDE_CONFIG_DIR", ".claude"),
        settings: Some(SettingsFile {
            path: "settings.json",
            syntax: SettingsSyntax::Json,
        }),
        link: None,
        sends_events_twice: false,
    },
    // Older ones ignore a hook's `args`.
    oldest_version: Some([2, 1, 139]),
    plugin_files: &[],
    settings: Some(HookSettings {
        // Copilot CLI runs these entries too, and prefers `bash` to `command`, which it would give to a
        // shell unquoted. Only at a session's start has tama anything to tell it.
        entries: include_str!("../../../install/claude.json"),
        candidates: &[LOCAL_SETTINGS],
        in_every_worktree: false,
        required_user_action: check_hooks_enabled,
    }),
    link: None,
    check_link_is_loaded: None,
    linked_worktree_folder: None,
    loads_only_in_root: false,
};

/// The most local file that sets `disableAllHooks` decides.
fn check_hooks_enabled(
    env: &Env,
    installed: &InstalledSettings,
) -> Result<Option<RequiredUserAction>> {
    let mut files = vec![
        installed.path.clone(),
        installed.worktree_root.join(SHARED_SETTINGS.path),
    ];
    if let Some((file, _)) = REGISTRATION.user.settings_file(env) {
        files.push(file);
    }
    for file in files {
        // Claude Code skips a file that it cannot parse.
        let settings = SettingsSyntax::Json.read(&file).unwrap_or_default();
        match settings["disableAllHooks"].as_bool() {
            Some(true) => {
                return Ok(Some(RequiredUserAction {
                    cause: format!("{file} sets disableAllHooks, so Claude Code runs no hook"),
                    remedy: "Remove that setting".into(),
                }));
            }
            Some(false) => break,
            None => {}
        }
    }
    Ok(None)
}
