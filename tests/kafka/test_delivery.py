import json
import os
import re
import threading
import time
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.request import urlopen

import pytest
from standardwebhooks import Webhook

from roundproof_services.processes import spawn, stop
from tests.support.cases import simulated
from tests.support.commands import COMMAND, by_pit, run, wait_for

SECRETS = {name: "whsec_" + b64encode(name.encode() * 12).decode() for name in ("OLD", "NEW")}


class Wallets(ThreadingHTTPServer):
    """Every operator's endpoint. `answers[operator]` gives a status and headers for a request."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Endpoint)
        self.answers, self.requests, self.taken = {}, {}, {}

    def handle_error(self, *_):
        """A deliverer that is killed hangs up."""


class Endpoint(BaseHTTPRequestHandler):
    def do_POST(self):
        body, operator = self.rfile.read(int(self.headers["content-length"])), self.path[1:]
        for secret in SECRETS.values():
            message = Webhook(secret).verify(body, dict(self.headers))
        self.server.requests.setdefault(operator, []).append((time.monotonic(), self.headers, body))
        status, headers = self.server.answers.get(operator, lambda: (204, {}))()
        if status == 204:
            self.server.taken.setdefault(operator, []).extend(
                message if isinstance(message, list) else [message]
            )
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def wallets():
    with Wallets() as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def deliver(site, wallets, tmp_path):
    site.publish(simulated(40, pits=3))
    worker = site.start()
    site.judge()
    worker.stop()
    usual = 'secrets = ["env:OLD", "env:NEW"]\nfirst_retry = 0.05\npark_after = 0.3\ntimeout = 1\n'
    config = "".join(
        f'[operators.{name}]\nurl = "http://127.0.0.1:{wallets.server_port}/{name}"\n{usual}{more}\n'
        for name, more in (("acme", ""), ("bolt", "batch = 7"), ("cedar", ""))
    )
    (tmp_path / "wallets.toml").write_text(config)
    command = [*COMMAND, "deliver", *site.source, "--config", str(tmp_path / "wallets.toml")]
    started = []

    def deliver():
        started.append(spawn(command, tmp_path / "deliver.log", os.environ | SECRETS))
        return started[-1]

    deliver.expected = run("export", "wallet", *site.source).lines
    yield deliver
    for process in started:
        stop(process)


def first_arrivals(instructions, operator):
    firsts = {each["id"]: each for each in instructions if each["operator"] == operator}
    return by_pit("\n".join(map(json.dumps, firsts.values())))


def wait_for_all(deliver, wallets, operator):
    expected = first_arrivals(deliver.expected, operator)
    wait_for(
        lambda: first_arrivals(list(wallets.taken.get(operator, [])), operator) == expected,
        operator,
    )
    assert {each["operator"] for each in wallets.taken[operator]} == {operator}


def test_in_order_across_kills_and_failures_while_one_operator_hangs(deliver, wallets):
    troubles = [(429, {"Retry-After": "1"}), (500, {}), (307, {"Location": "/elsewhere"})]
    wallets.answers["acme"] = lambda: time.sleep(0.03) or (204, {})
    wallets.answers["bolt"] = lambda: troubles.pop(0) if troubles else (204, {})
    wallets.answers["cedar"] = lambda: time.sleep(1.5) or (503, {})
    first = deliver()
    wait_for(lambda: len(wallets.taken.get("acme", [])) > 20, "some deliveries")
    first.kill()
    deliver()
    for operator in ("acme", "bolt"):
        wait_for_all(deliver, wallets, operator)
    assert ("cedar" in wallets.taken, "elsewhere" in wallets.requests) == (False, False)
    _, headers, body = wallets.requests["acme"][0]
    assert headers["webhook-id"] == json.loads(body)["id"]
    assert max(len(json.loads(body)) for _, _, body in wallets.requests["bolt"]) == 7
    del wallets.answers["cedar"]
    wait_for_all(deliver, wallets, "cedar")


def test_a_refusal_parks_one_operator_until_it_is_resumed_or_sent_again(
    deliver, wallets, site, tmp_path
):
    def parked():
        deliveries = run("status", *site.source, "--json").json["deliveries"]
        return [each["operator"] for each in deliveries if each["parked"]]

    waits = [(429, {"Retry-After": "1"})]
    wallets.answers["acme"] = lambda: (422, {})
    wallets.answers["cedar"] = lambda: waits.pop() if waits else (204, {})
    first = deliver()
    wait_for(lambda: parked() == ["acme"], "acme to be parked")
    wait_for_all(deliver, wallets, "cedar")
    (asked_at, _, body), *later = wallets.requests["cedar"]
    assert next(at for at, _, again in later if again == body) - asked_at >= 1
    log = (tmp_path / "deliver.log").read_text()
    with urlopen(f"http://{re.search(r'ready on (.*).', log)[1]}/metrics") as metrics:
        assert b'roundproof_delivery_parked{operator="acme"} 1.0' in metrics.read()
    assert "ALARM delivery_parked" in log
    assert "whsec" not in log
    stop(first)
    assert first.returncode == 0
    del wallets.answers["acme"]
    deliver()
    wait_for(lambda: "acme is parked." in (tmp_path / "deliver.log").read_text(), "the restart")
    assert "refused with HTTP 422" in run("status", *site.source).out
    run("redeliver", *site.source, "--operator", "acme")
    wait_for_all(deliver, wallets, "acme")
    wallets.taken["acme"] = []
    run("redeliver", *site.source, "--operator", "acme", "--pit", "pit-1", "--from-seq", 3)
    again = [e for e in deliver.expected if (e["operator"], e["pit"]) == ("acme", "pit-1")][2:]
    wait_for(lambda: wallets.taken["acme"] == again, "only that pit's, from 3")


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ('url = "http://wallet.invalid"\nsecrets = ["env:OLD"]', "should be https"),
        ('url = "https://wallet.invalid"\nsecrets = ["whsec_inline"]', "env:NAME or file:PATH"),
        ('url = "https://wallet.invalid"\nsecrets = "whsec_inline"', "not shown"),
        ('url = "https://wallet.invalid"\nsecrets = ["env:UNSET"]', "env:UNSET should hold"),
        ('url = "https://wallet.invalid"\nsecrets = ["env:OLD"]\nbacth = 2', '"batch"'),
        ("url = ", "line 2"),
    ],
)
def test_a_wrong_config_is_refused_before_anything_is_contacted(settings, words, cluster, tmp_path):
    (tmp_path / "c").write_text(f"[operators.acme]\n{settings}\n")
    err = run("deliver", "--kafka", cluster.kafka, "--config", tmp_path / "c", status=2).err
    assert words in err
    assert "inline" not in err
