//! What pi and its descendant OMP have in common: their extensions' events, and their transcripts.

pub mod history;
mod hook;

use serde_json::Value;

use super::payload::{elements, is_listed};
use super::transcript::Item;
pub use hook::ExtensionPayload;

/// The module on which both agents' extensions are built.
pub const EXTENSION_MODULE: (&str, &str) =
    ("extension.js", include_str!("../../../hooks/extension.js"));

/// Whether a background job or a service in this `state` has yet to end.
pub fn is_running_state(state: &str) -> bool {
    is_listed("starting running ready restarting stopping", state)
}

pub fn transcript_items(record: &Value) -> Vec<Item<'_>> {
    let message = &record["message"];
    let mut items = Vec::new();
    if message["role"] == "toolResult" {
        if let Some(id) = message["toolCallId"].as_str() {
            items.push(Item::Result { id, time: None });
        }
        return items;
    }
    for block in elements(&message["content"]) {
        if block["type"] == "toolCall"
            && let Some(id) = block["id"].as_str()
        {
            items.push(Item::Call {
                id,
                input: &block["arguments"],
            });
        }
    }
    items
}
