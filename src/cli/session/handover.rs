use crate::cli::console::{Format, shortened};
use crate::env::Env;
use crate::error::Result;
use crate::messages;
use crate::model::Handover;
use crate::ops;
use crate::text::listed;

/// Pass a file's lease, and the uncommitted edits in it, to another session
///
/// Only a running session itself can hand over its edits. Anyone can hand over those of a session that
/// has ended. The receiver's commit names the giver as a co-author.
#[derive(Debug, clap::Args)]
#[command(verbatim_doc_comment)]
#[command(
    after_help = "Example:\n  tama session handover --path src/main.rs --from first-session --to second-session"
)]
pub struct Args {
    /// The file
    #[arg(
        long,
        value_name = "P",
        allow_hyphen_values = true,
        required_unless_present = "all"
    )]
    path: Option<String>,
    /// Every file that the session has edited, which keeps a change in one piece
    #[arg(long, conflicts_with = "path")]
    all: bool,
    /// The session that holds it, by its id or a unique prefix
    #[arg(long, value_name = "A", allow_hyphen_values = true)]
    from: String,
    /// The session that receives it
    #[arg(long, value_name = "B", allow_hyphen_values = true)]
    to: String,
    #[command(flatten)]
    format: Format,
}

impl Args {
    pub fn run(self, env: &Env) -> Result<()> {
        let Some(path) = &self.path else {
            let done = ops::handover::everything(env, &self.from, &self.to)?;
            return self.format.show(&done.handovers, |handovers| {
                shortened(handovers.iter().map(line))
            });
        };
        let done = ops::handover::one_file(env, path, &self.from, &self.to)?;
        self.format.show(&done.handovers[0], |handover| {
            let mut lines = vec![line(handover)];
            if !done.kept.is_empty() {
                lines.push(format!(
                    "session {} keeps its edits of {}. If they are part of the same change, pass them too with: {}",
                    handover.from,
                    listed(&done.kept, 10),
                    messages::commands::handover_all(&handover.from, &handover.to)
                ));
            }
            lines
        })
    }
}

pub fn line(handover: &Handover) -> String {
    let Handover {
        path,
        from,
        to,
        content_sha256,
        ..
    } = handover;
    format!(
        "session {from}'s edits of {path} pass to session {to} (content {content_sha256}); its commit carries them with \
         {from} as co-author"
    )
}
