"""Only the broker's own time is shown as an arrival."""

import pytest

from tests.support.arrivals import arrived, forwarded, with_arrivals
from tests.support.commands import run
from tests.support.play import Game

CLAIMED, CLOSED, LANDED = (f"2026-03-01T20:{time}Z" for time in ("01:11", "02:22", "03:33"))


def late_bet(folder, bet, closing=None):
    game = Game()
    game.open()
    game.send("betting_closed", id="closing")
    game.ante(id="late", debit="late")
    origins = {"late": bet, "closing": closing or arrived(CLOSED)}
    return "--ledger", with_arrivals(folder, game, origins)


def refused_bet(source):
    (row,) = run("find", *source, "--debit", "late", "--json").lines
    return row["refused"][0]


def test_a_forward_arrived_when_it_landed_and_its_own_claim_is_shown_as_one(tmp_path):
    source = late_bet(tmp_path, forwarded(CLAIMED, LANDED))
    bet = refused_bet(source)
    assert (bet["arrived"][11:19], bet["window_clock"]) == ("20:03:33", "arrival")
    claim = {"partition": 7, "offset": 3, "arrived": "2026-03-01T20:01:11.000000Z"}
    assert bet["claimed_origin"] == claim
    note = run("find", *source, "--debit", "late").out
    assert "came at 2026-03-01T20:03:33.000+00:00 by the broker's clock" in note
    (line,) = (each for each in run("replay", "r1", *source).out.splitlines() if "ann bets" in each)
    assert line.split()[2] == "20:03:33.000"
    for text in (note, line):
        assert "says of itself that it first arrived at 2026-03-01T20:01:11" in text


@pytest.mark.parametrize(("lang", "words"), [("en", "says of itself"), ("zh", "自称")])
def test_the_page_shows_both_arrivals(lang, words, tmp_path):
    source = late_bet(tmp_path, forwarded(CLAIMED, "2026-04-05T20:03:33Z"))
    run("replay", "r1", *source, "--html", tmp_path / "page.html", "--lang", lang)
    page = (tmp_path / "page.html").read_text()
    assert ">2026-04-05 20:03:33.000</td>" in page
    assert "20:01:11" in page.partition(words)[2]
    assert "20:01:11" not in page.partition(words)[0]


def test_a_window_ends_when_a_forwarded_deadline_landed(tmp_path):
    source = late_bet(tmp_path, arrived(LANDED), forwarded(CLAIMED, CLOSED))
    assert refused_bet(source)["window_closed"][11:19] == "20:02:22"
    assert "Entry 5 was forwarded" in run("find", *source, "--debit", "late").out


@pytest.mark.parametrize("unknown", [-1, 10**18 - 1, -(10**18)])
def test_a_time_that_the_broker_did_not_give_is_not_shown_as_its(unknown, tmp_path):
    source = late_bet(tmp_path, forwarded(CLAIMED, unknown), forwarded(unknown, unknown))
    bet = refused_bet(source)
    assert (bet["arrived"], bet["window_clock"]) == (None, "at")
    note = run("find", *source, "--debit", "late").out
    assert note.count("by the publisher's clock") == 2
    assert "by the broker's clock" not in note
    assert "an unknown time" in run("replay", "r1", *source, "--html", tmp_path / "page").out
