"""Changing the configuration: see the effect, then apply it or roll back."""

from dataclasses import dataclass
from datetime import date
from typing import Any

import streamlit as st

from dashboard import frame, texts, words
from dashboard.language import t
from dashboard.plain import literal
from dedup.results import Effect
from dedup.store.versions import Version


@dataclass(frozen=True)
class Preview:
    settings: dict[str, Any]
    since: str | date | None
    """What was previewed. Once the controls say something else, the preview is gone."""
    version: int
    """The version that stood then. Applying is refused at any other."""
    effect: Effect | None


def differences(changed: dict[str, tuple[Any, Any]]) -> None:
    shown = ((name, *(literal(words.setting(value)) for value in values)) for name, values in changed.items())
    st.markdown("  \n".join(f"{name}&ensp;{old} → **{new}**" for name, old, new in shown))


def propose(settings: dict[str, Any], current: Version) -> None:
    store, preview = frame.store(), st.session_state.get("preview")
    if moved := bool(preview and preview.settings == settings and _moved(preview.version, current)):
        preview = st.session_state.preview = None
    if not (changed := current.config.diff(current.config.changed(settings))):
        st.caption(t("This is the current setting. Choose another value to preview a change."))
        return
    differences(changed)
    span = store.reports.span() if current.config.store.texts else None  # without texts, nothing can be judged again
    with st.container(horizontal=True, vertical_alignment="bottom"):
        since = _since(*span) if span else None
        if not span:
            preview = st.session_state.preview = Preview(settings, since, current.version, None)
        asked = span and st.button(t("Preview"), icon=":material/visibility:")
    if asked:
        with frame.progress(t("Judging the documents again…")) as progress:
            effect = store.config.preview(settings, since=since, progress=progress)
        preview = st.session_state.preview = Preview(settings, since, current.version, effect)
    if preview and (preview.settings, preview.since) == (settings, since):
        if preview.effect:
            st.caption(t("What will change:") if since else t("What it would have done to the last three days:"))
            _effect(preview.effect)
        if _confirmed() and not moved:
            _apply(preview)
    else:
        st.session_state.preview = None


def _since(first: date, last: date) -> str | date | None:
    scopes = {"new": t("New documents only"), "day": t("Also those from a day on"), "all": t("All documents")}
    scope = st.selectbox(t("Apply to"), scopes, format_func=scopes.__getitem__, width=240)
    if scope == "day":
        return st.date_input(t("From"), last, first, last, format="YYYY-MM-DD", width=160)
    return "all" if scope == "all" else None


def _confirmed() -> bool:
    with st.form("apply", border=False, enter_to_submit=False):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            st.text_input(t("Note"), placeholder=t("Why, for whoever reads the history"), key="note")
            applied = st.form_submit_button(t("Apply"), type="primary", disabled=frame.read_only())
        st.checkbox(t("I expect more duplicates: do not treat the rise as a spike"), key="accept_rise")
    return applied


def _apply(preview: Preview) -> None:
    with frame.progress(t("Applying…")) as progress:
        done = frame.writable_store().config.set(
            preview.settings,
            note=st.session_state.note,
            author=frame.author(),
            since=preview.since,
            accept_rise=st.session_state.accept_rise,
            expected=preview.version,
            progress=progress,
        )
        _finish(t("Version {version} is in force.", version=done.version), done.effect)


def roll_back(target: Version, expected: int) -> None:
    """The body of a dialog. `expected` is the version that the page showed."""
    store = frame.store()
    if _moved(expected, current := store.config.current()):
        return
    differences(current.config.diff(target.config))
    if not (preview := st.session_state.get("rollback_preview")):
        with frame.progress(t("Judging the documents again…")) as progress:
            preview = st.session_state.rollback_preview = store.config.preview_rollback(
                target.version, progress=progress
            )
    _effect(preview)
    with st.container(horizontal=True, horizontal_alignment="right"):
        if st.button(t("Cancel")):
            st.rerun()
        confirmed = st.button(t("Confirm rollback"), type="primary", disabled=frame.read_only())
    if confirmed:
        with frame.progress(t("Rolling back…")) as progress:
            done = frame.writable_store().config.rollback(
                target.version, author=frame.author(), expected=expected, progress=progress
            )
            _finish(t("Rolled back to the settings of version {version}.", version=target.version), done.effect)


def _moved(expected: int, current: Version) -> bool:
    if expected != current.version:
        message = t(
            "{author} changed the configuration to version {version} after this page was drawn. "
            "Nothing was overwritten. Look at that version, then try again.",
            author=literal(current.author),
            version=current.version,
        )
        st.warning(message, icon=":material/sync_problem:")
    return expected != current.version


def _finish(message: str, effect: Effect) -> None:
    counts = t("Restored: {restored:,}. Newly dropped: {dropped:,}.", restored=effect.restored, dropped=effect.dropped)
    frame.announce(f"{message} {counts}" if effect.judged else message)
    st.session_state.preview = None
    st.rerun()


def _effect(effect: Effect) -> None:
    before, after = (words.share(n, effect.judged) for n in (effect.duplicates_before, effect.duplicates_after))
    tiles = {
        t("Documents that come back"): f"{effect.restored:,}",
        t("Newly dropped"): f"{effect.dropped:,}",
        t("Judged again"): f"{effect.judged:,}",
        t("Duplicate rate"): f"{before} → {after}" if effect.judged else "—",
    }
    frame.tiles(tiles)
    if effect.examples:
        with st.expander(t("Examples of what changes")):
            for example in effect.examples:
                texts.verdict({"status": example["after"], "reason": example["reason"]})
                texts.pair(example["match_text"], example["text"], (example["match_id"], example["id"]))
