"""The player in a notebook. The output holds all that it needs, so it works when saved."""

from html import escape

from playground.engine.saving import handout
from playground.sources import Source, load_source
from react_core.scenario.evaluation import Evaluation, evaluate
from react_core.scenario.export import as_text

__all__ = ["show"]


class Shown:
    def __init__(self, run: Evaluation, note: str) -> None:
        self._run, self._note = run, note

    def _repr_html_(self) -> str:
        return (f"<p>{self._note}</p>" if self._note else "") + (
            '<iframe title="A ReAct run" sandbox="allow-scripts" width="100%" height="640" '
            f'style="border: 0" srcdoc="{escape(handout(self._run))}"></iframe>'
        )

    def __repr__(self) -> str:
        """For a console, or a notebook that is not trusted to show a frame."""
        return f"{self._note}\n{as_text(self._run.trace)}".strip()


def show(source: Source) -> Shown:
    """Raises ValueError, with the cause and the place, for a source that cannot be used."""
    scenario, note = load_source(source)
    return Shown(evaluate(scenario), note)
