use camino::Utf8PathBuf;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::agents::history::History;
use crate::cli::console::{BAD, CAUTION, FAINT, Format, GOOD, styled};
use crate::env::Env;
use crate::error::Result;
use crate::model::Agent;
use crate::standing::score_range::{
    CommitResult, PointResult, Progress, ScoredCommit, UNCOVERED, score_range,
    score_range_in_detail,
};
use crate::text::{listed_in_full, printable};

/// Score commits that were made without tama's hooks
///
/// Finds each commit's session in the agents' transcripts, and runs the formatters that the commit
/// declares. The charges are real, and can block a running session.
#[derive(Debug, clap::Args)]
#[command(verbatim_doc_comment)]
#[command(
    after_help = "Example:\n  tama standing score --repository ~/src/sums --range origin/main~20..origin/main"
)]
pub struct Args {
    /// The checkout that contains the commits
    #[arg(long, value_name = "PATH")]
    repository: Utf8PathBuf,
    /// The commits, as a range for git rev-list
    #[arg(long, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    range: String,
    /// Also read this agent's transcripts; may be repeated. OMP's are always read
    #[arg(long = "agent", value_name = "NAME", hide_possible_values = true)]
    agents: Vec<Agent>,
    #[command(flatten)]
    format: Format,
}

impl Args {
    pub fn run(self, env: &Env) -> Result<()> {
        // The bar draws only where standard error is a terminal.
        let bar = ProgressBar::no_length().with_finish(ProgressFinish::AndClear);
        let report = move |progress| update_progress_bar(&bar, progress);
        if self.format.json {
            let scored = score_range(env, &self.repository, &self.range, &self.agents, &report)?;
            drop(report);
            return self.format.show(&scored, |_| Vec::new());
        }
        let scored =
            score_range_in_detail(env, &self.repository, &self.range, &self.agents, &report)?;
        drop(report);
        self.format.show(&scored, |scored| match scored.as_slice() {
            [] => vec!["The range holds no commit to score.".to_owned()],
            commits => {
                let mut lines: Vec<String> = commits.iter().flat_map(describe).collect();
                lines.extend(self.advice_for_uncovered(commits));
                lines
            }
        })
    }

    /// Names the options that would read more transcripts, if that could cover more of `commits`.
    fn advice_for_uncovered(&self, commits: &[CommitResult]) -> Option<String> {
        let mut options = String::new();
        for History { agent, .. } in History::all() {
            if agent != History::DEFAULT.agent && !self.agents.contains(&agent) {
                options += &format!(" --agent {}", agent.name());
            }
        }
        let mut causes = commits
            .iter()
            .filter_map(|commit| commit.scored.cause.as_deref());
        let would_help = !options.is_empty() && causes.any(|cause| cause.starts_with(UNCOVERED));
        would_help.then(|| format!("To read more transcripts, add{options}"))
    }
}

fn update_progress_bar(bar: &ProgressBar, progress: Progress) {
    let (template, length) = match progress {
        Progress::Reading(bytes) => (
            "Reading transcripts {wide_bar} {bytes}/{total_bytes}",
            bytes,
        ),
        Progress::Scoring(commits) => ("Scoring commits {wide_bar} {pos}/{len}", commits),
        Progress::Advanced(steps) => return bar.inc(steps),
    };
    bar.set_style(ProgressStyle::with_template(template).expect("the templates are constants"));
    bar.set_length(length);
    bar.reset();
}

fn describe(CommitResult { scored, result, .. }: &CommitResult) -> Vec<String> {
    let ScoredCommit {
        commit,
        subject,
        session,
        unformatted,
        cause,
        recorded,
    } = scored;
    let line = match (session, result) {
        (Some(session), Some(PointResult::Earned)) => {
            styled(GOOD, format_args!("{session} earned a point"))
        }
        (Some(session), Some(PointResult::Lost | PointResult::Withdrawn)) => styled(
            BAD,
            format_args!("{session} lost a point: {}", listed_in_full(unformatted)),
        ),
        _ => {
            let maker = match session {
                Some(session) => format!(" (made by {session})"),
                None => String::new(),
            };
            format!(
                "{} {}{maker}",
                styled(CAUTION, "not scored:"),
                printable(cause.as_deref().unwrap_or_default())
            )
        }
    };
    let mut lines = vec![
        format!("{} {}", styled(FAINT, commit), printable(subject)),
        format!("  {line}"),
    ];
    if *result == Some(PointResult::Withdrawn) {
        lines.push(styled(
            FAINT,
            "  counted before, and the charge was withdrawn",
        ));
    } else if result.is_some() && !recorded {
        lines.push(styled(FAINT, "  counted before, and not again"));
    }
    lines
}
