//! `tama hook AGENT`: what an agent's hooks run.

use camino::Utf8PathBuf;
use log::debug;

use crate::agents::event::{EventKind, HookEvent, HookReply, Work};
use crate::debug_log;
use crate::env::Env;
use crate::gate::Gate;
use crate::git::{self, Checkout};
use crate::install;
use crate::process;
use crate::standing;

pub fn run(env: &Env, event: &HookEvent) -> HookReply {
    let host = match process::parent() {
        Ok(host) => host,
        Err(error) => {
            let cause = format!("tama: the session cannot be recorded: {error}");
            let may_write = matches!(&event.kind, EventKind::Before(call) if !call.work.as_ref().is_ok_and(Work::only_reads));
            return HookReply {
                refusal: may_write.then(|| cause.clone()),
                notes: vec![cause],
                ..HookReply::default()
            };
        }
    };
    if !matches!(event.kind, EventKind::Start(_)) {
        git::never_ask_for_system_config();
    }
    let mut gate = Gate::new(env, event, host);
    let mut reply = gate.handle_event();
    if reply != HookReply::default() && gate.checkouts().is_empty() && is_outside_tama(env, event) {
        return HookReply::default();
    }
    for checkout in gate.checkouts() {
        let notes = installation_notes(env, event, checkout);
        reply
            .notes
            .splice(0..0, notes.iter().map(|note| format!("tama: {note}")));
    }
    match &reply.refusal {
        Some(refusal) => debug!("refused: {}", debug_log::first_line(refusal)),
        None => debug!("passed, with {} notes", reply.notes.len()),
    }
    reply
}

/// Whether the session works only in folders without tama, as it may under `tama install --user`. Then
/// not even a call that tama cannot read is refused. A session that is blocked stays blocked anywhere.
fn is_outside_tama(env: &Env, event: &HookEvent) -> bool {
    let lacks_tama = |folder: &Utf8PathBuf| {
        Checkout::containing(folder)
            .is_ok_and(|found| !found.is_some_and(|found| found.is_protected()))
    };
    event.cwd.as_ref().is_some_and(lacks_tama)
        && event.project.as_ref().is_none_or(lacks_tama)
        && !matches!(standing::blocked(env, &event.session), Ok(Some(_)))
}

/// Heals the installation. A session that starts is also told of an older problem with the Git hooks,
/// and how to run tama if it is not on `PATH`.
fn installation_notes(env: &Env, event: &HookEvent, checkout: &Checkout) -> Vec<String> {
    let mut notes = install::heal(env, checkout);
    if notes.is_empty() && matches!(event.kind, EventKind::Start(_)) {
        match install::git_hook_problem(checkout) {
            Ok(problem) => notes.extend(problem),
            Err(error) => notes.push(error.to_string()),
        }
    }
    if matches!(event.kind, EventKind::Start(_)) {
        notes.extend(install::full_path_note(env));
    }
    notes
}
