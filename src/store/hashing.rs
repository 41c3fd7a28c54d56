//! The SHA-256 of files that may not fit in memory.

use std::io::{self, BufRead, BufReader, Read, Write};

use sha2::{Digest, Sha256};

use crate::text::hex;

pub fn sha256_of(source: impl Read) -> io::Result<String> {
    let mut digest = Sha256::new();
    copy_hashing(source, io::sink(), &mut digest)?;
    Ok(hex(&digest.finalize()))
}

/// Copies `source` to `copy` and to `digest`, a part at a time. Returns its length.
pub fn copy_hashing(
    source: impl Read,
    mut copy: impl Write,
    digest: &mut Sha256,
) -> io::Result<u64> {
    let mut reader = BufReader::with_capacity(64 << 10, source);
    let mut copied = 0;
    loop {
        let part = reader.fill_buf()?;
        if part.is_empty() {
            return Ok(copied);
        }
        digest.update(part);
        copy.write_all(part)?;
        let length = part.len();
        reader.consume(length);
        copied += length as u64;
    }
}
