import polars as pl
import pytest

import dedup
from dedup.demo.feed import generate
from pipelines.assets import daily_partitions

OTHER, THIRD = "A recipe for plum jam with very little sugar.", "图书馆下周起延长开放时间。"


def reported(result, asset, key):
    events = [event.materialization for event in result.get_asset_materialization_events()]
    return {each.partition: each.metadata[key].value for each in events if each.asset_key.path == [asset]}


def test_a_backfill_takes_the_oldest_day_first_and_reports_each_stage(pipeline, story):
    pipeline.drop(2, "a.jsonl", {"copy": story.upper(), "edit": f"{story} (Reuters)", "other": OTHER})
    pipeline.drop(0, "a.jsonl", {"first": story})
    result = pipeline.materialise(0, 2)

    assert pipeline.kept() == {pipeline.day(0): ["first"], pipeline.day(2): ["other"]}
    expected = {
        "documents": [1, 0, 3],
        "fingerprints": [1, 0, 3],
        "exact_duplicates": [0, 0, 1],
        "near_duplicates": [0, 0, 1],
        "cluster_statistics": [0, 0, 1],
        "kept_documents": [1, 0, 1],
    }
    for asset, counts in expected.items():
        assert reported(result, asset, "dagster/partition_row_count") == {pipeline.day(n): counts[n] for n in range(3)}
    assert reported(result, "cluster_statistics", "largest_cluster")[pipeline.day(2)] == 3
    assert reported(result, "documents", "seconds")[pipeline.day(2)] > 0
    assert [check.passed for check in result.get_asset_check_evaluations()] == [True]


def test_a_second_run_reads_only_the_late_file(pipeline, story):
    pipeline.drop(0, "a.jsonl", {"first": story, "other": OTHER})
    pipeline.materialise(0)
    assert reported(pipeline.materialise(0), "documents", "rows") == {pipeline.day(0): 0}
    pipeline.drop(0, "b.jsonl", {"late": THIRD})
    assert reported(pipeline.materialise(0), "documents", "rows") == {pipeline.day(0): 1}
    assert pipeline.kept() == {pipeline.day(0): ["first", "other", "late"]}


def test_a_late_text_file_does_not_replace_its_namesake_in_another_folder(pipeline):
    pipeline.drop(0, "north/note.txt", OTHER)
    pipeline.materialise(0)
    pipeline.drop(0, "south/note.txt", THIRD)
    pipeline.materialise(0)
    assert pipeline.kept() == {pipeline.day(0): ["north/note.txt", "south/note.txt"]}


def test_an_update_rewrites_the_day_that_held_the_old_text(pipeline, story):
    pipeline.drop(0, "a.jsonl", {"first": story, "other": OTHER})
    pipeline.drop(1, "a.jsonl", {"first": THIRD})
    pipeline.materialise(0)
    result = pipeline.materialise(1)
    assert pipeline.kept() == {pipeline.day(0): ["other"], pipeline.day(1): ["first"]}
    assert reported(result, "kept_documents", "dagster/partition_row_count") == {pipeline.day(0): 1, pipeline.day(1): 1}


def test_a_broken_row_fails_the_run_by_name_unless_it_is_set_aside(pipeline):
    pipeline.drop(0, "a.jsonl", '{"id": "1", "text": "whole"}\n{"id": "2", "te')
    (failure,) = pipeline.materialise(0).get_step_failure_events()
    assert "a.jsonl, line 2" in failure.step_failure_data.user_failure_data.description
    assert pipeline.kept() == {}

    pipeline.settings["skip_bad"] = str(pipeline.root / "bad")
    assert pipeline.materialise(0).success
    assert pipeline.kept() == {pipeline.day(0): ["1"]}
    assert len(list((pipeline.root / "bad").iterdir())) == 1


def test_columns_can_be_named_and_the_folder_decides_the_day(pipeline):
    pipeline.drop(0, "a.csv", "ref,title,story,date\n007,One,Plum jam,soon\n008,One,Pear jam,1/2/2020\n")
    pipeline.settings |= {"text": "story", "id": "ref"}
    pipeline.materialise(0)
    assert pipeline.kept() == {pipeline.day(0): ["007", "008"]}


@pytest.mark.parametrize("day", ["1987-02-26", "2020-02-29", "2099-01-01"])
def test_partitions_reach_every_day_in_the_inbox(pipeline, day):
    for name in day, "2020-02-30", "archive":
        (pipeline.root / "inbox" / name).mkdir(parents=True)
    assert daily_partitions(pipeline.feed).has_partition_key(day)


def test_an_alert_fails_the_check_until_it_is_acknowledged(pipeline):
    days = generate(9, start=pipeline.first).partition_by("date")
    with dedup.Store(pipeline.feed.store) as store:
        store.ingest(pl.concat(days[:8]))
        store.config.set({"verify.guards": False})
        pipeline.drop(8, "a.parquet", days[8])
        (check,) = pipeline.materialise(8).get_asset_check_evaluations()
        assert not check.passed
        assert check.metadata["rolled_back"].value
        assert (
            pipeline.kept()[pipeline.day(8)]
            == dedup.run(pl.concat(days), kept=True).filter(date=days[8]["date"][0])["id"].to_list()
        )

        for alert in store.alerts.all():
            store.alerts.acknowledge(alert.id)
        assert pipeline.materialise(8).get_asset_check_evaluations()[0].passed


def test_the_rollback_job_returns_what_a_setting_dropped_and_only_once(pipeline, story):
    pipeline.drop(0, "a.jsonl", {"first": story, "revised": story.replace("4 berths", "6 berths")})
    dedup.Store(pipeline.feed.store).config.set({"verify.guards": False})
    pipeline.materialise(0)
    assert pipeline.kept() == {pipeline.day(0): ["first"]}

    config = {"ops": {"roll_back": {"config": {"expected": 2}}}}
    assert pipeline.run("rollback", run_config=config).success
    assert pipeline.kept() == {pipeline.day(0): ["first", "revised"]}
    assert not pipeline.run("rollback", run_config=config).success


def test_the_scheduler_setting_sends_the_work_to_a_dask_cluster(pipeline, story):
    distributed = pytest.importorskip("distributed")
    pipeline.drop(0, "a.jsonl", {"first": story})
    pipeline.drop(0, "b.jsonl", {"copy": story})
    with (
        distributed.LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address=None) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
        distributed.get_task_stream(client) as tasks,
    ):
        pipeline.settings["scheduler"] = cluster.scheduler_address
        assert pipeline.materialise(0).success
    assert tasks.data
    assert pipeline.kept() == {pipeline.day(0): ["first"]}


def test_the_nightly_asset_links_by_meaning_and_rewrites_the_day(pipeline):
    pytest.importorskip("sentence_transformers")
    store = dedup.Store(pipeline.feed.store, settings={"semantic.column": "vector"})
    texts = {"id": ["a", "b"], "text": ["如何安装 Python", "Python 安装步骤"], "vector": [[1.0, 0.1], [1.0, 0.2]]}
    store.ingest(pl.DataFrame(texts), pipeline.day(0))
    pipeline.materialise(0)
    assert reported(pipeline.run("nightly"), "semantic_matches", "linked") == {None: 1}
    assert pl.read_parquet(pipeline.root / "kept/*.parquet")["related_to"].to_list() == [None, "a"]
