//! Finds the shell calls that made commits in agents' transcripts, in order to score commits that
//! were made without tama's hooks.
//!
//! Every line of a transcript is checked as JSON, which allocates nothing and is about as fast as
//! `grep`. Only the few lines that concern such a call are then parsed in full.

mod calls;
mod files;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::num::NonZero;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use camino::{Utf8Path, Utf8PathBuf};
use jiff::Timestamp;
use serde::Deserialize;

use super::omp;
use crate::env::Env;
use crate::error::{Error, Result};
use crate::model::Agent;
use crate::text::listed_in_full;
pub use calls::{CallCollector, CommitCall, Provenance, mentions_commit};
pub use files::{TranscriptFile, for_each_record};

/// More threads would only wait for the disk, and each may hold a very long line in memory.
const MAX_THREADS: usize = 4;

/// Is given the records of one transcript in order, and reports their commit calls.
pub trait HistoryReader {
    fn read_record(&mut self, line: &[u8], calls: &mut CallCollector<'_>)
    -> serde_json::Result<()>;
}

/// Where an agent keeps its transcripts, and how one is read.
#[derive(Clone, Copy)]
pub struct History {
    pub agent: Agent,
    pub folder: fn(&Env) -> Option<Utf8PathBuf>,
    pub reader: fn(&Utf8Path) -> Result<Box<dyn HistoryReader>>,
}

impl History {
    /// These transcripts are read even if the user does not ask for them.
    pub const DEFAULT: Self = omp::HISTORY;

    /// One for each agent whose transcripts tama can read, the default first.
    pub fn all() -> Vec<Self> {
        let mut all: Vec<Self> = Agent::ALL
            .iter()
            .filter_map(|agent| agent.description().history)
            .collect();
        all.sort_by_key(|history| history.agent != Self::DEFAULT.agent);
        all
    }

    pub fn of(agent: Agent) -> Result<Self> {
        if let Some(history) = agent.description().history {
            return Ok(history);
        }
        let known = listed_in_full(Self::all().iter().map(|history| history.agent));
        Err(Error::usage(format!(
            "tama reads the transcripts of {known}, but not those of {agent}"
        )))
    }

    /// The absolute path of the folder of transcripts.
    pub fn root(&self, env: &Env) -> Result<Utf8PathBuf> {
        match (self.folder)(env) {
            Some(folder) => env.absolute(folder),
            None => Err(Error::failed(format!(
                "cannot find {}'s transcripts: HOME is not set",
                self.agent
            ))),
        }
    }

    pub fn written_since(self, env: &Env, since: Timestamp) -> Result<Vec<TranscriptFile>> {
        files::written_since(self, &self.root(env)?, since)
    }
}

/// Reads `transcripts` in parallel, and returns their `wanted` commit calls in time order.
/// `on_progress` is called with each number of bytes read.
pub fn commit_calls(
    transcripts: &[TranscriptFile],
    wanted: &(dyn Fn(&CommitCall) -> bool + Sync),
    on_progress: &(dyn Fn(u64) + Sync),
) -> Result<Vec<CommitCall>> {
    let threads = thread::available_parallelism().map_or(1, NonZero::get);
    let next = AtomicUsize::new(0);
    thread::scope(|scope| {
        let mut workers = Vec::new();
        for _ in 0..threads.min(MAX_THREADS) {
            workers.push(scope.spawn(|| read_remaining(transcripts, &next, wanted, on_progress)));
        }
        let mut found = Vec::new();
        for worker in workers {
            found.extend(worker.join().expect("readers return their errors")?);
        }
        Ok(calls::without_fork_copies(found))
    })
}

/// One thread's work. `next` is the index of the first transcript that no thread has taken yet.
fn read_remaining(
    transcripts: &[TranscriptFile],
    next: &AtomicUsize,
    wanted: &dyn Fn(&CommitCall) -> bool,
    on_progress: &dyn Fn(u64),
) -> Result<Vec<CommitCall>> {
    let mut found = Vec::new();
    while let Some(transcript) = transcripts.get(next.fetch_add(1, Ordering::Relaxed)) {
        match read_transcript(transcript, wanted, on_progress) {
            Ok(calls) => found.extend(calls),
            Err(error) => {
                // Stop the other threads too.
                next.store(transcripts.len(), Ordering::Relaxed);
                return Err(error);
            }
        }
    }
    Ok(found)
}

fn read_transcript(
    transcript: &TranscriptFile,
    wanted: &dyn Fn(&CommitCall) -> bool,
    on_progress: &dyn Fn(u64),
) -> Result<Vec<CommitCall>> {
    let mut reader = (transcript.history.reader)(&transcript.path)?;
    let mut calls = CallCollector::new(wanted);
    for_each_record(&transcript.path, on_progress, |line| {
        reader.read_record(line, &mut calls)?;
        Ok(ControlFlow::Continue(()))
    })?;
    Ok(calls.into_wanted())
}

/// Checks that the whole of `line` is one JSON object, and returns its `type`.
pub fn record_type(line: &[u8]) -> serde_json::Result<Cow<'_, str>> {
    #[derive(Deserialize)]
    #[serde(expecting = "a record")]
    struct RecordType<'a> {
        #[serde(rename = "type", default, borrow)]
        kind: Cow<'a, str>,
    }
    serde_json::from_slice(line).map(|RecordType { kind }| kind)
}

/// A quick search of a record's raw text, to decide whether it is worth parsing.
pub fn contains(line: &[u8], text: &str) -> bool {
    memchr::memmem::find(line, text.as_bytes()).is_some()
}

/// A time that a record gives in milliseconds since 1970.
#[derive(Debug, Clone, Copy, Deserialize)]
pub struct UnixMillis(
    #[serde(with = "jiff::fmt::serde::timestamp::millisecond::required")] pub Timestamp,
);
