"""`deliver` and `wallet-check` over real TLS, through a real proxy, and with odd answers."""

import select
import socket
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.certificates import TRUST, make_certificates, serve_tls
from tests.support.commands import run_process, wait_for
from tests.support.deliveries import Wallets, in_background, instruction, write_to_wallet_topic
from tests.wallets.flawed import SECRET, Wallet

HTTPS = "https://127.0.0.1"
CREDENTIALS = "courier:p@ss: wörd"
BASIC = b64encode(CREDENTIALS.encode()).decode()
ODD_HEADERS = {
    "long": {"X-Trace": "x" * 9000},
    "huge": {"Set-Cookie": "a=" + "x" * 1_000_000},
    "many": {f"X-{number}": "x" for number in range(5000)},
}


class Proxy(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Tunnel)
        self.url, self.asked = f"http://127.0.0.1:{self.server_port}", []

    def handle_error(self, *_):
        """Either end may hang up."""


class Tunnel(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        self.server.asked.append(self.path)
        if self.headers["Proxy-Authorization"] != f"Basic {BASIC}":
            return self.send_error(407)
        with socket.create_connection(("127.0.0.1", int(self.path.rpartition(":")[2]))) as wallet:
            self.send_response(200)
            self.end_headers()
            others = {wallet: self.connection, self.connection: wallet}
            while data := (ready := select.select(list(others), [], [])[0][0]).recv(65_536):
                others[ready].sendall(data)
        return None

    def do_POST(self):
        self.server.asked.append("in clear")
        self.send_error(403)

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def certificates(tmp_path_factory):
    return make_certificates(tmp_path_factory.mktemp("certificates"))


def over_tls(server, pem):
    serve_tls(server, pem)
    return in_background(server)


def wallet_check(origin, status):
    where = f"{origin}/in", "--balance-url", f"{origin}/balance"
    return run_process("wallet-check", *where, "--operator", "o", "--player", "p", status=status)


@pytest.mark.parametrize(("server", "authority", "host", "is_trusted"), TRUST)
def test_both_commands_trust_the_same_certificates(
    server, authority, host, is_trusted, certificates, cluster, deliverers, monkeypatch
):
    pem = certificates / f"{server}.pem"
    monkeypatch.setenv("SSL_CERT_FILE", str(certificates / f"{authority}.crt"))
    monkeypatch.setenv("ROUNDPROOF_WALLET_SECRET", SECRET)
    write_to_wallet_topic(cluster, instruction(1))
    with over_tls(Wallets(), pem) as wallets, over_tls(Wallet(None), pem) as staging:
        deliverers.start(wallets.settings("acme", origin=f"https://{host}"))
        checked = wallet_check(f"https://{host}:{staging.server_port}", 0 if is_trusted else 3)
        wait_for(lambda: wallets.taken or "failed" in deliverers.log, "an attempt")
    assert bool(wallets.taken) == is_trusted
    for said in (deliverers.log, checked.err):
        assert ("certificate is not trusted" in said) != is_trusted


def test_a_2xx_is_a_success_whatever_follows_it(cluster, wallets, deliverers):
    odd = ODD_HEADERS | {"cut": {"Content-Length": "10"}, "packed": {"Content-Encoding": "br"}}
    for name, headers in odd.items():
        wallets.answers[name] = lambda headers=headers: (200, headers)
        write_to_wallet_topic(cluster, *(instruction(seq, operator=name) for seq in (1, 2)))
    deliverers.start("".join(map(wallets.settings, odd)))
    wait_for(lambda: all(len(wallets.taken.get(name, [])) >= 2 for name in odd), "deliveries")
    assert {name: [each["seq"] for each in wallets.taken[name]] for name in odd} == {
        name: [1, 2] for name in odd
    }


@pytest.mark.parametrize("name", ODD_HEADERS)
@pytest.mark.slow
def test_wallet_check_takes_the_same_headers(name, monkeypatch):
    monkeypatch.setenv("ROUNDPROOF_WALLET_SECRET", SECRET)
    with in_background(Wallet(None, ODD_HEADERS[name])) as wallet:
        assert "19 passed" in wallet_check(wallet.url, 0).out


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_only_tls_goes_through_a_proxy_and_only_where_the_file_says(
    scheme, certificates, cluster, wallets, deliverers
):
    pem = certificates / "server.pem"
    with (
        over_tls(Wallets(), pem) as secure,
        over_tls(Wallets(), pem) as near,
        over_tls(Proxy(), pem) if scheme == "https" else in_background(Proxy()) as proxy,
        in_background(Proxy()) as own,
        in_background(Proxy()) as ambient,
    ):
        for name in ("acme", "direct", "plain", "own"):
            write_to_wallet_topic(cluster, instruction(1, operator=name))
        deliverers.start(
            f'proxy = "{proxy.url.replace("http", scheme)}"\nproxy_credentials = "env:LOGIN"\n'
            + secure.settings("acme", origin=HTTPS)
            + secure.settings("own", f'proxy = "{own.url}"', HTTPS)
            + near.settings("direct", "proxy = false", HTTPS)
            + wallets.settings("plain"),
            LOGIN=CREDENTIALS,
            SSL_CERT_FILE=str(certificates / "ca.crt"),
            ROUNDPROOF_VERBOSE="true",
            **dict.fromkeys(["http_proxy", "https_proxy"], ambient.url),
        )
        wait_for(lambda: secure.taken and near.taken and wallets.taken, "deliveries")
        # The file's credentials are for the file's proxy, so `own` is turned away.
        wait_for(lambda: deliverers.log.count("the proxy answered HTTP 407") > 4, "retries")
    assert list(secure.taken) == ["acme"]
    assert (proxy.asked, ambient.asked) == ([f"127.0.0.1:{secure.server_port}"], [])
    assert "Proxy-Authorization" not in secure.requests["acme"][0][1]
    assert [each for each in (BASIC, "p@ss", "ALARM") if each in deliverers.log] == []
