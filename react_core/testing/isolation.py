"""Keep an agent under test from the real providers, and a drilled one from the user's secrets."""

import os
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from http.client import HTTPConnection
from importlib import import_module
from itertools import product
from pathlib import Path
from typing import Any
from unittest.mock import patch
from urllib.parse import urlsplit

from react_core.testing.agent_site import sitecustomize as rules

_ALWAYS_SET = (
    *("OPENAI_BASE_URL", "OPENAI_API_BASE", "OPENAI_API_KEY", "OPENAI_AGENTS_DISABLE_TRACING"),
    *("ANTHROPIC_BASE_URL", "ANTHROPIC_API_URL", "ANTHROPIC_API_BASE", "ANTHROPIC_API_KEY"),
    *("LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING_V2"),
)
_ASSIGNMENT = re.compile(r"""^\W*(?:export[ \t]+)?([\w.]+)[ \t]*[=:][ \t]*["']?(.*)""", re.M)
# OpenAI and its imitators, Anthropic, Gemini, Vertex, Bedrock, Databricks, Ollama and Cohere.
_MODEL_PATH = re.compile(
    r"/(?:completions|embeddings|responses|invocations|v1/(?:responses|messages)(?:/\w+)?"
    r"|model/.+/(?:invoke|converse)[\w-]*|api/(?:chat|generate)|v[12]/chat)/?$"
    r"|:(?i:(?:stream)?(?:generateContent|rawPredict))$"
)
_MODEL_SDK = re.compile(
    r"^(?:Async)?(?:Azure)?(?:OpenAI|Anthropic)|Agents/|google-genai|pydantic-ai"
)
_IN_PROCESS = re.compile(r"[AW]SGITransport|MockTransport|TestClient")


def pointed_at(origin: str, environment: Mapping[str, str]) -> dict[str, str]:
    """The variables that must be set over `environment` for clients to find the stand-in."""
    spellings = ("no_proxy", "NO_PROXY")
    listed = next(filter(None, map(environment.get, spellings)), "")
    unproxied = listed if listed == "*" else f"{listed},127.0.0.1".lstrip(",")
    values = {name: rules.redirected(name, origin) for name in (*_ALWAYS_SET, *environment)}
    changed = {name: value for name, value in values.items() if value is not None}
    return changed | dict.fromkeys(spellings, unproxied)


@dataclass(frozen=True, slots=True)
class AgentEnvironment:
    own: Mapping[str, str]
    # What the `.env` files near the agent would set.
    in_files: Sequence[tuple[str, str]] = ()
    passed: Collection[str] = ()

    @property
    def withheld(self) -> list[str]:
        given = (*self.own.items(), *self.in_files)
        secrets = {name for name, value in given if value and rules.is_secret(name, value)}
        return sorted(secrets.difference(self.passed))

    def variables(self, origin: str) -> dict[str, str]:
        path = [str(Path(rules.__file__).parent), self.own.get("PYTHONPATH", "")]
        return {
            **self.own,
            # Empty and not absent, or a loader of `.env` files would put them back.
            **dict.fromkeys(self.withheld, ""),
            **pointed_at(origin, {**dict(self.in_files), **self.own}),
            "PYTHONPATH": os.pathsep.join(filter(None, path)),
            rules.PASSED_VARIABLE: " ".join(self.passed),
            # On Windows, Python would write to a pipe in the ANSI code page.
            "PYTHONIOENCODING": "utf-8",
        }


def dotenv_entries(command: Sequence[str]) -> list[tuple[str, str]]:
    """From the env files that the command names, or that are in or above its files' folders."""
    named = [Path(os.path.realpath(word.rpartition("=")[2])) for word in command]
    folders = {Path.cwd(), *Path.cwd().parents, *(each for path in named for each in path.parents)}
    files = {path for path in named if "env" in path.name.split(".")[1:]}
    entries: list[tuple[str, str]] = []
    for folder in folders:
        with suppress(OSError):
            files.update(folder.glob(".env*"), folder.glob("*.env"))
    for file in filter(os.path.isfile, sorted(files)):
        with suppress(OSError):
            entries += _ASSIGNMENT.findall(file.read_text("utf-8", "replace"))
    return entries


@contextmanager
def only_to(origins: Sequence[str]) -> Iterator[None]:
    """Let this process send a model request only to one of these stand-ins, which may be added to.

    Classes are patched, so clients that exist already are covered. The SDKs use httpx, whose
    requests go to the latest stand-in. Those of other libraries fail.
    """

    def by_http_client(send: Any, to: HTTPConnection, method: str, url: str, **keys: Any) -> Any:
        _refuse_stray(method, url if "://" in url else f"http://{to.host}:{to.port}{url}", origins)
        return send(to, method, url, **keys)

    def by_aiohttp(send: Any, session: Any, method: str, url: Any, **keys: Any) -> Any:
        _refuse_stray(method, str(session._build_url(url)), origins)
        return send(session, method, url, **keys)

    def by_httpx(plain: type, send: Any, client: Any, request: Any) -> Any:
        url, sender = request.url, request.headers.get("user-agent", "")
        transport = type(client._transport_for_url(url)).__name__
        if _IN_PROCESS.search(transport) or not _is_for_model(request.method, url.path, sender):
            return send(client, request)
        if not origins:
            raise _stray_error(url.host)
        if f"http://{url.netloc.decode()}" not in origins:
            request.url = type(url)(origins[-1], raw_path=url.raw_path)
        # The client may have a proxy. Loopback needs no certificates, which load slowly.
        return send(plain(trust_env=False, verify=False), request)

    with ExitStack() as patches:

        def wrap(owner: type, name: str, wrapper: Callable[..., Any]) -> None:
            inner = getattr(owner, name)
            outer = patch.object(owner, name, lambda *a, **k: wrapper(inner, *a, **k))
            patches.enter_context(outer)

        wrap(HTTPConnection, "putrequest", by_http_client)
        with suppress(ImportError):
            wrap(import_module("aiohttp").ClientSession, "_request", by_aiohttp)
        for name, kind in product(("httpx", "httpx2"), ("Client", "AsyncClient")):
            with suppress(ImportError):
                client = getattr(import_module(name), kind)
                wrap(client, "_send_single_request", partial(by_httpx, client))
        yield


def _is_for_model(method: str, path: str, user_agent: str = "") -> bool:
    is_post = method.upper() == "POST"
    return bool((is_post and _MODEL_PATH.search(path)) or _MODEL_SDK.search(user_agent))


def _refuse_stray(method: str, url: str, origins: Sequence[str]) -> None:
    parts = urlsplit(url)
    if _is_for_model(method, parts.path) and f"http://{parts.netloc}" not in origins:
        raise _stray_error(parts.hostname)


def _stray_error(host: str | None) -> RuntimeError:
    return RuntimeError(
        f"scripted_model stopped a model request to {host}. Call scripted_model(...) first, and "
        "give this client its base_url."
    )
