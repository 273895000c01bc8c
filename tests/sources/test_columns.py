from datetime import UTC, date, datetime

import polars as pl
import pytest

from dedup.errors import DedupError
from dedup.sources import Reading, parse_day, read

DAY = date(2027, 1, 5)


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


@pytest.mark.parametrize(
    "value",
    [
        *["2027-01-05", "2027/1/5", "2027.01.05", " 20270105 ", "20270105231500", "2027年1月5日", "２０２７－１－５"],
        *[
            "2027年01月05日 星期二 下午3:05",
            "2027年1月5日10时30分",
            "2027-01-05T23:30:00.123-08:00",
            "20270105T101500Z",
        ],
        *["2027-01-05 01:00:00 +0800", "5 Jan 2027", "January 5th, 2027 at 3:04 PM", "05-Jan-27", "1799150400"],
        *["Tue, 05 Jan 2027 18:04:24 GMT", "Tue Jan  5 18:04:24 UTC 2027", "Tue Jan 05 18:04:24 +0000 2027"],
        *[20270105, 1799150400, 1799150400.5, 1799150400000, 46392, DAY, datetime(2027, 1, 5, 23, tzinfo=UTC)],
    ],
)
def test_dates_are_read_in_their_usual_spellings(values, value):
    assert values([{"text": "a", "date": value}, {"text": "b", "date": None}], "days") == [DAY, None]


def test_a_moment_counts_for_the_day_in_its_own_zone(values):
    moment = pl.Series([datetime(2027, 1, 5, 1)]).dt.replace_time_zone("Asia/Shanghai")
    assert values(pl.DataFrame({"text": "a", "date": moment}), "days") == [DAY]


def test_an_ambiguous_date_needs_a_format(values, refusal):
    rows = [{"text": "a", "date": "25/12/2026"}, {"text": "b", "date": "05/01/2027 10:00"}]
    assert "row 2: the date '05/01/2027 10:00' in 'date' is ambiguous" in refusal(rows)
    for form in ("%d/%m/%Y", "%d/%m/%Y %H:%M"):
        assert values(rows[1:], "days", date_format=form) == [DAY]
    assert "row 1: '25/12/2026' in 'date' is not a date of the form" in refusal(rows, date_format="%m/%d/%Y")
    assert "row 1" in refusal([{"text": "a", "date": "05/01/27"}], date_format="%d/%m/%Y")


@pytest.mark.parametrize("value", ["yesterday", "2027-02-30", "2027", "12", "10:30"])
def test_an_unreadable_date_names_both_remedies(values, refusal, value):
    rows = [{"text": "a", "time": value}]
    assert "--date-format, or pass --date none" in refusal(rows)
    assert values(rows, date="none") == ["a"]


def test_a_partition_is_a_day():
    assert parse_day("2027-01-05") == parse_day("2027年1月5日") == parse_day(datetime(2027, 1, 5, 9)) == DAY
    for value in ("01/05/2027", "soon", ""):
        with pytest.raises(DedupError, match="YYYY-MM-DD"):
            parse_day(value)


def test_urls_lose_what_varies_between_visits(values):
    urls = ["HTTPS://www.A.com/Path/?utm_source=x&p=2&gclid=y#top", "http://a.com/?utm_medium=x", " ", None]
    assert values([{"text": "a", "url": url} for url in urls], "urls") == ["a.com/Path?p=2", "a.com", None, None]
