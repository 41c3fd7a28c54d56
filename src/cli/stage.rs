use super::console::{Format, shortened};
use super::options::Edits;
use crate::env::Env;
use crate::error::Result;
use crate::ops;

/// Stage one session's edits, and nobody else's, for a plain `git commit`
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  tama stage && git commit -m 'Add two numbers'")]
pub struct Args {
    #[command(flatten)]
    edits: Edits,
    /// Show what would be staged, and change nothing
    #[arg(long)]
    inspect: bool,
    #[command(flatten)]
    format: Format,
}

impl Args {
    pub fn run(self, env: &Env) -> Result<()> {
        let verb = if self.inspect {
            "would stage"
        } else {
            "staged"
        };
        let session = self.edits.session.as_deref();
        let staged = ops::stage::run(env, session, &self.edits.paths, self.inspect)?;
        self.format.show(&staged, |staged| {
            let mut lines = shortened(staged.paths.iter().map(|path| format!("{verb} {path}")));
            lines.extend(shortened(
                staged
                    .problems
                    .iter()
                    .map(|problem| format!("cannot stage {problem}")),
            ));
            if lines.is_empty() {
                lines.push(format!(
                    "session {} has no uncommitted edits",
                    staged.session
                ));
            }
            lines
        })
    }
}
