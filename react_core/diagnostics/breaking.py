"""Turn a good reply into each kind of bad one, so that any failure is one click away."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice, product

from react_core.agent import Format, Tools
from react_core.arguments import argument_errors
from react_core.diagnostics.argument_repair import wrapped_in_list
from react_core.diagnostics.convert import sample_call
from react_core.diagnostics.diagnosis import equivalent, with_calls, with_inputs_for
from react_core.diagnostics.findings.parsing import review
from react_core.diagnostics.forgiving.normalise import as_keywords
from react_core.diagnostics.forgiving.understand import understand
from react_core.diagnostics.native_faults import with_fault
from react_core.diagnostics.wrappers import strict_of
from react_core.formats.base import StrictFormat
from react_core.formats.classic import CLASSIC
from react_core.formats.code import CODE, PYTHON, as_code
from react_core.formats.json_blob import JSON
from react_core.formats.self_ask import the_one_tool
from react_core.messages import Call, edit_reply, parse_reply
from react_core.run import Act, Finish, Malformed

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
class _GoodReply:
    """A reply to break. One that answers has a sample call, and one that calls a sample answer."""

    format: StrictFormat
    tools: Tools
    number: int
    original: str
    thought: str
    calls: tuple[Call, ...]
    answer: str
    answers: bool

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

    @property
    def call(self) -> Call:
        return self.calls[0]

    @property
    def text(self) -> str:
        return self.answer if self.answers else self.call.arguments

    @property
    def reply(self) -> str:
        return self.answering() if self.answers else self.acting()


def breakages(
    reply: str, format: Format, tools: Tools, number: int, raises: Callable[[Call], bool]
) -> list[Breakage]:
    """Every break that really gives the finding that it names. `raises` tries a call."""
    if strict_of(format) is CODE:
        return list(_code_failures(reply, tools))
    good = _good_reply(reply, strict_of(format), tools, number)
    menu = list(_failed_calls(good, format, raises))
    if format.chat:
        menu += _native_failures(reply, good, format)
    for label, intended, broken in chain(_refusals(good), _silent_failures(good)):
        if broken == reply or any(broken == e.reply or label == e.label for e in menu):
            continue
        codes = [found.code for found in review(broken, tools, format, number)]
        if codes:
            menu.append(Breakage(label, intended if intended in codes else codes[0], broken))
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


def _good_reply(reply: str, format: StrictFormat, tools: Tools, number: int) -> _GoodReply:
    reading = understand(reply, format, tools)
    decision = format.read(reply, tools)
    if reading.meant and (format.chat or not equivalent(decision, reading.meant, tools)):
        decision = with_inputs_for(format, reading.meant, tools)
    sample = _sample(format, tools, the_one_tool(tools))
    calls = decision.calls if isinstance(decision, Act) else (sample,)
    answer = decision.answer if isinstance(decision, Finish) else ""
    thought = reading.thought if reading.moves else ""
    return _GoodReply(format, tools, number, reply, thought, calls, answer or "42", bool(answer))


def _sample(format: StrictFormat, tools: Tools, tool: str) -> Call:
    given = sample_call(tool, tools, format.keywords).input if tools else "something"
    return Call(tool, as_keywords(tool, given, tools) if format.chat else given)


def _failed_calls(
    good: _GoodReply, format: Format, raises: Callable[[Call], bool]
) -> Iterator[Breakage]:
    def call_in(reply: str) -> Call | None:
        decision = format.parse(reply, good.tools)
        return decision.calls[0] if isinstance(decision, Act) else None

    tool = good.call.tool
    for name in ({"calc": "calculator"}.get(tool, f"web_{tool}"), "oracle"):
        reply = good.acting(replace(good.call, tool=name))
        if (call := call_in(reply)) and call.tool not in good.tools:
            yield Breakage("Call an unknown tool", "unknown-tool", reply)
            break
    # Each try runs a tool, so only a few of them get one.
    for name in list(dict.fromkeys([tool, *good.tools]))[:3]:
        for risky in _risky_calls(good, name):
            call = call_in(reply := good.acting(risky))
            if not (call and (known := good.tools.get(call.tool))):
                continue
            # Arguments that do not fit are another entry's failure.
            if not (format.chat and argument_errors(known, call.input)) and raises(call):
                yield Breakage("Make the tool raise", "tool-error", reply)
                return


def _risky_calls(good: _GoodReply, tool: str) -> Iterator[Call]:
    yield from (good.giving(tool, bad) for bad in _BAD_INPUTS)
    if tool == good.call.tool and not isinstance(given := good.call.input, str):
        numbers = [name for name, value in given.items() if type(value) in (int, float)]
        for name, bad in product(numbers[-2:], (0, -1)):
            yield replace(good.call, input={**given, name: bad})


def _native_failures(reply: str, good: _GoodReply, format: Format) -> Iterator[Breakage]:
    tools, decision = good.tools, good.format.read(reply, good.tools)
    # An answer, or a call with no arguments, has nothing to break in some of these ways.
    samples = [good.acting(_sample(good.format, tools, name)) for name in islice(tools, 20)]
    calling = [reply if isinstance(decision, Act) else good.acting(), *samples]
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
        tries = (with_fault(each, tools, fault) for each in calling)
        if intended == "cut-off" and is_answer and (cut := with_fault(reply, {}, "cut-off-answer")):
            yield Breakage(label, intended, cut)
            continue
        for broken in filter(None, tries):
            if code := _code_of(broken, intended, format, good):
                yield Breakage(label, code, broken)
                break


def _code_of(broken: str, intended: str, format: Format, good: _GoodReply) -> str | None:
    """The finding that a broken message really gets."""
    tools, read = good.tools, format.parse(broken, good.tools)
    if intended in ("malformed", "action-ignored"):  # the forgiving reader may repair it
        return next((found.code for found in review(broken, tools, format, good.number)), None)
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
        kept = (
            ("Use another format", "Only think")
            if good.answers or good.call.input
            else ("Only think",)
        )
        tries = {label: tries[label] for label in kept}
    for label, broken in tries.items():
        if broken != reply:
            yield label, "malformed", broken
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
