"""Whoever reads a trimmed ledger topic either carries on, or says what is missing."""

import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path

import pytest

from roundproof import LivePit, Unsafe, VerdictReader
from roundproof_client.topics import find_topics
from roundproof_client.trimmed.formats import LedgerNote
from roundproof_client.trimmed.keeping import PitAt, write_ledger_note
from roundproof_client.trimmed.notes import check_whole
from roundproof_client.trimmed.records import NoteRecords
from roundproof_ledger.store.store import Store
from roundproof_ledger.volumes.trusted import TrustedVolumes
from roundproof_ledger.volumes.volumes import Volumes
from roundproof_schemas.signed.keys import Verifier
from roundproof_services.trim.main import Trim
from roundproof_services.worker.safety import check_history, check_topics
from tests.kafka.test_live_pit import NEIGHBOUR, answers, filler
from tests.kafka.test_safety import make_again
from tests.support.cases import as_bytes, settled
from tests.support.commands import run
from tests.support.controls import ORIGIN, key, reviewed
from tests.support.play import Game
from tests.support.restoring import restore
from tests.support.trimming import HOME, Trimming, played

WHOLE_LEDGER = (
    ("audit",),
    ("replay", "r1"),
    ("export", "entries"),
    ("export", "entries", "--pit", "main"),
    ("export", "wallet"),
    ("export", "statement", "--operator", "acme"),
    ("find", "--player", "ann"),
    ("report", "jackpot"),
    ("watch",),
    ("watch", "--follow"),
    ("holds", "list"),
    ("void", "r1", "--case=c", "--reason=jam", "--requested-by=kim", "--approved-by=lee", "--yes"),
)


def now_in(pit):
    return pit.view(), pit.open_rounds()


def on_a_file(site, game):
    folder = Path(tempfile.mkdtemp(dir=site.folder))
    return answers(LivePit("main", settled(folder, game.events)))[:2]


@pytest.mark.parametrize("by_hand", [False, True])
def test_no_reader_of_whole_ledgers_takes_it_for_whole(trimming, site, by_hand):
    trimming.go_on(played(2))
    lasts = {role: trimming.records(role)[-1].offset for role in ("ledger", "wallet")}
    if by_hand:
        for role, last in lasts.items():
            trimming.delete_by_hand(role, HOME, last + 1)
    else:
        trimming.seal_and_trim("--wallet")
    trimming.go_on(played(1, pit=NEIGHBOUR))
    signing = "checkpoint", "--pit", "main", "--key", trimming.key
    evidence = "evidence", "r1", "--out", site.folder / "evidence"
    books = site.folder / "book.csv"
    books.write_text("ID,Player,Currency,Amount\nd1,ann,USD,-10.00\n")
    reconciling = "reconcile", books, "--operator", "acme"
    for command in (*WHOLE_LEDGER, signing, evidence, reconciling):
        ran = run(*command, *site.source, status=3)
        assert f"Partition {HOME} of {site.cluster.prefix}" in ran.err + ran.out, command
        assert f"--ledger {'LOCATION' if by_hand else trimming.location}" in ran.err + ran.out
        assert command[0] != "export" or not ran.raw
    if by_hand:
        with pytest.raises(Unsafe, match="no longer holds the entries before"):
            trimming.live()


def test_a_live_pit_has_old_rules_and_open_rounds_whenever_it_started(trimming, site):
    game = Game()
    game.open("stuck")
    game.ante()
    game.publish(tie="player_wins")
    game.round = "early"
    game.ante("cy")  # Refused, since the round opens only after the trim.
    played(12, game)
    ended = game.round
    with trimming.live() as before, trimming.live() as asleep:
        trimming.go_on(game)
        for turn in range(3):
            assert now_in(before) == on_a_file(site, game)
            trimming.play(filler(NEIGHBOUR, 30, 30 * turn))
            assert trimming.seal_and_trim() == {}
            assert trimming.records("ledger") == []
            with trimming.live() as after:
                assert now_in(before) == now_in(after) == on_a_file(site, game)
                assert after.round(ended) is None
                game.round = ended
                game.ante("late")
                game.publish()
                game.round = "stuck"
                game.ante(f"p{turn}", 2)
                game.open(f"new{turn}")
                trimming.go_on(game)
                assert now_in(after) == on_a_file(site, game)
                assert after.round(ended) is None
        trimming.seal_and_trim()
        assert now_in(asleep) == on_a_file(site, game)
        game.open("early")
        game.ante()
        game.round = "stuck"
        game.void()
        trimming.go_on(game)
        for pit in (asleep, before):
            assert pit.round("early").players[0].player == "ann"
            assert pit.round("stuck").status == "voided"


def test_verdicts_status_and_the_jackpot_carry_on(trimming, site):
    game = played(2)
    with VerdictReader(**trimming.where) as asleep:
        old = trimming.play(as_bytes(game.events))
        shown = [run(name, *site.source, "--json").lines for name in ("status", "jackpot")]
        trimming.seal_and_trim()
        assert [run(name, *site.source, "--json").lines for name in ("status", "jackpot")] == shown
        for is_empty in (True, False):
            with VerdictReader(**trimming.where) as new:
                for reader, receipt in ((asleep, old[-1]), (new, old[0]), (new, old[-1])):
                    with pytest.raises(Unsafe, match=f"was decided.* {trimming.location} "):
                        reader.verdict_of(receipt, timeout=600)
                with pytest.raises(Unsafe, match="another cluster"):
                    new.verdict_of(type(old[0])(HOME, 10**6, "another topic"), timeout=600)
            if is_empty:
                (again,) = trimming.play(as_bytes(game.events[-1:]))
                assert asleep.verdict_of(again).verdict == "duplicate"
    trimming.seal_and_trim()
    site.workers[0].stop()
    site.publish(as_bytes(game.events[:3]))
    assert run("status", *site.source, "--json").json["pits"][0]["lag"] == 3


def test_readers_keep_up_with_trims_under_load(trimming, site):
    game, stopping = played(1), threading.Event()
    game.open("stuck")
    trimming.go_on(game)
    trimming.seal()

    trusted = TrustedVolumes(Volumes.at(trimming.location), [Verifier.parse(trimming.verifier)])

    def keep_trimming():
        count = 0
        while not stopping.is_set():
            outcome = Trim(site.cluster, trusted, timedelta()).run(with_wallet=True)
            assert outcome.findings == {}
            count += any(cut.records for cut in outcome.cuts)
        return count

    archiver = trimming.follow("--volume-seconds", 0.3)
    try:
        with ThreadPoolExecutor() as pool, trimming.live() as pit:
            trims, starts = [pool.submit(keep_trimming) for _ in range(2)], set()
            try:
                while len(starts) < 5 and not any(each.done() for each in trims):
                    game.round, sent = "stuck", len(game.events)
                    game.ante(f"p{sent}")
                    site.publish(as_bytes(played(1, game).events[sent:]))
                    with trimming.live() as new:
                        assert new.open_rounds()[0].round == "stuck"
                    pit.open_rounds()
                    run("status", *site.source)
                    starts.add(trimming.starts("ledger")[HOME])
            finally:
                stopping.set()
            assert sum(each.result() for each in trims) >= 4
            trimming.play(as_bytes(game.events))
            whole = on_a_file(site, game)[1]
            assert [each.players for each in pit.open_rounds()] == [each.players for each in whole]
    finally:
        archiver.kill()
        archiver.wait()
    trimming.seal()
    expected = run("export", "wallet", "--ledger", settled(site.folder, game.events, "all")).raw
    assert run("export", "wallet", "--ledger", trimming.location).raw == expected


def test_emptied_topics_are_not_new_ones(trimming, site, new_site):
    trimming.go_on(played(2))
    trimming.seal_and_trim()
    cluster = site.cluster
    assert check_history(cluster, check_topics(cluster)) is None
    other = settled(site.folder, played(1, pit="other").events)
    site.workers[0].stop()
    assert "hold another ledger" in restore(site, other, status=3).err
    whole = site.folder / "entries.jsonl"
    whole.write_bytes(run("export", "entries", "--ledger", trimming.location).raw)
    assert restore(site, whole, "--json").json["changed"] is False
    restore(new_site(), whole, "--from-prefix", cluster.prefix)
    trimming.trim("--wallet")
    make_again(cluster, cluster.events)
    with pytest.raises(Unsafe, match="events topic was deleted"):
        check_history(cluster, check_topics(cluster))
    make_again(cluster, cluster.ledger)
    with pytest.raises(Unsafe, match="would pay them again"):
        check_history(cluster, check_topics(cluster))


def test_restored_topics_with_controls_are_trimmed_and_stay_restored(new_site):
    site, game = new_site(), reviewed()
    game.open("stuck")
    game.ante()
    restore(site, settled(site.folder, game.events), "--partitions", 3)
    cluster, trimming = site.cluster, Trimming(site)
    plan = check_history(cluster, check_topics(cluster))
    assert trimming.seal_and_trim()["ledger"] == ["the end of a restore"]
    assert trimming.starts("ledger")[HOME] > 0
    assert answers(trimming.live())[:2] == on_a_file(site, game)
    site.start("a", "--root", key(ORIGIN), *trimming.trusting(trimming.location))
    for name in ("bo", "cy"):
        game.ante(name, 2)
        (receipt,) = trimming.play(as_bytes(game.events[-1:]))
        assert trimming.seal_and_trim() == {}
        assert trimming.records("ledger") == trimming.records("events") == []
        assert answers(trimming.live())[:2] == on_a_file(site, game)
    assert plan
    assert check_history(cluster, check_topics(cluster)) == plan
    with site.verdicts() as reader, pytest.raises(Unsafe, match="has no topic_id"):
        reader.verdict_of(type(receipt)(receipt.partition, receipt.offset))


def test_a_note_can_be_written_from_any_ledger_at_any_size(site):
    game = played(2)
    game.open("stuck")
    game.ante()
    with LivePit("main", settled(site.folder, game.events, "early")) as pit:
        then = pit.view()
    game.void()
    (ledger,) = find_topics(site.cluster, site.cluster.ledger)
    with Store.reading(settled(site.folder, played(1, game).events)) as store:
        note = LedgerNote(cut=0, location="somewhere", pits={})
        write_ledger_note(site.cluster, ledger, HOME, note, {"main": PitAt(store, then.as_of)})
    records = NoteRecords(site.cluster, ledger, HOME, "main")
    assert list(records.note_for(0, LedgerNote).pits["main"].open_rounds) == then.open_rounds
    assert [seq for _, seq in records.entries] == [2, then.as_of - 1, then.as_of]
    with pytest.raises(Unsafe, match=r"its oldest entries.*--ledger somewhere"):
        check_whole(site.cluster, ledger)
