"""The clusters, and one of them opened."""

from typing import Any

import streamlit as st

from dashboard import address, charts, frame, tables, texts
from dashboard.language import t
from dashboard.plain import literal
from dedup.review.reports import Kind, Order

_PAGE = 10


def listing() -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        search = st.text_input(
            t("Search"),
            st.query_params.get("search", ""),
            placeholder=t("Search by id or text"),
            icon=":material/search:",
            label_visibility="collapsed",
            key="search",
        )
        orders: dict[Order, str] = {"size": t("Largest"), "growth": t("Fastest growing")}
        order = address.choice(t("Order"), "order", orders)
    address.keep("search", search)
    found, sizes = store.reports.clusters(order, search), store.reports.sizes()
    if not found.count:
        nothing = t("No id or text has these words.") if search else t("No document has a duplicate yet.")
        st.info(nothing, icon=":material/search_off:")
        return
    left, right = st.columns([4, 1])
    caption = t("{shown:,} of {count:,}. Click one to open it.", shown=len(found.clusters), count=found.count)
    with left, st.card(t("Search results") if search else t("Clusters"), caption=caption):
        tables.clusters(found.clusters, 460 if found.count > 12 else None)
    if len(sizes):
        with right, st.card(t("Sizes"), caption=t("Clusters by number of documents")):
            charts.sizes(sizes)


def opened(id: str) -> None:
    st.button(t("All clusters"), icon=":material/arrow_back:", type="tertiary", on_click=go_to, args=("",))
    cluster = store.reports.cluster(id, most=_PAGE)
    keeper, days = cluster.keeper, cluster.days
    duplicates, related = int(days["duplicates"].sum()), int(days["related"].sum())
    left, right = st.columns([3, 2])
    with left, st.card(t("Keeper")) as card:
        if keeper["related_to"]:
            card.header_extras.button(t("Open the earlier document"), on_click=go_to, args=(keeper["related_to"],))
            texts.verdict(keeper)
        texts.single(heading(keeper), keeper["text"] or ("" if has_texts else t("This store keeps no texts.")))
    caption = t("Duplicates: {duplicates:,} · Related: {related:,}", duplicates=duplicates, related=related)
    with right, st.card(t("Arrivals"), caption=caption):
        if len(days):
            charts.arrivals(days)
    kinds: dict[Kind, str] = {"all": t("All"), "duplicates": t("Duplicates"), "related": t("Related")}
    kind = address.choice(t("Members"), "show", kinds) if duplicates and related else "all"
    count = {"all": duplicates + related, "duplicates": duplicates, "related": related}[kind]
    with frame.pages(count, _PAGE, f"page-{kind}-{keeper['id']}") as shown:
        if shown.start or kind != "all":
            cluster = store.reports.cluster(id, kind, shown.start, _PAGE)
        for document in cluster.members:
            member(keeper, document)


def member(keeper: dict[str, Any], document: dict[str, Any]) -> None:
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            texts.verdict(document)
            if document["status"] == "duplicate":
                st.button(
                    t("Not a duplicate"),
                    icon=":material/call_split:",
                    key=f"restore-{document['id']}",
                    on_click=restore,
                    args=(keeper["id"], document["id"]),
                    disabled=frame.read_only(),
                    size="small",
                )
        if has_texts:
            texts.pair(keeper["text"], document["text"], (f"{t('Keeper')} · {heading(keeper)}", heading(document)))
        else:
            st.text(heading(document))


def heading(document: dict[str, Any]) -> str:
    return f"{document['id']} · {document['partition']}"


def go_to(id: str) -> None:
    address.keep("id", id)


def restore(keeper: str, id: str) -> None:
    with frame.reporting():
        frame.writable_store().labels.set(keeper, id, "different", frame.author())
        frame.announce(t("{id} has left the cluster. The Review page can undo that.", id=literal(id)), st.toast)
        go_to(keeper)


store = frame.filled_store()
if wanted := st.query_params.get("id"):
    has_texts = store.config.current().config.store.texts
    opened(wanted)
else:
    listing()
