"""Both sides and the findings, in temporary files, so that memory does not grow with them.

A row is filed under its id as it is written. Only if the ledger has no such id may it be moved:
to the id that a spreadsheet dressed up, or to the row that it rolls back.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from itertools import groupby, starmap
from operator import itemgetter

import msgspec

from roundproof_analysis.reconciliation.book.rows import Row
from roundproof_analysis.reconciliation.lookalikes import (
    Ambiguous,
    Damaged,
    damaged_forms,
    plain_forms,
)
from roundproof_analysis.reconciliation.matching import DIFFERENCES, REMARKS, ReconcilingItem
from roundproof_analysis.reconciliation.movements import Movement
from roundproof_ledger.store.temporary.large import Item, LargeDict, LargeSortedList

NAMES_CACHED = 50_000
_LEDGER, _BOOK = 0, 1
_DRESSED, _REFERRING = 0, 1
_UUID = re.compile(r"[0-9A-F]{8}(-[0-9A-F]{4}){3}-[0-9A-F]{12}")
_RANKS = {name: rank for rank, name in enumerate((*DIFFERENCES, *REMARKS))}

_pack = msgspec.msgpack.Encoder().encode
_movement_in = msgspec.msgpack.Decoder(Movement).decode
_row_in = msgspec.msgpack.Decoder(Row).decode
_finding_in = msgspec.msgpack.Decoder(ReconcilingItem).decode


class Worksheet:
    def __init__(self) -> None:
        self._both_sides = LargeSortedList(cache_mib=64)
        self._movable = LargeSortedList(cache_mib=8)
        self._findings = LargeSortedList(cache_mib=8)
        self._originals = LargeDict()
        """The ledger's ids, by what a spreadsheet would turn each into."""
        self._players = LargeDict()
        self._note_player = lru_cache(NAMES_CACHED)(self._put_player)
        self.foreign_names: set[str] = set()
        """The ledger's ids and players that are not ASCII, which can prove a book's encoding."""

    def close(self) -> None:
        for each in self._both_sides, self._movable, self._findings, self._originals, self._players:
            each.close()

    def add_movements(self, movements: Iterable[tuple[int, Movement]]) -> None:
        """Each after its place in the ledger."""
        self._both_sides.extend(starmap(self._of_movement, movements))

    def add_rows(self, rows: Iterable[Row], is_player: Callable[[str], bool]) -> None:
        """`is_player` knows the ledger's players who have no movement here."""
        fitting = lru_cache(NAMES_CACHED)(partial(self._players_fitting, is_player))
        self._both_sides.extend(self._of_row(row, fitting(row.player)) for row in rows)

    def unknown_ids(self) -> Iterator[str]:
        """Those of the book that no movement has, and what they may stand for."""
        for row in map(_row_in, self._both_sides.without(_LEDGER)):
            yield from (row.id, *plain_forms(row.id))

    def move_rows(self) -> None:
        """Once both sides are complete."""
        for why, key, _, packed in self._movable:
            if not self._has(_LEDGER, key):
                row = _row_in(packed)
                if home := self._undressed(row) if why == _DRESSED else self._rolled_back_by(row):
                    self._both_sides.move(key, home)

    def by_id(self) -> Iterator[tuple[list[Movement], list[Row]]]:
        for key, group in groupby(self._both_sides, itemgetter(0)):
            movements, rows = [], []
            for _, side, _, packed in group:
                if side == _BOOK:
                    rows.append(_row_in(packed))
                else:
                    movements.append(_movement_in(packed))
            if not movements and (original := self._originals.get(key)):
                raise Damaged(rows[0].number, "id", rows[0].id, original)
            yield movements, rows

    def add_finding(self, found: ReconcilingItem) -> None:
        row = _RANKS[found.finding], found.at, min(found.rows, default=0), _pack(found)
        self._findings.extend([row])

    def findings(self) -> Iterator[ReconcilingItem]:
        """Differences first, and each kind in the order of time."""
        return (_finding_in(packed) for *_, packed in self._findings)

    def _of_movement(self, place: int, movement: Movement) -> Item:
        id, player = movement.id.strip(), movement.player.strip()
        if player != movement.player:  # A book's cells lose their padding, so these must too.
            movement = movement._replace(player=player)
        self._note_player(player)
        if not id.isascii():
            self.foreign_names.add(id)
        elif id.isdigit():
            for damaged in damaged_forms(id):
                self._originals.put(damaged, id)
        return _key(id), _LEDGER, place, _pack(movement)

    def _put_player(self, player: str) -> None:
        self._players.put(player, player)
        if not player.isascii():
            self.foreign_names.add(player)
        for damaged in damaged_forms(player):
            self._players.put(("damaged", damaged), player)

    def _of_row(self, row: Row, players: list[str]) -> Item:
        if players:
            row = row._replace(player=_only(players, row.number, "player", row.player))
        key, packed = _key(row.id), _pack(row)
        if plain_forms(row.id):
            self._movable.extend([(_DRESSED, key, None, packed)])
        if row.references:
            self._movable.extend([(_REFERRING, each, None, packed) for each in _keys(row.id)])
        return key, _BOOK, None, packed

    def _players_fitting(self, is_player: Callable[[str], bool], written: str) -> list[str]:
        """Empty unless it is dressed up."""
        get, forms = self._players.get, plain_forms(written)

        def is_known(name: str) -> bool:
            return bool(get(name)) or is_player(name)

        if not forms or is_known(written):
            return []
        return _fitting(written, is_known, lambda form: get(("damaged", form))) or forms[:1]

    def _undressed(self, row: Row) -> str:
        fitting = _fitting(row.id, partial(self._has, _LEDGER), self._originals.get)
        return _key(_only(fitting or plain_forms(row.id)[:1], row.number, "id", row.id))

    def _rolled_back_by(self, row: Row) -> str | None:
        """A reference is often only to the round or the bet, so the row must undo what it names."""
        for key in (key for reference in row.references for key in _keys(reference)):
            for other in map(_row_in, self._both_sides.first_under(key, _BOOK)):
                is_named = key in _keys(other.id) and other.number != row.number
                is_opposite = row.amount * other.amount < 0 or row.is_unsigned_rollback
                if is_named and is_opposite and other.standing != "not_booked":
                    return key
        return None

    def _has(self, side: int, id: str) -> bool:
        return bool(self._both_sides.first_under(_key(id), side))


def _fitting(
    written: str, is_known: Callable[[str], object], original_of: Callable[[str], str | None]
) -> list[str]:
    """The ledger's names that it may stand for. Shown as a number, 007 looks the same as 7."""
    forms = plain_forms(written)
    known = [form for form in forms if is_known(form)]
    was_number = bool(known) and written[0].isdigit()
    return [*known, *filter(None, map(original_of, forms))] if was_number else known


def _only(fitting: list[str], number: int, column: str, written: str) -> str:
    if len(fitting) > 1:
        raise Ambiguous(number, column, written, fitting)
    return fitting[0]


def _keys(written: str) -> list[str]:
    return [_key(each) for each in (written, *plain_forms(written))]


def _key(id: str) -> str:
    """Some databases print UUIDs in capitals. Other ids are compared exactly."""
    return id.lower() if len(id) == 36 and _UUID.fullmatch(id) else id
