"""What every page shares: the store, the heading, and messages."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

import streamlit as st

from dashboard import language
from dashboard.language import t
from dedup import DedupError, Store
from dedup.store.folder import Folder


def read_only() -> bool:
    return bool(os.environ.get("DEDUP_READ_ONLY"))


def store() -> Store:
    """Ends the page if there is none."""
    folder = Folder.at(None)
    if not folder.exists():
        empty(t("There is no store here yet. This command makes one from your files:"))
    return _opened(folder.root)


def filled_store() -> Store:
    if not store().reports.span():
        empty(t("The store has no documents yet. This command adds some:"))
    return store()


@st.cache_resource(show_spinner=False)
def _opened(root: Path) -> Store:
    return Store(root, create=False)


def heading(title: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title(title, anchor=False)
        st.badge(Folder.at(None).root.name, icon=":material/database:", color="gray")
        language.switch()


def empty(message: str, command: str = "ingest FILE") -> NoReturn:
    st.info(message, icon=":material/inbox:")
    st.code(f"dedup {command} --store {Folder.at(None).root}", language="sh")
    st.stop()


@contextmanager
def reporting() -> Iterator[None]:
    try:
        yield
    except DedupError as error:
        st.error(str(error), icon=":material/error:")
