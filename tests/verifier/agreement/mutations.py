"""Exports with one thing changed. Each generator gives pairs of a label and the bytes."""

import json
from functools import reduce
from hashlib import blake2s, sha256
from operator import getitem

from tests.support.cases import as_bytes
from tests.support.controls import ORIGIN, Controlled, key
from tests.support.play import Game
from tests.verifier.agreement.odd_records import damaged, paths_in, with_value
from tests.verifier.agreement.recording import by_settle, by_worker

_ANY_FORM = None, ..., True, "", "x", 0, 1, -1, 1.0, 2**31, 2**63, 2**64, 10**40, [], {}
_OTHER_WORDS = {
    "kind": ["genesis", "event", "jackpot", "revision", "instruction", "forward", "refund"],
    "code": ["malformed", "too_late"],
    "verdict": ["accepted", "duplicate", "refused"],
    "action": ["void"],
    "outcome": ["push"],
    "bet": ["turn"],
    "pit": ["other", "stray:0", "stray:1"],
    "to_pit": ["other", "stray:0"],
}
_ADDED = {
    "prev": 1,
    "prev_player": 1,
    "cause": 1,
    "controls": 2,
    "warning": "card seen twice: As",
    "reason": "it is over 64 KiB",
    "base64": "/w==",
    "length": 70_000,
    "sha256": "0" * 64,
    "key": "other",
    "offset": 3,
    "forwarded": {"partition": 0, "offset": 1, "arrived_ms": 2},
    "secret": "0" * 64,
    "colour": "red",
}


def specimen(random, with_long_record=False):
    """Ledgers with every kind of entry and every field that an entry can have.

    Pit `a` has controls and a worker, and `d` is on another partition. `main` came from a file.
    """
    controlled, plain = Controlled("a", publish=False, hold_from={}), Game(publish=False)
    for game in controlled, plain:
        game.publish(progressive__p1_bp={"straight": 1000}, progressive__ceiling=2_000_000)
        game.play("8h Td", progressive=100)
        game.open("r2")
        game.close_betting()
        game.deal("dealer", "As As")
    first, *later = as_bytes(controlled.events)
    records = [(b"a", each) for each in [first, b"{", b"\xff", None, *later]]
    records += [(b"d", each) for each in as_bytes(Controlled("d", publish=False).events)]
    records += [(b"f", b"forwarded, but starts no pit")]
    records += [(None, b"no pit"), (b"b", b"no controls"), (b"another key", later[-1])]
    records += [(b"a", b"x" * 70_000)] * with_long_record
    return by_settle(random, plain.events) + by_worker(random, records, roots=[key(ORIGIN)])


def joined(lines):
    return b"".join(line + b"\n" for line in lines)


def _spelt(value):
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False).encode()


def forger(lines, at):
    """Makes exports of a line's pit that end with any body in that line's place, rightly hashed."""
    entry = json.loads(lines[at])
    before = [line for line in lines[:at] if json.loads(line)["pit"] == entry["pit"]]
    secret = bytes.fromhex(json.loads([*before, lines[at]][0])["secret"])

    def forge(body):
        salt = blake2s(entry["seq"].to_bytes(8), key=secret).digest()
        leaf = sha256(b"\0" + salt + body).hexdigest().encode()
        return joined([*before, b'%b,"hash":"%b"}' % (body, leaf)])

    return forge


def _one_of_each_shape(lines):
    """The first line with each field of each kind of entry, and the fields that are new in it."""
    seen = set()
    for at, entry in enumerate(map(json.loads, lines)):
        del entry["hash"]
        kind = entry["kind"], entry.get("code") == "malformed", ":" in entry["pit"]
        kind += ("offset" in entry,)
        general = {
            (kind, *(0 if isinstance(step, int) else step for step in path)): path
            for path in paths_in(entry)
        }
        if new := [path for shape, path in general.items() if shape not in seen]:
            seen.update(general)
            yield at, entry, new


def _near(name, value):
    """Values of the same form, which only deciding the event again can show to be wrong."""
    if isinstance(value, int):
        return [value + 1, value - 1]
    if isinstance(value, str) and value:
        digit = value[:-1] + ("2" if value[-1] == "1" else "1")
        return [digit, value.upper(), f"-{value}", f"{value} ", *_OTHER_WORDS.get(name, [])]
    return [value[1:], value * 2, value[::-1]] if isinstance(value, list) else []


def by_field(lines):
    """For each field of each kind of entry, a list of forgeries that are rightly hashed."""
    for at, entry, paths in _one_of_each_shape(lines):
        forge = forger(lines, at)
        added = [(name,) for name in _ADDED if name not in entry and ("v",) in paths]
        for path in paths + added:
            old = ... if path in added else reduce(getitem, path, entry)
            values = [_ADDED[path[0]], None] if old is ... else [*_near(path[-1], old), *_ANY_FORM]
            bodies = [_spelt(with_value(entry, path, value))[:-1] for value in values]
            if old is not ... and isinstance(path[-1], str):
                bodies += _respellings(_spelt(entry)[:-1], _spelt({path[-1]: old})[1:-1])
            label = f"{entry['pit']} {entry['seq']} {entry['kind']} {path}"
            bodies = [body for body in dict.fromkeys(bodies) if body != _spelt(entry)[:-1]]
            yield label, [forge(body) for body in bodies]


def _respellings(body, member):
    name = member.partition(b":")[0]
    escaped = b'"\\u%04x%b' % (member[1], member[2:])
    others = [member + b"," + member, name + b":null," + member, name + b":[]," + member]
    moved = body.replace(member + b",", b"", 1) + b"," + member
    return [moved, *(body.replace(member, new, 1) for new in [*others, escaped, b" " + member])]


def by_byte(random, lines):
    """Endless. Half are hashed again."""
    while True:
        at = random.randrange(len(lines))
        if random.random() < 0.5:
            yield forger(lines, at)(damaged(random, lines[at][:-75]))
        else:
            line = lines[at] + b"\n"
            line = (
                damaged(random, line)
                if random.random() < 0.7
                else line[:-77] + damaged(random, line[-77:])
            )
            yield joined(lines[:at]) + line + joined(lines[at + 1 : at + 3])


def by_line(random, lines):
    """Endless. Lines are lost, repeated, moved, cut, run together, and listed backwards."""
    while True:
        changed = list(lines)
        for _ in range(random.choice([1, 1, 2])):
            at, other = random.randrange(len(changed)), random.randrange(len(changed))
            line, cut = changed[at], random.randint(0, len(changed[at]))
            changed = random.choice(
                [
                    changed[:at] + changed[at + 1 :] or changed,
                    changed[: at + 1],
                    changed[at:],
                    [*changed[:at], changed[other], *changed[at:]],
                    [*changed[:at], line, *changed[at:]],
                    [*changed[:at], changed[other], *changed[at + 1 :]],
                    [*changed[:at], line[:cut], *changed[at + 1 :]],
                    [*changed[:at], line[:cut], line[cut:], *changed[at + 1 :]],
                    [*changed[:at], b"".join(changed[at : at + 2]), *changed[at + 2 :]],
                    [
                        *changed[:at],
                        random.choice([b"", b" ", b"{}", b"[]", b"null"]),
                        *changed[at:],
                    ],
                    changed[::-1],
                    changed[::-1],
                ]
            )
        yield joined(changed).removesuffix(random.choice([b"", b"", b"\n"]))
