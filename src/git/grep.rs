//! Searches the files of a tree.

use std::collections::BTreeSet;

use super::{Checkout, Git};
use crate::error::Result;
use crate::model::Oid;

impl Checkout {
    /// Whether a file of `tree` with one of these `extensions` has `word` in it.
    pub fn tree_mentions(&self, tree: Oid, word: &str, extensions: &[&str]) -> Result<bool> {
        let names = extensions.iter().map(|extension| format!("*.{extension}"));
        let search = self.grep(
            tree,
            &["--quiet", "--word-regexp", "--fixed-strings", "-e", word],
            names,
        );
        Ok(search.text_if_found()?.is_some())
    }

    /// What matches the extended regular `expression` in the files of `tree` whose names match these globs.
    pub fn matches_in_tree(
        &self,
        tree: Oid,
        expression: &str,
        names: &[&str],
    ) -> Result<BTreeSet<String>> {
        let options = [
            "-h",
            "-I",
            "--only-matching",
            "--no-line-number",
            "--no-column",
            "--no-color",
            "-E",
            "-e",
            expression,
        ];
        let found = self
            .grep(tree, &options, names.iter().map(ToString::to_string))
            .text_if_found()?;
        Ok(found
            .unwrap_or_default()
            .lines()
            .map(str::to_owned)
            .collect())
    }

    fn grep(&self, tree: Oid, options: &[&str], names: impl Iterator<Item = String>) -> Git {
        let mut arguments = vec!["grep".to_owned(), "--no-recurse-submodules".to_owned()];
        arguments.extend(options.iter().map(ToString::to_string));
        arguments.extend([tree.to_string(), "--".to_owned()]);
        arguments.extend(names.map(|name| format!(":(glob)**/{name}")));
        self.git(arguments)
    }
}
