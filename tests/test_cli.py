"""The command's contract, through real processes."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from dedup import Store

COMMAND = [sys.executable, "-m", "dedup"]
BRIDGE = "The harbour bridge reopens to traffic on Friday after 12 days of repairs."
NOISY = "\x1b[2J[bold]\x9b31m 桥\x07"
VERDICT = ["status", "duplicate_of", "related_to", "layer", "score", "reason"]
NEWS = pl.DataFrame(
    {
        "id": ["007", "-5", "later", NOISY, "echo", "blank"],
        "text": [BRIDGE, BRIDGE.upper(), BRIDGE.replace("12", "15"), f"{NOISY} notice", f"{NOISY} notice", " "],
        "status": list("uvwxyz"),
    }
)


def dedup(*arguments, code=0, env=None, **streams):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    done = subprocess.run(
        [*COMMAND, *arguments], encoding="utf-8", env=os.environ | (env or {}), timeout=600, **streams
    )
    assert done.returncode == code, done.stderr
    assert "Traceback" not in done.stderr and "Exception ignored" not in done.stderr
    return done


def refusal(*arguments, **how):
    done = dedup(*arguments, code=2, **how)
    [message] = [line for line in done.stderr.splitlines() if not line.startswith("Compiling")]
    assert message.startswith("Error: ") and not done.stdout
    return message


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("filled")
    NEWS.write_csv(folder / "news.csv")
    Store(folder / "dedup-store").ingest(folder / "news.csv", "2026-03-02")
    return folder


@pytest.fixture(autouse=True)
def here(filled, tmp_path, monkeypatch):
    """A folder with news.csv, and a default store that has taken it."""
    shutil.copytree(filled, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    for name in "DEDUP_STORE", "DEDUP_WEBHOOK", "PYTHONUNBUFFERED":
        monkeypatch.delenv(name, raising=False)


def test_run_writes_a_row_for_each_row_and_leaves_nothing_else():
    Path("work").mkdir()
    shutil.copy("news.csv", "same-ids.csv")
    done = dedup("run", "../news.csv", "../same-ids.csv", "-o", "out.parquet", cwd="work", env={"TMPDIR": "."})
    assert not done.stdout and "12 documents: 3 kept, 7 duplicates" in done.stderr
    assert [path.name for path in Path("work").iterdir()] == ["out.parquet"]
    rows = pl.read_parquet("work/out.parquet")
    assert rows.columns == ["id", "text", "input_status", "partition", *VERDICT]
    assert rows.select("id", "text", status="input_status").equals(pl.concat([NEWS, NEWS]))
    assert rows["duplicate_of"].to_list()[:7] == [None, "007", None, None, NOISY, None, "007"]


def test_a_messy_spreadsheet_export_goes_through_with_the_flags_that_the_errors_name():
    rows = [
        "每日新闻",
        "编号;正文;日期",
        "1;图书馆延长开放时间。;2026年3月2日",
        "2;坏;行;x",
        "3;图书馆延长开放时间;2026/3/3",
    ]
    Path("新 闻.csv").write_bytes("\r\n".join(rows).encode("gbk"))
    command = ["run", "新 闻.csv", "-o", "out.jsonl", "--kept"]
    assert "--encoding gbk" in refusal(*command)
    assert "--skip-bad" in refusal(*command, "--encoding", "gbk")
    dedup(*command, "--encoding", "gbk", "--skip-bad", "bad.jsonl")
    assert pl.read_ndjson("out.jsonl").select("id", "partition").rows() == [("1", "2026-03-02")]
    assert pl.read_ndjson("bad.jsonl")["place"].to_list() == ["line 4"]


def test_ingest_prints_json_on_stdout_and_its_summary_on_stderr():
    done = dedup("ingest", "news.csv", "--partition", "2026-03-05", "--json", env={"DEDUP_STORE": "other"})
    expected = {"new": 6, "kept": 3, "duplicates": 2, "empty": 1, "partitions": ["2026-03-05"], "alerts": []}
    assert json.loads(done.stdout).items() >= expected.items()
    assert "6 documents: 3 kept" in done.stderr
    again = dedup("ingest", "news.csv", "--partition", "2026-03-05", "--store", "other", env={"DEDUP_STORE": "unused"})
    assert not again.stdout and "Nothing new; 6 unchanged" in again.stderr
    assert not Path("unused").exists()


def test_stats_has_the_promised_fields():
    found = json.loads(dedup("stats", "--json").stdout)
    expected = {"documents": 6, "duplicates": 2, "large_clusters": 0, "config_version": 1, "alerts": []}
    assert found.items() >= expected.items()
    [day] = found["partitions"]
    assert day.items() >= {"partition": "2026-03-02", "documents": 6, "duplicates": 2}.items()


def test_stats_reads_a_store_whose_documents_are_all_deleted():
    Store().delete(NEWS["id"])
    assert dedup("stats").stdout.startswith("0 documents")


def test_check_reads_stdin_and_stores_nothing():
    found = json.loads(dedup("check", "-", "--json", input=BRIDGE.lower()).stdout)
    assert found == dict(zip(VERDICT, ["duplicate", "007", None, "exact", 1.0, "same content"], strict=True))
    assert Store().stats()["change"] == 1


def test_explain_shows_the_reason_and_a_word_diff():
    shown = dedup("explain", "later").stdout
    assert "kept, related to 007 (figure changed: 12 → 15)" in shown
    assert "[-12" in shown and "{+15" in shown


@pytest.mark.parametrize("arguments", [["--help"], ["ingest", "--help"], ["stats"]], ids=" ".join)
def test_help_and_stats_do_not_load_the_engine(arguments):
    done = dedup(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.stdout and "typer" in imported
    assert not imported & {"numba", "polars", "pandas", "dagster", "streamlit", "datasketch"}


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ("ingest typo.csv --store new", "typo.csv: no such file"),
        ("ingest news.csv --partition 5/1 --store new", "YYYY-MM-DD"),
        ("ingest news.csv --set simhash.max_distnce=2 --store new", "Did you mean simhash.max_distance?"),
        ("ingest news.csv --text story", "among id, text, status"),
        ("ingest news.csv --store .", "not a store"),
        ("stats --store new", "dedup ingest"),
        ("stats --store ~new", "no store"),
        ("stats --store " + "n" * 300, "too long"),
        ("explain nobody", "not in the store"),
        ("export new --kept", ".parquet"),
        ("export dedup-store/catalog.duckdb", "unknown output format"),
        ("export link.csv", "the store's own"),
        ("run news.csv -o ./news.csv", "one of the inputs"),
        ("run news.csv -o new.jsonl --skip-bad new.jsonl", "--skip-bad"),
    ],
    ids=lambda value: value[:50],
)
def test_bad_input_gets_one_message_and_changes_no_file(arguments, says):
    def contents():
        return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

    Path("link.csv").symlink_to("dedup-store/catalog.duckdb")
    before = contents()
    assert says in refusal(*arguments.split())
    assert contents() == before


def test_an_id_that_begins_with_a_dash_goes_after_two():
    assert "after --" in dedup("delete", "-5", code=2).stderr
    assert json.loads(dedup("delete", "--json", "--", "-5").stdout)["deleted"] == 1


def test_a_mistyped_option_is_not_taken_for_an_id():
    assert "--store" in dedup("delete", "007", "--stor", "other", code=2).stderr
    assert Store().stats()["documents"] == 6


def test_control_characters_never_reach_the_terminal():
    shown, as_json = dedup("explain", "echo").stdout, dedup("explain", "echo", "--json").stdout
    assert r"duplicate of \x1b[2J[bold]\x9b31m 桥\x07" in shown
    assert json.loads(as_json)["duplicate_of"] == NOISY
    assert not set(shown + as_json + refusal("stats", "--store", NOISY)) & set("\x1b\x9b\x07")


def test_a_terminal_without_chinese_gets_escapes():
    latin = {"PYTHONIOENCODING": "latin-1"}
    assert r"\u6865" in dedup("explain", "echo", env=latin).stdout
    assert json.loads(dedup("explain", "echo", "--json", env=latin).stdout)["duplicate_of"] == NOISY


@pytest.mark.parametrize("arguments", [["stats"], ["stats", "--json"], ["config", "export"]], ids=" ".join)
def test_a_closed_pipe_ends_the_command_quietly(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as pipe:
        assert dedup(*arguments, code=1, stdout=pipe).stderr == ""


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="only Linux has it")
def test_a_full_disk_behind_stdout_gets_one_message():
    with Path("/dev/full").open("w") as full:
        assert "No space left" in refusal("stats", "--json", stdout=full)


def test_ctrl_c_before_the_commit_leaves_the_store_as_it_was():
    store, log = Store(), Path("dedup-store/log")
    before, files = store.documents(), set(log.iterdir())
    pl.select(text=pl.format("Notice {} of the harbour office", pl.int_range(400_000))).write_parquet("many.parquet")
    with subprocess.Popen([*COMMAND, "ingest", "many.parquet"], stderr=subprocess.PIPE, text=True) as process:
        while set(log.iterdir()) == files:
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.005)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=600)[1]
    assert process.returncode == 130
    assert store.documents().equals(before)
    assert set(log.iterdir()) == files


def test_verify_fails_on_a_damaged_log():
    next(Path("dedup-store/log").iterdir()).write_bytes(b"damaged")
    done = dedup("verify", "--json", code=1)
    assert json.loads(done.stdout)["faults"] and "Restore a backup" in done.stderr
