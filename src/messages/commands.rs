//! The commands that messages offer.
//!
//! A command never leaves a path out. If there are too many to print, it names a file that lists them.

use std::fmt::{self, Display};

use camino::Utf8PathBuf;

use crate::model::{RepoPath, SessionId};
use crate::text::{fits_in_command, shell_word};

/// Where the lists of paths are kept that are too long to print.
pub trait PathLists {
    /// Returns the file that now holds `list`. `None` if it cannot be written.
    fn save(&self, list: &[u8]) -> Option<Utf8PathBuf>;
}

/// The file that lists `paths`, each ended by a NUL, as a shell word. `None` if they are to be printed.
pub fn list_file(paths: &[&RepoPath], lists: &dyn PathLists) -> Option<String> {
    if fits_in_command(paths) {
        return None;
    }
    let mut list = Vec::new();
    for path in paths {
        list.extend_from_slice(&path.to_bytes());
        list.push(0);
    }
    Some(shell_word(lists.save(&list)?.as_str()).into_owned())
}

fn words(paths: &[&RepoPath]) -> String {
    let words: Vec<_> = paths.iter().map(|path| path.word()).collect();
    words.join(" ")
}

/// The end of a tama command that works on `paths`.
pub fn operands(paths: &[&RepoPath], lists: &dyn PathLists) -> String {
    format!(
        "-- {}",
        list_file(paths, lists).unwrap_or_else(|| words(paths))
    )
}

/// The end of a Git command that works on `paths`, from any folder.
pub fn git_operands(paths: &[&RepoPath], lists: &dyn PathLists) -> String {
    let pathspecs: Vec<RepoPath> = paths
        .iter()
        .map(|path| RepoPath::new(path.pathspec()))
        .collect();
    let pathspecs = Vec::from_iter(&pathspecs);
    match list_file(&pathspecs, lists) {
        Some(file) => format!("--pathspec-file-nul --pathspec-from-file {file}"),
        None => format!("-- {}", words(&pathspecs)),
    }
}

pub fn handover(path: &RepoPath, from: &SessionId, to: &SessionId) -> String {
    format!(
        "tama session handover --path {} --from {} --to {}",
        path.word(),
        from.word(),
        to.word()
    )
}

pub fn handover_all(from: &SessionId, to: &SessionId) -> String {
    format!(
        "tama session handover --all --from {} --to {}",
        from.word(),
        to.word()
    )
}

pub fn adopt_all(paths: &[&RepoPath], lists: &dyn PathLists) -> String {
    match list_file(paths, lists) {
        Some(file) => format!("tama session adopt --path {file}"),
        None => adopt(paths),
    }
}

/// For a few paths; see [`adopt_all`].
pub fn adopt(paths: &[&RepoPath]) -> String {
    let mut command = "tama session adopt".to_owned();
    for path in paths {
        command += &format!(" {}", path_option("--path", path));
    }
    command
}

pub fn path_option(option: &str, path: &RepoPath) -> String {
    // Without the `=`, a name that starts with a dash would be read as an option.
    let separator = if path.as_str().starts_with('-') {
        '='
    } else {
        ' '
    };
    format!("{option}{separator}{}", path.word())
}

/// A `tama commit`, with everything that the commit it stands in for was given.
#[derive(Debug, Clone, Default)]
pub struct CommitCommandLine {
    pub amend: bool,
    /// It is left to the reader if it is unknown or long.
    pub message: Option<String>,
    pub author: Option<String>,
    pub date: Option<String>,
    pub no_format: bool,
    pub independent: bool,
    /// As they were typed.
    pub paths: Vec<String>,
}

impl CommitCommandLine {
    pub fn independent(&self) -> Self {
        Self {
            independent: true,
            ..self.clone()
        }
    }
}

impl Display for CommitCommandLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("tama commit")?;
        for (option, is_given) in [
            ("--independent", self.independent),
            ("--amend", self.amend),
            ("--no-format", self.no_format),
        ] {
            if is_given {
                write!(f, " {option}")?;
            }
        }
        for (option, value) in [("--author", &self.author), ("--date", &self.date)] {
            if let Some(value) = value {
                write!(f, " {option}={}", shell_word(value))?;
            }
        }
        let message = self.message.as_deref().map(str::trim_end);
        let message = message
            .filter(|message| message.len() < 400)
            .unwrap_or("MESSAGE");
        write!(f, " -m {}", shell_word(message))?;
        // The caller has typed these, and so can again.
        if self.paths.len() > 10 {
            f.write_str(" -- PATH...")?;
        } else if !self.paths.is_empty() {
            f.write_str(" --")?;
            for path in &self.paths {
                write!(f, " {}", shell_word(path))?;
            }
        }
        Ok(())
    }
}

pub fn adopt_from(session: &SessionId) -> String {
    format!("tama session adopt --from {}", session.word())
}

pub fn restore(path: &RepoPath) -> String {
    format!("tama restore -- {}", path.word())
}

pub fn restore_all(paths: &[&RepoPath], lists: &dyn PathLists) -> String {
    format!("tama restore {}", operands(paths, lists))
}

pub fn restore_for(session: &SessionId, path: &RepoPath) -> String {
    format!(
        "tama restore --session {} -- {}",
        session.word(),
        path.word()
    )
}

pub fn restore_all_for(session: &SessionId, paths: &[&RepoPath], lists: &dyn PathLists) -> String {
    format!(
        "tama restore --session {} {}",
        session.word(),
        operands(paths, lists)
    )
}

pub fn discard(path: &RepoPath) -> String {
    format!("tama discard -- {}", path.word())
}

pub fn share(path: &RepoPath) -> String {
    format!("tama share -- {}", path.word())
}
