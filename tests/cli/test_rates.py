"""New rates, for one pit or all, and pits that were misspelt."""

import json

import pytest

from tests.support.cases import settled
from tests.support.commands import run
from tests.support.controls import Controlled, key_file
from tests.support.play import Game, rules
from tests.support.signed import APPROVED


@pytest.fixture
def source(tmp_path):
    return "--ledger", settled(tmp_path, Game().events + Game("salon", tie="player_wins").events)


def publish(source, text, *options, **expected):
    return run(
        "rules",
        "publish",
        "--rates",
        "-",
        *source,
        *APPROVED,
        "--yes",
        *options,
        stdin=text,
        **expected,
    )


def rules_of(source, pit):
    return run("rules", "show", *source, "--pit", pit, "--json").json


@pytest.mark.parametrize(
    "text",
    [
        b"EUR,0.92\nJPY,155.5\n",
        b"Daily rates\n\n,currency,rate\n,EUR,0.92\n,JPY,155.5",
        b"Base,Currency,Rate\nusd,EUR,0.92\n,JPY,155.5",
        b"eur 0.92\r\njpy 155.5",
        "sep=;\r\nDate;Rate;Currency\r\n1.3.;0,92;EUR\r\n;;\r\n1.3.;155,5;JPY".encode("utf-16"),
        "币种\t汇率\nEUR\t0.92\nJPY\t155.5\nUSD\t1.00".encode("utf-8-sig"),
        b'EUR = "0.92"  # Today\'s\nJPY = 155.5',
        b'base = "usd"\n[rates]\nEUR = 0.92\nJPY = 1.555e2',
        b'{"amount":1.0,"base":"USD","date":"x","rates":{"EUR":0.92,"JPY":155.5,"GBP":0.8}}',
        b'{"EUR":"0.92","JPY":{"decimals":7,"multiplier":"155.5"}}',
    ],
)
def test_only_the_multipliers_change_in_every_pit_and_only_once(text, source):
    shown = publish(source, text).out
    assert "keeps its rate for CNY, KRW" in shown
    assert "over 10%" not in shown
    new = {"currencies__EUR__multiplier": "0.92", "currencies__JPY__multiplier": "155.5"}
    assert rules_of(source, "main") == rules(**new)
    assert rules_of(source, "salon") == rules(**new, tie="player_wins")
    assert publish(source, text).out.count("nothing to do") == 2


@pytest.mark.parametrize(("rate", "warns"), [("0.99", False), ("0.991", True), ("0.809", True)])
def test_a_move_of_over_a_tenth_is_warned_of(rate, warns, source):
    shown = publish(source, f"EUR,{rate}".encode(), "--pit", "salon").out
    assert ("over 10%" in shown, rules_of(source, "main")) == (warns, rules())


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (b"", "holds no rates"),
        (b"EUR,0,92", "is not a currency and its rate"),
        (b'KRW,"1,400"', "could be read in two ways"),
        (b"EUR,0.9\neur,0.8", "twice"),
        (b'{"EUR":1,"EUR":2}', "twice"),
        (b"EUR,-1", "a number above 0"),
        (b'{"EUR":true}', "a number above 0"),
        (b"EUR = nan", "a number above 0"),
        (b"USD,1.1\nEUR,1", "not per unit of USD"),
        (b'{"base":"EUR","rates":{"JPY":160}}', "not per unit of USD"),
        (b'{"Base":"EUR","rates":{"JPY":160}}', "not per unit of USD"),
        (b"Base Currency,Currency,Rate\nEUR,JPY,160", "not per unit of USD"),
        (b"base,currency,rate\nUSD,CNY,7.1\nEUR,JPY,160", "per unit of both"),
        (b"GBP,0.8", "no rate for any currency"),
        (b"JPY,155\nEUR,0.000001", "cannot have those rates"),
    ],
)
def test_rates_in_doubt_change_nothing(text, words, source):
    assert words in publish(source, text, status=2).err
    assert rules_of(source, "main") == rules()


def test_one_file_does_not_serve_pits_with_different_bases(tmp_path):
    currencies = {"EUR": {"decimals": 2, "multiplier": "1"}}
    currencies["JPY"] = {"decimals": 0, "multiplier": "165"}
    paris = Game("paris", base_currency="EUR", currencies=currencies)
    source = "--ledger", settled(tmp_path, Game().events + paris.events)
    assert "different base currencies (EUR, USD)" in publish(source, b"JPY,155", status=2).err
    assert "accepted, as entry" in publish(source, b"JPY,155", "--pit", "main").out
    assert rules_of(source, "paris")["currencies"] == currencies


def test_one_request_carries_the_rates_of_several_pits(tmp_path):
    source = "--ledger", settled(tmp_path, Controlled().events + Controlled("salon").events)
    request = tmp_path / "request"
    publish(source, b"EUR,1.1", "--key", key_file(tmp_path, "kim"), "--out", request)
    shown = run("approve", request, "--key", key_file(tmp_path, "lee"), *source, "--yes").out
    assert (shown.count("over 10%"), shown.count("accepted, as entry")) == (2, 2)


def test_an_approver_is_warned_if_other_rules_came_in_between(tmp_path):
    source = "--ledger", settled(tmp_path, Controlled().events)
    kim, lee = (("--key", key_file(tmp_path, who)) for who in ("kim", "lee"))
    assert "undoes" not in publish(source, b"EUR,0.91", *kim, "--out", tmp_path / "request").out
    publish(source, b"JPY,151", *kim, *lee)
    assert "undoes that" in run("approve", tmp_path / "request", *lee, *source, status=2).out


def test_a_pit_that_does_not_exist_is_named_first_with_its_near_match(source, tmp_path):
    (tmp_path / "rules").write_text(json.dumps(rules()))
    command = "rules", "publish", tmp_path / "rules", *source, *APPROVED, "--pit"
    first = run(*command, "Saloon", stdin=b"n\n", status=3).out.splitlines()[0]
    assert (
        first == "There is no pit Saloon in this ledger. Did you mean salon? This would start it."
    )
    assert "Did you mean" not in run(*command, "annexe", "--yes").out
    assert "Did you mean main?" in publish(source, b"EUR,1", "--pit", "MAIN", status=2).err
