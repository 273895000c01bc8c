"""Choosing a threshold by what it does to the labelled pairs."""

from typing import Any

import numpy as np
import streamlit as st

from dashboard import address, change, charts, frame, texts
from dashboard.language import t
from dashboard.plain import literal
from dedup import DedupError
from dedup.review.curves import Point
from dedup.review.reports import thresholds
from dedup.review.reports.thresholds import Outcome
from dedup.review.tuning import Signal, Tuning
from dedup.semantic import embedder

_PAGE = 3


def tuned(name: str) -> Tuning:
    try:
        with st.spinner(t("Scoring the labelled pairs…")):
            tuning = store.reports.tuning(semantic=name == "semantic")
    except DedupError as error:
        st.info(t("Thresholds are tuned on labelled pairs, both duplicate and different."), icon=":material/inbox:")
        st.caption(literal(str(error)))
        st.page_link("views/review.py", label=t("Label pairs on the Review page"), icon=":material/east:")
        st.stop()
    if name not in tuning.signals:
        raise DedupError(t("The model could not be loaded. Check the setting semantic.model."))
    return tuning


def advice(signal: Signal) -> dict[str, Point]:
    """By what the whole configuration scores, since that is what applying a value gives."""
    return {
        t("Best F1"): signal.advised["best"],
        t("Recall first"): signal.advised["recall_first"],
        t("Precision first"): signal.advised["precision_first"],
    }


def slider(signal: Signal) -> float:
    stops, key = thresholds.stops(signal), f"threshold-{name}"
    if st.session_state.get(key) not in stops:
        asked = st.query_params.get(name)
        st.session_state[key] = next((stop for stop in stops if f"{stop:g}" == asked), signal.current)
    chosen: float = st.select_slider(signal.setting, stops, format_func="{:g}".format, key=key)
    address.keep(name, f"{chosen:g}", f"{signal.current:g}")
    with st.container(horizontal=True, gap="xsmall"):
        marks = {t("Current"): signal.current} | {label: point.threshold for label, point in advice(signal).items()}
        for label, value in marks.items():
            st.button(f"{label} **{value:g}**", on_click=st.session_state.update, args=({key: value},), size="small")
    return chosen


def curve(tuning: Tuning, chosen: Outcome) -> None:
    def trace(points: list[Point], label: str, **style: Any) -> dict[str, Any]:
        # Plotly checks a list item by item, and an array at once. This is drawn at each move of the slider.
        x, y, values = np.array([(point.recall, point.precision, point.threshold) for point in points]).T
        hover = f"%{{customdata}}<br>{t('Precision')} %{{y:.1%}} · {t('Recall')} %{{x:.1%}}"
        return {
            "x": x,
            "y": y,
            "customdata": values,
            "hovertemplate": hover,
            "name": label,
            "cliponaxis": False,
        } | style

    signal = tuning.signals[name]
    current = thresholds.outcome(tuning, name, signal.current).alone
    ring = {"symbol": "circle-open", "size": 18, "line_width": 3}
    traces = [
        trace(signal.curve, t("This signal alone"), mode="lines", line_color=charts.BLUE),
        trace(signal.whole, t("With all layers and guards"), mode="lines", line={"color": charts.TEAL, "width": 3}),
        trace([current], t("Current"), mode="markers", marker={"symbol": "diamond", "size": 11, "color": charts.GREY}),
        trace(
            [signal.best], t("Best F1"), mode="markers", marker={"symbol": "star", "size": 12, "color": charts.AMBER}
        ),
        trace([chosen.alone], t("Chosen"), mode="markers", marker=ring | {"color": charts.BLUE}, showlegend=False),
        trace([chosen.whole], t("Chosen"), mode="markers", marker=ring | {"color": charts.TEAL}, showlegend=False),
    ]
    across, up = ({"title": title, "tickformat": ".0%"} for title in (t("Recall"), t("Precision")))
    charts.draw(traces, 370, xaxis=across | {"range": [0, 1.03]}, yaxis=up)


def scores(point: Point) -> None:
    shown = (
        (t("Precision"), point.precision, point.precision_interval, t("How many of the matches are duplicates")),
        (t("Recall"), point.recall, point.recall_interval, t("How many of the duplicates are matched")),
        ("F1", point.f1, point.f1_interval, t("The two in one figure")),
    )
    for column, (label, value, (low, high), meaning) in zip(st.columns(3), shown, strict=True):
        column.metric(label, f"{value:.1%}", delta_description=f"{low:.0%} – {high:.0%}", help=meaning)


def matrix(outcome: Outcome) -> None:
    for heading, *own in (t("Labelled duplicate"), "tp", "fn"), (t("Labelled different"), "fp", "tn"):
        side, *columns = st.columns([2, 3, 3], vertical_alignment="center", gap="xsmall")
        side.caption(heading)
        for column, cell in zip(columns, own, strict=True):
            with column:
                opener(outcome, cell, width="stretch")


def opener(outcome: Outcome, cell: str, **style: Any) -> None:
    label = f"**{len(outcome.pairs[cell]):,}**&ensp;{cells[cell]}"
    st.button(label, key=f"cell-{cell}", on_click=address.keep, args=("pairs", cell), **style)


def together(outcome: Outcome) -> None:
    """What the store would really do, which matters more than any signal alone."""
    whole = {"precision": outcome.whole.precision, "recall": outcome.whole.recall}
    with st.container(horizontal=True, vertical_alignment="center", border=True):
        summary = t("With all layers and guards: precision **{precision:.1%}**, recall **{recall:.1%}**", **whole)
        st.markdown(summary, width="stretch")
        st.caption(t("Under the current settings:"), width="content")
        for cell in "lost", "left":
            opener(outcome, cell, size="small")


def pairs(outcome: Outcome, cell: str) -> None:
    found = outcome.pairs[cell]
    caption = t("Pairs: {count:,}. The farthest from the threshold come first.", count=len(found))
    with st.card(cells[cell], caption=caption) as card:
        card.header_extras.button(t("Close"), icon=":material/close:", on_click=address.keep, args=("pairs", ""))
        with frame.pages(len(found), _PAGE, f"page-{name}-{cell}") as shown:
            for pair in found[shown].iter_rows(named=True):
                fate = (
                    t("the current settings would drop it")
                    if pair["dropped"]
                    else t("the current settings would keep it")
                )
                st.caption(f"{signals[name]} **{pair[name]:g}** · {fate}")
                texts.pair(pair["text_a"], pair["text_b"], (pair["id_a"], pair["id_b"]))


store = frame.filled_store()
signals = {"coverage": t("Coverage"), "simhash": t("SimHash distance"), "minhash": t("MinHash similarity")}
signals |= {"semantic": t("Cosine")} if embedder.available() else {}
cells = {"tp": t("Found"), "fn": t("Missed"), "fp": t("False matches"), "tn": t("Told apart")}
cells |= {"lost": t("Wrongly dropped"), "left": t("Wrongly kept")}
top = st.container(horizontal=True, vertical_alignment="center")
with top:
    name = address.choice(t("Signal"), "signal", signals)
current, tuning = store.config.current(), tuned(name)
signal = tuning.signals[name]
weighing = t("{count:,} labelled pairs, weighted by how they were sampled. Ranges are at 95%.", count=len(tuning.pairs))
top.caption(weighing, text_alignment="right")
left, right = st.columns(2)
with right, st.card(t("This signal alone"), caption=t("Click a cell to see its pairs")):
    chosen = slider(signal)
    outcome = thresholds.outcome(tuning, name, chosen)
    scores(outcome.alone)
    with st.container(key="matrix", gap="xsmall"):
        matrix(outcome)
with left, st.card(t("Precision against recall")):
    curve(tuning, outcome)
together(outcome)
with st.container():
    if (cell := st.query_params.get("pairs", "")) in cells:
        pairs(outcome, cell)
with st.card(t("Preview and apply")), frame.reporting():
    change.propose({signal.setting: chosen}, current)
