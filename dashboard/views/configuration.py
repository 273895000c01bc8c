"""What the monitor noticed, how the configuration got here, and the way back."""

from collections.abc import Callable, Sequence

import streamlit as st

from dashboard import change, frame, words
from dashboard.language import known, t
from dashboard.plain import literal
from dedup.review.alerts import SPIKE, Alert
from dedup.review.reports import Revision
from dedup.store.versions import Version

_PAGE = 4


def alerts() -> None:
    every = sorted(store.alerts.all(), key=lambda alert: (bool(alert.acknowledged), -alert.id))
    waiting = sum(not alert.acknowledged for alert in every)
    with st.card(t("Alerts"), caption=t("Open alerts: {count}", count=waiting), height="content"):
        if not every:
            st.caption(t("None so far. The monitor looks for spikes and large clusters after each ingest."))
        paged(every, alert_row, "alerts")


def alert_row(alert: Alert) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        colour = "gray" if alert.acknowledged else "red" if alert.kind == SPIKE else "orange"
        st.markdown(f"**{alert.partition}**&ensp;:{colour}-badge[{words.alert(alert)}]", width="stretch")
        if alert.acknowledged:
            st.caption(t("Acknowledged by {author}", author=literal(alert.acknowledged_by or "")), width="content")
        else:
            st.button(
                t("Acknowledge"),
                key=f"acknowledge-{alert.id}",
                on_click=acknowledge,
                args=(alert.id,),
                disabled=frame.read_only(),
                size="small",
            )
    st.text(f"{finding(alert)} {cause(alert)}")
    with st.container(horizontal=True, gap="xsmall"):
        for cluster in alert.clusters[:3]:
            label = f"{literal(cluster['id'])} :gray[+{cluster['added']:,}]"
            st.page_link(
                "views/clusters.py", label=label, icon=":material/bubble_chart:", query_params={"id": cluster["id"]}
            )


def finding(alert: Alert) -> str:
    if alert.kind != SPIKE:
        usual = alert.usual * alert.documents
        return t("{count:,} clusters became large, against the usual {usual:.1f}.", count=alert.count, usual=usual)
    return t("The duplicate rate was {rate:.1%}, against the usual {usual:.1%}.", rate=alert.rate, usual=alert.usual)


def cause(alert: Alert) -> str:
    if alert.version is None:
        return t("No setting changed, so the data did it.") if alert.kind == SPIKE else ""
    if alert.cause == "unknown":
        return t("The cause may be version {version}.", version=alert.version)
    tried = t("Under version {version} it is {rate:.1%}.", version=alert.earlier_version, rate=alert.earlier_rate)
    if alert.cause == "data":
        return f"{tried} {t('So the data did it.')}"
    restored = t("The rollback restored {count:,} documents.", count=alert.restored) if alert.rolled_back else ""
    return f"{tried} {t('So version {version} did it.', version=alert.version)} {restored}"


def acknowledge(id: int) -> None:
    with frame.reporting():
        frame.writable_store().alerts.acknowledge(id, frame.author())


def history_row(revision: Revision) -> None:
    version = revision.version
    with st.container(horizontal=True, vertical_alignment="center"):
        badge = f":green-badge[{t('In force')}]" if version is current else ""
        badge = f":red-badge[{t('Rolled back')}]" if revision.withdrawn else badge
        st.markdown(f"**{t('Version {version}', version=version.version)}**&ensp;{badge}", width="stretch")
        if version is not current:
            st.button(
                t("Roll back to this"),
                icon=":material/undo:",
                key=f"rollback-{version.version}",
                # The callback's arguments are those of the page as it was drawn.
                on_click=st.session_state.update,
                args=({"rollback": (version, current.version), "rollback_preview": None},),
                size="small",
            )
    if version.note:
        st.text(known(version.note))
    if revision.changed:
        change.differences(revision.changed)
    share = words.share(revision.duplicates, revision.documents)
    rate = t("{share} duplicates among {count:,} verdicts", share=share, count=revision.documents)
    judged = rate if revision.documents else t("no documents judged")
    st.caption(f"{version.created:%Y-%m-%d %H:%M} UTC · {literal(version.author)} · {judged}")


def paged[T](items: Sequence[T], row: Callable[[T], None], key: str) -> None:
    with frame.pages(len(items), _PAGE, key) as shown:
        for item in items[shown]:
            with st.container(border=True, gap="xsmall"):
                row(item)


def settings() -> None:
    values, descriptions = current.config.flat(), current.config.descriptions()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.selectbox(t("Setting"), values, index=None, placeholder=t("Choose a setting"), width=300)
        if not name:
            return
        value, key = values[name], f"value-{name}"
        if isinstance(value, bool):
            value = st.selectbox(t("Value"), ["true", "false"], index=int(not value), key=key, width=300)
        else:
            value = st.text_input(t("Value"), str(value), key=key, width=300)
    st.caption(known(descriptions[name]))
    change.propose({name: value}, current)


def rollback(target: Version, expected: int) -> None:
    with frame.reporting():
        change.roll_back(target, expected)


store = frame.store()
revisions = store.reports.history()
current = revisions[0].version
if asked := st.session_state.pop("rollback", None):
    st.dialog(t("Roll back to version {version}?", version=asked[0].version), width="large")(rollback)(*asked)
left, right = st.columns(2)
with left, st.card(t("History"), caption=t("A rollback adds a version, and loses none"), height="content"):
    paged(revisions, history_row, "history")
with right:
    alerts()
with st.card(t("Change a setting")) as card:
    with card.header_extras.popover(t("All settings")):
        st.code("\n".join(f"{name} = {words.setting(value)}" for name, value in current.config.flat().items()), "ini")
    with frame.reporting():
        settings()
