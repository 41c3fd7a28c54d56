//! Predicts from its text what a shell command would do to a checkout. Nothing is ever run.
//!
//! A command passes through these modules in order:
//!
//! | Module | Job |
//! |---|---|
//! | `lexer` | Replaces quoted text, expansions and here-documents by placeholders |
//! | `parser` | Parses what is left, the *skeleton*, with tree-sitter |
//! | `statements` | Follows lists, pipelines, loops and branches |
//! | `commands` | Follows one command's redirections, assignments and words |
//! | `braces`, `expansion`, `globs`, `paths` | Turn a word into arguments, and an argument into a path |
//! | `programs` | Says what each known program does with its arguments |
//!
//! From `parser` on, they share one `Reader`, which collects the [`Plan`]. Every branch counts as
//! taken, and whatever is not understood becomes [`Action::UnknownEffect`].

pub mod apply_patch;
mod braces;
mod commands;
mod expansion;
mod globs;
mod lexer;
mod options;
mod parser;
mod paths;
mod plain_command;
mod plan;
mod programs;
mod reader;
mod statements;
#[cfg(test)]
mod tests;

use camino::Utf8Path;

pub use plain_command::plain_command;
pub use plan::{
    Action, Claim, CleanIgnored, FileSet, GitOp, Integration, NestedCheckouts, NestedFiles, Plan,
};
pub use programs::{LockFileKind, lock_file_kind};
use reader::Reader;

// Past any of these limits, the plan is a single `Action::UnknownEffect`.

/// Bytes in a command, a script or a patch file.
const MAX_LENGTH: usize = 4 << 20;
/// Bytes in a skeleton: a command without its quoted text, here-documents and comments.
const MAX_SKELETON_LENGTH: usize = 64 << 10;
/// Levels of subshells, blocks, substitutions and wrappers.
const MAX_DEPTH: usize = 40;
/// Total work. Following a command, expanding a word or listing a folder entry is about one step.
const MAX_STEPS: usize = 100_000;

/// Stands in a word, or in a program's output, for text that is known only at run time. No real
/// argument can hold a NUL, so words stay plain strings and `--out=$x` still splits as an option.
const UNKNOWN: &str = "\0";

fn is_known(text: &str) -> bool {
    !text.contains(UNKNOWN)
}

/// Reads `command`, as Bash or zsh would run it in `cwd`.
pub fn read(command: &str, cwd: &Utf8Path, home: Option<&Utf8Path>) -> Plan {
    let mut reader = Reader::new(cwd, home);
    reader.follow_script(command, UNKNOWN);
    reader.into_plan()
}

/// Reads a snippet of Python or JavaScript that runs in `cwd`.
pub fn read_script(code: &str, cwd: &Utf8Path) -> Plan {
    let mut reader = Reader::new(cwd, None);
    reader.scan_inline_script(code);
    reader.into_plan()
}
