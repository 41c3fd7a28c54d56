//! Adds tama's entries to a JSON file and removes them, keeping the layout of everything else.
//!
//! Objects are merged key by key. A list in the entries is an event's groups: see [`super::syntax`].

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstObject, CstRootNode};
use serde_json::Value;

use super::runs_tama;
use super::syntax::{SettingsSyntax, only_handler, wrong_type};
use crate::agents::payload::fields;
use crate::error::{Error, Result};

/// As strict as the agent's own parser: an agent loads no hooks from a file that it cannot parse.
pub(super) fn parse(text: &str, syntax: SettingsSyntax) -> Result<CstRootNode> {
    let options = ParseOptions {
        allow_comments: syntax == SettingsSyntax::JsonWithComments,
        allow_loose_object_property_names: false,
        allow_trailing_commas: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    };
    CstRootNode::parse(text, &options).map_err(|error| Error::failed(error.to_string()))
}

pub(super) fn add_entries(text: &str, syntax: SettingsSyntax, entries: &Value) -> Result<String> {
    let root = parse(text, syntax)?;
    let object = root
        .object_value_or_create()
        .ok_or_else(|| Error::failed("it holds no JSON object"))?;
    merge(&object, entries)?;
    Ok(root.to_string())
}

pub(super) fn remove_entries(
    text: &str,
    syntax: SettingsSyntax,
    entries: &Value,
) -> Result<String> {
    let root = parse(text, syntax)?;
    if let Some(object) = root.object_value() {
        remove_from(&object, entries);
    }
    Ok(root.to_string())
}

fn merge(object: &CstObject, entries: &Value) -> Result<()> {
    for (key, wanted) in fields(entries) {
        if has_duplicate(object, key) {
            return Err(Error::failed(format!("{key:?} appears twice")));
        }
        let Some(property) = object.get(key) else {
            object.append(key, to_cst(wanted));
            continue;
        };
        if wanted.is_object() {
            let inner = property
                .object_value()
                .ok_or_else(|| wrong_type(key, "an object"))?;
            merge(&inner, wanted)?;
        } else if wanted.is_array() {
            let groups = property
                .array_value()
                .ok_or_else(|| wrong_type(key, "a list"))?;
            add_or_update_handler(&groups, wanted);
        } else {
            property.set_value(to_cst(wanted));
        }
    }
    Ok(())
}

fn has_duplicate(object: &CstObject, key: &str) -> bool {
    let mut properties = object.properties();
    properties.retain(|property| property.decoded_name().as_deref() == Some(key));
    properties.len() > 1
}

/// A group that the user shares with tama keeps its matcher.
fn add_or_update_handler(groups: &CstArray, wanted_groups: &Value) {
    let wanted = only_handler(wanted_groups);
    let Some((group, handler)) = tamas_handlers(groups, wanted).into_iter().next() else {
        groups.append(to_cst(&wanted_groups[0]));
        return;
    };
    let is_shared = group
        .array_value("hooks")
        .is_some_and(|handlers| handlers.elements().len() > 1);
    let (object, wanted) = if is_shared {
        (handler, wanted)
    } else {
        (group, &wanted_groups[0])
    };
    if object.to_serde_value().as_ref() != Some(wanted) {
        object.replace_with(to_cst(wanted));
    }
}

/// Removes tama's handlers from the events that `entries` does not list.
pub(super) fn remove_from_other_events(
    text: &str,
    syntax: SettingsSyntax,
    entries: &Value,
) -> Result<String> {
    let root = parse(text, syntax)?;
    let events = root
        .object_value()
        .and_then(|root| root.object_value("hooks"));
    for event in events.map(|events| events.properties()).unwrap_or_default() {
        if let (Some(name), Some(groups)) = (event.decoded_name(), event.array_value())
            && entries["hooks"].get(name).is_none()
            && remove_handlers(&groups, &Value::Null)
            && groups.elements().is_empty()
        {
            event.remove();
        }
    }
    Ok(root.to_string())
}

/// Returns whether anything was removed. An object or list goes too if this left it empty, but not if
/// it was empty before.
fn remove_from(object: &CstObject, entries: &Value) -> bool {
    let mut removed_any = false;
    for (key, entry) in fields(entries) {
        let Some(property) = object.get(key) else {
            continue;
        };
        let (removed, is_empty) = if let Some(inner) = property.object_value() {
            (remove_from(&inner, entry), inner.properties().is_empty())
        } else if let Some(groups) = property.array_value() {
            (
                remove_handlers(&groups, entry),
                groups.elements().is_empty(),
            )
        } else {
            // A switch that tama set, such as the one that enables OMP's plugin.
            (entry.is_boolean(), true)
        };
        if removed && is_empty {
            property.remove();
        }
        removed_any |= removed;
    }
    removed_any
}

/// Returns whether there were any of tama's handlers.
fn remove_handlers(groups: &CstArray, tamas_groups: &Value) -> bool {
    let handlers = tamas_handlers(groups, only_handler(tamas_groups));
    let found_any = !handlers.is_empty();
    for (group, handler) in handlers {
        handler.remove();
        if let Some(remaining) = group.array_value("hooks")
            && remaining.elements().is_empty()
        {
            group.remove();
        }
    }
    found_any
}

/// Returns `(group, handler)` for each handler that is `current` or runs an earlier tama.
fn tamas_handlers(groups: &CstArray, current: &Value) -> Vec<(CstObject, CstObject)> {
    let mut found = Vec::new();
    for group in objects_in(groups) {
        let Some(handlers) = group.array_value("hooks") else {
            continue;
        };
        for handler in objects_in(&handlers) {
            if let Some(value) = handler.to_serde_value()
                && (value == *current || runs_tama(&value))
            {
                found.push((group.clone(), handler));
            }
        }
    }
    found
}

fn objects_in(list: &CstArray) -> Vec<CstObject> {
    list.elements()
        .iter()
        .filter_map(|node| node.as_object())
        .collect()
}

fn to_cst(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => text.into(),
        Value::Array(items) => CstInputValue::Array(items.iter().map(to_cst).collect()),
        Value::Object(fields) => CstInputValue::Object(
            fields
                .iter()
                .map(|(key, value)| (key.clone(), to_cst(value)))
                .collect(),
        ),
    }
}
