"""Given these events, when this one comes, then that."""

import json
from dataclasses import dataclass
from decimal import Decimal

from msgspec import to_builtins

from roundproof_engine.jackpot import SCALE
from roundproof_engine.pit import Pit
from roundproof_engine.round import Round
from roundproof_ledger.engines import ENGINES, engine_of
from roundproof_schemas.events import round_of
from roundproof_schemas.parsing import parse_event
from roundproof_schemas.rules import Rules

APPROVAL = {"reason": "test", "requested_by": "kim", "approved_by": "lee"}
BOARD = "2c 7d 9h Js 4c"


def rules(**changes):
    """The default rules, with `progressive__seed=5` setting a nested field."""
    result = Rules.default().model_dump()
    for path, value in changes.items():
        *parents, name = path.split("__")
        place = result
        for parent in parents:
            place = place[parent]
        place[name] = value
    return result


@dataclass
class Result:
    verdict: str
    code: str | None
    warning: str | None
    paid: list

    @property
    def verdict_and_code(self):
        return self.verdict, self.code

    @property
    def said(self):
        """As the acceptance cases write it: `accepted`, `duplicate` or the code."""
        return self.code if self.verdict == "refused" else self.verdict

    def line(self, bet, player="ann"):
        (instruction,) = [each for each in self.paid if each["player"] == player]
        return next(line for line in instruction["lines"] if line["bet"] == bet)


class Game:
    """One pit, on the engine alone. `events` keeps what was sent, to settle again elsewhere."""

    def __init__(self, pit="main", publish=True, **changes):
        self.pits, self.rounds = {}, {}
        self.pit = pit
        self.round = "r1"
        self.events = []
        if publish:
            assert self.publish(**changes).said == "accepted"

    def send(self, type, **fields):
        return self.again(self.draft(type, **fields))

    def draft(self, type, **fields):
        number = len(self.events) + 1
        event = {"v": 1, "id": f"e{number}", "type": type, "pit": self.pit}
        event["at"] = f"2026-03-01T20:{number // 60 % 60:02}:{number % 60:02}Z"
        if type not in ("rules_published", "jackpot_adjusted", "controls_published"):
            event["round"] = self.round
        return event | fields

    def again(self, event):
        self.events.append(event)
        text = json.dumps(event).encode()
        return self.decide_and_apply(parse_event(text), text)

    def decide_and_apply(self, event, text):
        pit, round = self.pits.setdefault(event.pit, Pit(event.pit)), None
        if round_id := round_of(event):
            round = self.rounds.setdefault((event.pit, round_id), Round(round_id))
        engine = ENGINES[2] if event.v == 2 else engine_of(pit)
        decision = engine.decide(pit, round, event, text, engine.parse)
        engine.apply(pit, round, event, text, decision, len(self.events))
        paid = to_builtins(list(decision.instructions))
        return Result(decision.verdict, decision.code, decision.warning, paid)

    def write(self, path):
        path.write_text("".join(json.dumps(event) + "\n" for event in self.events))
        return path

    @property
    def jackpot(self):
        """In minor units, with four places only where it has a fraction."""
        figures = self.pits[self.pit].jackpot._asdict().items()
        return {name: f"{Decimal(n) / SCALE:.4f}".removesuffix(".0000") for name, n in figures}

    def publish(self, **changes):
        return self.send("rules_published", rules=rules(**changes), **APPROVAL)

    def adjust_jackpot(self, meter=0, reserve=0):
        return self.send("jackpot_adjusted", meter=meter, reserve=reserve, **APPROVAL)

    def open(self, round="r1", table="T1", **fields):
        self.round = round
        return self.send("round_opened", table=table, **fields)

    def debit(self, name):
        """Two pits must not share one."""
        return name if self.pit == "main" else f"{self.pit}-{name}"

    def bet(self, bet, amount, player="ann", **fields):
        debit = self.debit(f"d{len(self.events) + 1}")
        usual = {"operator": "acme", "currency": "USD", "debit": debit}
        return self.send("bet_placed", player=player, bet=bet, amount=amount, **usual | fields)

    def ante(self, player="ann", seat=1, amount=1000, **fields):
        return self.bet("ante", amount, player, seat=seat, **fields)

    def decide(self, bet, action, player="ann", **fields):
        who = {"operator": "acme", "player": player}
        return self.send("decision_made", bet=bet, action=action, **who | fields)

    def close_betting(self):
        return self.send("betting_closed")

    def deal(self, place, cards):
        return self.send("cards_dealt", **deal(place, cards))

    def close(self):
        return self.send("round_closed")

    def void(self, **fields):
        return self.send("round_voided", **APPROVAL | fields)

    def correct(self, changes, **fields):
        changes = [deal(place, cards) for place, cards in changes.items()]
        return self.send("cards_corrected", changes=changes, **APPROVAL | fields)

    def adjust(self, amount, player="ann", currency="USD", **fields):
        who = {"operator": "acme", "player": player, "currency": currency}
        return self.send("player_adjusted", amount=amount, **who | APPROVAL | fields)

    def deal_board(self, board=BOARD):
        cards = board.split()
        for street, some in (("flop", cards[:3]), ("turn", cards[3:4]), ("river", cards[4:])):
            self.deal(street, " ".join(some))

    def play(self, hole="Ah Ad", board=BOARD, dealer="Kc 3d", *, round="r1", folds=False, **sides):
        """A whole round for ann, with an ante of 1000 and side bets such as `bonus=500`."""
        self.open(round)
        self.ante()
        for bet, amount in sides.items():
            self.bet(bet, amount)
        self.close_betting()
        self.deal(1, hole)
        if not folds:
            self.bet("flop", 2000)
        self.deal_board(board)
        self.deal("dealer", dealer)
        return self.close()


def deal(place, cards):
    where = {"to": "seat", "seat": place} if isinstance(place, int) else {"to": place}
    return where | {"cards": cards.split()}
