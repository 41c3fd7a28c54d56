//! Reads from a call which files it removes or writes anew, instead of editing them.

use serde_json::Value;

use super::edit_hint::patches_in;
use super::event::{Overwrite, Work};
use crate::error::Result;

pub(super) fn overwrites(work: &Result<Work>, input: &Value) -> Vec<Overwrite> {
    let overwrite = |path: &camino::Utf8PathBuf, text: &str| Overwrite {
        path: path.clone(),
        text: text.to_owned(),
    };
    let files = match work {
        Ok(Work::Edits(files)) => files,
        Ok(Work::Shell(plan)) => {
            // A here-document shows what the file will hold.
            let command = input["command"]
                .as_str()
                .filter(|command| command.len() < 1 << 16);
            let discarded = plan.discarded.iter().take(MAX_FILES);
            return discarded
                .map(|path| overwrite(path, command.unwrap_or_default()))
                .collect();
        }
        _ => return Vec::new(),
    };
    let content = input["content"].as_str().or(input["file_text"].as_str());
    if let (Some(content), [file]) = (content, &files[..]) {
        return vec![overwrite(file, content)];
    }
    let mut found = Vec::new();
    for patch in patches_in(input) {
        for section in patch.split("\n*** ").take(MAX_FILES) {
            let (header, body) = section.split_once('\n').unwrap_or((section, ""));
            if let Some(("Add File" | "Delete File", name)) = header.split_once(':')
                && let Some(file) = files
                    .iter()
                    .find(|file| file.ends_with(name.trim().trim_start_matches("./")))
            {
                found.push(overwrite(file, body));
            }
        }
    }
    found
}

/// No more of one call's files are looked at.
const MAX_FILES: usize = 200;
