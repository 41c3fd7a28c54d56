//! JSON objects that carry a format version and are replaced atomically.

use std::fs::{self, File};
use std::io::Write;

use camino::{Utf8Path, Utf8PathBuf};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Durability, FORMAT_VERSION, NEWEST_FORMAT_VERSION, newer_format_error};
use crate::error::{Absent, Context, Result};

pub const REPAIR: &str = "The operator repairs it with: tama doctor --repair";

#[derive(Serialize)]
struct Versioned<'a, T> {
    version: u32,
    #[serde(flatten)]
    body: &'a T,
}

#[derive(Deserialize)]
struct VersionOnly {
    version: u32,
}

/// `value` as one line of JSON that starts with the format version.
pub(super) fn encode<T: Serialize>(value: &T) -> Vec<u8> {
    encode_as(FORMAT_VERSION, value)
}

fn encode_as<T: Serialize>(version: u32, value: &T) -> Vec<u8> {
    let mut line = serde_json::to_vec(&Versioned {
        version,
        body: value,
    })
    .expect("stored types are objects with text keys");
    line.push(b'\n');
    line
}

/// The format version of `bytes` when it is newer than this program's.
pub fn newer_version(bytes: &[u8]) -> Option<u32> {
    // Fast path: recognise a known version without parsing the document twice.
    let starts_with = |version| bytes.starts_with(format!("{{\"version\":{version},").as_bytes());
    if (1..=NEWEST_FORMAT_VERSION).any(starts_with) {
        return None;
    }
    let VersionOnly { version } = serde_json::from_slice(bytes).ok()?;
    (version > NEWEST_FORMAT_VERSION).then_some(version)
}

pub(super) fn decode<T: DeserializeOwned>(path: &Utf8Path, bytes: &[u8]) -> Result<T> {
    match newer_version(bytes) {
        Some(version) => Err(newer_format_error(path, version)),
        None => serde_json::from_slice(bytes)
            .cannot("read", path)
            .map_err(|error| error.with_remedy(REPAIR)),
    }
}

/// Reads the document at `path`; `None` if there is no such file.
pub fn read<T: DeserializeOwned>(path: &Utf8Path) -> Result<Option<T>> {
    let bytes = fs::read(path)
        .or_absent()
        .cannot("read", path)
        .map_err(|error| error.with_remedy(REPAIR))?;
    bytes.map(|bytes| decode(path, &bytes)).transpose()
}

pub fn write<T: Serialize>(path: &Utf8Path, value: &T, durability: Durability) -> Result<()> {
    write_as(FORMAT_VERSION, path, value, durability)
}

pub fn write_as<T: Serialize>(
    version: u32,
    path: &Utf8Path,
    value: &T,
    durability: Durability,
) -> Result<()> {
    super::replace(path, &encode_as(version, value), durability)
}

/// Like [`write()`], for writers that hold no lock. The last one wins.
pub fn write_unlocked<T: Serialize>(path: &Utf8Path, value: &T) -> Result<()> {
    let write = || {
        let mut file = super::temp_file_in(path.parent().unwrap_or(path))?;
        file.write_all(&encode(value))?;
        file.persist(path)?;
        Ok(())
    };
    super::writing(path, write())
}

/// Like [`write_as`], and also keeps a backup copy, from which `tama doctor --repair` restores it.
pub fn write_with_spare<T: Serialize>(
    version: u32,
    path: &Utf8Path,
    value: &T,
    durability: Durability,
) -> Result<()> {
    let bytes = encode_as(version, value);
    super::replace(path, &bytes, durability)?;
    // Overwriting in place costs a tenth of a rename. A half-written or failed backup does no harm,
    // because the document itself is complete by now.
    let _ = overwrite_in_place(&spare_of(path), &bytes);
    Ok(())
}

fn overwrite_in_place(path: &Utf8Path, bytes: &[u8]) -> std::io::Result<()> {
    let mut file = File::options()
        .write(true)
        .create(true)
        .truncate(false)
        .open(path)?;
    file.write_all(bytes)?;
    file.set_len(bytes.len() as u64)
}

/// The path of the backup copy that [`write_with_spare`] keeps of the document at `path`.
pub fn spare_of(path: &Utf8Path) -> Utf8PathBuf {
    format!("{path}.spare").into()
}

/// The paths of the documents in `folder`.
pub fn paths_in(folder: &Utf8Path) -> Result<Vec<Utf8PathBuf>> {
    Ok(super::files_in(folder)?
        .into_iter()
        .filter(|path| path.extension() == Some("json"))
        .collect())
}

/// Reads every document in `folder`, skipping any that was removed since it was listed.
pub fn read_folder<T: DeserializeOwned>(folder: &Utf8Path) -> Result<Vec<T>> {
    let mut documents = Vec::new();
    for path in paths_in(folder)? {
        if let Some(document) = read(&path)? {
            documents.push(document);
        }
    }
    Ok(documents)
}
