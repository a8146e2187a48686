"""The wallet-check command."""

from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from roundproof_cli import options
from roundproof_cli.render.terminal import show, show_json
from roundproof_cli.render.wallet_check import advice_lines, balance_note, case_lines
from roundproof_sandbox.wallet_check.checking import Check
from roundproof_sandbox.wallet_check.endpoint import Account, endpoint_of

commands = Typer()


@commands.command(
    "wallet-check",
    epilog="Example: roundproof wallet-check http://127.0.0.1:8099/instructions --balance-url "
    "'http://127.0.0.1:8099/balance?player={player}&currency={currency}' --operator acme "
    "--player test-1 --secret-file wallet.secret",
)
def wallet_check(
    url: Annotated[str, Argument(metavar="URL", help="Where the wallet takes instructions.")],
    balance_url: Annotated[
        str,
        Option(
            metavar="URL",
            help='A GET here answers {"balance": N} in minor units, with any "debt". '
            "{operator}, {player} and {currency} are filled in.",
        ),
    ],
    operator: Annotated[str, Option(metavar="ID", help="The wallet's operator.")],
    player: Annotated[str, Option(metavar="ID", help="A test player that nothing else uses.")],
    currency: Annotated[str, Option(metavar="CODE", help="The test player's.")] = "USD",
    secret_file: Annotated[
        Path | None, Option(metavar="FILE", help="Else ROUNDPROOF_WALLET_SECRET holds the secret.")
    ] = None,
    batches: Annotated[bool, Option("--batches", help="Also send arrays.")] = False,
    timeout: Annotated[int, Option(min=1, max=600, help="Seconds of silence to allow.")] = 10,
    as_json: options.AsJson = False,
) -> None:
    """Test a wallet's staging endpoint, and say what to fix.

    It moves the test player's balance, by very large amounts too, and then moves it back. Never
    point it at a wallet that holds real money.
    """
    account = Account(operator, player, currency.upper())
    endpoint = endpoint_of(url, balance_url, account, secret_file, timeout)
    check, cases, advice = Check(endpoint, account), [], []
    say = (lambda *_: None) if as_json else show
    say(
        f"Test player: {player} of operator {operator}, in {account.currency}",
        f"Instructions: POST {endpoint.url}",
        f"Balances: GET {endpoint.balance_url}, as `balance` less `debt` in minor units",
        "",
    )
    try:
        for case in check.results(batches=batches):
            cases.append(case)
            say(*case_lines(case))
        if cases[0].result == "passed":
            advice.append(check.advice())
            say(*advice_lines(advice[0]))
    finally:
        closing = check.restore()
    counts = Counter(case.result for case in cases)
    tally = ", ".join(f"{count} {result}" for result, count in counts.items())
    say("", f"{tally}. {balance_note(check.opening_balance, closing)}")
    if as_json:
        show_json(
            {"passed": not counts["failed"], "url": url, "balance_url": endpoint.balance_url}
            | account._asdict()
            | {"opening_balance": check.opening_balance, "closing_balance": closing}
            | {"cases": [case._asdict() for case in cases]}
            | {"advice": [each._asdict() for each in advice]}
        )
    if counts["failed"]:
        raise Exit(1)
