//! Reads and edits a settings file, whichever syntax it has.
//!
//! Claude Code, Codex and Gemini CLI share one shape. Each event has a list of *groups*, and each
//! group has a list of *handlers*:
//!
//! ```json
//! {"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "…"}]}]}}
//! ```
//!
//! tama's entries have one group with one handler for each event.

use std::fs;

use camino::Utf8Path;
use serde_json::{Value, json};

use super::{json, toml};
use crate::agents::payload::fields;
use crate::error::{Absent, Context, Error, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SettingsSyntax {
    Json,
    JsonWithComments,
    Toml,
}

impl SettingsSyntax {
    /// Returns `text`, the content of `file`, with `entries` added. Older entries of tama's are replaced
    /// in place, because Codex's trust in each hook depends on its position.
    pub fn add_entries(self, file: &Utf8Path, text: &str, entries: &Value) -> Result<String> {
        let (bom, body) = split_bom(text);
        let edited = match self {
            Self::Toml => toml::add_entries(body, entries),
            Self::Json | Self::JsonWithComments => {
                json::remove_from_other_events(body, self, entries)
                    .and_then(|body| json::add_entries(&body, self, entries))
            }
        };
        Ok(format!("{bom}{}", edited.cannot("parse", file)?))
    }

    /// Undoes [`Self::add_entries`], whichever version of tama called it.
    pub fn remove_entries(self, file: &Utf8Path, text: &str, entries: &Value) -> Result<String> {
        if self == Self::Toml {
            return self.remove_listed_entries(file, text, entries);
        }
        let (bom, body) = split_bom(text);
        let body = json::remove_from_other_events(body, self, entries).cannot("parse", file)?;
        self.remove_listed_entries(file, &format!("{bom}{body}"), entries)
    }

    fn remove_listed_entries(self, file: &Utf8Path, text: &str, entries: &Value) -> Result<String> {
        let (bom, body) = split_bom(text);
        let edited = match self {
            Self::Toml => toml::remove_entries(body, entries),
            Self::Json | Self::JsonWithComments => json::remove_entries(body, self, entries),
        };
        Ok(format!("{bom}{}", edited.cannot("parse", file)?))
    }

    /// Whether `text` has an entry of tama's, current or older, for each event in `entries`.
    pub fn has_every_entry(self, file: &Utf8Path, text: &str, entries: &Value) -> bool {
        for (section, events) in fields(entries) {
            for (event, entry) in fields(events) {
                if !self.has_any_entry(file, text, &json!({section: {event: entry}})) {
                    return false;
                }
            }
        }
        true
    }

    pub fn has_any_entry(self, file: &Utf8Path, text: &str, entries: &Value) -> bool {
        self.remove_listed_entries(file, text, entries)
            .is_ok_and(|rest| rest != text)
    }

    /// The settings in `file`. A missing file reads like an empty one.
    pub(in crate::agents) fn read(self, file: &Utf8Path) -> Result<Value> {
        let text = fs::read_to_string(file).or_absent().cannot("read", file)?;
        let (_, body) = split_bom(text.as_deref().unwrap_or_default());
        match self {
            Self::Toml => toml_edit::de::from_str(body).cannot("parse", file),
            Self::Json | Self::JsonWithComments => {
                let root = json::parse(body, self).cannot("parse", file)?;
                Ok(root.to_serde_value().unwrap_or_default())
            }
        }
    }
}

/// Splits `text` into its byte order mark, which may be empty, and the rest.
fn split_bom(text: &str) -> (&str, &str) {
    let body = text.trim_start_matches('\u{feff}');
    text.split_at(text.len() - body.len())
}

/// The only handler in one event's `groups` of tama's entries.
pub(super) fn only_handler(groups: &Value) -> &Value {
    &groups[0]["hooks"][0]
}

pub(super) fn wrong_type(key: &str, expected: &str) -> Error {
    Error::failed(format!("{key:?} is not {expected}"))
}
