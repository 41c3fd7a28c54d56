use std::collections::HashSet;

use super::console::{BAD, CAUTION, FAINT, Format, GOOD, STRONG, session_name, shortened, styled};
use crate::cli::options::Repository;
use crate::env::Env;
use crate::error::Result;
use crate::messages::backup;
use crate::model::{SessionId, TurnState};
use crate::ops;
use crate::ops::restore::LossSummary;
use crate::ops::status::{
    FileStatus, SessionStatus, Status, SubagentStatus, UnconfirmedFile, Wiped,
};
use crate::text::{listed, now, printable, span};

/// Show the sessions, the files that each has edited, and changes that belong to none
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  tama status")]
pub struct Args {
    #[command(flatten)]
    repository: Repository,
    #[command(flatten)]
    format: Format,
}

impl Args {
    pub fn run(self, env: &Env) -> Result<()> {
        self.format.show(
            &ops::status::run(env, self.repository.path.as_deref())?,
            lines,
        )
    }
}

fn lines(status: &Status) -> Vec<String> {
    let branch = status
        .branch
        .as_deref()
        .map_or("a detached HEAD".into(), printable);
    let mut lines = vec![format!(
        "{} on {branch}",
        printable(status.repository.as_str())
    )];
    if !status.protected {
        lines.push(format!(
            "{} Install it with: tama install",
            styled(CAUTION, "tama is not installed here.")
        ));
    }
    for gap in &status.gaps {
        lines.push(format!("{} {gap}", styled(BAD, "Warning:")));
    }
    if status.sessions.is_empty() {
        lines.push("No session runs here, and none has left edits.".to_owned());
    }
    for session in &status.sessions {
        lines.push(String::new());
        lines.push(heading(session, status));
        lines.extend(whereabouts(session));
        lines.extend(session_files(session, status));
    }
    let unconfirmed: HashSet<_> = status.unconfirmed.iter().map(|file| &file.path).collect();
    let mut unowned = Vec::from_iter(&status.unowned);
    unowned.retain(|path| !unconfirmed.contains(path));
    if !unowned.is_empty() {
        lines.push(String::new());
        lines.push(styled(
            STRONG,
            "Unowned changes, which no session's commit takes",
        ));
        let paths = unowned.iter().map(|path| format!("  {path}"));
        lines.extend(shortened(paths));
    }
    if !status.unconfirmed.is_empty() {
        lines.push(String::new());
        lines.push(styled(
            CAUTION,
            "Unconfirmed changes, which a session's program may have made",
        ));
        lines.extend(shortened(status.unconfirmed.iter().map(unconfirmed_line)));
        lines.push("  The session takes them with: tama session adopt --unconfirmed".to_owned());
    }
    if !status.wiped.is_empty() {
        lines.push(String::new());
        lines.push(styled(BAD, "Wiped or overwritten work"));
        lines.extend(shortened(status.wiped.iter().map(wiped_line)));
    }
    if !status.losses.is_empty() {
        lines.push(String::new());
        lines.push(styled(
            BAD,
            "Work that went missing during a session's call",
        ));
        lines.extend(shortened(status.losses.iter().map(loss_lines)));
    }
    if !status.uncopied.is_empty() {
        lines.push(String::new());
        lines.push(styled(
            CAUTION,
            "Not copied, so tama restore could not bring it back",
        ));
        let uncopied = status
            .uncopied
            .iter()
            .map(|work| format!("  {}", backup::uncopied(work)));
        lines.extend(shortened(uncopied));
    }
    if !status.contended.is_empty() {
        lines.push(String::new());
        lines.push(styled(
            STRONG,
            "Sessions keep waiting for these files. The operator can let them edit one at once",
        ));
        let share = |path| format!("  {path}  {}", crate::messages::commands::share(path));
        lines.extend(shortened(status.contended.iter().map(share)));
    }
    for cycle in &status.deadlocks {
        lines.push(String::new());
        lines.push(styled(BAD, cycle));
    }
    lines
}

/// The name under which the screen lists the session `id`.
fn short_id<'a>(id: &'a SessionId, status: &'a Status) -> &'a SessionId {
    let listed = status
        .sessions
        .iter()
        .find(|session| session.session == *id);
    listed.map_or(id, |session| &session.label.short_id)
}

/// Where and when the session started. An ended session's terminal may be another's by now.
fn whereabouts(session: &SessionStatus) -> Option<String> {
    let mut line = format!(
        "  started {} ago",
        span(now().duration_since(session.started?).as_secs())
    );
    if session.running
        && let Some(terminal) = &session.terminal
    {
        line += &format!(", in {}", printable(terminal));
    }
    Some(styled(FAINT, line))
}

fn session_files(session: &SessionStatus, status: &Status) -> Vec<String> {
    // Files that someone waits for come first, so that shortening the list does not hide them.
    let mut files: Vec<&FileStatus> = session.files.iter().collect();
    files.sort_by_key(|file| file.waiting.is_empty());
    let mut lines = shortened(files.into_iter().map(|file| file_line(file, status)));
    lines.extend(shortened(session.subagents.iter().map(subagent_line)));
    if let Some(advice) = next_step(session, status) {
        lines.push(advice);
    }
    lines
}

fn unconfirmed_line(file: &UnconfirmedFile) -> String {
    let ran = crate::messages::unconfirmed::what_ran(&file.programs);
    format!("  {}  while {} ran {ran}", file.path, file.session.short())
}

fn subagent_line(subagent: &SubagentStatus) -> String {
    let mut line = format!("  sub-agent {}", printable(&subagent.id));
    if let Some(name) = &subagent.name {
        line += &format!(" ({})", printable(name));
    }
    let edits = match subagent.files.as_slice() {
        [] => "no edits".to_owned(),
        files => format!("edited {}", listed(files, 5)),
    };
    format!("{line}  {}", styled(FAINT, edits))
}

fn loss_lines(loss: &LossSummary) -> String {
    let age = span(now().duration_since(loss.at).as_secs());
    let what = loss.description.join("; ");
    let (session, undo, id) = (loss.session.short(), &loss.undo, &loss.id);
    format!(
        "  {age} ago, {session}: {what}\n    {undo}\n    Or, if it is not wanted: tama discard --loss {id}"
    )
}

fn wiped_line(wiped: &Wiped) -> String {
    let (session, path) = (wiped.session.word(), wiped.path.word());
    format!(
        "  {}  tama restore --session {session} -- {path}",
        wiped.path
    )
}

fn heading(session: &SessionStatus, status: &Status) -> String {
    let state = match (session.running, session.idle_seconds.map(span)) {
        (true, Some(idle)) if session.turn == Some(TurnState::Waiting) => {
            styled(CAUTION, format!("waiting at its prompt for {idle}"))
        }
        (true, Some(idle)) => format!("{}, last event {idle} ago", styled(GOOD, "working")),
        (true, None) => styled(GOOD, "working"),
        (false, Some(idle)) => format!("{}, last seen {idle} ago", styled(CAUTION, "ended")),
        (false, None) => styled(CAUTION, "ended"),
    };
    let standing = match session.standing {
        Some(points @ ..0) => styled(BAD, format!("standing {points}, blocked")),
        Some(points) => format!("standing {points}"),
        None => styled(BAD, "standing unreadable (tama doctor)"),
    };
    let own = if status.caller.as_ref() == Some(&session.session) {
        " (this session)"
    } else {
        ""
    };
    let agent = session
        .agent
        .map(|agent| format!("{agent}  "))
        .unwrap_or_default();
    format!(
        "{}{own}  {agent}{state}  {standing}",
        session_name(&session.label)
    )
}

fn file_line(file: &FileStatus, status: &Status) -> String {
    let lease = match file.since {
        Some(since) => format!("held {}", span(now().duration_since(since).as_secs())),
        None => "own lines, no lease".to_owned(),
    };
    let mut line = format!("  {}  {}", file.path, styled(FAINT, lease));
    if !file.waiting.is_empty() {
        let waiting = file.waiting.iter().map(|id| short_id(id, status));
        line += &styled(CAUTION, format!("  wanted by {}", listed(waiting, 3)));
    }
    line
}

/// Advice for a session that holds a file which another wants, or that ended while holding one.
fn next_step(session: &SessionStatus, status: &Status) -> Option<String> {
    let wanted = session.files.iter().find(|file| !file.waiting.is_empty());
    let leased = session.files.iter().find(|file| file.since.is_some());
    let (file, advice) = if session.running {
        (wanted?, "have it commit, or have it run")
    } else {
        (wanted.or(leased)?, "resume it, or pass its edits on with")
    };
    let to = match file.waiting.first() {
        Some(waiter) => short_id(waiter, status).word(),
        None => "SESSION".into(),
    };
    let from = session.label.short_id.word();
    Some(format!(
        "  Next: {advice}: tama session handover --all --from {from} --to {to}"
    ))
}
