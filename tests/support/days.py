"""Seeded disorderly play over many days, in which events come late and bear wrong dates."""

import json
import shutil
from datetime import UTC, datetime, timedelta
from random import Random
from unittest import mock

from roundproof_ledger.entry_builder import KeptRecord
from roundproof_ledger.store.store import Store
from roundproof_ledger.writer import LedgerWriter
from roundproof_schemas.entries import NO_TIMESTAMP, Arrival, Origin, SourcePartition
from roundproof_schemas.fields import utc_text
from roundproof_schemas.parsing import parse_event
from tests.support.chaos import disorderly
from tests.support.controlled_chaos import under_changing_controls
from tests.support.play import Game
from tests.support.volumes import Keyed, Shelved

START = datetime(2026, 3, 1, tzinfo=UTC)
STEP = timedelta(minutes=50)
_WILD = [timedelta(days=days) for days in (-9000, -365, -2, -0.1, 0.1, 2, 365, 60_000)]
_SOURCE = SourcePartition(0, 1, {"events": "e", "ledger": "l", "wallet": "w"})


def rough_days(seed, *, controls):
    """Each event, after its arrival. Two pits share some debits, and `GBP` comes and goes."""
    random, draft = Random(seed), Game.draft

    def roughly(game, type, **fields):
        at = START + STEP * len(game.events)
        at += random.choice(_WILD) if random.random() < 0.08 else timedelta()
        if "operator" in fields:
            fields["operator"] = "beta" if fields["player"] == "cy" else "acme"
        if type == "bet_placed" and random.random() < 0.06:
            fields["currency"] = "GBP"
        if type == "rules_published" and game.events and random.random() < 0.5:
            currencies = fields["rules"]["currencies"]
            currencies["GBP"] = currencies["USD"] | {"multiplier": "0.8"}
        return draft(game, type, **fields) | {"at": utc_text(at)}

    with mock.patch.object(Game, "draft", roughly):
        first = (under_changing_controls(seed) if controls else disorderly(seed, 220))[0].events
        second = [event | {"pit": "side"} for event in disorderly(seed + 1000, 120)[0].events]
    for event in second:
        if "debit" in event and not event["debit"].endswith("7"):
            event["debit"] = f"00{event['debit'][1:]}"
    placed = sorted([*enumerate(first), *enumerate(second)], key=lambda each: each[0])
    return [(START + STEP * number, event) for number, event in placed]


def record(ledger, arrivals, start=0, *, files_hours=True):
    """As if through Kafka. Some have no time of arrival, are forwarded, or follow junk."""
    with Store.writing(ledger) as store:
        writer = LedgerWriter(store, _SOURCE)
        store._hours = store._hours if files_hours else None
        for offset, (arrived, event) in enumerate(arrivals, start):
            text = json.dumps(event).encode()
            ms = int(arrived.timestamp() * 1000) if offset % 11 else NO_TIMESTAMP
            origin = Origin(0, 2 * offset + 1, ms)
            if offset % 13 == 5:
                junk = KeptRecord.of(text[:-1] + b', "v": 0}'), Origin(0, 2 * offset, ms)
                writer.record_malformed(event["pit"], "v: is wrong", *junk)
            elif offset % 13 == 9:  # It claims to have come in 2001.
                origin = Origin(1, offset, 10**12, Arrival(0, origin.offset, ms))
            writer.record(parse_event(text), text, origin)
            if offset % 37 == 0:
                store.commit()
        store.commit()


class Days(Shelved):
    """One ledger in every form."""

    def __init__(self, folder, arrivals, entries=60):
        Keyed.__init__(self, folder)
        self.folder, self.location, self.entries = folder, folder / "volumes", entries
        self.ledger, self.half_filed = folder / "whole.ledger", folder / "half-filed.ledger"
        half = len(arrivals) // 2
        record(self.ledger, arrivals[:half])
        shutil.copy(self.ledger, self.half_filed)
        record(self.half_filed, arrivals[half:], half, files_hours=False)
        record(self.ledger, arrivals[half:], half)
        self.write_out()
        self.unfiled = shutil.copy(self.ledger, folder / "unfiled.ledger")
        with Store.writing(self.unfiled) as store:
            store.sql.execute("DROP TABLE hours")
            store.sql.execute("DROP TABLE hours_filed")
            store.commit()
        self.places = [self.ledger, self.half_filed, self.thin(2), self.location]
