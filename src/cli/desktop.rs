use std::process::ExitCode;

use camino::Utf8PathBuf;

use super::console;
use crate::desktop::{self, Desktop};
use crate::env::Env;
use crate::error::Result;
use crate::git::Checkout;

/// Open the Commit standing and Checkout screens in the browser
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  tama desktop --repository ~/src/sums")]
pub struct Args {
    /// The checkout to show first [default: the one around the working directory]
    #[arg(long, value_name = "PATH")]
    repository: Option<Utf8PathBuf>,
    /// The loopback port to listen on [default: any free one]
    #[arg(long)]
    port: Option<u16>,
    /// Only print the page's address
    #[arg(long)]
    no_open: bool,
}

impl Args {
    pub fn run(self, env: &Env) -> Result<ExitCode> {
        let checkout = match &self.repository {
            Some(path) => Some(Checkout::named(env, path)?),
            None => Checkout::holding(env.cwd()?)?,
        };
        let desktop = Desktop::listen(self.port.unwrap_or_default())?;
        let url = desktop.url(checkout.as_ref().map(|checkout| checkout.root.as_path()));
        console::out(&url)?;
        console::err("The page is served at that address until you press Ctrl-C.");
        if !self.no_open {
            let browser = desktop::browser(env);
            // A browser that was not yet running keeps its command from returning.
            std::thread::spawn(move || {
                if let Err(error) = desktop::open(&browser, &url) {
                    console::err(error.with_remedy("Open the address yourself"));
                }
            });
        }
        Err(desktop.serve(env))
    }
}
