"""The sessions that Claude Code and Codex keep, with a line of JSON for each thing that happens."""

import re
from dataclasses import replace

from react_core.logs.chat import Chat, join_parts, logged, runs_of
from react_core.logs.log import Log, Record
from react_core.logs.logged import (
    INTERRUPTED,
    STEP_LIMIT,
    End,
    LoggedMessage,
    LoggedRun,
    ended,
    mark,
    sub_agent,
)
from react_core.logs.providers import anthropic, read_item
from react_core.logs.providers.common import (
    Item,
    as_dict,
    content_text,
    dicts_in,
    merge_parts,
    text_of,
    tokens_in,
)

_ABANDONED = "The user went back to an earlier turn, so this branch was abandoned."
# What the terminal's own commands leave in a session. The model is not asked about them.
_LOCAL = ("<local-command-", "<bash-input>", "<bash-stdout>", "<bash-stderr>")
_NOTICES = ("<task-notification>", "Stop hook feedback:")
_CODEX_NOTICE = re.compile(
    r"\s*+(?:<[a-z]++[_ ][a-z_]++>|<skill>|# AGENTS.md|Warning: |Another language model started)"
)
_CODEX_OWN_KEY = "internal_chat_message_metadata_passthrough"
_CODEX_FAILURES = (
    *("apply_patch verification failed", "aborted", "failed to parse function arguments"),
    *("exec command rejected", "patch rejected", "unsupported call", "execution error"),
)


def read_claude_code(log: Log) -> list[LoggedRun] | None:
    """A saved session, or what `claude -p --output-format stream-json` prints."""
    if not (records := log.records(_is_claude_message)):
        return None
    has_main = any(_is_claude_message(each) and not _helper_of(each) for each, _ in records)
    chats, abandoned = [Chat()], []
    # For each record, how many messages its branch has up to it.
    places: dict[str, int] = {}
    replies: dict[str, int] = {}
    helpers: dict[str, list[LoggedMessage]] = {}
    last_question = -1
    for record, lines in records:
        chats[0].lines += lines
        messages, id = chats[-1].messages, text_of(record.get("uuid"))
        if id and id in places:  # a session that is resumed has its records again
            continue
        own = _claude_messages(record, lines[:1], messages)
        if has_main and (helper := _helper_of(record)):
            if helper not in helpers:
                messages.append(replace(mark("sub-agent", "", lines[:1]), call_id=helper))
            helpers.setdefault(helper, []).extend(own)
            continue
        reply_id = text_of(as_dict(record.get("message")).get("id"))
        if own and own[0].role == "user":
            parent = record.get("parentUuid", "")
            if parent is None and last_question >= 0:
                chats.append(Chat(messages := []))
            elif (place := places.get(text_of(parent), len(messages))) <= last_question:
                abandoned.append(Chat(messages[place:], notes=[_ABANDONED]))
                del messages[place:]
            last_question, replies = len(messages), {}
        # Each block of a reply is a record, and a result may come between two of them.
        is_block = reply_id and [each.role for each in own] == ["assistant"]
        if is_block and (place := replies.setdefault(reply_id, len(messages))) < len(messages):
            messages[place] = join_parts([messages[place], own.pop()])
        messages += own
        places[id] = len(messages)
    for chat in chats + abandoned:
        chat.messages = [
            sub_agent(helpers[m.call_id] or [m]) if m.mark == "sub-agent" else m
            for m in chat.messages
        ]
    return runs_of(chats + abandoned)


def _is_claude_message(record: Item) -> bool:
    is_session = any(key in record for key in ("sessionId", "session_id", "parentUuid"))
    has_message = record.get("type") in ("user", "assistant") and as_dict(record.get("message"))
    return is_session and bool(has_message)


def _helper_of(record: Item) -> str:
    """Empty for the main agent. Early versions do not tell their sub-agents apart."""
    if record.get("isSidechain"):
        return text_of(record.get("agentId")) or "sidechain"
    return text_of(record.get("parent_tool_use_id"))


def _claude_messages(
    record: Item, lines: list[int], before: list[LoggedMessage]
) -> list[LoggedMessage]:
    match record:
        case {"type": "system", "subtype": "compact_boundary" | "microcompact_boundary"}:
            return [mark("compaction", text_of(record.get("content")), lines)]
        case {"type": "attachment", "attachment": {"type": "queued_command", "prompt": prompt}}:
            return [mark("message", text_of(prompt), lines)]
        case {"type": "result", "subtype": "error_max_turns"}:
            return [ended(STEP_LIMIT, lines)]
        case {"type": "user" | "assistant" as role, "message": dict(message)}:
            blocks = anthropic.read_content(message.get("content"), role)
        case _:
            return []
    text = "\n".join([block.text for block in blocks if block.role == role])
    if record.get("isApiErrorMessage"):
        return [ended(End("refused", f"The log ends with the provider's error: {text}"), lines)]
    if role == "assistant":
        why, model = anthropic.finish_reason(message.get("stop_reason")), message.get("model")
        reply = merge_parts(blocks, role, finish_reason=why, model=text_of(model))
        return [] if model == "<synthetic>" else logged(reply, lines, message.get("usage"))
    results = logged([block for block in blocks if block.role == "tool"], lines)
    last = before[-1] if before else LoggedMessage("")
    if text.startswith("[Request interrupted by user"):
        return [*results, ended(INTERRUPTED, lines)]
    if record.get("isCompactSummary"):
        if last.mark == "compaction":
            before.pop()
        return [mark("compaction", text, lines)]
    if text.startswith(_LOCAL):
        if last.role == "user" and "<command-name>" in last.text:
            before[-1] = LoggedMessage("end", lines=lines)
        return []
    is_notice = text.startswith(_NOTICES) or _is_only_reminders(text)
    if results or record.get("isMeta") or record.get("isSynthetic") or is_notice:
        is_skill = last.text.startswith("Launching skill") or text.startswith("Base directory for")
        return results + ([mark("skill" if is_skill else "message", text, lines)] if text else [])
    return [LoggedMessage("user", text, lines=lines)]


def _is_only_reminders(text: str) -> bool:
    """Claude Code also puts them ahead of what the person typed, or after it."""
    parts = text.rstrip().split("</system-reminder>")
    starts = (part.lstrip().startswith("<system-reminder>") for part in parts[:-1])
    return len(parts) > 1 and not parts[-1] and all(starts)


def read_codex(log: Log) -> list[LoggedRun] | None:
    """Early versions have `record_type` lines, and items with nothing around them."""
    if not (records := log.records(_is_codex_record)):
        return None
    chats, abandoned = [Chat()], []
    typed = {text_of(event.get("message")) for event in _events(records, "user_message")}
    for record, lines in records:
        chat, line = chats[-1], lines[:1]
        chats[0].lines += lines
        messages, payload = chat.messages, as_dict(record.get("payload", record))
        match record.get("type") if "payload" in record else "response_item", payload.get("type"):
            case "session_meta", _:
                given = as_dict(payload.get("base_instructions")).get("text")
                chats.append(Chat(instructions=text_of(given or payload.get("instructions"))))
            case "turn_context", _:
                chat.model = text_of(payload.get("model"))
            case "compacted", _:
                messages.append(mark("compaction", text_of(payload.get("message")), line))
            case "response_item", "message" if payload.get("role") == "user":
                messages.append(_codex_user(payload, line, typed))
            case "response_item", "agent_message":
                messages.append(mark("sub-agent", content_text(payload.get("content")), line))
            case "response_item", _:
                item = read_item({key: v for key, v in payload.items() if key != _CODEX_OWN_KEY})
                messages += map(_with_codex_failure, logged(item or [], line))
            case "event_msg", "turn_aborted":
                messages.append(ended(INTERRUPTED, line))
            case "event_msg", "error":
                reason = f"The log ends with an error: {text_of(payload.get('message'))}"
                messages.append(ended(End("refused", reason), line))
            case "event_msg", "token_count":
                tokens = tokens_in(as_dict(payload.get("info")).get("last_token_usage"))
                places = reversed(range(len(messages)))
                place = next((n for n in places if messages[n].role == "assistant"), None)
                if tokens and place is not None:
                    messages[place] = replace(messages[place], tokens=tokens)
            case "event_msg", "thread_rolled_back" if (
                type(turns := payload.get("num_turns")) is int
            ):
                asked = [n for n, message in enumerate(messages) if message.role == "user"]
                for place in asked[-turns:][:1] if turns > 0 else ():
                    abandoned.append(Chat(messages[place:], notes=[_ABANDONED]))
                    del messages[place:]
    chats[-1].lines += chats[0].lines
    return runs_of(chats + abandoned)


def _is_codex_record(record: Item) -> bool:
    return record.get("type") == "response_item" or record == {"record_type": "state"}


def _events(records: list[Record], kind: str) -> list[Item]:
    payloads = (as_dict(record.get("payload")) for record, _ in records)
    return [payload for payload in payloads if payload.get("type") == kind]


def _codex_user(payload: Item, lines: list[int], typed: set[str]) -> LoggedMessage:
    """Codex sends its own context as the user too. An event repeats what the person typed."""
    texts = [text_of(part.get("text")) for part in dicts_in(payload.get("content"))]
    text = "\n".join(filter(None, texts))
    if typed.intersection(texts) or not _CODEX_NOTICE.match(text):
        return LoggedMessage("user", text, lines=lines)
    if text.startswith(("<environment_context>", "<user_instructions>", "# AGENTS.md")):
        return LoggedMessage("system", text, lines=lines)
    if text.startswith("<turn_aborted>"):
        return ended(INTERRUPTED, lines)
    if text.startswith("<subagent_notification>"):
        return mark("sub-agent", text, lines)
    return mark("skill" if text.startswith("<skill>") else "message", text, lines)


def _with_codex_failure(message: LoggedMessage) -> LoggedMessage:
    failed = message.role == "tool" and message.text.startswith(_CODEX_FAILURES)
    return replace(message, failed=True) if failed else message
