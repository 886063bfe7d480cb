"""The environment of a drilled agent: the user's own, without its secrets."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping

_SECRET = re.compile(
    r"API_?KEY|SECRET|BEARER|(?:KEY|TOKEN|PASSWORD|CREDENTIALS|HEADERS)$", re.IGNORECASE
)


def secrets_in(environment: Mapping[str, str], passed: Collection[str]) -> list[str]:
    return sorted(name for name in environment if _SECRET.search(name) and name not in passed)


def without_secrets(environment: Mapping[str, str], passed: Collection[str]) -> dict[str, str]:
    withheld = secrets_in(environment, passed)
    return {name: value for name, value in environment.items() if name not in withheld}
