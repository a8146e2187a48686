"""A loopback relay in front of our own broker, which can lose the answer to a commit."""

import socket
import threading
import time
from contextlib import suppress

END_TRANSACTION = (26).to_bytes(2)


class Relay:
    def __init__(self, broker_port):
        self._broker_port = broker_port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self.cuts = 0
        self._outage = None
        self._down_until = 0

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def lose_next_commit_answer(self, outage):
        """And pass no commit for `outage` seconds, so that a retry cannot learn the result."""
        self._outage = outage

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._requests, args=(client,), daemon=True).start()

    def _requests(self, client):
        with (
            suppress(OSError),
            client,
            socket.create_connection(("127.0.0.1", self._broker_port)) as broker,
        ):
            for each in (client, broker):
                each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            answers = threading.Thread(target=self._answers, args=(broker, client), daemon=True)
            answers.start()
            while len(size := client.recv(4, socket.MSG_WAITALL)) == 4:
                request = client.recv(int.from_bytes(size), socket.MSG_WAITALL)
                is_commit = request.startswith(END_TRANSACTION)
                if is_commit and time.monotonic() < self._down_until:
                    break
                if is_commit and (outage := self._outage) is not None:
                    self._outage, self._down_until = None, time.monotonic() + outage
                    client.shutdown(socket.SHUT_RDWR)
                    broker.sendall(size + request)
                    answers.join(5)
                    self.cuts += 1
                    break
                broker.sendall(size + request)
            broker.shutdown(socket.SHUT_RDWR)

    def _answers(self, broker, client):
        with suppress(OSError):
            while data := broker.recv(1 << 16):
                client.sendall(data)
        with suppress(OSError):
            client.shutdown(socket.SHUT_RDWR)
