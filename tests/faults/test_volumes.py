"""The faults of volumes, on real Kafka and a real object store, under steady play."""

import pytest

from tests.faults.faults import FAULTS
from tests.faults.shelved_night import VOLUME_FAULTS, ShelvedNight

NIGHTS = {
    "stores and archivers": [
        *(name for name in VOLUME_FAULTS if name.startswith("archiver killed")),
        *("second archiver", "store slow", "store away"),
    ],
    "trims": [
        "trim",
        "wipe directory",
        "archive lost",
        "kill before_commit",
        "trim",
        "second archiver",
    ],
}


def test_every_fault_has_a_night():
    assert VOLUME_FAULTS.keys() <= {name for names in NIGHTS.values() for name in names}


@pytest.mark.parametrize("kind", NIGHTS)
def test_no_cent_is_lost_or_doubled_and_no_volume_forks(kind, broker, relay, tmp_path):
    with ShelvedNight(broker, relay, tmp_path, rate=100) as night:
        night.hire("a", "b")
        for name in NIGHTS[kind]:
            with night.holds_waiting():
                (FAULTS | VOLUME_FAULTS)[name](night)
                night.wait_until_recovered()
        night.judge()
