"""Logs in, and exports out."""

import json
import subprocess
import sys

from playwright.sync_api import expect

from tests.driver import box, button, expect_outcome, fragment, log, press, tab

RUN = """Question: How tall is the {0}?
Thought: I should look it up.
Action: search[{0}]
Observation: The {0} is 12 m tall.
Thought: Found it.
{1}
"""


def paste(page, text):
    button(page, "Open").click()
    page.get_by_role("dialog").get_by_role("textbox").fill(text)
    press(button(page, "Open what I pasted"))


def save(page, label, folder):
    with page.expect_download() as download:
        page.get_by_role("button", name=label).click()
    file = folder / download.value.suggested_filename
    download.value.save_as(file)
    return file


def test_a_pasted_run_is_mended_in_a_fork(page):
    paste(page, "Dear diary")
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("found no run; expected one of these")
    expect(dialog.get_by_role("textbox")).to_have_value("Dear diary")
    page.keyboard.press("Escape")

    chat = [
        {"role": "user", "content": "How tall is the mill?"},
        {"role": "assistant", "content": "Thought: Look.\nAction: search[mill]"},
        {"role": "user", "content": "Observation: Error: the index is down"},
        {"role": "assistant", "content": "Thought: Found it.\nFinal Answer: 12 m"},
    ]
    paste(page, repr(chat))
    expect_outcome(page, "Answers “12 m”")
    expect(log(page)).to_contain_text('replayed search("mill")')
    expect(log(page).locator("[data-code=tool-error]")).to_have_count(1)
    tab(page, "Tools")
    box(page, 'Result 1: search("mill")').fill("The mill is 12 m tall.")
    expect(log(page)).to_contain_text("Observation: The mill is 12 m tall.")
    expect(log(page).locator("[data-code=tool-error]")).to_have_count(0)
    page.get_by_label("Result 1 counts as").select_option("Exception")
    expect(log(page)).to_contain_text("Observation: Error: The mill")

    tab(page, "Replies")
    box(page, "Reply 1").fill("Action: search[barn]")
    expect(log(page)).to_contain_text("never recorded")
    button(page, "Give it a result").click()
    page.keyboard.insert_text("The barn is low.")
    expect(log(page)).to_contain_text("Observation: The barn is low.")
    button(page, "Replace search with code").click()
    expect(log(page)).to_contain_text("Observation: Write the real tool here.")


def test_a_log_of_many_runs_is_sorted_filtered_and_kept(page, server, tmp_path):
    runs = [
        RUN.format("mill", "Final Answer: 12 m"),
        RUN.format("<b>barn</b>", "Final Answer: 57 m"),
        *[RUN.format("tower", "Final Answer: 12 m")] * 298,
    ]
    file = tmp_path / "agent.log"
    button(page, "Open").click()
    dialog, chooser = page.get_by_role("dialog"), page.locator("input[type=file]")
    with file.open("wb") as sparse:
        sparse.truncate(200_000_001)
    chooser.set_input_files(file)
    expect(dialog).to_contain_text("larger than the limit of 200 MB")
    file.write_bytes(("starting up\n" + "\n".join(runs)).replace("\n", "\r\n").encode("utf-16"))
    chooser.set_input_files(file)
    rows = dialog.locator("tbody tr")
    expect(rows).to_have_count(300)
    expect(dialog).to_contain_text("no part of a run: 1 line")
    button(page, "Findings").click()
    expect(rows.first).to_contain_text("<b>barn</b>?2 stepsAnswers “57 m” at step 2unsupported")
    button(page, "Findings").click()
    expect(rows.last).to_contain_text("barn")
    dialog.get_by_label("unsupported-answer (1)").check()
    expect(rows).to_have_count(1)
    assert len(save(page, "as chat JSON Lines", tmp_path).read_text("utf-8").splitlines()) == 1
    button(page, "Open 2").click()
    expect_outcome(page, "Answers “57 m” at step 21 finding that raised no error")
    button(page, "Open").click()
    expect(rows).to_have_count(1)

    server.kill()
    server.start()
    page.reload()
    expect_outcome(page, "Answers “57 m”")
    button(page, "My work").click()
    button(page, "agent.log").click()
    dialog.get_by_label("Find in the title or question").fill("mill")
    expect(rows).to_have_count(1)
    button(page, "Open 1").click()
    expect_outcome(page, "Answers “12 m”")


def test_each_export_holds_the_run(page, tmp_path):
    button(page, "Save").click()
    for label in ("Plain text", "Markdown"):
        assert "Unknown tool calculator" in save(page, label, tmp_path).read_text("utf-8")
    chat = json.loads(save(page, "Chat JSON Lines", tmp_path).read_text("utf-8"))
    assert chat["messages"][-1]["content"].endswith("Final Answer: 87")
    program = save(page, "Python program", tmp_path)
    assert b"87" in subprocess.run([sys.executable, program], capture_output=True).stdout


def test_the_handout_steps_and_prints_from_disk_and_runs_no_script(visit, server, tmp_path):
    markup = "</script></title><img src=x onerror=window.ran=1><script>window.ran=1</script><!--"
    replies = [*[f"Thought: {markup}\nAction: calc({n})" for n in range(9)], "Final Answer: 9"]
    texts = dict.fromkeys(("title", "description", "recorded_from", "question"), markup)
    page = visit(server.url + fragment(replies=replies, tools=f"# {markup}", **texts))
    expect_outcome(page, "Answers 9")
    button(page, "Save").click()
    file = save(page, "Handout", tmp_path)
    assert file.stat().st_size < 300_000

    handout = visit(file.as_uri(), offline=True)
    expect_outcome(handout, "Answers 9 at step 10")
    expect(handout.get_by_role("heading")).to_have_text(markup)
    button(handout, "First").click()
    handout.keyboard.press("Shift+ArrowRight")
    expect(log(handout).locator(".finding")).to_have_count(1)
    handout.evaluate("dispatchEvent(new Event('beforeprint'))")
    expect(log(handout).locator("[data-code=malformed][open]")).to_have_count(9)
    assert not handout.evaluate("window.ran")
