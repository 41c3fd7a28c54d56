//! What `hooks/pi.js` sends from inside pi.

use camino::{Utf8Path, Utf8PathBuf};
use percent_encoding::percent_decode_str;
use serde::Deserialize;
use serde_json::Value;

use crate::agents::event::{EventKind, HookEvent, Start, Work, target};
use crate::agents::payload::{is_listed, required_text, shell_work};
use crate::agents::pi_family::ExtensionPayload;
use crate::agents::unknown_tool;
use crate::env::Env;
use crate::error::{Error, Result};
use crate::model::Agent;
use crate::text::printable;

/// The agent's own tools that write no working file. The calls of a `codemode` script have events of their own.
const NON_WRITING_TOOLS: &str = "read grep find ls tool_search codemode";

pub fn parse_event(env: &Env, json: &Value) -> serde_json::Result<HookEvent> {
    let payload = ExtensionPayload::deserialize(json)?;
    let ExtensionPayload { event, ctx } = &payload;
    let kind = match (event.name.as_str(), event.reason.as_deref()) {
        // The session goes on, with its extensions loaded anew.
        ("session_start" | "session_shutdown", Some("reload")) => EventKind::Other,
        ("session_start", Some("new" | "fork")) => EventKind::Start(Start::Continuing),
        ("session_start", Some("resume")) => EventKind::Start(Start::Replacing),
        ("session_start", _) => EventKind::Start(Start::Fresh),
        ("tool_call", _) => event.before(work(
            env,
            &event.tool_name,
            &event.input,
            ctx.cwd.as_deref(),
        )),
        _ => event.common_kind(),
    };
    Ok(payload.into_event(Agent::Pi, kind))
}

fn work(env: &Env, tool: &str, input: &Value, cwd: Option<&Utf8Path>) -> Result<Work> {
    match tool {
        "write" | "edit" => {
            let path = required_text(input, "path")?;
            let file = resolve(env, path, cwd)?;
            if tool == "edit" && has_other_spellings(path) && !file.exists() {
                return Err(Error::failed(format!(
                    "{} does not exist; spell the file's name exactly as ls prints it",
                    printable(file.as_str())
                )));
            }
            Ok(Work::Edits(vec![file]))
        }
        "bash" => shell_work(env, required_text(input, "command")?, None, cwd),
        _ if is_listed(NON_WRITING_TOOLS, tool) => Ok(Work::Reads),
        _ => unknown_tool::work(env, tool, input, cwd),
    }
}

/// Resolves `path` as pi's tools do.
fn resolve(env: &Env, path: &str, cwd: Option<&Utf8Path>) -> Result<Utf8PathBuf> {
    if let Some(file) = path.strip_prefix("file://") {
        return target(&percent_decode_str(file).decode_utf8_lossy(), cwd);
    }
    match (path.strip_prefix("~/"), env.home()) {
        (Some(rest), Some(home)) => Ok(home.join(rest.trim_start_matches('/'))),
        _ => target(path, cwd),
    }
}

/// Whether `edit`, finding no such file, would try other accents, apostrophes or spaces in its name.
fn has_other_spellings(path: &str) -> bool {
    let upper = path.to_ascii_uppercase();
    !path.is_ascii() || path.contains('\'') || upper.contains(" AM.") || upper.contains(" PM.")
}
