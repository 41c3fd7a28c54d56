use std::io::{self, IsTerminal};

use super::console::{self, BAD, CAUTION, FAINT, Format, GOOD, STRONG, styled};
use super::options::Edits;
use super::pager;
use crate::env::Env;
use crate::error::Result;
use crate::model::Author;
use crate::ops;
use crate::ops::diff::{Diff, Diffs, FileDiff};
use crate::text::{listed, printable};

/// Show sessions' uncommitted edits as patches against HEAD
///
/// A session sees its own edits. The operator sees every session's, one after another, or one
/// session's with --session. A file that others have edited too is marked.
#[derive(Debug, clap::Args)]
#[command(verbatim_doc_comment)]
#[command(after_help = "Example:\n  tama diff --stat\n  tama diff --session 4f9c src/")]
pub struct Args {
    #[command(flatten)]
    edits: Edits,
    /// Only count each file's added and removed lines
    #[arg(long)]
    stat: bool,
    #[command(flatten)]
    format: Format,
}

impl Args {
    pub fn run(self, env: &Env) -> Result<()> {
        let diffs = ops::diff::run(env, self.edits.session.as_deref(), &self.edits.paths)?;
        if self.format.json {
            return self.format.show(&diffs, |_| Vec::new());
        }
        if let Diffs::OneSession(diff) = &diffs {
            for problem in console::shortened(&diff.problems) {
                console::err(format_args!("tama: {problem}"));
            }
        }
        if self.stat {
            return pager::show(env, &stat_lines(&diffs));
        }
        let text = patch_text(&diffs);
        if !io::stdout().is_terminal() {
            return console::raw(&text);
        }
        let lines: Vec<String> = String::from_utf8_lossy(&text)
            .lines()
            .map(coloured)
            .collect();
        pager::show(env, &lines)
    }
}

/// Headings and marks start with `#`, which `git apply` skips.
fn patch_text(diffs: &Diffs) -> Vec<u8> {
    let mut text = Vec::new();
    for diff in diffs.as_slice() {
        if matches!(diffs, Diffs::EverySession(_)) {
            text.extend(format!("# {}\n", diff.summary).bytes());
        }
        for file in &diff.files {
            if let Some(mark) = mixed_authors_mark(file) {
                text.extend(format!("# {}: {mark}\n", file.path).bytes());
            }
            text.extend_from_slice(&file.patch);
        }
    }
    text
}

fn stat_lines(diffs: &Diffs) -> Vec<String> {
    let mut lines = Vec::new();
    for Diff { summary, files, .. } in diffs.as_slice() {
        lines.push(styled(STRONG, summary));
        let width = files
            .iter()
            .map(|file| file.path.to_string().chars().count())
            .max()
            .unwrap_or(0);
        for file in files {
            let added = styled(GOOD, format!("+{}", file.added));
            let removed = styled(BAD, format!("-{}", file.removed));
            let mut line = format!("  {:width$}  {added} {removed}", file.path);
            if let Some(mark) = mixed_authors_mark(file) {
                line += &styled(CAUTION, format!("  {mark}"));
            }
            lines.push(line);
        }
    }
    lines
}

fn mixed_authors_mark(file: &FileDiff) -> Option<String> {
    let others = listed(
        file.other_authors.iter().map(|author| match author {
            Author::Session(_) => author.to_string(),
            Author::Unowned => "an unowned change".to_owned(),
        }),
        5,
    );
    match (file.separated, file.other_authors.is_empty()) {
        (true, true) => None,
        (true, false) => Some(format!("mixed authors; not shown here: {others}")),
        (false, true) => {
            Some("mixed authors that cannot be told apart; the whole change is shown".to_owned())
        }
        (false, false) => Some(format!(
            "mixed authors that cannot be told apart; also shown here: {others}"
        )),
    }
}

/// A line for a terminal: coloured, and with the file's control characters escaped.
fn coloured(line: &str) -> String {
    let between_tabs: Vec<_> = line.split('\t').map(printable).collect();
    let text = between_tabs.join("\t");
    match line.chars().next() {
        Some('#') => styled(CAUTION, text),
        Some('+') => styled(GOOD, text),
        Some('-') => styled(BAD, text),
        Some('@') => styled(FAINT, text),
        Some(' ') => text,
        _ => styled(STRONG, text),
    }
}
