import json
import time

import pytest

from roundproof_sandbox.processes import stop
from tests.support.cases import simulated
from tests.support.commands import by_pit, run, wait_for
from tests.support.deliveries import SECRETS

SOUND = 'url = "https://wallet.invalid"\nsecrets = ["env:OLD"]\n'
PROXIED = f'{SOUND}proxy = "http://proxy.invalid"\n'


@pytest.fixture
def deliver(site, wallets, deliverers):
    site.publish(simulated(40, pits=3))
    worker = site.start()
    site.judge()
    worker.stop()
    settings = "".join(
        wallets.settings(name, f"timeout = 1\n{more}")
        for name, more in (("acme", ""), ("bolt", "batch = 7"), ("cedar", ""))
    )

    def deliver():
        return deliverers.start(settings)

    deliver.expected = run("export", "wallet", *site.source).lines
    return deliver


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
    deliver, deliverers, wallets, site
):
    waits = [(429, {"Retry-After": "1"})]
    wallets.answers["acme"] = lambda: (422, {})
    wallets.answers["cedar"] = lambda: waits.pop() if waits else (204, {})
    first = deliver()
    wait_for(lambda: list(deliverers.parked()) == ["acme"], "acme to be parked")
    wait_for_all(deliver, wallets, "cedar")
    (asked_at, _, body), *later = wallets.requests["cedar"]
    assert next(at for at, _, again in later if again == body) - asked_at >= 1
    assert 'roundproof_delivery_parked{operator="acme"} 1.0' in deliverers.metrics()
    assert "ALARM delivery_parked" in deliverers.log
    assert "whsec" not in deliverers.log
    stop(first)
    assert first.returncode == 0
    del wallets.answers["acme"]
    deliver()
    wait_for(lambda: "acme is parked." in deliverers.log, "the restart")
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
        (f'{SOUND}on_reject = "drop"', "'park' or 'set_aside'"),
        (f'{SOUND}kafka_readers = ["bolt"]', "top of the file"),
        (f'{SOUND}proxy = "http://me:inline@proxy.invalid"', "no name or password"),
        (f'{SOUND}proxy = "socks5://proxy.invalid"', "http://HOST:PORT"),
        (f'{SOUND}proxy = "http://me:inline"', "http://HOST:PORT"),
        (f'{SOUND}proxy = ["http://me:inline@proxy.invalid"]', "http://HOST:PORT"),
        (f'{SOUND}proxy_credentials = "env:OLD"', "needs a proxy"),
        (f'{PROXIED}proxy_credentials = "me:inline"', "env:NAME or file:PATH"),
        (f'{PROXIED}proxy_credentials = ["me:inline"]', "not shown"),
        (f'{PROXIED}proxy_credentials = "env:UNSET"', "env:UNSET should hold NAME:PASSWORD"),
        (PROXIED.replace("https://wallet.invalid", "http://127.0.0.1:1"), "only for https"),
    ],
)
def test_a_wrong_config_is_refused_before_anything_is_contacted(
    settings, words, broker, tmp_path, monkeypatch
):
    monkeypatch.setenv("OLD", SECRETS["OLD"])
    (tmp_path / "c").write_text(f"[operators.acme]\n{settings}\n")
    err = run("deliver", "--kafka", broker.address, "--config", tmp_path / "c", status=2).err
    assert words in err
    assert "inline" not in err
