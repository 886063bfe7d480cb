"""Stands in for `regex`, which has no build for the browser: `re`, with a time-out by signal."""

from __future__ import annotations

import re
from dataclasses import dataclass

from playground.site.worker.toolbox import Machine, interruptibly
from react_core.tools.guest import OutOfTime


@dataclass(frozen=True)
class TimedRe:
    machine: Machine

    def compile(self, pattern: str, cache_pattern: bool) -> _Pattern:
        re.compile(pattern)
        return _Pattern(pattern, self.machine)


@dataclass(frozen=True)
class _Pattern:
    pattern: str
    machine: Machine

    def search(self, text: str, timeout: float, concurrent: bool) -> re.Match[str] | None:
        self.machine.set_alarm(timeout)
        try:
            return interruptibly(lambda: re.search(self.pattern, text))
        except OutOfTime:
            raise TimeoutError from None
        finally:
            self.machine.end()
