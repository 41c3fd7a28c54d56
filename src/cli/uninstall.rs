use std::process::ExitCode;

use camino::Utf8PathBuf;
use clap::Args;

use super::console::{BAD, Format};
use super::install::{exit_code, format_finding};
use crate::env::Env;
use crate::error::Result;
use crate::git::Checkout;
use crate::install::user::UserRemoval;
use crate::install::{self, Removal};
use crate::model::Agent;
use crate::text::{listed_in_full, printable};

/// Remove tama from a checkout, and restore your hooks and settings
///
/// Only the operator can. Records of uncommitted edits are kept, and a later install picks them up.
#[derive(Debug, Args)]
#[command(after_help = "Example:\n  tama uninstall --agent gemini")]
pub struct Uninstall {
    /// The checkout, or any folder in it
    #[arg(long, value_name = "PATH", default_value = ".")]
    repository: Utf8PathBuf,
    /// Only undo `tama install --user`
    #[arg(long, conflicts_with = "repository")]
    user: bool,
    /// Unregister only this agent and keep the Git hooks; may be repeated
    #[arg(long = "agent", value_name = "NAME")]
    agents: Vec<Agent>,
    #[command(flatten)]
    format: Format,
}

impl Uninstall {
    pub fn run(self, env: &Env) -> Result<ExitCode> {
        if self.user {
            let removal = install::user::uninstall(env, &self.agents)?;
            self.format.show(&removal, user_report)?;
            return Ok(exit_code(&removal.problems));
        }
        let checkout = Checkout::named(env, &self.repository)?;
        let removal = install::uninstall(env, &checkout, &self.agents)?;
        self.format.show(&removal, report)?;
        Ok(exit_code(&removal.problems))
    }
}

fn report(removal: &Removal) -> Vec<String> {
    let mut lines = vec![printable(&summary(removal)).into_owned()];
    for folder in &removal.kept {
        let folder = printable(folder.as_str());
        lines.push(format!(
            "{folder} stays, because it records uncommitted edits"
        ));
    }
    for note in &removal.notes {
        lines.push(printable(note).into_owned());
    }
    for finding in &removal.problems {
        lines.push(format_finding(BAD, finding));
    }
    lines
}

fn user_report(removal: &UserRemoval) -> Vec<String> {
    let mut lines = Vec::new();
    if !removal.agents.is_empty() {
        let agents = listed_in_full(&removal.agents);
        lines.push(format!("unregistered {agents} in your home folder"));
        lines.push(
            "A checkout that relied on that is protected again once you run tama install in it."
                .into(),
        );
    } else if removal.problems.is_empty() {
        lines.push("no such agent was registered in your home folder".into());
    }
    for finding in &removal.problems {
        lines.push(format_finding(BAD, finding));
    }
    lines
}

fn summary(removal: &Removal) -> String {
    let root = &removal.repository;
    if !removal.was_installed {
        format!("tama was not installed in {root}")
    } else if !removal.still_protected {
        format!("tama is removed from {root}")
    } else if removal.agents.is_empty() {
        format!("no such agent was registered in {root}")
    } else {
        let agents = listed_in_full(&removal.agents);
        format!("unregistered {agents} in {root}; the Git hooks stay")
    }
}
