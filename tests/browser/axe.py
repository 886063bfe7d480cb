"""What axe finds wrong with a page."""

from axe_playwright_python.base import AXE_SCRIPT

_RUN = """async (within) => {
  const { violations } = await axe.run(within, { resultTypes: ["violations"] });
  return violations.flatMap(({ id, impact, nodes }) => nodes.map(({ html }) => [impact, id, html]));
}"""


def violations(page, within=".rp"):
    # Loading axe for each check, and bringing back its whole report, costs as much as the check.
    if page.evaluate("!window.axe"):
        page.evaluate(f"{AXE_SCRIPT}\n;null")
    return page.evaluate(_RUN, within)


def serious_violations(page):
    return [each for each in violations(page) if each[0] in ("serious", "critical")]
