"""The command line, with a server that lets a browser keep the page's files without asking again.

The files do not change during a test run, and asking after each one is half the cost of a visit.
"""

import runpy

import uvicorn
from starlette.datastructures import MutableHeaders

_FILES = (".js", ".css", ".svg", ".woff2")


class Config(uvicorn.Config):
    def __init__(self, app, **settings):
        async def with_lasting_files(scope, receive, send):
            async def mark(message):
                if message["type"] == "http.response.start" and scope["path"].endswith(_FILES):
                    MutableHeaders(scope=message)["cache-control"] = "max-age=86400, immutable"
                await send(message)

            await app(scope, receive, mark)

        super().__init__(with_lasting_files, **settings)


if __name__ == "__main__":
    uvicorn.Config = Config
    runpy.run_module("playground.cli", run_name="__main__")
