"""A real S3 server on loopback, and a relay before it that counts, delays or cuts off requests."""

import json
import os
import re
import socket
import socketserver
import threading
import time
import urllib.request
from contextlib import contextmanager, suppress
from urllib.parse import unquote

from roundproof_sandbox.processes import free_ports, spawn
from tests.support.commands import wait_for
from tests.support.real_parts import program

BUCKET = "volumes"
CREDENTIALS = {"AWS_ACCESS_KEY_ID": "tester", "AWS_SECRET_ACCESS_KEY": "not-a-secret"}


def settings_for(port):
    """With credentials, so that no client looks for them anywhere else."""
    return CREDENTIALS | {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}", "AWS_REGION": "us-east-1"}


@contextmanager
def seaweed(folder):
    """Gives the port of its S3 interface, which has one bucket."""
    weed = program("weed", "micromamba install --channel conda-forge seaweedfs")
    parts = "master", "volume", "filer", "s3"
    flags = [f"{part}.port{kind}" for part in parts for kind in ("", ".grpc")]
    ports = dict(zip(flags, free_ports(len(flags)), strict=True))
    key = dict(zip(("accessKey", "secretKey"), CREDENTIALS.values(), strict=True))
    identity = {
        "name": "tester",
        "credentials": [key],
        "actions": ["Admin", "Read", "Write", "List"],
    }
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    command = [
        *(weed, "server", "-s3", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"),
        *(f"-dir={folder}", f"-s3.config={folder}/s3.json", "-s3.port.iceberg=0"),
        *("-master.volumeSizeLimitMB=1024", "-volume.max=50", "-volume.minFreeSpace=0"),
        *(f"-{flag}={port}" for flag, port in ports.items()),
    ]
    server = spawn(command, folder / "weed.log")
    try:
        wait_for(lambda: _has_bucket(ports), f"SeaweedFS; see {folder}/weed.log", 120)
        yield ports["s3.port"]
    finally:
        server.kill()
        server.wait()


def _has_bucket(ports):
    from obstore.exceptions import BaseError
    from obstore.store import S3Store

    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    folder = f"http://127.0.0.1:{ports['filer.port']}/buckets/{BUCKET}/"
    with suppress(OSError):
        direct.open(urllib.request.Request(folder, method="POST"), timeout=5).close()
    store = S3Store(
        BUCKET,
        endpoint=f"http://127.0.0.1:{ports['s3.port']}",
        region="us-east-1",
        access_key_id=CREDENTIALS["AWS_ACCESS_KEY_ID"],
        secret_access_key=CREDENTIALS["AWS_SECRET_ACCESS_KEY"],
        client_options={"allow_http": True},
        retry_config={"max_retries": 0},
    )
    with suppress(BaseError, FileNotFoundError):
        # One of its first writes waits some 20 seconds for storage, which no test should meet.
        return all(store.put(f"ready/{number}", b"yes") for number in range(3))
    return False


class Relay(socketserver.ThreadingTCPServer):
    """`on_request` is called with each request's method and path before the store sees it.

    If it gives True, the store gets the request without the end of its body, and is cut off.
    """

    daemon_threads = True

    def __init__(self, store_port):
        super().__init__(("127.0.0.1", 0), _Passing)
        self.store_port = store_port
        self.settings = settings_for(self.server_address[1])
        self.is_away = False
        self.delay = 0
        self.on_request = lambda method, path: None
        self.forget()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.is_away = True
        self.shutdown()
        self.server_close()

    def take_over_environment(self):
        """Outside pytest: nothing that this process starts may reach anyone's real bucket."""
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            del os.environ[name]
        os.environ.update(self.settings)

    def forget(self):
        self.requests = []
        self.fetched_bytes = 0

    def fetched(self, ending):
        return [path for method, path in self.requests if method == "GET" and path.endswith(ending)]


class _Passing(socketserver.BaseRequestHandler):
    def handle(self):
        relay = self.server
        with suppress(OSError), socket.create_connection(("127.0.0.1", relay.store_port)) as store:
            for each in (store, self.request):
                each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=self._answer, args=(store,), daemon=True).start()
            while (data := self.request.recv(1 << 16)) and not relay.is_away:
                if line := re.match(rb"(GET|PUT|HEAD|POST|DELETE) (\S+) HTTP/1.1\r\n", data):
                    relay.requests.append(request := (line[1].decode(), unquote(line[2].decode())))
                    if relay.on_request(*request):
                        store.sendall(self._cut_short(data))
                        break
                    time.sleep(relay.delay)
                store.sendall(data)
            store.shutdown(socket.SHUT_RDWR)

    def _cut_short(self, data):
        while not data.partition(b"\r\n\r\n")[2] and (more := self.request.recv(1 << 16)):
            data += more
        return data[:-1]

    def _answer(self, store):
        with suppress(OSError):
            while data := store.recv(1 << 16):
                self.server.fetched_bytes += len(data)
                self.request.sendall(data)
            self.request.shutdown(socket.SHUT_RDWR)
