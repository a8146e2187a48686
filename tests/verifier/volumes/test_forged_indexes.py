"""An index tells a new worker what is already paid, so no signed lie in one may pass."""

import resource
import sys
from random import Random

import pytest
from msgspec import Raw, msgpack

from tests.support.rewritten_volumes import ENTRIES, INDEX, bomb, frame
from tests.support.verifier import run_verifier
from tests.support.verifier_on_volumes import agreed

TABLES = [
    "blocks",
    "holds",
    "hours",
    "instructions",
    "lookups",
    "nodes",
    "pinned",
    "rounds",
    "standing",
    "wallets",
]
STATE = ["edge", "rules", "figures", "wallets", "rounds", "holds", "entries", "first_break"]


def other(value):
    """A little different, and of the same type if it has one."""
    match value:
        case None:
            return 1
        case int():
            return value + 1
        case str():
            return value + "x"
        case bytes():
            return value[:20] + bytes([value[20] ^ 1]) + value[21:]
        case dict():
            return value | {max(value): other(value[max(value)])}
    return [*value[:-1], other(value[-1])] if value else [["x", 1, 1, None, "waiting"]]


def lies(pit, volume):
    return agreed(pit.location, verdict="tampered", naming=[pit.path(volume, INDEX)])


@pytest.mark.parametrize("fan", [2, 100_000])
def test_the_shape_of_the_tree_is_free(shelved, pit, fan):
    for volume in range(1, pit.count + 1):
        rows, state = pit.index(volume)
        pit.replace_index(volume, rows, dict(reversed(state.items())), fan)
    agreed(pit.location, "--trust", shelved.verifier, verdict="verified")


@pytest.mark.parametrize("table", TABLES)
def test_a_row_of_a_merged_run_that_is_left_out_repeated_or_changed(pit, table):
    rows, state = pit.index(4)
    at = max(at for at, row in enumerate(rows) if row[0] == table)
    for instead in ([], [rows[at]] * 2, [other(rows[at])], [rows[at], other(rows[at])]):
        pit.replace_index(4, [*rows[:at], *instead, *rows[at + 1 :]], state)
        lies(pit, 4)


def test_a_merged_run_must_have_a_rounds_later_row(pit):
    rows, state = pit.index(4)
    earlier = {row[1]: row for row in pit.index(2)[0] if row[0] == "rounds"}
    stale = [earlier.get(row[1], row) if row[0] == "rounds" else row for row in rows]
    pit.replace_index(4, stale, state)
    assert "`rounds`" in lies(pit, 4)["findings"][0]["problem"]


def test_the_right_rows_in_the_wrong_order(pit):
    rows, state = pit.index(-1)
    for wrong in ([*rows[:-2], rows[-1], rows[-2]], [*rows[1:], rows[0]]):
        pit.replace_index(-1, wrong, state)
        lies(pit, -1)


@pytest.mark.parametrize(("key", "volume"), [*((key, 3) for key in STATE), ("edge", -1)])
def test_a_state_that_lies(pit, key, volume):
    rows, state = pit.index(volume)
    without = {name: value for name, value in state.items() if name != key}
    emptied = [state | {key: type(state[key])()}] if state[key] else []
    for wrong in (state | {key: other(state[key])}, without, *emptied):
        pit.replace_index(volume, rows, wrong)
        lies(pit, volume)


def keys_changed(change):
    return lambda name, columns: [name, columns if name else [change(columns[0]), *columns[1:]]]


PAGES = {
    "first key": keys_changed(lambda keys: [other(keys[0]), *keys[1:]]),
    "last key": keys_changed(other),
    "short keys": keys_changed(lambda keys: [key[:-1] for key in keys]),
    "a column more": lambda name, columns: [name, [*columns, columns[-1]]],
    "a longer column": lambda name, columns: [name, [*columns[:-1], columns[-1] * 2]],
    "unknown table": lambda name, columns: [name.replace("wallets", "xyz"), columns],
    "bytes for text": lambda name, columns: [name.encode(), columns],
    "floats": lambda name, columns: [
        name,
        [columns[0], [float("inf")] * len(columns[0]), *columns[2:]],
    ],
    "empty": lambda name, columns: [name, [[] for _ in columns]],
    "deep": lambda name, _: [name, Raw(b"\x91" * 100 + b"\xc0")],
    "very deep": lambda name, _: [name, Raw(b"\x91" * 100_000 + b"\xc0")],
    "endless": lambda name, _: [name, Raw(b"\x91\xdd\xff\xff\xff\xff")],
}


@pytest.mark.parametrize("page", PAGES)
def test_pages_that_are_misshapen(pit, page):
    def pack(value):
        return frame(msgpack.encode(value if isinstance(value, dict) else PAGES[page](*value)))

    pit.replace_index(-1, *pit.index(-1), fan=40, pack=pack)
    lies(pit, -1)


def test_one_byte_changed_in_any_page_or_in_the_state(pit):
    random, index = Random(1), pit.index(-1)
    for _ in range(15):
        countdown = iter(range(random.randrange(9), -99, -1))

        def pack(value, countdown=countdown):
            data = bytearray(msgpack.encode(value))
            if next(countdown) == 0:
                data[int(len(data) * random.random() ** 3)] ^= 1 << random.randrange(8)
            return frame(bytes(data))

        pit.replace_index(-1, *index, fan=1000, pack=pack)
        agreed(pit.location, in_detail=False)


FRAMES = {
    "more in it": lambda data: frame(data + b"\xc0"),
    "more after it": lambda data: frame(data) + b"\0",
    "two": lambda data: frame(data[:5]) + frame(data[5:]),
    "no stated size": lambda data: frame(data, states_size=False),
    "a bomb": lambda _: bomb(257),
}


@pytest.mark.parametrize("of", [dict, list])
@pytest.mark.parametrize("wrong", FRAMES)
def test_frames_that_are_wrong(pit, wrong, of):
    def pack(value):
        return (FRAMES[wrong] if isinstance(value, of) else frame)(msgpack.encode(value))

    pit.replace_index(-1, *pit.index(-1), fan=100, pack=pack)
    lies(pit, -1)


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux keeps to this limit.")
@pytest.mark.parametrize("byte", [b"\0", b"\n", b"\x91"])
def test_the_largest_frames_take_little_more_than_their_size(pit, byte):
    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (300 << 20, 300 << 20))

    pit.replace_index(1, *pit.index(1), fan=100, pack=lambda _: bomb(256, byte))
    run_verifier("audit", pit.location, status=1, preexec_fn=limit)
    pit.replace(1, ENTRIES, bomb(256, byte) * 1000)
    run_verifier("audit", pit.location, status=1, preexec_fn=limit)
