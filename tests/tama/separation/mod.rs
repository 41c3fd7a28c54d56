//! Whether each author's commit of a shared file holds its own lines and no others.

mod blocks;
mod generated;
mod histories;
mod incidents;
mod long_histories;
mod lookalikes;

use tama::git::Checkout;
use tama::lines::{self, LineHistory, Separation};
use tama::model::{Author, Entry, Journal, Mode, RepoPath, SessionId, Step, StepKind};
use tama::state::FileVersions;

use crate::support::World;

/// A number from the environment, by which a test is scaled up or reseeded.
fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

/// The operator and two sessions.
fn author(number: usize) -> Author {
    match number {
        0 => Author::Unowned,
        _ => Author::Session(SessionId::new(format!("session-{number}"))),
    }
}

/// An empty repository that holds the versions of one file.
struct Scratch {
    _world: World,
    checkout: Checkout,
    path: RepoPath,
}

impl Scratch {
    fn new() -> Self {
        let world = World::unprotected(&[("README", "")]);
        let checkout = Checkout::find(world.repo.as_path().try_into().unwrap()).unwrap();
        Self {
            _world: world,
            checkout,
            path: RepoPath::new("file"),
        }
    }

    fn versions(&self) -> FileVersions<'_> {
        FileVersions {
            checkout: &self.checkout,
            path: &self.path,
        }
    }

    fn store(&self, text: &str) -> Entry {
        Entry {
            mode: Mode::File,
            blob: self.checkout.write_blob(text.as_bytes()).unwrap(),
        }
    }

    fn file(&self, head: &str) -> SharedFile<'_> {
        SharedFile {
            scratch: self,
            head: head.to_owned(),
            journal: Journal::at(Some(self.store(head))),
        }
    }
}

/// A file that is edited and committed through the library, with no process started.
struct SharedFile<'a> {
    scratch: &'a Scratch,
    head: String,
    journal: Journal,
}

impl SharedFile<'_> {
    fn write(&mut self, by: usize, text: &str) {
        let version = self.scratch.store(text).into();
        self.journal
            .push(Step::new(author(by), Some(version), StepKind::Edit));
    }

    /// What a commit by this author would hold, or the refusal.
    fn separate(&self, by: usize) -> Result<String, Separation> {
        let versions = self.scratch.versions();
        let history = LineHistory::new(versions, &self.journal, self.journal.head).unwrap();
        match history.outcome(&author(by)).unwrap() {
            Separation::Unchanged => Ok(self.head.clone()),
            Separation::Edited(content) => {
                Ok(String::from_utf8(content.text(versions).unwrap().unwrap()).unwrap())
            }
            refusal => Err(refusal),
        }
    }

    fn commit(&mut self, text: &str) {
        if text != self.head {
            self.head = text.to_owned();
            let (versions, head) = (self.scratch.versions(), self.scratch.store(text));
            lines::follow_head(&mut self.journal, versions, Some(head)).unwrap();
            lines::rebase(&mut self.journal, versions).unwrap();
        }
    }
}

/// How the cases of one run came out. Each wrong or refused one is kept with its story.
#[derive(Default)]
struct Tally {
    right: usize,
    refused: Vec<String>,
    wrong: Vec<String>,
}

impl Tally {
    fn total(&self) -> usize {
        self.right + self.refused.len() + self.wrong.len()
    }

    /// Shown with `--nocapture`.
    #[expect(
        clippy::print_stdout,
        reason = "the counts are what a large run is for"
    )]
    fn print(&self, title: &str) {
        for (verdict, stories) in [("refused", &self.refused), ("wrong", &self.wrong)] {
            for story in stories {
                println!("== {verdict} ({title}): {story}");
            }
        }
        let (total, wrong, refused) = (self.total(), self.wrong.len(), self.refused.len());
        println!("{title}: {total} cases, {wrong} wrong, {refused} refused");
    }

    fn assert_none_wrong(&self) {
        if let Some(shortest) = self.wrong.iter().min_by_key(|story| story.len()) {
            panic!("{} wrong commits, such as:\n{shortest}", self.wrong.len());
        }
    }

    fn assert_few_refused(&self) {
        if self.refused.len() * 100 > self.total() * 3 {
            let shortest = self.refused.iter().min_by_key(|story| story.len());
            panic!("over 3% were refused, such as:\n{}", shortest.unwrap());
        }
    }
}
