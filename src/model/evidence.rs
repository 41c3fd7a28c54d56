//! The evidence that a tool call writes a file.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::RepoPath;

/// The files that one call may write.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    pub files: BTreeMap<RepoPath, WriteEvidence>,
    pub scopes: Vec<FileScope>,
}

/// How sure it is that a call writes a file, weakest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum WriteEvidence {
    /// The call runs rustfmt, which accounts only for the change that rustfmt would make.
    #[serde(rename = "formatted")]
    Rustfmt,
    /// The call runs a formatter or a lint fixer for this kind of file.
    #[serde(rename = "tidied")]
    Fixer,
    /// The call runs a tool that is known to write this kind of file.
    #[serde(rename = "presumed")]
    KnownTool,
    /// The call passes the file's name to a program.
    #[serde(rename = "named")]
    Named,
    /// The call is an edit tool, a redirection, `sed -i` or the like on this file.
    #[serde(rename = "plain")]
    DirectWrite,
}

impl WriteEvidence {
    pub fn is_formatter(self) -> bool {
        self <= Self::Fixer
    }

    /// Formatters and fixers only rewrite files that exist.
    pub fn can_create_file(self) -> bool {
        !self.is_formatter()
    }
}

/// The files below a folder, or those of them whose names match a pattern.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FileScope {
    pub under: RepoPath,
    /// Glob patterns for the file's name. None means every file.
    pub names: Vec<String>,
    #[serde(rename = "certainty")]
    pub evidence: WriteEvidence,
}

impl FileScope {
    pub fn contains(&self, path: &RepoPath) -> bool {
        let name = path.as_path().file_name().unwrap_or_default();
        let matches = |pattern: &String| {
            glob::Pattern::new(pattern).is_ok_and(|pattern| pattern.matches(name))
        };
        path.is_within(&self.under) && (self.names.is_empty() || self.names.iter().any(matches))
    }
}

impl Evidence {
    /// Keeps the stronger evidence if the file already has some.
    pub fn add(&mut self, path: RepoPath, evidence: WriteEvidence) {
        let known = self.files.entry(path).or_insert(evidence);
        *known = evidence.max(*known);
    }

    pub fn extend(&mut self, more: &Evidence) {
        for (path, evidence) in &more.files {
            self.add(path.clone(), *evidence);
        }
        for scope in &more.scopes {
            if !self.scopes.contains(scope) {
                self.scopes.push(scope.clone());
            }
        }
    }

    /// The strongest evidence that the call writes `path`.
    pub fn for_path(&self, path: &RepoPath) -> Option<WriteEvidence> {
        let mut strongest = self.files.get(path).copied();
        for scope in &self.scopes {
            if scope.contains(path) {
                strongest = strongest.max(Some(scope.evidence));
            }
        }
        // A directly written path may turn out to be a folder, as the target of `mv` can.
        for folder in path.as_path().ancestors().skip(1) {
            if self.files.get(&RepoPath::new(folder.as_str())) == Some(&WriteEvidence::DirectWrite)
            {
                return strongest.max(Some(WriteEvidence::KnownTool));
            }
        }
        strongest
    }

    pub fn direct_writes(&self) -> impl Iterator<Item = &RepoPath> {
        self.files
            .iter()
            .filter(|(_, evidence)| **evidence == WriteEvidence::DirectWrite)
            .map(|(path, _)| path)
    }
}
