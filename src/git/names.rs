//! Gives each file one name, Git's, where the file system ignores case or Unicode form, as a Mac's does.
//!
//! With `src/Main.rs` in HEAD:
//!
//! | Typed | On disk | In the index | Name |
//! |---|---|---|---|
//! | `SRC/main.rs` | `src/Main.rs` | not read | `src/Main.rs` |
//! | `Src/new.rs` | only `src/` | not read | `src/new.rs` |
//! | any spelling | `Src/main.rs` | `src/Main.rs` | `src/Main.rs`; Git does not see the difference |
//! | any spelling | `src/main.rs` | `src/main.rs` | `src/main.rs`, as after `git mv` |
//!
//! No working file is at any other spelling. So in the last row `src/Main.rs` is a removed file and
//! `src/main.rs` a new one, as in any rename.
//!
//! A folder has Git's spelling only while one of Git's files is left in it, as for `git add -A`. After
//! `rm -r src && mkdir SRC`, a new file there is `SRC/new.rs`.
//!
//! The index is slow to load, and is read only when the disk and HEAD disagree.

use std::borrow::Cow;
use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::fs::Metadata;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::rc::Rc;

use camino::{Utf8Path, Utf8PathBuf};
use gix::utils::str::{decompose, precompose};

use super::Checkout;
use crate::error::{Absent, Context, Result};
use crate::model::{FileStamp, Oid, RepoPath};
use crate::store;

/// Every file system of a Mac ignores Unicode form, and only there does Git read `core.precomposeUnicode`.
const IS_MACOS: bool = cfg!(target_os = "macos");

/// Which spellings are one name in a checkout.
#[derive(Debug, Clone, Copy)]
pub struct NameRules {
    ignores_case: bool,
    /// Git composes the names that it reads from disk: `e` and an accent become `é`.
    precomposes: bool,
}

impl NameRules {
    pub const CASELESS: Self = Self {
        ignores_case: true,
        precomposes: false,
    };

    /// A text that is equal for all the spellings of `name`.
    pub fn key(self, name: &str) -> String {
        let name = decompose(name.into());
        if self.ignores_case {
            // By way of capitals, `ß` and `ss` become equal too.
            name.to_uppercase().to_lowercase()
        } else {
            name.into_owned()
        }
    }

    /// What Git calls a file that the disk lists as `name`.
    fn as_git_reads(self, name: &str) -> Cow<'_, str> {
        if self.precomposes {
            precompose(name.into())
        } else {
            name.into()
        }
    }
}

/// Names or paths, by their [`NameRules::key`].
type Spellings<T> = HashMap<String, Vec<T>>;

/// The names in one folder on disk.
type Listing = Rc<Spellings<String>>;

/// What has been read to find names. All but the trees is checked against a stamp before each use.
#[derive(Debug, Clone, Default)]
pub(super) struct NameCache {
    rules: OnceCell<Option<NameRules>>,
    folders: RefCell<HashMap<Utf8PathBuf, (FileStamp, Listing)>>,
    trees: RefCell<HashMap<Oid, Rc<Spellings<TreeName>>>>,
    tracked: RefCell<Option<Rc<Tracked>>>,
}

#[derive(Debug)]
struct TreeName {
    name: String,
    subtree: Option<Oid>,
}

/// HEAD and the index. A rename reaches HEAD through the index, whose stamp therefore serves for both.
#[derive(Debug)]
struct Tracked {
    index_stamp: Option<FileStamp>,
    head: Oid,
    index: OnceCell<IndexNames>,
}

#[derive(Debug)]
struct IndexNames {
    /// Sorted as text, so that a folder's files are next to each other.
    files: Vec<RepoPath>,
    /// Each file, and each folder above one.
    spellings: Spellings<RepoPath>,
}

impl IndexNames {
    fn files_below(&self, folder: &RepoPath) -> &[RepoPath] {
        let prefix = format!("{}/", folder.as_str());
        let rest = &self.files[self
            .files
            .partition_point(|file| file.as_str() < prefix.as_str())..];
        &rest[..rest.partition_point(|file| file.as_str().starts_with(&prefix))]
    }
}

impl Checkout {
    /// `None` if every spelling is a name of its own. Outside macOS that takes one system call to find out.
    pub fn name_rules(&self) -> Result<Option<NameRules>> {
        if let Some(rules) = self.names.rules.get() {
            return Ok(*rules);
        }
        // `core.ignoreCase` may have come with a copy from another machine, and takes longer to read.
        let ignores_case = is_same_file(self.root.join(".GIT"), self.root.join(".git"));
        let rules = NameRules {
            ignores_case,
            precomposes: IS_MACOS && self.config_bool("core.precomposeUnicode")? == Some(true),
        };
        Ok(*self
            .names
            .rules
            .get_or_init(|| (ignores_case || IS_MACOS).then_some(rules)))
    }

    /// The rules, if `path` can be spelled in more than one way.
    fn rules_for(&self, path: &RepoPath) -> Result<Option<NameRules>> {
        let rules = self.name_rules()?;
        Ok(rules
            .filter(|rules| path.is_utf8() && (rules.ignores_case || !path.as_str().is_ascii())))
    }

    /// The one name of the file or folder that `path` reaches, or that a write to it would create.
    pub fn name_of(&self, path: &RepoPath) -> Result<RepoPath> {
        let Some(rules) = self.rules_for(path)? else {
            return Ok(path.clone());
        };
        let on_disk = self.spelling_on_disk(rules, path)?;
        let agrees = |known: &[RepoPath]| known.iter().any(|known| on_disk.is_within(known));

        let in_head = self.deepest_in_tree(rules, self.tracked()?.head, &on_disk)?;
        if agrees(&in_head) {
            return Ok(on_disk);
        }
        let in_index = self.deepest_in_use(rules, &on_disk)?;
        let is_staged_removal = depth(&in_index[0]) < depth(path)
            && depth(&in_head[0]) == depth(path)
            && store::stamp(&self.file(path)).is_none();
        let known = if is_staged_removal { in_head } else { in_index };
        if agrees(&known) {
            return Ok(on_disk);
        }
        let mut name = known[0].as_path().to_owned();
        name.extend(on_disk.as_path().iter().skip(depth(&known[0])));
        // File systems differ in which rare letters they take for the same.
        let is_same = inode(self.root.join(&name)) == inode(self.file(&on_disk));
        Ok(if is_same {
            RepoPath::new(name)
        } else {
            on_disk
        })
    }

    /// Whether `path` only reaches a file that has another name. Two names that HEAD has side by
    /// side, as it may after a commit made on Linux, both count as names.
    pub fn is_other_spelling(&self, path: &RepoPath) -> Result<bool> {
        let Some(rules) = self.rules_for(path)? else {
            return Ok(false);
        };
        let name = self.name_of(path)?;
        if name == *path {
            return Ok(false);
        }
        let head = self.tracked()?.head;
        let are_side_by_side = self.tree_has(head, path)?
            && self.tree_has(head, &name)?
            && self.index_has(rules, path)?;
        Ok(!are_side_by_side)
    }

    /// The status of what is on disk under the name `path`. A symlink is not followed.
    pub fn file_status(&self, path: &RepoPath) -> Result<Option<Metadata>> {
        let status = self.file_of_any_name(path).symlink_metadata();
        match status.or_absent().cannot("read", path)? {
            Some(_) if self.is_other_spelling(path)? => Ok(None),
            status => Ok(status),
        }
    }

    /// The stamp of the working file at `path`; `None` if there is none, or it cannot be reached.
    pub fn stamp(&self, path: &RepoPath) -> Option<FileStamp> {
        // Whoever goes on to read the file meets the error.
        store::stamp(&self.file(path)).filter(|_| !self.is_other_spelling(path).unwrap_or(false))
    }

    /// The other spelling under which `tree` has the file or folder `path`, if it does not have `path`.
    pub fn other_spelling_in(&self, tree: Oid, path: &RepoPath) -> Result<Option<RepoPath>> {
        let Some(rules) = self.rules_for(path)? else {
            return Ok(None);
        };
        let mut found = self.deepest_in_tree(rules, tree, path)?;
        let is_other = depth(&found[0]) == depth(path) && !found.contains(path);
        Ok(is_other.then(|| found.swap_remove(0)))
    }

    /// Whether the two paths are spellings of one name.
    pub fn is_same_name(&self, one: &RepoPath, other: &RepoPath) -> Result<bool> {
        let is_same = |rules: NameRules| rules.key(one.as_str()) == rules.key(other.as_str());
        Ok(one == other || self.name_rules()?.is_some_and(is_same))
    }

    /// Whether `path` is at or below some spelling of `named`.
    pub fn is_within_any_spelling(&self, path: &RepoPath, named: &RepoPath) -> bool {
        let Ok(Some(rules)) = self.name_rules() else {
            return path.is_within(named);
        };
        let key = |path: &RepoPath| RepoPath::new(rules.key(path.as_str()));
        key(path).is_within(&key(named))
    }

    /// Whether `folder` is the checkout's root, in any spelling.
    pub fn is_root(&self, folder: &Utf8Path) -> bool {
        let key = |path: &Utf8Path| NameRules::CASELESS.key(path.as_str());
        // A Mac also has each home folder under `/System/Volumes/Data`, with no symlink between the two.
        let may_be_root = || IS_MACOS || key(folder) == key(&self.root);
        folder == self.root || (may_be_root() && is_same_file(folder, &self.root))
    }

    /// `path` with each part that exists spelled as the disk lists it.
    pub fn spelling_on_disk(&self, rules: NameRules, path: &RepoPath) -> Result<RepoPath> {
        let mut spelled = Utf8PathBuf::new();
        for typed in path.as_path() {
            let folder = self.root.join(&spelled);
            let listing = self.listing(rules, &folder).cannot("list", &folder)?;
            let name = match listing.get(&rules.key(typed)) {
                Some(names) if names.iter().all(|name| name != typed) => names
                    .iter()
                    .find(|name| is_same_file(folder.join(name), folder.join(typed)))
                    .map_or(typed, String::as_str),
                _ => typed,
            };
            spelled.push(&*rules.as_git_reads(name));
        }
        Ok(RepoPath::new(spelled))
    }

    /// The names in `folder`. There are none if it is no folder, or may not be read.
    fn listing(&self, rules: NameRules, folder: &Utf8Path) -> io::Result<Listing> {
        let Some(stamp) = store::stamp(folder) else {
            return Ok(Rc::default());
        };
        let mut folders = self.names.folders.borrow_mut();
        if let Some((listed_at, names)) = folders.get(folder)
            && *listed_at == stamp
        {
            return Ok(names.clone());
        }
        let entries = match folder.read_dir().or_absent() {
            Ok(Some(entries)) => entries,
            Err(error) if error.kind() != io::ErrorKind::PermissionDenied => return Err(error),
            _ => return Ok(Rc::default()),
        };
        let mut names = Spellings::new();
        for entry in entries {
            if let Ok(name) = entry?.file_name().into_string() {
                names.entry(rules.key(&name)).or_default().push(name);
            }
        }
        let names = Rc::new(names);
        folders.insert(folder.to_owned(), (stamp, names.clone()));
        Ok(names)
    }

    /// Call this after changing a folder: within one clock tick, its stamp may not show that.
    pub(super) fn forget_listings(&self) {
        self.names.folders.borrow_mut().clear();
    }

    fn tracked(&self) -> Result<Rc<Tracked>> {
        let index_stamp = store::stamp(&self.shared_index());
        if let Some(tracked) = &*self.names.tracked.borrow()
            && tracked.index_stamp == index_stamp
        {
            return Ok(tracked.clone());
        }
        let tracked = Rc::new(Tracked {
            index_stamp,
            head: self.head_tree()?,
            index: OnceCell::new(),
        });
        self.names.tracked.replace(Some(tracked.clone()));
        Ok(tracked)
    }

    /// The spellings in `tree` of the longest beginning of `path` that it has. That is at least the root.
    fn deepest_in_tree(
        &self,
        rules: NameRules,
        tree: Oid,
        path: &RepoPath,
    ) -> Result<Vec<RepoPath>> {
        let mut found = vec![(RepoPath::default(), Some(tree))];
        for name in path.as_path() {
            let mut deeper = Vec::new();
            for (folder, subtree) in &found {
                let Some(subtree) = subtree else { continue };
                let names = self.tree_names(rules, *subtree)?;
                for entry in names.get(&rules.key(name)).map_or(&[][..], Vec::as_slice) {
                    deeper.push((folder.join(&RepoPath::new(&entry.name)), entry.subtree));
                }
            }
            if deeper.is_empty() {
                break;
            }
            found = deeper;
        }
        Ok(found.into_iter().map(|(path, _)| path).collect())
    }

    fn tree_names(&self, rules: NameRules, tree: Oid) -> Result<Rc<Spellings<TreeName>>> {
        if let Some(names) = self.names.trees.borrow().get(&tree) {
            return Ok(names.clone());
        }
        let mut names = Spellings::new();
        for entry in self.tree_entries(tree.0)? {
            if let Ok(name) = String::from_utf8(entry.filename.into()) {
                let subtree = entry.mode.is_tree().then_some(Oid(entry.oid));
                let same_key = names.entry(rules.key(&name)).or_default();
                same_key.push(TreeName { name, subtree });
            }
        }
        let names = Rc::new(names);
        self.names.trees.borrow_mut().insert(tree, names.clone());
        Ok(names)
    }

    fn index_names<'t>(&self, rules: NameRules, tracked: &'t Tracked) -> Result<&'t IndexNames> {
        if let Some(index) = tracked.index.get() {
            return Ok(index);
        }
        let mut files = self.paths_in_index()?;
        files.sort_by(|one, other| one.as_str().cmp(other.as_str()));
        let spellings = index_spellings(rules, &files);
        Ok(tracked
            .index
            .get_or_init(|| IndexNames { files, spellings }))
    }

    /// Like [`Self::deepest_in_tree`], for the shared index. Its spelling does not count for a folder on
    /// the way that has none of its files left, nor where a file has become a folder, or a folder a file.
    fn deepest_in_use(&self, rules: NameRules, path: &RepoPath) -> Result<Vec<RepoPath>> {
        let tracked = self.tracked()?;
        let index = self.index_names(rules, &tracked)?;
        let is_in_use = |known: &RepoPath| {
            let (file, below) = (self.file(known), index.files_below(known));
            if below.iter().any(|file| inode(self.file(file)).is_some()) {
                return true;
            }
            if depth(known) < depth(path) {
                return false;
            }
            match file.symlink_metadata() {
                // To the index, a submodule is a file.
                Ok(status) if status.is_dir() => file.join(".git").exists(),
                Ok(_) => below.is_empty(),
                Err(_) => true,
            }
        };
        for beginning in path.as_path().ancestors() {
            if let Some(found) = index.spellings.get(&rules.key(beginning.as_str()))
                && found.iter().any(is_in_use)
            {
                return Ok(found.clone());
            }
        }
        Ok(vec![RepoPath::default()])
    }

    /// Whether the shared index has a file or a folder with exactly this spelling.
    pub(super) fn index_has(&self, rules: NameRules, path: &RepoPath) -> Result<bool> {
        let tracked = self.tracked()?;
        let spellings = &self.index_names(rules, &tracked)?.spellings;
        Ok(spellings
            .get(&rules.key(path.as_str()))
            .is_some_and(|found| found.contains(path)))
    }

    pub(super) fn paths_in_index(&self) -> Result<Vec<RepoPath>> {
        let file = self.shared_index();
        if !file.exists() {
            return Ok(Vec::new());
        }
        let index = self.repository()?.open_index().cannot("read", &file)?;
        let paths = index.entries().iter().map(|entry| entry.path(&index));
        Ok(paths.map(|path| RepoPath::from_any_bytes(path)).collect())
    }
}

fn index_spellings(rules: NameRules, files: &[RepoPath]) -> Spellings<RepoPath> {
    let mut spellings = Spellings::new();
    for file in files {
        for path in file.as_path().ancestors() {
            // A sparse index ends a folder's entry with a slash.
            let path = RepoPath::new(path.as_str().trim_end_matches('/'));
            let same_key: &mut Vec<RepoPath> =
                spellings.entry(rules.key(path.as_str())).or_default();
            if same_key.contains(&path) {
                break;
            }
            same_key.push(path);
        }
    }
    spellings
}

fn depth(path: &RepoPath) -> usize {
    path.as_path().iter().count()
}

fn inode(path: impl AsRef<Path>) -> Option<(u64, u64)> {
    let status = path.as_ref().symlink_metadata().ok()?;
    Some((status.dev(), status.ino()))
}

/// Whether both paths reach one file or folder. A symlink at the end of either is not followed.
pub fn is_same_file(one: impl AsRef<Path>, other: impl AsRef<Path>) -> bool {
    inode(one).is_some_and(|found| Some(found) == inode(other))
}

#[cfg(test)]
mod tests {
    use super::NameRules;

    #[test]
    fn spellings_share_a_key_only_if_the_file_system_takes_them_for_one() {
        let case_sensitive_mac = NameRules {
            ignores_case: false,
            precomposes: true,
        };
        for (one, other, without_case, with_case) in [
            ("README.md", "readme.MD", true, false),
            ("caf\u{e9}", "cafe\u{301}", true, true),
            ("CAF\u{c9}", "cafe\u{301}", true, false),
            ("ΟΔΟΣ.md", "οδος.md", true, false),
            ("caf\u{e9}", "cafe", false, false),
        ] {
            let is_same = |rules: NameRules| rules.key(one) == rules.key(other);
            assert_eq!(is_same(NameRules::CASELESS), without_case, "{one}");
            assert_eq!(is_same(case_sensitive_mac), with_case, "{one}");
        }
        assert_eq!(case_sensitive_mac.as_git_reads("cafe\u{301}"), "caf\u{e9}");
        assert_eq!(
            NameRules::CASELESS.as_git_reads("cafe\u{301}"),
            "cafe\u{301}"
        );
    }
}
