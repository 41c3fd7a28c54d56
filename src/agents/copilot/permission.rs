//! Finds in Copilot CLI's transcript whether a call was allowed to run.
//!
//! Only a call's first record has its input, by which tama knows it. The others name it by an id that
//! no hook is told:
//!
//! ```text
//! tool.execution_start   toolCallId: t1, arguments: {command: "rm a"}
//! permission.requested   toolCallId: t1
//! permission.completed   toolCallId: t1, result: {kind: "cancelled"}
//! ```
//!
//! Most records reach the file late, but the user's answer is there before the call runs.

use std::collections::HashMap;

use camino::Utf8Path;
use jiff::Timestamp;
use serde_json::Value;

use super::transcript::{call_id, is_approval};
use crate::agents::history::contains;
use crate::agents::transcript::{ALWAYS_READ, Permission, parse_record, timestamp_of};
use crate::error::Result;
use crate::store::log::lines_backwards;

/// `id` is tama's [`call_id`] for the call that was made at `made`. What was decided before that time
/// is about an earlier call with the same input.
pub fn find(transcript: &Utf8Path, id: &str, made: Timestamp) -> Result<Permission> {
    let mut newest: HashMap<String, Permission> = HashMap::new();
    let mut older_bytes = 0;
    for line in lines_backwards(transcript)? {
        let line = line?;
        if timestamp_of(&line).is_none_or(|time| time > made) {
            if contains(&line, "\"permission.") || contains(&line, "\"denied\"") {
                let record = parse_record(transcript, &line)?;
                if let Some((call, permission)) = permission_in(&record) {
                    newest.entry(call.to_owned()).or_insert(permission);
                }
            }
            continue;
        }
        if newest.is_empty() || older_bytes > ALWAYS_READ {
            break;
        }
        older_bytes += line.len();
        if contains(&line, "\"tool.execution_start\"") {
            let record = parse_record(transcript, &line)?;
            let data = &record["data"];
            if call_id(record["agentId"].as_str(), &data["arguments"]) == id {
                let permission = data["toolCallId"]
                    .as_str()
                    .and_then(|call| newest.remove(call));
                return Ok(permission.unwrap_or(Permission::Given));
            }
        }
    }
    Ok(Permission::Given)
}

/// What a record says of a call's permission, with the transcript's id for that call.
fn permission_in(record: &Value) -> Option<(&str, Permission)> {
    let data = &record["data"];
    let (call, permission) = match record["type"].as_str()? {
        "permission.requested" => (&data["permissionRequest"], Permission::Asked),
        "permission.completed" if is_approval(data) => (data, Permission::Given),
        "permission.completed" => (data, Permission::Denied),
        "tool.execution_complete" if data["error"]["code"] == "denied" => {
            (data, Permission::Denied)
        }
        _ => return None,
    };
    Some((call["toolCallId"].as_str()?, permission))
}
