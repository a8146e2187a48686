"""The audit of volumes that a real archiver sealed, with their watermarks."""

from roundproof_ledger.volumes.documents import Watermark, opened
from tests.support.archiving import Archiving
from tests.support.cases import simulated
from tests.support.commands import run
from tests.support.forged_volumes import sign_again


def test_a_watermark_must_cut_all_of_its_pits_at_one_moment(site):
    site.start()
    archiving, events = Archiving(site, site.folder / "volumes"), simulated(60, pits=9)
    location, trust = archiving.location, ("--trust", archiving.verifier)
    site.send(b"no event", 1, key=None)
    note = site.folder / "note"
    for part in (events[:900], events[900:]):
        archiving.play(part)
        run(*archiving.options())
        if not note.exists():
            note.write_bytes(run("checkpoint", "--ledger", location, "--pit", "pit-1").raw)
    reports = []
    for source in (("--ledger", location), ("--ledger", archiving.ledger), site.source):
        reports.append(run("audit", *source, *trust, "--since", note, "--json").json)
    assert len({(each["entries"], each["events"]) for each in reports}) == 1
    for place in (location, archiving.ledger):
        run("audit", "--ledger", place, *trust)

    path = max(location.glob("watermarks/*/*/*/00000002.json"), key=lambda its: its.stat().st_size)
    earlier = path.with_name("00000001.json")
    first, second = (opened(each.read_bytes(), Watermark, "") for each in (earlier, path))
    other = next(pit for pit in first.pits if pit not in (first.pit, second.pit) and ":" not in pit)
    lies = [
        (path, second.pits | {other: first.pits[other]}, "leaves out entries"),
        (earlier, first.pits | {other: second.pits[other]}, "counts entries"),
        (earlier, {pit: its for pit, its in first.pits.items() if pit != other}, "leaves out"),
    ]
    for file, pits, words in lies:
        sound = file.read_bytes()
        sign_again(file, Watermark, archiving.key, pits=pits)
        assert f"{file} {words}" in run("audit", "--ledger", location, *trust, status=1).out
        file.write_bytes(sound)
