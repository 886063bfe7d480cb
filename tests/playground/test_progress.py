"""The course's progress, as the page's own modules store it."""

import json
import shutil
import subprocess
from pathlib import Path

import playground
from tests.driver import missing

STATIC = (Path(playground.__file__).parent / "static").as_uri()
FROZEN = Path(__file__).parents[1] / "frozen"
PAGE = """
const storage = (all) => Object.assign(Object.create({
  getItem(key) { return this[key] ?? null; },
  setItem(key, text) { this[key] = text; },
  removeItem(key) { delete this[key]; },
}), all);
globalThis.window = { localStorage: storage(STORED), sessionStorage: storage() };
Object.assign(globalThis, { location: {}, addEventListener() {}, document: globalThis });
const pieces = await import(`${STATIC}/my-work/pieces.js`);
const { Store } = await import(`${STATIC}/my-work/store.js`);
const course = await import(`${STATIC}/pages/course-progress.js`);
const lesson = {
  id: "three-frameworks", pack: { id: "today" }, key: "course/today/three-frameworks/a1",
  checks: "c1", prediction: { choices: [] }, questions: [],
};
const open = ({ key }) => new Store(key, "start", "code");
const seen = [];
"""


def seen(script):
    frozen = json.loads((FROZEN / "progress-v2.json").read_text("utf-8"))
    stored = {key: json.dumps(piece) for key, piece in frozen.items()}
    given = f"const STORED = {json.dumps(stored)}, STATIC = {json.dumps(STATIC)};"
    source = f"{given}{PAGE}{script}; console.log(JSON.stringify(seen));"
    node = shutil.which("node") or missing("node is not installed")
    return json.loads(subprocess.check_output([node, "--input-type=module", "-e", source]))


def test_two_sites_both_read_what_was_stored_before_and_share_nothing_new():
    assert seen("""
        open(lesson).change("edit", "before");
        for (const site of ["/", "/b/", "/", "/b/"]) {
          pieces.keepCoursesApart(site);
          const { hints } = course.progressOf(lesson);
          seen.push([hints, open(lesson).draft, pieces.all().length]);
          course.record(lesson, { hints: hints + site.length });
          open(lesson).change("edit", site);
        }
    """) == [[1, "before", 2], [1, "before", 2], [2, "/", 2], [4, "/b/", 2]]


def test_a_tick_is_for_the_start_and_the_checks_that_gave_it():
    assert seen("""
        const note = (one) => seen.push([course.progressOf(one).done, course.hasNewChecks(one)]);
        const restarted = { ...lesson, key: lesson.key.replace("a1", "b2") };
        open(lesson).change("edit", "solved");
        course.record(lesson, { done: true });
        [lesson, restarted].forEach(note);
        course.recordPass(lesson);
        [lesson, restarted, { ...lesson, checks: "c2" }].forEach(note);
    """) == [[True, False], [False, False], [True, False], [False, False], [True, True]]
