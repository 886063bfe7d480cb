"""A call that needs a person's approval: the pause, the decision, and going on."""

import json

import pytest

from react_core import make_agent, resume_run, run_scenario, save_run, start
from react_core.scenario.load import load_text
from react_core.trace import finish

TOOLS = "paid = []\ndef pay(who):\n    paid.append(who)\n    return paid\n"
PAY_TWO = ["Thought: a\nAction: pay[ann]", "Thought: b\nAction: pay[bo]", "Final Answer: over"]


def paying(*approvals, replies=PAY_TWO, **keys):
    scenario = {"question": "Pay.", "tools": TOOLS, "replies": replies, **keys}
    return run_scenario({**scenario, "policy": {"ask_before": ["pay"]}, "approvals": [*approvals]})


def native(*names):
    function = [{"name": name, "arguments": '{"who": "ann"}'} for name in names]
    calls = [{"id": f"c{n}", "type": "function", "function": f} for n, f in enumerate(function)]
    return json.dumps({"role": "assistant", "content": None, "tool_calls": calls})


def test_the_run_waits_when_the_decisions_run_out_and_is_not_judged():
    result = paying("yes", goal={"answer": "over"})
    assert (result["stop"], result["task"], result["findings"]) == ("waiting", None, [])
    assert result["transcript"][-2:] == ["Observation: ['ann']", PAY_TWO[1]]
    assert not result["steps"][1]["calls"][0]["failed"]


def test_a_denied_call_does_not_run_and_the_model_reads_the_reason():
    first, second, _ = paying("no: she has: enough", "yes")["steps"]
    assert first["calls"][0]["observation"] == "The user denied this call of pay: she has: enough"
    assert second["calls"][0]["observation"] == "['bo']"


def test_asking_again_after_a_denial_is_a_finding():
    result = paying("no", "no", replies=[PAY_TWO[0], PAY_TWO[0], PAY_TWO[2]])
    assert "refusal-ignored" in [finding["code"] for finding in result["findings"]]


def test_the_turns_of_a_conversation_share_one_list_of_decisions():
    talk = {"name": "conversation", "follow_ups": ["Again.", "And again."]}
    result = paying("yes", replies=[PAY_TWO[0], PAY_TWO[2]] * 3, strategy=talk)
    assert (result["stop"], len(result["steps"])) == ("waiting", 3)


def test_a_saved_pause_resumes_without_calling_the_model_or_a_tool_twice():
    made, replies = [], iter([native("look", "pay", "look", "pay"), "over"])
    tools = {"look": lambda who: made.append("look"), "pay": lambda who: made.append("pay")}

    def agent(*approvals):
        keys = {"format": "native", "policy": {"ask_before": ["pay"]}, "approvals": approvals}
        return make_agent(lambda prompt: next(replies), tools, **keys)

    run = finish(agent(), start(agent(), "Pay."))
    assert (run.stop, made) == ("waiting", ["look"])
    run = resume_run(agent("yes"), save_run(run))
    assert (run.stop, made) == ("waiting", ["look", "pay", "look"])
    run = finish(agent(), resume_run(agent("yes", "no"), save_run(run)))
    assert (run.answer, made) == ("over", ["look", "pay", "look"])
    assert resume_run(agent(), save_run(run)).transcript == run.transcript


@pytest.mark.parametrize(
    "keys",
    [
        '\napprovals = ["yes", "maybe"]',
        '\napprovals = ["yes: go on"]',
        "\napprovals = [true]",
        '[policy]\nask_before = "pay"',
        "[policy]\ncontext_limit = 0",
        '[policy]\non_overflow = "summarize"',
    ],
)
def test_a_bad_value_is_refused_with_its_line(keys):
    with pytest.raises(ValueError, match=r"^line 4"):
        load_text(f'question = "q"\nreplies = []\n{keys}\n')
