"""The trajectories of SWE-agent and mini-swe-agent. A command in a reply's text becomes a call."""

import re
from dataclasses import replace

from react_core.logs import labels, make
from react_core.logs.log import Log
from react_core.logs.logged import INTERRUPTED, End, LoggedMessage, LoggedRun, Messages
from react_core.logs.merging import Chat
from react_core.logs.providers import read_item
from react_core.logs.providers.common import Item, as_dict, as_list, content_text, dicts_in, text_of
from react_core.logs.splitting import runs_of

# SWE-agent's own commands. Anything else goes to the shell.
_COMMAND = re.compile(
    r"(open|goto|scroll_up|scroll_down|create|edit|insert|set_cursors|submit|search_dir"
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


def read(log: Log) -> list[LoggedRun]:
    records = log.records(lambda record: bool(_attempts(record)))
    return runs_of(
        _chat(each, log.line_at(one.start)) for one in records for each in _attempts(one)
    )


def _attempts(record: Item) -> list[Item]:
    def is_step(entry: Item) -> bool:
        return entry.keys() >= {"role", "agent"} and ("action" in entry or "message_type" in entry)

    listed = dicts_in(record.get("attempts")) or [record]
    return [each for each in listed if any(map(is_step, dicts_in(each.get("history"))))]


def _chat(record: Item, line: int) -> Chat:
    chat, steps = Chat(line=line), dicts_in(record.get("trajectory"))
    messages, to_come = chat.messages, steps[::-1]
    for entry in dicts_in(record["history"]):
        text, action = content_text(entry.get("content")), text_of(entry.get("action")).strip()
        last = messages[-1] if messages else make.words("")
        if entry.get("is_demo"):
            chat.notes.append("The demonstration in the prompt is left out.")
        elif entry.get("role") != "assistant":
            id, said = (
                as_list(entry.get("tool_call_ids") or "")[0],
                make.words(entry.get("role"), text),
            )
            said = make.mark("error", text) if last.mark else said
            messages.append(make.result(text, id, "", _FAILED.match(text)) if last.calls else said)
        else:
            _add_retries(chat, to_come, action)
            if entry.get("tool_calls"):
                messages += make.logged(read_item(entry))
            elif action and not re.match("exit_(?!forfeit)", action):
                messages.append(_command(chat, make.words("assistant", text), action))
            else:  # the loop's own words as it gives up, or a reply that it refused
                messages.append(make.mark("error", text))
    # Early versions leave the last result out of the history.
    if messages and messages[-1].calls and steps and "observation" in steps[-1]:
        messages.append(make.words("tool", steps[-1]["observation"]))
    chat.notes.sort()
    messages += _exit(as_dict(record.get("info")))
    return chat


def _add_retries(chat: Chat, steps: list[Item], action: str) -> None:
    """Only the trajectory has a reply that was asked for again. `steps` has the next one last."""
    actions = [text_of(step.get("action")).strip() for step in steps[:-21:-1]]
    for tried in actions[: actions.index(action)] if action in actions else ():
        text, seen = map(text_of, map(steps.pop().get, ("response", "observation")))
        if tried and seen:
            chat.messages.append(_command(chat, make.words("assistant", text), tried))
            chat.messages.append(make.result(seen, "", failed=_FAILED.match(seen)))
        else:
            chat.messages.append(make.mark("refused-reply", text, tried * (tried not in text)))
    del steps[len(steps) - (action in actions) :]


def _command(chat: Chat, reply: LoggedMessage, command: str, tool: str = "") -> LoggedMessage:
    chat.notes.append(_TEXT_MODE)
    tool = tool or (found[1] if (found := _COMMAND.match(command)) else "bash")
    call = make.call(tool, {"command": command}, f"call_{len(chat.messages)}")
    return replace(reply, calls=call.calls, partial=False)


def _exit(info: Item) -> Messages:
    status, submission = text_of(info.get("exit_status")), text_of(info.get("submission"))
    if status.lower() in ("", "submitted"):
        return [make.submitted(submission)] if status else []
    end = End.at(status, f"The log ends with the status {status}.")
    if end.how == "crashed" and re.search("Exceeded|cost|time", status):
        end = end._replace(how="limit")
    # At a limit, SWE-agent submits whatever has been changed.
    end = end._replace(answer=submission) if status.startswith("submitted (") else end
    return [make.end(INTERRUPTED if "Interrupt" in status else end)]


def read_mini(log: Log) -> list[LoggedRun]:
    if records := log.records(_is_mini):
        return runs_of(
            _mini_chat(each, log.line_at(each.start)) for each in filter(_is_mini, records)
        )
    records = log.records(_is_mini_result)  # the first versions saved only the messages
    return runs_of(_mini_chat({"messages": records}, log.line_at(r.start)) for r in records[:1])


def _is_mini(record: Item) -> bool:
    is_named = text_of(record.get("trajectory_format")).startswith("mini-swe-agent")
    return is_named or any(map(_is_mini_result, dicts_in(record.get("messages"))))


def _is_mini_result(entry: Item) -> bool:
    is_users = entry.get("role") == "user"
    return is_users and content_text(entry.get("content")).startswith("<returncode>")


def _mini_chat(record: Item, line: int) -> Chat:
    info, entries = as_dict(record.get("info")), dicts_in(record.get("messages"))
    model = as_dict(as_dict(info.get("config")).get("model")).get("model_name")
    chat, started = Chat(line=line, model=text_of(model)), False
    for entry in entries:
        extra, is_last = as_dict(entry.get("extra")), entry is entries[-1]
        response, why = as_dict(extra.get("response")), text_of(extra.get("interrupt_type"))
        own = make.logged(read_item(entry), entry.get("usage") or response.get("usage"))
        last = chat.messages[-1] if chat.messages else make.words("")
        role, text = own[0].role if own else "", "".join([message.text for message in own])
        if role == "assistant" and not any(message.calls for message in own):
            given = [text_of(each.get("command")) for each in dicts_in(extra.get("actions"))]
            if len(commands := given or _BLOCK.findall(text)) == 1:
                own = [_command(chat, replace(own[-1], text=text), commands[0].strip(), "bash")]
            else:
                own = [make.mark("refused-reply", text)]
        elif role in ("user", "exit") and len(last.calls) == 1:
            if is_last and not info and _FINAL_OUTPUT.search(last.calls[0].arguments):
                info = {"exit_status": "Submitted", "submission": text}
            # The last message is the submission, or else says why the run stopped.
            is_result = role == "user" or info.get("exit_status") == "Submitted"
            failed = text.startswith("The last command <command>")
            own = [make.result(text, last.calls[0].id, "", failed)] if is_result else []
        elif _is_mini_result(entry):
            raise labels.unknown_form(line)
        elif role == "exit" or (role == "user" and is_last and not text):
            own = []
        elif role == "user" and why == "FormatError":  # only `extra` has the reply
            reply = read_item(response) or [make.words("assistant", extra.get("model_response"))]
            calls = [f"{call.tool} {call.arguments}" for each in reply for call in each.calls]
            own = [
                make.mark("refused-reply", *(each.text for each in reply), *calls),
                make.mark("error", text),
            ]
        elif role == "user" and (started or why):
            own = [make.mark("message" if why.startswith("User") else "error", text)]
        started = started or any(message.role not in ("system", "user") for message in own)
        chat.messages += own
    chat.messages += _exit(info)
    return chat
