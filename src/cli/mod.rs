//! The command line. A file per verb parses it, calls one operation and renders its document.

pub mod console;
mod doctor;
mod install;
mod manual;
mod request;
mod standing;
mod uninstall;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::env::Env;
use crate::error::{Kind, Result};

/// Lets several coding agents and a person share one Git checkout
#[derive(Debug, Parser)]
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
    Completions(manual::Completions),
    Manual(manual::Manual),
    WorktreeAdded(install::WorktreeAdded),
    #[command(subcommand)]
    Standing(standing::Verb),
    Request(request::Args),
}

impl Verb {
    fn run(self, env: &Env) -> Result<ExitCode> {
        match self {
            Self::Install(verb) => verb.run(env),
            Self::Uninstall(verb) => verb.run(env),
            Self::Doctor(verb) => verb.run(env),
            Self::Completions(verb) => verb.run().map(|()| ExitCode::SUCCESS),
            Self::Manual(verb) => verb.run().map(|()| ExitCode::SUCCESS),
            Self::WorktreeAdded(verb) => verb.run(env),
            Self::Standing(verb) => verb.run(env).map(|()| ExitCode::SUCCESS),
            Self::Request(verb) => verb.run(env),
        }
    }
}

pub fn main() -> ExitCode {
    let env = Env::of_process();
    let outcome = Cli::try_parse().map_or_else(|usage| usage.exit(), |cli| cli.verb.run(&env));
    outcome.unwrap_or_else(|error| {
        console::err(format_args!("{} {error}", console::styled(console::BAD, "tama:")));
        ExitCode::from(if error.kind == Kind::Usage { 2 } else { 1 })
    })
}
