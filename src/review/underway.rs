//! A commit that is under way: noting it, and bringing the shared index along after it.

use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use jiff::{SignedDuration, Timestamp};

use crate::edits;
use crate::error::Result;
use crate::git::{Checkout, Entry, Mode, RepoPath, State};
use crate::install;
use crate::ledger::{Ledger, Place};
use crate::sessions::{Activity, Certainty, Hooked, OpenCommit, Private, Process, Sight};
use crate::store;

/// An edit tool's write lands this soon after its hook, unless it waits for the user's approval.
const LANDING: SignedDuration = SignedDuration::from_secs(2);

/// The index from which the `tama commit` that is `process` commits.
pub fn private_index(checkout: &Checkout, process: Process) -> Utf8PathBuf {
    checkout.git_dir.join(format!("tama-index-{}", process.pid))
}

pub fn is_private_index(index: &Utf8Path) -> bool {
    index.file_name().is_some_and(|name| name.starts_with("tama-index-"))
}

/// Notes that `process` is committing `admitted` from `index`, before any of the user's hooks runs.
pub fn begin(
    place: &Place<'_>,
    process: Process,
    index: &Utf8Path,
    admitted: &[RepoPath],
    private: Option<Private>,
) -> Result<()> {
    let checkout = &place.checkout;
    let mut commit = OpenCommit { process, started: Timestamp::now(), hooked: None, private };
    if install::runs_own_commit_hooks(checkout) {
        let unstaged = checkout.scan_with(index)?.into_iter().filter_map(|dirty| match dirty.state {
            State::Unstaged(staged) => Some((dirty.path, staged)),
            State::Untracked => Some((dirty.path, None)),
            State::Staged | State::Conflicted => None,
        });
        commit.hooked = Some(Hooked { unstaged: unstaged.collect(), admitted: admitted.iter().cloned().collect() });
    }
    let is_hooked = commit.hooked.is_some();
    let mut ledger = Ledger::open(checkout, place.caller.sight())?;
    // What the hooks do to the files that the session commits is part of its call.
    let own =
        ledger.activity.calls.iter_mut().rfind(|call| Some(&call.session) == place.caller.id() && call.shell.is_some());
    if let Some(call) = own.filter(|_| is_hooked) {
        admitted.iter().for_each(|path| call.evidence.add(path.clone(), Certainty::Presumed));
    }
    ledger.activity.commits.retain(|other| other.process != process);
    ledger.activity.commits.push(commit);
    ledger.save()?;
    // From here on new writes wait. Those already admitted must land before any file is hidden.
    let is_landing = |activity: Activity| {
        let others = activity.calls.into_iter().filter(|call| Some(&call.session) != place.caller.id());
        let mut writing =
            others.filter(|call| call.evidence.files.values().any(|certainty| *certainty == Certainty::Plain));
        writing.any(|call| Timestamp::now().duration_since(call.opened) < LANDING)
    };
    while is_hooked && is_landing(Activity::read(checkout)?) {
        std::thread::sleep(Duration::from_millis(10));
    }
    Ok(())
}

/// Finishes what a `tama commit` that was killed left undone.
pub fn recover(checkout: &Checkout, sight: Sight) -> Result<()> {
    for OpenCommit { process, private, .. } in Activity::read(checkout)?.commits {
        if let Some(private) = private.filter(|_| !sight.may_live(process)) {
            end(checkout, sight, process, &private)?;
        }
    }
    Ok(())
}

/// Brings the shared index along with a `tama commit`, whether or not it was made, and forgets it.
pub fn end(checkout: &Checkout, sight: Sight, process: Process, private: &Private) -> Result<()> {
    follow_head(checkout, private)?;
    store::remove(&private_index(checkout, process))?;
    let mut ledger = Ledger::open(checkout, sight)?;
    ledger.activity.commits.retain(|other| other.process != process);
    private.paths.iter().try_for_each(|path| ledger.observe(path).map(drop))?;
    ledger.save()
}

/// Makes the shared index agree with what HEAD has gained, or the next plain commit would take that
/// back. What someone else has staged in the same file stays staged.
pub fn follow_head(checkout: &Checkout, private: &Private) -> Result<()> {
    let (old, new) = (checkout.tree_of(private.built_on)?, checkout.head_tree()?);
    let gained = checkout.changes(old, new)?;
    if gained.is_empty() {
        return Ok(());
    }
    let behind = checkout.staged(&checkout.shared_index(), new)?;
    let mut entries = Vec::new();
    for change in gained {
        let Ok(at) = behind.binary_search_by(|staged| staged.path.cmp(&change.path)) else { continue };
        let staged = behind[at].after;
        let is_clean = || Ok(checkout.working_file(&change.path, change.after)?.map(|file| file.entry) == change.after);
        let entry = match (change.before, change.after, staged) {
            (before, Some(after), Some(staged)) if before != Some(staged) && !is_clean()? => {
                with_both(checkout, before, after, staged)?
            }
            _ => change.after,
        };
        entries.push((change.path, entry));
    }
    checkout.stage(&entries)
}

fn with_both(checkout: &Checkout, base: Option<Entry>, committed: Entry, staged: Entry) -> Result<Option<Entry>> {
    let text = |entry: Option<Entry>| match entry {
        Some(Entry { mode: Mode::File | Mode::Executable, blob }) => {
            checkout.blob(blob).map(|bytes| Some(bytes).filter(|bytes| !bytes.contains(&0)))
        }
        _ => Ok(entry.is_none().then(Vec::new)),
    };
    let (Some(base), Some(ours), Some(theirs)) = (text(base)?, text(Some(committed))?, text(Some(staged))?) else {
        return Ok(Some(committed));
    };
    let merged = edits::merge(&base, &ours, &theirs);
    Ok(Some(if merged.overlapped {
        committed
    } else {
        Entry { blob: checkout.write_blob(&merged.text)?, ..committed }
    }))
}
