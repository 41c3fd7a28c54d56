//! Describes where an agent looks for hooks. `install/` does the writing.

mod json;
mod syntax;
mod toml;

use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use serde_json::Value;

use crate::env::Env;
use crate::error::{Context, Result};
use crate::model::Agent;
use crate::text::shell_word;
pub use syntax::SettingsSyntax;

/// The file, among an agent's hook files, that shows what goes into its settings.
const ENTRIES_FILE: &str = "entries.json";
/// The module through which the JavaScript plugins run tama.
pub(super) const ASK_MODULE: (&str, &str) = ("ask.js", include_str!("../../../hooks/ask.js"));
/// Part of every shell command that tama registers, so it also tells those from the user's.
const BINARY_MISSING: &str = "is missing, so tama cannot protect this checkout";

pub struct Registration {
    /// The agent's folder in the user's home. If it exists, the agent is used on this machine.
    pub home_folder: &'static str,
    pub user: UserRegistration,
    /// The first version of the agent that runs the hooks, if that is known.
    pub oldest_version: Option<[u32; 3]>,
    /// The name and template of each file that goes into `.git/tama/hooks/<agent>/`.
    pub plugin_files: &'static [(&'static str, &'static str)],
    pub settings: Option<HookSettings>,
    pub link: Option<PluginLink>,
    /// Checks whether anything keeps the agent from loading [`Self::link`] once it is installed.
    pub check_link_is_loaded: Option<LinkCheck>,
    /// A folder that must exist in a linked worktree for the agent to load the main worktree's settings.
    pub linked_worktree_folder: Option<&'static str>,
    /// Whether the agent misses a checkout's hooks if it starts in a subdirectory, which tama cannot check.
    pub loads_only_in_root: bool,
}

/// Where `tama install --user` registers. The agent loads these for every repository.
pub struct UserRegistration {
    /// The agent's folder for the user's settings, which an environment variable may move.
    pub folder: fn(&Env) -> Option<Utf8PathBuf>,
    /// The file in that folder that takes the entries of [`Registration::settings`].
    pub settings: Option<SettingsFile>,
    pub link: Option<PluginLink>,
    /// Whether tama gets each event twice if the checkout has a registration too.
    pub sends_events_twice: bool,
}

impl UserRegistration {
    pub fn settings_file(&self, env: &Env) -> Option<(Utf8PathBuf, SettingsSyntax)> {
        let file = self.settings?;
        Some(((self.folder)(env)?.join(file.path), file.syntax))
    }
}

/// The folder that `variable` names, or else `default` in the user's home.
pub fn folder_from(env: &Env, variable: &str, default: &str) -> Option<Utf8PathBuf> {
    match env.var(variable) {
        Some(folder) => Some(folder.into()),
        None => Some(env.home()?.join(default)),
    }
}

/// The entries that tama adds to one of the agent's settings files.
pub struct HookSettings {
    /// The entries, as a JSON template.
    pub entries: &'static str,
    /// Files in a worktree, best first. The first that Git does not track is used.
    pub candidates: &'static [SettingsFile],
    /// False if linked worktrees load the main worktree's file.
    pub in_every_worktree: bool,

    /// Checks whether anything keeps the agent from running the entries once they are installed.
    pub required_user_action: fn(&Env, &InstalledSettings) -> Result<Option<RequiredUserAction>>,
}

#[derive(Debug, Clone, Copy)]
pub struct SettingsFile {
    /// Relative to the worktree, or to [`UserRegistration::folder`].
    pub path: &'static str,
    pub syntax: SettingsSyntax,
}

/// A symlink by which the agent finds tama's plugin.
#[derive(Debug, Clone, Copy)]
pub struct PluginLink {
    pub path: &'static str,
    /// The name of one of the plugin files, or empty for their folder.
    pub target: &'static str,
}

/// A settings file that holds tama's entries, and the worktree that uses it.
pub struct InstalledSettings<'a> {
    pub worktree_root: &'a Utf8Path,
    pub path: Utf8PathBuf,
    pub syntax: SettingsSyntax,
}

pub type LinkCheck = fn(&Env, &InstalledLink) -> Result<Option<RequiredUserAction>>;

/// A worktree in which an agent has a link to tama's plugin.
pub struct InstalledLink<'a> {
    pub worktree_root: &'a Utf8Path,
    /// Whether there is one in the user's home, which the agent loads in any folder.
    pub is_in_home: bool,
}

/// Why an agent does not run the installed hooks, and what the user must do about it.
pub struct RequiredUserAction {
    pub cause: String,
    pub remedy: String,
}

/// A check for the agents whose JSON parser rejects a byte order mark.
pub(super) fn check_byte_order_mark(
    settings: &InstalledSettings,
) -> Result<Option<RequiredUserAction>> {
    let path = &settings.path;
    let bytes = fs::read(path).cannot("read", path)?;
    if settings.syntax == SettingsSyntax::Toml || !bytes.starts_with("\u{feff}".as_bytes()) {
        return Ok(None);
    }
    Ok(Some(RequiredUserAction {
        cause: format!("{path} starts with a byte order mark, so the agent cannot read its hooks"),
        remedy: "Save it as UTF-8 without one".into(),
    }))
}

impl Agent {
    pub fn registration(self) -> &'static Registration {
        &self.description().registration
    }

    /// The files in a worktree through which this agent may be registered.
    pub fn registration_files(self) -> Vec<&'static str> {
        let registration = self.registration();
        let mut paths = Vec::new();
        if let Some(settings) = &registration.settings {
            paths.extend(settings.candidates.iter().map(|file| file.path));
        }
        if let Some(link) = registration.link {
            paths.push(link.path);
        }
        paths
    }

    /// The name and text of each file that goes into `.git/tama/hooks/<agent>/`.
    pub fn hook_files(self, binary: &Utf8Path) -> Vec<(&'static str, String)> {
        let registration = self.registration();
        let mut files = Vec::new();
        for (name, template) in registration.plugin_files {
            files.push((*name, self.fill_template(template, binary)));
        }
        if let Some(settings) = &registration.settings {
            files.push((ENTRIES_FILE, self.fill_template(settings.entries, binary)));
        }
        files
    }

    /// What goes into the agent's settings file. It is an empty object if the agent has none.
    pub fn settings_entries(self, binary: &Utf8Path) -> Value {
        let text = match &self.registration().settings {
            Some(settings) => self.fill_template(settings.entries, binary),
            None => "{}".to_owned(),
        };
        serde_json::from_str(&text).expect("the templates are JSON")
    }

    /// Replaces the placeholders. `@TAMA_WORD@` is part of a shell command, and each of the others is a
    /// whole string literal in JSON or JavaScript.
    fn fill_template(self, template: &str, binary: &Utf8Path) -> String {
        let literal = |text: &str| Value::from(text).to_string();
        // Exit status 2 refuses a tool call. At the end of a turn it would restart the model for ever,
        // so those events get status 1, which only warns.
        let run_or_refuse = self.hook_command(binary, 2);
        let run_or_warn = self.hook_command(binary, 1);
        let escaped_word = literal(&shell_word(binary.as_str()));
        template
            .replace("@TAMA_WORD@", &escaped_word[1..escaped_word.len() - 1])
            .replace("\"@RUN_OR_REFUSE@\"", &literal(&run_or_refuse))
            .replace("\"@RUN_OR_WARN@\"", &literal(&run_or_warn))
            .replace("\"@TAMA@\"", &literal(binary.as_str()))
    }

    /// A command that means the same in bash, zsh and fish. `exec` makes the agent the hook's parent
    /// process, which is how tama finds it.
    fn hook_command(self, binary: &Utf8Path, status_if_missing: u8) -> String {
        let message = format!(
            "tama: {binary} {BINARY_MISSING}. The operator reinstalls tama and runs: tama install"
        );
        let message = shell_word(&message);
        let binary = shell_word(binary.as_str());
        format!(
            "test -x {binary} && exec {binary} hook {self}; echo {message} >&2; exit {status_if_missing}"
        )
    }
}

/// Whether `handler`, one hook in an agent's settings, runs tama: this binary or one installed earlier.
pub(super) fn runs_tama(handler: &Value) -> bool {
    let command = handler["command"].as_str().unwrap_or_default();
    let program = Utf8Path::new(command).file_name().unwrap_or_default();
    command.contains(BINARY_MISSING)
        || (program.starts_with("tama") && handler["args"][0] == "hook")
}
