//! Finds out from the names in two changes whether one needs the other.
//!
//! Lines that come apart cleanly may still not build apart. Here `taken` is about to be committed, or
//! copied to a branch, and `left_out` is not:
//!
//! ```text
//! taken      tests/count.rs   + assert_eq!(word_count("a b"), 2);
//! left out   src/words.rs     + pub fn word_count(text: &str) -> usize {
//! ```
//!
//! Nothing is parsed or built. A definition is a line that starts like one, and a use is any other
//! mention in code. The rules miss a dependency rather than invent one.

mod generated;
mod language;
mod needs;
mod renames;

use std::collections::HashSet;

pub use self::generated::{package_from_manifest, word_from_source};
pub use self::language::Language;
pub use self::needs::{Need, NeedKind, find_need};
pub use self::renames::{Renames, differ_only_in_layout};
use crate::error::Result;
use crate::git::Checkout;
use crate::model::{Change, Entry, Mode, RepoPath};

/// At most this many files of one change are read, so that a huge change costs no more than a large one.
pub const MAX_FILES: usize = 100;

/// A larger file is not read.
const MAX_SIZE: u64 = crate::git::IN_MEMORY_LIMIT;

/// A file before and after a change. A file that is absent, binary or large has no text.
#[derive(Debug, Clone)]
pub struct TextChange {
    pub path: RepoPath,
    pub before: String,
    pub after: String,
}

impl TextChange {
    /// Reads those of `changes` whose paths are `wanted`.
    pub fn read(
        checkout: &Checkout,
        changes: &[Change],
        wanted: impl Fn(&RepoPath) -> bool,
    ) -> Result<Vec<Self>> {
        let mut texts = Vec::new();
        let changes = changes.iter().filter(|change| wanted(&change.path));
        for change in changes.take(MAX_FILES) {
            texts.push(Self {
                path: change.path.clone(),
                before: text_of(checkout, change.before)?,
                after: text_of(checkout, change.after)?,
            });
        }
        Ok(texts)
    }

    pub fn added_lines(&self) -> impl Iterator<Item = &str> {
        lines_only_in(&self.after, &self.before)
    }

    pub fn removed_lines(&self) -> impl Iterator<Item = &str> {
        lines_only_in(&self.before, &self.after)
    }
}

pub fn text_of(checkout: &Checkout, entry: Option<Entry>) -> Result<String> {
    let Some(entry) = entry.filter(|entry| matches!(entry.mode, Mode::File | Mode::Executable))
    else {
        return Ok(String::new());
    };
    let size = checkout.blob_size(entry.blob)?;
    if size.is_none_or(|size| size > MAX_SIZE) {
        return Ok(String::new());
    }
    Ok(String::from_utf8(checkout.blob(entry.blob)?).unwrap_or_default())
}

/// The working file as Git would store it. `stored` is the entry that Git has for it.
pub fn working_text(checkout: &Checkout, path: &RepoPath, stored: Option<Entry>) -> Result<String> {
    let file = checkout.file(path);
    let is_small = file
        .symlink_metadata()
        .is_ok_and(|status| status.is_file() && status.len() <= MAX_SIZE);
    match is_small.then(|| std::fs::read_to_string(&file)) {
        Some(Ok(text)) if text.contains('\r') => {
            Ok(
                String::from_utf8(checkout.cleaned(path, text.as_bytes(), stored)?)
                    .unwrap_or_default(),
            )
        }
        Some(Ok(text)) => Ok(text),
        _ => Ok(String::new()),
    }
}

/// The lines of `text` that `other` lacks, between the beginning and the end that both have.
fn lines_only_in<'a>(text: &'a str, other: &'a str) -> impl Iterator<Item = &'a str> {
    let (mut own, mut others) = (text.lines().peekable(), other.lines().peekable());
    while own.next_if(|line| others.peek() == Some(line)).is_some() {
        others.next();
    }
    let (mut own, mut others): (Vec<&str>, Vec<&str>) = (own.collect(), others.collect());
    while own.pop_if(|line| others.last() == Some(line)).is_some() {
        others.pop();
    }
    let others = HashSet::<&str>::from_iter(others);
    own.into_iter().filter(move |line| !others.contains(line))
}

fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character| !is_word_character(character))
        .filter(|word| !word.is_empty())
}

/// Whether `name` is in `text`, other than as part of a longer word.
fn mentions(text: &str, name: &str) -> bool {
    text.match_indices(name).any(|(start, _)| {
        !text[..start].ends_with(is_word_character)
            && !text[start + name.len()..].starts_with(is_word_character)
    })
}

/// The name that a line of a manifest starts with: `serde` for `serde = "1"` and `[dependencies.serde]`,
/// `@types/node` for `"@types/node": "^20"`, `rake` for `gem "rake"`.
fn key_of(line: &str) -> Option<&str> {
    let mut rest = line.trim_start();
    if rest.starts_with(['#', '/']) {
        return None;
    } else if rest.starts_with('[') {
        rest = rest.split_once("dependencies.")?.1;
    }
    for keyword in ["gem ", "require "] {
        rest = rest.trim_start_matches(keyword);
    }
    let is_part = |character: char| is_word_character(character) || "-@/.".contains(character);
    let key = rest
        .trim_start_matches(['"', '\''])
        .split(|character| !is_part(character))
        .next()?;
    Some(key.trim_end_matches(".workspace")).filter(|key| !key.is_empty())
}
