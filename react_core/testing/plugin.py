"""The `scripted_model` fixture. Every pytest run loads this, so it imports the rest when used."""

from __future__ import annotations

import os
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from react_core.testing.scripted_model import Replies, Reply, ScriptedModel

_MODELS: pytest.StashKey[list[ScriptedModel]] = pytest.StashKey()


@pytest.fixture
def scripted_model(
    request: pytest.FixtureRequest,
    monkeypatch: pytest.MonkeyPatch,
    tmp_path_factory: pytest.TempPathFactory,
) -> Iterator[Callable[..., ScriptedModel]]:
    """Call it with a list of replies, a scenario or a log, to serve them as a model on loopback.

    What it returns has `base_url` and `tools`, and afterwards `run`, `findings` and `requests`.
    """
    from react_core.testing.isolation import only_to, pointed_at
    from react_core.testing.scripted_model import ScriptedModel

    models: list[ScriptedModel] = []
    origins: list[str] = []
    request.node.stash[_MODELS] = models

    def serve(replies: Replies, then: Reply | None = None) -> ScriptedModel:
        __tracebackhide__ = True
        model = ScriptedModel(replies, lambda: tmp_path_factory.mktemp("scripted-model"), then)
        origins.append(servers.enter_context(model.server).origin)
        for name, value in pointed_at(origins[-1], os.environ).items():
            monkeypatch.setenv(name, value)
        models.append(model)
        return model

    with only_to(origins), ExitStack() as servers:
        yield serve
    del request.node.stash[_MODELS]


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Any, None]:
    report = (yield).get_result()
    for model in item.stash.get(_MODELS, ()) if report.failed else ():
        report.sections.append(("scripted_model", model.explain()))
