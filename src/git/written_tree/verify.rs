//! Finds where a written-out folder differs from its Git tree.
//!
//! A file that has not changed since the last verification is still right, so it is not read. For a
//! folder with no changes and no subfolders, the tree object is not read either.

use std::collections::{BTreeSet, HashMap};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use gix::objs::tree::Entry as TreeEntry;
use jiff::Timestamp;
use rustix::io::Errno;

use crate::error::{Absent, Context, Result};
use crate::git::ctime_walk::{self, FolderScan, FolderToScan};
use crate::git::{Checkout, is_behind_symlink, is_same_file};
use crate::model::{Entry, Mode, Oid, RepoPath};

/// Paths are relative to the root of the tree.
#[derive(Default)]
pub struct TreeDifferences {
    /// Files of the tree that are missing or changed on disk.
    pub wrong_files: Vec<(Vec<u8>, Entry)>,
    /// Files and folders on disk that the tree does not have.
    pub extra_paths: Vec<String>,
    /// Files that match the tree but may have changed in a way that Git does not store, as by `chmod 644`.
    pub touched_files: Vec<PathBuf>,
}

/// Compares the folder `root` with `tree`, which it matched at `verified_at`. Also creates each
/// missing folder of the tree, replacing any file or symlink that has its name.
pub fn differences(
    checkout: &Checkout,
    tree: Oid,
    root: &Path,
    verified_at: Option<Timestamp>,
) -> Result<TreeDifferences> {
    let mut verifier = TreeVerifier {
        checkout,
        root,
        tree_ids: HashMap::from([(PathBuf::new(), tree.0)]),
        differences: TreeDifferences::default(),
    };
    let top = FolderToScan {
        path: PathBuf::new(),
        since: verified_at,
    };
    ctime_walk::walk(root, vec![top], |folder, scan| verifier.visit(folder, scan))?;
    let mut differences = verifier.differences;
    // Where case is ignored, a tree with both `src/a` and `Src/b` has one folder on disk.
    let mut extra_paths = Vec::new();
    for path in differences.extra_paths {
        let in_tree = checkout.other_spelling_in(tree, &RepoPath::new(&path))?;
        if !in_tree.is_some_and(|other| is_same_file(root.join(other.as_str()), root.join(&path))) {
            extra_paths.push(path);
        }
    }
    differences.extra_paths = extra_paths;
    Ok(differences)
}

struct TreeVerifier<'a> {
    checkout: &'a Checkout,
    root: &'a Path,
    /// The tree object of each folder reached so far.
    tree_ids: HashMap<PathBuf, gix::ObjectId>,
    differences: TreeDifferences,
}

impl TreeVerifier<'_> {
    /// Records the differences in one folder, and returns the tree's subfolders there.
    fn visit(
        &mut self,
        folder: &FolderToScan,
        scan: Result<FolderScan, Errno>,
    ) -> Result<Vec<FolderToScan>> {
        let scan = match scan {
            Ok(scan) => scan,
            Err(error) => create_missing_folder(&folder.path_under(self.root), error)?,
        };
        if scan.all_names.is_none() && scan.changed_files.is_empty() && scan.subfolders.is_empty() {
            return Ok(Vec::new());
        }
        let entries = self.checkout.tree_entries(self.tree_ids[&folder.path])?;
        if let Some(on_disk) = &scan.all_names {
            self.record_extra_paths(&folder.path, on_disk, &entries);
        }

        // A folder that was moved here brings old files that were never verified.
        let since = if scan.may_have_moved {
            None
        } else {
            folder.since
        };
        let mut subfolders = Vec::new();
        for entry in &entries {
            let name = OsStr::from_bytes(&entry.filename);
            if let Some(file) = Entry::new(entry.mode.kind(), entry.oid) {
                if since.is_none() || may_differ(&scan, name) {
                    self.compare_file(folder.path.join(name), file);
                }
            } else if is_safe_folder_name(name) {
                let path = folder.path.join(name);
                self.tree_ids.insert(path.clone(), entry.oid);
                subfolders.push(FolderToScan { path, since });
            }
        }
        Ok(subfolders)
    }

    fn record_extra_paths(
        &mut self,
        folder: &Path,
        on_disk: &BTreeSet<OsString>,
        entries: &[TreeEntry],
    ) {
        let in_tree: BTreeSet<&[u8]> = entries.iter().map(|entry| &entry.filename[..]).collect();
        for name in on_disk {
            if !in_tree.contains(name.as_bytes()) {
                let path = folder.join(name).to_string_lossy().into_owned();
                self.differences.extra_paths.push(path);
            }
        }
    }

    fn compare_file(&mut self, path: PathBuf, entry: Entry) {
        if file_matches(self.checkout, &self.root.join(&path), entry) {
            self.differences.touched_files.push(path);
        } else {
            let path = path.into_os_string().into_vec();
            self.differences.wrong_files.push((path, entry));
        }
    }
}

/// Whether the file `name` was changed, removed or replaced by a folder.
fn may_differ(scan: &FolderScan, name: &OsStr) -> bool {
    let is_missing = scan
        .all_names
        .as_ref()
        .is_some_and(|names| !names.contains(name));
    is_missing || scan.changed_files.contains(name) || scan.subfolders.contains(name)
}

/// Git refuses to check out the same names. One such as `..` would lead out of the folder.
fn is_safe_folder_name(name: &OsStr) -> bool {
    Path::new(name).file_name() == Some(name) && !name.eq_ignore_ascii_case(".git")
}

/// Makes `path`, whose scan failed with `error`, an empty folder, and returns the scan of that.
fn create_missing_folder(path: &Path, error: Errno) -> Result<FolderScan> {
    if !is_real_folder(path) {
        remove_path(path)?;
        fs::create_dir(path).cannot("create", path.display())?;
    } else if error != Errno::NOENT {
        // A folder that was missing a moment ago has just been made, under another spelling.
        return Err(error).cannot("read", path.display());
    }
    Ok(FolderScan {
        all_names: Some(BTreeSet::new()),
        ..FolderScan::default()
    })
}

/// Whether `path` has the mode and bytes of `entry`. A file that a filter changes on checkout never
/// matches, and is simply written again.
pub fn file_matches(checkout: &Checkout, path: &Path, entry: Entry) -> bool {
    let Ok(metadata) = path.symlink_metadata() else {
        return false;
    };
    let contents = match entry.mode {
        Mode::Submodule => return metadata.is_dir(),
        Mode::Link => path
            .read_link()
            .map(|target| target.into_os_string().into_vec()),
        Mode::File | Mode::Executable => {
            let is_executable = metadata.mode() & 0o100 != 0;
            if !metadata.is_file() || is_executable != (entry.mode == Mode::Executable) {
                return false;
            }
            fs::read(path)
        }
    };
    let Ok(contents) = contents else {
        return false;
    };
    checkout
        .hash_blob(&contents)
        .is_ok_and(|blob| blob == entry.blob)
}

/// Whether `path` is a folder, and not a symlink to one.
pub fn is_real_folder(path: &Path) -> bool {
    path.symlink_metadata()
        .is_ok_and(|metadata| metadata.is_dir())
}

/// Whether no folder above `path` is a symlink. A command may have replaced a folder with one, and
/// nothing may be changed through it.
pub fn has_real_parent(path: &Path) -> bool {
    path.parent().is_some_and(Path::is_dir) && !is_behind_symlink(path)
}

/// Removes a file, a symlink or a whole folder, if there is one.
pub fn remove_path(path: &Path) -> Result<()> {
    let removed = if is_real_folder(path) {
        fs::remove_dir_all(path)
    } else {
        fs::remove_file(path)
    };
    removed.or_absent().cannot("remove", path.display())?;
    Ok(())
}
