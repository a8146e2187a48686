"""Replaying a round for a request. One of thousands takes seconds, so it is kept for a while."""

import time
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import NamedTuple

from roundproof_engine.round import PlayerKey
from roundproof_ledger.recorded import owner_of
from roundproof_ledger.store.head import Head
from roundproof_ledger.store.store import Store
from roundproof_replay.rounds.replay import Replay, record_of, replay_in, salvage_of
from roundproof_replay.trust import Trust
from roundproof_schemas.entries import EventEntry
from roundproof_schemas.errors import Tampered, Unfinished
from roundproof_services.console.opening.patience import Patience
from roundproof_services.console.problems import StoreTrouble

LARGE_ROUND = 5_000
KEPT_ROUNDS = 3
KEPT_SECONDS = 120


class Replayed(NamedTuple):
    replay: Replay
    players: list[PlayerKey]
    has_unproved_terms: bool = False
    """The proofs of its rules and controls lie in volumes that cannot be read. Its own do not."""


_large: dict[tuple[bytes, int], tuple[float, Replayed]] = {}
"""With when each expires, oldest first."""


def is_large(store: Store, head: Head, round_id: str) -> bool:
    with suppress(Tampered, Unfinished):  # Its replay will say so.
        entries = store.walk_back(head, round_id, store.last_of(head, round_id), "prev")
        return next(islice(entries, LARGE_ROUND, None), None) is not None
    return False


def replayed(
    store: Store, head: Head, round_id: str, trust: Trust | None, patience: Patience
) -> Replayed:
    last = store.last_of(head, round_id) or 0
    key, now = (head.secret, last), time.monotonic()
    if (kept := _large.get(key)) and now < kept[0]:
        return kept[1]
    replay, has_unproved_terms = _as_far_as_volumes_allow(store, head, round_id, trust, patience)
    if trust and replay.verdict == "incomplete" and _is_newer(store, head, round_id, trust):
        replay = replay_in(store, head, round_id)  # Its scope says that nothing signed covers it.
    record = record_of(replay)
    if replay.findings or record is None:
        salvage = salvage_of(replay)
        return Replayed(replay, salvage.players if salvage else [])
    entries = record.entries
    firsts = (each for each in entries if isinstance(each, EventEntry) and each.prev_player is None)
    players = list(dict.fromkeys(filter(None, map(owner_of, firsts))))
    result = Replayed(replay, players, has_unproved_terms)
    if len(entries) > LARGE_ROUND and not has_unproved_terms:
        _large.pop(key, None)
        _large[key] = now + KEPT_SECONDS, result
        for oldest in list(_large)[:-KEPT_ROUNDS]:
            _large.pop(oldest, None)
    return result


def _as_far_as_volumes_allow(
    store: Store, head: Head, round_id: str, trust: Trust | None, patience: Patience
) -> tuple[Replay, bool]:
    """The proof of a round's rules may lie years back. Also gives whether it was left out."""
    without_it = partial(replay_in, store, head, round_id, trust, prove_terms=False)
    try:
        replay = replay_in(store, head, round_id, trust)
    except StoreTrouble:
        replay = without_it()
        return replay, not replay.findings
    faults = set(map(str, patience.faults.values()))
    is_for_a_volume = any(each.problem in faults for each in replay.findings)
    if is_for_a_volume and not (other := without_it()).findings:
        return other, True
    return replay, False


def _is_newer(store: Store, head: Head, round_id: str, trust: Trust) -> bool:
    """Than a trusted checkpoint, as every round is until the archiver next signs."""
    if trust.policy:  # Under one, only what witnesses have seen is verified.
        return False
    if not store.has_every_round:  # A manifest signs all that its volumes hold.
        return False
    with suppress(Tampered, Unfinished):
        first = store.round_entries(head, round_id)[0].seq
        return any(each.checkpoint.size < first for each in trust.signed_for(store, head.pit))
    return False
