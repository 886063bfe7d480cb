"""Keep an agent under test from the real providers, and a drilled one from the user's secrets."""

import os
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from importlib import import_module
from pathlib import Path
from types import ModuleType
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
# OpenAI and its imitators, Anthropic, Gemini, Vertex, Bedrock, Ollama and Cohere.
_MODEL_PATH = re.compile(
    r"/(?:completions|embeddings|v1/(?:responses|messages)(?:/\w+)?|openai/responses"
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
    for file in sorted(files):
        with suppress(OSError):
            entries += (
                _ASSIGNMENT.findall(file.read_text("utf-8", "replace")) if file.is_file() else []
            )
    return entries


@contextmanager
def only_to(origins: Sequence[str]) -> Iterator[None]:
    """Let this process send a model request only to one of these stand-ins, which may be added to.

    Classes are patched, so clients that exist already are covered. The SDKs use httpx, whose
    requests go to the latest stand-in. Those of other libraries fail.
    """

    def refuse_stray(method: str, url: str) -> None:
        if _is_stray(method, url, "", origins):
            raise _stray_error(url)

    def by_http_client(send: Any, to: HTTPConnection, method: str, url: str, **keys: Any) -> Any:
        refuse_stray(method, url if "://" in url else f"http://{to.host}:{to.port}{url}")
        return send(to, method, url, **keys)

    def by_aiohttp(send: Any, session: Any, method: str, url: Any, **keys: Any) -> Any:
        refuse_stray(method, str(session._build_url(url)))
        return send(session, method, url, **keys)

    with ExitStack() as patches:

        def wrap(owner: type, name: str, wrapper: Callable[..., Any]) -> None:
            inner = getattr(owner, name)
            patches.enter_context(
                patch.object(owner, name, lambda *a, **k: wrapper(inner, *a, **k))
            )

        wrap(HTTPConnection, "putrequest", by_http_client)
        with suppress(ImportError):
            wrap(import_module("aiohttp").ClientSession, "_request", by_aiohttp)
        for name in ("httpx", "httpx2"):
            with suppress(ImportError):
                httpx = import_module(name)
                for client in (httpx.Client, httpx.AsyncClient):
                    wrap(client, "_transport_for_url", _Redirect(httpx, origins).around)
        yield


def _is_stray(method: str, url: str, user_agent: str, origins: Sequence[str]) -> bool:
    parts = urlsplit(url)
    is_for_model = method.upper() == "POST" and _MODEL_PATH.search(parts.path)
    return (
        bool(is_for_model or _MODEL_SDK.search(user_agent))
        and f"http://{parts.netloc}" not in origins
    )


def _stray_error(url: str) -> RuntimeError:
    return RuntimeError(
        f"scripted_model stopped a model request to {urlsplit(url).hostname}. Call "
        "scripted_model(...) first, and give this client its base_url."
    )


@dataclass(frozen=True, slots=True)
class _Redirect:
    """An httpx transport, in front of the one that the client chose."""

    httpx: ModuleType
    origins: Sequence[str]
    chosen: Any = None

    def around(self, choose: Callable[..., Any], *arguments: Any) -> Any:
        chosen = choose(*arguments)
        is_in_process = _IN_PROCESS.search(type(chosen).__name__)
        return chosen if is_in_process else _Redirect(self.httpx, self.origins, chosen)

    def handle_request(self, request: Any) -> Any:
        return self._for(request, self.httpx.HTTPTransport).handle_request(request)

    def handle_async_request(self, request: Any) -> Any:
        return self._for(request, self.httpx.AsyncHTTPTransport).handle_async_request(request)

    def _for(self, request: Any, direct: Any) -> Any:
        url = str(request.url)
        if not _is_stray(request.method, url, request.headers.get("user-agent", ""), ()):
            return self.chosen
        if not self.origins:
            raise _stray_error(url)
        if not url.startswith(tuple(f"{origin}/" for origin in self.origins)):
            request.url = self.httpx.URL(self.origins[-1], raw_path=request.url.raw_path)
        # The client's own may lead to a proxy. Loopback needs no certificates, which load slowly.
        return direct(verify=False)
