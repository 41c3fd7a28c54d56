//! Searches the files of a tree.

use super::Checkout;
use crate::error::Result;
use crate::model::Oid;

impl Checkout {
    /// Whether a file of `tree` with one of these `extensions` has `word` in it.
    pub fn tree_mentions(&self, tree: Oid, word: &str, extensions: &[&str]) -> Result<bool> {
        let tree = tree.to_string();
        let search = [
            "grep",
            "--quiet",
            "--word-regexp",
            "--fixed-strings",
            "-e",
            word,
            &tree,
            "--",
        ];
        let patterns = extensions
            .iter()
            .map(|extension| format!(":(glob)**/*.{extension}"));
        let command = self.git(search.map(str::to_owned).into_iter().chain(patterns));
        Ok(command.text_if_found()?.is_some())
    }
}
