//! Generated files and lock files, which mix the changes of everyone whose sources the tool read.
//!
//! Such a file counts as the work of whoever ran the tool. If the tool also read another author's
//! uncommitted source, its lines cannot be divided by looking at them. So the commit stops, and the session
//! runs the tool again on its own edits alone, with `tama try --keep`.

use super::left_out::LeftOut;
use crate::attribution;
use crate::context::CommandContext;
use crate::error::Result;
use crate::identifiers::{self, TextChange};
use crate::messages::commands::CommitCommandLine;
use crate::messages::needs::{self as messages, MixedOutput};
use crate::model::{Author, Oid, RepoPath, SessionId};
use crate::shell::{self, LockFileKind};
use crate::state::Snapshot;

const MAX_FILES_PER_STOP: usize = 20;

/// The part of a file's change that a tool wrote.
struct Output {
    change: TextChange,
    lock_file: Option<LockFileKind>,
}

impl Output {
    /// `None` for a file that people write. `is_marked` is whether its attributes call it generated.
    fn of(change: &TextChange, is_marked: bool) -> Option<Self> {
        let path = &change.path;
        let lock_file = shell::lock_file_kind(path.as_path());
        if lock_file.is_some() || is_marked {
            return Some(Self {
                change: change.clone(),
                lock_file,
            });
        }
        let [before, after] =
            [&change.before, &change.after].map(|text| attribution::generated_part(path, text));
        (before != after).then(|| Self {
            change: TextChange {
                path: path.clone(),
                before,
                after,
            },
            lock_file,
        })
    }

    /// One of `sources` that shows in this output, and the name by which it does.
    fn source_among<'s>(
        &self,
        sources: &[&'s TextChange],
        others: &[&TextChange],
    ) -> Option<(&'s RepoPath, String)> {
        sources
            .iter()
            .find_map(|source| Some((&source.path, self.name_from(source, others)?)))
    }

    fn name_from(&self, source: &TextChange, others: &[&TextChange]) -> Option<String> {
        let Some(kind) = &self.lock_file else {
            return identifiers::word_from_source(&self.change, source, others).map(str::to_owned);
        };
        let (manifest, lock_file) = (source.path.as_path(), self.change.path.as_path());
        if manifest.file_name() != Some(kind.manifest) || !manifest.starts_with(lock_file.parent()?)
        {
            return None;
        }
        identifiers::package_from_manifest(&self.change, source).map(str::to_owned)
    }
}

/// Changes, divided into what tools wrote and what they may have read.
struct Divided<'c> {
    outputs: Vec<Output>,
    sources: Vec<&'c TextChange>,
}

impl<'c> Divided<'c> {
    fn new(state: &Snapshot<'_>, changes: &'c [TextChange]) -> Result<Self> {
        let (mut outputs, mut sources) = (Vec::new(), Vec::new());
        for change in changes {
            let attributes = state.checkout().attributes_of(&change.path)?;
            match Output::of(change, attributes.generated) {
                Some(output) => outputs.push(output),
                // A changelog repeats the names of the code, and no tool reads it.
                None if attributes.shared => {}
                None => sources.push(change),
            }
        }
        Ok(Self { outputs, sources })
    }
}

/// Refuses if the `taken` changes have output of a source that is left out, or the reverse.
pub fn check(
    state: &Snapshot<'_>,
    session: &SessionId,
    taken: &[TextChange],
    left_out: &LeftOut,
    retry: &CommitCommandLine,
) -> Result<()> {
    let (taken, left_out) = (
        Divided::new(state, taken)?,
        Divided::new(state, &left_out.changes)?,
    );
    let mut mixed: Vec<MixedOutput> = Vec::new();
    for (is_taken, this, other) in [(true, &taken, &left_out), (false, &left_out, &taken)] {
        for output in &this.outputs {
            let path = &output.change.path;
            let record = state.file(path)?;
            let journal = record.journal.as_ref();
            if journal.is_some_and(|journal| journal.is_regenerated_for(session))
                || mixed.iter().any(|known| known.path == *path)
            {
                continue;
            }
            if let Some((source, name)) = output.source_among(&other.sources, &this.sources) {
                let command = match &output.lock_file {
                    Some(kind) => kind.update_command.map(str::to_owned),
                    None => journal.and_then(|journal| journal.generator.clone()),
                };
                mixed.push(MixedOutput {
                    path: path.clone(),
                    name,
                    source: source.clone(),
                    is_taken,
                    command,
                    runs_beside_file: output.lock_file.is_some(),
                });
            }
        }
    }
    if mixed.is_empty() {
        return Ok(());
    }
    // Any others stop the next attempt.
    mixed.truncate(MAX_FILES_PER_STOP);
    Err(messages::mixed_output(&mixed, retry))
}

/// Makes `bytes` the version of `path` that `session` commits. A tool wrote them from the tree `tried`.
/// What else the working file has goes to the author of a source that shows in it.
pub fn keep_output(
    context: &CommandContext<'_>,
    session: &SessionId,
    tried: Oid,
    path: &RepoPath,
    bytes: Vec<u8>,
) -> Result<()> {
    let checkout = &context.checkout;
    let entry = checkout.entry(tried, path)?;
    let bytes = checkout.cleaned(path, &bytes, entry)?;
    let rest = TextChange {
        path: path.clone(),
        before: String::from_utf8_lossy(&bytes).into_owned(),
        after: identifiers::working_text(checkout, path, entry)?,
    };
    let heir = author_of_source(context, session, tried, &rest)?;
    if heir.is_some() {
        require_up_to_date(context, tried, &rest)?;
    }
    let worker = context.worker()?;
    let mut state = context.begin()?;
    attribution::record_regenerated(&mut state, path, (session, worker), bytes, heir)?;
    state.save()
}

/// The `rest` leads from the session's output to the working file, and becomes someone else's change. It
/// must not remove the session's lines, as it would if the working file is older than the session's edits.
fn require_up_to_date(context: &CommandContext<'_>, tried: Oid, rest: &TextChange) -> Result<()> {
    let checkout = &context.checkout;
    let lacking = TextChange {
        path: rest.path.clone(),
        before: rest.after.clone(),
        after: rest.before.clone(),
    };
    let Some(output) = Output::of(&lacking, checkout.attributes_of(&rest.path)?.generated) else {
        return Ok(());
    };
    let own = checkout.changes(checkout.head_tree()?, tried)?;
    for source in TextChange::read(checkout, &own, |path| *path != rest.path)? {
        if let Some(name) = output.name_from(&source, &[])
            && lacking.after.matches(&name).count() > lacking.before.matches(&name).count()
        {
            return Err(messages::output_is_stale(&rest.path, &name));
        }
    }
    Ok(())
}

fn author_of_source(
    context: &CommandContext<'_>,
    session: &SessionId,
    tried: Oid,
    rest: &TextChange,
) -> Result<Option<Author>> {
    let mut state = context.preview()?;
    let Some(output) = Output::of(rest, context.checkout.attributes_of(&rest.path)?.generated)
    else {
        return Ok(None);
    };
    let left_out = LeftOut::read(&state, session, tried)?;
    let sources = Divided::new(&state, &left_out.changes)?.sources;
    let Some((source, _)) = output.source_among(&sources, &[]) else {
        return Ok(None);
    };
    let shows = |change: &TextChange| output.name_from(change, &[]).is_some();
    LeftOut::author_of(&mut state, session, source, shows).map(Some)
}
