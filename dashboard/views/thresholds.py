"""Choosing a threshold by what it does to the labelled pairs."""

import plotly.graph_objects as go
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
    return {
        t("Best F1"): signal.best,
        t("Recall first"): signal.recall_first,
        t("Precision first"): signal.precision_first,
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


def curve(tuning: Tuning, chosen: Point) -> None:
    def trace(points: list[Point], label: str, **style: object) -> go.Scatter:
        return go.Scatter(
            x=[point.recall for point in points],
            y=[point.precision for point in points],
            customdata=[point.threshold for point in points],
            hovertemplate=f"%{{customdata}}<br>{t('Precision')} %{{y:.1%}} · {t('Recall')} %{{x:.1%}}",
            name=label,
            cliponaxis=False,
        ).update(style)

    signal = tuning.signals[name]
    current = thresholds.outcome(tuning, name, signal.current).alone
    ring = {"symbol": "circle-open", "size": 20, "color": charts.BLUE, "line_width": 3}
    traces = [
        trace(signal.curve, t("This signal alone"), mode="lines", line_color=charts.BLUE),
        trace(signal.whole, t("With all layers and guards"), mode="lines", line={"color": charts.TEAL, "width": 3}),
        trace([current], t("Current"), mode="markers", marker={"symbol": "diamond", "size": 11, "color": charts.GREY}),
        trace(
            [signal.best], t("Best F1"), mode="markers", marker={"symbol": "star", "size": 12, "color": charts.AMBER}
        ),
        trace([chosen], t("Chosen"), mode="markers", marker=ring, showlegend=False),
    ]
    across, up = ({"title": title, "tickformat": ".0%"} for title in (t("Recall"), t("Precision")))
    charts.draw(traces, 400, xaxis=across | {"range": [0, 1.03]}, yaxis=up)


def scores(point: Point) -> None:
    shown = (
        (t("Precision"), point.precision, point.precision_interval, t("How many of the dropped are duplicates")),
        (t("Recall"), point.recall, point.recall_interval, t("How many of the duplicates are dropped")),
        ("F1", point.f1, point.f1_interval, t("The two in one figure")),
    )
    for column, (label, value, (low, high), meaning) in zip(st.columns(3), shown, strict=True):
        column.metric(label, f"{value:.1%}", delta_description=f"{low:.0%} – {high:.0%}", help=meaning)


def matrix(outcome: Outcome) -> None:
    """Each cell is a button that opens its pairs."""
    rows = (t("Labelled duplicate"), "tp", "fn"), (t("Labelled different"), "fp", "tn")
    for heading, *own in rows:
        side, *columns = st.columns([2, 3, 3], vertical_alignment="center", gap="xsmall")
        side.caption(heading)
        for column, cell in zip(columns, own, strict=True):
            label = f"**{len(outcome.pairs[cell]):,}**&ensp;{cells[cell]}"
            column.button(label, key=f"cell-{cell}", on_click=address.keep, args=("pairs", cell), width="stretch")


def pairs(outcome: Outcome, cell: str) -> None:
    found = outcome.pairs[cell]
    caption = t("Pairs: {count:,}. The farthest from the threshold come first.", count=len(found))
    with st.card(cells[cell], caption=caption) as card:
        card.header_extras.button(t("Close"), icon=":material/close:", on_click=address.keep, args=("pairs", ""))
        with frame.pages(len(found), _PAGE, f"page-{name}-{cell}") as shown:
            for pair in found[shown].iter_rows(named=True):
                fate = (
                    t("all layers and guards drop it now")
                    if pair["dropped"]
                    else t("all layers and guards keep it now")
                )
                st.caption(f"{signals[name]} **{pair[name]:g}** · {fate}")
                texts.pair(pair["text_a"], pair["text_b"], (pair["id_a"], pair["id_b"]))


store = frame.filled_store()
signals = {"coverage": t("Coverage"), "simhash": t("SimHash distance"), "minhash": t("MinHash similarity")}
signals |= {"semantic": t("Cosine")} if embedder.available() else {}
cells = {"tp": t("Rightly dropped"), "fn": t("Missed"), "fp": t("Wrongly dropped"), "tn": t("Rightly kept")}
top = st.container(horizontal=True, vertical_alignment="center")
with top:
    name = address.choice(t("Signal"), "signal", signals)
current, tuning = store.config.current(), tuned(name)
signal = tuning.signals[name]
weighing = t("{count:,} labelled pairs, weighted by how they were sampled. Ranges are at 95%.", count=len(tuning.pairs))
top.caption(weighing, text_alignment="right")
left, right = st.columns(2)
with right, st.container(border=True, height="stretch"):
    chosen = slider(signal)
    outcome = thresholds.outcome(tuning, name, chosen)
    scores(outcome.alone)
    matrix(outcome)
    whole = t(
        "Above: this signal alone. With all layers and guards, precision is **{precision:.1%}** and recall **{recall:.1%}**.",
        precision=outcome.whole.precision,
        recall=outcome.whole.recall,
    )
    st.caption(whole)
with left, st.card(t("Precision against recall")):
    curve(tuning, outcome.alone)
with st.container():
    if (cell := st.query_params.get("pairs", "")) in cells:
        pairs(outcome, cell)
with st.card(t("Preview and apply")), frame.reporting():
    change.propose({signal.setting: chosen}, current)
