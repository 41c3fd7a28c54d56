use crate::cli::console::{Format, shortened};
use crate::cli::options::ForSession;
use crate::env::Env;
use crate::error::Result;
use crate::model::Oid;
use crate::ops;

/// Claim unowned changes, or an ended session's edits, for this session
///
/// A change is unowned if no session is known to have made it, so it may be a person's work. Adopt
/// only what this session made or was asked to commit.
#[derive(Debug, clap::Args)]
#[command(verbatim_doc_comment)]
#[command(after_help = "Example:\n  tama session adopt --path src/generated.rs")]
#[group(skip)]
#[command(group = clap::ArgGroup::new("what").required(true))]
pub struct Args {
    /// A file or a folder with unowned changes; may be repeated
    #[arg(long, value_name = "P", num_args = 1.., group = "what")]
    path: Vec<String>,
    /// An ended session, by its id or a unique prefix
    #[arg(long, value_name = "ID", group = "what")]
    from: Option<String>,
    /// Every change that was made while this session's programs ran, with no sign of who made it
    #[arg(long, group = "what")]
    unconfirmed: bool,
    /// A commit of the operator's or of an ended session, in order to amend or drop it; may be repeated
    #[arg(long, value_name = "REV", num_args = 1.., group = "what")]
    commit: Vec<String>,
    #[command(flatten)]
    acting: ForSession,
    #[command(flatten)]
    format: Format,
}

impl Args {
    fn adopt_commits(&self, env: &Env) -> Result<()> {
        let adopted = ops::adopt_commits::run(env, &self.commit)?;
        self.format.show(&adopted, |adopted| {
            let line =
                |id: &Oid| format!("commit {} is now session {}'s", id.short(), adopted.session);
            shortened(adopted.commits.iter().map(line))
        })
    }

    pub fn run(self, env: &Env) -> Result<()> {
        if !self.commit.is_empty() {
            return self.adopt_commits(env);
        }
        let adoption = ops::adopt::run(
            env,
            self.acting.session.as_deref(),
            &self.path,
            self.from.as_deref(),
            self.unconfirmed,
        )?;
        self.format.show(&adoption, |adoption| {
            let session = &adoption.session;
            let mut lines = Vec::new();
            for path in &adoption.adopted {
                lines.push(format!(
                    "the unowned change of {path} is now session {session}'s",
                    session = session.short()
                ));
            }
            for handover in &adoption.handovers {
                lines.push(super::handover::line(handover));
            }
            shortened(lines)
        })
    }
}
