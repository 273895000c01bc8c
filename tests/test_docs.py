"""The manual: its examples run, its links resolve, and its reference leaves nothing out."""

import dataclasses
import inspect
import itertools
import json
import os
import re
import shlex
import socket
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from typer.main import get_command
from typer.testing import CliRunner

import dedup
from dedup import results
from dedup.cli import app
from dedup.config import PRESETS, Config

ROOT = Path(__file__).parents[1]
PAGES = sorted(str(page.relative_to(ROOT)) for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)

# The only lines of `sh` blocks that are not run.
INSTALLS = r"pip install |make |sudo apt-get "
SERVES_FOR_EVER = r"dedup (?:serve|dashboard|up|demo)\b(?!.*(?:--once|--no-serve|&$))"
NEEDS_A_CLUSTER = r"dask |dedup .*--scheduler "
NOT_RUN = re.compile(rf"^(?:{INSTALLS}|{SERVES_FOR_EVER}|{NEEDS_A_CLUSTER}).*\n", re.MULTILINE)


def read(page):
    return (ROOT / page).read_text(encoding="utf-8")


def examples(page):
    return [(language, code) for language, code in FENCED.findall(read(page)) if language in ("python", "sh")]


def in_a_shell(script):
    if port := re.search(r"--port (\d+)", script):
        with socket.create_server(("127.0.0.1", 0)) as free:
            script = script.replace(port[1], str(free.getsockname()[1]))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    stop_servers = "trap 'kill $(jobs -p) 2>/dev/null || :; wait' EXIT\n"
    # curl counts a refusal as success unless it is told otherwise.
    script = stop_servers + script.replace("curl ", "curl --fail ")
    subprocess.run(["bash", "-ec", script], check=True, timeout=600, env=os.environ | {"PATH": path})


def in_this_process(line):
    command, _, target = line.partition(" > ")
    done = CliRunner().invoke(app, shlex.split(command, comments=True)[1:], catch_exceptions=False)
    assert done.exit_code == 0, f"{line}\n{done.output}"
    if target:
        Path(target).write_text(done.stdout, encoding="utf-8")


def is_plain_command(line):
    return line.startswith("dedup ") and not re.search(r"[|&;$<]|^dedup (up|demo)", line)


def run_sh(script):
    """Plain `dedup` commands run in this process, which spares loading the engine for each."""
    for plain, lines in itertools.groupby(NOT_RUN.sub("", script.replace("\\\n", "")).splitlines(), is_plain_command):
        if plain:
            for line in lines:
                in_this_process(line)
        else:
            in_a_shell("\n".join(lines))


@pytest.fixture
def follow(tmp_path, monkeypatch):
    """Run a page's examples in order, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    for name in {name for name in os.environ if name.startswith("DEDUP_")} - {"DEDUP_CACHE"}:
        monkeypatch.delenv(name)

    def follow(page):
        names = {"__name__": "__main__"}
        for language, code in examples(page):
            if language == "python":
                exec(compile(code, f"an example in {page}", "exec"), names)
            else:
                run_sh(code)

    return follow


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page) and page != "docs/quickstart.md"])
def test_the_examples_run(page, follow):
    follow(page)


def test_the_quick_start_gives_the_results_that_it_shows(follow):
    follow("docs/quickstart.md")
    for row in pl.read_csv("verdicts.csv").select("id", "status", "duplicate_of", "related_to", "reason").rows():
        assert "|" + "".join(f" {cell} |" if cell else " |" for cell in row) in read("docs/quickstart.md")
    assert pl.read_parquet("clean.parquet")["id"].to_list() == ["a", "c", "d"]
    assert pl.read_ndjson("new.jsonl")["id"].to_list() == ["f"]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", read(page)), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_links_resolve(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", FENCED.sub("", read(page))):
        target = (ROOT / page).parent / path if path else ROOT / page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@pytest.mark.parametrize("readme", ["README.md", "README.zh.md"])
def test_the_readme_lists_every_page(readme):
    assert [page for page in PAGES if page.startswith("docs/") and f"({page})" not in read(readme)] == []


@pytest.mark.parametrize(("readme", "corpus"), [("README.md", "English news:"), ("README.zh.md", "Chinese news:")])
def test_the_readmes_quality_figures_are_the_measured_ones(readme, corpus):
    measured = read("docs/verdicts.md").partition(corpus)[2]
    header = row_of(measured, "| reprint").split("|")
    columns = [
        header.index(f" {name} ") for name in ("reprint dropped", "excerpt dropped", "figure kept", "negation kept")
    ]
    for shown, name in ("layered-dedup", "dedup |"), ("datasketch", "datasketch 0.8"), ("rensa", "rensa 0.8"):
        cells = row_of(measured, name).split("|")
        assert "|".join(cells[column] for column in columns) in row_of(read(readme), shown)


def row_of(text, start):
    """The first table row that begins so."""
    rows = [line for line in text.splitlines() if line.startswith(f"| {start}")]
    assert rows, f"no row begins with {start}"
    return rows[0]


def commands(command, name="dedup"):
    if hasattr(command, "commands"):
        return [found for word, own in command.commands.items() for found in commands(own, f"{name} {word}")]
    return [(name, command)]


def test_the_reference_has_every_command_with_exactly_its_options():
    page, flags = read("docs/cli.md"), re.compile(r"`(--?[a-z-]+)`")
    reading = set(flags.findall(page.partition("### Reading")[2].partition("###")[0]))
    for name, command in commands(get_command(app)):
        row = row_of(page, f"`{name}")
        listed = set(flags.findall(row)) | (reading if "[reading]" in row else set())
        listed -= {"--scheduler"} if "but for the scheduler" in row else set()
        real = {flag for option in command.params for flag in option.opts + option.secondary_opts if flag[0] == "-"}
        assert listed == real - {"--store"}, name
        assert ("--store" in real) == (name not in ("dedup run", "dedup demo"))


def test_the_reference_has_every_setting_with_its_default():
    page, defaults = read("docs/settings.md"), Config().flat()
    listed = dict(re.findall(r"^\| `(\w+\.\w+)` \| `?([^`|]*)", page, re.MULTILINE))
    assert listed == {key: json.dumps(value).strip('"') for key, value in defaults.items()}
    for name, values in PRESETS.items():
        assert f"| `{name}` | {' | '.join(map(str, values.values()))} |" in page


def test_the_reference_has_every_environment_variable():
    code = "".join(read(file) for package in ("dedup", "pipelines") for file in ROOT.glob(f"{package}/**/*.py"))
    listed = re.findall(r"`(DEDUP_\w+)`", read("docs/settings.md") + read("docs/dagster.md"))
    # The last one is how `dedup dashboard --read-only` tells its own server.
    assert set(re.findall(r"DEDUP_[A-Z_]+", code)) - set(listed) == {"DEDUP_READ_ONLY"}


def test_the_reference_has_every_member_of_store_and_every_field_of_its_results(tmp_path):
    page, store = read("docs/python.md"), dedup.Store(tmp_path)
    members = re.findall(r"^\| `(\w+)", page.partition("## Store")[2].partition("## Results")[0], re.MULTILINE)
    assert set(members) == {name for name in dir(store) if name[0] != "_"} - {"storage"}
    for name in "Ingested", "Deleted", "Exported", "Explanation", "Health", "Vacuumed":
        listed = row_of(page, f"`{name}`") + row_of(page, "`Verdict`") * (name == "Explanation")
        assert [f.name for f in dataclasses.fields(getattr(results, name)) if f"`{f.name}`" not in listed] == []
    assert [key for key in store.stats() if f"`{key}`" not in read("docs/cli.md").partition("### JSON")[2]] == []


def test_every_public_signature_can_be_inspected_though_some_types_load_late():
    methods = [member for name, member in vars(dedup.Store).items() if name[0] != "_" and callable(member)]
    assert all(inspect.signature(function).parameters for function in [dedup.run, dedup.unique, *methods])


def test_the_reference_has_every_table_and_the_columns_of_those_for_users(tmp_path):
    for_users, _, bookkeeping = read("docs/catalog.md").partition("own bookkeeping")
    tables = dedup.Store(tmp_path).query("SELECT name, column_names FROM (SHOW ALL TABLES)").rows()
    assert {"fingerprints", "clusters", "documents"} < {name for name, _ in tables}
    for name, columns in tables:
        if f"| `{name}` |" not in bookkeeping:
            assert [column for column in columns if f"`{column}`" not in row_of(for_users, f"`{name}` |")] == []
