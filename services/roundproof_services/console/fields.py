"""What was typed into a page's form. A mistake is kept beside its field, and raises nothing."""

import re
from collections.abc import Collection, Mapping
from datetime import UTC, tzinfo
from typing import TypeVar

from roundproof_replay.periods import Period
from roundproof_replay.wording import Words
from roundproof_replay.zones import zone_named, zones_like
from roundproof_schemas.errors import BadInput

Option = TypeVar("Option", bound=str)

_DATE = r"\d{4}-\d\d-\d\d"
_INPUT_TYPES = {_DATE: "date", rf"{_DATE}[T ]\d\d:\d\d(:\d\d)?": "datetime-local"}


class Fields:
    def __init__(self, query: Mapping[str, str], say: Words) -> None:
        self._query, self._say = query, say
        self.problems: dict[str, str] = {}
        """By field. A page with any answers 400, and a search or a report is then not run."""
        self.zone: tzinfo = UTC
        self.likely_zones: list[str] = []
        if typed := query.get("zone", "").rstrip():
            try:
                # In an address typed by hand, a plus sign arrives as a space.
                self.zone = zone_named(re.sub(r"(?i)^(UTC|GMT|) (?=\d)", r"\1+", typed))
            except BadInput:
                self.problems["zone"] = say("mistake.zone")
                self.likely_zones = zones_like(typed)

    @property
    def query(self) -> dict[str, str]:
        """For links, which carry the zone under its proper name and no mistake at all."""
        sound = {name: text for name, text in self._query.items() if name not in self.problems}
        return sound | {"zone": str(self.zone)} if "zone" in sound else sound

    def as_typed(self, name: str) -> str:
        return self._query.get(name, "")

    def text(self, name: str) -> str | None:
        return self.as_typed(name).strip() or None

    def choice(self, name: str, options: Collection[Option]) -> Option | None:
        chosen = next((each for each in options if each == self.text(name)), None)
        if self.text(name) and chosen is None:
            self.problems[name] = self._say("mistake.choice", typed=self.text(name))
        return chosen

    def period(self) -> Period:
        start, end = self.text("from"), self.text("to")
        checks = [("from", "time", start, None), ("to", "time", None, end)]
        for name, mistake, *ends in [*checks, ("to", "backwards", start, end)]:
            try:
                period = Period.of(ends[0], ends[1], str(self.zone))
            except BadInput:
                if mistake == "time" or not {"from", "to"} & self.problems.keys():
                    self.problems[name] = self._say(f"mistake.{mistake}")
                period = Period(zone=self.zone)
        return period

    def input_type(self, name: str, usual: str) -> str:
        """A date picker shows as empty whatever is not in its own form."""
        typed = self.as_typed(name)
        if not typed:
            return usual
        fitting = (kind for form, kind in _INPUT_TYPES.items() if re.fullmatch(form, typed))
        return "text" if name in self.problems else next(fitting, "text")
