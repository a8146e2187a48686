"""The `eventsourcing` library on SQLite, with a round as an aggregate: `save` or `load`."""

import json
import sys
from pathlib import Path
from uuid import UUID

from eventsourcing.application import Application
from eventsourcing.domain import Aggregate, event


class Round(Aggregate):
    def __init__(self, fields: dict) -> None:
        self.events = 1

    @event("Happened")
    def take(self, fields: dict) -> None:
        self.events += 1


action, database = sys.argv[1], Path(sys.argv[2])
app = Application(
    env={"PERSISTENCE_MODULE": "eventsourcing.sqlite", "SQLITE_DBNAME": str(database)}
)
if action == "save":
    rounds: dict[str | None, Round] = {}
    for fields in map(json.loads, Path(sys.argv[3]).read_bytes().splitlines()):
        if fields.get("round") in rounds:
            rounds[fields.get("round")].take(fields)
        else:
            rounds[fields.get("round")] = Round(fields)
    app.save(*rounds.values())
    database.with_suffix(".ids").write_text(" ".join(str(each.id) for each in rounds.values()))
else:
    ids = map(UUID, database.with_suffix(".ids").read_text().split())
    if sum(app.repository.get(each).events for each in ids) != int(sys.argv[3]):
        raise SystemExit("Some events were not loaded.")
