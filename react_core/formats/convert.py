"""Write replies for a script: an existing one in another format, or a new one to start from."""

from react_core.agent import Format, Tools
from react_core.formats.diagnosis import carried_by, equivalent, spellings
from react_core.formats.meaning.understand import understand
from react_core.formats.review import review
from react_core.formats.wrappers import strict_of
from react_core.run import Act, Call, Finish, Malformed, Think


def convert(reply: str, source: Format, target: Format, tools: Tools, number: int) -> str | None:
    """None for a reply to leave alone: rewriting a faulty one would silently mend or lose it."""
    decision = source.parse(reply, tools)
    if isinstance(decision, Malformed):
        return None
    if any(note.code != "repaired" for note in review(source, tools, reply, decision, number)):
        return None
    thought = understand(reply, strict_of(source), tools).thought
    if isinstance(decision, Think):
        return target.write(decision, thought, number)
    return written(target, decision, thought, tools, number)


def written(
    format: Format, decision: Act | Finish, thought: str, tools: Tools, number: int
) -> str | None:
    """Like `format.write`, but it names or unnames a lone argument, as the format needs."""
    strict = strict_of(format)
    for reply in spellings(strict, carried_by(strict, decision, tools), thought, number):
        if reply and equivalent(format.parse(reply, tools), decision, tools):
            return reply
    return None


def blank_reply(format: Format, tools: Tools, number: int) -> str:
    """A healthy reply to edit: a call of the first tool, or an answer if there is none."""
    tool = next(iter(strict_of(format).offered(tools)), "")
    call = None
    if tool in tools:
        call = written(format, sample_call(tool, tools), f"I will try {tool}.", tools, number)
    return call or written(format, Finish("42"), "I know the answer.", tools, number) or ""


def sample_call(tool: str, tools: Tools) -> Act:
    names = [parameter.name for parameter in tools[tool].parameters]
    return Act((Call(tool, "" if not names else "2+2" if "expr" in names[0] else "something"),))
