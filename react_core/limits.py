"""The bounds on what a scenario may hold and do. `run_react` has none of them."""

IMPORT_BYTES = 200_000_000
SCENARIO_BYTES = 50_000_000
# A link when unpacked, and any other file.
FILE_BYTES = 2_000_000
REQUEST_BYTES = 20_000_000
STEPS = 10_000
TEXT_CHARACTERS = 1_000_000
OBSERVATION_CHARACTERS = 1_000_000
# The tools' source, or a prompt to lint.
SOURCE_CHARACTERS = 100_000
CALL_SECONDS = 2.0
CALL_MEGABYTES = 64
FOLDER_MEGABYTES = 16
RUN_TOOL_SECONDS = 10.0
# Calls made by the code of one reply.
CODE_CALLS = 100
# More than a scenario holds, so that a replay is never stopped by it.
TRANSCRIPT_CHARACTERS = 60_000_000


def cut(text: str, limit: int, length: int | None = None) -> str:
    """Shorten text to a limit, and say so. `length` is its size before any earlier cut."""
    length = len(text) if length is None else length
    if length <= limit:
        return text
    return f"{text[:limit]}… [cut at {limit:,} of {length:,} characters]"
