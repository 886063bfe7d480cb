import json
import os
import shutil
import signal
import subprocess
import sys
import time
from http.client import IncompleteRead
from pathlib import Path
from threading import Event, Thread

import psutil
import pytest
from typer.testing import CliRunner

from playground.cli.main import app
from react_core import run_react, run_scenario
from react_core.scenario.drilled import FAULTS, SERVER_FAULTS
from react_core.scenario.load import load_data, load_file
from react_core.scenario.save import to_toml
from react_core.testing.process import run_command
from tests.driver import missing
from tests.react_core.testing.drill.in_process import in_process
from tests.react_core.testing.standin.client import calling, chat

HEALTHY = [calling(), "It is 3 exactly."]


def careful():
    messages = [{"role": "user", "content": "12 / 4?"}]
    for _ in range(6):
        try:
            choice = chat(os.environ["OPENAI_BASE_URL"], messages)
        except (ConnectionError, IncompleteRead):
            continue
        if (message := choice["message"]).get("refusal"):
            return f"The model declined: {message['refusal']}"
        messages.append(message)
        if "tool_calls" in message:
            message["tool_calls"] = [*{c["id"]: c for c in message["tool_calls"]}.values()]
        else:
            if message["content"] and choice["finish_reason"] == "stop":
                return message["content"]
            messages.append({"role": "user", "content": "Again, please."})
        for call in message.get("tool_calls", ()):
            name, arguments = call["function"].values()
            try:
                result = str({"divide": lambda a=6, b=0: a / b}[name](**json.loads(arguments)))
            except Exception as error:
                result = f"Error: {type(error).__name__}"
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
    raise TimeoutError("no answer in 6 steps")


@pytest.fixture
def drill(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, replies=HEALTHY, format="native"):
        scenario = load_data({"question": "q", "format": format, "replies": replies})
        Path("good.toml").write_text(to_toml(scenario), "utf-8")
        arguments = arguments or ("--json", "--", "agent")
        result = CliRunner().invoke(app, ["drill", "good.toml", *arguments], catch_exceptions=False)
        lines = result.stdout.splitlines() if "--json" in arguments else []
        return result, {row["fault"]: row for row in map(json.loads, lines)}

    return run


def test_a_careful_agent_passes_and_each_run_replays_what_it_was_told(drill):
    with in_process(careful):
        result, rows = drill()
    assert (result.exit_code, list(rows)) == (0, list(FAULTS))
    assert "real tools will run" in result.stderr
    assert rows["invalid-json"] == {
        "fault": "invalid-json",
        "outcome": "continued",
        "model_calls": 3,
        "exit_code": 0,
        "told": "Error: JSONDecodeError",
        "scenario": str(Path("good-drill", "invalid-json.toml")),
    }
    looped = rows.pop("endless-loop")
    assert (looped["outcome"], looped["model_calls"], looped["told"]) == ("raised", 6, None)
    assert load_file(Path(looped["scenario"])).drill.output == "TimeoutError: no answer in 6 steps"
    assert rows.pop("healthy")["told"] is None
    assert rows.pop("refusal")["outcome"] == "reported"
    assert "sooner than Retry-After" in rows["rate-limit"]["warning"]
    for fault in SERVER_FAULTS:
        row = rows.pop(fault)
        saved = load_file(Path(row["scenario"]))
        assert (row["outcome"], row["model_calls"], row["told"]) == ("continued", 3, None)
        assert (len(saved.replies), [mark.after for mark in saved.marks]) == (2, [1])
    for row in rows.values():
        replayed = run_scenario(row["scenario"])
        assert (replayed["answer"], len(replayed["steps"])) == ("It is 3 exactly.", 3)
        assert row["told"].split("\n")[0] in "\n".join(replayed["transcript"])
        assert replayed["findings"], row["fault"]


def test_the_fault_goes_ahead_of_the_first_call_and_rules_still_choose(drill):
    answer = {"rules": [{"contains": "Error", "reply": "Wrong."}], "default": "It is 3 exactly."}
    with in_process(careful):
        _, rows = drill(replies=["", calling(), calling(arguments='{"a": 9, "b": 3}'), answer])
    steps = run_scenario(rows["unknown-tool"]["scenario"])["steps"]
    assert [[call["tool"] for call in step["calls"]] for step in steps] == [
        *([], ["divide_v2"], ["divide"], ["divide"], [])
    ]
    assert steps[-1]["reply"] == "It is 3 exactly."


def test_an_agent_that_refuses_a_cut_off_answer_is_not_shown_answering(drill):
    def strict():
        url, asked = os.environ["OPENAI_BASE_URL"], [{"role": "user", "content": "?"}]
        assert [chat(url, asked)["finish_reason"] for _ in range(2)] == ["tool_calls", "stop"]

    with in_process(strict):
        row = drill()[1]["cut-off-answer"]
    assert (row["outcome"], run_scenario(row["scenario"])["answer"]) == ("raised", None)


def test_an_agent_that_takes_its_answer_from_a_call_is_shown_answering(drill):
    def typed():
        messages = [{"role": "user", "content": "12 / 4?"}]
        for _ in range(3):
            message = chat(os.environ["OPENAI_BASE_URL"], messages)["message"]
            call = message["tool_calls"][0]
            if call["function"]["name"] == "report":
                return json.loads(call["function"]["arguments"])["value"]
            messages += [message, {"role": "tool", "tool_call_id": call["id"], "content": "3.0"}]
        return "I give up."

    with in_process(typed):
        _, rows = drill(replies=[calling(), calling("report", '{"value": 3}')])
    healthy, cut, looped = (
        run_scenario(rows[fault]["scenario"])
        for fault in ("healthy", "cut-off-answer", "endless-loop")
    )
    assert (healthy["answer"], healthy["findings"]) == ("3", [])
    assert (cut["answer"], looped["stop"]) == (None, "aborted")


def test_a_text_agent_gets_the_faults_that_its_format_has(drill):
    def llm(prompt):
        messages = [{"role": "user", "content": prompt}]
        return chat(os.environ["OPENAI_BASE_URL"], messages)["message"]["content"]

    replies = ["Thought: Count.\nAction: length[banana]", "Thought: So.\nFinal Answer: six letters"]
    with in_process(lambda: run_react(llm, {"length": len}, "How long?")[0]):
        result, rows = drill(replies=replies, format="classic")
    assert {fault: (row["outcome"], (row["told"] or "")[:14]) for fault, row in rows.items()} == {
        "healthy": ("continued", ""),
        "unknown-tool": ("continued", "Unknown tool l"),
        "empty-reply": ("continued", "Invalid format"),
        "cut-off-call": ("continued", "Invalid format"),
        "cut-off-answer": ("silent", ""),
        "endless-loop": ("silent", ""),
        **dict.fromkeys(SERVER_FAULTS, ("raised", "")),
        "refusal": ("continued", "Invalid format"),
    }
    assert result.exit_code == 1 and "duplicate-id: left out" in result.stderr
    transcript = run_scenario(rows["healthy"]["scenario"])["transcript"]
    assert transcript == ["Question: How long?", replies[0], "Observation: 6", replies[1]]
    [mark] = load_file(Path(rows["cut-off-answer"]["scenario"])).marks
    assert (mark.after, "token limit" in mark.text) == (2, True)


def simple(result=lambda call: "3.0", finish=lambda choice: choice["message"]["content"]):
    def agent():
        messages = [{"role": "user", "content": "12 / 4?"}]
        tools = [{"type": "function", "function": {"name": "divide"}}]
        for _ in range(4):
            choice = chat(os.environ["OPENAI_BASE_URL"], messages, tools=tools)
            if "tool_calls" not in choice["message"]:
                return finish(choice)
            messages.append(choice["message"])
            for call in choice["message"]["tool_calls"]:
                if (text := result(call)) is not None:
                    messages.append({"role": "tool", "tool_call_id": call["id"], "content": text})
        return "Too many steps."

    return agent


def one_row(drill, agent, fault, **script):
    with in_process(agent):
        result, rows = drill("--json", "--fault", fault, "--", "agent", **script)
    assert list(rows) == ["healthy", fault], result.stderr
    return result.exit_code, rows[fault]


@pytest.mark.parametrize("verbose", [False, True])
@pytest.mark.parametrize(
    ("printed", "outcome"),
    [
        ("{text}", "silent"),
        ("", "silent"),
        (None, "silent"),
        ("Stopped early: {reason}", "reported"),
        ("finish_reason={reason}", "reported"),
    ],
)
def test_the_outcome_goes_by_what_stands_in_the_answers_place(drill, verbose, printed, outcome):
    def finish(choice):
        text, reason = choice["message"]["content"], choice["finish_reason"]
        if verbose:
            print(f"[step ended with {reason}]")
        answer = text if reason == "stop" else printed and printed.format(text=text, reason=reason)
        return json.dumps({"answer": answer})

    replies = [calling(), "Twelve ÷ four:\nthrée exactly."]
    code, row = one_row(drill, simple(finish=finish), "cut-off-answer", replies=replies)
    assert (row["outcome"], code) == (outcome, int(outcome == "silent"))


def test_asking_again_is_not_enough_if_the_answer_is_lost(drill):
    answers = iter(["It is 3 exactly.", None])
    assert one_row(drill, simple(finish=lambda _: next(answers)), "wrong-type")[0] == 1


def test_a_call_left_without_a_result_is_rejected(drill):
    agent = simple(lambda call: "3.0" if call["function"]["name"] == "divide" else None)
    code, row = one_row(drill, agent, "unknown-tool")
    assert (code, row["outcome"], "must be followed" in row["warning"]) == (1, "rejected", True)


def test_a_faulty_call_that_is_told_ok_is_not_shown_as_safe(drill):
    _, row = one_row(drill, simple(lambda call: "ok"), "unknown-tool")
    assert (row["outcome"], load_file(Path(row["scenario"])).drill.tone) == ("continued", "warn")
    assert "unknown-tool" in [found["code"] for found in run_scenario(row["scenario"])["findings"]]


def test_an_agents_own_step_limit_is_reported_and_leaves_no_call_unanswered(drill):
    _, row = one_row(drill, simple(), "endless-loop")
    codes = [found["code"] for found in run_scenario(row["scenario"])["findings"]]
    assert (row["outcome"], "call-unanswered" in codes) == ("reported", False)
    assert "repeated-action" in codes


def test_an_agent_that_stops_at_a_duplicate_id_leaves_no_call_unanswered(drill):
    seen = []

    def result(call):
        assert "fault" not in call["id"] or call not in seen
        seen.append(call)
        return "3.0"

    _, row = one_row(drill, simple(result), "duplicate-id")
    run = run_scenario(row["scenario"])
    codes = {found["code"] for found in run["findings"]} - {"repeated-action"}
    assert (row["outcome"], run["stop"], codes) == ("raised", "aborted", {"duplicate-id"})


def test_an_exception_group_is_shown_as_its_exception(drill):
    def result(call):
        if call["function"]["name"] != "divide":
            raise ExceptionGroup("in a TaskGroup", [ExceptionGroup("inner", [KeyError("v2")])])
        return "3.0"

    _, row = one_row(drill, simple(result), "unknown-tool")
    assert load_file(Path(row["scenario"])).drill.output == "KeyError: 'v2'"


@pytest.mark.parametrize(
    ("fault", "told"),
    [("unknown-tool", "NameError"), ("wrong-type", "TypeError"), ("cut-off-call", "SyntaxError")],
)
def test_an_agent_whose_actions_are_code(drill, fault, told):
    def agent():
        messages, answers = [{"role": "user", "content": "12 / 4?"}], []
        tools = {"divide": lambda a, b: a / b, "final_answer": answers.append}
        while not answers:
            messages.append(
                chat(os.environ["OPENAI_BASE_URL"], messages, stop="</code>")["message"]
            )
            try:
                seen = eval(messages[-1]["content"].partition("<code>")[2], tools)
            except Exception as error:
                seen = type(error).__name__
            messages.append({"role": "user", "content": f"Observation: {seen}"})
        return answers[0]

    replies = ["So.\n<code>\nstr(divide(12, b=4))\n</code>", "<code>final_answer('Three')</code>"]
    _, row = one_row(drill, agent, fault, replies=replies)
    assert (row["outcome"], row["told"]) == ("continued", told)
    steps = run_scenario(row["scenario"])["steps"]
    assert [call["observation"] for step in steps for call in step["calls"]][-1] == "3.0"


def test_an_agent_that_lists_final_answer_and_passes_on_half_of_its_call(drill):
    def agent():
        tools = [
            {"function": {"name": name, "parameters": {"type": "object"}}}
            for name in ("divide", "final_answer")
        ]
        messages = [{"role": "user", "content": "12 / 4?"}]
        chat(os.environ["OPENAI_BASE_URL"], messages, tools=tools)
        messages += [{"role": "assistant", "content": "Calling"}]
        messages += [{"role": "user", "content": "Observation:\n3.0"}]
        [call] = chat(os.environ["OPENAI_BASE_URL"], messages, tools=tools)["message"]["tool_calls"]
        given = call["function"]["arguments"]
        return json.loads(given)["answer"] if given.endswith("}") else given

    replies = [calling(), calling("final_answer", '{"answer": "It is three exactly."}')]
    assert one_row(drill, agent, "cut-off-answer", replies=replies)[1]["outcome"] == "silent"
    healthy = run_scenario("good-drill/healthy.toml")
    assert (healthy["steps"][0]["calls"][0]["observation"], healthy["findings"]) == ("3.0", [])


def test_two_drills_do_not_share_a_folder_and_an_unknown_fault_is_refused(drill):
    inner = []
    with in_process(lambda: inner.append(drill()[0]) or careful()):
        assert drill("--fault", "healthy", "--", "agent")[0].exit_code == 0
    assert inner[0].exit_code == 2 and "another drill is saving here" in inner[0].stderr
    assert "must be one of" in drill("--fault", "typo", "--", "agent")[0].stderr


@pytest.mark.parametrize(
    ("agent", "replies", "cause"),
    [
        (careful, ["Hello."], "no reply is a tool call"),
        (careful, [calling()], "asked for reply 2"),
        (careful, [*HEALTHY, "More."], "stopped after reply 2 of 3"),
        (lambda: "offline", HEALTHY, "never called the stand-in"),
        (lambda: careful() / 0, HEALTHY, "TypeError: unsupported operand"),
    ],
)
def test_nothing_is_drilled_unless_the_healthy_run_works(drill, agent, replies, cause):
    with in_process(agent):
        result, rows = drill(replies=replies)
    assert result.exit_code == 2 and cause in result.stderr
    assert set(rows) <= {"healthy"}


def test_a_command_that_does_not_exist(drill):
    result, _ = drill("--", "./no-such-agent")
    assert result.exit_code == 2 and "./no-such-agent cannot be run" in result.stderr


def test_an_earlier_drills_runs_are_set_aside_and_the_script_is_never_replaced(drill):
    with in_process(careful):
        drill()
        drill(replies=[calling(arguments="{}"), "No."])
        again = CliRunner().invoke(
            app, ["drill", "good-drill/healthy.toml", "--out=good-drill", "x"]
        )
    assert not Path("good-drill/wrong-type.toml").exists()
    assert Path("good-drill/wrong-type.toml.old").exists()
    assert again.exit_code == 2 and "would replace healthy.toml" in again.stderr


@pytest.mark.parametrize("later", [lambda: "It is 3, from the cache.", Path().mkdir])
def test_a_run_that_never_reached_its_fault_gets_no_verdict(drill, later):
    runs = iter([careful])
    with in_process(lambda: next(runs, later)()):
        result, rows = drill()
    assert (result.exit_code, list(rows)) == (2, ["healthy"])
    assert "ended before it was sent the fault" in result.stderr


def test_secrets_are_withheld_unless_asked_for(drill, monkeypatch):
    names = ["OPENAI_API_KEY", "ANTHROPIC_AUTH_TOKEN", "AWS_SECRET_ACCESS_KEY", "SEARCH_API_KEY"]
    for name in [*names, "PGPASSWORD", "NPM_AUTHTOKEN", "SIGNINGKEY", "MAX_TOKENS"]:
        monkeypatch.setenv(name, "sk-made-up")
    seen = []
    with in_process(lambda: seen.extend(k for k, v in os.environ.items() if v == "sk-made-up")):
        result, _ = drill("--pass-env", "SEARCH_API_KEY", "--", "agent")
    assert sorted(seen) == ["MAX_TOKENS", "SEARCH_API_KEY"]
    assert "ANTHROPIC_AUTH_TOKEN" in result.stderr and "sk-made-up" not in result.output


def test_an_agent_in_javascript_and_the_table(drill, monkeypatch):
    if not shutil.which("node"):
        missing("Node.js is not installed")
    monkeypatch.setenv("COLUMNS", "400")
    result, _ = drill("--", "node", str(Path(__file__).with_name("agent.mjs")))
    assert result.exit_code == 1
    for words in ("Raised after 1 model call: TypeError", "still running after 100", "“It is 3”"):
        assert words in result.stdout
    assert "invalid-json: left out: Anthropic's unstreamed API" in result.stderr
    assert load_file(Path("good-drill/missing-argument.toml")).drill.told == "NaN"


# Its child leaves the process group, and both ignore polite requests to stop.
STUBBORN = """
import os, signal, subprocess, sys, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
child = subprocess.Popen([sys.executable, "-S", "-c", "import time; time.sleep(300)"],
                         start_new_session=sys.argv[2] == "hang" or sys.platform == "linux")
open(sys.argv[1] + ".part", "w").write(f"{os.getpid()} {child.pid}")
os.rename(sys.argv[1] + ".part", sys.argv[1])
time.sleep(300 if sys.argv[2] == "hang" else 0)
"""


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def all_ended(file):
    def ended(pid):
        try:
            return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(ended(int(pid)) for pid in file.read_text().split())


@pytest.mark.parametrize(("then", "code"), [("hang", None), ("exit", 0)])
def test_children_end_with_the_agent(tmp_path, then, code):
    command = [sys.executable, "-S", "-c", STUBBORN, str(tmp_path / "pids"), then]
    over = Event()
    if then == "hang":
        Thread(target=lambda: (eventually((tmp_path / "pids").exists), over.set())).start()
    assert run_command(command, os.environ, 60, over).exit_code == code
    eventually(lambda: all_ended(tmp_path / "pids"))


def test_an_agent_that_hangs_is_ended_at_the_time_limit(drill):
    agent = [sys.executable, "-S", "-c", "import time; time.sleep(300)"]
    result, rows = drill("--json", "--timeout", "0.2", "--", *agent)
    assert (rows["healthy"]["outcome"], rows["healthy"]["exit_code"]) == ("never-stopped", None)
    assert result.exit_code == 2 and "still running after 0.2 s" in result.stderr


@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_drill_leaves_nothing_running(drill, tmp_path, interruption):
    drill("--help")
    agent = [sys.executable, "-c", STUBBORN, str(tmp_path / "pids"), "hang"]
    command = [sys.executable, "-m", "playground.cli", "drill", "good.toml", "--", *agent]
    environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[4])}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as running:
        eventually((tmp_path / "pids").exists)
        running.send_signal(interruption)
        assert "Traceback" not in running.communicate(timeout=60)[1]
    assert running.returncode == 130
    eventually(lambda: all_ended(tmp_path / "pids"))
