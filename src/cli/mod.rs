//! The command line. A file per verb parses it, calls one operation and renders its document.

mod branch;
mod commit;
pub mod console;
mod desktop;
mod diff;
mod discard;
mod doctor;
mod fmt;
mod hook;
mod install;
mod manual;
mod options;
mod pager;
mod request;
mod restore;
mod reviews;
mod session;
mod share;
mod stage;
mod standing;
mod status;
mod sync;
mod try_command;
mod uninstall;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use log::debug;

use crate::debug_log;
use crate::env::Env;
use crate::error::{ErrorKind, Result};
use crate::git::Checkout;

/// Let several coding agents and a person share one Git checkout
///
/// A session is one conversation with an agent. The first session to edit a file holds a lease on it,
/// which keeps other sessions from writing to it, and a session can commit only its own edits. You
/// are the operator: tama never refuses your edits or Git commands. A change that no session is
/// known to have made is unowned.
///
/// Run `tama install` in a repository, then start your agents as usual.
#[derive(Debug, Parser)]
#[command(verbatim_doc_comment)]
#[command(name = "tama", version, after_help = "Example:\n  tama install")]
pub struct Cli {
    #[command(subcommand)]
    verb: Verb,
}

#[derive(Debug, Subcommand)]
enum Verb {
    Install(install::Install),
    Uninstall(uninstall::Uninstall),
    Doctor(doctor::Doctor),
    Status(status::Args),
    Diff(diff::Args),
    Fmt(fmt::Args),
    Stage(stage::Args),
    Commit(commit::Args),
    Discard(discard::Args),
    Restore(restore::Args),
    Share(share::Args),
    Try(try_command::Args),
    Sync(sync::Args),
    Branch(branch::Args),
    #[command(subcommand)]
    Session(session::Verb),
    #[command(subcommand)]
    Reviews(reviews::Verb),
    WorktreeAdded(install::WorktreeAdded),
    #[command(subcommand)]
    Standing(standing::Verb),
    Request(request::Args),
    Desktop(desktop::Args),
    Completions(manual::Completions),
    Manual(manual::Manual),
}

impl Verb {
    fn run(self, env: &Env) -> Result<ExitCode> {
        let done = |()| ExitCode::SUCCESS;
        match self {
            Self::Install(verb) => verb.run(env),
            Self::Uninstall(verb) => verb.run(env),
            Self::Doctor(verb) => verb.run(env),
            Self::Fmt(verb) => verb.run(env),
            Self::Try(verb) => verb.run(env),
            Self::Status(verb) => verb.run(env).map(done),
            Self::Diff(verb) => verb.run(env).map(done),
            Self::Stage(verb) => verb.run(env).map(done),
            Self::Commit(verb) => verb.run(env).map(done),
            Self::Discard(verb) => verb.run(env).map(done),
            Self::Share(verb) => verb.run(env).map(done),
            Self::Restore(verb) => verb.run(env).map(done),
            Self::Sync(verb) => verb.run(env).map(done),
            Self::Branch(verb) => verb.run(env).map(done),
            Self::Session(verb) => verb.run(env).map(done),
            Self::Reviews(verb) => verb.run(env).map(done),
            Self::Completions(verb) => verb.run().map(done),
            Self::Manual(verb) => verb.run().map(done),
            Self::WorktreeAdded(verb) => verb.run(env),
            Self::Standing(verb) => verb.run(env).map(done),
            Self::Request(verb) => verb.run(env),
            Self::Desktop(verb) => verb.run(env),
        }
    }
}

/// These verbs write nothing, or see to the installation themselves. `request` and `desktop` answer
/// programs, which would show nobody the note.
const VERBS_THAT_DO_NOT_HEAL: &[&str] = &[
    "status",
    "diff",
    "try",
    "leases",
    "wait",
    "reviews",
    "list",
    "show",
    "location",
    "completions",
    "manual",
    "install",
    "uninstall",
    "doctor",
    "worktree-added",
    "request",
    "desktop",
];

pub fn main() -> ExitCode {
    let env = Env::of_process();
    let arguments: Vec<String> = std::env::args_os()
        .skip(1)
        .map(|word| word.to_string_lossy().into_owned())
        .collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    let result = match arguments[..] {
        ["hook", ref rest @ ..] => hook::run(&env, rest),
        [] => hook::run_without_arguments(&env).unwrap_or_else(|| run_verb(&env)),
        _ => run_verb(&env),
    };
    result.unwrap_or_else(|error| {
        console::err(format_args!(
            "{} {error}",
            console::styled(console::BAD, "tama:")
        ));
        ExitCode::from(if error.kind == ErrorKind::Usage { 2 } else { 1 })
    })
}

fn run_verb(env: &Env) -> Result<ExitCode> {
    let matches = Cli::command().get_matches();
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|usage| usage.exit());
    if let Ok(Some(checkout)) = env.cwd().and_then(Checkout::containing_resolved) {
        debug_log::start(env, &checkout);
    }
    // The arguments are left out of the log, since they may hold a message or a command.
    let names: Vec<&str> =
        std::iter::successors(matches.subcommand(), |(_, matches)| matches.subcommand())
            .map(|(name, _)| name)
            .collect();
    let name = names.join(" ");
    debug!("tama {name}: started");
    if !names
        .iter()
        .any(|name| VERBS_THAT_DO_NOT_HEAL.contains(name))
    {
        heal_and_report(env);
    }
    // A sandbox may forbid this. The older copy then keeps working, and `tama doctor` reports it.
    if let Err(error) = crate::install::upgrade_copy(env) {
        debug!("the hooks' copy of tama was not upgraded: {error}");
    }
    crate::ops::before_verb::run(env, console::note);
    let result = cli.verb.run(env);
    match &result {
        Ok(_) => debug!("tama {name}: done"),
        Err(error) => debug!(
            "tama {name}: {:?}: {}",
            error.kind,
            debug_log::first_line(&error.to_string())
        ),
    }
    result
}

/// Puts back any of tama's hooks that have gone missing in the working directory's checkout.
fn heal_and_report(env: &Env) {
    for note in crate::install::heal_here(env) {
        console::note(&note);
    }
}
