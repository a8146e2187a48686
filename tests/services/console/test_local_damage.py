"""The entry with the jackpot's latest figures is the likeliest to be edited. Few pages need it."""

import pytest

from tests.services.console.rivals import ACME, STUDIO, archived, serving
from tests.support.cases import settled
from tests.support.commands import run
from tests.support.controls import reviewed
from tests.support.forgery import execute
from tests.support.play import Game


def edit_latest_figures(ledger):
    execute(
        ledger,
        "UPDATE entries SET entry = replace(entry, '\"meter\":', '\"meter\":9') "
        "WHERE seq = (SELECT figures FROM pits)",
    )


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The close of r3 is edited."""
    signed = archived(tmp_path_factory.mktemp("edited"), reviewed().events)
    edit_latest_figures(signed.ledger)
    with serving(signed.ledger, signed.verifier) as site:
        yield site


@pytest.mark.parametrize("who", [STUDIO, ACME])
@pytest.mark.parametrize(
    ("path", "shown"),
    [
        ("/round?round=r1", 'class="verdict verified"'),
        ("/round?round=r3", 'class="verdict tampered"'),
        ("/evidence?round=r1&operator=acme&player=ann", "r1"),
        ("/holds", "USD 2,000.00"),
        ("/rules?pit=main", "Rules in force"),
        ("/controls?pit=main", "Controls in force"),
        ("/jackpot?pit=main", "round=r2"),
    ],
)
def test_an_edited_last_close_leaves_the_rest_of_its_pit(site, who, path, shown):
    answer = site.get(path, **who)
    assert (answer.status, shown in answer.text) == (200, True)


def test_the_commands_agree_with_the_pages(tmp_path):
    ledger = settled(tmp_path, reviewed().events)
    edit_latest_figures(ledger)
    assert run("replay", "r1", "--ledger", ledger, "--json").json["verdict"] == "verified"
    assert run("replay", "r3", "--ledger", ledger, "--json", status=1).json["verdict"] == "tampered"


def test_the_meter_is_said_to_be_unreadable_and_not_absent(site):
    for path in "/", "/jackpot?pit=main":
        text = site.get(path, **STUDIO).text
        assert ('class="meter"' in text, 'class="notice"' in text) == (False, True)
    assert site.get("/api/v1/pits/main", **STUDIO).status == 503


def test_a_chart_that_damage_has_emptied_is_not_put_down_to_little_play(tmp_path):
    game = Game()
    game.play(progressive=100)
    edit_latest_figures(ledger := settled(tmp_path, game.events))
    with serving(ledger) as site:
        text = site.get("/jackpot?pit=main", **STUDIO).text
    assert ("too little play" in text, "The house seeds the meter" in text) == (False, True)


def test_under_a_checkpoint_an_edited_last_payment_spoils_only_its_round(tmp_path):
    game = Game()
    for round_id in "r1", "r2":
        game.play(round=round_id)
    signed = archived(tmp_path, game.events)
    execute(
        signed.ledger,
        "UPDATE entries SET entry = replace(entry, '\"amount\":', '\"amount\":9') "
        "WHERE seq = (SELECT size FROM pits)",
    )
    with serving(signed.ledger, signed.verifier) as site:
        first, last = (site.get(f"/round?round=r{n}", **STUDIO).text for n in (1, 2))
        assert site.get("/evidence?round=r1", **STUDIO).status == 200
    assert 'class="verdict verified"' in first
    assert 'class="verdict tampered"' in last
