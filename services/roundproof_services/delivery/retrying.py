"""Posting a batch until the wallet has accepted or rejected it."""

import asyncio
import logging
import random
import time
from collections.abc import Callable, Sequence

from prometheus_client import Counter

from roundproof_services.alarms import raise_alarm
from roundproof_services.delivery.config import Endpoint
from roundproof_services.delivery.posting import Failure, Poster
from roundproof_services.delivery.sequencing import CheckedRecord

LONGEST_BACK_OFF = 60
ALARM_AFTER_SECONDS = 300
_log = logging.getLogger("roundproof.delivery")
_delivered = Counter("roundproof_delivered", "Instructions that wallets accepted.", ["operator"])
_failures = Counter("roundproof_delivery_failures", "Requests that failed.", ["operator"])


class Retrier:
    def __init__(self, operator: str, endpoint: Endpoint, poster: Poster) -> None:
        self._operator = operator
        self._endpoint = endpoint
        self._poster = poster
        self._delivered = _delivered.labels(operator)

    async def send(
        self, batch: Sequence[CheckedRecord], is_final: Callable[[Failure], bool]
    ) -> Failure | None:
        """Gives a refusal that `is_final`, or that has lasted for `park_after`."""
        message_id, body = batch[0].identity.id, batch[0].value
        if self._endpoint.batch > 1:
            message_id = f"batch_{message_id}_{len(batch)}"
            body = b"[%b]" % b",".join(each.value for each in batch)
        failure = await self._poster.post(message_id, body)
        operator, back_off, has_alarmed = self._operator, self._endpoint.first_retry, False
        began = refused_since = time.monotonic()
        while failure:
            _failures.labels(operator).inc()
            now, what = time.monotonic(), name_of(batch)
            if not failure.is_refusal:
                refused_since = now
            elif is_final(failure) or now - refused_since >= self._endpoint.park_after:
                return failure
            _log.warning("Delivery to %s of %s failed: %s.", operator, what, failure.why)
            if now - began > ALARM_AFTER_SECONDS and not has_alarmed:
                has_alarmed, message = True, f"{operator} has not taken {what}: {failure.why}."
                raise_alarm("delivery_failing", message, operator=operator)
            await asyncio.sleep(failure.retry_after + back_off * random.uniform(0.5, 1))
            back_off = min(2 * back_off, LONGEST_BACK_OFF)
            failure = await self._poster.post(message_id, body)
        self._delivered.inc(len(batch))
        return None


def name_of(batch: Sequence[CheckedRecord]) -> str:
    first = batch[0].identity
    name = f"instruction {first.seq} of pit {first.pit} (id {first.id})"
    return f"a batch of {len(batch)} that starts with {name}" if len(batch) > 1 else name
