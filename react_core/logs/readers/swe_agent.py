"""The trajectories of SWE-agent and mini-swe-agent. A command in a reply's text becomes a call."""

import re
from dataclasses import replace

from react_core.errors import InputError
from react_core.json_text import dump
from react_core.logs.chat import CALLS_AS_TEXT, Chat, logged, runs_of
from react_core.logs.log import Log
from react_core.logs.logged import (
    INTERRUPTED,
    End,
    LoggedMessage,
    LoggedRun,
    ended,
    mark,
    submitted,
)
from react_core.logs.providers import read_item
from react_core.logs.providers.common import Item, as_dict, content_text, dicts_in, text_of
from react_core.messages import Call

# SWE-agent's own commands. Anything else goes to the shell.
_COMMAND = re.compile(
    r"\s*+(open|goto|scroll_up|scroll_down|create|edit|insert|set_cursors|submit|search_dir"
    r"|search_file|find_file|filemap|str_replace_editor|exit_forfeit)(?!\S)"
)
# It keeps no exit codes, so only these first lines show that a command failed.
_FAILED = re.compile(
    r"(?:OBSERVATION:\n)?(?:Your proposed edit has introduced|No replacement was performed"
    r"|Traceback \(most|EXECUTION TIMED OUT|The command .* was cancelled|File \S+ not found"
    r"|[\w./-]++: .*(?:\[Errno \d+\]|command not found|No such file or directory))"
)
_BLOCK = re.compile(r"```(?:bash|mswea_bash_command)\s*\n(.*?)\n```", re.DOTALL)
_FINAL_OUTPUT = re.compile("COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT|MINI_SWE_AGENT_FINAL_OUTPUT")
_TEXT_MODE = "Each command was written in the reply's text, and is shown as a call."


def read(log: Log) -> list[LoggedRun] | None:
    records = log.records(lambda each: any(map(_is_trajectory, _attempts(each))))
    chats = [
        _chat(attempt, lines)
        for record, lines in records
        for attempt in filter(_is_trajectory, _attempts(record))
    ]
    return runs_of(chats) if chats else None


def _attempts(record: Item) -> list[Item]:
    return dicts_in(record.get("attempts")) or [record]


def _is_trajectory(record: Item) -> bool:
    history = dicts_in(record.get("history"))
    return any(entry.keys() >= {"role", "agent"} for entry in history) and any(
        "action" in entry or "message_type" in entry for entry in history
    )


def _chat(record: Item, lines: list[int]) -> Chat:
    chat, line = Chat(lines=list(lines)), lines[:1]
    messages = chat.messages
    for entry in dicts_in(record["history"]):
        text, action = content_text(entry.get("content")), text_of(entry.get("action"))
        last = messages[-1] if messages else LoggedMessage("")
        if entry.get("is_demo"):
            chat.notes[:] = sorted({*chat.notes, "The demonstration in the prompt is left out."})
        elif entry.get("role") != "assistant":
            ids = entry.get("tool_call_ids")
            id = text_of(ids[0]) if isinstance(ids, list) and ids else ""
            role = "tool" if last.calls else text_of(entry.get("role"))
            failed = bool(last.calls and _FAILED.match(text))
            said = LoggedMessage(role, text, call_id=id, failed=failed, lines=line)
            messages.append(mark("error", text, line) if last.mark else said)
        elif entry.get("tool_calls"):
            messages += logged(read_item(entry) or [], line)
        elif action.strip() and not re.match(r"exit_(?!forfeit)", action):
            tool = found[1] if (found := _COMMAND.match(action)) else "bash"
            messages.append(_command(text, tool, action.strip(), len(messages), line))
            chat.notes[:] = sorted({*chat.notes, _TEXT_MODE})
        else:  # the loop's own words as it gives up, or a reply that it refused
            messages.append(mark("error", text, line))
    info, steps = as_dict(record.get("info")), dicts_in(record.get("trajectory"))
    # Early versions leave the last result out of the history.
    if messages and messages[-1].calls and steps and "observation" in steps[-1]:
        messages.append(LoggedMessage("tool", text_of(steps[-1]["observation"]), lines=line))
    messages += _exit(info, line)
    return chat


def _command(text: str, tool: str, command: str, place: int, lines: list[int]) -> LoggedMessage:
    call = Call(tool, dump({"command": command}), f"call_{place}")
    return LoggedMessage("assistant", text, (call,), lines=lines)


def _exit(info: Item, lines: list[int]) -> list[LoggedMessage]:
    status, submission = text_of(info.get("exit_status")), text_of(info.get("submission"))
    reason = f"The log ends with the status {status}."
    if status.lower() == "submitted":
        end = submitted(submission)
    elif re.search("Interrupt", status):
        end = INTERRUPTED
    elif re.search("ContextWindow|exit_context|exit_api|API|BadRequest|RateLimit", status):
        end = End("refused", reason)
    else:
        end = End("limit" if re.search("Exceeded|cost|time", status) else "crashed", reason)
    # At a limit, SWE-agent submits whatever has been changed.
    end = end._replace(answer=submission) if status.startswith("submitted (") else end
    return [ended(end, lines)] if status else []


def read_mini(log: Log) -> list[LoggedRun] | None:
    if records := log.records(_is_mini):
        return runs_of([_mini_chat(each, lines) for each, lines in records if _is_mini(each)])
    if records := log.records(_is_mini_result):  # the first versions saved only the messages
        lines = [line for _, own in records for line in own]
        return _mini_chat({"messages": [each for each, _ in records]}, lines).runs()
    return None


def _is_mini(record: Item) -> bool:
    is_named = text_of(record.get("trajectory_format")).startswith("mini-swe-agent")
    return is_named or any(map(_is_mini_result, dicts_in(record.get("messages"))))


def _is_mini_result(entry: Item) -> bool:
    is_users = entry.get("role") == "user"
    return is_users and content_text(entry.get("content")).startswith("<returncode>")


def _mini_chat(record: Item, lines: list[int]) -> Chat:
    info, line = as_dict(record.get("info")), lines[:1]
    model = as_dict(as_dict(info.get("config")).get("model")).get("model_name")
    chat = Chat(lines=list(lines), model=text_of(model))
    messages, entries = chat.messages, dicts_in(record.get("messages"))
    has_submitted = info.get("exit_status") == "Submitted"
    started = False
    for entry in entries:
        extra, is_last = as_dict(entry.get("extra")), entry is entries[-1]
        usage = entry.get("usage") or as_dict(extra.get("response")).get("usage")
        own = logged(read_item(entry) or [], line, usage)
        waiting = messages[-1].calls if messages else ()
        text = "".join([message.text for message in own])
        if not own:
            continue
        if own[0].role == "assistant" and not any(message.calls for message in own):
            given = [text_of(each.get("command")) for each in dicts_in(extra.get("actions"))]
            commands = given or _BLOCK.findall(text)
            if len(commands) == 1:
                reply = _command(text, "bash", commands[0].strip(), len(messages), line)
                own = [replace(reply, tokens=own[-1].tokens, reasoning=own[-1].reasoning)]
                chat.notes[:] = [_TEXT_MODE]
            else:
                own = [mark("error", f"The loop refused this reply:\n{text}", line)]
        elif own[0].role in ("user", "exit") and len(waiting) == 1:
            if is_last and not info and _FINAL_OUTPUT.search(waiting[0].arguments):
                info, has_submitted = {"exit_status": "Submitted", "submission": text}, True
            # The last message is the submission, or else says why the run stopped.
            is_result = has_submitted or own[0].role == "user"
            failed = text.startswith("The last command <command>")
            result = LoggedMessage("tool", text, call_id=waiting[0].id, failed=failed, lines=line)
            own = [result] if is_result else []
        elif _is_mini_result(entry):
            raise InputError(f"line {line[0] + 1}: {CALLS_AS_TEXT}")
        elif own[0].role == "exit" or (own[0].role == "user" and is_last and not text):
            own = []
        elif own[0].role == "user" and (started or extra.get("interrupt_type")):
            refused = text_of(extra.get("model_response"))
            is_users = text_of(extra.get("interrupt_type")).startswith("User")
            own = [mark("message" if is_users else "error", f"{refused}\n{text}".strip(), line)]
        started = started or any(message.role not in ("system", "user") for message in own)
        messages += own
    messages += _exit(info, line)
    return chat
