"""A wallet in memory that is right but for one flaw."""

import json
import threading
import time
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from standardwebhooks import Webhook

from roundproof.models import Instruction
from tests.support.deliveries import in_background

SECRET = "whsec_" + "c2VjcmV0" * 4
OPENING_BALANCE = 1234
FIELDS_OF_RELEASE_1 = Instruction.model_fields.keys() - {"withheld", "hold"}
CONFLICT_ANSWERS = {
    "freezes_at_a_conflict": 422,
    "is_busy_at_a_conflict": 409,
    "breaks_at_a_conflict": 500,
    "hangs_up_at_a_conflict": "nothing",
}


class Wallet(ThreadingHTTPServer):
    request_queue_size = 32

    def __init__(self, flaw, headers=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.flaw = flaw
        self.headers = headers or {}
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.balance = OPENING_BALANCE
        self.seen, self.requests, self.seqs = [], [], {}
        self.amounts, self.returns, self.is_frozen = {}, {}, False
        self.lock = threading.Lock()

    def trusts(self, headers, body):
        at = datetime.fromtimestamp(int(headers["webhook-timestamp"]), UTC)
        given = headers.get("webhook-signature", "").split()
        if self.flaw == "reads_one_signature":
            given = given[:1]
        is_signed = Webhook(SECRET).sign(headers["webhook-id"], at, body.decode()) in given
        is_signed |= self.flaw == "checks_no_signature"
        is_signed |= self.flaw == "signature_is_optional" and not given
        return is_signed and (time.time() - at.timestamp() < 300 or self.flaw == "has_no_clock")

    def refuses(self, sent):
        return {
            "refuses_zero": sent["amount"] == 0,
            "refuses_negatives": sent["amount"] < 0,
            "needs_a_table": sent["table"] is None,
            "refuses_new_fields": sent.keys() != FIELDS_OF_RELEASE_1,
            "refuses_resolutions": sent["kind"] in ("release", "forfeit"),
            "checks_a_settlement_s_sum": sent["revision"] == 1
            and sent["amount"] != sent["returned"],
            "has_32_bits": abs(sent["amount"]) >= 2**31,
            "refuses_repeats": sent["id"] in self.seen,
            "minds_seq": sent["seq"] > self.seqs.get(sent["pit"], 0) + 1,
        }.get(self.flaw)

    def answer_to_conflict(self, sent):
        """None where it is no conflict, or this wallet does not look for one."""
        if self.is_frozen:
            return 403
        if self.amounts.setdefault(sent["id"], sent["amount"]) == sent["amount"]:
            return None
        self.is_frozen = self.flaw == "freezes_at_a_conflict"
        if self.flaw == "pays_a_conflict":
            self.balance += sent["amount"]
        if self.flaw == "overwrites_at_a_conflict":
            self.balance += sent["amount"] - self.amounts[sent["id"]]
        return CONFLICT_ANSWERS.get(self.flaw)

    def amount_in(self, sent):
        reads_returned = {
            "adds_returned": True,
            "adds_returned_at_a_close": sent["kind"] == "settlement",
            "rolls_back_a_refund": sent["kind"] == "refund",
        }
        if reads_returned.get(self.flaw):
            return sent["returned"]
        if self.flaw == "takes_back_a_forfeit" and sent["kind"] == "forfeit":
            return -sent["withheld"]
        if self.flaw == "subtracts_the_last_revision" and sent["kind"] == "resettlement":
            return sent["returned"] - self.returns[sent["round"], sent["revision"] - 1]
        return sent["amount"]

    def apply(self, sent):
        Instruction.model_validate_json(json.dumps(sent), strict=True)
        key = sent["round" if self.flaw == "one_credit_a_round" else "id"]
        self.returns[sent["round"], sent["revision"]] = sent["returned"]
        amount = self.amount_in(sent)
        if self.flaw == "skips_new_kinds" and sent["kind"] == "a_later_kind":
            return
        was_known, old_balance = key in self.seen, self.balance
        if self.flaw in ("looks_then_inserts", "reads_then_writes"):
            time.sleep(0.03)
        with self.lock:
            if self.flaw == "reads_then_writes" and key not in self.seen:
                self.balance = old_balance
            recalled = self.seen[-1:] if self.flaw == "recalls_one_id" else self.seen
            if was_known if self.flaw == "looks_then_inserts" else key in recalled:
                return
            self.seen.append(key)
            self.seqs[sent["pit"]] = sent["seq"]
            self.balance += int(float(amount)) if self.flaw == "parses_floats" else amount
            if self.flaw == "stops_at_zero":
                self.balance = max(0, self.balance)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        wallet = self.server
        wallet.requests.append(("GET", self.path, self.headers["Authorization"]))
        balance = wallet.balance / 100 if wallet.flaw == "shows_major_units" else wallet.balance
        self.answer(200, json.dumps({"balance": balance}))

    def do_POST(self):
        wallet, body = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        wallet.requests.append(("POST", self.path, self.headers["Authorization"]))
        if wallet.flaw == "redirects":
            return self.answer(307)
        if not wallet.trusts(self.headers, body):
            return self.answer(401, "\x1b[2Jwho?")
        sent = json.loads(body)
        batch = sent if isinstance(sent, list) else [sent]
        is_repeat = len(batch) > 1 and batch[0]["id"] in wallet.seen
        for each in [] if is_repeat and wallet.flaw == "knows_a_batch_by_its_first" else batch:
            if wallet.refuses(each):
                return self.answer(400)
            if status := wallet.answer_to_conflict(each):
                return None if status == "nothing" else self.answer(status)
            wallet.apply(each)
        return self.answer(204)

    def answer(self, status, text=""):
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        for header in self.server.headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


def serving(flaw=None):
    return in_background(Wallet(flaw))
