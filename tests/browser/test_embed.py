"""Share's snippet, pasted into a page of another site."""

import sys

from playwright.sync_api import expect

from tests.driver import ROOM_NAME, Server, box, button, expect_outcome, log

SUM = "Thought: Add.\nAction: calc[40+2]"
STORED = "JSON.stringify(localStorage)"


class Blog(Server):
    def command(self):
        return [sys.executable, "-m", "http.server", "--bind", "127.0.0.1", str(self.port)]


def test_a_reader_edits_the_embed_and_their_own_work_is_left_alone(page, server, tmp_path):
    box(page, "Question").fill("The author's question")
    button(page, "Share").click()
    as_shared = box(page, "Share link").input_value()
    snippet = box(page, "Embed code").input_value()
    (tmp_path / "index.html").write_text(f"<!doctype html>{snippet}", encoding="utf-8")
    box(page, "Public site for links").fill("example.org/agents")
    assert box(page, "Share link").input_value().startswith("https://example.org/agents/#s=")
    assert 'src="https://example.org/agents/?embed=true#s=' in box(page, "Embed code").input_value()
    page.keyboard.press("Escape")
    box(page, "Question").fill("The reader's own question")
    expect(log(page)).to_contain_text("The reader's own question")
    stored = page.evaluate(STORED)

    with Blog(cwd=tmp_path) as blog:
        # Another site has storage of its own. This one shares the playground's, as a course may.
        for address in (f"http://{ROOM_NAME}:{blog.port}/", blog.url):
            page.goto(address)
            embed = page.frame_locator("iframe")
            expect(log(embed)).to_contain_text("The author's question")
            box(embed, "Reply 1").fill(SUM)
            expect(log(embed)).to_contain_text("Observation: 42")

    expect(box(embed, "Reply 1")).to_be_in_viewport(ratio=1)
    expect(embed.locator(".outcome")).to_be_in_viewport(ratio=1)
    reply, transcript = box(embed, "Reply 1").bounding_box(), log(embed).bounding_box()
    assert reply["x"] + reply["width"] <= transcript["x"]
    assert transcript["height"] >= 160
    size = "main => [innerWidth, innerHeight, main.scrollHeight - main.clientHeight]"
    assert embed.get_by_role("main").evaluate(size) == [700, 500, 0]
    assert embed.get_by_role("main").evaluate(STORED) == stored

    link = embed.get_by_role("link", name="Open the full playground")
    expect(link).not_to_have_attribute("href", as_shared)
    with page.context.expect_page() as opened:
        link.click()
    page.close()
    full = opened.value
    expect(box(full, "Reply 1")).to_have_value(SUM)
    full.goto(server.url)
    expect(box(full, "Question")).to_have_value("The reader's own question")
    expect_outcome(full, "Answers 87")
