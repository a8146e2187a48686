"""Watching the ledger in the background, so that a page only has to show what was found.

Whatever keeps the watch from seeing is itself put on the board, so an empty board means no alarms.
"""

import logging
import threading
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from roundproof_ledger.store.store import Store
from roundproof_schemas.errors import RoundproofError
from roundproof_services.console.alarms.board import Alarm, worst_first
from roundproof_services.console.alarms.board import AlarmBoard as AlarmBoard
from roundproof_services.console.alarms.survey import Survey, unreadable
from roundproof_services.monitoring import Heartbeat

POLL_SECONDS = 0.1
IDLE_LOOK_SECONDS = 1
"""Open rounds age, and a lock may be taken, though the file does not change."""
RETRY_SECONDS = 5
REPLACED_SECONDS = 3600
_FAILED, _REPLACED = Alarm("watch_failed"), Alarm("ledger_replaced")

_log = logging.getLogger("roundproof.console")


class AlarmWatch:
    def __init__(self, ledger: Path) -> None:
        self._ledger = ledger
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
            self._publish(unreadable(error, self._ledger))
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
        now, stamp = time.monotonic(), _stamp_of(self._ledger)
        if stamp != self._stamp:
            self._stamp, self._changed_at = stamp, now
        is_busy = not self._survey or self._survey.has_work
        if is_busy or not now - self._looked_at < IDLE_LOOK_SECONDS < now - self._changed_at:
            self._looked_at = now
            return True
        return False

    def _look(self) -> None:
        with Store.reading(self._ledger) as store:
            if self._survey and not self._survey.ends.follow(store):
                self._forget()
                self._replaced_at = time.monotonic()
            written_at = max((changed for changed, *_ in self._stamp), default=time.time())
            survey = self._survey or Survey(store, written_at)
            self._survey = survey
            survey.step(store, self._changed_at)
        self._has_failed &= not survey.has_caught_up
        if not self._has_failed:  # Until then, what was known before the failure stays up.
            self._surveyed = survey.board()
        self._publish()

    def _publish(self, *troubles: Alarm) -> None:
        was_replaced = time.monotonic() - self._replaced_at < REPLACED_SECONDS
        own = [*troubles, *[_FAILED] * self._has_failed, *[_REPLACED] * was_replaced]
        board = replace(self._surveyed, alarms=worst_first([*own, *self._surveyed.alarms]))
        if board != self._board:
            for alarm in board.alarms:
                if "error" in alarm.details and alarm not in self._board.alarms:
                    _log.warning("%s", alarm.details["error"])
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


def _stamp_of(ledger: Path) -> list[tuple[float, int, int]]:
    """Of the file and its write-ahead log, which readers too create, but leave empty."""
    stamp = []
    for ending in "", "-wal":
        with suppress(OSError):
            if (status := Path(f"{ledger.resolve()}{ending}").stat()).st_size:
                stamp.append((status.st_mtime, status.st_size, status.st_ino))
    return stamp
