//! Reads from an edit tool's input which lines it inserts or removes.

use serde_json::Value;

use super::event::Work;
use super::payload::fields;
use crate::error::Result;
use crate::model::EditHint;

pub(super) fn edit_hint(work: &Result<Work>, input: &Value) -> EditHint {
    let mut hint = EditHint::default();
    if !matches!(work, Ok(Work::Edits(_))) {
        return hint;
    }
    let edits = match input["edits"].as_array() {
        Some(edits) => edits.as_slice(),
        None => std::slice::from_ref(input),
    };
    for edit in edits {
        // Each agent has its own pair of fields: `old_string` and `new_string`, `oldText` and `newText`, …
        for (field, old) in fields(edit) {
            if let Some(suffix) = field.strip_prefix("old")
                && let (Some(old), Some(new)) =
                    (old.as_str(), edit[format!("new{suffix}")].as_str())
            {
                hint.add_replacement(old, new);
            }
        }
    }
    for patch in patches_in(input) {
        add_patch(&mut hint, patch);
    }
    hint
}

/// The texts in an edit tool's `input` that may be a patch.
pub(super) fn patches_in(input: &Value) -> impl Iterator<Item = &str> {
    [
        input,
        &input["command"],
        &input["patchText"],
        &input["input"],
    ]
    .into_iter()
    .filter_map(Value::as_str)
}

fn add_patch(hint: &mut EditHint, patch: &str) {
    let lines: Vec<&str> = patch.lines().collect();
    for run in lines.chunk_by(|a, b| a.bytes().next() == b.bytes().next()) {
        if run[0].starts_with(['+', '-']) {
            hint.add_run(run.iter().map(|line| &line[1..]));
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::{Work, edit_hint};

    #[test]
    fn each_form_of_input_names_the_inserted_lines() {
        for input in [
            json!({"old_string": "z\n", "new_string": "z\na\nb\n"}),
            json!({"edits": [{"oldText": "z\n", "newText": "z\na\nb\n"}]}),
            json!("*** Begin Patch\n*** Update File: f\n@@\n z\n+a\n+b\n y\n*** End Patch"),
            json!({"oldString": "z\n", "newString": "a\nb\nz\n"}),
            json!({"edits": [{"old_str": "x", "new_str": "y"}, {"old_str": "z", "new_str": "z\na\nb"}]}),
            json!({"command": "*** Begin Patch\n*** Update File: f\n@@\n z\n+a\n+b\n y\n*** End Patch"}),
        ] {
            let hint = edit_hint(&Ok(Work::Edits(Vec::new())), &input);
            assert!(hint.names([&b"a\n"[..], b"b\n"].into_iter()), "{input}");
            assert!(!hint.names([&b"b\n"[..], b"a\n"].into_iter()), "{input}");
        }
    }
}
