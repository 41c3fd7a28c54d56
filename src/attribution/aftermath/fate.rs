//! Decides whether an uncommitted version of a file has been lost, or has only been edited on.

use std::collections::HashSet;

use memchr::memmem;

use crate::error::Result;
use crate::git::{Checkout, IN_MEMORY_LIMIT};
use crate::identifiers::{self, Language, Renames};
use crate::model::{Entry, FileFate, RepoPath, Version};
use crate::state::FileVersions;

/// At most this many of a version's new lines are searched for.
const MAX_LINES_SEARCHED: usize = 200;

pub struct Missing {
    pub fate: FileFate,
    /// How many new lines an overwritten text file has lost.
    pub lines: usize,
}

/// A file, perhaps in a nested repository.
#[derive(Clone, Copy)]
pub struct WatchedFile<'a> {
    /// Its copies, by its path from the outermost checkout.
    pub versions: FileVersions<'a>,
    pub checkout: &'a Checkout,
    /// Its path in `checkout`.
    pub path: &'a RepoPath,
}

impl WatchedFile<'_> {
    /// What has become of `version`, which was an edit of `base`; `None` if it is still there.
    pub fn check(&self, version: &Version, base: Option<Entry>) -> Result<Option<Missing>> {
        let missing = |fate, lines| Ok(Some(Missing { fate, lines }));
        let Ok(status) = self.checkout.file_of_any_name(self.path).symlink_metadata() else {
            return missing(FileFate::Wiped, 0);
        };
        if status.len() > IN_MEMORY_LIMIT && self.versions.was_appended_to(version) {
            return Ok(None);
        }
        let now = self
            .checkout
            .working_file_of_any_name(self.path, base, Some(version.entry))?;
        let Some(now) = now.filter(|now| Some(now.entry) != base) else {
            return missing(FileFate::Wiped, 0);
        };
        if now.entry.blob == version.entry.blob {
            return Ok(None);
        }
        let head = self
            .checkout
            .entry_of_any_name(self.checkout.head_tree()?, self.path)?;
        let fate = if head == Some(now.entry) {
            FileFate::Wiped
        } else {
            FileFate::Overwritten
        };
        let edited = self.versions.bytes(version);
        // With its copy gone, nothing tells an overwrite from an ordinary edit.
        let is_gone = || edited.is_none() && self.versions.source(version).is_none();
        if fate == FileFate::Overwritten && now.bytes.is_some() && is_gone() {
            return Ok(None);
        }
        let (Some(edited), Some(now)) = (edited, now.bytes) else {
            return missing(fate, 0);
        };
        if edited.contains(&0) {
            return missing(fate, 0);
        }
        if self.is_renamed_or_formatted(&edited, &now) {
            return Ok(None);
        }
        let base = match base {
            Some(base) if self.checkout.blob_size(base.blob)?.is_some() => {
                self.checkout.blob(base.blob)?
            }
            _ => Vec::new(),
        };
        match lines_lost(&base, &edited, &now) {
            Some(lines) => missing(fate, lines),
            None => Ok(None),
        }
    }

    fn is_renamed_or_formatted(&self, before: &[u8], after: &[u8]) -> bool {
        let (Some(_), Ok(old), Ok(new)) = (
            Language::of(self.path),
            str::from_utf8(before),
            str::from_utf8(after),
        ) else {
            return false;
        };
        identifiers::differ_only_in_layout(before, after) || Renames::between(old, new).is_some()
    }
}

/// How many of the lines that `edited` added to `base` are not in `now`; `None` if at least half are.
///
/// White space is ignored, and a line may have grown, so a formatter or a person who types on loses
/// nothing: `let x=1` is still in `let x = 1;`.
fn lines_lost(base: &[u8], edited: &[u8], now: &[u8]) -> Option<usize> {
    let lines = |text: &[u8]| -> Vec<Vec<u8>> {
        text.split(|byte| *byte == b'\n')
            .map(without_space)
            .collect()
    };
    let old: HashSet<Vec<u8>> = lines(base).into_iter().collect();
    let mut added = lines(edited);
    added.retain(|line| !line.is_empty() && !old.contains(line));
    let sample: Vec<_> = added
        .iter()
        .step_by(added.len() / MAX_LINES_SEARCHED + 1)
        .collect();
    let now = without_space(now);
    let lost = sample
        .iter()
        .filter(|line| memmem::find(&now, line).is_none())
        .count();
    (lost * 2 > sample.len()).then_some(lost)
}

fn without_space(text: &[u8]) -> Vec<u8> {
    text.iter()
        .copied()
        .filter(|byte| !byte.is_ascii_whitespace())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::lines_lost;

    #[test]
    fn an_edit_is_lost_when_most_of_its_new_lines_are_gone() {
        let (base, edited) = ("old\n", "old\nfn f(a,b) {\nlet x=1\n}\n");
        let table = [
            ("old\nfn f(\n  a,\n  b) {\n  let x = 1;\n}\n", None),
            ("fn f(a,b) {\nlet y=2\n}\n", None),
            ("old\nfn g() {\n}\n", Some(2)),
            ("", Some(3)),
        ];
        for (now, expected) in table {
            let lost = lines_lost(base.as_bytes(), edited.as_bytes(), now.as_bytes());
            assert_eq!(lost, expected, "{now:?}");
        }
    }
}
