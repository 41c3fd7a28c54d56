//! The rules for when a change of a generated file comes from a certain change of a source.

use std::collections::HashSet;

use super::{TextChange, key_of, mentions, words};
use crate::lines;

/// A word that `output` gains or loses together with `source`, and that the `other_sources` do not
/// explain. That is how a function's name gets into the documentation, or leaves it.
pub fn word_from_source<'a>(
    output: &'a TextChange,
    source: &TextChange,
    other_sources: &[&TextChange],
) -> Option<&'a str> {
    let gained = words_only_in(&output.after, &output.before)
        .into_iter()
        .filter(|word| source.gains(word))
        .filter(|word| {
            source.defines(word)
                || !other_sources
                    .iter()
                    .any(|other| mentions(&other.after, word))
        });
    let lost = words_only_in(&output.before, &output.after)
        .into_iter()
        .filter(|word| source.loses(word) && !other_sources.iter().any(|other| other.loses(word)));
    gained
        .chain(lost)
        .max_by_key(|word| (source.defines(word), word.len(), *word))
}

/// A package whose line `manifest` changes, and that is named in or beside the changed lines of `lock_file`.
pub fn package_from_manifest<'a>(
    lock_file: &TextChange,
    manifest: &'a TextChange,
) -> Option<&'a str> {
    let patch = lines::unified(lock_file.before.as_bytes(), lock_file.after.as_bytes());
    let patch = String::from_utf8_lossy(&patch).to_lowercase();
    let changed = manifest.added_lines().chain(manifest.removed_lines());
    changed
        .filter_map(key_of)
        .find(|package| mentions(&patch, &package.to_lowercase()))
}

fn words_only_in<'a>(text: &'a str, other: &str) -> HashSet<&'a str> {
    let mut only: HashSet<&str> = words(text).filter(|word| word.len() > 2).collect();
    for word in words(other) {
        only.remove(word);
    }
    only
}

impl TextChange {
    fn gains(&self, word: &str) -> bool {
        mentions(&self.after, word) && !mentions(&self.before, word)
    }

    fn loses(&self, word: &str) -> bool {
        mentions(&self.before, word) && !mentions(&self.after, word)
    }

    fn defines(&self, word: &str) -> bool {
        super::Language::of(&self.path).is_some_and(|language| {
            let definitions = language.definitions(&self.after);
            definitions
                .iter()
                .any(|found| found.name == word && found.is_exported)
        })
    }
}
