"""The browser's Python, fetched when it is first wanted and then served to the page."""

from __future__ import annotations

import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from react_core.errors import InputError

_FOLDER = "full-python"
# An archive's name changes with its contents.
_FOR_GOOD = {"cache-control": "public, max-age=31536000, immutable"}


class Archives:
    def __init__(self, course: Path | None, runtime: Path | None) -> None:
        self.files: dict[str, bytes] = {}
        self._course, self._runtime = course, runtime
        self._progress = self._failure = ""
        self._lock = threading.Lock()

    @property
    def ready(self) -> bool:
        return bool(self.files)

    def fetch(self, say: Callable[[str], None]) -> None:
        """Raises InputError or OSError."""
        from playground.site.building.bundle import content_archive, python_archives
        from playground.site.building.runtime import get_runtime
        from playground.site.building.site import own_files

        python = python_archives(get_runtime(say, self._runtime), say)
        self.files = python | content_archive(own_files((), self._course))

    def poll(self) -> dict[str, Any]:
        with self._lock:
            if self.ready:
                return {"archives": {f"{_FOLDER}/{n}": len(data) for n, data in self.files.items()}}
            if failure := self._failure:
                self._progress = self._failure = ""  # So that the next click tries again.
                raise InputError(failure)
            if not self._progress:
                self._progress = "Looking for Python"
                threading.Thread(target=self._fetch_for_the_page, daemon=True).start()
            return {"progress": self._progress}

    def _fetch_for_the_page(self) -> None:
        try:
            self.fetch(lambda words: setattr(self, "_progress", words))
        except Exception as error:  # Whatever it is, the page must not wait for ever.
            self._failure = str(error) or type(error).__name__


class ServeArchives:
    def __init__(self, app: ASGIApp, archives: Archives) -> None:
        self._app, self._archives = app, archives

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        _, found, name = scope.get("path", "").rpartition(f"/{_FOLDER}/")
        if not found or scope["type"] != "http":
            return await self._app(scope, receive, send)
        response = Response(status_code=404)
        if content := self._archives.files.get(name):
            response = Response(content, headers=_FOR_GOOD, media_type="application/octet-stream")
        return await response(scope, receive, send)
