"""Save and Share: the scenario as a file or a link, and its run in other forms."""

from __future__ import annotations

from itertools import cycle

import streamlit as st

from playground import visitor
from playground.components import text
from playground.components.bench import BenchMessage
from playground.components.running import NotRun, Played, read_draft
from playground.dialogs.downloads import download
from playground.engine.handout import handout
from react_core.errors import InputError
from react_core.scenario import export
from react_core.scenario.link import to_fragment
from react_core.scenario.save import data_to_toml, file_stem, to_toml

# Several chat programs cut a message at this length.
_LONG_LINK = 2_000


@st.dialog("Save", width="medium")
def saving_dialog(message: BenchMessage) -> None:
    try:
        scenario = read_draft(message.draft)
        toml = to_toml(scenario)
    except (NotRun, InputError) as error:
        text.problem("save-problem", f"The file will not open until this is mended: {error}")
        download("Save it anyway (.toml)", "draft.toml", data_to_toml(message.draft))
        return
    stem = file_stem(scenario)
    download("Scenario file (.toml)", f"{stem}.toml", toml, primary=True)
    st.caption("Holds everything on this page. Open reads it back, and so does the `run` command.")
    st.write("**Or export the run**")
    played = visitor.current().played.get("playground")
    if played and played.scenario == scenario:
        _exports(played, stem)
    else:
        st.caption("The transcript is stale, so there is no run to export yet.")


@st.dialog("Share")
def sharing_dialog(message: BenchMessage) -> None:
    try:
        link = message.address + to_fragment(read_draft(message.draft))
    except (NotRun, InputError) as error:
        text.problem("share-problem", f"This cannot be shared yet: {error}")
        return
    text.copy_box("share-link", "Share link", link, rows=4)
    st.caption(
        "The link holds the whole scenario; the server stores nothing. Someone who cannot reach "
        "this address can paste the link into **Open** in their own playground."
    )
    if len(link) > _LONG_LINK:
        st.caption(f"At {len(link):,} characters, a chat may cut it. A saved file is safer.")


def _exports(played: Played, stem: str) -> None:
    scenario, trace, findings = played.scenario, played.trace, played.findings
    files = {
        "html": ("Handout to step through", handout(scenario, trace, findings)),
        "py": ("Python program", export.as_python(scenario)),
        "txt": ("Plain text", export.as_text(trace)),
        "md": ("Markdown", export.as_markdown(scenario, trace, findings)),
        "jsonl": ("Chat JSON Lines", export.as_chat_line(trace) + "\n"),
    }
    for column, (suffix, (label, content)) in zip(cycle(st.columns(2)), files.items()):
        with column:
            download(f"{label} (.{suffix})", f"{stem}.{suffix}", content)
