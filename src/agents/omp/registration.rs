//! Where OMP looks for hooks.

use camino::{Utf8Path, Utf8PathBuf};

use crate::agents::pi_family::EXTENSION_MODULE;
use crate::agents::registration::{
    ASK_MODULE, HookSettings, PluginLink, Registration, SettingsFile, SettingsSyntax,
    UserRegistration,
};
use crate::env::Env;

/// tama is installed as a plugin, because OMP loads no other kind of extension when it starts in a subdirectory.
pub const REGISTRATION: Registration = Registration {
    home_folder: ".omp",
    user: UserRegistration {
        folder: user_folder,
        settings: Some(SettingsFile {
            path: "plugins/omp-plugins.lock.json",
            syntax: SettingsSyntax::Json,
        }),
        link: Some(PluginLink {
            path: "plugins/node_modules/tama",
            target: "",
        }),
        sends_events_twice: false,
    },
    oldest_version: None,
    plugin_files: &[
        (
            "package.json",
            include_str!("../../../install/omp-package.json"),
        ),
        ("omp.js", include_str!("../../../hooks/omp.js")),
        EXTENSION_MODULE,
        ASK_MODULE,
    ],
    settings: Some(HookSettings {
        entries: include_str!("../../../install/omp.json"),
        candidates: &[SettingsFile {
            path: ".omp/plugins/omp-plugins.lock.json",
            syntax: SettingsSyntax::Json,
        }],
        in_every_worktree: true,
        required_user_action: |_, _| Ok(None),
    }),
    link: Some(PluginLink {
        path: ".omp/plugins/node_modules/tama",
        target: "",
    }),
    check_link_is_loaded: None,
    linked_worktree_folder: None,
    loads_only_in_root: false,
};

/// OMP uses `$XDG_DATA_HOME/omp` only once `omp config migrate` has created it.
fn user_folder(env: &Env) -> Option<Utf8PathBuf> {
    if let Some(data) = env.var("XDG_DATA_HOME").map(Utf8Path::new)
        && data.join("omp").is_dir()
    {
        return Some(data.join("omp"));
    }
    Some(env.home()?.join(env.var("PI_CONFIG_DIR").unwrap_or(".omp")))
}
