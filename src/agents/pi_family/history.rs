//! Finds commit calls in pi's and OMP's transcripts. These have a `session` header, and then a record
//! for each call and each result. Only OMP has background jobs, services and sub-agents.

use std::collections::HashMap;
use std::ops::ControlFlow;

use camino::{Utf8Path, Utf8PathBuf};
use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde::de::Error as _;
use serde_json::value::RawValue;
use serde_json::{from_slice, from_str};

use super::is_running_state;
use crate::agents::history::{
    CallCollector, CommitCall, HistoryReader, Provenance, UnixMillis, contains, for_each_record,
    mentions_commit, record_type,
};
use crate::error::Result;
use crate::model::{Agent, SessionId};

pub fn reader(agent: Agent, transcript: &Utf8Path) -> Result<Box<dyn HistoryReader>> {
    Ok(Box::new(PiReader {
        agent,
        header: None,
        root: root_header(transcript)?,
        started: HashMap::new(),
        jobs: HashMap::new(),
    }))
}

struct PiReader {
    agent: Agent,
    header: Option<SessionHeader>,
    /// The header of the top-level session, if this is a sub-agent's transcript.
    root: Option<SessionHeader>,
    /// By call id, when the call began to run.
    started: HashMap<String, Timestamp>,
    /// By job id or service name, the commit calls that went into the background.
    jobs: HashMap<String, BackgroundCall>,
}

struct BackgroundCall {
    call: String,
    started: Timestamp,
    /// When the call returned and left its command running.
    backgrounded: Timestamp,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SessionHeader {
    id: SessionId,
    timestamp: Option<Timestamp>,
    cwd: Option<Utf8PathBuf>,
    parent_session: Option<String>,
}

#[derive(Deserialize)]
struct PiRecord<'a> {
    timestamp: Timestamp,
    #[serde(borrow)]
    message: PiMessage<'a>,
}

/// What `content` and `details` hold depends on the role and the tool.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PiMessage<'a> {
    role: String,
    completed_at: Option<UnixMillis>,
    tool_call_id: Option<String>,
    tool_name: Option<String>,
    #[serde(borrow)]
    content: Option<&'a RawValue>,
    #[serde(borrow)]
    details: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct PiBlock<'a> {
    id: Option<String>,
    name: Option<String>,
    #[serde(borrow)]
    arguments: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct BashArguments {
    command: String,
    cwd: Option<Utf8PathBuf>,
}

#[derive(Deserialize)]
struct ExecutionStartRecord {
    data: ExecutionStart,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ExecutionStart {
    tool_call_id: String,
    started_at: Timestamp,
}

#[derive(Deserialize)]
struct AsyncResultRecord {
    timestamp: Timestamp,
    details: JobDetails,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct JobDetails {
    #[serde(rename = "async")]
    background: Option<JobReport>,
    jobs: Vec<JobReport>,
    /// The service that a call has started.
    service: Option<JobReport>,
    /// The services that have exited.
    daemons: Vec<ExitedService>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ExitedService {
    name: String,
    exited_at: Option<UnixMillis>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct JobReport {
    #[serde(alias = "id", alias = "name")]
    job_id: String,
    #[serde(alias = "state")]
    status: Option<String>,
    duration_ms: Option<f64>,
}

impl PiMessage<'_> {
    fn job_details(&self) -> serde_json::Result<JobDetails> {
        match self.details {
            Some(details) => from_str(details.get()),
            None => Ok(JobDetails::default()),
        }
    }
}

impl BackgroundCall {
    /// A job's end is not `reported` until the model's next turn, so its duration gives a closer time.
    fn end_time(&self, duration_ms: Option<f64>, reported: Timestamp) -> Timestamp {
        let Some(millis) = duration_ms else {
            return reported;
        };
        let duration = SignedDuration::from_millis(millis.ceil() as i64);
        match self.started.checked_add(duration) {
            Ok(ended) => ended.max(self.backgrounded).min(reported),
            Err(_) => reported,
        }
    }
}

impl JobReport {
    fn is_running(&self) -> bool {
        self.status.as_deref().is_some_and(is_running_state)
    }
}

impl HistoryReader for PiReader {
    fn read_record(
        &mut self,
        line: &[u8],
        calls: &mut CallCollector<'_>,
    ) -> serde_json::Result<()> {
        match &*record_type(line)? {
            "session" if self.header.is_none() => self.header = Some(from_slice(line)?),
            "message" if self.is_worth_parsing(line, calls) => {
                self.read_message(from_slice(line)?, calls)?
            }
            "custom"
                if calls.has_open_call_in(line) && contains(line, "\"tool_execution_start\"") =>
            {
                let ExecutionStartRecord { data } = from_slice(line)?;
                self.started.insert(data.tool_call_id, data.started_at);
            }
            "custom_message"
                if !self.jobs.is_empty()
                    && (contains(line, "\"async-result\"")
                        || contains(line, "\"launch-completion\"")) =>
            {
                let AsyncResultRecord { timestamp, details } = from_slice(line)?;
                self.end_jobs(&details, timestamp, calls);
            }
            _ => {}
        }
        Ok(())
    }
}

impl PiReader {
    fn is_worth_parsing(&self, line: &[u8], calls: &CallCollector<'_>) -> bool {
        (contains(line, "commit") && contains(line, "\"toolCall\""))
            || calls.has_open_call_in(line)
            || (!self.jobs.is_empty() && contains(line, "\"jobs\""))
    }

    fn read_message(
        &mut self,
        record: PiRecord<'_>,
        calls: &mut CallCollector<'_>,
    ) -> serde_json::Result<()> {
        let PiRecord { timestamp, message } = record;
        if message.role == "assistant"
            && let Some(content) = message.content
        {
            // A call may start a moment before its record is appended.
            let made = match message.completed_at {
                Some(UnixMillis(completed)) => completed.min(timestamp),
                None => timestamp,
            };
            for block in from_str::<Vec<PiBlock<'_>>>(content.get())? {
                self.add_call(block, made, calls)?;
            }
        } else if let Some(id) = &message.tool_call_id {
            self.read_result(id, &message, timestamp, calls)?;
        }
        Ok(())
    }

    fn read_result(
        &mut self,
        id: &str,
        message: &PiMessage<'_>,
        time: Timestamp,
        calls: &mut CallCollector<'_>,
    ) -> serde_json::Result<()> {
        if let Some(call) = calls.find_open(id) {
            let started = self.started.remove(id).unwrap_or(call.made);
            let details = message.job_details()?;
            match details.background.or(details.service) {
                Some(job) if job.is_running() => {
                    let background = BackgroundCall {
                        call: id.to_owned(),
                        started,
                        backgrounded: time,
                    };
                    self.jobs.insert(job.job_id, background);
                }
                _ => calls.end(id, time),
            }
        } else if matches!(message.tool_name.as_deref(), Some("hub" | "wait")) {
            // These tools list jobs and wait for them.
            self.end_jobs(&message.job_details()?, time, calls);
        }
        Ok(())
    }

    fn add_call(
        &self,
        block: PiBlock<'_>,
        made: Timestamp,
        calls: &mut CallCollector<'_>,
    ) -> serde_json::Result<()> {
        let (Some(id), Some("bash"), Some(arguments)) =
            (block.id, block.name.as_deref(), block.arguments)
        else {
            return Ok(());
        };
        // The model's arguments are recorded even if they are invalid, but then the call did not run.
        let Ok(bash) = from_str::<BashArguments>(arguments.get()) else {
            return Ok(());
        };
        if !mentions_commit(&bash.command) {
            return Ok(());
        }
        let Some(header) = &self.header else {
            return Err(serde_json::Error::custom(
                "no session header comes before this commit call",
            ));
        };
        let root = self.root.as_ref().unwrap_or(header);
        let provenance = match (&root.parent_session, root.timestamp) {
            (None, _) => Provenance::Own,
            // A call from before the fork is certainly a copy.
            (Some(_), Some(forked)) if made < forked => return Ok(()),
            (Some(_), forked) => Provenance::PerhapsCopied {
                session_began: forked.unwrap_or(Timestamp::MAX),
            },
        };
        let directory = match (&header.cwd, bash.cwd) {
            (Some(session_cwd), Some(cwd)) if !cwd.starts_with("~") => Some(session_cwd.join(cwd)),
            (_, Some(cwd)) => Some(cwd),
            (session_cwd, None) => session_cwd.clone(),
        };
        calls.add(CommitCall {
            id,
            agent: self.agent,
            session: root.id.clone(),
            provenance,
            command: bash.command,
            directory,
            made,
            admitted: None,
            ended: None,
        });
        Ok(())
    }

    fn end_jobs(
        &mut self,
        details: &JobDetails,
        reported: Timestamp,
        calls: &mut CallCollector<'_>,
    ) {
        for report in &details.jobs {
            if !report.is_running()
                && let Some(job) = self.jobs.remove(&report.job_id)
            {
                calls.end(&job.call, job.end_time(report.duration_ms, reported));
            }
        }
        for service in &details.daemons {
            if let Some(job) = self.jobs.remove(&service.name) {
                calls.end(
                    &job.call,
                    service.exited_at.map_or(reported, |exited| exited.0),
                );
            }
        }
    }
}

/// If `transcript` is a sub-agent's, the transcript of its top-level session.
///
/// A sub-agent's transcript is in a folder named after its parent's: `a/b/c.jsonl` is a child of
/// `a/b.jsonl`, which is a child of `a.jsonl`. The header is no help, because a fork also names a
/// parent, and copies the original's sub-agent transcripts unchanged.
pub fn root_transcript(transcript: &Utf8Path) -> Option<Utf8PathBuf> {
    transcript
        .ancestors()
        .skip(1)
        .map(|folder| Utf8PathBuf::from(format!("{folder}.jsonl")))
        .take_while(|parent| parent.is_file())
        .last()
}

fn root_header(transcript: &Utf8Path) -> Result<Option<SessionHeader>> {
    let Some(root) = root_transcript(transcript) else {
        return Ok(None);
    };
    let mut header = None;
    for_each_record(&root, &|_| {}, |line| {
        if record_type(line)? != "session" {
            return Ok(ControlFlow::Continue(()));
        }
        header = Some(from_slice(line)?);
        Ok(ControlFlow::Break(()))
    })?;
    Ok(header)
}
