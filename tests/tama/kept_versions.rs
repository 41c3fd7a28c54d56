//! Versions are stored as deltas: they take little space, and each comes back exactly.

use std::fs;
use std::io::Read;

use fastrand::Rng;
use tama::git::{Checkout, IN_MEMORY_LIMIT};
use tama::model::{RepoPath, Version};
use tama::state::{Copies, FileVersions};

use crate::support::{World, numbered};

/// One file whose versions are kept through the library.
struct KeptFile {
    world: World,
    checkout: Checkout,
    path: RepoPath,
    kept: Vec<(Version, Vec<u8>)>,
}

impl KeptFile {
    fn new() -> Self {
        let world = World::unprotected(&[("README", "")]);
        Self {
            checkout: Checkout::find(world.repo.as_path().try_into().unwrap()).unwrap(),
            world,
            path: RepoPath::new("file"),
            kept: Vec::new(),
        }
    }

    fn versions(&self) -> FileVersions<'_> {
        FileVersions {
            checkout: &self.checkout,
            path: &self.path,
        }
    }

    fn keep(&mut self, bytes: &[u8]) {
        fs::write(self.world.repo.join("file"), bytes).unwrap();
        let file = self.checkout.working_file(&self.path, None).unwrap();
        let previous = self.kept.last().map(|(version, _)| version);
        let version = self.versions().keep_after(&file.unwrap(), previous);
        self.kept.push((version.unwrap(), bytes.to_vec()));
    }

    /// How many versions can be read. None may come back changed.
    fn count_readable(&self) -> usize {
        self.world.sh("rm -f file").succeeds();
        let mut readable = 0;
        for (version, bytes) in &self.kept {
            if let Some(mut source) = self.versions().source(version) {
                let mut read = Vec::new();
                source.read_to_end(&mut read).unwrap();
                assert!(read == *bytes);
                readable += 1;
            }
        }
        readable
    }

    fn newest_pack(&self) -> std::path::PathBuf {
        let sha256 = self.kept.last().unwrap().0.sha256.as_ref().unwrap();
        let name = format!(".git/tama/versions/{sha256}.pack");
        self.world.repo.join(name)
    }
}

/// Changes a few places, which need not be whole lines or text.
fn edit(bytes: &mut Vec<u8>, rng: &mut Rng) {
    for _ in 0..rng.usize(1..4) {
        let start = rng.usize(..=bytes.len());
        let end = bytes.len().min(start + rng.usize(..60));
        let new: Vec<u8> = (0..rng.usize(..60))
            .map(|_| *rng.choice(b"ab \n\r\0\xff").unwrap())
            .collect();
        bytes.splice(start..end, new);
    }
}

#[test]
fn every_version_comes_back_whatever_the_edits() {
    let (mut file, mut rng) = (KeptFile::new(), Rng::with_seed(1));
    let mut bytes = Vec::new();
    for _ in 0..600 {
        match rng.u8(..40) {
            0 => bytes.clear(),
            1 | 2 => bytes = numbered(rng.usize(..2000)).into_bytes(),
            3 => bytes.reverse(),
            4 | 5 if !file.kept.is_empty() => bytes = rng.choice(&file.kept).unwrap().1.clone(),
            _ => edit(&mut bytes, &mut rng),
        }
        file.keep(&bytes);
    }
    assert_eq!(file.count_readable(), 600);
    assert!(Copies(&file.checkout).damaged().unwrap().is_empty());
}

#[test]
fn small_edits_take_little_space() {
    let (mut file, mut rng) = (KeptFile::new(), Rng::with_seed(2));
    let mut bytes = numbered(4200).into_bytes();
    for _ in 0..200 {
        edit(&mut bytes, &mut rng);
        file.keep(&bytes);
    }
    let kilobytes = file.world.kilobytes_kept();
    assert!(kilobytes < 400, "{kilobytes} KB");
    assert_eq!(file.count_readable(), 200);
}

#[test]
fn a_damaged_pack_gives_no_wrong_version_and_harms_no_later_one() {
    let mut rng = Rng::with_seed(3);
    let mut file = KeptFile::new();
    for round in 0..40 {
        let mut bytes = format!("round {round}\n").into_bytes();
        for number in 0..5 {
            bytes.extend(format!("line {number}\n").bytes());
            file.keep(&bytes);
        }
        let mut pack = fs::read(file.newest_pack()).unwrap();
        let at = rng.usize(..pack.len());
        match round % 2 {
            0 => pack[at] ^= 1 << rng.u8(..8),
            _ => pack.truncate(at),
        }
        fs::write(file.newest_pack(), pack).unwrap();

        bytes.extend(b"after the damage\n");
        file.keep(&bytes);
        file.world.sh("rm file").succeeds();
        let (newest, _) = file.kept.last().unwrap();
        assert_eq!(file.versions().bytes(newest), Some(bytes));
    }
    let damaged = Copies(&file.checkout).damaged().unwrap().len();
    assert!(damaged > 0);
    assert_eq!(file.count_readable() + damaged, file.kept.len());
}

#[test]
fn a_large_file_that_grows_is_copied_twice_and_each_version_can_be_committed() {
    let mut file = KeptFile::new();
    let mut log = b"a line of the log\n".repeat(IN_MEMORY_LIMIT as usize / 17);
    for number in 0..5 {
        log.extend(format!("line {number}\n").bytes());
        file.keep(&log);
    }
    assert!(file.world.kilobytes_kept() < 2 * log.len() / 1024 + 100);

    // Its end is as before, so only the hash shows that this is more than growth.
    log[0] = b'A';
    log.extend(b"more\n");
    file.keep(&log);
    assert_eq!(file.count_readable(), 6);
    let (version, _) = &file.kept[3];
    file.versions().publish(version).unwrap();
    let shown = format!("git cat-file blob {} | tail -1", version.entry.blob);
    assert_eq!(file.world.sh(&shown).stdout, "line 3\n");
}
