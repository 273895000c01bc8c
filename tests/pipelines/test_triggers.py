from datetime import UTC, datetime

import dagster as dg

import dedup
from pipelines import triggers


def follow(pipeline, sensor, cursors):
    """Tick and run until the sensor rests. Returns the partitions that it ran, and its last word."""
    ran = []
    while True:
        context = dg.build_sensor_context(
            instance=pipeline.instance, resources={"feed": pipeline.feed}, cursor=cursors.get(sensor.name)
        )
        answer = sensor(context)
        cursors[sensor.name] = context.cursor
        if isinstance(answer, dg.SkipReason):
            return ran, answer.skip_message
        ran.append(answer.tags.get("dagster/partition"))
        pipeline.run(sensor.job_name, tags=answer.tags)
        assert len(ran) < 10


def test_new_late_and_changed_files_are_run_oldest_first_and_once(pipeline, story):
    cursors = {}
    pipeline.drop(2, "a.jsonl", {"copy": story})
    pipeline.drop(1, "a.jsonl", {"first": story})
    pipeline.drop(3, "a.jsonl.part", '{"id": "unfini')
    assert follow(pipeline, triggers.new_files, cursors) == ([pipeline.day(1), pipeline.day(2)], "No new files.")
    assert follow(pipeline, triggers.new_files, {})[0] == []

    pipeline.drop(2, "a.jsonl", {"copy": story, "added": "Plum jam."})
    pipeline.drop(0, "a.jsonl", {"late": story})
    assert follow(pipeline, triggers.new_files, cursors)[0] == [pipeline.day(0), pipeline.day(2)]
    assert pipeline.kept() == {pipeline.day(1): ["first"], pipeline.day(2): ["added"]}


def test_files_that_are_still_written_are_left_alone(pipeline):
    pipeline.drop(0, "a.csv", "text\nPlum ja")
    pipeline.settings["settle_seconds"] = 3600
    assert follow(pipeline, triggers.new_files, {}) == ([], f"Files for {pipeline.day(0)} are still being written.")
    next_morning = datetime.fromisoformat(pipeline.day(1)).replace(minute=30, tzinfo=UTC)
    for seconds, expected in (3600, dg.SkipReason), (0, dg.RunRequest):
        pipeline.settings["settle_seconds"] = seconds
        context = dg.build_schedule_context(scheduled_execution_time=next_morning, resources={"feed": pipeline.feed})
        assert isinstance(answer := triggers.every_day(context), expected)
    assert answer.partition_key == pipeline.day(0)


def test_a_broken_day_does_not_hold_up_the_next_and_runs_once_mended(pipeline):
    cursors = {}
    pipeline.drop(0, "a.jsonl", '{"id": "1", "te')
    pipeline.drop(1, "a.jsonl", {"2": "Plum jam."})
    ran, word = follow(pipeline, triggers.new_files, cursors)
    assert ran == [pipeline.day(0)] * triggers.ATTEMPTS + [pipeline.day(1)]
    assert pipeline.day(0) in word
    pipeline.drop(0, "a.jsonl", {"1": "Pear jam."})
    assert follow(pipeline, triggers.new_files, cursors) == ([pipeline.day(0)], "No new files.")


def test_changes_from_elsewhere_reach_the_kept_documents(pipeline, story):
    cursors, store = {}, dedup.Store(pipeline.feed.store)
    store.ingest([{"id": "first", "text": story}], "1987-02-26")
    store.ingest([{"id": "copy", "text": story}], pipeline.day(0))
    assert len(follow(pipeline, triggers.store_changes, cursors)[0]) == 1
    assert pipeline.kept() == {"1987-02-26": ["first"]}
    store.delete(["first"])
    assert len(follow(pipeline, triggers.store_changes, cursors)[0]) == 1
    assert pipeline.kept() == {pipeline.day(0): ["copy"]}


def test_the_sensor_lets_a_backfill_finish_first(pipeline):
    pipeline.drop(1, "a.jsonl", {"1": "Plum jam."})
    backfill = dg.DagsterRun("__ASSET_JOB", asset_selection={dg.AssetKey("documents")})
    pipeline.instance.add_run(backfill)
    assert follow(pipeline, triggers.new_files, {}) == ([], "A run is under way.")
    pipeline.instance.report_run_failed(backfill)
    assert follow(pipeline, triggers.new_files, {})[0] == [pipeline.day(1)]
