"""The `scripted_model` fixture. Every pytest run loads this, so it imports the rest when used."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from react_core.testing.scripted_model import Replies, ScriptedModel

_MODELS: pytest.StashKey[list[ScriptedModel]] = pytest.StashKey()


@pytest.fixture
def scripted_model(
    request: pytest.FixtureRequest,
    monkeypatch: pytest.MonkeyPatch,
    tmp_path_factory: pytest.TempPathFactory,
) -> Iterator[Callable[[Replies], ScriptedModel]]:
    """Call it with a list of replies or a scenario file, to serve them as a model on loopback.

    What it returns has `base_url`, and afterwards `run`, `findings` and `requests`.
    """
    from react_core.testing.scripted_model import ScriptedModel

    models: list[ScriptedModel] = []
    request.node.stash[_MODELS] = models

    def serve(replies: Replies) -> ScriptedModel:
        __tracebackhide__ = True
        model = ScriptedModel(replies, lambda: tmp_path_factory.mktemp("scripted-model"))
        for name, value in servers.enter_context(model.server).variables.items():
            monkeypatch.setenv(name, value)
        models.append(model)
        return model

    with ExitStack() as servers:
        yield serve
    del request.node.stash[_MODELS]


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Any, None]:
    report = (yield).get_result()
    for model in item.stash.get(_MODELS, ()) if report.failed else ():
        report.sections.append(("scripted_model", model.explain()))
