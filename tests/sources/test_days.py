from datetime import UTC, date, datetime

import polars as pl
import pytest

from dedup.errors import DedupError
from dedup.sources import parse_day

DAY = date(2027, 1, 5)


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


def test_one_column_can_mix_spellings_and_gaps(saved, values):
    dates = ["2027-01-05 23:59:59", "N/A", "2027年2月3日", "", "1799150400", "13/01/2027", "01/13/2027", "2027-01-05"]
    path = saved("a.csv", "text,date\n" + "".join(f"a,{it}\n" for it in dates))
    assert values(path, "days") == [DAY, None, date(2027, 2, 3), None, DAY, date(2027, 1, 13), date(2027, 1, 13), DAY]


def test_a_date_column_may_be_empty(saved, values):
    assert values(saved("a.csv", "text,date\na,\n"), "days") == [None]
    assert values([{"text": "a", "date": None}], "days") == [None]


def test_an_impossible_moment_is_named_by_line(saved, refusal):
    path = saved("a.csv", "text,date\na,2027-01-05 10:00\nb,2027-13-05 10:00\n")
    assert "line 3: '2027-13-05 10:00' in 'date' is not a date" in refusal(path)


def test_an_ambiguous_date_is_never_set_aside(refusal, tmp_path):
    assert "ambiguous" in refusal([{"text": "a", "date": "05.01.2027"}], skip_bad=tmp_path / "bad.jsonl")


def test_a_format_that_cannot_work_is_refused(refusal):
    assert "--date-format" in refusal([{"text": "a", "date": "05.01.2027"}], date_format="%Q")
