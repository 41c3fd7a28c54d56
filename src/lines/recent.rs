//! The weaves that this process has made lately.
//!
//! A verb asks several questions about one journal, and weaves it only once. It can also ask first
//! without the checkout's lock, so that others need not wait when it asks again under the lock.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use super::Separation;
use super::woven::Woven;
use crate::error::Result;
use crate::model::{Author, Entry, Journal};
use crate::state::FileVersions;

/// The oldest weaves are forgotten above either limit. A line takes about half a kilobyte.
const MAX_WEAVES: usize = 256;
const MAX_LINES: usize = 300_000;
/// Each outcome may hold a whole file.
const MAX_OUTCOMES: usize = 8;

thread_local! {
    static RECENT: RefCell<VecDeque<Rc<RecentWeave>>> = const { RefCell::new(VecDeque::new()) };
}

self_cell::self_cell!(
    /// A weave refers to the authors in its journal, so it is kept with a copy of that.
    struct JournalAndWeave {
        owner: Journal,
        #[covariant]
        dependent: Woven,
    }
);

pub struct RecentWeave {
    both: JournalAndWeave,
    head: Option<Entry>,
    /// By author and last step.
    outcomes: RefCell<Vec<(Author, usize, Separation)>>,
}

impl RecentWeave {
    /// Versions are named by their contents, so equal steps give the same weave in any file or checkout.
    pub fn of(store: FileVersions<'_>, journal: &Journal, head: Option<Entry>) -> Result<Rc<Self>> {
        let is_same = |recent: &&Rc<Self>| {
            let known = recent.both.borrow_owner();
            recent.head == head && known.base == journal.base && known.steps == journal.steps
        };
        if let Some(found) = RECENT.with_borrow(|recent| recent.iter().find(is_same).cloned()) {
            return Ok(found);
        }
        let weave = Rc::new(Self {
            both: JournalAndWeave::try_new(journal.clone(), |journal| {
                Woven::new(store, journal, head)
            })?,
            head,
            outcomes: RefCell::default(),
        });
        RECENT.with_borrow_mut(|recent| {
            let lines = |weave: &Rc<Self>| weave.woven().weave.slot_count();
            while recent.len() >= MAX_WEAVES || recent.iter().map(lines).sum::<usize>() > MAX_LINES
            {
                recent.pop_back();
            }
            recent.push_front(weave.clone());
        });
        Ok(weave)
    }

    pub fn woven(&self) -> &Woven<'_> {
        self.both.borrow_dependent()
    }

    /// The outcome of `author`'s edits up to step `last`, which `work_out` gives if it is not known yet.
    pub fn outcome(
        &self,
        author: &Author,
        last: usize,
        work_out: impl FnOnce() -> Result<Separation>,
    ) -> Result<Separation> {
        for (known_author, known_last, outcome) in self.outcomes.borrow().iter() {
            if known_author == author && *known_last == last {
                return Ok(outcome.clone());
            }
        }
        let outcome = work_out()?;
        let mut outcomes = self.outcomes.borrow_mut();
        if outcomes.len() < MAX_OUTCOMES {
            outcomes.push((author.clone(), last, outcome.clone()));
        }
        Ok(outcome)
    }
}
