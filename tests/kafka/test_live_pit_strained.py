"""`LivePit` on the real broker, where the pit is large or odd, or its topics go wrong."""

import signal

import pytest

from roundproof import BadInput, LivePit, Unfinished, Unsafe
from roundproof_client import reader
from roundproof_client.connection.clients import admin, partition_of
from roundproof_client.meters import latest_meter_of
from roundproof_client.tails import kept, landmarks, standing, tail
from roundproof_schemas.errors import Tampered
from tests.kafka.test_live_pit import NEIGHBOUR, answers, counting_records, filler, live
from tests.support.cases import as_bytes, settled
from tests.support.commands import run, wait_for
from tests.support.controls import ORIGIN, Controlled, key
from tests.support.play import Game
from tests.support.real_parts import missing
from tests.support.release_1 import unpacked
from tests.support.restoring import play

HOME = partition_of("main", 3)


def settle(site, *events, options=(), env=None):
    for each in events:
        site.publish(each)
    if not site.workers:
        site.start("a", *options, env=env)
    site.wait_until_settled()


def test_an_idle_pit_s_old_round_is_read_without_its_neighbours_history(site):
    game = Game()
    game.open()
    game.ante()
    first, second = as_bytes(game.events[:-1]), as_bytes(game.events[-1:])
    settle(site, filler(NEIGHBOUR, 30_000), first, filler(NEIGHBOUR, 2000, 30_000), second)
    site.workers[0].stop()
    site.start("a")
    settle(site, filler(NEIGHBOUR, 1, 32_000))
    with live(site) as pit:
        pit.view()
        counts, counting = counting_records()
        with counting:
            assert len(pit.round("r1").players) == 1
    assert sum(counts) < 10_000


def test_thousands_of_open_rounds_and_one_of_20_000_players(site, tmp_path, monkeypatch):
    monkeypatch.setattr(kept, "KEPT_BYTES", 2**20)
    game = Game(shared_seats=True)
    for number in range(2000):
        game.open(f"r{number}")
    for number in range(20_000):
        game.ante(f"p{number}")
    game.void()
    settle(site, as_bytes(game.events))
    with live(site) as pit:
        counts, counting = counting_records()
        with counting:
            assert [each.round for each in pit.open_rounds()] == [f"r{n}" for n in range(1999)]
        assert sum(counts) < 30_000
        assert [each.totals["USD"].paid for each in pit.round("r1999").players] == [1000] * 20_000


def test_long_names_of_open_rounds_do_not_swell_every_meter(site):
    game = Game()
    for number in range(200):
        game.open(f"{number:🂡>128}")
    settle(site, as_bytes(game.events))
    site.workers[0].stop()
    site.start("a")
    game.open()
    play(site, game.events[-1:])
    header = dict(latest_meter_of(site.cluster, "main").headers).get(landmarks.HEADER, b"")
    assert len(header) <= landmarks.MAX_BYTES
    assert len(answers(live(site))[1]) == 201


def test_a_pit_with_controls_and_no_rules_is_not_taken_for_empty(site, monkeypatch):
    monkeypatch.setattr(tail, "UNMARKED_OFFSETS", 0)
    settle(site, as_bytes(Controlled(publish=False).events), options=("--root", key(ORIGIN)))
    assert answers(live(site))[0].origin == ORIGIN


def test_a_forgotten_round_does_not_come_back_as_it_stood_at_the_start(site, monkeypatch):
    monkeypatch.setattr(standing, "RECENT_ROUNDS", 1)
    game = Game()
    game.open("old")
    settle(site, as_bytes(game.events))
    with live(site) as pit:
        game.void()
        game.play(round="new")
        play(site, game.events[2:])
        assert (pit.round("old"), pit.round("new").status) == (None, "closed")


def test_a_round_that_closed_long_ago_is_found_once_an_event_names_it(site, monkeypatch):
    monkeypatch.setattr(tail, "RECENT_OFFSETS", 10)
    game = Game()
    game.play()
    settle(site, as_bytes(game.events), filler("main", 1500))
    site.workers[0].stop()
    site.start("a")
    settle(site, filler("main", 1, 1500))
    with live(site) as pit:
        assert pit.round("r1") is None
        assert play(site, game.events[-1:]) == ["duplicate"]
        assert pit.round("r1").players[0].totals["USD"].paid == 5000


def test_release_1_s_workers_leave_no_landmarks_and_it_reads_everything(site, tmp_path):
    release_1 = unpacked(tmp_path / "release-1") or missing("The repository's history is missing.")
    game = Game()
    game.play()
    game.open("r2")
    settle(site, as_bytes(game.events), env=release_1)
    assert landmarks.HEADER not in dict(latest_meter_of(site.cluster, "main").headers)
    on_file = LivePit("main", settled(tmp_path, game.events))
    assert answers(live(site), "r1") == answers(on_file, "r1")


@pytest.mark.parametrize("is_an_entry", [False, True])
def test_a_stranger_s_record_stops_every_answer_and_not_just_the_next(is_an_entry, site):
    settle(site, as_bytes(Game().events))
    site.workers[0].stop()
    copy = run("export", "entries", *site.source, "--pit", "main").raw.splitlines()[1]
    with live(site) as pit:
        site.send(b"?", HOME, topic=site.cluster.ledger, key=NEIGHBOUR.encode())
        site.send(b"?", HOME, [(landmarks.HEADER, b"{}")], topic=site.cluster.meters)
        assert pit.view() == answers(live(site))[0]
        site.send(copy if is_an_entry else b"?", HOME, topic=site.cluster.ledger)
        for _ in range(2):
            with pytest.raises(Unsafe if is_an_entry else Tampered):
                pit.view()
    with pytest.raises(BadInput, match="closed"):
        pit.view()


def test_topics_that_are_restored_under_it_stop_it(site, tmp_path):
    game = Game()
    shorter = settled(tmp_path, game.events)
    game.play()
    settle(site, as_bytes(game.events))
    site.workers[0].stop()
    cluster = site.cluster
    with live(site) as pit, admin(cluster) as client:
        topics = [cluster.events, cluster.ledger, cluster.wallet, cluster.meters]
        client.delete_topics(topics)
        wait_for(lambda: not set(topics) & set(client.list_topics()), "the deletion")
        run("restore", shorter, *site.source, "--partitions", "3")
        for _ in range(2):
            with pytest.raises(Unsafe, match="open a new LivePit"):
                pit.view()
    assert answers(live(site), "r1") == answers(LivePit("main", shorter), "r1")


def test_it_fails_while_the_broker_is_away_and_then_goes_on(broker, site, monkeypatch):
    game = Game()
    settle(site, as_bytes(game.events))
    with live(site) as pit:
        game.play()
        play(site, game.events[1:])
        site.workers[0].stop()
        monkeypatch.setattr(reader, "PATIENCE_SECONDS", 1)
        broker.nodes[0].process.send_signal(signal.SIGSTOP)
        try:
            with pytest.raises(Unfinished):
                pit.view()
        finally:
            broker.nodes[0].process.send_signal(signal.SIGCONT)
        monkeypatch.undo()
        assert pit.round("r1").status == "closed"
