use std::process::ExitCode;

use crate::env::Env;
use crate::error::Result;
use crate::ops;
use crate::ops::try_command::Tried;

/// Run a command in a copy of HEAD that has only this session's edits
///
/// The copy is outside the checkout and is reused, so builds are incremental. Of the checkout's ignored
/// files it has only node_modules and virtualenvs. The output and exit status are the command's.
#[derive(Debug, clap::Args)]
#[command(verbatim_doc_comment)]
#[command(after_help = "Example:\n  tama try -- cargo test\n  tama try --clean -- cargo test")]
pub struct Args {
    /// Run on HEAD alone, for a baseline
    #[arg(long)]
    clean: bool,
    /// Run on this branch alone, such as one that `tama branch` keeps
    #[arg(long, value_name = "NAME", conflicts_with_all = ["clean", "session"])]
    branch: Option<String>,
    /// The session, by its id or a unique prefix [default: the calling session]
    #[arg(long, value_name = "ID", conflicts_with = "clean")]
    session: Option<String>,
    /// Make what the command writes to this generated file the version that the session commits
    #[arg(long, value_name = "PATH", conflicts_with_all = ["clean", "branch"])]
    keep: Vec<String>,
    /// The program and its arguments
    #[arg(value_name = "COMMAND", required = true, trailing_var_arg = true)]
    command: Vec<String>,
}

impl Args {
    pub fn run(self, env: &Env) -> Result<ExitCode> {
        let tried = match &self.branch {
            Some(name) => Tried::Branch(name),
            None if self.clean => Tried::Head,
            None => Tried::Edits(self.session.as_deref()),
        };
        ops::try_command::run(env, tried, &self.keep, &self.command).map(ExitCode::from)
    }
}
