//! What a call needs where the file system ignores case, beyond each path having Git's spelling.

use std::collections::{HashMap, HashSet};

use super::intent::{Intent, Intents};
use crate::attribution;
use crate::error::Result;
use crate::git::resolve_folders;
use crate::model::RepoPath;
use crate::shell::{Action, Plan};
use crate::state::{Overlay, Snapshot};

/// Notes each path at which `plan` puts a file under a new spelling, once the old one is gone. So
/// `mv README.md readme.md` renames, and `sed -i … readme.md` only edits `README.md`.
pub fn note_in_intents(plan: &Plan, intents: &mut Intents) -> Result<()> {
    let mut has_rules = false;
    for intent in intents.iter_mut() {
        has_rules |= intent.checkout.name_rules()?.is_some();
    }
    if !has_rules {
        return Ok(());
    }
    let mut last_spellings = HashMap::new();
    for action in &plan.actions {
        if let Action::Replaces(typed) = action
            && let Ok(real) = resolve_folders(typed)
            && let Some(spelling) = typed.file_name()
            && let Some((intent, name)) = intents.for_path(&real)?
        {
            let file = intent.checkout.file(&name);
            let old_one_is_gone = match last_spellings.insert(file, spelling) {
                Some(earlier) => earlier != spelling,
                None => real.symlink_metadata().is_err(),
            };
            if old_one_is_gone && name.as_path().file_name() != Some(spelling) {
                let new = RepoPath::new(name.as_path().with_file_name(spelling));
                intent.watch().case_renames.insert(new);
            }
        }
    }
    Ok(())
}

/// Before the call's files are read: one that tama does not know may be a leased file with a new name.
pub fn find_renamed_targets(state: &mut Overlay<'_>, intent: &Intent) -> Result<()> {
    if intent.checkout.name_rules()?.is_none() {
        return Ok(());
    }
    for path in intent.evidence.direct_writes() {
        if state.head_entry(path)?.is_none()
            && state.file(path)?.journal.is_none()
            && intent.checkout.stamp(path).is_some()
        {
            return attribution::follow_new_names(state);
        }
    }
    Ok(())
}

/// The other spellings under which open calls are about to create the call's files. Until the first of
/// those writes lands, no spelling is the name.
pub fn spellings_about_to_be_written(
    state: &Snapshot<'_>,
    intent: &Intent,
) -> Result<Vec<RepoPath>> {
    let Some(rules) = intent.checkout.name_rules()? else {
        return Ok(Vec::new());
    };
    let key = |path: &RepoPath| rules.key(path.as_str());
    let keys: HashSet<String> = intent.evidence.direct_writes().map(key).collect();
    let mut spellings = Vec::new();
    for call in state.calls() {
        for path in call.evidence.direct_writes() {
            if !intent.evidence.files.contains_key(path) && keys.contains(&key(path)) {
                spellings.push(path.clone());
            }
        }
    }
    Ok(spellings)
}
