//! `tama stage`: puts a session's edits, and no others, in the shared index.

use serde::Serialize;

use crate::commit::{Committer, SessionEdits};
use crate::context::CommandContext;
use crate::env::Env;
use crate::error::Result;
use crate::model::{RepoPath, SessionId};

#[derive(Debug, Serialize)]
pub struct Staged {
    pub session: SessionId,
    pub paths: Vec<RepoPath>,
    /// Why files cannot be staged. Only `--inspect` returns any; otherwise they are an error.
    #[serde(rename = "troubles")]
    pub problems: Vec<String>,
}

/// With `inspect`, only reports what would be staged.
pub fn run(env: &Env, session: Option<&str>, paths: &[String], inspect: bool) -> Result<Staged> {
    let context = CommandContext::here(env)?;
    let session = context.resolve_session(session)?;
    let within = context.resolve_paths(paths)?;
    let edits = if inspect {
        SessionEdits::preview(&context, &session, &within)?
    } else {
        let share = Committer::identify(&context, &session, &within)?.share;
        let edits = SessionEdits::collect_share(&context, &session, &within, share.as_ref())?
            .require_separable(&context.checkout, "stage")?;
        edits.stage(&context.checkout)?;
        edits
    };
    Ok(Staged {
        session,
        paths: edits.paths(),
        problems: edits.problems,
    })
}
