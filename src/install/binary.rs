//! Chooses the path by which hooks call tama. It has to outlast upgrades and the cleaning of caches,
//! because every tool call is refused while the program is missing.
//!
//! | tama runs from | The hooks call |
//! |---|---|
//! | `/opt/homebrew/Cellar/tama/1.2.0/bin/tama`, linked from `/opt/homebrew/bin` | the link |
//! | `~/.cargo/bin/tama` | that file |
//! | `~/.cache/uv/archive-v0/4f1c/bin/tama` | a copy, `~/.local/share/tama/bin/tama` |

use std::fs;

use camino::{Utf8Path, Utf8PathBuf};

use super::programs::{is_same_file, parse_version};
use super::repository::LOCK_TIMEOUT;
use super::{files, user};
use crate::env::{Env, utf8};
use crate::error::{Context, Result};
use crate::store::FileLock;
use crate::text::shell_word;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// A permanent path to the running program, or else to a copy of it, which this makes. A link on `PATH`
/// is preferred to the file that it points to, because a package manager keeps the link across upgrades.
pub fn path_for_hooks(env: &Env) -> Result<Utf8PathBuf> {
    let running = running_program()?;
    if let Some(link) = permanent_on_path(env).find(|link| is_same_file(link, &running)) {
        return Ok(link);
    }
    if !is_temporary(&running) {
        return Ok(running);
    }
    let copy = BinaryCopy::of_user(env)?;
    copy.replace_with(&running)?;
    Ok(copy.program())
}

/// Brings the hooks' copy up to this version, if there is one and it is older. No package manager knows
/// about the copy, so the first command after an upgrade does this.
pub fn upgrade_copy(env: &Env) -> Result<()> {
    let copy = BinaryCopy::of_user(env)?;
    if let Some(version) = files::read(&copy.version_file())?
        && parse_version(version.trim()) < parse_version(VERSION)
    {
        copy.replace_with(&running_program()?)?;
    }
    Ok(())
}

/// What to tell the user if the command `tama` is not found, or only for as long as `npx` or the like runs.
pub fn not_on_path_note(env: &Env, binary: &Utf8Path) -> Option<String> {
    if permanent_on_path(env).next().is_some() {
        return None;
    }
    let folder = shell_word(binary.parent()?.as_str());
    Some(format!(
        "tama is not on PATH, or only for now. Add this to your shell's profile: export PATH=\"$PATH\":{folder}"
    ))
}

/// What to tell a session that starts, if its shell will not find the commands that tama prints.
pub fn full_path_note(env: &Env) -> Option<String> {
    if env.programs("tama").next().is_some() {
        return None;
    }
    Some(format!(
        "tama is not on PATH here. In every command that starts with `tama`, write this in its place: {}",
        shell_word(running_program().ok()?.as_str())
    ))
}

fn running_program() -> Result<Utf8PathBuf> {
    let running = std::env::current_exe().and_then(fs::canonicalize);
    utf8(running.cannot("find", "tama's own program")?)
}

fn permanent_on_path(env: &Env) -> impl Iterator<Item = Utf8PathBuf> {
    env.programs("tama")
        .filter(|program| program.is_absolute() && !is_temporary(program))
}

/// Whether `program` is in a folder that its tool deletes at will. That is a folder
///
/// - with a `CACHEDIR.TAG`, the standard mark of a cache, which uv, pipx and Cargo write;
/// - called `node_modules`, which is where every JavaScript tool unpacks or caches a package;
/// - or named after this version, which an upgrade replaces with another.
fn is_temporary(program: &Utf8Path) -> bool {
    program.ancestors().skip(1).any(|folder| {
        let name = files::name(folder);
        folder.join("CACHEDIR.TAG").exists() || name == "node_modules" || name.contains(VERSION)
    })
}

/// The one copy that all of a user's repositories share.
struct BinaryCopy {
    folder: Utf8PathBuf,
}

impl BinaryCopy {
    fn of_user(env: &Env) -> Result<Self> {
        let folder = user::installed_dir(env)?.with_file_name("bin");
        Ok(Self { folder })
    }

    fn program(&self) -> Utf8PathBuf {
        self.folder.join("tama")
    }

    /// Tells the copy's version without running it.
    fn version_file(&self) -> Utf8PathBuf {
        self.folder.join(".version")
    }

    fn replace_with(&self, program: &Utf8Path) -> Result<()> {
        let _lock = FileLock::acquire(&self.folder.join(".queue"), LOCK_TIMEOUT)?;
        let bytes = fs::read(program).cannot("read", program)?;
        files::write_program(&self.program(), &bytes)?;
        files::write(&self.version_file(), VERSION)
    }
}
