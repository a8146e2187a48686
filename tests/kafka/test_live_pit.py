"""`LivePit` on the real broker gives what it gives on a file, without reading the history."""

from unittest import mock

import pytest

from roundproof import LivePit, Publisher, VerdictReader
from roundproof_client.connection.clients import partition_of
from roundproof_client.connection.cluster import Cluster
from roundproof_client.reader import TopicReader
from roundproof_client.tails import kept, search, tail
from tests.support.cases import as_bytes, settled
from tests.support.commands import run
from tests.support.controls import ORIGIN, key, reviewed
from tests.support.play import Game
from tests.support.restoring import archive, play
from tests.support.workers import Site

NEIGHBOUR = next(f"p{n}" for n in range(99) if partition_of(f"p{n}", 3) == partition_of("main", 3))


def live(site, pit="main"):
    return LivePit(pit, kafka=site.cluster.kafka, prefix=site.cluster.prefix)


def answers(pit, *rounds):
    with pit:
        return pit.view(), pit.open_rounds(), [pit.round(each) for each in rounds]


def filler(pit, count, start=0):
    """One entry each, and cheap to make."""
    event = Game(pit, publish=False).draft("betting_closed", round="nowhere")
    return as_bytes(
        event | {"id": f"f{n}", "round": f"x{n // 50}"} for n in range(start, start + count)
    )


def counting_records():
    counts, poll = [], TopicReader.poll

    def counted(*arguments):
        counts.append(len(records := poll(*arguments)))
        return records

    return counts, mock.patch.object(TopicReader, "poll", counted)


def test_a_close_s_results_are_there_as_soon_as_its_verdict(site):
    site.start()
    where, game = {"kafka": site.cluster.kafka, "prefix": site.cluster.prefix}, Game()
    with live(site) as pit, Publisher(**where) as publisher, VerdictReader(**where) as verdicts:
        assert pit.view().rules is None
        for number in range(40):
            start = len(game.events) if number else 0
            game.play(round=f"r{number}", progressive=100)
            *_, close = publisher.publish_all(game.events[start:])
            site.publish(filler(NEIGHBOUR, 20, 20 * number))
            entry = verdicts.verdict_of(close)
            view = pit.round(f"r{number}")
            assert (view.as_of, view.players[0].totals["USD"].paid) == (entry.seq + 2, 5000)
        assert (pit.view().open_rounds, pit.view().ticker["USD"].meter) == ([], 1_000_000 + 40 * 22)


def test_it_starts_from_landmarks_however_old_the_rules_and_open_rounds(
    site, tmp_path, monkeypatch
):
    monkeypatch.setattr(tail, "UNMARKED_OFFSETS", 100)
    game = Game()
    game.open("stuck")
    game.ante()
    site.publish(as_bytes(game.events) + filler(NEIGHBOUR, 12_000) + filler("main", 12_000))
    start = len(game.events)
    game.ante("bo", 2)
    game.publish(tie="player_wins")
    game.play(round="recent")
    game.open("new")
    site.publish(as_bytes(game.events[start:]) + filler(NEIGHBOUR, 12_000, 12_000))
    worker = site.start()
    site.wait_until_settled()
    expected = answers(LivePit("main", archive(site, tmp_path / "archive")), "recent", "never")
    assert [len(each.players) for each in expected[1]] == [2, 0]
    for _ in range(2):
        counts, counting = counting_records()
        with counting, live(site) as pit:
            assert pit.view() == expected[0]
        assert sum(counts) < 14_000
        assert answers(live(site), "recent", "never") == expected
        worker.stop()
        worker = site.start("b")
        site.publish(filler(NEIGHBOUR, 1))
        site.wait_until_settled()


def test_entries_are_found_on_restored_topics_before_a_worker_runs_and_after(
    site, tmp_path, monkeypatch
):
    monkeypatch.setattr(search, "SCANNED_OFFSETS", 4)
    game = reviewed()
    others = [Game(pit) for pit in ("a", "z")]
    for other in others:
        other.play()
    ledger = settled(tmp_path, [event for each in (game, *others) for event in each.events])
    source = "--kafka", site.cluster.kafka, "--prefix", f"{site.cluster.prefix}-one"
    run("restore", ledger, *source, "--partitions", "1")
    with Site(Cluster.at(source[1], source[3]), tmp_path) as restored:
        assert answers(live(restored), "r1") == answers(LivePit("main", ledger), "r1")
        restored.start("a", "--root", key(ORIGIN))
        for each in others[0], game, others[1]:
            start = len(each.events)
            each.open("later")
            each.ante()
            play(restored, each.events[start:])
            settled(tmp_path, each.events[start:])
        for pit in "a", "main", "z":
            assert answers(live(restored, pit), "r1") == answers(LivePit(pit, ledger), "r1")


@pytest.mark.parametrize("room", [2000, 10**6])
def test_it_goes_on_with_little_memory_and_from_a_pit_that_had_no_rules(
    room, site, tmp_path, monkeypatch
):
    monkeypatch.setattr(kept, "KEPT_BYTES", room)
    monkeypatch.setattr(tail, "UNMARKED_OFFSETS", 0)
    game = Game(publish=False)
    game.ante()
    site.start()
    play(site, game.events)
    with live(site) as pit:
        game.publish()
        game.play(round="r2")
        play(site, game.events[1:])
        assert answers(pit, "r1", "r2") == answers(
            LivePit("main", settled(tmp_path, game.events)), "r1", "r2"
        )
