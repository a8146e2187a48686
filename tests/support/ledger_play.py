"""A game whose events go through the ledger's writer, into a temporary store."""

import json
from dataclasses import dataclass

from roundproof_ledger.store import database
from roundproof_ledger.store.store import Store
from roundproof_ledger.writer import LedgerWriter
from tests.support.play import Game, Result


@dataclass
class Written(Result):
    entries: list
    """As JSON gives them, without the hash, which depends on the pit's secret."""


class LedgerGame(Game):
    def __init__(self, *arguments, **options):
        self.store = Store(database.open_scratch())
        self.writer = LedgerWriter(self.store)
        super().__init__(*arguments, **options)

    @classmethod
    def of(cls, events):
        game = cls(publish=False)
        game.results = [game.again(event) for event in events]
        return game

    def decide_and_apply(self, event, text):
        entry = self.writer.record(event, text)
        self.pits[event.pit] = self.writer.state_of(event.pit)
        entries = [each for each in map(json.loads, self.store.take_new().data) if each["seq"] > 1]
        for each in entries:
            del each["hash"]
        paid = [each["instruction"] for each in entries if "instruction" in each]
        return Written(entry.verdict, entry.code, entry.warning, paid, entries)
