//! tama's Git settings. They lie in a file of its own, which one line of `.git/config` includes.
//!
//! That line comes after the `[core]` section, so tama's `core.hooksPath` still wins when husky
//! sets its own again at the next `npm install`.

use std::fmt::Write;

use camino::Utf8Path;

use super::redirect;
use super::script::Hook;
use crate::error::Result;
use crate::git::Checkout;
use crate::install::exclude::glob_escaped;
use crate::install::files;
use crate::store;

const INCLUDED: &str = "tama/hooks/config";
const IN_PLACE: &str = "config-in-place";
const HEAD: &str = "# Written by `tama install`, which overwrites it.\n";

/// Declares `declared`, and points `core.hooksPath` at tama's folder if `redirects`.
/// `checkout` is the main worktree where there is one.
pub fn set(checkout: &Checkout, binary: &Utf8Path, declared: &[Hook], redirects: bool) -> Result<()> {
    let (file, in_place) = (checkout.common_dir.join(INCLUDED), checkout.installed_dir().join(IN_PLACE));
    let mut text = String::new();
    let mut section =
        |title: String, body: String| writeln!(text, "[{title}]\n\t{body}").expect("a String takes every write");
    for hook in declared {
        let body = format!("event = {}\n\tcommand = {}", hook.name, quoted(&hook.command(binary)));
        section(format!("hook {}", quoted(&hook.declared_name())), body);
    }
    if redirects {
        // Only an absolute path serves linked worktrees, and only a relative one survives a move.
        let folder = redirect::folder(checkout);
        section("core".into(), format!("hooksPath = {}", quoted(files::relative(&checkout.root, &folder).as_str())));
        for below in ["", "/worktrees/*"] {
            let condition = format!("gitdir:{}{below}", glob_escaped(checkout.common_dir.as_str()));
            section(format!("includeIf {}", quoted(&condition)), format!("path = {IN_PLACE}"));
        }
        files::write(&in_place, &format!("{HEAD}[core]\n\thooksPath = {}\n", quoted(folder.as_str())), None)?;
    } else {
        store::remove(&in_place)?;
    }

    let config = |args: &[&str]| checkout.git(["config", "--local"].iter().chain(args));
    let pattern = format!("^{INCLUDED}$");
    let is_included = config(&["--get", "include.path", &pattern]).answer()?.is_some();
    let winner = || checkout.git(["config", "core.hooksPath"]).answer();
    let is_outranked =
        redirects && winner()?.is_some_and(|path| checkout.root.join(path) != redirect::folder(checkout));
    if is_included && (text.is_empty() || is_outranked) {
        config(&["--unset-all", "include.path", &pattern]).run()?;
    }
    if text.is_empty() {
        return store::remove(&file);
    }
    files::write(&file, &format!("{HEAD}{text}"), None)?;
    if is_included && !is_outranked { Ok(()) } else { config(&["--add", "include.path", INCLUDED]).run() }
}

/// Whether `file` is one of the two that this module writes.
pub fn is_tamas(file: &Utf8Path) -> bool {
    file.ends_with(INCLUDED) || file.ends_with(Utf8Path::new(INCLUDED).with_file_name(IN_PLACE))
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n"))
}
