"""Wallets that take webhooks, and real deliverers that send them."""

import asyncio
import json
import os
import re
import threading
import time
from base64 import b64encode
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

from kafka import TopicPartition
from kafka.structs import OffsetAndMetadata
from standardwebhooks import Webhook

from roundproof_client.connection.clients import GroupAdmin, ordered_producer, partition_of
from roundproof_sandbox.processes import spawn
from roundproof_services.delivery.bookmarks import Bookmarks
from tests.support.commands import COMMAND, on, run, wait_for

HOME = partition_of("main", 3)
SECRETS = {name: "whsec_" + b64encode(name.encode() * 12).decode() for name in ("OLD", "NEW")}


class Wallets(ThreadingHTTPServer):
    """Every operator's endpoint. `answers[operator]` gives a status and headers for a request."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Endpoint)
        self.answers, self.requests, self.taken = {}, {}, {}
        self.refused_ids, self.closed_accounts, self.refusal = set(), set(), b""

    def handle_error(self, *_):
        """A deliverer that is killed hangs up."""

    def settings(self, operator, more="", origin="http://127.0.0.1"):
        return (
            f'[operators.{operator}]\nurl = "{origin}:{self.server_port}/{operator}"\n'
            'secrets = ["env:OLD", "env:NEW"]\nfirst_retry = 0.05\npark_after = 0.3\n'
            f"{more}\n"
        )


class Endpoint(BaseHTTPRequestHandler):
    def do_POST(self):
        body, operator = self.rfile.read(int(self.headers["content-length"])), self.path[1:]
        for secret in SECRETS.values():
            Webhook(secret).verify(body, dict(self.headers))
        message = json.loads(body)
        instructions = message if isinstance(message, list) else [message]
        self.server.requests.setdefault(operator, []).append((time.monotonic(), self.headers, body))
        status, headers = self.server.answers.get(operator, lambda: (204, {}))()
        ids, players = self.server.refused_ids, self.server.closed_accounts
        if any(each["id"] in ids or each.get("player") in players for each in instructions):
            status = 422
        if status < 300:
            self.server.taken.setdefault(operator, []).extend(instructions)
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(self.server.refusal * (status == 422))

    def log_message(self, *_):
        pass


@contextmanager
def in_background(server):
    with server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class Deliverers:
    """Starts them, one after another. They share a log, and end with the test."""

    def __init__(self, cluster, folder):
        self._source = on(cluster)
        self._config, self._log = folder / "wallets.toml", folder / "deliver.log"
        self._started = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._started:
            process.kill()
            process.wait()

    def start(self, settings, program=COMMAND, **environment):
        self._config.write_text(settings)
        command = [*program, "deliver", *self._source, "--config", str(self._config)]
        self._started.append(spawn(command, self._log, os.environ | SECRETS | environment))
        return self._started[-1]

    @property
    def log(self):
        return self._log.read_text()

    def metrics(self):
        return metrics_of(self._log)

    def problems(self):
        """What /ready complains of."""
        try:
            return json.loads(_get(self._log, "/ready"))["problems"]
        except HTTPError as error:
            return json.load(error)["problems"]

    def parked(self):
        """By operator: why."""
        deliveries = run("status", *self._source, "--json").json["deliveries"]
        return {each["operator"]: each["parked"] for each in deliveries if each["parked"]}

    def set_aside(self):
        """What `status` lists for acme."""
        deliveries = run("status", *self._source, "--json").json["deliveries"]
        return next((each["set_aside"] for each in deliveries if each["operator"] == "acme"), [])

    def until_set_aside(self, *ids):
        """Exactly these, and with none on its way."""

        def listed():
            now = self.set_aside()
            is_so = sorted(each["id"] for each in now if not each["is_resending"]) == sorted(ids)
            return [now] * (is_so and len(now) == len(ids))

        return wait_for(listed, f"{ids[:9]} to be set aside")[0]


def while_running(sender, work):
    async def both():
        running = asyncio.create_task(sender.run())
        try:
            return await asyncio.to_thread(work)
        finally:
            running.cancel()
            await asyncio.wait([running])

    return asyncio.run(both())


def metrics_of(log):
    """Those of the last service to write to this log."""
    return _get(log, "/metrics")


def _get(log, path):
    address = wait_for(lambda: re.findall(r"ready on (.*)\.", log.read_text()), "its address")[-1]
    with build_opener(ProxyHandler({})).open(f"http://{address}{path}", timeout=10) as answer:
        return answer.read().decode()


def instruction(seq, pit="main", operator="acme", id=None, **more):
    """As much of one as delivery reads, written as a worker writes it."""
    fields = {"v": 1, "id": id or f"{pit}-{seq}", "seq": seq, "pit": pit, "operator": operator}
    return json.dumps(fields | {"amount": 100} | more, separators=(",", ":")).encode()


def write_to_wallet_topic(cluster, *values, partition=None):
    with closing(ordered_producer(cluster)) as producer:
        for value in values:
            pit = re.search(rb'"pit": ?"(.*?)"', value)[1]
            producer.send(cluster.wallet, value, pit, partition=partition)
        producer.flush()


def real(*seqs):
    return [instruction(seq) for seq in seqs]


def for_players(players, pit="main", first=1):
    """One for each name, or each letter."""
    return [instruction(seq, pit, player=name) for seq, name in enumerate(players, first)]


def forged(seq, pit="main"):
    return instruction(seq, pit, id=f"forged-{seq}", amount=10**9)


def ids_until(wallets, last):
    def ids():
        return [each["id"] for each in list(wallets.taken.get("acme", []))]

    wait_for(lambda: last in ids(), last)
    return ids()


def seqs_until(wallets, last):
    ids = ids_until(wallets, f"main-{last}")
    assert [id for id in ids if not id.startswith("main-")] == []
    return [int(id.removeprefix("main-")) for id in ids]


def wait_until_saved(cluster, count):
    with closing(Bookmarks(cluster)) as bookmarks:
        wait_for(lambda: sum(bookmarks.read("acme").offsets.values()) == count, "the bookmark")


def redeliver(cluster, *options, status=0):
    return run("redeliver", *on(cluster), "--operator", "acme", *options, status=status)


def write_off(cluster, *ids, status=0, **changes):
    given = {"reason": "never debited", "requested-by": "kim", "approved-by": "lee"} | changes
    flags = [f"--{name}={value}" for name, value in given.items()]
    command = "write-offs", "add", *ids, *on(cluster), "--operator=acme"
    return run(*command, *flags, "--yes", status=status)


def store_offset(cluster, group, offsets, notes):
    stored = {
        TopicPartition(cluster.wallet, at): OffsetAndMetadata(offset, notes * (at == 0), -1)
        for at, offset in offsets.items()
    }
    with closing(GroupAdmin(cluster)) as groups:
        groups.call(lambda client: client.list_group_offsets(group))  # Waits for the coordinator.
        groups.call(lambda client: client.alter_group_offsets(group, stored))
