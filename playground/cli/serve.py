"""`react-playground serve`"""

from __future__ import annotations

import os
import secrets
import threading
import webbrowser
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar
from urllib.parse import urlsplit

import typer

from playground.cli.common import (
    ToolMegabytes,
    ToolSeconds,
    TrustedFlag,
    WikipediaFlag,
    WikipediaUrl,
    choose_tools,
    choose_wikipedia,
    give_up,
    using,
)
from playground.engine import drill_table, host
from playground.server import addresses
from react_core.errors import InputError
from react_core.scenario.load import load_data, load_file

if TYPE_CHECKING:
    from playground.teaching.lessons.pack import Pack

T = TypeVar("T")


def serve(
    file: Annotated[
        Path | None, typer.Argument(help="A scenario, or a drill's folder, to open on.")
    ] = None,
    port: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, max=65535, help="By default, the first free from 8501."),
    ] = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Open no browser.")] = False,
    address: Annotated[
        str,
        typer.Option("--host", metavar="ADDRESS", help="Listen here; 0.0.0.0 opens it to a room."),
    ] = addresses.LOOPBACK,
    public_url: Annotated[
        str | None,
        typer.Option(
            metavar="URL", help="Behind a proxy: the address, with any path, of the page."
        ),
    ] = None,
    share_url: Annotated[
        str | None,
        typer.Option(
            metavar="URL",
            envvar=addresses.SHARE_URL_VARIABLE,
            help="A public playground for share links to point at.",
        ),
    ] = None,
    course: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Teach this pack, not the bundled course.")
    ] = None,
    base_url: Annotated[
        str | None,
        typer.Option(
            metavar="URL", help="Offer visitors this server's live model (OPENAI_API_KEY)."
        ),
    ] = None,
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="With --base-url: the model to ask.")
    ] = None,
    wikipedia: WikipediaFlag = False,
    wikipedia_url: WikipediaUrl = None,
    rate_limit: Annotated[
        int,
        typer.Option(
            metavar="N", min=1, help="Calls a minute, for each visitor, to the model or Wikipedia."
        ),
    ] = host.CALLS_A_MINUTE,
    trusted: TrustedFlag = False,
    tool_seconds: ToolSeconds = None,
    tool_megabytes: ToolMegabytes = None,
) -> None:
    """Start the page, and open it in a browser."""
    local = addresses.is_loopback(address) and public_url is None
    if trusted and not local:
        where = public_url or address
        give_up(f"--trusted would let any visitor run code here, so it cannot serve on {where}")
    if (base_url is None) != (model is None):
        give_up("a live model needs both --base-url and --model")
    path = _path_of(public_url, "--public-url") if public_url else ""
    if share_url:
        _path_of(share_url, "--share-url")
    try:
        listener = addresses.listen(address, port)
    except InputError as error:
        give_up(str(error))
    port = listener.getsockname()[1]
    room = [] if local else [public_url] if public_url else _room_urls(address, port)

    # Imported here so that the other commands do not wait for the server's parts to load.
    from playground.server import visitors
    from playground.server.start import run_server
    from playground.teaching.classroom import KEY_VARIABLE, Classroom

    drill = _load(drill_table.of_folder, file) if file and file.is_dir() else None
    key = os.environ.get("OPENAI_API_KEY")
    given_key = os.environ.get(KEY_VARIABLE, "").strip()
    teacher_key = given_key or secrets.token_hex(8)
    visitors.configure(
        host.Host(
            tools=choose_tools(trusted, tool_seconds, tool_megabytes),
            local=local,
            opening=load_data(drill["rows"][0]["draft"]) if drill else _load(load_file, file),
            drill=drill,
            course=_load(_load_pack, course),
            wikipedia=choose_wikipedia(wikipedia, wikipedia_url),
            model=host.ModelServer(base_url, model, key) if base_url and model else None,
            calls_a_minute=rate_limit,
            room=tuple(room),
            proxied=public_url is not None,
            classroom=Classroom(teacher_key, in_session=bool(given_key) or not local),
            share_url=share_url,
        )
    )

    own = addresses.LOOPBACK if address in addresses.EVERY_INTERFACE else address
    url = addresses.url(own, port, path)
    # A key that was given may be a lasting secret, and this output may go to a log.
    shown_key = f"… (the value of {KEY_VARIABLE})" if given_key else teacher_key
    board = f"{(public_url or url).rstrip('/')}/board?key={shown_key}"
    announce = partial(_announce, url, board, room, local, not no_browser)
    settings = {
        "server.address": address,
        "server.port": port,
        "server.baseUrlPath": path,
        "browser.serverAddress": own,
        # A site can point its own name at 127.0.0.1, and must not reach trusted mode that way.
        "server.allowedHosts": ["localhost", address] if trusted else [],
    }
    with suppress(KeyboardInterrupt):
        run_server(listener, settings, announce)


def _load(load: Callable[[Path], T], path: Path | None) -> T | None:
    if path is None:
        return None
    with using(path):
        return load(path)


def _load_pack(folder: Path) -> Pack:
    from playground.teaching.lessons.pack import load_pack

    return load_pack(folder)


def _path_of(url: str, flag: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname:
            return parts.path.rstrip("/")
    return give_up(f"{flag} must look like http://example.org/react, not {url}")


def _room_urls(address: str, port: int) -> list[str]:
    everywhere = address in addresses.EVERY_INTERFACE
    found = addresses.interface_addresses() if everywhere else [address]
    return [addresses.url(each, port) for each in found]


def _announce(url: str, board: str, room: Sequence[str], local: bool, browse: bool) -> None:
    typer.echo(f"ReAct Playground is at {url} (Ctrl+C stops it)")
    typer.echo(f"The teacher's board is at {board}")
    if room:
        import segno

        typer.echo(f"The room's address is {' or '.join(room)}")
        segno.make_qr(room[0]).terminal(compact=True)
    elif not local:
        typer.echo("This machine is on no network yet, so nobody else can reach it.")
    if browse:
        # On a thread, because some browsers do not return until they are closed.
        page = f"{url}/room" if room else url
        threading.Thread(target=webbrowser.open, args=(page,), daemon=True).start()
