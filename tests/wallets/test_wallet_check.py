import socket

import pytest

from roundproof import BadInput
from roundproof_sandbox.wallet_check.endpoint import Account, check_url
from roundproof_sandbox.wallet_check.probe import Probe
from tests.support.commands import run
from tests.support.controls import Controlled
from tests.wallets.flawed import OPENING_BALANCE, SECRET, serving

FLAWS = {
    None: "",
    "minds_seq": "",
    "recalls_one_id": "repeat",
    "refuses_repeats": "repeat same_at_once batch",
    "looks_then_inserts": "same_at_once",
    "reads_then_writes": "different_at_once",
    "refuses_zero": "zero_amount held_win held_refund forfeit",
    "refuses_negatives": "negative_amount debt",
    "stops_at_zero": "debt",
    "needs_a_table": "refund",
    "one_credit_a_round": "resettlement release batch",
    "adds_returned": "resettlement held_win held_refund release batch",
    "adds_returned_at_a_close": "held_win",
    "checks_a_settlement_s_sum": "held_win release forfeit",
    "subtracts_the_last_revision": "held_win",
    "rolls_back_a_refund": "held_refund",
    "refuses_resolutions": "release forfeit",
    "takes_back_a_forfeit": "forfeit",
    "skips_new_kinds": "unknown_kind",
    "refuses_new_fields": "unknown_field held_win held_refund release forfeit",
    "checks_no_signature": "bad_signature",
    "signature_is_optional": "bad_signature",
    "has_no_clock": "old_timestamp",
    "reads_one_signature": "rotated_secret",
    "knows_a_batch_by_its_first": "batch",
    "has_32_bits": "amount_of_64_bits",
    "parses_floats": "amount_of_64_bits",
}


@pytest.fixture(autouse=True)
def secret(monkeypatch):
    monkeypatch.setenv("ROUNDPROOF_WALLET_SECRET", SECRET)


def check(url, *options, player="tess", status):
    where = f"{url}/in", "--balance-url", url + "/{player}/{currency}"
    who = "--operator", "acme", "--player", player
    return run("wallet-check", *where, *who, *options, status=status)


@pytest.mark.parametrize(("flaw", "cases"), FLAWS.items())
@pytest.mark.slow
def test_a_flawed_wallet_fails_the_right_cases_and_no_other(flaw, cases):
    with serving(flaw) as wallet:
        report = check(wallet.url, "--batches", "--json", status=1 if cases else 0).json
    failed = [each for each in report["cases"] if each["result"] != "passed"]
    assert [each["case"] for each in failed] == cases.split()
    assert all(each["seen"] and each["fix"] for each in failed)
    assert (report["passed"], report["closing_balance"]) == (not cases, wallet.balance)
    if flaw not in ("refuses_negatives", "parses_floats"):
        assert wallet.balance == OPENING_BALANCE


@pytest.mark.parametrize(
    ("flaw", "result", "words"),
    [
        (None, "dropped", "answered 204"),
        ("freezes_at_a_conflict", "refused", "answered 422"),
        ("is_busy_at_a_conflict", "retried", "answered 409"),
        ("breaks_at_a_conflict", "retried", "answered 500"),
        ("pays_a_conflict", "paid", "by 300"),
        ("overwrites_at_a_conflict", "paid", "by 100"),
        ("hangs_up_at_a_conflict", "unknown", "gave no answer"),
    ],
)
def test_what_a_wallet_does_with_other_content_is_only_advice(flaw, result, words):
    with serving(flaw) as wallet:
        report = check(wallet.url, "--json", status=0).json
    (advice,) = report["advice"]
    assert (advice["case"], advice["result"]) == ("other_content", result)
    assert words in advice["seen"]
    assert bool(advice["fix"]) == (result not in ("refused", "unknown"))
    assert [each["result"] for each in report["cases"]] == ["passed"] * 19
    assert (report["passed"], wallet.balance) == (True, OPENING_BALANCE)


@pytest.mark.parametrize("action", ["release", "forfeit"])
def test_the_made_up_holds_have_the_figures_of_real_ones(action):
    def figures(instruction, first):
        names = "seq", "kind", "revision", "amount", "staked", "returned", "withheld"
        return [*instruction], [instruction[name] for name in names], instruction["hold"] == first

    game = Controlled(hold_from={"USD": 1})
    (won,) = game.play().paid
    (resolved,) = game.resolve(won, action).paid
    probe = Probe(None, Account("acme", "ann", "USD"))
    held = probe.held(probe.win(won["returned"]) | {"staked": won["staked"]}, won["withheld"])
    assert figures(held, held["id"]) == figures(won, won["id"])
    assert figures(probe.resolution(held, action), held["id"]) == figures(resolved, won["id"])


def test_it_names_the_player_the_way_to_balances_and_what_is_left(monkeypatch):
    monkeypatch.setenv("ROUNDPROOF_BALANCE_AUTHORIZATION", "Bearer token")
    with serving("refuses_negatives") as wallet:
        out = check(wallet.url, "--currency", "eur", player="a/b&c", status=1).out
    assert "Test player: a/b&c of operator acme, in EUR" in out
    assert f"Balances: GET {wallet.url}/a%2Fb%26c/EUR" in out
    assert "FAILED  debt: The wallet answered 400.\n        Fix: Let the balance" in out
    assert f"was 1,234 and now is {wallet.balance:,}: reset it" in out
    assert "batch" not in out
    assert "advice  other_content: A known id with another amount was dropped" in out
    assert "\n        Better: Store each" in out
    assert set(wallet.requests) == {
        ("GET", "/a%2Fb%26c/EUR", "Bearer token"),
        ("POST", "/in", None),
    }


def test_a_redirect_is_not_followed_and_the_other_cases_are_skipped():
    with serving("redirects") as wallet:
        out = check(wallet.url, status=1).out
    assert "307, a redirect" in out
    assert "1 failed, 18 skipped" in out
    assert "advice" not in out
    assert {path for _, path, _ in wallet.requests} == {"/in", "/tess/USD"}


def test_a_secret_file_wins_and_the_wallets_words_stay_text(tmp_path):
    (tmp_path / "secret").write_text("whsec_b3RoZXI=\n")
    with serving() as wallet:
        out = check(wallet.url, "--secret-file", tmp_path / "secret", status=1).out
    assert r"credit: The wallet answered 401 (\x1b[2Jwho?)." in out


def test_nothing_is_posted_without_a_secret_a_player_and_a_readable_balance(monkeypatch):
    with serving("shows_major_units") as wallet:
        assert "whole minor units" in check(wallet.url, status=2).err
        assert "--player takes" in check(wallet.url, player="a\nb", status=2).err
        monkeypatch.setenv("ROUNDPROOF_WALLET_SECRET", "hunter2")
        err = check(wallet.url, status=2).err
        assert "whsec_ and then base64" in err
        assert "hunter2" not in err
        monkeypatch.delenv("ROUNDPROOF_WALLET_SECRET")
        assert "--secret-file" in check(wallet.url, status=2).err
    assert [method for method, *_ in wallet.requests] == ["GET"]


def test_a_wallet_that_is_away_is_unfinished():
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # Held, but not listening.
        url = f"http://127.0.0.1:{ours.getsockname()[1]}"
        assert "gave no answer" in check(url, status=3).err
        assert "user name" in check(url.replace("//", "//me:pw@"), status=2).err


def test_the_form_of_a_url():
    """Only text is judged here: nothing connects."""
    for url in ("https://wallet.invalid/in", "http://localhost:1", "http://[::1]:1/in?a=b"):
        check_url(url, "It")
    for url, words in {
        "http://wallet.invalid/in": "needs https",
        "http://127.0.0.1.wallet.invalid": "needs https",
        "wallet.invalid/in": "should look like",
        "https://wallet.invalid:port": "should look like",
        "https://[::1": "should look like",
        "https://wallet.invalid/{user}": "unknown",
    }.items():
        with pytest.raises(BadInput, match=words):
            check_url(url, "It")
