import json
import os
import signal
import socket
import subprocess
import sys
import time
import urllib.request

import polars as pl
import psutil
import pytest

import dedup
from dedup.demo.site import Site
from dedup.sources import Reading

# -P, as for the installed command: the working folder is not on the import path.
DEDUP = [sys.executable, "-P", "-m", "dedup"]


def command(folder, *arguments, **environment):
    return subprocess.run(
        [*DEDUP, *arguments], cwd=folder, env=os.environ | environment, capture_output=True, text=True
    )


def free_ports():
    with socket.create_server(("127.0.0.1", 0)) as one, socket.create_server(("127.0.0.1", 0)) as other:
        return one.getsockname()[1], other.getsockname()[1]


def wait_until(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)


def test_the_demo_fills_every_page_in_a_store_of_its_own_and_is_built_once(tmp_path):
    first = command(tmp_path, "demo", "--no-serve", DEDUP_STORE=str(tmp_path / "real"), DEDUP_TEXT="body")
    assert first.returncode == 0, first.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["dedup-demo"]
    store = dedup.Store(tmp_path / "dedup-demo/synthetic/store", create=False)
    stats = store.stats()
    assert (len(stats["partitions"]), stats["config_version"]) == (21, 3)
    assert [(alert["kind"], alert["rolled_back"]) for alert in stats["alerts"]] == [("spike", True)]
    assert set(store.labels.table()["author"]) == {"demo generator"}
    assert store.labels.queue()
    assert pl.read_parquet(store.path.parent / "kept/*.parquet").equals(store.documents(kept=True))

    assert command(tmp_path, "demo", "--no-serve").returncode == 0
    assert store.stats() == stats


def test_a_users_file_is_split_by_day_and_again_when_it_changes(tmp_path):
    data = tmp_path / "news.csv"
    for rows, expected in (
        ("1,a,1987-03-02\n2,b,1987-02-26\n3,c,1987-03-02", {"1987-02-26": ["2"], "1987-03-02": ["1", "3"]}),
        ("4,d,2020-01-01", {"2020-01-01": ["4"]}),
    ):
        data.write_text(f"id,story,when\n{rows}\n")
        site = Site(tmp_path, data, Reading(text="story", date="when"))
        with site.claimed():
            feed = site.prepare()
            site.store.mkdir()
            site.finish()
        assert {day.name: pl.read_parquet(day)["id"].to_list() for day in feed["inbox"].iterdir()} == expected
        assert feed["text"] == "story"


def test_the_demo_refuses_undated_data_and_a_folder_that_is_not_its_own(tmp_path):
    (tmp_path / "news.csv").write_text("text\nPlum jam.\n")
    site = Site(tmp_path, tmp_path / "news.csv", Reading())
    with site.claimed(), pytest.raises(dedup.DedupError, match="--date"):
        site.prepare()
    (tmp_path / "synthetic/store").mkdir(parents=True)
    with pytest.raises(dedup.DedupError, match="no demo made"), Site(tmp_path, None, Reading()).claimed():
        pass


@pytest.mark.parametrize("name, flag", [("up", "--dagster-port"), ("demo", "--port")])
def test_a_taken_port_is_named_before_anything_is_made(tmp_path, name, flag):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        result = command(tmp_path, name, "--port", str(free_ports()[0]), flag, port)
    assert result.returncode == 2
    assert f"port {port}" in result.stderr and f"another {flag}" in result.stderr
    assert not list(tmp_path.iterdir())


def test_up_takes_a_file_from_any_year_on_loopback_and_leaves_no_process(tmp_path):
    for name in "pipelines", "dashboard":
        (tmp_path / name).mkdir()
        (tmp_path / name / "__init__.py").write_text("raise SystemExit('the package of the user was imported')")
    ports, log = free_ports(), tmp_path / "log"
    arguments = ["up", "--port", str(ports[0]), "--dagster-port", str(ports[1]), "--text", "story"]
    environment = os.environ | {"DEDUP_SETTLE_SECONDS": "0", "DEDUP_STORE": "news"}
    with (
        log.open("w") as output,
        subprocess.Popen([*DEDUP, *arguments], cwd=tmp_path, env=environment, stderr=output) as up,
    ):
        try:
            wait_until(lambda: up.poll() is not None or "Ctrl-C" in log.read_text())
            assert up.poll() is None, log.read_text()
            (tmp_path / "inbox/1987-02-26").mkdir()
            (tmp_path / "inbox/1987-02-26/a.csv").write_text("id,story\n1,Plum jam.\n2,Plum jam!\n")
            wait_until((tmp_path / "kept/1987-02-26.parquet").exists)

            query = json.dumps({"query": "{runsOrError {... on Runs {results {jobName}}}}"}).encode()
            request = urllib.request.Request(f"http://127.0.0.1:{ports[1]}/graphql", query)
            request.add_header("Content-Type", "application/json")
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as answer:
                assert json.load(answer)["data"]["runsOrError"]["results"] == [{"jobName": "daily"}]
            children = psutil.Process(up.pid).children(recursive=True)
            pids = {child.pid for child in children}
            listening = {
                each.laddr for each in psutil.net_connections() if each.pid in pids and each.status == "LISTEN"
            }
        finally:
            up.send_signal(signal.SIGTERM)
    assert up.returncode == 0
    assert listening == {("127.0.0.1", port) for port in ports}
    assert pl.read_parquet(tmp_path / "kept/1987-02-26.parquet")["id"].to_list() == ["1"]
    wait_until(lambda: not any(each.is_running() and each.status() != psutil.STATUS_ZOMBIE for each in children))
