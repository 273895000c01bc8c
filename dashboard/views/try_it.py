"""A text against the store, or a file against itself. Neither stores anything."""

from pathlib import Path

import polars as pl
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

import dedup
from dashboard import address, files, frame, texts, words
from dashboard.language import t
from dedup import outputs

_SHOWN_ROWS = 200


def text() -> None:
    store = frame.filled_store()
    with st.form("check", border=False):
        pasted = st.text_area(t("Text"), height=150, placeholder=t("Paste a text to see the verdict it would get"))
        st.form_submit_button(t("Check"), type="primary", icon=":material/search_check:")
    if not pasted:
        return
    verdict = store.check(pasted)
    with st.container(border=True):
        texts.verdict(verdict._asdict())
        if match := verdict.duplicate_of or verdict.related_to:
            if theirs := store.reports.cluster(match, most=0).keeper["text"]:
                texts.pair(theirs, pasted, (f"{t('Keeper')} · {match}", t("Your text")))
            opens = {"id": match}
            st.page_link("views/clusters.py", label=t("Open its cluster"), icon=":material/east:", query_params=opens)
        elif verdict.status == "kept":
            st.caption(t("Nothing in the store comes close."))


def file() -> None:
    upload = st.file_uploader(t("Parquet, JSON, CSV or Excel, with a document in each row"))
    with st.container(horizontal=True):
        column = st.text_input(t("Text column"), placeholder=t("Found by its name"), help="--text", width=220)
        encoding = st.text_input(t("Encoding"), placeholder="utf-8", help="--encoding", width=220)
    if not upload:
        return
    settings = frame.store().config.current().config.flat() if frame.has_store() else {}
    settings["store.texts"] = True  # or the download would have none
    asked = upload.file_id, column, encoding, settings
    if st.session_state.get("judged", [None])[0] != asked:
        with st.spinner(t("De-duplicating…")), files.saved(upload) as path:
            # Dates decide no verdict here, so one that cannot be read should stop nothing.
            rows = dedup.run(path, settings=settings, text=column or None, encoding=encoding or None, date="none")
        st.session_state.judged = asked, rows
    results(upload, st.session_state.judged[1])


def results(upload: UploadedFile, rows: pl.DataFrame) -> None:
    kept, duplicates = rows.filter(status="kept"), rows.filter(status="duplicate")
    tiles = {
        t("Rows"): f"{len(rows):,}",
        t("Kept"): f"{len(kept):,}",
        t("Duplicates"): f"{len(duplicates):,}",
        t("Duplicate rate"): words.share(len(duplicates), len(rows)),
    }
    frame.tiles(tiles)
    name = Path(upload.name.lower())
    with st.container(horizontal=True):
        formats = list(outputs.WRITERS)
        usual = formats.index(name.suffix if name.suffix in formats else ".csv")
        suffix = st.selectbox(t("Format"), formats, usual, label_visibility="collapsed", width=130)
        which = {"kept": (t("Download de-duplicated"), kept), "verdicts": (t("Download every verdict"), rows)}
        for ending, (label, own) in which.items():
            download(label, own, f"{Path(upload.name).stem}-{ending}{suffix}", primary=own is kept)
    if len(duplicates):
        st.caption(t("The first duplicates"))
        lead = "id", "duplicate_of", "layer", "reason"
        shown = duplicates.head(_SHOWN_ROWS).drop("status", "partition", "related_to", "score")
        shown = shown.with_columns(reason=pl.Series([words.reason(reason) for reason in shown["reason"]]))
        st.dataframe(shown.select(*lead, pl.selectors.string().exclude(lead).str.head(300)), placeholder="")


def download(label: str, rows: pl.DataFrame, name: str, primary: bool) -> None:
    # Written now, and not on the click, so that a format which cannot hold the rows says so on the page.
    data = files.written(lambda path: outputs.write([rows.to_arrow()], path), Path(name).suffix)
    st.download_button(
        label, data, name, icon=":material/download:", on_click="ignore", type="primary" if primary else "secondary"
    )


with st.container(horizontal=True, vertical_alignment="center"):
    wanted = address.choice(t("What to try"), "with", {"text": t("A text"), "file": t("A file")})
    st.caption(t("Nothing that you try here is stored."))
text() if wanted == "text" else file()
