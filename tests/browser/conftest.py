import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.profiles import DEFAULTS, PATIENCE_MS, Profile
from tests.driver import CachedServer, expect_outcome, launch, missing
from tests.published import Site, publish

expect.set_options(timeout=PATIENCE_MS)


# Not for the whole session: Playwright holds this thread's event loop, which other tests need.
@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        # Optimising Python's WebAssembly takes a third of a visit to the site, too late to pay.
        browser = launch(playwright, "--js-flags=--liftoff-only")
        if not browser:
            missing("no Chromium, Chrome or Edge is installed")
        yield browser
        browser.close()


def pytest_collection_modifyitems(config, items):
    """Against the site, leave out the tests that would only visit Streamlit again."""

    def visits_the_host(item):
        asks_for_it = {"server", "published"} & set(item.fixturenames)
        return asks_for_it and not item.get_closest_marker("streamlit_only")

    if config.getoption("host") == "site":
        config.hook.pytest_deselected(items=[item for item in items if not visits_the_host(item)])
        items[:] = filter(visits_the_host, items)


@pytest.fixture(scope="session")
def published(pytestconfig, tmp_path_factory):
    if pytestconfig.getoption("host") != "site":
        pytest.skip("it needs the browser's Python: run `pytest tests/browser --host site`")
    return publish(tmp_path_factory.mktemp("site"))


@pytest.fixture(scope="package")
def shared_host(request, browser):
    on_site = request.config.getoption("host") == "site"
    with Site(request.getfixturevalue("published")) if on_site else CachedServer() as host:
        yield host


@pytest.fixture
def server(shared_host):
    """The host that all tests share. A test that stops a server or teaches starts its own."""
    before = len(shared_host.output())
    yield shared_host
    output = shared_host.output()[before:]
    # A file host reports each download that a closing page breaks off.
    assert isinstance(shared_host, Site) or "Traceback" not in output, output


@pytest.fixture(scope="package")
def wiped_profiles(browser):
    return []


@pytest.fixture
def visit(request, browser, wiped_profiles):
    """Opens an address in a browser profile with nothing stored. A script error fails the test."""
    host = request.getfixturevalue("server") if "server" in request.fixturenames else None
    used = []

    def visit(url, **options):
        pooled = host and url.startswith(host.url) and options.keys() <= DEFAULTS.keys()
        if pooled and wiped_profiles:
            profile = wiped_profiles.pop()
            profile.emulate(**options)
        else:
            profile = Profile(browser, **options)
        used.append((profile, pooled))
        profile.page.goto(url)
        return profile.page

    yield visit
    for profile, pooled in reversed(used):
        if pooled and profile.reusable and not profile.errors:
            profile.wipe(host.url + host.blank_path)
            wiped_profiles.append(profile)
        else:
            profile.context.close()
    assert [error for profile, _ in used for error in profile.errors] == []


@pytest.fixture
def page(visit, server):
    page = visit(server.url)
    expect_outcome(page, "Answers 87")
    return page
