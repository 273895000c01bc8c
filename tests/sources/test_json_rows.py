import json

import pytest

RECORDS = [{"id": "007", "text": "中文\u2028one"}, {"id": "8", "text": "two"}]
# Enough rows that what follows is parsed in bulk.
MANY = [{"id": at, "text": f"t{at}", "score": 0.5, "seen": "2027-01-05", "meta": {"a": [1]}} for at in range(500)]


def lines(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


@pytest.mark.parametrize(
    "content",
    [
        lines(RECORDS),
        "\n" + lines(RECORDS).replace("\n", "\r\n\r\n"),
        lines(RECORDS).encode("utf-16"),
        json.dumps(RECORDS),
        json.dumps(RECORDS, indent=2),
        "".join(json.dumps(record, indent=2) for record in RECORDS),
        json.dumps({"count": 2, "items": RECORDS}),
        json.dumps({"count": 2, "items": RECORDS}, indent=2),
    ],
)
def test_records_read_the_same_however_they_were_saved(saved, values, content):
    assert values(saved("a.json", content), "rows") == RECORDS


def test_bulk_rows_keep_their_values(saved, values):
    assert values(saved("a.jsonl", lines(MANY)), "rows") == MANY


def test_an_array_survives_any_cut_between_reads(saved, values, small_blocks):
    assert values(saved("a.json", json.dumps(MANY, indent=1)), "rows") == MANY


@pytest.mark.parametrize(
    ("extra", "expected"),
    [
        ({"late": "here"}, {"late": "here"}),
        ({"id": 2**70 + 1}, {"id": str(2**70 + 1)}),
        ({"id": "007"}, {"id": "007"}),
        ({"score": 2**60 + 1}, {"score": str(2**60 + 1)}),
        ({"seen": {"by": "me"}}, {"seen": '{"by": "me"}'}),
        ({"meta": {"a": [2], "b": True}}, {"meta": {"a": [2], "b": True}}),
    ],
)
def test_a_late_key_or_type_loses_nothing(saved, values, extra, expected):
    rows = values(saved("a.jsonl", lines([*MANY, MANY[0] | extra])), "rows")
    assert len(rows) == 501
    assert rows[-1] == MANY[0] | expected


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"id": 1, "text": "cut', "not valid JSON"),
        (b'{"id": 1, "text": "\\ud83d"}', "half a character"),
        (b'{"id": 1, "text": "\xd6\xd0"}', "bytes that are not valid"),
        (b'{"id": 1, "text": "a", "text": "b"}', "not valid JSON (the key 'text' is there twice)"),
        (b'{"text": "a"}', "no id"),
        (b"null", "no id"),
        (b"[1]", "a value of type list"),
        (b"[" * 100_000, "not valid JSON"),
        (b'{"id": 1, "text": "a", "deep": %b1%b}' % (b"[" * 3000, b"]" * 3000), "a value is nested too deeply"),
    ],
    ids=range(9),
)
@pytest.mark.parametrize("before", [1, 500])
def test_a_broken_line_is_named(saved, refusal, before, line, cause):
    path = saved("a.jsonl", lines(MANY[:before]).encode() + line + b"\n" + lines(MANY[:1]).encode())
    assert f"a.jsonl, line {before + 1}: {cause}" in refusal(path)


def test_nesting_is_read_up_to_its_limit_and_set_aside_past_it(saved, values, tmp_path):
    rows = "".join(f'{{"text": "{depth}", "deep": {"[" * depth}1{"]" * depth}}}\n' for depth in (500, 501))
    assert values(saved("a.jsonl", rows), skip_bad=tmp_path / "bad.jsonl") == ["500"]
    assert json.loads((tmp_path / "bad.jsonl").read_text())["place"] == "line 2"


def test_a_truncated_array_is_refused(saved, refusal):
    assert "line 3: not valid JSON" in refusal(saved("a.json", '[\n{"text": "a"},\n{"text": "b"}'))


def test_an_id_that_only_later_rows_have_is_refused(saved, refusal):
    assert "--id none" in refusal(saved("a.jsonl", lines([{"text": "a"}] * 500 + [{"id": 1, "text": "b"}])))


def test_text_under_two_keys_is_refused(saved, refusal):
    assert "line 2: 'text' is empty but 'body'" in refusal(saved("a.jsonl", lines([{"text": "a"}, {"body": "b"}])))


def test_an_object_that_could_be_a_document_or_hold_some_is_refused(saved, values, refusal):
    path = saved("a.json", json.dumps({"message": "ok", "data": RECORDS}))
    assert "in the outer object or in the rows under 'data'" in refusal(path)
    assert values(path, "rows", text="text") == RECORDS
    assert values(saved("b.json", json.dumps({"text": "a", "authors": [{"name": "b"}]}))) == ["a"]
