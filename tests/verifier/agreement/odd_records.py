"""Records that are only just events, or only just not."""

import copy
import json
from contextlib import suppress
from functools import reduce
from operator import getitem

from tests.support.controls import key, key_text
from tests.verifier.agreement.wild_night import signed_again

_NUMBERS = [
    *(0, 1, -1, 2, 9, 10, 30, 31, 5000, 5001, 10_000, 10_001, 5 * 10**11, 5 * 10**11 + 1),
    *(10**12, 10**12 + 1, -(10**12), -(10**12) - 1, 2**53 - 1, 2**53, 2**63, 2**64),
    *(10**127, 10**128, -(10**126), -(10**127), 1.0, 0.5),
]
# Nothing here is newer than Unicode 14, past which the manual specifies no case pair or digit.
_STRINGS = [
    *("", "1", "é" * 128, "é" * 129, "x" * 2000, "x" * 2001, "\0", "\x1f", "\x7f", "\x85", "\xa0"),
    *("\u2028", "🂡", "\ud800", "ß", "straße", "ß" * 128, "ǰ", "İ", "ﬃ", "usd", "a+b", "a b", "a:b"),
    *(" LEE\u3000", "\u212aIM", "lee\u200b", "seat", "flop", "ante", "fold", "release", "pair"),
    *(
        "royal_flush_on_flop",
        "10 ♠\ufe0f",
        "t  s",
        " As",
        "1\ufe0f0h",
        "Aſ",
        "\u212as",
        "aS",
        "As\n",
    ),
    *(
        "0.9",
        "01.00",
        "1.",
        ".5",
        "1_0",
        "+1",
        "١",
        "0",
        "1\n",
        "1e2",
        "1." + "0" * 40,
        "0" * 40 + "1",
    ),
    *(key("kim"), key("KIM"), key("a\x7f"), key("x" * 129), key("kim").upper()),
    *(key_text("weak", bytes(32)), key_text("unreduced", b"\xf0" + b"\xff" * 30 + b"\x7f")),
]
_TIMES = [
    *(f"2026-03-01T23:59:{end}" for end in ("60Z", "601Z", "60.٣+08:00", "60٣Z", "60.Z", "61Z")),
    *(f"2026-03-01T00:00:00{end}" for end in ("", ",5Z", ".Z", ".٣Z", "+24:00", "Z\n", "−01:00")),
    *("2026-03-01T00:00:00.1234567890123+23:59", "2026-03-01T00:00:00+0100", "2026-03-01T00:00Z"),
    *(
        "2026-03-01T23:58:60Z",
        "2026-03-01T24:00:00Z",
        "2026-03-01_00:00:00Z",
        "2026-02-29 00:00:00z",
    ),
    *("1999-12-31T23:30:00-01:00", "2000-01-01T00:00:00+00:01", "2200-01-01T00:00:00+00:01"),
    *("2199-12-31T23:59:60Z", "2200-01-01T00:00:00Z", "2028-02-29t00:00:00.9999999-00:00"),
]
_OTHERS = [None, True, False, [], {}, [None], [[]], {"x": None}, {"x": 1}, {"meta": {"x": None}}]
_DIGITS = "1" * 4300
_SPELT = [
    *("-0", "-0.0", "1e2", "1E+2", "01", "NaN", "-Infinity", "1e999", r'"\ud83c\udca1"', r'"\/"'),
    *(f'{{"a":{it}}}' for it in ("NaN", "-0", "0.0", "1e23", str(10**23), "1e" + "9" * 30)),
    *(f'{{"a":{it}}}' for it in (_DIGITS, f"-{_DIGITS}", f"{_DIGITS}1", f"{_DIGITS}.0")),
    *(f'{{"a":{_DIGITS}1.0}}', f'{{"a":0.{_DIGITS}1}}', r'{"a":1,"\u0061":1}', '{"a":1,}'),
    *('{"a":' * depth + "{}" + "}" * depth for depth in (13, 14, 15)),
    *("[" * depth + "]" * depth for depth in (199, 200, 201)),
]
ODD_VALUES = [*map(json.dumps, _NUMBERS + _STRINGS + _TIMES + _OTHERS), *_SPELT]
"""As JSON, or nearly."""
_ADDED = "meta", "seat", "balance", "round", "video", "origin", "under", "deals", "colour"
_MARK = "(the odd value)"


def paths_in(value, path=()):
    """To everything within it, at any depth."""
    if isinstance(value, dict | list):
        for name, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield (*path, name)
            yield from paths_in(inner, (*path, name))


def places_in(event):
    """Each of its fields, and those that events of other types have."""
    return [*paths_in(event), *((name,) for name in _ADDED if name not in event)]


def with_value(document, path, value):
    """A copy. The value `...` takes the member away."""
    document = copy.deepcopy(document)
    parent = reduce(getitem, path[:-1], document)
    if value is not ...:
        parent[path[-1]] = value
    elif isinstance(parent, list) or path[-1] in parent:
        del parent[path[-1]]
    return document


def with_odd_value(event, path, text):
    """Signed again where that can be done, so that its signatures do not decide the matter."""
    changed = with_value(event, path, _MARK)
    if "signatures" in event and path[0] != "signatures":
        with suppress(ValueError):
            signatures = signed_again(with_value(event, path, json.loads(text)))["signatures"]
            changed["signatures"] = signatures
    return json.dumps(changed).replace(json.dumps(_MARK), text).encode()


def with_odd_name(event, path, name):
    parent = reduce(getitem, path[:-1], event)
    if not isinstance(parent, dict) or path[-1] not in parent:
        return json.dumps(event).encode()
    changed = with_value(event, (*path[:-1], name), parent[path[-1]])
    with suppress(ValueError, TypeError, KeyError, AttributeError):
        changed = signed_again(changed)
    return json.dumps(changed).encode()


def damaged(random, data):
    """With a byte or a few changed, added or taken away."""
    at = random.randrange(len(data))
    new = random.choice([*(bytes([byte]) for byte in b'"\\{}[],:0-.e \t\r\n\0\xff'), b"", b"\\u"])
    flipped = bytes([data[at] ^ 1 << random.randrange(8)])
    return data[:at] + random.choice([new, flipped]) + data[at + random.choice([0, 1, 1, 4]) :]


def _respelt(random, event):
    members = random.sample(list(event.items()), len(event))
    style = {"indent": random.choice([None, "\t"]), "ensure_ascii": random.random() < 0.5}
    return json.dumps(dict(members), **style).encode() + random.choice([b"", b"\r\n"])


def _odd_value(random, event):
    plain, path = json.dumps(event).encode(), random.choice(places_in(event))
    ways = {
        lambda: with_odd_value(event, path, random.choice(ODD_VALUES)): 40,
        lambda: with_odd_value(event, ("meta",), random.choice(_SPELT)): 5,
        lambda: with_odd_name(event, path, random.choice(_STRINGS)): 10,
        lambda: json.dumps(with_value(event, path, ...)).encode(): 5,
        lambda: damaged(random, plain): 20,
        lambda: _respelt(random, event): 15,
        lambda: random.choice([None, b"", b"[]", b"\xef\xbb\xbf" + plain, plain + plain]): 3,
        lambda: plain.ljust(random.choice([65_535, 65_536, 65_537])) + random.choice(_ENDS): 0.3,
    }
    return random.choices(list(ways), list(ways.values()))[0]()


_ENDS = b"", "é".encode()
_ODD_KEYS = None, b"", b"another-pit", b"no pit", b"stray:0", b"\xff", b"k" * 255 + "éé".encode()


def among_odd_records(random, events):
    """Keys and values: each event, and before or after every third an odd version of it."""
    records = []
    for event in events:
        own_key = event["pit"].encode()
        some = [(own_key, json.dumps(event).encode())]
        while random.random() < 0.33:
            odd_key = own_key if random.random() < 0.8 else random.choice(_ODD_KEYS)
            some.insert(random.choice([0, 1, 1]), (odd_key, _odd_value(random, event)))
        records += some
    return records


def each_odd_value(random, events, share):
    """Each event as it is, and then with a share of all the odd values in each of its fields."""
    values = []
    for event in events:
        values.append(json.dumps(event).encode())
        for path in places_in(event):
            texts = [text for text in ODD_VALUES if random.random() < share / len(path)]
            values += [with_odd_value(event, path, text) for text in texts]
    return values
