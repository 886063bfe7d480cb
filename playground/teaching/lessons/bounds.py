"""What a lesson lets the learner change, and what to say when they change more."""

from __future__ import annotations

from playground.teaching.lessons.schema import Blank, LessonText
from react_core.scenario.schema import Scenario

_KEYS = {
    "question": {"question"},
    "replies": {"replies"},
    "tools": {"tools", "builtins", "tables", "recorded"},
}
_LABELS = {"version", "title", "description", "recorded_from", "expect", "goal"}
_KEYS["rules"] = set(Scenario.model_fields).difference(_LABELS, *_KEYS.values())


def allowed_part(text: LessonText, start: Scenario, scenario: Scenario) -> Scenario:
    """The scenario, with whatever the learner may not change put back as it started."""
    may_change = [*text.may_change, *(blank.fills for blank in text.blank)]
    kept = {
        key: getattr(start, key)
        for part, keys in _KEYS.items()
        if part not in may_change
        for key in keys
    }
    if "replies" in kept:
        edited = dict(enumerate(scenario.replies, 1))
        kept["replies"] = [
            edited.get(number, reply) if f"reply {number}" in may_change else reply
            for number, reply in enumerate(start.replies, 1)
        ]
    if "policy" in kept:
        rules = {blank.rule: filling(blank, scenario) for blank in text.blank if blank.rule}
        kept["policy"] = start.policy.model_copy(update=rules)
    return scenario.model_copy(update={**kept, "goal": start.goal})


def without_stray_space(text: LessonText, start: Scenario, scenario: Scenario) -> Scenario:
    """White space after one of the lesson's own texts cannot be seen, so it is not an edit."""
    own = [*start.replies, *(choice for blank in text.blank for choice in blank.choices)]

    def tidy(typed: object) -> object:
        is_stray = isinstance(typed, str) and typed not in own and typed.rstrip() in own
        return str(typed).rstrip() if is_stray else typed

    rules = {blank.rule: tidy(filling(blank, scenario)) for blank in text.blank if blank.rule}
    policy = scenario.policy.model_copy(update=rules)
    replies = [tidy(reply) for reply in scenario.replies]
    return scenario.model_copy(update={"replies": replies, "policy": policy})


def filling(blank: Blank, scenario: Scenario) -> object:
    """What stands in the blank's place, if the scenario has that place."""
    if blank.rule:
        return getattr(scenario.policy, blank.rule)
    return dict(enumerate(scenario.replies, 1)).get(reply_number(blank.fills))


def reply_number(part: str) -> int:
    """0 for a part that is not one reply."""
    return int(part.removeprefix("reply ")) if part.startswith("reply ") else 0


def out_of_bounds(text: LessonText, scenario: Scenario, allowed: Scenario) -> str:
    def listed(parts: list[str]) -> str:
        return " and ".join(part if part not in _KEYS else f"the {part}" for part in parts)

    changed = [
        part
        for part, keys in _KEYS.items()
        if any(getattr(scenario, key) != getattr(allowed, key) for key in keys)
    ]
    if text.may_change:
        bounds = f"Change only {listed(text.may_change)}"
    else:
        bounds = "Only choose from the list" if text.blank else "Leave the scenario as it is"
    return f"{bounds} in this lesson. Undo your change to {listed(changed)}, or start over."
