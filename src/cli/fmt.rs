use std::process::ExitCode;

use super::console::{Format, shortened};
use super::options::ForSession;
use crate::env::Env;
use crate::error::Result;
use crate::ops;

/// Format the files that this session has edited
///
/// Rust files are formatted with rustfmt, and others with the formatters in .tama/formatters.json.
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  tama fmt src/lib.rs")]
pub struct Args {
    #[command(flatten)]
    acting: ForSession,
    /// Format only these files or folders
    #[arg(value_name = "PATH")]
    paths: Vec<String>,
    #[command(flatten)]
    format: Format,
}

impl Args {
    pub fn run(self, env: &Env) -> Result<ExitCode> {
        let done = ops::fmt::run(env, self.acting.session.as_deref(), &self.paths)?;
        self.format.show(&done, |done| {
            let mut lines = shortened(
                done.formatted
                    .iter()
                    .map(|path| format!("formatted {path}")),
            );
            lines.extend(shortened(
                done.failures
                    .iter()
                    .map(|cause| format!("not formatted: {cause}")),
            ));
            if let Some(cause) = done.skipped {
                lines.push(format!("nothing is formatted: {cause}"));
            }
            if lines.is_empty() {
                lines.push("nothing is out of form".to_owned());
            }
            lines
        })?;
        Ok(if done.failures.is_empty() {
            ExitCode::SUCCESS
        } else {
            ExitCode::FAILURE
        })
    }
}
