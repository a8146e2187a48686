"""One ledger in each of its forms, a store that can be counted or stopped, and a crawler."""

import html
import re
import threading
from collections import Counter, deque
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from roundproof_ledger.errors import StoreAway
from roundproof_ledger.volumes.locations import Directory
from roundproof_services.console.alarms.watch import AlarmWatch
from roundproof_services.console.opening.place import LedgerPlace
from tests.support.commands import run
from tests.support.volumes import Shelved

_PASSING = (
    r'(?s)<div id="freshness".*?</div>',
    r"--ledger \S+(?=</code>| --case)|<p>LEDGER [^<]*</p>",
    r"This link works until[^<]*",
)


class Signed(Shelved):
    """Its file holds checkpoints, as an archive does."""

    def write_out(self, status=0):
        with LedgerPlace(self.ledger).reading() as store:
            pits = store.pits()
        for pit in pits:
            run("checkpoint", "--ledger", self.ledger, "--pit", pit, "--key", self.key, "--store")
        return super().write_out(status)

    def other_forms(self):
        return {"thin": self.thin(2), "bare": self.thin(0), "location": Path(self.location)}


class Store:
    """It stands between every directory of volumes and this process."""

    def __init__(self, monkeypatch):
        self.requests, self.fetched_bytes, self.is_away = [], 0, False
        self.answering = threading.Event()
        self.answering.set()
        for name in "read", "size_of", "names_in":
            monkeypatch.setattr(Directory, name, self._before(getattr(Directory, name)))

    def forget(self):
        self.requests, self.fetched_bytes = [], 0

    def _before(self, method):
        def passing(location, name, *more):
            self.requests.append(name)
            self.answering.wait()
            if self.is_away:
                raise StoreAway(f"{location.url} cannot be reached.")
            answer = method(location, name, *more)
            self.fetched_bytes += len(answer) if isinstance(answer, bytes) else 0
            return answer

        return passing


@contextmanager
def watching(ledger):
    place = LedgerPlace(Path(ledger))
    watch = AlarmWatch(place)
    place.start()
    watch.start()
    try:
        yield watch
    finally:
        watch.stop()
        place.stop()


def answer_of(site, path, viewer):
    """Without what differs with the place or the moment."""
    response = site.get(path, **viewer)
    text = response.text
    for passing in _PASSING:
        text = re.sub(passing, "", text)
    return response.status, re.sub(r"\s+", " ", text)


def crawl(site, starts, viewer, most_alike):
    """The answer of every link that leads on from these, but only so many of one shape."""
    answers, shapes, waiting = {}, Counter(), deque(starts)
    while waiting:
        if (path := waiting.popleft()) in answers:
            continue
        answers[path] = answer_of(site, path, viewer)
        for link in re.findall(r'href="(/[^"#]*)', answers[path][1]):
            parts = urlsplit(link := html.unescape(link))
            shape = parts.path, *sorted(name for name, _ in parse_qsl(parts.query))
            if link not in answers and link not in waiting and shapes[shape] < most_alike:
                shapes[shape] += 1
                waiting.append(link)
    return answers
