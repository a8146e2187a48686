"""Two operators in one pit. Whatever belongs to the one named `zzrival` is marked with `zz`."""

import threading
from asyncio import new_event_loop, run_coroutine_threadsafe
from contextlib import contextmanager

from aiohttp import web

from roundproof_ledger.proofs.checkpoints import Checkpoint
from roundproof_ledger.store.store import Store
from roundproof_replay.trust import Trust
from roundproof_services.console.access import Access, Viewer
from roundproof_services.console.app import Console
from roundproof_services.console.links import LinkSigner
from roundproof_services.console.opening.place import LedgerPlace
from roundproof_services.console.visible.ledger import ServedLedger
from tests.services.console.client import Client
from tests.support.controls import Controlled
from tests.support.signed import Signed

RIVAL = {"operator": "zzrival"}
STUDIO, ACME = ({"Authorization": f"Bearer {name * 20}"} for name in ("s", "a"))
REASON = "zz-bo was seen to signal"
THEIR_CARDS = "Kh Kd", "Ks Kd"
ODD_ROUND = "轮/../{1}%2F ?#.json"
OURS = "shared", "voided", "ours-open", ODD_ROUND
THEIRS = "zz-closed", "zz-voided", "zz-open", "zz-unopened"


def rivals():
    game = Controlled(hold_from={"USD": 5000}, operators=["acme", "zzrival"])
    why = {"reason": REASON}
    rules = game.events[0]["rules"]
    rules = rules | {"progressive": rules["progressive"] | {"p1_bp": {"straight": 1000}}}
    names = {"requested_by": "kim", "approved_by": "lee"}
    game.send("rules_published", rules=rules, **why, **names)
    game.send("jackpot_adjusted", meter=500, reserve=0, **why, **names)

    ann, bo, cy = (
        ("ann", "acme", "Ah Ad"),
        ("zz-bo", "zzrival", THEIR_CARDS[0]),
        ("cy", "acme", "5s 6s"),
    )
    hers, his, _ = _play(game, "shared", ann, bo, cy)
    game.ante("zz-late", 4, debit="zz-late-debit", **RIVAL)
    game.resolve(his, "forfeit", id="case:zz-1", **why)
    game.correct({2: THEIR_CARDS[1]}, id="case:shared", **why)
    game.adjust(900, "zz-bo", id="case:zz-2", **RIVAL, **why)
    game.adjust(700, "ann", reason="goodwill for ann")
    _play(game, "voided", ann, bo)
    game.void(**why)
    for round_id in THEIRS[:2]:
        (won,) = _play(game, round_id, ("zz-bo", "zzrival", "8h Td"))
    game.void(**why)
    game.round = "zz-unopened"
    game.ante("zz-early", debit="zz-early-debit", **RIVAL)
    game.open("zz-open", dealer="zz-dealer")
    game.ante("zz-bo", debit="zz-open-debit", **RIVAL)
    _play(game, ODD_ROUND, ann)
    game.open("ours-open")
    game.ante()
    game.close_betting()
    game.deal(1, "Qs Qh")
    game.their_ids = [his["id"], won["id"]]
    assert hers["withheld"]
    assert his["withheld"]
    return game


def _play(game, round_id, *players):
    def stake(bet, amount, player, operator, **fields):
        debit = f"{player}-{len(game.events)}"
        assert (
            game.bet(bet, amount, player, operator=operator, debit=debit, **fields).said
            == "accepted"
        )

    game.open(round_id)
    for seat, (player, operator, _) in enumerate(players, 1):
        stake("ante", 1000, player, operator, seat=seat)
        stake("bonus", 500, player, operator)
        stake("progressive", 100, player, operator)
    game.close_betting()
    for seat, (player, operator, hole) in enumerate(players, 1):
        game.deal(seat, hole)
        stake("flop", 2000, player, operator)
    game.deal_board()
    game.deal("dealer", "Qc 3d")
    return game.close().paid


def archived(folder, events):
    """A ledger that holds its checkpoint, as an archive does."""
    signed = Signed(folder, events)
    with Store.writing(signed.ledger) as store:
        Checkpoint.load(signed.note).keep(store)
        store.commit()
    return signed


@contextmanager
def serving(ledger, *trusted):
    """A console in this process, so that its routes and settings are within reach."""
    viewers = {b"s" * 20: Viewer("studio"), b"a" * 20: Viewer("acme-desk", "acme")}
    access = Access({"127.0.0.1"}, {each.name: each for each in viewers.values()}, viewers)
    site, loop = Client(), new_event_loop()
    site.links = LinkSigner.of([], None)
    site.app = Console(
        ServedLedger(LedgerPlace(ledger), Trust.of(list(trusted))), access, site.links
    ).application()
    thread = threading.Thread(target=loop.run_forever)
    thread.start()

    async def start():
        runner = web.AppRunner(site.app, access_log=None)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        return runner

    runner = run_coroutine_threadsafe(start(), loop).result()
    site.url = f"http://127.0.0.1:{runner.addresses[0][1]}"
    try:
        yield site
    finally:
        run_coroutine_threadsafe(runner.cleanup(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
