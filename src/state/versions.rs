//! Keeps the versions of one working file, and reads them back. A copy is checked against its SHA-256
//! whenever it is read.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::path::Path;

use camino::Utf8Path;
use sha2::{Digest, Sha256};

use super::Copies;
use crate::error::{Context, Error, Result};
use crate::git::{Checkout, IN_MEMORY_LIMIT, WorkingFile};
use crate::model::{Entry, Journal, Mode, Oid, RepoPath, Version};
use crate::store::hashing::sha256_of;
use crate::store::pack::Pieces;
use crate::text::hex;

/// A larger file is hashed but not kept, unless `tama.keepFileSize` says otherwise.
const KEEP_FILE_SIZE: i64 = 64 << 20;
/// How much of a copy is compared to tell that a file was only appended to.
const COMPARED_BYTES: usize = 4096;

/// The versions of one file.
#[derive(Debug, Clone, Copy)]
pub struct FileVersions<'a> {
    pub checkout: &'a Checkout,
    pub path: &'a RepoPath,
}

impl FileVersions<'_> {
    fn copies(&self) -> Copies<'_> {
        Copies(self.checkout)
    }

    /// The size of the version with this hash; `None` if there is no copy of it.
    pub fn stored_size(checkout: &Checkout, sha256: &str) -> Option<u64> {
        Copies(checkout).size(sha256)
    }

    /// Hashes `file` without storing it. A submodule and an unreadable file have no hash.
    pub fn name(&self, file: &WorkingFile) -> Result<Version> {
        let sha256 = match &file.bytes {
            _ if file.entry.mode == Mode::Submodule => None,
            Some(bytes) => Some(hex(&Sha256::digest(bytes))),
            None => match hash_file(&self.checkout.file_of_any_name(self.path)) {
                Err(error) if error.kind() == io::ErrorKind::PermissionDenied => None,
                hashed => Some(hashed.cannot("read", self.path)?),
            },
        };
        Ok(Version {
            entry: file.entry,
            sha256,
        })
    }

    /// Hashes `file` and stores a copy, unless it is too large. It needs no lock, and a failure leaves
    /// nothing behind.
    pub fn keep(&self, file: &WorkingFile) -> Result<Version> {
        self.keep_after(file, None)
    }

    /// Like [`Self::keep`], and takes little space if the file is much like its `previous` version.
    pub fn keep_after(&self, file: &WorkingFile, previous: Option<&Version>) -> Result<Version> {
        let size = match &file.bytes {
            _ if file.entry.mode == Mode::Submodule => return self.name(file),
            Some(bytes) => bytes.len() as u64,
            None => {
                let source = self.checkout.file_of_any_name(self.path);
                source.metadata().cannot("read", self.path)?.len()
            }
        };
        if size > Self::size_limit(self.checkout)? {
            return self.name(file);
        }
        let working = self.checkout.file_of_any_name(self.path);
        let previous_sha256 = previous.and_then(|previous| previous.sha256.as_deref());
        let has_grown = || previous.is_some_and(|previous| self.may_have_grown_from(previous));
        let copied = match (&file.bytes, previous_sha256) {
            (Some(bytes), _) => self.copies().add(bytes, previous_sha256),
            (None, Some(sha256)) if has_grown() => self.copies().add_grown(&working, size, sha256),
            (None, _) => File::open(working).and_then(|file| self.copies().add_plain(file, size)),
        };
        Ok(Version {
            entry: file.entry,
            sha256: Some(copied.cannot("keep a copy of", self.path)?),
        })
    }

    pub fn size_limit(checkout: &Checkout) -> Result<u64> {
        let limit = checkout.config_int("tama.keepFileSize")?;
        Ok(limit.unwrap_or(KEEP_FILE_SIZE).max(0) as u64)
    }

    /// Bytes that have just been checked to be `version`: its kept copy, or else the working file.
    pub fn source(&self, version: &Version) -> Option<Pieces> {
        let sha256 = version.sha256.as_ref()?;
        if self.copies().is_sound(sha256) {
            return self.copies().open(sha256).ok();
        }
        if !self.path.is_utf8() || !self.is_in_working_file(version) {
            return None;
        }
        let working = || File::open(self.checkout.file(self.path)).and_then(Pieces::whole);
        if self.copies().has(sha256) {
            // Healing may fail, as in a sandbox. The working file serves all the same.
            let _ = working().and_then(|file| {
                let size = file.size();
                self.copies().add_plain(file, size)
            });
        }
        working().ok()
    }

    /// The bytes of `version` as they were on disk; `None` if they are too large, or gone.
    pub fn bytes(&self, version: &Version) -> Option<Vec<u8>> {
        let sha256 = version.sha256.as_ref()?;
        if let Ok(copy) = self.copies().open(sha256) {
            if copy.size() > IN_MEMORY_LIMIT {
                return None;
            }
            if let Ok(bytes) = copy.into_bytes()
                && hex(&Sha256::digest(&bytes)) == *sha256
            {
                return Some(bytes);
            }
        }
        // Looking for the version in the working file reads that whole, so a large one is ruled out first.
        let working = fs::metadata(self.checkout.file(self.path)).ok()?;
        if working.len() > IN_MEMORY_LIMIT {
            return None;
        }
        self.source(version)?.into_bytes().ok()
    }

    /// The SHA-256 of a version in `journal` that can be read from nowhere, if its authors' lines are to
    /// be told apart.
    pub fn first_missing<'j>(&self, journal: &'j Journal) -> Result<Option<&'j str>> {
        if journal.authors().len() < 2 && !journal.has_several_workers() {
            return Ok(None);
        }
        for version in journal.versions() {
            if let Some(sha256) = &version.sha256
                && self.checkout.blob_size(version.entry.blob)?.is_none()
                && self.source(version).is_none()
            {
                return Ok(Some(sha256));
            }
        }
        Ok(None)
    }

    pub fn is_in_working_file(&self, version: &Version) -> bool {
        let working = self.checkout.file_of_any_name(self.path);
        let has_it = |sha256| !working.is_symlink() && has_hash(&working, sha256);
        version.sha256.as_deref().is_some_and(has_it)
    }

    /// Whether the working file begins with every byte of `version`.
    pub fn was_appended_to(&self, version: &Version) -> bool {
        let begins_with = |sha256: &str| {
            let size = Self::stored_size(self.checkout, sha256)?;
            let working = File::open(self.checkout.file_of_any_name(self.path)).ok()?;
            Some(sha256_of(working.take(size)).ok()? == sha256)
        };
        version.sha256.as_deref().and_then(begins_with) == Some(true)
    }

    /// Only a hint: whether the working file still has the last bytes of the copy of `version`, at the same place.
    fn may_have_grown_from(&self, version: &Version) -> bool {
        let working = self.checkout.file_of_any_name(self.path);
        let compare = |sha256| {
            let mut copy = self.copies().open(sha256)?;
            let offset = copy.size().saturating_sub(COMPARED_BYTES as u64);
            let (mut old, mut new) = ([0; COMPARED_BYTES], [0; COMPARED_BYTES]);
            copy.skip(offset);
            copy.read_exact(&mut old)?;
            File::open(&working)?.read_exact_at(&mut new, offset)?;
            io::Result::Ok(old == new)
        };
        version
            .sha256
            .as_deref()
            .is_some_and(|sha256| compare(sha256).unwrap_or(false))
    }

    /// The bytes of `version` as Git stores them; `None` when they are too large, or gone.
    pub fn content(&self, version: &Version) -> Result<Option<Vec<u8>>> {
        let Entry { mode, blob } = version.entry;
        if mode == Mode::Submodule {
            return Ok(None);
        }
        if let Some(size) = self.checkout.blob_size(blob)? {
            return (size <= IN_MEMORY_LIMIT)
                .then(|| self.checkout.blob(blob))
                .transpose();
        }
        let Some(bytes) = self.bytes(version) else {
            return Ok(None);
        };
        if self.checkout.hash_blob(&bytes)? == blob {
            return Ok(Some(bytes));
        }
        let cleaned = self.checkout.cleaned(self.path, &bytes, None)?;
        Ok((self.checkout.hash_blob(&cleaned)? == blob).then_some(cleaned))
    }

    /// Writes the blob of `version` to Git's object store.
    pub fn publish(&self, version: &Version) -> Result<()> {
        let Entry { mode, blob } = version.entry;
        if mode == Mode::Submodule || self.checkout.blob_size(blob)?.is_some() {
            return Ok(());
        }
        let written = match self.content(version)? {
            Some(bytes) => Some(self.checkout.write_blob(&bytes)?),
            None => self.write_large_blob(version)?,
        };
        if written == Some(blob) {
            Ok(())
        } else {
            Err(self.not_kept())
        }
    }

    /// Git reads a large blob from a file: the working file, or else one made from the copy.
    fn write_large_blob(&self, version: &Version) -> Result<Option<Oid>> {
        let write = |file: &Utf8Path| self.checkout.hash_large(self.path, file, true);
        if self.path.is_utf8() && self.is_in_working_file(version) {
            let blob = write(&self.checkout.file(self.path))?;
            if blob == version.entry.blob {
                return Ok(Some(blob));
            }
        }
        let Some(mut source) = self.source(version) else {
            return Ok(None);
        };
        let temporary = self.copies().new_file(source.size());
        let mut temporary = temporary.cannot("unpack", self.path)?;
        io::copy(&mut source, &mut temporary).cannot("unpack", self.path)?;
        let file = <&Utf8Path>::try_from(temporary.path()).cannot("unpack", self.path)?;
        write(file).map(Some)
    }

    pub fn not_kept(&self) -> Error {
        Error::failed(format!(
            "that version of {} was not kept: it was too large, has been pruned, or its copy is damaged",
            self.path
        ))
    }
}

fn has_hash(file: &Path, sha256: &str) -> bool {
    file.is_file() && hash_file(file).is_ok_and(|found| found == sha256)
}

fn hash_file(file: &Path) -> io::Result<String> {
    sha256_of(File::open(file)?)
}
