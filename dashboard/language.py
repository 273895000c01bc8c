"""English and Chinese. The code holds the English, and zh.toml the Chinese for it."""

import tomllib
from pathlib import Path

import streamlit as st

_NAMES = {"en": "English", "zh": "中文"}
CHINESE: dict[str, str] = tomllib.loads(Path(__file__).with_name("zh.toml").read_text(encoding="utf-8"))


def choose() -> None:
    """The switch decides, else the URL, else the browser."""
    usual = "zh" if (st.context.locale or "").startswith("zh") else "en"
    asked = st.query_params.get("lang")
    chosen = st.session_state.setdefault("language", asked if asked in _NAMES else usual)
    if chosen != (asked or usual):
        st.query_params["lang"] = chosen


def switch() -> None:
    st.segmented_control(
        "Language · 语言",
        _NAMES,
        format_func=_NAMES.__getitem__,
        required=True,
        key="language",
        label_visibility="collapsed",
        size="small",
    )


def t(english: str, **values: object) -> str:
    return known(english).format(**values)


def known(english: str) -> str:
    """A phrase from the library, which stays English if it has no translation."""
    return CHINESE.get(english, english) if st.session_state.language == "zh" else english
