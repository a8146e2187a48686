from decimal import Decimal

import pytest

from roundproof_analysis.reconciliation.book.amounts import readings_of
from tests.analysis.reconciliation.nights import HEADER, Night, usual_game, workbook


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("-1,234.50", "-1234.5"),
        ("1.234,50", "1234.5"),
        ("1\u202f234,5", "1234.5"),
        ("1’234.50", "1234.5"),
        ("12,34,567.00", "1234567"),
        ("1.234.567", "1234567"),
        ("0,125", "0.125"),
        ("($10.50)", "-10.5"),
        ("10.50-", "-10.5"),
        ("−10,50 USD", "-10.5"),
        ("+.5", "0.5"),
        ("-5e-05", "-0.00005"),
        ("0E-8", "0"),
        ("1.25E7", "12500000"),
        ("1E+3", "1000"),
        ("2.502500E+03", "2502.5"),
        ("-1,5E-05", "-0.000015"),
        ("1,234.50 DR", "-1234.5"),
        ("Dr. 10.50", "-10.5"),
        ("US$10.50Cr", "10.5"),
        ("`-10.50", "-10.5"),
        ("92233720368547758.07", "92233720368547758.07"),
    ],
)
def test_amounts_with_one_reading(text, value):
    assert set(readings_of(text, "USD").values()) == {Decimal(value)}


@pytest.mark.parametrize(
    "text",
    [
        "",
        "-",
        "NaN",
        "1.2E+07",
        "1e999",
        "-1 DR",
        "1 DR CR",
        "€5",
        "5 IDR",
        "1,23,4",
        "1.2.3",
        "--1",
        "(-1)",
        "1$0",
        "1 0",
        "5 EUR",
        "1_0",
    ],
)
def test_what_is_no_amount(text):
    assert readings_of(text, "USD") == {}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "gbk", "cp1252"])
@pytest.mark.parametrize("delimiter", ",;\t")
def test_a_book_as_a_spreadsheet_saves_it(tmp_path, encoding, delimiter):
    night = Night(tmp_path, usual_game("Müller" if encoding == "cp1252" else "张伟"))
    rows = [[row[3].replace(".", ",").replace("1234", "1.234"), *row[:3]] for row in night.rows]
    night.rows = [*rows[:3], [], [""] * 4, *rows[3:], ["5,00", "Total", "", ""]]
    text = 'Wallet "book, March\r\n\r\n' + night.text(delimiter, ["AMOUNT", " id", *HEADER[1:3]])
    assert night.reconcile("--json", book=text.encode(encoding)).json["rows"] == 7


def test_other_column_names_and_minor_units(night):
    assert "row 8" in night.refusal("--minor-units", book=night.text().replace("50.00", "50.10"))
    book = night.text(header=["Ref", "Player", "Currency", "Cents"]).replace(".", "")
    assert "--id-column, --amount-column" in night.refusal(book=book)
    options = "--id-column", "ref", "--amount-column", "cents", "--minor-units"
    assert night.found(*options, book=book) == []


def test_an_ambiguous_amount_is_never_guessed(night):
    for row in night.rows:
        row[3] = row[3].removesuffix(".00").replace("1234", "1,234")
    assert "row 5 has the amount '-1,234'" in night.refusal()
    assert night.found("--decimal-mark", "point") == []
    assert night.found("--decimal-mark", "comma", status=1)[0][0] == "wrong_amount"
    night.rows[-1][3] = "50.00"
    assert night.found() == []
    night.rows[-2][3] = "-20,00"
    assert "--decimal-mark" in night.refusal()


@pytest.mark.parametrize(
    ("debit", "saved"),
    [("123456789012345678", "1.23E+17"), ("123456789012345678", "123456789012345000"), ("07", "7")],
)
def test_ids_that_a_spreadsheet_damaged(tmp_path, debit, saved):
    night = Night(tmp_path, usual_game(debit=debit))
    assert night.found() == []
    night.rows[0][0] = f'="{debit}"'
    assert night.found() == []
    night.rows[0][0] = saved
    assert f"row 2 has the id '{saved}', which a spreadsheet has damaged" in night.refusal()


def test_an_unclear_encoding_matters_only_in_compared_columns(night):
    night.rows[0].append("张伟")
    assert night.found(book=night.text(header=[*HEADER, "Note"]).encode("gbk")) == []
    night.rows[0][1:] = ["张伟", "USD", "-15.00"]
    book = night.text().encode("gbk")
    assert "row 2 is not UTF-8" in night.refusal(book=book)
    assert "张伟" in night.reconcile("--encoding", "gbk", book=book, status=1).out


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("x,cy,USD,-10,50", "row 9 has more cells"),
        (",cy,USD,-10", "row 9 has no ID"),
        (",,USD,-10", "row 9 has no ID"),
        ("total-7,,USD,-10", "row 9 has no Player"),
        ("x,cy,USD,", "row 9 has the amount ''"),
        ('x,"cy,USD,-10\ny,cy,USD,1', "row 9 is not CSV"),
    ],
)
def test_a_row_that_may_hold_money_is_never_skipped(night, line, cause):
    assert cause in night.refusal(book=night.text() + line)


def test_totals_notes_and_repeated_headers_are_skipped(night):
    extra = ",,USD,5.00\nID,Player,Currency,Amount\nTotal USD:,,USD,5\nPrinted on Monday\n"
    assert night.found(book=night.text() + extra) == []


def test_padding_and_full_width_letters(night):
    night.rows[2] = ["ante\0", " ann\xa0", "ＵＳＤ", "－１０.００"]
    assert night.found() == []


def test_a_workbook(night):
    rows = [["March"], [], HEADER, *([*row[:3], float(row[3])] for row in night.rows)]
    rows += [[7, "cy", "USD", -(0.1 + 0.2)], [7, "cy", "USD", "0.30"], ["Total", None, None, 5]]
    assert night.found(book=workbook(March=rows)) == [("cancelled", "7", None)]
    both = workbook(March=rows, April=[HEADER, [1.23456789012345e17, "cy", "USD", 1]])
    assert "--sheet" in night.refusal(book=both)
    assert "row 2 has the id" in night.refusal("--sheet", "April", book=both)
    assert "damaged, or no .xlsx" in night.refusal(book=both[:500])


@pytest.mark.parametrize("book", [b"", b"\xd0\xcf\x11\xe0", bytes(range(256)), b"\xff\xfea"])
def test_a_file_that_is_no_book(night, book):
    assert "book.csv: " in night.refusal(book=book)
