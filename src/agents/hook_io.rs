//! Turns any agent's hook payload into a [`HookEvent`], and a [`HookReply`] into its output.

use serde::Deserialize;
use serde_json::Value;

use super::event::{EventKind, HookEvent, HookReply};
use crate::env::Env;
use crate::error::{Context, Error, Result};
use crate::model::Agent;

/// The largest payload that is read, in bytes. A model's whole context is a small fraction of it.
pub const PAYLOAD_LIMIT: u64 = 64 << 20;
/// A parsed JSON value takes up to a hundred times the memory of its text, so their number is limited too.
const VALUE_LIMIT: usize = 500_000;

/// A text longer than this is a log or a file, and not a generator's report.
const OUTPUT_LIMIT: usize = 256 << 10;

impl Agent {
    /// Parses the payload that this agent's hook sent.
    pub fn event(self, env: &Env, payload: &[u8]) -> Result<HookEvent> {
        let subject = format!("{self}'s hook payload");
        if payload.len() as u64 > PAYLOAD_LIMIT {
            return Err(Error::failed(format!(
                "{subject} is larger than {} MiB",
                PAYLOAD_LIMIT >> 20
            )));
        }
        if payload.len() > VALUE_LIMIT && count_values(payload) > VALUE_LIMIT {
            return Err(Error::failed(format!(
                "{subject} has more than {VALUE_LIMIT} values"
            )));
        }
        let json = serde_json::from_slice(payload).cannot("read", &subject)?;
        let mut event = (self.description().parse_event)(env, &json).cannot("read", &subject)?;
        if event.session.as_str().is_empty() {
            return Err(Error::failed(format!("{subject} names no session")));
        }
        if let EventKind::After(endings) = &mut event.kind
            && let Some(ending) = endings.first_mut()
            && let Some(output) = json.pointer(self.description().tool_output)
        {
            append_text(output, &mut ending.output);
        }
        Ok(event)
    }

    /// What the hook prints to refuse a call whose payload it cannot read. `None` if it fails instead.
    pub fn refusal_of_unreadable(self, reason: &str) -> Option<String> {
        Some(self.description().format_failure?(reason).to_string())
    }

    /// Whether a payload that [`Self::event`] rejected is known not to announce a tool call. Such an
    /// event must not be refused: that would drop the user's prompt or a tool's result, or make the
    /// agent repeat the end of its turn for ever.
    pub fn precedes_no_call(payload: &[u8]) -> bool {
        #[derive(Deserialize)]
        struct EventName<'a> {
            hook_event_name: &'a str,
        }
        let Ok(EventName { hook_event_name }) = serde_json::from_slice(payload) else {
            return false;
        };
        Self::ALL
            .iter()
            .all(|agent| agent.description().before_call_event != Some(hook_event_name))
    }
}

/// Appends each string in `value` to `text`, on a line of its own.
fn append_text(value: &Value, text: &mut String) {
    match value {
        Value::String(string) if text.len() + string.len() <= OUTPUT_LIMIT => {
            text.push_str(string);
            text.push('\n');
        }
        Value::Array(items) => items.iter().for_each(|item| append_text(item, text)),
        Value::Object(fields) => fields.values().for_each(|field| append_text(field, text)),
        _ => {}
    }
}

/// Counts the values in `json` without parsing it: each follows a comma or an opening bracket.
fn count_values(json: &[u8]) -> usize {
    let mut count = 0;
    let mut in_string = false;
    let mut bytes = json.iter();
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => {
                let _escaped = bytes.next();
            }
            b'"' => in_string = !in_string,
            b',' | b'[' | b'{' if !in_string => count += 1,
            _ => {}
        }
    }
    count
}

impl HookEvent {
    /// Whether [`Self::session`] may be a sub-agent's id.
    pub fn may_name_parent_subagent(&self) -> bool {
        self.subagent.is_some() && self.agent.description().names_only_parent
    }

    /// What the hook prints. Printing nothing allows the call, subject to the user's own permission rules.
    pub fn reply(&self, reply: &HookReply) -> Option<String> {
        if *reply == HookReply::default() {
            return None;
        }
        Some((self.agent.description().format_reply)(self, reply).to_string())
    }
}
