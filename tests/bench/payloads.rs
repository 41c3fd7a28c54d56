//! The events that each agent sends for one tool call.

use std::path::Path;

use serde_json::{Value, json};

pub enum Tool<'a> {
    Read,
    Write(&'a str),
    Shell(&'a str),
}

/// The event before the call, then those after it.
pub fn of(agent: &str, session: &str, repo: &Path, id: &str, tool: &Tool<'_>) -> Vec<Value> {
    let content = crate::stage::source(0);
    let (name, input) = match (agent, tool) {
        ("claude", Tool::Read) => ("Read", json!({"file_path": repo.join("Cargo.toml")})),
        ("claude", Tool::Write(path)) => (
            "Write",
            json!({"file_path": repo.join(path), "content": content}),
        ),
        ("codex", Tool::Read) => ("Bash", json!({"command": "cat Cargo.toml"})),
        ("codex", Tool::Write(path)) => (
            "apply_patch",
            json!({"command": format!("*** Begin Patch\n*** Update File: {path}\n@@\n-a\n+b\n*** End Patch")}),
        ),
        ("copilot", Tool::Read) => ("Read", json!({"path": repo.join("Cargo.toml")})),
        ("copilot", Tool::Write(path)) => (
            "Write",
            json!({"path": repo.join(path), "file_text": content}),
        ),
        ("claude" | "codex" | "copilot", Tool::Shell(command)) => {
            ("Bash", json!({"command": command}))
        }
        ("gemini", Tool::Read) => ("read_file", json!({"file_path": "Cargo.toml"})),
        ("gemini", Tool::Write(path)) => {
            ("write_file", json!({"file_path": path, "content": content}))
        }
        ("gemini", Tool::Shell(command)) => ("run_shell_command", json!({"command": command})),
        (_, Tool::Read) => ("read", json!({"path": "Cargo.toml"})),
        (_, Tool::Write(path)) => (
            "write",
            json!({"path": path, "filePath": path, "content": content}),
        ),
        (_, Tool::Shell(command)) => ("bash", json!({"command": command})),
    };
    let transcript = repo.with_file_name(format!("{session}.jsonl"));
    let events: &[&str] = match agent {
        // The registration's matcher leaves out reads.
        "claude" | "copilot" if matches!(tool, Tool::Read) => &["PreToolUse"],
        // So do the plugins.
        "omp" | "pi" if matches!(tool, Tool::Read) => &["tool_call"],
        "opencode" if matches!(tool, Tool::Read) => &["before"],
        "claude" | "codex" | "copilot" => &["PreToolUse", "PostToolUse"],
        "gemini" => &["BeforeTool", "AfterTool"],
        "omp" | "pi" => &["tool_call", "tool_result"],
        _ => &["before", "after"],
    };
    let payload = |event: &&str| match agent {
        "omp" | "pi" => json!({
            "event": {"type": event, "toolName": name, "toolCallId": id, "input": input},
            "ctx": {"project": repo, "cwd": repo, "sessionId": session, "sessionFile": transcript},
        }),
        "opencode" => {
            json!({"hook": event, "directory": repo, "sessionID": session, "rootID": session, "tool": name, "callID": id, "args": input})
        }
        _ => json!({
            "hook_event_name": event, "session_id": session, "cwd": repo, "transcript_path": transcript, "tool_name": name,
            "tool_input": input, "tool_use_id": (agent != "gemini").then_some(id),
        }),
    };
    events.iter().map(payload).collect()
}
