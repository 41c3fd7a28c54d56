//! A Git tree written out to a folder `<name>`, for programs that need it as files.
//!
//! Git writes the files, so filters, line endings and modes are those of a checkout. No index is
//! kept, because loading one takes time in proportion to the tree. Two small files beside the folder
//! replace it:
//!
//! - `<name>.json` names the tree that the folder holds. It is absent while the folder is updated.
//! - `<name>.checked` is a marker whose ctime says when every file was last verified.

mod live_files;
mod parked;
mod verify;

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Checkout, Git, TreeFiles};
use crate::error::{Absent, Context, Result};
use crate::model::{Change, Entry, FileStamp, Oid, RepoPath};
use crate::store::{self, Durability, FileLock, document, writing};

pub use parked::FormatterTree;
pub use verify::remove_path;

/// Long, because the lock's holder may be writing out a large tree or running a test suite.
const LOCK_TIMEOUT: Duration = Duration::from_secs(600);

/// Turns off settings of the real checkout that would leave files out, or write to its Git folder.
const CONFIG_OVERRIDES: [&str; 4] = [
    "core.sparseCheckout=false",
    "core.splitIndex=false",
    "core.fsmonitor=false",
    "core.hooksPath=/dev/null",
];

/// Few enough paths for any system's command line.
const PATHS_PER_COMMAND: usize = 200;

/// The contents of `<name>.json`.
#[derive(Serialize, Deserialize)]
struct WrittenTreeRecord {
    tree: Oid,
}

/// Holds the folder's lock, so no other tama process changes it until this is dropped.
#[derive(Debug)]
pub struct WrittenTree {
    checkout: Checkout,
    root: Utf8PathBuf,
    tree: Oid,
    _lock: FileLock,
}

impl WrittenTree {
    /// Makes the folder `root` hold `tree`, writing only what differs from the tree it held before.
    /// The folders above `root` must be free of symlinks.
    pub fn update(checkout: &Checkout, root: Utf8PathBuf, tree: Oid) -> Result<Self> {
        let written = Self::lock(checkout, root, tree)?;
        written.write()?;
        Ok(written)
    }

    fn lock(checkout: &Checkout, root: Utf8PathBuf, tree: Oid) -> Result<Self> {
        Ok(Self {
            _lock: FileLock::acquire(&side_file(&root, "queue"), LOCK_TIMEOUT)?,
            checkout: checkout.clone(),
            root,
            tree,
        })
    }

    fn write(&self) -> Result<()> {
        let tree = self.tree;
        let previous = self.recorded_tree();
        if previous == Some(tree) {
            return Ok(());
        }
        let record = self.side_file("json");
        store::remove(&record)?;
        // The diff fails if `git gc` has since removed the previous tree.
        match previous.and_then(|previous| self.checkout.changes(previous, tree).ok()) {
            Some(changes) => self.apply_changes(&changes)?,
            None => self.restore_changed_since(None, &[])?,
        }
        document::write(&record, &WrittenTreeRecord { tree }, Durability::Written)
    }

    /// Removes `folder`, which is or holds the tree at `root`, unless a process is using that tree.
    pub fn remove_unless_in_use(root: &Utf8Path, folder: &Utf8Path) -> Result<()> {
        let queue = side_file(root, "queue");
        let lock = writing(&queue, fs::File::create(&queue))?;
        if lock.try_lock().is_err() {
            return Ok(());
        }
        store::remove(&side_file(root, "json"))?;
        remove_path(folder.as_std_path())
    }

    pub fn root(&self) -> &Utf8Path {
        &self.root
    }

    /// Restores the tree's files that a command changed, and removes other files, unless they are
    /// ignored or among the folders `kept`.
    pub fn restore(&self, kept: &[PathBuf]) -> Result<()> {
        self.restore_changed_since(self.verified_at(), kept)
    }

    /// Restores those of `files` that a command changed, without looking at the rest of the tree.
    pub fn restore_files(&self, files: &[(RepoPath, Entry)]) -> Result<()> {
        let verified_at = self.verified_at();
        let mut wrong_files = Vec::new();
        for (path, entry) in files {
            let file = self.root.join(path.as_path());
            let is_unchanged = match (ctime(&file), verified_at) {
                (Some(changed_at), Some(verified_at)) => changed_at < verified_at,
                _ => false,
            };
            if !is_unchanged && !verify::file_matches(&self.checkout, file.as_std_path(), *entry) {
                wrong_files.push((path.as_str().into(), *entry));
            }
        }
        self.write_files(wrong_files)
    }

    /// The tree that the folder holds; `None` if the folder or its record is missing or unreadable.
    fn recorded_tree(&self) -> Option<Oid> {
        if !verify::is_real_folder(self.root.as_std_path()) {
            return None;
        }
        let record: WrittenTreeRecord = document::read(&self.side_file("json")).ok()??;
        Some(record.tree)
    }

    fn verified_at(&self) -> Option<Timestamp> {
        ctime(&self.side_file("checked"))
    }

    fn restore_changed_since(
        &self,
        verified_at: Option<Timestamp>,
        kept: &[PathBuf],
    ) -> Result<()> {
        let root = self.root.as_std_path();
        let mut differences = verify::differences(&self.checkout, self.tree, root, verified_at)?;
        differences
            .extra_paths
            .retain(|extra| !kept.iter().any(|folder| folder == Path::new(extra)));
        let writes_files = !differences.wrong_files.is_empty();
        self.write_files(differences.wrong_files)?;
        for path in &differences.touched_files {
            self.copy_private_mode(path)?;
        }
        self.remove_unless_ignored(&differences.extra_paths)?;
        self.mark_verified()?;
        if writes_files {
            self.mark_verified_in_next_tick()?;
        }
        Ok(())
    }

    fn remove_unless_ignored(&self, paths: &[String]) -> Result<()> {
        for paths in paths.chunks(PATHS_PER_COMMAND) {
            let mut arguments = vec!["clean", "-ffdq", "--"];
            arguments.extend(paths.iter().map(String::as_str));
            // This index never exists, so Git treats every path as untracked.
            self.git(&arguments)
                .index(&self.side_file("none"))
                .env("GIT_LITERAL_PATHSPECS", "1")
                .run()?;
        }
        Ok(())
    }

    fn mark_verified(&self) -> Result<()> {
        let marker = self.side_file("checked");
        writing(&marker, fs::write(&marker, "\n"))
    }

    /// A file with the same ctime as the marker counts as changed and is read again next time. After
    /// writing files, it is cheaper to wait until the marker gets a later time than they have.
    fn mark_verified_in_next_tick(&self) -> Result<()> {
        let first = self.verified_at();
        for _ in 0..FileStamp::MAX_TICK_MILLISECONDS {
            self.mark_verified()?;
            if self.verified_at() > first {
                break;
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        Ok(())
    }

    fn apply_changes(&self, changes: &[Change]) -> Result<()> {
        let new_tree = TreeFiles::new(&self.checkout, self.tree);
        let mut to_write = Vec::new();
        for change in changes {
            match change.after {
                Some(entry) => to_write.push((change.path.as_str().into(), entry)),
                None => self.remove_deleted_file(change.path.as_path(), &new_tree)?,
            }
        }
        self.write_files(to_write)
    }

    /// Removes `file`, together with the folders above it that `new_tree` no longer has.
    fn remove_deleted_file(&self, file: &Utf8Path, new_tree: &TreeFiles) -> Result<()> {
        let mut topmost = file;
        for folder in file.ancestors().skip(1) {
            if folder == "" || new_tree.has_folder(folder)? {
                break;
            }
            topmost = folder;
        }
        let path = self.root.join(topmost);
        if verify::has_real_parent(path.as_std_path()) {
            verify::remove_path(path.as_std_path())?;
        }
        Ok(())
    }

    /// Has Git check out `files`, through a temporary index that holds only them.
    fn write_files(&self, mut files: Vec<(Vec<u8>, Entry)>) -> Result<()> {
        if files.is_empty() {
            return Ok(());
        }
        // Git keeps the index sorted, so in any other order each insertion moves the later entries.
        files.sort_unstable_by(|(a, _), (b, _)| a.cmp(b));
        let mut index_info = Vec::new();
        for (path, entry) in &files {
            index_info.extend(format!("{} {}\t", entry.mode.octal(), entry.blob).bytes());
            index_info.extend(path);
            index_info.push(0);
        }

        let index = self.side_file("index");
        // A killed process may have left these behind.
        for stale in [&index, &self.side_file("index.lock")] {
            fs::remove_file(stale).or_absent().cannot("remove", stale)?;
        }
        self.git(&["update-index", "-z", "--index-info"])
            .index(&index)
            .stdin(index_info)
            .run()?;
        self.git(&["checkout-index", "--all", "--force"])
            .index(&index)
            .run()?;
        for (path, _) in &files {
            self.copy_private_mode(Path::new(OsStr::from_bytes(path)))?;
        }
        store::remove(&index)
    }

    /// A `git` command with the folder as its working tree.
    fn git(&self, arguments: &[&str]) -> Git {
        let mut all_arguments = Vec::new();
        for setting in CONFIG_OVERRIDES {
            all_arguments.extend(["-c", setting]);
        }
        all_arguments.extend(arguments);
        self.checkout
            .git_in(&self.root, all_arguments)
            .env("GIT_DIR", &self.checkout.git_dir)
            .env("GIT_WORK_TREE", &self.root)
    }

    fn side_file(&self, extension: &str) -> Utf8PathBuf {
        side_file(&self.root, extension)
    }
}

fn ctime(file: &Utf8Path) -> Option<Timestamp> {
    store::stamp(file).map(FileStamp::changed)
}

/// The file `<name>.<extension>` beside the folder `root`.
fn side_file(root: &Utf8Path, extension: &str) -> Utf8PathBuf {
    format!("{root}.{extension}").into()
}
