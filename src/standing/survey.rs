//! Counts the files that HEAD has out of form, for `tama install` and `tama doctor`.

use std::time::{Duration, Instant};

use super::formatters::is_rust;
use super::verdicts::{self, FormatVerdict, remembered_verdict};
use super::{FormatCheck, Formatters, missing_rustfmt};
use crate::env::Env;
use crate::error::Result;
use crate::git::Checkout;
use crate::model::{Oid, RepoPath};
use crate::store;
use crate::text::listed;

/// The time is looked at between batches. Quick ones are doubled, up to the larger size.
const FIRST_BATCH: usize = 4;
const LARGEST_BATCH: usize = 256;
const QUICK_BATCH: Duration = Duration::from_millis(150);

/// A declared formatter is started once per file, which in a large repository would take many minutes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SurveyDepth {
    Quick,
    Install,
    AllFiles,
}

impl SurveyDepth {
    fn time_limit(self) -> Duration {
        match self {
            Self::Quick => Duration::from_secs(1),
            Self::Install => Duration::from_secs(5),
            Self::AllFiles => Duration::MAX,
        }
    }
}

/// What to tell the user about unformatted files at HEAD; `None` if there is nothing to tell.
pub fn survey_head(env: &Env, checkout: &Checkout, depth: SurveyDepth) -> Option<String> {
    if super::is_off(checkout) {
        return Some(
            "Commit standing is off in this repository (tama.standing is false)".to_owned(),
        );
    }
    survey(env, checkout, depth).unwrap_or_else(|error| {
        Some(format!(
            "The files at HEAD were not checked for their form: {error}"
        ))
    })
}

fn survey(env: &Env, checkout: &Checkout, depth: SurveyDepth) -> Result<Option<String>> {
    let formatters = Formatters::of(env, checkout, checkout.head_tree()?);
    let files = formatters.files_with_a_formatter()?;
    let unchecked = check_and_remember(&formatters, &files, depth);
    let mut unformatted = Vec::new();
    for (path, blob) in &files {
        if remembered_verdict(checkout, path, *blob) == Some(FormatVerdict::Unformatted) {
            unformatted.push(path);
        }
    }

    let mut sentences = Vec::new();
    if !unformatted.is_empty() {
        let count = match unformatted.len() {
            1 => "1 file is".to_owned(),
            count => format!("{count} files are"),
        };
        sentences.push(format!(
            "{count} out of form at HEAD: {}. A session's plain git commit of such a file costs it a point, and tama \
             commit reformats the file first, in a commit of its own. To turn scoring and formatting off, run: git \
             config tama.standing false",
            listed(unformatted, 5)
        ));
    }
    if unchecked > 0 {
        sentences.insert(0, format!(
            "There was time to check the form of only {} of {} files (`tama doctor --all-files` checks them all)", files.len() - unchecked, files.len()
        ));
    }
    if let Some((path, _)) = files.iter().find(|(path, _)| is_rust(path))
        && let [FormatCheck::Failed(cause)] =
            &formatters.check_files(std::slice::from_ref(path))[..]
        && cause == missing_rustfmt::MESSAGE
    {
        sentences.push(cause.clone());
    }
    Ok((!sentences.is_empty()).then(|| sentences.join(". ")))
}

/// Returns how many of `files` there was no time for.
fn check_and_remember(
    formatters: &Formatters<'_>,
    files: &[(RepoPath, Oid)],
    depth: SurveyDepth,
) -> usize {
    let checkout = formatters.checkout();
    let mut left = files;
    let mut batch_size = FIRST_BATCH;
    let started = Instant::now();
    while !left.is_empty() && started.elapsed() < depth.time_limit() {
        let batch_started = Instant::now();
        let (batch, rest) = left.split_at(batch_size.min(left.len()));
        let paths: Vec<RepoPath> = batch.iter().map(|(path, _)| path.clone()).collect();
        for (path, check) in paths.iter().zip(formatters.check_files(&paths)) {
            // Most files are formatted, and are not worth a stored verdict until they are edited.
            if matches!(check, FormatCheck::Unformatted(_)) {
                formatters.remember(path, &check);
            } else {
                let _ = store::remove(&verdicts::file(checkout, path));
            }
        }
        if batch_started.elapsed() < QUICK_BATCH {
            batch_size = LARGEST_BATCH.min(batch_size * 2);
        }
        left = rest;
    }
    left.len()
}
