"""State that lives in the URL, so that a view can be sent to a colleague."""

from collections.abc import Mapping

import streamlit as st


def keep(name: str, value: str, default: str = "") -> None:
    if value == default:
        st.query_params.pop(name, None)
    elif value != st.query_params.get(name):
        st.query_params[name] = value


def choice[T: str](label: str, name: str, options: Mapping[T, str]) -> T:
    """One of `options`, which maps each to its words. Streamlit's own binding would put the words in the URL."""
    first, asked = next(iter(options)), st.query_params.get(name)
    chosen = st.segmented_control(
        label,
        list(options),
        default=next((option for option in options if option == asked), first),
        format_func=options.__getitem__,
        required=True,
        key=f"{name}-{st.session_state.language}",
        label_visibility="collapsed",
    )
    keep(name, chosen, first)
    return chosen
