import gzip

from dedup.sources import read


def test_text_files_share_a_batch_with_their_paths_as_ids(saved, tmp_path):
    saved("a.txt", "one\ntwo")
    saved("sub/b.md", "三".encode("utf-16"))
    (batch,) = read(tmp_path)
    assert batch.ids.to_pylist() == ["a.txt", "sub/b.md"]
    assert batch.texts.to_pylist() == ["one\ntwo", "三"]


def test_text_files_of_one_name_get_different_ids(saved, values):
    assert len(set(values([saved("a/x.txt", "one"), saved("b/x.txt", "two")], "ids"))) == 2


def test_a_lone_text_file_is_one_document_unless_lines_are_asked_for(saved, values, caplog):
    path = saved("a.txt", "one, two\n\nthree\n")
    assert values(path) == ["one, two\n\nthree\n"]
    assert "--text line" in caplog.text
    assert values(path, text="line") == ["one, two", "three"]


def test_unicode_text_from_excel_is_a_table(saved, values):
    assert values(saved("a.txt", "编号\t正文\r\n007\t你好\r\n".encode("utf-16")), "ids") == ["007"]


def test_prose_with_tabs_or_commas_is_no_table(saved, values, tmp_path):
    texts = ["Dear Ann,\n\tIt rained, and rained.\n", "a\tb\n1\t2\n"]
    saved("a.txt", texts[0])
    saved("b.txt", texts[1])
    assert values(tmp_path) == texts
    assert values(tmp_path / "a.txt") == texts[:1]


def test_text_files_and_tables_are_read_in_name_order(saved, values, tmp_path):
    saved("1.txt", "one")
    saved("2.csv", "text\ntwo\n")
    saved("3.md.gz", gzip.compress(b"three"))
    saved("4.txt", "")
    assert values(tmp_path) == ["one", "two", "three", ""]


def test_lines_keep_their_numbers_across_blocks(saved, refusal, small_blocks):
    assert "line 401:" in refusal(saved("a.txt", b"some text\r\n\r\n" * 200 + b"\xff"), text="line")


def test_an_undecodable_file_can_be_set_aside(saved, values, tmp_path):
    saved("in/a.txt", "中文".encode("gbk"))
    saved("in/b.txt", "中文")
    assert values(tmp_path / "in", "ids", skip_bad=tmp_path / "bad.jsonl") == ["b.txt"]
    assert "a.txt" in (tmp_path / "bad.jsonl").read_text()
