"""What a worker was told to take and to doubt. It is the same for all of its partitions."""

from dataclasses import dataclass

from roundproof_ledger.first_controls import Roots
from roundproof_ledger.volumes.trusted import TrustedVolumes


@dataclass(frozen=True, slots=True)
class Policy:
    checks_clocks: bool = True
    roots: Roots = ()
    """With none, it takes no first controls. With any, it starts a pit in no other way."""
    old_hold_seconds: float = 3600
    trusted: TrustedVolumes | None = None
    """With none, its files keep every entry."""
