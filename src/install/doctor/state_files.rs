//! Finds and repairs state files that can no longer be read.

use std::fs;

use camino::Utf8Path;
use serde::de::IgnoredAny;

use crate::attribution;
use crate::env::Env;
use crate::error::{Error, Result};
use crate::git::Checkout;
use crate::install::files;
use crate::install::finding::{Finding, REPAIR};
use crate::messages::missing_copy;
use crate::standing;
use crate::state::{self, Copies};
use crate::store::document;
use crate::store::{self, Durability};

/// What the doctor's report calls the state files.
pub const SUBJECT: &str = "registers";
const UPGRADE: &str = "Upgrade tama";

pub fn findings(checkout: &Checkout) -> Vec<Finding> {
    let mut findings: Vec<Finding> = state::damaged(checkout)
        .iter()
        .map(|(path, error)| unreadable(SUBJECT, path, error))
        .collect();
    for (path, sha256) in state::missing_versions(checkout) {
        let problem = format!("{path}: {}", missing_copy::cause(&sha256));
        let remedy = format!(
            "Commit it yourself, whole or in parts: git add -p -- {}",
            path.word()
        );
        findings.push(Finding::new(SUBJECT, problem, &remedy));
    }
    match Copies(checkout).damaged() {
        Ok(copies) => findings.extend(copies.iter().map(|copy| {
            Finding::new(
                SUBJECT,
                format!("the stored copy {copy} is damaged"),
                REPAIR,
            )
        })),
        Err(error) => findings.push(Finding::new(SUBJECT, error.to_string(), REPAIR)),
    }
    findings
}

pub fn standing_findings(env: &Env) -> Vec<Finding> {
    standing::damaged(env)
        .iter()
        .map(|(path, error)| unreadable(SUBJECT, path, error))
        .collect()
}

/// Turns the `error` from reading `path` into a finding.
pub fn unreadable(subject: &'static str, path: &Utf8Path, error: &Error) -> Finding {
    // The error ends in its own remedy, which a finding keeps separately.
    let error = error.to_string();
    let problem = error
        .trim_end_matches(document::REPAIR)
        .trim_end_matches(UPGRADE)
        .trim_end_matches(". ");
    if is_from_newer_tama(path) {
        Finding::new(subject, problem, UPGRADE)
    } else {
        Finding::new(subject, problem, REPAIR)
    }
}

/// Whether a newer tama wrote the document at `path`, or any line of the log there.
fn is_from_newer_tama(path: &Utf8Path) -> bool {
    let bytes = fs::read(path).unwrap_or_default();
    let is_newer = |json: &[u8]| document::newer_version(json).is_some();
    is_newer(&bytes) || bytes.split(|&byte| byte == b'\n').any(is_newer)
}

/// Returns a note for each repaired file. After a failure, the next diagnosis finds the damage again.
pub fn repair_standing(env: &Env) -> Vec<String> {
    match standing::repair(env) {
        Ok(kept) => kept
            .iter()
            .map(|path| format!("The damaged standing is kept as {path}"))
            .collect(),
        Err(error) => vec![error.to_string()],
    }
}

/// Returns a note for each repaired file.
pub fn repair(checkout: &Checkout) -> Result<Vec<String>> {
    let mut notes = repair_unreadable(checkout)?;
    // What a newer tama wrote stays unreadable, and nothing can be reconciled without it.
    if state::damaged(checkout).is_empty() {
        notes.extend(attribution::reconcile_records(checkout)?);
    }
    Ok(notes)
}

fn repair_unreadable(checkout: &Checkout) -> Result<Vec<String>> {
    if state::damaged(checkout).is_empty() {
        return Ok(Vec::new());
    }
    let _lock = state::lock(checkout)?;
    let mut notes = Vec::new();
    for path in state::drop_damaged_pages(checkout)? {
        notes.push(format!(
            "{path} had lost some of its entries, which are rebuilt from the files' records"
        ));
    }
    for (path, _) in state::damaged(checkout) {
        // A folder that cannot be listed is left alone, because the records in it may be intact.
        let is_state_folder = path.extension().is_none() && path.is_dir();
        if !is_state_folder && !is_from_newer_tama(&path) {
            notes.push(repair_file(checkout, &path)?);
        }
    }
    Ok(notes)
}

/// Moves the file to `damaged/`, and puts its last good state in its place if there is one.
fn repair_file(checkout: &Checkout, path: &Utf8Path) -> Result<String> {
    let kept = checkout.state_dir().join("damaged").join(files::name(path));
    let kept = files::unused_name(&kept);
    let last_good = last_good_state(path);
    files::rename(path, &kept)?;

    let mut is_restored = false;
    if let Some(bytes) = last_good {
        store::replace(path, &bytes, Durability::Synced)?;
        let still_damaged = state::damaged(checkout);
        is_restored = still_damaged.iter().all(|(damaged, _)| damaged != path);
    }
    let outcome = if is_restored {
        "is back at its last good state"
    } else {
        store::remove(path)?;
        "had no good state and starts empty"
    };
    Ok(format!(
        "{path} {outcome}; the damaged file is kept as {kept}"
    ))
}

/// For a document, its spare copy. For a log, the lines that are valid JSON objects.
fn last_good_state(path: &Utf8Path) -> Option<Vec<u8>> {
    if path.extension() != Some("jsonl") {
        return fs::read(document::spare_of(path)).ok();
    }
    let mut valid = Vec::new();
    for line in fs::read(path).ok()?.split_inclusive(|&byte| byte == b'\n') {
        if line.starts_with(b"{") && serde_json::from_slice::<IgnoredAny>(line).is_ok() {
            valid.extend_from_slice(line);
        }
    }
    Some(valid)
}
