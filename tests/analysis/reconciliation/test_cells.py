"""Ids and amounts that a spreadsheet or a database has dressed up."""

from decimal import Decimal

import pytest

from tests.analysis.reconciliation.nights import Night, usual_game


def night_with(folder, *debits, players=()):
    """The first debit is in the book already. The others are refunded, and so are the players."""
    night = Night(folder, usual_game("7001", debits[0]))
    for player, debit in [
        *(("7001", each) for each in debits[1:]),
        *zip(players, "pqr", strict=False),
    ]:
        night.game.ante(player, debit=debit)
        night.rows += [[debit, player, "USD", "-10"], [night.settle()[-1], player, "USD", "10"]]
    return night


@pytest.mark.parametrize("written", ["1,003", "1.003", "1 003", "1003.0", "1,003.00", "`1003"])
def test_an_id_that_fits_one_of_the_ledger_s(tmp_path, written):
    night = night_with(tmp_path, "1003")
    night.rows[0][:2] = written, written.replace("1", "7").replace("3", "1")
    assert night.found() == []
    night.rows.append(["1003", "7001", "USD", "-15.00"])
    assert night.found(status=1) == [("doubled", "1003", "r1")]


@pytest.mark.parametrize("odd", ["1,003", "1003.0", "'1003", "'=1003"])
def test_an_id_that_matches_as_it_is_always_wins(tmp_path, odd):
    night = night_with(tmp_path, "1003", odd)
    assert night.found() == []
    del night.rows[0]
    assert night.found(status=1) == [("missing", "1003", "r1")]


def test_a_player_who_matches_as_written_is_no_other_player(tmp_path):
    night = night_with(tmp_path, "1003", players=["7,001"])
    assert night.found() == []
    night.rows[0][1] = "7,001"
    assert night.found(status=1) == [("wrong_player", "1003", "r1")]


@pytest.mark.parametrize(("written", "other"), [("1.000", "1"), ("1,000", "01000")])
def test_an_id_that_fits_two_is_never_guessed(tmp_path, written, other):
    night = night_with(tmp_path, "1000", other)
    night.rows[0][0] = written
    refusal = night.refusal()
    assert f"row 2 has the id {written!r}, which may be" in refusal
    assert f"'{other}'" in refusal


def test_a_dressed_id_that_lost_digits_is_still_damage(tmp_path):
    night = night_with(tmp_path, "123456789012345678")
    night.rows[0][0] = "123,456,789,012,345,000"
    assert "a spreadsheet has damaged" in night.refusal()


def test_a_backtick_before_every_cell(night):
    night.rows += [["x", "cy", "USD", "-5"], ["r", "cy", "USD", "5"]]
    night.rows = [[f"`{cell}" for cell in row] for row in night.rows]
    book = night.with_column("Ref", ["`"] * 8 + ["`x"])
    assert night.found(book=book) == [("cancelled", "`x", None)]


@pytest.mark.parametrize(
    ("written", "is_noise"),
    [
        ("-19.999999999999996", True),
        ("-20.000000000000004", True),
        ("-2.0000000000000004e1", True),
        ("-20.000001", False),
        ("-19.995", False),
    ],
)
def test_only_noise_far_below_the_minor_unit_is_rounded(night, written, is_noise):
    night.rows[5][3] = written
    report = night.report(status=0 if is_noise else 1)
    assert len(report["notices"]) == is_noise


@pytest.mark.parametrize(
    ("row", "written", "sign"), [(5, "-£20", "£"), (5, "-20 EUR", "EUR"), (3, "-$1234", "$")]
)
def test_another_currency_s_sign_stops_the_run(night, row, written, sign):
    night.rows[3][3], night.rows[5][3] = "-¥1234", "-$20"
    assert night.found() == []
    night.rows[row][3] = written
    assert f"marked {sign}, though the row's currency is {night.rows[row][2]}" in night.refusal()


def test_an_amount_that_a_spreadsheet_shortened(night):
    night.rows[3][3] = "-1.23E+03"
    assert "may have rounded" in night.refusal()


@pytest.mark.parametrize(
    ("power", "notice"),
    [
        (2, "Every amount in USD is 100 times too large in the book. Give --minor-units."),
        (-1, "Every amount in USD is 10 times too small in the book."),
    ],
)
def test_amounts_that_are_all_off_by_one_power_of_ten(night, power, notice):
    for row in night.rows:
        row[3] = f"{Decimal(row[3]).scaleb(power * (row[2] == 'USD')):f}"
    assert night.report("--decimal-mark", "point", status=1)["notices"] == [notice]
    night.rows[5][3] = "-20.00"
    assert night.report("--decimal-mark", "point", status=1)["notices"] == []
