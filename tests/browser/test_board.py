import os
import re
import sys
import time
from pathlib import Path

from playwright.sync_api import expect

from tests.browser.axe import violations
from tests.driver import ROOT, CachedServer, Server, box, button, expect_outcome, from_menu, tab

LESSON = "course#invented-observation"


def predict(page, choice):
    page.get_by_role("region", name="Prediction").get_by_role("button", name=choice).click()


def watch(page):
    button(page, "Last").click()
    expect(page.locator(".recap")).not_to_contain_text("to find out")


def expect_votes(board, never, once, twice):
    cells = board.get_by_role("table", name="Votes in").get_by_role("cell")
    expect(cells).to_have_text(["Never", str(never), "Once", str(once), "Twice", str(twice)])


def printed_board(server, page):
    deadline = time.monotonic() + 90
    while not (printed := re.search(r"board is at (\S+)", server.output())):
        assert server.process.poll() is None and time.monotonic() < deadline
        page.wait_for_timeout(50)
    return printed[1]


def test_a_lesson_is_taught_to_three_browsers_through_a_restart(visit):
    with CachedServer() as server:
        learners = [visit(server.url + "course") for _ in range(2)]
        board = visit(printed_board(server, learners[0]))
        learners.append(visit(server.url))
        ada, ben, author = learners
        expect(board.locator(".headcount")).to_have_text("3 learners here")
        assert board.url == server.url + "board"
        expect(board.get_by_text("it is partial")).to_be_hidden()
        expect(ada.get_by_role("link", name="Board")).to_have_count(0)

        expect(ada.get_by_text("The teacher sees your lesson")).to_be_visible()
        button(ada, "Change name").click()
        expect(box(ada, "Your name")).to_be_focused()
        ada.keyboard.type("=Ada <b>\n")
        expect(button(ada, "=Ada <b>")).to_be_visible()
        box(author, "Question").fill("My own work?")
        box(author, "Reply 5").fill("Final Answer: mine")
        expect_outcome(author, "Answers mine")
        from_menu(author, "Send my run to the teacher")

        lessons = board.get_by_role("combobox", name="Lesson")
        lessons.select_option(label=lessons.get_by_text("The invented observation").text_content())
        button(board, "Bring everyone here").click()
        for page, choice in zip(learners, ["Once", "Once", "Never"], strict=True):
            button(page, "Go there").click()
            predict(page, choice)
        expect_votes(board, 1, 2, 0)
        expect(ada.get_by_text("You have not seen the end of the run")).to_be_visible()
        expect(board.get_by_role("cell", name="Watching the run")).to_have_count(3)
        expect(board.get_by_role("region", name="Checks that fail")).to_be_hidden()
        watch(ada)
        watch(author)

        button(board, "Projector view").click()
        for secret in ("The answer:", "wrote the Observation", "Ada", "never runs"):
            expect(board.get_by_text(secret).filter(visible=True)).to_have_count(0)
        expect(board.locator("tr.right")).to_have_count(0)
        button(board, "Show the answer").click()
        expect(board.get_by_text("The answer: Never")).to_be_visible()
        board.keyboard.press("Escape")

        ada.get_by_role("button", name="Hint 1").click()
        tab(ben, "Rules")
        ben.get_by_role("checkbox", name="Stop sequence").check()
        roster = board.get_by_role("table", name="Learners").get_by_role("row")

        def expect_the_class():
            expect(roster).to_have_count(4)
            expect(roster.nth(1)).to_contain_text(re.compile("=Ada <b>.*Stuck stock never runs.1"))
            expect(roster.nth(3)).to_contain_text("Done")
            expect(board.get_by_role("region", name="Checks that fail")).to_contain_text("2stock")
            expect(board.get_by_role("region", name="Runs sent")).to_contain_text("My own work?")
            expect_votes(board, 1, 2, 0)

        expect_the_class()
        second_tab = board.context.new_page()
        second_tab.goto(server.url)
        expect(second_tab.get_by_role("link", name="Board")).to_be_visible()
        box(second_tab, "Question").fill("From my other tab?")
        expect_outcome(second_tab, "Answers 87")
        second_tab.close()
        button(board, "More").click()
        expect(board.get_by_role("menu")).to_contain_text("From my other tab?")
        board.keyboard.press("Escape")
        assert violations(board, "html") == []
        size = board.viewport_size
        board.set_viewport_size({"width": 390, "height": 720})
        card = board.get_by_role("region", name="Learners")
        assert card.evaluate("card => card.scrollWidth <= card.clientWidth")
        board.set_viewport_size(size)
        author.reload()
        expect(author.get_by_text("You predicted right:")).to_be_visible()
        expect_the_class()

        assert "Traceback" not in server.output()
        assert Path(server.results.name, f"127.0.0.1-{server.port}.json").is_file()
        ben.close()
        server.kill()
        server.start()
        board.reload()
        expect_the_class()
        expect(button(ada, "Go there")).to_have_count(0)

        with board.expect_download() as download:
            button(board, "Progress as CSV").click()
        assert "\n'=Ada <b>,0," in download.value.path().read_text("utf-8")
        button(board, "Put on the projector").click()
        expect(button(board, "Stop presenting")).to_be_visible()
        expect(board.get_by_text("My own work?").filter(visible=True).first).to_be_visible()
        board.keyboard.press("Escape")
        board.get_by_role("link", name="Board").click()
        expect(roster).to_have_count(4)
        button(board, "More").click()
        expect(board.get_by_role("menu")).to_contain_text("From my other tab?")
        board.keyboard.press("Escape")

        button(board, "Show the answer").click()
        for answer, votes in [("Cancel", (1, 2, 0)), ("Start a new class", (0, 0, 0))]:
            button(board, "New class").click()
            button(board, answer).click()
            expect_votes(board, *votes)
        button(ada, "=Ada <b>").click()
        ada.keyboard.type("Cy\n")
        expect(roster.filter(has_text="Cy")).to_have_count(1)
        expect_votes(board, 0, 0, 0)
        expect(roster.filter(has_text="Cy")).to_contain_text("Must press Start over")
        expect(board.locator("tr.right")).to_have_count(0)

        board.get_by_role("link", name="Playground").click()
        box(board, "Question").fill("The teacher's?")
        from_menu(board, "Bring everyone here")
        button(author, "Go there").click()
        expect(box(author, "Question")).to_have_value("The teacher's?")
        button(board, "My work").click()
        expect(board.get_by_role("dialog")).to_contain_text("The teacher's?")
        expect(board.get_by_role("dialog")).not_to_contain_text("My own work?")
        button(author, "My work").click()
        expect(author.get_by_role("dialog")).to_contain_text("My own work?")
        assert "Traceback" not in server.output()


def test_the_board_stays_true_through_starting_over_other_pages_and_other_tabs(visit):
    with CachedServer() as server:
        learner = visit(server.url + LESSON)
        early = visit(server.url + LESSON)
        predict(early, "Once")
        board = early.context.new_page()
        board.goto(server.url + "board")
        board.get_by_label("Key, or the printed address").fill(printed_board(server, board))
        button(board, "Open the board").click()
        expect(board.locator(".headcount")).to_have_text("1 learner here")
        expect(early.get_by_role("link", name="Board")).to_be_visible()
        row = board.get_by_role("table", name="Learners").get_by_role("row").nth(1)
        predict(learner, "Twice")
        watch(learner)
        learner.get_by_role("button", name="Hint 1").click()
        expect(row).to_contain_text("Stuck")
        button(learner, "Start over").click()
        expect(row).not_to_contain_text("stock never runs")
        predict(learner, "Never")
        watch(learner)
        expect(row).to_contain_text("stock never runs")
        expect_votes(board, 0, 0, 1)

        tab(learner, "Tools")
        learner.get_by_role("textbox", name="Tool code").fill("def stock(:")
        learner.get_by_role("button", name="Hint 1").click()
        expect(row).to_contain_text("The scenario does not run")
        learner.reload()
        expect(learner.get_by_text("Not checked")).to_be_visible()
        expect(row).to_contain_text("Stuck The scenario does not run")
        while not button(learner, "Show the solution").count():
            learner.get_by_role("button", name=re.compile("^Hint")).click()
        button(learner, "Show the solution").click()
        expect(row).to_contain_text("Opened the solution")
        button(learner, "Start over").click()
        predict(learner, "Never")
        watch(learner)

        learner.goto(server.url + "board?key=wrong")
        expect(learner.get_by_text("not this server's key")).to_be_visible()
        expect(learner.get_by_role("link", name="Board")).to_have_count(0)
        learner.get_by_role("link", name="Course", exact=True).click()
        expect(row).to_contain_text("stock never runs")
        learner.get_by_role("link", name="Prompt", exact=True).click()
        expect(row).to_contain_text("Prompt")
        learner.evaluate("() => { const { now } = Date; Date.now = () => now() + 40 * 60_000; }")
        learner.get_by_role("link", name="Course", exact=True).click()
        expect(row).to_contain_text("stock never runs")
        expect(row).not_to_contain_text("40 min")

        button(board, "Bring everyone here").click()
        second_tab = board.context.new_page()
        second_tab.goto(server.url)
        expect(second_tab.get_by_role("link", name="Board")).to_be_visible()
        expect_outcome(second_tab, "Answers 87")
        from_menu(second_tab, "Bring everyone here")
        expect(learner.get_by_text("invites you to “Three ways to fail”")).to_be_visible()

        server.kill()
        server.start()
        latecomer = visit(server.url)
        expect(latecomer.get_by_text("invites you to “Three ways to fail”")).to_be_visible()
        pick = second_tab.get_by_role("combobox", name="Example")
        pick.select_option("healthy-run")
        expect_outcome(second_tab, "Answers 87 at step 2")
        from_menu(second_tab, "Bring everyone here")
        expect(latecomer.get_by_text("invites you to “A healthy run”")).to_be_visible()
        button(board, "New class").click()
        button(board, "Start a new class").click()
        expect(latecomer.get_by_text("invites you")).to_be_hidden()


def test_a_bare_streamlit_run_serves_the_page_and_the_board_only_with_the_key(visit):
    class Bare(Server):
        def command(self):
            flags = [f"--server.port={self.port}", "--server.headless=true"]
            return [sys.executable, "-m", "streamlit", "run", "playground/app.py", *flags]

    with Bare(cwd=ROOT, env={**os.environ, "REACT_PLAYGROUND_TEACHER_KEY": "a+b/c"}) as server:
        learner = visit(server.url + "board?key=guess")
        expect(learner.get_by_text("not this server's key")).to_be_visible()
        expect(learner.get_by_role("table")).to_have_count(0)
        learner.get_by_role("link", name="Playground").click()
        expect_outcome(learner, "Answers 87")
        learner.get_by_role("button", name="Model:").click()
        learner.get_by_role("menuitem", name="Live model").click()
        expect(learner.get_by_role("dialog")).to_contain_text("a visitor cannot")
        earlier = (ROOT / "tests/frozen/learner-v1.json").read_text("utf-8")
        learner.evaluate("text => localStorage.setItem('react-playground/learner', text)", earlier)
        learner.goto(server.url + LESSON)
        predict(learner, "Twice")

        board = visit(server.url + "board?key=a+b/c")
        expect_votes(board, 0, 0, 1)
        expect(board.get_by_role("table", name="Learners")).to_contain_text("Jade Heron 41")
        expect(board.get_by_text("it is partial")).to_be_visible()
        assert board.url == server.url + "board"
        board.reload()
        expect_votes(board, 0, 0, 1)
