"""The frame around every page: navigation, language, and what to say when something is wrong."""

from pathlib import Path

import streamlit as st

from dashboard import frame, language
from dashboard.language import t

_HERE = Path(__file__).parent

st.set_page_config(page_icon=str(_HERE / "logo.svg"), layout="wide")
st.logo(str(_HERE / "logo.svg"))
language.choose()
pages = [
    st.Page("views/overview.py", title=t("Overview"), icon=":material/monitoring:", default=True),
    st.Page("views/clusters.py", title=t("Clusters"), icon=":material/bubble_chart:"),
    st.Page("views/review.py", title=t("Review"), icon=":material/rule:"),
    st.Page("views/thresholds.py", title=t("Thresholds"), icon=":material/tune:"),
    st.Page("views/configuration.py", title=t("Configuration and alerts"), icon=":material/history:"),
    st.Page("views/try_it.py", title=t("Try it"), icon=":material/science:"),
]
page = st.navigation(pages, position="top")
st.html(_HERE / "style.css")
frame.heading(page.title)
with frame.reporting():
    page.run()
