//! Working files as Git sees them: attributes, ignore rules, filters and modes.

use std::fs::{self, File, Metadata};
use std::io::{ErrorKind, Read};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;

use camino::Utf8Path;
use gix::filter::plumbing::pipeline::convert::to_worktree;
use gix::index::entry::{Flags, Mode as IndexMode};
use gix::worktree::stack::state::{attributes, ignore};

use super::Checkout;
use crate::error::{Absent, Context, Result};
use crate::model::{Entry, Mode, Oid, RepoPath};
use crate::store;

/// A larger file is never read into memory, and its lines are not tracked.
pub const IN_MEMORY_LIMIT: u64 = 4 << 20;

pub struct WorkingFile {
    /// What `git add` would put in the index.
    pub entry: Entry,
    /// The contents on disk, or a symlink's target; `None` for a large file, a submodule or a file that
    /// may not be read.
    pub bytes: Option<Vec<u8>>,
}

#[derive(Debug, Clone, Copy)]
pub struct PathAttributes {
    /// An ignore rule matches it. The file may still be tracked.
    pub ignored: bool,
    /// Has the `tama-shared` attribute.
    pub shared: bool,
    /// Has the attribute with which GitHub or GitLab marks generated files.
    pub generated: bool,
}

impl Checkout {
    /// Reads the working file at `path`; `None` if there is none. `head` is HEAD's entry for it.
    pub fn working_file(
        &self,
        path: &RepoPath,
        head: Option<Entry>,
    ) -> Result<Option<WorkingFile>> {
        self.working_file_like(path, head, head)
    }

    /// Like [`Self::working_file`], but faster if the file still matches the entry `likely`.
    pub fn working_file_like(
        &self,
        path: &RepoPath,
        head: Option<Entry>,
        likely: Option<Entry>,
    ) -> Result<Option<WorkingFile>> {
        if !path.is_utf8() {
            return Ok(None);
        }
        self.working_file_of_any_name(path, head, likely)
    }

    /// Like [`Self::working_file_like`], and also finds a path that is not UTF-8.
    pub fn working_file_of_any_name(
        &self,
        path: &RepoPath,
        head: Option<Entry>,
        likely: Option<Entry>,
    ) -> Result<Option<WorkingFile>> {
        let Some(metadata) = self.file_status(path)? else {
            return Ok(None);
        };
        if metadata.is_file() {
            self.read_regular_file(path, &metadata, head, likely)
        } else if metadata.is_symlink() {
            self.read_symlink(path).map(Some)
        } else if metadata.is_dir() {
            let submodule = self.submodule_at(&self.file(path), head)?;
            Ok(submodule.map(|entry| WorkingFile { entry, bytes: None }))
        } else {
            Ok(None)
        }
    }

    fn read_symlink(&self, path: &RepoPath) -> Result<WorkingFile> {
        let target = fs::read_link(self.file_of_any_name(path)).cannot("read", path)?;
        let target = target.into_os_string().into_vec();
        let entry = Entry {
            mode: Mode::Link,
            blob: self.hash_blob(&target)?,
        };
        Ok(WorkingFile {
            entry,
            bytes: Some(target),
        })
    }

    fn read_regular_file(
        &self,
        path: &RepoPath,
        metadata: &Metadata,
        head: Option<Entry>,
        likely: Option<Entry>,
    ) -> Result<Option<WorkingFile>> {
        let mode = self.mode_of(metadata, head)?;
        let unread = |blob| {
            Ok(Some(WorkingFile {
                entry: Entry { mode, blob },
                bytes: None,
            }))
        };
        let mut file = match File::open(self.file_of_any_name(path)).or_absent() {
            Ok(Some(file)) => file,
            Ok(None) => return Ok(None),
            // The id of no real blob stands for what nobody may read, so it is never committed.
            Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                let stand_in = format!("unreadable {:?}", store::stamp_of(metadata));
                return unread(self.hash_blob(stand_in.as_bytes())?);
            }
            Err(error) => return Err(error).cannot("read", path),
        };
        if metadata.len() > IN_MEMORY_LIMIT && path.is_utf8() {
            return unread(self.hash_large(path, &self.file(path), false)?);
        }
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).cannot("read", path)?;
        let mut blob = self.hash_blob_like(&bytes, head.map(|head| head.blob))?;
        // Filters cost more than hashing, so skip them if the raw bytes are already a known blob.
        let known_blobs = [head, likely].map(|entry| entry.map(|entry| entry.blob));
        if !known_blobs.contains(&Some(blob)) {
            let cleaned = self.cleaned(path, &bytes, head)?;
            if cleaned != bytes {
                blob = self.hash_blob(&cleaned)?;
            }
        }
        Ok(Some(WorkingFile {
            entry: Entry { mode, blob },
            bytes: Some(bytes),
        }))
    }

    /// The id that `file` would have if it were added at `path`. With `write`, the blob is stored too.
    pub fn hash_large(&self, path: &RepoPath, file: &Utf8Path, write: bool) -> Result<Oid> {
        // Git streams a file above this size, and maps a smaller one into memory.
        let threshold = format!("core.bigFileThreshold={IN_MEMORY_LIMIT}");
        let mut arguments = vec!["-c", &threshold, "hash-object"];
        if write {
            arguments.push("-w");
        }
        arguments.extend(["--path", path.as_str(), "--", file.as_str()]);
        self.git(arguments).text()?.parse()
    }

    fn mode_of(&self, metadata: &Metadata, head: Option<Entry>) -> Result<Mode> {
        let in_head = head.is_some_and(|head| head.mode == Mode::Executable);
        let mut executable = metadata.mode() & 0o100 != 0;
        if executable != in_head && self.config_bool("core.fileMode")? == Some(false) {
            executable = in_head;
        }
        Ok(if executable {
            Mode::Executable
        } else {
            Mode::File
        })
    }

    fn submodule_at(&self, folder: &Utf8Path, head: Option<Entry>) -> Result<Option<Entry>> {
        match Self::containing_resolved(folder)? {
            Some(inner) if inner.root == folder && inner.root != self.root => {
                Ok(inner.head()?.map(|blob| Entry {
                    mode: Mode::Submodule,
                    blob,
                }))
            }
            // A submodule that is not checked out is an empty folder.
            _ => Ok(head.filter(|head| head.mode == Mode::Submodule)),
        }
    }

    pub fn attributes_of(&self, path: &RepoPath) -> Result<PathAttributes> {
        let mut stack = self
            .repository()?
            .attributes(
                &self.single_entry_index(path, None)?,
                attributes::Source::WorktreeThenIdMapping,
                ignore::Source::WorktreeThenIdMappingIfNotSkipped,
                None,
            )
            .cannot("read the attributes of", path)?;
        let mut matched = stack.selected_attribute_matches([
            "tama-shared",
            "linguist-generated",
            "gitlab-generated",
        ]);
        let mode = if self.file(path).is_dir() {
            IndexMode::DIR
        } else {
            IndexMode::FILE
        };
        let rules = stack
            .at_entry(path.as_str(), Some(mode))
            .cannot("read the attributes of", path)?;
        rules.matching_attributes(&mut matched);
        let is_set = |name: &str| {
            matched.iter_selected().any(|matched| {
                let state = matched.assignment.state;
                matched.assignment.name.as_str() == name
                    && (state.is_set() || state.as_bstr().is_some_and(|value| value == "true"))
            })
        };
        Ok(PathAttributes {
            ignored: rules.is_excluded(),
            shared: is_set("tama-shared"),
            generated: is_set("linguist-generated") || is_set("gitlab-generated"),
        })
    }

    /// `bytes` as Git would store them at `path`: after clean filters and line-ending conversion.
    pub fn cleaned(&self, path: &RepoPath, bytes: &[u8], head: Option<Entry>) -> Result<Vec<u8>> {
        let index = self.single_entry_index(path, head)?;
        let mut filters = self.filters(path, &index)?;
        let converted = filters.convert_to_git(bytes, path.as_path().as_std_path(), &index);
        read_all(converted.cannot("filter", path)?, path)
    }

    /// A blob's `bytes` as Git would check them out at `path`, after smudge filters.
    pub fn smudged(&self, path: &RepoPath, bytes: &[u8]) -> Result<Vec<u8>> {
        let mut filters = self.filters(path, &self.single_entry_index(path, None)?)?;
        let can_delay = gix::filter::plumbing::driver::apply::Delay::Forbid;
        let options = to_worktree::Options {
            can_delay,
            ..Default::default()
        };
        let converted = filters.convert_to_worktree(bytes, path.as_str().into(), options);
        read_all(converted.cannot("filter", path)?, path)
    }

    fn filters(
        &self,
        path: &RepoPath,
        index: &gix::index::State,
    ) -> Result<gix::filter::Pipeline<'_>> {
        let repository = self.repository()?;
        let stack = repository.attributes_only(index, attributes::Source::WorktreeThenIdMapping);
        let stack = stack.cannot("read the attributes of", path)?.detach();
        gix::filter::Pipeline::new(repository, stack).cannot("read the filters of", path)
    }

    /// An index that holds only `entry`. The real index is slow to load in a large repository, and
    /// filters use it only to learn whether this file was committed with CRLF.
    fn single_entry_index(
        &self,
        path: &RepoPath,
        entry: Option<Entry>,
    ) -> Result<gix::index::State> {
        let mut index = gix::index::State::new(self.repository()?.object_hash());
        if let Some(Entry {
            mode: Mode::File | Mode::Executable,
            blob: Oid(id),
        }) = entry
        {
            index.dangerously_push_entry(
                Default::default(),
                id,
                Flags::empty(),
                IndexMode::FILE,
                path.as_str().into(),
            );
        }
        Ok(index)
    }
}

fn read_all(mut filtered: impl Read, path: &RepoPath) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    filtered.read_to_end(&mut bytes).cannot("filter", path)?;
    Ok(bytes)
}
