"""The charts of the overview and the clusters, and the look that all charts share."""

from collections.abc import Mapping, Sequence
from datetime import date
from itertools import cycle
from typing import Any

import plotly.graph_objects as go
import polars as pl
import streamlit as st

from dashboard import words
from dashboard.language import t
from dashboard.plain import escaped
from dedup.review.alerts import SPIKE, Alert
from dedup.review.reports import Overview, Split

# Mid tones, which read on both themes.
COLOURS = BLUE, TEAL, AMBER, VIOLET, CYAN, PINK = "#4c6ef5", "#20c997", "#fab005", "#b197fc", "#22b8cf", "#f783ac"
RED, GREY, HAZE = "#f03e3e", "#8891a8", "rgba(136, 145, 168, 0.2)"
_DAYS = {"type": "category", "categoryorder": "category ascending", "nticks": 9, "tickangle": 0}
_LONGEST_NAME = 24


def draw(traces: Sequence[Any], height: int, **layout: Any) -> None:
    usual = {
        "margin": {"l": 0, "r": 8, "t": 8, "b": 0},
        "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom", "traceorder": "normal"},
        "paper_bgcolor": "rgba(0, 0, 0, 0)",
        "plot_bgcolor": "rgba(0, 0, 0, 0)",
    }
    st.plotly_chart(go.Figure(traces, usual | layout), height=height, config={"displayModeBar": False})


def rates(overview: Overview, alerts: Sequence[Alert], changes: Mapping[date, str]) -> None:
    """The days stand side by side, so that a feed with long gaps stays legible."""
    days, expected, names = overview.days, overview.expected, words.layers()
    colours, rate_on = dict(zip(names, COLOURS, strict=True)), dict(days["partition", "rate"].rows())
    alerts = [alert for alert in alerts if alert.partition in rate_on]
    changes = {day: text for day, text in changes.items() if day in rate_on}
    # A spike stands at the height that it had, although a rollback has since taken it away.
    heights = [alert.rate if alert.kind == SPIKE else rate_on[alert.partition] for alert in alerts]
    # A day of a few documents has a range up to 100%, which must not flatten the rest.
    top = 1.2 * max(0.01, *days["rate"], *heights, expected["high"].quantile(0.5) or 0)
    traces = [
        go.Bar(
            x=_days(expected),
            base=expected["low"].to_list(),
            y=(expected["high"] - expected["low"]).to_list(),
            customdata=expected["low", "high"].rows(),
            name=t("Expected range"),
            hovertemplate="%{customdata[0]:.1%} – %{customdata[1]:.1%}",
            marker={"color": HAZE, "line_width": 0},
            width=1,
            legendrank=2000,
        ),
        go.Scatter(
            x=_days(days),
            y=days["rate"].to_list(),
            customdata=days["duplicates", "documents"].rows(),
            name=t("Duplicate rate"),
            hovertemplate="%{y:.1%} (%{customdata[0]:,} / %{customdata[1]:,})",
            mode="markers",
            marker_opacity=0,
            showlegend=False,
        ),
    ]
    for (layer,), own in overview.layers.group_by("layer", maintain_order=True):
        bars = {"x": _days(own), "y": own["rate"].to_list(), "width": _width(days), "hovertemplate": "%{y:.1%}"}
        traces.append(go.Bar(bars, name=names[layer], marker_color=colours[layer]))
    raised = [(alert.partition, y + top * 0.03, words.alert(alert)) for alert, y in zip(alerts, heights, strict=True)]
    traces += _marks(t("Alert"), raised, "triangle-down", RED)
    traces += _marks(t("Configuration change"), [(day, top * 0.96, changes[day]) for day in changes], "diamond", GREY)
    line = {"yref": "paper", "y0": 0, "y1": 0.96, "line": {"color": GREY, "dash": "dot", "width": 1}, "layer": "below"}
    lines = [line | {"type": "line", "x0": str(day), "x1": str(day)} for day in changes]
    axis = {"tickformat": ".1~%", "range": [0, top]}
    draw(traces, 320, barmode="stack", hovermode="x unified", xaxis=_DAYS, yaxis=axis, shapes=lines)


def _marks(name: str, marks: list[tuple[date, float, str]], symbol: str, colour: str) -> list[go.Scatter]:
    if not marks:
        return []
    days, heights, notes = zip(*marks, strict=True)
    points = {"x": list(map(str, days)), "y": heights, "text": notes, "hovertemplate": "%{text}"}
    return [go.Scatter(points, name=name, mode="markers", marker={"symbol": symbol, "color": colour, "size": 11})]


def split(found: Split) -> None:
    traces = []
    for value, colour in zip(found.values["value"], cycle(COLOURS)):
        if len(own := found.days.filter(pl.col("value").eq_missing(value))):
            name = escaped((value or t("(none)"))[:_LONGEST_NAME])
            points = {"x": _days(own), "y": own["rate"].to_list(), "marker_size": 4, "hovertemplate": "%{y:.1%}"}
            traces.append(go.Scatter(points, name=name, mode="lines+markers", line={"color": colour, "width": 1.5}))
    axis = {"tickformat": ".1~%", "rangemode": "tozero"}
    draw(traces, 320, hovermode="x unified", showlegend=True, xaxis=_DAYS | {"nticks": 6}, yaxis=axis)


def large(overview: Overview) -> None:
    counts = overview.large["clusters"].to_list()
    points = {"x": _days(overview.large), "y": counts, "hovertemplate": "%{y:,}", "name": t("Large clusters")}
    bars = go.Bar(points, marker_color=BLUE, width=_width(overview.large))
    draw([bars], 210, hovermode="x unified", xaxis=_DAYS | {"nticks": 5}, yaxis=_counting(max(counts)))


def funnel(overview: Overview) -> None:
    names = [t("Documents"), t("Passed the filters"), t("Had a candidate"), t("Duplicate or related"), t("Duplicates")]
    counts = list(overview.funnel.values())
    bars = go.Bar(
        x=counts,
        y=names,
        text=[f"{count:,} · {words.share(count, counts[0])}" for count in counts],
        textposition="outside",
        orientation="h",
        marker={"color": BLUE, "opacity": [0.3, 0.45, 0.6, 0.8, 1]},
        hoverinfo="skip",
    )
    draw([bars], 210, xaxis={"visible": False, "range": [0, counts[0] * 1.35]}, yaxis={"autorange": "reversed"})


def sizes(counted: pl.DataFrame) -> None:
    names = [f"{low:,}–{high:,}" if low < high else str(low) for low, high, _ in counted.rows()]
    counts = counted["clusters"].to_list()
    bars = go.Bar(
        x=counts, y=names, texttemplate="%{x:,}", textposition="outside", orientation="h", marker_color=BLUE
    ).update(hoverinfo="skip")
    across, down = {"visible": False, "range": [0, max(counts) * 1.3]}, {"type": "category", "autorange": "reversed"}
    draw([bars], 20 + 34 * len(names), xaxis=across, yaxis=down)


def arrivals(days: pl.DataFrame) -> None:
    kinds = ("duplicates", t("Duplicates"), BLUE), ("related", t("Related"), AMBER)
    bars = [
        go.Bar(x=_days(days), y=days[kind].to_list(), name=name, marker_color=colour, width=_width(days))
        for kind, name, colour in kinds
    ]
    most = max(days["duplicates"] + days["related"])
    draw(bars, 200, barmode="stack", hovermode="x unified", xaxis=_DAYS | {"nticks": 5}, yaxis=_counting(most))


def _days(frame: pl.DataFrame) -> list[str]:
    return frame["partition"].cast(pl.String).to_list()


def _width(days: pl.DataFrame) -> float:
    """Of a bar, as a share of its day. A lone day must not fill the chart, nor a thousand fade to hairlines."""
    return min(0.62, len(days) / 16) if len(days) < 150 else 1


def _counting(most: int) -> dict[str, Any]:
    """An axis without fractions."""
    return {"range": [0, max(most, 1) * 1.1], "tickformat": ",d", "dtick": 1 if most < 6 else None}
