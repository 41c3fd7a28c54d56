//! Updates the index, and builds trees without one.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use gix::objs::tree::EntryKind;

use super::status::split_raw_diff;
use super::{Checkout, Git};
use crate::env::Env;
use crate::error::{Absent, Context, Result};
use crate::model::{Entry, Mode, Oid, RepoPath};
use crate::store;
use crate::store::waiting::Wait;

/// How long to wait for `index.lock`. An editor's `git status` holds it for a moment.
const INDEX_LOCK_TIMEOUT: Duration = Duration::from_secs(10);

/// With more paths than this, going through the whole index is faster, and overflows no command line.
const MAX_PATHS_AS_ARGUMENTS: usize = 40;

const REFRESH_EVERYTHING: [&str; 5] = [
    "update-index",
    "-q",
    "--unmerged",
    "--ignore-submodules",
    "--refresh",
];

/// A path in the index, with the flags that `git update-index` sets on it.
#[derive(Debug, Clone, Copy)]
pub struct IndexEntry {
    pub entry: Entry,
    pub(super) skip_worktree: bool,
    assume_unchanged: bool,
}

type IndexEntries = BTreeMap<RepoPath, IndexEntry>;

impl Checkout {
    /// The worktree's own index, which all sessions share.
    pub fn shared_index(&self) -> Utf8PathBuf {
        self.git_dir.join("index")
    }

    /// The index of the commit that runs this hook.
    pub fn index_of_hook(&self, env: &Env) -> Result<Utf8PathBuf> {
        match env.var("GIT_INDEX_FILE") {
            Some(index) => env.absolute(index),
            None => Ok(self.shared_index()),
        }
    }

    /// What the shared index holds at `paths`. A path that it lacks, or has a conflict at, is left out.
    pub fn index_entries(&self, paths: &[&RepoPath]) -> Result<IndexEntries> {
        if paths.is_empty() {
            return Ok(IndexEntries::new());
        }
        let mut arguments = vec![
            "--literal-pathspecs",
            "ls-files",
            "-z",
            "-v",
            "--stage",
            "--",
        ];
        if paths.len() <= MAX_PATHS_AS_ARGUMENTS {
            arguments.extend(paths.iter().map(|path| path.as_str()));
        }
        let output = self.git(arguments).bytes()?;
        let wanted: BTreeSet<&str> = paths.iter().map(|path| path.as_str()).collect();
        let mut entries = IndexEntries::new();
        for record in output.split(|byte| *byte == 0) {
            // A record is `<tag> <mode> <id> <stage>\t<path>`.
            if let Some((fields, path)) = String::from_utf8_lossy(record).split_once('\t')
                && wanted.contains(path)
                && let [tag, mode, id, "0"] = fields.split(' ').collect::<Vec<_>>()[..]
                && let Some(mode) = Mode::from_octal(mode)
            {
                let entry = IndexEntry {
                    entry: Entry {
                        mode,
                        blob: id.parse()?,
                    },
                    skip_worktree: matches!(tag, "S" | "s"),
                    assume_unchanged: matches!(tag, "h" | "s"),
                };
                entries.insert(RepoPath::new(path), entry);
            }
        }
        Ok(entries)
    }

    /// Sets or removes these paths in the shared index, and leaves all others as they are.
    pub fn stage(&self, entries: &[(RepoPath, Option<Entry>)]) -> Result<()> {
        if entries.is_empty() {
            return Ok(());
        }
        let paths: Vec<&RepoPath> = entries.iter().map(|(path, _)| path).collect();
        let present = entries.iter().filter(|(_, entry)| entry.is_some());
        let present: Vec<&RepoPath> = present.map(|(path, _)| path).collect();
        self.set_entries(
            &self.index_entries(&paths)?,
            entries,
            self.refresh_command(&present),
        )
    }

    /// Like [`Self::stage`], for a caller that has already read the `old` entries. It also refreshes
    /// every other entry, as `git commit` does.
    pub fn stage_over(
        &self,
        old: &IndexEntries,
        entries: &[(RepoPath, Option<Entry>)],
    ) -> Result<()> {
        self.set_entries(old, entries, Some(self.git(REFRESH_EVERYTHING)))
    }

    fn set_entries(
        &self,
        old: &IndexEntries,
        entries: &[(RepoPath, Option<Entry>)],
        refresh: Option<Git>,
    ) -> Result<()> {
        let null_id = Oid(self.repository()?.object_hash().null());
        let mut removals = String::new();
        let mut updates = String::new();
        let mut skip_worktree = String::new();
        let mut assume_unchanged = String::new();
        for (path, entry) in entries {
            let name = path.as_str();
            let Some(Entry { mode, blob }) = entry else {
                removals += &format!("0 {null_id}\t{name}\0");
                continue;
            };
            updates += &format!("{} {blob}\t{name}\0", mode.octal());
            if old.get(path).is_some_and(|old| old.skip_worktree) {
                skip_worktree += &format!("{name}\0");
            }
            if old.get(path).is_some_and(|old| old.assume_unchanged) {
                assume_unchanged += &format!("{name}\0");
            }
        }
        // Removals go first, because a new file may take the name of a removed folder.
        self.update_index(&["-z", "--index-info"], removals + &updates)?;
        // Those entries have no file times yet, so `git diff-index` would call their files modified.
        // This fails silently if the index is locked, most likely by a `git status` that does the same.
        if let Some(refresh) = refresh {
            refresh.output()?;
        }
        for (flag, paths) in [
            ("--skip-worktree", skip_worktree),
            ("--assume-unchanged", assume_unchanged),
        ] {
            if !paths.is_empty() {
                self.update_index(&[flag, "-z", "--stdin"], paths)?;
            }
        }
        Ok(())
    }

    /// A command that records the file times of `paths`, all of which are in the index, if there are any.
    pub(super) fn refresh_command(&self, paths: &[&RepoPath]) -> Option<Git> {
        if paths.is_empty() {
            return None;
        }
        if paths.len() > MAX_PATHS_AS_ARGUMENTS {
            return Some(self.git(REFRESH_EVERYTHING));
        }
        // Unlike `update-index --refresh`, this looks at no other file.
        let mut arguments = vec!["--literal-pathspecs", "add", "--refresh", "--sparse", "--"];
        arguments.extend(paths.iter().map(|path| path.as_str()));
        Some(self.git(arguments))
    }

    /// Moves each entry of the shared index from the first path to the second, with its flags.
    pub(super) fn rename_in_index(&self, renames: &[(RepoPath, RepoPath)]) -> Result<()> {
        if renames.is_empty() {
            return Ok(());
        }
        let old_paths: Vec<&RepoPath> = renames.iter().map(|(old, _)| old).collect();
        let old_entries = self.index_entries(&old_paths)?;
        let mut flags = IndexEntries::new();
        let mut entries = Vec::new();
        for (old, new) in renames {
            if let Some(staged) = old_entries.get(old) {
                entries.push((old.clone(), None));
                entries.push((new.clone(), Some(staged.entry)));
                flags.insert(new.clone(), *staged);
            }
        }
        self.stage_over(&flags, &entries)
    }

    fn update_index(&self, options: &[&str], input: String) -> Result<()> {
        let command = self.git(["update-index"].iter().chain(options));
        self.run_retrying_index_lock(&command.stdin(input))
    }

    /// Runs `command`, and retries it while another process holds `index.lock`.
    pub(super) fn run_retrying_index_lock(&self, command: &Git) -> Result<()> {
        let mut wait = Wait::up_to(INDEX_LOCK_TIMEOUT);
        loop {
            match command.run() {
                Err(error) if error.to_string().contains("index.lock") && !wait.is_over() => {
                    wait.sleep("the Git process that holds index.lock");
                }
                outcome => return outcome,
            }
        }
    }

    /// Writes `tree` to the temporary index file `index`, which only the caller may be using.
    pub fn write_index(&self, index: &Utf8Path, tree: Oid) -> Result<()> {
        store::remove(index)?;
        store::remove(&index.with_extension("lock"))?;
        // Starting from the shared index keeps its cached file times, so Git rereads no file. Git
        // replaces an index through a rename, so a hard link is as good as a copy.
        let shared = self.shared_index();
        let copied =
            std::fs::hard_link(&shared, index).or_else(|_| std::fs::copy(&shared, index).map(drop));
        store::writing(index, copied.or_absent())?;
        // Changing the entries that differ takes half as long as `git read-tree`, which reads every tree.
        let tree = tree.to_string();
        let diff = [
            "diff-index",
            "--cached",
            "--raw",
            "-z",
            "--no-renames",
            "--ignore-submodules=none",
            &tree,
        ];
        let differences = self.git(diff).index(index).bytes()?;
        let update = self.git(["update-index", "-z", "--index-info"]);
        update
            .index(index)
            .stdin(entries_before(&differences))
            .run()
    }

    /// `tree` with these paths set or removed. Their blobs must be in the repository.
    pub fn tree_with(&self, tree: Oid, entries: &[(RepoPath, Option<Entry>)]) -> Result<Oid> {
        let mut editor = self
            .repository()?
            .edit_tree(tree.0)
            .cannot("read the tree", tree)?;
        for (path, entry) in entries {
            if entry.is_none() {
                editor.remove(path.as_str()).cannot("remove", path)?;
            }
        }
        for (path, entry) in entries {
            let Some(Entry { mode, blob }) = entry else {
                continue;
            };
            let kind = match mode {
                Mode::File => EntryKind::Blob,
                Mode::Executable => EntryKind::BlobExecutable,
                Mode::Link => EntryKind::Link,
                Mode::Submodule => EntryKind::Commit,
            };
            editor
                .upsert(path.as_str(), kind, blob.0)
                .cannot("add", path)?;
        }
        let id = editor.write().cannot("write a tree to", &self.common_dir)?;
        Ok(Oid(id.detach()))
    }
}

/// Turns the output of `git diff --raw -z` into the input for `git update-index -z --index-info` that undoes it.
fn entries_before(raw_diff: &[u8]) -> Vec<u8> {
    let mut removals = Vec::new();
    let mut updates = Vec::new();
    for (fields, path) in split_raw_diff(raw_diff) {
        let (mode, id) = (fields[0].as_bytes(), fields[2].as_bytes());
        let list = if mode == b"000000" {
            &mut removals
        } else {
            &mut updates
        };
        list.extend([mode, b" ", id, b"\t", path, b"\0"].concat());
    }
    // Removals go first, because a file may take the name of a removed folder.
    [removals, updates].concat()
}
