import os
import subprocess
import sys

import pytest

from dedup import cache


def forget():
    for function in (cache.cache_folder, cache._source, cache._imports, cache.source_digest, cache.module_folder):
        function.cache_clear()


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes a module of a stand-in package, which has a cache of its own."""

    def write(name, source):
        path = tmp_path / "dedup" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(source)
        forget()

    monkeypatch.setattr(cache, "_ROOT", tmp_path)
    monkeypatch.setenv("DEDUP_CACHE", str(tmp_path / "cache"))
    for name in ("__init__.py", "index/__init__.py", "index/bloom.py", "index/cuckoo.py", "top.py"):
        write(name, "")
    yield write
    forget()


@pytest.mark.parametrize(
    ("statement", "edited"),
    [
        ("from dedup.index.cuckoo import add", "index/cuckoo.py"),
        ("from dedup.index import bloom, cuckoo", "index/cuckoo.py"),
        ("from dedup.index import (\n    bloom,\n    cuckoo as filters,\n)", "index/cuckoo.py"),
        ("import dedup.index.cuckoo", "index/cuckoo.py"),
        ("from dedup.index import LIMIT", "index/__init__.py"),
    ],
)
def test_the_digest_follows_every_style_of_import(write, statement, edited):
    write("top.py", statement)
    before = cache.source_digest("dedup.top")
    write(edited, "LIMIT = 2")
    assert cache.source_digest("dedup.top") != before


def test_the_digest_follows_chains_and_circles_of_imports_and_nothing_else(write):
    write("top.py", "from dedup.index import bloom")
    write("index/bloom.py", "from dedup import far, top")
    write("far.py", "")
    before = cache.source_digest("dedup.top")
    write("index/cuckoo.py", "LIMIT = 2")
    assert cache.source_digest("dedup.top") == before
    write("far.py", "LIMIT = 2")
    assert cache.source_digest("dedup.top") != before


def test_a_new_version_removes_only_versions_that_have_long_gone_unused(write):
    def version(source):
        write("top.py", source)
        return cache.module_folder("dedup.top")

    unused, used = version("A = 1"), version("A = 2")
    foreign = unused.with_name("dedup.top-notes")
    foreign.mkdir()
    for folder in (unused, used, foreign):
        os.utime(folder, (0, 0))
    version("A = 2")
    assert version("A = 3").exists()
    assert (unused.exists(), used.exists(), foreign.exists()) == (False, True, True)


def test_a_cached_file_is_made_once_and_never_left_half_written(write):
    def fail(path):
        path.write_text("half")
        raise OSError

    with pytest.raises(OSError):
        cache.cached_file("table", fail)
    cache.cached_file("table", lambda path: path.write_text("whole"))
    assert cache.cached_file("table", fail).read_text() == "whole"


def test_a_cache_that_cannot_be_written_gives_way_to_a_temporary_one(write, tmp_path, monkeypatch):
    monkeypatch.setenv("DEDUP_CACHE", str(tmp_path / "dedup" / "top.py" / "cache"))
    assert cache.cached_file("table", lambda path: path.write_text("whole")).read_text() == "whole"


def test_a_second_process_loads_a_kernel_without_the_compiler(tmp_path):
    script = """
import sys
from dedup.text.texts import Texts
print(Texts.from_strings(["copied"]).to_arrow()[0], "numba.np.linalg" in sys.modules)
"""
    environment = os.environ | {"DEDUP_CACHE": str(tmp_path)}
    runs = [subprocess.check_output([sys.executable, "-c", script], env=environment, text=True) for _ in range(2)]
    assert runs == ["copied True\n", "copied False\n"]
