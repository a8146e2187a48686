"""A pit's current rules and controls, and trying out a change to the pit itself."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from difflib import get_close_matches
from hashlib import sha256
from typing import Any, NamedTuple

from roundproof_client.sources import source_at
from roundproof_engine.controls.control_set import ControlSet
from roundproof_engine.rule_set import RuleSet
from roundproof_ledger.sources import Source, reading
from roundproof_ledger.store.pit_reader import PitReader
from roundproof_ledger.store.search.index import CASE
from roundproof_ledger.store.store import Store
from roundproof_schemas.errors import BadInput, RoundproofError
from roundproof_schemas.rules import Rules
from roundproof_services.amendments.amendments import Amendments, Route, amendments_at


class Terms(NamedTuple):
    pit: str
    rule_set: RuleSet | None = None
    controls: ControlSet | None = None

    @property
    def is_new(self) -> bool:
        """A stray event may have given it entries, but nobody has started it."""
        return not (self.rule_set or self.controls)

    @property
    def rules(self) -> Rules | None:
        return self.rule_set.rules if self.rule_set else None


def current_terms(source: Source, pit: str | None) -> Terms:
    with reading(source, pit) as store:
        return _terms_of(store, _only_pit(store) if pit is None else pit)


@contextmanager
def amending_pit(
    route: Route, pit: str | None, *, may_start: bool
) -> Iterator[tuple[Amendments, Terms]]:
    if may_start and pit is None and route.has_no_ledger:
        raise BadInput(f"There is no ledger file at {route.place}. To start one, name its --pit.")
    with amendments_at(route, pit, may_start=may_start) as amendments:
        store = amendments.store
        terms = _terms_of(store, _only_pit(store) if pit is None else pit)
        if not (may_start or store.head(terms.pit)):
            raise BadInput(no_such_pit(route, store, terms.pit))
        yield amendments, terms


def pits_with_rules(store: Store) -> list[Terms]:
    return [terms for pit in store.pits() if (terms := _terms_of(store, pit)).rules]


def no_such_pit(route: Route, store: Store, pit: str) -> str:
    """In a sentence, with any near match. The store may hold only the pit that was asked for."""
    names = [each.pit for each in pits_with_rules(store)]
    if isinstance(route.place, str) or (route.only_reads and not route.has_no_ledger):
        with suppress(RoundproofError):
            names = [each["pit"] for each in source_at(route.place, route.prefix).meters()]
    by_lower_case = {name.lower(): name for name in names}
    near = [by_lower_case[each] for each in get_close_matches(pit.lower(), by_lower_case)]
    return f"There is no pit {pit} in this ledger." + f" Did you mean {' or '.join(near)}?" * bool(
        near
    )


def case_for(fields: dict[str, Any], replaced: RuleSet | ControlSet | None) -> str:
    """The same on a retry. It names what it replaces, so that old terms can come back."""
    digest = sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()
    what = fields["type"].removesuffix("_published")
    return f"{what}-{digest[:16]}-after-{replaced.seq if replaced else 0}"


def replaces_other_rules(event_id: str, current: RuleSet | None) -> bool:
    """Whether the pit's rules have changed since `case_for` made this event's case."""
    made = re.fullmatch(rf"{CASE}rules-[0-9a-f]{{16}}-after-([0-9]+)", event_id)
    return made is not None and int(made[1]) != (current.seq if current else 0)


def _terms_of(store: Store, pit: str) -> Terms:
    if store.head(pit) is None:
        return Terms(pit)
    reader = PitReader(store, pit)
    rules = reader.head.rules
    return Terms(pit, reader.rule_set_at(rules) if rules else None, reader.current_controls())


def _only_pit(store: Store) -> str:
    pits = [pit for pit in store.pits() if not _terms_of(store, pit).is_new]
    if len(pits) != 1:
        known = f"the ledger has {', '.join(pits)}" if pits else "no pit has rules yet"
        raise BadInput(f"Name the pit with --pit: {known}.")
    return pits[0]
