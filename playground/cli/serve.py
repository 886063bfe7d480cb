"""`react-playground serve`"""

import os
import threading
import webbrowser
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated, TypeVar
from urllib.parse import urlsplit

import segno
import typer
from platformdirs import user_state_path

from playground.cli import options
from playground.cli.common import argument, flag, option, using
from playground.engine import host, opening
from playground.server import addresses, visitors
from playground.teaching.classroom import FOLDER_VARIABLE, KEY_VARIABLE, Classroom
from playground.teaching.lessons.pack import load_pack
from react_core.errors import InputError
from react_core.scenario.load import load_data, load_file

T = TypeVar("T")


def serve(
    file: Annotated[Path | None, argument("A scenario, or a drill's folder, to open on.")] = None,
    port: Annotated[
        int | None, option("N", "By default, the first free from 8501.", min=1, max=65535)
    ] = None,
    no_browser: Annotated[bool, flag("--no-browser", "Open no browser.")] = False,
    address: Annotated[
        str, option("ADDRESS", "Listen here; 0.0.0.0 opens it to a room.", "--host")
    ] = addresses.LOOPBACK,
    public_url: Annotated[
        str | None, option("URL", "Behind a proxy: the address, with any path, of the page.")
    ] = None,
    share_url: Annotated[
        str | None,
        option(
            "URL",
            "A public playground for share links to point at.",
            envvar=addresses.SHARE_URL_VARIABLE,
        ),
    ] = None,
    course: options.Course = None,
    base_url: Annotated[
        str | None, option("URL", "Offer visitors this server's live model.")
    ] = None,
    model: options.ModelName = None,
    key_env: options.KeyVariable = None,
    wikipedia: options.WikipediaFlag = False,
    wikipedia_url: options.WikipediaUrl = None,
    rate_limit: Annotated[
        int, option("N", "Calls a minute, for each visitor, to the model or Wikipedia.", min=1)
    ] = host.CALLS_A_MINUTE,
    trusted: options.TrustedFlag = False,
    tool_seconds: options.ToolSeconds = None,
    tool_megabytes: options.ToolMegabytes = None,
) -> None:
    """Start the page, and open it in a browser."""
    local = addresses.is_loopback(address) and public_url is None
    if trusted and not local:
        where = public_url or address
        raise InputError(
            f"--trusted would let any visitor run code here, so it cannot serve on {where}"
        )
    server = options.choose_model(base_url, model, key_env)
    path = _path_of(public_url, "--public-url") if public_url else ""
    if share_url:
        _path_of(share_url, "--share-url")
    listener = addresses.listen(address, port)
    port = listener.getsockname()[1]
    room = [] if local else [public_url] if public_url else addresses.room_urls(address, port)

    drill = _load(opening.drill_in, file) if file and file.is_dir() else None
    given_key = os.environ.get(KEY_VARIABLE, "").strip()
    pack = _load(load_pack, course)
    # No two running servers have the same address and port, so none share a file.
    name = f"{address.replace(':', '_')}-{port}{f'-{pack.id}' if pack else ''}.json"
    folder = os.environ.get(FOLDER_VARIABLE) or user_state_path("react-playground", False) / "board"
    with using(results := Path(folder, name)):
        classroom = Classroom(given_key, in_session=bool(given_key) or not local, file=results)
    visitors.configure(
        host.Host(
            tools=options.choose_tools(trusted, tool_seconds, tool_megabytes),
            local=local,
            opening=load_data(drill["rows"][0]["draft"]) if drill else _load(load_file, file),
            drill=file if drill else None,
            course=pack,
            wikipedia=options.choose_wikipedia(wikipedia, wikipedia_url),
            model=server,
            calls_a_minute=rate_limit,
            room=tuple(room),
            proxied=public_url is not None,
            classroom=classroom,
            share_url=share_url,
        )
    )

    own = addresses.LOOPBACK if address in addresses.EVERY_INTERFACE else address
    url = addresses.url(own, port, path)
    # A key that was given may be a lasting secret, and this output may go to a log.
    shown_key = f"… (the value of {KEY_VARIABLE})" if given_key else classroom.key
    board = f"{(public_url or url).rstrip('/')}/board?key={shown_key}"
    announce = partial(_announce, url, board, room, local, not no_browser)
    settings = {
        "server.address": address,
        "server.port": port,
        "server.baseUrlPath": path,
        "browser.serverAddress": own,
    }
    # A site can point its own name at 127.0.0.1, and must not reach trusted mode that way.
    names = ["localhost", address] if trusted else []
    # Imported here so that --help and a mistaken option need not wait for Streamlit.
    from playground.server.start import run_server

    with suppress(KeyboardInterrupt):
        run_server(listener, settings, names, announce)


def _load(load: Callable[[Path], T], path: Path | None) -> T | None:
    if path is None:
        return None
    with using(path):
        return load(path)


def _path_of(url: str, flag: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname:
            return parts.path.rstrip("/")
    raise InputError(f"{flag} must look like http://example.org/react, not {url}")


def _announce(url: str, board: str, room: Sequence[str], local: bool, browse: bool) -> None:
    typer.echo(f"ReAct Playground is at {url} (Ctrl+C stops it)")
    typer.echo(f"The teacher's board is at {board}")
    if room:
        typer.echo(f"The room's address is {' or '.join(room)}")
        segno.make_qr(room[0]).terminal(compact=True)
    elif not local:
        typer.echo("This machine is on no network yet, so nobody else can reach it.")
    if browse:
        # On a thread, because some browsers do not return until they are closed.
        page = f"{url}/room" if room else url
        threading.Thread(target=webbrowser.open, args=(page,), daemon=True).start()
