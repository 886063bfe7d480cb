"""Turn a good reply into each kind of bad one, so that any failure is one click away."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

from react_core.agent import Format, Tools
from react_core.arguments import argument_errors
from react_core.diagnostics.argument_repair import wrapped_in_list
from react_core.diagnostics.convert import sample_call
from react_core.diagnostics.diagnosis import with_inputs_for
from react_core.diagnostics.forgiving.normalise import as_text
from react_core.diagnostics.forgiving.understand import understand
from react_core.diagnostics.native_faults import with_fault
from react_core.diagnostics.review import review
from react_core.diagnostics.wrappers import strict_of
from react_core.formats.base import StrictFormat
from react_core.formats.classic import CLASSIC
from react_core.formats.json_blob import JSON
from react_core.formats.self_ask import the_one_tool
from react_core.run import Act, Call, Finish, Malformed

_BAD_INPUTS = ("1/0", "no such thing", "(", "-1", "")
_LABEL = re.compile(
    r"^(Action(?: \d+| Input)?|Final Answer|Follow up|So the final answer is):", re.M
)


@dataclass(frozen=True, slots=True)
class Breakage:
    label: str
    finding: str
    reply: str


@dataclass(frozen=True, slots=True)
class _Parts:
    """A good reply in pieces. It has either a call or an answer; the other is a stand-in."""

    format: StrictFormat
    tools: Tools
    number: int
    thought: str
    call: Call
    answer: str
    answers: bool

    def acting(self, *calls: Call, thought: str | None = None) -> str:
        decision = with_inputs_for(self.format, Act(calls or (self.call,)), self.tools)
        said = self.thought if thought is None else thought
        return self.format.spell(decision, said, self.number) or ""

    def answering(self, answer: str | None = None, thought: str | None = None) -> str:
        said = self.thought if thought is None else thought
        return self.format.spell(Finish(answer or self.answer), said, self.number) or ""

    def saying(self, text: str) -> str:
        """The reply with other text as its input or its answer."""
        return (
            self.answering(text) if self.answers else self.acting(self.giving(self.call.tool, text))
        )

    def giving(self, tool: str, text: str) -> Call:
        """A call with this text in place of its first text, and its other arguments kept."""
        given = self.call.input
        if tool != self.call.tool or isinstance(given, str):
            return Call(tool, text)
        name = next((name for name, value in given.items() if isinstance(value, str)), None)
        return Call(tool, {**given, name: text} if name else text)

    @property
    def text(self) -> str:
        return self.answer if self.answers else str(self.call.input)

    @property
    def reply(self) -> str:
        return self.answering() if self.answers else self.acting()


def breakages(
    reply: str, format: Format, tools: Tools, number: int, raises: Callable[[Call], bool]
) -> list[Breakage]:
    """Every break that really gives the finding that it names. `raises` tries a call."""
    parts = _parts(reply, strict_of(format), tools, number)
    menu = list(_failed_calls(parts, format, raises))
    if format.chat:
        menu += _native_failures(reply, parts, format)
    for label, intended, broken in chain(_refusals(parts), _silent_failures(parts)):
        if broken == reply or any(broken == e.reply or label == e.label for e in menu):
            continue
        codes = [n.code for n in review(format, tools, broken, format.parse(broken, tools), number)]
        if codes:
            menu.append(Breakage(label, intended if intended in codes else codes[0], broken))
    return menu


def _parts(reply: str, format: StrictFormat, tools: Tools, number: int) -> _Parts:
    reading = understand(reply, format, tools)
    decision = reading.meant or format.read(reply, tools)
    tool = the_one_tool(tools)
    call = sample_call(tool, tools, format.keywords).calls[0] if tools else Call(tool, "something")
    if isinstance(decision, Act):
        first = decision.calls[0]
        call = Call(first.tool, as_text(first.tool, first.input, tools))
    answer = decision.answer if isinstance(decision, Finish) else ""
    thought = reading.thought if reading.moves else ""
    return _Parts(format, tools, number, thought, call, answer or "42", bool(answer))


def _failed_calls(
    parts: _Parts, format: Format, raises: Callable[[Call], bool]
) -> Iterator[Breakage]:
    def call_in(reply: str) -> Call | None:
        decision = format.parse(reply, parts.tools)
        return decision.calls[0] if isinstance(decision, Act) else None

    tool, given = parts.call.tool, parts.call.input
    for name in ({"calc": "calculator"}.get(tool, f"web_{tool}"), "oracle"):
        reply = parts.acting(Call(name, given))
        if (call := call_in(reply)) and call.tool not in parts.tools:
            yield Breakage("Call an unknown tool", "unknown-tool", reply)
            break
    # Each try runs a tool, so only a few of them get one.
    for name in list(dict.fromkeys([tool, *parts.tools]))[:3]:
        for risky in _risky_calls(parts, name):
            call = call_in(reply := parts.acting(risky))
            if not (call and (known := parts.tools.get(call.tool))):
                continue
            # Arguments that do not fit are another entry's failure.
            if not (format.chat and argument_errors(known, call.input)) and raises(call):
                yield Breakage("Make the tool raise", "tool-error", reply)
                return


def _risky_calls(parts: _Parts, tool: str) -> Iterator[Call]:
    yield from (parts.giving(tool, bad) for bad in _BAD_INPUTS)
    if tool == parts.call.tool and not isinstance(given := parts.call.input, str):
        numbers = [name for name, value in given.items() if type(value) in (int, float)]
        yield from (Call(tool, {**given, name: bad}) for name in numbers[-2:] for bad in (0, -1))


def _native_failures(reply: str, parts: _Parts, format: Format) -> Iterator[Breakage]:
    tools, decision = parts.tools, parts.format.read(reply, parts.tools)
    # An answer, or a call with no arguments, has nothing to break in some of these ways.
    samples = [parts.acting(*sample_call(name, tools, True).calls) for name in islice(tools, 20)]
    calling = [reply if isinstance(decision, Act) else parts.acting(), *samples]
    is_answer = isinstance(decision, Finish)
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
        tries = (with_fault(good, tools, fault) for good in calling)
        if intended == "cut-off" and is_answer and (cut := with_fault(reply, {}, "cut-off-answer")):
            yield Breakage(label, intended, cut)
            continue
        for broken in filter(None, tries):
            if code := _code_of(broken, intended, format, parts):
                yield Breakage(label, code, broken)
                break


def _code_of(broken: str, intended: str, format: Format, parts: _Parts) -> str | None:
    """The finding that a broken message really gets."""
    tools, read = parts.tools, format.parse(broken, parts.tools)
    if intended in ("malformed", "action-ignored"):  # the forgiving reader may repair it
        return next((note.code for note in review(format, tools, broken, read, parts.number)), None)
    if intended != "bad-arguments":
        return intended
    if isinstance(read, Malformed):
        return "malformed"
    calls = [(tools.get(c.tool), c.input) for c in (read.calls if isinstance(read, Act) else ())]
    unfit = any(
        tool and (argument_errors(tool, given) or wrapped_in_list(tool, given))
        for tool, given in calls
    )
    return intended if unfit else None


def _refusals(parts: _Parts) -> Iterator[tuple[str, str, str]]:
    format, reply, call, number = parts.format, parts.reply, parts.call, parts.number
    other = JSON if format.spell_answer("", 1) == CLASSIC.spell_answer("", 1) else CLASSIC
    foreign = other.spell(Finish(parts.answer) if parts.answers else Act((call,)), "", number)
    thought = parts.thought or "Let me think."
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
        "Reply in plain prose": f"I believe that it is {parts.answer}.",
        "Say nothing": reply if format.chat else "",
    }
    for label, broken in tries.items():
        if broken != reply:
            yield label, "malformed", broken
    end = reply.rfind(parts.text[-3:]) if parts.text else -1
    if end > 0 and not format.chat:
        yield "Cut it off", "malformed", reply[: end + 1]


def _silent_failures(parts: _Parts) -> Iterator[tuple[str, str, str]]:
    format, call, text = parts.format, parts.call, parts.text
    invented = format.spell_observation(parts.answer, parts.number)
    second = Call(call.tool, "something else")
    if format.chat:
        imagined = parts.acting(thought=f"{parts.thought}\n{invented}".strip())
        both = parts.acting(call, Call("final_answer", {"answer": parts.answer}))
    else:
        imagined = f"{parts.acting()}\n{invented}"
        both = f"{parts.acting()}\n{parts.answering(thought='')}"
        imagined += f"\n{parts.answering(thought='')}" if parts.answers else ""
        two = f"{parts.acting()}\n{parts.acting(second, thought='')}"
        yield "Ask for two actions", "action-ignored", two
    yield "Invent the observation", "invented-observation", imagined
    yield "Act and answer at once", "action-ignored", both
    draft = parts.acting(second, thought="")
    if not format.chat:
        yield (
            "Draft in a think block",
            "action-ignored",
            f"<think>\n{draft}\n</think>\n{parts.reply}",
        )
    if parts.answers:
        yield "Answer over two lines", "text-dropped", parts.answering(f"Here it is:\n{text}")
    elif isinstance(call.input, str):
        yield "Break the input's line", "text-dropped", parts.saying(f"{text}\n{text}")
        yield "End with a quoted word", "text-dropped", parts.saying(f'{text} "exactly"')
    if parts.answers or isinstance(call.input, str):
        yield "Wrap it in quotes", "stray-text", parts.saying(f"'{text}'")
    if parts.answers or not format.chat:  # a model does not write the message around its call
        yield "Leave an end token", "stray-text", parts.reply + "</s>"
    yield (
        "Copy the template",
        "stray-text",
        parts.saying("<your answer>" if parts.answers else "<input>"),
    )
