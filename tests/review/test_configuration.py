import polars as pl
import pytest
from polars.testing import assert_frame_equal

import dedup


def untouched(store, *frames):
    other = dedup.Store(store.path.with_name("untouched"))
    for frame in frames:
        other.ingest(frame)
    return other


@pytest.mark.parametrize("setting", ["hash.seed=7", "simhash.bits=128", "chunks.size=200"])
def test_new_fingerprints_still_find_old_documents_and_roll_back_cleanly(store, feed, command, setting):
    late = pl.concat([feed.day(7), feed.day(0).head(3).with_columns(id="again-" + pl.col("id"), date=feed.date(7))])
    assert command("config", "set", setting).code == 0
    assert store.ingest(late).duplicates == 13
    assert command("config", "rollback").code == 0
    other = untouched(store, feed.days(range(7)), late)
    assert_frame_equal(store.documents(), other.documents())
    fingerprints = (
        "SELECT id, content_hash::VARCHAR, simhash FROM documents JOIN fingerprints USING (origin) ORDER BY id"
    )
    assert store.storage.catalog.query(fingerprints) == other.storage.catalog.query(fingerprints)


def test_a_dry_run_shows_the_effect_with_examples_and_changes_nothing(store, command):
    before = store.stats()
    effect = command("config", "set", "verify.guards=false", "--dry-run", "--json").json
    assert (effect["judged"], effect["dropped"], effect["restored"]) == (300, 45, 0)
    assert effect["duplicates_by_partition"] == {"2026-03-05": 15, "2026-03-06": 15, "2026-03-07": 15}
    assert effect["examples"][0]["reason"] == "figure changed: 100 → 200"
    assert store.stats() == before


def test_a_change_applies_from_now_on_unless_the_history_is_asked_for(store, command):
    command("config", "set", "verify.guards=false")
    assert store.stats()["duplicates"] == 70
    command("config", "set", "verify.guards=false", "--history")
    assert store.stats()["duplicates"] == 175


def test_a_rollback_is_in_the_change_feed_and_can_itself_be_undone(store, feed, command):
    command("config", "set", "verify.guards=false", "--accept-rise")
    change = store.ingest(feed.day(7)).change
    dropped = store.documents()
    assert command("config", "rollback", "--dry-run", "--json").json["restored"] == 15
    assert command("config", "rollback", 1, "--json").json["effect"]["restored"] == 15
    assert sorted(store.changes(change)["id"]) == sorted(f"u7-{n}" for n in range(15))
    command("config", "rollback")
    assert_frame_equal(store.documents(), dropped)


def test_a_rollback_keeps_the_deletions_and_updates_since_the_change(store, feed):
    update = pl.DataFrame({"id": ["r1-0"], "text": [feed.report("new")], "date": feed.date(8)})
    other = untouched(store, feed.days(range(7)))
    store.config.set({"verify.guards": False}, accept_rise=True)
    for each in store, other:
        each.ingest(feed.day(7))
        each.delete(["r7-0", "r2-1"])
        each.ingest(update, update=True)
    store.config.rollback()
    assert_frame_equal(store.documents(), other.documents())


def test_the_history_says_who_changed_what_and_why(store, command):
    store.config.set({"simhash.max_distance": 2}, note="fewer candidates", author="analyst")
    last = command("config", "history", "--json").json[-1]
    assert (last["author"], last["note"]) == ("analyst", "fewer candidates")
    assert last["changed"] == command("config", "diff", 1, "--json").json == {"simhash.max_distance": [3, 2]}
    assert command("config", "show", 1, "--json").json["simhash"]["max_distance"] == 3


def test_settings_survive_a_trip_through_toml(store, command, tmp_path):
    (tmp_path / "old.toml").write_text(command("config", "export").out)
    command("config", "set", "preset=recall")
    command("config", "import", tmp_path / "old.toml")
    assert (store.config.current().version, store.config.current().config) == (3, store.config.version(1).config)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["set", "verify.guard=false"], "Did you mean verify.guards"),
        (["set", "verify.min_coverage=2"], "cannot be '2'"),
        (["set", "store.texts=false"], "new store"),
        (["set", "verify.guards=false", "--since", "soon"], "soon"),
        (["rollback"], "version 1 already"),
        (["rollback", "9"], "no version 9"),
        (["import", "missing.toml"], "missing.toml"),
    ],
)
def test_bad_input_gets_one_message_and_adds_no_version(store, command, arguments, message):
    ran = command("config", *arguments)
    assert (ran.code, store.config.current().version) == (2, 1)
    assert message in ran.err


def test_a_change_made_meanwhile_is_not_overwritten(store):
    store.config.set({"simhash.max_distance": 2})
    with pytest.raises(dedup.DedupError, match="now at version 2"):
        store.config.set({"verify.guards": False}, expected=1)
