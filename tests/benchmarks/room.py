"""A room of learners on one server, over its real websockets on loopback, with the board open.

Each edit changes the learner's own tool code, so that no cache can answer it. Each learner also
reports to the board as often as the server asks, and votes once.
"""

import argparse
import asyncio
import itertools
import json
import os
import random
import statistics
import sys
import time
from pathlib import Path

import psutil
import websockets
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

sys.path.insert(0, str(Path(__file__).parents[2]))
from playground.engine import bundled
from playground.teaching.classroom import KEY_VARIABLE
from tests.driver import Server

EDIT_SECONDS = 5
PATIENCE_SECONDS = 30
BOARD_SECONDS = 0.7
KEY = "the-benchmarks-own-key"
OPENING = bundled.opening().as_data()
FAILURES = (OSError, ValueError, KeyError, websockets.WebSocketException)
numbers = itertools.count(1000)


def p95_ms(times):
    """None if too little was completed to say."""
    return statistics.quantiles(times, n=20)[-1] * 1000 if len(times) > 1 else None


def ratio(one, other):
    return one / other if one and other else None


class Learner:
    """Sends what the browser's component sends."""

    def __init__(self, port):
        self.base, self.shortcut, self.turn = f"ws://127.0.0.1:{port}/", None, asyncio.Lock()

    async def __aenter__(self):
        self.socket = await websockets.connect(
            self.base + "_stcore/stream", subprotocols=["streamlit"], max_size=None, proxy=None
        )
        first = BackMsg()
        first.rerun_script.SetInParent()
        await self.socket.send(first.SerializeToString())
        told = await self.receive(lambda data: True)
        self.token = told["token"]
        await self.ask(kind="setup")
        if told["shortcut"]:
            self.shortcut = await websockets.connect(self.base + "engine", proxy=None)
        return self

    async def __aexit__(self, *_):
        for socket in filter(None, (self.shortcut, self.socket)):
            await socket.close()

    async def receive(self, wanted):
        async with asyncio.timeout(PATIENCE_SECONDS):
            while True:
                message = ForwardMsg.FromString(await self.socket.recv())
                if message.HasField("new_session"):
                    self.page = message.new_session.page_script_hash
                component = message.delta.new_element.bidi_component
                if component.bytes and wanted(data := json.loads(component.bytes)):
                    self.widget = component.id
                    return data

    async def ask(self, **message):
        async with self.turn, asyncio.timeout(PATIENCE_SECONDS):
            number = next(numbers)
            batch = {"number": number, "token": self.token, "messages": {number: message}}
            return (await self.send(batch))["answers"][str(number)]

    async def send(self, batch):
        if self.shortcut:
            await self.shortcut.send(json.dumps(batch))
            return json.loads(await self.shortcut.recv())
        request = BackMsg()
        request.rerun_script.page_script_hash = self.page
        request.rerun_script.widget_states.widgets.add(
            id=self.widget, json_value=json.dumps({"batch": batch})
        )
        await self.socket.send(request.SerializeToString())
        return await self.receive(lambda data: data.get("ack") == batch["number"])

    async def check_in(self, lesson, choice):
        """Seconds until the server wants to hear again."""
        name = f"learner-{self.token[:16]}"
        lessons = {lesson: {"choice": choice, "hints": 0, "done": False}}
        report = {"name": name, "page": "Course", "lesson": lesson, "lessons": lessons}
        return (await self.ask(kind="board-check-in", learner=name, report=report))["pause"]

    async def edit(self, endless=False):
        """Seconds from sending an edit to having its result."""
        number = next(numbers)
        body = "while True: pass" if endless else f"return eval(expression) + {number}"
        tools = f"def calc(expression):\n    {body}  # {number}\n"
        replies = [*OPENING["replies"][:-1], f"Thought: Done.\nFinal Answer: {87 + number}"]
        started = time.perf_counter()
        data = await self.ask(kind="run", draft={**OPENING, "tools": tools, "replies": replies})
        seconds = time.perf_counter() - started
        if "view" not in data:
            raise ValueError(data)
        observation = data["view"]["steps"][3]["pieces"][1]["text"]
        if not ("limit" in observation if endless else observation.endswith(str(87 + number))):
            raise ValueError(observation)
        return seconds


class Room:
    def __init__(self, server):
        self.port, self.process = server.port, psutil.Process(server.process.pid)
        self.errors, self.peak_mb, self.chance = [], 0, random.Random(1)
        # When each vote was cast, and when the board's count first reached each number.
        self.cast, self.counted = [], []

    async def watch(self, teacher):
        """Ask for the board as its page does."""
        while True:
            try:
                votes = (await teacher.ask(kind="board", key=KEY))["votes"]
            except FAILURES as error:
                return self.errors.append(repr(error))
            count = sum(votes.get(self.lesson, {}).values())
            self.counted += [time.monotonic()] * (count - len(self.counted))
            await asyncio.sleep(BOARD_SECONDS)

    async def report(self, learner, vote_at):
        choice = None
        while True:
            if choice is None and time.monotonic() >= vote_at:
                choice = self.choice
                self.cast.append(time.monotonic())
            pause = await learner.check_in(self.lesson, choice) * self.chance.uniform(0.75, 1.25)
            await asyncio.sleep(pause if choice else min(pause, vote_at - time.monotonic()))

    def memory_mb(self):
        total = 0
        for process in [self.process, *self.process.children(recursive=True)]:
            try:
                total += process.memory_info().rss
            except psutil.NoSuchProcess:
                continue
        self.peak_mb = max(self.peak_mb, total / 1e6)
        return total / 1e6

    async def learn(self, begin, end, times, pause=EDIT_SECONDS, endless=False):
        try:
            await asyncio.sleep(self.chance.uniform(0, max(0, begin - time.monotonic() - 2)))
            async with Learner(self.port) as learner, asyncio.TaskGroup() as tasks:
                vote_at = self.chance.uniform(begin, max(begin, end - 5))
                reporting = tasks.create_task(self.report(learner, vote_at))
                due = max(begin, time.monotonic()) + self.chance.uniform(0, pause)
                while due < end:
                    await asyncio.sleep(due - time.monotonic())
                    times.append(await learner.edit(endless))
                    due = max(due, time.monotonic() - pause) + pause * self.chance.uniform(0.8, 1.2)
                await asyncio.sleep(end - time.monotonic())
                async with learner.turn:
                    reporting.cancel()
        except* FAILURES as errors:
            self.errors += map(repr, errors.exceptions)

    async def p95(self, learners, seconds, endless=0, pause=EDIT_SECONDS):
        begin = time.monotonic() + 3 + learners / 20
        end, times = begin + seconds, []
        everyone = asyncio.gather(
            *[self.learn(begin, end, times, pause) for _ in range(learners - endless)],
            *[self.learn(begin, end, [], pause, endless=True) for _ in range(endless)],
        )
        while not everyone.done():
            await asyncio.to_thread(self.memory_mb)
            await asyncio.wait([everyone], timeout=2)
        return p95_ms(times)

    async def churn(self, learners, minutes):
        """Memory after each minute in which learners stay for about half of one."""
        end = time.monotonic() + minutes * 60

        async def seat():
            await asyncio.sleep(self.chance.uniform(0, 10))
            while (now := time.monotonic()) < end and len(self.errors) < 1000:
                await self.learn(now, min(end, now + self.chance.uniform(15, 45)), [])

        seats, readings = asyncio.gather(*[seat() for _ in range(learners)]), []
        for minute in range(minutes - 1, -1, -1):
            await asyncio.sleep(end - minute * 60 - 1 - time.monotonic())
            readings.append(round(self.memory_mb()))
        await seats
        return readings


async def with_the_board(room, options):
    async with Learner(room.port) as teacher:
        lesson = (await teacher.ask(kind="board-lessons"))["lessons"][0]
        room.lesson, room.choice = lesson["name"], lesson["choices"][0]
        watching = asyncio.create_task(room.watch(teacher))
        result = await measure(room, options)
        watching.cancel()
        return result


async def measure(room, options):
    await room.p95(1, 2, pause=0.1)
    alone = await room.p95(1, options.seconds, pause=0.5)
    full = await room.p95(options.learners, options.seconds)
    result = {"learners": options.learners, "alone_p95_ms": alone, "p95_ms": full}
    result["p95_ratio"] = ratio(full, alone)
    waits = [seen - cast for cast, seen in zip(room.cast, room.counted, strict=False)]
    result["slowest_vote_s"] = max(waits, default=None)
    room.errors += ["a vote never reached the board"] * (len(room.cast) - len(waits))
    if options.endless:
        looping = await room.p95(options.learners, options.seconds, options.endless)
        result.update(endless_p95_ms=looping, endless_ratio=ratio(looping, full))
    if options.churn:
        result["memory_mb_by_minute"] = await room.churn(options.learners, options.churn)
    result.update(errors=len(room.errors), memory_mb=room.peak_mb)
    return {key: round(v, 2) if isinstance(v, float) else v for key, v in result.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--learners", type=int, default=300)
    parser.add_argument("--seconds", type=int, default=40, help="the length of each measurement")
    parser.add_argument("--endless", type=int, default=0, help="measure again with N such loops")
    parser.add_argument("--churn", type=int, default=0, help="minutes of coming and going")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    with Server(env={**os.environ, KEY_VARIABLE: KEY}) as server:
        room = Room(server)
        result = asyncio.run(with_the_board(room, options))
    for error in sorted(set(room.errors)):
        print(error, file=sys.stderr)
    print(json.dumps(result) if options.json else "\n".join(f"{k}: {v}" for k, v in result.items()))
