//! Where OpenCode looks for hooks.

use crate::agents::registration::{
    ASK_MODULE, PluginLink, Registration, UserRegistration, folder_from,
};

pub const REGISTRATION: Registration = Registration {
    home_folder: ".config/opencode",
    user: UserRegistration {
        folder: |env| Some(folder_from(env, "XDG_CONFIG_HOME", ".config")?.join("opencode")),
        settings: None,
        link: Some(PluginLink {
            path: "plugins/tama.js",
            target: "opencode.js",
        }),
        sends_events_twice: false,
    },
    oldest_version: None,
    plugin_files: &[
        ("opencode.js", include_str!("../../../hooks/opencode.js")),
        ASK_MODULE,
    ],
    settings: None,
    link: Some(PluginLink {
        path: ".opencode/plugins/tama.js",
        target: "opencode.js",
    }),
    check_link_is_loaded: None,
    linked_worktree_folder: None,
    loads_only_in_root: false,
};
