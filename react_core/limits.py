"""The bounds on what a scenario may hold and do. `run_react` has none of them."""

FILE_BYTES = 2_000_000
IMPORT_BYTES = 20_000_000
STEPS = 1_000
TEXT_CHARACTERS = 100_000
OBSERVATION_CHARACTERS = 100_000
CALL_SECONDS = 2.0
CALL_MEGABYTES = 64
FOLDER_MEGABYTES = 16
RUN_TOOL_SECONDS = 10.0
TRANSCRIPT_CHARACTERS = 5_000_000


def cut(text: str, limit: int, length: int | None = None) -> str:
    """Shorten text to a limit, and say so. `length` is its size before any earlier cut."""
    length = len(text) if length is None else length
    if length <= limit:
        return text
    return f"{text[:limit]}… [cut at {limit:,} of {length:,} characters]"
