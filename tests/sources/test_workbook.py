from datetime import date

import pytest
import xlsxwriter


@pytest.fixture
def workbook(tmp_path):
    def save(top=0, left=0, **sheets):
        with xlsxwriter.Workbook(tmp_path / "a.xlsx", {"default_date_format": "yyyy-mm-dd"}) as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for at, row in enumerate(rows):
                    sheet.write_row(top + at, left, row)
        return tmp_path / "a.xlsx"

    return save


@pytest.mark.parametrize("corner", [(0, 0), (2, 1)])
def test_a_sheet_is_read_as_it_is_shown(workbook, values, corner):
    rows = [["News"], [], [" ID", "正文", "date", "n"], [7, "一", date(2027, 1, 5), 1], [], ["007", 12, "2027/1/6", 2]]
    path = workbook(*corner, news=rows)
    assert values(path, "ids") == ["7", "007"]
    assert values(path) == ["一", "12"]
    assert values(path, "days") == [date(2027, 1, 5), date(2027, 1, 6)]
    assert [repr(row["n"]) for row in values(path, "rows")] == ["1", "2"]


def test_every_sheet_with_a_text_column_is_read(workbook, values, caplog):
    path = workbook(
        cover=[["About this file"]], one=[["text"], ["a"]], blank=[], none=[["text"]], two=[["正文"], ["b"]]
    )
    assert values(path) == ["a", "b"]
    assert "cover" in caplog.text


@pytest.mark.parametrize("top", [0, 3])
def test_a_bad_row_is_named_by_its_number_in_the_sheet(workbook, refusal, top):
    path = workbook(top, news=[["id", "text"], [1, "a"], [], [None, "b"]])
    assert f"sheet news, row {top + 4}: no id" in refusal(path)
