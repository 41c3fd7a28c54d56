use super::console::{Format, shortened};
use super::options::Edits;
use crate::env::Env;
use crate::error::Result;
use crate::ops;
use crate::ops::restore::{ListedVersion, RestoreTarget, Restored, RestoredAs};

/// How many digits of a version's SHA-256 are shown.
const ID_LENGTH: usize = 12;

/// Bring back uncommitted work after a reset, a clean or an overwrite
///
/// A session gets its own lost edits back. The operator gets back what a session's call last
/// destroyed, or with --session, that session's lost edits. A file's current contents are saved
/// first, so a restore can be undone.
#[derive(Debug, clap::Args)]
#[command(verbatim_doc_comment)]
#[command(after_help = "Example:\n  tama restore\n  tama restore --list src/lib.rs")]
pub struct Args {
    #[command(flatten)]
    edits: Edits,
    /// List the recorded versions, newest first, and change nothing
    #[arg(long)]
    list: bool,
    /// Restore exactly this version, as shown by --list
    #[arg(long, value_name = "VERSION", conflicts_with_all = ["list", "session"])]
    version: Option<String>,
    /// Undo what one call cost others, as shown by tama status: files, and dropped or taken commits
    #[arg(long, value_name = "ID", conflicts_with_all = ["list", "session", "version"])]
    loss: Option<String>,
    #[command(flatten)]
    format: Format,
}

impl Args {
    pub fn run(self, env: &Env) -> Result<()> {
        let session = self.edits.session.as_deref();
        let paths = &self.edits.paths;
        if self.list {
            let versions = ops::restore::list(env, session, paths)?;
            return self
                .format
                .show(&versions, |all| all.iter().map(version_line).collect());
        }
        let target = match (&self.version, &self.loss) {
            (Some(version), _) => RestoreTarget::Version(version),
            (None, Some(id)) => RestoreTarget::Loss(id),
            (None, None) => RestoreTarget::LostEdits(session),
        };
        let restored = ops::restore::run(env, target, paths)?;
        self.format.show(&restored, |all| restored_lines(all))
    }
}

fn restored_lines(restored: &[Restored]) -> Vec<String> {
    // The files that need checking come first, so that shortening the list does not hide them.
    let mut files = Vec::from_iter(restored);
    files.sort_by_key(|file| !file.overlapped);
    shortened(files.into_iter().map(restored_text))
}

fn version_line(kept: &ListedVersion) -> String {
    let author = match &kept.session {
        Some(session) => session.to_string(),
        None => "unowned".to_owned(),
    };
    let size = match kept.size {
        Some(size) => format!("{size} bytes"),
        None => "not kept".to_owned(),
    };
    format!(
        "{:.ID_LENGTH$}  {}  {}  {author}  {size}",
        kept.version, kept.at, kept.path
    )
}

fn restored_text(restored: &Restored) -> String {
    let mut text = format!("restored {}", restored.path);
    text += match restored.how {
        RestoredAs::Written => "",
        RestoredAs::Staged => " in the index",
        RestoredAs::Uncommitted => {
            ": the commit that took its edits is undone, and all that it changed is uncommitted again"
        }
    };
    if restored.overlapped {
        text +=
            "; someone else has changed the same part of it since, so check it before committing";
    }
    if let Some(version) = &restored.replaced {
        let mut undo = format!("tama restore --version {version:.ID_LENGTH$}");
        // A command line has to be UTF-8.
        if restored.path.is_utf8() {
            undo += &format!(" -- {}", restored.path.word());
        }
        text += &format!("\n  what it held comes back with: {undo}");
    }
    text
}
