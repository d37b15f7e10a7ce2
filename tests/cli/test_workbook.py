"""The workbook, as another library reads it."""

from zipfile import ZipFile, ZipInfo

import numpy as np
import openpyxl
import pandas as pd
import pytest

import cisomics as co
from cisomics._cli import workbook
from cisomics._cli.results import Table

NAMES = ["MARCH1", "SEPT2", "1-Mar", "2310009E13", "007", "=1+1", "{=SUM(A1)}", "@A", "+1", "-1", "TRUE", "#N/A"]
NAMES += ["https://example.org", "<r><t>rich</t></r>", "a & b", " padded ", "β-catenin"]


def written(tmp_path, **tables):
    workbook.write_workbook(tmp_path / "book.xlsx", {name: Table("", rows) for name, rows in tables.items()})
    return openpyxl.load_workbook(tmp_path / "book.xlsx")


def test_a_name_never_becomes_a_date_a_number_or_a_formula(tmp_path):
    table = pd.DataFrame({"gene": NAMES, "=sample": pd.Categorical(NAMES)})
    sheet = written(tmp_path, genes=table)["genes"]
    assert list(sheet.values) == [("gene", "=sample"), *zip(NAMES, NAMES, strict=True)]
    cells = [cell for row in sheet.rows for cell in row]
    assert {(cell.data_type, cell.number_format, cell.hyperlink) for cell in cells} == {("s", "@", None)}


def test_numbers_flags_and_gaps_keep_their_kind(tmp_path):
    table = pd.DataFrame(
        {
            "p": [1e-300, np.nan, np.inf],
            "n": [1, 2, 3],
            "called": pd.array([True, None, False]),
            "why": [None, "no gene", np.nan],
        }
    )
    rows = list(written(tmp_path, table=table)["table"].values)[1:]
    assert rows == [(1e-300, 1, True, None), (None, 2, None, "no gene"), ("inf", 3, False, None)]


def test_a_table_that_is_too_large_keeps_its_calls_and_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "_MOST_CELLS", 100)
    table = pd.DataFrame({"row": range(80), "significant": np.arange(80) % 10 == 9})
    book = written(tmp_path, calls=table, plain=table.rename(columns={"significant": "flag"}), whole=table[:50])
    assert [row[0] for row in book["calls"].iter_rows(values_only=True)][1:] == list(range(9, 80, 10))
    assert [(row[2], row[3] and "of 80" in row[3]) for row in book["Contents"].iter_rows(values_only=True)][1:] == [
        (8, True),
        (50, True),
        (50, None),
    ]


def test_any_key_makes_a_sheet(tmp_path):
    names = ["a" * 40, "a" * 41, "x[1]:*?", "X_1____", "contents"]
    assert len(written(tmp_path, **dict.fromkeys(names, pd.DataFrame({"a": []}))).sheetnames) == 6


def test_the_sheets_hold_what_get_gives(command, fitted, tmp_path):
    fitted.copy().write(tmp_path / "cohort.h5mu")
    assert command("report cohort.h5mu")[0] == 0
    sheets = pd.read_excel(tmp_path / "results.xlsx", sheet_name=None, engine="openpyxl")
    assert list(sheets) == ["Contents", *sheets["Contents"]["Sheet"]]
    for name in ("cocoa", "methylmix", "iprofun", "iprofun_cascade"):
        expected = getattr(co.get, name)(fitted)
        assert list(sheets[name]) == list(expected)
        numbers = expected.select_dtypes("number")
        np.testing.assert_allclose(sheets[name][numbers.columns], numbers, rtol=1e-14)
    assert sheets["gene_evidence"]["gene"].tolist() == co.get.gene_evidence(fitted).index.tolist()


# Excel gives its parts the first of these dates, and LibreOffice the day of saving.
@pytest.mark.parametrize("day", [(1980, 1, 1), (2027, 1, 4)])
def test_a_workbook_saved_again_with_the_same_properties_is_the_users(tmp_path, day):
    written(tmp_path, genes=pd.DataFrame({"gene": ["TP53"]}))
    with ZipFile(tmp_path / "book.xlsx") as ours, ZipFile(tmp_path / "saved.xlsx", "w") as saved:
        for name in ours.namelist():
            saved.writestr(ZipInfo(name, (*day, 0, 0, 0)), ours.read(name).replace(b"TP53", b"mine"))
    assert [workbook.is_own_workbook(tmp_path / name) for name in ("book.xlsx", "saved.xlsx")] == [True, False]


def test_a_workbook_from_the_users_own_script_is_theirs(tmp_path):
    pd.DataFrame({"gene": ["TP53"]}).to_excel(tmp_path / "mine.xlsx", engine="xlsxwriter")
    assert not workbook.is_own_workbook(tmp_path / "mine.xlsx")
