import pytest

TEXT = "中文 text " * 30
FILES = {
    "a.csv": f"\ntext\n{TEXT}\n",
    "a.jsonl": f'\n\n{{"text": "{TEXT}"}}\n',
    "a.json": f'[\n\n{{"text": "{TEXT}"}}]',
    "a.md": f"\n\n{TEXT}",
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_byte_order_mark_decides_the_encoding(saved, values, small_blocks, name, encoding):
    path = saved(name, f"\ufeff{FILES[name]}".encode(encoding))
    assert [text.lstrip("\n") for text in values(path) + values(path, encoding="gbk")] == [TEXT, TEXT]


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("encoding", ["gbk", "big5"])
def test_another_encoding_must_be_named(saved, values, refusal, small_blocks, name, encoding):
    path = saved(name, FILES[name].encode(encoding))
    assert f"{name}, line 3: bytes that are not valid" in refusal(path)
    assert "--encoding" in refusal(path)
    assert [text.lstrip("\n") for text in values(path, encoding=encoding)] == [TEXT]


@pytest.mark.parametrize("name", FILES)
def test_utf16_without_its_mark_is_refused(saved, refusal, name):
    assert "--encoding" in refusal(saved(name, FILES[name].encode("utf-16-le")))


@pytest.mark.parametrize("invalid", [b"\xed\xa0\xbd", b"\xc0\x80", b"\xe4\xb8"])
def test_surrogates_and_overlong_or_cut_characters_are_not_utf8(saved, refusal, invalid):
    assert "line 3: bytes that are not valid" in refusal(saved("a.csv", b"text,note\na,b\nc," + invalid))
