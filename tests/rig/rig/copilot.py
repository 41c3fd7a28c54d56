"""GitHub Copilot CLI."""

import re
from pathlib import Path
from typing import Any

from . import anthropic_wire
from .script import Model, Step

FAILURE = re.compile(r"Denied by preToolUse hook|Permission denied because|Failed to |No match found")


def respond(path: str, request: dict[str, Any], model: Model) -> tuple[str, str]:
    """Copilot CLI marks no result as an error, so its text has to tell."""
    for message in request.get("messages", []):
        for block in message["content"] if isinstance(message["content"], list) else []:
            if block.get("type") == "tool_result" and FAILURE.match(anthropic_wire.text_of(block.get("content", ""))):
                block["is_error"] = True
    return anthropic_wire.respond(path, request, model)


def translate(step: Step, model: Model) -> tuple[str, Any]:
    if "shell" in step:
        return "bash", {"command": step["shell"], "description": "scripted"}
    if "subagent" in step:
        task = {"name": "scripted", "description": "scripted", "agent_type": "general-purpose"}
        return "task", {**task, "prompt": model.register(step["subagent"])}
    if "read" in step:
        return "view", {"path": str(model.cwd / step["read"])}
    if "write" in step:
        return "create", {"path": str(model.cwd / step["write"]), "file_text": step["content"]}
    return "edit", {"path": str(model.cwd / step["edit"]), "old_str": step["old"], "new_str": step["new"]}


def launch(home: Path, cwd: Path, url: str, prompt: str, extra: list[str]) -> tuple[list[str], dict[str, str]]:
    provider = {"TYPE": "anthropic", "BASE_URL": url, "API_KEY": "scripted"}
    env = {f"COPILOT_PROVIDER_{name}": value for name, value in provider.items()}
    # Only the value "true" also trusts the folder, without which no hook is loaded.
    env |= {"COPILOT_ALLOW_ALL": "true", "COPILOT_OFFLINE": "true", "COPILOT_MODEL": "claude-sonnet-4.5"}
    return ["copilot", "-p", prompt, *extra], env


def interactive(home: Path, cwd: Path, argv: list[str]) -> list[str]:
    """Returns `argv` for the terminal UI."""
    return ["-i" if word == "-p" else word for word in argv]
