use std::fs;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::*;
use crate::error::Result;
use crate::model::Agent;

const OMP: &str = include_str!("../../../tests/fixtures/transcripts/omp.jsonl");
const CLAUDE: &str = include_str!("../../../tests/fixtures/transcripts/claude.jsonl");
const CODEX: &str = include_str!("../../../tests/fixtures/transcripts/codex.jsonl");
const COPILOT: &str = include_str!("../../../tests/fixtures/transcripts/copilot.jsonl");
const PI: &str = include_str!("../../../tests/fixtures/transcripts/pi.jsonl");
const CAPTURED: [(Agent, &str); 5] = [
    (Agent::Omp, OMP),
    (Agent::Claude, CLAUDE),
    (Agent::Codex, CODEX),
    (Agent::Copilot, COPILOT),
    (Agent::Pi, PI),
];

fn calls_in(agent: Agent, files: &[&[u8]]) -> Result<Vec<CommitCall>> {
    let scratch = tempfile::tempdir().unwrap();
    let root = Utf8Path::from_path(scratch.path()).unwrap();
    for (number, bytes) in files.iter().enumerate() {
        fs::write(root.join(format!("{number}.jsonl")), bytes).unwrap();
    }
    commit_calls(
        &files::written_since(History::of(agent)?, root, Timestamp::UNIX_EPOCH)?,
        &|_| true,
        &|_| {},
    )
}

#[track_caller]
fn only_call(agent: Agent, transcript: &str) -> CommitCall {
    let [call] = calls_in(agent, &[transcript.as_bytes()])
        .unwrap()
        .try_into()
        .unwrap();
    call
}

fn on_the_day(time: &str) -> Timestamp {
    format!("2027-01-02T{time}Z").parse().unwrap()
}

fn followed_by(transcript: &str, record: &Value) -> String {
    format!("{transcript}{record}\n")
}

#[test]
fn each_agents_captured_transcript_gives_its_commit_call() {
    let expected = [
        (
            "01a2d4df-e0cd-77bd-8d46-cac6b7e54237",
            "git add a.txt c.txt && git commit",
            "05:29:32.627",
            "05:29:32.774",
        ),
        (
            "e832577c-fb08-4d41-912c-2d226bc524fa",
            "git commit -am",
            "05:24:48.719",
            "05:24:51.002",
        ),
        (
            "01a2d4df-9176-7ed2-bc08-d73f196204fb",
            "git add src/lib.rs && git commit",
            "05:29:11.740",
            "05:29:11.898",
        ),
        (
            "a8256231-5d52-40b4-91f6-252d2539f120",
            "git commit -qam",
            "14:51:43.121",
            "14:51:43.253",
        ),
        (
            "01a2d6e2-de6c-77e4-89ed-abec9e595fa7",
            "git commit -qam",
            "14:52:03.330",
            "14:52:03.383",
        ),
    ];
    for ((agent, transcript), (session, command, made, ended)) in CAPTURED.into_iter().zip(expected)
    {
        let call = only_call(agent, transcript);
        assert_eq!(
            (call.session.as_str(), call.made, call.ended),
            (session, on_the_day(made), Some(on_the_day(ended)))
        );
        assert!(call.command.starts_with(command), "{call:?}");
        assert_eq!(call.directory.unwrap(), "/home/dev/src/sums");
    }
}

#[test]
fn an_omp_job_ends_after_its_duration_however_late_that_is_reported() {
    let launched = OMP.replace(
        r#""wallTimeMs":120"#,
        r#""async":{"state":"running","jobId":"bg_2"},"wallTimeMs":120"#,
    );
    assert_eq!(only_call(Agent::Omp, &launched).ended, None);

    let late = "2027-01-02T06:00:00Z";
    let delivery = json!({"type": "custom_message", "customType": "async-result", "timestamp": late,
        "details": {"jobs": [{"jobId": "bg_1", "durationMs": 1}, {"jobId": "bg_2", "durationMs": 5000}]}});
    assert_eq!(
        only_call(Agent::Omp, &followed_by(&launched, &delivery)).ended,
        Some(on_the_day("05:29:37.636"))
    );

    for (status, ended) in [
        ("running", None),
        ("completed", Some(on_the_day("05:29:37.636"))),
    ] {
        let poll = json!({"type": "message", "timestamp": late, "message": {"role": "toolResult", "toolCallId": "poll",
            "toolName": "hub", "details": {"jobs": [{"id": "bg_2", "status": status, "durationMs": 5000}]}}});
        assert_eq!(
            only_call(Agent::Omp, &followed_by(&launched, &poll)).ended,
            ended
        );
    }
}

#[test]
fn an_omp_service_ends_when_it_exits() {
    let launched = OMP.replace(
        r#""wallTimeMs":120"#,
        r#""service":{"name":"web","state":"ready","pid":7},"wallTimeMs":120"#,
    );
    assert_eq!(only_call(Agent::Omp, &launched).ended, None);
    let exited = on_the_day("05:40:00");
    let delivery = json!({"type": "custom_message", "customType": "launch-completion", "timestamp": "2027-01-02T06:00:00Z",
        "details": {"daemons": [{"name": "web", "state": "exited", "exitedAt": exited.as_millisecond()}]}});
    assert_eq!(
        only_call(Agent::Omp, &followed_by(&launched, &delivery)).ended,
        Some(exited)
    );
}

#[test]
fn a_claude_background_command_ends_at_its_notification() {
    let launched = CLAUDE.replace(
        r#""gitOperation""#,
        r#""backgroundTaskId":"b1","gitOperation""#,
    );
    let call = only_call(Agent::Claude, &launched);
    assert_eq!(call.ended, None);

    let text = format!(
        "<task-notification>\n<tool-use-id>{}</tool-use-id>\n<status>completed</status>",
        call.id
    );
    let notice =
        json!({"type": "queue-operation", "timestamp": on_the_day("05:30:00"), "content": text});
    assert_eq!(
        only_call(Agent::Claude, &followed_by(&launched, &notice)).ended,
        Some(on_the_day("05:30:00"))
    );
}

#[test]
fn a_claude_fork_does_not_own_the_calls_it_copied() {
    let copied: Vec<&str> = CLAUDE
        .lines()
        .filter(|line| !line.contains("call-started"))
        .collect();
    let fork = copied.join("\n").replace("e832577c", "00000000");
    let [call] = calls_in(Agent::Claude, &[fork.as_bytes(), CLAUDE.as_bytes()])
        .unwrap()
        .try_into()
        .unwrap();
    assert!(call.session.as_str().starts_with("e832577c"));
    assert_eq!(call.admitted, Some(on_the_day("05:24:49.773")));
}

#[test]
fn commands_that_never_ran_or_that_the_user_typed_are_no_calls() {
    for (agent, transcript) in [
        (
            Agent::Claude,
            CLAUDE.replace(
                r#""sandboxed":false"#,
                r#""toolDenialKind":"permission-rule""#,
            ),
        ),
        (
            Agent::Codex,
            CODEX.replace(r#""status":"completed""#, r#""status":"declined""#),
        ),
        (
            Agent::Codex,
            CODEX.replace("unified_exec_startup", "user_shell"),
        ),
    ] {
        assert_eq!(calls_in(agent, &[transcript.as_bytes()]).unwrap(), []);
    }
}

#[test]
fn half_a_surrogate_pair_in_a_result_is_no_fault() {
    // JavaScript leaves one wherever it cuts a long output inside an emoji.
    for (agent, transcript) in CAPTURED {
        let cut = transcript
            .replace("1 deletion", r"\ud83d")
            .replace("No match", r"\ud83d")
            .replace("(no output)", r"\ud83d");
        assert_ne!(cut, transcript);
        assert_eq!(
            only_call(agent, &cut).ended,
            only_call(agent, transcript).ended
        );
    }
}

#[test]
fn a_line_past_the_limit_is_refused() {
    let error = calls_in(
        Agent::Omp,
        &[&vec![b'{'; crate::store::log::LINE_LIMIT + 1]],
    )
    .unwrap_err();
    assert!(
        error
            .to_string()
            .ends_with("0.jsonl: line 1 is longer than 64 MiB"),
        "{error}"
    );
}

fn captured() -> impl Strategy<Value = (Agent, &'static str)> {
    prop::sample::select(&CAPTURED[..])
}

fn window(call: &CommitCall) -> (&str, Timestamp, Option<Timestamp>) {
    (call.session.as_str(), call.made, call.ended)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_transcript_can_be_read_at_any_moment_of_its_writing((agent, whole) in captured(), cut: prop::sample::Index) {
        let finished = only_call(agent, whole);
        for call in calls_in(agent, &[&whole.as_bytes()[..cut.index(whole.len())]]).unwrap() {
            prop_assert_eq!((&call.id, call.made), (&finished.id, finished.made));
            prop_assert!(call.ended.is_none() || call.ended == finished.ended);
        }
    }

    #[test]
    fn a_torn_line_is_refused_by_its_number((agent, whole) in captured(), torn: prop::sample::Index, cut: prop::sample::Index) {
        let mut lines: Vec<&[u8]> = whole.lines().map(str::as_bytes).collect();
        let torn = torn.index(lines.len());
        lines[torn] = &lines[torn][..1 + cut.index(lines[torn].len() - 1)];
        let error = calls_in(agent, &[&[lines.join(&b'\n'), vec![b'\n']].concat()]).unwrap_err().to_string();
        prop_assert!(error.contains(&format!("0.jsonl: line {}: ", torn + 1)), "{error}");
    }

    #[test]
    fn line_ends_spacing_key_order_and_unknown_records_change_nothing(
        (agent, whole) in captured(), bom: bool, end in "\r?\n\n?", chatter in "(commit|\"toolCall\"|\\PC){0,9}",
    ) {
        let unknown = json!({"type": "unheard-of", "message": chatter, "timestamp": 1});
        let respelled = |line| format!("{:#}", serde_json::from_str::<Value>(line).unwrap()).replace('\n', "");
        let body: String = whole.lines().map(|line| format!("{}{end}{unknown}{end}", respelled(line))).collect();
        let (saved, clean) = (only_call(agent, &format!("{}{body}", if bom { "\u{feff}" } else { "" })), only_call(agent, whole));
        prop_assert_eq!(window(&saved), window(&clean));
    }

    #[test]
    fn a_changed_byte_is_read_or_refused_by_name((agent, whole) in captured(), place: prop::sample::Index, byte: u8) {
        let mut bytes = whole.as_bytes().to_vec();
        *place.get_mut(&mut bytes) = byte;
        match calls_in(agent, &[&bytes]) {
            Ok(calls) => prop_assert!(calls.len() <= 1),
            Err(error) => prop_assert!(error.to_string().contains("0.jsonl: line "), "{error}"),
        }
    }
}
