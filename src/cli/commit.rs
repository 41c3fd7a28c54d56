use std::collections::HashSet;
use std::ffi::OsString;
use std::io::{self, Read};

use camino::Utf8PathBuf;

use super::console::{self, CAUTION, Format, shortened, styled};
use super::options::ForSession;
use crate::env::Env;
use crate::error::{Context, Result};
use crate::git::Authorship;
use crate::messages;
use crate::ops;
use crate::ops::commit::{CommitOptions, Committed};
use crate::text::{printable, without_bom};

/// Format and commit this session's edits, and nobody else's
///
/// Waits for any other commit to finish, runs your Git hooks, and signs if Git is set to. Changes that
/// others have made or staged stay as they are.
#[derive(Debug, clap::Args)]
#[command(verbatim_doc_comment)]
#[command(after_help = "Example:\n  tama commit -m 'Add two numbers'")]
pub struct Args {
    /// The commit message; if repeated, each becomes a paragraph
    #[arg(short, long, value_name = "MSG", allow_hyphen_values = true, required_unless_present_any = ["file", "amend"])]
    message: Vec<OsString>,
    /// Read the message from a file, or from standard input for -
    #[arg(short = 'F', long, value_name = "FILE", conflicts_with = "message")]
    file: Option<Utf8PathBuf>,
    /// Replace the last commit, unless another session made it
    #[arg(long)]
    amend: bool,
    /// The commit's author, as for git commit
    #[arg(long, value_name = "AUTHOR")]
    author: Option<String>,
    /// The author's date, as for git commit
    #[arg(long, value_name = "DATE")]
    date: Option<String>,
    /// Commit even if it seems to need someone else's uncommitted changes
    #[arg(long)]
    independent: bool,
    /// Do not format; an unformatted file then costs the session a point
    #[arg(long)]
    no_format: bool,
    #[command(flatten)]
    acting: ForSession,
    /// Commit only these files or folders
    #[arg(value_name = "PATH")]
    paths: Vec<String>,
    #[command(flatten)]
    format: Format,
}

impl Args {
    pub fn run(self, env: &Env) -> Result<()> {
        let message = self.message(env)?;
        let options = CommitOptions {
            message: message.map(|text| without_bom(&text).to_vec()),
            amend: self.amend,
            authorship: Authorship {
                author: self.author,
                date: self.date,
            },
            format: !self.no_format,
            independent: self.independent,
            paths: self.paths,
            session: self.acting.session,
        };
        let committed = ops::commit::run(env, &options)?;
        if !self.format.json {
            for message in &committed.messages {
                console::err(message);
            }
        }
        self.format.show(&committed, lines)
    }

    /// `None` when an amend is to keep the old message. It need not be UTF-8.
    fn message(&self, env: &Env) -> Result<Option<Vec<u8>>> {
        let mut text = Vec::new();
        match &self.file {
            Some(file) if file == "-" => {
                io::stdin()
                    .read_to_end(&mut text)
                    .cannot("read", "the message")?;
            }
            Some(file) => {
                text =
                    std::fs::read(env.absolute(file)?).cannot("read", printable(file.as_str()))?;
            }
            None if self.message.is_empty() => return Ok(None),
            None => text = join_paragraphs(&self.message),
        }
        Ok(Some(text))
    }
}

/// Joins the values of `-m` as `git commit` does.
fn join_paragraphs(paragraphs: &[OsString]) -> Vec<u8> {
    let mut text = Vec::new();
    for paragraph in paragraphs {
        if !text.is_empty() {
            text.push(b'\n');
        }
        text.extend(paragraph.as_encoded_bytes());
        if !text.is_empty() && !text.ends_with(b"\n") {
            text.push(b'\n');
        }
    }
    text
}

fn lines(committed: &Committed) -> Vec<String> {
    let id = styled(CAUTION, committed.commit.short());
    let mut lines = vec![format!("{id} {}", printable(&committed.subject))];
    let formatted: HashSet<_> = committed.formatted.iter().collect();
    lines.extend(shortened(committed.paths.iter().map(|path| {
        if formatted.contains(path) {
            format!("  {path} (formatted)")
        } else {
            format!("  {path}")
        }
    })));
    for session in &committed.coauthors {
        lines.push(format!(
            "co-author: session {session}",
            session = session.short()
        ));
    }
    if !committed.left_behind.is_empty() {
        lines.push(messages::notices::left_behind(&committed.left_behind));
    }
    if !committed.left_to_others.is_empty() {
        lines.push(messages::subagents::left_to_others(
            &committed.left_to_others,
        ));
    }
    if let Some(before) = &committed.reformatting {
        lines.push(format!(
            "before it, and not scored: {} {}",
            before.commit.short(),
            printable(&before.subject)
        ));
    }
    lines.extend(committed.branch_notes.iter().cloned());
    if let Some(score) = &committed.score
        && !score.is_repeat()
    {
        lines.push(score.to_string());
    }
    lines
}
