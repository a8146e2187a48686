import pytest

from roundproof_analysis.reconciliation.book.words import standing_of
from tests.analysis.reconciliation.nights import HEADER

TYPES = ["Bet", "Win", "BET", "bet", "Refund", "Stake", "WIN"]


@pytest.mark.parametrize(
    ("standing", "statuses"),
    [
        ("booked", "OK|Success|COMPLETED|settled|true|成功|交易成功|已完成|已結算|`支付成功"),
        (
            "not_booked",
            "FAILED|Declined|pending|In progress|ERROR_INSUFFICIENT_FUNDS|Failed (timeout)|"
            "unsuccessful|not completed|incomplete|false|失败|交易失敗|處理中|待处理|未成功|已拒绝",
        ),
        ("reversed", "Cancelled|ROLLED_BACK|reversed|void|已撤销|已取消"),
        (None, "|0|1|S|rollback failed|success after error"),
    ],
)
def test_what_a_status_says(standing, statuses):
    assert {each: standing_of(each) for each in statuses.split("|")} == dict.fromkeys(
        statuses.split("|"), standing
    )


@pytest.mark.parametrize("name", ["Status", "transaction_state", "Result", "交易状态", "狀態"])
def test_a_failed_row_agrees_once_it_has_its_good_retry(night, name):
    book = night.with_column(name, ["OK"] * 6 + ["Declined"])
    missing, listed = night.found(book=book, status=1)
    assert (missing[:2], listed[:2]) == (("missing", night.win), ("not_booked", night.win))
    assert night.found(book=f"{book}{night.win},ann,USD,50.00,OK\n") == [listed]


@pytest.mark.parametrize("encoding", ["gbk", "big5"])
@pytest.mark.parametrize("name", ["Status", "狀態"])
def test_a_chinese_status_is_seen_among_english_columns(night, name, encoding):
    book = night.with_column(name, ["成功"] * 6 + ["失敗"]).encode(encoding)
    assert night.found(book=book, status=1)[0][:2] == ("missing", night.win)


def test_a_failed_row_need_not_be_complete_nor_known(night):
    book = night.with_column("Status", ["OK"] * 7) + ",cy,USD,-5,failed\nx,cy,,,failed\n"
    assert night.found(book=book) == [("not_booked", "", None), ("not_booked", "x", None)]


def test_any_of_several_status_columns_can_fail_a_row(night):
    book = night.with_column("State,Result", ["NV,OK"] * 6 + ["NV,failed"])
    assert night.found(book=book, status=1)[0][0] == "missing"
    assert night.found("--status-column", "State", book=book) == []


def test_an_unknown_status_counts_as_booked_until_a_flag_settles_it(night):
    book = night.with_column("Code", ["1"] * 6 + ["2"])
    assert night.report(book=book)["notices"] == []
    column = "--status-column", "code"
    assert "'1' (6), '2' (1)" in night.reconcile(*column, book=book).out
    assert "'1' (6), '2' (1)" in night.reconcile(*column, "--csv", book=book).err
    report = night.report(*column, "--booked", "1", "--not-booked", "2", book=book, status=1)
    assert (report["counts"]["missing"], report["notices"]) == (1, [])
    assert "both" in night.refusal(*column, "--booked", "1", "--not-booked", "1", book=book)
    assert "--status-column" in night.refusal("--not-booked", "2", book=book)
    assert "no header has 'Nope'" in night.refusal("--status-column", "Nope", book=book)


def test_a_reversed_row_comes_to_nothing_with_or_without_its_reversal(night):
    book = night.with_column("Status,Reference", ["OK,"] * 7) + "x,cy,USD,-5,Reversed,\n"
    assert night.found(book=book) == [("not_booked", "x", None)]
    assert night.found(book=book + "y,cy,USD,5,OK,x\n") == [("cancelled", "x", None)]
    assert night.found(book=book.replace("50.00,OK", "50.00,Void"), status=1)[0][0] == "missing"


@pytest.mark.parametrize("names", ["Debit,Credit", "Money out,Money in", "支出,收入"])
@pytest.mark.parametrize("sign", ["", "-"])
def test_debits_and_credits_in_two_columns(night, names, sign):
    for row in night.rows:
        row[3:] = [sign + row[3][1:], "-"] if row[3][0] == "-" else ["", row[3]]
    assert night.found(book=night.text(header=[*HEADER[:3], *names.split(",")])) == []
    odd = night.text(header=[*HEADER[:3], "Taken", "Paid"])
    assert night.found("--debit-column", "Taken", "--credit-column", "Paid", book=odd) == []
    assert "both" in night.refusal("--debit-column", "Taken", book=odd)
    swapped = "--debit-column", "Paid", "--credit-column", "Taken"
    assert night.report(*swapped, book=odd, status=1)["counts"]["wrong_amount"] >= 2


def test_a_column_of_debit_ids_is_not_one_of_amounts(night):
    book = night.text(header=["Debit", *HEADER[1:]])
    assert night.found("--id-column", "Debit", book=book) == []


def unsigned(night):
    for row in night.rows:
        row[3] = row[3].lstrip("-")


@pytest.mark.parametrize(
    ("name", "types"),
    [
        ("Type", TYPES),
        ("DR/CR", ["DR", "CR", "DR", "DR", "CR", "DR", "CR"]),
        ("交易類型", ["下注", "派彩", "下注", "投注", "退款", "下注", "派彩"]),
    ],
)
def test_a_type_column_gives_the_signs_only_where_there_are_none(night, name, types):
    assert night.found(book=night.with_column(name, types)) == []
    unsigned(night)
    assert night.found(book=night.with_column(name, types)) == []
    mistyped = night.with_column(name, [*types[:6], types[0]])
    assert night.found(book=mistyped, status=1) == [("wrong_amount", night.win, "r2")]


def test_one_stake_with_the_wrong_sign_is_not_excused_by_its_type(night):
    night.rows[5][3] = "20.00"
    book = night.with_column("Type", TYPES)
    assert night.found(book=book, status=1) == [("wrong_amount", "flop", "r2")]


def test_an_unknown_type_is_never_guessed(night):
    unsigned(night)
    assert "Every stake in the book is positive" in night.reconcile(status=1).out
    book = night.with_column("Type", [*TYPES[:6], "T7"])
    assert "row 8 has the type 'T7'" in night.refusal(book=book)
    assert night.found("--credit-type", "t7", book=book) == []
    book = night.with_column("Op", ["1", "2", "1", "1", "2", "1", "2"])
    words = "--debit-type", "1", "--credit-type", "2"
    assert "--type-column" in night.refusal(*words, book=book)
    assert night.found("--type-column", "op", *words, book=book) == []


def test_an_unsigned_rollback_goes_against_what_it_undoes(night):
    night.game.void()
    void = night.settle()[-1]
    unsigned(night)
    book = night.with_column("Type,Original ID", [f"{each}," for each in TYPES]) + (
        f"r1,cy,USD,5,Rollback,x\nx,cy,USD,5,Bet,\n{void},ann,USD,20,Rollback,\n"
        f"{night.win},ann,USD,50,Win,\nr2,ann,USD,50,Rollback,{night.win}\n"
    )
    report = night.report(book=book)
    assert [(each["finding"], each["id"]) for each in report["findings"]] == [("cancelled", "x")]
    assert report["totals"][1]["book"] == "-15.00"


def test_a_reference_counts_only_for_a_row_that_undoes_what_it_names(night):
    book = night.with_column("Reference", ["r1", "shared", "r2", "r2", "late", "ante", "ante"])
    assert night.found(book=book) == []
    cancelled = "x,cy,USD,-5,r3\nz,cy,USD,-5,x\nrx,cy,USD,5,x\nrz,cy,USD,5,z\n"
    assert night.found(book=book + cancelled) == [("cancelled", each, None) for each in "xz"]
    undone = night.found(book=book + "r,ann,USD,20,flop\n", status=1)
    assert undone == [("wrong_amount", "flop", "r2")]
    for row in ("r,cy,USD,5,absent", "r,ann,USD,-20,flop"):
        assert night.found(book=f"{book}{row}\n", status=1) == [("unknown", "r", None)]
    to_another = night.found(book=book + "x,cy,USD,-5,\nr,di,USD,5,x\n", status=1)
    assert to_another == [("unknown", "x", None), ("unknown", "r", None)]


def test_the_rollback_of_a_debit_that_failed_is_money_given_away(night):
    book = night.with_column("Status,Ref", ["OK,"] * 7) + "x,cy,USD,-5,failed,\nr,cy,USD,5,OK,x\n"
    assert night.found(book=book, status=1) == [("unknown", "r", None), ("not_booked", "x", None)]


@pytest.mark.parametrize(
    "name",
    [
        "Payout Status",
        "wallet_tx_status",
        "status_desc",
        "Status (状态)",
        "状态/Status",
        "注单状态",
    ],
)
def test_further_names_of_a_status_column(night, name):
    book = night.with_column(name, ["OK"] * 6 + ["FAILED"])
    assert night.found(book=book, status=1)[0][:2] == ("missing", night.win)


@pytest.mark.parametrize(
    ("standing", "statuses"),
    [
        ("booked", "No errors|ERROR_NONE|无异常|Not reversed|未冲正|Transaction successful"),
        ("not_booked", "支付未成功|交易未完成|Payment not completed|NOT_ENOUGH_MONEY|KO|未付款"),
        (None, "未中|已中"),
    ],
)
def test_a_status_with_a_negation(standing, statuses):
    assert {standing_of(each) for each in statuses.split("|")} == {standing}


def test_a_failure_in_a_column_that_is_not_read_is_pointed_out(night):
    book = night.with_column("Status,Response", ["OK,"] * 5 + ["OK,FAILED"] * 2)
    (notice,) = night.report(book=book)["notices"]
    assert notice.startswith("Row 7 ")
    assert "'FAILED' in column 'Response'" in notice
    assert night.report("--status-column", "Status", book=book)["notices"] == []


def test_a_rollback_whose_own_status_says_so_is_still_followed(night):
    book = night.with_column("Status,Reference", ["OK,"] * 7)
    undone = night.found(book=book + "r,ann,USD,20,Reversal,flop\n", status=1)
    assert undone == [("wrong_amount", "flop", "r2")]
    cancelled = night.found(book=book + "x,cy,USD,-5,OK,\nr,cy,USD,5,Rollback,x\n")
    assert cancelled == [("cancelled", "x", None)]
    unsigned(night)
    book = night.with_column("Type,Status,Reference", [f"{each},OK," for each in TYPES])
    undone = night.found(book=f"{book}r,ann,USD,50,Rollback,Reversal,{night.win}\n", status=1)
    assert undone == [("wrong_amount", night.win, "r2")]


def test_a_cancelled_stake_that_is_refunded_too_differs_until_a_flag_settles_it(night):
    book = night.with_column("Status", ["OK"] * 3 + ["Cancelled"] + ["OK"] * 3)
    assert night.found(book=book, status=1)[0][:2] == ("missing", "late")
    assert night.found("--booked", "cancelled", book=book) == []


@pytest.mark.parametrize("name", ["reference_transaction_uuid", "Original Bet ID", "Ref #"])
def test_further_names_of_a_reference_column(night, name):
    book = night.with_column(name, [""] * 7) + "x,cy,USD,-5,\nr,cy,USD,5,x\n"
    assert night.found(book=book) == [("cancelled", "x", None)]


@pytest.mark.parametrize("nothing", ["--", "/", "null", "NaN", "N/A", "`", "$ -"])
def test_the_unused_one_of_two_columns(night, nothing):
    for row in night.rows:
        row[3:] = [row[3][1:], nothing] if row[3][0] == "-" else [nothing, row[3]]
    assert night.found(book=night.text(header=[*HEADER[:3], "支出(元)", "收入金额（+元）"])) == []


def test_a_signed_book_with_types_from_the_house_s_side(night):
    types = ["CR" if row[3][0] == "-" else "DR" for row in night.rows]
    assert night.found(book=night.with_column("DR/CR", types)) == []


def test_an_unsigned_void_may_take_money_back(night):
    night.game.void()
    void = night.settle()[-1]
    unsigned(night)
    assert night.found(book=night.with_column("Type", TYPES) + f"{void},ann,USD,20,void\n") == []
