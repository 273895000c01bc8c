import csv
import gzip
import io
import random

import pyarrow as pa
import pytest

CLEAN = 'id,text\n007,"one, ""two""\nthree"\n8,#中文\n'
ROWS = [{"id": "007", "text": 'one, "two"\nthree'}, {"id": "8", "text": "#中文"}]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.rstrip(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        'id;text\r\n007;"one, ""two""\nthree"\r\n8;#中文\r\n',
        'id\ttext\n007\t"one, ""two""\nthree"\n8\t#中文\n',
        'Report, January\n\n id , text \n007,"one, ""two""\nthree"\n\n,\n , \n8,#中文\n',
        'id,text\n007,"one, ""two""\nthree"\n,\n8,#中文\n',
        'id,text,,\n007,"one, ""two""\nthree",,\n8,#中文,,\n',
        'id,text\n007,"one, ""two""\nthree"\n\ufeffid,text\n8,#中文\n',
        'id, text\n007, "one, ""two""\nthree"\n8, #中文\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(saved, values, content):
    assert values(saved("a.csv", content), "rows") == ROWS


def test_compressed_files_are_read(saved, values):
    assert values(saved("a.csv.gz", gzip.compress(CLEAN.encode())), "rows") == ROWS
    assert values(saved("a.csv.zst", pa.compress(CLEAN.encode(), "zstd", asbytes=True)), "rows") == ROWS


def test_a_truncated_gzip_file_is_refused(saved, refusal):
    assert "a.csv.gz: damaged, cut short" in refusal(saved("a.csv.gz", gzip.compress(CLEAN.encode())[:-12]))


def test_gbk_needs_its_encoding_named(saved, values, refusal):
    path = saved("a.csv", CLEAN.encode("gbk"))
    assert "a.csv, line 4" in refusal(path)
    assert "--encoding gbk" in refusal(path)
    assert values(path, "rows", encoding="gbk") == ROWS
    assert "Unknown encoding" in refusal(path, encoding="klingon")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('id,text\n1,"a\nb"\n2,b,c\n', "line 4: the row does not have the header's 2 columns"),
        ("id,text\n1,a\n2\n", "line 3: the row does not have"),
        ('id,text\n1,"open\n2,b\n', "line 2: a quote is not closed"),
        ('id,text\n1,"open\n2,"b"\n3,c\n', "line 2: a quote is not closed"),
        ('id,text\n\n1,"a\nb"\n\n,\n ,c\n', "line 7: no id in 'id'"),
        ("id,text\n1.23457E+17,a\n", "line 2: the id in 'id' is a number that has lost digits"),
        ("text,id,text\na,1,b\n", "line 1: more than one column is named 'text'"),
        ("The rain in Spain stays on the plain.\nSo it does.\n", "not a header"),
        ("id,text\n1,a\n".encode("utf-16-le"), "--encoding"),
    ],
)
def test_a_broken_table_is_refused_by_line(saved, refusal, content, expected):
    assert expected in refusal(saved("a.csv", content))


def test_commas_in_a_table_of_one_column_are_text(saved, values):
    assert values(saved("a.csv", 'text\nwell, yes\n"a, b"\ncomment\n')) == ["well, yes", "a, b", "comment"]


def test_unquoted_tsv_keeps_its_quotation_marks(saved, values):
    assert values(saved("a.tsv", 'id\ttext\n1\t"No," she said\n2\t5" disk\n')) == ['"No," she said', '5" disk']


def test_a_value_that_is_a_usual_name_is_not_taken_for_the_header(saved, values):
    assert values(saved("a.csv", "story,kind\nfirst,review\n"), text="story") == ["first"]
    assert values(saved("b.csv", "text,kind,per\nfirst,review,day\n")) == ["first"]


@pytest.mark.parametrize("content", ["id,text\n", "id,text", "", "\n\n"])
def test_a_file_without_rows_is_empty(saved, values, content):
    assert values(saved("a.csv", content)) == []


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_rows_survive_any_cut_between_blocks(saved, values, refusal, small_blocks, end):
    pieces = ["a", '"', ",", end, "中", "b c"]
    draw = random.Random(1)
    texts = ["x" + "".join(draw.choices(pieces, k=draw.randrange(40))) for _ in range(200)]
    out = io.StringIO()
    csv.writer(out, lineterminator=end).writerows([("id", "text"), *enumerate(texts)])
    assert values(saved("a.csv", out.getvalue())) == texts
    assert f"line {out.getvalue().count(end) + 1}:" in refusal(saved("b.csv", out.getvalue() + ",no id"))


@pytest.mark.parametrize("filler", ["", ",", " ,\u3000", '"",""', "id,text", "\ufeffid,text", "\x1a"])
def test_a_row_without_content_is_passed_over(saved, values, filler):
    assert values(saved("a.csv", f"id,text\n1,a\n{filler}\n2,b\n{filler}")) == ["a", "b"]


def test_a_row_larger_than_a_piece_is_read_whole(saved, values):
    text = "long, long\n" * 100_000
    assert values(saved("a.csv", f'id,text\n1,a\n2,"{text}"\n3,b\n')) == ["a", text, "b"]


def test_a_header_below_many_blank_rows_is_not_taken_for_an_empty_file(saved, refusal):
    assert "no header in the first 30 rows" in refusal(saved("a.csv", "\n" * 40 + CLEAN))


def test_the_bulk_check_accepts_only_what_the_patterns_do(saved, values, tmp_path, monkeypatch):
    draw = random.Random(2)
    pieces = ["a", "b", '"', '""', '"a"', ",", ",", " ", "\n", "\n", "\r\n", "a,b\n", '"a\n",b\n']
    files = [saved(f"in/{at}.csv", "text,x\n" + "".join(draw.choices(pieces, k=at % 7))) for at in range(300)]
    in_bulk = values(files, "rows", skip_bad=tmp_path / "bulk.jsonl")
    monkeypatch.setattr("dedup.sources.csv_rows.RowParser._in_bulk", lambda *_: None)
    assert values(files, "rows", skip_bad=tmp_path / "patterns.jsonl") == in_bulk
    assert (tmp_path / "bulk.jsonl").read_text() == (tmp_path / "patterns.jsonl").read_text()
