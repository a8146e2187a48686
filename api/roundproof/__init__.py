"""Roundproof's public API. Every other package of the distribution is internal, and may change.

Names load on first use, so settling a file never imports a Kafka client.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from roundproof._functions import replay as replay
    from roundproof._functions import settle as settle
    from roundproof_client.closes import SigningKey as SigningKey
    from roundproof_client.closes import sign_close as sign_close
    from roundproof_client.publisher import Publisher as Publisher
    from roundproof_client.publisher import Receipt as Receipt
    from roundproof_client.verdicts import VerdictReader as VerdictReader
    from roundproof_client.wallets.consumer import WalletConsumer as WalletConsumer
    from roundproof_client.wallets.positions import WalletPosition as WalletPosition
    from roundproof_ledger.embedded import Settled as Settled
    from roundproof_replay.findings import Finding as Finding
    from roundproof_replay.rounds.replay import Replay as Replay
    from roundproof_replay.view.live import LivePit as LivePit
    from roundproof_schemas.errors import BadInput as BadInput
    from roundproof_schemas.errors import MalformedEvent as MalformedEvent
    from roundproof_schemas.errors import RoundproofError as RoundproofError
    from roundproof_schemas.errors import Unfinished as Unfinished
    from roundproof_schemas.errors import Unsafe as Unsafe

_HOMES = {
    "BadInput": "roundproof_schemas.errors",
    "Finding": "roundproof_replay.findings",
    "LivePit": "roundproof_replay.view.live",
    "MalformedEvent": "roundproof_schemas.errors",
    "Publisher": "roundproof_client.publisher",
    "Receipt": "roundproof_client.publisher",
    "Replay": "roundproof_replay.rounds.replay",
    "RoundproofError": "roundproof_schemas.errors",
    "Settled": "roundproof_ledger.embedded",
    "SigningKey": "roundproof_client.closes",
    "Unfinished": "roundproof_schemas.errors",
    "Unsafe": "roundproof_schemas.errors",
    "VerdictReader": "roundproof_client.verdicts",
    "WalletConsumer": "roundproof_client.wallets.consumer",
    "WalletPosition": "roundproof_client.wallets.positions",
    "replay": "roundproof._functions",
    "settle": "roundproof._functions",
    "sign_close": "roundproof_client.closes",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'roundproof' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
