//! A cheap way to tell that a file has not been written.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// Hashing and copying a larger file takes longer than the rest of a hook.
const LARGE_FILE_SIZE: u64 = 128 << 10;
/// A file of this size that grows in place is more likely a log than a source file.
const MIN_LOG_SIZE: u64 = 1 << 20;

/// A file's change time in nanoseconds, its size and its inode. Any write changes one of them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileStamp(i64, u64, u64);

impl FileStamp {
    /// The kernel advances file times once per clock tick, which is at most 10 ms. This leaves a margin.
    pub const MAX_TICK_MILLISECONDS: u8 = 12;

    pub fn new(changed_nanoseconds: i64, size: u64, inode: u64) -> Self {
        Self(changed_nanoseconds, size, inode)
    }

    pub fn changed(self) -> Timestamp {
        Timestamp::from_nanosecond(self.0.into())
            .expect("every 64-bit count of nanoseconds is a valid time")
    }

    pub fn size(self) -> u64 {
        self.1
    }

    pub fn inode(self) -> u64 {
        self.2
    }

    pub fn is_large(self) -> bool {
        self.size() > LARGE_FILE_SIZE
    }

    /// Whether the file looks like a log that has been added to since it had the `earlier` stamp.
    pub fn is_log_grown_from(self, earlier: Self) -> bool {
        self.size() >= MIN_LOG_SIZE
            && self.inode() == earlier.inode()
            && self.size() > earlier.size()
    }
}
