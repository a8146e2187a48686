"""What a stretch of entries does to a pit's indexes, worked out apart and then joined to them."""

from typing import NamedTuple

from roundproof_ledger.store.checks.resuming import ResumedIndexes
from roundproof_ledger.store.head import Head
from roundproof_ledger.store.hours.index import Filed, HourKey, filed_in, own_hours, save_hours
from roundproof_ledger.store.reader import RoundPlace

_NO_ROUND = None, None, None


class Standing(NamedTuple):
    """With the rows of rounds and wallets, all that a writer knows beside the entries."""

    size: int = 0
    edge: tuple[bytes, ...] = ()
    rules: int | None = None
    figures: int | None = None

    @classmethod
    def of(cls, head: Head | None) -> "Standing":
        return cls(head.size, tuple(head.edge), head.rules, head.figures) if head else cls()


class Stretch(NamedTuple):
    start: Standing
    wallets: dict[str, int]
    rounds: dict[str, RoundPlace]
    """These three are what it took as given. A round that is not here was taken as new."""
    end: Head
    """Unsaved, so it has every row that changed. Its open rounds are counted from the start."""
    lookups: int
    hours: dict[HourKey, list[int]]
    filed: Filed


class StretchIndexes(ResumedIndexes):
    def resume(self, pit: str, start: int, end: int) -> None:
        super().resume(pit, start, end)
        head = self.head(pit)
        self._given = Standing.of(head), dict(head.wallet_seqs if head else {})

    def stretch(self, pit: str) -> Stretch:
        self.save()
        hours = {
            (pit, matter, level, bucket, block): span
            for matter, level, bucket, block, *span in own_hours(self.sql, pit)
        }
        end, filed = self._heads[pit], filed_in(self, pit)
        return Stretch(*self._given, self._taken, end, self._lookups, hours, filed)

    def _save_head(self, head: Head) -> None:
        head.extend_tree()
        head.saved_size = head.size


class JoinedIndexes(ResumedIndexes):
    def join(self, stretch: Stretch) -> bool:
        """False, and nothing is joined, unless it started from just where this store stands."""
        end, head = stretch.end, self.head(stretch.end.pit)
        wallets = head.wallet_seqs if head else {}
        if not (
            stretch.start == Standing.of(head)
            and all(stretch.wallets.get(its) == wallets.get(its) for its in end.unsaved_operators)
            and all(self._agrees_on(each, stretch) for each in {"", *end.unsaved_rounds})
            and stretch.filed.size <= max(filed_in(self._checked, end.pit).size, stretch.start.size)
        ):
            return False
        end.open_rounds += head.open_rounds if head else 0
        end.wallet_seqs = wallets | {each: end.wallet_seqs[each] for each in end.unsaved_operators}
        postings, self._heads[end.pit] = list(end.unsaved_holds), end
        self._save_head(end)
        self._lookups += stretch.lookups
        if self._hours and stretch.filed.size > stretch.start.size:
            self._hours.take(postings)  # Only here is it known where their holds began.
            self._hours.save()
            save_hours(self.sql, stretch.hours, {end.pit: stretch.filed})
        return True

    def _agrees_on(self, round_id: str, stretch: Stretch) -> bool:
        pit, given = stretch.end.pit, stretch.rounds.get(round_id, _NO_ROUND)
        self._take(pit, round_id, given[0])
        return self._round_row(pit, round_id)[:2] == given[:2]
