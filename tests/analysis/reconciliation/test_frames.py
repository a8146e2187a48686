"""What stands round a book's rows, and what kind of file holds them."""

import gzip
import io
import lzma
from zipfile import ZipFile

import pytest

from tests.analysis.reconciliation.nights import HEADER, Night, usual_game, workbook
from tests.support.commands import run


def skipped(night, book, *options):
    report = night.report(*options, book=book)
    assert report["rows"] == 7
    return {each["reason"]: each["rows"] for each in report["skipped"]}


def test_every_skipped_row_is_counted_with_its_reason(night):
    header, *rows = night.text().splitlines()
    book = [
        *("Wallet report,acme,2026", "Opening balance,,USD,100.00", header, "编号,用户,币,额"),
        *("--,------,---,---", *rows[:3], "", header, *rows[3:]),
        *("Total,,USD,5.00", "Rows,,,7", "(7 rows)", "Exported by,admin"),
    ]
    assert skipped(night, "\n".join(book)) == {
        "title": [1],
        "balance": [2],
        "header": [4, 10],
        "rule": [5],
        "empty": [9],
        "total": [15, 16],
        "note": [17, 18],
    }
    assert "Rows skipped: 10.\n  1 with a title" in night.reconcile(book="\n".join(book)).out


def test_a_table_as_a_database_prints_it(night):
    header, *rows = (f"| {' | '.join(row)} |" for row in [HEADER, *night.rows])
    rule = "+----+--------+"
    book = "\n".join([rule, header, rule, *rows, rule, "7 rows in set (0.01 sec)"])
    assert skipped(night, book) == {"rule": [1, 3, 11], "note": [12]}


@pytest.mark.parametrize(
    "total",
    [
        "Total,,USD,5.00",
        ",,USD,5.000000000000114",
        "Total bets,,USD,45.00",
        "Total wins,,USD,50.00",
        "合计,,,5.00",
        "Total,,JPY,0\nTotal,,USD,$5.00",
    ],
)
def test_a_total_that_adds_up_may_stand_anywhere(night, total):
    header, rows = night.text().split("\n", 1)
    for book in (header, rows + total), (header, total, rows), (total, header, rows):
        assert list(skipped(night, "\n".join(book))) == ["total"]


def test_subtotals_are_of_their_section(night):
    night.rows.insert(2, ["Subtotal", "", "USD", "-15.00"])
    night.rows += [["", "ann Total", "USD", "20.00"], ["Grand total", "", "USD", "5.00"]]
    assert skipped(night, night.text()) == {"total": [4, 10, 11]}


@pytest.mark.parametrize(
    "line",
    [
        "Total,,USD,5.01",
        "Total,,JPY,5",
        "Total,ann,,250.00",
        ",,USD,250.00,Total win paid by hand",
        ",,,250.00",
        ",,USD,2.5.0",
        "x;cy;USD;-10,50",
        "x\tcy\tUSD\t-10",
        "x cy USD -10",
        '"x,cy,USD,-10"',
        "x,cy,-10.00",
        ",x,cy,USD,-10",
        "x,cy,USD,-10",
    ],
)
def test_money_is_never_skipped_above_or_below(night, line):
    assert "row 1 " in night.refusal(book=f"{line}\n{night.text()}")
    if line != "x,cy,USD,-10":
        assert "row 9 " in night.refusal(book=night.text() + line)


def test_a_first_row_with_no_amount_is_no_second_header(night):
    night.rows.insert(0, ["abc", "cy", "USD", "N/A"])
    assert "row 2 has the amount 'N/A'" in night.refusal()


def test_a_further_sheet_is_skipped_only_if_it_holds_no_payment(night):
    book = [HEADER, *night.rows]
    summary = [["Currency", "Bets", "Net"], ["USD", 45.5, 5], ["Total", "USD", 5]]
    report = night.report(book=workbook(Book=book, Summary=summary))
    assert report["skipped"] == [
        {"reason": "other_sheet", "sheet": "Summary", "count": 3, "rows": [1, 2, 3]}
    ]
    for more in [[7, 8, "USD", -5]], [["Who", "Paid", "Unit"], ["cy", 250, "USD"]]:
        both = workbook(Book=book, More=more)
        assert "sheet 'More' has no header" in night.refusal(book=both)
        assert "on the sheet 'More'" in night.reconcile("--sheet", "Book", book=both).out


def test_a_payment_beside_the_table_stops_the_run(night):
    night.rows[0] += [None, "Total", "USD", 5.25]
    assert night.found(book=workbook(Book=[HEADER, *night.rows])) == []
    night.rows[1] += [None, "x", "cy", "USD", 250]
    assert "row 3 may hold a further payment" in night.refusal(
        book=workbook(Book=[HEADER, *night.rows])
    )


def test_an_amount_merged_over_debit_and_credit(night):
    rows = [[*row[:3], row[3][1:], None] for row in night.rows if row[3][0] == "-"]
    rows += [[*row[:3], None, row[3]] for row in night.rows if row[3][0] != "-"]
    book = workbook(Book=[["March"], HEADER, [None, None, None, "Debit", "Credit"], *rows])
    assert skipped(night, book) == {"title": [1], "header": [3]}


def test_a_status_in_either_row_of_a_header_is_seen(night):
    rows = [[*row, "OK"] for row in night.rows[:6]] + [[*night.rows[6], "failed"]]
    for upper, lower in (
        ([*HEADER, "Wallet"], [None] * 4 + ["Status"]),
        (
            [None, None, "Money", None, "Status"],
            HEADER,
        ),
    ):
        assert night.found(book=workbook(Book=[upper, lower, *rows]), status=1)[0][0] == "missing"


@pytest.mark.parametrize(
    ("encoding", "player"),
    [("big5", "許功蓋"), ("shift_jis", "表ソ太郎"), ("cp949", "김똠방"), ("gbk", "张伟")],
)
@pytest.mark.parametrize("delimiter", ",|")
def test_east_asian_encodings_are_told_by_the_ledger_s_names(tmp_path, encoding, player, delimiter):
    night = Night(tmp_path, usual_game(player))
    assert night.found(book=night.text(delimiter).encode(encoding)) == []


def test_gzip_from_a_file_or_a_pipe(night):
    packed = gzip.compress(night.text().encode("utf-16"))
    assert night.found(book=packed) == []
    run("reconcile", "-", "--ledger", night.ledger, "--operator", "acme", stdin=packed)
    assert "cut short" in night.refusal(book=packed[:-10])


def zipped(name):
    data = io.BytesIO()
    with ZipFile(data, "w") as archive:
        archive.writestr(name, "ID")
    return data.getvalue()


@pytest.mark.parametrize(
    ("book", "kind"),
    [
        ("\n<meta charset=utf-8><TABLE><tr><td>ID".encode("utf-16"), "HTML"),
        (b'<?xml version="1.0"?><Workbook><Table></Table></Workbook>', "XML"),
        (b"MIME-Version: 1.0\n", "HTML"),
        (b"%PDF-1.7\n\xe2\xe3", "PDF"),
        (b'[\n {"ID": "d1"}]', "JSON"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), ".xls"),
        (lzma.compress(b"ID"), "xz"),
        (zipped("book.csv"), "zip archive"),
        (zipped("content.xml"), "OpenDocument"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_file_of_another_kind_is_named(night, book, kind):
    assert kind in night.refusal(book=book).partition("; ")[0]


@pytest.mark.parametrize("label", ["Total,All,USD", "Total,-,-", "合计,7笔,USD"])
def test_a_total_with_a_filler_for_its_player(night, label):
    assert skipped(night, f"{night.text()}{label},5.00") == {"total": [9]}
    assert "row 9 holds money" in night.refusal(book=f"{night.text()}{label},6.00")


def test_balances_as_statements_label_them(night):
    above = "Opening balance,100.00,Closing balance,105.00\n"
    below = ",Closing balance,USD,105.00\nBalance as of 2026-03-02,,USD,105.00\n"
    assert skipped(night, above + night.text() + below) == {"balance": [1, 10, 11]}


@pytest.mark.parametrize(
    "line", ["x;cy;USD;250;Total win", "x,cy,250,USD,net win", "x,cy,USDT,250"]
)
def test_neither_a_remark_nor_a_token_hides_a_payment(night, line):
    assert "row 1 " in night.refusal(book=f"{line}\n{night.text()}")
    both = workbook(Book=[HEADER, *night.rows], More=[line.split(",")])
    assert "sheet 'More'" in night.refusal(book=both)


def test_a_joined_export_with_other_columns(night):
    first = night.with_column("Note", [""] * 7)
    second = "ID,Player,Currency,Amount,{}\nx,cy,USD,0,{}\n"
    night.reconcile(book=first + second.format("Remark", "none"))
    refusal = night.refusal(book=first + second.format("Status", "FAILED"))
    assert "row 9 is a header with other columns" in refusal


def test_stray_quotes_swallow_no_row(night):
    book = night.with_column("Note", [""] * 6 + ['"see'])
    assert night.found(book=book + 'one, two, three, and 4.50 more"\n') == []
    assert "row 8 has a further row" in night.refusal(book=book + 'x,cy,USD,250.00,above"\n')


def test_names_in_two_languages_in_one_cell(night):
    header = ["ID 流水号", "玩家/Player", "Currency（币种）", "金额(元)"]
    assert night.found(book=night.text(header=header)) == []
    assert night.found(book=night.with_column("玩家ID", "1234567")) == []
