//! Finds the files that a glob matches, as zsh does. What Bash matches is always among them.

use super::FileSet;
use super::paths::{MAX_PATH, WILDCARDS, last_component};
use super::reader::{Reader, SymbolicText};

/// `**/` is followed through at most this many folders.
const MAX_FOLDERS_SEARCHED: usize = 500;

/// What zsh's qualifiers, as in `*.log(.N)`, say about the matches.
#[derive(Clone, Copy, Default)]
pub struct Qualifiers {
    /// `.` for regular files, `/` for folders or `@` for symlinks.
    kind: Option<char>,
    /// `D`: a wildcard also matches a leading dot.
    with_hidden: bool,
    /// `N`: no match gives no argument.
    pub may_match_nothing: bool,
    /// Any other qualifier, such as `om[1]`, selects only some of the matches.
    selects: bool,
}

impl Qualifiers {
    pub fn parse(letters: &str) -> Self {
        let kinds: Vec<char> = letters.chars().filter(|c| "./@".contains(*c)).collect();
        let selects = kinds.len() > 1 || !letters.chars().all(|c| "./@DN".contains(c));
        Self {
            kind: kinds.first().copied().filter(|_| !selects),
            with_hidden: letters.contains('D'),
            may_match_nothing: letters.contains('N'),
            selects,
        }
    }
}

impl Reader {
    /// The existing paths that match `pattern`, written as the shell would write them. If they cannot
    /// be listed, the one result stands for some files below the pattern's first folder.
    ///
    /// The `glob` crate's own search cannot be stopped when the steps run out, so this extends the
    /// matches one component at a time: `s*/l?b.rs` gives first `src/`, then `src/lib.rs`.
    pub fn glob(&mut self, pattern: &str, qualifiers: Qualifiers) -> Vec<String> {
        if pattern.len() > MAX_PATH {
            return Vec::new();
        }
        if qualifiers.selects {
            return vec![self.some_files_like(pattern)];
        }
        let mut matches = vec![String::new()];
        for component in pattern.split_inclusive('/') {
            matches = if component == "**/" {
                match self.with_subfolders(matches, qualifiers) {
                    Some(folders) => folders,
                    None => return vec![self.some_files_like(pattern)],
                }
            } else {
                self.extend_matches(&matches, component, qualifiers)
            };
        }
        matches.retain(|word| self.is_match(word, qualifiers));
        matches.sort();
        matches.dedup();
        matches
    }

    /// For `src/**/*.rs`, a word that stands for any `*.rs` below `src`.
    fn some_files_like(&mut self, pattern: &str) -> String {
        let start = &pattern[..pattern.find(WILDCARDS).unwrap_or(0)];
        let folder = start.rfind('/').map_or(".", |slash| &start[..=slash]);
        let name = last_component(pattern).replace("**", "*");
        let names: &[&str] = if matches!(&*name, "" | "*") {
            &[]
        } else {
            &[&name]
        };
        let files = self
            .resolve_path(folder)
            .map(|root| FileSet::new(root, names));
        self.symbolic_word(SymbolicText::FileList(Vec::from_iter(files)))
    }

    fn is_match(&self, word: &str, qualifiers: Qualifiers) -> bool {
        if word.ends_with('/') {
            return self.is_folder(word);
        }
        let Some(Ok(status)) = self.resolve_path(word).map(|path| path.symlink_metadata()) else {
            return false;
        };
        match qualifiers.kind {
            Some('.') => status.is_file(),
            Some('/') => status.is_dir(),
            Some(_) => status.is_symlink(),
            None => true,
        }
    }

    /// `folders` and all the folders below them, without following a symlink. `None` if they are too many.
    fn with_subfolders(
        &mut self,
        mut folders: Vec<String>,
        qualifiers: Qualifiers,
    ) -> Option<Vec<String>> {
        let mut searched = 0;
        while let Some(folder) = folders.get(searched).cloned() {
            searched += 1;
            let path = self.resolve_path(&format!("{folder}."));
            let Some(Ok(entries)) = path.map(|path| path.read_dir_utf8()) else {
                continue;
            };
            for entry in entries.flatten() {
                let name = entry.file_name();
                let is_searched = qualifiers.with_hidden || !name.starts_with('.');
                if is_searched && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    folders.push(format!("{folder}{name}/"));
                }
                if !self.spend(1) || folders.len() > MAX_FOLDERS_SEARCHED {
                    return None;
                }
            }
        }
        Some(folders)
    }

    /// Appends to each of `folders` the names in it that match `component`, which may end in `/`.
    fn extend_matches(
        &mut self,
        folders: &[String],
        component: &str,
        qualifiers: Qualifiers,
    ) -> Vec<String> {
        let name = component.trim_end_matches('/');
        let slash = &component[name.len()..];
        // Any other `**` is `*`, and shells accept `[^…]` for `[!…]`.
        let Ok(pattern) = glob::Pattern::new(&name.replace("**", "*").replace("[^", "[!")) else {
            return Vec::new();
        };
        let options = glob::MatchOptions {
            require_literal_leading_dot: !qualifiers.with_hidden,
            ..glob::MatchOptions::new()
        };
        let mut matches = Vec::new();
        for folder in folders {
            if name.contains(WILDCARDS) {
                for entry in self.list_folder(&format!("{folder}.")) {
                    if pattern.matches_with(&entry, options) {
                        matches.push(format!("{folder}{entry}{slash}"));
                    }
                }
            } else if self.spend(1) {
                matches.push(format!("{folder}{component}"));
            }
        }
        matches
    }
}
