"""The Streamlit app: its pages, and the frame around them."""

from pathlib import Path

import streamlit as st

from playground import visitor
from playground.engine import host
from playground.views import compare, course, playground, prompt, room, write_loop

STATIC = Path(__file__).parent / "static"

st.set_page_config("ReAct Playground", str(STATIC / "icon.svg"), layout="wide")
st.html(STATIC / "frame.css")
pages = [
    st.Page(playground.page, title="Playground", url_path="playground", default=True),
    st.Page(course.page, title="Course", url_path="course"),
    st.Page(compare.page, title="Compare", url_path="compare"),
    st.Page(prompt.page, title="Prompt", url_path="prompt"),
    st.Page(
        write_loop.page, title="Write the loop", url_path="write-the-loop", visibility="hidden"
    ),
]
if host.current().room:
    pages.append(st.Page(room.page, title="Room", url_path="room"))
visitor.current().page_loads += 1
st.navigation(pages, position="top").run()
