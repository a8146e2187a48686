"""Who signed a location's manifests and watermarks, against the keys that --trust gives."""

from roundproof_ledger.errors import UntrustedVolume
from roundproof_ledger.proofs.keys import is_among
from roundproof_replay.findings import CheckVerdict, Finding
from roundproof_replay.trust import Trust


class Signers:
    def __init__(self, trust: Trust | None) -> None:
        self._keys = trust.keys if trust else None
        self._has_met_one = False
        self._strangers: dict[str | None, dict[str, tuple[str, int]]] = {}

    def accepts(self, signer: str, url: str, pit: str | None) -> bool:
        """Without --trust, any. The others are kept, to be reported once for each key."""
        if self._keys is None or is_among(signer, self._keys):
            self._has_met_one = True
            return True
        strangers = self._strangers.setdefault(pit, {})
        first, count = strangers.get(signer, (url, 0))
        strangers[signer] = first, count + 1
        return False

    def findings_of(self, pit: str | None) -> list[Finding]:
        """None stands for watermarks. If no trusted key signed at all, --trust may be wrong."""
        verdict: CheckVerdict = "tampered" if self._has_met_one else "incomplete"
        findings = []
        for signer, (url, count) in self._strangers.get(pit, {}).items():
            more = f" It signed {count - 1:,} more here." * (count > 1)
            findings.append(Finding(verdict, f"{UntrustedVolume(url, signer)}{more}", pit))
        return findings
