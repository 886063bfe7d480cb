"""smolagents' memory, as its steps or as the messages that it writes them to."""

import re

from react_core.json_text import dump
from react_core.logs.chat import Chat, logged, runs_of
from react_core.logs.literals import parse_literal
from react_core.logs.log import Log
from react_core.logs.logged import (
    STEP_LIMIT,
    End,
    LoggedMessage,
    LoggedRun,
    ended,
    mark,
    submitted,
    unknown_result,
)
from react_core.logs.providers.common import Item, as_dict, content_text, dicts_in, text_of
from react_core.messages import Call, Message

_RESPONSE = re.compile(r"(?:Call id: .*\n)?(Observation|Error):\n")
_ANSWERS = re.compile(r'(?:"|\\n)final_answer\(')
_LAST_OUTPUT = "Last output from code snippet:\n"


def read(log: Log) -> list[LoggedRun] | None:
    if records := log.records(lambda each: any(map(_is_action, _steps(each)))):
        steps = [(step, lines[:1]) for each, lines in records for step in _steps(each)]
    elif records := log.records(lambda each: each.get("role") in ("tool-call", "tool-response")):
        steps = [(step, records[0][1][:1]) for step in _as_steps([each for each, _ in records])]
    else:
        return None
    chat = Chat(lines=[line for _, lines in records for line in lines])
    for step, lines in steps:
        for sent in dicts_in(step.get("model_input_messages"))[:1]:
            if sent.get("role") == "system":
                chat.instructions = content_text(sent.get("content"))
        if "system_prompt" in step:
            chat.instructions = text_of(step["system_prompt"])
        elif "task" in step:
            chat.messages.append(LoggedMessage("user", text_of(step["task"]), lines=lines))
        elif "plan" in step:
            chat.messages.append(mark("message", text_of(step["plan"]), lines))
        elif _is_action(step):
            chat.messages += _action(step, lines)
    return runs_of([chat])


def _steps(record: Item) -> list[Item]:
    """A `RunResult` has them under `steps`."""
    return dicts_in(record.get("steps")) or [record]


def _is_action(step: Item) -> bool:
    return "model_output" in step and "observations" in step


def _as_steps(messages: list[Item]) -> list[Item]:
    steps: list[dict[str, object]] = []
    for message in messages:
        role, text = message.get("role"), content_text(message.get("content"))
        if role == "system":
            steps.append({"system_prompt": text})
        elif role == "user":
            is_task = text.startswith("New task:\n") or not any("task" in step for step in steps)
            steps.append({"task" if is_task else "plan": text.removeprefix("New task:\n")})
        else:
            label = _RESPONSE.match(text)
            key = "error" if label and label[1] == "Error" else "observations"
            key = {"assistant": "model_output", "tool-call": "tool_calls"}.get(text_of(role), key)
            # A step's messages come in this order, and any of them may be missing.
            order = ["model_output", "tool_calls", "observations", "error"]
            last = steps[-1] if steps else {}
            is_own = key != "error" or text.startswith("Call id") or not last.get("tool_calls")
            if not (_is_action(last) and is_own) or any(map(last.get, order[order.index(key) :])):
                last = {"model_output": None, "observations": None}
                steps.append(last)
            text = text[label.end() :] if label else text
            calls = key == "tool_calls" and parse_literal(text.removeprefix("Calling tools:\n"))
            last[key] = calls or text
    return list(steps)


def _action(step: Item, lines: list[int]) -> list[LoggedMessage]:
    said, error = as_dict(step.get("model_output_message")), step.get("error")
    kind = as_dict(error).get("type")
    error = text_of(as_dict(error).get("message", error))
    if kind == "AgentMaxStepsError":
        answer = step.get("action_output")
        reason = "The log ends at max_steps, where the model was asked for a last answer."
        return [ended(End("limit", reason, text_of(answer)) if answer else STEP_LIMIT, lines)]
    if kind == "AgentGenerationError":
        return [ended(End("refused", f"The log ends with {error}"), lines)]
    # A step whose tool raised has its calls only in the model's own message.
    listed = dicts_in(step.get("tool_calls")) or dicts_in(said.get("tool_calls"))
    text = content_text(step.get("model_output") or said.get("content"))
    if not listed:
        return [mark("error" if error else "message", f"{text}\n{error}".strip(), lines)]
    calls = tuple(map(_call, listed))
    messages = logged([Message("assistant", text, calls)], lines, step.get("token_usage"))
    output = "\n".join(filter(None, [text_of(step.get("observations")), error]))
    # The results of several calls are joined, a line each if none has a line break of its own.
    results = [output] if len(calls) == 1 else [] if error else output.split("\n")
    if len(results) != len(calls):
        return messages + [unknown_result(call.id, [output], lines) for call in calls]
    if error or step.get("observations") is not None:
        messages += [
            LoggedMessage("tool", result, call_id=call.id, failed=bool(error), lines=lines)
            for call, result in zip(calls, results, strict=True)
        ]
    # Only the later versions say which step was the last.
    answers = calls[-1].tool == "final_answer" or _ANSWERS.search(calls[-1].arguments)
    if step.get("is_final_answer", answers and not error):
        answer = text_of(step.get("action_output")) or output.rpartition(_LAST_OUTPUT)[2]
        answer = answer or text_of(as_dict(calls[-1].decoded().input).get("answer"))
        messages.append(ended(submitted(answer), lines))
    return messages


def _call(entry: Item) -> Call:
    function = as_dict(entry.get("function")) or entry
    name, given = text_of(function.get("name")), function.get("arguments")
    if not isinstance(given, dict):
        key = {"python_interpreter": "code", "final_answer": "answer"}.get(name, "input")
        given = (key != "code" and as_dict(parse_literal(text_of(given)))) or {key: given}
    return Call(name, dump(given), text_of(entry.get("id")))
