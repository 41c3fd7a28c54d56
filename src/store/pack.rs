//! A *pack*: successive versions of one file, each stored as a delta from the one before it.
//!
//! After the line in [`HEADER`] comes a record for each version. Numbers are 64 bits, little-endian.
//!
//! | Field | |
//! |---|---|
//! | A length, and that many bytes | All that the version inserts. The first version inserts everything |
//! | 32 bytes | The version's SHA-256 |
//! | A count, and that many splices | Three numbers each: bytes to keep, then to remove, then to insert |
//!
//! A version is read as a list of *pieces* of the pack, so no version in between is built. Say the
//! first record has `abcdef` at offset 20, and the second has `XY` at 100 with the splice `2 1 2`. The
//! second version, `abXYdef`, is then the pieces `20..22`, `100..102` and `23..26`.
//!
//! A pack is only appended to, so readers need no lock. They stop at an unfinished record.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;

use sha2::{Digest, Sha256};

use super::delta::{Delta, Splice};
use super::hashing::copy_hashing;
use crate::text::hex;

const HEADER: &[u8; 12] = b"tama pack 1\n";
/// No edit is added to a pack that has this many versions, or would need more pieces.
const MAX_VERSIONS: usize = 64;
const MAX_PIECES: usize = 512;
/// Nor is a longer log added to a pack with this many. Each version is a hard link, and those are limited.
const MAX_VERSIONS_OF_LOG: usize = 1000;
/// A pack is no larger than this plus twice its newest version.
const SPARE_BYTES: u64 = 64 << 10;

/// The bytes of one version: some pieces of an open file.
pub struct Pieces {
    file: File,
    ranges: VecDeque<Range<u64>>,
}

impl Pieces {
    pub fn whole(file: File) -> io::Result<Self> {
        let ranges = one_piece(0..file.metadata()?.len());
        Ok(Self { file, ranges })
    }

    /// The version in `pack` that has this hash.
    pub fn find(pack: File, sha256: &str) -> io::Result<Self> {
        let mut records = Records::new(&pack)?;
        while records.read_next()? != sha256 {}
        let ranges = records.pieces;
        Ok(Self { file: pack, ranges })
    }

    pub fn size(&self) -> u64 {
        self.ranges
            .iter()
            .map(|range| range.end - range.start)
            .sum()
    }

    pub fn skip(&mut self, count: u64) {
        take_front(&mut self.ranges, count, |_| {});
    }

    pub fn into_bytes(mut self) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; self.size() as usize];
        self.read_exact(&mut bytes)?;
        Ok(bytes)
    }
}

impl Read for Pieces {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Some(next) = self.ranges.front() else {
            return Ok(0);
        };
        let wanted = (next.end - next.start).min(buffer.len() as u64);
        let count = self
            .file
            .read_at(&mut buffer[..wanted as usize], next.start)?;
        self.skip(count as u64);
        Ok(count)
    }
}

fn one_piece(range: Range<u64>) -> VecDeque<Range<u64>> {
    VecDeque::from([range])
}

/// Removes the first `count` bytes of `pieces`, and passes them to `taken`.
fn take_front(
    pieces: &mut VecDeque<Range<u64>>,
    mut count: u64,
    mut taken: impl FnMut(Range<u64>),
) {
    while count > 0
        && let Some(first) = pieces.front_mut()
    {
        let length = count.min(first.end - first.start);
        taken(first.start..first.start + length);
        first.start += length;
        count -= length;
        if first.is_empty() {
            pieces.pop_front();
        }
    }
}

/// Reads a pack's records in order.
struct Records<'f> {
    reader: BufReader<&'f File>,
    file_size: u64,
    /// Where the next record starts.
    offset: u64,
    /// The version of the last record read.
    pieces: VecDeque<Range<u64>>,
}

impl<'f> Records<'f> {
    fn new(file: &'f File) -> io::Result<Self> {
        let mut records = Self {
            reader: BufReader::new(file),
            file_size: file.metadata()?.len(),
            offset: 0,
            pieces: VecDeque::new(),
        };
        if records.field()? != *HEADER {
            return Err(io::ErrorKind::InvalidData.into());
        }
        Ok(records)
    }

    fn field<const N: usize>(&mut self) -> io::Result<[u8; N]> {
        let mut bytes = [0; N];
        self.reader.read_exact(&mut bytes)?;
        self.offset += N as u64;
        Ok(bytes)
    }

    /// Nothing in a sound pack is longer than the pack.
    fn number(&mut self) -> io::Result<u64> {
        let number = u64::from_le_bytes(self.field()?);
        if number > self.file_size {
            return Err(io::ErrorKind::InvalidData.into());
        }
        Ok(number)
    }

    /// Returns the hash of the next version.
    fn read_next(&mut self) -> io::Result<String> {
        let length = self.number()?;
        let mut inserted = one_piece(self.offset..self.offset + length);
        self.reader.seek_relative(length as i64)?;
        self.offset += length;
        let sha256: [u8; 32] = self.field()?;

        let mut old = std::mem::take(&mut self.pieces);
        let mut new = VecDeque::with_capacity(old.len() + 2);
        for _ in 0..self.number()? {
            take_front(&mut old, self.number()?, |piece| new.push_back(piece));
            take_front(&mut old, self.number()?, |_| {});
            take_front(&mut inserted, self.number()?, |piece| new.push_back(piece));
        }
        new.append(&mut old);
        self.pieces = new;
        Ok(hex(&sha256))
    }
}

/// A pack to which this process alone may add a version.
pub struct PackWriter {
    newest: Pieces,
    newest_sha256: String,
    versions: usize,
    file_size: u64,
}

impl PackWriter {
    /// Makes a pack of the empty `file`, with `size` bytes of `source`. Returns their hash.
    pub fn create(mut file: &File, source: impl Read, size: u64) -> io::Result<String> {
        file.write_all(HEADER)?;
        write_appending(file, Sha256::new(), 0, source, size)
    }

    /// Fails if the pack is in use, is damaged, or ends in a record that a killed writer left.
    pub fn open(file: File) -> io::Result<Self> {
        file.try_lock()?;
        let mut records = Records::new(&file)?;
        let (mut newest_sha256, mut versions) = (String::new(), 0);
        while records.offset < records.file_size {
            newest_sha256 = records.read_next()?;
            versions += 1;
        }
        let (ranges, file_size) = (records.pieces, records.file_size);
        Ok(Self {
            newest: Pieces { file, ranges },
            newest_sha256,
            versions,
            file_size,
        })
    }

    /// Adds the version `bytes`. Returns where its record lies, or `None` if the pack has no room.
    ///
    /// The delta is from whatever the pack now gives, so it is right even if that is damaged.
    pub fn add_edited(mut self, bytes: &[u8], sha256: &[u8]) -> io::Result<Option<Range<u64>>> {
        let size_limit = 2 * bytes.len() as u64 + SPARE_BYTES;
        if self.versions >= MAX_VERSIONS || self.file_size > size_limit {
            return Ok(None);
        }
        let pieces = self.newest.ranges.len();
        let mut old = vec![0; self.newest.size() as usize];
        self.newest.read_exact(&mut old)?;
        let delta = Delta::between(&old, bytes);

        let mut record = (delta.inserted.len() as u64).to_le_bytes().to_vec();
        record.extend(delta.inserted);
        write_record_end(&mut record, sha256, &delta.splices)?;
        let end = self.file_size + record.len() as u64;
        if end > size_limit || pieces + 2 * delta.splices.len() > MAX_PIECES {
            return Ok(None);
        }
        self.append(|file| file.write_all_at(&record, self.file_size))?;
        Ok(Some(self.file_size..end))
    }

    /// Adds `size` bytes of `source` if they begin with the newest version, and returns their hash.
    /// They are never all in memory.
    pub fn add_grown(self, mut source: impl Read, size: u64) -> io::Result<Option<String>> {
        let kept = self.newest.size();
        if self.versions >= MAX_VERSIONS_OF_LOG || size <= kept {
            return Ok(None);
        }
        let mut digest = Sha256::new();
        copy_hashing(source.by_ref().take(kept), io::sink(), &mut digest)?;
        if hex(&digest.clone().finalize()) != self.newest_sha256 {
            return Ok(None);
        }
        let sha256 = self.append(|mut file| {
            file.seek(io::SeekFrom::End(0))?;
            write_appending(file, digest, kept, source, size - kept)
        })?;
        Ok(Some(sha256))
    }

    /// A write that fails, as on a full disk, leaves nothing behind.
    fn append<T>(&self, write: impl FnOnce(&File) -> io::Result<T>) -> io::Result<T> {
        let written = write(&self.newest.file);
        if written.is_err() {
            self.newest.file.set_len(self.file_size)?;
        }
        written
    }
}

/// Writes the record of a version that keeps `kept` bytes, which `digest` has seen, and adds `count`
/// bytes of `source`. Returns its hash.
fn write_appending(
    file: &File,
    mut digest: Sha256,
    kept: u64,
    source: impl Read,
    count: u64,
) -> io::Result<String> {
    let mut out = BufWriter::new(file);
    out.write_all(&count.to_le_bytes())?;
    if copy_hashing(source.take(count), &mut out, &mut digest)? < count {
        return Err(io::Error::other("it was cut short while it was copied"));
    }
    let sha256 = digest.finalize();
    let splice = Splice {
        kept,
        removed: 0,
        inserted: count,
    };
    write_record_end(&mut out, &sha256, &[splice])?;
    out.flush()?;
    Ok(hex(&sha256))
}

fn write_record_end(out: &mut impl Write, sha256: &[u8], splices: &[Splice]) -> io::Result<()> {
    out.write_all(sha256)?;
    out.write_all(&(splices.len() as u64).to_le_bytes())?;
    for splice in splices {
        for number in [splice.kept, splice.removed, splice.inserted] {
            out.write_all(&number.to_le_bytes())?;
        }
    }
    Ok(())
}
