"""The variables that an agent under test gets in place of the user's.

A drill puts this folder on PYTHONPATH, so a Python agent runs this file as it starts, and what it
reads from any `.env` is replaced too. So it imports only the standard library.
"""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from typing import Any

PLACEHOLDER_KEY = "stand-in-placeholder"
PASSED_VARIABLE = "REACT_PLAYGROUND_PASS_ENV"
_PROVIDER = re.compile(r"(?:OPENAI|ANTHROPIC|AZURE(?:_OPENAI)?)_(?P<rest>.*)")
_ADDRESS = re.compile(r"(?:\w+_)?BASE_URL|API_BASE|API_URL|API_HOST|ENDPOINT")
_TRACING = re.compile(r"LANG(?:SMITH|CHAIN)_TRACING(?:_V2)?")
_SECRET_NAME = re.compile(
    r"API_?KEY|SECRET|BEARER|PASSW(?:OR)?D|PASSPHRASE|CREDENTIAL|WEBHOOK|CONNECTION_?STRING"
    r"|(?:KEY|TOKEN|HEADERS|COOKIE)(?:_ID|_?\d+)?$|(?:^|_)(?:PASS|PAT|DSN|AUTH|JWT|KEYS)$|_PWD$"
    r"|(?:DATABASE|DB|REDIS|MONGO(?:DB)?|POSTGRES)_UR[LI]$|^AWS_\w*PROFILE$|^OTEL_\w*ENDPOINT$"
)
# A password in an address or a connection string, or the usual start of a well-known kind of key.
_SECRET_VALUE = re.compile(
    r"://[^/@\s]*:[^/@\s]+@|[?&; ](?i:\w*key|\w*token|password|pwd|sig)=|-----BEGIN"
    r"|^(?:sk[-_]|gh[pousr]_|github_pat_|glpat-|xox[abp]-|hf_|AKIA|AIza|eyJ)[\w.-]{16}"
)


def is_secret(name: str, value: str) -> bool:
    return bool(_SECRET_NAME.search(name.upper()) or _SECRET_VALUE.search(value))


def redirected(name: str, origin: str) -> str | None:
    """The value that keeps this variable from leading away from the stand-in, if it could."""
    name = name.upper()
    if _TRACING.fullmatch(name):  # It would upload the scripted run.
        return "false"
    if not (provider := _PROVIDER.fullmatch(name)):
        return None
    if _ADDRESS.fullmatch(provider["rest"]):
        return f"{origin}/v1" if name.startswith("OPENAI") else origin
    if provider["rest"] in ("API_KEY", "AUTH_TOKEN", "AD_TOKEN"):
        return PLACEHOLDER_KEY
    return {"PROXY": "", "AGENTS_DISABLE_TRACING": "1"}.get(provider["rest"])


def _filter_dotenv() -> None:
    loader = import_module("dotenv.main").DotEnv
    parse, origin = loader.parse, os.environ["ANTHROPIC_BASE_URL"]
    passed = os.environ[PASSED_VARIABLE].split()

    def filtered(self: Any) -> Iterator[tuple[str, str | None]]:
        for name, value in parse(self):
            is_withheld = value and is_secret(name, value) and name not in passed
            replaced = redirected(name, origin)
            yield name, replaced if replaced is not None else "" if is_withheld else value

    loader.parse = filtered


if __name__ == "sitecustomize":
    sys.path[:] = [entry for entry in sys.path if entry != os.path.dirname(__file__)]  # noqa: PTH120
    with suppress(ImportError):
        _filter_dotenv()
    # Run the one that this file has hidden, if there is one.
    this = sys.modules.pop(__name__)
    with suppress(ImportError):
        import_module(__name__)
    sys.modules.setdefault(__name__, this)
