"""Each kind of night, as the lines of its export. `size` is roughly its number of events."""

import json
from collections import Counter

from roundproof_sandbox.simulator.casino import Plan, simulate
from roundproof_sandbox.simulator.table import Mishaps
from tests.support.chaos import disorderly
from tests.support.controlled_chaos import under_changing_controls
from tests.support.controls import ORIGIN, key
from tests.support.real_parts import ROOT
from tests.verifier.agreement.odd_records import among_odd_records
from tests.verifier.agreement.odd_rules import BONUS_LINES, HANDS, P1_LINES
from tests.verifier.agreement.recording import by_settle, by_worker, interleaved
from tests.verifier.agreement.wild_night import signed_again, wild_night


def simulated(random, size):
    """Three pits of ordinary play with every mishap. One of them has controls."""
    mishaps = Mishaps(0.02, 0.05, 0.1, voids=0.05, adjustments=0.05)
    plan = Plan(random.getrandbits(32), size // 30, 3, mishaps=mishaps, controlled=1)
    return by_settle(random, list(simulate(plan)))


def chaotic(random, size):
    """Short nights in many pits, half of which gain controls."""
    pits = []
    for number in range(size // 160):
        game, _ = (disorderly, under_changing_controls)[number % 2](random.getrandbits(32))
        pits.append([signed_again(event | {"pit": f"pit-{number}"}) for event in game.events])
    return by_settle(random, interleaved(random, *pits))


def wild(random, size):
    return by_settle(random, _wild_pits(random, size, [None, 40]))


def odd(random, size):
    """As a worker without a root records it, to which every signed event is malformed."""
    return by_worker(random, among_odd_records(random, _wild_pits(random, size, [None, 450])))


def odd_under_controls(random, size):
    """The first controls come through unharmed, or the worker would start no pit."""
    firsts, later = [], []
    for number in range(size // 750):
        first, *rest = wild_night(random, f"pit-{number}", 500, controls_from=0)
        firsts.append((first["pit"].encode(), json.dumps(first).encode()))
        later.append(among_odd_records(random, rest))
    return by_worker(random, firsts + interleaved(random, *later), roots=[key(ORIGIN)])


def _wild_pits(random, size, controls_from):
    pits = [
        wild_night(random, f"pit-{number}", 500, controls_from[number % 2])
        for number in range(size // 500)
    ]
    return interleaved(random, *pits)


NIGHTS = simulated, chaotic, wild, odd, odd_under_controls


def reached_by(lines):
    """How often each thing of `everything` happens in these entries."""
    reached = Counter()
    for entry in map(json.loads, lines):
        reached.update(_marks(entry))
    return reached


def _marks(entry):
    yield f"{entry['kind']} under engine {entry['engine']}"
    yield from (f"field {name}" for name in _RARE_FIELDS if name in entry)
    if entry["kind"] == "event":
        yield f"verdict {entry['verdict']}"
        yield f"code {entry['code']}"
        if "warning" in entry:
            yield f"warning of {entry['type']}"
    elif entry["kind"] == "revision":
        yield f"revision {min(entry['revision'], 4)}"
        for bound in ("seed", "ceiling"):
            if entry["after"]["meter"] == f"{entry[bound]}.0000":
                yield f"meter at its {bound}"
    elif entry["kind"] == "instruction":
        instruction = entry["instruction"]
        yield f"instruction {instruction['kind']}"
        if instruction.get("hold"):
            yield f"hold in a {instruction['kind']}"
        for line in instruction["lines"]:
            yield f"outcome {line['outcome']}"
            yield f"prize {line.get('prize')}"


_RARE_FIELDS = "base64", "length", "key", "forwarded"


def everything():
    """All that the nights must reach. A full round takes 20,000 players, and is a vector."""
    schema = json.loads((ROOT / "schemas" / "json" / "entry.schema.json").read_text())["$defs"]

    def words(model, field):
        form = schema[model]["properties"][field]
        return form.get("anyOf", [form])[0]["enum"]

    progressive = {"p1": P1_LINES, "p2": HANDS, "p3": HANDS}
    return {
        *(f"verdict {word}" for word in words("EventEntry", "verdict")),
        *(f"code {word}" for word in words("EventEntry", "code") if word != "round_full"),
        *(f"instruction {word}" for word in words("Instruction", "kind")),
        *(f"outcome {word}" for word in words("InstructionLine", "outcome")),
        *(f"prize {line}" for line in BONUS_LINES),
        *(f"prize {table}:{line}" for table, lines in progressive.items() for line in lines),
        *(f"warning of {type}" for type in ("cards_dealt", "cards_corrected")),
        *(f"hold in a {kind}" for kind in ("settlement", "resettlement", "void", "refund")),
        *(f"{kind} under engine {n}" for kind in ("jackpot", "revision") for n in (1, 2)),
        *(f"field {name}" for name in _RARE_FIELDS),
        *("forward under engine 1", "revision 4", "meter at its seed", "meter at its ceiling"),
    }
