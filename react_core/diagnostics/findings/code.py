"""Findings about a reply's code: an error in it, and a result that it did not print."""

import ast
from collections.abc import Iterator
from contextlib import suppress

from react_core.agent import Agent
from react_core.diagnostics.findings.finding import Finding
from react_core.formats.code import line_spans
from react_core.run import Run
from react_core.tools.source import SourceError, parse


def code_problems(agent: Agent, run: Run) -> Iterator[Finding]:
    for number, step in enumerate(run.steps if agent.run_code else (), 1):
        for seen in step.observations:
            if not (seen.call and seen.result):
                continue
            failure, said = seen.result.failure, seen.result.text[:200]
            if failure and failure.kind == "exception":
                place = f" on line {failure.line}" if failure.line else ""
                message = f"The code stopped{place}. What it had done by then stays done."
                advice = "Mend that line, and repeat no call that has already had its effect."
                spans = tuple(line_spans(step.reply)[(failure.line or 0) - 1 : failure.line or 0])
                title, evidence = f"The code raised {failure.type}", f"{failure.type}: {said}"
                yield Finding("code-error", number, title, message, evidence, advice, spans)
            elif failure:
                message = (
                    "The code was cut short. Its variables are as before, but its calls count."
                )
                advice = (
                    failure.advice or "Look for an endless loop, or a value that keeps growing."
                )
                yield Finding("code-error", number, "The code was stopped", message, said, advice)
            elif not (seen.text or seen.final):
                yield from _not_printed(number, step.reply, seen.call.arguments, bool(seen.calls))


def _not_printed(number: int, reply: str, code: str, made_calls: bool) -> Iterator[Finding]:
    fix, spans = None, line_spans(reply)
    with suppress(SourceError):
        match parse(code).body:
            case [*_, ast.Expr() as last] if last.col_offset == 0 and not _is_print(last):
                start, text = spans[last.lineno - 1][0], ast.get_source_segment(code, last) or ""
                if reply.startswith(text, start):
                    fix = f"{reply[:start]}print({text}){reply[start + len(text) :]}"
    if fix or made_calls:
        message = "The model sees only what its code prints, so it learns nothing from this step."
        advice = "Print each result that the next step needs."
        yield Finding(
            "nothing-printed", number, "Nothing was printed", message, "", advice, fix=fix
        )


def _is_print(statement: ast.Expr) -> bool:
    return ast.unparse(statement).startswith("print(")
