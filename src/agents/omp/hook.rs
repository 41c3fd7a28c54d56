//! What `hooks/omp.js` sends from inside OMP.

use std::io::{BufRead, BufReader, Read};

use camino::Utf8Path;
use serde::Deserialize;
use serde_json::Value;

use super::tools;
use crate::agents::event::{CallOutcome, EventKind, HookEvent, Start};
use crate::agents::pi_family::history::root_transcript;
use crate::agents::pi_family::{ExtensionPayload, is_running_state};
use crate::env::Env;
use crate::model::{Agent, SessionId};

/// The fields of `ctx` that only OMP's extension sends.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct OmpContext {
    /// A sub-agent's top-level session under `--no-session`, when there is no transcript to show it.
    unsaved_root: Option<String>,
    jobs: Option<JobSnapshot>,
    /// The files of an `ast_edit` that was previewed and is not applied yet.
    #[serde(default)]
    previewed: Vec<String>,
}

/// It lists a service whose process still runs as the job `service-PID`.
#[derive(Deserialize)]
struct JobSnapshot {
    running: Vec<RunningJob>,
}

#[derive(Deserialize)]
struct RunningJob {
    id: String,
}

pub fn parse_event(env: &Env, json: &Value) -> serde_json::Result<HookEvent> {
    let payload = ExtensionPayload::deserialize(json)?;
    let omp = OmpContext::deserialize(&json["ctx"])?;
    let ExtensionPayload { event, ctx } = &payload;
    let transcript = ctx.session_file.as_deref();
    let root = omp.unsaved_root.or_else(|| root_session_id(transcript?));
    let subagent = root.is_some().then(|| ctx.session_id.clone());
    let subagent_name = transcript.and_then(Utf8Path::file_stem).map(str::to_owned);
    let kind = match event.name.as_str() {
        "session_start" => EventKind::Start(Start::Fresh),
        "session_switch" if event.reason.as_deref() == Some("resume") => {
            EventKind::Start(Start::Replacing)
        }
        "session_switch" | "session_branch" => EventKind::Start(Start::Continuing),
        "tool_call" => {
            let cwd = ctx.cwd.as_deref();
            event.before(tools::work(
                env,
                &event.tool_name,
                &event.input,
                cwd,
                &omp.previewed,
            ))
        }
        "tool_result" => event.after(call_outcome(&json["event"]["details"])),
        "session_shutdown" if subagent.is_some() => EventKind::TurnOver(CallOutcome::Ran),
        _ => event.common_kind(),
    };
    let event = payload.into_event(Agent::Omp, kind);
    Ok(HookEvent {
        session: root.map_or(event.session, SessionId::new),
        subagent,
        subagent_name,
        jobs: omp
            .jobs
            .map(|jobs| jobs.running.into_iter().map(|job| job.id).collect()),
        ..event
    })
}

fn call_outcome(details: &Value) -> CallOutcome {
    let is_running = |report: &Value| report["state"].as_str().is_some_and(is_running_state);
    let (job, service) = (&details["async"], &details["service"]);
    if let Some(id) = job["jobId"].as_str()
        && is_running(job)
    {
        return CallOutcome::Job(id.to_owned());
    }
    match service["pid"].as_u64() {
        _ if !is_running(service) => CallOutcome::Ran,
        Some(pid) => CallOutcome::Job(format!("service-{pid}")),
        None => CallOutcome::Detached,
    }
}

/// If `transcript` is a sub-agent's, the id of its top-level session.
fn root_session_id(transcript: &Utf8Path) -> Option<String> {
    let root = std::fs::File::open(root_transcript(transcript)?).ok()?;
    // The header is one of the first two records.
    for line in BufReader::new(root.take(1 << 20)).lines().take(2) {
        let record: Value = serde_json::from_str(&line.ok()?).unwrap_or_default();
        if record["type"] == "session" {
            return record["id"].as_str().map(str::to_owned);
        }
    }
    None
}
