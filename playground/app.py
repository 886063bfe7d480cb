"""The Streamlit app. Each message from the page is one run of this script."""

from playground.server.bridge import show_page

show_page()
