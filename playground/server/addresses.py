"""Where the server listens and how others reach it, found without contacting anything."""

import ipaddress
import socket

import psutil

from react_core.errors import InputError

LOOPBACK = "127.0.0.1"
EVERY_INTERFACE = ("0.0.0.0", "::")
FIRST_PORT = 8501
SHARE_URL_VARIABLE = "REACT_PLAYGROUND_SHARE_URL"
_VIRTUAL = ("docker", "br-", "veth", "virbr", "vmnet", "vboxnet", "vethernet", "tun", "utun")


def is_loopback(address: str) -> bool:
    try:
        return ipaddress.ip_address(address).is_loopback
    except ValueError:
        return address == "localhost"


def url(address: str, port: int, path: str = "") -> str:
    host = f"[{address}]" if ":" in address else address
    return f"http://{host}:{port}{path}"


def listen(address: str, wanted: int | None) -> socket.socket:
    """On the wanted port, or else on the first that is free."""
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    problem = ""
    for port in [wanted] if wanted else range(FIRST_PORT, FIRST_PORT + 100):
        try:
            listener = socket.create_server((address, port), family=family, backlog=1024)
        except OSError as error:
            problem = str(error.strerror).partition(" (while")[0]
        else:
            # Without this, each result waits 40 ms or a round trip behind a smaller message.
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return listener
    raise InputError(f"Cannot listen on {address}, port {wanted or FIRST_PORT}: {problem}")


def room_urls(listening: str, port: int) -> list[str]:
    """Where others reach a server that listens there, with the likeliest for a room first."""
    if listening not in EVERY_INTERFACE:
        return [url(listening, port)]
    family = socket.AF_INET6 if ":" in listening else socket.AF_INET
    up = {name for name, stats in psutil.net_if_stats().items() if stats.isup}
    found = [
        (name.lower().startswith(_VIRTUAL), ipaddress.ip_address(entry.address))
        for name, entries in psutil.net_if_addrs().items()
        for entry in entries
        if name in up and entry.family == family
        if not entry.address.startswith("fe80:")  # A browser cannot open these.
    ]
    found.sort(key=lambda pair: (pair[0], pair[1].is_link_local, not pair[1].is_private))
    return [url(str(address), port) for _virtual, address in found if not address.is_loopback]
