//! Where a verb or a Git hook runs and who runs it, worked out once.

use std::collections::BTreeSet;

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};
use log::debug;

use crate::attribution::{self, CallUpdates};
use crate::debug_log;
use crate::env::Env;
use crate::error::{Error, Result};
use crate::git::{Checkout, resolve_folders, resolve_links};
use crate::model::{RepoPath, SessionId, Worker};
use crate::state::{
    Caller, FileRecord, Overlay, Session, Snapshot, Transaction, path_lists, subagents,
};
use crate::text::printable;

pub struct CommandContext<'a> {
    pub env: &'a Env,
    pub checkout: Checkout,
    pub caller: Caller,
}

impl<'a> CommandContext<'a> {
    pub fn new(env: &'a Env, checkout: Checkout) -> Result<Self> {
        let caller = Caller::identify(env, Some(&checkout))?;
        Ok(Self::with_caller(env, checkout, caller))
    }

    fn with_caller(env: &'a Env, checkout: Checkout, caller: Caller) -> Self {
        debug_log::start(env, &checkout);
        debug!("the caller is {}", caller.name());
        Self {
            env,
            checkout,
            caller,
        }
    }

    /// The checkout at `repository`, or else at the working directory. It is for verbs that only
    /// report, so a caller that cannot be identified counts as the operator.
    pub fn for_report(env: &'a Env, repository: Option<&Utf8Path>) -> Result<Self> {
        let checkout = match repository {
            Some(folder) => Checkout::named(env, folder)?,
            None => Checkout::find(env.cwd()?)?,
        };
        let caller = Caller::identify(env, Some(&checkout)).unwrap_or(Caller::Operator);
        Ok(Self::with_caller(env, checkout, caller))
    }

    /// The checkout of the working directory, in which tama must be installed.
    pub fn here(env: &'a Env) -> Result<Self> {
        Self::new(env, Checkout::find(env.cwd()?)?.require_protected()?)
    }

    /// The checkout that holds the file `typed`, and the file's path in it.
    pub fn for_file(env: &'a Env, typed: &str) -> Result<(Self, RepoPath)> {
        let file = real_path(env, typed)?;
        let Some(checkout) = Checkout::containing_resolved(file.parent().unwrap_or(&file))? else {
            return Err(Error::refused(format!(
                "{} is in no Git checkout",
                printable(typed)
            )));
        };
        let context = Self::new(env, checkout)?;
        let path = context.resolve_path(typed)?;
        Ok((context, path))
    }

    /// The file that the user means by `typed`.
    ///
    /// A path is relative to the working directory. But tama prints paths relative to the root, and
    /// its commands must work from any folder. So of the possible meanings, a changed file is
    /// preferred, and then one that exists.
    pub fn resolve_path(&self, typed: &str) -> Result<RepoPath> {
        let candidates = self.possible_meanings(typed)?;
        let Some(first) = candidates.first() else {
            let root = printable(self.checkout.root.as_str());
            return Err(Error::refused(format!(
                "{} is outside the checkout at {root}",
                printable(typed)
            )));
        };
        if candidates.iter().all(|path| path == first) {
            return Ok(first.clone());
        }
        let changed = candidates.iter().find(|path| {
            FileRecord::exists(&self.checkout, path) || self.is_modified(path).unwrap_or(false)
        });
        let existing = candidates
            .iter()
            .find(|path| self.checkout.file(path).symlink_metadata().is_ok());
        Ok(changed.or(existing).unwrap_or(first).clone())
    }

    /// Either name of a rename that changes only case means both, since they are one file. One of
    /// tama's [lists](path_lists) means the paths in it.
    pub fn resolve_paths(&self, typed: &[String]) -> Result<Vec<RepoPath>> {
        let mut paths = Vec::new();
        for typed in typed {
            if let Some(listed) = path_lists::read(&self.checkout, typed)? {
                paths.extend(listed);
                continue;
            }
            let path = self.resolve_path(typed)?;
            let name = self.checkout.name_of(&path)?;
            let mut spellings = BTreeSet::from([path, name.clone()]);
            if self.checkout.name_rules()?.is_some() {
                spellings.extend(
                    self.checkout
                        .other_spelling_in(self.checkout.head_tree()?, &name)?,
                );
            }
            paths.extend(spellings);
        }
        Ok(paths)
    }

    fn possible_meanings(&self, typed: &str) -> Result<Vec<RepoPath>> {
        let from_cwd = real_path(self.env, typed)?;
        let mut files = vec![from_cwd.clone()];
        if let Ok(link_target) = resolve_links(&from_cwd) {
            files.push(link_target);
        }
        let starts_with_dots = matches!(
            Utf8Path::new(typed).components().next(),
            Some(Utf8Component::CurDir | Utf8Component::ParentDir)
        );
        if !starts_with_dots && let Ok(from_root) = resolve_folders(&self.checkout.root.join(typed))
        {
            files.push(from_root);
        }
        let mut meanings = Vec::new();
        for file in &files {
            let Some(name) = self.checkout.relative_path(file)? else {
                continue;
            };
            // After `git mv README.md readme.md` on a Mac, the old name still has its own record.
            let as_typed = RepoPath::new(typed);
            let is_old_name = self.checkout.is_same_name(&as_typed, &name)?
                && FileRecord::exists(&self.checkout, &as_typed);
            meanings.push(if is_old_name { as_typed } else { name });
        }
        Ok(meanings)
    }

    fn is_modified(&self, path: &RepoPath) -> Result<bool> {
        let head = self.checkout.entry(self.checkout.head_tree()?, path)?;
        Ok(self
            .checkout
            .working_file(path, head)?
            .map(|file| file.entry)
            != head)
    }

    /// The session that `--session` names, or else the caller's.
    pub fn resolve_session(&self, typed: Option<&str>) -> Result<SessionId> {
        if let Some(typed) = typed {
            let state = self.snapshot()?;
            let session = state.resolve_session(typed)?;
            if Session::read(&self.checkout, &session)?.is_none() {
                return Err(Error::refused(format!(
                    "there is no session {session} in this checkout. List them with: tama status"
                )));
            }
            return Ok(session);
        }
        let (session, _) = self
            .caller
            .require_session("Name one with --session; tama status lists them")?;
        Ok(session.clone())
    }

    /// Which of the caller's agents runs this command. If that is in doubt, it is the main agent.
    pub fn worker(&self) -> Result<Worker> {
        let Some(id) = self.caller.id() else {
            return Ok(Worker::Main);
        };
        let state = self.snapshot()?;
        let session = state.session(id)?;
        if session.subagents.is_empty() {
            return Ok(Worker::Main);
        }
        let callers = subagents::possible_callers(self.env, &session, state.calls())?;
        match &Vec::from_iter(callers)[..] {
            [only] => Ok(only.clone()),
            _ => Ok(Worker::Main),
        }
    }

    /// Like [`Self::resolve_session`], for a verb that changes the session's work. Only the operator
    /// may name a session other than the caller's.
    pub fn acting_session(&self, typed: Option<&str>) -> Result<SessionId> {
        let session = self.resolve_session(typed)?;
        if !self.caller.is_operator() && self.caller.id() != Some(&session) {
            return Err(Error::forbidden(format!(
                "only the operator can do this for session {session}"
            )));
        }
        Ok(session)
    }

    /// The state as stored.
    pub fn snapshot(&self) -> Result<Snapshot<'_>> {
        Snapshot::read(&self.checkout, self.caller.visibility())
    }

    /// Takes the lock, and does not look at what the caller's open calls have written.
    pub fn lock_state(&self) -> Result<Transaction<'_>> {
        Transaction::begin(&self.checkout, self.caller.visibility())
    }

    /// Takes the lock, and records what the caller's open calls have written so far.
    pub fn begin(&self) -> Result<Transaction<'_>> {
        let mut state = self
            .call_updates()?
            .begin(&self.checkout, self.caller.visibility())?;
        attribution::follow_new_names(&mut state)?;
        Ok(state)
    }

    /// Like [`Self::begin`], but takes no lock and writes nothing, so it works inside a sandbox.
    pub fn preview(&self) -> Result<Overlay<'_>> {
        let mut state = self
            .call_updates()?
            .preview(&self.checkout, self.caller.visibility())?;
        attribution::follow_new_names(&mut state)?;
        Ok(state)
    }

    fn call_updates(&self) -> Result<CallUpdates> {
        CallUpdates::so_far(&self.checkout, self.caller.visibility(), self.caller.id())
    }
}

fn real_path(env: &Env, typed: &str) -> Result<Utf8PathBuf> {
    if typed.is_empty() {
        return Err(Error::usage("a path cannot be empty"));
    }
    resolve_folders(&env.absolute(typed)?)
}
