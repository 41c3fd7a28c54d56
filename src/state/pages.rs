//! Keeps a document small when it has an entry for each of thousands of paths.
//!
//! The lease register and a session's record are read by every hook, and rewritten by every edit. So
//! each holds only its *recent* entries. Once there are more than [`MAX_RECENT`], they move to *pages*:
//! files that each hold one range of paths, and are read only when a path in that range is asked for.
//!
//! ```text
//! the document:  recent {m.rs}   pages [from a.rs: 1f3c, from k.rs: 90be]
//! page 1f3c:     {a.rs, b.rs, c.rs}
//! page 90be:     {k.rs, m.rs, z.rs}      the document's own m.rs hides this one
//! ```
//!
//! A page is never changed. Its new contents get a new name, so replacing the document is still the
//! one step that makes a change count, and a reader without the lock sees one consistent state.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::time::{Duration, SystemTime};

use camino::Utf8PathBuf;
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{LeaseRegister, Session};
use crate::error::{Error, Result};
use crate::git::Checkout;
use crate::model::{RepoPath, WorktreeId};
use crate::store::{self, Durability, document};

const MAX_RECENT: usize = 200;
const MAX_PAGE_SIZE: usize = 128;
/// A reader without the lock is done with a replaced page well within this time.
const TIME_TO_READ: Duration = Duration::from_mins(10);

/// The entries that a document holds itself.
pub(super) type Recent<V> = BTreeMap<WorktreeId, BTreeMap<RepoPath, V>>;

/// A document's pages, in the order of their paths. Every method is about the checkout's own worktree,
/// and is given the document's `recent` entries.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(transparent, bound = "")]
pub(super) struct Pages<V>(BTreeMap<WorktreeId, Vec<Page<V>>>);

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(bound = "")]
struct Page<V> {
    /// Its range reaches from here to the next page's `from`.
    from: RepoPath,
    /// `None` while it has unsaved changes.
    name: Option<String>,
    #[serde(skip)]
    entries: OnceCell<BTreeMap<RepoPath, V>>,
}

#[derive(Serialize, Deserialize)]
struct StoredPage<V> {
    entries: BTreeMap<RepoPath, V>,
}

impl<V> Default for Pages<V> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

/// Whether a page has been read makes no difference.
impl<V> PartialEq for Page<V> {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl<V: Serialize + DeserializeOwned> Pages<V> {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The format version that their document has.
    pub fn format_version(&self) -> u32 {
        if self.is_empty() {
            store::FORMAT_VERSION
        } else {
            store::PAGED_FORMAT_VERSION
        }
    }

    fn of(&self, checkout: &Checkout) -> &[Page<V>] {
        self.0.get(&checkout.worktree).map_or(&[], Vec::as_slice)
    }

    pub fn get<'a>(
        &'a self,
        checkout: &Checkout,
        recent: &'a Recent<V>,
        path: &RepoPath,
    ) -> Result<Option<&'a V>> {
        let recent = recent.get(&checkout.worktree);
        if let Some(value) = recent.and_then(|recent| recent.get(path)) {
            return Ok(Some(value));
        }
        let pages = self.of(checkout);
        match pages.get(index_for(pages, path)) {
            Some(page) => Ok(page.entries(checkout)?.get(path)),
            None => Ok(None),
        }
    }

    /// The entries at or below `folder`.
    pub fn within<'a>(
        &'a self,
        checkout: &Checkout,
        recent: &'a Recent<V>,
        folder: &RepoPath,
    ) -> Result<BTreeMap<&'a RepoPath, &'a V>> {
        let pages = self.of(checkout);
        let first = index_for(pages, folder);
        let later = pages.iter().skip(first + 1);
        let count = later
            .take_while(|page| page.from.as_str().starts_with(folder.as_str()))
            .count();
        let mut entries = merge(checkout, pages.iter().skip(first).take(1 + count), recent)?;
        if !folder.as_str().is_empty() {
            entries.retain(|path, _| path.is_within(folder));
        }
        Ok(entries)
    }

    /// The recent entries, and those of one page that is picked at random.
    pub fn sample<'a>(
        &'a self,
        checkout: &Checkout,
        recent: &'a Recent<V>,
    ) -> Result<BTreeMap<&'a RepoPath, &'a V>> {
        let pages = self.of(checkout);
        let random = Timestamp::now().subsec_microsecond() as usize;
        merge(checkout, pages.get(random % pages.len().max(1)), recent)
    }

    pub fn remove(
        &mut self,
        checkout: &Checkout,
        recent: &mut Recent<V>,
        path: &RepoPath,
    ) -> Result<()> {
        if let Some(recent) = recent.get_mut(&checkout.worktree) {
            recent.remove(path);
        }
        recent.retain(|_, entries| !entries.is_empty());
        if let Some(pages) = self.0.get_mut(&checkout.worktree) {
            let index = index_for(pages, path);
            if pages[index].entries(checkout)?.contains_key(path) {
                pages[index].entries_mut(checkout)?.remove(path);
            }
        }
        Ok(())
    }

    /// Moves the recent entries to the pages if there are too many, and writes the pages that have
    /// changed. The document is to be written next.
    pub fn write(
        &mut self,
        checkout: &Checkout,
        recent: &mut Recent<V>,
        durability: Durability,
    ) -> Result<()> {
        let worktree = &checkout.worktree;
        let mut pages = self.0.remove(worktree).unwrap_or_default();
        if recent.get(worktree).map_or(0, BTreeMap::len) > MAX_RECENT {
            if pages.is_empty() {
                pages.push(Page::empty());
            }
            for (path, value) in recent.remove(worktree).unwrap_or_default() {
                let index = index_for(&pages, &path);
                pages[index].entries_mut(checkout)?.insert(path, value);
            }
        }
        for page in pages {
            for written in page.write(checkout, durability)? {
                self.0.entry(worktree.clone()).or_default().push(written);
            }
        }
        Ok(())
    }

    /// Reads the pages of every worktree, to find out whether one is damaged.
    pub fn check(&self, checkout: &Checkout) -> Result<()> {
        for page in self.0.values().flatten() {
            page.entries(checkout)?;
        }
        Ok(())
    }

    /// Forgets the pages of every worktree that cannot be read. Returns whether there were any.
    pub fn drop_damaged(&mut self, checkout: &Checkout) -> bool {
        let is_damaged = self.check(checkout).is_err();
        for pages in self.0.values_mut() {
            pages.retain(|page| page.entries(checkout).is_ok());
        }
        self.0.retain(|_, pages| !pages.is_empty());
        is_damaged
    }

    /// The names of the pages of every worktree.
    pub fn names(&self) -> impl Iterator<Item = String> {
        self.0
            .values()
            .flatten()
            .filter_map(|page| page.name.clone())
    }
}

/// The page whose range has `path`. The first page's range has no lower end.
fn index_for<V>(pages: &[Page<V>], path: &RepoPath) -> usize {
    let after = pages.partition_point(|page| page.from <= *path);
    after.saturating_sub(1)
}

fn merge<'a, V: Serialize + DeserializeOwned>(
    checkout: &Checkout,
    pages: impl IntoIterator<Item = &'a Page<V>>,
    recent: &'a Recent<V>,
) -> Result<BTreeMap<&'a RepoPath, &'a V>> {
    let mut entries = Vec::new();
    for page in pages {
        entries.extend(page.entries(checkout)?);
    }
    let mut entries = BTreeMap::from_iter(entries);
    if let Some(recent) = recent.get(&checkout.worktree) {
        entries.extend(recent);
    }
    Ok(entries)
}

impl<V: Serialize + DeserializeOwned> Page<V> {
    fn empty() -> Self {
        Self {
            from: RepoPath::default(),
            name: None,
            entries: OnceCell::from(BTreeMap::new()),
        }
    }

    fn entries(&self, checkout: &Checkout) -> Result<&BTreeMap<RepoPath, V>> {
        if let Some(entries) = self.entries.get() {
            return Ok(entries);
        }
        let file = location(checkout, self.name.as_deref().unwrap_or_default());
        let Some(StoredPage { entries }) = document::read(&file)? else {
            let missing = Error::failed(format!("cannot read {file}: it is missing"));
            return Err(missing.with_remedy(document::REPAIR));
        };
        Ok(self.entries.get_or_init(|| entries))
    }

    fn entries_mut(&mut self, checkout: &Checkout) -> Result<&mut BTreeMap<RepoPath, V>> {
        self.entries(checkout)?;
        if let Some(name) = self.name.take() {
            // This tells pruning when the page was last in use. Without it a reader merely has less time.
            let file = File::open(location(checkout, &name));
            let _ = file.and_then(|file| file.set_modified(SystemTime::now()));
        }
        Ok(self.entries.get_mut().expect("the page was read above"))
    }

    /// The stored pages that take its place: none if it is empty, and several if it is too large.
    fn write(self, checkout: &Checkout, durability: Durability) -> Result<Vec<Self>> {
        if self.name.is_some() {
            return Ok(vec![self]);
        }
        let entries = self.entries.into_inner().unwrap_or_default();
        let count = entries.len().div_ceil(MAX_PAGE_SIZE).max(1);
        let size = entries.len().div_ceil(count);
        let mut rest = entries.into_iter().peekable();
        let mut pages = Vec::new();
        while let Some((from, _)) = rest.peek() {
            let from = from.clone();
            let stored = StoredPage {
                entries: rest.by_ref().take(size).collect(),
            };
            let name = format!("{:016x}", unique_number()?);
            document::write(&location(checkout, &name), &stored, durability)?;
            pages.push(Self {
                from,
                name: Some(name),
                entries: OnceCell::from(stored.entries),
            });
        }
        Ok(pages)
    }
}

fn unique_number() -> Result<u64> {
    getrandom::u64().map_err(|error| Error::failed(format!("cannot name a page: {error}")))
}

fn folder(checkout: &Checkout) -> Utf8PathBuf {
    checkout.state_dir().join("pages")
}

fn location(checkout: &Checkout, name: &str) -> Utf8PathBuf {
    folder(checkout).join(format!("{name}.json"))
}

/// Removes the pages that no document has named for a while. That needs no lock: a page that has lost
/// its document never gets another, and one that is about to get its first is new.
pub fn prune(checkout: &Checkout) -> Result<()> {
    let cutoff = SystemTime::now() - TIME_TO_READ;
    let files = store::files_in(&folder(checkout))?;
    if files.is_empty() {
        return Ok(());
    }
    let mut in_use: HashSet<String> = LeaseRegister::read(checkout)?.pages.names().collect();
    for session in document::read_folder::<Session>(&Session::folder(checkout))? {
        in_use.extend(session.pages.names());
    }
    for file in files {
        let modified = file.metadata().and_then(|status| status.modified());
        if !in_use.contains(file.file_stem().unwrap_or_default())
            && modified.is_ok_and(|modified| modified < cutoff)
        {
            store::remove(&file)?;
        }
    }
    Ok(())
}
