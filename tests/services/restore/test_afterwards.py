"""Everything goes on after a restore, and nothing of one cluster is taken for the other's."""

import json
import shutil
import subprocess
from contextlib import closing

import pytest

from roundproof import Publisher, Receipt, Unsafe, VerdictReader, WalletConsumer, WalletPosition
from roundproof_client.connection.clients import admin, partition_of
from roundproof_client.topics import topic_settings
from roundproof_sandbox.processes import spawn, stop
from tests.support.cases import settled
from tests.support.commands import COMMAND, run, wait_for
from tests.support.deliveries import Deliverers, Wallets, in_background
from tests.support.play import Game
from tests.support.real_parts import missing
from tests.support.release_1 import unpacked
from tests.support.restoring import archive, exported, play, restore
from tests.support.signed import APPROVED, disputed


def rounds(game, *names):
    """Their events. Each gives ann one instruction."""
    start = len(game.events)
    for name in names:
        game.play(round=name)
    return game.events[start:]


def consume(site, positions=(), **options):
    where = {"prefix": site.cluster.prefix, "positions": positions}
    with WalletConsumer(site.cluster.kafka, **where, **options) as consumer:
        return [position for _, position in consumer.until_now()]


def seqs(site, *positions, **options):
    return [each.seq for each in consume(site, positions, **options)]


def test_one_archive_follows_through_two_restores_and_release_1_audits_it(site, new_site, tmp_path):
    key, path = tmp_path / "audit.key", tmp_path / "archive.ledger"
    trust = "--trust", run("keygen", "--name", "audit.example", "--out", key).out.strip()
    games = [Game(pit) for pit in ("main", "annexe", "salon")]
    worker, notes = site.start(), []
    play(site, [event for game in games for event in game.events])
    for partitions in ("5", "1", None):
        for game in games:
            play(site, rounds(game, f"r{len(notes)}"))
        count = len(run("status", *site.source, "--json").json["partitions"])
        site.send(b"no pit", count - 1, key=None)
        site.send(
            json.dumps(games[0].events[0]).encode(), (partition_of("main", count) + 1) % count
        )
        wait_for(lambda: not any(lags(site)), "the strays")  # noqa: B023
        worker.stop()
        archive(site, path, "--key", key)
        notes += ["--checkpoint", tmp_path / f"{len(notes)}.note"]
        notes[-1].write_bytes(run("checkpoint", "--ledger", path, "--pit", "main").raw)
        assert exported("entries", "--ledger", path) == exported("entries", *site.source)
        if partitions:
            old_folder, site = worker.folder, new_site()
            restore(site, path, "--partitions", partitions, *trust)
            shutil.copytree(old_folder, site.folder / "a")
            worker = site.start()
    run("audit", *site.source, "--pit", "main", *notes, *trust)
    run("audit", "--ledger", path, *trust)
    run("evidence", "r0", "--ledger", path, *notes[:2], "--out", tmp_path / "evidence.json")
    run("verify", tmp_path / "evidence.json", *trust)
    expected = settled(tmp_path, [event for game in games for event in game.events], "expected")
    assert exported("wallet", *site.source) == exported("wallet", "--ledger", expected)
    release_1 = unpacked(tmp_path / "release-1") or missing("The repository's history is missing.")
    for source in ("--ledger", path), site.source:
        subprocess.run([*COMMAND, "audit", *source], env=release_1, check=True)


def lags(site):
    return [each["lag"] for each in run("status", *site.source, "--json").json["partitions"]]


def test_files_with_more_or_less_than_was_restored(site, new_site, tmp_path):
    main, annexe = Game(), Game("annexe")
    short, middle, long = (tmp_path / f"{name}.ledger" for name in ("short", "middle", "long"))
    worker = site.start()
    play(site, main.events)
    archive(site, short)
    play(site, annexe.events + rounds(main, "r1"))
    archive(site, middle)
    play(site, rounds(main, "r2"))
    archive(site, long)
    worker.stop()
    new = new_site()
    restore(new, middle, "--partitions", "1")
    assert exported("entries", "--ledger", archive(new, short)) == exported("entries", *new.source)
    archive(new, short)
    run("audit", "--ledger", short)
    before = exported("entries", "--ledger", long)
    refusal = run("archive", *new.source, "--ledger", long, status=1).err
    assert "that this archive holds from before the restore" in refusal
    assert exported("entries", "--ledger", long) == before
    archive(site, long)
    shutil.copytree(worker.folder, new.folder / "a")
    assert "with this directory among the sources" in new.start().refusal()


def test_a_wallet_carries_on_by_seq_only_as_far_as_the_restore_reached(site, new_site, tmp_path):
    game, path = Game(), tmp_path / "archive.ledger"
    site.start()
    play(site, game.events + rounds(game, "r1", "r2"))
    archive(site, path)
    lost = rounds(game, "r3")
    play(site, lost)
    first, second, third = consume(site)

    new = new_site()
    restore(new, path, "--partitions", "3")
    assert (seqs(new), seqs(new, first), seqs(new, second)) == ([1, 2], [2], [])
    with pytest.raises(Unsafe, match=r"up to seq 3 on another .* only up to seq 2"):
        seqs(new, third)
    new.start()
    play(new, rounds(game, "r4", "r5") + lost)
    own = consume(new, [second])
    assert [each.seq for each in own] == [3, 4, 5]
    with new.reader(new.cluster.wallet) as reader:
        offsets = [record.offset for records in reader.until_now() for record in records]
    for ahead in third, third._replace(offset=offsets[2]):  # Even where the offsets coincide.
        with WalletConsumer(new.cluster.kafka, prefix=new.cluster.prefix, positions=[ahead]) as it:
            for _ in range(2):
                with pytest.raises(Unsafe, match="only up to seq 2"):
                    it.poll()
    assert seqs(new, own[0]) == seqs(new, own[0], operator="acme") == [4, 5]
    assert seqs(new, consume(new)[0]) == [2, 3, 4, 5]
    assert seqs(new, third._replace(seq=2)) == [3, 4, 5]
    with pytest.raises(Unsafe, match="came from this cluster"):  # Nothing is to be taken back.
        seqs(site, own[0])

    newer = new_site()
    restore(newer, archive(new, path), "--partitions", "2")
    assert (seqs(newer, own[1]), seqs(newer, second)) == ([5], [3, 4, 5])
    with pytest.raises(Unsafe, match="only up to seq 2"):
        seqs(newer, third)


def test_a_wallet_that_is_ahead_of_a_restore_with_no_instructions(site, new_site, tmp_path):
    game, new = Game(), new_site()
    site.start()
    play(site, game.events)
    restore(new, archive(site, tmp_path / "archive.ledger"), "--partitions", "3")
    play(site, rounds(game, "r1"))
    (ahead,) = consume(site)
    new.start()
    play(new, rounds(game, "r2", "r3"))
    with pytest.raises(Unsafe, match="only up to seq 0"):
        seqs(new, ahead)


def test_a_second_restore_is_told_from_the_first_where_the_offsets_run_on(site, new_site, tmp_path):
    quiet, path = Game(), tmp_path / "archive.ledger"
    busy = Game(
        next(f"p{n}" for n in range(9) if partition_of(f"p{n}", 3) == partition_of("main", 3))
    )
    site.start()
    play(site, quiet.events + rounds(quiet, "r1") + busy.events)
    archive(site, path)
    play(site, rounds(quiet, "r2"))
    first, ahead = consume(site)
    new = new_site()
    restore(new, path, "--partitions", "3")
    new.start()
    play(new, rounds(busy, "r1", "r2", "r3"))
    play(new, rounds(quiet, "r3", "r4"))
    notices = run("audit", "--ledger", archive(new, path), "--json").json["notices"]
    assert [each["pit"] for each in notices] == [busy.events[0]["pit"]]
    own = consume(new)
    newer = new_site()
    restore(newer, path)
    assert [each.seq for each in consume(newer, [first]) if each.pit == "main"] == [2, 3]
    assert seqs(newer, *own) == []
    with pytest.raises(Unsafe, match="only up to seq 1"):
        seqs(newer, ahead)


def test_a_wallet_is_not_carried_into_a_history_that_it_had_left(site, new_site, tmp_path):
    game, short, long = Game(), tmp_path / "short.ledger", tmp_path / "long.ledger"
    site.start()
    play(site, game.events + rounds(game, "r1"))
    archive(site, short)
    play(site, rounds(game, "r2", "r3"))
    archive(site, long)
    new, newer = new_site(), new_site()
    restore(new, short)
    new.start()
    play(new, rounds(game, "r4"))
    copied, own = consume(new)
    restore(newer, long)
    with pytest.raises(Unsafe, match="a ledger that has none such"):
        seqs(newer, own)
    assert seqs(newer, copied) == seqs(newer, own._replace(seq=1, offset=0)) == [2, 3]


def test_an_idle_stream_s_old_position_costs_no_second_search(site, new_site, tmp_path):
    main, annexe, new = Game(), Game("annexe"), new_site()
    site.start()
    play(site, main.events + annexe.events + rounds(main, "r1") + rounds(annexe, "r1"))
    old = {each.pit: each for each in consume(site)}
    restore(new, archive(site, tmp_path / "archive.ledger"), "--partitions", "1")
    new.start()
    play(new, rounds(main, "r2"))
    (moved,) = consume(new, old.values())
    play(new, rounds(annexe, "r2"))
    assert [each[:3] for each in consume(new, [moved, old["annexe"]])] == [("annexe", "acme", 2)]


def test_a_receipt_is_never_matched_with_the_other_cluster_s_verdict(site, new_site, tmp_path):
    game, new = Game(), new_site()

    def receipt_on(site, event):
        with Publisher(site.cluster.kafka, prefix=site.cluster.prefix) as publisher:
            return publisher.publish(event)

    def verdict_on(site, receipt):
        with VerdictReader(site.cluster.kafka, prefix=site.cluster.prefix) as reader:
            return reader.verdict_of(receipt)

    site.start()
    old = receipt_on(site, game.events[0])
    assert verdict_on(site, Receipt(old.partition, old.offset)).verdict == "accepted"
    play(site, rounds(game, *(f"r{number}" for number in range(60))))
    restore(new, archive(site, tmp_path / "archive.ledger"), "--partitions", "3")
    new.start()
    game.open("later")
    fresh = receipt_on(new, game.events[-1])
    assert fresh == old
    assert verdict_on(new, fresh).id == game.events[-1]["id"]
    mislabelled = Receipt(old.partition, old.offset, fresh.topic_id, old.arrived_ms)
    for place, receipt in (new, old), (site, fresh), (new, mislabelled), (new, Receipt(0, 0)):
        with pytest.raises(Unsafe, match="from another cluster"):
            verdict_on(place, receipt)


@pytest.mark.parametrize("stray", ["junk", "an entry again", "a newer engine's"])
def test_a_stray_record_on_the_ledger_topic_has_a_remedy(site, new_site, tmp_path, stray):
    main, annexe, path = disputed(), disputed("annexe"), tmp_path / "archive.ledger"
    home = partition_of("main", 3)
    assert partition_of("annexe", 3) != home
    worker = site.start()
    play(site, main.events)
    entries = exported("entries", *site.source)["main"]
    newer = json.loads(entries[20]) | {"engine": 99, "seq": len(entries) + 1}
    records = {"junk": b"hello", "an entry again": entries[20]}
    site.send(records.get(stray) or json.dumps(newer).encode(), home, topic=site.cluster.ledger)
    play(site, annexe.events)
    more = rounds(main, "r3")
    site.publish(more)
    assert ("roundproof restore" if stray in records else "upgrade it") in worker.refusal()

    replay = run("replay", "r1", *site.source, "--pit", "main", "--json").json
    assert replay["verdict"] == "verified"
    assert any("were left out: 1" in line for line in replay["scope"])
    assert run("replay", "r3", *site.source, "--json", status=1).json["verdict"] == "tampered"
    run("audit", *site.source, status=1 if stray in records else 3)
    archive(site, path, status=1)
    new = new_site()
    restore(new, path)
    new.start()
    assert set(play(new, more)) == {"accepted"}
    expected = settled(tmp_path, main.events + annexe.events, "expected")
    assert exported("wallet", *new.source) == exported("wallet", "--ledger", expected)
    run("audit", "--ledger", archive(new, path))


def test_a_following_archiver_stops_at_a_lone_copy_of_a_close(site, tmp_path):
    site.start()
    play(site, disputed().events)
    close = next(e for e in exported("entries", *site.source)["main"] if b"round_closed" in e)
    log, key = tmp_path / "log", tmp_path / "key"
    run("keygen", "--name", "audit.example", "--out", key)
    command = "archive", *site.source, "--ledger", tmp_path / "copy", "--key", key, "--follow"
    archiver = spawn([*COMMAND, *map(str, command)], log)
    try:
        wait_for(lambda: "and following" in log.read_text(), "the archiver")
        site.send(close, partition_of("main", 3), topic=site.cluster.ledger)
        assert archiver.wait(60) == 1
    finally:
        stop(archiver)
    assert "ALARM archive_stopped" in log.read_text()


def test_old_rounds_are_amended_and_reported_after_a_restore(site, new_site, tmp_path):
    path, new = tmp_path / "archive.ledger", new_site()
    site.start()
    play(site, disputed().events)
    restore(new, archive(site, path), "--partitions", "2")
    new.start()
    expected = settled(tmp_path, disputed().events)
    pay = "adjust", "r1", "--operator=acme", "--player=ann", "--currency=USD", "--amount=5"
    for source in new.source, ("--ledger", expected):
        run("correct", "r2", "--seat", "1=Th 3h", "--case=a", *source, *APPROVED, "--yes")
        run(*pay, "--case=b", *source, *APPROVED, "--yes")
    archive(new, path)
    for report in "performance", "jackpot":
        ours, theirs = (
            run("report", report, "--ledger", each, "--csv") for each in (path, expected)
        )
        assert ours.out == theirs.out


def test_programs_that_outlive_their_topics_stop_and_then_skip_nothing(site, tmp_path):
    game, path, cluster = Game(), tmp_path / "archive.ledger", site.cluster
    worker = site.start()
    with (
        in_background(Wallets()) as wallets,
        Deliverers(cluster, tmp_path) as deliverers,
        closing(WalletConsumer(cluster.kafka, prefix=cluster.prefix)) as consumer,
    ):
        deliverer = deliverers.start(wallets.settings("acme"))
        play(site, game.events + rounds(game, "r1"))
        archive(site, path)
        play(site, rounds(game, "r2"))
        wait_for(lambda: len(wallets.taken.get("acme", [])) == 2, "the deliveries")
        assert len(list(consumer.until_now())) == 2
        worker.stop()
        with admin(cluster) as client:
            client.delete_topics(list(topic_settings(cluster)))
        wait_for(
            lambda: restore(site, path, "--partitions=3", status=None).status == 0, "a restore"
        )
        site.start("b")
        play(site, rounds(game, "r3", "r4", "r5"))
        with pytest.raises(Unsafe):
            wait_for(lambda: list(consumer.poll()), "the consumer to notice")
        assert deliverer.wait(60) == 3
        wallets.taken.clear()
        deliverers.start(wallets.settings("acme"))
        wait_for(lambda: len(wallets.taken.get("acme", [])) == 4, "everything again")
        assert [each["round"] for each in wallets.taken["acme"]] == ["r1", "r3", "r4", "r5"]


def test_an_old_receipt_is_refused_whatever_partitions_the_restore_filled(new_site, tmp_path):
    site, pits = new_site(), [f"pit-{number}" for number in range(30)]
    by_home = {partition_of(pit, 4): pit for pit in pits}
    restore(site, settled(tmp_path, Game(by_home.pop(2)).events), "--partitions", "4")
    site.start()
    play(site, [event for pit in by_home.values() for event in Game(pit).events])
    for old in Receipt(0, 0), Receipt(5, 0, "the old topic's id"):
        with site.verdicts() as reader, pytest.raises(Unsafe, match="from another cluster"):
            reader.verdict_of(old)


def test_a_wallet_that_began_to_read_an_empty_restored_topic_skips_nothing(new_site, tmp_path):
    game, site = Game(), new_site()
    restore(site, settled(tmp_path, game.events), "--partitions", "3")
    ahead = WalletPosition("main", "acme", 1, (partition_of("main", 3) + 1) % 3, 0, True)
    with WalletConsumer(site.cluster.kafka, prefix=site.cluster.prefix, positions=[ahead]) as it:
        site.start()
        play(site, rounds(game, "r1", "r2"))
        with pytest.raises(Unsafe, match="has been restored"):
            wait_for(lambda: list(it.poll()), "the consumer to notice")


@pytest.mark.parametrize("stray", ["junk", "an entry again"])
def test_a_stray_record_on_restored_topics_has_the_same_remedy(new_site, tmp_path, stray):
    game, site, path = Game(), new_site(), tmp_path / "archive.ledger"
    restore(site, settled(tmp_path, game.events), "--partitions", "1")
    archive(site, path)
    site = new_site()
    restore(site, path, "--partitions", "1")
    worker = site.start()
    play(site, rounds(game, "r1"))
    worker.stop()
    entries = exported("entries", *site.source)
    site.send(b"hello" if stray == "junk" else entries["main"][1], 0, topic=site.cluster.ledger)
    assert "Nothing was changed" not in restore(site, path, status=None).out
    for file in path, tmp_path / "fresh.ledger":
        assert exported("entries", "--ledger", archive(site, file, status=1)) == entries
