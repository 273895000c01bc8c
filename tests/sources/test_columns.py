import polars as pl
import pytest

from dedup.sources import Reading, read


def roles(names, **reading):
    (batch,) = read([dict.fromkeys(names, "2027-01-05")], Reading(**reading))
    return batch.text_column, batch.id_column, batch.days is not None, batch.urls is not None


def test_columns_are_found_by_their_usual_names():
    assert roles([" Doc ID ", "CONTENT", "title", "publishedAt", "Link"]) == ("CONTENT", " Doc ID ", True, True)
    assert roles(["编号", "标题", "正文", "发布时间", "链接"]) == ("正文", "编号", True, True)
    assert roles(["anything"]) == ("anything", None, False, False)


def test_a_single_other_column_is_the_text_only_if_it_holds_words(saved, values, refusal):
    assert values(saved("a.csv", "id,headline\n1,Rain\n")) == ["Rain"]
    assert "no text column among id, views" in refusal(saved("b.csv", "id,views\n1,1200\n"))


def test_the_wordiest_column_is_suggested_as_the_text(refusal):
    message = refusal([{"title": "Rain", "story": "It rained all day.", "url": "example.com/a-long-address-for-it"}])
    assert message == "the data: no text column among title, story, url. Name one with --text story."


def test_flags_name_columns_or_switch_them_off():
    assert roles(["id", "text", "Story", "date"], text="story", id="none", date="none") == ("Story", None, False, False)


@pytest.mark.parametrize(
    ("names", "reading", "expected"),
    [
        (["content", "body"], {}, "--text content"),
        (["text", "doc_id", "chunk_id"], {}, "--id"),
        (["text", "id"], {"date": "when"}, "no column 'when'"),
    ],
)
def test_a_doubtful_choice_names_the_flag(refusal, names, reading, expected):
    assert expected in refusal([dict.fromkeys(names, "x")], **reading)


def test_ids_become_text_as_typed(values):
    assert values(pl.DataFrame({"id": [7.0, 1.5, 1e15], "text": "a"}), "ids") == ["7", "1.5", "1000000000000000"]
    assert values([{"id": value, "text": "a"} for value in ("007", 8, 9.0)], "ids") == ["007", "8", "9"]
