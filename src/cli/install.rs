use std::process::ExitCode;

use anstyle::Style;
use camino::Utf8PathBuf;
use clap::Args;

use super::console::{self, BAD, CAUTION, FAINT, Format, GOOD, styled};
use crate::env::Env;
use crate::error::Result;
use crate::git::Checkout;
use crate::install::user::UserInstallation;
use crate::install::{self, Finding, GitHookSetup, Installation, ScriptLocation};
use crate::model::Agent;
use crate::text::{listed, printable};

const RESTART: &str = "Restart any agent that is running now, so that it loads the hooks.";

/// Protect a checkout: add tama's Git hooks and register tama with your agents
///
/// Also covers linked worktrees and checked-out submodules. It changes no tracked file, and no
/// global setting unless you pass --user. Your own hooks keep running, and it is safe to run again.
#[derive(Debug, Args)]
#[command(verbatim_doc_comment)]
#[command(after_help = "Example:\n  tama install --agent claude --agent codex")]
pub struct Install {
    /// The checkout, or any folder in it
    #[arg(long, value_name = "PATH", default_value = ".")]
    repository: Utf8PathBuf,
    /// Only register in the agents' settings in your home folder, for every protected checkout
    #[arg(long, conflicts_with = "repository")]
    user: bool,
    /// Register with this agent; may be repeated [default: each one found on the machine]
    #[arg(long = "agent", value_name = "NAME")]
    agents: Vec<Agent>,
    #[command(flatten)]
    format: Format,
}

impl Install {
    pub fn run(self, env: &Env) -> Result<ExitCode> {
        if self.user {
            let installation = install::user::install(env, &self.agents)?;
            self.format.show(&installation, user_report)?;
            return Ok(exit_code(&installation.problems));
        }
        let checkout = Checkout::named(env, &self.repository)?;
        let installation = install::install(env, &checkout, &self.agents)?;
        self.format.show(&installation, report)?;
        Ok(exit_code(&installation.problems))
    }
}

/// What the post-checkout hook calls in a new worktree
#[derive(Debug, Args)]
#[command(hide = true)]
pub struct WorktreeAdded;

impl WorktreeAdded {
    pub fn run(self, env: &Env) -> Result<ExitCode> {
        let problems = install::worktree_added(env, &Checkout::find(env.cwd()?)?)?;
        for problem in &problems {
            console::err(format_finding(BAD, problem));
        }
        Ok(exit_code(&problems))
    }
}

fn report(installation: &Installation) -> Vec<String> {
    let root = &installation.repository;
    let mut lines = vec![
        format!(
            "{} in {}",
            styled(GOOD, "tama is installed"),
            printable(root.as_str())
        ),
        row("Git hooks", &describe_git_hooks(&installation.git)),
    ];
    let agents = agents_without_problems(&installation.agents, &installation.problems);
    if !agents.is_empty() {
        lines.push(row("agents", &listed(agents, Agent::ALL.len())));
    }
    if !installation.submodules.is_empty() {
        let submodules = installation.submodules.iter();
        let relative = submodules.map(|path| path.strip_prefix(root).unwrap_or(path));
        lines.push(row("submodules", &listed(relative, 5)));
    }
    lines.push(RESTART.into());
    for note in &installation.notes {
        lines.push(printable(note).into_owned());
    }
    lines.extend(finding_lines(&installation.pending, &installation.problems));
    lines
}

fn user_report(installation: &UserInstallation) -> Vec<String> {
    let mut lines = Vec::new();
    let agents = agents_without_problems(&installation.agents, &installation.problems);
    if !agents.is_empty() {
        lines.push(format!(
            "{} in your home folder",
            styled(GOOD, "tama is registered")
        ));
        lines.push(row("agents", &listed(agents, Agent::ALL.len())));
        lines.push("The hooks act only in a checkout in which you have run: tama install".into());
        lines.push(RESTART.into());
    }
    for note in &installation.notes {
        lines.push(printable(note).into_owned());
    }
    lines.extend(finding_lines(&installation.pending, &installation.problems));
    lines
}

fn finding_lines(pending: &[Finding], problems: &[Finding]) -> Vec<String> {
    let pending = pending
        .iter()
        .map(|finding| format_finding(CAUTION, finding));
    let problems = problems.iter().map(|finding| format_finding(BAD, finding));
    pending.chain(problems).collect()
}

fn row(label: &str, value: &str) -> String {
    format!(
        "  {} {}",
        styled(FAINT, format!("{label:<11}")),
        printable(value)
    )
}

fn agents_without_problems(agents: &[Agent], problems: &[Finding]) -> Vec<Agent> {
    let mut agents = agents.to_vec();
    for problem in problems {
        agents.retain(|agent| agent.name() != problem.subject);
    }
    agents
}

fn describe_git_hooks(setup: &GitHookSetup) -> String {
    let declared = "declared in Git's configuration";
    let scripts = match &setup.scripts {
        None => return declared.to_owned(),
        Some(ScriptLocation::HooksFolder) => "in .git/hooks".to_owned(),
        Some(ScriptLocation::TamasFolder { hooks_path }) => {
            let yours = hooks_path
                .as_ref()
                .map_or(".git/hooks", |path| path.as_str());
            format!("in .git/tama, ahead of yours in {yours}")
        }
    };
    if setup.declared_for.is_some() {
        format!("{declared}; for this machine's older Git, {scripts}")
    } else {
        scripts
    }
}

pub(super) fn format_finding(style: Style, finding: &Finding) -> String {
    let problem: Vec<_> = finding.problem.lines().map(printable).collect();
    format!(
        "{} {}\n  {}",
        styled(style, format!("{}:", finding.subject)),
        problem.join("\n  "),
        printable(&finding.remedy)
    )
}

pub(super) fn exit_code(problems: &[Finding]) -> ExitCode {
    if problems.is_empty() {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}
