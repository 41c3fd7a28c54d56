//! Has the uncommitted files copied before a call that may write files it does not name.

use super::Gate;
use super::intent::Intent;
use crate::attribution::{self, NewBackup};
use crate::messages::backup;
use crate::model::ShellEffect;
use crate::shell::GitOp;
use crate::state::Backup;

impl Gate<'_> {
    /// A failure is a warning: refusing would also stop the command that frees a full disk.
    pub(super) fn copy_first(&mut self, intent: &mut Intent) {
        if !needs_backup(intent) {
            return;
        }
        let NewBackup {
            name,
            backup,
            previous,
        } = match attribution::take_backup(&intent.checkout) {
            Ok(new) => new,
            Err(error) => {
                self.note(backup::not_copied([error]));
                return;
            }
        };
        intent.watch().backup = Some(name);
        intent.possibly_dirty = backup.possibly_dirty();

        // Each path is warned of once; `tama status` goes on listing it.
        let warned_of = previous.as_ref().map(Backup::uncopied).unwrap_or_default();
        let mut uncopied = backup.uncopied();
        uncopied.retain(|new| warned_of.iter().all(|old| old.path != new.path));
        if !uncopied.is_empty() {
            self.note(backup::not_copied(uncopied.iter().map(backup::uncopied)));
        }
    }
}

/// Gives up the backup of a call that was refused.
pub(super) fn release(intent: &Intent) {
    if let Some(name) = intent
        .shell
        .as_ref()
        .and_then(|watch| watch.backup.as_ref())
    {
        Backup::release(&intent.checkout, name);
    }
}

fn needs_backup(intent: &Intent) -> bool {
    let Some(watch) = &intent.shell else {
        return false;
    };
    // The guard goes by `git status`, which hides some changes, so it is not relied on here.
    let only_records = |op: &GitOp| matches!(op, GitOp::Add { .. } | GitOp::Commit { .. });
    watch.effects.contains(&ShellEffect::RunsUnknownProgram)
        || !intent.evidence.scopes.is_empty()
        || intent
            .git_commands
            .iter()
            .any(|command| !only_records(&command.op))
}
