"""The engine must load in the browser, which has only the packages that the site ships."""

import subprocess
import sys

from playground.site.build import _engine
from playground.site.runtime import WHEELS

PROGRAM = """
import importlib, sys
shipped = {*sys.argv[1:], *sys.stdlib_module_names, "playground", "react_core"}

class OnlyShipped:
    def find_spec(self, name, path, target=None):
        if name.partition(".")[0] not in shipped and not name.startswith("_sysconfig"):
            raise ModuleNotFoundError(f"the browser has no {name}")

def refuse(event, _):
    assert event not in ("_thread.start_new_thread", "subprocess.Popen", "os.fork"), event

sys.meta_path.insert(0, OnlyShipped())
sys.addaudithook(refuse)
import playground.site.worker.entry, playground.site.worker.live
from playground.engine.messages import HANDLERS
for kind, handler in HANDLERS.items():
    if not kind.startswith(("room", "board")):
        importlib.import_module("playground." + handler.partition(":")[0])
"""


def test_every_handler_loads_with_only_the_shipped_packages():
    shipped = [wheel.name.removesuffix("_py") for wheel in WHEELS]
    done = subprocess.run([sys.executable, "-c", PROGRAM, *shipped], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_the_engine_that_a_visitor_downloads_is_small():
    assert sum(map(len, _engine().values())) < 2_000_000
