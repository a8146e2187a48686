"""The controls in force, ready to be asked."""

from roundproof_schemas.events import ControlsPublished


class ControlSet:
    """`seq` names it: it is the place in the ledger of the event that published it."""

    __slots__ = ("_operators", "_tables", "controls", "count", "officers", "origin", "seq")

    def __init__(self, published: ControlsPublished, seq: int) -> None:
        self.controls = controls = published.controls
        self.seq = seq
        self.origin = published.origin
        self.count = published.under + 1
        """How many controls the pit has accepted, these included."""
        self.officers = {officer.key: officer for officer in controls.officers}
        self._tables = None if controls.tables is None else frozenset(controls.tables)
        self._operators = None if controls.operators is None else frozenset(controls.operators)

    def lists_table(self, table: str) -> bool:
        return self._tables is None or table in self._tables

    def lists_operator(self, operator: str) -> bool:
        return self._operators is None or operator in self._operators

    def keys_of_table(self, table: str | None) -> tuple[str, ...]:
        return (self.controls.table_keys or {}).get(table or "", ())

    def is_too_large(self, amount: int, currency: str) -> bool:
        thresholds = self.controls.hold_from
        return thresholds is not None and amount >= thresholds.get(currency, 1)
