"""Write replies for a script: an existing one in another format, or a new one to start from."""

from dataclasses import replace

from react_core.agent import Format, Tools
from react_core.arguments import argument_errors, schema_of
from react_core.diagnostics.diagnosis import equivalent, spellings, with_inputs_for
from react_core.diagnostics.findings.bad_arguments import repaired_arguments
from react_core.diagnostics.findings.parsing import review
from react_core.diagnostics.forgiving.faults import FAULTS
from react_core.diagnostics.forgiving.understand import understand
from react_core.diagnostics.wrappers import strict_of
from react_core.formats.base import needs_several
from react_core.formats.code import CODE, as_code, plain_move
from react_core.messages import Call
from react_core.run import Act, Finish, Malformed, Think

_SAMPLES = {"integer": 1, "number": 1, "boolean": True, "array": [], "object": {}}


def convert(reply: str, source: Format, target: Format, tools: Tools, number: int) -> str | None:
    """None for a reply to leave alone: rewriting a faulty one would silently repair or lose it."""
    decision = source.parse(reply, tools)
    if isinstance(decision, Malformed):
        return None
    findings = review(reply, tools, source, number)
    if isinstance(decision, Act) and strict_of(source) is CODE:
        if (move := plain_move(decision.calls[0].arguments, tools)) is None:
            return None
        decision = move
    if isinstance(decision, Act) and strict_of(target).keywords:
        named = Act(tuple(_by_name(call, tools) for call in decision.calls))
        if named != decision:  # names inside the one text are no fault where they can be passed
            decision = named
            findings = [f for f in findings if f.title != FAULTS["named-input"].title]
    if any(found.code != "repaired" for found in findings):
        return None
    thought = understand(reply, strict_of(source), tools).thought
    if isinstance(decision, Think):
        return target.write(decision, thought, number)
    return written(target, decision, thought, tools, number)


def _by_name(call: Call, tools: Tools) -> Call:
    """One text as the several or typed values that it stood for, where its tool wants those."""
    tool = tools.get(call.tool)
    if not (tool and isinstance(call.input, str) and argument_errors(tool, call.input)):
        return call
    return replace(call, input=repaired_arguments(tool, call.input) or call.input)


def written(
    format: Format, decision: Act | Finish, thought: str, tools: Tools, number: int
) -> str | None:
    """Like `format.write`, but it names or unnames a lone argument, as the format needs."""
    strict = strict_of(format)
    if strict is CODE:
        decision = as_code(decision)
    for reply in spellings(strict, with_inputs_for(strict, decision, tools), thought, number):
        if reply and equivalent(format.parse(reply, tools), decision, tools):
            return reply
    return None


def blank_reply(format: Format, tools: Tools, number: int) -> str:
    """A reply to edit: a call of the first tool that it can call, or an answer if there is none."""
    strict = strict_of(format)
    offered = strict.offered(tools)
    usable = (name for name in offered if strict.keywords or not needs_several(offered[name]))
    tool = next(usable, next(iter(offered), ""))
    call = None
    if tool in tools:
        sample = Act((sample_call(tool, tools, strict.keywords),))
        call = written(format, sample, f"I will try {tool}.", tools, number)
    return call or written(format, Finish("42"), "I know the answer.", tools, number) or ""


def sample_call(tool: str, tools: Tools, keywords: bool) -> Call:
    names = [parameter.name for parameter in tools[tool].parameters]
    text = "" if not names else "2+2" if "expr" in names[0] else "something"
    if not (keywords and names and argument_errors(tools[tool], text)):
        return Call(tool, text)
    listed = schema_of(tools[tool]).get("properties", {})
    needed = [p.name for p in tools[tool].parameters if p.required]
    return Call(tool, {name: _sample(listed.get(name)) for name in needed})


def _sample(schema: object) -> object:
    match schema:
        case {"enum": [first, *_]}:
            return first
        case {"type": str(kind)} if kind in _SAMPLES:
            return _SAMPLES[kind]
    return "something"
