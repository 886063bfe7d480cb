"""What the engine sends of a run, and what it keeps of one."""

import json
import random
from dataclasses import replace

import pytest

from playground.engine import ToolRunner
from react_core.agent import Request
from react_core.messages import Call, Message, write_reply
from react_core.models.chat import request_body
from react_core.scenario.evaluation import evaluate
from react_core.scenario.load import load_data
from react_core.tools.sandbox import Sandbox

TOOLS = "total = 0\ndef add(n):\n    global total\n    total += int(n)\n    return total"


def draft(replies):
    return {"question": "Q?", "tools": TOOLS, "replies": replies, "max_steps": 200}


def adding(number, thought="Add"):
    return f"Thought: {thought}.\nAction: add[{number}]"


def test_what_the_page_kept_and_what_any_server_sends_make_the_whole_run(visiting):
    chance = random.Random(19)
    replies = [adding(number) for number in range(110)]
    page, left_out = visiting()("run", draft=draft(replies)), 0
    for _ in range(12):
        at, number = chance.randrange(len(replies)), chance.randrange(9)
        new = chance.choice([[], ["Oops"], [adding(number)], [adding(at, "On"), adding("x")]])
        replies[at : at + 1] = new
        answer = visiting()("run", draft=draft(replies), known=page["digests"])
        sent, kept = answer["view"]["steps"], page["view"]["steps"]
        left_out += sum("pieces" not in step for step in sent)
        whole = [step if "pieces" in step else kept[n] | step for n, step in enumerate(sent)]
        page = visiting()("run", draft=draft(replies))
        assert whole == page["view"]["steps"]
    assert left_out > 200


def test_steps_after_an_edit_are_not_sent_again_if_only_their_prompts_grew(ask):
    replies = [adding(number) for number in range(100)]
    known = ask("run", draft=draft(replies))["digests"]
    answer = ask("run", draft=draft([adding(0, "A longer thought"), *replies[1:]]), known=known)
    assert ["pieces" in step for step in answer["view"]["steps"]] == [True] * 25 + [False] * 75


def test_a_run_with_side_effects_is_kept_by_its_content_and_never_repeated_unasked(visiting):
    opened = []
    tools = ToolRunner(Sandbox, lambda source: opened.append(source) or Sandbox(source))
    ask, one, other = visiting(tools=tools), draft([adding(1)]), draft([adding(2)])
    first = ask("run", draft=one, go=True)
    assert ask("run", draft=other)["problem"]["kind"] == "consent"
    ask("run", draft=other, go=True)
    assert ask("run", draft=one) == first
    assert "Observation: 1" in ask("export", draft=one, suffix="txt")["text"]
    assert visiting(tools=tools)("run", draft=one)["problem"]["kind"] == "consent"
    assert len(opened) == 2


@pytest.mark.parametrize("window", [None, 1])
def test_the_entries_that_the_page_lists_for_a_step_are_the_request_itself(ask, window):
    call = write_reply(Message("assistant", calls=(Call("add", '{"n": 2}', "a"),)))
    script = draft([call, call, "4"]) | {"format": "native", "instructions": "Be brief."}
    script["policy"] = {"window": window}
    view = ask("run", draft=script)["view"]
    [part], steps = view["parts"], view["steps"]
    earlier = [entry for step in steps[steps[2]["size"][2] : 2] for entry in step["pieces"]]
    listed = [json.loads(entry["message"]) for entry in part["system"] + part["opening"] + earlier]
    [made] = evaluate(load_data(script)).trace.parts
    request = Request(made.agent, replace(made.run, steps=made.run.steps[:2]))
    assert listed == request_body(request)["messages"]
