//! Where Gemini CLI looks for hooks.

use crate::agents::registration::{
    HookSettings, Registration, SettingsFile, SettingsSyntax, UserRegistration,
    check_byte_order_mark, folder_from,
};

const SETTINGS: SettingsFile = SettingsFile {
    path: ".gemini/settings.json",
    syntax: SettingsSyntax::JsonWithComments,
};

pub const REGISTRATION: Registration = Registration {
    home_folder: ".gemini",
    user: UserRegistration {
        folder: |env| Some(folder_from(env, "GEMINI_CLI_HOME", "")?.join(".gemini")),
        settings: Some(SettingsFile {
            path: "settings.json",
            syntax: SettingsSyntax::JsonWithComments,
        }),
        link: None,
        sends_events_twice: false,
    },
    oldest_version: None,
    plugin_files: &[],
    settings: Some(HookSettings {
        entries: include_str!("../../../install/gemini.json"),
        candidates: &[SETTINGS],
        in_every_worktree: true,
        required_user_action: |_, installed| check_byte_order_mark(installed),
    }),
    link: None,
    check_link_is_loaded: None,
    linked_worktree_folder: None,
    loads_only_in_root: true,
};
