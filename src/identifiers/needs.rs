//! The rule for when code that is taken does not build without code that is left out.

use std::collections::HashSet;

use super::language::Definition;
use super::{Language, TextChange, key_of, mentions};
use crate::error::Result;
use crate::git::Checkout;
use crate::model::{Oid, RepoPath};

/// Each costs a `git grep`.
const MAX_NAMES_SEARCHED: usize = 5;

/// The taken change of the file `user` needs the left-out change of the file `needed`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Need {
    pub name: String,
    pub kind: NeedKind,
    pub user: RepoPath,
    pub needed: RepoPath,
    language: Language,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NeedKind {
    /// The taken change uses the name, which only the left-out change defines.
    Definition,
    /// The taken change removes the name's definition, and only the left-out change stops using it.
    LastUse,
}

impl Need {
    /// Whether `change`, of the needed file, is the one that brings the name or stops using it.
    pub fn is_met_by(&self, change: &TextChange) -> bool {
        let has_name = |text: &str| mentions(&text.replace('-', "_"), &self.name.replace('-', "_"));
        let is_wanted = self.kind == NeedKind::Definition;
        change.path == self.needed
            && has_name(&change.after) == is_wanted
            && has_name(&change.before) != is_wanted
    }

    /// Whether `change` has the lines that are in need.
    pub fn comes_from(&self, change: &TextChange) -> bool {
        let mut lines = change.added_lines().chain(change.removed_lines());
        change.path == self.user && lines.any(|line| mentions(line, &self.name))
    }
}

/// The first reason why `taken`, applied to the tree `base`, needs `left_out`, which comes after it.
///
/// A name that the code in `base` already mentions may well mean something else, and is passed over.
pub fn find_need(
    checkout: &Checkout,
    base: Oid,
    taken: &[TextChange],
    left_out: &[TextChange],
) -> Result<Option<Need>> {
    for need in possible_needs(taken, left_out)
        .into_iter()
        .take(MAX_NAMES_SEARCHED)
    {
        if need.kind == NeedKind::LastUse
            || !checkout.tree_mentions(base, &need.name, need.language.extensions())?
        {
            return Ok(Some(need));
        }
    }
    Ok(None)
}

fn possible_needs(taken: &[TextChange], left_out: &[TextChange]) -> Vec<Need> {
    let sources: Vec<Source<'_>> = taken.iter().filter_map(Source::read).collect();
    let defined: HashSet<&str> = sources
        .iter()
        .flat_map(|source| source.language.definitions(&source.change.after))
        .map(|definition| definition.name)
        .collect();
    let mut needs = Vec::new();
    for other in left_out {
        needs.extend(needed_definitions(&sources, &defined, other));
        needs.extend(needed_packages(&sources, taken, other));
        needs.extend(needed_removals(&sources, &defined, other));
    }
    // Short names are the likeliest to be in the tree already.
    needs.sort_by_key(|need| std::cmp::Reverse(need.name.len()));
    needs.dedup_by(|a, b| a.name == b.name);
    needs
}

/// A taken change of a source file.
struct Source<'a> {
    change: &'a TextChange,
    language: Language,
    added_lines: Vec<&'a str>,
    /// The words in the added code that the file did not have before.
    new_words: HashSet<&'a str>,
    /// The definitions that the file had before, if it has lost any line.
    old_definitions: Vec<Definition<'a>>,
}

impl<'a> Source<'a> {
    fn read(change: &'a TextChange) -> Option<Self> {
        let language = Language::of(&change.path)?;
        let added_lines: Vec<&str> = change.added_lines().collect();
        let mut new_words = words_in_code(language, added_lines.iter().copied());
        for word in super::words(&change.before) {
            new_words.remove(word);
        }
        let old_definitions = match change.removed_lines().next() {
            Some(_) => language.definitions(&change.before),
            None => Vec::new(),
        };
        Some(Self {
            change,
            language,
            added_lines,
            new_words,
            old_definitions,
        })
    }

    fn needs(&self, name: &str, kind: NeedKind, other: &TextChange) -> Need {
        Need {
            name: name.to_owned(),
            kind,
            user: self.change.path.clone(),
            needed: other.path.clone(),
            language: self.language,
        }
    }
}

fn words_in_code<'a>(language: Language, lines: impl Iterator<Item = &'a str>) -> HashSet<&'a str> {
    lines
        .flat_map(|line| language.words_in_code(line))
        .collect()
}

fn in_language<'s, 'a>(
    sources: &'s [Source<'a>],
    language: Language,
) -> impl Iterator<Item = &'s Source<'a>> {
    sources
        .iter()
        .filter(move |source| source.language == language)
}

/// The names that `sources` use without having `defined` them, and whose definitions `other` adds.
fn needed_definitions(
    sources: &[Source<'_>],
    defined: &HashSet<&str>,
    other: &TextChange,
) -> Vec<Need> {
    let Some(language) = Language::of(&other.path) else {
        return Vec::new();
    };
    // Most changes have no new word in common, and then the definitions need not be read.
    let is_new = |word| {
        sources
            .iter()
            .any(|source| source.new_words.contains(word) && !defined.contains(word))
    };
    if !other.added_lines().flat_map(super::words).any(is_new) {
        return Vec::new();
    }
    let mut needs = Vec::new();
    for definition in language.definitions(&other.after) {
        let name = definition.name;
        let user = in_language(sources, language).find(|source| {
            let TextChange { path, after, .. } = source.change;
            source.new_words.contains(name) && definition.is_visible(&other.path, path, after)
        });
        if let Some(user) = user
            && !defined.contains(name)
        {
            needs.push(user.needs(name, NeedKind::Definition, other));
        }
    }
    needs
}

/// The packages that `sources` import, and that only `other` adds to a manifest.
fn needed_packages(sources: &[Source<'_>], taken: &[TextChange], other: &TextChange) -> Vec<Need> {
    let Some(language) = Language::of_manifest(&other.path) else {
        return Vec::new();
    };
    let mut manifests = vec![other.before.as_str()];
    for change in taken {
        if Language::of_manifest(&change.path).is_some() {
            manifests.push(&change.after);
        }
    }
    let mut needs = Vec::new();
    for package in other.added_lines().filter_map(key_of) {
        let name = language.import_name(package);
        let user = in_language(sources, language).find(|source| {
            let mut lines = source.added_lines.iter();
            lines.any(|line| language.imports(line, &name))
        });
        if let Some(user) = user
            && !manifests.iter().any(|text| mentions(text, package))
        {
            needs.push(user.needs(&name, NeedKind::Definition, other));
        }
    }
    needs
}

/// The names that `sources` no longer define or mention, and that `other` stops using.
fn needed_removals(
    sources: &[Source<'_>],
    defined: &HashSet<&str>,
    other: &TextChange,
) -> Vec<Need> {
    let Some(language) = Language::of(&other.path) else {
        return Vec::new();
    };
    let has_own = |name| {
        language
            .definitions(&other.before)
            .iter()
            .any(|own| own.name == name)
    };
    let mut dropped = None;
    let mut needs = Vec::new();
    for source in in_language(sources, language) {
        let home = &source.change.path;
        for definition in &source.old_definitions {
            let name = definition.name;
            if !defined.contains(name)
                && dropped
                    .get_or_insert_with(|| words_in_code(language, other.removed_lines()))
                    .contains(name)
                && !mentions(&other.after, name)
                && (*home == other.path || !mentions(&source.change.after, name))
                && !has_own(name)
                && definition.is_visible(home, &other.path, &other.before)
            {
                needs.push(source.needs(name, NeedKind::LastUse, other));
            }
        }
    }
    needs
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `path: before => after`, with `|` for a line break.
    fn change(text: &str) -> TextChange {
        let text = text.replace('|', "\n");
        let (path, versions) = text.split_once(": ").unwrap();
        let (before, after) = versions.split_once(" => ").unwrap_or(("", versions));
        TextChange {
            path: RepoPath::new(path),
            before: before.to_owned(),
            after: after.to_owned(),
        }
    }

    #[test]
    fn a_change_needs_the_one_that_defines_what_it_uses() {
        let table = "
            a.rs: count(1);                 + b.rs: pub(crate) const fn count() {}        = count
            a.rs: count(1);                 + lib.rs: fn count() {}                       = count
            a.rs: count(1);                 + b.rs: fn count() {}                         =
            a.rs: let count = 1;|f(count);  + b.rs: pub fn count() {}                     =
            a.rs: f(\"count\"); // count    + b.rs: pub fn count() {}                     =
            a.rs: Words.count();            + b.rs: impl Words {|    pub fn count() {}    = count
            a.rs: list.count();             + b.rs: impl Words {|    pub fn count() {}    =
            a.rs: Words.fmt();              + b.rs: impl X for Words {|    fn fmt() {}    =
            a.rs: use a_b::c;               + Cargo.toml: a-b = \"1\"                     = a_b
            a.rs: let edition = 1;          + Cargo.toml: edition = \"2024\"              =
            a.ts: count(1);                 + b.rs: pub fn count() {}                     =
            a.ts: count(1);                 + b.js: export async function* count() {}     = count
            a.ts: f((count) => count);      + b.ts: const count = 1;                      =
            a.ts: import x from '@a/b/c';   + package.json:   \"@a/b\": \"1\",            = @a/b
            a.ts: import x from './dev';    + package.json:   \"dev\": \"vite\",          =
            a.py: from b import LIMIT       + b.py: LIMIT = 3                             = LIMIT
            a.py: def f(limit):             + b.py: limit = 3                             =
            a.py: Words().count()           + b.py: class Words:|    def count(self):     = count
            a.py: import yaml               + pyproject.toml:   \"yaml>=6\",              = yaml
            a.go: Words{}.Count()           + b.go: func (w *Words) Count() int {         = Count
            a.go: total := 1|f(total)       + b.go: func total() int {                    =
            b.rs: pub fn old() {} => ;      + a.rs: old(); => new();                      = old
            b.rs: pub fn old() {} => ;      + a.rs: fn old() {}|old(); => ;               =
            b.rs: pub fn old() {} => pub use c::old; + a.rs: old(); => ;                  =";
        for row in table.lines().skip(1) {
            let (changes, expected) = row.rsplit_once(" =").unwrap();
            let (taken, left_out) = changes.split_once(" + ").unwrap();
            let [taken, left_out] = [taken, left_out].map(|text| [change(text.trim())]);
            let needs = possible_needs(&taken, &left_out);
            let found = needs.first().map_or("", |need| &need.name);
            assert_eq!(found, expected.trim(), "{row}");
        }
    }
}
