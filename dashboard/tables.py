"""Tables. Their cells are drawn as plain text."""

import polars as pl
import streamlit as st
from streamlit.column_config import DateColumn, NumberColumn, ProgressColumn, TextColumn

from dashboard.charts import BLUE
from dashboard.language import t
from dedup.review.reports.clusters import GROWTH_DAYS


def clusters(listed: pl.DataFrame, height: int | None = None) -> None:
    """A click on a row opens its cluster."""
    columns = {
        "size": ProgressColumn(
            t("Documents"), format="%d", max_value=max(listed["size"]), color=BLUE, width=130, pinned=True
        ),
        "growth": NumberColumn(t("Last {days} days", days=GROWTH_DAYS), format="%+d", width=90, pinned=True),
        "partition": DateColumn(t("First seen"), format="YYYY-MM-DD", width=100, pinned=True),
        "id": TextColumn(t("Keeper"), width=130, pinned=True),
        "opening": TextColumn(t("Text"), width=440),
    }
    ids = listed["id"].to_list()

    def opened() -> None:  # with the rows as they were drawn, which an ingest may have ranked otherwise since
        for row, _ in st.session_state.listing.selection.cells:
            st.session_state.opening = ids[row]

    st.dataframe(
        listed.select(*columns).with_columns(pl.col("growth").replace(0, None)),
        column_config=columns,
        height=height or "content",
        placeholder="",
        key="listing",
        on_select=opened,
        selection_mode="single-cell",
    )
    if "opening" in st.session_state:
        kept = {name: st.query_params[name] for name in ("search", "order", "lang") if name in st.query_params}
        st.switch_page("views/clusters.py", query_params={"id": st.session_state.pop("opening")} | kept)


def values(found: pl.DataFrame, column: str) -> None:
    columns = {
        "value": TextColumn(column, width=150),
        "documents": NumberColumn(t("Documents"), format="localized"),
        "rate": ProgressColumn(
            t("Duplicate rate"), format="%.1f%%", max_value=max(*found["rate"], 0.01) * 100, color=BLUE
        ),
    }
    shown = found.select(pl.col("value").fill_null(t("(none)")), "documents", pl.col("rate") * 100)
    st.dataframe(shown, column_config=columns, height=320 if len(found) > 8 else "content")
