"""Alarms: things that a person must look at. Each is a log line and a Prometheus count."""

import logging
from typing import Any, Literal, get_args

from prometheus_client import Counter

Alarm = Literal[
    "forwarded_record",
    "forward_landed",
    "false_origin",
    "record_without_pit",
    "wrong_clock",
    "rules_changed",
    "jackpot_adjusted",
    "player_adjusted",
    "open_round_amended",
    "closed_round_amended",
    "controls_changed",
    "not_authorised",
    "hold_begun",
    "hold_old",
    "hold_resolved",
    "new_pit_refused",
    "pit_without_controls",
    "open_transaction",
    "weak_topic_setting",
    "partition_stopped",
    "local_copy_damaged",
    "archive_stopped",
    "archive_stalled",
    "sealing_failed",
    "quorum_lost",
    "witness_saw_fork",
    "volumes_away",
    "volume_unusable",
    "delivery_parked",
    "delivery_failing",
    "instruction_repeated",
    "instruction_set_aside",
    "instruction_written_off",
    "operator_without_address",
]

_log = logging.getLogger("roundproof.alarm")
_raised = Counter("roundproof_alarms", "Alarms raised.", ["alarm"])
for _alarm in get_args(Alarm):
    _raised.labels(_alarm)  # A series that starts at 1 shows no increase.


def raise_alarm(alarm: Alarm, message: str, *, times: int = 1, **facts: Any) -> None:
    _raised.labels(alarm).inc(times)
    _log.warning("ALARM %s: %s", alarm, message, extra={"facts": {"alarm": alarm, **facts}})
