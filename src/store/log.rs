//! Append-only files of one JSON object per line. Appending costs the same however long they grow.
//!
//! A last line without a newline was left by a killed writer. Readers skip it, and the next append
//! removes it.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom, Write};
use std::os::unix::fs::{FileExt, MetadataExt};

use camino::{Utf8Path, Utf8PathBuf};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Durability;
use super::document::{decode, encode};
use super::{open_creating_folders, sync_folder_of, writing};
use crate::error::{Absent, Context, Result};

/// The longest line that is read from a log or a transcript.
pub const LINE_LIMIT: usize = 64 << 20;

/// The size above which [`write_latest`] drops the older entries.
const COMPACT_ABOVE_BYTES: u64 = 64 << 10;

const MIN_BLOCK_SIZE: usize = 2 << 10;

/// Appends `entries`, after removing any unfinished last line. The caller must hold a lock.
pub fn append<T: Serialize>(path: &Utf8Path, entries: &[T], durability: Durability) -> Result<()> {
    if entries.is_empty() {
        return Ok(());
    }
    writing(path, append_lines(path, &encode_all(entries), durability))
}

fn append_lines(path: &Utf8Path, lines: &[u8], durability: Durability) -> io::Result<()> {
    let mut file = open_creating_folders(path, File::options().read(true).append(true))?;
    let length = file.metadata()?.len();
    let complete_length = ReverseLines::new(file.try_clone()?)?.remaining_length();
    if complete_length < length {
        file.set_len(complete_length)?;
    }
    if let Err(error) = file.write_all(lines) {
        file.set_len(complete_length)?;
        return Err(error);
    }
    if durability == Durability::Synced {
        file.sync_data()?;
    }
    let is_new_file = length == 0;
    if is_new_file {
        sync_folder_of(path, durability)?;
    }
    Ok(())
}

fn encode_all<T: Serialize>(entries: &[T]) -> Vec<u8> {
    entries.iter().flat_map(encode).collect()
}

/// Stores `state` in a log of which only the newest entry is ever read. Appending costs a fraction of
/// replacing a file, so the older entries are dropped only once the log has grown large.
pub fn write_latest<T: Serialize>(path: &Utf8Path, state: &T) -> Result<()> {
    if path
        .metadata()
        .is_ok_and(|status| status.len() > COMPACT_ABOVE_BYTES)
    {
        return super::replace(path, &encode(state), Durability::Written);
    }
    append(path, std::slice::from_ref(state), Durability::Written)
}

/// Replaces the whole log.
pub fn rewrite<T: Serialize>(path: &Utf8Path, entries: &[T]) -> Result<()> {
    super::replace(path, &encode_all(entries), Durability::Synced)
}

/// Every entry, oldest first.
pub fn read<T: DeserializeOwned>(path: &Utf8Path) -> Result<Vec<T>> {
    let Some(file) = File::open(path).or_absent().cannot("read", path)? else {
        return Ok(Vec::new());
    };
    let mut entries = Vec::new();
    for_each_line(path, &file, |line| {
        entries.push(decode(path, line)?);
        Ok(())
    })?;
    Ok(entries)
}

fn for_each_line(
    path: &Utf8Path,
    file: &File,
    mut visit: impl FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    let mut reader = BufReader::new(file);
    let mut line = Vec::new();
    while reader.read_until(b'\n', &mut line).cannot("read", path)? > 0 && line.ends_with(b"\n") {
        visit(&line)?;
        line.clear();
    }
    Ok(())
}

/// A log as it was when it was read, for pruning it while others go on appending.
pub struct LogContents<T> {
    path: Utf8PathBuf,
    /// `None` if there is no log.
    file: Option<File>,
    /// Each with its line, so that fields which `T` lacks are kept.
    entries: Vec<(T, Vec<u8>)>,
}

impl<T: DeserializeOwned> LogContents<T> {
    pub fn read(path: &Utf8Path) -> Result<Self> {
        let file = File::open(path).or_absent().cannot("read", path)?;
        let mut entries = Vec::new();
        if let Some(file) = &file {
            for_each_line(path, file, |line| {
                entries.push((decode(path, line)?, line.to_vec()));
                Ok(())
            })?;
        }
        Ok(Self {
            path: path.to_owned(),
            file,
            entries,
        })
    }

    /// Oldest first.
    pub fn entries(&self) -> impl Iterator<Item = &T> {
        self.entries.iter().map(|(entry, _)| entry)
    }

    /// Removes from the log the entries for which `is_kept` fails, given how many newer ones there are.
    /// It takes the writers' `lock` only to copy over what they have appended since it was read. No two
    /// processes may prune a log at once.
    pub fn retain<L>(
        &self,
        is_kept: impl Fn(usize, &T) -> bool,
        lock: impl FnOnce() -> Result<L>,
    ) -> Result<()> {
        let (mut kept, mut length) = (Vec::new(), 0);
        for (index, (entry, line)) in self.entries.iter().enumerate() {
            length += line.len();
            if is_kept(self.entries.len() - 1 - index, entry) {
                kept.extend_from_slice(line);
            }
        }
        let path = self.path.as_path();
        let Some(mut old) = self.file.as_ref().filter(|_| kept.len() < length) else {
            return Ok(());
        };
        let write_kept = || {
            let mut new = super::temp_file_beside(path, |name| File::create_new(name))?;
            new.write_all(&kept)?;
            new.as_file().sync_data()?;
            Ok(new)
        };
        let mut new = writing(path, write_kept())?;

        let _lock = lock()?;
        let replace = || {
            let was_replaced = path.metadata()?.ino() != old.metadata()?.ino();
            if !was_replaced {
                old.seek(SeekFrom::Start(length as u64))?;
                io::copy(&mut old, &mut new)?;
                new.persist(path)?;
            }
            Ok(())
        };
        writing(path, replace())
    }
}

/// The entries, newest first, read lazily from the end of the file.
pub fn newest_first<T: DeserializeOwned>(
    path: &Utf8Path,
) -> Result<impl Iterator<Item = Result<T>> + use<T>> {
    let owned = path.to_owned();
    Ok(lines_backwards(path)?.map(move |line| decode(&owned, &line?)))
}

/// The complete lines of any text file, last first. A file that does not exist has none.
pub fn lines_backwards(path: &Utf8Path) -> Result<impl Iterator<Item = Result<Vec<u8>>> + use<>> {
    let lines = File::open(path)
        .and_then(ReverseLines::new)
        .or_absent()
        .cannot("read", path)?;
    let path = path.to_owned();
    Ok(lines
        .into_iter()
        .flatten()
        .map(move |line| line.cannot("read", &path)))
}

/// Yields the lines of a file from last to first, reading it in growing blocks from the end.
struct ReverseLines {
    file: File,
    /// Where in the file `tail` starts.
    offset: u64,
    /// The bytes that were read and not yet yielded. Empty, or ending in a newline.
    tail: Vec<u8>,
}

impl ReverseLines {
    fn new(file: File) -> io::Result<Self> {
        let metadata = file.metadata()?;
        if metadata.is_dir() {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        let mut lines = Self {
            file,
            offset: metadata.len(),
            tail: Vec::new(),
        };
        let unfinished_line = lines.start_of_last_line(0)?;
        lines.tail.truncate(unfinished_line);
        Ok(lines)
    }

    /// The length of the lines not yet yielded: at first, the file without any unfinished last line.
    fn remaining_length(&self) -> u64 {
        self.offset + self.tail.len() as u64
    }

    /// The index in `tail` just after its last newline, not counting its final `ignored` bytes. Reads
    /// more of the file until it finds a newline or reaches the start.
    fn start_of_last_line(&mut self, ignored: usize) -> io::Result<usize> {
        loop {
            let searched = &self.tail[..self.tail.len() - ignored];
            if let Some(newline) = memchr::memrchr(b'\n', searched) {
                return Ok(newline + 1);
            }
            if self.offset == 0 {
                return Ok(0);
            }
            if self.tail.len() >= LINE_LIMIT {
                return Err(io::Error::other(format!(
                    "a line is longer than {} MiB",
                    LINE_LIMIT >> 20
                )));
            }
            self.read_previous_block()?;
        }
    }

    /// Doubles `tail` with the bytes before it.
    fn read_previous_block(&mut self) -> io::Result<()> {
        let size = self.offset.min(self.tail.len().max(MIN_BLOCK_SIZE) as u64);
        self.offset -= size;
        let mut block = vec![0; size as usize];
        self.file.read_exact_at(&mut block, self.offset)?;
        block.append(&mut self.tail);
        self.tail = block;
        Ok(())
    }
}

impl Iterator for ReverseLines {
    type Item = io::Result<Vec<u8>>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.tail.is_empty() {
            return None;
        }
        let line = self
            .start_of_last_line(1)
            .map(|start| self.tail.split_off(start));
        if line.is_err() {
            self.tail.clear();
        }
        Some(line)
    }
}
