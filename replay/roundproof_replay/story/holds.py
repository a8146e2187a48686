"""Each hold of a round, from what began it to where its money stands."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from roundproof_engine.round import PlayerKey
from roundproof_ledger.recorded import RecordedRound
from roundproof_ledger.store.hold_index import HoldStatus
from roundproof_replay.holds import Posting
from roundproof_replay.story.amounts import amount_in
from roundproof_replay.wording import Words


class HoldStep(NamedTuple):
    seq: int
    at: datetime
    text: str


@dataclass(slots=True)
class HoldStory:
    id: str
    player: PlayerKey
    status: HoldStatus = "waiting"
    standing: str = ""
    steps: list[HoldStep] = field(default_factory=list)

    def add(self, state: RecordedRound, posting: Posting, approval: str | None, say: Words) -> None:
        account, paid = posting.account, posting.entry.instruction
        values = {
            "amount": amount_in(state, account.balance.withheld, account.currency, say),
            "returned": amount_in(state, paid.returned, account.currency, say),
            "of": say(f"hold.of_{account.of}"),
            "number": paid.revision,
            "seq": paid.seq,
            "operator": paid.operator,
        }
        if paid.kind in ("release", "forfeit"):
            step = f"{say(f'hold_step.{paid.kind}', **values)} {approval}"
        elif paid.id == self.id:
            step = say(f"hold_step.{account.of}", **values)
        else:
            step = say(f"hold_step.revised_{account.status}", **values)
        self.steps.append(HoldStep(posting.entry.cause, datetime.fromisoformat(paid.at), step))
        self.status, self.standing = account.status, say(f"hold.{account.status}", **values)
