//! Tells Claude Code's payloads from those of the other programs that read its settings.

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::env::Env;

#[derive(Deserialize)]
struct TelltaleFields {
    session_id: Option<String>,
    /// Copilot CLI and VS Code send this. Claude Code does not.
    timestamp: Option<IgnoredAny>,
    cursor_version: Option<IgnoredAny>,
}

/// Whether one of those other programs has sent `payload`.
pub fn sent_payload(env: &Env, payload: &[u8]) -> bool {
    let Ok(fields) = serde_json::from_slice::<TelltaleFields>(payload) else {
        return false;
    };
    let has_foreign_field = fields.timestamp.is_some() || fields.cursor_version.is_some();
    // Claude Code names the session to its hooks, so a new field in its payload turns nothing off.
    let is_claudes_session = env
        .var("CLAUDE_CODE_SESSION_ID")
        .is_some_and(|id| fields.session_id.as_deref() == Some(id));
    has_foreign_field && !is_claudes_session
}
