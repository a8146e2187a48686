"""The ticker's stream."""

import socket
from contextlib import ExitStack

import pytest

from roundproof_sandbox.processes import stop
from roundproof_services.console.api import ticker
from tests.services.console.client import next_block, next_event
from tests.services.console.rivals import ACME, STUDIO, serving
from tests.support.cases import settled
from tests.support.commands import wait_for
from tests.support.play import Game

TICKER = "/api/v1/pits/main/ticker"


@pytest.fixture
def site(tmp_path):
    game = Game()
    with serving(settled(tmp_path, game.events)) as site:
        site.game = game
        yield site


def test_every_stream_follows_the_jackpot(site, tmp_path):
    with ExitStack() as stack:
        streams = [stack.enter_context(site.open(TICKER, **ACME)) for _ in range(5)]
        before, *others = (next_event(each)["data"] for each in streams)
        assert others == [before] * 4
        assert before["ticker"] == site.get("/api/v1/pits/main", **ACME).json["ticker"]
        site.game.adjust_jackpot(meter=12_345)
        settled(tmp_path, site.game.events[-1:])
        for after in (next_event(each)["data"] for each in streams):
            assert after["ticker"]["USD"]["meter"] == before["ticker"]["USD"]["meter"] + 12_345
            assert after["as_of"] > before["as_of"]


def test_a_client_that_comes_back_gets_only_what_it_lacks(site, monkeypatch):
    monkeypatch.setattr(ticker, "HEARTBEAT_SECONDS", 0.3)
    with site.open(TICKER, Last_Event_ID="1", **ACME) as behind:
        latest = next_event(behind)["id"]
        with site.open(TICKER, Last_Event_ID=latest, **ACME) as stream:
            assert [next_block(stream) for _ in range(2)] == [{"retry": "2000"}, {"": "heartbeat"}]


def test_streams_are_capped_and_a_vanished_client_frees_its_place(site, monkeypatch):
    monkeypatch.setattr(ticker, "MAX_STREAMS_PER_USER", 1)
    monkeypatch.setattr(ticker, "MAX_STREAMS", 2)
    with site.open(TICKER, **ACME):
        refused = site.get(TICKER, **ACME)
        assert (refused.json["error"], refused.headers["Retry-After"]) == ("too_many_streams", "10")
        with site.open(TICKER, **STUDIO) as other:
            assert other.status == 200
            monkeypatch.setattr(ticker, "MAX_STREAMS_PER_USER", 5)
            assert site.get(TICKER, **STUDIO).status == 429
        monkeypatch.setattr(ticker, "MAX_STREAMS_PER_USER", 1)
    wait_for(lambda: site.get(TICKER, **ACME).status == 200, "the place to be free")


def test_a_client_that_does_not_read_is_dropped(site, monkeypatch):
    flood = ticker._Event("1", 0, b":" * (32 << 20))
    with monkeypatch.context() as patch, socket.socket() as stalled:
        patch.setattr(ticker, "_event_of", lambda _: flood)
        patch.setattr(ticker, "WRITE_SECONDS", 0.2)
        patch.setattr(ticker, "MAX_STREAMS", 1)
        stalled.connect(("127.0.0.1", int(site.url.rpartition(":")[2])))
        sign_in = f"Authorization: {ACME['Authorization']}"
        stalled.sendall(f"GET {TICKER} HTTP/1.1\r\nHost: 127.0.0.1\r\n{sign_in}\r\n\r\n".encode())
        assert stalled.recv(15) == b"HTTP/1.1 200 OK"
        wait_for(lambda: site.open(TICKER, "HEAD", **ACME).status == 200, "it to be dropped")


def test_streams_end_when_the_ledger_cannot_be_read(site, tmp_path):
    with site.open(TICKER, **ACME) as stream:
        next_event(stream)
        (tmp_path / "night.ledger").rename(tmp_path / "moved")
        assert stream.read() == b""
    assert site.get(TICKER, **ACME).status == 503
    (tmp_path / "moved").rename(tmp_path / "night.ledger")
    assert site.get(TICKER, **ACME).status == 200


def test_stopping_the_console_ends_its_streams_and_its_reports(serve, tmp_path):
    site = serve("console", "--ledger", settled(tmp_path, Game().events))
    assert site.get("/reports?name=revenue").status == 200
    with site.open(TICKER) as stream:
        next_event(stream)
        site.process.terminate()
        assert stream.read() == b""  # One that was cut off would raise.
    assert site.process.wait(60) == 0
    stop(site.process)
    assert "Traceback" not in site.log.read_text()
