"""A pit under controls on every partition, so that holds wait through whichever one is struck."""

from itertools import count

from roundproof_client.connection.clients import partition_of
from tests.support.cases import as_bytes
from tests.support.controls import Controlled, key

SETTINGS = {"table_keys": {"T1": [key("table-1")]}, "hold_from": {"USD": 2000}}


def vault(pit):
    """Its controls come before its rules, as a worker with a root demands."""
    game = Controlled(pit, publish=False, **SETTINGS)
    assert game.publish().said == "accepted"
    return game


def hold_two(game, round):
    """A jackpot, and the refund of a late bet. Gives the instructions that begin their holds."""
    (win,) = game.play("Ah Kh", "Qh Jh Th 2c 3c", "5d 6d", round=round, progressive=100).paid
    (refund,) = game.bet("river", 5000).paid
    assert (win["hold"], refund["hold"]) == (win["id"], refund["id"])
    return win, refund


class Vaults:
    def __init__(self, partitions):
        names = {partition_of(pit, partitions): pit for pit in (f"vault-{n}" for n in range(50))}
        self._games = [vault(names[at]) for at in range(partitions)]
        self._rounds = (f"r{number}" for number in count(1))
        self._waiting = []
        self._sent = 0
        self.resolutions = []
        """The instructions that the wallet must get."""

    def hold(self):
        """Like `resolve`, it gives the events to publish."""
        round = next(self._rounds)
        self._waiting += [(game, *hold_two(game, round)) for game in self._games]
        return self._new_events()

    def resolve(self):
        for game, win, refund in self._waiting:
            (released,), (forfeited,) = game.resolve(win).paid, game.resolve(refund, "forfeit").paid
            self.resolutions += released, forfeited
        self._waiting = []
        return self._new_events()

    def _new_events(self):
        events = [event for game in self._games for event in game.events[self._sent :]]
        self._sent = len(self._games[0].events)
        return as_bytes(events)
