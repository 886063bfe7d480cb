import os

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.driver import Server, expect_outcome, launch, missing
from tests.published import Site, publish

# A test of several tabs on the site starts a Python in each, which a busy machine does slowly.
PATIENCE_MS = int(os.environ.get("PATIENCE_MS", 90_000))
expect.set_options(timeout=PATIENCE_MS)


# Not for the whole session: Playwright holds this thread's event loop, which other tests need.
@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        browser = launch(playwright) or missing("no Chromium, Chrome or Edge is installed")
        yield browser
        browser.close()


def pytest_collection_modifyitems(config, items):
    """Against the site, leave out the tests that would only visit Streamlit again."""

    def visits_the_host(item):
        asks_for_it = {"either_host", "published"} & set(item.fixturenames)
        return asks_for_it and not item.get_closest_marker("streamlit_only")

    if config.getoption("host") == "site":
        config.hook.pytest_deselected(items=[item for item in items if not visits_the_host(item)])
        items[:] = filter(visits_the_host, items)


@pytest.fixture(scope="session")
def published(pytestconfig, tmp_path_factory):
    if pytestconfig.getoption("host") != "site":
        pytest.skip("it needs the browser's Python: run `pytest tests/browser --host site`")
    return publish(tmp_path_factory.mktemp("site"))


@pytest.fixture(scope="module")
def either_host(request):
    if request.config.getoption("host") == "site":
        return Site(request.getfixturevalue("published"))
    return Server()


@pytest.fixture(scope="module")
def server(browser, either_host):
    with either_host as server:
        yield server
        # A file host reports each download that a closing page breaks off.
        assert isinstance(server, Site) or "Traceback" not in server.output(), server.output()


@pytest.fixture
def visit(browser):
    """Opens an address in a fresh browser profile. Any script error fails the test."""
    contexts, errors = [], []

    def visit(url, **options):
        context = browser.new_context(**{"viewport": {"width": 1366, "height": 768}, **options})
        context.set_default_timeout(PATIENCE_MS)
        context.on("weberror", lambda error: errors.append(error.error))
        contexts.append(context)
        page = context.new_page()
        page.goto(url)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert errors == []


@pytest.fixture
def page(visit, server):
    page = visit(server.url)
    expect_outcome(page, "Answers 87")
    return page
