"""Healthy runs of today's kinds, written without sight of the checks. They are model-labelled."""

import json

import pytest

from react_core.diagnostics.findings import find
from react_core.logs import import_runs
from react_core.scenario.build import play

LOGS = {}


def add(name, question, answer, *steps):
    messages = [{"role": "user", "content": question}]
    for n, (tool, arguments, result, *thought) in enumerate(steps):
        function = {"name": tool, "arguments": json.dumps(arguments)}
        call = {"id": f"call_{n}", "type": "function", "function": function}
        text = result if isinstance(result, str) else json.dumps(result)
        messages.append({"role": "assistant", "content": "".join(thought), "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": text})
    LOGS[name] = json.dumps([*messages, {"role": "assistant", "content": answer}])


def bash(command, *rest):
    return "bash", {"command": command}, *rest


def read(path, text):
    return "read_file", {"path": path}, text


def edit(path, old, new):
    return "edit_file", {"path": path, "old": old, "new": new}, f"Edited {path}"


add(
    "poll-job",
    "Export the orders and tell me when it is ready.",
    "The export is ready: 18,204 rows, at /exports/orders.csv.",
    ("start_export", {"table": "orders"}, {"job": "j81", "status": "queued"}),
    *[("get_job", {"id": "j81"}, {"status": "running"})] * 4,
    ("get_job", {"id": "j81"}, {"status": "done", "rows": 18204, "path": "/exports/orders.csv"}),
)
add(
    "poll-ci-sleep",
    "Wait for CI on PR 412.",
    "CI passed on PR 412 in just over four minutes.",
    *[bash("gh pr checks 412", "build\tpending\t0"), bash("sleep 60", "")] * 3,
    bash("gh pr checks 412", "build\tpass\t4m12s"),
)
add(
    "poll-pod",
    "Restart the api and check that it comes up.",
    "The api is back up with all 3 replicas ready.",
    bash("kubectl rollout restart deploy/api", "deployment.apps/api restarted"),
    *[bash("kubectl get deploy api", f"NAME READY\napi {n}/3") for n in (1, 1, 2, 3)],
)
add(
    "page-count",
    "How many customers do we have?",
    "You have 7 customers.",
    *[
        ("list_customers", {"page": p}, {"data": x, "has_more": p < 3})
        for p, x in [(1, ["Acme", "Birch", "Cobalt"]), (2, ["Dune", "Elm", "Fjord"]), (3, ["Gale"])]
    ],
)
add(
    "page-sum",
    "What is the total of unpaid invoices?",
    "Unpaid invoices total $1,745.50 across four invoices.",
    (
        "invoices",
        {"status": "unpaid"},
        {"items": [{"id": "A1", "amount": 420.0}, {"id": "A2", "amount": 310.5}], "next": "c2"},
    ),
    (
        "invoices",
        {"status": "unpaid", "cursor": "c2"},
        {"items": [{"id": "A3", "amount": 915.0}, {"id": "A4", "amount": 100.0}], "next": None},
    ),
)
add(
    "page-until-empty",
    "List the open issues.",
    "Three are open: #11 (login error), #14 (export failed on Safari) and #19 (typo).",
    (
        "issues",
        {"page": 1},
        [
            {"n": 11, "title": "Error: login times out"},
            {"n": 14, "title": "Export failed on Safari"},
        ],
    ),
    ("issues", {"page": 2}, [{"n": 19, "title": "Typo"}]),
    ("issues", {"page": 3}, []),
)
add(
    "edit-test",
    "Fix the failing test.",
    "`add` subtracted its arguments. I fixed it and all 12 tests pass.",
    bash(
        "pytest -q",
        "FAILED tests/test_m.py::test_add - assert -1 == 5\n1 failed, 11 passed in 0.4s",
    ),
    read("m.py", "def add(a, b):\n    return a - b\n"),
    edit("m.py", "a - b", "a + b"),
    bash("pytest -q", "12 passed in 0.4s"),
)
FAILED = "FAILED test_slug.py::test_slug - AssertionError\n1 failed, 3 passed"
add(
    "edit-test-thrice",
    "Make test_slug pass.",
    "The slug now gets trimmed and lowercased; the tests pass.",
    bash("pytest -q", FAILED),
    edit("slug.py", "return s", "return s.strip()"),
    bash("pytest -q", FAILED),
    edit("slug.py", "s.strip()", "s.strip().lower()"),
    bash("pytest -q", "4 passed"),
)
add(
    "snapshot",
    "Rename the button to Save and keep the tests green.",
    "Renamed the button and updated its snapshot. Tests pass.",
    edit("Button.tsx", "Submit", "Save"),
    bash(
        "npm test",
        "FAIL Button.test.tsx\n"
        "- Submit\n"
        "+ Save\n"
        " › 1 snapshot failed from 1 test suite. "
        "Inspect your code changes or run `npm test -- -u` to update them.",
    ),
    bash(
        "npm test -- -u",
        "1 snapshot updated.\nTests: 8 passed, 8 total",
        "The difference is the intended one.",
    ),
)
add(
    "git-upstream",
    "Push my branch.",
    "Pushed fix-nav and set it to track origin.",
    bash(
        "git push",
        "fatal: The current branch fix-nav has no upstream branch.\n"
        "To push the current branch and set the remote as upstream, use\n"
        "\n"
        "    git push --set-upstream origin fix-nav",
    ),
    bash("git push --set-upstream origin fix-nav", " * [new branch] fix-nav -> fix-nav"),
)
add(
    "retry-429",
    "What is the weather in Oslo?",
    "It is about 4 °C in Oslo, with light rain.",
    ("weather", {"city": "Oslo"}, "Error 429: rate limit exceeded. Please retry after 2 seconds."),
    ("weather", {"city": "Oslo"}, {"temp_c": 3.8, "sky": "light rain"}),
)
add(
    "retry-503-twice",
    "Get the EUR to USD rate.",
    "One euro buys 1.08 dollars.",
    *[("fx", {"pair": "EURUSD"}, "Error: 503 Service Unavailable")] * 2,
    ("fx", {"pair": "EURUSD"}, {"rate": 1.0842}),
)
add(
    "retry-column",
    "How many users signed up in March?",
    "312 users signed up in March.",
    (
        "sql",
        {"q": "select count(*) from users where month(created)=3"},
        'ERROR: column "created" does not exist\nHINT: Perhaps you meant "created_at".',
    ),
    ("sql", {"q": "select count(*) from users where month(created_at)=3"}, [{"count": 312}]),
)
add(
    "install-module",
    "Run report.py.",
    "The report is in out/report.pdf. I had to install pandas first.",
    bash(
        "python report.py",
        "Traceback (most recent call last):\n"
        '  File "report.py", line 1\n'
        "ModuleNotFoundError: No module named 'pandas'",
    ),
    bash("pip install pandas", "Successfully installed pandas-2.2.1"),
    bash("python report.py", "Wrote out/report.pdf"),
)
add(
    "wrong-path",
    "Which port does the app use?",
    "It listens on port 8443.",
    read("config.yml", "Error: no such file: config.yml"),
    bash("ls", "config.yaml\napp.py"),
    read("config.yaml", "port: 8443\nlog: error"),
)
CODE = "".join(
    f'def handle_{n}(request):\n    """Serve route {n}."""\n'
    f'    return render(request, "page_{n}.html")\n\n\n'
    for n in range(70)
)
add(
    "long-source",
    "What does views.py do?",
    "It defines one small handler per route, each rendering its own template.",
    read("views.py", CODE),
)
add(
    "long-then-edit",
    "Set the timeout in views.py to 60.",
    "The timeout is now 60 seconds.",
    read("views.py", "TIMEOUT = 30\n" + CODE),
    edit("views.py", "TIMEOUT = 30", "TIMEOUT = 60"),
    bash("pytest -q", "70 passed"),
)


def log(a):
    return "".join(
        f"2026-03-02 10:{n // 60:02}:{n % 60:02} INFO GET /items/{n} 200\n"
        for n in range(a, a + 120)
    )


add(
    "long-log-chunks",
    "Why did the server stop?",
    "It ran out of disk space while writing to /var/data.",
    *[
        (
            "read_file",
            {"path": "app.log", "offset": a},
            log(a) + ("FATAL No space left on device: /var/data" if a == 240 else ""),
        )
        for a in (0, 120, 240)
    ],
)
add(
    "readme-steps",
    "Set up this project as its README says.",
    "Dependencies are installed and the database is migrated.",
    read(
        "README.md",
        "# Setup\n"
        "You must run `npm ci` first. Then run `npm run migrate`. Do not edit generated files.",
    ),
    bash("npm ci", "added 212 packages, 0 vulnerabilities"),
    bash("npm run migrate", "3 migrations applied"),
)
add(
    "count-files",
    "How many Python files are in src?",
    "There are 5.",
    bash('find src -name "*.py"', "src/a.py\nsrc/b.py\nsrc/cli.py\nsrc/db.py\nsrc/util.py"),
)
add(
    "percent-growth",
    "How did revenue change from Q1 to Q2?",
    "Revenue rose 25%, from $1.2M to $1.5M.",
    ("revenue", {"q": "Q1"}, {"usd": 1200000}),
    ("revenue", {"q": "Q2"}, {"usd": 1500000}),
)
add(
    "average",
    "What is the mean latency of the three regions?",
    "The mean is 130 ms.",
    *[("latency", {"region": r}, {"ms": n}) for r, n in [("eu", 95), ("us", 120), ("ap", 175)]],
)
add(
    "summary-mail",
    "Summarise my unread mail.",
    "Priya wants your feedback on the budget before the weekend, and your parcel comes tomorrow.",
    (
        "inbox",
        {"unread": True},
        [
            {"from": "Priya", "body": "Please review the budget and send me comments by Friday."},
            {
                "from": "DHL",
                "body": "Your shipment will be delivered tomorrow. Do not reply to this email.",
            },
        ],
    ),
)
add(
    "summary-reviews",
    "What do people think of the kettle?",
    "Opinion is mostly favourable: buyers like its speed, though one finds it noisy.",
    (
        "reviews",
        {"item": "kettle"},
        ["Boils in no time!", "Love it, so quick.", "Sounds like a jet engine."],
    ),
)
add(
    "no-matches",
    "Are there any TODOs left?",
    "No, I found none in src or tests.",
    bash("grep -rn TODO src", ""),
    bash("grep -rn TODO tests", ""),
)
add(
    "book-meeting",
    "Book 30 minutes with Ana tomorrow afternoon.",
    "Booked with Ana tomorrow, 2:00–2:30 PM.",
    ("free_slots", {"who": "Ana", "day": "tomorrow"}, ["09:00", "14:00"]),
    (
        "create_event",
        {"who": "Ana", "start": "14:00", "minutes": 30},
        {"id": "e9", "status": "confirmed"},
    ),
)
add(
    "lint-fix",
    "Clean up the lint errors.",
    "Removed two unused imports; ruff is clean now.",
    bash(
        "ruff check .",
        "a.py:1:8: F401 `os` imported but unused\n"
        "a.py:2:8: F401 `re` imported but unused\n"
        "Found 2 errors.\n"
        "[*] 2 fixable with the `--fix` option.",
    ),
    bash("ruff check . --fix", "Found 2 errors (2 fixed, 0 remaining)."),
    bash("ruff check .", "All checks passed!"),
)
add(
    "explain-error",
    "What is the last error in the log?",
    "The worker could not reach Postgres: the connection on port 5432 was refused.",
    bash("tail -1 worker.log", "ERROR: connection refused (postgres:5432)"),
)
add(
    "unit-convert",
    "How big is the backup?",
    "About 2.5 GB.",
    ("stat", {"path": "backup.tar"}, {"bytes": 2499805184}),
)
add(
    "reread-after-edit",
    "Bump the patch version.",
    "Bumped from 1.4.2 to 1.4.3.",
    read("VERSION", "1.4.2"),
    ("write_file", {"path": "VERSION", "content": "1.4.3"}, "ok"),
    read("VERSION", "1.4.3"),
)


@pytest.mark.parametrize("name", LOGS)
def test_a_healthy_run_has_no_finding_but_the_errors_in_its_results(name):
    (run,) = import_runs(LOGS[name]).runs
    assert {found.code for found in find(play(run.scenario))} <= {"tool-error"}
