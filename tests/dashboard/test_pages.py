"""The pages' logic, and their empty and error states."""

import ast
import re
from datetime import date
from pathlib import Path
from string import Formatter

import polars as pl
import pytest

import dashboard
from dashboard.language import CHINESE
from dedup import Store
from dedup.demo import feed

PAGES = ["overview", "clusters", "review", "thresholds", "configuration", "try_it"]


def button(app, label):
    return next(each for each in app.button if each.label == label)


def click(app, label):
    assert not button(app, label).click().run().exception


def metrics(app):
    return {metric.label: metric.value for metric in app.metric}


def html(app):
    return " ".join(element.proto.body for element in app.get("html"))


def propose(app, setting, value):
    app.selectbox[0].select(setting).run()
    return app.text_input(f"value-{setting}").input(value).run()


@pytest.mark.parametrize("name", PAGES)
def test_without_a_store_a_page_names_the_command_and_makes_none(draw, tmp_path, name):
    app = draw(name)
    assert "no store here" in app.info[0].value
    assert app.code[0].value == f"dedup ingest FILE --store {tmp_path / 'store'}"
    assert not (tmp_path / "store").exists()


@pytest.mark.parametrize("name", [name for name in PAGES if name != "configuration"])
def test_with_an_empty_store_a_page_names_the_command(draw, tmp_path, name):
    Store(tmp_path / "store")
    assert "no documents yet" in draw(name).info[0].value


@pytest.mark.parametrize("name", PAGES)
def test_a_damaged_store_gets_one_message(draw, tmp_path, name):
    Store(tmp_path / "store").storage.catalog.path.write_bytes(b"not a database" * 1000)
    (error,) = draw(name).error
    assert "restore a backup" in error.value


def test_a_store_without_duplicates_or_labels_says_what_is_missing(draw, tmp_path):
    Store(tmp_path / "store").ingest(["One lonely text"])
    assert metrics(draw("overview"))["Duplicate rate"] == "0.0%"
    assert "No document has a duplicate" in draw("clusters").info[0].value
    assert "labelled pairs" in draw("thresholds").info[0].value
    click(app := draw("review"), "Draw a sample")
    assert "No two documents" in app.info[0].value


def test_every_page_draws_in_chinese(draw, labelled):
    for name, title in zip(PAGES, ["总览", "重复簇", "标注", "阈值", "配置与告警", "试一试"], strict=True):
        app = draw(name, lang="zh")
        assert (app.title[0].value, list(app.error)) == (title, [])


def test_every_phrase_has_its_chinese_with_the_same_placeholders():
    def placeholders(phrase):
        return {(name, style) for _, name, style, _ in Formatter().parse(phrase) if name}

    trees = [ast.parse(path.read_text("utf-8")) for path in Path(dashboard.__file__).parent.rglob("*.py")]
    calls = [node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Call)]
    phrases = {call.args[0].value for call in calls if getattr(call.func, "id", "") == "t"}
    assert len(phrases) > 100
    assert not phrases - CHINESE.keys()
    assert [english for english, chinese in CHINESE.items() if placeholders(english) != placeholders(chinese)] == []


def test_a_store_of_fingerprints_shows_clusters_and_takes_settings(draw, tmp_path, news):
    store = Store(tmp_path / "store", settings={"store.texts": False})
    store.ingest(news)
    assert metrics(draw("overview"))["Documents"] == "480"
    assert "keeps no texts" in html(draw("clusters", id=store.reports.clusters().clusters["id"][0]))
    click(app := draw("review"), "Draw a sample")
    assert "fingerprints only" in app.error[0].value
    app = propose(draw("configuration"), "simhash.max_distance", "2")
    store.config.set({"simhash.max_distance": 1})
    click(app, "Apply")
    assert app.warning and store.config.current().config.simhash.max_distance == 1
    click(app, "Apply")
    assert store.config.current().config.simhash.max_distance == 2


def test_the_overview_follows_its_dates_and_split(draw, store, news):
    app = draw("overview")
    assert metrics(app)["Duplicate rate"] == f"{store.stats()['duplicates'] / 480:.1%}"
    app.date_input("dates").set_value((date(2026, 3, 2), date(2026, 3, 3)))
    app.selectbox("split").select("language").run()
    assert metrics(app)["Documents"] == "160"
    wanted = news.filter(pl.col("date").is_between(date(2026, 3, 2), date(2026, 3, 3)))["language"].value_counts()
    assert dict(app.dataframe[0].value[["value", "documents"]].to_numpy()) == dict(wanted.rows())


def test_an_unknown_cluster_or_search_says_so(draw, store):
    assert "'gone' is not in the store" in draw("clusters", id="gone").error[0].value
    assert "No id or text" in draw("clusters", search="zyzzyva").info[0].value


def test_not_a_duplicate_restores_the_document(draw, store):
    id = store.documents().filter(status="duplicate", layer="exact")["id"][0]
    app = draw("clusters", id=id)
    app.text_input("author").input("analyst").run()
    app.button(f"restore-{id}").click().run()
    assert store.explain(id).status == "kept"
    assert store.labels.table()["id_b", "label", "author"].rows() == [(id, "different", "analyst")]


def test_undo_leaves_the_labels_of_others_alone(draw, labelled):
    assert button(draw("review"), "Undo").disabled


def test_a_bad_setting_is_refused_with_its_reason(draw, store):
    app = propose(draw("configuration"), "verify.min_coverage", "1.5")
    assert "verify.min_coverage cannot be '1.5'" in app.error[0].value
    assert "Preview" not in [each.label for each in app.button]


def test_apply_needs_a_preview_of_that_very_value(draw, store):
    click(app := propose(draw("configuration"), "verify.min_coverage", "0.99"), "Preview")
    assert button(app, "Apply")
    app.text_input("value-verify.min_coverage").input("0.5").run()
    assert "Apply" not in [each.label for each in app.button]


def test_apply_does_not_overwrite_a_newer_version(draw, labelled):
    click(app := draw("thresholds", coverage="0.95"), "Preview")
    labelled.config.set({"verify.min_coverage": 0.8}, author="cron")
    click(app, "Apply")
    assert re.search("cron.* changed the configuration to version 2", app.warning[0].value)
    assert labelled.config.current().config.verify.min_coverage == 0.8


def test_rollback_does_not_overwrite_a_newer_version(draw, store):
    store.config.set({"verify.min_coverage": 0.8})
    app = draw("configuration")
    store.config.set({"verify.min_coverage": 0.7})
    app.button("rollback-1").click().run()
    assert "changed the configuration to version 3" in app.warning[0].value
    assert "Confirm rollback" not in [each.label for each in app.button]


def test_an_alert_tells_its_cause_and_can_be_acknowledged(draw, tmp_path):
    store, news = Store(tmp_path / "store"), feed.generate(days=9, start=date(2026, 3, 1))
    store.ingest(news.filter(pl.col("date") < date(2026, 3, 9)))
    store.config.set({"verify.guards": False, "verify.min_coverage": 0.5})
    (alert,) = store.ingest(news.filter(date=date(2026, 3, 9))).alerts
    assert "Spike, rolled back" in draw("overview").get("plotly_chart")[0].proto.spec
    app = draw("configuration")
    assert any(f"version 2 did it. The rollback restored {alert.restored} documents" in each.value for each in app.text)
    click(app, "Acknowledge")
    assert store.alerts.all()[0].acknowledged


def test_read_only_mode_refuses_a_change_even_from_a_live_button(draw, store, monkeypatch):
    store.labels.sample(5)
    app = draw("review")
    monkeypatch.setenv("DEDUP_READ_ONLY", "1")
    click(app, "Duplicate")
    assert "read-only" in app.error[0].value
    assert button(app, "Duplicate").disabled
    assert store.labels.table().is_empty()


def test_a_pasted_text_gets_its_verdict_and_is_not_stored(draw, store, news):
    id, text = news.filter(pl.col("text").str.contains(r"\d\.\d%"), language="en")["id", "text"].row(0)
    app = draw("try_it")
    app.text_area[0].input(re.sub(r"\d+\.\d%", "777.7%", text, count=1))
    click(app, "Check")
    assert re.search(f"Kept, related.*figure changed.*{id}.*<ins>777.7", html(app), re.DOTALL)
    assert store.stats()["documents"] == 480


def test_a_bad_upload_is_named_without_the_servers_folder(draw):
    app = draw("try_it", **{"with": "file"})
    app.file_uploader[0].upload("news.csv", b"a,b\n1,2\n", "text/csv").run()
    assert app.error[0].value.startswith("` news.csv: no text column")
