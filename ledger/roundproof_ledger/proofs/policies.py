"""A C2SP `tlog-policy`: the logs to believe, and which witnesses must have seen a checkpoint."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

from roundproof_ledger.files.text import read_small
from roundproof_ledger.proofs.checkpoints import Checkpoint
from roundproof_ledger.proofs.witnesses import Cosignature, Witness
from roundproof_schemas.errors import BadInput
from roundproof_schemas.signed.keys import Verifier

MAX_POLICY_BYTES = 1 << 20
NOBODY = "none"
_FORMS = {
    "log": "log KEY [URL]",
    "witness": "witness NAME KEY [URL]",
    "group": "group NAME K MEMBER...",
    "quorum": "quorum NAME",
}


class Group(NamedTuple):
    least: int
    members: Sequence[str]


@dataclass(frozen=True, slots=True)
class Policy:
    logs: Sequence[Verifier]
    witnesses: Sequence[Witness]
    groups: Mapping[str, Group]
    """Each comes after its members."""
    quorum: str

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            return cls.parse(read_small(path, MAX_POLICY_BYTES))
        except ValueError as error:
            raise BadInput(f"{path} is not a policy: {error}.") from None

    @classmethod
    def parse(cls, text: str) -> Self:
        """Raises ValueError, with the line and the cause."""
        lines = _Lines()
        for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
            try:
                lines.take(line)
            except (ValueError, BadInput) as error:
                cause = str(error).rstrip(".")
                raise ValueError(f"on line {number}, {cause[:1].lower()}{cause[1:]}") from None
        if lines.quorum is None:
            raise ValueError("it has no quorum line")
        return cls(list(lines.logs), list(lines.witnesses.values()), lines.groups, lines.quorum)

    @property
    def pits(self) -> set[str]:
        return {log.name.rpartition("/")[2] for log in self.logs}

    def keys_of(self, origin: str) -> list[Verifier]:
        return [log for log in self.logs if log.name == origin]

    def cosignatures_on(self, checkpoint: Checkpoint) -> list[Cosignature]:
        """Raises `Tampered`."""
        return [found for each in self.witnesses if (found := each.cosignature_on(checkpoint))]

    def is_met_by(self, witnesses: Collection[Witness]) -> bool:
        have_seen = {NOBODY, *(each.name for each in witnesses)}
        for name, group in self.groups.items():
            if sum(member in have_seen for member in group.members) >= group.least:
                have_seen.add(name)
        return self.quorum in have_seen


class _Lines:
    """What the lines so far have defined."""

    def __init__(self) -> None:
        self.logs: dict[Verifier, None] = {}
        self.witnesses: dict[str, Witness] = {}
        self.groups: dict[str, Group] = {}
        self.quorum: str | None = None
        self._members: set[str] = set()
        self._witness_keys: set[bytes] = set()

    def take(self, line: str) -> None:
        if re.search(r"[\x00-\x08\x0b-\x1f\x7f]", line):
            raise ValueError("there is a control character")
        match re.findall(r"[^ \t]+", line):
            case []:
                pass
            case [first, *_] if first.startswith("#"):
                pass
            case ["log", key] | ["log", key, _]:
                self._add_log(Verifier.parse(key))
            case ["witness", name, key, *url] if len(url) <= 1:
                self._add_witness(Witness.parse(self._new(name), key, *url))
            case ["group", name, least, *members] if members:
                self.groups[self._new(name)] = self._group(least, members)
            case ["quorum", name]:
                if self.quorum is not None:
                    raise ValueError("there is a second quorum")
                self.quorum = name if name == NOBODY else self._defined(name)
            case [first, *_] if first in _FORMS:
                raise ValueError(f"the form should be `{_FORMS[first]}`")
            case _:
                raise ValueError("the first word should be log, witness, group or quorum")

    def _add_log(self, log: Verifier) -> None:
        if log in self.logs:
            raise ValueError(f"the log {log.name} is there already, with that key")
        self.logs[log] = None

    def _add_witness(self, witness: Witness) -> None:
        if witness.key[1:] in self._witness_keys:
            raise ValueError(f"{witness.name} has an earlier witness's key, and would count twice")
        self._witness_keys.add(witness.key[1:])
        self.witnesses[witness.name] = witness

    def _group(self, least: str, members: list[str]) -> Group:
        for member in map(self._defined, members):
            if member in self._members:
                raise ValueError(f"{member} is a member twice, and would count twice")
            self._members.add(member)
        digits = re.fullmatch("0*([0-9]{1,9})", least)
        count = int(digits[1]) if digits else {"any": 1, "all": len(members)}.get(least, 0)
        if not 1 <= count <= len(members):
            raise ValueError(f"the group should need any, all, or 1 to {len(members)} members")
        return Group(count, members)

    def _new(self, name: str) -> str:
        if name == NOBODY or name in self.witnesses or name in self.groups:
            raise ValueError(f"the name {name} is taken")
        return name

    def _defined(self, name: str) -> str:
        if name not in self.witnesses and name not in self.groups:
            raise ValueError(f"{name} is no witness or group of an earlier line")
        return name
