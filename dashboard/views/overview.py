"""How the feed is going."""

from collections import defaultdict
from datetime import date

import streamlit as st

from dashboard import charts, frame, tables, words
from dashboard.language import t
from dedup.review.reports import Overview


def filters() -> tuple[date, date, str | None]:
    first, last = span
    with st.container(horizontal=True, vertical_alignment="bottom"):
        dates = st.date_input(
            t("Dates"), [], first, last, format="YYYY-MM-DD", key="dates", bind="query-params", width=260
        )
        column = st.selectbox(
            t("Split by"),
            store.reports.columns(),
            index=None,
            placeholder=t("One of your columns"),
            key="split",
            bind="query-params",
            width=220,
        )
        if waiting := sum(not alert.acknowledged for alert in alerts):
            st.space("stretch")
            label = t("Open alerts: {count}", count=waiting)
            st.page_link("views/configuration.py", label=f":red[{label}]", icon=":material/notifications_active:")
    # While the analyst picks a range, it has only its start.
    return dates[0] if dates else first, dates[1] if len(dates) > 1 else last, column


def headlines(overview: Overview) -> None:
    documents, duplicates, saved = map(overview.total, ("documents", "duplicates", "duplicate_bytes"))
    tiles = (
        (t("Documents"), f"{documents:,}", t("Days: {count:,}", count=len(overview.days))),
        (t("Duplicate rate"), words.share(duplicates, documents), t("Duplicates: {count:,}", count=duplicates)),
        (
            t("Space saved"),
            words.size(saved),
            t("{share} of the text", share=words.share(saved, overview.total("bytes"))),
        ),
        (
            t("Large clusters"),
            f"{overview.large['clusters'][-1]:,}",
            t("More than {size} documents each", size=overview.large_size),
        ),
    )
    for column, (label, value, note) in zip(st.columns(len(tiles)), tiles, strict=True):
        column.metric(label, value, delta_description=note, border=True)


def rates(overview: Overview) -> None:
    changed = defaultdict(list)
    for revision in store.reports.history()[-2::-1]:
        # One that has judged nothing yet stands at the newest day.
        changed[revision.partition or span[1]].append(f"v{revision.version.version} {', '.join(revision.changed)}")
    with st.card(t("Duplicate rate per day, by layer")):
        charts.rates(overview, alerts, {day: "<br>".join(lines) for day, lines in changed.items()})


def split(column: str) -> None:
    found = store.reports.split(column, first, last)
    left, right = st.columns([3, 2])
    with left, st.card(t("Duplicate rate per day, by value"), caption=t("The commonest values")):
        charts.split(found)
    with right, st.card(t("Values"), caption=t("{shown:,} of {count:,}", shown=len(found.values), count=found.count)):
        tables.values(found.values, column)


store = frame.filled_store()
alerts, span = store.alerts.all(), store.reports.span() or (date.min, date.max)
first, last, column = filters()
overview = store.reports.overview(first, last)
if overview.days.is_empty():
    st.info(t("No documents arrived on these dates."), icon=":material/event_busy:")
    st.stop()
headlines(overview)
if column:
    split(column)
rates(overview)
left, right = st.columns(2)
with left, st.card(t("From documents to duplicates"), caption=t("Hashes propose candidates, and the text decides")):
    charts.funnel(overview)
with right, st.card(t("Large clusters over time"), caption=t("How many there were by each day")):
    if overview.large["clusters"][-1]:
        charts.large(overview)
    else:
        st.info(t("No cluster has more than {size} documents.", size=overview.large_size), icon=":material/check:")
if (largest := store.reports.clusters(most=5)).count:
    with st.card(t("Largest clusters"), caption=t("In the whole store. Click one to open it.")):
        tables.clusters(largest.clusters)
