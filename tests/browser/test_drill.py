"""A drill's folder on the page."""

from playwright.sync_api import expect

from tests.driver import CachedServer, button, log
from tests.react_core.testing.drill.saved import write_folder


def test_a_folder_is_served_chosen_dropped_and_kept_as_its_table(visit, tmp_path):
    folder = write_folder(tmp_path / "my-drill")
    with CachedServer(folder) as server:
        page = visit(server.url)

        def expect_table(name, rows=3):
            table = page.get_by_role("dialog", name=f"Drill: {name}")
            expect(table.get_by_role("rowheader")).to_have_count(rows)
            page.keyboard.press("Escape")

        def choose(label, files):
            button(page, "Open").click()
            with page.expect_file_chooser() as chooser:
                button(page, label).click()
            chooser.value.set_files(files)

        expect(page.get_by_role("row", name="invalid-json")).to_contain_text("silent")
        button(page, "unknown-tool").click()
        expect(log(page)).to_contain_text("divide_v2 is not a valid tool")
        button(page, "Show the table").click()
        expect(button(page, "unknown-tool")).to_be_focused()
        expect_table("my-drill")

        choose("Choose a file…", sorted(folder.iterdir())[:2])
        expect_table("2 files", rows=2)
        choose("Choose a drill's folder…", folder)
        expect_table("my-drill")

        button(page, "Open").click()
        zone = page.locator(".drop").bounding_box()
        data = {"items": [], "files": [str(folder)], "dragOperationsMask": 1}
        devtools = page.context.new_cdp_session(page)
        for kind in ("dragEnter", "dragOver", "drop"):
            drag = {"type": kind, "x": zone["x"] + 5, "y": zone["y"] + 5, "data": data}
            devtools.send("Input.dispatchDragEvent", drag)
        expect_table("my-drill")

        page.reload()
        expect_table("my-drill")
        button(page, "My work").click()
        expect(page.get_by_text("a drill of 3 runs")).to_have_count(1)
        button(page, "2 files").click()
        expect_table("2 files", rows=2)
