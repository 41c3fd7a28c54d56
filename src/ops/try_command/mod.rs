//! `tama try`: runs a command on HEAD plus only one session's edits.

mod packages;
mod relocate;
mod siblings;

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::process::ExitStatusExt;

use camino::Utf8Path;

use crate::commit::{SessionEdits, generated};
use crate::context::CommandContext;
use crate::env::Env;
use crate::error::{Context, Error, Result};
use crate::git::{Checkout, REPOSITORY_VARIABLES, WrittenTree, resolve_links};
use crate::model::{Oid, RepoPath};
use crate::state::{self, try_folders};
use crate::store::writing;
use crate::text::printable;
use relocate::Relocation;

/// The variables that say where programs and packages are found. Each is a path, or a list of them.
const SEARCH_VARIABLES: [&str; 6] = [
    "PATH",
    "NODE_PATH",
    "PYTHONPATH",
    "VIRTUAL_ENV",
    "UV_PROJECT_ENVIRONMENT",
    "npm_config_local_prefix",
];

/// What the command runs on.
#[derive(Debug, Clone, Copy)]
pub enum Tried<'a> {
    /// HEAD plus the edits of this session, or of the caller.
    Edits(Option<&'a str>),
    Head,
    Branch(&'a str),
}

/// Returns the command's exit status as a shell would report it. If it succeeds, what it has made of the
/// files to `keep` becomes the session's version of them.
pub fn run(env: &Env, tried: Tried<'_>, keep: &[String], command: &[String]) -> Result<u8> {
    let mut context = CommandContext::here(env)?;
    let Some((program, arguments)) = command.split_first() else {
        return Err(Error::usage("there is no command to try"));
    };
    let keep = context.resolve_paths(keep)?;
    let keeper = match tried {
        Tried::Edits(session) if !keep.is_empty() => {
            // A sandbox must refuse this now, and not once the command has run.
            drop(state::lock(&context.checkout)?);
            Some(context.acting_session(session)?)
        }
        _ => None,
    };
    let head = context.checkout.head_tree()?;
    try_folders::tidy(env, &context.checkout);
    let folder = try_folders::create(env, &context.checkout, &context.caller)?;
    // A sandbox may keep `.git` read-only. New objects then go beside the tree, so that the command
    // need not leave the sandbox.
    let is_read_only = state::lock(&context.checkout).is_err();
    if is_read_only {
        context.checkout = context.checkout.with_objects_in(folder.join("objects"))?;
    }
    let checkout = &context.checkout;
    let tree = match tried {
        Tried::Edits(session) => tree_with_edits(&context, session, is_read_only)?,
        Tried::Head => checkout.head_tree()?,
        Tried::Branch(name) => {
            let missing = || Error::refused(format!("there is no branch {}", printable(name)));
            checkout.tree_of(Some(checkout.resolve(name)?.ok_or_else(missing)?))?
        }
    };

    let written = WrittenTree::update(checkout, folder.join(try_folders::TREE), tree)?;
    let relocation = Relocation {
        checkout: &checkout.root,
        tree: written.root(),
    };
    restore_with_packages(&written, relocation)?;
    siblings::link(checkout, tree, &folder)?;
    let variables = variables_in_tree(env, &folder, relocation)?;
    let subfolder = checkout
        .relative_path(&resolve_links(env.cwd()?)?)?
        .unwrap_or_default();
    let program = relocation.if_present(program);
    let status = run_in_tree(written.root(), &subfolder, &program, arguments, &variables)?;
    if let Some(session) = keeper.filter(|_| status == 0) {
        for path in &keep {
            let bytes = output_to_keep(checkout, head, written.root(), path)?;
            generated::keep_output(&context, &session, tree, path, bytes)?;
        }
    }
    Ok(status)
}

/// What the command has left at `path` below `root`. `head` is the tree that HEAD had before it ran.
fn output_to_keep(
    checkout: &Checkout,
    head: Oid,
    root: &Utf8Path,
    path: &RepoPath,
) -> Result<Vec<u8>> {
    if checkout.entry(head, path)? != checkout.entry(checkout.head_tree()?, path)? {
        return Err(Error::refused(format!(
            "a commit has changed {path} meanwhile. Run the same command again"
        )));
    }
    let file = root.join(path.as_path());
    if !file.is_file() {
        return Err(Error::refused(format!(
            "the command left no file {path} to keep"
        )));
    }
    fs::read(&file).cannot("read", &file)
}

/// Undoes what earlier commands did in the tree, and gives it the checkout's packages.
fn restore_with_packages(written: &WrittenTree, relocation: Relocation<'_>) -> Result<()> {
    let mut folders = written.survey_checkout()?;
    folders.retain(|folder| {
        packages::is_package_folder(&relocation.checkout.as_std_path().join(folder))
    });
    written.restore(&folders)?;
    for folder in &folders {
        packages::copy_into_tree(folder, relocation)?;
    }
    Ok(())
}

/// The variables to set so that the command finds the tree's programs and code, not the checkout's.
fn variables_in_tree(
    env: &Env,
    folder: &Utf8Path,
    relocation: Relocation<'_>,
) -> Result<BTreeMap<&'static str, String>> {
    let mut variables = BTreeMap::from([
        ("TAMA_TRY_CHECKOUT", relocation.checkout.to_string()),
        ("TAMA_TRY_TREE", relocation.tree.to_string()),
    ]);
    for name in SEARCH_VARIABLES {
        if let Some(value) = env.var(name) {
            let paths: Vec<String> = value
                .split(':')
                .map(|path| relocation.if_present(path))
                .collect();
            variables.insert(name, paths.join(":"));
        }
    }
    let python = folder.join("python");
    writing(&python, fs::create_dir_all(&python))?;
    writing(
        &python,
        fs::write(
            python.join("sitecustomize.py"),
            include_str!("sitecustomize.py"),
        ),
    )?;
    let python_path = match variables.get("PYTHONPATH") {
        Some(paths) => format!("{python}:{paths}"),
        None => python.into_string(),
    };
    variables.insert("PYTHONPATH", python_path);
    Ok(variables)
}

fn tree_with_edits(
    context: &CommandContext<'_>,
    session: Option<&str>,
    is_read_only: bool,
) -> Result<Oid> {
    let session = context.resolve_session(session)?;
    let edits = if is_read_only {
        SessionEdits::preview(context, &session, &[])?
    } else {
        SessionEdits::collect(context, &session, &[])?
    };
    edits
        .require_separable(&context.checkout, "try")?
        .write_tree(&context.checkout)
}

fn run_in_tree(
    root: &Utf8Path,
    subfolder: &RepoPath,
    program: &str,
    arguments: &[String],
    variables: &BTreeMap<&str, String>,
) -> Result<u8> {
    let directory = root.join(subfolder.as_path());
    if !directory.is_dir() {
        return Err(Error::refused(format!(
            "the tried tree has no folder {subfolder}. Run the command from the checkout's root"
        )));
    }
    // duct would look for a relative program where tama runs, which is the live checkout.
    let executable = if program.contains('/') {
        directory.join(program).into_string()
    } else {
        program.to_owned()
    };
    // A Git command in the tree must not find a repository above it, such as one for the home folder.
    let ceiling = root.parent().unwrap_or(root);
    let mut command = duct::cmd(executable.as_str(), arguments)
        .dir(&directory)
        .env("PWD", &directory)
        .env("GIT_CEILING_DIRECTORIES", ceiling);
    for name in REPOSITORY_VARIABLES {
        command = command.env_remove(name);
    }
    for (name, value) in variables {
        command = command.env(name, value);
    }
    let status = command
        .unchecked()
        .run()
        .cannot("run", printable(program))?
        .status;
    Ok(status
        .code()
        .or(status.signal().map(|signal| 128 + signal))
        .unwrap_or(1) as u8)
}
