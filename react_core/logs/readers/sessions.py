"""The sessions that Claude Code and Codex keep, with a line of JSON for each thing that happens."""

import re
from dataclasses import replace

from react_core.logs import make
from react_core.logs.log import Log
from react_core.logs.logged import INTERRUPTED, STEP_LIMIT, End, LoggedMessage, LoggedRun, Messages
from react_core.logs.merging import Chat
from react_core.logs.providers import apis, read_item
from react_core.logs.providers.common import Item, as_dict, as_list, content_text, text_of
from react_core.logs.splitting import runs_of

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


def read_claude(log: Log) -> list[LoggedRun]:
    """A saved session, or what `claude -p --output-format stream-json` prints."""
    records = log.records(_is_claude_message)
    has_main = any(_is_claude_message(each) and not _helper_of(each) for each in records)
    chats, abandoned = [Chat()], []
    # For each record, how many messages its branch has up to it.
    places: dict[str, int] = {}
    replies: dict[str, int] = {}
    helpers: dict[str, Messages] = {}
    last_question = -1
    for record in records:
        messages, id = chats[-1].messages, text_of(record.get("uuid"))
        if id and id in places:  # a session that is resumed has its records again
            continue
        own = _claude_messages(record, [log.line_at(record.start)], messages)
        if has_main and (helper := _helper_of(record)):
            if helper not in helpers:
                messages.append(replace(make.mark("sub-agent"), call_id=helper))
            helpers.setdefault(helper, []).extend(own)
            continue
        if own and own[0].role == "user":
            parent = record.get("parentUuid", "")
            if parent is None and last_question >= 0:
                chats.append(Chat(messages := []))
            elif (place := places.get(text_of(parent), len(messages))) <= last_question:
                abandoned.append(_branch_off(messages, place))
            last_question, replies = len(messages), {}
        # Each block of a reply is a record, and a result may come between two of them.
        reply_id = text_of(as_dict(record.get("message")).get("id"))
        is_block = reply_id and [each.role for each in own] == ["assistant"]
        if is_block and (place := replies.setdefault(reply_id, len(messages))) < len(messages):
            messages[place] = make.joined([messages[place], own.pop()], "\n")
        messages += own
        places[id] = len(messages)
    for chat in chats + abandoned:
        own = chat.messages
        chat.messages = [
            make.sub_agent(helpers[m.call_id]) if m.mark == "sub-agent" else m for m in own
        ]
    return runs_of(chats + abandoned)


def _branch_off(messages: Messages, place: int) -> Chat:
    branch, messages[place:] = messages[place:], []
    return Chat(branch, notes=[_ABANDONED])


def _is_claude_message(record: Item) -> bool:
    is_session = any(key in record for key in ("sessionId", "session_id", "parentUuid"))
    has_message = record.get("type") in ("user", "assistant") and as_dict(record.get("message"))
    return is_session and bool(has_message)


def _helper_of(record: Item) -> str:
    """Empty for the main agent. Early versions do not tell their sub-agents apart."""
    if record.get("isSidechain"):
        return text_of(record.get("agentId")) or "sidechain"
    return text_of(record.get("parent_tool_use_id"))


def _claude_messages(record: Item, lines: list[int], before: Messages) -> Messages:
    match record:
        case {"type": "system", "subtype": "compact_boundary" | "microcompact_boundary"}:
            return [make.mark("compaction", text_of(record.get("content")))]
        case {"type": "attachment", "attachment": {"type": "queued_command", "prompt": prompt}}:
            return [make.mark("message", text_of(prompt))]
        case {"type": "result", "subtype": "error_max_turns"}:
            return [make.end(STEP_LIMIT)]
        case {"type": "user" | "assistant" as role, "message": dict(message)}:
            blocks = [apis.anthropic_block(each, role) for each in as_list(message.get("content"))]
        case _:
            return []
    text = "\n".join([block.text for block in blocks if block.role == role])
    if record.get("isApiErrorMessage"):
        return [make.end(End("refused", f"The log ends with the provider's error: {text}"))]
    if role == "assistant":
        reply = make.merged(blocks, role, message.get("stop_reason"), message.get("model"))
        return (
            []
            if reply[-1].model == "<synthetic>"
            else make.logged(reply, message.get("usage"), lines)
        )
    results = [block for block in blocks if block.role == "tool"]
    last = before[-1] if before else LoggedMessage("")
    if text.startswith("[Request interrupted by user"):
        return [*results, make.end(INTERRUPTED)]
    if record.get("isCompactSummary"):
        if last.mark == "compaction":
            before.pop()
        return [make.mark("compaction", text)]
    if text.startswith(_LOCAL):
        if last.role == "user" and "<command-name>" in last.text:
            before[-1] = LoggedMessage("end")
        return []
    is_notice = text.startswith(_NOTICES) or _is_only_reminders(text)
    if results or record.get("isMeta") or record.get("isSynthetic") or is_notice:
        is_skill = last.text.startswith("Launching skill") or text.startswith("Base directory for")
        return results + ([make.mark("skill" if is_skill else "message", text)] if text else [])
    return [LoggedMessage("user", text, lines=lines)]


def _is_only_reminders(text: str) -> bool:
    """Claude Code also puts them ahead of what the person typed, or after it."""
    *parts, rest = text.rstrip().split("</system-reminder>")
    return (
        bool(parts) and not rest and all(p.lstrip().startswith("<system-reminder>") for p in parts)
    )


def read_codex(log: Log) -> list[LoggedRun]:
    """Early versions have `record_type` lines, and items with nothing around them."""
    records = log.records(
        lambda r: r.get("type") == "response_item" or r == {"record_type": "state"}
    )
    payloads = [as_dict(record.get("payload", record)) for record in records]
    # Codex sends its own context as the user too. An event repeats what the person typed.
    typed = {
        text_of(each.get("message")) for each in payloads if each.get("type") == "user_message"
    }
    chats, abandoned = [Chat()], []
    for record, payload in zip(records, payloads, strict=True):
        messages, lines = chats[-1].messages, [log.line_at(record.start)]
        match record.get("type") if "payload" in record else "response_item", payload:
            case "session_meta", _:
                given = as_dict(payload.get("base_instructions")).get("text")
                chats.append(Chat(instructions=text_of(given or payload.get("instructions"))))
            case "turn_context", {"model": str(model)}:
                chats[-1].model = model
            case "compacted", _:
                messages.append(make.mark("compaction", text_of(payload.get("message"))))
            case "response_item", {"type": "message", "role": "user", "content": list(parts)}:
                texts = [text_of(as_dict(part).get("text")) for part in parts]
                messages.append(_codex_user(texts, lines, not typed.isdisjoint(texts)))
            case "response_item", {"type": "agent_message"}:
                messages.append(make.mark("sub-agent", content_text(payload.get("content"))))
            case "response_item", _:
                item = {key: value for key, value in payload.items() if key != _CODEX_OWN_KEY}
                for each in make.logged(read_item(item), lines=lines):
                    failed = each.role == "tool" and each.text.startswith(_CODEX_FAILURES)
                    messages.append(replace(each, failed=True) if failed else each)
            case "event_msg", {"type": "turn_aborted", "reason": "budget_limited"}:
                messages.append(make.end(End("limit", "The log ends at the turn's budget.")))
            case "event_msg", {"type": "turn_aborted"}:
                messages.append(make.end(INTERRUPTED))
            case "event_msg", {"type": "error" | "task_complete" | "turn_complete"}:
                if said := text_of(as_dict(payload.get("error", payload)).get("message")):
                    messages.append(make.end(End("refused", f"The log ends with an error: {said}")))
            case "event_msg", {"type": "token_count", "info": {"last_token_usage": usage}}:
                for place in reversed(range(len(messages))):
                    if messages[place].role == "assistant":
                        messages[place] = replace(messages[place], tokens=make.tokens(usage))
                        break
            case "event_msg", {"type": "thread_rolled_back", "num_turns": int(turns)} if turns > 0:
                asked = [n for n, message in enumerate(messages) if message.role == "user"]
                abandoned += [_branch_off(messages, place) for place in asked[-turns:][:1]]
    return runs_of(chats + abandoned)


def _codex_user(texts: list[str], lines: list[int], was_typed: bool) -> LoggedMessage:
    text = "\n".join(filter(None, texts))
    if was_typed or not _CODEX_NOTICE.match(text):
        return LoggedMessage("user", text, lines=lines)
    if text.startswith(("<environment_context>", "<user_instructions>", "# AGENTS.md")):
        return LoggedMessage("system", text)
    if text.startswith("<turn_aborted>"):
        return make.end(INTERRUPTED)
    if text.startswith("<subagent_notification>"):
        return make.mark("sub-agent", text)
    return make.mark("skill" if text.startswith("<skill>") else "message", text)
