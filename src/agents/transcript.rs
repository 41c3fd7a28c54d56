//! Reads the end of a running session's transcript, to learn what no hook event reported.

use camino::Utf8Path;
use jiff::{SignedDuration, Timestamp};
use memchr::memmem;
use serde_json::Value;

use super::event::target;
use super::history::contains;
use super::{omp, unknown_tool};
use crate::error::{Context, Result};
use crate::git::{NameRules, is_same_file, resolve_links};
use crate::model::Agent;
use crate::shell::apply_patch;
use crate::store::log::lines_backwards;

/// Records are only roughly in time order, so this many bytes are read whatever their timestamps say.
pub(super) const ALWAYS_READ: usize = 256 << 10;

/// Claude Code writes a record about 100 ms after the time in it.
pub const MAX_DELAY: SignedDuration = SignedDuration::from_millis(300);

/// What a transcript record says about one tool call.
pub enum Item<'a> {
    Call {
        id: &'a str,
        input: &'a Value,
    },
    /// The call's result, which is recorded after its after-hooks have run.
    Result {
        id: &'a str,
        /// When that was, if it is not the time of the record.
        time: Option<&'a str>,
    },
    /// The user, a permission rule or a hook refused the call, so it never ran. It has a result too.
    Refusal {
        id: &'a str,
    },
    /// Codex records that a tool has done its work before it runs the after-hooks.
    ToolEnd {
        id: &'a str,
    },
    /// A Codex script has ended, and so have the calls in it, which may have no record of their own.
    ScriptEnd {
        id: &'a str,
    },
    /// All the calls of one reply of the model are over. The agent has reported each that ran to its end.
    RoundEnd {
        /// How the ids of those calls start, as opposed to another sub-agent's.
        id_prefix: &'a str,
    },
}

/// Whether the transcript holds the result of the call `id`, which was made at `made`.
pub fn has_result(agent: Agent, transcript: &Utf8Path, id: &str, made: Timestamp) -> Result<bool> {
    let progress = progress(agent, transcript, id, made)?;
    Ok(!matches!(
        progress,
        CallProgress::NoResult | CallProgress::AwaitsPermission
    ))
}

/// Whether the user and the permission rules have let a call run.
#[derive(Debug, Clone, Copy)]
pub enum Permission {
    /// Or none was needed, as far as the transcript tells.
    Given,
    Asked,
    Denied,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CallProgress {
    NoResult,
    AwaitsPermission,
    Refused,
    /// It has a result, or the model has gone on without one.
    Over,
}

/// What has become of the call `id`, which was made at `made`. It reads backwards until it finds the
/// call or passes that time.
pub fn progress(
    agent: Agent,
    transcript: &Utf8Path,
    id: &str,
    made: Timestamp,
) -> Result<CallProgress> {
    if let Some(find_permission) = agent.description().find_permission {
        match find_permission(transcript, id, made)? {
            Permission::Asked => return Ok(CallProgress::AwaitsPermission),
            Permission::Denied => return Ok(CallProgress::Refused),
            Permission::Given => {}
        }
    }
    let mut bytes_read = 0;
    for line in lines_backwards(transcript)? {
        let line = line?;
        let time = timestamp_of(&line);
        let may_end_it =
            time.is_some_and(|time| time > made) && may_end_unnamed_calls(agent, &line);
        // Most lines are not worth parsing.
        if may_end_it || contains(&line, id) {
            let record = parse_record(transcript, &line)?;
            for item in (agent.description().transcript_items)(&record) {
                match item {
                    Item::Call { id: found, .. } if found == id => {
                        return Ok(CallProgress::NoResult);
                    }
                    Item::Refusal { id: found } if found == id => return Ok(CallProgress::Refused),
                    Item::Result { id: found, .. } | Item::ToolEnd { id: found } if found == id => {
                        return Ok(CallProgress::Over);
                    }
                    Item::ScriptEnd { id: found } if found == id || may_end_it => {
                        return Ok(CallProgress::Over);
                    }
                    Item::RoundEnd { id_prefix } if may_end_it && id.starts_with(id_prefix) => {
                        return Ok(CallProgress::Over);
                    }
                    _ => {}
                }
            }
        }
        bytes_read += line.len();
        if bytes_read > ALWAYS_READ && time.is_some_and(|time| time < made) {
            break;
        }
    }
    Ok(CallProgress::NoResult)
}

/// When the model was given the result of the call `id`, which was made at `made`. `None` if the
/// transcript does not have that yet.
pub fn result_time(
    agent: Agent,
    transcript: &Utf8Path,
    id: &str,
    made: Timestamp,
) -> Result<Option<Timestamp>> {
    let mut earliest = None;
    let mut bytes_read = 0;
    for line in lines_backwards(transcript)? {
        let line = line?;
        let record_time = timestamp_of(&line);
        let is_later = record_time.is_some_and(|time| time > made);
        if contains(&line, id) || (is_later && may_end_unnamed_calls(agent, &line)) {
            let record = parse_record(transcript, &line)?;
            for item in (agent.description().transcript_items)(&record) {
                match item {
                    Item::Result { id: found, time } if found == id => {
                        let time = time.or(record["timestamp"].as_str());
                        // A result without a time may be of any age.
                        return Ok(time.and_then(|time| time.parse().ok()).or(Some(made)));
                    }
                    Item::ScriptEnd { .. } if is_later => earliest = record_time,
                    Item::RoundEnd { id_prefix } if is_later && id.starts_with(id_prefix) => {
                        earliest = record_time
                    }
                    _ => {}
                }
            }
        }
        bytes_read += line.len();
        if bytes_read > ALWAYS_READ && record_time.is_some_and(|time| time < made) {
            break;
        }
    }
    Ok(earliest)
}

/// Looks at the newest record that has tool calls, and returns the id of the one that writes `file`.
/// Without a `file`, returns the one that runs a shell command.
pub fn newest_call(
    agent: Agent,
    transcript: &Utf8Path,
    cwd: Option<&Utf8Path>,
    file: Option<&Utf8Path>,
) -> Result<Option<String>> {
    let mut bytes_read = 0;
    for line in lines_backwards(transcript)? {
        let line = line?;
        if line.trim_ascii().is_empty() {
            continue;
        }
        let record = parse_record(transcript, &line)?;
        let mut has_calls = false;
        for item in (agent.description().transcript_items)(&record) {
            let Item::Call { id, input } = item else {
                continue;
            };
            let is_match = match file {
                Some(file) => writes_file(input, cwd, file),
                None => input["command"].is_string(),
            };
            if is_match {
                return Ok(Some(id.to_owned()));
            }
            has_calls = true;
        }
        bytes_read += line.len();
        if has_calls || bytes_read > ALWAYS_READ {
            break;
        }
    }
    Ok(None)
}

fn may_end_unnamed_calls(agent: Agent, line: &[u8]) -> bool {
    let text = agent.description().ends_unnamed_calls;
    text.is_some_and(|text| contains(line, text))
}

pub(super) fn parse_record(transcript: &Utf8Path, line: &[u8]) -> Result<Value> {
    serde_json::from_slice(line).cannot("read a line of", transcript)
}

/// Finds a record's timestamp without parsing the record.
pub(super) fn timestamp_of(line: &[u8]) -> Option<Timestamp> {
    const FIELD: &[u8] = b"\"timestamp\":\"";
    let rest = &line[memmem::find(line, FIELD)? + FIELD.len()..];
    let value = &rest[..memchr::memchr(b'"', rest)?];
    str::from_utf8(value).ok()?.parse().ok()
}

fn writes_file(input: &Value, cwd: Option<&Utf8Path>, file: &Utf8Path) -> bool {
    paths_in(input).iter().any(|path| {
        let real = target(path, cwd).and_then(|path| resolve_links(&path));
        // Where case is ignored, `file` has Git's spelling and the call may have another.
        let key = |path: &Utf8Path| NameRules::CASELESS.key(path.as_str());
        real.is_ok_and(|real| {
            real == file
                || (key(&real) == key(file)
                    && (is_same_file(&real, file) || !(real.exists() || file.exists())))
        })
    })
}

/// The paths in the input of any agent's edit tool.
fn paths_in(input: &Value) -> Vec<String> {
    let named = unknown_tool::named_paths(input);
    let mut paths: Vec<String> = named.into_iter().map(str::to_owned).collect();
    if let Some(text) = input.as_str().or(input["input"].as_str()) {
        let headers = text.lines().filter_map(omp::tools::hashline_path);
        paths.extend(headers.map(str::to_owned));
        paths.extend(apply_patch::targets(text));
    }
    paths
}
