//! Recognises a change that only renames identifiers, or only lays code out anew.

use std::collections::HashMap;

use super::{is_word_character, mentions, words};

/// More replaced words than this are a rewrite.
const MAX_RENAMES: usize = 8;

/// Replacing one of these changes what the code does.
const RESERVED_WORDS: &str = "and async await break const continue elif else False false for let loop mut \
    nil None not null pass pub raise return self static this throw True true undefined var while yield";

/// Old names, each with its new one.
#[derive(Debug, PartialEq, Eq)]
pub struct Renames(pub Vec<(String, String)>);

impl Renames {
    /// `None` unless `after` has the words of `before`, with some names replaced everywhere. The words
    /// may have moved, since a formatter often runs in the same command.
    pub fn between(before: &str, after: &str) -> Option<Self> {
        let (old_counts, new_counts) = (count_words(before), count_words(after));
        let old = words_missing_from(before, &new_counts);
        let new = words_missing_from(after, &old_counts);

        if old.len() != new.len()
            || !(1..=MAX_RENAMES).contains(&old.len())
            || !old.iter().chain(&new).all(|word| is_name(word))
        {
            return None;
        }
        let pairs = old.into_iter().zip(new);
        let renames = Self(
            pairs
                .map(|(old, new)| (old.to_owned(), new.to_owned()))
                .collect(),
        );
        (count_words(&renames.apply(before)) == new_counts).then_some(renames)
    }

    pub fn apply(&self, text: &str) -> String {
        let mut renamed = String::with_capacity(text.len());
        for piece in text.split_inclusive(|character| !is_word_character(character)) {
            let word = piece.trim_end_matches(|character| !is_word_character(character));
            let found = self.0.iter().find(|(old, _)| old == word);
            renamed += found.map_or(word, |(_, new)| new);
            renamed += &piece[word.len()..];
        }
        renamed
    }

    pub fn changes(&self, line: &str) -> bool {
        self.0.iter().any(|(old, _)| mentions(line, old))
    }
}

/// A number is no name, and a word of two letters is too often a keyword or a type, such as `or` and `u8`.
fn is_name(word: &str) -> bool {
    word.len() > 2
        && !word.starts_with(char::is_numeric)
        && !RESERVED_WORDS.split(' ').any(|reserved| reserved == word)
}

fn count_words(text: &str) -> HashMap<&str, usize> {
    let mut counts = HashMap::new();
    for word in words(text) {
        *counts.entry(word).or_default() += 1;
    }
    counts
}

/// In the order in which they first occur. It stops at one more than a rename can have.
fn words_missing_from<'a>(text: &'a str, others: &HashMap<&str, usize>) -> Vec<&'a str> {
    let mut missing = Vec::new();
    for word in words(text) {
        if missing.len() <= MAX_RENAMES && !others.contains_key(word) && !missing.contains(&word) {
            missing.push(word);
        }
    }
    missing
}

/// Whether the texts differ in nothing but what formatters add, remove and exchange: blanks, commas,
/// semicolons, parentheses and quotes.
pub fn differ_only_in_layout(before: &[u8], after: &[u8]) -> bool {
    let is_content = |byte: &&u8| !byte.is_ascii_whitespace() && !b",;()'\"".contains(byte);
    before
        .iter()
        .filter(is_content)
        .eq(after.iter().filter(is_content))
}

#[cfg(test)]
mod tests {
    use super::Renames;

    #[test]
    fn a_rename_replaces_a_name_everywhere_and_changes_no_other_word() {
        let before = "use {old, zed};\nold(old_too, 100); // old\n";
        let renamed = "use {fresh, zed};\nfresh(old_too, 100); // fresh\n";
        let found = |after| Renames::between(before, after).map(|renames| renames.apply(before));
        assert_eq!(found(renamed).as_deref(), Some(renamed));
        assert_eq!(
            found("use {zed, fresh};\nfresh(\n  old_too,\n  100,\n); // fresh\n").as_deref(),
            Some(renamed)
        );
        assert_eq!(
            found("use {fresh, zed};\nfresh(old_too, 100); // old\n"),
            None
        );
        assert_eq!(
            found("use {fresh, zed};\nfresh(old_too, zed, 100); // fresh\n"),
            None
        );
        assert_eq!(found("use {old, zed};\nold(old_too, 200); // old\n"), None);
        for word in ["return", "true", "or"] {
            let (name, keyword) = ("f(old);", format!("f({word});"));
            assert_eq!(Renames::between(name, &keyword), None);
            assert_eq!(Renames::between(&keyword, name), None);
        }
    }
}
