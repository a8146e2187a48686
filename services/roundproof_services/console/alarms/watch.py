"""Watching the ledger in the background, so that a page only has to show what was found.

Whatever keeps the watch from seeing is itself put on the board, so an empty board means no alarms.
"""

import logging
import threading
import time
from dataclasses import replace

from roundproof_schemas.errors import RoundproofError
from roundproof_services.console.alarms.board import Alarm, worst_first
from roundproof_services.console.alarms.board import AlarmBoard as AlarmBoard
from roundproof_services.console.alarms.survey import STORE_AWAY, Survey, unreadable
from roundproof_services.console.opening.patience import Patience
from roundproof_services.console.opening.place import LedgerPlace
from roundproof_services.console.opening.target import Target
from roundproof_services.monitoring import Heartbeat

POLL_SECONDS = 0.1
IDLE_LOOK_SECONDS = 1
"""Open rounds age, and a lock may be taken, though the file does not change."""
RETRY_SECONDS = 5
REPLACED_SECONDS = 3600
FETCH_SECONDS = 0.5
"""For one look, so that a slow store does not hold up the checks of new play."""
_FAILED, _REPLACED = Alarm("watch_failed"), Alarm("ledger_replaced")

_log = logging.getLogger("roundproof.console")


class AlarmWatch:
    def __init__(self, place: LedgerPlace) -> None:
        self._place = place
        self._board = self._surveyed = AlarmBoard()
        self._survey: Survey | None = None
        self._has_failed = False
        self._replaced_at = self._changed_at = self._looked_at = float("-inf")
        self._stamp: list[tuple[float, int, int]] = []
        self._heartbeat = Heartbeat()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._watch, name="alarms", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join(RETRY_SECONDS)

    @property
    def board(self) -> AlarmBoard:
        board = self._board
        if self.stuck() and _FAILED not in board.alarms:  # The thread cannot say so itself.
            alarms = worst_first([_FAILED, *board.alarms])
            return replace(board, alarms=alarms, version=~board.version)
        return board

    def stuck(self) -> list[str]:
        """What a restart may mend."""
        if self._thread.ident and not self._thread.is_alive():
            return ["it has stopped watching for alarms"]
        return self._heartbeat.health().stuck

    def problems(self) -> list[str]:
        """Why there may be new alarms that it cannot show."""
        board, survey = self.board, self._survey
        reading = [] if survey and survey.has_caught_up else ["it is still reading the ledger"]
        return [_problem(alarm) for alarm in board.alarms if alarm.is_blinding] or reading

    def _watch(self) -> None:
        while not self._stopping.wait(self._turn()):
            pass
        self._forget()

    def _turn(self) -> float:
        """Gives the seconds until the next."""
        began = time.monotonic()
        self._heartbeat.beat()
        try:
            if self._is_worth_a_look():
                self._look()
        except RoundproofError as error:
            self._publish(unreadable(error, self._place.path))
            return IDLE_LOOK_SECONDS / 4
        except Exception:
            _log.exception("The watch for alarms failed, and will start again.")
            self._has_failed = True
            self._forget()
            self._publish()
            return RETRY_SECONDS
        if self._survey and self._survey.is_behind:
            return 0
        return max(POLL_SECONDS - (time.monotonic() - began), POLL_SECONDS / 2)

    def _is_worth_a_look(self) -> bool:
        """A commit shows a moment after its bytes are written, so a change gets several looks."""
        now, stamp = time.monotonic(), self._place.stamp()
        if stamp != self._stamp:
            self._stamp, self._changed_at = stamp, now
        is_busy = not self._survey or self._survey.has_work
        if is_busy or not now - self._looked_at < IDLE_LOOK_SECONDS < now - self._changed_at:
            self._looked_at = now
            return True
        return False

    def _look(self) -> None:
        with self._place.reading(Patience(FETCH_SECONDS)) as store:
            if self._survey and self._survey.ends and not self._survey.ends.follow(store):
                self._forget()
                self._replaced_at = time.monotonic()
            written_at = max((changed for changed, *_ in self._stamp), default=time.time())
            survey = self._survey or Survey(store, written_at)
            self._survey, target = survey, Target.of(self._place, store)
            survey.step(store, self._changed_at)
        self._has_failed &= not survey.has_caught_up
        if not self._has_failed:  # Until then, what was known before the failure stays up.
            self._surveyed = replace(survey.board(), target=target)
        self._publish()

    def _publish(self, *troubles: Alarm) -> None:
        was_replaced = time.monotonic() - self._replaced_at < REPLACED_SECONDS
        own = [*troubles, *[_FAILED] * self._has_failed, *[_REPLACED] * was_replaced]
        if (location := self._place.sealed_until()) and location.is_away:
            own.append(STORE_AWAY)
        alarms = {alarm.id: alarm for alarm in (*own, *self._surveyed.alarms)}
        board = replace(self._surveyed, alarms=worst_first(alarms.values()))
        if board != self._board:
            for alarm in board.alarms:
                if "error" in alarm.details and alarm not in self._board.alarms:
                    _log.warning("%s", ": ".join(map(str, alarm.details.values())))
            self._board = replace(board, version=self._board.version + 1)

    def _forget(self) -> None:
        survey, self._survey = self._survey, None
        if survey:
            survey.close()


def _problem(alarm: Alarm) -> str:
    """`/ready` has no sign-in, so it names no round and no player."""
    if alarm.entries:
        return f"entry {alarm.entries[0].seq} of pit {alarm.pit} is damaged"
    return str(alarm.details.get("error", "its watch for alarms has failed"))
