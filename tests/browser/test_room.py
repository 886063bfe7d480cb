"""The page as a room sees it: plain HTTP, another host name, a proxy, and replicas."""

import shutil
import socket
import subprocess
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest
from playwright.sync_api import expect

from tests.driver import (
    ROOM_NAME,
    CachedServer,
    Server,
    box,
    button,
    expect_outcome,
    free_port,
    missing,
)

NGINX_CONF = Path(__file__).parents[2] / "docs" / "nginx.conf"


@pytest.fixture(scope="module")
def room(browser):
    with CachedServer("--host", "0.0.0.0") as server:
        server.url = f"http://{ROOM_NAME}:{server.port}/"
        yield server


def test_the_rooms_address_is_printed_and_shown_with_a_qr_code(visit, room):
    page = visit(room.url)
    expect_outcome(page, "Answers 87")
    if "no network" in room.output():
        pytest.skip("this machine has no network interface")
    page.get_by_role("link", name="Room").click()
    address = page.locator(".address").text_content()
    assert f"The room's address is {address}" in room.output()
    assert "█" in room.output()
    assert page.get_by_alt_text(f"QR code for {address}").evaluate("image => image.complete")


def test_sharing_works_without_a_secure_context_and_visitors_see_only_their_own(visit, room):
    page, neighbour = visit(room.url), visit(room.url)
    assert page.evaluate("!isSecureContext && !navigator.clipboard")
    box(page, "Reply 5").fill("Final Answer: private")
    expect_outcome(page, "Answers private")
    neighbour.reload()
    expect_outcome(neighbour, "Answers 87")

    button(page, "Share").click()
    link = box(page, "Share link").input_value()
    button(page, "Copy").click()
    page.keyboard.press("Escape")
    box(page, "Question").fill("")
    page.keyboard.press("ControlOrMeta+V")
    expect(box(page, "Question")).to_have_value(link)
    neighbour.goto(link)
    expect_outcome(neighbour, "Answers private")


def test_no_page_asks_anything_of_another_origin(visit, room):
    page, asked = visit("about:blank"), []
    page.on("request", lambda request: asked.append(urlsplit(request.url)))
    for path in ("course", "write-the-loop", "compare", "prompt", ""):
        page.goto(room.url + path)
        expect(page.locator(".rp main button:visible").first).to_be_visible()
    for dialog, words in [("Open", "Choose a file"), ("Save", "Scenario file"), ("Share", "Copy")]:
        button(page, dialog).click()
        expect(page.get_by_role("dialog").get_by_role("button", name=words).first).to_be_enabled()
        page.keyboard.press("Escape")
    assert {url.netloc for url in asked if url.scheme.startswith("http")} == {
        f"{ROOM_NAME}:{room.port}"
    }


@pytest.fixture
def replicas(browser, tmp_path):
    """The shipped nginx configuration, with only its ports changed."""
    nginx = shutil.which("nginx") or missing("nginx is not installed")
    port = free_port()
    url = f"http://{ROOM_NAME}:{port}/react/"
    with ExitStack() as stack:
        servers = [stack.enter_context(Server("--public-url", url)) for _ in range(2)]
        site = NGINX_CONF.read_text("utf-8").replace("listen 8080", f"listen 127.0.0.1:{port}")
        for shipped, server in zip((8501, 8502), servers, strict=True):
            site = site.replace(f":{shipped} ", f":{server.port} ")
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        folders = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
        (tmp_path / "nginx.conf").write_text(
            "daemon off; master_process off; pid nginx.pid; error_log error.log; events {}\n"
            f"http {{ access_log off; {folders}\n{site}\n}}"
        )
        proxy = subprocess.Popen([nginx, "-p", tmp_path, "-c", "nginx.conf", "-e", "error.log"])
        stack.callback(proxy.wait)
        stack.callback(proxy.terminate)
        for _ in range(100):
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                break
            time.sleep(0.1)
        yield url, servers


def connections(server):
    listed = psutil.Process(server.process.pid).net_connections()
    return sum(each.status == psutil.CONN_ESTABLISHED for each in listed)


def test_work_goes_on_when_the_replica_in_use_is_killed(visit, replicas):
    url, servers = replicas
    page = visit(url)
    box(page, "Question").fill("Mine?")
    box(page, "Reply 5").fill("Final Answer: before")
    expect_outcome(page, "Answers before")
    page.evaluate("window.neverReloaded = true")

    in_use = max(servers, key=connections)
    assert connections(in_use)
    in_use.kill()
    box(page, "Reply 5").fill("Final Answer: after")
    expect_outcome(page, "Answers after")
    expect(box(page, "Question")).to_have_value("Mine?")
    assert page.evaluate("window.neverReloaded")

    button(page, "Save").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Scenario file").click()
    assert "Final Answer: after" in download.value.path().read_text("utf-8")
    page.keyboard.press("Escape")
    button(page, "Share").click()
    assert box(page, "Share link").input_value().startswith(f"{url}#s=")
    page.goto(url + "compare")
    expect(page.locator(".verdict")).to_contain_text("First difference")
