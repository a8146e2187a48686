"""What a `verified` proves, and what it does not."""

from collections.abc import Iterator

from roundproof_replay.audit.report import Audit, PitAudit
from roundproof_replay.witnessed import sightings
from roundproof_replay.wording import Words


def scope_of(report: Audit, say: Words) -> list[str]:
    if report.findings:
        return []
    absent = [say("scope.absent_pit", pit=pit) for pit in report.absent_pits]
    return [*what_was_checked(report.pits, say), *absent, *_vouched(report.pits, say)]


def what_was_checked(pits: list[PitAudit], say: Words) -> Iterator[str]:
    if not any(each.since for each in pits):
        yield say("scope.audited")
    for each in pits if any(each.since for each in pits) else ():
        if not each.since:
            yield say("scope.whole", pit=each.pit, last=each.entries)
        elif each.checked:
            place = {"pit": each.pit, "first": each.since + 1, "last": each.entries}
            yield say("scope.since", size=each.since, **place)
        else:
            yield say("scope.nothing_since", pit=each.pit, size=each.since)
    if any(each.rests_on == "manifest" for each in pits if each.checked):
        yield say("scope.rests_on_manifest")
    if any(each.rests_on == "record" for each in pits if each.checked):
        yield say("scope.rests_on_record")
    if count := sum(each.volumes for each in pits):
        yield say("scope.volumes", count=count)


def _vouched(pits: list[PitAudit], say: Words) -> Iterator[str]:
    for each in pits:
        if each.rooted_in:
            yield say("scope.rooted", pit=each.pit, root=each.rooted_in)
    is_any_signed = any(each.signed_by for each in pits)
    for each in pits if is_any_signed else ():
        signed = {"size": each.covered, "pit": each.pit, "signer": each.signed_by}
        if each.signed_by and not each.since:
            yield say("scope.signed", **signed)
        elif each.covered > each.since:
            yield say("scope.signed_since", first=each.since + 1, **signed)
        if each.covered > each.since:
            yield from sightings(each.cosignatures, say)
        if each.entries > each.covered:
            yield say("scope.not_covered", count=each.entries - each.covered, pit=each.pit)
    if not is_any_signed:
        yield say("scope.self_consistent")
    yield say("scope.scanner")
