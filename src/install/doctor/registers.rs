//! State files that no longer read.

use std::fs;

use camino::Utf8Path;

use crate::env::Env;
use crate::error::Error;
use crate::install::finding::{Finding, REPAIR};
use crate::standing;
use crate::store::document;

pub fn standing_findings(env: &Env) -> Vec<Finding> {
    standing::damaged(env).iter().map(|(path, error)| finding(path, error, "registers")).collect()
}

pub fn finding(path: &Utf8Path, error: &Error, subject: &'static str) -> Finding {
    let error = error.to_string();
    let problem = error.trim_end_matches(document::REPAIR).trim_end_matches("Upgrade tama").trim_end_matches(". ");
    Finding::new(subject, problem, if is_newer(path) { "Upgrade tama" } else { REPAIR })
}

/// Whether a newer tama wrote the document, or any line of the log, at `path`.
fn is_newer(path: &Utf8Path) -> bool {
    let bytes = fs::read(path).unwrap_or_default();
    bytes.split(|&byte| byte == b'\n').chain([&bytes[..]]).any(|part| document::newer_version(part).is_some())
}

/// Answers a note for each file. A failure shows again as a finding.
pub fn repair_standing(env: &Env) -> Vec<String> {
    match standing::repair(env) {
        Ok(kept) => kept.iter().map(|path| format!("The damaged standing is kept as {path}")).collect(),
        Err(error) => vec![error.to_string()],
    }
}
