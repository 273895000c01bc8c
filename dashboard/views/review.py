"""The labelling queue."""

import polars as pl
import streamlit as st

from dashboard import files, frame, texts, words
from dashboard.language import t
from dashboard.plain import literal
from dedup.review.labels import Pair
from dedup.review.pairs import DIFFERENT, DUPLICATE, UNSURE


def queue(labelled: pl.DataFrame) -> None:
    done, total = store.labels.progress()
    waiting = store.labels.queue(1)
    if total:
        st.progress(done / total, t("{done:,} of {total:,} pairs reviewed", done=done, total=total))
    # The buttons stand above the texts, so that they stay in one place from pair to pair.
    with st.container(horizontal=True, vertical_alignment="center"):
        for pair in waiting:
            answers(pair)
        st.space("stretch")
        if waiting or len(labelled):
            mine = frame.author() in labelled["author"]
            st.button(t("Undo"), icon=":material/undo:", shortcut="Z", on_click=undo, disabled=locked or not mine)
    if not waiting:
        sample(total)
    for pair in waiting:
        question = t("Is the text on the right a duplicate of the one on the left?")
        st.markdown(f"{question}&ensp;:gray[·]&ensp;{literal(words.reason(pair.reason))}")
        texts.pair(pair.text_a, pair.text_b, (pair.id_a, pair.id_b))


def answers(pair: Pair) -> None:
    choices = (
        (DUPLICATE, ":material/content_copy:", "1"),
        (DIFFERENT, ":material/call_split:", "2"),
        (UNSURE, ":material/help:", "3"),
    )
    for answer, icon, key in choices:
        # Each pair has buttons of its own, so that a double click cannot label one that was never seen.
        st.button(
            names[answer],
            key=f"{answer}-{pair.id_a}-{pair.id_b}",
            on_click=label,
            args=(pair, answer),
            icon=icon,
            shortcut=key,
            disabled=locked,
            width=170,
        )


def sample(reviewed: int) -> None:
    if reviewed:
        st.success(t("Every pair in the queue has a label."), icon=":material/task_alt:")
    else:
        invitation = t("The queue is empty. Draw duplicates, related documents and near misses to review.")
        st.info(invitation, icon=":material/inbox:")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        count = st.number_input(t("Pairs"), 1, 10_000, 200, 50, width=160)
        drawn = st.button(t("Draw a sample"), type="primary", disabled=locked)
    if drawn:
        with st.spinner(t("Drawing pairs…")):
            if not frame.writable_store().labels.sample(count):
                frame.announce(t("No two documents without a label come close to each other."), st.info)
        st.rerun()


def label(pair: Pair, answer: str) -> None:
    with frame.reporting():
        frame.writable_store().labels.set(pair.id_a, pair.id_b, answer, frame.author())


def undo() -> None:
    with frame.reporting():
        count = frame.writable_store().labels.undo(frame.author())
        frame.announce(t("Labels taken back: {count:,}", count=count), st.toast)


def summary(labelled: pl.DataFrame) -> None:
    counts = (f"{name} **{(labelled['label'] == answer).sum():,}**" for answer, name in names.items())
    st.markdown("&ensp;·&ensp;".join(counts))
    for author, count in labelled["author"].value_counts(sort=True).head(5).rows():
        st.caption(t("By {author}: {count:,}", author=literal(author), count=count))
    st.page_link("views/thresholds.py", label=t("Tune thresholds with them"), icon=":material/east:")


def exchange() -> None:
    def written() -> bytes:
        return files.written(lambda path: labels.export(path, queue=True), ".csv")

    labels = store.labels  # the download is written on another thread
    with st.container(horizontal=True, vertical_alignment="center"):
        st.download_button(t("Download CSV"), written, "labels.csv", icon=":material/download:", on_click="ignore")
        st.file_uploader(
            t("Upload labels"), key="upload", on_change=load, disabled=locked, label_visibility="collapsed"
        )


def load() -> None:
    if upload := st.session_state.upload:
        with frame.reporting(), files.saved(upload) as path:
            count = frame.writable_store().labels.load(path, frame.author())
            frame.announce(t("Labels loaded: {count:,}", count=count))


store, locked = frame.filled_store(), frame.read_only()
names = {DUPLICATE: t("Duplicate"), DIFFERENT: t("Different"), UNSURE: t("Unsure")}
labelled = store.labels.table()
with frame.reporting():
    queue(labelled)
left, right = st.columns(2)
with left, st.card(t("Labels"), caption=t("“Different” restores a dropped document at once")):
    summary(labelled)
with right, st.card(t("In a spreadsheet"), caption=t("Fill in the label column: duplicate, different or unsure")):
    exchange()
