"""Python in a fenced block or in `<code>` tags. Several blocks are one program."""

import ast
import re
from collections.abc import Sequence
from contextlib import suppress
from textwrap import dedent

from react_core.agent import Tools
from react_core.formats.base import StrictFormat
from react_core.json_text import Span
from react_core.messages import Call
from react_core.run import Act, Decision, Entry, Finish, Malformed, Observation
from react_core.tools.source import compiled

PYTHON = "python"
# Any fence matches, so that the end of a block of JSON is not taken for the start of code.
_BLOCK = re.compile(
    r"```(?P<language>\w*+)[ \t\r]*+\n(?P<fenced>.*?)(?:(?P<fence>^```|```[ \t\r]*+$)|\Z)"
    r"|(?<!`)<code>(?P<tagged>.*?)(?:(?P<tag></code>)|\Z)",
    re.DOTALL | re.MULTILINE,
)


def blocks_in(reply: str) -> tuple[list[Span], bool]:
    """Where each block's code is, and whether the last block is closed."""
    spans, closed = [], True
    for block in _BLOCK.finditer(reply):
        if (block["language"] or "").lower() in ("", "py", "python", "python3"):
            spans.append(block.span("tagged" if block["fenced"] is None else "fenced"))
            closed = bool(block["fence"] or block["tag"])
    return spans, closed


def code_at(reply: str, blocks: list[Span]) -> Act:
    texts = (dedent(reply[start:end].replace("\r\n", "\n")).strip() for start, end in blocks)
    return Act((Call(PYTHON, "\n".join(texts)),))


def line_spans(reply: str) -> list[Span]:
    """Where each line of the code is in the reply, less its indent."""
    spans = []
    for start, end in blocks_in(reply)[0]:
        start = end - len(reply[start:end].lstrip())
        for line in reply[start:end].rstrip().split("\n"):
            spans.append((start + len(line) - len(line.lstrip()), start + len(line.rstrip())))
            start += len(line) + 1
    return spans


def plain_move(code: str, tools: Tools) -> Act | Finish | None:
    """The reverse of `as_code`, for code that is one call with its values written out."""
    with suppress(SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        match compiled(code, "eval", ast.PyCF_ONLY_AST).body:
            case ast.Call(ast.Name("final_answer"), [answer], []):
                return Finish(str(ast.literal_eval(answer)))
            case ast.Call(ast.Name("print"), [ast.Call(ast.Name(name), values, named)], []):
                names = [each.name for each in tools[name].parameters] if name in tools else []
                match values, named:
                    case [ast.Constant(str(text))], []:
                        return Act((Call(name, text),))
                given = dict(zip(names[: len(values)], values, strict=True))
                given |= {str(each.arg): each.value for each in named}
                return Act((Call(name, {k: ast.literal_eval(v) for k, v in given.items()} or ""),))
    return None


def as_code(decision: Act | Finish) -> Act:
    """Code that gives this answer, or prints the results of these calls."""
    if isinstance(decision, Finish):
        return Act((Call(PYTHON, f"final_answer({decision.answer!r})"),))
    lines = []
    for call in decision.calls:
        if isinstance(given := call.input, str):
            lines.append(
                given if call.tool == PYTHON else f"print({call.tool}({given and repr(given)}))"
            )
        else:
            lines.append(f"print({call.tool}({', '.join(f'{k}={v!r}' for k, v in given.items())}))")
    return Act((Call(PYTHON, "\n".join(lines)),))


class CodeBlocks(StrictFormat):
    name = "code"
    sample = "print(tool(…))"
    usage = "a ```python block, with final_answer(...) to finish"
    how_to_act = (
        "Each tool is a Python function. Write a thought and one block, then stop. You will see "
        "only what the code prints. Variables last from one block to the next.\n"
        "Thought: your reasoning\n```python\nresult = tool(input)\nprint(result)\n```"
    )
    how_to_finish = 'When you know the answer, write:\n```python\nfinal_answer("your answer")\n```'
    keywords = encloses = runs_code = True

    def read(self, reply: str, tools: Tools) -> Decision:
        blocks, closed = blocks_in(reply)
        if not closed:
            return Malformed("unclosed-block")
        return code_at(reply, blocks) if blocks else Malformed("no-code")

    def render(
        self, number: int, reply: str, observations: Sequence[Observation]
    ) -> tuple[Entry, ...]:
        return super().render(number, reply, [seen for seen in observations if not seen.final])

    def write(self, decision: Decision, thought: str = "", number: int = 1) -> str | None:
        code = as_code(decision) if isinstance(decision, Act | Finish) else decision
        return super().write(code, thought, number)

    def spell(self, decision: Act | Finish, thought: str, number: int) -> str:
        code = as_code(decision).calls[0].arguments
        return self.after_thought(thought, self.spell_call(PYTHON, code, number), number)

    def spell_call(self, tool: str, text: str, number: int) -> str:
        return f"```python\n{text}\n```"


CODE = CodeBlocks()
