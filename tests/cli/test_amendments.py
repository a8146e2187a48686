import pytest

from tests.support.cases import settled
from tests.support.commands import run
from tests.support.play import Game
from tests.support.signed import APPROVED

PAY = "adjust", "r1", "--operator", "acme", "--player", "ann", "--currency", "usd", *APPROVED


def paid(source):
    return [(each["kind"], each["amount"]) for each in run("export", "wallet", *source).lines]


def test_it_shows_what_would_change_and_acts_only_on_a_yes(signed):
    before, void = paid(signed.source), ("void", "r1", *signed.source, "--case", "c1", *APPROVED)
    preview = " ".join(run(*void, stdin=b"n\n", status=3).out.split())
    assert "acme/ann USD 561.03 USD 31.00 USD -530.03" in preview
    assert "awarded USD 1,000.06 USD 0.00" in preview
    assert "give --yes" in run(*void, status=2).err
    assert paid(signed.source) == before
    assert "accepted, as entry" in run(*void, stdin=b"y\n").out
    assert paid(signed.source) == [*before, ("void", -53_003), ("void", -53_003)]
    run("audit", *signed.source)


def test_a_void_says_what_each_player_was_holding(tmp_path):
    game = Game()
    game.open()
    for seat, player in enumerate(("ann", "bo", "cy"), 1):
        game.ante(player, seat)
        game.bet("progressive", 100, player)
        game.bet("bonus", 100, player)
    game.close_betting()
    for seat, cards in enumerate(("Ah Kh", "2c 2d", "As Ac"), 1):
        game.deal(seat, cards)
    game.bet("flop", 2000)
    game.bet("flop", 2000, "bo")
    game.deal("flop", "Qh Jh Th")
    void = "void", "r1", "--ledger", settled(tmp_path, game.events), "--case", "c", *APPROVED
    lines = [" ".join(line.split()) for line in run(*void, status=2).out.splitlines()]
    assert "acme/ann Ah Kh royal flush on the flop ante, bonus, progressive, flop" in lines
    assert "acme/cy As Ac pair on the flop ante, bonus, progressive timed out" in lines
    reached = [line.partition("reaches ")[2].partition(".")[0] for line in lines if "WARN" in line]
    assert reached == ["ak_suited and p1:royal_flush_on_flop", "tt_to_22"]


@pytest.mark.parametrize(
    ("hole", "streets", "plays", "line"),
    [
        ("Ah Kh", ["Qh Jh Th", "Th"], True, "p1:royal_flush_on_flop"),
        ("2h 3d", ["Ks Kh Kd", "Kc"], False, "p3:four_of_a_kind"),
        ("2h 3d", ["Ks Kh Kd", "Kc", "5s"], True, "p3:four_of_a_kind"),
        ("2h 2d", ["Ks Kh Kd", "5c", "6s"], True, "p2:full_house"),
    ],
)
def test_a_void_names_the_progressive_line_that_would_pay(hole, streets, plays, line, tmp_path):
    game = Game()
    game.open()
    game.ante()
    game.bet("progressive", 100)
    game.close_betting()
    game.deal(1, hole)
    if plays:
        game.bet("flop", 2000)
    for street, cards in zip(("flop", "turn", "river"), streets, strict=False):
        game.deal(street, cards)
    void = "void", "r1", "--ledger", settled(tmp_path, game.events), "--case", "c", *APPROVED
    assert f"reaches {line}." in run(*void, status=2).out


def test_a_case_pays_once(signed):
    pay = *PAY, *signed.source, "--yes", "--case"
    run(*pay, "c1", "--amount", 1050)
    once = paid(signed.source)
    assert "nothing more is paid" in run(*pay, "c1", "--amount", 1050).out
    assert "needs a new case" in run(*pay, "c1", "--amount", 999, status=2).err
    assert "needs a new case" in run("adjust", "r2", *pay[2:], "c1", "--amount", 1050, status=2).err
    assert paid(signed.source) == once
    run(*pay, "c2", "--amount", -50)
    assert paid(signed.source)[-2:] == [("adjustment", 1050), ("adjustment", -50)]


def test_a_refusal_is_reported_again_and_a_retry_needs_a_new_case(signed):
    correct = "correct", "r2", *signed.source, *APPROVED, "--yes", "--case"
    for _ in range(2):
        assert "refused (duplicate_card)" in run(*correct, "c1", "--dealer", "Ah 5d", status=1).out
    assert (
        "needs_second_person"
        in run(*correct, "c2", "--turn", "3s", "--approved-by", "KIM", status=1).out
    )
    assert "should be a card" in run(*correct, "c3", "--turn", "1s", status=2).err
    run(*correct, "c3", "--seat", "1=10 ♥, 3h")
    assert paid(signed.source)[-1] == ("resettlement", -5000)


@pytest.mark.parametrize("form", [(), ("--json",), ("--csv",), ("--player", "ann")])
def test_void_takes_a_list_as_find_prints_it(form, tmp_path):
    games = Game("east"), Game("west")
    for round in ("r1", "=两 个 words", "'spared"):
        for game in games:
            game.open(round, deck="good" if "spared" in round else "faulty")
            game.ante()
            game.ante("bo", debit="refused")
    source = "--ledger", settled(tmp_path, games[0].events + games[1].events)
    listed = run("find", *source, "--deck", "faulty", *form).raw
    for _ in range(2):
        run("void", "--rounds", "-", *source, "--case", "deck", *APPROVED, "--yes", stdin=listed)
        assert paid(source).count(("void", 1000)) == 4


def test_an_adjustment_shows_what_the_round_paid_and_warns_of_an_unknown_name(signed):
    pay = *PAY, *signed.source, "--case", "c", "--amount", 500
    assert "the round has returned USD 561.03" in run(*pay, status=2).out
    assert "WARNING: nobody of that name" in run(*pay, "--player", "anm", status=2).out


def test_a_list_cannot_reach_beyond_the_pit_that_was_named(signed):
    void = (
        "void",
        "--rounds",
        "-",
        "--pit",
        "west",
        *signed.source,
        "--case",
        "c",
        *APPROVED,
        "--yes",
    )
    listed = run("find", *signed.source).raw
    assert "not only of west" in run(*void, stdin=listed, status=2).err


def test_a_list_may_have_been_through_a_spreadsheet(signed):
    saved = "Spoilt rounds;\r\n;\r\nRound; Pit\r\nr1; main\r\n;\r\n".encode("utf-16")
    void = "void", "--rounds", "-", *signed.source, "--case", "c", *APPROVED, "--yes"
    assert "Round r1 of pit main: accepted" in run(*void, stdin=saved).out
