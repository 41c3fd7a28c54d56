use std::process::ExitCode;

use crate::env::Env;
use crate::error::Result;
use crate::trial;

/// Run a command on HEAD plus only this session's edits
///
/// The tree is written out under .build/tama/ and reused, so builds stay warm. Ignored files of the
/// checkout are not in it. The command's output and exit status are passed on.
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  tama try -- cargo test\n  tama try --clean -- cargo test")]
pub struct Args {
    /// Run on HEAD alone, for a baseline
    #[arg(long)]
    clean: bool,
    /// Whose edits, by the session's id or a unique prefix [default: the caller's]
    #[arg(long, value_name = "ID", conflicts_with = "clean")]
    session: Option<String>,
    /// The program and its arguments
    #[arg(value_name = "COMMAND", required = true, trailing_var_arg = true)]
    command: Vec<String>,
}

impl Args {
    pub fn run(self, env: &Env) -> Result<ExitCode> {
        trial::run(env, self.session.as_deref(), self.clean, &self.command).map(ExitCode::from)
    }
}
