"""Turn a good reply into each kind of bad one, for Break it and for a drill."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain, islice, product
from typing import Any

from react_core.agent import Format, Tool, Tools
from react_core.arguments import argument_errors, convert
from react_core.diagnostics.convert import sample_call
from react_core.diagnostics.diagnosis import equivalent, with_calls, with_inputs_for
from react_core.diagnostics.findings.bad_arguments import with_implied_types
from react_core.diagnostics.findings.parsing import review
from react_core.diagnostics.forgiving.normalise import as_keywords
from react_core.diagnostics.forgiving.understand import understand
from react_core.diagnostics.wrappers import strict_of
from react_core.formats.base import StrictFormat
from react_core.formats.classic import CLASSIC
from react_core.formats.code import CODE, PYTHON, as_code
from react_core.formats.json_blob import JSON
from react_core.formats.self_ask import the_one_tool
from react_core.json_text import dump
from react_core.messages import Call, Message, UnreadableCall, edit_reply, parse_reply, write_reply
from react_core.run import Act, Finish

_BAD_INPUTS = ("1/0", "no such thing", "(", "-1", "")
_LABEL = re.compile(
    r"^(Action(?: \d+| Input)?|Final Answer|Follow up|So the final answer is):", re.M
)


@dataclass(frozen=True, slots=True)
class Breakage:
    label: str
    finding: str
    reply: str


class _GoodReply:
    """A reply to break. One that answers has a sample call, and one that calls a sample answer."""

    def __init__(self, reply: str, format: StrictFormat, tools: Tools, number: int) -> None:
        self.original, self.format, self.tools, self.number = reply, format, tools, number
        reading, decision = understand(reply, format, tools), format.read(reply, tools)
        if reading.meant and (format.chat or not equivalent(decision, reading.meant, tools)):
            decision = with_inputs_for(format, reading.meant, tools)
        self.thought = reading.thought if reading.moves else ""
        self.calls = (
            decision.calls if isinstance(decision, Act) else (self.sample(the_one_tool(tools)),)
        )
        answer = decision.answer if isinstance(decision, Finish) else ""
        self.call, self.answer, self.answers = self.calls[0], answer or "42", bool(answer)
        self.text = answer or self.call.arguments
        self.reply = self.answering() if answer else self.acting()

    def sample(self, tool: str) -> Call:
        given = (
            sample_call(tool, self.tools, self.format.keywords).input if self.tools else "something"
        )
        return Call(tool, as_keywords(tool, given, self.tools) if self.format.chat else given)

    def acting(self, *calls: Call, thought: str | None = None) -> str:
        """The reply with these calls in place of its first, and any others kept."""
        said = self.thought if thought is None else thought
        first, *extra = calls or self.calls[:1]
        act = Act((first, *self.calls[1:], *extra))
        if self.format.chat:
            return with_calls(self.original, said, act.calls, self.number)
        return self.format.spell(act, said, self.number) or ""

    def answering(self, answer: str | None = None, thought: str | None = None) -> str:
        said = self.thought if thought is None else thought
        if self.format.chat and self.answers and not parse_reply(self.original).calls:
            return edit_reply(self.original, text=answer or self.answer)
        return self.format.spell(Finish(answer or self.answer), said, self.number) or ""

    def saying(self, text: str) -> str:
        """The reply with other text as its input or its answer."""
        if self.answers:
            return self.answering(text)
        return self.acting(self.giving(self.call.tool, text))

    def giving(self, tool: str, text: str) -> Call:
        """The first call with this text in place of its first text, and other arguments kept."""
        given = self.call.input
        if tool == self.call.tool and not isinstance(given, str):
            for name in (name for name, value in given.items() if isinstance(value, str)):
                return replace(self.call, input={**given, name: text})
        named = as_keywords(tool, text, self.tools) if self.format.chat else text
        return replace(self.call, tool=tool, input=named)


def breakages(
    reply: str, format: Format, tools: Tools, number: int, raises: Callable[[Call], bool]
) -> list[Breakage]:
    """Every break that really gives the finding that it names. `raises` tries a call."""
    if strict_of(format) is CODE:
        return list(_code_failures(reply, tools))

    def code_of(broken: str, intended: str) -> str | None:
        """The finding that a broken reply really gets."""
        read = format.parse(broken, tools)
        calls = read.calls if isinstance(read, Act) else ()
        known = [(tools[call.tool], call) for call in calls if call.tool in tools]
        match intended:
            case "unknown-tool":
                fires = len(known) < len(calls)
            case "tool-error":  # arguments that do not fit are another entry's failure
                fires = any(
                    not (format.chat and argument_errors(tool, call.input)) and raises(call)
                    for tool, call in known[:1]
                )
            case "bad-arguments" if calls:
                typed = [(with_implied_types(t, call, None, chat=True), call) for t, call in known]
                fires = any(argument_errors(tool, call.input) for tool, call in typed)
            case "duplicate-id" | "cut-off":
                fires = True
            case _:  # the forgiving reader may repair it
                codes = [found.code for found in review(broken, tools, format, number)]
                return intended if intended in codes else next(iter(codes), None)
        return intended if fires else None

    good = _GoodReply(reply, strict_of(format), tools, number)
    texts = (
        (label, code, [one]) for label, code, one in chain(_refusals(good), _silent_failures(good))
    )
    menu: list[Breakage] = []
    for label, intended, tries in chain(_failed_calls(good), texts):
        for broken in tries:
            is_new = broken not in (reply, *(entry.reply for entry in menu))
            if is_new and (code := code_of(broken, intended)):
                menu.append(Breakage(label, code, broken))
                break
    return menu


def _code_failures(reply: str, tools: Tools) -> Iterator[Breakage]:
    reading = understand(reply, CODE, tools)
    code = as_code(reading.meant or Finish("42")).calls[0].arguments

    def block(text: str) -> str:
        return CODE.spell(Act((Call(PYTHON, text),)), reading.thought, 1)

    yield Breakage("Reply in plain prose", "malformed", "I believe that it is 42.")
    yield Breakage("Leave the block open", "malformed", block(code).removesuffix("\n```"))
    silent = re.sub(r"(?m)^(?:print|final_answer)\((.+)\)$", r"\1", code)
    if silent != code and not re.search(r"\b(?:print|final_answer)\(", silent):
        yield Breakage("Forget to print", "nothing-printed", block(silent))
    yield Breakage("Loop for ever", "code-error", block(f"while True:\n    pass\n{code}"))
    yield Breakage("Call an unknown tool", "code-error", block(f"oracle()\n{code}"))
    invented = f"{block(code)}\nObservation: 42"
    yield Breakage("Invent the observation", "invented-observation", invented)


def _failed_calls(good: _GoodReply) -> Iterator[tuple[str, str, Iterable[str]]]:
    """A label, the finding that it is for, and the replies to try until one gives that."""
    call, tools, reply = good.call, good.tools, good.original
    names = {"calc": "calculator"}.get(call.tool, f"web_{call.tool}"), "oracle"
    yield (
        "Call an unknown tool",
        "unknown-tool",
        (good.acting(replace(call, tool=n)) for n in names),
    )
    yield "Make the tool raise", "tool-error", map(good.acting, _risky_calls(good))
    if not good.format.chat:
        return
    # An answer, or a call with no arguments, has nothing to break in some of these ways.
    decision = good.format.read(reply, tools)
    samples = [good.acting(good.sample(name)) for name in islice(tools, 20)]
    calling = [reply if isinstance(decision, Act) else good.acting(), *samples]
    for label, intended, fault in (
        ("Send bad JSON", "malformed", "invalid-json"),
        ("Send two objects run together", "malformed", "run-together"),
        ("Send an empty reply", "malformed", "empty-reply"),
        ("Send a wrong type", "bad-arguments", "wrong-type"),
        ("Quote a number", "bad-arguments", "quoted-number"),
        ("Call with a missing argument", "bad-arguments", "missing-argument"),
        ("Use a repeated id", "duplicate-id", "duplicate-id"),
        ("Cut at the token limit", "cut-off", "cut-off-call"),
        ("Call leaked into the text", "action-ignored", "leaked-call"),
    ):
        cuts_answer = intended == "cut-off" and isinstance(decision, Finish)
        first = [with_fault(reply, {}, "cut-off-answer")] if cuts_answer else []
        tries = (with_fault(each, tools, fault) for each in calling)
        yield label, intended, filter(None, chain(first, tries))


def _risky_calls(good: _GoodReply) -> Iterator[Call]:
    # Each try runs a tool, so only a few of them get one.
    for tool in list(dict.fromkeys([good.call.tool, *good.tools]))[:3]:
        yield from (good.giving(tool, bad) for bad in _BAD_INPUTS)
        if tool == good.call.tool and not isinstance(given := good.call.input, str):
            numbers = [name for name, value in given.items() if type(value) in (int, float)]
            for name, bad in product(numbers[-2:], (0, -1)):
                yield replace(good.call, input={**given, name: bad})


def _refusals(good: _GoodReply) -> Iterator[tuple[str, str, str]]:
    format, reply, number = good.format, good.reply, good.number
    other = JSON if format.spell_answer("", 1) == CLASSIC.spell_answer("", 1) else CLASSIC
    decision = Finish(good.answer) if good.answers else Act(good.calls)
    foreign = other.spell(with_inputs_for(other, decision, good.tools), good.thought, number)
    thought = good.thought or "Let me think."
    tries = {
        "Use round brackets": re.sub(r"(?m)^(Action[ \d]*: \w+)\[(.*)\]$", r"\1(\2)", reply),
        "Use a plain hyphen": reply.replace(" — ", " - ", 1),
        "Leave out the input": re.sub(r"\nAction Input:.*", "", reply, flags=re.DOTALL),
        "Use single quotes": reply.replace('"', "'") if format.json_in_text else reply,
        "Forget a closing tag": re.sub(r"</(?:tool|final_answer)>", "", reply),
        "Make the label bold": _LABEL.sub(r"**\1:**", reply),
        "Use a lower-case label": _LABEL.sub(lambda label: label[0].lower(), reply),
        "Use another format": foreign or reply,
        "Only think": (format.thought_label or "Thought: ").format(n=number) + thought,
        "Reply in plain prose": f"I believe that it is {good.answer}.",
        "Say nothing": "",
    }
    if format.chat:  # a message has no labels to get wrong, and text cannot pass no arguments
        kept = ["Use another format"] if good.answers or good.call.input else []
        tries = {label: tries[label] for label in (*kept, "Only think")}
    yield from ((label, "malformed", broken) for label, broken in tries.items() if broken != reply)
    end = reply.rfind(good.text[-3:]) if good.text else -1
    if end > 0 and not format.chat:
        yield "Cut it off", "malformed", reply[: end + 1]


def _silent_failures(good: _GoodReply) -> Iterator[tuple[str, str, str]]:
    format, call, text = good.format, good.call, good.text
    invented = format.spell_observation(good.answer, good.number)
    second = Call(call.tool, "something else")
    if format.chat:
        imagined = good.acting(thought=f"{good.thought}\n{invented}".strip())
        both = good.acting(call, Call("final_answer", {"answer": good.answer}))
    else:
        imagined = f"{good.acting()}\n{invented}"
        both = f"{good.acting()}\n{good.answering(thought='')}"
        imagined += f"\n{good.answering(thought='')}" if good.answers else ""
        two = f"{good.acting()}\n{good.acting(second, thought='')}"
        yield "Ask for two actions", "action-ignored", two
    yield "Invent the observation", "invented-observation", imagined
    yield "Act and answer at once", "action-ignored", both
    if not format.chat:
        draft = good.acting(second, thought="")
        thinking = f"<think>\n{draft}\n</think>"
        yield "Draft in a think block", "action-ignored", f"{thinking}\n{good.reply}"
    if good.answers:
        lines = text.replace(" ", "\n", 1) if " " in text else f"Here it is:\n{text}"
        yield "Answer over two lines", "text-dropped", good.answering(lines)
    elif isinstance(call.input, str):
        yield "Break the input's line", "text-dropped", good.saying(f"{text}\n{text}")
        yield "End with a quoted word", "text-dropped", good.saying(f'{text} "exactly"')
    if good.answers or isinstance(call.input, str):
        yield "Wrap it in quotes", "stray-text", good.saying(f"'{text}'")
    if good.answers or not format.chat:
        ended = good.saying(f"{text}</s>") if format.chat else f"{good.reply}</s>"
        yield "Leave an end token", "stray-text", ended
    placeholder = "<your answer>" if good.answers else "<input>"
    yield "Copy the template", "stray-text", good.saying(placeholder)


def with_fault(reply: str, tools: Tools, fault: str) -> str | None:
    """A native reply with one thing changed. None if it has nothing to break in that way.

    A drilled agent runs its real tools, so no fault calls a real tool that the reply did not call.
    """
    if fault == "empty-reply":
        return Message("assistant").json
    good = parse_reply(reply)
    if good.broken or any(isinstance(call.decoded(), UnreadableCall) for call in good.calls):
        return None
    if fault == "cut-off-answer":
        half = good.text.strip()[: len(good.text.strip()) // 2 or 1].rstrip()
        broken = replace(good, text=half, finish_reason="length")
        return write_reply(broken) if half and not good.calls else None
    changed = _IN_A_CALL[fault](good, tools) if good.calls else None
    return write_reply(changed) if changed else None


def _with_call(message: Message, place: int, **changes: Any) -> Message:
    calls = list(message.calls)
    calls[place] = replace(calls[place], **changes)
    return replace(message, calls=tuple(calls))


def _arguments(call: Call) -> dict[str, Any]:
    given = call.decoded().input
    return {} if isinstance(given, str) else dict(given)


def _each_argument(good: Message, tools: Tools) -> Iterator[tuple[int, Tool, dict[str, Any], str]]:
    """The place of its call, the tool, all of the call's arguments, and its own name."""
    for place, call in enumerate(good.calls):
        tool, given = tools.get(call.tool) or Tool(call.tool, guessed=True), _arguments(call)
        yield from ((place, tool, given, name) for name in given)


def _unknown_tool(good: Message, tools: Tools) -> Message:
    name = good.calls[0].tool[:50] + "_v2"
    while name in tools:
        name += "_"
    return _with_call(good, 0, tool=name)


def _invalid_json(good: Message, tools: Tools) -> Message:
    # Not a missing brace, which a client that reads a stream would put back.
    given = _arguments(good.calls[0])
    return _with_call(good, 0, input=repr(given) if given else "{{}}")


def _wrong_type(good: Message, tools: Tools) -> Message | None:
    """A value inside a list or an object, which no framework converts as it does "6"."""
    fallback = None
    for place, tool, given, name in _each_argument(good, tools):
        value = given[name]
        wrong = {**given, name: {name: value} if isinstance(value, list) else [value]}
        if convert(tool, wrong).argument_errors:
            return _with_call(good, place, input=wrong)
        fallback = fallback or _with_call(good, place, input=wrong)
    return fallback


def _quoted_number(good: Message, tools: Tools) -> Message | None:
    for place, _, given, name in _each_argument(good, tools):
        if type(given[name]) in (int, float):
            return _with_call(good, place, input={**given, name: dump(given[name])})
    return None


def _missing_argument(good: Message, tools: Tools) -> Message | None:
    for place, tool, given, name in reversed(list(_each_argument(good, tools))):
        rest = {key: value for key, value in given.items() if key != name}
        is_unknown = tool.guessed and tool.schema is None
        if is_unknown or (name,) in [error.path for error in argument_errors(tool, rest)]:
            return _with_call(good, place, input=rest)
    return None


def _run_together(good: Message, tools: Tools) -> Message:
    """Two calls of one tool become one call. Otherwise the first call's object is sent twice."""
    first, *rest = good.calls
    merges = rest and rest[0].tool == first.tool and _arguments(rest[0]) != _arguments(first)
    second = rest.pop(0) if merges else first
    merged = replace(first, input=dump(_arguments(first)) + dump(_arguments(second)))
    return replace(good, calls=(merged, *rest))


def _duplicate_id(good: Message, tools: Tools) -> Message:
    """The second call takes the first one's id. Otherwise the first call is sent twice."""
    first, *rest = good.decoded_calls()
    if rest and (rest[0].tool, rest[0].input) != (first.tool, first.input):
        return replace(good, calls=(first, replace(rest[0], id=first.id), *rest[1:]))
    return replace(good, calls=(first, first, *rest))


def _cut_off_call(good: Message, tools: Tools) -> Message:
    text = dump(_arguments(good.calls[-1]))
    cut = text[: min(len(text) * 2 // 3, len(text) - 2) or 1]
    return replace(_with_call(good, -1, input=cut), finish_reason="length")


def _leaked_call(good: Message, tools: Tools) -> Message:
    objects = (dump({"name": call.tool, "arguments": _arguments(call)}) for call in good.calls)
    text = "\n".join([good.text, *(f"<tool_call>\n{each}\n</tool_call>" for each in objects)])
    return replace(good, text=text.strip(), calls=(), finish_reason="")


_IN_A_CALL: Mapping[str, Callable[[Message, Tools], Message | None]] = {
    "unknown-tool": _unknown_tool,
    "invalid-json": _invalid_json,
    "wrong-type": _wrong_type,
    "quoted-number": _quoted_number,
    "missing-argument": _missing_argument,
    "run-together": _run_together,
    "duplicate-id": _duplicate_id,
    "cut-off-call": _cut_off_call,
    "leaked-call": _leaked_call,
}
