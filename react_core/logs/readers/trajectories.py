"""What evaluation harnesses save: ATIF trajectories, and Inspect's logs as JSON."""

from typing import Any, get_args

from react_core.logs.chat import Chat, logged, runs_of
from react_core.logs.log import Log
from react_core.logs.logged import (
    INTERRUPTED,
    STEP_LIMIT,
    End,
    LoggedMessage,
    LoggedRun,
    ended,
    mark,
    sub_agent,
    submitted,
    unknown_result,
)
from react_core.logs.providers import anthropic, read_item, tools_of
from react_core.logs.providers.common import (
    Item,
    as_dict,
    content_text,
    dicts_in,
    merge_parts,
    text_of,
    tool_call,
    tool_result,
)
from react_core.messages import Message
from react_core.run import LogEnding, MarkKind

# The tools with which these harnesses' agents say that they are done.
_SUBMIT_TOOLS = ("submit", "finish", "mark_task_complete")


def read_atif(log: Log) -> list[LoggedRun] | None:
    records = [record for record in log.records(_is_atif) if _is_atif(record[0])]
    return runs_of([_atif_chat(*record) for record in records]) if records else None


def _is_atif(record: Item) -> bool:
    return text_of(record.get("schema_version")).startswith("ATIF")


def _atif_chat(trajectory: Item, lines: list[int]) -> Chat:
    agent, line = as_dict(trajectory.get("agent")), lines[:1]
    chat = Chat(lines=list(lines), model=text_of(agent.get("model_name")))
    chat.tools, messages = tools_of({"tools": agent.get("tool_definitions")}), chat.messages
    inner = {
        text_of(each.get("trajectory_id")): sub_agent(_atif_chat(each, line).messages)
        for each in dicts_in(trajectory.get("subagent_trajectories"))
    }
    started, steps = False, dicts_in(trajectory.get("steps"))
    replies = [step for step in steps if step.get("source") == "agent"]
    is_text = all(step.get("observation") and not step.get("tool_calls") for step in replies)
    for step in steps:
        text, extra = content_text(step.get("message")), as_dict(step.get("extra"))
        results = dicts_in(as_dict(step.get("observation")).get("results"))
        if step.get("source") == "agent" and is_text:
            seen = "\n".join([content_text(each.get("content")) for each in results])
            messages.append(LoggedMessage("assistant", text, lines=line))
            messages.append(LoggedMessage("user", f"Observation: {seen}", lines=line))
        elif step.get("source") == "agent" or step.get("tool_calls"):
            started = True
            messages += _atif_reply(step, [each for each in results if _is_result(each)], line)
        elif extra.get("mark") in get_args(MarkKind):
            messages.append(mark(extra["mark"], text, line))
        elif step.get("source") == "user" or not started:
            role = "user" if step.get("source") == "user" else "system"
            messages.append(LoggedMessage(role, text, lines=line))
        else:
            kind: MarkKind = "compaction" if "context_management" in extra else "message"
            said = [text, *(content_text(each.get("content")) for each in results)]
            messages.append(mark(kind, "\n".join(filter(None, said)), line))
        for result in results:
            for ref in dicts_in(result.get("subagent_trajectory_ref")):
                where = mark("sub-agent", f"Its work is in {ref.get('trajectory_path')}.", line)
                messages.append(inner.get(text_of(ref.get("trajectory_id")), where))
    # Our own export says how the run ended. The format has no place for that.
    match as_dict(trajectory.get("extra")).get("ending"):
        case {"how": "cut-off"}:
            pass
        case {"stop": "step-limit", "answer": None}:
            messages.append(ended(STEP_LIMIT, line))
        case {"how": how, "reason": str(reason), "answer": str() | None as answer}:
            messages += [ended(End(how, reason, answer), line)] * (how in get_args(LogEnding))
        case _:
            messages += _submission(messages, line)
    return chat


def _is_result(result: Item) -> bool:
    return result.get("content") is not None or bool(result.get("source_call_id"))


def _atif_reply(step: Item, results: list[Item], lines: list[int]) -> list[LoggedMessage]:
    text, extra = content_text(step.get("message")), as_dict(step.get("extra"))
    calls = [
        tool_call(
            call.get("function_name"),
            as_dict(call.get("extra")).get("raw_arguments", call.get("arguments")),
            call.get("tool_call_id"),
        )
        for call in dicts_in(step.get("tool_calls"))
    ]
    texts = [content_text(result.get("content")) for result in results]
    if results and not calls:
        return [mark("error", "\n".join(["The loop found no call in this:", text, *texts]), lines)]
    words = Message("assistant", text, reasoning=text_of(step.get("reasoning_content")))
    why, model = text_of(extra.get("finish_reason")), text_of(step.get("model_name"))
    reply = merge_parts([words, *calls], "assistant", finish_reason=why, model=model)
    messages = logged(reply, lines, step.get("metrics"))
    if 0 < len(results) < len(calls) and not any(each.get("source_call_id") for each in results):
        return messages + [unknown_result(call.id, texts, lines) for call in reply[0].calls]
    for result, text in zip(results, texts, strict=True):
        failed = any(map(as_dict(result.get("extra")).get, ("is_error", "tool_result_is_error")))
        failed |= len(results) == 1 and bool(extra.get("tool_result_is_error"))
        messages += logged([tool_result(text, result.get("source_call_id"), "", failed)], lines)
    return messages


def _submission(messages: list[LoggedMessage], lines: list[int]) -> list[LoggedMessage]:
    """The end of a run whose last reply is a call of its harness's tool for that."""
    reply = next((each for each in reversed(messages) if each.role == "assistant"), None)
    if not (reply and reply.calls and reply.calls[-1].tool in _SUBMIT_TOOLS) or messages[-1].failed:
        return []
    given = as_dict(reply.calls[-1].decoded().input)
    return [ended(submitted(text_of(given.get("answer", given.get("message", reply.text)))), lines)]


def read_inspect(log: Log) -> list[LoggedRun] | None:
    records = log.records(lambda each: bool(_samples(each)))
    chats = [_sample_chat(each, lines[:1]) for one, lines in records for each in _samples(one)]
    for chat in chats[:1]:
        chat.lines += [line for _, lines in records for line in lines]
    return runs_of(chats) if chats else None


def _samples(record: Item) -> list[Item]:
    """A whole log has many, and a file inside a .eval has one."""
    listed = dicts_in(record.get("samples")) or [record]
    return [each for each in listed if each.keys() >= {"epoch", "target", "messages"}]


def _sample_chat(sample: Item, lines: list[int]) -> Chat:
    attachments = as_dict(sample.get("attachments"))

    def resolved(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: resolved(inner) for key, inner in value.items()}
        if isinstance(value, str) and value.startswith("attachment://"):
            return attachments.get(value.removeprefix("attachment://"), value)
        return list(map(resolved, value)) if isinstance(value, list) else value

    chat, outputs = Chat(), {}
    tools: dict[str, Item] = {}
    for event in dicts_in(sample.get("events")):
        output = as_dict(event.get("output")) if event.get("event") == "model" else {}
        for choice in dicts_in(output.get("choices"))[:1]:
            id = text_of(as_dict(choice.get("message")).get("id"))
            outputs[id] = output.get("usage"), anthropic.finish_reason(choice.get("stop_reason"))
            tools |= {text_of(tool.get("name")): tool for tool in dicts_in(event.get("tools"))}
    chat.tools = tools_of({"tools": resolved(list(tools.values()))})
    is_agent = False
    for item in dicts_in(resolved(sample["messages"])):
        usage, why = outputs.get(text_of(item.get("id")), (None, ""))
        blocks = dicts_in(item.get("content"))
        thoughts = [b.get("summary") or b.get("reasoning") for b in blocks if "reasoning" in b]
        if thoughts:
            text = content_text([block for block in blocks if "reasoning" not in block] or "")
            item = {**item, "content": text, "reasoning": "\n".join(map(text_of, thoughts))}
        for message in logged(read_item({**item, "finish_reason": why}) or [], lines, usage):
            is_agent = is_agent or (message.role == "assistant" and bool(tools or message.calls))
            # An agent's loop urges the model on, or summarises, in the user's name.
            if is_agent and message.role == "user" and not item.get("source"):
                is_summary = as_dict(item.get("metadata")).get("summary")
                message = mark("compaction" if is_summary else "message", message.text, lines)
            chat.messages.append(message)
    limit, error = as_dict(sample.get("limit")).get("type"), as_dict(sample.get("error"))
    if error:
        end = End("crashed", f"The log ends with {text_of(error.get('message'))}")
    else:
        end = End("limit", f"The log ends at the sample's {limit} limit.")
    end = INTERRUPTED if limit == "operator" else end
    chat.messages += [ended(end, lines)] if limit or error else _submission(chat.messages, lines)
    return chat
