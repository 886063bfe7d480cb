import csv
import io
import random
import shutil
from pathlib import Path

import pytest

from playground.teaching import board
from playground.teaching import classroom as limits
from playground.teaching.classroom import Classroom
from playground.teaching.lessons.pack import load_pack
from react_core.errors import InputError
from react_core.scenario.link import to_fragment
from react_core.scenario.load import load_data

FROZEN = Path(__file__).parents[2] / "frozen"
KEY = "sésame"
LINK = to_fragment(load_data({"question": "Why?", "replies": ["Final Answer: 1"]}))


class Class:
    def __init__(self, visiting, file=None, **settings):
        self.now = 0.0
        room = Classroom(KEY, file=file)
        self.connect = lambda: visiting(classroom=room, **settings)
        self.teacher = self.connect()
        self.lessons = self.teacher("board-lessons")["lessons"]
        self.lesson, self.choices = self.lessons[1]["name"], self.lessons[1]["choices"]

    def report(self, learner, ask=None, *, choice=None, hints=0, done=False, **keys):
        state = {"choice": choice, "hints": hints, "done": done}
        report = {"name": learner, "lesson": self.lesson, "lessons": {self.lesson: state}, **keys}
        return (ask or self.connect())("board-check-in", learner=learner, report=report)

    @property
    def board(self):
        return self.teacher("board", key=KEY)

    @property
    def rows(self):
        text = self.teacher("board-csv", key=KEY)["text"]
        return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"))))


@pytest.fixture
def room(visiting, monkeypatch):
    room = Class(visiting)
    for module in (board, limits):
        monkeypatch.setattr(module, "time", lambda: 1e6 + room.now)
    return room


def test_a_learner_has_one_vote_however_often_they_report(room):
    first, second = room.choices[:2]
    for learner, choice in [("a", first), ("a", first), ("b", first), ("c", first), ("c", second)]:
        room.report(learner, choice=choice)
    assert room.board["votes"] == {room.lesson: {first: 3}}


def test_a_connection_that_changes_its_id_has_one_vote(room):
    ask = room.connect()
    for learner in "abc":
        room.report(learner, ask, choice=room.choices[0])
    assert room.board["votes"] == {room.lesson: {room.choices[0]: 1}}


def test_only_the_courses_own_lessons_and_choices_reach_the_projector(room):
    room.report("a", choice="something rude")
    room.report("b", lesson="no/such", lessons={"no/such": {"choice": "x", "done": True}})
    assert room.board["votes"] == {}
    assert [one["lesson"] for one in room.board["learners"]] == [room.lesson, None]


def test_every_bundled_lesson_is_on_the_board_under_a_name_of_its_own(room):
    assert len({lesson["course"] for lesson in room.lessons}) == 3
    assert len({lesson["id"] for lesson in room.lessons}) == len(room.lessons)


def test_the_commonest_failing_check_comes_first_and_within_it_the_longest_stuck(room):
    voted = {"choice": room.choices[0]}
    room.report("rare", **voted, failing="B", seconds=3000)
    room.report("new", **voted, failing="A")
    room.report("hinted", **voted, failing="A", hints=2)
    room.report("slow", **voted, failing="A", seconds=240)
    room.report("finished", **voted, failing="B", done=True)
    room.report("predicting", failing="B")
    room.now = 60
    assert room.board["failing"] == [[room.lesson, "A", 3], [room.lesson, "B", 1]]
    assert [(r["name"], r["minutes"], r["hints"], r["stuck"]) for r in room.board["learners"]] == [
        ("slow", 5, 0, True),
        ("hinted", 1, 2, True),
        ("new", 1, 0, False),
        ("rare", 51, 0, True),
        ("finished", 1, 0, False),
        ("predicting", 1, 0, False),
    ]


def test_somebody_who_has_left_keeps_their_vote_and_is_not_stuck(room):
    for learner in ("gone", "here"):
        room.report(learner, choice=room.choices[0], failing="A")
    room.now = 600
    room.connect()("board-check-in", learner="here")
    shown = [(one["name"], one["away"], one["stuck"]) for one in room.board["learners"]]
    assert shown == [("here", False, True), ("gone", True, False)]
    assert room.board["votes"][room.lesson] == {room.choices[0]: 2}


def test_a_new_server_asks_for_the_report_and_keeps_a_run(room):
    ask = room.connect()
    assert not ask("board-check-in", learner="a")["known"]
    assert room.report("a", ask)["known"]
    assert ask("board-send-run", learner="a", fragment=LINK) == {}
    room.report("a", ask, hints=1)
    assert room.board["runs"] == [{"learner": "a", "name": "a", "question": "Why?"}]
    assert room.teacher("board-run", key=KEY, learner="a") == {"address": LINK}


@pytest.mark.parametrize("key", ["", "wrong", KEY[:-1], KEY + " "])
def test_without_the_key_nobody_reads_the_board_or_steers_the_class(room, key):
    ask = room.connect()
    room.report("a", ask)
    ask("board-send-run", learner="a", fragment=LINK)
    for kind, details in [
        ("board", {}),
        ("board-csv", {}),
        ("board-new-class", {}),
        ("board-run", {"learner": "a"}),
        ("board-invite", {"id": "1", "title": "t", "address": LINK}),
    ]:
        answer = ask(kind, key=key, **details)
        assert list(answer) == ["error"]
        assert "not this server's key" in answer["error"]
    assert room.report("a", ask)["invitation"] is None
    assert KEY not in str(ask("setup"))


def test_an_invitation_is_handed_over_once_and_leads_nowhere_else(room):
    offer = {"id": "1", "title": "Look", "address": "course#exceptions"}
    room.teacher("board-invite", key=KEY, **offer)
    assert room.report("a")["invitation"] == offer
    assert room.connect()("board-check-in", learner="a", invitation="1")["invitation"] is None
    for address in ("https://example.org/#s=a", "//example.org", "#s=" + "a" * 200_000):
        assert "error" in room.teacher("board-invite", key=KEY, **{**offer, "address": address})
    assert room.report("b")["invitation"] == offer


def test_the_next_class_is_not_offered_an_old_invitation(room):
    room.teacher("board-invite", key=KEY, id="1", title="Look", address="course#exceptions")
    room.now = 3_601
    assert room.report("a")["invitation"] is None


def test_a_first_prediction_stays_the_vote_unless_the_lesson_has_lost_that_choice(room):
    first, second = room.choices[:2]
    for learner, earlier in [("a", first), ("b", "x" * 5_000)]:
        room.report(learner, lessons={room.lesson: {"first": earlier, "choice": second}})
    assert room.board["votes"] == {room.lesson: {first: 1, second: 1}}
    assert [list(row.values())[3].lstrip("'") for row in room.rows] == [first, second]


def test_starting_over_takes_back_no_result_and_nobody_who_voted_is_still_deciding(room):
    first = room.choices[0]
    state = {"choice": first, "hints": 2, "done": True, "solution": True}
    room.report("a", lessons={room.lesson: state})
    room.report("a", lessons={room.lesson: {"first": first}})
    room.report("b")
    assert room.board["votes"] == {room.lesson: {first: 1}}
    shown = [(one["deciding"], one["solution"]) for one in room.board["learners"]]
    assert shown == [(False, True), (True, False)]
    cells = [cell.lstrip("'") for cell in room.rows[0].values()]
    assert cells == ["a", "1", "yes", first, "2", "yes"]


def test_the_teachers_own_browser_is_no_learner(room):
    room.report("teacher", choice=room.choices[0])
    room.report("a")
    room.connect()("board", key="wrong", browser="a")
    room.teacher("board", key=KEY, browser="teacher")
    room.report("teacher", choice=room.choices[0], done=True)
    assert (room.board["votes"], [row["name"] for row in room.rows]) == ({}, ["a"])


def test_results_outlive_a_restart_until_a_new_class(visiting, tmp_path):
    file = tmp_path / "new" / "board.json"
    room = Class(visiting, file)
    room.report("Ada", choice=room.choices[0], hints=1, done=True)
    room.teacher("board-send-run", learner="Ada", fragment=LINK)
    room.teacher("board-invite", key=KEY, id="1", title="Look", address="course#exceptions")
    again = Class(visiting, file)
    assert (again.board, again.rows) == (room.board, room.rows)
    assert not again.connect()("board-check-in", learner="Ada")["known"]
    assert again.report("b", name="Benjamin")["invitation"]["id"] == "1"

    again.teacher("board-new-class", key=KEY)
    assert "Benjamin" not in file.read_text("utf-8")
    last = Class(visiting, file)
    assert (last.board["votes"], last.board["runs"], last.rows) == ({}, [], [])
    assert last.report("c")["invitation"] is None


def test_a_new_class_on_the_same_computers_counts_only_what_it_does(room):
    first, second = room.choices[:2]
    held = {"choice": first, "hints": 1, "done": True}
    room.report("a", **held)
    began = room.board["began"]
    for _ in range(2):
        room.teacher("board-new-class", key=KEY)
    assert room.report("a", **held)["began"] == room.board["began"] != began
    assert (room.board["votes"], room.rows) == ({}, [{"name": "a", "lessons done": "0"}])
    room.report("a", lessons={room.lesson: {"first": first}})
    assert room.board["learners"][0]["deciding"]
    room.report("a", lessons={room.lesson: {"first": first, "choice": second}})
    assert room.board["votes"] == {room.lesson: {second: 1}}


@pytest.mark.parametrize("done", [False, True])
def test_a_tab_left_open_brings_nothing_of_its_class_into_the_next(room, done):
    held = {"choice": room.choices[0], "hints": 2, "done": done, "failing": "A", "seconds": 600}
    room.report("a", **held)
    room.teacher("board-new-class", key=KEY)
    room.report("a", **held)
    [row] = room.board["learners"]
    assert [key for key, value in row.items() if value] == ["name", "lesson"]
    assert room.board["failing"] == []


def test_the_key_outlives_a_restart_and_one_that_was_given_is_never_stored(tmp_path):
    file = tmp_path / "board.json"

    def saved(*key, **settings):
        with (room := Classroom(*key, file=file, **settings)).changing():
            return room

    saved(in_session=False)
    assert not file.exists()
    assert saved().key == Classroom(file=file).key != Classroom().key
    saved("lasting secret")
    assert "lasting secret" not in file.read_text("utf-8")


def test_version_1_opens_whole_and_a_reworded_choice_keeps_its_votes(visiting, tmp_path):
    file = Path(shutil.copy(FROZEN / "board-v1.json", tmp_path))
    pack = shutil.copytree(FROZEN / "pack-v1", tmp_path / "pack")
    text = pack / "retry" / "lesson.toml"
    text.write_text(text.read_text("utf-8").replace("It returns 42.", "It gives 42."), "utf-8")
    assert Classroom(file=file).key == "0123456789abcdef"
    room = Class(visiting, file, course=load_pack(pack))
    assert list(room.rows[0].values()) == ["Zoë", "1", "yes", "It returns 42.", "1", "yes"]
    assert room.teacher("board-run", key=KEY, learner="zoe")["address"].startswith("#s=")
    room.report("zoe", choice="It returns 42.")
    room.report("earlier", hints=2)
    assert room.board["votes"] == {"frozen/retry": {"It returns 42.": 1}}
    assert [row["Retry: hints"] for row in room.rows] == ["", "1"]


@pytest.mark.parametrize("text", ["", '{"learners": {"a"', '{"version": 2}'])
def test_a_file_that_cannot_be_read_is_refused_and_left_alone(tmp_path, text):
    (file := tmp_path / "board.json").write_text(text, "utf-8")
    with pytest.raises(InputError, match="damaged, or from a newer version"):
        Classroom(file=file)
    assert file.read_text("utf-8") == text


def test_a_class_goes_on_when_its_results_cannot_be_written(visiting, tmp_path):
    room = Class(visiting, tmp_path / "taken" / "board.json")
    (tmp_path / "taken").touch()
    assert room.report("a", choice=room.choices[0])["known"]
    assert room.board["votes"] and "A restart would lose" in room.board["problem"]


def test_a_tab_out_of_sight_speaks_only_until_one_in_sight_does(room):
    def from_behind():
        report = {"name": "a", "page": "Compare"}
        assert room.connect()("board-check-in", learner="a", report=report, hidden=True)["known"]
        return room.board["learners"][0]["lesson"]

    assert from_behind() is None
    assert not room.connect()("board-check-in", learner="a")["known"]
    assert room.report("a")["known"]
    assert from_behind() == room.lesson


def test_sizes_are_capped(room, monkeypatch):
    assert "report.name" in room.report("a", name="x" * 41)["error"]
    assert "report.failing" in room.report("a", failing="x" * 301)["error"]
    ask = room.connect()
    room.report("a", ask)
    assert "50,000" in ask("board-send-run", learner="a", fragment="#s=" + "a" * 50_000)["error"]
    assert "error" in ask("board-send-run", learner="a", fragment="#s=damaged")
    assert room.board["runs"] == []

    monkeypatch.setattr(limits, "MOST_LEARNERS", 1)
    room.now = 600
    assert "full" in room.report("b")["error"]
    assert "full" in room.board["problem"]
    room.teacher("board-new-class", key=KEY)
    assert room.board["problem"] is None
    room.report("b")
    assert [one["name"] for one in room.board["learners"]] == ["b"]


@pytest.mark.parametrize(
    ("kind", "details", "allowed"),
    [
        ("board-check-in", {"learner": "a"}, 240),
        ("board-send-run", {"learner": "a", "fragment": LINK}, 6),
        ("board", {"key": "wrong"}, 10),
    ],
)
def test_rates_are_capped_for_each_connection(room, kind, details, allowed):
    room.report("a")
    ask = room.connect()

    def is_capped(ask):
        return "times a minute" in ask(kind, **details).get("error", "")

    assert [is_capped(ask) for _ in range(allowed + 1)] == [False] * allowed + [True]
    assert not is_capped(room.connect())
    room.now = 61
    assert not is_capped(ask)


def test_the_teacher_is_never_capped_and_a_larger_class_checks_in_less_often(room):
    assert all("votes" in room.board for _ in range(100))
    pauses = [room.report(str(number))["pause"] for number in range(300)]
    assert (pauses[4], pauses[-1]) == (2, 15)


@pytest.mark.parametrize(
    ("settings", "partial"),
    [
        ({"local": True}, False),
        ({"room": ("http://10.0.0.2:8501/",)}, False),
        ({"room": ("http://example.org/",), "proxied": True}, True),
        ({}, True),
    ],
)
def test_a_board_that_may_have_replicas_says_so(visiting, settings, partial):
    assert Class(visiting, **settings).board["partial"] is partial


def test_a_host_with_no_key_has_no_board(ask):
    assert ask("setup")["board"] is None
    assert "REACT_PLAYGROUND_TEACHER_KEY" in ask("board", key="")["error"]


def test_the_csv_has_a_row_for_each_learner(room):
    room.report("Zoë", choice=room.choices[0], hints=2, done=True)
    room.report("ada", lessons={})
    title = room.lessons[1]["title"]
    idle, busy = room.rows
    assert list(idle.values()) == ["ada", "0", "", "", "", ""]
    assert (busy["name"], busy["lessons done"]) == ("Zoë", "1")
    assert (busy[f"{title}: done"], busy[f"{title}: hints"]) == ("yes", "2")
    assert busy[f"{title}: prediction"].removeprefix("'") == room.choices[0]


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        *(
            (name, f"'{name}")
            for name in ("=1+1", "+1", "-A1", "@x", "007", "1/2", "TRUE", "May 5")
        ),
        *((name, name) for name in ("May", "O'Neil", 'Li, "Jo"', "李雷", "Jade Marten 12")),
        ("\t=1+1", "'=1+1"),
        ("a\r\n=1+1", "a =1+1"),
        ("a;=1+1", "a;'=1+1"),
    ],
)
def test_in_the_csv_a_name_stays_text(room, name, cell):
    room.report("a", name=name)
    assert [row["name"] for row in room.rows] == [cell]


def test_no_name_makes_another_row_or_a_formula(room):
    seeded = random.Random(0)
    for number in range(200):
        room.report(str(number), name="".join(seeded.choices("a=+-@\"',;\t\r\n 1", k=6)))
    names = [row["name"] for row in room.rows]
    assert len(names) == 200
    assert not [part for name in names for part in name.split(";") if part[:1] in tuple("=+-@")]
