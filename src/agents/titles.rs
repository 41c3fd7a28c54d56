//! Reads the title that an agent or its user gave a session. No event announces one, so it is read
//! when it is shown. A file that cannot be read has no title.

use std::fs::File;
use std::os::unix::fs::FileExt;

use camino::Utf8Path;
use serde_json::Value;

use super::history::contains;
use crate::model::Task;

/// Only this many bytes are read at each end of a file. A title is written early, or again at the end.
const WINDOW: u64 = 256 << 10;

/// The `field` of the last JSON line of `text` that has it and contains `marker`.
pub fn newest(text: &[u8], marker: &str, field: &str) -> Option<Task> {
    text.rsplit(|&byte| byte == b'\n')
        .filter(|line| contains(line, marker))
        .filter_map(|line| serde_json::from_slice::<Value>(line).ok())
        .find_map(|record| Task::new(record[field].as_str()?))
}

/// The first and the last [`WINDOW`] of a file. They may overlap, and cut a line in two.
pub fn both_ends(path: &Utf8Path) -> Option<Vec<u8>> {
    // Opening a named pipe would wait for a writer.
    let length = path.metadata().ok().filter(|file| file.is_file())?.len();
    let file = File::open(path).ok()?;
    let size = length.min(WINDOW);
    let mut ends = [vec![0; size as usize], vec![0; size as usize]];
    file.read_exact_at(&mut ends[0], 0).ok()?;
    file.read_exact_at(&mut ends[1], length - size).ok()?;
    Some(ends.join(&b'\n'))
}
