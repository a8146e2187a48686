"""Watermarks of two pits that came through one partition."""

import json
import shutil
from random import Random

import pytest

from tests.support.days import record, rough_days
from tests.support.forged_volumes import lines_of, volumes_of
from tests.support.rewritten_volumes import MANIFEST, Rewriter, sign
from tests.support.verifier_on_volumes import agreed
from tests.support.volumes import Keyed

PITS = "main", "side"


class Partition(Keyed):
    def __init__(self, folder):
        super().__init__(folder)
        record(folder / "ledger", rough_days(3, controls=False)[:90])
        self.sound = volumes_of(folder / "ledger", self.key, folder / "volumes", 25)
        self.entries = {
            pit: list(map(json.loads, lines_of(folder / "ledger", pit))) for pit in PITS
        }

    def moment(self, offset):
        """The pit of the last record up to this offset of the events topic, and each pit's size."""
        ends = {}
        for pit, entries in self.entries.items():
            for entry in entries:
                if (landed := entry.get("forwarded", entry).get("offset", offset + 1)) <= offset:
                    ends[pit] = landed, entry["seq"] + entry["caused"]
        return max(ends, key=ends.get), {pit: size for pit, (_, size) in ends.items()}

    def mark(self, location, number, offset, pit, sizes, key=None, /, **changes):
        pits = {name: Rewriter(location, None, name).held_by(size) for name, size in sizes.items()}
        fields = {"format": 1, "topic_id": "l", "partition": 0, "number": number, "offset": offset}
        fields |= {"pit": pit, "pits": pits, "signer": (key or self).verifier} | changes
        return sign(location / f"watermarks/l/0/000000/{number:08}.json", (key or self).key, fields)


@pytest.fixture(scope="module")
def partition(tmp_path_factory):
    return Partition(tmp_path_factory.mktemp("partition"))


@pytest.fixture
def location(partition, tmp_path):
    """With three sound watermarks."""
    location = shutil.copytree(partition.sound, tmp_path / "volumes")
    for number, offset in enumerate([1, 80, 999], 1):
        partition.mark(location, number, offset, *partition.moment(offset))
    return location


def watermark(location, number):
    return location / f"watermarks/l/0/000000/{number:08}.json"


def test_sound_ones_and_the_wrong_key(partition, location, tmp_path):
    agreed(location, "--trust", partition.verifier, verdict="verified")
    agreed(
        location,
        "--trust",
        (stranger := Keyed(tmp_path, "stranger")).verifier,
        verdict="incomplete",
    )
    path = partition.mark(location, 2, 80, *partition.moment(80), stranger)
    agreed(location, "--trust", partition.verifier, verdict="tampered", naming=[path])
    agreed(location, verdict="verified")


def test_one_that_is_damaged_or_lost(location):
    path = watermark(location, 2)
    path.write_bytes(path.read_bytes().replace(b":80,", b":81,"))
    agreed(location, verdict="tampered", naming=[path])
    path.unlink()
    agreed(location, "--pit", "side", verdict="tampered", naming=[path])


@pytest.mark.parametrize(
    "changes",
    [
        {"format": 2},
        {"more": 1},
        {"topic_id": "m"},
        {"partition": 1},
        {"number": 3},
        {"offset": -1},
        {"offset": 0},
        {"offset": 1},
        {"offset": 999},
        {"offset": 1000},
        {"pit": "other"},
        {"pits": {}},
    ],
    ids=str,
)
def test_a_signed_one_that_lies(partition, location, changes):
    path = partition.mark(location, 2, 80, *partition.moment(80), None, **changes)
    agreed(location, verdict="incomplete" if "format" in changes else "tampered", naming=[path])


@pytest.mark.parametrize(
    "lie", [{"volume": 1}, {"volume": 99}, {"last": 1}, {"manifest": "0" * 64}], ids=str
)
def test_one_that_names_another_manifest(partition, location, lie):
    fields = json.loads(watermark(location, 3).read_bytes())
    fields["pits"]["side"]["held_by"] |= lie
    sign(watermark(location, 3), partition.key, fields)
    agreed(location, verdict="tampered")
    agreed(location, "--pit", "main", verdict="verified")


def test_cuts_that_are_a_little_off(partition, location):
    random, verdicts = Random(1), set()
    for number in (2, 3):
        watermark(location, number).unlink()
    for _ in range(30):
        pit, sizes = partition.moment(random.randrange(20, 150))
        sizes[moved := random.choice(PITS)] += random.choice([-2, -1, -1, 0, 1])
        if moved != pit and random.random() < 0.15:
            del sizes[moved]
        partition.mark(location, 1, 5, pit, sizes)
        verdicts.add(agreed(location)["verdict"])
    assert verdicts == {"verified", "tampered"}


@pytest.mark.parametrize("lost", ["manifest", "volume", "pit"])
def test_what_has_gone_without_trace_is_missed_by_a_watermark(location, lost):
    manifest = Rewriter(location, None, "main").path(-1, MANIFEST)
    pattern = {"manifest": manifest.name, "volume": f"{manifest.name[:8]}.*", "pit": "*"}[lost]
    for path in list(manifest.parent.glob(pattern)):
        path.unlink()
    agreed(location, verdict="tampered", naming=[manifest])
