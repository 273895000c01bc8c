"""What every page shares: the store, the heading, and messages."""

import math
import os
import shlex
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

import streamlit as st

from dashboard import language
from dashboard.language import t
from dashboard.plain import literal
from dedup import DedupError, Store
from dedup.store.folder import Folder
from dedup.store.versions import this_user


def read_only() -> bool:
    return bool(os.environ.get("DEDUP_READ_ONLY"))


def author() -> str:
    return str(st.session_state.get("author", "")).strip() or this_user()


def has_store() -> bool:
    return Folder.at(None).exists()


def store() -> Store:
    """Ends the page if there is none."""
    if not has_store():
        empty(t("There is no store here yet. This command makes one from your files:"))
    return _opened(Folder.at(None).root)


def filled_store() -> Store:
    if not store().reports.span():
        empty(t("The store has no documents yet. This command adds some:"))
    return store()


def writable_store() -> Store:
    """Every change starts here, so that read-only mode does not rest on disabled buttons."""
    if read_only():
        raise DedupError(t("This dashboard is read-only. Start it without --read-only to make changes."))
    return store()


@st.cache_resource(show_spinner=False)
def _opened(root: Path) -> Store:
    return Store(root, create=False)


def heading(title: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title(title, anchor=False)
        if read_only():
            st.badge(t("Read-only"), icon=":material/lock:", color="orange")
        st.caption(f":material/database: {literal(Folder.at(None).root.name)}", width="content")
        with st.popover(literal(author()), icon=":material/person:", type="tertiary", key="who"):
            st.text_input(t("Your name"), placeholder=this_user(), key="author", max_chars=40)
            st.caption(t("It is recorded with your labels and changes."))
        language.switch()
    with st.container():  # always there, so that what follows keeps its place and its state
        if outcome := st.session_state.pop("outcome", None):
            show, message = outcome
            show(message)


def empty(message: str, command: str = "ingest FILE") -> NoReturn:
    st.info(message, icon=":material/inbox:")
    st.code(f"dedup {command} --store {shlex.quote(str(Folder.at(None).root))}", language="sh")
    st.stop()


def tiles(figures: Mapping[str, str]) -> None:
    for column, (label, value) in zip(st.columns(len(figures)), figures.items(), strict=True):
        column.metric(label, value, border=True)


@contextmanager
def pages(count: int, size: int, key: str) -> Iterator[slice]:
    """Which of `count` items to draw. The control that turns the pages stands below them."""
    body = st.container()
    page = st.pagination(math.ceil(count / size), key=key) if count > size else 1
    with body:
        yield slice((page - 1) * size, page * size)


def announce(message: str, show: Callable[[str], object] = st.success) -> None:
    """Say something at the top of the page when it is next drawn."""
    st.session_state.outcome = show, message


@contextmanager
def reporting() -> Iterator[None]:
    """Show the library's refusals, which name their cause and remedy, in place of a traceback."""
    try:
        yield
    except DedupError as error:
        st.error(literal(str(error)), icon=":material/error:")


@contextmanager
def progress(doing: str) -> Iterator[Callable[[float], object]]:
    bar = st.progress(0.0, doing)
    try:
        yield lambda done: bar.progress(min(max(float(done), 0.0), 1.0), doing)
    finally:
        bar.empty()
