"""What makes a version 2 event malformed, whatever its pit."""

import json
from base64 import b64encode
from hashlib import sha512

import pytest
import rfc8785
from hypothesis import given, settings
from hypothesis import strategies as st

from roundproof_schemas.errors import MalformedEvent
from roundproof_schemas.parsing import parse_event, parse_unsigned_event, same_content
from roundproof_schemas.signed.signatures import CONTEXT, message_of
from tests.support.controls import (
    ORIGIN,
    controls,
    key,
    key_file,
    key_text,
    message,
    officers,
    sign,
)
from tests.support.play import APPROVAL, deal
from tests.support.real_parts import ROOT

BASE = {"v": 2, "id": "e", "pit": "main", "at": "2026-03-01T20:00:00Z", "origin": ORIGIN}
CLOSE = BASE | {"type": "round_closed", "round": "r1"}
VOID = BASE | APPROVAL | {"type": "round_voided", "round": "r1", "under": 1}
HOLD = VOID | {"type": "hold_resolved", "operator": "o", "player": "p", "hold": "h"}
HOLD |= {"action": "release", "amount": 5}


def with_controls(**settings):
    fields = {"type": "controls_published", "under": 0, "controls": controls(**settings)}
    return BASE | APPROVAL | fields


def parsed(event):
    return parse_event(json.dumps(event).encode())


def why(event):
    with pytest.raises(MalformedEvent) as raised:
        parse_event(event if isinstance(event, bytes) else json.dumps(event).encode())
    return str(raised.value)


REASONS = {
    "changed-after-signing": "not a valid signature",
    "null-added-after-signing": "not a valid signature",
    "no-signatures": "signatures: ",
    "fraction-in-meta": "only whole numbers",
    "integer-too-large-in-meta": "only whole numbers",
    "s-not-below-the-order": "not a valid signature",
    "signer-of-small-order": "small order",
    "table-key-of-small-order": "small order",
    "wrong-key-id": "key id",
    "one-key-under-two-names": "given twice",
    "names-differ-only-in-case": "whatever the case",
    "one-officer-may-sign-controls": "at least two",
    "version-2-of-a-type-that-has-none": "never signed",
}


def test_each_malformed_example_is_so_for_its_own_reason():
    lines = (ROOT / "tests/acceptance/controls/malformed.jsonl").read_bytes().splitlines()
    reasons = {json.loads(line)["id"]: why(line) for line in lines}
    assert reasons.keys() == REASONS.keys()
    assert {id: each for id, each in reasons.items() if REASONS[id] not in each} == {}


@pytest.mark.parametrize(
    "event",
    [
        CLOSE | {"deals": []},
        CLOSE | {"deals": None, "unknown": None, "meta": {"n": [2**53 - 1, 1 - 2**53, 0, None]}},
        CLOSE | {"round": 7, "meta": {"\U0001f0a1": "1.5e3 -0", "\uff61": "\n\x7f\u2028"}},
        HOLD | {"amount": 2**53 - 1},
        with_controls(tables=["a", "a"], operators=[], table_keys={}, hold_from={}),
        with_controls(officers=officers("kim", "陈伟") + officers("x" * 128, may=[])),
    ],
)
def test_what_is_well_formed_is_still_malformed_to_engine_1(event):
    signed = sign(event, "kim", "kim")
    assert parsed(signed).signers == {key("kim")}
    with pytest.raises(MalformedEvent):
        parse_unsigned_event(json.dumps(signed).encode())


@pytest.mark.parametrize(
    ("event", "words"),
    [
        (CLOSE | {"under": 1}, "under: is not a known field"),
        (VOID | {"deals": []}, "deals: is not a known field"),
        (VOID | {"under": None}, "under: is missing"),
        (VOID | {"origin": "a b"}, "origin: should have a name"),
        (VOID | {"origin": "a\u00a0b"}, "origin: should have a name"),
        (VOID | {"origin": "a\n"}, "origin: should have a name"),
        (VOID | {"origin": 5}, "origin: should be text"),
        (VOID | {"v": 1}, "is not a known field"),
        (VOID | {"type": ["x"]}, "type: "),
        (HOLD | {"v": 1}, "v: should be 2"),
        (HOLD | {"amount": 0}, "amount: "),
        (CLOSE | {"deals": [deal(1, "As Ks"), deal(1, "As Ks")]}, "no place twice"),
        (with_controls(officers=officers("kim")), "2 to 100 officers"),
        (with_controls(officers=officers("kim", "x" * 129)), "should have a name"),
        (with_controls(officers=officers("kim", "a\x85")), "verifier key"),
        (with_controls(officers=officers("kim", "a\x7f")), "should have a name"),
        (with_controls(officers=officers("straße", "STRASSE")), "whatever the case"),
        (with_controls(officers=officers("a", "b", may=["controls_published"])), "hold_resolved"),
        (with_controls(officers=officers("a", "b", may=["bet_placed"])), "may.0: "),
        (with_controls(table_keys={"T1": []}), "1 to 4 keys"),
        (with_controls(table_keys={"T1": [key("t")], "T2": [key("t")]}), "given twice"),
        (with_controls(table_keys={"T1": [key("kim")]}), "given twice"),
        (with_controls(hold_from={"usd": 5}), "upper case"),
        (with_controls(hold_from={"USD": 0}), "hold_from.USD: "),
        (with_controls(progressive_open=None), "progressive_open: is missing"),
        (with_controls(table=["T1"]), 'did you mean "tables"?'),
    ],
)
def test_a_wrong_field_is_named(event, words):
    assert words in why(sign(event, "kim"))


@pytest.mark.parametrize("spelling", [b"-0", b"0.0", b"0e0", b"0E5", b"9007199254740992"])
def test_a_number_is_judged_by_its_spelling(spelling):
    text = json.dumps(sign(CLOSE | {"meta": {"n": 0}}, "kim")).encode()
    assert "only whole numbers" in why(text.replace(b'"n": 0', b'"n": ' + spelling))


def test_every_signature_must_be_good_and_there_are_at_most_eight():
    good, other = (sign(each, "kim")["signatures"][0] for each in (CLOSE, VOID))
    assert "not a valid signature" in why(CLOSE | {"signatures": [good, other]})
    assert "1 to 8" in why(CLOSE | {"signatures": [good] * 9})
    for sig in good["sig"].rstrip("="), good["sig"][:-3] + "B==", good["sig"] + "\n":
        assert "canonical" in why(CLOSE | {"signatures": [good | {"sig": sig}]})


def test_a_private_key_in_the_wrong_place_is_never_quoted(tmp_path):
    secret = key_file(tmp_path, "kim").read_text().strip()
    for settings_ in {"table_keys": {"T1": [secret]}}, {"table_keys": {"T1": secret}}:
        reason = why(sign(with_controls(**settings_), "kim"))
        assert "private key" in reason
        assert secret[-44:-34] not in reason


def test_signatures_are_no_part_of_the_content_and_the_order_of_a_list_is():
    one, other = deal(1, "As Ks"), deal("dealer", "2c 3c")
    first, resigned, reordered = (
        json.dumps(sign(CLOSE | {"deals": deals}, who)).encode()
        for deals, who in (([one, other], "kim"), ([one, other], "lee"), ([other, one], "kim"))
    )
    assert same_content(first, resigned)
    assert not same_content(first, reordered)


TEXTS = st.text(st.characters(codec="utf-8"), max_size=4) | st.text(st.characters(codec="ascii"))
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(1 - 2**53, 2**53 - 1) | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=6,
)


@settings(max_examples=300)
@given(VALUES)
def test_the_quick_canonical_form_is_that_of_the_rfc(meta):
    assert message_of({"meta": meta, "a": 1}) == CONTEXT + rfc8785.dumps({"meta": meta, "a": 1})


# Edwards25519, slowly and plainly, to make signatures that no library would.
P, ORDER = 2**255 - 19, 2**252 + 27742317777372353535851937790883648493
D = -121665 * pow(121666, -1, P) % P
NEUTRAL, OF_ORDER_2 = (0, 1), (0, P - 1)
GENERATOR = (
    15112221349535400772501151409588531511454012693041857206046113283949847762202,
    4 * pow(5, -1, P) % P,
)


def add(one, other):
    (x1, y1), (x2, y2) = one, other
    cross = D * x1 * x2 * y1 * y2
    return (
        (x1 * y2 + x2 * y1) * pow(1 + cross, -1, P) % P,
        (y1 * y2 + x1 * x2) * pow(1 - cross, -1, P) % P,
    )


def times(count, point):
    total = NEUTRAL
    for bit in f"{count:b}":
        total = add(add(total, total), point) if bit == "1" else add(total, total)
    return total


def encoded(point):
    return (point[1] | (point[0] & 1) << 255).to_bytes(32, "little")


def signed_with(public, secret, nonce, nonce_point):
    """Also gives the challenge."""
    digest = sha512(encoded(nonce_point) + encoded(public) + message(CLOSE)).digest()
    challenge = int.from_bytes(digest, "little") % ORDER
    sig = encoded(nonce_point) + ((nonce + challenge * secret) % ORDER).to_bytes(32, "little")
    signature = {"key": key_text("odd", encoded(public)), "sig": b64encode(sig).decode()}
    return CLOSE | {"signatures": [signature]}, challenge


def test_a_key_of_mixed_order_is_allowed_and_the_equation_has_no_cofactor():
    public, seen = add(times(5, GENERATOR), OF_ORDER_2), set()
    for nonce in range(1, 9):
        event, challenge = signed_with(public, 5, nonce, times(nonce, GENERATOR))
        seen.add(challenge % 2)
        assert "not a valid signature" in why(event) if challenge % 2 else parsed(event)
    assert seen == {0, 1}


def test_a_nonce_of_small_order_is_refused_though_the_equation_holds():
    assert "not a valid signature" in why(signed_with(times(5, GENERATOR), 5, 0, NEUTRAL)[0])


@pytest.mark.parametrize("y", [2, 1, P - 1, 0, P + 3, 1 | 1 << 255])
def test_a_key_must_be_a_canonical_point_of_large_order(y):
    """No point has y = 2. One of large order has y = 3, which P + 3 spells wrongly."""

    def with_table_key(y):
        keys = {"T1": [key_text("t", y.to_bytes(32, "little"))]}
        return sign(with_controls(table_keys=keys), "kim")

    assert parsed(with_table_key(3))
    assert "not a sound Ed25519 key" in why(with_table_key(y))
