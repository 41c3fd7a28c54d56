//! Turns arguments into paths and sets of files, and into actions on them.

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};

use super::reader::{Reader, SymbolicText};
use super::{Action, FileSet, MAX_LENGTH, UNKNOWN, is_known};

/// Linux's `PATH_MAX`. A longer word cannot name a file.
pub const MAX_PATH: usize = 4096;

pub const WILDCARDS: [char; 3] = ['*', '?', '['];

/// What follows the last `/` of `path`.
pub fn last_component(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, last)| last)
}

impl Reader {
    /// The absolute path that `word` names. `None` if the word, or the working directory that it
    /// is relative to, is unknown.
    pub fn resolve_path(&self, word: &str) -> Option<Utf8PathBuf> {
        // `..` after a symlink leads to the parent of its target, so it has to stay in the path.
        self.resolve(word, |path| !path.is_symlink() && !path.ends_with(".."))
    }

    /// Acts as `cd`, for which `..` removes the last component even if that is a symlink.
    pub fn change_directory(&mut self, word: &str) {
        self.shell.cwd = self.resolve(word, |_| true);
    }

    /// `can_pop` says whether a `..` after a path cancels its last component.
    fn resolve(&self, word: &str, can_pop: impl Fn(&Utf8Path) -> bool) -> Option<Utf8PathBuf> {
        if word.is_empty() || word.len() > MAX_PATH || !is_known(word) {
            return None;
        }
        let mut path = if word.starts_with('/') {
            Utf8PathBuf::new()
        } else {
            self.shell.cwd.clone()?
        };
        for component in Utf8Path::new(word).components() {
            match component {
                Utf8Component::CurDir => {}
                Utf8Component::ParentDir if can_pop(&path) => {
                    path.pop();
                }
                _ => path.push(component),
            }
        }
        (path.as_str().len() <= MAX_PATH).then_some(path)
    }

    pub fn exists(&self, word: &str) -> bool {
        self.resolve_path(word).is_some_and(|path| path.exists())
    }

    pub fn is_symlink(&self, word: &str) -> bool {
        self.resolve_path(word)
            .is_some_and(|path| path.is_symlink())
    }

    /// Also true of a folder that an earlier part of the command creates.
    pub fn is_folder(&self, word: &str) -> bool {
        self.resolve_path(word)
            .is_some_and(|path| self.created_folders.contains(&path) || path.is_dir())
    }

    /// The nearest folder that contains `name`, from the working directory upwards.
    pub fn nearest_folder_with(&self, name: &str) -> Option<Utf8PathBuf> {
        let mut folders = self.shell.cwd.as_ref()?.ancestors();
        let folder = folders.find(|folder| folder.join(name).exists())?;
        Some(folder.to_owned())
    }

    /// Adds `action` on the file that `word` names, or a vaguer action if that is not known.
    pub fn add_on_file(&mut self, word: &str, action: fn(Utf8PathBuf) -> Action) {
        if let Some(files) = self.file_list(word) {
            self.add_on_file_sets(files, Action::BulkEdits);
        } else if let Some(path) = self.resolve_path(word) {
            let is_device = path.starts_with("/dev") && !path.starts_with("/dev/shm");
            if !is_device {
                self.written_files.remove(&path);
                self.add(action(path));
            }
        } else {
            self.add_unknown_effect();
        }
    }

    /// Adds `action` on each of `sets`. An empty list means that the files are not known.
    pub fn add_on_file_sets(&mut self, sets: Vec<FileSet>, action: fn(FileSet) -> Action) {
        if sets.is_empty() {
            self.add_unknown_effect();
        }
        for set in sets {
            self.add(action(set));
        }
    }

    /// Adds that `word` may be written, if it names a file or looks like the name of a new one.
    pub fn add_possible_write(&mut self, word: &str) {
        if word.contains('\n') || !self.spend(1) {
            return;
        }
        let Some(path) = self.resolve_path(word) else {
            return;
        };
        let is_file = match path.metadata() {
            Ok(metadata) => metadata.is_file(),
            Err(_) => looks_like_file_name(word, &path),
        };
        if is_file {
            self.add_on_file(word, Action::MayWrite);
        }
    }

    /// The files that a tool finds when it is given `words`, if it expands globs itself and
    /// searches folders for names that match `patterns`. No words means the working directory.
    pub fn file_sets(&mut self, words: &[&str], patterns: &[&str]) -> Vec<FileSet> {
        let words = if words.is_empty() { &["."] } else { words };
        let mut sets = Vec::new();
        for word in words {
            if let Some(listed) = self.file_list(word) {
                self.spend(listed.len());
                for set in listed {
                    if set.patterns.is_empty() {
                        sets.push(file_or_folder(set.root, patterns));
                    } else {
                        sets.push(set);
                    }
                }
            } else if let Some(path) = self.resolve_path(word) {
                sets.push(self.file_set_at(&path, patterns));
            }
            if !self.spend(1 + patterns.len()) {
                break;
            }
        }
        sets
    }

    /// A glob is widened to the folder above its first wildcard and its last component:
    /// `web/**/*.{ts,css}` gives every `*.ts` and `*.css` below `web`.
    fn file_set_at(&mut self, path: &Utf8Path, patterns: &[&str]) -> FileSet {
        let is_glob = |path: &Utf8Path| path.as_str().contains(['*', '?', '{']) && !path.exists();
        let root = path.ancestors().find(|path| !is_glob(path)).unwrap_or(path);
        if root != path
            && let Some(name) = path.file_name()
            && !name.chars().all(|c| c == '*')
        {
            return FileSet {
                root: root.to_owned(),
                patterns: self.expand_braces(name),
            };
        }
        file_or_folder(root.to_owned(), patterns)
    }

    /// The text of the file `word`. A file on disk is not read yet: the result only stands for its
    /// contents, and [`Self::load`] reads them if they turn out to matter.
    pub fn contents_of(&mut self, word: &str) -> String {
        let Some(path) = self.resolve_path(word) else {
            return UNKNOWN.to_owned();
        };
        let text = match self.written_files.get(&path) {
            Some(text) => text.clone(),
            None => self.symbolic_word(SymbolicText::FileContents(path)),
        };
        if !self.spend_on(&text) {
            return UNKNOWN.to_owned();
        }
        text
    }

    /// Reads the file that `text` stands for. Any other text is returned as it is.
    pub fn load(&mut self, text: &str) -> Option<String> {
        let Some(SymbolicText::FileContents(path)) = self.symbolic_text(text) else {
            return Some(text.to_owned());
        };
        // Opening a pipe or a device could block.
        let metadata = path.metadata().ok()?;
        if !metadata.is_file() || metadata.len() > MAX_LENGTH as u64 {
            return None;
        }
        let text = String::from_utf8_lossy(&std::fs::read(path).ok()?).into_owned();
        self.spend_on(&text).then_some(text)
    }

    /// The text of the file `word`, as it will be at this point of the command.
    pub fn read_file(&mut self, word: &str) -> Option<String> {
        let contents = self.contents_of(word);
        self.load(&contents)
    }

    /// The names in the folder `word`, sorted.
    pub fn list_folder(&mut self, word: &str) -> Vec<String> {
        let mut names = Vec::new();
        if let Some(folder) = self.resolve_path(word)
            && let Ok(entries) = folder.read_dir_utf8()
        {
            for entry in entries.flatten() {
                if !self.spend(1) {
                    break;
                }
                names.push(entry.file_name().to_owned());
            }
        }
        names.sort();
        names
    }
}

/// `patterns` select among the files of a folder, and do not apply to a file named directly.
fn file_or_folder(path: Utf8PathBuf, patterns: &[&str]) -> FileSet {
    let patterns = if path.is_dir() { patterns } else { &[] };
    FileSet::new(path, patterns)
}

/// True of `out/new`, `new.rs` and `.env`, but not of `build`, `1.5` or a sentence.
fn looks_like_file_name(word: &str, path: &Utf8Path) -> bool {
    let is_plain = |c: char| c.is_alphanumeric() || "/._-+@".contains(c);
    if !word.chars().all(is_plain) || word.ends_with('/') {
        return false;
    }
    let has_extension = path
        .extension()
        .is_some_and(|extension| extension.starts_with(char::is_alphabetic));
    has_extension || word.contains('/') || word.starts_with('.')
}
