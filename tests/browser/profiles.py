"""Browser profiles for tests. One that is wiped and used again opens the page in half the time."""

import os

# A test of several tabs on the site starts a Python in each, which a busy machine does slowly.
PATIENCE_MS = int(os.environ.get("PATIENCE_MS", 90_000))
DEFAULTS = {
    "viewport": {"width": 1366, "height": 768},
    "color_scheme": "light",
    "reduced_motion": "no-preference",
}
# What these do to a page or its context outlasts a wipe.
_LASTING = (
    *("add_init_script", "expose_binding", "expose_function", "grant_permissions"),
    *("new_cdp_session", "on", "once", "route", "route_web_socket", "set_offline"),
    *("install", "set_fixed_time", "set_system_time"),
)


class Profile:
    """A browser context with one tab, and the script errors that it has seen."""

    def __init__(self, browser, **options):
        self.errors, self._altered = [], False
        self.context = browser.new_context(**{**DEFAULTS, **options})
        self.context.set_default_timeout(PATIENCE_MS)
        self.context.on("weberror", lambda error: self.errors.append(error.error))
        self.page = self.context.new_page()
        self.page.on("crash", lambda _: setattr(self, "_altered", True))
        self._devtools = self.context.new_cdp_session(self.page)
        for target in (self.page, self.context, self.context.clock):
            for name in set(_LASTING) & set(dir(target)):
                setattr(target, name, self._noting(getattr(target, name)))

    def _noting(self, method):
        def alter(*arguments, **options):
            self._altered = True
            return method(*arguments, **options)

        return alter

    @property
    def reusable(self):
        return not (self._altered or self.page.is_closed())

    def emulate(self, **options):
        media = {**DEFAULTS, **options}
        self.page.set_viewport_size(media.pop("viewport"))
        self.page.emulate_media(media="null", **media)

    def wipe(self, blank_url):
        """Keeps only the caches. `blank_url` is on the host, so that the tab keeps its process."""
        for page in self.context.pages:
            if page is not self.page:
                page.close()
        self.page.goto(blank_url)
        origin = self.page.evaluate("localStorage.clear(), sessionStorage.clear(), location.origin")
        stores = {"origin": origin, "storageTypes": "cookies,indexeddb"}
        self._devtools.send("Storage.clearDataForOrigin", stores)
        self._devtools.send("Page.resetNavigationHistory")
        self.page.mouse.move(0, 0)
