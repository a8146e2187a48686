"""`sign_close` and `SigningKey`, through the public package only."""

import json
import traceback
from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

from roundproof import BadInput, MalformedEvent, SigningKey, settle, sign_close
from roundproof.models import CardsDealt, Deal, RoundClosed, SignedRoundClosed, parse_event
from tests.support.commands import run
from tests.support.controls import ORIGIN, Controlled, key, key_file, sign

CLOSE = {"v": 1, "id": "c1", "type": "round_closed", "pit": "main", "round": "r1"}
CLOSE["at"] = "2026-03-01T20:00:11Z"
DEALS = [{"to": "seat", "seat": 1, "cards": ["Ah", "Ad"]}, {"to": "turn", "cards": ["Js"]}]
PASSPHRASE = "crème brûlée at noon"


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return SigningKey(key_file(tmp_path_factory.mktemp("keys"), "table-1"))


def by_the_manual(close, deals=DEALS):
    return sign(close | {"v": 2, "origin": ORIGIN, "deals": deals}, "table-1")


def ready_to_close(round="r1"):
    """A pit whose closes must be signed, and its round's `cards_dealt` events."""
    game = Controlled(table_keys={"T1": [key("table-1")]})
    game.play(round=round)
    events = game.events[:-1]
    return events, [each for each in events if each["type"] == "cards_dealt"]


def verdicts_on(closes, events, folder):
    settle([*events, *closes], folder / "pit.ledger")
    entries = run("export", "entries", "--ledger", folder / "pit.ledger").lines
    return [e["code"] or e["verdict"] for e in entries if e.get("type") == "round_closed"]


@pytest.mark.parametrize(
    "form",
    [dict, lambda close: RoundClosed(**close), json.dumps, lambda c: json.dumps(c).encode()],
    ids=["mapping", "model", "text", "bytes"],
)
def test_a_close_in_any_form_is_signed_as_the_manual_says(table, form):
    signed = sign_close(form(CLOSE), table, origin=ORIGIN, deals=DEALS)
    assert json.loads(signed) == by_the_manual(CLOSE)
    assert type(parse_event(signed)) is SignedRoundClosed


@pytest.mark.parametrize(
    "form",
    [
        dict,
        lambda event: CardsDealt(**event),
        lambda event: Deal(to=event["to"], seat=event.get("seat"), cards=event["cards"]),
        lambda event: json.dumps({"seat": None} | event).encode(),
    ],
    ids=["mappings", "events", "deals", "bytes"],
)
def test_deals_in_any_form_give_the_same_bytes(table, form):
    dealt = (CLOSE | {"type": "cards_dealt", "meta": {"glare": 0.5}} | each for each in DEALS)
    signed = sign_close(CLOSE, table, origin=ORIGIN, deals=map(form, dealt))
    assert signed == sign_close(CLOSE, table, origin=ORIGIN, deals=DEALS)


@pytest.mark.parametrize("form", [dict, lambda close: RoundClosed(**close)])
@pytest.mark.parametrize("zone", [UTC, timezone(timedelta(hours=5, minutes=45))])
def test_a_datetime_keeps_its_instant(table, form, zone):
    at = datetime(2026, 3, 1, 20, 0, 0, 123456, zone)
    signed = sign_close(form(CLOSE | {"at": at}), table, origin=ORIGIN, deals=[])
    assert parse_event(signed).at == at


IDS = st.text(st.characters(exclude_categories=["Cc", "Cs"]), min_size=1, max_size=20)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(1 - 2**53, 2**53 - 1) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)


@given(id=IDS, round=IDS | st.integers(0, 10**12), meta=st.dictionaries(st.text(), VALUES))
def test_any_ids_and_meta_are_signed_unchanged(table, id, round, meta):
    close = CLOSE | {"id": id, "round": round, "meta": meta}
    assert json.loads(sign_close(close, table, origin=ORIGIN, deals=DEALS)) == by_the_manual(close)


def test_a_pit_takes_only_its_table_s_close_of_its_cards_and_takes_it_once(table, tmp_path):
    round = '第7局 "\\🂡'
    events, dealt = ready_to_close(round)
    close = CLOSE | {"round": round, "meta": {"\ufb33": None, "🂡": "\n"}}
    stranger = SigningKey(key_file(tmp_path, "table-2"))
    good = sign_close(close, table, origin=ORIGIN, deals=dealt)
    closes = [
        sign_close(close | {"id": "c0"}, table, origin=ORIGIN, deals=dealt[:-1]),
        close,
        sign_close(close, stranger, origin=ORIGIN, deals=dealt),
        sign_close(close, table, origin="casino.example/staging", deals=dealt),
        good,
        good,
    ]
    expected = ["cards_differ", *["not_authorised"] * 3, "accepted", "duplicate"]
    assert verdicts_on(closes, events, tmp_path) == expected


def test_a_retry_gives_the_same_bytes_and_a_new_key_replaces_the_old(table, tmp_path):
    close = dict(CLOSE)
    first = sign_close(close, table, origin=ORIGIN, deals=DEALS)
    assert close == CLOSE
    after_a_restart = SigningKey(str(key_file(tmp_path, "table-1")))
    for again in close, first:
        assert sign_close(again, after_a_restart, origin=ORIGIN, deals=DEALS) == first
    new = SigningKey(key_file(tmp_path, "table-1#new"))
    signed = sign_close(first, new, origin=ORIGIN, deals=DEALS)
    assert parse_event(signed).signers == {key("table-1#new")}


@pytest.mark.parametrize(
    ("close", "options", "words"),
    [
        ({"type": "round_voided"}, {}, "type: should be round_closed"),
        ({"at": datetime(2026, 3, 1, 20)}, {}, "at: .* with an offset"),
        ({"table": "T1"}, {}, "table"),
        ({"meta": {"rate": 1.5}}, {}, "the number 1.5"),
        ({"meta": {"nanos": 2**53}}, {}, "the number 9007199254740992"),
        ({"meta": {"device": object()}}, {}, "cannot be written as JSON"),
        ({"meta": {"half": "\ud83c"}}, {}, "cannot be written as JSON"),
        ({"meta": {"frames": "x" * 65_300}}, {}, "64 KiB"),
        ({}, {"origin": "my casino"}, "origin: "),
        ({}, {"deals": DEALS * 2}, "deals: .*no place twice"),
        ({}, {"deals": [{"to": "flop", "cards": ["2c"]}]}, "takes 3, not 1"),
        ({}, {"deals": {"turn": ["Js"]}}, "deals: each should be"),
        ({}, {"deals": [None]}, "deals: each should be"),
    ],
)
def test_what_no_pit_would_take_is_not_signed(table, close, options, words):
    with pytest.raises(MalformedEvent, match=words):
        sign_close(CLOSE | close, table, **{"origin": ORIGIN, "deals": DEALS} | options)


def keygen(path, *options, name="table-1"):
    return run("keygen", "--name", name, "--out", path, *options).out.strip()


def refusal(path, **options):
    """All that a log would show of it."""
    with pytest.raises(BadInput) as raised:
        SigningKey(path, **options)
    return "".join(traceback.format_exception(raised.value))


def secret_in(path):
    return path.read_text().strip().split("+", 4)[4][2:30]


@pytest.mark.slow
def test_a_key_with_a_passphrase(tmp_path, monkeypatch):
    monkeypatch.setenv("ROUNDPROOF_KEY_PASSPHRASE", PASSPHRASE)
    verifier = keygen(path := tmp_path / "table.key", "--passphrase")
    locked = SigningKey(path, passphrase=PASSPHRASE)
    assert parse_event(sign_close(CLOSE, locked, origin=ORIGIN, deals=[])).signers == {verifier}
    assert PASSPHRASE not in repr(vars(locked))
    assert "none was given" in refusal(path)
    wrong = refusal(path, passphrase=PASSPHRASE + "!")
    assert "not the passphrase" in wrong
    assert PASSPHRASE not in wrong
    assert secret_in(path) not in wrong


def test_nothing_shows_the_secret(tmp_path):
    path = key_file(tmp_path, "table-1")
    text, secret, table = path.read_text(), secret_in(path), SigningKey(path)
    assert repr(table) == f"<SigningKey of {key('table-1')}>"
    shown = [refusal(given) for given in (text, f'"{text}"', f"\ufeff{text}", f"KEY={text}")]
    for damaged in text[:-5], text.replace("table-1", "table-2"), text * 2, text[1:]:
        path.write_text(damaged)
        shown.append(refusal(path))
    with pytest.raises(MalformedEvent) as raised:
        sign_close(CLOSE, table, origin=text.strip(), deals=[])
    assert [each for each in [*shown, str(raised.value)] if secret in each] == []


def test_a_key_that_cannot_sign_is_refused_when_it_is_loaded(tmp_path):
    assert "cannot be read" in refusal(tmp_path / "absent.key")
    (tmp_path / "table.pub").write_text(keygen(tmp_path / "long.key", name="t" * 129))
    assert "is not a private key" in refusal(tmp_path / "table.pub")
    assert "a name of 1 to 128 characters" in refusal(tmp_path / "long.key")
