"""What is set aside outlives kills, a lost list, an older release and great numbers."""

import random
import subprocess
import time
from contextlib import closing
from uuid import UUID

import pytest

from roundproof_sandbox.processes import stop
from roundproof_services.delivery.bookmarks import Bookmarks
from roundproof_services.delivery.notes import Copy
from roundproof_services.delivery.set_aside import MOST_SET_ASIDE, Snapshot
from tests.services.delivery.test_set_aside import OTHER_PIT, SET_ASIDE
from tests.support.commands import COMMAND, on, run, wait_for
from tests.support.deliveries import (
    for_players,
    ids_until,
    instruction,
    redeliver,
    seqs_until,
    store_offset,
    wait_until_saved,
    write_to_wallet_topic,
)
from tests.support.release_1 import COMMIT, unpacked


def by_player_and_pit(instructions):
    seqs = {}
    for each in {each["id"]: each for each in instructions}.values():
        seqs.setdefault((each["player"], each["pit"]), []).append(each["seq"])
    return seqs


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "batch"), [(1, 1), (2, 7)])
def test_kills_at_random_moments_lose_nothing_and_keep_each_order(
    seed, batch, cluster, wallets, deliverers
):
    chance, written = random.Random(seed), []
    for pit in ("main", OTHER_PIT):
        players = chance.choices("abcdefghij", k=300)
        write_to_wallet_topic(cluster, *for_players(players, pit))
        written += [
            {"id": f"{pit}-{seq}", "pit": pit, "seq": seq, "player": player}
            for seq, player in enumerate(players, 1)
        ]
    # Only each player's first is rejected, so one that overtook it would be paid.
    wallets.refused_ids = {
        f"{pit}-{seqs[0]}"
        for (who, pit), seqs in by_player_and_pit(written).items()
        if who in "abc"
    }
    wallets.answers["acme"] = lambda: time.sleep(0.01 * batch) or (204, {})
    settings = wallets.settings("acme", f"{SET_ASIDE}batch = {batch}")

    def kill_again_and_again(times):
        for _ in range(times):
            starts, process = (
                deliverers.log.count("Delivery to acme is"),
                deliverers.start(settings),
            )
            wait_for(lambda n=starts: deliverers.log.count("Delivery to acme is") > n, "its start")
            time.sleep(chance.uniform(0, 1.5))
            process.kill()
            process.wait()
        return deliverers.start(settings)

    deliverers.start(settings).kill()  # There is a log from here on.
    last = kill_again_and_again(5)
    wait_until_saved(cluster, len(written))
    deliverers.until_set_aside(*(each["id"] for each in written if each["player"] in "abc"))
    others = [each for each in written if each["player"] not in "abc"]
    assert by_player_and_pit(wallets.taken["acme"]) == by_player_and_pit(others)
    last.kill()
    wallets.refused_ids = set()
    wallets.answers["acme"] = lambda: time.sleep(0.02) or (204, {})
    assert "is stored" in redeliver(cluster, "--all-players").out
    kill_again_and_again(4)
    deliverers.until_set_aside()
    assert by_player_and_pit(wallets.taken["acme"]) == by_player_and_pit(written)


@pytest.fixture
def one_waits(cluster, wallets, deliverers):
    wallets.closed_accounts = {"a"}
    write_to_wallet_topic(cluster, *for_players("babab"))
    first = deliverers.start(wallets.settings("acme", SET_ASIDE))
    wait_until_saved(cluster, 5)
    stop(first)
    wallets.taken.clear()


def test_a_lost_list_is_made_again(one_waits, cluster, wallets, deliverers):
    for copy in (0, 1):
        store_offset(cluster, f"{cluster.prefix}.delivery.set-aside.{copy}.0.acme", {0: 0}, "AAAA")
    assert "set aside for acme is lost" in run("status", *on(cluster)).out
    deliverers.start(wallets.settings("acme", SET_ASIDE))
    assert seqs_until(wallets, 5) == [3, 5]
    wait_until_saved(cluster, 5)
    deliverers.until_set_aside("main-2", "main-4")


def test_a_list_that_a_second_deliverer_overwrote_drops_nothing(
    one_waits, cluster, wallets, deliverers
):
    with closing(Bookmarks(cluster)) as bookmarks:
        copy = bookmarks.read("acme").set_aside
        behind = Snapshot(list(bookmarks.read_set_aside("acme"))[:1])
        bookmarks.write_set_aside("acme", behind, sparing=Copy(1 - copy.number))
    assert deliverers.set_aside() is None
    deliverers.start(wallets.settings("acme", SET_ASIDE))
    assert seqs_until(wallets, 5) == [3, 5]
    wait_until_saved(cluster, 5)
    deliverers.until_set_aside("main-2", "main-4")


def test_release_1_goes_on_from_the_first_that_waits(one_waits, wallets, deliverers, tmp_path):
    release_1 = unpacked(tmp_path / "release-1") or pytest.skip(f"commit {COMMIT} is not here")
    where = [COMMAND[0], "-c", "import roundproof_cli as it; print(it.__file__)"]
    assert "release-1" in subprocess.check_output(where, env=release_1, text=True)
    wallets.closed_accounts = set()
    deliverers.start(wallets.settings("acme"), PYTHONPATH=release_1["PYTHONPATH"])
    assert seqs_until(wallets, 5) == [2, 3, 4, 5]


@pytest.mark.slow
def test_the_most_that_can_wait_survive_a_kill_and_one_more_parks(cluster, wallets, deliverers):
    chance = random.Random(0)
    ids = [str(UUID(int=chance.getrandbits(128))) for _ in range(MOST_SET_ASIDE + 1)]
    wallets.closed_accounts = {"a"}
    waiting = (instruction(seq, id=id, player="a") for seq, id in enumerate(ids, 1))
    write_to_wallet_topic(cluster, *waiting)
    settings = wallets.settings("acme", f"{SET_ASIDE}batch = 500")
    first = deliverers.start(settings)
    with closing(Bookmarks(cluster)) as bookmarks:
        why = wait_for(lambda: bookmarks.read("acme").parked, "it to park")
    assert "20,000 are set aside" in why
    first.kill()
    assert [each["id"] for each in deliverers.set_aside()] == ids[:-1]
    assert "and 19,980 more" in run("status", *on(cluster)).out
    wallets.closed_accounts = set()
    deliverers.start(settings)
    redeliver(cluster, "--player", "a")
    assert ids_until(wallets, ids[-2]) == ids[:-1]
    redeliver(cluster)
    assert list(dict.fromkeys(ids_until(wallets, ids[-1]))) == ids
