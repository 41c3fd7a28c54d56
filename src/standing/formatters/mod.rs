//! Checks whether the files of a Git tree are formatted.
//!
//! Rust files are checked with rustfmt, and other files with the formatters that the tree declares in
//! `.tama/formatters.json`. Sources and settings are read from the tree, not from the working files.
//! A file counts as unformatted only if its formatter succeeded and produced different text.
//! Anything else is a failure, which earns and costs nothing.

mod cargo;
mod config;
mod declared;
mod rustfmt;
mod rustfmt_plan;
mod skip_attributes;
mod subprocess;
mod toolchain;

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use config::{DeclaredFormatter, FormatterConfig};

use super::setting;
use crate::env::Env;
use crate::error::{Error, Result};
use crate::git::{Checkout, TreeFiles};
use crate::model::{Entry, Mode, Oid, RepoPath};

const TIMEOUT_SETTING: &str = "tama.formatTimeout";
const DEFAULT_TIMEOUT_SECONDS: i64 = 30;
/// How many files of each type `tama doctor` tries a formatter on.
const SAMPLE_FILES: usize = 3;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum FormatCheck {
    /// The file has no formatter, is skipped by it, or is not a regular file of the tree.
    NotChecked,
    Formatted,
    /// Holds the formatted text, as Git would store it.
    Unformatted(Vec<u8>),
    /// Holds the reason why the file could not be checked.
    Failed(String),
}

impl From<Error> for FormatCheck {
    fn from(error: Error) -> Self {
        Self::Failed(error.to_string())
    }
}

/// The formatters of one tree. Results are cached, so no file is checked twice.
pub struct Formatters<'a> {
    pub(super) env: &'a Env,
    files: TreeFiles<'a>,
    config: OnceCell<Result<FormatterConfig>>,
    results: RefCell<HashMap<RepoPath, FormatCheck>>,
    /// Temporary folders. They are removed on drop, so that a result is not delayed by the cleanup.
    temp_dirs: RefCell<Vec<tempfile::TempDir>>,
}

/// A regular file of the tree.
#[derive(Debug, Clone, Copy)]
struct SourceFile<'a> {
    path: &'a RepoPath,
    entry: Entry,
}

enum FormatterChoice<'a> {
    None,
    Rustfmt(SourceFile<'a>),
    Declared(SourceFile<'a>, &'a DeclaredFormatter),
}

impl<'a> Formatters<'a> {
    pub fn of(env: &'a Env, checkout: &'a Checkout, tree: Oid) -> Self {
        Self {
            env,
            files: TreeFiles::new(checkout, tree),
            config: OnceCell::new(),
            results: RefCell::default(),
            temp_dirs: RefCell::default(),
        }
    }

    pub(super) fn checkout(&self) -> &'a Checkout {
        self.files.checkout
    }

    pub(super) fn tree(&self) -> Oid {
        self.files.tree
    }

    pub(super) fn config(&self) -> Result<&FormatterConfig> {
        self.config
            .get_or_init(|| FormatterConfig::of(&self.files))
            .as_ref()
            .map_err(Error::clone)
    }

    /// Checks each of `paths` as the tree holds it, and returns the results in the same order.
    pub fn check_files(&self, paths: &[RepoPath]) -> Vec<FormatCheck> {
        let mut results = self.results.borrow_mut();
        let mut rust_files = Vec::new();
        let mut other_files = Vec::new();
        for path in paths {
            if results.contains_key(path) {
                continue;
            }
            let mut result = FormatCheck::NotChecked;
            match self.choose_formatter(path) {
                Ok(FormatterChoice::Rustfmt(file)) => rust_files.push(file),
                Ok(FormatterChoice::Declared(file, formatter)) => {
                    other_files.push((file, formatter))
                }
                Ok(FormatterChoice::None) => {}
                Err(error) => result = error.into(),
            }
            results.insert(path.clone(), result);
        }
        for (path, result) in self.check_rust_files(&rust_files) {
            results.insert(path.clone(), result);
        }
        for (path, result) in self.check_with_declared_formatters(&other_files) {
            results.insert(path.clone(), result);
        }
        paths.iter().map(|path| results[path].clone()).collect()
    }

    fn choose_formatter<'p>(&'p self, path: &'p RepoPath) -> Result<FormatterChoice<'p>> {
        let file = match self.files.entry(path.as_path())? {
            Some(entry) if is_regular_file(entry) => SourceFile { path, entry },
            _ => return Ok(FormatterChoice::None),
        };
        if is_rust(path) {
            return Ok(FormatterChoice::Rustfmt(file));
        }
        Ok(match self.config()?.formatter_for(path) {
            Some(formatter) => FormatterChoice::Declared(file, formatter),
            None => FormatterChoice::None,
        })
    }

    pub fn has_formatter(&self, path: &RepoPath) -> bool {
        is_rust(path)
            || self
                .config()
                .is_ok_and(|config| config.formatter_for(path).is_some())
    }

    pub(super) fn entry(&self, path: &RepoPath) -> Result<Option<Entry>> {
        self.files.entry(path.as_path())
    }

    /// The tree's regular files that have a formatter, in path order, each with its blob.
    pub(super) fn files_with_a_formatter(&self) -> Result<Vec<(RepoPath, Oid)>> {
        let empty_tree = self.checkout().tree_of(None)?;
        let mut files = Vec::new();
        for file in self.checkout().changes(empty_tree, self.tree())? {
            if let Some(entry) = file.after
                && is_regular_file(entry)
                && self.has_formatter(&file.path)
            {
                files.push((file.path, entry.blob));
            }
        }
        Ok(files)
    }

    /// Records that `paths` are formatted, as found by another process that checked the same tree.
    pub fn mark_formatted(&self, paths: Vec<RepoPath>) {
        self.results
            .borrow_mut()
            .extend(paths.into_iter().map(|path| (path, FormatCheck::Formatted)));
    }

    /// The problems for `tama doctor` to report: mistakes in the configuration, or else formatters that
    /// fail on the tree's files.
    pub fn check(&self) -> Vec<String> {
        if setting::is_off(self.checkout()) {
            return Vec::new();
        }
        let mut problems = match self.config() {
            Ok(config) => config.problems(self.env, &self.files),
            Err(error) => vec![error.to_string()],
        };
        if let Err(error) = self.timeout().and(setting::check_value(self.checkout())) {
            problems.push(error.to_string());
        }
        if !problems.is_empty() {
            return problems;
        }
        self.failing_formatters()
            .unwrap_or_else(|error| vec![error.to_string()])
    }

    /// The error of each formatter that fails on all of its sample files. One failure is not enough,
    /// because that file may itself have a syntax error.
    fn failing_formatters(&self) -> Result<Vec<String>> {
        let mut errors = Vec::new();
        for samples in self.sample_files_by_extension()?.values() {
            let results = self.check_files(samples);
            let all_failed = results
                .iter()
                .all(|result| matches!(result, FormatCheck::Failed(_)));
            if all_failed && let Some(FormatCheck::Failed(cause)) = results.first() {
                errors.push(cause.clone());
            }
        }
        Ok(errors)
    }

    fn sample_files_by_extension(&self) -> Result<BTreeMap<&str, Vec<RepoPath>>> {
        let config = self.config()?;
        let mut samples: BTreeMap<&str, Vec<RepoPath>> = BTreeMap::new();
        for (path, _) in self.files_with_a_formatter()? {
            let extension = match config.formatter_for(&path) {
                Some(formatter) if !is_rust(&path) => formatter.extension(),
                _ => "rs",
            };
            let paths = samples.entry(extension).or_default();
            if paths.len() < SAMPLE_FILES {
                paths.push(path);
            }
        }
        Ok(samples)
    }

    fn timeout(&self) -> Result<Duration> {
        let configured = self.checkout().config_int(TIMEOUT_SETTING)?;
        match configured.unwrap_or(DEFAULT_TIMEOUT_SECONDS) {
            seconds @ 1..=86_400 => Ok(Duration::from_secs(seconds.unsigned_abs())),
            other => Err(Error::failed(format!(
                "{TIMEOUT_SETTING} is {other}, and must be from 1 to 86400 seconds"
            ))),
        }
    }

    /// The result for a file whose formatter turned `input` into `output`.
    ///
    /// Git may store other line endings than the formatter writes, or keep the file in LFS. So the
    /// output is compared with the blob as Git would store it.
    fn compare(&self, source: SourceFile, input: &[u8], output: Vec<u8>) -> Result<FormatCheck> {
        if output == input {
            return Ok(FormatCheck::Formatted);
        }
        let checkout = self.checkout();
        let needs_no_conversion =
            !output.contains(&b'\r') && checkout.hash_blob(input)? == source.entry.blob;
        if needs_no_conversion {
            return Ok(FormatCheck::Unformatted(output));
        }
        let stored = checkout.cleaned(source.path, &output, Some(source.entry))?;
        if checkout.hash_blob(&stored)? == source.entry.blob {
            Ok(FormatCheck::Formatted)
        } else {
            Ok(FormatCheck::Unformatted(stored))
        }
    }
}

pub(super) fn is_rust(path: &RepoPath) -> bool {
    path.as_path().extension() == Some("rs")
}

fn is_regular_file(entry: Entry) -> bool {
    matches!(entry.mode, Mode::File | Mode::Executable)
}
