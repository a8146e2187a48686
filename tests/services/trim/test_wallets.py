"""The wallet topic is trimmed only of what has been paid, and nothing is skipped afterwards."""

from contextlib import closing

import pytest

from roundproof import Unsafe, WalletPosition
from roundproof.models import Instruction
from roundproof_services.delivery.bookmarks import Bookmarks
from tests.support.cases import settled
from tests.support.commands import run, wait_for
from tests.support.deliveries import forged, redeliver, write_off, write_to_wallet_topic
from tests.support.play import Game
from tests.support.restoring import restore
from tests.support.trimming import HOME, Trimming, played


class Book:
    """A wallet that keeps only what it was told."""

    def __init__(self, trimming, operator=None, **options):
        self.positions, self.seqs = {}, []
        self.open = lambda: trimming.wallet(self.positions.values(), operator=operator, **options)

    def apply(self, dues):
        for instruction, position in dues:
            self.positions[position.pit, position.operator] = position
            self.seqs.append((instruction.operator, instruction.seq))

    def restart(self):
        with self.open() as consumer:
            self.apply(consumer.until_now())
        return self

    def of(self, operator="acme"):
        return [seq for whose, seq in self.seqs if whose == operator]


def refunded(game, count=1, **whose):
    """A bet in a round that never opened gives one instruction."""
    game.round = "nowhere"
    for _ in range(count):
        game.ante(**whose)
    return game


def paid(trimming, game, count):
    """A transaction's marker reaches the wallet topic a moment after the ledger's."""
    before = len(trimming.records("wallet"))
    trimming.go_on(game)
    wait_for(lambda: len(trimming.records("wallet")) == before + count, "the instructions")


def taken(wallets, operator="acme"):
    return [each["seq"] for each in wallets.taken.get(operator, [])]


def test_a_wallet_that_is_caught_up_carries_on(trimming):
    game = played(2)
    paid(trimming, game, 2)
    running, restarted, acme = Book(trimming), Book(trimming), Book(trimming, "acme").restart()
    idle = Book(trimming, "acme")
    with running.open() as consumer, idle.open() as asleep:
        idle.apply(asleep.until_now())
        for count in (3, 2):
            paid(trimming, refunded(game, count, operator="zeta"), count)
            running.apply(consumer.until_now())
            restarted.restart()
            assert trimming.seal_and_trim("--wallet") == {}
            assert trimming.records("wallet") == []
            restarted.restart()
            acme.restart()
        paid(trimming, refunded(game), 1)
        running.apply(consumer.until_now())
        wait_for(lambda: idle.apply(asleep.poll()) or len(idle.seqs) == 3, "the next")
    for book in (running, restarted.restart(), acme.restart(), idle):
        assert book.of("acme") == [1, 2, 3]
    assert running.of("zeta") == restarted.of("zeta") == [1, 2, 3, 4, 5]
    assert Book(trimming, "newcomer").restart().seqs == []
    elsewhere = acme.positions["main", "acme"]._replace(offset=0)
    acme.positions["main", "acme"] = elsewhere
    with pytest.raises(Unsafe, match="came from this cluster"):
        acme.restart()


def test_a_wallet_that_is_too_far_behind_catches_up_from_an_export(trimming):
    game = played(1)
    paid(trimming, game, 1)
    behind, new = Book(trimming).restart(), Book(trimming, "acme")
    with behind.open() as running:
        paid(trimming, played(2, game), 2)
        trimming.seal_and_trim("--wallet")
        paid(trimming, played(1, game), 1)
        trimming.seal()  # The volumes now reach further than the cut.
        paid(trimming, played(1, game), 1)
        for _ in range(2):
            with pytest.raises(Unsafe, match="seq 2 to 3 of acme in pit main"):
                list(running.poll())
    for book in (behind, new):
        with pytest.raises(Unsafe, match=f"export wallet --ledger {trimming.location}`"):
            book.restart()
        for line in run("export", "wallet", "--ledger", trimming.location).raw.splitlines():
            instruction = Instruction.model_validate_json(line)
            if instruction.seq > len(book.seqs):
                book.apply([(instruction, WalletPosition.exported(instruction))])
        assert book.restart().restart().of() == [1, 2, 3, 4, 5]


def test_instructions_that_were_deleted_by_hand_are_not_skipped(trimming):
    paid(trimming, played(2), 2)
    trimming.delete_by_hand("wallet", HOME, trimming.records("wallet")[-1].offset + 1)
    with pytest.raises(Unsafe, match="no longer holds the instructions before"):
        Book(trimming).restart()


def test_a_stranger_s_record_stops_the_wallet_s_trim(trimming, site):
    game = played(1)
    paid(trimming, game, 1)
    write_to_wallet_topic(site.cluster, forged(2))
    paid(trimming, played(1, game), 1)
    trimming.seal()
    offset = trimming.records("wallet")[1].offset
    assert (
        f"record at offset {offset} of partition {HOME}" in trimming.trim("--wallet", status=1).err
    )
    assert len(trimming.records("wallet")) == 3


def test_the_gate_takes_an_archive_that_has_let_go_or_a_location(trimming):
    game = played(12)
    paid(trimming, game, 12)
    trimming.seal_and_trim()
    books = [Book(trimming, after_archive=each) for each in (trimming.ledger, trimming.location)]
    for book in books:
        assert len(book.restart().seqs) == 12
    game.round = "r1"
    game.void()
    paid(trimming, game, 1)
    for book in books:
        with book.open() as consumer:
            assert list(consumer.poll(1)) == []
    trimming.seal()
    for book in books:
        assert len(book.restart().seqs) == 13


def test_positions_are_carried_over_to_restored_topics_that_are_trimmed(trimming, site, new_site):
    game = played(2)
    paid(trimming, game, 2)
    level = Book(trimming).restart().positions
    ledger, lost = settled(site.folder, game.events), played(1, played(2))
    paid(trimming, lost, 1)  # All but its last round are duplicates.
    ahead = Book(trimming).restart().positions
    moved = Trimming(new_site())
    restore(moved.site, ledger, "--partitions", 3)
    moved.site.start()
    carried, copied = Book(moved), Book(moved).restart()
    carried.positions = dict(level)
    moved.go_on(played(1, pit="other"))
    for book in (carried, copied):
        wait_for(lambda book=book: ("other", "acme") in book.restart().positions, "the other pit")
    assert moved.seal_and_trim("--wallet").get("wallet") is None
    for turn in range(2):
        paid(moved, refunded(game), 1)
        for book in (carried, copied):
            assert book.restart().seqs[-1] == ("acme", 3 + turn)
        moved.seal_and_trim("--wallet")
        with moved.wallet(ahead.values()) as consumer, pytest.raises(Unsafe, match="only up to"):
            list(consumer.until_now())


def test_what_delivery_still_needs_stays(trimming, site, wallets, deliverers):
    cluster, game = site.cluster, refunded(refunded(Game(), 2), player="bo")
    settings = wallets.settings("acme", 'on_reject = "set_aside"')

    def first_left():
        why = trimming.seal_and_trim("--wallet").get("wallet")
        left = trimming.records("wallet")
        return why and (why[0], Instruction.model_validate_json(left[0].value).seq)

    def saved():
        with closing(Bookmarks(cluster)) as bookmarks:
            last = trimming.records("wallet")[-1].offset
            wait_for(lambda: bookmarks.read("acme").offsets.get(HOME, 0) > last, "the bookmark")

    paid(trimming, game, 3)
    deliverer = deliverers.start(settings)
    saved()
    wallets.closed_accounts.add("bo")
    paid(trimming, refunded(game, player="bo"), 1)
    paid(trimming, refunded(game), 1)
    saved()
    assert first_left() == ("set aside for acme", 4)
    assert "only from 4 on" in redeliver(cluster, "--pit=main", "--from-seq=3", status=3).err
    write_off(cluster, *(each["id"] for each in deliverers.set_aside()))
    deliverers.until_set_aside()
    redeliver(cluster, "--pit=main", "--from-seq=5")
    wait_for(lambda: taken(wallets) == [1, 2, 3, 5, 5], "the repeat")
    saved()
    deliverer.kill()
    paid(trimming, refunded(game), 1)
    assert first_left() == ("not yet sent to acme", 6)
    paid(trimming, refunded(game, operator="zeta"), 1)
    deliverer = deliverers.start(settings)
    saved()
    assert first_left() == ("for zeta, who has no address and is not a Kafka reader", 1)
    deliverer.kill()
    paid(trimming, refunded(game, 3, operator="zeta"), 3)
    deliverer = deliverers.start('kafka_readers = ["zeta"]\n' + settings)
    wait_for(lambda: first_left() is None, "the Kafka reader's to go")
    deliverer.kill()
    paid(trimming, refunded(game, operator="zeta"), 1)
    assert first_left() is None  # It passes the bookmark of acme, for whom there was nothing.

    deliverers.start(settings + wallets.settings("zeta"))
    paid(trimming, refunded(refunded(game), operator="zeta"), 2)
    wait_for(lambda: taken(wallets)[-1] == 7, "the next")
    assert taken(wallets) == [1, 2, 3, 5, 5, 6, 7]
    why = wait_for(deliverers.parked, "the new address to park")["zeta"]
    assert f"export wallet --ledger {trimming.location} --operator zeta" in why
    assert first_left()[0] == "parked for zeta"
    run("redeliver", *site.source, "--operator=zeta", "--accept-gap")
    wait_for(lambda: taken(wallets, "zeta") == [6], "what follows the cut")
    assert "Traceback" not in deliverers.log
