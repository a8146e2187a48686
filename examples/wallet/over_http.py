"""Feeds one operator's book from `roundproof deliver`. It listens on loopback: put TLS in front.

POST /instructions takes one instruction or an array of them.
GET /balance?player=P&currency=C is for `roundproof wallet-check`. Both are signed.
"""

import argparse
import json
import sys
from collections.abc import Callable
from contextlib import closing, suppress
from functools import cached_property
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import psycopg
from book import Account, Book, Conflict, NotDebited, Refused
from pydantic import TypeAdapter, ValidationError
from standardwebhooks import Webhook, WebhookVerificationError

from roundproof.models import Instruction

MAX_BODY_BYTES = 32 * 2**20
ONE_OR_MANY: TypeAdapter[Instruction | list[Instruction]] = TypeAdapter(
    Instruction | list[Instruction]
)
Answer = tuple[int, dict[str, object]]


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    timeout = 60
    database: str
    operator: str
    webhook: Webhook
    checks_debits: bool
    test_player: str | None

    @cached_property
    def book(self) -> Book:
        """One for each client's connection. A busy wallet would use a pool."""
        return Book(self.database)

    def finish(self) -> None:
        if "book" in vars(self):
            self.book.close()
        super().finish()

    def do_POST(self) -> None:
        self.send(*self.guarded("/instructions", self.apply))

    def do_GET(self) -> None:
        self.send(*self.guarded("/balance", self.balance))

    def apply(self, body: bytes) -> Answer:
        parsed = ONE_OR_MANY.validate_json(body, strict=True)
        instructions = parsed if isinstance(parsed, list) else [parsed]
        if any(each.operator != self.operator for each in instructions):
            return 403, {"error": f"This is the wallet of operator {self.operator}."}
        for instruction in instructions:  # A refusal ends the batch; what came before it stays.
            is_checked = self.checks_debits and instruction.player != self.test_player
            self.book.apply(instruction, check_debits=is_checked)
        return 200, {}  # Only after the commit: a 2xx is never sent again.

    def balance(self, _: bytes) -> Answer:
        query = dict(parse_qsl(urlsplit(self.path).query))
        if not {"player", "currency"} <= query.keys():
            return 400, {"error": "Give a player and a currency."}
        account = Account(self.operator, query["player"], query["currency"])
        balance, debt = self.book.balance_and_debt(account)
        return 200, {"balance": balance, "debt": debt}

    def guarded(self, path: str, act: Callable[[bytes], Answer]) -> Answer:
        length = self.headers.get("Content-Length", "0")
        if not length.isdecimal() or len(length) > 10 or int(length) > MAX_BODY_BYTES:
            return 413, {"error": f"Give a Content-Length of at most {MAX_BODY_BYTES}."}
        body = self.rfile.read(int(length))
        if urlsplit(self.path).path != path:
            return 404, {"error": f"Use {self.command} {path}."}
        try:
            self.webhook.verify(body, dict(self.headers), json_parse=False)  # The raw bytes.
            return act(body)
        except WebhookVerificationError as error:
            return 401, {"error": str(error)}
        except ValidationError:
            return 400, {"error": "The body is not an instruction, or an array of them."}
        except Conflict as conflict:
            self.log_error("ALARM instruction_conflict: %s", conflict)
            return 422, {"error": str(conflict)}  # Not 409, which `deliver` retries for ever.
        except NotDebited as refusal:
            self.log_error("ALARM not_debited: %s", refusal)
            return 422, {"error": str(refusal)}
        except (Refused, psycopg.DataError) as error:
            return 422, {"error": str(error)}
        except psycopg.OperationalError:
            return 503, {"error": "The database is away."}

    def send(self, status: int, answer: dict[str, object]) -> None:
        body = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        if status != 200:  # The next try gets a new database connection.
            self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(body)


class Server(ThreadingHTTPServer):
    request_queue_size = 128


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", required=True, help="such as dbname=wallet")
    parser.add_argument("--operator", required=True)
    parser.add_argument("--secret-file", required=True, type=Path)
    parser.add_argument("--port", required=True, type=int)
    parser.add_argument("--check-debits", action="store_true", help="reject bets never debited")
    parser.add_argument("--test-player", help="on staging: exempt the player of wallet-check")
    options = parser.parse_args()
    Handler.checks_debits, Handler.test_player = options.check_debits, options.test_player
    Handler.database, Handler.operator = options.database, options.operator
    try:
        Handler.webhook = Webhook(options.secret_file.read_text().strip())
        with closing(Book(options.database)) as book:
            book.create_tables()
        server = Server(("127.0.0.1", options.port), Handler)
    except Exception as error:
        sys.exit(f"The wallet cannot start: {error}")
    print(f"ready on port {server.server_port}", flush=True)
    with server, suppress(KeyboardInterrupt):
        server.serve_forever()
