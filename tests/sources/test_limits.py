import pytest

from dedup.sources import read
from dedup.sources.batch import BATCH_ROWS, MAX_DOCUMENT_BYTES

FORMS = {"a.csv": "text\n%s\n", "a.jsonl": '{"text": "%s"}\n', "a.json": '[{"text": "%s"}]', "a.txt": "%s"}


@pytest.mark.parametrize("name", FORMS)
def test_a_document_may_reach_the_limit_but_not_pass_it(saved, refusal, name):
    text = "x" * MAX_DOCUMENT_BYTES
    assert [len(it.as_py()) for batch in read(saved(name, FORMS[name] % text)) for it in batch.texts] == [len(text)]
    assert "the text is over the limit of 16 MB" in refusal(saved(name, FORMS[name] % (text + "x")))


def test_a_document_over_the_limit_can_be_set_aside(values, tmp_path):
    assert values(["a", "x" * (MAX_DOCUMENT_BYTES + 1), "b"], skip_bad=tmp_path / "bad.jsonl") == ["a", "b"]


def test_a_line_without_end_is_refused(saved, refusal, small_blocks, monkeypatch):
    monkeypatch.setattr("dedup.sources.blocks.MAX_ROW_BYTES", 1 << 20)
    assert "a line is over the limit of 1 MB" in refusal(saved("a.csv", "text\n" + "x" * (2 << 20)))


@pytest.mark.parametrize(("name", "head", "row"), [("a.csv", "text\n", "a\n"), ("a.jsonl", "", '{"text": "a"}\n')])
def test_many_short_rows_come_in_bounded_batches(saved, name, head, row):
    sizes = [len(batch) for batch in read(saved(name, head + row * 150_000))]
    assert sum(sizes) == 150_000
    assert max(sizes) <= BATCH_ROWS
