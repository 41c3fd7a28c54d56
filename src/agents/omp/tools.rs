//! Which files each of OMP's tools writes.

use camino::{Utf8Path, Utf8PathBuf};
use percent_encoding::percent_decode_str;
use serde_json::Value;

use crate::agents::event::{Work, edits, target};
use crate::agents::payload::{elements, is_listed, required_text, shell_work};
use crate::agents::unknown_tool;
use crate::env::Env;
use crate::error::{Error, Result};
use crate::shell::apply_patch;
use crate::shell::{self, Action, Plan};
use crate::text::{printable, shell_word};

/// The agent's own tools that write no working file. A sub-agent's calls have hooks of their own.
const NON_WRITING_TOOLS: &str = "read glob grep find ast_grep ast_edit web_search ask task hub wait yield todo goal think checkpoint \
    rewind context_notes new_context memory_edit retain recall reflect learn";

/// Archives and databases, whose members and tables the `write` tool addresses as `file:member`.
const CONTAINER_EXTENSIONS: [&str; 8] = [
    ".zip", ".tar", ".tar.gz", ".tgz", ".sqlite", ".sqlite3", ".db", ".db3",
];

/// What a call of `tool` does. `previewed` lists the files of an `ast_edit` that is not applied yet.
pub fn work(
    env: &Env,
    tool: &str,
    input: &Value,
    cwd: Option<&Utf8Path>,
    previewed: &[String],
) -> Result<Work> {
    let resolver = PathResolver { env, cwd };
    match tool {
        "write" => write_work(&resolver, input, previewed),
        "edit" => edit_work(&resolver, input),
        "lsp" => lsp_work(&resolver, input),
        "bash" => bash_work(&resolver, input),
        "eval" => {
            let code = input["code"].as_str().unwrap_or_default();
            Ok(Work::Shell(shell::read_script(code, &target(".", cwd)?)))
        }
        "hub" if input["op"] == "start" => {
            shell_work(env, &background_command(input), input["cwd"].as_str(), cwd)
        }
        _ if is_listed(NON_WRITING_TOOLS, tool) => Ok(Work::Reads),
        _ => unknown_tool::work(env, tool, input, cwd),
    }
}

/// A call that does `known`, and may also write files that it does not name.
fn with_unknown_writes(mut known: Vec<Action>) -> Work {
    known.push(Action::UnknownEffect);
    Work::Shell(Plan {
        actions: known,
        ..Plan::default()
    })
}

fn write_work(resolver: &PathResolver<'_>, input: &Value, previewed: &[String]) -> Result<Work> {
    let path = required_text(input, "path")?;
    // Writing to this URL applies the previewed edit.
    let applies_preview = path == "xd://resolve";
    if applies_preview && !previewed.is_empty() {
        edits(previewed, resolver.cwd)
    } else if applies_preview || path.starts_with("conflict://") {
        Ok(with_unknown_writes(Vec::new()))
    } else {
        let path = hashline_path(path).unwrap_or(path);
        resolver.edits(&[without_member(path)])
    }
}

/// The `edit` tool has several modes. The event does not say which is on, but the input's shape does.
fn edit_work(resolver: &PathResolver<'_>, input: &Value) -> Result<Work> {
    if let Some(text) = input["input"].as_str() {
        return text_edit_work(resolver, text);
    }
    let mut paths = vec![required_text(input, "path")?];
    for edit in elements(&input["edits"]) {
        if let Some(new_name) = edit["rename"].as_str() {
            paths.push(new_name);
        }
    }
    resolver.edits(&paths)
}

/// The modes whose whole input is one text: a patch, or sections that each start with a file header.
fn text_edit_work(resolver: &PathResolver<'_>, text: &str) -> Result<Work> {
    let patched = apply_patch::targets(text);
    if !patched.is_empty() {
        return resolver.edits(&patched);
    }
    let mut paths: Vec<&str> = text.lines().filter_map(header_path).collect();
    // Given a path that does not exist, OMP edits some file of that name that it read earlier.
    for path in &paths {
        if resolver.resolve(path)?.is_some_and(|file| !file.exists()) {
            return Err(Error::failed(format!(
                "{} does not exist; name the file by its whole path",
                printable(path)
            )));
        }
    }
    for line in text.lines() {
        if let Some(new_name) = line.trim().strip_prefix("MV ") {
            paths.push(unquoted(new_name.trim()));
        }
    }
    resolver.edits(&paths)
}

/// A language server's edits may reach any file, not only the ones that the call names.
fn lsp_work(resolver: &PathResolver<'_>, input: &Value) -> Result<Work> {
    if input["apply"] == false {
        return Ok(Work::Reads);
    }
    let action = input["action"].as_str().unwrap_or_default();
    let mut known = Vec::new();
    if action == "rename_file" {
        for field in ["file", "new_name"] {
            if let Some(file) = resolver.resolve(required_text(input, field)?)? {
                known.push(Action::Replaces(file));
            }
        }
    } else if action == "rename" || (action == "code_actions" && input["apply"] == true) {
        if let Some(file) = resolver.resolve(required_text(input, "file")?)? {
            known.push(Action::Writes(file));
        }
    } else {
        return Ok(Work::Reads);
    }
    Ok(with_unknown_writes(known))
}

fn bash_work(resolver: &PathResolver<'_>, input: &Value) -> Result<Work> {
    let directory = match input["cwd"].as_str() {
        None | Some("") => None,
        Some(directory) => resolver.resolve(directory)?,
    };
    let directory = directory.as_deref().map(Utf8Path::as_str);
    shell_work(
        resolver.env,
        required_text(input, "command")?,
        directory,
        resolver.cwd,
    )
}

/// The shell command that does what a `hub` call with `op: "start"` does.
fn background_command(input: &Value) -> String {
    let mut words = vec![&input["application"]];
    words.extend(elements(&input["args"]));
    let words: Vec<_> = words
        .into_iter()
        .filter_map(Value::as_str)
        .map(shell_word)
        .collect();
    format!("{} &", words.join(" "))
}

/// The path in `line`, if it is a file header in any of the edit modes.
fn header_path(line: &str) -> Option<&str> {
    let line = line.trim();
    if let Some(rest) = line.strip_prefix("<SM:EDIT path=\"") {
        rest.split('"').next()
    } else if let Some(path) = line.strip_prefix("*** Edit File:") {
        Some(path.trim())
    } else {
        hashline_path(line)
    }
}

/// The path in a header of the "hashline" edit mode, such as `[src/main.rs#1A2B]`.
pub fn hashline_path(header: &str) -> Option<&str> {
    let inside = header.strip_prefix('[')?.strip_suffix(']')?;
    let (path, hash) = inside.rsplit_once('#')?;
    if hash.is_empty() || !hash.bytes().all(|digit| digit.is_ascii_hexdigit()) {
        return None;
    }
    Some(unquoted(path))
}

fn unquoted(path: &str) -> &str {
    ['"', '\'']
        .into_iter()
        .find_map(|quote| path.strip_prefix(quote)?.strip_suffix(quote))
        .unwrap_or(path)
}

/// Turns `assets.zip:logo.png` into `assets.zip`, and leaves an ordinary path as it is.
fn without_member(path: &str) -> &str {
    for (end, _) in path.match_indices([':', '?']) {
        let file = path[..end].to_lowercase();
        if CONTAINER_EXTENSIONS
            .iter()
            .any(|extension| file.ends_with(extension))
        {
            return &path[..end];
        }
    }
    path
}

/// Resolves paths as OMP's tools do.
struct PathResolver<'a> {
    env: &'a Env,
    cwd: Option<&'a Utf8Path>,
}

impl PathResolver<'_> {
    /// Returns `None` for one of OMP's internal URLs, which are in no checkout.
    fn resolve(&self, mut path: &str) -> Result<Option<Utf8PathBuf>> {
        if let Some(rest) = path.strip_prefix(['@', ':'])
            && rest.starts_with(['/', '~'])
        {
            path = rest;
        }
        if let Some(file) = path.strip_prefix("file://") {
            return target(&percent_decode_str(file).decode_utf8_lossy(), self.cwd).map(Some);
        }
        if path.contains("://") || path.starts_with("local:") {
            return Ok(None);
        }
        if let (Some(rest), Some(home)) = (path.strip_prefix('~'), self.env.home()) {
            return Ok(Some(home.join(rest.trim_start_matches('/'))));
        }
        target(path, self.cwd).map(Some)
    }

    /// A call that writes `paths`. If they are all internal URLs, it counts as a read.
    fn edits(&self, paths: &[impl AsRef<str>]) -> Result<Work> {
        let mut files = Vec::new();
        for path in paths {
            if let Some(file) = self.resolve(path.as_ref())? {
                files.push(file);
            }
        }
        if files.is_empty() && !paths.is_empty() {
            return Ok(Work::Reads);
        }
        edits(files, self.cwd)
    }
}
