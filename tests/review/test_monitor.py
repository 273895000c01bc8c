import subprocess
import sys

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import dedup
from dedup.review import days, monitor
from dedup.review.configuration import Configuration

BAD, HARMLESS = {"verify.guards": False}, {"simhash.max_distance": 2}


def outcomes(alerts):
    return [(alert.kind, alert.cause, alert.rolled_back) for alert in alerts]


def assert_as_if_never_changed(store, feed):
    untouched = dedup.Store(store.path.with_name("untouched"))
    untouched.ingest(feed)
    assert_frame_equal(store.documents(), untouched.documents())
    assert store.verify().faults == []


def test_a_bad_change_is_noticed_and_fully_undone(store, feed):
    store.config.set(BAD)
    (alert,) = store.ingest(feed.day(7)).alerts
    assert outcomes([alert]) == [("spike", "change", True)]
    assert (alert.partition, alert.count, alert.restored) == (feed.date(7), 25, 15)
    assert (alert.rate, alert.usual, alert.earlier_rate) == pytest.approx((0.25, 0.1, 0.1))
    assert (alert.version, alert.earlier_version, alert.changed) == (2, 1, {"verify.guards": [True, False]})
    assert all(part in alert.message for part in ("25.0%", "verify.guards", "r7-0 (+2)", "restored 15"))
    assert store.alerts.all() == [alert]
    assert (store.config.current().author, store.config.current().restores) == ("monitor", 1)
    assert store.ingest(feed.day(8)).alerts == []
    assert_as_if_never_changed(store, feed.days(range(9)))


def test_a_flood_after_a_harmless_change_alerts_and_rolls_nothing_back(store, feed):
    store.config.set(HARMLESS)
    (alert,) = store.ingest(feed.day(7, copies=40)).alerts
    assert outcomes([alert]) == [("spike", "data", False)]
    assert (alert.rate, alert.earlier_rate, alert.layers["exact"]) == (0.4, 0.4, [0.4, 0.1])
    assert store.config.current().version == 2


def test_a_change_that_only_tips_a_high_day_over_the_line_stays(store, feed):
    high = monitor.expected(store.storage)["high"][-1]
    store.config.set(BAD)
    alerts = store.ingest(feed.day(7, copies=int(high * 100) - 1, updates=3)).alerts
    assert outcomes(alerts) == [("spike", "data", False)]


def test_an_accepted_rise_is_no_spike_but_a_flood_on_top_of_it_is(store, feed):
    store.config.set(BAD, accept_rise=True)
    assert store.ingest(feed.day(7)).alerts == []
    assert outcomes(store.ingest(feed.day(8, copies=40)).alerts) == [("spike", "data", False)]
    assert store.ingest(feed.days(range(9, 18))).alerts == []
    assert store.config.current().version == 2


def test_undoing_the_monitors_rollback_is_not_undone_again(store, feed):
    store.config.set(BAD)
    store.ingest(feed.day(7))
    store.config.rollback()
    assert store.ingest(feed.day(8)).alerts == []
    assert not store.config.current().config.verify.guards


@pytest.mark.parametrize(("changes", "target"), [((HARMLESS, BAD), 2), ((BAD, HARMLESS), 1)])
def test_of_several_changes_it_goes_back_to_just_before_the_bad_one(store, feed, changes, target):
    for change in changes:
        store.config.set(change)
    (alert,) = store.ingest(feed.day(7)).alerts
    assert (alert.rolled_back, alert.earlier_version, store.config.current().restores) == (True, target, target)


def test_a_later_accepted_change_is_not_withdrawn_with_a_bad_one(store, feed):
    store.config.set(BAD)
    store.config.set(HARMLESS, accept_rise=True)
    assert outcomes(store.ingest(feed.day(7)).alerts) == [("spike", "change", False)]


def test_a_change_whose_harm_shows_days_later_is_still_undone(store, feed):
    store.config.set(BAD)
    quiet = feed.days(range(7, 10), updates=1)
    assert store.ingest(quiet).alerts == []
    assert store.ingest(feed.day(10)).alerts[0].restored == 18
    assert_as_if_never_changed(store, pl.concat([feed.days(range(7)), quiet, feed.day(10)]))


def test_a_change_applied_to_earlier_days_does_not_hide_in_the_baseline(store, feed):
    store.config.set(BAD, since=feed.date(3))
    assert store.ingest(feed.day(7)).alerts[0].restored == 5 * 15


def test_a_change_that_has_stood_a_week_is_no_suspect_even_in_a_backfill(store, feed):
    store.config.set(BAD)
    store.ingest(feed.days(range(9, 16), updates=0))
    for day in 16, 7:
        assert outcomes(store.ingest(feed.day(day)).alerts) == [("spike", "data", False)]


def test_many_days_in_one_commit_are_looked_at_oldest_first(store, feed):
    store.config.set(BAD)
    alerts = store.ingest(pl.concat([feed.days(range(7, 16)), feed.day(16, copies=40)])).alerts
    assert [(alert.partition, alert.rolled_back) for alert in alerts] == [(feed.date(7), True), (feed.date(16), False)]


def test_settings_from_before_the_first_day_are_no_change(tmp_path, feed):
    store = dedup.Store(tmp_path / "new")
    store.config.set(BAD)
    alerts = store.ingest(pl.concat([feed.days(range(4), updates=0), feed.day(4, updates=30)])).alerts
    assert outcomes(alerts) == [("spike", "data", False)]


def test_one_day_of_history_is_enough_to_catch_a_bad_change(tmp_path, feed):
    store = dedup.Store(tmp_path / "new")
    store.ingest(feed.day(0))
    store.config.set(BAD)
    assert outcomes(store.ingest(feed.day(1, updates=30)).alerts) == [("spike", "change", True)]


def test_a_day_in_pieces_alerts_once_and_is_seldom_replayed(store, feed, monkeypatch):
    replays, preview = [], Configuration.preview_rollback
    monkeypatch.setattr(Configuration, "preview_rollback", lambda *given: replays.append(1) or preview(*given))
    store.config.set(HARMLESS)
    raised = [store.ingest(feed.day(7, 10, 0, 20, piece)).alerts for piece in "abcdefgh"]
    assert list(map(len, raised)) == [1, 0, 0, 0, 0, 0, 0, 0]
    assert len(replays) == 5


def test_the_same_bad_change_twice_in_a_day_is_undone_twice(store, feed):
    for piece in "ab":
        store.config.set(BAD)
        assert store.ingest(feed.day(7, updates=30, piece=piece)).alerts[0].rolled_back
    assert len(store.alerts.all()) == 1
    assert store.stats()["partitions"][-1]["duplicates"] == 20


def test_a_tiny_day_is_no_spike(store, feed):
    assert store.ingest(feed.day(7, copies=5, updates=0, documents=8)).alerts == []


def test_without_auto_rollback_the_alert_names_the_command(store, feed):
    store.config.set(BAD | {"monitor.auto_rollback": False})
    (alert,) = store.ingest(feed.day(7)).alerts
    assert outcomes([alert]) == [("spike", "change", False)]
    assert "dedup config rollback 1" in alert.message


def test_a_monitor_that_is_off_raises_nothing(store, feed):
    store.config.set({"monitor.enabled": False})
    assert store.ingest(feed.day(7, copies=60, stories=4)).alerts == []


def test_a_store_without_texts_only_alerts(tmp_path, feed):
    store = dedup.Store(tmp_path / "new", settings={"store.texts": False})
    store.ingest(feed.days(range(4), updates=0))
    store.config.set(HARMLESS)
    assert outcomes(store.ingest(feed.day(4, copies=40, updates=0)).alerts) == [("spike", "unknown", False)]


def test_several_new_large_clusters_are_an_alert_and_one_is_not(store, feed):
    assert store.ingest(feed.day(7, copies=40, documents=400, stories=1)).alerts == []
    assert store.ingest(feed.day(8, copies=54, documents=540, stories=6)).alerts == []  # ten each, and so not large
    (alert,) = store.ingest(feed.day(9, copies=60, documents=600, stories=6)).alerts
    assert (alert.kind, alert.count, alert.rolled_back) == ("large_clusters", 6, False)
    assert alert.clusters == [{"id": f"r9-{n}", "size": 11, "added": 10} for n in range(6)]


def test_a_failing_monitor_does_not_fail_the_ingest(store, feed, monkeypatch, caplog):
    monkeypatch.setattr(days, "read", lambda *_: 1 / 0)
    assert store.ingest(feed.day(7)).new == 100
    assert "the monitor failed" in caplog.text


def test_a_rollback_that_fails_still_leaves_an_alert(store, feed, monkeypatch):
    def refuse(*_, **__):
        raise dedup.DedupError("No space left.")

    store.config.set(BAD)
    monkeypatch.setattr(Configuration, "rollback", refuse)
    assert outcomes(store.ingest(feed.day(7)).alerts) == [("spike", "change", False)]


def test_the_expected_range_is_what_the_monitor_goes_by(store, feed):
    (alert,) = store.ingest(feed.day(7, copies=40)).alerts
    table = monitor.expected(store.storage)
    assert table["high"].null_count() == 3
    assert table.filter(pl.col("rate") >= pl.col("high"))["partition", "high"].rows() == [(alert.partition, alert.high)]
    assert (table["low"].drop_nulls() < 0.1).all()


def test_alerts_are_listed_and_acknowledged_from_the_command_line(store, feed, command):
    store.ingest(feed.day(7, copies=40))
    (listed,) = command("stats", "--json").json["alerts"]
    assert (listed["partition"], listed["kind"], listed["rolled_back"]) == ("2026-03-08", "spike", False)
    assert "40.0%" in command("alerts", "list").out
    assert command("alerts", "acknowledge", 9).code == 2
    assert command("alerts", "acknowledge", listed["id"]).code == 0
    assert command("alerts", "list", "--json").json == []
    assert command("alerts", "list", "--all", "--json").json[0]["acknowledged"]


def test_a_backfill_prints_its_last_alerts_and_counts_the_rest(store, feed, command, tmp_path):
    floods = [8, 11, 14, 17, 20]
    days = [feed.day(day, copies=60 if day in floods else 10) for day in range(7, 21)]
    pl.concat(days).write_parquet(tmp_path / "backfill.parquet")
    told = command("ingest", tmp_path / "backfill.parquet").err
    assert sorted(alert.partition for alert in store.alerts.all()) == list(map(feed.date, floods))
    assert [day for day in floods if str(feed.date(day)) in told] == floods[-3:]
    assert "2 earlier alerts" in told


def test_an_earlier_flood_is_not_what_a_layer_usually_finds(store, feed):
    store.ingest(feed.day(7, copies=80))
    (alert,) = store.ingest(feed.day(8, copies=40)).alerts
    assert alert.layers["exact"] == pytest.approx([0.4, 0.1])


def test_stats_with_alerts_loads_no_heavy_library(store, feed):
    store.ingest(feed.day(7, copies=40))
    script = "from dedup.cli import app; import sys; app(['stats'], standalone_mode=False); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "dedup.review.alerts" in loaded
    assert not {"numba", "numpy", "polars", "pandas"} & set(loaded)
