//! The one place that prints.

use std::fmt::Display;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use clap::Args;
use serde::Serialize;

use crate::error::{Context, Result};
use crate::model::SessionLabel;
use crate::text;

pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const CAUTION: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();

/// `text` in `style`, which [`out`] and [`err`] apply only on a terminal and without `NO_COLOR`.
pub fn styled(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

/// A session's short id and task, in colour.
pub fn session_name(label: &SessionLabel) -> String {
    let id = styled(STRONG, &label.short_id);
    match &label.task {
        Some(task) => format!("{id} {}", styled(AnsiColor::Cyan.on_default(), task)),
        None => id,
    }
}

/// The first of many lines of a verb's report, and a count of the rest.
pub fn shortened<T: Display>(lines: impl IntoIterator<Item = T>) -> Vec<String> {
    text::shortened(lines, "--json")
}

/// Prints a line on standard output.
pub fn out(line: impl Display) -> Result<()> {
    ignore_closed_pipe(writeln!(anstream::stdout(), "{line}"))
}

/// Prints bytes on standard output exactly as they are.
pub fn raw(bytes: &[u8]) -> Result<()> {
    let mut stdout = io::stdout().lock();
    ignore_closed_pipe(stdout.write_all(bytes).and_then(|()| stdout.flush()))
}

/// Prints a line on standard error. A failure is ignored, since there is nowhere to report it.
pub fn err(line: impl Display) {
    let _ = anstream::stderr().write_all(format!("{line}\n").as_bytes());
}

/// Prints a line on standard error, as tama's own among other programs' output.
pub fn note(line: &str) {
    err(format_args!("tama: {line}"));
}

/// A closed pipe, as in `tama status | head`, is not an error.
fn ignore_closed_pipe(result: io::Result<()>) -> Result<()> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other.cannot("write to", "standard output"),
    }
}

#[derive(Debug, Clone, Copy, Args)]
pub struct Format {
    /// Print the result as JSON
    #[arg(long)]
    pub json: bool,
}

impl Format {
    /// Prints `document` as JSON, or as the lines that `text` makes of it.
    pub fn show<T: Serialize>(
        self,
        document: &T,
        text: impl FnOnce(&T) -> Vec<String>,
    ) -> Result<()> {
        if self.json {
            let json = serde_json::to_string(document).cannot("write", "the answer")?;
            return raw(format!("{json}\n").as_bytes());
        }
        let lines = text(document);
        if lines.is_empty() {
            Ok(())
        } else {
            out(lines.join("\n"))
        }
    }
}
