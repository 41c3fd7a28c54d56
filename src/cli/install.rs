use std::process::ExitCode;

use camino::Utf8PathBuf;
use clap::Args;

use super::console::Format;
use crate::agents::Agent;
use crate::env::Env;
use crate::error::Result;
use crate::git::Checkout;
use crate::install;

/// Protect a checkout: add tama's Git hooks and register it with the agents
#[derive(Debug, Args)]
#[command(after_help = "Example:\n  tama install --agent claude --agent codex")]
pub struct Install {
    /// The checkout, or any folder in it
    #[arg(long, value_name = "PATH", default_value = ".")]
    repository: Utf8PathBuf,
    /// Register with this agent only; may be repeated [default: each one found on the machine]
    #[arg(long = "agent", value_name = "NAME")]
    agents: Vec<Agent>,
    #[command(flatten)]
    format: Format,
}

impl Install {
    pub fn run(self, env: &Env) -> Result<ExitCode> {
        let checkout = Checkout::find(&env.absolute(&self.repository)?)?;
        let done = install::install(env, &checkout, &self.agents)?;
        self.format.show(&done, |done| vec![format!("tama protects {}", done.repository)])?;
        Ok(ExitCode::SUCCESS)
    }
}
