"""The command line still imports these from here."""

from playground.engine.summary import count, detail, headline, task_headline, task_tone, tone

__all__ = ["count", "detail", "headline", "task_headline", "task_tone", "tone"]
