from datetime import date

import polars as pl
import pytest

from dedup import DedupError, Store
from dedup.review.reports import thresholds

HARBOUR = (
    "The harbour board met on Monday and agreed to dredge the outer channel before winter, after pilots warned that "
    "larger ships could touch the bottom at low tide. The work will take 12 weeks and close one berth at a time. "
    "Fishing crews asked for notice of each closure, and the board promised to post the dates at the market hall, "
    "on the quay and in the weekly bulletin that goes to every registered skipper along the coast."
)
LIBRARY = "市图书馆将从下月起延长开放时间，周末阅览室开放至晚上九点，读者可以通过网站预约座位。"
FIRST, SECOND, LAST = date(2026, 3, 1), date(2026, 3, 2), date(2026, 3, 20)
ROWS = [
    ("harbour", FIRST, "wire", HARBOUR),
    ("harbour-1", FIRST, "blog", HARBOUR.upper()),
    ("library", FIRST, "wire", LIBRARY),
    ("blank", FIRST, None, " "),
    ("harbour-2", SECOND, "blog", HARBOUR + " (Reuters)"),
    ("figure", SECOND, "wire", HARBOUR.replace("12 weeks", "15 weeks")),
    ("harbour-3", SECOND, "blog", HARBOUR),
    ("library-1", LAST, "wire", LIBRARY),
    ("library-2", LAST, "blog", LIBRARY),
    ("alone", LAST, "wire", "Is the 50% (net) offer for the library still open?"),
]


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path / "store", settings={"monitor.large_cluster": 2})
    store.ingest(pl.DataFrame(ROWS, ["id", "date", "source", "text"], orient="row"))
    return store


def test_an_empty_store_has_empty_reports(tmp_path):
    reports = Store(tmp_path / "store").reports
    assert reports.span() is None
    assert reports.overview().total("documents") == reports.clusters().count == reports.clusters(search="a").count == 0
    assert reports.sizes().is_empty()
    assert reports.columns() == []


def test_the_overview_counts_each_day_and_layer(store):
    overview = store.reports.overview()
    assert store.reports.span() == (FIRST, LAST)
    assert overview.days["documents", "duplicates"].rows() == [(4, 1), (3, 2), (3, 2)]
    assert overview.layers.filter(layer="exact")["rate"].to_list() == [1 / 4, 1 / 3, 2 / 3]
    assert overview.total("duplicate_bytes") == 3 * len(HARBOUR) + len(" (Reuters)") + 2 * len(LIBRARY.encode())
    assert overview.funnel == {"documents": 10, "passed": 6, "compared": 6, "matched": 6, "duplicates": 5}
    assert overview.large["clusters"].to_list() == [0, 1, 2]


def test_dates_narrow_the_overview_and_earlier_large_clusters_still_count(store):
    overview = store.reports.overview(LAST, LAST)
    assert (overview.total("documents"), overview.funnel["duplicates"]) == (3, 2)
    assert overview.large.rows() == [(LAST, 2)]


def test_a_split_groups_by_the_current_value_whatever_its_type(store):
    assert store.reports.columns() == ["date", "source"]
    assert store.reports.split("source").values.rows() == [("wire", 5, 1, 0.2), ("blog", 4, 4, 1.0), (None, 1, 0, 0.0)]
    store.ingest(pl.DataFrame({"id": ["library-2"], "source": [7], "text": [LIBRARY]}), LAST)
    store.ingest(pl.DataFrame({"id": ["bare"], "text": ["No other column"]}), LAST)
    split = store.reports.split("source", LAST, LAST)
    assert split.values["value", "documents", "duplicates"].rows() == [("wire", 2, 1), (None, 1, 0), ("7", 1, 1)]
    with pytest.raises(DedupError, match=r"no column 'sauce'.*date, source"):
        store.reports.split("sauce")


def test_clusters_rank_by_size_or_by_recent_growth(store):
    assert store.reports.clusters().clusters["id", "size", "growth"].rows() == [("harbour", 4, 0), ("library", 3, 2)]
    fastest = store.reports.clusters("growth", most=1)
    assert (fastest.clusters["id", "opening"].rows(), fastest.count) == ([("library", LIBRARY)], 2)
    assert store.reports.sizes().rows() == [(2, 2, 0), (3, 4, 2)]


@pytest.mark.parametrize(
    ("search", "ids"),
    [
        ("OUTER   channel", ["harbour", "figure"]),
        ("reuters", ["harbour"]),
        ("预约座位", ["library"]),
        ("library-2", ["library"]),
        ("50% (net)", ["alone"]),
        (".*", []),
        ("'; DROP TABLE verdicts; -- {0}", []),
    ],
)
def test_a_search_finds_the_clusters_of_matching_ids_and_texts(store, search, ids):
    assert store.reports.clusters(search=search).clusters["id"].to_list() == ids


def test_a_search_puts_the_very_id_first_and_forgets_deleted_texts(store):
    store.ingest(pl.DataFrame({"id": ["quay"], "text": ["Something else"]}), LAST)
    assert store.reports.clusters(search="quay").clusters["id"].to_list() == ["quay", "harbour", "figure"]
    store.delete(["figure"])
    assert store.reports.clusters(search="quay").clusters["id"].to_list() == ["quay", "harbour"]


def test_a_search_reads_archived_texts(store):
    assert store.vacuum(archive_after=0).archived
    assert store.reports.clusters(search="15 weeks").clusters["id"].to_list() == ["figure"]


def test_any_member_opens_its_cluster(store):
    cluster = store.reports.cluster("harbour-3")
    assert (cluster.keeper["id"], cluster.keeper["text"]) == ("harbour", HARBOUR)
    assert [member["id"] for member in cluster.members] == ["harbour-3", "harbour-1", "harbour-2", "figure"]
    assert cluster.days.rows() == [(FIRST, 1, 0), (SECOND, 2, 1)]
    assert [member["id"] for member in store.reports.cluster("harbour", "duplicates", 1, 1).members] == ["harbour-2"]
    assert store.reports.cluster("harbour", "related").members[0]["reason"] == "figure changed: 12 → 15"
    with pytest.raises(DedupError, match="'nobody' is not in the store"):
        store.reports.cluster("nobody")


def test_the_history_keeps_the_rate_of_a_version_that_was_rolled_back(store):
    store.config.set({"verify.guards": False}, since="all")
    store.config.rollback()
    back, bad, first = store.reports.history()
    assert (bad.changed, bad.partition) == ({"verify.guards": (True, False)}, FIRST)
    assert [(r.documents, r.duplicates, r.withdrawn) for r in (back, bad, first)] == [
        (10, 5, False),
        (10, 6, True),
        (10, 5, False),
    ]
    store.config.rollback(2)
    assert [revision.withdrawn for revision in store.reports.history()] == [False, True, False, False]


def test_an_edit_of_other_columns_is_no_second_verdict(store):
    for source in "radio", "print":
        store.ingest(pl.DataFrame({"id": ["library-2"], "source": [source], "text": [LIBRARY]}), LAST)
    assert [(revision.documents, revision.duplicates) for revision in store.reports.history()] == [(10, 5)]


def test_reports_follow_another_writer(store):
    assert store.reports.overview().total("documents") == 10
    Store(store.path).delete(["alone"])
    assert store.reports.overview().total("documents") == 9


def test_a_threshold_sorts_the_labelled_pairs_as_labels_come(store):
    store.labels.set("harbour", "figure", "different")
    store.labels.set("harbour", "harbour-3", "duplicate")
    assert len(store.reports.tuning().pairs) == 2
    store.labels.set("harbour", "harbour-2", "duplicate")
    tuning = store.reports.tuning()

    def cells(threshold):
        outcome = thresholds.outcome(tuning, "coverage", threshold)
        return {cell: sorted(pairs["id_b"]) for cell, pairs in outcome.pairs.items() if len(pairs)}, outcome

    found, outcome = cells(0.9)
    assert found == {"tp": ["harbour-2", "harbour-3"], "fp": ["figure"]}
    assert (outcome.alone.precision, outcome.whole.precision) == (pytest.approx(2 / 3), 1)
    assert cells(1.0)[0] == {"tp": ["harbour-3"], "fn": ["harbour-2"], "tn": ["figure"]}
    assert {0.9, tuning.signals["coverage"].best.threshold} <= set(thresholds.stops(tuning.signals["coverage"]))
