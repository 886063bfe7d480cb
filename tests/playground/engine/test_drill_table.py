import json
from base64 import b64encode

import pytest
from typer.testing import CliRunner

from playground.cli.main import app
from tests.react_core.testing.drill.saved import BUNDLE, FILES, write_folder


def table_of(ask, data):
    ask("upload", file="f", size=len(data), offset=0, data=b64encode(data).decode())
    return ask("drill", file="f")


def bundled(files):
    encoded = {name: b64encode(data).decode() for name, data in files.items()}
    return json.dumps({"drill": 1, "files": encoded}).encode()


def test_a_kept_drill_opens_in_the_order_of_its_faults_and_each_run_replays(ask):
    assert ask("drill", file="f") == {"needsUpload": True}
    healthy, unknown, invalid = table_of(ask, BUNDLE)["rows"]
    assert (healthy["outcome"], healthy["told"]) == ("continued", None)
    assert "try one of [divide]" in unknown["told"]
    assert (invalid["fault"], invalid["outcome"]) == ("invalid-json", "silent")
    assert "parser's error" in invalid["advice"]
    assert len(ask("run", draft=unknown["draft"])["view"]["steps"]) == 3


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_that_another_editor_saved_give_the_same_table(ask, encoding):
    saved = {n: data.decode().replace("\n", "\r\n").encode(encoding) for n, data in FILES.items()}
    assert table_of(ask, bundled(saved)) == table_of(ask, BUNDLE)


def test_a_file_that_is_no_run_is_named_and_the_rest_open(ask, visiting, tmp_path):
    strays = {"script.toml": b"question = 'q'\nreplies = []", "cut.toml": b"question = '"}
    files = {**FILES, **strays, "._healthy.toml": b"\0\5"}
    table = table_of(ask, bundled(files))
    assert len(table["rows"]) == 3
    assert [why.partition(":")[0] for why in table["leftOut"]] == ["cut.toml", "script.toml"]

    folder = write_folder(tmp_path / "mine", {**files, "healthy.toml.old": FILES["healthy.toml"]})
    served = visiting(drill=folder)
    assert served("setup")["drill"] and not ask("setup")["drill"]
    assert served("served-drill") == {**table, "name": "mine"}
    (folder / "unknown-tool.toml").unlink()
    assert len(served("served-drill")["rows"]) == 2


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (bundled({}), "there is no .toml file"),
        (bundled({"a.toml": b"question = 'q'\nreplies = []"}), "a.toml: it has no [drill] table"),
        (bundled({f"{n}.toml": b"" for n in range(101)}), "here are 101"),
        (BUNDLE[:100], "damaged"),
    ],
    ids=["empty", "plain", "many", "cut"],
)
def test_what_is_no_drill_is_refused(ask, data, cause):
    assert cause in table_of(ask, data)["error"]


def test_serve_refuses_a_folder_that_is_no_drill(tmp_path):
    result = CliRunner().invoke(app, ["serve", str(tmp_path)])
    assert result.exit_code == 2 and "no run of a drill is here" in result.stderr
