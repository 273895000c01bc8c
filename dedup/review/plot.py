"""Tuning's curves as one HTML file."""

from pathlib import Path

import plotly.graph_objects as go
from plotly.colors import qualitative
from plotly.subplots import make_subplots

from dedup.errors import writing_to
from dedup.review.curves import Point
from dedup.review.tuning import Tuning

_SYMBOLS = ["star", "triangle-right", "triangle-up"]
_HOVER = "%{customdata[0]} = %{customdata[1]:.4~g}<br>precision %{y:.3f}<br>recall %{x:.3f}<br>F1 %{customdata[2]:.3f}"


def write(tuning: Tuning, path: Path) -> None:
    """The file embeds plotly.js, so it loads nothing from the network."""
    figure = make_subplots(1, 2, shared_yaxes=True, subplot_titles=("Each signal alone", "The whole configuration"))
    for (name, signal), colour in zip(tuning.signals.items(), qualitative.Safe, strict=False):
        alone = [signal.best, signal.recall_first, signal.precision_first]
        for column, points, marked in (1, signal.curve, alone), (2, signal.whole, list(signal.advised.values())):
            style = {"name": name, "legendgroup": name, "line_color": colour}
            line = _trace(signal.setting, points).update(style, mode="lines", showlegend=column == 1)
            marks = _trace(signal.setting, marked)
            marks.update(style, mode="markers", showlegend=False, marker={"symbol": _SYMBOLS, "size": 13})
            figure.add_traces([line, marks], 1, column)
    now = _trace("verify.min_coverage", [tuning.current])
    figure.add_trace(now.update(name="as it stands", marker={"symbol": "x", "size": 11, "color": "black"}), 1, 2)
    figure.update_xaxes(title="Recall, relative to these pairs", range=[-0.02, 1.02])
    figure.update_yaxes(range=[-0.02, 1.02]).update_yaxes(title="Precision", col=1)
    title = f"{len(tuning.pairs):,} labelled pairs: ★ best F1, ▶ recall first, ▲ precision first"
    figure.update_layout(title=title, template="plotly_white")
    with writing_to(path, "Name another file."):
        figure.write_html(path, include_plotlyjs=True, config={"displaylogo": False})


def _trace(setting: str, points: list[Point]) -> go.Scatter:
    details = [(setting, point.threshold, point.f1) for point in points]
    recalls, precisions = [point.recall for point in points], [point.precision for point in points]
    return go.Scatter(x=recalls, y=precisions, customdata=details, hovertemplate=_HOVER)
