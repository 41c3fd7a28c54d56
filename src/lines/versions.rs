//! The versions of one file as lists of lines.
//!
//! A list begins with a line for each of the file's properties: that it exists, is executable, or
//! lacks its last newline. So those are tracked and owned just as text is. If any version is not text,
//! every version is a single line that names its blob.

use std::collections::HashMap;

use imara_diff::Token;

use super::content::{FileContent, text_of};
use super::table::{LineTable, lacks_last_newline};
use crate::error::Result;
use crate::model::{Entry, Mode, Version};
use crate::state::FileVersions;

pub struct TokenizedVersions {
    pub table: LineTable,
    /// In the order given, so that a kept copy is found before HEAD's blob.
    versions: Vec<Version>,
    lines: HashMap<Entry, Vec<Token>>,
    is_text: bool,
    executable: Token,
    pub no_last_newline: Token,
}

impl TokenizedVersions {
    pub fn read(store: FileVersions<'_>, versions: Vec<Version>) -> Result<Self> {
        let mut texts = Vec::new();
        for version in &versions {
            texts.extend(text_of(store, version)?);
        }
        let is_text = texts.len() == versions.len();
        if !is_text {
            let name = |Version { entry, .. }: &Version| {
                format!("{} {}\n", entry.mode == Mode::Link, entry.blob)
            };
            texts = versions.iter().map(name).map(String::into_bytes).collect();
        }

        let mut table = LineTable::for_texts(texts.iter().map(Vec::as_slice));
        // These have no letters, so that they are never taken for the anchor of a moved block.
        let [exists, executable, no_last_newline] =
            [b"\0+", b"\0*", b"\0$"].map(|name| table.token(name));
        let mut lines = HashMap::new();
        let (mut earlier, mut body): (&[u8], _) = (&[], Vec::new());
        for (Version { entry, .. }, text) in versions.iter().zip(&texts) {
            let mut tokens = vec![exists];
            if entry.mode == Mode::Executable {
                tokens.push(executable);
            }
            if lacks_last_newline(text) {
                tokens.push(no_last_newline);
            }
            (earlier, body) = (text, table.split_like(text, earlier, &body));
            tokens.extend(&body);
            lines.insert(*entry, tokens);
        }
        Ok(Self {
            table,
            versions,
            lines,
            is_text,
            executable,
            no_last_newline,
        })
    }

    /// No lines at all stand for no file.
    pub fn lines_of(&self, entry: Option<Entry>) -> &[Token] {
        entry.map_or(&[], |entry| &self.lines[&entry])
    }

    /// Whether two lists are the same file. A file with any line exists, whoever created it.
    pub fn is_same_file(&self, one: &[Token], other: &[Token]) -> bool {
        let agree_on = |property| one.contains(&property) == other.contains(&property);
        one.is_empty() == other.is_empty()
            && self.body(one).eq(self.body(other))
            && agree_on(self.executable)
            && agree_on(self.no_last_newline)
    }

    fn body(&self, lines: &[Token]) -> impl Iterator<Item = Token> {
        lines
            .iter()
            .copied()
            .filter(|line| !self.table.is_property(*line))
    }

    /// `None` if the lines cannot be joined into one file, as two binaries cannot.
    pub fn join(&self, store: FileVersions<'_>, lines: &[Token]) -> Result<Option<FileContent>> {
        if lines.is_empty() {
            return Ok(Some(FileContent::Removed));
        }
        let lines_of = |version: &Version| self.lines_of(Some(version.entry));
        if let Some(version) = self
            .versions
            .iter()
            .find(|version| self.is_same_file(lines, lines_of(version)))
        {
            return Ok(Some(FileContent::Recorded(version.clone())));
        }
        let mode = if lines.contains(&self.executable) {
            Mode::Executable
        } else {
            Mode::File
        };
        if self.is_text {
            let body: Vec<Token> = self.body(lines).collect();
            let bytes = self
                .table
                .join(&body, lines.contains(&self.no_last_newline));
            let blob = store.checkout.hash_blob(&bytes)?;
            return Ok(Some(FileContent::Composed(Entry { mode, blob }, bytes)));
        }
        // One author changed a binary's bytes and another its mode.
        let same_bytes = self
            .versions
            .iter()
            .find(|version| self.body(lines).eq(self.body(lines_of(version))));
        Ok(same_bytes.map(|version| {
            let mut version = version.clone();
            version.entry.mode = mode;
            FileContent::Recorded(version)
        }))
    }
}
