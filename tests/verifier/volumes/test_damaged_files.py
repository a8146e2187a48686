"""Files that were lost, damaged or swapped by somebody who has no key."""

import os
import shutil
import threading

import pytest

from tests.support.cases import settled
from tests.support.forged_volumes import volumes_of
from tests.support.rewritten_volumes import ENTRIES, INDEX, MANIFEST, Rewriter
from tests.support.verifier import run_verifier
from tests.support.verifier_on_volumes import agreed
from tests.support.volumes import rough_night

ENDINGS = ENTRIES, INDEX, MANIFEST
HARMS = {
    "edited": lambda data: data[:99] + bytes([data[99] ^ 1]) + data[100:],
    "cut": lambda data: data[:-9],
    "longer": lambda data: data + b"\n",
    "emptied": lambda _: b"",
}


def lose(pit, *volumes):
    for volume in volumes:
        for ending in ENDINGS:
            pit.path(volume, ending).unlink()


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("volume", [1, 4, -1])
def test_a_damaged_file_is_one_finding_that_names_it(shelved, pit, volume, ending):
    sound = (path := pit.path(volume, ending)).read_bytes()
    for harm in HARMS.values() if volume == 1 else [HARMS["edited"]]:
        path.write_bytes(harm(sound))
        # Roundproof goes on counting entries if the parts of an index that it needs are whole.
        expected = {"verdict": "tampered", "naming": [path], "in_detail": ending != INDEX}
        report = agreed(pit.location, "--trust", shelved.verifier, **expected)
        assert len(report["findings"]) == 1
    if (volume, ending) != (-1, MANIFEST):
        path.unlink()
        agreed(pit.location, verdict="tampered", naming=[path])


@pytest.mark.parametrize("ending", ENDINGS)
def test_two_files_that_changed_places(pit, ending):
    one, other = paths = pit.path(2, ending), pit.path(3, ending)
    data = one.read_bytes()
    other.replace(one)
    other.write_bytes(data)
    agreed(pit.location, verdict="tampered", naming=paths)


def test_one_fault_hides_no_other(shelved, pit):
    shutil.copytree(shelved.location / "pits/pit-2", pit.location / "pits/pit-2")
    paths = [pit.path(volume, ending) for volume, ending in enumerate([*ENDINGS, ENTRIES], 1)]
    paths.append(Rewriter(pit.location, None, "pit-2").path(-1, INDEX))
    for path in paths:
        path.write_bytes(HARMS["edited"](path.read_bytes()))
    assert len(agreed(pit.location, naming=paths)["findings"]) == len(paths)


@pytest.mark.parametrize("volumes", [[1], [3], [2, 3, 4]])
def test_whole_volumes_that_were_lost(pit, volumes):
    lose(pit, *volumes)
    report = agreed(pit.location, verdict="tampered", naming=[pit.path(volumes[-1], MANIFEST)])
    assert f"from volume {volumes[-1] + 1} on" in report["notices"][-1]["notice"]


def test_a_gap_gets_few_findings_however_long(pit):
    (far := pit.path(99_999_999, MANIFEST)).parent.mkdir()
    far.write_bytes(b"")
    assert len(agreed(pit.location, verdict="tampered")["findings"]) < 9


def test_a_pit_under_another_name(shelved, pit):
    (pit.location / "pits/pit-1").rename(pit.location / "pits/pit-9")
    agreed(pit.location, "--trust", shelved.verifier, verdict="tampered")


def test_a_volume_of_another_history_under_the_same_key(shelved, pit, tmp_path):
    other = volumes_of(settled(tmp_path, rough_night(24)), shelved.key, tmp_path / "other", 80)
    for ending in ENDINGS:
        shutil.copy(Rewriter(other, None).path(-1, ending), pit.path(-1, ending))
    agreed(pit.location, verdict="tampered", naming=[pit.path(-1, MANIFEST)])


@pytest.mark.parametrize("kept", [0, 3])
def test_what_has_gone_without_trace_is_missed_by_a_checkpoint(shelved, pit, tmp_path, kept):
    (note := tmp_path / "note").write_bytes(pit.manifest(-1)["checkpoint"].encode())
    trust = "--trust", shelved.verifier
    agreed(pit.location, "--checkpoint", note, *trust, verdict="verified")
    lose(pit, *range(kept + 1, pit.count + 1))
    agreed(pit.location, "--checkpoint", note, *trust, verdict="incomplete")
    agreed(pit.location, *trust, verdict="verified" if kept else "incomplete")


def test_volumes_without_their_manifests_are_unfinished(shelved, pit):
    (folder := pit.location / "pits/new/000000").mkdir(parents=True)
    (folder / f"00000001{ENTRIES}").write_bytes(b"")
    (manifest := pit.path(-1, MANIFEST)).unlink()
    agreed(
        pit.location, "--trust", shelved.verifier, verdict="incomplete", naming=[manifest, folder]
    )


def test_an_archiver_at_work_is_waited_for(pit):
    aside = pit.path(-1, MANIFEST).rename(pit.location / "aside")
    archiver = threading.Timer(0.2, aside.rename, [pit.path(-1, MANIFEST)])
    archiver.start()
    run_verifier("audit", pit.location, status=0)
    archiver.join()


def test_a_file_that_cannot_be_read_is_no_finding(pit):
    (path := pit.path(2, INDEX)).unlink()
    path.mkdir()
    agreed(pit.location)
    path.rmdir()
    os.mkfifo(path)
    ran = run_verifier("audit", pit.location, status=3)
    assert (ran.out, str(path) in ran.err) == ("", True)
