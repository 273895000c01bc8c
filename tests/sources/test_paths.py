from datetime import date

import polars as pl
import pytest

from dedup.errors import DedupError
from dedup.sources import files, inbox, read


def test_a_folder_is_read_in_natural_order_without_its_litter(saved, tmp_path, values):
    for name in ["part-10.csv", "part-2.csv", ".hidden.csv", "~$lock.xlsx", "_SUCCESS", "a.csv.tmp", "README.md"]:
        saved(name, f"text\n{name}\n")
    saved("_temporary/0/part-3.csv", "text\nunfinished\n")
    assert values(tmp_path) == ["part-2.csv", "part-10.csv"]
    assert values(f"{tmp_path}/**/*.csv") == ["part-2.csv", "part-10.csv"]


def test_a_source_has_one_name_however_it_is_reached(saved, tmp_path):
    path = saved("day/a[1].csv", "text\na\n")
    assert [batch.source for source in (path, tmp_path) for batch in read(source)] == ["a[1].csv"] * 2


def test_strings_are_paths_only_if_all_name_files(saved, values):
    path = saved("a.csv", "text\ninside\n")
    assert files([str(path), str(path)]) == [path]
    assert values([str(path), "x" * 5000]) == [str(path), "x" * 5000]
    assert files(["text"]) == files([]) == files(pl.DataFrame()) == []


@pytest.mark.parametrize(
    ("name", "expected"),
    [("gone.csv", "no such file"), ("*.csv", "no such file"), ("a.pdf", "unknown format"), ("", "no files to read")],
)
def test_a_path_with_nothing_to_read_is_refused(saved, tmp_path, refusal, name, expected):
    saved("a.pdf", "%PDF")
    assert expected in refusal(tmp_path / name)


@pytest.mark.parametrize("name", ["a.parquet", "a.xlsx"])
def test_a_damaged_file_is_named(saved, refusal, name):
    assert name in refusal(saved(name, "id,text\n1,a\n"))


def test_progress_rises_to_one(saved, tmp_path):
    saved("a.csv", "text\na\n")
    saved("b.csv", "text\nb\n")
    seen = []
    list(read(tmp_path, progress=seen.append))
    assert seen == [0.5, 1.0, 1.0]


@pytest.mark.parametrize("pattern", ["", "/*"])
def test_an_entry_that_cannot_be_examined_is_not_passed_over(saved, tmp_path, refusal, pattern):
    saved("a.csv", "text\na\n")
    # Permissions would not stop root, but a name over the limit does.
    (tmp_path / "more").symlink_to("n" * 300)
    assert "more: File name too long" in refusal(f"{tmp_path}{pattern}")


def test_a_day_that_cannot_be_examined_is_not_taken_for_an_empty_one(tmp_path):
    (tmp_path / "2027-01-05").symlink_to("n" * 300)
    with pytest.raises(DedupError, match="too long"):
        inbox.files(tmp_path, date(2027, 1, 5))
