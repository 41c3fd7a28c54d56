//! What tama does when a program runs a hook that was registered for another one.

use crate::agents::OtherHostEvent;
use crate::env::Env;
use crate::git::Checkout;
use crate::install;

/// What the hook prints, if anything. It never refuses.
pub fn run(env: &Env, event: &OtherHostEvent) -> Option<String> {
    if !event.starts_session() {
        return None;
    }
    let checkout = Checkout::containing(event.folder()?).ok()??;
    if !checkout.is_protected() {
        return None;
    }
    let cause = match OtherHostEvent::supported_agent(env) {
        Some(agent) if install::has_link(env, agent, &checkout) => return None,
        Some(agent) => format!(
            "{} is not registered here. It is protected once the operator runs `tama install --agent {agent}` and \
             restarts it",
            agent.product()
        ),
        None => "it does not support this program, or this version of it".to_owned(),
    };
    let note = format!(
        "tama: this checkout is shared with other agent sessions and a person, but tama does not protect this \
         session: {cause}. Your edits count as the operator's, and nothing keeps you from overwriting or committing \
         other sessions' work. Check `tama status` before you edit, commit only your own files by name, and do not \
         stash, reset or clean."
    );
    Some(OtherHostEvent::reply_with_note(env, &note))
}
