"""What evaluation harnesses save: ATIF trajectories, and Inspect's logs as JSON."""

import re
from typing import Any, get_args

from react_core.logs import make
from react_core.logs.log import Log
from react_core.logs.logged import INTERRUPTED, STEP_LIMIT, End, LoggedRun, Messages
from react_core.logs.merging import Chat
from react_core.logs.providers import read_item, tools_of
from react_core.logs.providers.common import Item, as_dict, content_text, dicts_in, text_of
from react_core.logs.splitting import runs_of
from react_core.run import LogEnding, MarkKind

# The tools with which these harnesses' agents say that they are done.
_SUBMIT_TOOLS = ("submit", "finish", "mark_task_complete")
_HANDED_BACK = re.compile(r"The \S+ agent (?:has completed its work|exceeded its)")


def read_atif(log: Log) -> list[LoggedRun]:
    records = filter(_is_atif, log.records(_is_atif))
    return runs_of(_atif_chat(record, log.line_at(record.start)) for record in records)


def _is_atif(record: Item) -> bool:
    return text_of(record.get("schema_version")).startswith("ATIF")


def _atif_chat(trajectory: Item, line: int) -> Chat:
    agent, steps = as_dict(trajectory.get("agent")), dicts_in(trajectory.get("steps"))
    chat = Chat.of_request(
        {"tools": agent.get("tool_definitions"), "model": agent.get("model_name")}
    )
    chat.line, messages, started = line, chat.messages, False
    inner = {
        text_of(each.get("trajectory_id")): make.sub_agent(_atif_chat(each, line).messages)
        for each in dicts_in(trajectory.get("subagent_trajectories"))
    }
    replies = [step for step in steps if step.get("source") == "agent"]
    is_text = all(step.get("observation") and not step.get("tool_calls") for step in replies)
    for step in steps:
        text, extra = content_text(step.get("message")), as_dict(step.get("extra"))
        source, results = (
            step.get("source"),
            dicts_in(as_dict(step.get("observation")).get("results")),
        )
        seen = [content_text(each.get("content")) for each in results]
        if source == "agent" and is_text:
            messages += [
                make.words("assistant", text),
                make.words("user", "Observation: " + "\n".join(seen)),
            ]
        elif source == "agent" or step.get("tool_calls"):
            started = True
            given = [r for r in results if r.get("content") is not None or r.get("source_call_id")]
            messages += _atif_reply(step, given)
        elif extra.get("mark") in get_args(MarkKind):
            messages.append(make.mark(extra["mark"], text))
        elif source == "user" or not started:
            messages.append(make.words("user" if source == "user" else "system", text))
        else:
            kind: MarkKind = "compaction" if "context_management" in extra else "message"
            messages.append(make.mark(kind, text, *seen))
        for ref in [
            ref for each in results for ref in dicts_in(each.get("subagent_trajectory_ref"))
        ]:
            where = make.mark("sub-agent", f"Its work is in {ref.get('trajectory_path')}.")
            messages.append(inner.get(text_of(ref.get("trajectory_id")), where))
    # Our own export says how the run ended. The format has no place for that.
    match as_dict(trajectory.get("extra")).get("ending"):
        case {"how": "cut-off"}:
            pass
        case {"stop": "step-limit", "answer": None}:
            messages.append(make.end(STEP_LIMIT))
        case {"how": how, "reason": str(reason), "answer": str() | None as answer}:
            messages += [make.end(End(how, reason, answer))] * (how in get_args(LogEnding))
        case _:
            messages += _submission(messages)
    return chat


def _atif_reply(step: Item, results: list[Item]) -> Messages:
    text, extra = content_text(step.get("message")), as_dict(step.get("extra"))
    texts, calls = [content_text(result.get("content")) for result in results], []
    for call in dicts_in(step.get("tool_calls")):
        given = as_dict(call.get("extra")).get("raw_arguments", call.get("arguments"))
        calls.append(make.call(call.get("function_name"), given, call.get("tool_call_id")))
    if results and not calls:
        return [make.mark("error", "The loop found no call in this:", text, *texts)]
    parts = [make.words("assistant", text), make.thought(step.get("reasoning_content")), *calls]
    reply = make.merged(parts, "assistant", extra.get("finish_reason"), step.get("model_name"))
    messages = make.logged(reply, step.get("metrics"))
    if 0 < len(results) < len(calls) and not any(each.get("source_call_id") for each in results):
        return messages + [make.unknown_result(call.id, texts) for call in reply[0].calls]
    for result, text in zip(results, texts, strict=True):
        failed = any(map(as_dict(result.get("extra")).get, ("is_error", "tool_result_is_error")))
        failed |= len(results) == 1 and bool(extra.get("tool_result_is_error"))
        messages.append(make.result(text, result.get("source_call_id"), "", failed))
    return messages


def _submission(messages: Messages) -> Messages:
    """The end of a run whose last reply is a call of its harness's tool for that."""
    reply = next((each for each in reversed(messages) if each.role == "assistant"), None)
    if not (reply and reply.calls and reply.calls[-1].tool in _SUBMIT_TOOLS) or messages[-1].failed:
        return []
    given = as_dict(reply.calls[-1].decoded().input)
    return [make.submitted(text_of(given.get("answer", given.get("message", reply.text))))]


def read_inspect(log: Log) -> list[LoggedRun]:
    records = log.records(lambda record: bool(_samples(record)))
    return runs_of(
        _sample_chat(each, log.line_at(r.start)) for r in records for each in _samples(r)
    )


def _samples(record: Item) -> list[Item]:
    """A whole log has many, and a file inside a .eval has one."""
    listed = dicts_in(record.get("samples")) or [record]
    return [each for each in listed if each.keys() >= {"epoch", "target", "messages"}]


def _sample_chat(sample: Item, line: int) -> Chat:
    attachments = as_dict(sample.get("attachments"))

    def resolved(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: resolved(inner) for key, inner in value.items()}
        if isinstance(value, str) and value.startswith("attachment://"):
            return attachments.get(value.removeprefix("attachment://"), value)
        return list(map(resolved, value)) if isinstance(value, list) else value

    # By its id, each reply as the model gave it.
    given: dict[str, Item] = {}
    tools: dict[str, Item] = {}
    for event in dicts_in(sample.get("events")):
        match event:
            case {
                "event": "model",
                "output": {"choices": [{"message": dict(reply)} as choice, *_]},
            }:
                facts = {"usage": event["output"].get("usage"), "why": choice.get("stop_reason")}
                given[text_of(reply.get("id"))] = resolved(reply) | facts
                tools |= {text_of(tool.get("name")): tool for tool in dicts_in(event.get("tools"))}
    chat = Chat(line=line, tools=tools_of({"tools": resolved(list(tools.values()))}))
    messages, is_agent, handed_at = chat.messages, False, 0
    for item in dicts_in(resolved(sample["messages"])):
        messages += (own := _inspect_message(item, given, is_agent))
        last = messages[-1] if messages else make.words("")
        is_agent = is_agent or any(m.role == "assistant" and (tools or m.calls) for m in own)
        if text_of(item.get("function")).startswith("transfer_to_"):
            handed_at = len(messages)
        elif handed_at and last.mark and _HANDED_BACK.match(last.text):
            messages[handed_at:], handed_at = [make.sub_agent(messages[handed_at:])], 0
    limit, error = as_dict(sample.get("limit")).get("type"), as_dict(sample.get("error"))
    end = End("limit", f"The log ends at the sample's {limit} limit.")
    end = End("crashed", f"The log ends with {text_of(error.get('message'))}") if error else end
    end = INTERRUPTED if limit == "operator" else end
    messages += [make.end(end)] if limit or error else _submission(messages)
    return chat


def _inspect_message(item: Item, given: dict[str, Item], is_agent: bool) -> Messages:
    text, results = content_text(item.get("content")), []
    # An agent's loop urges the model on, or summarises, in the user's name.
    if is_agent and item.get("role") == "user" and not item.get("source"):
        return [
            make.mark(
                "compaction" if as_dict(item.get("metadata")).get("summary") else "message", text
            )
        ]
    facts = given.pop(text_of(item.get("id")), {})
    # `react` rewrites a call of submit as text that ends with the answer, under a new id.
    for id, reply in given.items() if item.get("source") == "generate" and not facts else ():
        match reply.get("tool_calls"):
            case [{"function": "submit", "arguments": {"answer": str(answer)}} as call]:
                if text.endswith(answer):
                    item = facts = given.pop(id)
                    results = [make.result(answer, call.get("id"))]
                    break
    if facts.get("why") == "model_length" and not item.get("tool_calls"):
        return [make.end(End("refused", f"The log ends with a full context window: {text}"))]
    blocks = dicts_in(item.get("content"))
    if thoughts := [b.get("summary") or b["reasoning"] for b in blocks if "reasoning" in b]:
        text = content_text([block for block in blocks if "reasoning" not in block] or "")
        item = {**item, "content": text, "reasoning": "\n".join(map(text_of, thoughts))}
    return (
        make.logged(read_item({**item, "finish_reason": facts.get("why")}), facts.get("usage"))
        + results
    )
