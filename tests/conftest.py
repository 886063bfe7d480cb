import os
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# Many images turn bytecode off, and uv compiles none. Each of the hundreds of processes that the
# tests start would then compile its imports again, which takes longer than the rest of its work.
sys.dont_write_bytecode = False
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

DATA = Path(__file__).parents[2] / "shared" / "data"


def pytest_addoption(parser):
    parser.addoption(
        "--host",
        choices=["streamlit", "site"],
        default="streamlit",
        help="what the browser tests visit; the site needs the browser's Python, which it fetches",
    )


@pytest.hookimpl(wrapper=True, optionalhook=True)
def pytest_xdist_auto_num_workers(config):
    """One more than the cores, since tests wait for servers and timers. The site keeps all busy."""
    return (yield) + (config.getoption("host") != "site")


def pytest_configure(config):
    meaning = "a browser test that needs a real server, or that only judges the layout"
    config.addinivalue_line("markers", f"streamlit_only: {meaning}")


@pytest.fixture(scope="session", autouse=True)
def _away_from_the_users_board(tmp_path_factory):
    os.environ["REACT_PLAYGROUND_BOARD_DIR"] = str(tmp_path_factory.mktemp("board"))


@pytest.fixture(scope="session")
def shared_data():
    """Finds a data set that is kept outside the repository, or skips the test."""

    def find(name):
        if not (DATA / name).exists():
            pytest.skip(f"{name} is not part of the repository and is not on this machine")
        return DATA / name

    return find
