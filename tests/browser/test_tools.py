import time

from playwright.sync_api import expect

from react_core.scenario.link import load_link
from tests.driver import box, button, expect_outcome, fragment, log, tab

TOOLS = """
import enum, logging, os, time, uuid
from datetime import datetime
from zoneinfo import ZoneInfo
logging.basicConfig(level=logging.INFO)

def note(text):
    logging.info("noting")
    with open("notes.txt", "a") as notes:
        notes.write(text)
    return f"{os.listdir()} {open('notes.txt').read()} {uuid.uuid4()}"

def now():
    time.sleep(1)
    return f"{datetime.now():%Y-%m-%d %H:%M:%S} {datetime.now(ZoneInfo('Asia/Tokyo')):%H}h"

def lost():
    return open("lost.txt").read()
"""
REPLIES = ["Action: note[a]", "Action: now[]", "Action: lost[]", "Final Answer: done"]


def test_tools_have_files_and_a_true_clock_that_can_be_pinned_and_shared(visit, server):
    today = time.strftime("%Y-%m-%d", time.gmtime())
    page = visit(server.url + fragment(tools=TOOLS, replies=REPLIES))
    expect_outcome(page, "Answers done")
    expect(log(page)).to_contain_text("['notes.txt'] a 24e7ed1a-917f-468d-8e53-66f8dd7622a8")
    expect(log(page)).to_contain_text("INFO:root:noting")
    expect(log(page)).to_contain_text("[Errno 2] No such file or directory: 'lost.txt'")

    tab(page, "Tools")
    clock, pin = page.get_by_label("Clock, in UTC"), page.get_by_label("Pin the clock")
    expect(pin).not_to_be_checked()
    used = clock.input_value()
    assert used >= today
    button(page, "Share").click()
    assert load_link(box(page, "Share link").input_value()).now.isoformat().startswith(used)
    page.keyboard.press("Escape")

    clock.fill("2027-12-20T09:30")
    expect(log(page)).to_contain_text("2027-12-20 09:30:01 18h")
    expect(pin).to_be_checked()
    pin.uncheck()
    expect(log(page)).not_to_contain_text("2027-12-20 09:30:01")
