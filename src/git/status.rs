//! Which files differ from HEAD or from the index. Each query runs Git once.

use std::collections::BTreeSet;

use camino::Utf8Path;

use super::{Checkout, Git};
use crate::error::Result;
use crate::model::{Change, Entry, Mode, Oid, RepoPath};

/// Git matches each file against each pathspec, and a command line has a limit.
const MAX_PATHSPECS: usize = 100;

/// A path that `git status` lists.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Dirty {
    pub path: RepoPath,
    pub state: DirtyState,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DirtyState {
    Untracked,
    Conflicted,
    /// The index differs from HEAD, and the working file matches the index.
    Staged,
    /// The working file differs from this entry of the index.
    Unstaged(Option<Entry>),
}

/// Which untracked files a scan lists.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Untracked {
    None,
    /// Only those whose folder has tracked files too, as with `git status -unormal`.
    Normal,
    All,
}

impl Untracked {
    /// For a command with an option that makes it take untracked files too.
    pub fn all_if(is_included: bool) -> Self {
        if is_included { Self::All } else { Self::None }
    }
}

/// Pathspecs, and the directory that they are relative to. No patterns means the whole checkout.
#[derive(Debug, Clone, Copy)]
pub struct Pathspecs<'a> {
    pub directory: &'a Utf8Path,
    pub patterns: &'a [String],
}

impl Checkout {
    /// Pathspecs that match the whole checkout.
    pub fn everything(&self) -> Pathspecs<'_> {
        Pathspecs {
            directory: &self.root,
            patterns: &[],
        }
    }

    /// Runs `git status`.
    pub fn scan(&self, within: Pathspecs<'_>, untracked: Untracked) -> Result<Vec<Dirty>> {
        let patterns = &self.with_spellings_on_disk(within.patterns)?;
        let within = Pathspecs { patterns, ..within };
        self.with_gits_names(parse_status(&status_command(within, untracked).bytes()?)?)
    }

    /// Git matches untracked files by the disk's spelling, so a [`RepoPath::pathspec`] needs that one too.
    fn with_spellings_on_disk(&self, patterns: &[String]) -> Result<Vec<String>> {
        let mut all = patterns.to_vec();
        if let Some(rules) = self.name_rules()? {
            for pattern in patterns {
                if let Some(path) = pattern.strip_prefix(&RepoPath::default().pathspec()) {
                    all.push(
                        self.spelling_on_disk(rules, &RepoPath::new(path))?
                            .pathspec(),
                    );
                }
            }
        }
        Ok(all)
    }

    /// `git status` spells an untracked file's folders as the disk does, and `git add` as the index does.
    fn with_gits_names(&self, mut dirty: Vec<Dirty>) -> Result<Vec<Dirty>> {
        for file in &mut dirty {
            if file.state == DirtyState::Untracked {
                file.path = self.name_of(&file.path)?;
            }
        }
        Ok(dirty)
    }

    /// Like a scan of everything, for a caller that knows that no path but the `candidates` can be listed.
    /// With few of them, Git need not look at every file.
    pub fn scan_among(&self, candidates: &[RepoPath], untracked: Untracked) -> Result<Vec<Dirty>> {
        if candidates.is_empty() {
            return Ok(Vec::new());
        }
        if candidates.len() > MAX_PATHSPECS || !candidates.iter().all(RepoPath::is_utf8) {
            return self.scan(self.everything(), untracked);
        }
        // The index may spell a name in another case than the file system does.
        let pattern = |path: &RepoPath| format!(":(top,literal,icase){}", path.as_str());
        let within = Pathspecs {
            directory: &self.root,
            patterns: &Vec::from_iter(candidates.iter().map(pattern)),
        };
        self.scan(within, untracked)
    }

    /// The paths that `git status` lists at or below any of `paths`, untracked ones included.
    pub fn dirty_paths_within(&self, paths: &[RepoPath]) -> Result<BTreeSet<RepoPath>> {
        if paths.is_empty() {
            return Ok(BTreeSet::new());
        }
        if paths.len() > MAX_PATHSPECS {
            let paths: BTreeSet<&Utf8Path> = paths.iter().map(RepoPath::as_path).collect();
            let mut dirty = self.dirty_paths_within(&[RepoPath::default()])?;
            dirty.retain(|path| {
                path.as_path()
                    .ancestors()
                    .any(|above| paths.contains(above))
            });
            return Ok(dirty);
        }
        let patterns: Vec<String> = paths.iter().map(RepoPath::pathspec).collect();
        let within = Pathspecs {
            directory: &self.root,
            patterns: &patterns,
        };
        let dirty = self.scan(within, Untracked::All)?;
        Ok(dirty.into_iter().map(|dirty| dirty.path).collect())
    }

    /// Runs `git status` against `index`, such as the temporary index of a commit in progress.
    pub fn scan_with(&self, index: &Utf8Path) -> Result<Vec<Dirty>> {
        parse_status(
            &status_command(self.everything(), Untracked::All)
                .index(index)
                .bytes()?,
        )
    }

    /// The files whose changes `git status` hides: those marked assume-unchanged or skip-worktree, unless
    /// a sparse checkout has left them out.
    pub fn hidden_from_status(&self) -> Result<Vec<RepoPath>> {
        let listing = self.git(["ls-files", "-v", "-z"]).bytes()?;
        let mut hidden = Vec::new();
        for record in listing.split(|byte| *byte == 0) {
            if let [b'S' | b'a'..=b'z', b' ', path @ ..] = record {
                hidden.push(RepoPath::from_any_bytes(path));
            }
        }
        hidden.retain(|path| self.file_of_any_name(path).symlink_metadata().is_ok());
        Ok(hidden)
    }

    /// Where `index` differs from `tree`. A conflicted path counts as removed.
    pub fn staged(&self, index: &Utf8Path, tree: Oid) -> Result<Vec<Change>> {
        self.staged_results(index, tree)?.into_iter().collect()
    }

    /// Like [`Self::staged`], but a path that is not UTF-8 makes only its own item an error.
    pub fn staged_results(&self, index: &Utf8Path, tree: Oid) -> Result<Vec<Result<Change>>> {
        let command = self.git([
            "diff-index",
            "--cached",
            "--raw",
            "-z",
            "--no-renames",
            "--ita-invisible-in-index",
            &tree.to_string(),
        ]);
        let output = command.index(index).bytes()?;
        Ok(split_raw_diff(&output)
            .iter()
            .map(|(fields, path)| parse_raw_change(fields, path))
            .collect())
    }
}

fn status_command(within: Pathspecs<'_>, untracked: Untracked) -> Git {
    let untracked = match untracked {
        Untracked::None => "-uno",
        Untracked::Normal => "-unormal",
        Untracked::All => "-uall",
    };
    // Without --no-optional-locks Git locks the index, and a concurrent `git add` fails.
    let mut arguments = vec![
        "--no-optional-locks",
        "status",
        "--porcelain=v2",
        "-z",
        "--no-renames",
        "--ignore-submodules=dirty",
        untracked,
        "--",
    ];
    arguments.extend(within.patterns.iter().map(String::as_str));
    Git::new(within.directory, arguments)
}

/// Each change of `git diff --raw -z`, as its fields and its path. The fields are
/// `<old mode> <new mode> <old id> <new id> <status>`.
pub(super) fn split_raw_diff(output: &[u8]) -> Vec<(Vec<String>, &[u8])> {
    let records: Vec<&[u8]> = output.split(|byte| *byte == 0).collect();
    let mut changes = Vec::new();
    for pair in records.chunks_exact(2) {
        let header = String::from_utf8_lossy(&pair[0][1..]);
        changes.push((header.split(' ').map(str::to_owned).collect(), pair[1]));
    }
    changes
}

fn parse_raw_change(fields: &[String], path: &[u8]) -> Result<Change> {
    Ok(Change {
        before: parse_entry(&fields[0], &fields[2])?,
        after: parse_entry(&fields[1], &fields[3])?,
        path: RepoPath::from_bytes(path)?,
    })
}

/// Parses `git status --porcelain=v2 -z`, whose records are:
///
/// ```text
/// ? <path>
/// 1 <XY> <submodule> <HEAD mode> <index mode> <worktree mode> <HEAD id> <index id> <path>
/// u <XY> <submodule> <four modes> <three ids> <path>
/// ```
///
/// Skips folders.
fn parse_status(output: &[u8]) -> Result<Vec<Dirty>> {
    let mut dirty = Vec::new();
    for record in output.split(|byte| *byte == 0) {
        // The fields before the path are ASCII, so decoding the whole record as a path keeps them.
        let record = RepoPath::from_any_bytes(record);
        let record = record.as_str();
        let fields = |count| record.splitn(count, ' ').collect::<Vec<_>>();
        let (path, state) = match record.as_bytes().first() {
            Some(b'?') if !record.ends_with('/') => (fields(2)[1], DirtyState::Untracked),
            Some(b'u') => (fields(11)[10], DirtyState::Conflicted),
            Some(b'1') => {
                let [_, xy, _, _, index_mode, _, _, index_id, path] = fields(9)[..] else {
                    continue;
                };
                if xy.ends_with('.') {
                    (path, DirtyState::Staged)
                } else {
                    (
                        path,
                        DirtyState::Unstaged(parse_entry(index_mode, index_id)?),
                    )
                }
            }
            _ => continue,
        };
        dirty.push(Dirty {
            path: RepoPath::new(path),
            state,
        });
    }
    Ok(dirty)
}

/// `None` for the mode `000000`, which Git prints where there is no file.
fn parse_entry(mode: &str, id: &str) -> Result<Option<Entry>> {
    let Some(mode) = Mode::from_octal(mode) else {
        return Ok(None);
    };
    Ok(Some(Entry {
        mode,
        blob: id.parse()?,
    }))
}
