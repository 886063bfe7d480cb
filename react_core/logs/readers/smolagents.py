"""smolagents' memory, as its steps or as the messages that it writes them to."""

import re

from react_core.json_text import parse_literal
from react_core.logs import make
from react_core.logs.log import Log
from react_core.logs.logged import STEP_LIMIT, End, LoggedMessage, LoggedRun, Messages
from react_core.logs.merging import Chat
from react_core.logs.providers.common import Item, Json, as_dict, content_text, dicts_in, text_of
from react_core.logs.splitting import runs_of

_RESPONSE = re.compile(r"(?:Call id: .*\n)?(Observation|Error):\n")
_ANSWERS = re.compile(r'(?:"|\\n)final_answer\(')
_LAST_OUTPUT = "Last output from code snippet:\n"
# A step's messages come in this order, and any of them may be missing.
_ORDER = ["model_output", "tool_calls", "observations", "error"]
EMPTY = dict.fromkeys(_ORDER)
AT_LIMIT = "Reached max steps."


def read(log: Log) -> list[LoggedRun]:
    if records := log.records(lambda each: any(map(_is_action, _steps(each)))):
        steps = [step for each in records for step in _steps(each)]
    else:
        records = log.records(lambda each: each.get("role") in ("tool-call", "tool-response"))
        steps = _as_steps(list(records))
    return runs_of(chat_of(steps, log.line_at(first.start)) for first in records[:1])


def chat_of(steps: list[Item], line: int) -> Chat:
    chat = Chat(line=line)
    for step in steps:
        for sent in dicts_in(step.get("model_input_messages"))[:1]:
            if sent.get("role") == "system":
                chat.instructions = content_text(sent.get("content"))
        if "system_prompt" in step:
            chat.instructions = text_of(step["system_prompt"])
        elif "task" in step:
            chat.messages.append(make.words("user", step["task"]))
        elif "plan" in step:
            chat.messages.append(make.mark("message", text_of(step["plan"])))
        elif "managed_agent" in step:
            chat.messages.append(
                make.sub_agent(chat_of(dicts_in(step["managed_agent"]), line).messages)
            )
        elif _is_action(step):
            chat.messages += _action(step)
    return chat


def _steps(record: Item) -> list[Item]:
    """A `RunResult` has them under `steps`."""
    return dicts_in(record.get("steps")) or [record]


def _is_action(step: Item) -> bool:
    return "model_output" in step and "observations" in step


def _as_steps(messages: list[Item]) -> list[Item]:
    steps: list[Json] = [{}]
    for message in messages:
        role, text = text_of(message.get("role")), content_text(message.get("content"))
        if role == "system":
            steps.append({"system_prompt": text})
        elif role == "user":
            is_task = text.startswith("New task:\n") or not any("task" in step for step in steps)
            steps.append({"task" if is_task else "plan": text.removeprefix("New task:\n")})
        else:
            label, last = _RESPONSE.match(text), steps[-1]
            key = "error" if label and label[1] == "Error" else "observations"
            key = {"assistant": "model_output", "tool-call": "tool_calls"}.get(role, key)
            is_own = key != "error" or text.startswith("Call id") or not last.get("tool_calls")
            if not (_is_action(last) and is_own) or any(map(last.get, _ORDER[_ORDER.index(key) :])):
                steps.append(dict(EMPTY))
            text = text[label.end() :] if label else text
            calls = key == "tool_calls" and parse_literal(text.removeprefix("Calling tools:\n"))
            steps[-1][key] = calls or text
    return list(steps)


def _action(step: Item) -> Messages:
    said, error = as_dict(step.get("model_output_message")), step.get("error")
    kind, answer = as_dict(error).get("type"), text_of(step.get("action_output"))
    error = text_of(as_dict(error).get("message", error))
    if error.startswith(AT_LIMIT):
        reason = "The log ends at max_steps, where the model was asked for a last answer."
        return [make.end(End("limit", reason, answer) if answer else STEP_LIMIT)]
    if kind == "AgentGenerationError":
        return [make.end(End("refused", f"The log ends with {error}"))]
    # A step whose tool raised has its calls only in the model's own message.
    listed = dicts_in(step.get("tool_calls")) or dicts_in(said.get("tool_calls"))
    text = content_text(step.get("model_output") or said.get("content"))
    if not listed and error.startswith(("Error in code parsing", "Error while parsing")):
        return [make.mark("refused-reply", text), make.mark("error", error)]
    if not listed:
        return [make.mark("error" if error else "message", text, error)] if text or error else []
    reply = make.joined([make.words("assistant", text), *map(_call, listed)])
    calls, messages = reply.calls, make.logged([reply], step.get("token_usage"))
    output = "\n".join(filter(None, [text_of(step.get("observations")), error]))
    # The results of several calls are joined, a line each if none has a line break of its own.
    results = [output] if len(calls) == 1 else [] if error else output.split("\n")
    if len(results) != len(calls):
        return messages + [make.unknown_result(call.id, [output]) for call in calls]
    if error or step.get("observations") is not None:
        messages += [make.result(r, c.id, "", error) for c, r in zip(calls, results, strict=True)]
    # Only the later versions say which step was the last.
    answers = calls[-1].tool == "final_answer" or _ANSWERS.search(calls[-1].arguments)
    if step.get("is_final_answer", answers and not error):
        given = text_of(as_dict(calls[-1].decoded().input).get("answer"))
        messages.append(make.submitted(answer or output.rpartition(_LAST_OUTPUT)[2] or given))
    return messages


def _call(entry: Item) -> LoggedMessage:
    function = as_dict(entry.get("function")) or entry
    name, given = text_of(function.get("name")), function.get("arguments")
    if not isinstance(given, dict):
        key = {"python_interpreter": "code", "final_answer": "answer"}.get(name, "input")
        named = name != "python_interpreter" and as_dict(parse_literal(text_of(given)))
        given = named or {key: given}
    return make.call(name, given, entry.get("id"))
