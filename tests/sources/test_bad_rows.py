import json

BROKEN = b'id,text,date\n1,a,\n2,b,c,d\n3,"open,\n,no id,\n5,\xff,\n6,late,soon\n7,z,2027-01-05\n'


def test_broken_rows_are_set_aside_with_one_warning(saved, values, tmp_path, caplog):
    aside = tmp_path / "bad.jsonl"
    assert values(saved("a.csv", BROKEN), skip_bad=aside) == ["a", "z"]
    entries = {entry["place"]: entry["row"] for entry in map(json.loads, aside.read_text().splitlines())}
    assert sorted(entries) == ["line 3", "line 4", "line 5", "line 6", "line 7"]
    assert entries["line 3"] == "2,b,c,d"
    assert len(caplog.records) == 1
    assert "Set 5 broken row(s) aside" in caplog.text


def test_rows_set_aside_earlier_are_kept(values, tmp_path):
    aside = tmp_path / "bad.jsonl"
    assert values(["\ud83d"], skip_bad=aside) == []
    assert values(["a", "\ud83e"], skip_bad=aside) == ["a"]
    assert [json.loads(line)["row"]["text"] for line in aside.read_text().splitlines()] == ["\ud83d", "\ud83e"]


def test_no_other_file_is_written_to(saved, refusal):
    path = saved("a.csv", BROKEN)
    assert "one of the inputs" in refusal(path, skip_bad=path)
    assert "something other" in refusal(path, skip_bad=saved("notes.jsonl", "mine"))
    assert path.read_bytes() == BROKEN


def test_a_column_without_any_date_is_not_set_aside(refusal, tmp_path):
    assert "--date none" in refusal([{"text": "a", "time": "slow"}] * 3, skip_bad=tmp_path / "bad.jsonl")
