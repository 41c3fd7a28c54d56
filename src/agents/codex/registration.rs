//! Where Codex looks for hooks, and whether the user has trusted them.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::codex_home;
use crate::agents::payload::{elements, fields};
use crate::agents::registration::{
    HookSettings, InstalledSettings, Registration, RequiredUserAction, SettingsFile,
    SettingsSyntax, UserRegistration, check_byte_order_mark, runs_tama,
};
use crate::env::Env;
use crate::error::Result;
use crate::text::{hex, shell_word};

const HOOKS_JSON: SettingsFile = SettingsFile {
    path: ".codex/hooks.json",
    syntax: SettingsSyntax::Json,
};
const CONFIG_TOML: SettingsFile = SettingsFile {
    path: ".codex/config.toml",
    syntax: SettingsSyntax::Toml,
};

pub const REGISTRATION: Registration = Registration {
    home_folder: ".codex",
    user: UserRegistration {
        folder: codex_home,
        settings: Some(SettingsFile {
            path: "hooks.json",
            syntax: SettingsSyntax::Json,
        }),
        link: None,
        sends_events_twice: true,
    },
    oldest_version: None,
    plugin_files: &[],
    settings: Some(HookSettings {
        entries: include_str!("../../../install/codex.json"),
        candidates: &[HOOKS_JSON, CONFIG_TOML],
        in_every_worktree: false,
        required_user_action,
    }),
    link: None,
    check_link_is_loaded: None,
    linked_worktree_folder: Some(".codex"),
    loads_only_in_root: false,
};

fn required_user_action(
    env: &Env,
    installed: &InstalledSettings,
) -> Result<Option<RequiredUserAction>> {
    let unreadable = check_byte_order_mark(installed)?;
    let untrusted = check_trust(env, installed)?;
    Ok(unreadable.or(untrusted))
}

/// Codex silently skips a hook until the user has trusted both the hook and the project's folder.
fn check_trust(env: &Env, installed: &InstalledSettings) -> Result<Option<RequiredUserAction>> {
    let user_config = match codex_home(env) {
        Some(home) => SettingsSyntax::Toml.read(&home.join("config.toml"))?,
        None => Value::Null,
    };
    let root = installed.worktree_root.as_str();
    // The user's own hooks run in any folder.
    let is_users_file = installed.path.parent() == codex_home(env).as_deref();
    let untrusted = if !is_users_file && user_config["projects"][root]["trust_level"] != "trusted" {
        "this folder and tama's hooks"
    } else if !trusts_tamas_hooks(&user_config["hooks"]["state"], installed)? {
        "tama's hooks"
    } else {
        return Ok(None);
    };
    Ok(Some(RequiredUserAction {
        cause: format!("Codex runs unprotected until you trust {untrusted}"),
        remedy: format!(
            "Approve its prompts at the start of: codex --cd {}",
            shell_word(root)
        ),
    }))
}

/// `approvals` holds a hash of each trusted handler, under a key such as
/// `/repo/.codex/hooks.json:pre_tool_use:0:0`. The numbers are the positions of the group and the handler.
fn trusts_tamas_hooks(approvals: &Value, installed: &InstalledSettings) -> Result<bool> {
    let file = &installed.path;
    let settings = installed.syntax.read(file)?;
    for (event, groups) in fields(&settings["hooks"]) {
        let event = snake_case(event);
        for (group_index, group) in elements(groups).iter().enumerate() {
            for (handler_index, handler) in elements(&group["hooks"]).iter().enumerate() {
                let approval = &approvals[format!("{file}:{event}:{group_index}:{handler_index}")];
                if runs_tama(handler) && !approves(approval, &event, handler) {
                    return Ok(false);
                }
            }
        }
    }
    Ok(true)
}

fn approves(approval: &Value, event: &str, handler: &Value) -> bool {
    approval["trusted_hash"] == trust_hash(event, handler.clone()) && approval["enabled"] != false
}

/// The hash that Codex stores when the user trusts `handler`.
fn trust_hash(event: &str, mut handler: Value) -> String {
    handler["async"] = false.into();
    let mut declaration = json!({"event_name": event, "hooks": [handler]});
    declaration.sort_all_objects();
    format!("sha256:{}", hex(&Sha256::digest(declaration.to_string())))
}

/// Turns `PreToolUse` into `pre_tool_use`.
fn snake_case(event: &str) -> String {
    let mut name = String::new();
    for character in event.chars() {
        if character.is_uppercase() && !name.is_empty() {
            name.push('_');
        }
        name.extend(character.to_lowercase());
    }
    name
}
