"""Text that is written to a terminal."""

import os
import re
import shlex
import subprocess

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Spell out control characters, so that a file's text cannot drive the terminal."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)


def command_line(*arguments: object) -> str:
    """One of our commands, ready to paste into this system's shell."""
    words = ["react-playground", *map(str, arguments)]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
