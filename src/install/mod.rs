//! Puts tama's hooks into a checkout, takes them out again, and checks that they run.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use camino::Utf8PathBuf;
use serde::Serialize;

use crate::agents::Agent;
use crate::env::{Env, utf8};
use crate::error::{Context, Result};
use crate::git::Checkout;
use crate::store::{self, Durability};
use crate::text::shell_word;

const GIT_HOOKS: [(&str, &str); 3] = [
    ("pre-commit", include_str!("../../hooks/git/pre-commit")),
    ("prepare-commit-msg", include_str!("../../hooks/git/prepare-commit-msg")),
    ("reference-transaction", include_str!("../../hooks/git/reference-transaction")),
];

#[derive(Debug, Serialize)]
pub struct Installation {
    pub repository: Utf8PathBuf,
}

pub fn install(_env: &Env, checkout: &Checkout, _agents: &[Agent]) -> Result<Installation> {
    let binary = utf8(std::env::current_exe().cannot("find", "tama's own program")?)?;
    for (name, script) in GIT_HOOKS {
        let (shim, slot) = (checkout.installed_dir().join(name), checkout.common_dir.join("hooks").join(name));
        store::replace(&shim, script.replace("@TAMA@", &shell_word(binary.as_str())).as_bytes(), Durability::Written)?;
        store::writing(&shim, fs::set_permissions(&shim, fs::Permissions::from_mode(0o755)))?;
        if !slot.exists() {
            store::writing(&slot, std::os::unix::fs::symlink(format!("../tama/hooks/{name}"), &slot))?;
        }
    }
    Ok(Installation { repository: checkout.root.clone() })
}

fn runs_own(checkout: &Checkout, name: &str) -> bool {
    let hook = checkout.common_dir.join("hooks").join(name);
    hook.exists() && !hook.is_symlink()
}

/// Whether any pre-commit hook besides tama's would run.
pub fn runs_own_commit_hooks(checkout: &Checkout) -> bool {
    runs_own(checkout, "pre-commit")
}

/// Whether any prepare-commit-msg or commit-msg hook besides tama's would run.
pub fn runs_own_message_hooks(checkout: &Checkout) -> bool {
    runs_own(checkout, "prepare-commit-msg") || runs_own(checkout, "commit-msg")
}

/// A sentence with the remedy, when Git would no longer run tama's hooks.
pub fn displaced_hooks(checkout: &Checkout) -> Result<Option<String>> {
    let told = |path| format!("Git runs the hooks in {path}, and not tama's. The operator runs: tama doctor --repair");
    Ok(checkout.setting("core.hooksPath")?.map(told))
}
