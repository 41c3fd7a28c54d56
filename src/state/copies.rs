//! The version store: copies of working files, named by SHA-256. It lies outside Git's object store,
//! so `git gc` never removes them. Nothing here needs the checkout's lock.
//!
//! A file's first version is a plain file, `<sha256>`. Each later one is a delta in a
//! [pack](crate::store::pack), and `<sha256>.pack` is a hard link to that pack. So small deltas share
//! disk blocks, and removing one version's name never harms another version.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use camino::{Utf8Path, Utf8PathBuf};
use rustix::fs::{AtFlags, CWD, Timespec, Timestamps, UTIME_NOW, utimensat};
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use crate::error::{Absent, Result};
use crate::git::Checkout;
use crate::store;
use crate::store::hashing::{copy_hashing, sha256_of};
use crate::store::pack::{PackWriter, Pieces};
use crate::text::hex;

const PACK_EXTENSION: &str = "pack";
/// The unit in which growth is counted.
const BLOCK_SIZE: u64 = 4096;

#[derive(Debug, Clone, Copy)]
pub struct Copies<'a>(pub &'a Checkout);

impl Copies<'_> {
    pub(super) fn folder(self) -> Utf8PathBuf {
        self.0.state_dir().join("versions")
    }

    fn plain(self, sha256: &str) -> Utf8PathBuf {
        self.folder().join(sha256)
    }

    fn packed(self, sha256: &str) -> Utf8PathBuf {
        self.plain(sha256).with_extension(PACK_EXTENSION)
    }

    /// The hash of the version that a file of the store stands for.
    pub fn sha256_in_name(copy: &Utf8Path) -> &str {
        copy.file_stem().unwrap_or_default()
    }

    /// The copy, which has not been checked against its name.
    pub(super) fn open(self, sha256: &str) -> io::Result<Pieces> {
        match File::open(self.plain(sha256)).or_absent()? {
            Some(file) => Pieces::whole(file),
            None => Pieces::find(File::open(self.packed(sha256))?, sha256),
        }
    }

    /// The size of the version, not of its delta.
    pub(super) fn size(self, sha256: &str) -> Option<u64> {
        match self.plain(sha256).metadata() {
            Ok(status) => Some(status.len()),
            Err(_) => self.open(sha256).ok().map(|copy| copy.size()),
        }
    }

    pub(super) fn is_sound(self, sha256: &str) -> bool {
        let found = self.open(sha256).and_then(sha256_of);
        found.is_ok_and(|found| found == sha256)
    }

    /// Whether there is a copy, sound or damaged.
    pub(super) fn has(self, sha256: &str) -> bool {
        self.plain(sha256).exists() || self.packed(sha256).exists()
    }

    /// The copies whose bytes no longer have the hash that names them.
    pub fn damaged(self) -> Result<Vec<Utf8PathBuf>> {
        let mut copies = store::files_in(&self.folder())?;
        copies.retain(|copy| {
            let sha256 = Self::sha256_in_name(copy);
            let is_being_written = sha256.starts_with('.');
            !is_being_written && !self.is_sound(sha256) && copy.exists()
        });
        Ok(copies)
    }

    /// Stores `bytes`, as a delta if the version `previous` of the same file is given. Returns their hash.
    pub(super) fn add(self, bytes: &[u8], previous: Option<&str>) -> io::Result<String> {
        let digest = Sha256::digest(bytes);
        let (sha256, size) = (hex(&digest), bytes.len() as u64);
        if self.mark_as_in_use(&sha256) {
            let kept = self.open(&sha256).and_then(Pieces::into_bytes);
            if kept.is_ok_and(|kept| kept == bytes) {
                return Ok(sha256);
            }
            return self.add_plain(bytes, size);
        }
        let Some(previous) = previous else {
            return self.add_plain(bytes, size);
        };
        let pack = self.pack_writer(previous);
        if let Ok(Some(written)) = pack.and_then(|pack| pack.add_edited(bytes, &digest))
            && self.link(previous, &sha256)
        {
            self.note_growth(written.end.div_ceil(BLOCK_SIZE) - written.start.div_ceil(BLOCK_SIZE));
            return Ok(sha256);
        }
        self.add_pack(bytes, size)
    }

    /// Stores the large `file`, which seems to be the version `previous` with more at its end.
    pub(super) fn add_grown(self, file: &Path, size: u64, previous: &str) -> io::Result<String> {
        let growth = size.saturating_sub(self.open(previous)?.size());
        self.require_room_for(growth)?;
        let pack = self.pack_writer(previous);
        if let Ok(Some(sha256)) = pack.and_then(|pack| pack.add_grown(File::open(file)?, size))
            && self.link(previous, &sha256)
        {
            self.note_growth(growth.div_ceil(BLOCK_SIZE));
            return Ok(sha256);
        }
        // The same version may be stored already, as by a backup and then by a journal.
        let sha256 = sha256_of(File::open(file)?.take(size))?;
        if !self.mark_as_in_use(&sha256) {
            self.add_pack(File::open(file)?, size)
        } else if self.is_sound(&sha256) {
            Ok(sha256)
        } else {
            self.add_plain(File::open(file)?, size)
        }
    }

    /// Stores `source` whole, in place of any other copy of that version. Returns its hash.
    pub(super) fn add_plain(self, source: impl Read, size: u64) -> io::Result<String> {
        let mut copy = self.new_file(size)?;
        let mut digest = Sha256::new();
        copy_hashing(source, copy.as_file_mut(), &mut digest)?;
        let sha256 = hex(&digest.finalize());
        copy.persist(self.plain(&sha256))?;
        fs::remove_file(self.packed(&sha256)).or_absent()?;
        Ok(sha256)
    }

    fn add_pack(self, source: impl Read, size: u64) -> io::Result<String> {
        let pack = self.new_file(size)?;
        let sha256 = PackWriter::create(pack.as_file(), source, size)?;
        // A name stays with its pack, since another process may be about to link to it.
        match pack.persist_noclobber(self.packed(&sha256)) {
            Err(failed) if failed.error.kind() != io::ErrorKind::AlreadyExists => Err(failed.error),
            _ => Ok(sha256),
        }
    }

    fn pack_writer(self, sha256: &str) -> io::Result<PackWriter> {
        let mut options = File::options();
        PackWriter::open(options.read(true).write(true).open(self.packed(sha256))?)
    }

    /// Names the version that was just added to the pack of `previous`. That fails if the pack was pruned
    /// meanwhile, and on a file system without hard links.
    fn link(self, previous: &str, sha256: &str) -> bool {
        fs::hard_link(self.packed(previous), self.packed(sha256)).is_ok()
    }

    /// A temporary file for `size` bytes.
    pub(super) fn new_file(self, size: u64) -> io::Result<NamedTempFile> {
        self.require_room_for(size)?;
        let file = store::temp_file_in(&self.folder())?;
        self.note_growth(size.div_ceil(BLOCK_SIZE));
        Ok(file)
    }

    /// Whoever is freeing a full disk must not see tama take the rest of it.
    fn require_room_for(self, size: u64) -> io::Result<()> {
        let disk = rustix::fs::statvfs(self.0.common_dir.as_std_path())?;
        if disk.f_blocks > 0 && size > disk.f_bavail.saturating_mul(disk.f_frsize) / 2 {
            return Err(io::Error::other("the disk is nearly full"));
        }
        Ok(())
    }

    /// Makes the copy look new, so that pruning spares it until its user has recorded it. Returns
    /// whether there is one.
    fn mark_as_in_use(self, sha256: &str) -> bool {
        let now = Timespec {
            tv_sec: 0,
            tv_nsec: UTIME_NOW,
        };
        let times = Timestamps {
            last_access: now,
            last_modification: now,
        };
        let touch = |copy: Utf8PathBuf| utimensat(CWD, copy.as_str(), &times, AtFlags::empty());
        touch(self.plain(sha256)).is_ok() || touch(self.packed(sha256)).is_ok()
    }

    /// This file has a byte for each block that the store has grown by since it was last pruned.
    /// Writers append to it, which needs no lock.
    fn growth_counter(self) -> Utf8PathBuf {
        self.0.state_dir().join("versions.growth")
    }

    /// A failure only puts off pruning until its daily run.
    fn note_growth(self, blocks: u64) {
        if blocks > 0 {
            let mut options = File::options();
            let counter = options
                .append(true)
                .create(true)
                .open(self.growth_counter());
            let _ = counter.and_then(|mut file| file.write_all(&vec![b'.'; blocks as usize]));
        }
    }

    /// In bytes, since [`Self::reset_growth`].
    pub fn growth(self) -> u64 {
        let counter = self.growth_counter().metadata();
        counter.map_or(0, |status| status.len() * BLOCK_SIZE)
    }

    pub fn reset_growth(self) -> Result<()> {
        store::remove(&self.growth_counter())
    }
}
