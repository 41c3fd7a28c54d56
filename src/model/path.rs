//! Names for a file in a checkout, and for a worktree.

use std::borrow::Cow;
use std::fmt::{self, Display};

use camino::Utf8Path;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::text::{printable, shell_bytes, shell_word};

/// In a name that is not UTF-8, each invalid byte is held as this private-use character plus the byte.
const ESCAPED_BYTES: u32 = 0x10_ff00;

/// A path as Git's trees spell it: from the checkout's root, which is the empty path.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RepoPath(String);

impl RepoPath {
    pub fn new(path: impl Into<String>) -> Self {
        Self(path.into())
    }

    pub fn from_bytes(path: &[u8]) -> Result<Self> {
        let invalid =
            |_| Error::failed(format!("the path \"{}\" is not UTF-8", path.escape_ascii()));
        str::from_utf8(path).map(Self::new).map_err(invalid)
    }

    /// Like [`Self::from_bytes`], but also takes a name that is not UTF-8. Such a file is listed,
    /// guarded and backed up, but has no journal, and so is never a session's.
    pub fn from_any_bytes(path: &[u8]) -> Self {
        let mut text = String::new();
        for chunk in path.utf8_chunks() {
            text.push_str(chunk.valid());
            for byte in chunk.invalid() {
                let escape = char::from_u32(ESCAPED_BYTES + u32::from(*byte));
                text.push(escape.expect("the last 256 code points are characters"));
            }
        }
        Self(text)
    }

    pub fn is_utf8(&self) -> bool {
        self.0.chars().all(|letter| escaped_byte(letter).is_none())
    }

    /// The path as Git and the file system spell it.
    pub fn to_bytes(&self) -> Cow<'_, [u8]> {
        if self.is_utf8() {
            return Cow::Borrowed(self.0.as_bytes());
        }
        let mut bytes = Vec::new();
        for letter in self.0.chars() {
            match escaped_byte(letter) {
                Some(byte) => bytes.push(byte),
                None => bytes.extend(letter.encode_utf8(&mut [0; 4]).bytes()),
            }
        }
        Cow::Owned(bytes)
    }

    /// `inner`, taken as relative to this folder.
    pub fn join(&self, inner: &RepoPath) -> Self {
        Self::new(self.as_path().join(inner.as_path()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn as_path(&self) -> &Utf8Path {
        Utf8Path::new(&self.0)
    }

    /// The path as a word of a command.
    pub fn word(&self) -> Cow<'_, str> {
        if self.is_utf8() {
            shell_word(&self.0)
        } else {
            Cow::Owned(shell_bytes(&self.to_bytes()))
        }
    }

    /// The pathspec that means this path and no pattern, from any directory.
    pub fn pathspec(&self) -> String {
        format!(":(top,literal){}", self.0)
    }

    /// Whether this is `other`, or lies in the folder `other`.
    pub fn is_within(&self, other: &RepoPath) -> bool {
        // Comparing the text first rules most paths out at a fraction of the cost.
        self.0.starts_with(other.0.trim_end_matches('/'))
            && self.as_path().starts_with(other.as_path())
    }

    /// Whether a verb that was given `named` means this path; given none, it means every path.
    pub fn is_meant_by(&self, named: &[RepoPath]) -> bool {
        named.is_empty() || named.iter().any(|named| self.is_within(named))
    }
}

impl Display for RepoPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_utf8() {
            f.pad(&printable(&self.0))
        } else {
            f.pad(&self.to_bytes().escape_ascii().to_string())
        }
    }
}

fn escaped_byte(letter: char) -> Option<u8> {
    let byte = u32::from(letter).checked_sub(ESCAPED_BYTES)?;
    u8::try_from(byte).ok().filter(|byte| !byte.is_ascii())
}

/// Git's own name for a worktree, which survives a move. The main worktree's is empty.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct WorktreeId(String);

impl WorktreeId {
    pub fn new(name: &str) -> Self {
        Self(name.to_owned())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is_main(&self) -> bool {
        self.0.is_empty()
    }
}
